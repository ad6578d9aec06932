//! A subject's residuals, against the time since its latest dose.

use statrs::consts::LN_SQRT_2PI;

use super::subject::MIN_POSITIVE_AMOUNT;
use super::{Dose, DoseContext, Individual, Subject};
use crate::math::{compute_ln_normal_cdf, sorted_by};
use crate::model::Residual;

impl Residual {
    /// The residual of each sample for which [`Subject::has_drug`] is true.
    pub fn of(subject: &Subject, fitted: Individual, sigma: f64) -> Vec<Self> {
        let samples = || subject.list_usable_samples(fitted.ka.is_some());
        let observations: Vec<_> = samples()
            .map(|sample| (sample.time, sample.is_trough))
            .collect();
        let predictions = fitted.concentrations(subject.doses(), &observations);
        let doses = sorted_by(subject.doses(), |dose| dose.time);
        let residual = |(index, sample): (usize, &super::Sample)| {
            let ln_prediction = predictions[index].max(MIN_POSITIVE_AMOUNT).ln();
            let z = (sample.concentration.ln() - ln_prediction) / sigma;
            let dose_count = doses.partition_point(|dose| {
                dose.time < sample.time || dose.time == sample.time && !sample.is_trough
            });
            let time_after_dose = match doses.get(dose_count) {
                Some(&Dose {
                    time,
                    past: DoseContext::SteadyState(interval),
                    ..
                }) if time == sample.time => interval,
                _ => sample.time - doses[dose_count.saturating_sub(1)].time,
            };
            Self {
                predictor: time_after_dose,
                value: if sample.is_below && z > -35.0 {
                    -(-0.5 * z * z - LN_SQRT_2PI - compute_ln_normal_cdf(z)).exp()
                } else {
                    z
                },
                is_below: sample.is_below,
            }
        };
        samples().enumerate().map(residual).collect()
    }
}
