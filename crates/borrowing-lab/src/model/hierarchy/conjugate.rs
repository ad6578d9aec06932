//! The hierarchy of normal estimates. Given τ everything is normal, so each posterior is a mixture
//! with one component for each quadrature node in τ.

use std::sync::{Arc, Mutex, PoisonError};

use super::weighted_sums::{RegressionPosterior, WeightedSums};
use super::{Hierarchy, Solution};
use crate::error::{ErrorSlot, Result};
use crate::math::memo::Memo;
use crate::math::roots::find_root;
use crate::math::trapezoid::LogIntegrand;
use crate::math::{Distribution, Interval, Level, Marginal, Mixture, Normal, Precision, Tail};
use crate::model::Likelihood;
use crate::model::prior::bound_resolution;
use crate::model::scale::ScalePosterior;

/// Estimates with their covariate.
pub struct Estimates {
    /// Measured from the origin.
    rows: Vec<(Normal, f64)>,
    /// Sums are taken about this, so that data far from zero keep their digits.
    origin: f64,
    slope_sd: Option<f64>,
    /// The estimates are the likelihoods, and not just their normal approximations.
    pub are_exact: bool,
    /// The sum of the logs of the standard errors, and of the precisions themselves; the smallest
    /// standard error; and the largest distance or standard error.
    ln_errors: f64,
    precision: f64,
    pub finest: f64,
    pub widest: f64,
    /// For each τ, the sums over all cohorts but each. One pass in each direction gives them all.
    all_but_each: Mutex<Memo<Vec<Option<WeightedSums>>>>,
}

impl std::fmt::Debug for Estimates {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.rows.fmt(formatter)
    }
}

impl Estimates {
    pub fn new(likelihoods: &[Arc<dyn Likelihood>], x: &[f64], slope_sd: Option<f64>) -> Self {
        let approximations: Vec<Normal> = likelihoods
            .iter()
            .map(|likelihood| likelihood.approximate_as_normal())
            .collect();
        let most_precise = approximations
            .iter()
            .fold(approximations[0], |most_precise, &next| {
                if next.sd < most_precise.sd {
                    next
                } else {
                    most_precise
                }
            });
        Self {
            rows: approximations
                .iter()
                .zip(x)
                .map(|(estimate, &x)| {
                    (
                        Normal::new(estimate.mean - most_precise.mean, estimate.sd),
                        x,
                    )
                })
                .collect(),
            origin: most_precise.mean,
            slope_sd,
            are_exact: likelihoods
                .iter()
                .all(|likelihood| likelihood.as_normal().is_some()),
            ln_errors: approximations.iter().map(|estimate| estimate.sd.ln()).sum(),
            precision: approximations
                .iter()
                .map(|estimate| 1.0 / estimate.variance())
                .sum(),
            finest: most_precise.sd,
            widest: approximations
                .iter()
                .map(|estimate| estimate.sd.max((estimate.mean - most_precise.mean).abs()))
                .fold(0.0, f64::max),
            all_but_each: Mutex::default(),
        }
    }

    /// The prior on μ, as one more observation at a covariate of 0.
    pub fn compute_prior_sums(&self, mu_prior: Normal) -> WeightedSums {
        WeightedSums::from_estimate(0.0, mu_prior.mean - self.origin, mu_prior.variance())
    }

    pub fn compute_cohort_posterior(
        &self,
        row: usize,
        conditional: &ConditionalGivenTau,
    ) -> Normal {
        conditional.cohort(self.rows[row])
    }

    pub fn compute_row_sums(&self, row: usize, tau: f64) -> WeightedSums {
        let (estimate, x) = self.rows[row];
        WeightedSums::from_estimate(x, estimate.mean, estimate.variance() + tau * tau)
    }

    fn compute_sums(&self, tau: f64) -> WeightedSums {
        (1..self.rows.len()).fold(self.compute_row_sums(0, tau), |sums, row| {
            sums.merge(&self.compute_row_sums(row, tau))
        })
    }

    fn compute_leave_one_out_sums(&self, tau: f64) -> Vec<Option<WeightedSums>> {
        let mut sums = vec![None; self.rows.len()];
        for row in (1..sums.len()).rev() {
            sums[row - 1] = WeightedSums::join(Some(self.compute_row_sums(row, tau)), sums[row]);
        }
        let mut before = None;
        for (row, sums) in sums.iter_mut().enumerate() {
            *sums = WeightedSums::join(before, *sums);
            before = WeightedSums::join(before, Some(self.compute_row_sums(row, tau)));
        }
        sums
    }

    /// Everything at one value of τ. With a flat μ, the one cohort of a table must not be left out.
    pub fn condition_on_tau(
        &self,
        tau: f64,
        mu_prior: Option<Normal>,
        left_out: Option<usize>,
    ) -> ConditionalGivenTau {
        let cohorts = left_out.map_or_else(
            || Some(self.compute_sums(tau)),
            |row| {
                self.all_but_each
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .get_or_insert_with(tau, || self.compute_leave_one_out_sums(tau))[row]
            },
        );
        let sums = WeightedSums::join(
            cohorts,
            mu_prior.map(|prior| self.compute_prior_sums(prior)),
        );
        self.create_conditional(
            tau,
            mu_prior,
            sums.unwrap_or_else(|| self.compute_sums(tau)),
        )
    }

    /// `sums` include the prior on μ.
    pub fn create_conditional(
        &self,
        tau: f64,
        mu_prior: Option<Normal>,
        sums: WeightedSums,
    ) -> ConditionalGivenTau {
        ConditionalGivenTau {
            tau,
            line: sums.fit_line(self.slope_sd),
            origin: self.origin,
            known_mu: mu_prior
                .filter(|prior| prior.sd == 0.0)
                .map(|prior| prior.mean),
        }
    }

    /// Cochran's Q about the mean or the trend, with its degrees of freedom.
    pub fn compute_cochran_q(&self) -> (f64, usize) {
        let fitted = 1 + usize::from(self.rows.iter().any(|row| row.1 != self.rows[0].1));
        (
            self.compute_sums(0.0).misfit,
            self.rows.len().saturating_sub(fitted),
        )
    }

    /// DerSimonian and Laird's estimate of τ, about the mean or the trend.
    pub fn estimate_tau_by_moments(&self) -> f64 {
        let (q, degrees_of_freedom) = self.compute_cochran_q();
        // Q's expectation grows with τ² by Σw·(1 − leverage). Each term is the precision with which
        // the other cohorts predict one estimate, a form that cannot cancel.
        let precision = |(others, (estimate, x)): (Option<WeightedSums>, &(Normal, f64))| {
            others.map_or(0.0, |others| {
                1.0 / (others.fit_line(self.slope_sd.map(|_| 1e30)).evaluate(*x).1
                    + estimate.variance())
            })
        };
        let growth: f64 = self
            .compute_leave_one_out_sums(0.0)
            .into_iter()
            .zip(&self.rows)
            .map(precision)
            .sum();
        if degrees_of_freedom > 0 {
            ((q - degrees_of_freedom as f64).max(0.0) / growth).sqrt()
        } else {
            0.0
        }
    }

    /// The smallest SD of any posterior at τ = 0, and the largest distance or SD among the data and
    /// μ's prior.
    pub fn compute_scale_range(&self, mu_prior: Option<Normal>) -> (f64, f64) {
        let precision = self.precision + mu_prior.map_or(0.0, |prior| 1.0 / prior.variance());
        (
            precision.sqrt().recip(),
            self.widest
                .max(mu_prior.map_or(0.0, |prior| (prior.mean - self.origin).abs())),
        )
    }
}

/// The posteriors at one value of τ, which are all normal.
#[derive(Clone, Copy, Debug)]
pub struct ConditionalGivenTau {
    pub tau: f64,
    pub line: RegressionPosterior,
    origin: f64,
    known_mu: Option<f64>,
}

impl ConditionalGivenTau {
    /// The mean of the cohorts whose centred covariate is `x`.
    pub fn at(&self, x: f64) -> Normal {
        let (mean, variance) = self.line.evaluate(x);
        self.known_mu
            .filter(|_| x == 0.0)
            .map_or(Normal::new(self.origin + mean, variance.sqrt()), |mu| {
                Normal::new(mu, 0.0)
            })
    }

    fn cohort(&self, (estimate, x): (Normal, f64)) -> Normal {
        let (line_mean, line_variance) = self.line.evaluate(x);
        let precision = 1.0 / (estimate.variance() + self.tau * self.tau);
        let (shrinkage, data_weight) = (
            estimate.variance() * precision,
            self.tau * self.tau * precision,
        );
        let variance = shrinkage * (self.tau * self.tau + shrinkage * line_variance);
        Normal::new(
            self.origin + (data_weight * estimate.mean + shrinkage * line_mean),
            variance.sqrt(),
        )
    }
}

pub struct ConjugateSolver {
    model: Hierarchy,
    tau: ScalePosterior,
    nodes: Vec<(f64, ConditionalGivenTau)>,
}

impl Hierarchy {
    /// The model of the likelihoods' normal approximations, at one value of τ.
    pub(super) fn condition_on_tau(&self, tau: f64) -> ConditionalGivenTau {
        self.cohorts
            .approximations
            .condition_on_tau(tau, self.mu_prior, self.left_out)
    }
}

/// Computes τ's posterior under `compute_ln_likelihood`, which is called once for each candidate node.
pub(super) fn integrate_over_tau(
    model: &Hierarchy,
    precision: Precision,
    compute_ln_likelihood: &mut dyn FnMut(f64) -> f64,
) -> Result<ScalePosterior> {
    let (estimates, has_variance) = (&model.cohorts.approximations, model.tail() == Tail::Light);
    let (min_sd, max_sd) = estimates.compute_scale_range(model.mu_prior);
    let min_sd = bound_resolution(
        min_sd,
        estimates.finest.min(model.tau_prior.size()),
        precision,
    );
    model
        .tau_prior
        .compute_posterior((min_sd, max_sd), precision, &mut |tau| LogIntegrand {
            ln_density: compute_ln_likelihood(tau),
            ln_factor: if has_variance { 2.0 * tau.ln() } else { 0.0 },
        })
}

impl ConjugateSolver {
    /// Fits the likelihoods' normal approximations, all as exchangeable.
    pub fn fit(model: &Hierarchy, precision: Precision) -> Result<Self> {
        let mut conditionals = Vec::with_capacity(64);
        let tau = integrate_over_tau(model, precision, &mut |tau| {
            conditionals
                .push_mut(model.condition_on_tau(tau))
                .line
                .ln_likelihood
        })?;
        Ok(Self {
            model: model.clone(),
            nodes: tau
                .nodes
                .iter()
                .map(|node| (node.weight, conditionals[node.call_index]))
                .collect(),
            tau,
        })
    }

    /// The posterior of anything that is normal given τ.
    pub fn marginalise(&self, quantity: &dyn Fn(&ConditionalGivenTau) -> Normal) -> Mixture {
        Mixture::of(
            self.nodes
                .iter()
                .map(|(weight, conditional)| (*weight, quantity(conditional)))
                .collect(),
        )
    }

    fn ln_likelihood(&self, tau: f64) -> f64 {
        self.model.condition_on_tau(tau).line.ln_likelihood
    }

    pub fn ln_population_mean(&self, level: Level) -> Result<Interval> {
        let given_tau = |conditional: &ConditionalGivenTau| {
            Normal::new(
                conditional.at(0.0).mean + 0.5 * conditional.tau * conditional.tau,
                conditional.at(0.0).sd,
            )
        };
        let node_mixture = self.marginalise(&given_tau);
        // Past these, the mean is beyond a float's range, or the likelihood of τ is lost in
        // rounding.
        if self.model.tau_prior.is_fixed()
            || node_mixture.quantile(0.5).abs() > 1e4
            || self.tau.ln_evidence() < -1e8
        {
            return Ok(node_mixture.interval(level));
        }
        // τ²/2 can outrun μ's SD between two nodes, so the mixture only brackets each quantile.
        let (known, error_slot) = (
            std::cell::RefCell::new(Memo::default()),
            ErrorSlot::default(),
        );
        let below = |x: f64| {
            let mut known = known.borrow_mut();
            error_slot.catch(self.tau.integrate_adaptively(&mut |tau| {
                let conditional =
                    known.get_or_insert_with(tau, || self.model.condition_on_tau(tau));
                (
                    conditional.line.ln_likelihood,
                    given_tau(conditional).cdf(x),
                )
            }))
        };
        let total = below(f64::INFINITY);
        error_slot.release(Interval::of(level, &|probability| {
            let bracket = |margin: f64| {
                let odds =
                    |factor: f64| factor * probability / (1.0 - probability + factor * probability);
                (
                    node_mixture.quantile(odds(1.0 / margin)),
                    node_mixture.quantile(odds(margin)),
                )
            };
            let solve = |margin| {
                let (low, high) = bracket(margin);
                find_root(
                    (low, high),
                    1e-7 * (high - low) / f64::ln(margin),
                    &mut |x| below(x) / total - probability,
                )
            };
            [1.02, 1e3]
                .into_iter()
                .map(solve)
                .find(|x| x.is_finite())
                .unwrap_or_else(|| node_mixture.quantile(probability))
        }))
    }
}

impl Solution for ConjugateSolver {
    fn cohort(&self, row: usize) -> Result<(Marginal, f64)> {
        Ok((
            Arc::new(self.marginalise(&|conditional| {
                conditional.cohort(self.model.cohorts.approximations.rows[row])
            })),
            1.0,
        ))
    }

    fn line(&self, x: f64, is_new: bool) -> Result<Marginal> {
        let tail = if is_new || self.model.mu_prior.is_none() {
            self.model.tail()
        } else {
            Tail::Light
        };
        Ok(Arc::new(Mixture {
            tail,
            ..self.marginalise(&|conditional| {
                conditional
                    .at(x)
                    .convolve_with_noise(if is_new { conditional.tau } else { 0.0 })
            })
        }))
    }

    fn slope(&self) -> Result<Marginal> {
        Ok(Arc::new(
            self.marginalise(&|conditional| conditional.line.slope()),
        ))
    }

    fn tau(&self, level: Level) -> Interval {
        self.tau.interval(level, &|tau| self.ln_likelihood(tau))
    }

    fn tau_density(&self, tau: f64) -> f64 {
        self.tau.density(tau, &|tau| self.ln_likelihood(tau))
    }

    fn tau_mean(&self) -> f64 {
        self.tau.mean()
    }

    fn ln_evidence(&self) -> f64 {
        let approximations = &self.model.cohorts.approximations;
        self.tau.ln_evidence() + approximations.ln_errors
            - self
                .model
                .left_out
                .map_or(0.0, |row| approximations.rows[row].0.sd.ln())
    }

    fn mean_given_tau(&self, row: usize, tau: f64) -> Result<f64> {
        Ok(self
            .model
            .condition_on_tau(tau)
            .cohort(self.model.cohorts.approximations.rows[row])
            .mean)
    }

    fn as_conjugate(&self) -> Option<&Self> {
        Some(self)
    }
}
