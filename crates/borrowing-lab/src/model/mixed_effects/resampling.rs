//! Systematic resampling (Kitagawa 1996, *Journal of Computational and Graphical Statistics* 5:1).

/// Returns a function that maps each successive normalised weight to its fraction of `count` evenly
/// spaced quantiles. The fractions are unbiased if `offset` is uniform on (0, 1).
pub(super) fn create_resampler(count: usize, offset: f64) -> impl FnMut(f64) -> f64 {
    let mut position = offset;
    move |weight| {
        position += weight * count as f64;
        let copy_count = position as usize as f64;
        position -= copy_count;
        copy_count / count as f64
    }
}

/// Returns the indices that `count` centred quantiles select, with the fraction of each.
pub(super) fn resample_systematically(weights: &[f64], count: usize) -> (Vec<usize>, Vec<f64>) {
    let fractions = weights.iter().copied().map(create_resampler(count, 0.5));
    fractions
        .enumerate()
        .filter(|&(_, fraction)| fraction > 0.0)
        .unzip()
}
