//! One estimate under one prior.

use borrowing_lab::math::{Distribution, Mixture, Normal};
use borrowing_lab::model::Prior;
use borrowing_lab::model::commensurate::Link;
use proptest::prelude::*;

use crate::support::*;

fn generate_log_uniform(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (low..high).prop_map(|exponent| 10f64.powf(exponent))
}

/// Checks θ's posterior against a fine grid in log κ.
fn check_link(
    link: Link,
    reference: Normal,
    data: Normal,
    range: (f64, f64),
    ln_prior: impl Fn(f64) -> f64,
) {
    let prior = |ln_kappa: f64| reference.convolve_with_noise((-0.5 * ln_kappa).exp());
    let nodes = integrate_on_fine_grid(range.0, range.1, 200_000, |ln_kappa| {
        ln_prior(ln_kappa) + ln_kappa + prior(ln_kappa).ln_evidence(data)
    });
    let exact = Mixture::new(
        nodes
            .into_iter()
            .filter(|node| node.1 > 1e-30)
            .map(|(ln_kappa, weight)| (weight, prior(ln_kappa).update(data)))
            .collect(),
    )
    .unwrap();
    let posterior = link
        .prior(reference)
        .unwrap()
        .update(data)
        .unwrap()
        .distribution;
    assert_close(posterior.mean(), exact.mean(), 1e-6 * exact.sd());
    assert_close(posterior.sd(), exact.sd(), 1e-6 * exact.sd());
    for probability in [0.025, 0.5, 0.975] {
        assert_close(
            exact.cdf(posterior.quantile(probability)),
            probability,
            4e-7,
        );
    }
}

proptest! {
    #![proptest_config(create_seeded_config(20))]

    #[test]
    fn a_gamma_link_matches_brute_force(shape in generate_log_uniform(-3.0, 3.0), rate in generate_log_uniform(-3.0, 3.0), z in generate_log_uniform(-1.0, 3.0), s in generate_log_uniform(-3.0, 2.0), se in prop_oneof![Just(0.0), generate_log_uniform(-3.0, 0.0)]) {
        check_link(Link::Gamma { shape, rate }, Normal::new(0.0, se), Normal::new(z * s, s), (-90.0, 16.0), |ln_kappa| (shape - 1.0) * ln_kappa - rate * ln_kappa.exp());
    }

    #[test]
    fn a_slab_matches_brute_force(low in generate_log_uniform(-4.0, 1.0), ratio in generate_log_uniform(0.1, 5.0), z in generate_log_uniform(-1.0, 1.3), s in generate_log_uniform(-2.0, 0.0)) {
        let link = Link::SpikeSlab { spike: 1.0, p_spike: 0.0, low, high: low * ratio };
        check_link(link, Normal::new(0.0, 0.0), Normal::new(z * s, s), (low.ln(), (low * ratio).ln()), |_| 0.0);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(500))]

    #[test]
    fn quantiles_invert_the_distribution(components in prop::collection::vec((0.01..1.0, -50.0..50.0, prop_oneof![1 => Just(0.0), 5 => generate_log_uniform(-4.0, 6.0)]), 1..9), probability in 0.0005..0.9995) {
        let total: f64 = components.iter().map(|component| component.0).sum();
        let mixture = Mixture::new(components.iter().map(|&(weight, mean, sd)| (weight / total, Normal::new(mean, sd))).collect()).unwrap();
        let x = mixture.quantile(probability);
        prop_assert!(mixture.cdf(x) <= probability + 1e-8 && 1.0 - mixture.sf(x) >= probability - 1e-8);
    }

    #[test]
    fn sequential_updates_equal_one_joint_update(first in -3.0..3.0, second in -3.0..3.0, w in 0.0..1.0) {
        let prior = Prior::from(Normal::new(0.1, 0.2)).robust(w, Normal::new(0.0, 2.0)).unwrap();
        let (first, second) = (Normal::new(first, 0.5), Normal::new(second, 0.8));
        let sequential = Prior::from(&prior.update(first).unwrap().distribution).update(second).unwrap().distribution;
        assert_close(sequential.mean(), prior.update(first.update(second)).unwrap().distribution.mean(), 1e-12);
    }
}

#[test]
fn the_prior_sd_is_infinite_only_for_heavy_tails() {
    let sd = |link: Link| {
        link.prior(Normal::new(0.0, 0.0))
            .unwrap()
            .distribution(0.0, borrowing_lab::math::Precision::EXACT)
            .unwrap()
            .unwrap()
            .sd()
    };
    assert_close(
        sd(Link::Gamma {
            shape: 5.0,
            rate: 1.0,
        }),
        0.5,
        1e-7,
    );
    assert_eq!(
        sd(Link::Gamma {
            shape: 1.0,
            rate: 1.0
        }),
        f64::INFINITY
    );
    let heavy_tailed = borrowing_lab::model::ScalePrior::HalfCauchy(1.0);
    assert_eq!(
        borrowing_lab::model::compute_prior_predictive(Normal::new(0.0, 1.0), heavy_tailed)
            .unwrap()
            .sd(),
        f64::INFINITY
    );
}
