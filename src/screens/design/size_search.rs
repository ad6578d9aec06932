//! The search for the smallest sample size that reaches a power.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::trial::resize_design;
use super::{MethodKind, Settings};
use crate::Result;
use crate::chart::Point;
use crate::model::design::Design;
use crate::monitor::report_progress;
use crate::panel::Context;

/// Power rises by at most about this much when the log of the sample size rises by 1.
const MAX_POWER_SLOPE: f64 = 1.25;

/// Power against n for one method, with the control arm a fixed fraction of the treated one.
pub struct SampleSizeSearch<'a> {
    settings: &'a Settings,
    trial: Design,
    /// The allocation ratio, as `[control, treated]`.
    ratio: [u32; 2],
    /// Whether the cut-off is calibrated again at each size.
    is_calibrated: bool,
    powers: Rc<RefCell<BTreeMap<u32, f64>>>,
}

impl<'a> SampleSizeSearch<'a> {
    pub fn new(
        context: &Context,
        settings: &'a Settings,
        method: MethodKind,
        ratio: [u32; 2],
        is_calibrated: bool,
    ) -> Result<Self> {
        let cache_key = format!(
            "powers {} {is_calibrated}",
            f64::from(ratio[0]) / f64::from(ratio[1])
        );
        let powers = super::trial::memoize_for_method(context, &cache_key, method, &|| {
            Ok(RefCell::default())
        })?;
        Ok(Self {
            settings,
            trial: settings.create_design(method)?,
            ratio,
            is_calibrated,
            powers,
        })
    }

    pub fn get_max_size(&self) -> u32 {
        self.settings.get_max_size(self.ratio)
    }

    pub fn count_total_patients(&self, n: u32) -> f64 {
        let trial = resize_design(&self.trial, n, self.ratio);
        (trial.n_borrowing + trial.n_treated.unwrap_or(0)).into()
    }

    /// The cut-off, the type I error and the power. If no cut-off meets the limit, the power is 0.
    pub fn compute_operating_point(&self, n: u32) -> Result<[f64; 3]> {
        let trial = resize_design(&self.trial, n, self.ratio);
        if !self.is_calibrated {
            return self
                .settings
                .compute_error_rates(&trial)
                .map(|[type1, power]| [self.settings.certainty, type1, power]);
        }
        let calibrator = self.settings.create_calibrator(&trial)?;
        let cutoff = calibrator.find_cutoff(self.settings.alpha)?;
        cutoff.map_or(Ok([1.0, 0.0, 0.0]), |cutoff| {
            calibrator
                .compute_error_rates(cutoff)
                .map(|[type1, power]| [cutoff, type1, power])
        })
    }

    fn get_power(&self, n: u32) -> Result<f64> {
        if let Some(&power) = self.powers.borrow().get(&n) {
            return Ok(power);
        }
        report_progress(f64::from(n) / f64::from(self.get_max_size()))?;
        let power = if self.is_calibrated {
            self.compute_operating_point(n)?[2]
        } else {
            self.settings.compute_probability(
                &resize_design(&self.trial, n, self.ratio),
                self.settings.effect,
            )?
        };
        self.powers.borrow_mut().insert(n, power);
        Ok(power)
    }

    /// Whether every size is cheap enough to try.
    pub fn is_exhaustive(&self) -> bool {
        !self.is_calibrated && !self.settings.is_poisson()
    }

    /// A bound on the height of the power curve's teeth. They come from whole counts, and from rounding the
    /// control arm's size.
    fn estimate_sawtooth_height(&self, n: u32) -> f64 {
        let (settings, trial) = (self.settings, resize_design(&self.trial, n, self.ratio));
        let sizes = [trial.n_borrowing, n].map(f64::from);
        let rates = settings.get_true_values(settings.control, settings.effect);
        let compute_count_variance = |arm: usize| {
            sizes[arm]
                * rates[arm]
                * if settings.is_poisson() {
                    settings.follow_up
                } else {
                    1.0 - rates[arm]
                }
        };
        0.5 / sizes[0]
            + if settings.is_binomial() || settings.is_poisson() {
                0.4 / compute_count_variance(0)
                    .min(compute_count_variance(1))
                    .sqrt()
            } else {
                0.0
            }
    }

    /// The sizes that were tried with their powers, up to the first that reaches the goal. Unless the search is
    /// exhaustive, it skips the sizes that are too near one of low power to reach the goal.
    pub fn search(&self) -> Result<Vec<Point>> {
        let (mut n, mut curve) = (1, Vec::new());
        loop {
            let power = self.get_power(n)?;
            curve.push((n.into(), power));
            if power >= self.settings.power_goal || n >= self.get_max_size() {
                return Ok(curve);
            }
            let relative_step = if self.is_exhaustive() {
                0.0
            } else {
                (self.settings.power_goal - power - self.estimate_sawtooth_height(n).min(0.5))
                    / MAX_POWER_SLOPE
            };
            n = (n + ((f64::from(n) * relative_step.min(0.25)) as u32).max(1))
                .min(self.get_max_size());
        }
    }

    /// Continues the result of [`Self::search`] up to `max_size`, for drawing.
    pub fn extend_curve(&self, mut curve: Vec<Point>, max_size: u32) -> Result<Vec<Point>> {
        let (mut n, max_size) = (
            curve.last().map_or(0, |point| point.0 as u32),
            max_size.min(self.get_max_size()),
        );
        while n < max_size {
            n = (n + if self.is_exhaustive() { 1 } else { 1 + n / 8 }).min(max_size);
            curve.push((n.into(), self.get_power(n)?));
        }
        Ok(curve)
    }
}
