//! Calibration of the first rule's cut-off to a type I error: at one control value, on average over the
//! design prior (Best et al. 2023, arXiv:2309.02141), or in the worst case.

use super::design_prior::DesignPrior;
use super::{ASSURANCE_TOLERANCE, Design, Endpoint, RegionFactory, SuccessRegion};
use crate::error::{ErrorSlot, Result, require_probability};
use crate::math::roots::find_root;
use crate::math::{Distribution, compute_normal_cdf, probit};
use crate::model::SuccessRule;

/// The range of cut-offs that a calibration searches.
pub const CUTOFF_RANGE: [f64; 2] = [0.5, 0.9999];

/// Which type I error is controlled. With one arm they are all the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorCriterion {
    /// At the true control value.
    Point,
    /// Averaged over the design prior for the control value.
    Average {
        /// The weight of the historical prior in the design prior.
        w: f64,
    },
    /// The maximum over [`Design::get_control_range`].
    Worst,
}

/// A design's error rates as functions of its first cut-off.
///
/// ```
/// use borrowing_lab::math::Gamma;
/// use borrowing_lab::model::SuccessRule;
/// use borrowing_lab::model::design::{Borrowing, Design, Endpoint, ErrorCriterion, Method};
///
/// let borrowing = Borrowing { history: Gamma::new(8.0, 20.0).into(), weak: Gamma::new(1.0, 2.5) };
/// let design = Design {
///     endpoint: Endpoint::Events { borrowing, follow_up: 1.5 },
///     method: Method::Robust { w: 0.8 },
///     rules: vec![SuccessRule { threshold: 1.0, higher_is_better: false, certainty: 0.95 }],
///     n_borrowing: 30,
///     n_treated: Some(60),
/// };
/// let calibrator = design.create_calibrator(ErrorCriterion::Point, 0.4, 0.55)?;
/// let cutoff = calibrator.find_cutoff(0.025)?.unwrap();
/// let [type1, power] = calibrator.compute_error_rates(cutoff)?;
/// assert!(type1 <= 0.025 && power > 0.5);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
pub struct Calibrator<'a> {
    design: &'a Design,
    create_region: RegionFactory,
    /// The true values under the null hypothesis, and under the alternative.
    truths: [[f64; 2]; 2],
    null_prior: Option<DesignPrior>,
    is_worst_case: bool,
}

impl Design {
    /// The control values over which the worst type I error is sought: all response rates, the historical mean
    /// ± one patient's SD, or from a quarter of the historical event rate to four times it.
    pub fn get_control_range(&self) -> [f64; 2] {
        match &self.endpoint {
            Endpoint::Responders { .. } => [0.0, 1.0],
            Endpoint::Means { borrowing, sigma } => {
                [-sigma, *sigma].map(|offset| borrowing.history.mean() + offset)
            }
            Endpoint::Events { borrowing, .. } => {
                [0.25, 4.0].map(|factor| factor * borrowing.history.mean())
            }
        }
    }

    /// The control value with the highest type I error, and that error, by iteratively refined grid search.
    /// `successes` must cover [`Self::get_control_range`].
    pub fn find_worst_type1(&self, successes: &dyn SuccessRegion) -> (f64, f64) {
        let (threshold, [low, high]) = (
            self.rules.first().map_or(0.0, |rule| rule.threshold),
            self.get_control_range(),
        );
        let (limits, unit_sd) = match self.endpoint {
            Endpoint::Responders { .. } => ([low.max(-threshold), high.min(1.0 - threshold)], 0.5),
            Endpoint::Means { sigma, .. } => ([low, high], sigma),
            Endpoint::Events { follow_up, .. } => ([low, high], (0.25 * high / follow_up).sqrt()),
        };
        let standard_error =
            unit_sd / f64::from(self.n_borrowing.max(self.n_treated.unwrap_or(0))).sqrt();
        let (mut bracket, mut step_count) = (
            limits,
            (((limits[1] - limits[0]) / standard_error * 2.0) as u32).clamp(20, 400),
        );
        let mut worst = (limits[0], f64::MIN);
        for _ in 0..6 {
            let step = (bracket[1] - bracket[0]) / f64::from(step_count);
            for control in (0..=step_count).map(|index| bracket[0] + step * f64::from(index)) {
                let error = successes.compute_probability(self.get_true_values(control, threshold));
                if error > worst.1 {
                    worst = (control, error);
                }
            }
            (bracket, step_count) = (
                [
                    (worst.0 - step).max(limits[0]),
                    (worst.0 + step).min(limits[1]),
                ],
                5,
            );
        }
        worst
    }

    /// Prepares a calibration. Power is computed at the true values `control` and `effect`.
    pub fn create_calibrator(
        &self,
        criterion: ErrorCriterion,
        control: f64,
        effect: f64,
    ) -> Result<Calibrator<'_>> {
        self.check()?;
        let (threshold, criterion) = (
            self.rules[0].threshold,
            self.n_treated.map_or(ErrorCriterion::Point, |_| criterion),
        );
        let truths = [threshold, effect].map(|effect| self.get_true_values(control, effect));
        let mut ranges = [0, 1].map(|arm| {
            [
                truths[0][arm].min(truths[1][arm]),
                truths[0][arm].max(truths[1][arm]),
            ]
        });
        let null_prior = match criterion {
            ErrorCriterion::Average { w } => Some(self.create_design_prior(w, threshold, 0.0)?),
            _ => None,
        };
        if criterion != ErrorCriterion::Point {
            let [low, high] = null_prior
                .as_ref()
                .map_or(self.get_control_range(), DesignPrior::get_range);
            ranges = [[low.min(ranges[0][0]), high.max(ranges[0][1])], [0.0, 1.0]];
        }
        Ok(Calibrator {
            design: self,
            create_region: self.create_region_factory(ranges)?,
            truths,
            null_prior,
            is_worst_case: criterion == ErrorCriterion::Worst,
        })
    }
}

impl Calibrator<'_> {
    fn compute_type1(&self, successes: &dyn SuccessRegion) -> Result<f64> {
        crate::monitor::check_cancellation()?;
        match &self.null_prior {
            Some(prior) => successes.compute_assurance(prior, ASSURANCE_TOLERANCE),
            None if self.is_worst_case => Ok(self.design.find_worst_type1(successes).1),
            None => Ok(successes.compute_probability(self.truths[0])),
        }
    }

    /// The type I error by the criterion, and the power.
    pub fn compute_error_rates(&self, cutoff: f64) -> Result<[f64; 2]> {
        SuccessRule {
            certainty: cutoff,
            ..self.design.rules[0]
        }
        .check()?;
        let successes = (self.create_region)(cutoff)?.successes;
        Ok([
            self.compute_type1(&*successes)?,
            successes.compute_probability(self.truths[1]),
        ])
    }

    /// The smallest cut-off in [`CUTOFF_RANGE`] whose type I error is at most `alpha`, if there is one.
    /// For counts it is the posterior probability of an outcome, at which the error jumps.
    pub fn find_cutoff(&self, alpha: f64) -> Result<Option<f64>> {
        let clamped_probit = |probability: f64| probit(probability.clamp(1e-15, 1.0 - 1e-15));
        let (target, error_slot) = (
            clamped_probit(require_probability("alpha", alpha)?),
            ErrorSlot::default(),
        );
        // The largest cut-off known to miss `alpha` and the smallest known to meet it, each with its residual.
        let (mut rejected, mut accepted) = ((f64::NEG_INFINITY, 0.0), (f64::INFINITY, 0.0));
        let mut compute_residual = |cutoff: f64| -> Result<f64> {
            if rejected.0 < cutoff && cutoff < accepted.0 {
                let region = (self.create_region)(cutoff)?;
                let type1 = self.compute_type1(&*region.successes)?;
                let distance = (target - clamped_probit(type1)).abs().max(1e-12);
                if type1 <= alpha {
                    accepted = (region.plateau[0].min(cutoff), distance);
                } else {
                    rejected = (
                        (region.plateau[1] - 2.0 * SuccessRule::TIE_TOLERANCE).max(cutoff),
                        -distance,
                    );
                }
            }
            let is_resolved = accepted.0 - rejected.0 < 3.0 * SuccessRule::TIE_TOLERANCE;
            Ok(if is_resolved {
                0.0
            } else if cutoff < accepted.0 {
                rejected.1
            } else {
                accepted.1
            })
        };
        // On the probit scale the type I error is nearly linear in the cut-off.
        let bracket = (probit(CUTOFF_RANGE[0]), probit(CUTOFF_RANGE[1]));
        find_root(bracket, 2e-7, &mut |z| {
            error_slot.catch(compute_residual(compute_normal_cdf(z)))
        });
        error_slot.release(
            accepted
                .0
                .is_finite()
                .then(|| accepted.0.clamp(CUTOFF_RANGE[0], CUTOFF_RANGE[1])),
        )
    }
}
