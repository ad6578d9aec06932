//! Moments and studentised quantiles of normal order statistics.

use statrs::function::gamma::ln_gamma;

use super::normal::{compute_normal_cdf, probit};
use super::trapezoid::integrate_adaptively;
use super::{Beta, Distribution, Normal, QuadratureOptions};
use crate::error::{Result, require, require_index};

/// The first four raw moments of the `rank`-th smallest (from 0) of `count` standard normals.
fn compute_raw_moments(rank: usize, count: usize) -> Result<[f64; 4]> {
    let (below, above) = (rank as f64, (count - 1 - rank) as f64);
    let start = probit((below + 0.625) / (count as f64 + 0.25));
    let step = 0.8 / (1.0 + below.min(above)).sqrt();
    let quadrature = integrate_adaptively(
        0.5 * step,
        (start, start),
        QuadratureOptions::ORDER_STATISTIC,
        &mut |z| {
            Ok(
                (below * compute_normal_cdf(z).ln() + above * compute_normal_cdf(-z).ln()
                    - 0.5 * z * z)
                    .into(),
            )
        },
    )?;
    Ok([1, 2, 3, 4].map(|power| {
        quadrature
            .nodes
            .iter()
            .map(|node| node.weight * node.position.powi(power))
            .sum()
    }))
}

/// The mean and SD of the `rank`-th smallest (from 0) of `count` standard normals.
pub fn order_statistic(rank: usize, count: usize) -> Result<Normal> {
    let [first, second, ..] = compute_raw_moments(require_index(rank, count)?, count)?;
    Ok(Normal::new(first, (second - first * first).sqrt()))
}

/// Quantiles of an order statistic studentised by the sample mean and the sample SD.
///
/// It is independent of that mean and SD (Basu's theorem), which gives its first four moments
/// exactly. The quantiles are those of the Pearson type I (beta) distribution with these moments,
/// or of the Cornish–Fisher expansion if no beta has them or its shapes sum to 60 or more.
pub fn studentised_quantiles(
    rank: usize,
    count: usize,
    probabilities: [f64; 2],
) -> Result<[f64; 2]> {
    let n = require("the sample's size", count as f64, "at least 4", count >= 4)?;
    let [z1, z2, z3, z4] = compute_raw_moments(require_index(rank, count)?, count)?;
    let sd_moment = |k: f64| {
        (ln_gamma((n - 1.0 + k) / 2.0) - ln_gamma((n - 1.0) / 2.0)).exp()
            * (2.0 / (n - 1.0)).powf(k / 2.0)
    };
    let (t1, t2) = (z1 / sd_moment(1.0), z2 - 1.0 / n);
    let (t3, t4) = (
        (z3 - 3.0 * z1 / n) / sd_moment(3.0),
        (z4 - 6.0 * t2 / n - 3.0 / (n * n)) / sd_moment(4.0),
    );
    let variance = t2 - t1 * t1;
    let skew = (t3 - 3.0 * t1 * t2 + 2.0 * t1.powi(3)) / variance.powf(1.5);
    let excess_kurtosis =
        (t4 - 4.0 * t1 * t3 + 6.0 * t1 * t1 * t2 - 3.0 * t1.powi(4)) / (variance * variance) - 3.0;
    let shape_sum =
        3.0 * (excess_kurtosis - skew * skew + 2.0) / (1.5 * skew * skew - excess_kurtosis);
    let width = ((shape_sum + 2.0).powi(2) * skew * skew + 16.0 * (shape_sum + 1.0)).sqrt();
    let beta_mean = 0.5 - 0.5 * (shape_sum + 2.0) * skew / width;
    let beta = Beta::new(shape_sum * beta_mean, shape_sum * (1.0 - beta_mean))
        .validate()
        .ok()
        .filter(|_| shape_sum < 60.0);
    Ok(probabilities.map(|probability| {
        let z = probit(probability);
        let expansion =
            z + (z * z - 1.0) * skew / 6.0 + (z.powi(3) - 3.0 * z) * excess_kurtosis / 24.0
                - (2.0 * z.powi(3) - 5.0 * z) * skew * skew / 36.0;
        t1 + variance.sqrt()
            * beta.map_or(expansion, |beta| {
                0.5 * width * (beta.quantile(probability) - beta_mean)
            })
    }))
}
