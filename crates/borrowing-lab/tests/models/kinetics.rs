//! The one-compartment model, against superposed closed-form curves and direct integration.

use borrowing_lab::math::{Distribution, Level, Normal, SeededRng, compute_normal_cdf};
use borrowing_lab::model::ScalePrior;
use borrowing_lab::model::hierarchy::Hierarchy;
use borrowing_lab::model::kinetics::*;
use proptest::prelude::*;

use crate::support::*;

/// Sums the single-dose concentrations at `time`. An infusion is discretized into 2,000 boluses.
fn superpose_doses(individual: Individual, doses: &[Dose], time: f64) -> f64 {
    let k = individual.clearance / individual.volume;
    let unit_response = |elapsed: f64| match individual.ka {
        None => (-k * elapsed).exp(),
        Some(ka) => ka / (ka - k) * ((-k * elapsed).exp() - (-ka * elapsed).exp()),
    };
    let dose_response = |dose: &Dose| {
        let (elapsed, bolus_count) = (time - dose.time, if dose.duration > 0.0 { 2000 } else { 1 });
        let infused_time = dose.duration.min(elapsed);
        let infused_fraction = if dose.duration > 0.0 {
            infused_time / dose.duration
        } else {
            1.0
        };
        let bolus_response = |index: i32| {
            unit_response(
                elapsed - infused_time * (f64::from(index) + 0.5) / f64::from(bolus_count),
            )
        };
        dose.amount * infused_fraction * (0..bolus_count).map(bolus_response).sum::<f64>()
            / f64::from(bolus_count)
    };
    doses
        .iter()
        .filter(|dose| dose.time <= time)
        .map(dose_response)
        .sum::<f64>()
        / individual.volume
}

/// Generates random kinetics and a subject whose samples may be far from the typical prediction.
fn generate_case(seed: u32, may_infuse: bool) -> (Kinetics, Subject) {
    let mut rng = SeededRng::new(seed, 0);
    let mut draw_log_uniform = |low: f64, high: f64| low * (high / low).powf(rng.uniform());
    let drug = Kinetics {
        clearance: draw_log_uniform(1.0, 20.0),
        volume: draw_log_uniform(20.0, 100.0),
        omega_v: if seed.is_multiple_of(3) {
            0.0
        } else {
            draw_log_uniform(0.01, 0.8)
        },
        sigma: draw_log_uniform(0.03, 0.6),
        ka: (seed % 4 == 1).then(|| draw_log_uniform(0.2, 4.0)),
        exponent: 0.75,
    };
    let generate_dose = |index: u32| Dose {
        time: 8.0 * f64::from(index),
        amount: draw_log_uniform(50.0, 200.0),
        duration: if may_infuse && seed % 5 == 2 {
            draw_log_uniform(0.5, 12.0)
        } else {
            0.0
        },
        past: DoseContext::Doses,
    };
    let doses: Vec<Dose> = (0..1 + seed % 7 / 2).map(generate_dose).collect();
    let (size, eta) = (draw_log_uniform(0.1, 1.5), draw_log_uniform(0.3, 3.0).ln());
    let individual = drug.individual(size, eta, 0.0);
    let generate_sample = |index: u32| {
        let time = draw_log_uniform(0.3, 30.0);
        let concentration = superpose_doses(individual, &doses, time)
            * draw_log_uniform(0.5, 2.0).powf(2.0 * drug.sigma);
        Sample {
            is_below: (seed + index).is_multiple_of(6),
            ..Sample::new(time, concentration)
        }
    };
    let samples: Vec<Sample> = (0..1 + seed % 11 / 2).map(generate_sample).collect();
    (drug, Subject::new(&doses, &samples, size).unwrap())
}

fn compute_reference_ln_likelihood(drug: &Kinetics, subject: &Subject, eta: f64) -> f64 {
    let conditional_likelihood = |v: f64| -> f64 {
        let probability = |sample: &Sample| {
            let expected = superpose_doses(
                drug.individual(subject.size(), eta, v),
                subject.doses(),
                sample.time,
            );
            let z = (sample.concentration / expected).ln() / drug.sigma;
            if sample.is_below {
                compute_normal_cdf(z)
            } else {
                (-0.5 * z * z).exp()
            }
        };
        subject.samples().iter().map(probability).product()
    };
    let z_scores = (-1600..=1600).map(|step| f64::from(step) / 200.0);
    z_scores
        .map(|z| (-0.5 * z * z).exp() * conditional_likelihood(z * drug.omega_v))
        .sum::<f64>()
        .ln()
}

proptest! {
    #![proptest_config(create_seeded_config(60))]

    #[test]
    fn concentrations_match_dose_superposition(seed in 0..100_000u32, time in 0.1..40.0) {
        let (drug, subject) = generate_case(seed, true);
        let individual = drug.individual(subject.size(), 0.0, 0.0);
        let expected = superpose_doses(individual, subject.doses(), time);
        assert_close(individual.concentrations(subject.doses(), &[(time, false)])[0], expected, 2e-4 * expected);
    }

    #[test]
    fn steady_state_equals_repeated_dosing_and_washout_discards_earlier_doses(seed in 0..100_000u32, time in 0.1..40.0) {
        let (drug, subject) = generate_case(seed, true);
        let (individual, earlier_doses) = (drug.individual(subject.size(), 0.0, 0.0), subject.doses());
        let last_dose = Dose { time: 30.0, ..earlier_doses[0] };
        let sample_times = [(30.0, true), (30.0, false), (30.0 + time, false)];
        let predict_with_context = |past| individual.concentrations(&[earlier_doses, &[Dose { past, ..last_dose }]].concat(), &sample_times);
        let repeated_doses: Vec<_> = (0..2000).map(|index| Dose { time: 30.0 - 12.0 * f64::from(index), ..last_dose }).collect();
        let pairs = predict_with_context(DoseContext::SteadyState(12.0)).into_iter().zip(individual.concentrations(&repeated_doses, &sample_times))
            .chain(predict_with_context(DoseContext::Washout).into_iter().zip(individual.concentrations(&[last_dose], &sample_times)).skip(1));
        for (actual, expected) in pairs {
            assert_close(actual, expected, 1e-8 * expected);
        }
    }

    #[test]
    fn the_likelihood_is_the_integral_over_volume(seed in 0..100_000u32) {
        let (drug, subject) = generate_case(seed, false);
        let likelihood = drug.likelihood(&subject).unwrap();
        let approximation = likelihood.approximate_as_normal();
        let evaluate_at = |z: f64| {
            let eta = approximation.mean + z * approximation.sd;
            (likelihood.ln_at(eta), compute_reference_ln_likelihood(&drug, &subject, eta))
        };
        let (actual_peak, expected_peak) = evaluate_at(0.0);
        for (actual, expected) in [-9.1, -3.3, -1.2, 0.7, 1.9, 3.1].map(evaluate_at).into_iter().filter(|pair| pair.0 > -14.0) {
            prop_assert!(actual < 1e-3);
            assert_close(actual - actual_peak, expected - expected_peak, 3e-4);
        }
    }

    #[test]
    fn a_hierarchy_fits_arbitrary_dosing_histories(seed in 0..100_000u32, scale in 0.01..3.0, s0 in 0.01..3.0, m0 in -3.0..3.0) {
        let generate_likelihood = |index: u32| {
            let (drug, subject) = generate_case(seed + 977 * index, true);
            drug.likelihood(&subject).unwrap()
        };
        let model = Hierarchy::from_likelihoods((0..1 + seed % 6).map(generate_likelihood).collect(), Some(Normal::new(m0, s0)), ScalePrior::HalfNormal(scale), None);
        let interval = model.unwrap().fit().unwrap().cohort(0).unwrap().interval(Level::USUAL);
        prop_assert!(interval.lower < interval.median && interval.median < interval.upper);
    }
}

#[test]
fn a_trough_excludes_its_dose_and_equal_rate_constants_give_the_limit() {
    let doses = [0.0, 10.0].map(|time| Dose::bolus(time, 100.0));
    let individual = Individual {
        clearance: 1.0,
        volume: 10.0,
        ka: None,
    };
    let concentrations = individual.concentrations(&doses, &[(10.0, false), (10.0, true)]);
    assert_close(concentrations[1], 10.0 / 1f64.exp(), 1e-12);
    assert_close(concentrations[0] - concentrations[1], 10.0, 1e-12);
    let oral = Individual {
        ka: Some(0.1),
        ..individual
    }
    .concentrations(&doses, &[(5.0, false)]);
    assert_close(oral[0], 10.0 * 0.5 * (-0.5f64).exp(), 1e-12);
}
