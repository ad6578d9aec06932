//! The analysis of trials whose results are counts: responders with beta priors, or events with gamma priors.

use std::ops::Range;
use std::sync::Arc;

use super::count_region::{CountArm, OutcomeGrid, ProbabilityFunction, RuleEvaluator};
use super::method::PowerPrior;
use super::{Analysis, Borrowing, Design, Method, RegionFactory};
use crate::error::{Result, require, require_non_negative, require_positive, require_probability};
use crate::math::link::RatePrior;
use crate::math::{Distribution, Marginal, Mixture};
use crate::model::likelihood::compute_two_sided_p_value;
use crate::model::{ComponentPosteriors, Conjugate, Likelihood, RobustMixture};

/// The limit on the borrowing arm's expected count, which bounds the number of outcomes.
const MAX_EXPECTED_COUNT: f64 = 100_000.0;

/// The prior weight of the historical prior, and the posteriors, for the borrowing arm's count at an index.
pub type PosteriorFunction<'a, D> = &'a dyn Fn(usize) -> Result<(f64, ComponentPosteriors<D>)>;

/// What differs between the two kinds of count.
pub trait CountPrior: PowerPrior + RatePrior + Conjugate<Data: 'static> {
    fn create_data(count: u32, size: f64) -> Self::Data;
    /// The constant that [`Conjugate::compute_update`] omits from the log predictive probability of `count`.
    fn compute_ln_coefficient(count: u32, size: f64) -> f64;
    /// The two rates with which the self-adapting mixture prior compares the historical `mean`.
    fn list_alternative_rates(mean: f64, delta: f64) -> [f64; 2];
    fn create_effect(treated: Self, control: &Mixture<Self>) -> Marginal;
    /// The posterior probability that the effect exceeds `threshold`, for each outcome in `grid`.
    fn create_survival_function(
        trial: &CountTrial<Self>,
        threshold: f64,
        grid: &OutcomeGrid,
        update: PosteriorFunction<Self>,
    ) -> Result<ProbabilityFunction>;
}

pub struct CountTrial<'a, D> {
    design: &'a Design,
    history: &'a Mixture<D>,
    pub prior: RobustMixture<D>,
    pub treated: D,
    pub arms: [CountArm; 2],
}

impl<'a, D: CountPrior> CountTrial<'a, D> {
    /// `follow_up` is each patient's exposure, or 1 for responders.
    pub fn new(
        design: &'a Design,
        borrowing: &'a Borrowing<D>,
        treated: D,
        follow_up: f64,
    ) -> Result<Self> {
        Conjugate::check(&treated)?;
        require_positive("the follow-up", follow_up)?;
        Ok(Self {
            design,
            history: &borrowing.history,
            prior: borrowing.create_analysis_prior(design.method, 0.0)?,
            treated,
            arms: [design.n_borrowing, design.n_treated.unwrap_or(0)].map(|n| CountArm {
                link: D::LINK,
                size: f64::from(n) * follow_up,
            }),
        })
    }

    fn validate_count(&self, arm: usize, count: f64) -> Result<u32> {
        let (name, requirement) = if self.arms[arm].is_binomial() {
            (
                "the number of responders",
                "a whole number, at most the number of patients",
            )
        } else {
            ("the number of events", "a whole number, at most 4,000,000")
        };
        let is_count =
            count.fract() == 0.0 && (0.0..=self.arms[arm].get_max_count().into()).contains(&count);
        require(name, count, requirement, is_count).map(|count| count as u32)
    }

    /// The weight of the historical prior for each of the borrowing arm's `counts`.
    fn compute_weights(&self, counts: Range<u32>) -> Result<Vec<f64>> {
        let (method, size, mean) = (self.design.method, self.arms[0].size, self.history.mean());
        let mut mid_cdf = Vec::new();
        if let Method::Test { .. } = method {
            let mut cdf = 0.0;
            for count in 0..counts.end {
                let probability = (D::compute_ln_coefficient(count, size)
                    + self.history.compute_update(D::create_data(count, size))?.0)
                    .exp();
                mid_cdf.push(cdf + 0.5 * probability);
                cdf += probability;
            }
        }
        let compute_weight = |count: u32| {
            let compute_ln_likelihood =
                |rate: f64| D::create_data(count, size).ln_at(D::LINK.to_theta(rate));
            let compute_ln_ratio = |delta: f64| {
                let [lower, upper] =
                    D::list_alternative_rates(mean, delta).map(compute_ln_likelihood);
                compute_ln_likelihood(mean) - lower.max(upper)
            };
            method.weight(compute_ln_ratio, || {
                compute_two_sided_p_value(mid_cdf[count as usize], 1.0 - mid_cdf[count as usize])
            })
        };
        Ok(counts.map(compute_weight).collect())
    }

    pub fn analyse(&self, results: [f64; 2]) -> Result<Analysis> {
        let count = self.validate_count(0, results[0])?;
        let (data, w) = (
            D::create_data(count, self.arms[0].size),
            self.compute_weights(count..count + 1)?[0],
        );
        let sides = self.prior.compute_component_posteriors(data)?;
        let treated_count = self
            .design
            .n_treated
            .map(|_| self.validate_count(1, results[1]))
            .transpose()?;
        let treated = treated_count.map(|count| {
            self.treated
                .compute_update(D::create_data(count, self.arms[1].size))
                .1
        });
        let create_effect = |arm: &Mixture<D>| {
            treated.map_or_else(
                || Arc::new(arm.clone()) as Marginal,
                |treated| D::create_effect(treated, arm),
            )
        };
        let arm = sides.posterior(w);
        Ok(Analysis {
            prior: Arc::new(
                RobustMixture {
                    w,
                    ..self.prior.clone()
                }
                .prior()?,
            ),
            w,
            data: Arc::new(data),
            effect: create_effect(&arm),
            arm: Arc::new(arm),
            sides: sides.of_effect(create_effect),
        })
    }

    pub fn create_region_factory(&self, ranges: [[f64; 2]; 2]) -> Result<RegionFactory> {
        let (arms, has_control) = (self.arms, self.design.n_treated.is_some());
        for &rate in ranges.as_flattened() {
            if arms[0].is_binomial() {
                require_probability("a true rate", rate)
            } else {
                require_non_negative("a true rate", rate)
            }?;
        }
        let expected_count = ranges[0][1] * arms[0].size;
        require(
            "the expected number of events",
            expected_count,
            "at most 100,000",
            expected_count <= MAX_EXPECTED_COUNT,
        )?;
        // Events have closed-form posterior probabilities, so the treated arm's counts need no limit.
        let treated_counts = if arms[1].is_binomial() {
            arms[1].list_likely_counts(ranges[1])
        } else {
            0..arms[1].get_max_count() + 1
        };
        let counts = arms[0].list_likely_counts(ranges[0]);
        let weights = self.compute_weights(counts.clone())?;
        let update = |row: usize| {
            if row.is_multiple_of(256) {
                crate::monitor::check_cancellation()?;
            }
            Ok((
                weights[row],
                self.prior.compute_component_posteriors(D::create_data(
                    counts.start + row as u32,
                    arms[0].size,
                ))?,
            ))
        };
        let grid = OutcomeGrid {
            arms,
            counts: [counts.clone(), treated_counts],
            is_increasing: self.design.is_higher_better() || !has_control,
        };
        let mut evaluators = Vec::new();
        for &rule in &self.design.rules {
            let compute_probability: ProbabilityFunction = if has_control {
                let compute_survival =
                    D::create_survival_function(self, rule.threshold, &grid, &update)?;
                if rule.higher_is_better {
                    compute_survival
                } else {
                    Box::new(move |row, count| 1.0 - compute_survival(row, count))
                }
            } else {
                let probabilities: Vec<f64> = (0..counts.len())
                    .map(|row| update(row).map(|(w, sides)| rule.probability(&sides.posterior(w))))
                    .collect::<Result<_>>()?;
                Box::new(move |row, _| probabilities[row])
            };
            evaluators.push(RuleEvaluator::new(rule, counts.len(), compute_probability));
        }
        Ok(Box::new(move |cutoff| {
            Ok(grid.create_region(&evaluators, cutoff))
        }))
    }
}
