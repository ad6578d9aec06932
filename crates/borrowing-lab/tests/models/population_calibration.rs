//! Simulation-based calibration of the joint population fit (Talts et al. 2018, arXiv:1804.06788).
//! If studies are simulated from the priors, the posterior probability below each true value is uniform.

use std::collections::BTreeMap;

use borrowing_lab::math::{Distribution, Level, sorted};
use borrowing_lab::model::mixed_effects::{Estimand, MixedEffectsModel, Sampler, StructuralModel};

use crate::pathway_designs::PATHWAY_DESIGNS;
use crate::population_designs::DESIGNS;
use crate::support::*;

/// A fit stops at this many effective draws for each study of its design, which keeps its error small
/// beside the test's own.
const EFFECTIVE_DRAWS_PER_STUDY: f64 = 1.25;
/// The Kolmogorov–Smirnov statistic times √n exceeds this with probability 1e-4.
const KS_CRITICAL_VALUE: f64 = 2.225;

/// The true values that lie in their 95% intervals, over the designs tested so far.
#[derive(Default)]
struct CalibrationTest {
    next_seed: u32,
    covered_count: usize,
    total_count: usize,
}

impl CalibrationTest {
    /// Asserts that each estimand's probabilities are uniform over the studies of one design.
    fn test_design<M: StructuralModel<N>, const N: usize>(
        &mut self,
        name: &str,
        default_study_count: u32,
        simulate_study: impl Fn(u32) -> (MixedEffectsModel<M, N>, Vec<(Estimand, f64)>),
    ) {
        let study_count = create_seeded_config(default_study_count).cases;
        let count = f64::from(study_count);
        let mut probabilities = BTreeMap::<_, Vec<_>>::new();
        for seed in self.next_seed..self.next_seed + study_count {
            let (model, true_values) = simulate_study(seed);
            let mut sampler = Sampler::new(model, Level::USUAL);
            let posterior = loop {
                let posterior = sampler.refine().unwrap();
                if sampler.is_finished()
                    || posterior.get_effective_sample_size() >= EFFECTIVE_DRAWS_PER_STUDY * count
                {
                    break posterior;
                }
            };
            for (estimand, value) in true_values {
                let probability = posterior.get_marginal(estimand).unwrap().cdf(value);
                probabilities.entry(estimand).or_default().push(probability);
            }
        }
        self.next_seed += 100_000;

        let mut coverages = Vec::new();
        for (estimand, probabilities) in probabilities {
            let distances =
                sorted(&probabilities)
                    .into_iter()
                    .zip(0..)
                    .map(|(probability, rank)| {
                        (probability - (f64::from(rank) + 0.5) / count).abs() + 0.5 / count
                    });
            let statistic = distances.fold(0.0, f64::max) * count.sqrt();
            assert!(
                statistic < KS_CRITICAL_VALUE,
                "{name}, {estimand:?}: {statistic}"
            );
            let covered_count = probabilities
                .iter()
                .filter(|probability| (0.025..0.975).contains(*probability))
                .count();
            coverages.push(format!("{estimand:?} {:.3}", covered_count as f64 / count));
            self.covered_count += covered_count;
            self.total_count += probabilities.len();
        }
        println!("{name}, {study_count} studies: {}", coverages.join(", "));
    }

    fn assert_nominal_coverage(&self) {
        println!(
            "{} of {} intervals cover the true value",
            self.covered_count, self.total_count
        );
        assert_close(
            self.covered_count as f64 / self.total_count as f64,
            0.95,
            0.015,
        );
    }
}

#[test]
fn the_one_compartment_posterior_is_calibrated() {
    let mut test = CalibrationTest::default();
    for (name, design) in DESIGNS {
        test.test_design(
            name,
            if design.subject_count > 50 { 25 } else { 80 },
            |seed| {
                let study = design.simulate_study(seed);
                (study.model, study.true_values)
            },
        );
    }
    test.assert_nominal_coverage();
}

#[test]
fn the_pathway_posterior_is_calibrated() {
    let mut test = CalibrationTest::default();
    for (name, design) in PATHWAY_DESIGNS {
        test.test_design(name, 60, |seed| design.simulate_study(seed));
    }
    test.assert_nominal_coverage();
}

#[test]
fn every_design_reaches_the_stated_accuracy() {
    for seed in 0..create_seeded_config(2).cases {
        let kinetic_errors = DESIGNS.map(|(name, design)| {
            (
                name,
                design
                    .simulate_study(seed)
                    .model
                    .fit(Level::USUAL)
                    .unwrap()
                    .get_numerical_error(),
            )
        });
        let pathway_errors = PATHWAY_DESIGNS.map(|(name, design)| {
            (
                name,
                design
                    .simulate_study(seed)
                    .0
                    .fit(Level::USUAL)
                    .unwrap()
                    .get_numerical_error(),
            )
        });
        for (name, error) in kinetic_errors.into_iter().chain(pathway_errors) {
            assert!(
                error.is_within_tolerance(),
                "{name}, seed {seed}: {error:?}"
            );
        }
    }
}
