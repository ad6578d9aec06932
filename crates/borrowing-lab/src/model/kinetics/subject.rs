//! One subject's doses and samples, and the sufficient statistics of its residuals.

use std::sync::Arc;

use super::event_schedule::{Dose, DoseContext, EventSchedule};
use crate::error::{Result, require, require_finite, require_non_negative, require_positive};
use crate::math::{QuickExp, compute_ln_normal_cdf};

/// A measured concentration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The sampling time.
    pub time: f64,
    /// The measured concentration, or the limit of quantification if `is_below`.
    pub concentration: f64,
    /// Whether the sample is left-censored at `concentration` (BLQ).
    pub is_below: bool,
    /// Whether the sample precedes a dose at the same time.
    pub is_trough: bool,
}

impl Sample {
    /// An uncensored sample that is not a trough.
    pub fn new(time: f64, concentration: f64) -> Self {
        Self {
            time,
            concentration,
            is_below: false,
            is_trough: false,
        }
    }
}

/// One subject's dosing and sampling history. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Subject(Arc<SubjectData>);

#[derive(Debug)]
struct SubjectData {
    doses: Vec<Dose>,
    samples: Vec<Sample>,
    ln_concentrations: Vec<f64>,
    size: f64,
    schedule: EventSchedule,
    /// Whether each sample can have drug in it, if doses are intravenous and if they are oral.
    has_drug: [Vec<bool>; 2],
}

/// Statistics of log concentration minus log central amount, at one elimination rate constant.
/// Adding the log volume to these differences gives the residuals.
#[derive(Clone, Debug, Default)]
pub(super) struct ResidualStatistics {
    pub count: f64,
    pub mean: f64,
    /// The sum of squares about the mean.
    pub spread: f64,
    /// The differences for censored samples, which the other fields exclude.
    pub limits: Vec<f64>,
}

/// The floor on a drug amount, which keeps its log finite.
pub(super) const MIN_POSITIVE_AMOUNT: f64 = 1e-305;

impl Subject {
    /// `size` is the subject's weight divided by the reference weight. `doses` and `samples` need
    /// not be sorted.
    pub fn new(doses: &[Dose], samples: &[Sample], size: f64) -> Result<Self> {
        for dose in doses {
            require_finite("a dose's time", dose.time)
                .and(require_positive("a dose", dose.amount))
                .and(require_non_negative("a dose's duration", dose.duration))?;
            if let DoseContext::SteadyState(interval) = dose.past {
                require_positive("the interval of a steady state", interval)?;
                require(
                    "the interval of a steady state",
                    interval,
                    "no shorter than its infusion",
                    interval >= dose.duration,
                )?;
            }
        }
        for &Sample {
            time,
            concentration,
            ..
        } in samples
        {
            require_finite("a sample's time", time)?;
            require(
                "a concentration",
                concentration,
                "finite and above 0",
                concentration > 0.0 && concentration.is_finite(),
            )?;
        }
        let observations: Vec<_> = samples
            .iter()
            .map(|sample| (sample.time, sample.is_trough))
            .collect();
        let schedule = EventSchedule::new(doses, &observations);
        let has_drug = [None, Some(1.0)].map(|ka| {
            let mut flags = vec![false; samples.len()];
            schedule.propagate(0.0, ka, &mut |index, amount| flags[index] = amount > 0.0);
            flags
        });
        Ok(Self(Arc::new(SubjectData {
            doses: doses.into(),
            samples: samples.into(),
            ln_concentrations: samples
                .iter()
                .map(|sample| sample.concentration.ln())
                .collect(),
            size: require_positive("a subject's size", size)?,
            schedule,
            has_drug,
        })))
    }

    /// The doses, in input order.
    pub fn doses(&self) -> &[Dose] {
        &self.0.doses
    }

    /// The samples, in input order.
    pub fn samples(&self) -> &[Sample] {
        &self.0.samples
    }

    /// The subject's weight divided by the reference weight.
    pub fn size(&self) -> f64 {
        self.0.size
    }

    /// Whether any drug can have reached the central compartment by the time of the sample at
    /// `index`.
    pub fn has_drug(&self, index: usize, is_oral: bool) -> bool {
        self.0.has_drug[usize::from(is_oral)].get(index) == Some(&true)
    }

    pub(super) fn get_schedule(&self) -> &EventSchedule {
        &self.0.schedule
    }

    pub(super) fn list_usable_samples(&self, is_oral: bool) -> impl Iterator<Item = &Sample> {
        let samples = self.samples().iter().enumerate();
        samples.filter_map(move |(index, sample)| self.has_drug(index, is_oral).then_some(sample))
    }

    /// The shortest and the longest time from the first dose to a later sample. A steady-state dose
    /// counts from one interval earlier.
    pub(super) fn get_sampling_time_range(&self) -> Option<(f64, f64)> {
        let start = |dose: &Dose| match dose.past {
            DoseContext::SteadyState(interval) => dose.time - interval,
            _ => dose.time,
        };
        let first_dose_time = self.doses().iter().map(start).fold(f64::INFINITY, f64::min);
        let elapsed_times = self
            .samples()
            .iter()
            .map(|sample| sample.time - first_dose_time)
            .filter(|&elapsed| elapsed > 0.0);
        elapsed_times
            .map(|elapsed| (elapsed, elapsed))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Accumulates the statistics by Welford's algorithm. `as_if_oral` omits the samples that an
    /// oral model could not use, regardless of `ka`.
    pub(super) fn compute_residual_statistics(
        &self,
        ln_k: f64,
        ka: Option<f64>,
        as_if_oral: bool,
    ) -> ResidualStatistics {
        let mut residuals = ResidualStatistics::default();
        self.0.schedule.propagate(
            ln_k.clamp(-300.0, 300.0).quick_exp(),
            ka,
            &mut |index, amount| {
                let sample = &self.0.samples[index];
                if !self.has_drug(index, as_if_oral || ka.is_some()) {
                    return;
                }
                let residual =
                    self.0.ln_concentrations[index] - amount.max(MIN_POSITIVE_AMOUNT).ln();
                if sample.is_below {
                    return residuals.limits.push(residual);
                }
                let deviation = residual - residuals.mean;
                residuals.count += 1.0;
                residuals.mean += deviation / residuals.count;
                residuals.spread += deviation * (residual - residuals.mean);
            },
        );
        residuals
    }
}

impl ResidualStatistics {
    /// The log likelihood without its normalising constant, when the log volume is N(`ln_volume`,
    /// `variance`). It is exact if `variance` is 0, or at most one sample is censored.
    pub fn ln_likelihood(&self, ln_volume: f64, variance: f64, sigma: f64) -> f64 {
        let (residual_variance, residual) = (sigma * sigma, self.mean + ln_volume);
        let total_variance = residual_variance + self.count * variance;
        let mut ln_probability = -0.5
            * (self.spread / residual_variance + self.count * residual * residual / total_variance);
        if variance > 0.0 {
            ln_probability -= 0.5 * (total_variance / residual_variance).ln();
        }
        if !self.limits.is_empty() {
            let (ln_volume, sd) = (
                ln_volume - residual * self.count * variance / total_variance,
                (residual_variance + variance * residual_variance / total_variance).sqrt(),
            );
            ln_probability += self
                .limits
                .iter()
                .map(|limit| compute_ln_normal_cdf((limit + ln_volume) / sd))
                .sum::<f64>();
        }
        ln_probability
    }
}
