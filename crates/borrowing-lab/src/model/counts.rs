//! Exact binomial and Poisson likelihoods, without continuity correction. Confidence intervals are
//! those of Clopper and Pearson (1934) and Garwood (1936).

use serde::{Deserialize, Serialize};

use super::likelihood::{
    Likelihood, Observable, compute_predictive_cdf, compute_two_sided_p_value, create_grid_about,
};
use crate::error::{Result, require, require_positive};
use crate::math::log_density_table::LogDensityTable;
use crate::math::tabulated::Tabulated;
use crate::math::{
    Distribution, Interval, Level, Normal, QuadratureOptions, QuickExp, Tail, logistic, logit,
};

/// `r` responders of `n` patients. θ is the log odds of a response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u32, u32)", into = "(u32, u32)")]
pub struct Responders {
    r: f64,
    n: f64,
    max_ln_likelihood: f64,
}

/// A number of events in some exposure, such as person-years. θ is the log of their rate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u32, f64)", into = "(u32, f64)")]
pub struct Events {
    count: f64,
    ln_exposure: f64,
    exposure: f64,
    max_ln_likelihood: f64,
}

/// x·ln x, which is 0 at 0.
fn compute_x_ln_x(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}

impl Responders {
    /// Does not validate: [`Likelihood::check`] rejects `r > n` and `n == 0`.
    pub fn new(r: u32, n: u32) -> Self {
        Self::of(r.into(), n.into())
    }

    fn of(r: f64, n: f64) -> Self {
        Self {
            r,
            n,
            max_ln_likelihood: compute_x_ln_x(r) + compute_x_ln_x(n - r) - compute_x_ln_x(n),
        }
    }

    /// Returns `(r, n)`.
    pub fn counts(self) -> (f64, f64) {
        (self.r, self.n)
    }
}

impl Events {
    /// Does not validate: [`Likelihood::check`] rejects an `exposure` that is not positive.
    pub fn new(count: u32, exposure: f64) -> Self {
        Self::of(count.into(), exposure)
    }

    /// Returns the count and the exposure.
    pub fn counts(self) -> (f64, f64) {
        (self.count, self.exposure)
    }

    fn of(count: f64, exposure: f64) -> Self {
        Self {
            count,
            exposure,
            ln_exposure: exposure.ln(),
            max_ln_likelihood: compute_x_ln_x(count) - count,
        }
    }
}

impl From<(u32, u32)> for Responders {
    fn from((r, n): (u32, u32)) -> Self {
        Self::new(r, n)
    }
}

impl From<Responders> for (u32, u32) {
    fn from(data: Responders) -> Self {
        (data.r as u32, data.n as u32)
    }
}

impl From<(u32, f64)> for Events {
    fn from((count, exposure): (u32, f64)) -> Self {
        Self::new(count, exposure)
    }
}

impl From<Events> for (u32, f64) {
    fn from(data: Events) -> Self {
        (data.count as u32, data.exposure)
    }
}

/// Behaviour common to binomial and Poisson counts. P(count ≤ k | θ) equals the probability that θ
/// is below a random threshold whose density is a likelihood of the same family (the binomial–beta
/// and Poisson–gamma identities). Exact intervals and tail probabilities both follow.
trait Count: Likelihood + Sized {
    fn observed(&self) -> f64;
    fn max_count(&self) -> f64;
    /// The estimate of θ from a count, and its inverse.
    fn estimate(&self, count: f64) -> f64;
    fn compute_expected_count(&self, theta: f64) -> f64;
    fn threshold_density(&self, count: f64) -> Self;

    /// The threshold's distribution, or `None` where it is infinite: for `count < 0` or
    /// `count >= max_count`.
    fn threshold(&self, count: f64) -> Result<Option<Tabulated>> {
        if count < 0.0 || count >= self.max_count() {
            return Ok(None);
        }
        let density = self.threshold_density(count);
        let (approximation, options) = (
            density.approximate_as_normal(),
            QuadratureOptions {
                has_variance: false,
                ..QuadratureOptions::THETA
            },
        );
        let table = LogDensityTable::tabulate(
            create_grid_about(approximation, false),
            (approximation.mean, approximation.mean),
            options,
            &mut |theta| Ok(density.ln_at(theta)),
        )?;
        Ok(Some(Tabulated::new(table, Tail::Light)))
    }

    fn compute_cdf(&self, count: f64, prediction: &dyn Distribution) -> Result<f64> {
        self.threshold(count)?
            .map_or(Ok(f64::from(count >= 0.0)), |threshold| {
                compute_predictive_cdf(prediction, &threshold)
            })
    }

    /// The Clopper–Pearson (binomial) or Garwood (Poisson) interval.
    fn compute_exact_interval(&self, level: Level) -> Result<Option<Interval>> {
        let count = self.observed();
        let lower = self
            .threshold(count - 1.0)?
            .map_or(f64::NEG_INFINITY, |threshold| {
                threshold.quantile(level.tail())
            });
        let upper = self.threshold(count)?.map_or(f64::INFINITY, |threshold| {
            threshold.quantile(1.0 - level.tail())
        });
        Ok(Some(Interval {
            median: self.estimate(count),
            lower,
            upper,
        }))
    }

    /// The smallest count whose predictive CDF reaches `probability`, by exponential search from a
    /// normal approximation, then bisection.
    fn find_count_quantile(&self, probability: f64, prediction: &dyn Distribution) -> Result<f64> {
        let centre = prediction.quantile(0.5);
        let (median_count, quantile_count) = (
            self.compute_expected_count(centre),
            self.compute_expected_count(prediction.quantile(probability)),
        );
        let sampling_offset = crate::math::probit(probability)
            * (quantile_count * (1.0 - quantile_count / self.max_count())).sqrt();
        let guess = (median_count
            + (quantile_count - median_count)
                .hypot(sampling_offset)
                .copysign(sampling_offset))
        .round()
        .clamp(0.0, self.max_count().min(1e12));
        let (mut low, mut high, mut next, mut stride) = (
            -1.0,
            self.max_count().min(1e15),
            guess,
            1f64.max(1e-3 * guess).floor(),
        );
        // The probabilities are accurate to only four significant digits.
        while high - low > 1f64.max(2e-4 * low) {
            let is_reached = self.compute_cdf(next, prediction)? >= probability;
            *(if is_reached { &mut high } else { &mut low }) = next;
            next += if is_reached { -stride } else { stride };
            if next <= low || next >= high {
                next = (0.5 * (low + high)).floor();
            }
            stride *= 2.0;
        }
        Ok(high)
    }
}

impl<C: Count> Observable for C {
    fn tail_probability(&self, prediction: &dyn Distribution) -> Result<f64> {
        let below = 0.5
            * (self.compute_cdf(self.observed(), prediction)?
                + self.compute_cdf(self.observed() - 1.0, prediction)?);
        Ok(compute_two_sided_p_value(below, 1.0 - below))
    }

    fn predicted(&self, prediction: &dyn Distribution, level: Level) -> Result<[f64; 2]> {
        Ok([
            self.find_count_quantile(level.tail(), prediction)?,
            self.find_count_quantile(1.0 - level.tail(), prediction)?,
        ]
        .map(|count| self.estimate(count)))
    }
}

impl Count for Responders {
    fn observed(&self) -> f64 {
        self.r
    }

    fn max_count(&self) -> f64 {
        self.n
    }

    fn estimate(&self, count: f64) -> f64 {
        logit(count / self.n)
    }

    fn compute_expected_count(&self, theta: f64) -> f64 {
        self.n * logistic(theta)
    }

    fn threshold_density(&self, count: f64) -> Self {
        Self::of(count + 1.0, self.n + 1.0)
    }
}

impl Count for Events {
    fn observed(&self) -> f64 {
        self.count
    }

    fn max_count(&self) -> f64 {
        f64::INFINITY
    }

    fn estimate(&self, count: f64) -> f64 {
        count.ln() - self.ln_exposure
    }

    fn compute_expected_count(&self, theta: f64) -> f64 {
        (theta + self.ln_exposure).min(100.0).exp()
    }

    fn threshold_density(&self, count: f64) -> Self {
        Self::of(count + 1.0, self.exposure)
    }
}

impl Likelihood for Responders {
    fn check(&self) -> Result<()> {
        require(
            "the number of patients",
            self.n,
            "at least 1",
            self.n >= 1.0,
        )?;
        require(
            "the number of responders",
            self.r,
            "at most the number of patients",
            self.r <= self.n,
        )
        .map(drop)
    }

    fn ln_at(&self, theta: f64) -> f64 {
        let outcomes_against = if theta > 0.0 { self.n - self.r } else { self.r };
        -outcomes_against * theta.abs()
            - self.n * (1.0 + (-theta.abs()).quick_exp()).ln()
            - self.max_ln_likelihood
    }

    fn approximate_as_normal(&self) -> Normal {
        let (successes, failures) = (self.r + 0.5, self.n - self.r + 0.5);
        Normal::new(
            (successes / failures).ln(),
            (1.0 / successes + 1.0 / failures).sqrt(),
        )
    }

    fn find_best_fit(&self) -> Option<Normal> {
        let sd = (1.0 / self.r + 1.0 / (self.n - self.r)).sqrt();
        sd.is_finite()
            .then(|| Normal::new(self.estimate(self.r), sd))
    }

    fn compute_unpooled_interval(&self, level: Level) -> Result<Option<Interval>> {
        self.check()
            .and_then(|()| self.compute_exact_interval(level))
    }

    fn observable(&self) -> Option<&dyn Observable> {
        Some(self)
    }
}

impl Likelihood for Events {
    fn check(&self) -> Result<()> {
        require_positive("the exposure", self.exposure).map(drop)
    }

    fn ln_at(&self, theta: f64) -> f64 {
        let ln_expected = theta + self.ln_exposure;
        // Extrapolates the exponential linearly where the likelihood is negligible, to avoid
        // overflow.
        self.count * ln_expected
            - ln_expected.min(60.0).quick_exp() * (ln_expected - 59.0).max(1.0)
            - self.max_ln_likelihood
    }

    fn approximate_as_normal(&self) -> Normal {
        Normal::new(
            self.estimate(self.count + 0.5),
            (self.count + 0.5).sqrt().recip(),
        )
    }

    fn find_best_fit(&self) -> Option<Normal> {
        (self.count > 0.0)
            .then(|| Normal::new(self.estimate(self.count), self.count.sqrt().recip()))
    }

    fn compute_unpooled_interval(&self, level: Level) -> Result<Option<Interval>> {
        self.check()
            .and_then(|()| self.compute_exact_interval(level))
    }

    fn observable(&self) -> Option<&dyn Observable> {
        Some(self)
    }
}
