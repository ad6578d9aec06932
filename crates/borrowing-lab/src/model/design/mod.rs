//! One-arm and two-arm trials in which one arm borrows: the analysis, and the exact probability of
//! success.

mod calibration;
mod count_region;
mod counts;
mod design_prior;
mod difference;
mod events;
mod means;
mod method;
mod responders;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use calibration::{CUTOFF_RANGE, Calibrator, ErrorCriterion};
pub use design_prior::DesignPrior;
pub use method::{Borrowing, Method};

use super::{ComponentPosteriors, Likelihood, SuccessRule};
use crate::error::{Error, Result, require, require_finite};
use crate::math::link::LinkFunction;
use crate::math::{Beta, Gamma, Marginal, Normal};
use counts::CountTrial;

/// The `tolerance` at which [`SuccessRegion::compute_assurance`] has an error under 1e-5.
pub const ASSURANCE_TOLERANCE: f64 = 2e-5;

/// The endpoint type and its priors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Endpoint {
    /// A binary endpoint: each arm's result is a number of responders.
    Responders {
        /// The priors of the arm that borrows.
        borrowing: Borrowing<Beta>,
        /// The prior of the treated arm, if there are two.
        treated: Beta,
    },
    /// A normal endpoint: each arm's result is a mean. With two arms, the treated arm has the vague
    /// prior.
    Means {
        /// The priors of the arm that borrows.
        borrowing: Borrowing<Normal>,
        /// One patient's SD.
        sigma: f64,
    },
    /// Event rates: each arm's result is a number of events. With two arms, the treated arm has the vague
    /// prior, and the effect is the ratio of its rate to the control's.
    Events {
        /// The priors of the arm that borrows.
        borrowing: Borrowing<Gamma>,
        /// Each patient's exposure.
        follow_up: f64,
    },
}

impl Endpoint {
    fn get_link(&self) -> LinkFunction {
        match self {
            Self::Responders { .. } => LinkFunction::Logit,
            Self::Means { .. } => LinkFunction::Identity,
            Self::Events { .. } => LinkFunction::Log,
        }
    }
}

/// `control` is `None` with one arm.
fn compute_true_values(link: LinkFunction, control: Option<f64>, effect: f64) -> [f64; 2] {
    let values = control.map_or([effect; 2], |control| {
        [
            control,
            if link == LinkFunction::Log {
                control * effect
            } else {
                control + effect
            },
        ]
    });
    values.map(|value| {
        if link == LinkFunction::Logit {
            value.clamp(0.0, 1.0)
        } else {
            value
        }
    })
}

/// A trial. With two arms the control arm borrows, and the effect is treated minus control. With
/// one, the effect is that arm's own value.
///
/// Pairs of results, and of true values, are for the arm that borrows and then for the treated arm.
/// With one arm the second is not used.
///
/// ```
/// use borrowing_lab::math::Beta;
/// use borrowing_lab::model::SuccessRule;
/// use borrowing_lab::model::design::{Borrowing, Design, Endpoint, Method};
///
/// let flat = Beta::new(1.0, 1.0);
/// let borrowing = Borrowing { history: Beta::new(11.0, 32.0).into(), weak: flat };
/// let design = Design {
///     endpoint: Endpoint::Responders { borrowing, treated: flat },
///     method: Method::Robust { w: 0.8 },
///     rules: vec![SuccessRule { threshold: 0.0, higher_is_better: true, certainty: 0.95 }],
///     n_borrowing: 6,
///     n_treated: Some(24),
/// };
/// let successes = design.compute_success_region([0.0, 1.0], [0.0, 1.0])?;
/// assert!(successes.compute_probability([0.25, 0.25]) < 0.05);
/// assert!(successes.compute_probability([0.25, 0.65]) > 0.8);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// The endpoint and its priors.
    pub endpoint: Endpoint,
    /// The borrowing method.
    pub method: Method,
    /// Success requires every rule. All must have the same `higher_is_better`.
    pub rules: Vec<SuccessRule>,
    /// The sample size of the arm that borrows.
    pub n_borrowing: u32,
    /// The sample size of the treated arm, if there are two.
    pub n_treated: Option<u32>,
}

/// The analysis of one trial.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The prior of the arm that borrows.
    pub prior: Marginal,
    /// The weight of the historical prior in `prior`, which some methods compute from the data.
    pub w: f64,
    /// That arm's data. For responders θ is the log odds.
    pub data: Arc<dyn Likelihood>,
    /// That arm's posterior.
    pub arm: Marginal,
    /// The effect's posterior.
    pub effect: Marginal,
    /// The effect's posterior under the historical prior alone, and under the vague component
    /// alone.
    pub sides: ComponentPosteriors<Marginal>,
}

/// The success region of a trial's results.
pub trait SuccessRegion: Send + Sync {
    /// The probability of success at the true values `truths`: the power, or the type I error rate.
    fn compute_probability(&self, truths: [f64; 2]) -> f64;

    /// The probability of success averaged over `prior`, whose range the region must cover. `tolerance` bounds
    /// the estimated error of each cell of the quadrature.
    fn compute_assurance(&self, prior: &DesignPrior, tolerance: f64) -> Result<f64> {
        prior.average(tolerance, &|truths| self.compute_probability(truths))
    }

    /// With two arms, the decision boundary: control results, each with the treated arm's critical
    /// value. For responders that lies halfway between two counts.
    fn boundary(&self) -> Vec<(f64, f64)>;

    /// With one arm, the intervals of results that succeed. There may be several.
    fn list_success_intervals(&self) -> Vec<[f64; 2]>;
}

struct Region {
    successes: Arc<dyn SuccessRegion>,
    /// The first rule's cut-offs from the first of these to just under the second give the same region.
    plateau: [f64; 2],
}

/// Maps the first rule's cut-off to the success region.
type RegionFactory = Box<dyn Fn(f64) -> Result<Region>>;

const MAX_PATIENTS: u32 = 10_000;

impl Design {
    fn check(&self) -> Result<()> {
        for n in [self.n_borrowing, self.n_treated.unwrap_or(1)] {
            require(
                "an arm's size",
                n.into(),
                "from 1 to 10,000",
                (1..=MAX_PATIENTS).contains(&n),
            )?;
        }
        self.rules.iter().try_for_each(SuccessRule::check)?;
        if self.rules.is_empty()
            || self
                .rules
                .iter()
                .any(|rule| rule.higher_is_better != self.is_higher_better())
        {
            return Err(Error::Model(
                "a design needs rules that all point the same way",
            ));
        }
        self.method.check()
    }

    fn is_higher_better(&self) -> bool {
        self.rules[0].higher_is_better
    }

    /// The true values of the borrowing arm and of the treated arm. With one arm, `control` is not used.
    pub fn get_true_values(&self, control: f64, effect: f64) -> [f64; 2] {
        compute_true_values(
            self.endpoint.get_link(),
            self.n_treated.map(|_| control),
            effect,
        )
    }

    /// Analyses one trial.
    pub fn analyse(&self, results: [f64; 2]) -> Result<Analysis> {
        self.check()?;
        match &self.endpoint {
            Endpoint::Responders { borrowing, treated } => {
                CountTrial::new(self, borrowing, *treated, 1.0)?.analyse(results)
            }
            Endpoint::Events {
                borrowing,
                follow_up,
            } => CountTrial::new(self, borrowing, borrowing.weak, *follow_up)?.analyse(results),
            Endpoint::Means { borrowing, sigma } => {
                means::Trial::new(self, borrowing, *sigma)?.analyse(results)
            }
        }
    }

    /// The effective sample size (ESS) of the borrowing arm's prior, at the weight `w` of an
    /// [`Analysis`]. It is `None` if the integral diverges or is negative.
    pub fn compute_prior_ess(&self, w: f64) -> Result<Option<f64>> {
        self.check()?;
        match &self.endpoint {
            Endpoint::Responders { borrowing, .. } => borrowing
                .create_analysis_prior(self.method, w)?
                .prior()?
                .effective_sample_size(),
            Endpoint::Events { borrowing, .. } => borrowing
                .create_analysis_prior(self.method, w)?
                .prior()?
                .effective_sample_size(),
            Endpoint::Means { borrowing, sigma } => {
                let information =
                    crate::error::require_positive("one patient's SD", *sigma)?.powi(-2);
                let prior_ess = borrowing
                    .create_analysis_prior(self.method, w)?
                    .prior()?
                    .effective_sample_size(&|_| information)?;
                Ok(Some(prior_ess).filter(|&prior_ess| prior_ess >= 0.0))
            }
        }
    }

    /// The success region, restricted to results that true values within these ranges can produce.
    pub fn compute_success_region(
        &self,
        borrowing_range: [f64; 2],
        treated_range: [f64; 2],
    ) -> Result<Arc<dyn SuccessRegion>> {
        let create_region = self.create_region_factory([borrowing_range, treated_range])?;
        Ok(create_region(self.rules[0].certainty)?.successes)
    }

    fn create_region_factory(&self, ranges: [[f64; 2]; 2]) -> Result<RegionFactory> {
        self.check()?;
        for [low, high] in ranges {
            require(
                "a range's upper end",
                require_finite("a true value", high)?,
                "at least its lower end",
                require_finite("a true value", low)? <= high,
            )?;
        }
        match &self.endpoint {
            Endpoint::Responders { borrowing, treated } => {
                CountTrial::new(self, borrowing, *treated, 1.0)?.create_region_factory(ranges)
            }
            Endpoint::Events {
                borrowing,
                follow_up,
            } => CountTrial::new(self, borrowing, borrowing.weak, *follow_up)?
                .create_region_factory(ranges),
            Endpoint::Means { borrowing, sigma } => {
                let (design, borrowing, sigma) = (self.clone(), borrowing.clone(), *sigma);
                Ok(Box::new(move |cutoff| {
                    let mut design = design.clone();
                    design.rules[0].certainty = cutoff;
                    Ok(Region {
                        successes: means::Trial::new(&design, &borrowing, sigma)?
                            .compute_success_region(ranges[0])?,
                        plateau: [cutoff; 2],
                    })
                }))
            }
        }
    }
}

impl<D> ComponentPosteriors<D> {
    /// Maps each posterior through `effect`, keeping the marginal likelihoods.
    fn of_effect(
        &self,
        effect: impl Fn(&crate::math::Mixture<D>) -> Marginal,
    ) -> ComponentPosteriors<Marginal> {
        ComponentPosteriors {
            borrowing: effect(&self.borrowing).into(),
            weak: effect(&self.weak).into(),
            ln_evidence: self.ln_evidence,
        }
    }
}
