//! The posterior of τ under any likelihood.
//!
//! Every integrand is a smooth, even function of τ. So the trapezoidal rule from τ = 0 converges
//! exponentially, as on the whole real line (Trefethen and Weideman 2014, SIAM Review 56:385), and
//! a dozen nodes are usually enough.

use std::collections::HashMap;

use super::Hierarchy;
use crate::error::Result;
use crate::math::log_density_table::LogDensityTable;
use crate::math::sinh_grid::SinhGrid;
use crate::math::tabulated::Tabulated;
use crate::math::{Distribution, Interval, Level, QuadratureOptions, Tail};
use crate::model::ScalePrior;

/// The initial step in asinh τ.
const INITIAL_STEP: f64 = 0.25;

/// τ at a non-negative `coordinate`, and the log prior density in that coordinate. A tanh transform
/// maps a uniform prior's upper bound to infinity, so that the density decays smoothly.
fn transform_to_tau(prior: ScalePrior, coordinate: f64) -> (f64, f64) {
    let ScalePrior::Uniform(upper_bound) = prior else {
        return (coordinate, prior.ln_density(coordinate));
    };
    let ratio = coordinate / upper_bound;
    (
        upper_bound * ratio.tanh(),
        (4.0 / upper_bound).ln() - 2.0 * ratio - 2.0 * (-2.0 * ratio).exp().ln_1p(),
    )
}

/// The initial lower bound of the search for τ's modes. Strong heterogeneity excludes a mode
/// near 0, except under EXNEX. The search extends downwards until the posterior is negligible.
fn find_search_start(model: &Hierarchy) -> f64 {
    let (cochran_q, degrees_of_freedom) = model.cohorts.approximations.compute_cochran_q();
    let is_heterogeneous =
        model.exnex().is_none() && cochran_q > 3.0 * degrees_of_freedom as f64 + 40.0;
    if is_heterogeneous {
        0.5 * model.estimate_tau_by_moments()
    } else {
        0.0
    }
}

/// Returns the grid for τ, and the upper bound of the search for its modes.
fn create_grid(model: &Hierarchy) -> (SinhGrid, f64) {
    let (prior, approximations) = (model.tau_prior, &model.cohorts.approximations);
    let (min_scale, max_scale) = approximations.compute_scale_range(model.mu_prior);
    let prior_scale = if prior.size() > 0.0 {
        prior.size()
    } else {
        approximations.finest
    };
    let min_scale = min_scale
        .max(1e-4 * approximations.finest.min(prior_scale))
        .min(0.6 * prior_scale)
        .min(if approximations.are_exact {
            f64::INFINITY
        } else {
            1.0
        });
    // The scale is a power of two, so that variants of the model share their τ nodes.
    let grid = SinhGrid {
        centre: 0.0,
        scale: min_scale.log2().round().exp2(),
        step: INITIAL_STEP,
    };
    (grid, max_scale.min(prior_scale))
}

/// The posteriors given each node of τ, with the nodes' probabilities.
pub type TauNodes<T> = Vec<(f64, T)>;

pub struct TauPosterior {
    prior: ScalePrior,
    pub grid: SinhGrid,
    /// In the coordinate that [`transform_to_tau`] takes; `None` if τ is fixed.
    distribution: Option<Tabulated>,
    pub ln_evidence: f64,
}

impl TauPosterior {
    /// `solve` takes τ and its log prior density, and returns the log evidence and the posterior given τ.
    pub fn compute<T>(
        model: &Hierarchy,
        solve: &mut dyn FnMut(f64, f64) -> Result<(f64, T)>,
    ) -> Result<(Self, TauNodes<T>)> {
        let (prior, (grid, search_end)) = (model.tau_prior, create_grid(model));
        if let ScalePrior::Fixed(tau) = prior {
            let (ln_evidence, conditional) = solve(tau, 0.0)?;
            return Ok((
                Self {
                    prior,
                    grid,
                    distribution: None,
                    ln_evidence,
                },
                vec![(1.0, conditional)],
            ));
        }
        let mut solutions: HashMap<u64, (f64, T)> = HashMap::new();
        let options = QuadratureOptions {
            has_variance: model.tail() == Tail::Light,
            ..QuadratureOptions::TAU
        };
        let mode_range = (find_search_start(model).min(0.5 * search_end), search_end);
        let table = LogDensityTable::tabulate(grid, mode_range, options, &mut |coordinate| {
            if let Some((ln_posterior, _)) = solutions.get(&coordinate.to_bits()) {
                return Ok(*ln_posterior);
            }
            let (tau, ln_prior) = transform_to_tau(prior, coordinate);
            let (ln_evidence, conditional) = solve(tau, ln_prior)?;
            solutions.insert(coordinate.to_bits(), (ln_prior + ln_evidence, conditional));
            Ok(ln_prior + ln_evidence)
        })?;
        let distribution = Tabulated::new(table, model.tail());
        let nodes = distribution
            .nodes()
            .filter(|node| node.1 > 0.0)
            .filter_map(|(coordinate, weight)| {
                Some((weight, solutions.remove(&coordinate.to_bits())?.1))
            })
            .collect();
        let ln_evidence = distribution.ln_total_mass;
        Ok((
            Self {
                prior,
                grid,
                distribution: Some(distribution),
                ln_evidence,
            },
            nodes,
        ))
    }

    pub fn compute_interval(&self, level: Level) -> Interval {
        Interval::of(level, &|probability| {
            self.distribution
                .as_ref()
                .map_or(self.prior.size(), |distribution| {
                    transform_to_tau(self.prior, distribution.quantile(probability)).0
                })
        })
    }

    pub fn compute_density(&self, tau: f64) -> f64 {
        match (&self.distribution, self.prior) {
            (Some(distribution), ScalePrior::Uniform(end)) if (0.0..=end).contains(&tau) => {
                let ratio = (tau / end).min(1.0 - 1e-4);
                distribution.density(end * ratio.atanh()) / (1.0 - ratio * ratio)
            }
            (Some(distribution), ScalePrior::HalfNormal(_) | ScalePrior::HalfCauchy(_))
                if tau >= 0.0 =>
            {
                distribution.density(tau)
            }
            _ => 0.0,
        }
    }

    /// The integrand τ·p(τ) is odd, so the trapezoidal rule would not converge exponentially.
    pub fn compute_mean(&self) -> f64 {
        self.distribution
            .as_ref()
            .map_or(self.prior.size(), |distribution| {
                distribution
                    .integrate_by_cells(&|coordinate| transform_to_tau(self.prior, coordinate).0)
            })
    }
}
