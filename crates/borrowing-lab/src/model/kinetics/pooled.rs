//! A pooled fit of one curve to all subjects, by generalized least squares on log concentrations.
//!
//! Each subject has a random intercept of fixed relative variance, so the volume has a closed form
//! and only the elimination rate is searched. The fit is quick and approximate. It serves to centre
//! priors, and to compare the intravenous route with the oral one.

use super::Subject;
use crate::math::{mean, normalise};

/// The variance of a subject's intercept over the residual variance.
const INTERCEPT_VARIANCE_RATIO: f64 = 2.0;
/// Added to the mean squared residual, so that an exact fit has a finite deviance.
const MIN_RESIDUAL_VARIANCE: f64 = 0.0025;
/// The SD of a penalty that centres the log elimination rate on the reciprocal of the sampling
/// times. It decides the fit only if the samples cannot.
const ELIMINATION_PENALTY_SD: f64 = 2.0;
/// A larger study is thinned to about this many subjects.
const MAX_SUBJECTS: usize = 60;
/// The ratios of ka to the elimination rate that are tried. All exceed 1, which excludes flip-flop.
const ABSORPTION_RATIOS: [f64; 7] = [2.0, 3.5, 6.0, 10.0, 18.0, 35.0, 80.0];
/// The step and the half-width, in steps, of each successive grid over the log elimination rate.
const SEARCH_GRIDS: [(f64, i32); 3] = [(0.6, 10), (0.15, 3), (0.03, 3)];

/// The typical parameters of a pooled fit, at a size of 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PooledFit {
    /// The clearance.
    pub clearance: f64,
    /// The volume.
    pub volume: f64,
    /// The absorption rate constant, if the route is oral.
    pub ka: Option<f64>,
    /// Minus twice the profile log likelihood, up to a constant that all fits of one study share.
    pub deviance: f64,
}

impl PooledFit {
    /// Fits an intravenous curve. Returns `None` if no measured sample follows a dose.
    pub fn fit_intravenous(subjects: &[Subject], exponent: f64) -> Option<Self> {
        Self::fit(subjects, exponent, None)
    }

    /// Fits an oral curve at each of several absorption rates, from the slowest to the fastest.
    pub fn profile_absorption(subjects: &[Subject], exponent: f64) -> Vec<Self> {
        ABSORPTION_RATIOS
            .into_iter()
            .filter_map(|ratio| Self::fit(subjects, exponent, Some(ratio)))
            .collect()
    }

    /// Averages the logs of the oral fits by their likelihoods, so that an absorption rate that the
    /// samples do not identify stays central.
    pub fn fit_oral(subjects: &[Subject], exponent: f64) -> Option<Self> {
        let fits = Self::profile_absorption(subjects, exponent);
        let mut weights: Vec<f64> = fits.iter().map(|fit| -0.5 * fit.deviance).collect();
        normalise(&mut weights);
        let average = |get_value: fn(&Self) -> f64| {
            fits.iter()
                .zip(&weights)
                .map(|(fit, weight)| weight * get_value(fit).ln())
                .sum::<f64>()
                .exp()
        };
        Some(Self {
            clearance: average(|fit| fit.clearance),
            volume: average(|fit| fit.volume),
            ka: Some(average(|fit| fit.ka.unwrap_or(1.0))),
            deviance: fits.iter().map(|fit| fit.deviance).reduce(f64::min)?,
        })
    }

    fn fit(subjects: &[Subject], exponent: f64, absorption_ratio: Option<f64>) -> Option<Self> {
        let subjects: Vec<&Subject> = subjects
            .iter()
            .step_by(subjects.len().div_ceil(MAX_SUBJECTS).max(1))
            .collect();
        let log_times: Vec<f64> = subjects
            .iter()
            .filter_map(|subject| subject.get_sampling_time_range())
            .map(|(first, last)| first.midpoint(last).ln())
            .collect();
        let initial_log_rate = -mean(&log_times);
        let evaluate = |log_rate: f64| {
            let ka = absorption_ratio.map(|ratio| ratio * log_rate.exp());
            let [
                mut sample_count,
                mut total_weight,
                mut weighted_sum,
                mut sum_of_squares,
            ] = [0.0; 4];
            for subject in &subjects {
                let log_size = subject.size().ln();
                let residuals = subject.compute_residual_statistics(
                    log_rate + (exponent - 1.0) * log_size,
                    ka,
                    true,
                );
                let (weight, intercept) = (
                    residuals.count / (1.0 + residuals.count * INTERCEPT_VARIANCE_RATIO),
                    residuals.mean + log_size,
                );
                sample_count += residuals.count;
                total_weight += weight;
                weighted_sum += weight * intercept;
                sum_of_squares += residuals.spread + weight * intercept * intercept;
            }
            let log_volume = -weighted_sum / total_weight;
            let variance = (sum_of_squares + weighted_sum * log_volume).max(0.0) / sample_count;
            let deviance = sample_count * (variance + MIN_RESIDUAL_VARIANCE).ln()
                + ((log_rate - initial_log_rate) / ELIMINATION_PENALTY_SD).powi(2);
            let fit = Self {
                clearance: (log_rate + log_volume).exp(),
                volume: log_volume.exp(),
                ka,
                deviance,
            };
            (deviance.is_finite() && fit.clearance.is_normal() && fit.volume.is_normal())
                .then_some((log_rate, fit))
        };
        let mut best = evaluate(initial_log_rate)?;
        for (step, half_width) in SEARCH_GRIDS {
            let candidates = (-half_width..=half_width)
                .filter_map(|index| evaluate(best.0 + step * f64::from(index)));
            best = candidates.min_by(|a, b| a.1.deviance.total_cmp(&b.1.deviance))?;
        }
        Some(best.1)
    }
}
