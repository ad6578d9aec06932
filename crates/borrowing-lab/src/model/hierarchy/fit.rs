//! The joint posterior, independent of the solver.

use super::{Exnex, Hierarchy, conjugate};
use crate::error::{Error, Result, require_index};
use crate::math::{Interval, Level, Marginal, Mixture, Normal, Tail};
use std::sync::Arc;

/// A solver's representation of the joint posterior. Callers must pass a valid `row`.
pub(super) trait Solution: Send + Sync {
    /// A cohort's posterior, and the probability that it is exchangeable.
    fn cohort(&self, row: usize) -> Result<(Marginal, f64)>;
    /// The linear predictor at the centred covariate `x`, or a new cohort's θ there if `is_new`.
    fn line(&self, x: f64, is_new: bool) -> Result<Marginal>;
    fn slope(&self) -> Result<Marginal>;
    fn tau(&self, level: Level) -> Interval;
    fn tau_density(&self, tau: f64) -> f64;
    fn tau_mean(&self) -> f64;
    fn ln_evidence(&self) -> f64;
    fn mean_given_tau(&self, row: usize, tau: f64) -> Result<f64>;

    fn as_conjugate(&self) -> Option<&conjugate::ConjugateSolver> {
        None
    }
}

/// The joint posterior of a [`Hierarchy`].
#[derive(Clone)]
pub struct Fit {
    pub(super) model: Hierarchy,
    pub(super) solution: Arc<dyn Solution>,
}

impl Fit {
    /// The model that was fitted.
    pub fn model(&self) -> &Hierarchy {
        &self.model
    }

    fn x(&self, row: usize) -> Result<f64> {
        Ok(self.model.cohorts.x[require_index(row, self.model.cohort_count())?])
    }

    /// A cohort's θ. For a left-out cohort it is the meta-analytic predictive (MAP) prior from the
    /// others.
    pub fn cohort(&self, row: usize) -> Result<Marginal> {
        self.cohort_and_exchangeability(row).map(|(theta, _)| theta)
    }

    /// A cohort's θ, and the probability that it is exchangeable with the rest.
    pub fn cohort_and_exchangeability(&self, row: usize) -> Result<(Marginal, f64)> {
        let x = self.x(row)?;
        if self.model.left_out != Some(row) {
            return self.solution.cohort(row);
        }
        let predicted = self.solution.line(x, true)?;
        let Some(Exnex { p_ex, nex_prior }) = self.model.exnex() else {
            return Ok((predicted, 1.0));
        };
        // A flat mixture of normals has closed-form predictive probabilities.
        let theta: Marginal = match predicted.as_normals() {
            Some(normals) => Arc::new(Mixture::from_mixtures([
                (p_ex, normals),
                (1.0 - p_ex, &nex_prior.into()),
            ])),
            None => Arc::new(Mixture::of(vec![
                (p_ex, predicted),
                (1.0 - p_ex, Arc::new(nex_prior) as Marginal),
            ])),
        };
        Ok((theta, p_ex))
    }

    /// The cohorts' mean μ, at the mean of the covariate.
    pub fn mu(&self) -> Result<Marginal> {
        self.solution.line(0.0, false)
    }

    /// The mean of all cohorts that share this one's covariate.
    pub fn expected(&self, row: usize) -> Result<Marginal> {
        self.solution.line(self.x(row)?, false)
    }

    /// A new exchangeable cohort, at the mean of the covariate.
    pub fn new_cohort(&self) -> Result<Marginal> {
        self.solution.line(0.0, true)
    }

    /// A new exchangeable cohort that shares this one's covariate.
    pub fn predict_new_cohort_at_row(&self, row: usize) -> Result<Marginal> {
        self.solution.line(self.x(row)?, true)
    }

    /// The slope β, which is 0 without a trend.
    pub fn slope(&self) -> Result<Marginal> {
        self.solution.slope()
    }

    /// The median and the interval of τ.
    pub fn tau(&self, level: Level) -> Interval {
        self.solution.tau(level)
    }

    /// The density of τ; zero if it is fixed.
    pub fn tau_density(&self, tau: f64) -> f64 {
        self.solution.tau_density(tau)
    }

    /// The mean of τ.
    pub fn tau_mean(&self) -> f64 {
        if self.model.tail() == Tail::NoMean {
            f64::INFINITY
        } else {
            self.solution.tau_mean()
        }
    }

    /// The log marginal likelihood, with each cohort's likelihood scaled to a maximum of 1.
    pub fn ln_evidence(&self) -> f64 {
        self.solution.ln_evidence()
    }

    /// A cohort's posterior mean conditional on `tau`, to plotting accuracy.
    pub fn mean_given_tau(&self, row: usize, tau: f64) -> Result<f64> {
        self.solution.mean_given_tau(
            require_index(row, self.model.cohort_count())?,
            crate::error::require_non_negative("τ", tau)?,
        )
    }

    fn require_conjugate(&self) -> Result<&conjugate::ConjugateSolver> {
        self.solution.as_conjugate().ok_or(Error::Model(
            "this needs normal estimates that are all exchangeable",
        ))
    }

    /// The posterior of μ + τ²/2, the log of a lognormal population's mean. It needs normal
    /// estimates.
    pub fn ln_population_mean(&self, level: Level) -> Result<Interval> {
        self.require_conjugate()?.ln_population_mean(level)
    }

    /// The marginal posterior of a `quantity` that is normal given τ and μ's conditional posterior.
    /// It needs normal estimates.
    pub fn average_over_posterior(
        &self,
        quantity: &dyn Fn(f64, Normal) -> Normal,
    ) -> Result<Mixture> {
        Ok(self
            .require_conjugate()?
            .marginalise(&|conditional| quantity(conditional.tau, conditional.at(0.0))))
    }
}
