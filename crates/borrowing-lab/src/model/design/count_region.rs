//! The success region of a trial whose results are counts. Probabilities of success are exact sums over
//! the outcomes.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use super::{Region, SuccessRegion};
use crate::math::link::LinkFunction;
use crate::model::SuccessRule;

/// The largest number of events that is enumerated.
pub const MAX_EVENT_COUNT: u32 = 4_000_000;

/// The sampling distribution of one arm's count: binomial under the logit link, and otherwise Poisson.
#[derive(Clone, Copy)]
pub struct CountArm {
    pub link: LinkFunction,
    /// The number of patients, or the total exposure.
    pub size: f64,
}

impl CountArm {
    pub fn is_binomial(self) -> bool {
        self.link == LinkFunction::Logit
    }

    pub fn get_max_count(self) -> u32 {
        if self.is_binomial() || self.size == 0.0 {
            self.size as u32
        } else {
            MAX_EVENT_COUNT
        }
    }

    /// The counts that true rates in `[low, high]` can produce, omitting a probability under 1e-9.
    pub fn list_likely_counts(self, [low, high]: [f64; 2]) -> Range<u32> {
        let compute_bound = |rate: f64, sign: f64| {
            (self.size * rate
                + sign * (6.0 * (self.size * self.link.compute_jacobian(rate)).sqrt() + 10.0))
                as u32
        };
        compute_bound(low, -1.0).min(self.get_max_count())
            ..compute_bound(high, 1.0).min(self.get_max_count()) + 1
    }

    /// The likely counts at `rate` among `counts`, and their probabilities by recurrence from the mode.
    fn compute_probabilities(self, rate: f64, counts: &Range<u32>) -> (u32, Vec<f64>) {
        let rate = rate.clamp(
            0.0,
            if self.is_binomial() {
                1.0
            } else {
                0.25 * f64::from(MAX_EVENT_COUNT) / self.size
            },
        );
        let likely_counts = self.list_likely_counts([rate; 2]);
        let [first, last] = [likely_counts.start, likely_counts.end - 1]
            .map(|count| count.clamp(counts.start, counts.end - 1));
        let (factor, decrement) = if self.is_binomial() {
            (rate / (1.0 - rate), 1.0)
        } else {
            (rate, 0.0)
        };
        let compute_ratio = |index: usize| {
            let count = f64::from(first) + index as f64;
            factor * (self.size - decrement * count) / (count + 1.0)
        };
        let mode = ((((self.size + decrement) * rate) as u32).clamp(first, last) - first) as usize;
        let mut probabilities = vec![0.0; (last - first) as usize + 1];
        probabilities[mode] = 1.0;
        for index in mode + 1..probabilities.len() {
            probabilities[index] = probabilities[index - 1] * compute_ratio(index - 1);
        }
        for index in (0..mode).rev() {
            probabilities[index] = probabilities[index + 1] / compute_ratio(index);
        }
        let scale = 1.0 / probabilities.iter().sum::<f64>();
        probabilities
            .iter_mut()
            .for_each(|probability| *probability *= scale);
        (first, probabilities)
    }
}

/// Maps the index of the borrowing arm's count, and the treated arm's count, to a posterior probability.
pub type ProbabilityFunction = Box<dyn Fn(usize, u32) -> f64>;

/// One rule's posterior probabilities of a benefit. Each is computed at most once, however many cut-offs are tried.
pub struct RuleEvaluator {
    rule: SuccessRule,
    compute_probability: ProbabilityFunction,
    cache: RefCell<Vec<Vec<(u32, f64)>>>,
}

impl RuleEvaluator {
    pub fn new(
        rule: SuccessRule,
        row_count: usize,
        compute_probability: ProbabilityFunction,
    ) -> Self {
        Self {
            rule,
            compute_probability,
            cache: vec![Vec::new(); row_count].into(),
        }
    }

    fn get_probability(&self, row: usize, count: u32) -> f64 {
        let entries = &mut self.cache.borrow_mut()[row];
        entries
            .iter()
            .find(|entry| entry.0 == count)
            .map(|entry| entry.1)
            .unwrap_or_else(|| {
                let probability = (self.compute_probability)(row, count);
                entries.push((count, probability));
                probability
            })
    }
}

/// The first of `counts` that satisfies the monotone `predicate`, or their end, by exponential search from
/// `guess` and then bisection.
fn find_first_count(
    counts: &Range<u32>,
    guess: u32,
    mut predicate: impl FnMut(u32) -> bool,
) -> u32 {
    let (mut low, mut high, mut next, mut stride) = (
        counts.start,
        counts.end,
        guess.clamp(counts.start, counts.end - 1),
        1_u32,
    );
    while low < high {
        if predicate(next) {
            (high, next) = (next, next.saturating_sub(stride));
        } else {
            (low, next) = (next + 1, next.saturating_add(stride));
        }
        if !(low..high).contains(&next) {
            next = low.midpoint(high);
        }
        stride = stride.saturating_mul(2);
    }
    low
}

/// The outcomes of a trial. A one-arm trial has a treated arm of size 0.
#[derive(Clone)]
pub struct OutcomeGrid {
    pub arms: [CountArm; 2],
    pub counts: [Range<u32>; 2],
    /// Whether the probability of a benefit increases with the treated arm's count.
    pub is_increasing: bool,
}

impl OutcomeGrid {
    /// The success region when the first of `evaluators` has this `cutoff`.
    pub fn create_region(&self, evaluators: &[RuleEvaluator], cutoff: f64) -> Region {
        let (mut rows, mut plateau) = (
            vec![self.counts[1].clone(); self.counts[0].len()],
            [0.0_f64, 1.0],
        );
        for (rule_index, evaluator) in evaluators.iter().enumerate() {
            let rule = if rule_index == 0 {
                SuccessRule {
                    certainty: cutoff,
                    ..evaluator.rule
                }
            } else {
                evaluator.rule
            };
            let mut critical_count = 0;
            for (index, row) in rows.iter_mut().enumerate() {
                critical_count = find_first_count(&self.counts[1], critical_count, |count| {
                    let probability = evaluator.get_probability(index, count);
                    let is_met = rule.is_met_by(probability);
                    match (rule_index, is_met) {
                        (0, true) => plateau[1] = plateau[1].min(probability),
                        (0, false) => plateau[0] = plateau[0].max(probability),
                        _ => {}
                    }
                    is_met == self.is_increasing
                });
                *row = if self.is_increasing {
                    row.start.max(critical_count)..row.end
                } else {
                    row.start..row.end.min(critical_count)
                };
            }
        }
        Region {
            successes: Arc::new(SuccessTable {
                grid: self.clone(),
                rows,
            }),
            plateau,
        }
    }
}

struct SuccessTable {
    grid: OutcomeGrid,
    /// For each count of the borrowing arm, the treated counts that succeed.
    rows: Vec<Range<u32>>,
}

impl SuccessRegion for SuccessTable {
    fn compute_probability(&self, truths: [f64; 2]) -> f64 {
        let OutcomeGrid { arms, counts, .. } = &self.grid;
        let [(first_count, probabilities), (first_treated_count, mut cdf)] =
            [0, 1].map(|arm| arms[arm].compute_probabilities(truths[arm], &counts[arm]));
        (1..cdf.len()).for_each(|index| cdf[index] += cdf[index - 1]);
        let get_probability_below = |count: u32| {
            count
                .checked_sub(first_treated_count + 1)
                .map_or(0.0, |index| cdf[(index as usize).min(cdf.len() - 1)])
        };
        let rows = &self.rows[(first_count - counts[0].start) as usize..];
        let terms = probabilities.iter().zip(rows).map(|(probability, row)| {
            probability * (get_probability_below(row.end) - get_probability_below(row.start))
        });
        terms.sum::<f64>().clamp(0.0, 1.0)
    }

    fn boundary(&self) -> Vec<(f64, f64)> {
        let critical_values = self.rows.iter().map(|row| {
            f64::from(if self.grid.is_increasing {
                row.start
            } else {
                row.end
            }) - 0.5
        });
        self.grid.counts[0]
            .clone()
            .map(f64::from)
            .zip(critical_values)
            .collect()
    }

    fn list_success_intervals(&self) -> Vec<[f64; 2]> {
        let counts: Vec<f64> = self.grid.counts[0]
            .clone()
            .zip(&self.rows)
            .filter(|(_, row)| !row.is_empty())
            .map(|(count, _)| count.into())
            .collect();
        counts
            .chunk_by(|a, b| b - a == 1.0)
            .map(|run| [run[0] - 0.5, run[run.len() - 1] + 0.5])
            .collect()
    }
}
