//! The five approaches, and their operating characteristics.

use borrowing_lab::math::SeededRng;
use borrowing_lab::math::{Distribution, Normal, mean};
use borrowing_lab::model::Prior;
use borrowing_lab::model::RepeatedTrials;
use borrowing_lab::model::RobustMixture;
use borrowing_lab::model::{Approach, Comparison};
use borrowing_lab_page::chart::Mark;
use borrowing_lab_page::chart::curve_sampling::interpolate_height;
use proptest::prelude::*;

use crate::support::*;

proptest! {
    #![proptest_config(create_seeded_config(25))]

    #[test]
    fn without_borrowing_the_rates_are_nominal(s in 0.01..50.0, truth in -5.0..5.0, certainty in 0.6..0.999, level in 0.5..0.999, direction in "above|below") {
        let link = format!("#/compare?panel=repeated&s={s}&truth={truth}&certainty={certainty}&level={level}&direction={direction}");
        assert_close(get_number_at_link(&link, "none.type1"), 1.0 - certainty, 1e-8);
        assert_close(get_number_at_link(&link, "none.coverage"), level, 1e-8);
        assert_close(get_number_at_link(&link, "none.rmse"), s, 1e-7 * s);
    }

    #[test]
    fn a_mixture_at_full_weight_is_the_commensurate_prior(y in -3.0..3.0, sd in 0.01..2.0_f64) {
        for (panel, name) in [("estimates", "upper"), ("estimates", "ess"), ("repeated", "power"), ("repeated", "bias")] {
            let link = format!("#/compare?panel={panel}&y={y}&w=1&sd_borrow={sd}&kappa={}", sd.powi(-2));
            assert_close(get_number_at_link(&link, &format!("mixture.{name}")), get_number_at_link(&link, &format!("commensurate.{name}")), 1e-7);
        }
    }

    #[test]
    fn the_ess_of_a_normal_prior_is_the_variance_ratio(se in -6.0..3.0_f64, reference_mean in -1e6..1e6) {
        let se = 10f64.powf(se);
        assert_close(get_number_at_link(&format!("#/compare?ref_se={se}&ref={reference_mean}"), "pooled.ess") * se * se / (12.0 * 0.04), 1.0, 1e-7);
    }

    #[test]
    fn bias_and_rmse_match_brute_force_across_a_sharp_weight_transition(truth in prop_oneof![Just(0.1), -1.0..2.5], log_sd_weak in -0.3..3.0, log_sd_borrow in -3.0..-0.5, vague_weight in -4.0..-0.3, log_se in -3.0..-1.0) {
        let [sd_weak, sd_borrow, vague_weight, ref_se] = [log_sd_weak, log_sd_borrow, vague_weight, log_se].map(|exponent: f64| 10f64.powf(exponent));
        check_mixture_bias_and_rmse(0.2, truth, Normal::new(0.1, ref_se), 1.0 - vague_weight, sd_borrow, sd_weak);
    }
}

fn check_mixture_bias_and_rmse(
    s: f64,
    truth: f64,
    reference: Normal,
    w: f64,
    sd_borrow: f64,
    sd_weak: f64,
) {
    check_bias_and_rmse(
        &Prior::from(reference.convolve_with_noise(sd_borrow))
            .robust(w, reference.convolve_with_noise(sd_weak))
            .unwrap(),
        s,
        truth,
    );
}

/// Creates the default comparison of the Compare screen with the given `ref_se` and `tau_scale`.
fn create_comparison(ref_se: f64, tau_scale: f64) -> Comparison {
    let reference = Normal::new(0.1, ref_se);
    let mixture = RobustMixture {
        borrowing: reference.convolve_with_noise(0.2).into(),
        weak: reference.convolve_with_noise(1.0),
        w: 0.8,
    };
    Comparison {
        reference,
        tau_scale,
        kappa: 1.0 / 0.09,
        mixture,
    }
}

#[test]
fn ess_of_a_nearly_exact_reference_under_a_vague_tau_prior() {
    assert_close(
        get_number_at_link(
            "#/compare?ref_se=0.000001&tau_scale=1000",
            "hierarchical.ess",
        ),
        14.70,
        0.005,
    );
}

fn check_bias_and_rmse(prior: &Prior, s: f64, truth: f64) {
    let sampling_distribution = Normal::new(truth, s);
    let nodes = integrate_on_fine_grid(truth - 10.0 * s, truth + 10.0 * s, 2000, |y| {
        sampling_distribution.ln_density(y)
    });
    let error = |y: f64| prior.update(Normal::new(y, s)).unwrap().distribution.mean() - truth;
    let moment = |power| {
        nodes
            .iter()
            .map(|&(y, weight)| weight * error(y).powi(power))
            .sum::<f64>()
    };
    let (bias, rmse) = RepeatedTrials { prior, s }
        .compute_bias_and_rmse(truth)
        .unwrap();
    assert_close(bias, moment(1), 2e-7 * s);
    assert_close(rmse, moment(2).sqrt(), 2e-7 * s);
}

#[test]
fn hierarchical_bias_and_rmse_match_brute_force() {
    for (ref_se, tau_scale, truth) in [
        (0.0, 0.01, 0.1),
        (0.0, 0.25, 0.1),
        (0.08, 0.25, 0.9),
        (0.01, 0.05, 2.0),
        (0.02, 30.0, 0.2),
    ] {
        check_bias_and_rmse(
            &create_comparison(ref_se, tau_scale)
                .prior(Approach::Hierarchical)
                .unwrap(),
            0.2,
            truth,
        );
    }
}

#[test]
fn an_rmse_far_below_the_standard_error_stays_accurate() {
    check_mixture_bias_and_rmse(0.2, 0.0, Normal::new(0.0, 0.02), 0.99, 0.0, 10.0);
    check_mixture_bias_and_rmse(0.05, 0.0, Normal::new(0.0, 0.0), 0.8, 0.01, 1.0);
    check_mixture_bias_and_rmse(
        0.2,
        1.800_462,
        Normal::new(0.1, 0.0035),
        0.999_638,
        0.007_732,
        2.3957,
    );
    check_mixture_bias_and_rmse(1.0, 0.1, Normal::new(0.0, 0.02), 0.5, 0.0, 1000.0);
}

#[test]
fn success_without_a_benefit_is_not_called_power() {
    let output = draw(&open_link("#/compare?panel=repeated&direction=below")).output;
    assert!(output.sentence.contains("every success is false"));
}

#[test]
fn the_exact_rates_agree_with_simulation() {
    const TRIALS: usize = 10_000;
    let comparison = create_comparison(0.08, 0.25);
    for (approach, key) in [
        (Approach::Hierarchical, "hierarchical"),
        (Approach::Mixture, "mixture"),
    ] {
        let (prior, mut rng) = (comparison.prior(approach).unwrap(), SeededRng::new(7, 0));
        let outcomes: Vec<[f64; 3]> = (0..TRIALS)
            .map(|_| {
                let posterior = prior
                    .update(Normal::new(0.4 + 0.2 * rng.normal(), 0.2))
                    .unwrap()
                    .distribution;
                [
                    posterior.mean() - 0.4,
                    f64::from(posterior.sf(0.0) > 0.975),
                    f64::from((0.025..0.975).contains(&posterior.cdf(0.4))),
                ]
            })
            .collect();
        for (index, name, tolerance) in [
            (0, "bias", 0.005),
            (1, "power", 0.015),
            (2, "coverage", 0.009),
        ] {
            let simulated = mean(
                &outcomes
                    .iter()
                    .map(|outcome| outcome[index])
                    .collect::<Vec<_>>(),
            );
            assert_close(
                get_number_at_link("#/compare?panel=repeated", &format!("{key}.{name}")),
                simulated,
                tolerance,
            );
        }
    }
}

#[test]
fn the_curves_pass_through_the_readouts() {
    for measure in ["power", "bias", "rmse", "coverage"] {
        let state = open_link(&format!(
            "#/compare?panel=repeated&measure={measure}&truth=0.53"
        ));
        let output = draw(&state).output;
        let lines = output.plots[0].marks.iter().filter_map(|(_, mark)| {
            if let Mark::Line(points) = mark {
                Some(points)
            } else {
                None
            }
        });
        for (key, line) in ["none", "pooled", "hierarchical", "commensurate", "mixture"]
            .into_iter()
            .zip(lines)
        {
            assert_close(
                interpolate_height(line, 0.53),
                output
                    .lookup(&state.scenario, &format!("{key}.{measure}"))
                    .unwrap()
                    .number()
                    .unwrap(),
                3e-3,
            );
        }
    }
}

#[test]
fn a_point_mass_prior_is_reported_to_always_or_never_succeed() {
    for (reference, power, expected_text) in
        [(0.5, 1.0, "always succeeds"), (-0.5, 0.0, "never succeeds")]
    {
        let link = format!("#/compare?panel=repeated&ref={reference}&ref_se=0&sd_borrow=0&w=1");
        assert_eq!(get_number_at_link(&link, "mixture.type1"), power);
        assert!(
            draw(&open_link(&link))
                .output
                .sentence
                .contains(expected_text)
        );
    }
}
