//! Trials of event rates. The effect is the rate ratio, whose posterior has a closed form.

use std::sync::Arc;

use statrs::function::factorial::ln_factorial;

use super::count_region::{OutcomeGrid, ProbabilityFunction};
use super::counts::{CountPrior, CountTrial, PosteriorFunction};
use crate::error::Result;
use crate::math::gamma::GammaRatio;
use crate::math::{Distribution, Gamma, Marginal, Mixture};
use crate::model::Events;

/// A posterior component with less weight than this cannot change a decision.
const MIN_COMPONENT_WEIGHT: f64 = 1e-11;

impl CountPrior for Gamma {
    fn create_data(count: u32, exposure: f64) -> Events {
        Events::new(count, exposure)
    }

    fn compute_ln_coefficient(count: u32, exposure: f64) -> f64 {
        f64::from(count) * exposure.ln() - ln_factorial(count.into())
    }

    fn list_alternative_rates(mean: f64, delta: f64) -> [f64; 2] {
        [-1.0, 1.0].map(|sign| mean * (sign * delta.min(100.0)).exp())
    }

    fn create_effect(numerator: Self, control: &Mixture<Self>) -> Marginal {
        Arc::new(control.map(|&denominator| GammaRatio {
            numerator,
            denominator,
        }))
    }

    fn create_survival_function(
        trial: &CountTrial<Self>,
        threshold: f64,
        grid: &OutcomeGrid,
        update: PosteriorFunction<Self>,
    ) -> Result<ProbabilityFunction> {
        let list_components = |row| {
            let (w, sides) = update(row)?;
            Ok(sides
                .posterior(w)
                .components
                .into_iter()
                .filter(|component| component.0 > MIN_COMPONENT_WEIGHT)
                .collect())
        };
        let posteriors: Vec<Box<[(f64, Gamma)]>> = (0..grid.counts[0].len())
            .map(list_components)
            .collect::<Result<_>>()?;
        let (treated, exposure) = (trial.treated, trial.arms[1].size);
        Ok(Box::new(move |row, count| {
            let numerator = Gamma::new(treated.shape + f64::from(count), treated.rate + exposure);
            posteriors[row]
                .iter()
                .map(|&(weight, denominator)| {
                    weight
                        * GammaRatio {
                            numerator,
                            denominator,
                        }
                        .sf(threshold)
                })
                .sum()
        }))
    }
}
