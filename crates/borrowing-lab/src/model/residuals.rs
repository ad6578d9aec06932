//! Individual weighted residuals (IWRES), and chi-squared tests of goodness of fit.

use statrs::function::gamma::checked_gamma_ur;

use crate::math::{mean, sorted_by};

/// One sample's residual from its subject's individual prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residual {
    /// What the residual is plotted against, such as the time since the latest dose.
    pub predictor: f64,
    /// In units of the residual SD. For a censored sample, the conditional expectation below its
    /// limit.
    pub value: f64,
    /// Whether the sample is below the limit of quantification (BLQ).
    pub is_below: bool,
}

/// A type of lack of fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misfit {
    /// The residuals are overdispersed relative to the residual SD.
    Wide,
    /// Their mean changes with the predictor, as under a wrong structural model.
    Trend,
}

/// A study's residuals, in order of the predictor.
#[derive(Clone, Debug)]
pub struct Residuals {
    all: Vec<Residual>,
    sigma: f64,
}

/// A misfit needs a p-value below this level, and a relevant size: an RMS residual above
/// `MAX_RMS_RESIDUAL`, or a group mean above `MAX_GROUP_MEAN_RESIDUAL` in relative terms.
const SIGNIFICANCE_LEVEL: f64 = 0.005;
const MAX_RMS_RESIDUAL: f64 = 1.5;
const MAX_GROUP_MEAN_RESIDUAL: f64 = 0.1;

impl Residuals {
    /// Collects the residuals of all subjects. `sigma` is the SD that standardised them, on the log scale or
    /// as a fraction of the size of the effect.
    pub fn new(all: Vec<Residual>, sigma: f64) -> Self {
        let all = sorted_by(&all, |residual| residual.predictor);
        Self { all, sigma }
    }

    /// The residuals, in order of the predictor.
    pub fn all(&self) -> &[Residual] {
        &self.all
    }

    /// The root mean square residual. Fitting individual parameters shrinks it somewhat below 1
    /// (ε-shrinkage).
    pub fn width(&self) -> f64 {
        (self
            .all
            .iter()
            .map(|residual| residual.value.powi(2))
            .sum::<f64>()
            / self.all.len().max(1) as f64)
            .sqrt()
    }

    /// Up to eight bins of the predictor, each as (mean predictor, mean residual, count).
    pub fn groups(&self) -> Vec<(f64, f64, usize)> {
        let (min_size, mut remaining, mut groups) =
            ((self.all.len() / 8).max(4), &self.all[..], Vec::new());
        while !remaining.is_empty() {
            let cutoff = if remaining.len() < min_size + min_size / 2 {
                f64::INFINITY
            } else {
                remaining[min_size - 1].predictor
            };
            let group;
            (group, remaining) = remaining
                .split_at(remaining.partition_point(|residual| residual.predictor <= cutoff));
            let (predictors, values): (Vec<f64>, Vec<f64>) = group
                .iter()
                .map(|residual| (residual.predictor, residual.value))
                .unzip();
            groups.push((mean(&predictors), mean(&values), group.len()));
        }
        groups
    }

    /// The lack of fit, if any. A trend takes precedence, since it also inflates the RMS residual.
    pub fn misfit(&self) -> Option<Misfit> {
        let is_significant = |chi_squared: f64, degrees_of_freedom: usize| {
            checked_gamma_ur(degrees_of_freedom as f64 / 2.0, chi_squared / 2.0)
                .is_ok_and(|probability| probability < SIGNIFICANCE_LEVEL)
        };
        let (groups, rms, count) = (self.groups(), self.width(), self.all.len());
        let between_group_ss: f64 = groups
            .iter()
            .map(|&(_, mean, size)| size as f64 * mean * mean)
            .sum();
        let has_large_group_mean = groups
            .iter()
            .any(|group| (group.1 * self.sigma).abs() > MAX_GROUP_MEAN_RESIDUAL);
        if has_large_group_mean
            && groups.len() > 1
            && is_significant(between_group_ss / rms.max(1.0).powi(2), groups.len())
        {
            return Some(Misfit::Trend);
        }
        (rms > MAX_RMS_RESIDUAL && is_significant(count as f64 * rms * rms, count))
            .then_some(Misfit::Wide)
    }
}
