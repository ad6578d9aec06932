//! Event rates, assurance and calibration, against known answers and seeded simulations of full analyses.

use borrowing_lab::math::{Beta, Distribution, Gamma, Mixture, Normal, SeededRng, condense};
use borrowing_lab::model::design::*;
use borrowing_lab::model::hierarchy::Hierarchy;
use borrowing_lab::model::{Events, ScalePrior};

use crate::design::{METHODS, create_normal_design, create_rules, is_successful};
use crate::support::*;

const TRIAL_COUNT: u32 = 3000;
const FOLLOW_UP: f64 = 1.5;
const DESIGN_WEIGHT: f64 = 0.8;

/// A design of each endpoint, with a true control value, an effect and that effect's SD.
fn list_designs(method: Method, n_treated: Option<u32>) -> [(Design, [f64; 3]); 3] {
    let flat = Beta::new(1.0, 1.0);
    let responders = Endpoint::Responders {
        borrowing: Borrowing {
            history: Beta::new(9.0, 21.0).into(),
            weak: flat,
        },
        treated: flat,
    };
    let history = Mixture::new(vec![
        (0.8, Gamma::new(8.0, 21.0)),
        (0.2, Gamma::new(2.3, 3.8)),
    ])
    .unwrap();
    let events = Endpoint::Events {
        borrowing: Borrowing {
            history,
            weak: Gamma::new(1.0, 2.5),
        },
        follow_up: FOLLOW_UP,
    };
    let [rate_threshold, event_threshold] = if n_treated.is_some() {
        [0.0, 1.0]
    } else {
        [0.2, 0.55]
    };
    [
        (
            Design {
                endpoint: responders,
                method,
                rules: create_rules(true, rate_threshold, None),
                n_borrowing: 12,
                n_treated,
            },
            [0.3, 0.4, 0.2],
        ),
        (
            Design {
                endpoint: events,
                method,
                rules: create_rules(false, event_threshold, Some(0.8 * event_threshold)),
                n_borrowing: 20,
                n_treated,
            },
            [0.4, 0.4, 0.3],
        ),
        (
            create_normal_design(method, create_rules(true, 0.0, None), n_treated),
            [0.1, 0.4, 0.3],
        ),
    ]
}

fn simulate_result(design: &Design, n: u32, truth: f64, rng: &mut SeededRng) -> f64 {
    match design.endpoint {
        Endpoint::Responders { .. } => (0..n).filter(|_| rng.uniform() < truth).count() as f64,
        Endpoint::Means { sigma, .. } => truth + sigma * rng.normal() / f64::from(n).sqrt(),
        Endpoint::Events { follow_up, .. } => {
            let mut exposure = f64::from(n) * follow_up;
            std::iter::repeat_with(|| rng.uniform())
                .take_while(|uniform| {
                    exposure += uniform.ln() / truth;
                    exposure > 0.0
                })
                .count() as f64
        }
    }
}

/// Asserts that `expected` is within four standard errors of the rate of success at `draw_truths`.
#[track_caller]
fn assert_matches_simulation(
    design: &Design,
    expected: f64,
    mut draw_truths: impl FnMut(&mut SeededRng) -> [f64; 2],
) {
    let mut rng = SeededRng::new(11, 0);
    let mut simulate_trial = || {
        let truths = draw_truths(&mut rng);
        let sizes = [design.n_borrowing, design.n_treated.unwrap_or(1)];
        is_successful(
            design,
            [0, 1].map(|arm| simulate_result(design, sizes[arm], truths[arm], &mut rng)),
        )
    };
    let simulated =
        (0..TRIAL_COUNT).filter(|_| simulate_trial()).count() as f64 / f64::from(TRIAL_COUNT);
    let standard_error = (expected * (1.0 - expected) / f64::from(TRIAL_COUNT)).sqrt();
    assert!(
        (simulated - expected).abs() <= 4.0 * standard_error + 1e-3,
        "{simulated} against {expected}: {design:?}"
    );
}

/// Draws from the design prior, and rejects impossible response rates.
fn draw_truths(design: &Design, effect: f64, effect_sd: f64, rng: &mut SeededRng) -> [f64; 2] {
    loop {
        let (is_historical, probability, offset) = (
            rng.uniform() < DESIGN_WEIGHT,
            rng.uniform(),
            effect_sd * rng.normal(),
        );
        let draw = |history: &dyn Distribution, vague: &dyn Distribution| {
            if is_historical { history } else { vague }.quantile(probability)
        };
        let (control, effect) = match &design.endpoint {
            Endpoint::Responders { borrowing, .. } => {
                (draw(&borrowing.history, &borrowing.weak), effect + offset)
            }
            Endpoint::Means { borrowing, .. } => {
                (draw(&borrowing.history, &borrowing.weak), effect + offset)
            }
            Endpoint::Events { borrowing, .. } => (
                draw(&borrowing.history, &borrowing.weak),
                effect * offset.exp(),
            ),
        };
        let treated_rate = effect + design.n_treated.map_or(0.0, |_| control);
        if !matches!(design.endpoint, Endpoint::Responders { .. })
            || (0.0..=1.0).contains(&treated_rate)
        {
            return design.get_true_values(control, effect);
        }
    }
}

#[test]
fn assurance_matches_simulation_under_every_method() {
    for (method, n_treated) in METHODS
        .into_iter()
        .flat_map(|method| [(method, None), (method, Some(25))])
    {
        for (design, [_, effect, effect_sd]) in list_designs(method, n_treated) {
            let prior = design
                .create_design_prior(DESIGN_WEIGHT, effect, effect_sd)
                .unwrap();
            let assurance = design
                .compute_successes_under(&prior)
                .unwrap()
                .compute_assurance(&prior, ASSURANCE_TOLERANCE)
                .unwrap();
            assert_matches_simulation(&design, assurance, |rng| {
                draw_truths(&design, effect, effect_sd, rng)
            });
        }
    }
}

#[test]
fn a_calibrated_cutoff_is_the_smallest_that_meets_alpha_and_matches_simulation() {
    const ALPHA: f64 = 0.04;
    let average = ErrorCriterion::Average { w: DESIGN_WEIGHT };
    for method in METHODS {
        for (criterion, n_treated) in [
            (ErrorCriterion::Point, None),
            (ErrorCriterion::Point, Some(25)),
            (average, Some(25)),
            (ErrorCriterion::Worst, Some(25)),
        ] {
            for (design, [control, effect, _]) in list_designs(method, n_treated) {
                let calibrator = design
                    .create_calibrator(criterion, control, effect)
                    .unwrap();
                let Some(cutoff) = calibrator.find_cutoff(ALPHA).unwrap() else {
                    assert!(calibrator.compute_error_rates(CUTOFF_RANGE[1]).unwrap()[0] > ALPHA);
                    continue;
                };
                let [type1, power] = calibrator.compute_error_rates(cutoff).unwrap();
                assert!(type1 <= ALPHA, "{type1}: {design:?}");
                assert!(
                    cutoff == CUTOFF_RANGE[0]
                        || calibrator.compute_error_rates(cutoff - 1e-6).unwrap()[0] > ALPHA,
                    "{cutoff}: {design:?}"
                );

                let (mut calibrated, threshold) = (design.clone(), design.rules[0].threshold);
                calibrated.rules[0].certainty = cutoff;
                match criterion {
                    ErrorCriterion::Point => assert_matches_simulation(&calibrated, power, |_| {
                        design.get_true_values(control, effect)
                    }),
                    ErrorCriterion::Average { .. } => {
                        assert_matches_simulation(&calibrated, type1, |rng| {
                            draw_truths(&design, threshold, 0.0, rng)
                        })
                    }
                    ErrorCriterion::Worst => {
                        let (control, _) = calibrated.find_worst_type1(
                            &*calibrated
                                .compute_success_region(design.get_control_range(), [0.0, 1.0])
                                .unwrap(),
                        );
                        assert_matches_simulation(&calibrated, type1, |_| {
                            design.get_true_values(control, threshold)
                        });
                    }
                }
            }
        }
    }
}

#[test]
fn a_gamma_is_worth_its_rate_and_its_quantiles_invert_its_cdf() {
    for gamma in [
        Gamma::new(0.05, 3.0),
        Gamma::new(8.0, 21.0),
        Gamma::new(4e4, 1e-3),
    ] {
        assert_close(
            Mixture::from(gamma)
                .effective_sample_size()
                .unwrap()
                .unwrap(),
            gamma.rate,
            1e-9,
        );
        [1e-4, 0.3, 0.999].into_iter().for_each(|probability| {
            assert_close(gamma.cdf(gamma.quantile(probability)), probability, 1e-8)
        });
    }
    assert_close(Gamma::new(1.0, 2.0).cdf(0.7), 1.0 - (-1.4f64).exp(), 1e-12);
}

/// By its defining property, the expected posterior ESS is the prior ESS plus the exposure.
#[test]
fn a_gamma_mixture_has_a_predictively_consistent_effective_sample_size() {
    let (prior, exposure) = (
        Mixture::new(vec![
            (0.8, Gamma::new(8.0, 21.0)),
            (0.2, Gamma::new(2.3, 3.8)),
        ])
        .unwrap(),
        5.0_f64,
    );
    let compute_term = |count: u32| {
        let (ln_evidence, posterior) = prior.compute_update(Events::new(count, exposure)).unwrap();
        let ln_coefficient: f64 = (1..=count)
            .map(|factor| (exposure / f64::from(factor)).ln())
            .sum();
        (ln_evidence + ln_coefficient).exp() * posterior.effective_sample_size().unwrap().unwrap()
    };
    assert_close(
        (0..80).map(compute_term).sum::<f64>(),
        prior.effective_sample_size().unwrap().unwrap() + exposure,
        1e-5,
    );
}

/// The data and the published mixture are from the time-to-event vignette of R's EBrmap, which samples.
#[test]
fn the_gamma_mixture_for_a_map_prior_matches_the_published_one() {
    let exposures = [45.0, 110.8, 114.7, 25.3, 23.7, 86.4, 36.7, 48.7, 25.4];
    let data: Vec<Events> = [14, 32, 29, 13, 22, 31, 18, 10, 10]
        .into_iter()
        .zip(exposures)
        .map(|(count, exposure)| Events::new(count, exposure))
        .collect();
    let map_prior = Hierarchy::new(
        &data,
        Some(Normal::new(0.0, 10.0)),
        ScalePrior::HalfNormal(0.5),
        None,
    )
    .unwrap()
    .fit()
    .unwrap()
    .new_cohort()
    .unwrap();
    let fitted = condense::<Gamma>(&*map_prior).unwrap();
    let published = Mixture::new(vec![
        (0.824, Gamma::new(7.97, 21.38)),
        (0.176, Gamma::new(2.31, 3.76)),
    ])
    .unwrap();
    assert!(fitted.is_near());
    for probability in [0.05, 0.25, 0.5, 0.75, 0.95] {
        assert_close(
            published.cdf(fitted.mixture.quantile(probability)),
            probability,
            0.02,
        );
    }
}
