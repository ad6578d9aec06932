//! The posterior given τ for a small hierarchy without a trend, with all cohorts on shared grids.
//!
//! The likelihoods are tabulated once on a uniform grid of θ. Their marginal likelihoods at one μ
//! are then a vector–matrix product, and so are the cohorts' posterior densities at one θ. These are
//! the forward and backward passes of the sum–product algorithm (Kschischang, Frey and Loeliger 2001,
//! IEEE Transactions on Information Theory 47:498), with the trapezoidal rule for each integral.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use statrs::consts::SQRT_2PI;

use super::Hierarchy;
use super::posterior_sum::tabulate_with_mass_check;
use super::quadrature::ConditionalSolver;
use super::tau::{TauNodes, TauPosterior};
use crate::error::{Error, Result};
use crate::math::grid_matrix::{GridMatrix, KERNEL_RADIUS_SDS, TRUNCATED_KERNEL_MASS};
use crate::math::sinh_grid::SinhGrid;
use crate::math::trapezoid::{LogIntegrand, integrate_adaptively};
use crate::math::{Marginal, Normal, QuadratureOptions, QuickExp, Tail};
use crate::model::likelihood::{MAX_FEATURE_WIDTH, create_grid_about};
use crate::model::{Likelihood, ScalePrior};

/// Above this, the nested solver's interpolation and its shared leave-one-out work are quicker.
const MAX_COHORTS: usize = 40;
/// The limits on the nodes of μ at one τ, and on the nodes of θ under one kernel.
const MAX_MU_NODES: usize = 600;
const MAX_KERNEL_NODES: f64 = 1500.0;
/// With more nodes under the kernel at the scale of τ's prior, the nested solver is quicker.
const MAX_TYPICAL_KERNEL_NODES: f64 = 160.0;
/// The step over the SD of an integrand. On a normal density the relative error is then 2e-7.
const STEP_IN_SDS: f64 = 1.1;
/// The bound on the posterior mass that the truncation of the kernel can misplace.
const MAX_TRUNCATION_ERROR: f64 = 1e-6;
/// The floor on a marginal likelihood, and the number of them whose product cannot underflow.
const MIN_MARGINAL_LIKELIHOOD: f64 = 1e-30;
const MAX_FACTOR_COUNT: usize = 10;

const OUT_OF_RANGE: Error = Error::NoConvergence("the shared grid");

/// The likelihoods on uniform grids whose steps are powers of √2.
struct LikelihoodTables {
    model: Hierarchy,
    /// The largest curvature of any log likelihood, where that likelihood matters.
    max_curvature: f64,
    tables: BTreeMap<i32, GridMatrix>,
    scratch: Vec<f64>,
}

/// Estimates the largest curvature of the log likelihood. Lower in the tails, less accuracy is needed.
fn estimate_max_curvature(likelihood: &dyn Likelihood) -> f64 {
    const TAIL_THRESHOLD: f64 = 17.0;
    let Normal { mean, sd } = likelihood.approximate_as_normal();
    let step = 0.75 * sd.min(MAX_FEATURE_WIDTH);
    let values: [f64; 17] =
        std::array::from_fn(|index| likelihood.ln_at(mean + step * (index as f64 - 8.0)));
    let curvatures = values.array_windows().map(|[left, middle, right]| {
        (2.0 * middle - left - right).max(0.0) * (1.0 + middle / TAIL_THRESHOLD) / (step * step)
    });
    let min_curvature = if likelihood.as_normal().is_some() {
        0.0
    } else {
        (0.7 * MAX_FEATURE_WIDTH).powi(-2)
    };
    curvatures.fold(min_curvature, f64::max)
}

fn evaluate_likelihoods(model: &Hierarchy, theta: f64, values: &mut [f64]) {
    for (value, likelihood) in values.iter_mut().zip(model.likelihoods()) {
        // Subnormal numbers are slow to multiply.
        *value = likelihood.ln_at(theta).max(-200.0).quick_exp();
    }
}

/// The step that resolves the product of a kernel with SD `tau` and a function with this `curvature`.
fn compute_max_step(tau: f64, curvature: f64) -> f64 {
    STEP_IN_SDS / (curvature + if tau > 0.0 { tau.powi(-2) } else { 0.0 }).sqrt()
}

impl LikelihoodTables {
    /// Writes each cohort's marginal likelihood at (`mu`, `tau`) to `marginals`, and returns the log of
    /// their product with the prior density of `mu`.
    fn evaluate_joint_density(&mut self, mu: f64, tau: f64, marginals: &mut [f64]) -> Result<f64> {
        let model = &self.model;
        if tau == 0.0 {
            evaluate_likelihoods(model, mu, marginals);
        } else {
            let level = (2.0 * compute_max_step(tau, self.max_curvature).log2()).floor();
            let (step, radius) = ((0.5 * level).exp2(), KERNEL_RADIUS_SDS * tau);
            if 2.0 * radius > MAX_KERNEL_NODES * step {
                return Err(OUT_OF_RANGE);
            }
            let table = self
                .tables
                .entry(level as i32)
                .or_insert_with(|| GridMatrix::new(mu, step, marginals.len()));
            if !table.is_within(mu, 20.0 * MAX_KERNEL_NODES) {
                return Err(OUT_OF_RANGE);
            }
            table.extend_to(mu - radius, mu + radius, &|theta, row| {
                evaluate_likelihoods(model, theta, row)
            });
            marginals.fill(0.0);
            table.add_convolutions(mu, tau, 1.0, marginals, &mut self.scratch);
        }
        let p_ex = model.exnex().map_or(1.0, |exnex| exnex.p_ex);
        for (marginal, tables) in marginals.iter_mut().zip(&model.cohorts.slices.units) {
            *marginal = (p_ex * *marginal + tables.nex_evidence).max(MIN_MARGINAL_LIKELIHOOD);
        }
        if let Some(row) = model.left_out {
            marginals[row] = 1.0;
        }
        let ln_products = marginals
            .chunks(MAX_FACTOR_COUNT)
            .map(|chunk| chunk.iter().product::<f64>().ln());
        Ok(ln_products.sum::<f64>() + model.mu_prior.map_or(0.0, |prior| prior.ln_density(mu)))
    }
}

/// The posterior at one value of τ.
struct Conditional {
    tau: f64,
    ln_evidence: f64,
    /// For each cohort, the posterior density of μ over the cohort's marginal likelihood (the cavity
    /// distribution). The last column is that density itself.
    cavities: GridMatrix,
    /// The integral of each column.
    cavity_masses: Vec<f64>,
}

/// The log joint probability of the data and of no cohort being exchangeable. Far from the data, the joint
/// density of μ is its prior density times this.
fn compute_ln_nex_evidence(model: &Hierarchy) -> f64 {
    model
        .list_included_rows()
        .map(|row| model.cohorts.slices.units[row].nex_evidence.ln())
        .sum()
}

fn solve_given_tau(
    tables: &mut LikelihoodTables,
    tau: f64,
    mu_prior: Normal,
) -> Result<Conditional> {
    crate::monitor::check_cancellation()?;
    let (cohort_count, centre) = (
        tables.model.cohort_count(),
        tables.model.condition_on_tau(tau).at(0.0),
    );
    let (_, (low, high)) = tables.model.create_intercept_grid(tau, centre, mu_prior);
    let options = QuadratureOptions {
        max_node_count: MAX_MU_NODES,
        ..QuadratureOptions::MU
    };
    // If no cohort is exchangeable, μ has its prior. That plateau can be too low for the scan to follow,
    // and still add to the variance. This is the log of its second moment per SD of the main mode.
    let ln_plateau_moment = compute_ln_nex_evidence(&tables.model)
        + (mu_prior.variance() / (SQRT_2PI * centre.sd)).ln();
    let mut marginals = Vec::new();
    let quadrature = integrate_adaptively(
        compute_max_step(
            tau,
            centre
                .sd
                .powi(-2)
                .max((MAX_FEATURE_WIDTH.hypot(tau)).powi(-2)),
        ) / STEP_IN_SDS,
        (low - centre.mean, high - centre.mean),
        options,
        &mut |offset| {
            let start = marginals.len();
            marginals.resize(start + cohort_count, 0.0);
            let mu = centre.mean + offset;
            let ln_density = tables.evaluate_joint_density(mu, tau, &mut marginals[start..])?;
            let ln_plateau_factor = ln_plateau_moment + mu_prior.ln_at(mu) - ln_density;
            Ok(LogIntegrand {
                ln_density,
                ln_factor: (centre.variance() + offset * offset)
                    .ln()
                    .max(ln_plateau_factor),
            })
        },
    )?;
    let mut cavities = GridMatrix::new(
        centre.mean + quadrature.nodes[0].position,
        quadrature.step,
        cohort_count + 1,
    );
    let mut cavity_masses = vec![0.0; cohort_count + 1];
    for node in &quadrature.nodes {
        let divisors = marginals[node.call_index * cohort_count..][..cohort_count]
            .iter()
            .chain(&[1.0]);
        for ((density, mass), divisor) in cavities
            .push_row()
            .iter_mut()
            .zip(&mut cavity_masses)
            .zip(divisors)
        {
            let weight = node.weight.max(1e-100) / divisor;
            (*density, *mass) = (weight / quadrature.step, *mass + weight);
        }
    }
    Ok(Conditional {
        tau,
        ln_evidence: quadrature.ln_integral,
        cavities,
        cavity_masses,
    })
}

pub struct SharedGridSolver {
    model: Hierarchy,
    nodes: TauNodes<Conditional>,
    /// The grid of every marginal posterior.
    grid: SinhGrid,
    cache: Mutex<SolverCache>,
}

struct SolverCache {
    likelihoods: LikelihoodTables,
    /// By the bits of θ: the cavity distributions convolved with N(0, τ²), and averaged over τ.
    predictive_densities: HashMap<u64, Vec<f64>>,
}

impl SharedGridSolver {
    /// Returns `None` if the model is not of this kind, or if grids of a moderate size cannot reach the
    /// tolerances.
    pub fn fit(model: &Hierarchy) -> Result<Option<(TauPosterior, Self)>> {
        let is_supported = model.cohorts.slope_sd.is_none()
            && model.cohort_count() <= MAX_COHORTS
            && !model
                .likelihoods()
                .iter()
                .any(|likelihood| likelihood.is_expensive())
            && !matches!(model.tau_prior, ScalePrior::HalfCauchy(_));
        let Some(mu_prior) = model
            .mu_prior
            .filter(|prior| is_supported && prior.sd > 0.0)
        else {
            return Ok(None);
        };
        let curvatures = model
            .likelihoods()
            .iter()
            .map(|likelihood| estimate_max_curvature(&**likelihood));
        let mut likelihoods = LikelihoodTables {
            model: model.clone(),
            max_curvature: curvatures.fold(0.0, f64::max),
            tables: BTreeMap::new(),
            scratch: Vec::new(),
        };
        let typical_tau = model.tau_prior.size();
        let kernel_node_count = 2.0 * KERNEL_RADIUS_SDS * typical_tau
            / compute_max_step(typical_tau, likelihoods.max_curvature);
        if kernel_node_count > MAX_TYPICAL_KERNEL_NODES {
            return Ok(None);
        }
        let result = TauPosterior::compute(model, &mut |tau, _| {
            solve_given_tau(&mut likelihoods, tau, mu_prior)
                .map(|conditional| (conditional.ln_evidence, conditional))
        });
        let (tau, nodes) = match result {
            Err(Error::NoConvergence(_)) => return Ok(None),
            result => result?,
        };
        // Truncation changes a marginal likelihood by at most the kernel's truncated mass.
        let total_cavity_mass: f64 = nodes
            .iter()
            .map(|(weight, conditional)| weight * conditional.cavity_masses.iter().sum::<f64>())
            .sum();
        let min_tau = nodes
            .iter()
            .find(|node| node.0 > 1e-3)
            .map_or(0.0, |node| node.1.tau);
        let solver = Self {
            grid: create_grid_about(
                model
                    .condition_on_tau(min_tau)
                    .at(0.0)
                    .convolve_with_noise(min_tau),
                model.cohorts.approximations.are_exact,
            ),
            model: model.clone(),
            nodes,
            cache: Mutex::new(SolverCache {
                likelihoods,
                predictive_densities: HashMap::new(),
            }),
        };
        Ok(
            (TRUNCATED_KERNEL_MASS * total_cavity_mass <= MAX_TRUNCATION_ERROR)
                .then_some((tau, solver)),
        )
    }

    fn lock_cache(&self) -> MutexGuard<'_, SolverCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One column of the cavity distributions, convolved with N(0, τ²) and averaged over τ.
    fn compute_predictive_density(&self, column: usize, theta: f64) -> Result<f64> {
        let SolverCache {
            likelihoods,
            predictive_densities,
        } = &mut *self.lock_cache();
        if let Some(densities) = predictive_densities.get(&theta.to_bits()) {
            return Ok(densities[column]);
        }
        let cohort_count = self.model.cohort_count();
        let mut densities = vec![0.0; cohort_count + 1];
        for (weight, conditional) in &self.nodes {
            if conditional.tau > 0.0 {
                conditional.cavities.add_convolutions(
                    theta,
                    conditional.tau,
                    *weight,
                    &mut densities,
                    &mut likelihoods.scratch,
                );
                continue;
            }
            let mut divisors = vec![1.0; cohort_count + 1];
            let ln_density =
                likelihoods.evaluate_joint_density(theta, 0.0, &mut divisors[..cohort_count])?;
            let density = weight * (ln_density - conditional.ln_evidence).quick_exp();
            densities
                .iter_mut()
                .zip(divisors)
                .for_each(|(sum, divisor)| *sum += density / divisor);
        }
        Ok(predictive_densities
            .entry(theta.to_bits())
            .or_insert(densities)[column])
    }

    fn tabulate(
        &self,
        options: QuadratureOptions,
        mode: f64,
        mass: f64,
        ln_density: &mut dyn FnMut(f64) -> Result<f64>,
    ) -> Result<Marginal> {
        let mode_range = (mode.min(self.grid.centre), mode.max(self.grid.centre));
        Ok(Arc::new(tabulate_with_mass_check(
            self.grid,
            mode_range,
            options,
            (mass, Tail::Light),
            ln_density,
        )?))
    }
}

impl ConditionalSolver for SharedGridSolver {
    fn compute_exchangeable_posterior(&self, row: usize) -> Result<(Option<Marginal>, f64)> {
        let nex_evidence = self.model.cohorts.slices.units[row].nex_evidence;
        let cavity_mass: f64 = self
            .nodes
            .iter()
            .map(|(weight, conditional)| weight * conditional.cavity_masses[row])
            .sum();
        let ex_probability = (1.0 - nex_evidence * cavity_mass).max(0.0);
        if ex_probability < super::quadrature::MIN_EXCHANGEABLE_PROBABILITY {
            return Ok((None, ex_probability));
        }
        let (likelihood, ln_factor) = (
            &self.model.likelihoods()[row],
            self.model.cohorts.slices.ln_p_ex - ex_probability.ln(),
        );
        let posterior = self.tabulate(
            QuadratureOptions::THETA,
            likelihood.approximate_as_normal().mean,
            ex_probability,
            &mut |theta| {
                Ok(ln_factor
                    + likelihood.ln_at(theta)
                    + self.compute_predictive_density(row, theta)?.ln())
            },
        )?;
        Ok((Some(posterior), ex_probability))
    }

    fn compute_mean_posterior(&self, _: f64) -> Result<Marginal> {
        let ln_nex_evidence = compute_ln_nex_evidence(&self.model);
        let (likelihoods, mut marginals) = (
            &mut self.lock_cache().likelihoods,
            vec![0.0; self.model.cohort_count()],
        );
        self.tabulate(QuadratureOptions::MU, self.grid.centre, 1.0, &mut |mu| {
            let mut density = 0.0;
            for (weight, conditional) in &self.nodes {
                let ln_density = match conditional.cavities.is_within(mu, 2.0) {
                    true => {
                        likelihoods.evaluate_joint_density(mu, conditional.tau, &mut marginals)?
                    }
                    false => {
                        ln_nex_evidence
                            + self
                                .model
                                .mu_prior
                                .map_or(0.0, |prior| prior.ln_density(mu))
                    }
                };
                density += weight * (ln_density - conditional.ln_evidence).quick_exp();
            }
            Ok(density.ln())
        })
    }

    fn predict_new_cohort(&self, _: f64) -> Result<Marginal> {
        let column = self.model.cohort_count();
        self.tabulate(
            QuadratureOptions::THETA,
            self.grid.centre,
            1.0,
            &mut |theta| Ok(self.compute_predictive_density(column, theta)?.ln()),
        )
    }

    fn compute_slope_posterior(&self) -> Result<Marginal> {
        Ok(Arc::new(Normal::new(0.0, 0.0)))
    }
}
