use proptest::test_runner::{Config, RngSeed};

/// Fixes the seed so failures are reproducible. `PROPERTY_FACTOR` multiplies the number of cases.
pub fn create_seeded_config(cases: u32) -> Config {
    let factor = std::env::var("PROPERTY_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    Config {
        cases: cases * factor,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    }
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        actual == expected || (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// Returns `(x, normalized weight)` pairs for `ln_density` on a uniform midpoint grid. It is slow,
/// but independent of the library's quadrature.
pub fn integrate_on_fine_grid(
    from: f64,
    to: f64,
    steps: usize,
    ln_density: impl Fn(f64) -> f64,
) -> Vec<(f64, f64)> {
    let positions: Vec<f64> = (0..steps)
        .map(|step| from + (to - from) * (step as f64 + 0.5) / steps as f64)
        .collect();
    let ln_densities: Vec<f64> = positions.iter().map(|&x| ln_density(x)).collect();
    let max_ln_density = ln_densities.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = ln_densities
        .iter()
        .map(|ln_value| (ln_value - max_ln_density).exp())
        .sum();
    positions
        .into_iter()
        .zip(ln_densities)
        .map(|(x, ln_value)| (x, (ln_value - max_ln_density).exp() / total))
        .collect()
}
