//! Exact frequentist operating characteristics of a prior: power, coverage, bias and RMSE.
//!
//! Under any prior the posterior is stochastically increasing in the estimate y (monotone
//! likelihood ratio). So a trial succeeds, or its credible interval covers the true value, on one
//! interval of y, whose probability follows from the normal CDF.

use serde::{Deserialize, Serialize};

use super::prior::Prior;
use crate::error::{ErrorSlot, Result, require, require_finite};
use crate::math::gauss_kronrod::integrate;
use crate::math::memo::Memo;
use crate::math::roots::find_root;
use crate::math::{Distribution, Level, Mixture, Normal, Precision, probit};

/// A trial succeeds when θ lies beyond `threshold` with a posterior probability over `certainty`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuccessRule {
    /// The value that θ must pass.
    pub threshold: f64,
    /// Whether success requires θ above `threshold`, rather than below.
    pub higher_is_better: bool,
    /// The posterior probability threshold, in (0, 1).
    pub certainty: f64,
}

impl SuccessRule {
    /// A probability must exceed `certainty` by this much, so that rounding cannot turn a tie into
    /// a success.
    pub const TIE_TOLERANCE: f64 = 1e-8;

    pub(super) fn check(&self) -> Result<()> {
        require_finite("the threshold", self.threshold)?;
        require(
            "the certainty",
            self.certainty,
            "above 0 and below 1",
            0.0 < self.certainty && self.certainty < 1.0,
        )
        .map(drop)
    }

    /// The posterior probability that θ is on the favourable side of `threshold`.
    pub fn probability(&self, posterior: &dyn Distribution) -> f64 {
        if self.higher_is_better {
            posterior.sf(self.threshold)
        } else {
            posterior.cdf(self.threshold)
        }
    }

    /// Whether `posterior` meets the rule.
    pub fn succeeds(&self, posterior: &dyn Distribution) -> bool {
        self.is_met_by(self.probability(posterior))
    }

    /// Whether `probability`, the posterior probability of the favourable side, meets the rule.
    pub fn is_met_by(&self, probability: f64) -> bool {
        probability > self.certainty + Self::TIE_TOLERANCE
    }

    /// The decision, if no data can change it: `prior` consists of point masses on one side of
    /// `threshold`.
    pub fn find_constant_decision(&self, prior: &Prior) -> Result<Option<bool>> {
        let components = prior
            .distribution(0.0, Precision::DRAWING)?
            .map_or(Vec::new(), |prior| prior.list_normal_components());
        let decision = components
            .first()
            .map(|component| self.succeeds(&component.1));
        Ok(decision.filter(|&decision| {
            components
                .iter()
                .all(|(_, component)| component.sd == 0.0 && self.succeeds(component) == decision)
        }))
    }

    /// The probability of success when the estimate has the sampling distribution `trials` and the
    /// critical value is `critical`.
    pub fn power(&self, critical: f64, trials: Normal) -> f64 {
        if self.higher_is_better {
            trials.sf(critical)
        } else {
            trials.cdf(critical)
        }
    }
}

/// Trials with one standard error, all analysed under one prior.
///
/// ```
/// use borrowing_lab::math::Normal;
/// use borrowing_lab::model::{Prior, RepeatedTrials, SuccessRule};
///
/// let rule = SuccessRule { threshold: 0.0, higher_is_better: true, certainty: 0.975 };
/// let critical = RepeatedTrials { prior: &Prior::FLAT, s: 0.2 }.find_critical_value(rule, (0.0, 0.0))?;
/// assert!((rule.power(critical, Normal::new(0.0, 0.2)) - 0.025).abs() < 1e-8);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RepeatedTrials<'a> {
    /// The prior of every analysis.
    pub prior: &'a Prior,
    /// The standard error.
    pub s: f64,
}

/// An estimate this many standard errors from the true value has a probability under 1e-13.
pub(super) const INTEGRATION_RADIUS_SDS: f64 = 7.5;

impl RepeatedTrials<'_> {
    /// The posterior of the trial whose estimate is `y`.
    pub fn posterior(&self, y: f64, precision: Precision) -> Result<Mixture> {
        Ok(self
            .prior
            .update_to(Normal::new(y, self.s), precision)?
            .distribution)
    }

    /// The estimate at which `posterior_probability`, which must increase with it, reaches
    /// `probability`. The search covers the range `truths` plus [`INTEGRATION_RADIUS_SDS`].
    fn find_estimate(
        &self,
        truths: (f64, f64),
        probability: f64,
        posterior_probability: &dyn Fn(&Mixture) -> f64,
    ) -> Result<f64> {
        let (target, error_slot) = (probit(probability), ErrorSlot::default());
        let event_probability = |y| {
            error_slot.catch(
                self.posterior(y, Precision::EXACT)
                    .map(|posterior| posterior_probability(&posterior)),
            )
        };
        // On the probit scale the function is linear for a normal prior, and nearly linear for
        // other priors.
        let mut residual = |y| probit(event_probability(y).clamp(1e-300, 1.0 - 1e-16)) - target;
        error_slot.release(find_root(
            (
                truths.0 - INTEGRATION_RADIUS_SDS * self.s,
                truths.1 + INTEGRATION_RADIUS_SDS * self.s,
            ),
            1e-8 * self.s,
            &mut residual,
        ))
    }

    /// The critical value of the estimate, at which the decision changes. It is infinite if it is
    /// out of the sampling range of every true value in `truths`.
    pub fn find_critical_value(&self, rule: SuccessRule, truths: (f64, f64)) -> Result<f64> {
        rule.check()?;
        if rule.higher_is_better {
            self.find_estimate(truths, rule.certainty, &|posterior| {
                rule.probability(posterior)
            })
        } else {
            self.find_estimate(truths, 1.0 - rule.certainty, &|posterior| {
                1.0 - rule.probability(posterior)
            })
        }
    }

    /// The coverage probability of the equal-tailed credible interval at `truth`.
    pub fn coverage(&self, truth: f64, level: Level) -> Result<f64> {
        let lower = self.find_estimate((truth, truth), level.tail(), &|posterior| {
            1.0 - posterior.cdf(truth)
        })?;
        let upper = self.find_estimate((truth, truth), 1.0 - level.tail(), &|posterior| {
            posterior.sf(truth)
        })?;
        Ok(self.compute_probability_between(truth, [lower, upper]))
    }

    /// The bias and the root mean squared error of the posterior mean.
    pub fn compute_bias_and_rmse(&self, truth: f64) -> Result<(f64, f64)> {
        let (mut errors, error_slot) = (Memo::default(), ErrorSlot::default());
        let mean = |z: f64| {
            error_slot.catch(
                self.posterior(truth + z * self.s, Precision::EXACT)
                    .map(|posterior| posterior.mean()),
            )
        };
        let mut error = |z: f64| *errors.get_or_insert_with(z, || mean(z) - truth);
        // The RMSE can be far below `s`, so a rough estimate of it scales the tolerance.
        let error_scale = [-1.0, 0.0, 1.0]
            .map(|z| error(z).abs())
            .into_iter()
            .fold(0.01 * self.s, f64::max);
        // Where the posterior weight switches between components, two coarse quadratures can agree
        // spuriously.
        let tolerance = if self.prior.has_several_parts() {
            1e-10
        } else {
            1e-6
        };
        let tolerance = tolerance * (error(0.0).abs() + self.s) + f64::EPSILON * truth.abs();
        let mut moment = |power: i32| {
            let mut integrand = |z| Normal::new(0.0, 1.0).density(z) * error(z).powi(power);
            integrate(
                &[
                    -INTEGRATION_RADIUS_SDS,
                    -2.5,
                    0.0,
                    2.5,
                    INTEGRATION_RADIUS_SDS,
                ],
                tolerance * error_scale.powi(power - 1),
                &mut integrand,
            )
        };
        let (bias, mse) = error_slot.release((moment(1), moment(2)))?;
        Ok((bias?, mse?.sqrt()))
    }

    /// The bias and the RMSE at `truth`, to about 1e-3, from a table of the posterior mean against
    /// the estimate.
    pub fn integrate_errors(&self, truth: f64, posterior_mean: &dyn Fn(f64) -> f64) -> (f64, f64) {
        let (mut bias, mut mse) = (0.0, 0.0);
        for z in (-14..=14).map(|step| 0.3 * f64::from(step)) {
            let (weight, error) = (
                0.3 * Normal::new(0.0, 1.0).density(z),
                posterior_mean(truth + z * self.s) - truth,
            );
            (bias, mse) = (bias + weight * error, mse + weight * error * error);
        }
        (bias, mse.sqrt())
    }

    /// The probability that the estimate lies between `lower` and `upper` when θ is `truth`.
    pub fn compute_probability_between(&self, truth: f64, [lower, upper]: [f64; 2]) -> f64 {
        let sampling_distribution = Normal::new(truth, self.s);
        (sampling_distribution.cdf(upper) - sampling_distribution.cdf(lower)).max(0.0)
    }
}
