//! The posterior given τ for any hierarchy, by nested trapezoidal rules on sinh grids: over the
//! regression coefficients, and over each θ.

use std::sync::Arc;

use super::Hierarchy;
use super::conditional::{Conditional, LocationPosterior, RELAXED_TOLERANCE, WorkCounter};
use super::posterior_sum::{MixtureTerm, approximate_main_mode, sum_terms};
use super::quadrature::{ConditionalSolver, MIN_EXCHANGEABLE_PROBABILITY};
use super::tau::{TauNodes, TauPosterior};
use crate::error::{Error, Result};
use crate::math::tabulated::Tabulated;
use crate::math::{Marginal, Mixture, Normal, QuadratureOptions, Tail};

/// Nodes of τ with less probability than this are omitted from a cohort's posterior.
const MIN_NODE_PROBABILITY: f64 = 2e-7;
/// In a hierarchy with more cohorts than this, the tables of a τ are freed once its log posterior is
/// [`RELEASE_THRESHOLD`] below the maximum.
const MAX_CACHED_COHORTS: usize = 100;
const RELEASE_THRESHOLD: f64 = 60.0;

pub struct NestedSolver {
    model: Hierarchy,
    nodes: TauNodes<Arc<Conditional>>,
}

impl NestedSolver {
    pub fn fit(model: &Hierarchy) -> Result<(TauPosterior, Self)> {
        let (work, mut ln_posteriors) = (WorkCounter::default(), Vec::new());
        let (tau, nodes) = TauPosterior::compute(model, &mut |tau, ln_prior| {
            let conditional = model.solve_given_tau(tau, &work)?;
            if model.left_out.is_none() && model.cohort_count() > MAX_CACHED_COHORTS {
                ln_posteriors.push((tau, ln_prior + conditional.ln_evidence));
                let maximum = ln_posteriors
                    .iter()
                    .fold(f64::MIN, |maximum, node| node.1.max(maximum));
                for (tau, _) in
                    ln_posteriors.extract_if(.., |node| node.1 < maximum - RELEASE_THRESHOLD)
                {
                    model.release_slice(tau);
                }
            }
            Ok((conditional.ln_evidence, conditional))
        })?;
        model.cohorts.slices.prune();
        let relaxed_mass: f64 = nodes
            .iter()
            .filter(|node| node.1.is_rough)
            .map(|node| node.0)
            .sum();
        if relaxed_mass * RELAXED_TOLERANCE > QuadratureOptions::TAU.interpolation_tolerance {
            return Err(Error::NoConvergence("μ"));
        }
        Ok((
            tau,
            Self {
                model: model.clone(),
                nodes,
            },
        ))
    }

    /// The τ nodes with significant probability, or all of them if `variance_grows` with τ.
    fn list_significant_nodes(
        &self,
        variance_grows: bool,
    ) -> impl Iterator<Item = &(f64, Arc<Conditional>)> {
        self.nodes
            .iter()
            .filter(move |node| variance_grows || node.0 > MIN_NODE_PROBABILITY)
    }

    /// The term for one value of τ in the exchangeable component of a cohort's posterior.
    fn create_cohort_term(
        &self,
        row: usize,
        weight: f64,
        conditional: &Conditional,
    ) -> Result<MixtureTerm> {
        let (cohorts, location) = (
            &*self.model.cohorts,
            conditional.compute_regression_posterior(self.model.cohorts.x[row])?,
        );
        let mut nodes = location.nodes();
        let mut ln_likelihoods = Vec::with_capacity(nodes.len());
        self.model.with_slice(conditional.tau, |slice| {
            for (position, weight) in &mut nodes {
                ln_likelihoods.push(slice.compute_ln_likelihood(cohorts, row, *position));
                if let Some((_, ln_nex_evidence)) = &cohorts.slices.units[row].nex_posterior {
                    *weight *=
                        -(ln_nex_evidence - ln_likelihoods[ln_likelihoods.len() - 1]).exp_m1();
                }
            }
        });
        let ex_probability: f64 = nodes.iter().map(|node| node.1).sum();
        nodes.iter_mut().for_each(|node| node.1 /= ex_probability);
        let (centre, data) = (
            approximate_main_mode(&nodes),
            cohorts.likelihoods[row].approximate_as_normal(),
        );
        let updated = Normal::new(centre.mean, conditional.tau).update(data);
        let ln_factor = weight.ln() - location.compute_ln_total_mass() + cohorts.slices.ln_p_ex;
        // Dividing the cohort's likelihood out of the linear predictor's posterior gives the
        // leave-one-out (cavity) distribution.
        let source = match location {
            LocationPosterior::Known(position, ln_mass) => {
                LocationPosterior::Known(position, ln_mass - ln_likelihoods[0])
            }
            LocationPosterior::Spread(table) => LocationPosterior::Spread(Arc::new(
                table.with_values(
                    table
                        .nodes
                        .ys
                        .iter()
                        .zip(ln_likelihoods)
                        .map(|(y, ln_likelihood)| y - ln_likelihood)
                        .collect(),
                ),
            )),
        };
        let approximation = updated.convolve_with_noise(
            data.compute_data_weight(Normal::new(0.0, conditional.tau)) * centre.sd,
        );
        Ok(MixtureTerm {
            source,
            sd: conditional.tau,
            ln_factor,
            mass: weight * ex_probability,
            approximation,
        })
    }

    /// The average over τ of a posterior that each value of τ has already tabulated.
    fn average_over_tau(
        &self,
        location: &dyn Fn(&Conditional) -> Result<LocationPosterior>,
    ) -> Result<Marginal> {
        let create_term = |(weight, conditional): &(f64, Arc<Conditional>)| {
            let theta: Marginal = match location(conditional)? {
                LocationPosterior::Known(position, _) => Arc::new(Normal::new(position, 0.0)),
                LocationPosterior::Spread(table) => {
                    Arc::new(Tabulated::new((*table).clone(), Tail::Light))
                }
            };
            Ok((*weight, theta))
        };
        Ok(Arc::new(Mixture::new(
            self.nodes.iter().map(create_term).collect::<Result<_>>()?,
        )?))
    }
}

impl ConditionalSolver for NestedSolver {
    fn compute_exchangeable_posterior(&self, row: usize) -> Result<(Option<Marginal>, f64)> {
        let likelihood = &*self.model.cohorts.likelihoods[row];
        let terms: Vec<MixtureTerm> = self
            .list_significant_nodes(!likelihood.decays_in_both_tails())
            .map(|(weight, conditional)| self.create_cohort_term(row, *weight, conditional))
            .collect::<Result<_>>()?;
        let tail = if likelihood.decays_in_both_tails() {
            Tail::Light
        } else {
            self.model.tail()
        };
        let ex_probability = terms.iter().map(|term| term.mass).sum::<f64>().min(1.0);
        let posterior = (ex_probability >= MIN_EXCHANGEABLE_PROBABILITY)
            .then(|| sum_terms(&terms, Some(likelihood), tail));
        Ok((posterior.transpose()?, ex_probability))
    }

    fn compute_mean_posterior(&self, x: f64) -> Result<Marginal> {
        self.average_over_tau(&|conditional| conditional.compute_regression_posterior(x))
    }

    fn predict_new_cohort(&self, x: f64) -> Result<Marginal> {
        let create_term = |(weight, conditional): &(f64, Arc<Conditional>)| {
            let source = conditional.compute_regression_posterior(x)?;
            let approximation =
                approximate_main_mode(&source.nodes()).convolve_with_noise(conditional.tau);
            Ok(MixtureTerm {
                ln_factor: weight.ln() - source.compute_ln_total_mass(),
                source,
                sd: conditional.tau,
                mass: *weight,
                approximation,
            })
        };
        sum_terms(
            &self
                .nodes
                .iter()
                .map(create_term)
                .collect::<Result<Vec<_>>>()?,
            None,
            self.model.tail(),
        )
    }

    fn compute_slope_posterior(&self) -> Result<Marginal> {
        self.average_over_tau(&|conditional| {
            Ok(conditional.slope.clone().map_or(
                LocationPosterior::Known(0.0, 0.0),
                LocationPosterior::Spread,
            ))
        })
    }
}
