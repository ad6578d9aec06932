//! The distribution of the difference between two rates with beta posteriors, by double-exponential
//! (tanh-sinh) quadrature (Takahasi and Mori 1974).

use crate::math::link::RatePrior;
use crate::math::roots::find_root_clamped;
use crate::math::{Beta, Distribution, Mixture, Normal, QuickExp, ln_add};

/// A rate p as `[ln p, ln(1 − p)]`, which preserves precision near 0 and 1.
pub type LogProbabilities = [f64; 2];

/// A quadrature node: two rates with a given difference, and the log of the node's weight.
pub struct Pair {
    pub control: LogProbabilities,
    pub treated: LogProbabilities,
    pub ln_width: f64,
}

/// Nodes for the trapezoid rule over the control rate, with the treated rate `difference` above it.
/// They cluster at both endpoints, where a beta density may be unbounded, and resolve betas with a
/// + b up to `max_shape_sum` and both shapes at least `min_shape`.
pub fn create_pairs(difference: f64, max_shape_sum: f64, min_shape: f64) -> Vec<Pair> {
    if difference.abs() >= 1.0 {
        return Vec::new();
    }
    let step = (0.9 / max_shape_sum.sqrt()).clamp(2e-4, 0.12);
    let max_index = ((0.5 * (20.0 / min_shape.min(1.0) + max_shape_sum.ln().max(0.0))).asinh()
        / step)
        .ceil() as i32;
    let (ln_difference, ln_range) = (difference.abs().ln(), (-difference.abs()).ln_1p());
    let create_pair = |index: i32| {
        let exp_t = (f64::from(index) * step).exp();
        let log_odds = exp_t - 1.0 / exp_t;
        let ln_q = -ln_add(0.0, log_odds);
        let ln_p = if log_odds > 37.0 {
            0.0
        } else {
            log_odds + ln_q
        };
        let [low, high] = [ln_p + ln_range, ln_q + ln_range];
        let (lesser, greater) = (
            [low, ln_add(ln_difference, high)],
            [ln_add(ln_difference, low), high],
        );
        let (control, treated) = if difference >= 0.0 {
            (lesser, greater)
        } else {
            (greater, lesser)
        };
        Pair {
            control,
            treated,
            ln_width: low + ln_q + (step * (exp_t + 1.0 / exp_t)).ln(),
        }
    };
    (-max_index..=max_index).map(create_pair).collect()
}

/// The log density of a beta, as a function.
pub fn ln_density(beta: Beta) -> impl Fn(LogProbabilities) -> f64 {
    let ln_norm = beta.compute_ln_normalizer();
    move |[ln_p, ln_q]| (beta.a - 1.0) * ln_p + (beta.b - 1.0) * ln_q - ln_norm
}

/// `exp(ln_weight)`, or 0 without the cost of `exp` where the result is negligible.
pub fn weight(ln_weight: f64) -> f64 {
    if ln_weight > -32.0 {
        ln_weight.quick_exp()
    } else {
        0.0
    }
}

/// The survival function of `beta` at each pair's treated rate.
pub fn compute_survival_functions(beta: Beta, pairs: &[Pair]) -> Vec<f64> {
    let (ln_norm, mean) = (beta.compute_ln_normalizer(), beta.mean());
    let survival = |pair: &Pair| {
        let [ln_p, ln_q] = pair.treated;
        // The leading term of the incomplete beta series, which is exact at the endpoints and
        // bounds the tails.
        let ln_term = beta.a * ln_p + beta.b * ln_q - ln_norm;
        let (rate, is_extreme) = (ln_p.exp(), ln_term < -36.0 || ln_p.min(ln_q) < -30.0);
        match (rate < mean, is_extreme) {
            (true, true) => 1.0 - weight(ln_term) / beta.a,
            (false, true) => weight(ln_term) / beta.b,
            (true, false) => 1.0 - beta.cdf(rate),
            (false, false) => Beta::new(beta.b, beta.a).cdf(ln_q.exp()),
        }
    };
    pairs.iter().map(survival).collect()
}

/// The largest a + b among `betas`, and the smallest shape parameter, capped at 1.
pub fn find_shape_range(betas: impl IntoIterator<Item = Beta>) -> (f64, f64) {
    betas
        .into_iter()
        .fold((0.0, 1.0), |(max_shape_sum, min_shape), Beta { a, b }| {
            (max_shape_sum.max(a + b), min_shape.min(a.min(b)))
        })
}

/// The treated rate minus the control rate.
#[derive(Debug)]
pub struct Difference {
    pub treated: Beta,
    pub control: Mixture<Beta>,
}

impl Difference {
    /// The nodes at `difference`, and the control's probability mass at each. Nodes of negligible
    /// mass are omitted.
    fn nodes(&self, difference: f64) -> (Vec<Pair>, Vec<f64>) {
        let components = || {
            self.control
                .components()
                .iter()
                .filter(|component| component.0 > 1e-12)
        };
        let (max_shape_sum, min_shape) =
            find_shape_range(components().map(|component| component.1));
        let densities: Vec<_> = components()
            .map(|&(mixture_weight, beta)| (mixture_weight, ln_density(beta)))
            .collect();
        let pairs = create_pairs(
            difference,
            max_shape_sum + self.treated.a + self.treated.b,
            min_shape.min(find_shape_range([self.treated]).1),
        );
        let mass = |pair: &Pair| {
            densities
                .iter()
                .map(|(mixture_weight, density)| {
                    mixture_weight * weight(density(pair.control) + pair.ln_width)
                })
                .sum()
        };
        pairs
            .into_iter()
            .map(|pair| (mass(&pair), pair))
            .filter(|node: &(f64, _)| node.0 > 1e-13)
            .map(|(mass, pair)| (pair, mass))
            .unzip()
    }
}

impl Distribution for Difference {
    fn density(&self, x: f64) -> f64 {
        let ((pairs, masses), density) = (self.nodes(x), ln_density(self.treated));
        pairs
            .iter()
            .zip(masses)
            .map(|(pair, mass)| mass * weight(density(pair.treated).min(600.0)))
            .sum()
    }

    fn cdf(&self, x: f64) -> f64 {
        1.0 - self.sf(x)
    }

    fn sf(&self, x: f64) -> f64 {
        let (pairs, masses) = self.nodes(x);
        let integral: f64 = compute_survival_functions(self.treated, &pairs)
            .into_iter()
            .zip(masses)
            .map(|(survival, mass)| survival * mass)
            .sum();
        (integral + if x < 0.0 { self.control.cdf(-x) } else { 0.0 }).clamp(0.0, 1.0)
    }

    fn quantile(&self, probability: f64) -> f64 {
        // Cantelli's inequality brackets the quantile, and the CDF is nearly linear on the probit
        // scale.
        let (mean, sd, odds) = (
            self.mean(),
            self.sd(),
            (probability / (1.0 - probability)).sqrt(),
        );
        let bracket = (
            (mean - (sd / odds).max(1e-3 * sd)).max(-1.0),
            (mean + (sd * odds).max(1e-3 * sd)).min(1.0),
        );
        let clamped_probit =
            |probability: f64| crate::math::probit(probability.clamp(1e-12, 1.0 - 1e-12));
        find_root_clamped(bracket, 1e-7 * sd, &mut |x| {
            clamped_probit(self.cdf(x)) - clamped_probit(probability)
        })
    }

    fn mean(&self) -> f64 {
        self.treated.mean() - self.control.mean()
    }

    fn sd(&self) -> f64 {
        self.treated.sd().hypot(self.control.sd())
    }

    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        let approximate_component = |control: &Beta| {
            Normal::new(
                self.treated.mean() - control.mean(),
                self.treated.sd().hypot(control.sd()),
            )
        };
        self.control
            .map(approximate_component)
            .list_normal_components()
    }
}
