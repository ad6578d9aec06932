//! Five diagnostics of inappropriate borrowing among cohorts.

use statrs::function::gamma::checked_gamma_ur;

use super::conjugate::ConjugateSolver;
use super::{Fit, Hierarchy, Trend};
use crate::error::Result;
use crate::math::{Distribution, Level, Marginal, Normal, Precision, probit};

/// Heterogeneity is significant if the p-value of Cochran's Q is below this.
const HETEROGENEITY_P_VALUE: f64 = 0.01;
/// τ is small if its posterior median is below this fraction of the DerSimonian–Laird estimate.
const SMALL_TAU_RATIO: f64 = 0.5;
/// τ is at its prior's boundary if its posterior median exceeds this prior quantile.
const BOUNDARY_QUANTILE: f64 = 0.9;
/// The thresholds, in posterior SDs, for a material shift of the target's median and of an endpoint
/// of its 95% interval.
const MAX_MEDIAN_SHIFT_SDS: f64 = 0.33;
const MAX_ENDPOINT_SHIFT_SDS: f64 = 0.8;
/// The two-sided significance level for a residual trend in x, and for prior–data conflict in μ.
const SIGNIFICANCE_LEVEL: f64 = 0.025;

/// A triggered diagnostic, with its supporting statistics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Diagnostic {
    /// τ is estimated to be small despite significant heterogeneity.
    TauSmall {
        /// The DerSimonian–Laird estimate of τ.
        scatter: f64,
    },
    /// τ's median is near the upper end of its prior.
    TauBoundary {
        /// The prior's 90th percentile.
        prior_end: f64,
    },
    /// Halving or doubling the scale of τ's prior changes the target's result materially.
    PriorSensitive {
        /// Whichever of ½ and 2 changes it more.
        factor: f64,
        /// The shift, in posterior SDs.
        moved: f64,
    },
    /// The residuals have a trend in a covariate that is not in the model.
    AgeTrend {
        /// The posterior mean of the slope in a model with the trend.
        slope: f64,
        /// Its two-sided tail probability.
        probability: f64,
    },
    /// Prior–data conflict for μ.
    MuConflict {
        /// The approximate posterior of μ under a flat prior.
        centre: Normal,
    },
}

fn compute_two_sided_p_value(distribution: &dyn Distribution, at: f64) -> f64 {
    crate::model::likelihood::compute_two_sided_p_value(distribution.cdf(at), distribution.sf(at))
}

impl Fit {
    /// The diagnostics that this fit triggers. `unused_x` is the covariate, if there is one and the
    /// trend is off. An empty result does not show that the cohorts may be pooled.
    pub fn compute_diagnostics(
        &self,
        target: usize,
        unused_x: Option<&[f64]>,
    ) -> Result<Vec<Diagnostic>> {
        let model = &self.model;
        let posterior = PosteriorChecks {
            tau_median: self.tau(Level::HALF).median,
            compute_ln_evidence: &|| Ok(self.ln_evidence()),
            refit_target: &|factor| {
                if factor == 1.0 {
                    return self.cohort(target);
                }
                let model = model.with_tau_prior(model.tau_prior.with_scale_factor(factor))?;
                model.fit_to(Precision::DRAWING)?.cohort(target)
            },
        };
        model.find_diagnostics(&posterior, unused_x)
    }
}

/// The posterior quantities that [`Hierarchy::find_diagnostics`] needs, from any solver.
pub struct PosteriorChecks<'a> {
    /// The posterior median of τ.
    pub tau_median: f64,
    /// Computes the log evidence of the hierarchy itself. It is seldom called.
    pub compute_ln_evidence: &'a dyn Fn() -> Result<f64>,
    /// Computes the target's posterior with the scale of τ's prior multiplied by the argument.
    pub refit_target: &'a dyn Fn(f64) -> Result<Marginal>,
}

impl PosteriorChecks<'_> {
    fn check_prior_sensitivity(&self) -> Result<Option<Diagnostic>> {
        let baseline = (self.refit_target)(1.0)?.summary(Level::USUAL);
        let (sd, baseline) = (
            baseline
                .sd
                .min(baseline.interval.upper - baseline.interval.lower),
            baseline.interval,
        );
        let mut largest_shift = None;
        for factor in [0.5, 2.0] {
            let perturbed = (self.refit_target)(factor)?.interval(Level::USUAL);
            let median_shift = (perturbed.median - baseline.median).abs() / sd;
            let endpoint_shift = (perturbed.lower - baseline.lower)
                .abs()
                .max((perturbed.upper - baseline.upper).abs())
                / sd;
            let is_material =
                median_shift > MAX_MEDIAN_SHIFT_SDS || endpoint_shift > MAX_ENDPOINT_SHIFT_SDS;
            if is_material
                && largest_shift.is_none_or(|(_, moved)| median_shift.max(endpoint_shift) > moved)
            {
                largest_shift = Some((factor, median_shift.max(endpoint_shift)));
            }
        }
        Ok(largest_shift.map(|(factor, moved)| Diagnostic::PriorSensitive { factor, moved }))
    }
}

impl Hierarchy {
    /// As [`Fit::compute_diagnostics`], for the posterior of a larger model that this hierarchy
    /// approximates.
    pub fn find_diagnostics(
        &self,
        posterior: &PosteriorChecks,
        unused_x: Option<&[f64]>,
    ) -> Result<Vec<Diagnostic>> {
        // A misspecified prior for μ inflates τ, so the diagnostics for τ would mislead.
        if let Some(diagnostic) = self.check_mu_conflict(posterior)? {
            return Ok(vec![diagnostic]);
        }
        let prior_end = self.tau_prior.sd_quantile(BOUNDARY_QUANTILE);
        let diagnostics = [
            self.check_small_tau(posterior.tau_median),
            (posterior.tau_median > prior_end).then_some(Diagnostic::TauBoundary { prior_end }),
            posterior.check_prior_sensitivity()?,
            unused_x.map_or(Ok(None), |x| self.check_residual_trend(x))?,
        ];
        Ok(diagnostics.into_iter().flatten().collect())
    }

    fn check_mu_conflict(&self, posterior: &PosteriorChecks) -> Result<Option<Diagnostic>> {
        let (model, Some(prior)) = (self, self.mu_prior) else {
            return Ok(None);
        };
        // A prior for τ that is too narrow for the heterogeneity would overstate the precision of
        // μ.
        let scale_factor =
            (model.estimate_tau_by_moments() / model.tau_prior.size().max(1e-300)).clamp(1.0, 1e12);
        let flat_prior_fit = ConjugateSolver::fit(
            &Hierarchy {
                mu_prior: None,
                tau_prior: model.tau_prior.with_scale_factor(scale_factor),
                ..model.clone()
            },
            Precision::DRAWING,
        )?;
        if compute_two_sided_p_value(
            &flat_prior_fit
                .marginalise(&|conditional| conditional.at(0.0).convolve_with_noise(prior.sd)),
            prior.mean,
        ) >= SIGNIFICANCE_LEVEL
        {
            return Ok(None);
        }
        let mu = flat_prior_fit.marginalise(&|conditional| conditional.at(0.0));
        let centre = Normal::new(mu.quantile(0.5), mu.get_dominant_component().sd);
        // Normal approximations can mislead where a likelihood is flat, so the prior recentred on
        // `centre` must also have a significantly higher marginal likelihood.
        if !model.is_conjugate() {
            let recentred_fit = model
                .with_mu_prior(Some(Normal::new(centre.mean, prior.sd)))?
                .fit()?;
            if recentred_fit.ln_evidence() - (posterior.compute_ln_evidence)()?
                < 0.5 * probit(SIGNIFICANCE_LEVEL / 2.0).powi(2)
            {
                return Ok(None);
            }
        }
        Ok(Some(Diagnostic::MuConflict { centre }))
    }

    /// The moment estimate of τ (DerSimonian and Laird 1986), about the mean or the trend, from the
    /// likelihoods' normal approximations.
    pub fn estimate_tau_by_moments(&self) -> f64 {
        self.cohorts.approximations.estimate_tau_by_moments()
    }

    /// Never triggered under EXNEX, where the non-exchangeable component can explain heterogeneity.
    fn check_small_tau(&self, tau: f64) -> Option<Diagnostic> {
        let (q, degrees_of_freedom) = self.cohorts.approximations.compute_cochran_q();
        let p_value = checked_gamma_ur(degrees_of_freedom as f64 / 2.0, q / 2.0)
            .ok()
            .filter(|_| self.exnex().is_none())?;
        let moment_estimate = self.estimate_tau_by_moments();
        (p_value < HETEROGENEITY_P_VALUE && tau < SMALL_TAU_RATIO * moment_estimate).then_some(
            Diagnostic::TauSmall {
                scatter: moment_estimate,
            },
        )
    }

    fn check_residual_trend(&self, x: &[f64]) -> Result<Option<Diagnostic>> {
        if x.len() < 3 || x.iter().all(|&value| value == x[0]) {
            return Ok(None);
        }
        let approximations: Vec<Normal> = self
            .likelihoods()
            .iter()
            .map(|likelihood| likelihood.approximate_as_normal())
            .collect();
        // Flat priors for the intercept and the slope make the test invariant to the covariate's
        // units.
        let trend_model = Hierarchy::new(
            &approximations,
            None,
            self.tau_prior,
            Some(Trend { x, slope_sd: 1e30 }),
        )?;
        let slope = trend_model.fit_to(Precision::DRAWING)?.slope()?;
        let probability = compute_two_sided_p_value(&slope, 0.0);
        Ok(
            (probability < SIGNIFICANCE_LEVEL).then(|| Diagnostic::AgeTrend {
                slope: slope.mean(),
                probability,
            }),
        )
    }
}
