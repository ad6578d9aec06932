//! A design's success probabilities, against enumeration and simulation of full analyses.

use borrowing_lab::math::{Beta, Distribution, Mixture, Normal, SeededRng};
use borrowing_lab::model::SuccessRule;
use borrowing_lab::model::design::{Borrowing, Design, Endpoint, Method};
use proptest::prelude::*;

use crate::support::*;

pub const METHODS: [Method; 6] = [
    Method::None,
    Method::Full,
    Method::Robust { w: 0.7 },
    Method::Power { a0: 0.4 },
    Method::Sam { delta: 0.2 },
    Method::Test { alpha: 0.2 },
];

pub fn create_rules(
    higher_is_better: bool,
    threshold: f64,
    second: Option<f64>,
) -> Vec<SuccessRule> {
    let criteria = [(threshold, 0.9)]
        .into_iter()
        .chain(second.map(|second| (second, 0.55)));
    criteria
        .map(|(threshold, certainty)| SuccessRule {
            threshold,
            higher_is_better,
            certainty,
        })
        .collect()
}

pub fn is_successful(design: &Design, results: [f64; 2]) -> bool {
    let effect = design.analyse(results).unwrap().effect;
    design.rules.iter().all(|rule| rule.succeeds(&effect))
}

fn compute_binomial_probability(n: u32, r: u32, rate: f64) -> f64 {
    (0..r)
        .map(|k| f64::from(n - k) / f64::from(k + 1))
        .product::<f64>()
        * rate.powi(r as i32)
        * (1.0 - rate).powi((n - r) as i32)
}

fn generate_shape() -> impl Strategy<Value = f64> {
    (-1.5..2.3).prop_map(|exponent| 10f64.powf(exponent))
}

proptest! {
    #![proptest_config(create_seeded_config(60))]

    #[test]
    fn responders_match_enumeration(
        shapes in prop::array::uniform8(generate_shape()), method in 0..6_usize, is_higher_better: bool,
        n in 1..14_u32, n_treated in prop::option::weighted(0.8, 1..20_u32),
        threshold in prop_oneof![Just(0.0), -0.3..0.4], second in prop::option::of(-0.3..0.5),
        truths in prop::array::uniform2(prop_oneof![1 => Just(0.0), 1 => Just(1.0), 8 => 0.0..1.0]),
    ) {
        let [first, other, weak, treated] = [0, 2, 4, 6].map(|index| Beta::new(shapes[index], shapes[index + 1]));
        let borrowing = Borrowing { history: Mixture::new(vec![(2.0, first), (1.0, other)]).unwrap(), weak };
        let rules = create_rules(is_higher_better, threshold, second);
        let design = Design { endpoint: Endpoint::Responders { borrowing, treated }, method: METHODS[method], rules, n_borrowing: n, n_treated };
        let m = n_treated.unwrap_or(0);
        let results = (0..=n).flat_map(|r| (0..=m).map(move |s| (r, s))).filter(|&(r, s)| is_successful(&design, [r.into(), s.into()]));
        let exact: f64 = results.map(|(r, s)| compute_binomial_probability(n, r, truths[0]) * compute_binomial_probability(m, s, truths[1])).sum();
        assert_close(design.compute_success_region([truths[0]; 2], [truths[1]; 2]).unwrap().compute_probability(truths), exact, 1e-10);
    }

    #[test]
    fn a_difference_of_rates_matches_direct_summation(
        r in 0..=300_u32, s in 0..=40_u32, difference in -0.9..0.9,
    ) {
        let flat = Beta::new(1.0, 1.0);
        let endpoint = Endpoint::Responders { borrowing: Borrowing { history: flat.into(), weak: flat }, treated: flat };
        let design = Design { endpoint, method: Method::None, rules: create_rules(true, 0.0, None), n_borrowing: 300, n_treated: Some(40) };
        let effect = design.analyse([r.into(), s.into()]).unwrap().effect;
        let control = integrate_on_fine_grid(0.0, 1.0, 100_000, |x| f64::from(r) * x.ln() + f64::from(300 - r) * (1.0 - x).ln());
        let treated = Beta::new(f64::from(s + 1), f64::from(41 - s));
        let reference_sf = |difference: f64| control.iter().filter(|node| node.1 > 1e-16).map(|(x, weight)| weight * treated.sf(x + difference)).sum::<f64>();
        assert_close(effect.sf(difference), reference_sf(difference), 1e-6);
        assert_close(reference_sf(effect.quantile(0.1)), 0.9, 1e-6);
    }
}

pub fn create_normal_design(
    method: Method,
    rules: Vec<SuccessRule>,
    n_treated: Option<u32>,
) -> Design {
    let history = Mixture::new(vec![
        (0.8, Normal::new(0.1, 0.08)),
        (0.2, Normal::new(0.0, 0.3)),
    ])
    .unwrap();
    let endpoint = Endpoint::Means {
        borrowing: Borrowing {
            history,
            weak: Normal::new(0.1, 1.0),
        },
        sigma: 1.0,
    };
    Design {
        endpoint,
        method,
        rules,
        n_borrowing: 15,
        n_treated,
    }
}

#[test]
fn means_match_simulation() {
    const TRIALS: u32 = 20_000;
    for (index, method) in METHODS.into_iter().enumerate() {
        for n_treated in [None, Some(40)] {
            let (sign, mut rng) = ([1.0, -1.0][index % 2], SeededRng::new(3, index));
            let design = create_normal_design(
                method,
                create_rules(sign > 0.0, 0.0, Some(0.15 * sign)),
                n_treated,
            );
            let truths = [0.4 * sign, 0.7 * sign];
            let mut simulate_trial = || {
                is_successful(
                    &design,
                    [
                        truths[0] + rng.normal() / 15f64.sqrt(),
                        truths[1] + rng.normal() / 40f64.sqrt(),
                    ],
                )
            };
            let simulated =
                (0..TRIALS).filter(|_| simulate_trial()).count() as f64 / f64::from(TRIALS);
            // Three standard errors of a proportion.
            assert_close(
                design
                    .compute_success_region([truths[0]; 2], [truths[1]; 2])
                    .unwrap()
                    .compute_probability(truths),
                simulated,
                0.0107,
            );
        }
    }
}

#[test]
fn two_arm_normal_designs_are_accurate_across_nonsmooth_decision_boundaries() {
    for (method, n_treated) in METHODS.into_iter().zip([40, 1000, 3, 40, 200, 40]) {
        let design =
            create_normal_design(method, create_rules(true, 0.0, Some(0.25)), Some(n_treated));
        let (control, treated) = (
            Normal::new(0.4, 15f64.sqrt().recip()),
            Normal::new(0.6, f64::from(n_treated).sqrt().recip()),
        );
        let find_critical_value = |y: f64| {
            (0..30)
                .fold((-8.0, 8.0), |(low, high), _| {
                    let middle = 0.5 * (low + high);
                    if is_successful(&design, [y, middle]) {
                        (low, middle)
                    } else {
                        (middle, high)
                    }
                })
                .0
        };
        let nodes = integrate_on_fine_grid(-1.3, 2.1, 4000, |y| control.ln_density(y));
        let exact: f64 = nodes
            .iter()
            .map(|&(y, weight)| weight * treated.sf(find_critical_value(y)))
            .sum();
        // The midpoint rule locates a discontinuity only to within half a grid step.
        let tolerance = if matches!(method, Method::Test { .. }) {
            3e-4
        } else {
            1e-6
        };
        assert_close(
            design
                .compute_success_region([0.4; 2], [0.6; 2])
                .unwrap()
                .compute_probability([0.4, 0.6]),
            exact,
            tolerance,
        );
    }
}
