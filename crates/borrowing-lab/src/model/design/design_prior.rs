//! The design prior, and the probability of success averaged over it: the assurance (O'Hagan, Stevens and
//! Campbell 2005, Pharmaceutical Statistics 4:187). Integrals are by adaptive Gauss–Kronrod quadrature.

use std::sync::Arc;

use super::{Design, Endpoint, Method, SuccessRegion};
use crate::error::{
    Error, ErrorSlot, Result, require_finite, require_non_negative, require_positive,
};
use crate::math::gauss_kronrod::integrate;
use crate::math::link::LinkFunction;
use crate::math::{Distribution, Marginal, Normal, sorted, sorted_by};

/// A normal has a probability under 1e-7 beyond this many SDs.
const RADIUS_SDS: f64 = 5.4;
/// The control rates beyond these quantiles are represented by the quantiles themselves.
const TAIL_PROBABILITY: f64 = 2e-5;
/// So are the rates at which the borrowing arm expects more events than this.
const MAX_EXPECTED_EVENTS: f64 = 20_000.0;
const MIN_VALID_PROBABILITY: f64 = 1e-4;

/// The distribution of the true values that a trial is planned under. It is distinct from the analysis prior.
///
/// The control value and the effect are independent. The effect is normal, or log-normal for event rates.
/// For responders, the prior is restricted to where both rates lie in [0, 1].
#[derive(Clone, Debug)]
pub struct DesignPrior {
    /// The control value's distribution, if there are two arms.
    pub(super) control: Option<Marginal>,
    /// For event rates, this is the distribution of the effect's log.
    pub(super) effect: Normal,
    link: LinkFunction,
    /// The range of the borrowing arm's true value that the quadrature covers.
    range: [f64; 2],
}

impl Design {
    /// The design prior whose control value follows the historical prior with the weight `w`, and otherwise
    /// the vague component. The effect has the median `effect`, and it or its log has the SD `effect_sd`.
    pub fn create_design_prior(&self, w: f64, effect: f64, effect_sd: f64) -> Result<DesignPrior> {
        self.check()?;
        let link = self.endpoint.get_link();
        let effect = if link == LinkFunction::Log {
            require_positive("the true effect", effect)?.ln()
        } else {
            require_finite("the true effect", effect)?
        };
        let effect = Normal::new(effect, require_non_negative("the effect's SD", effect_sd)?);
        let control: Marginal = match &self.endpoint {
            Endpoint::Responders { borrowing, .. } => {
                Arc::new(borrowing.create_analysis_prior(Method::Full, w)?.prior()?)
            }
            Endpoint::Means { borrowing, .. } => {
                Arc::new(borrowing.create_analysis_prior(Method::Full, w)?.prior()?)
            }
            Endpoint::Events { borrowing, .. } => {
                Arc::new(borrowing.create_analysis_prior(Method::Full, w)?.prior()?)
            }
        };
        let mut prior = DesignPrior {
            control: self.n_treated.map(|_| control),
            effect,
            link,
            range: [0.0; 2],
        };
        let range = match &prior.control {
            None => [-RADIUS_SDS, RADIUS_SDS].map(|z| prior.to_effect(effect.mean + z * effect.sd)),
            Some(control) if link == LinkFunction::Identity => {
                [1e-7, 1.0 - 1e-7].map(|probability| control.quantile(probability))
            }
            Some(control) => [TAIL_PROBABILITY, 1.0 - TAIL_PROBABILITY]
                .map(|probability| control.quantile(probability)),
        };
        prior.range = range.map(|value| match self.endpoint {
            Endpoint::Responders { .. } => value.clamp(1e-9, 1.0 - 1e-9),
            Endpoint::Means { .. } => value,
            Endpoint::Events { follow_up, .. } => {
                let exposure = follow_up * f64::from(self.n_borrowing);
                value
                    .max(1e-9 / exposure)
                    .min(MAX_EXPECTED_EVENTS / exposure)
            }
        });
        Ok(prior)
    }

    /// The success region, restricted to the results that `prior` can produce.
    pub fn compute_successes_under(&self, prior: &DesignPrior) -> Result<Arc<dyn SuccessRegion>> {
        self.compute_success_region(prior.range, [0.0, 1.0])
    }
}

impl DesignPrior {
    /// The same prior for the control value, with a known `effect`.
    pub fn with_known_effect(&self, effect: f64) -> Self {
        Self {
            effect: Normal::new(self.to_effect_coordinate(effect), 0.0),
            ..self.clone()
        }
    }

    /// The range of the borrowing arm's true value, which a success region must cover.
    pub fn get_range(&self) -> [f64; 2] {
        self.range
    }

    /// The probability, before the prior is restricted, that both response rates lie in [0, 1].
    pub fn compute_valid_probability(&self) -> Result<f64> {
        self.compute_mass([f64::NEG_INFINITY, f64::INFINITY])
    }

    /// The probability that the effect lies in `range`. For the effects that meet a design's rules, it is the limit
    /// of the assurance as the trial grows.
    pub fn compute_effect_probability(&self, range: [f64; 2]) -> Result<f64> {
        Ok(
            (self.compute_mass(range.map(|effect| self.to_effect_coordinate(effect)))?
                / self.compute_normalizer()?)
            .clamp(0.0, 1.0),
        )
    }

    /// The density of an uncertain effect, up to a constant factor.
    pub fn compute_effect_density(&self, effect: f64) -> f64 {
        let factor = match (self.link, &self.control) {
            (LinkFunction::Identity, _) => 1.0,
            (LinkFunction::Log, _) => 1.0 / effect.max(f64::MIN_POSITIVE),
            (LinkFunction::Logit, Some(control)) => {
                control.cdf(1.0 - effect) - control.cdf(-effect)
            }
            (LinkFunction::Logit, None) => f64::from((0.0..=1.0).contains(&effect)),
        };
        factor
            * self
                .effect
                .density(self.to_effect_coordinate(effect).max(-700.0 - effect.abs()))
    }

    fn to_effect_coordinate(&self, effect: f64) -> f64 {
        if self.link == LinkFunction::Log {
            effect.max(0.0).ln()
        } else {
            effect
        }
    }

    fn to_effect(&self, coordinate: f64) -> f64 {
        if self.link == LinkFunction::Log {
            self.link.to_natural(coordinate)
        } else {
            coordinate
        }
    }

    /// The part of `range` in which the treated arm's rate is possible.
    fn restrict_effects(&self, control: f64, [low, high]: [f64; 2]) -> [f64; 2] {
        const ROUNDING_MARGIN: f64 = 1e-12;
        if self.link == LinkFunction::Logit {
            [
                low.max(-control - ROUNDING_MARGIN),
                high.min(1.0 - control + ROUNDING_MARGIN),
            ]
        } else {
            [low, high]
        }
    }

    fn compute_mass(&self, range: [f64; 2]) -> Result<f64> {
        let compute_given_control = |control| {
            let [low, high] = self.restrict_effects(control, range);
            Ok((self.effect.sf(low) + self.effect.cdf(high) - 1.0).max(0.0))
        };
        if self.link == LinkFunction::Logit {
            self.average_over_control(1e-7, &compute_given_control)
        } else {
            compute_given_control(0.0)
        }
    }

    fn compute_normalizer(&self) -> Result<f64> {
        Some(self.compute_valid_probability()?)
            .filter(|&mass| mass > MIN_VALID_PROBABILITY)
            .ok_or(Error::Model(
                "the design prior is almost entirely on impossible response rates",
            ))
    }

    /// The expectation of `f`, which is a function of the two true rates.
    pub(super) fn average(&self, tolerance: f64, f: &dyn Fn([f64; 2]) -> f64) -> Result<f64> {
        let (normalizer, Normal { mean, sd }) = (self.compute_normalizer()?, self.effect);
        let compute_given_control = |control: f64| {
            let evaluate = |coordinate: f64| {
                f(super::compute_true_values(
                    self.link,
                    self.control.as_ref().map(|_| control),
                    self.to_effect(coordinate),
                ))
            };
            let [low, high] =
                self.restrict_effects(control, [mean - RADIUS_SDS * sd, mean + RADIUS_SDS * sd]);
            match (low <= high, sd > 0.0) {
                (false, _) => Ok(0.0),
                (true, false) => Ok(evaluate(mean)),
                (true, true) => {
                    let standard = Normal::new(0.0, 1.0);
                    let limits = [low, high].map(|limit| (limit - mean) / sd);
                    integrate(
                        &[limits[0], limits[0].midpoint(limits[1]), limits[1]],
                        tolerance * normalizer,
                        &mut |z| standard.density(z) * evaluate(mean + z * sd),
                    )
                }
            }
        };
        Ok(
            (self.average_over_control(tolerance * normalizer, &compute_given_control)?
                / normalizer)
                .clamp(0.0, 1.0),
        )
    }

    /// Integrates over the control rate, on the link's scale. With one arm, the control rate is 0.
    fn average_over_control(&self, tolerance: f64, f: &dyn Fn(f64) -> Result<f64>) -> Result<f64> {
        let Some(control) = &self.control else {
            return f(0.0);
        };
        let (link, [low, high], error_slot) = (self.link, self.range, ErrorSlot::default());
        let integral = integrate(&self.list_breakpoints(control), tolerance, &mut |theta| {
            let rate = link.to_natural(theta);
            control.density(rate)
                * link.compute_jacobian(rate)
                * error_slot.catch(crate::monitor::check_cancellation().and_then(|()| f(rate)))
        });
        Ok(error_slot.release(integral)??
            + control.cdf(low) * f(low)?
            + control.sf(high) * f(high)?)
    }

    /// Breakpoints in θ around each component, and where the treated rate reaches 0 or 1.
    fn list_breakpoints(&self, control: &Marginal) -> Vec<f64> {
        let [low, high] = self.range.map(|rate| self.link.to_theta(rate));
        let mut breakpoints = vec![low, high];
        if self.link == LinkFunction::Logit {
            breakpoints.extend(
                [-self.effect.mean, 1.0 - self.effect.mean].map(|rate| self.link.to_theta(rate)),
            );
        }
        let to_theta = |(_, Normal { mean, sd })| {
            Normal::new(
                self.link.to_theta(mean),
                (sd / self.link.compute_jacobian(mean)).min(1.5),
            )
        };
        let components: Vec<Normal> = control
            .list_normal_components()
            .into_iter()
            .map(to_theta)
            .collect();
        for component in sorted_by(&components, |component| component.sd) {
            for candidate in [-2.0, 2.0, -6.0, 6.0].map(|z| component.mean + z * component.sd) {
                if !breakpoints
                    .iter()
                    .any(|point| (point - candidate).abs() < 2.0 * component.sd)
                {
                    breakpoints.push(candidate);
                }
            }
        }
        breakpoints.retain(|point| (low..=high).contains(point));
        sorted(&breakpoints)
    }
}
