//! The conditional posterior of the regression intercept and slope given τ, by nested trapezoidal
//! quadrature.
//!
//! The intercept is the linear predictor at the pivot, the covariate value at which it is nearly
//! independent of the slope.

use super::Hierarchy;
use super::conjugate::ConditionalGivenTau;
use super::tau_slice::{MAX_PRIORS, TauSlice};
use crate::error::{Error, Result};
use crate::math::log_density_table::LogDensityTable;
use crate::math::sinh_grid::SinhGrid;
use crate::math::{Normal, QuadratureOptions};
use crate::model::Likelihood;
use crate::model::likelihood::create_grid_about;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// The tolerance for a value of τ at which the cohorts conflict so severely that only the far tails
/// of their likelihoods overlap. Those tails may not be smooth. The fit fails unless such values of τ have
/// so little probability that the total error is within τ's tolerance.
pub const RELAXED_TOLERANCE: f64 = 1e-2;
/// The limit on the work of one fit, in evaluations of a cohort's marginal likelihood. In WebAssembly it
/// takes a few seconds.
const MAX_WORK: usize = 60_000_000;
/// The work of storing and interpolating one node of the coefficients, in the same units.
const WORK_PER_NODE: usize = 60;

/// The work that one fit has done.
#[derive(Default)]
pub struct WorkCounter(std::cell::Cell<usize>);

impl WorkCounter {
    /// Counts `work`, and returns an error if the fit is cancelled or exceeds [`MAX_WORK`].
    fn add(&self, work: usize, has_trend: bool) -> Result<()> {
        const POLLING_INTERVAL: usize = 2048;
        let previous_total = self.0.replace(self.0.get() + work);
        if self.0.get() > MAX_WORK {
            Err(Error::NoConvergence(if has_trend {
                "the slope"
            } else {
                "μ"
            }))
        } else if previous_total / POLLING_INTERVAL != self.0.get() / POLLING_INTERVAL {
            crate::monitor::check_cancellation()
        } else {
            Ok(())
        }
    }
}

/// A distribution of the cohorts' mean, not normalised.
#[derive(Clone, Debug)]
pub enum LocationPosterior {
    /// A point mass: its location and log mass.
    Known(f64, f64),
    Spread(Arc<LogDensityTable>),
}

impl LocationPosterior {
    pub fn compute_ln_total_mass(&self) -> f64 {
        match self {
            Self::Known(_, ln_mass) => *ln_mass,
            Self::Spread(curve) => curve.compute_weights().0,
        }
    }

    /// Each node with its probability.
    pub fn nodes(&self) -> Vec<(f64, f64)> {
        match self {
            Self::Known(at, _) => vec![(*at, 1.0)],
            Self::Spread(curve) => curve
                .nodes
                .xs
                .iter()
                .copied()
                .zip(curve.compute_weights().1.iter().copied())
                .collect(),
        }
    }
}

/// The grid of the intercept at one value of τ, with the normal approximation that places it.
#[derive(Clone, Copy, Debug)]
pub struct GridLayout {
    approximation: ConditionalGivenTau,
    pivot: f64,
    grid: SinhGrid,
    mode_range: (f64, f64),
}

/// The posterior at one value of τ.
#[derive(Debug)]
pub struct Conditional {
    pub tau: f64,
    pub ln_evidence: f64,
    /// Whether it is accurate only to [`RELAXED_TOLERANCE`].
    pub is_rough: bool,
    pub(super) pivot: f64,
    /// The normal approximations to the posteriors of the intercept and the slope.
    pub(super) approximations: [Normal; 2],
    /// The intercept's posterior at each slope node; a single entry without a trend.
    pub(super) rows: Vec<LocationPosterior>,
    pub slope: Option<Arc<LogDensityTable>>,
    /// The transpose of `rows`: each intercept node, its log quadrature weight, and the slope's log
    /// density there.
    pub(super) columns: OnceLock<Vec<(f64, f64, LogDensityTable)>>,
}

impl Hierarchy {
    pub(super) fn with_slice<T>(&self, tau: f64, operation: impl FnOnce(&mut TauSlice) -> T) -> T {
        operation(
            self.cohorts
                .slices
                .lock()
                .entry(tau.to_bits())
                .or_insert_with(|| TauSlice {
                    tau,
                    ..TauSlice::default()
                }),
        )
    }

    /// Frees the tables of a value of τ whose posterior density is negligible.
    pub(super) fn release_slice(&self, tau: f64) {
        self.with_slice(tau, |slice| {
            (slice.means, slice.totals) = Default::default()
        });
    }

    pub(super) fn solve_given_tau(&self, tau: f64, work: &WorkCounter) -> Result<Arc<Conditional>> {
        self.with_slice(tau, |slice| {
            let uses_all_cohorts = self.left_out.is_none();
            slice.is_reused |= !slice.totals.is_empty();
            if let Some((_, solved)) = slice
                .solved
                .iter()
                .find(|solved| uses_all_cohorts && solved.0 == self.mu_prior)
            {
                return Ok(solved.clone());
            }
            let conditional = Arc::new(match self.solve(slice, false, work) {
                Err(Error::NoConvergence(_)) => {
                    slice.totals = HashMap::new();
                    self.solve(slice, true, work)?
                }
                solved => solved?,
            });
            slice.convolutions = Vec::new();
            if uses_all_cohorts && slice.solved.len() >= MAX_PRIORS {
                (slice.solved, slice.totals) = Default::default();
            }
            slice
                .solved
                .extend(uses_all_cohorts.then(|| (self.mu_prior, conditional.clone())));
            Ok(conditional)
        })
    }

    /// The log likelihood of the included cohorts, for the linear predictor `intercept` +
    /// `slope`·(x − `pivot`).
    fn ln_likelihood(
        &self,
        slice: &mut TauSlice,
        (intercept, slope, pivot): (f64, f64, f64),
        work: &WorkCounter,
    ) -> Result<f64> {
        let cohorts = &*self.cohorts;
        let row_ln_likelihood = |slice: &mut TauSlice, row: usize| {
            slice.compute_ln_likelihood(cohorts, row, intercept + slope * (cohorts.x[row] - pivot))
        };
        let left_out_term = self
            .left_out
            .map_or(0.0, |row| row_ln_likelihood(slice, row));
        // Subtracting a huge term from the total would cause catastrophic cancellation.
        if left_out_term < -1e7 {
            return Ok(self
                .list_included_rows()
                .map(|row| row_ln_likelihood(slice, row))
                .sum());
        }
        let key = ((intercept - slope * pivot).to_bits(), slope.to_bits());
        if let Some(total) = slice.totals.get(&key) {
            return Ok(total - left_out_term);
        }
        let total: f64 = (0..self.cohort_count())
            .map(|row| row_ln_likelihood(slice, row))
            .sum();
        slice.totals.insert(key, total);
        work.add(
            self.cohort_count() + WORK_PER_NODE,
            cohorts.slope_sd.is_some(),
        )?;
        Ok(total - left_out_term)
    }

    /// A grid for the intercept, and the range that may contain its modes. Under EXNEX each cohort
    /// can produce a separate mode.
    pub(super) fn create_intercept_grid(
        &self,
        tau: f64,
        intercept: Normal,
        mu_prior: Normal,
    ) -> (SinhGrid, (f64, f64)) {
        let approximations = &self.cohorts.approximations;
        let grid_sd = if approximations.are_exact {
            intercept.sd
        } else {
            intercept.sd.min(0.75f64.hypot(tau))
        };
        let mut grid = create_grid_about(Normal::new(intercept.mean, grid_sd), true);
        let mut mode_range = (intercept.mean, intercept.mean);
        if self.exnex().is_some() {
            let cohort_modes = || {
                self.likelihoods().iter().map(|likelihood| {
                    mu_prior.update(likelihood.approximate_as_normal().convolve_with_noise(tau))
                })
            };
            mode_range = cohort_modes().fold(mode_range, |(low, high), mode| {
                (low.min(mode.mean), high.max(mode.mean))
            });
            grid.scale = grid.scale.max(0.1 * (mode_range.1 - mode_range.0));
            let steps = cohort_modes()
                .map(|mode| 2.0 * mode.sd / grid.scale.hypot(mode.mean - grid.centre));
            grid.step = steps.fold(grid.step, f64::min);
        } else if !self
            .likelihoods()
            .iter()
            .all(|likelihood| likelihood.decays_in_both_tails())
            && self.cohort_count() < 30
        {
            // A likelihood with a flat tail can produce a second mode at the prior mean.
            mode_range = (
                mode_range.0.min(mu_prior.mean),
                mode_range.1.max(mu_prior.mean),
            );
        }
        (grid, mode_range)
    }

    fn create_grid_layout(
        &self,
        approximation: ConditionalGivenTau,
        mu_prior: Normal,
    ) -> GridLayout {
        let pivot = if mu_prior.sd > 0.0 {
            approximation.line.pivot()
        } else {
            0.0
        };
        let (mut grid, mode_range) =
            self.create_intercept_grid(approximation.tau, approximation.at(pivot), mu_prior);
        if self.cohorts.slope_sd.is_some() {
            grid.scale *= 1.4;
            grid.step /= 1.4;
        }
        GridLayout {
            approximation,
            pivot,
            grid,
            mode_range,
        }
    }

    fn solve(
        &self,
        slice: &mut TauSlice,
        is_rough: bool,
        work: &WorkCounter,
    ) -> Result<Conditional> {
        let (tau, mu_prior) = (
            slice.tau,
            self.mu_prior
                .ok_or(Error::Model("this needs a proper prior for μ"))?,
        );
        // The grids are those of the full data, so that leave-one-out fits share the cached totals.
        slice.full_layout.take_if(|cached| cached.0 != mu_prior);
        let (_, mut layout) = *slice.full_layout.get_or_insert_with(|| {
            let approximation =
                self.cohorts
                    .approximations
                    .condition_on_tau(tau, self.mu_prior, None);
            (mu_prior, self.create_grid_layout(approximation, mu_prior))
        });
        if self.left_out.is_some() && self.cohorts.slope_sd.is_some() {
            // Leaving out a dominant cohort moves the pivot, so that fit needs its own grids.
            let leave_one_out = self.condition_on_tau(tau);
            if leave_one_out.at(layout.approximation.line.pivot()).sd
                > 1.5 * leave_one_out.at(leave_one_out.line.pivot()).sd
            {
                layout = self.create_grid_layout(leave_one_out, mu_prior);
            }
        }
        let GridLayout {
            approximation,
            pivot,
            grid,
            mode_range,
        } = layout;
        let approximations = [approximation.at(pivot), approximation.line.slope()];
        let mut tabulate_intercept = |slope: f64, ln_prior: f64| -> Result<LocationPosterior> {
            if mu_prior.sd == 0.0 {
                return Ok(LocationPosterior::Known(
                    mu_prior.mean,
                    ln_prior + self.ln_likelihood(slice, (mu_prior.mean, slope, 0.0), work)?,
                ));
            }
            let ln_peak = ln_prior + mu_prior.ln_density(mu_prior.mean);
            let mut density = |intercept: f64| {
                Ok(ln_peak
                    + mu_prior.ln_at(intercept - slope * pivot)
                    + self.ln_likelihood(slice, (intercept, slope, pivot), work)?)
            };
            Ok(LocationPosterior::Spread(Arc::new(
                LogDensityTable::tabulate(
                    grid,
                    mode_range,
                    QuadratureOptions {
                        interpolation_tolerance: if is_rough {
                            RELAXED_TOLERANCE
                        } else {
                            QuadratureOptions::MU.interpolation_tolerance
                        },
                        ..QuadratureOptions::MU
                    },
                    &mut density,
                )?,
            )))
        };
        let Some(slope_sd) = self.cohorts.slope_sd else {
            let intercept = tabulate_intercept(0.0, 0.0)?;
            return Ok(Conditional {
                tau,
                ln_evidence: intercept.compute_ln_total_mass(),
                is_rough,
                pivot,
                approximations,
                rows: vec![intercept],
                slope: None,
                columns: OnceLock::new(),
            });
        };
        let (mut rows, slope_approximation) = (HashMap::new(), approximations[1]);
        let grid = SinhGrid {
            centre: slope_approximation.mean,
            scale: (4.0 * slope_approximation.sd).max(1e-13 * slope_approximation.mean.abs()),
            step: 0.2,
        };
        let slope = LogDensityTable::tabulate(
            grid,
            (slope_approximation.mean, slope_approximation.mean),
            QuadratureOptions::SLOPE,
            &mut |slope| {
                let intercept =
                    tabulate_intercept(slope, Normal::new(0.0, slope_sd).ln_density(slope))?;
                Ok(rows
                    .entry(slope.to_bits())
                    .or_insert(intercept)
                    .compute_ln_total_mass())
            },
        )?;
        let rows = slope
            .nodes
            .xs
            .iter()
            .filter_map(|slope| rows.remove(&slope.to_bits()))
            .collect();
        Ok(Conditional {
            tau,
            ln_evidence: slope.compute_weights().0,
            is_rough,
            pivot,
            approximations,
            rows,
            slope: Some(Arc::new(slope)),
            columns: OnceLock::new(),
        })
    }
}
