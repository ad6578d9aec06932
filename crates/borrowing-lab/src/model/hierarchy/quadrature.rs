//! The hierarchical model under any likelihood, by numerical integration over τ, the regression
//! coefficients and each θ.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::conditional::WorkCounter;
use super::nested::NestedSolver;
use super::shared_grid::SharedGridSolver;
use super::tau::TauPosterior;
use super::{Hierarchy, Solution};
use crate::error::{Error, ErrorSlot, Result};
use crate::math::sinh_grid::Interpolant;
use crate::math::{Distribution, Interval, Level, Marginal, Mixture};

/// A cohort with a smaller probability of exchangeability has only its non-exchangeable component.
pub const MIN_EXCHANGEABLE_PROBABILITY: f64 = 1e-6;

/// The posteriors given each node of τ, which it averages over τ. `x` is a centred covariate.
pub trait ConditionalSolver: Send + Sync {
    /// A cohort's posterior given that it is exchangeable, unless that is too improbable, and the
    /// probability that it is.
    fn compute_exchangeable_posterior(&self, row: usize) -> Result<(Option<Marginal>, f64)>;
    fn compute_mean_posterior(&self, x: f64) -> Result<Marginal>;
    fn predict_new_cohort(&self, x: f64) -> Result<Marginal>;
    fn compute_slope_posterior(&self) -> Result<Marginal>;
}

pub struct QuadratureSolver {
    model: Hierarchy,
    tau: TauPosterior,
    shared_grid: Option<SharedGridSolver>,
    nested: OnceLock<NestedSolver>,
    /// Each cohort's conditional mean as a function of τ, by row.
    conditional_means: Mutex<HashMap<usize, Interpolant>>,
}

impl QuadratureSolver {
    /// Uses shared grids where they reach the tolerances, since they are quicker than nested ones.
    pub fn fit(model: &Hierarchy) -> Result<Self> {
        let (tau, shared_grid, nested) = match SharedGridSolver::fit(model)? {
            Some((tau, solver)) => (tau, Some(solver), OnceLock::new()),
            None => NestedSolver::fit(model).map(|(tau, solver)| (tau, None, solver.into()))?,
        };
        Ok(Self {
            model: model.clone(),
            tau,
            shared_grid,
            nested,
            conditional_means: Mutex::default(),
        })
    }

    /// Both solvers check a marginal against the same tolerances. The nested one can refine further.
    fn compute_marginal<T>(
        &self,
        compute: &dyn Fn(&dyn ConditionalSolver) -> Result<T>,
    ) -> Result<T> {
        match (
            self.shared_grid.as_ref().map(|solver| compute(solver)),
            self.nested.get(),
        ) {
            (None | Some(Err(Error::NoConvergence(_))), Some(nested)) => compute(nested),
            (None | Some(Err(Error::NoConvergence(_))), None) => {
                let (_, nested) = NestedSolver::fit(&self.model)?;
                compute(self.nested.get_or_init(|| nested))
            }
            (Some(result), _) => result,
        }
    }

    /// A cohort's posterior mean given `tau`, by Tweedie's formula (Efron 2011), from the
    /// derivative of its log marginal likelihood with respect to the linear predictor.
    fn compute_conditional_mean(&self, row: usize, tau: f64) -> Result<f64> {
        let (cohorts, location) = (
            &*self.model.cohorts,
            self.model
                .solve_given_tau(tau, &WorkCounter::default())?
                .compute_regression_posterior(self.model.cohorts.x[row])?,
        );
        let (nex_component, difference_step) = (
            &cohorts.slices.units[row].nex_posterior,
            1e-3 * tau.hypot(cohorts.likelihoods[row].approximate_as_normal().sd),
        );
        Ok(self.model.with_slice(tau, |slice| {
            let mean = |(position, weight): (f64, f64)| {
                let [low, high] =
                    [position - difference_step, position + difference_step].map(|position| {
                        slice.compute_exchangeable_ln_likelihood(
                            cohorts,
                            row,
                            position,
                            f64::NEG_INFINITY,
                        )
                    });
                let exchangeable = position + tau * tau * (high - low) / (2.0 * difference_step);
                weight
                    * nex_component
                        .as_ref()
                        .map_or(exchangeable, |(theta, ln_nex_evidence)| {
                            exchangeable
                                + crate::math::logistic(
                                    ln_nex_evidence - cohorts.slices.ln_p_ex - 0.5 * (low + high),
                                ) * (theta.mean() - exchangeable)
                        })
            };
            location
                .nodes()
                .into_iter()
                .filter(|node| node.1 > 1e-6)
                .map(mean)
                .sum()
        }))
    }
}

impl Solution for QuadratureSolver {
    fn cohort(&self, row: usize) -> Result<(Marginal, f64)> {
        let nex_posterior = self.model.cohorts.slices.units[row].nex_posterior.as_ref();
        match (
            self.compute_marginal(&|solver| solver.compute_exchangeable_posterior(row))?,
            nex_posterior,
        ) {
            ((Some(posterior), _), None) => Ok((posterior, 1.0)),
            ((None, _), None) => Err(Error::NoConvergence("θ")),
            ((None, probability), Some((nex_posterior, _))) => {
                Ok((nex_posterior.clone(), probability))
            }
            ((Some(posterior), probability), Some((nex_posterior, _))) => {
                let components = vec![
                    (probability, posterior),
                    (1.0 - probability, nex_posterior.clone()),
                ];
                Ok((Arc::new(Mixture::of(components)), probability))
            }
        }
    }

    fn line(&self, x: f64, is_new: bool) -> Result<Marginal> {
        self.compute_marginal(&|solver| {
            if is_new {
                solver.predict_new_cohort(x)
            } else {
                solver.compute_mean_posterior(x)
            }
        })
    }

    fn slope(&self) -> Result<Marginal> {
        self.compute_marginal(&|solver| solver.compute_slope_posterior())
    }

    fn tau(&self, level: Level) -> Interval {
        self.tau.compute_interval(level)
    }

    fn tau_density(&self, tau: f64) -> f64 {
        self.tau.compute_density(tau)
    }

    fn tau_mean(&self) -> f64 {
        self.tau.compute_mean()
    }

    fn ln_evidence(&self) -> f64 {
        self.tau.ln_evidence
    }

    fn mean_given_tau(&self, row: usize, tau: f64) -> Result<f64> {
        if self.model.left_out == Some(row) {
            return Err(Error::Model("a cohort that is left out has no estimate"));
        }
        let (mut conditional_means, error_slot) = (
            self.conditional_means
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
            ErrorSlot::default(),
        );
        let interpolant = conditional_means
            .entry(row)
            .or_insert_with(|| Interpolant::new(self.tau.grid, f64::INFINITY));
        let mean = interpolant.evaluate(tau, |tau| {
            error_slot.catch(self.compute_conditional_mean(row, tau.abs()))
        });
        // After an error the interpolant holds placeholder values.
        error_slot
            .release(mean)
            .inspect_err(|_| _ = conditional_means.remove(&row))
    }
}
