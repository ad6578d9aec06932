//! Distributions, quadrature, sample statistics and random numbers, independent of any borrowing
//! model.

mod beta;
mod condense;
pub(crate) mod convolution;
mod distribution;
pub(crate) mod gamma;
pub(crate) mod gauss_kronrod;
pub(crate) mod grid_matrix;
mod histogram;
pub(crate) mod link;
pub(crate) mod log_density_table;
pub(crate) mod memo;
mod mixture;
mod normal;
mod options;
mod order_statistics;
mod random;
pub(crate) mod roots;
mod sample;
pub(crate) mod sinh_grid;
pub(crate) mod tabulated;
pub(crate) mod trapezoid;
pub(crate) mod uniform_convolution;

pub use beta::Beta;
pub use condense::{Family, FittedMixture, condense};
pub use distribution::{Distribution, Interval, Level, Marginal, Summary, Tail};
pub use gamma::Gamma;
pub use histogram::Histogram;
pub(crate) use histogram::HistogramBuilder;
pub use mixture::{Component, Mixture};
pub(crate) use normal::compute_ln_normal_cdf;
pub use normal::{Normal, compute_normal_cdf, probit};
pub use options::Precision;
pub(crate) use options::QuadratureOptions;
pub use order_statistics::{order_statistic, studentised_quantiles};
pub use random::SeededRng;
pub use sample::{argsort, mean, median, sample_sd, sorted, sorted_by};

/// The exponential for inner loops.
pub(crate) trait QuickExp {
    fn quick_exp(self) -> Self;
}

impl QuickExp for f64 {
    /// In WebAssembly `exp2` takes about half the time of `exp`. The relative error is 1e-16 times
    /// the argument.
    fn quick_exp(self) -> Self {
        (self * std::f64::consts::LOG2_E).exp2()
    }
}

/// Converts log weights in place to weights that sum to one, and returns their log-sum-exp.
pub(crate) fn normalise(weights: &mut [f64]) -> f64 {
    let max_ln_weight = weights.iter().copied().fold(f64::MIN, f64::max);
    let mut total = 0.0;
    for weight in weights.iter_mut() {
        *weight = (*weight - max_ln_weight).quick_exp();
        total += *weight;
    }
    weights.iter_mut().for_each(|weight| *weight /= total);
    max_ln_weight + total.ln()
}

/// Computes ln(exp(`a`) + exp(`b`)) without overflow.
pub(crate) fn ln_add(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low > high - 37.0 {
        high + (1.0 + (low - high).quick_exp()).ln()
    } else {
        high
    }
}

/// The probability whose log odds are `log_odds`.
pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The log odds of a probability.
pub fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}
