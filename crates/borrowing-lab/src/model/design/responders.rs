//! Trials of response rates. The effect is the difference of the rates. All posteriors use one set of
//! quadrature nodes, so each posterior probability is one dot product.

use std::sync::Arc;

use statrs::function::factorial::ln_binomial;

use super::count_region::{OutcomeGrid, ProbabilityFunction};
use super::counts::{CountPrior, CountTrial, PosteriorFunction};
use super::difference::{
    Difference, Pair, compute_survival_functions, create_pairs, find_shape_range, ln_density,
    weight,
};
use crate::error::Result;
use crate::math::link::RatePrior;
use crate::math::{Beta, Distribution, Marginal, Mixture, ln_add};
use crate::model::{ComponentPosteriors, Conjugate, Responders, RobustMixture};

impl CountPrior for Beta {
    fn create_data(count: u32, size: f64) -> Responders {
        Responders::new(count, size as u32)
    }

    fn compute_ln_coefficient(count: u32, size: f64) -> f64 {
        ln_binomial(size as u64, count.into())
    }

    fn list_alternative_rates(mean: f64, delta: f64) -> [f64; 2] {
        [mean - delta, mean + delta].map(|rate| rate.clamp(0.01, 0.99))
    }

    fn create_effect(treated: Self, control: &Mixture<Self>) -> Marginal {
        Arc::new(Difference {
            treated,
            control: control.clone(),
        })
    }

    fn create_survival_function(
        trial: &CountTrial<Self>,
        threshold: f64,
        grid: &OutcomeGrid,
        update: PosteriorFunction<Self>,
    ) -> Result<ProbabilityFunction> {
        let quadrature = DifferenceQuadrature::new(threshold, &trial.prior, trial.treated, grid);
        let compute_row = |(row, count): (usize, u32)| {
            let (w, sides) = update(row)?;
            let masses =
                quadrature.compute_masses(Self::create_data(count, grid.arms[0].size), w, &sides);
            // With a negative threshold, the nodes omit the control rates at which the effect exceeds it
            // for every treated rate.
            Ok((
                if threshold < 0.0 {
                    1.0 - masses.iter().sum::<f64>()
                } else {
                    0.0
                },
                masses,
            ))
        };
        let rows: Vec<(f64, Vec<f64>)> = grid.counts[0]
            .clone()
            .enumerate()
            .map(compute_row)
            .collect::<Result<_>>()?;
        let (survival, first_count) = (quadrature.survival, grid.counts[1].start);
        Ok(Box::new(move |row, count| {
            let (omitted_mass, masses) = &rows[row];
            omitted_mass
                + survival[(count - first_count) as usize]
                    .iter()
                    .zip(masses)
                    .map(|(survival, mass)| survival * mass)
                    .sum::<f64>()
        }))
    }
}

/// The nodes over the control rate, at one difference.
struct DifferenceQuadrature {
    pairs: Vec<Pair>,
    /// The log prior mass at each node, under the historical prior and under the vague component.
    ln_priors: Vec<[f64; 2]>,
    /// For each treated count, the posterior survival function at each node.
    survival: Vec<Vec<f64>>,
}

impl DifferenceQuadrature {
    fn new(threshold: f64, prior: &RobustMixture<Beta>, treated: Beta, grid: &OutcomeGrid) -> Self {
        let (sizes, [controls, counts]) = (grid.arms.map(|arm| arm.size as u32), &grid.counts);
        let patients = f64::from(sizes[0] + sizes[1]) + treated.a + treated.b;
        let history = prior
            .borrowing
            .components()
            .iter()
            .map(|&(mixture_weight, beta)| (0, mixture_weight, beta));
        let components: Vec<(usize, f64, Beta)> = history.chain([(1, 1.0, prior.weak)]).collect();
        // A component far more concentrated than the likelihood gets its own nodes. Only nodes
        // where some posterior has mass are kept.
        let (concentrated, diffuse): (Vec<_>, Vec<_>) = components
            .into_iter()
            .partition(|component| component.2.a + component.2.b > 3.0 * patients + 300.0);
        let (mut all_pairs, mut ln_priors) = (Vec::new(), Vec::new());
        for group in concentrated
            .chunks(1)
            .chain([&diffuse[..]])
            .filter(|group| !group.is_empty())
        {
            let (max_shape_sum, min_shape) =
                find_shape_range(group.iter().map(|component| component.2));
            let densities: Vec<_> = group
                .iter()
                .map(|&(side, mixture_weight, beta)| (side, mixture_weight.ln(), ln_density(beta)))
                .collect();
            let extremes = [controls.start, controls.end - 1].map(|r| Responders::new(r, sizes[0]));
            let extremes: Vec<Beta> = group
                .iter()
                .flat_map(|component| extremes.map(|data| component.2.compute_update(data).1))
                .collect();
            let means = || extremes.iter().map(|posterior| posterior.mean().ln());
            let (low, high) = (
                means().fold(0.0, f64::min),
                means().fold(f64::MIN, f64::max),
            );
            let extreme_densities: Vec<_> = extremes.iter().copied().map(ln_density).collect();
            for pair in create_pairs(
                threshold,
                max_shape_sum + patients,
                min_shape.min(find_shape_range([treated]).1),
            ) {
                let has_mass = extreme_densities
                    .iter()
                    .any(|density| density(pair.control) + pair.ln_width > -26.0);
                if has_mass || (low..high).contains(&pair.control[0]) {
                    let mut ln_prior = [f64::NEG_INFINITY; 2];
                    for (side, ln_weight, density) in &densities {
                        ln_prior[*side] = ln_add(
                            ln_prior[*side],
                            ln_weight + density(pair.control) + pair.ln_width,
                        );
                    }
                    ln_priors.push(ln_prior);
                    all_pairs.push(pair);
                }
            }
        }
        let pairs = all_pairs;
        let mut beta = treated
            .compute_update(Responders::new(counts.start, sizes[1]))
            .1;
        let (mut survival, mut ln_norm) = (
            vec![compute_survival_functions(beta, &pairs)],
            beta.compute_ln_normalizer(),
        );
        // One more responder adds a term of the binomial series.
        for _ in 1..counts.len() {
            ln_norm += beta.a.ln();
            let add_term = |(pair, survival): (&Pair, &f64)| {
                survival
                    + weight(beta.a * pair.treated[0] + (beta.b - 1.0) * pair.treated[1] - ln_norm)
            };
            survival.push(
                pairs
                    .iter()
                    .zip(&survival[survival.len() - 1])
                    .map(add_term)
                    .collect(),
            );
            (ln_norm, beta) = (
                ln_norm - (beta.b - 1.0).ln(),
                Beta::new(beta.a + 1.0, beta.b - 1.0),
            );
        }
        Self {
            pairs,
            ln_priors,
            survival,
        }
    }

    /// The control rate's posterior mass at each node.
    fn compute_masses(
        &self,
        data: Responders,
        w: f64,
        sides: &ComponentPosteriors<Beta>,
    ) -> Vec<f64> {
        let (posterior_weight, (responder_count, patient_count)) =
            (sides.borrow_weight(w), data.counts());
        let offsets = [
            posterior_weight.ln() - sides.ln_evidence[0],
            (-posterior_weight).ln_1p() - sides.ln_evidence[1],
        ];
        let compute_mass = |(pair, ln_prior): (&Pair, &[f64; 2])| {
            let ln_likelihood = responder_count * pair.control[0]
                + (patient_count - responder_count) * pair.control[1];
            weight(ln_prior[0] + ln_likelihood + offsets[0])
                + weight(ln_prior[1] + ln_likelihood + offsets[1])
        };
        self.pairs
            .iter()
            .zip(&self.ln_priors)
            .map(compute_mass)
            .collect()
    }
}
