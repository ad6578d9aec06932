//! EXNEX for a few normal estimates, by enumerating the subsets of exchangeable cohorts.
//!
//! Given τ and the subset, the model is conjugate. Each posterior is therefore a mixture of normals
//! with one component for each subset and each quadrature node in τ. Unlike nested quadrature, this is
//! unaffected by the narrow, separate modes that subsets give to the intercept and the slope.

use std::sync::Arc;

use super::conjugate::{ConditionalGivenTau, integrate_over_tau};
use super::{Exnex, Hierarchy, Solution};
use crate::error::{Error, Result};
use crate::math::{Interval, Level, Marginal, Mixture, Normal, Precision, Tail, normalise};
use crate::model::scale::ScalePosterior;

/// The cost doubles with each cohort.
pub const MAX_ENUMERATED_COHORTS: usize = 12;
/// The bound on the total probability of the terms that are discarded.
const MAX_DISCARDED_PROBABILITY: f64 = 1e-7;

/// The conjugate posterior for one subset and one value of τ.
struct SubsetTerm {
    /// Bit j is set if row j is exchangeable.
    subset: usize,
    probability: f64,
    conditional: ConditionalGivenTau,
}

struct Enumeration {
    model: Hierarchy,
    exnex: Exnex,
}

impl Enumeration {
    fn get_estimate(&self, row: usize) -> Normal {
        self.model.likelihoods()[row].approximate_as_normal()
    }

    /// Returns the log evidence given `tau`, and every subset with its probability given `tau`.
    fn enumerate_subsets(&self, tau: f64) -> (f64, Vec<SubsetTerm>) {
        let (Exnex { p_ex, nex_prior }, estimates) =
            (self.exnex, &self.model.cohorts.approximations);
        let mu_prior = self.model.mu_prior.unwrap_or(nex_prior);
        let mut subsets = vec![(0, 0.0, estimates.compute_prior_sums(mu_prior))];
        for row in self.model.list_included_rows() {
            let (estimate, row_sums) =
                (self.get_estimate(row), estimates.compute_row_sums(row, tau));
            let predictive = nex_prior.convolve_with_noise(estimate.sd);
            let z = (estimate.mean - predictive.mean) / predictive.sd;
            // The standard error scales each likelihood to a peak of 1.
            let ln_ex_factor = p_ex.ln() + estimate.sd.ln();
            let ln_nex_factor = (-p_ex).ln_1p() + (estimate.sd / predictive.sd).ln() - 0.5 * z * z;
            for index in 0..subsets.len() {
                let (subset, ln_factor, sums) = subsets[index];
                subsets.push((
                    subset | 1 << row,
                    ln_factor + ln_ex_factor,
                    sums.merge(&row_sums),
                ));
                subsets[index].1 += ln_nex_factor;
            }
        }
        let (mut probabilities, mut terms): (Vec<f64>, Vec<SubsetTerm>) = subsets
            .into_iter()
            .map(|(subset, ln_factor, sums)| {
                let conditional = estimates.create_conditional(tau, Some(mu_prior), sums);
                (
                    ln_factor + conditional.line.ln_likelihood,
                    SubsetTerm {
                        subset,
                        probability: 0.0,
                        conditional,
                    },
                )
            })
            .unzip();
        let ln_evidence = normalise(&mut probabilities);
        for (term, probability) in terms.iter_mut().zip(probabilities) {
            term.probability = probability;
        }
        (ln_evidence, terms)
    }

    /// Returns the posterior of `row` over `terms`, and the probability that it is exchangeable.
    fn mix_cohort(&self, row: usize, terms: &[SubsetTerm]) -> Result<(Mixture, f64)> {
        let estimates = &self.model.cohorts.approximations;
        let mut components: Vec<_> = terms
            .iter()
            .filter(|term| term.subset >> row & 1 == 1)
            .map(|term| {
                (
                    term.probability,
                    estimates.compute_cohort_posterior(row, &term.conditional),
                )
            })
            .collect();
        let ex_probability = components
            .iter()
            .fold(0.0, |sum, component| sum + component.0)
            .min(1.0);
        let nex_terms = terms.iter().filter(|term| term.subset >> row & 1 == 0);
        components.push((
            nex_terms.map(|term| term.probability).sum(),
            self.exnex.nex_prior.update(self.get_estimate(row)),
        ));
        components.retain(|component| component.0 > 0.0);
        Ok((Mixture::new(components)?, ex_probability))
    }
}

pub struct EnumerationSolver {
    enumeration: Enumeration,
    tau: ScalePosterior,
    /// With their joint posterior probabilities.
    terms: Vec<SubsetTerm>,
}

impl EnumerationSolver {
    pub fn fit(model: &Hierarchy, exnex: Exnex, precision: Precision) -> Result<Self> {
        let enumeration = Enumeration {
            model: model.clone(),
            exnex,
        };
        let tau = integrate_over_tau(model, precision, &mut |tau| {
            enumeration.enumerate_subsets(tau).0
        })?;
        let min_probability =
            MAX_DISCARDED_PROBABILITY / (tau.nodes.len() << model.cohort_count()) as f64;
        let mut terms = Vec::new();
        for node in &tau.nodes {
            let joint_terms = enumeration
                .enumerate_subsets(node.position)
                .1
                .into_iter()
                .map(|term| SubsetTerm {
                    probability: node.weight * term.probability,
                    ..term
                });
            terms.extend(joint_terms.filter(|term| term.probability > min_probability));
        }
        Ok(Self {
            enumeration,
            tau,
            terms,
        })
    }

    fn marginalise(
        &self,
        tail: Tail,
        quantity: &dyn Fn(&ConditionalGivenTau) -> Normal,
    ) -> Result<Marginal> {
        let components = self
            .terms
            .iter()
            .map(|term| (term.probability, quantity(&term.conditional)));
        Ok(Arc::new(Mixture {
            tail,
            ..Mixture::new(components.collect())?
        }))
    }

    fn compute_ln_likelihood(&self, tau: f64) -> f64 {
        self.enumeration.enumerate_subsets(tau).0
    }
}

impl Solution for EnumerationSolver {
    fn cohort(&self, row: usize) -> Result<(Marginal, f64)> {
        let (theta, ex_probability) = self.enumeration.mix_cohort(row, &self.terms)?;
        Ok((Arc::new(theta), ex_probability))
    }

    fn line(&self, x: f64, is_new: bool) -> Result<Marginal> {
        if is_new {
            self.marginalise(self.enumeration.model.tail(), &|conditional| {
                conditional.at(x).convolve_with_noise(conditional.tau)
            })
        } else {
            self.marginalise(Tail::Light, &|conditional| conditional.at(x))
        }
    }

    fn slope(&self) -> Result<Marginal> {
        self.marginalise(Tail::Light, &|conditional| conditional.line.slope())
    }

    fn tau(&self, level: Level) -> Interval {
        self.tau
            .interval(level, &|tau| self.compute_ln_likelihood(tau))
    }

    fn tau_density(&self, tau: f64) -> f64 {
        self.tau
            .density(tau, &|tau| self.compute_ln_likelihood(tau))
    }

    fn tau_mean(&self) -> f64 {
        self.tau.mean()
    }

    fn ln_evidence(&self) -> f64 {
        self.tau.ln_evidence()
    }

    fn mean_given_tau(&self, row: usize, tau: f64) -> Result<f64> {
        if self.enumeration.model.left_out == Some(row) {
            return Err(Error::Model("a cohort that is left out has no estimate"));
        }
        let (theta, _) = self
            .enumeration
            .mix_cohort(row, &self.enumeration.enumerate_subsets(tau).1)?;
        Ok(crate::math::Distribution::mean(&theta))
    }
}
