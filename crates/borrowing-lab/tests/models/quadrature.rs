//! The hierarchy under likelihoods that are not normal.

use std::cell::Cell;
use std::sync::Arc;

use borrowing_lab::Error;
use borrowing_lab::math::{
    Beta, Distribution, Level, Mixture, Normal, SeededRng, condense, logistic,
};
use borrowing_lab::model::hierarchy::{Exnex, Hierarchy, Trend};
use borrowing_lab::model::kinetics::{Dose, Kinetics, Sample, Subject};
use borrowing_lab::model::{Events, Likelihood, Responders, ScalePrior};
use proptest::prelude::*;

use crate::support::*;

/// Checks the first cohort and μ against direct sums over μ and θ. `ln_likelihoods` are independent
/// implementations of the log likelihoods of `data`.
fn assert_matches_direct_sums(
    data: Vec<Arc<dyn Likelihood>>,
    ln_likelihoods: &[Box<dyn Fn(f64) -> f64>],
    mu_sd: f64,
    tau: f64,
) {
    let fit = Hierarchy::from_likelihoods(
        data,
        Some(Normal::new(0.0, mu_sd)),
        ScalePrior::Fixed(tau),
        None,
    )
    .unwrap()
    .fit()
    .unwrap();
    let thetas: Vec<f64> = (-1200..1200).map(|step| f64::from(step) * 0.0125).collect();
    let tables: Vec<Vec<f64>> = ln_likelihoods
        .iter()
        .map(|ln_likelihood| thetas.iter().map(|&theta| ln_likelihood(theta)).collect())
        .collect();
    let condition_on_mu = |table: &[f64], mu: f64| {
        let terms: Vec<f64> = table
            .iter()
            .zip(&thetas)
            .map(|(ln_value, theta)| ln_value - 0.5 * ((theta - mu) / tau).powi(2))
            .collect();
        let max_term = terms.iter().copied().fold(f64::MIN, f64::max);
        let [total, first_moment, second_moment] = [0, 1, 2].map(|power| {
            terms
                .iter()
                .zip(&thetas)
                .map(|(term, theta)| (term - max_term).exp() * theta.powi(power))
                .sum::<f64>()
        });
        (
            max_term + total.ln(),
            first_moment / total,
            second_moment / total,
        )
    };
    let nodes = integrate_on_fine_grid(-10.0, 10.0, 400, |mu| {
        -0.5 * (mu / mu_sd).powi(2)
            + tables
                .iter()
                .map(|table| condition_on_mu(table, mu).0)
                .sum::<f64>()
    });
    let (first_moment, second_moment) = nodes
        .iter()
        .map(|&(mu, weight)| (weight, condition_on_mu(&tables[0], mu)))
        .fold((0.0, 0.0), |sums, (weight, conditional)| {
            (
                sums.0 + weight * conditional.1,
                sums.1 + weight * conditional.2,
            )
        });
    assert_close(
        fit.mu().unwrap().mean(),
        nodes.iter().map(|(mu, weight)| mu * weight).sum(),
        1e-4,
    );
    assert_close(fit.cohort(0).unwrap().mean(), first_moment, 1e-4);
    assert_close(
        fit.cohort(0).unwrap().sd(),
        (second_moment - first_moment * first_moment).sqrt(),
        1e-4,
    );
}

type Row = (Arc<dyn Likelihood>, Box<dyn Fn(f64) -> f64>);

fn create_row(kind: usize, size: u32, fraction: f64) -> Row {
    let (n, count) = (f64::from(size), (fraction * f64::from(size)).round());
    match kind {
        0 => (
            Arc::new(Responders::new(count as u32, size)),
            Box::new(move |theta| count * theta - n * theta.exp().ln_1p()),
        ),
        1 => (
            Arc::new(Events::new(count as u32, n)),
            Box::new(move |theta| count * theta - n * theta.exp()),
        ),
        _ => {
            let drug = Kinetics {
                clearance: 10.0,
                volume: 40.0,
                omega_v: 0.0,
                sigma: 0.3,
                ka: None,
                exponent: 0.75,
            };
            let time = 0.2 * n;
            let ln_observed = 2.5f64.ln() - 0.25 * time + fraction - 0.6;
            let ln_likelihood = move |eta: f64| {
                -0.5 * ((ln_observed - 2.5f64.ln() + 0.25 * eta.exp() * time) / 0.3).powi(2)
            };
            let subject = Subject::new(
                &[Dose::bolus(0.0, 100.0)],
                &[Sample::new(time, ln_observed.exp())],
                1.0,
            );
            (
                drug.likelihood(&subject.unwrap()).unwrap(),
                Box::new(ln_likelihood),
            )
        }
    }
}

fn generate_fraction() -> impl Strategy<Value = f64> {
    prop_oneof![1 => Just(0.0), 1 => Just(1.0), 3 => 0.0..1.0]
}

proptest! {
    #![proptest_config(create_seeded_config(24))]

    #[test]
    fn each_likelihood_matches_direct_sums(
        kind in 0..3_usize, rows in prop::collection::vec((1..60_u32, generate_fraction()), 1..5),
        mu_sd in 0.2..1.5, tau in 0.1..1.5,
    ) {
        let (data, ln_likelihoods): (Vec<_>, Vec<_>) = rows.into_iter().map(|(size, fraction)| create_row(kind, size, fraction)).unzip();
        assert_matches_direct_sums(data, &ln_likelihoods, mu_sd, tau);
    }
}

fn generate_tau_prior() -> impl Strategy<Value = ScalePrior> {
    let families = [
        ScalePrior::HalfNormal,
        ScalePrior::HalfCauchy,
        ScalePrior::Uniform,
        ScalePrior::Fixed,
    ];
    (0..4_usize, -1.7..0.7_f64)
        .prop_map(move |(family, exponent)| families[family](10f64.powf(exponent)))
}

proptest! {
    #![proptest_config(create_seeded_config(400))]

    /// A negligible probability of non-exchangeability forces normal estimates through the
    /// quadrature solver.
    #[test]
    fn quadrature_matches_the_conjugate_solver_on_normal_estimates(
        rows in prop::collection::vec((-1.0..1.0, -1.0..0.3), 1..12), mu_sd in 0.3..3.0, tau in generate_tau_prior(),
        has_trend in prop::bool::weighted(0.2),
    ) {
        let estimates: Vec<Normal> = rows.iter().map(|&(est, se)| Normal::new(0.5 * est, 10f64.powf(se))).collect();
        let x: Vec<f64> = (0..rows.len()).map(|row| (row % 4) as f64).collect();
        let trend = has_trend.then_some(Trend { x: &x, slope_sd: 0.5 });
        let model = Hierarchy::new(&estimates, Some(Normal::new(0.0, mu_sd)), tau, trend).unwrap();
        let exnex = Exnex { p_ex: 1.0 - 1e-16, nex_prior: Normal::new(0.0, 1e9) };
        let [exact, actual] = [model.clone(), model.with_exnex(Some(exnex)).unwrap()].map(|model| {
            let fit = model.fit().unwrap();
            [fit.cohort(0), fit.mu(), fit.new_cohort()].map(|theta| theta.unwrap().interval(Level::USUAL)).into_iter().chain([fit.tau(Level::USUAL)])
        });
        for (exact, actual) in exact.zip(actual) {
            for (exact, actual) in [(exact.lower, actual.lower), (exact.median, actual.median), (exact.upper, actual.upper)] {
                assert_close(actual, exact, 1e-4 * (exact.abs() + 1.0));
            }
        }
    }

    #[test]
    fn any_table_of_counts_gives_ordered_intervals(
        kind in 0..2_usize, rows in prop::collection::vec((0.0..6.0_f64, generate_fraction()), 1..7),
        mu_sd in prop_oneof![1 => Just(0.0), 5 => 0.05..20.0], tau in generate_tau_prior(),
        p_ex in prop_oneof![3 => Just(1.0), 1 => 0.0..1.0], has_trend in prop::bool::weighted(0.1),
    ) {
        let data = rows.iter().map(|&(log_size, fraction)| create_row(kind, 10f64.powf(log_size) as u32, fraction).0).collect();
        let x: Vec<f64> = (0..rows.len()).map(|row| row as f64).collect();
        let model = Hierarchy::from_likelihoods(data, Some(Normal::new(0.0, mu_sd)), tau, has_trend.then_some(Trend { x: &x, slope_sd: 1.0 })).unwrap();
        let model = model.with_exnex(Some(Exnex { p_ex, nex_prior: Normal::new(0.0, 2.0) })).unwrap();
        let check_fit = || -> borrowing_lab::Result<()> {
            let fit = model.fit()?;
            for theta in [fit.cohort(0), fit.mu(), fit.new_cohort(), model.without(0)?.fit()?.cohort(0)] {
                let interval = theta?.interval(Level::USUAL);
                assert!(interval.lower <= interval.median && interval.median <= interval.upper && interval.upper.is_finite());
            }
            fit.compute_diagnostics(0, None).map(drop)
        };
        // The documented case in which a fit stops at its work limit.
        let may_reach_work_limit = has_trend && p_ex < 1.0 && rows.iter().any(|row| row.0 > 4.0);
        let result = check_fit();
        prop_assert!(result.is_ok() || may_reach_work_limit && result == Err(borrowing_lab::Error::NoConvergence("the slope")), "{result:?}");
    }
}

#[test]
fn a_million_patients_agree_with_their_normal_limit() {
    let counts = [200_000, 230_000, 180_000].map(|r| Responders::new(r, 1_000_000));
    let (mu, tau) = (Some(Normal::new(0.0, 2.0)), ScalePrior::HalfNormal(1.0));
    let limit = Hierarchy::new(
        &counts.map(|data| data.find_best_fit().unwrap()),
        mu,
        tau,
        None,
    )
    .unwrap()
    .fit()
    .unwrap();
    let fit = Hierarchy::new(&counts, mu, tau, None)
        .unwrap()
        .fit()
        .unwrap();
    assert_close(
        fit.cohort(1).unwrap().quantile(0.975),
        limit.cohort(1).unwrap().quantile(0.975),
        1e-5,
    );
    assert_close(
        fit.new_cohort().unwrap().quantile(0.025),
        limit.new_cohort().unwrap().quantile(0.025),
        2e-4,
    );
}

#[test]
fn intervals_have_nominal_coverage_under_the_model() {
    const TRIALS: usize = 2000;
    let mut covered = [0.0; 3];
    for trial in 0..TRIALS {
        let mut rng = SeededRng::new(13, trial);
        let (mu, tau) = (-1.5 + rng.normal(), rng.normal().abs());
        let thetas: Vec<f64> = (0..4).map(|_| mu + tau * rng.normal()).collect();
        let cohort = |(&theta, n): (&f64, u32)| {
            Responders::new(
                (0..n).filter(|_| rng.uniform() < logistic(theta)).count() as u32,
                n,
            )
        };
        let data: Vec<_> = thetas.iter().zip([3, 8, 20, 50]).map(cohort).collect();
        let fit = Hierarchy::new(
            &data,
            Some(Normal::new(-1.5, 1.0)),
            ScalePrior::HalfNormal(1.0),
            None,
        )
        .unwrap()
        .fit()
        .unwrap();
        let intervals = [
            fit.cohort(0).unwrap().interval(Level::USUAL),
            fit.mu().unwrap().interval(Level::USUAL),
            fit.tau(Level::USUAL),
        ];
        for ((count, interval), truth) in
            covered.iter_mut().zip(intervals).zip([thetas[0], mu, tau])
        {
            *count += f64::from(interval.lower < truth && truth < interval.upper);
        }
    }
    // Three standard errors of a proportion.
    covered
        .iter()
        .for_each(|count| assert_close(count / TRIALS as f64, 0.95, 0.0147));
}

#[test]
fn no_pooling_intervals_match_the_exact_confidence_limits() {
    let upper = |data: &dyn Likelihood| {
        data.compute_unpooled_interval(Level::USUAL)
            .unwrap()
            .unwrap()
            .upper
    };
    assert_close(
        logistic(upper(&Responders::new(0, 13))),
        1.0 - 0.025f64.powf(1.0 / 13.0),
        1e-5,
    );
    assert_close(
        upper(&Events::new(0, 4.0)).exp(),
        -0.025f64.ln() / 4.0,
        1e-4,
    );
}

#[test]
fn an_interrupted_fit_equals_an_uninterrupted_fit() {
    let data: Vec<_> = (0..60).map(|row| Responders::new(row % 7, 20)).collect();
    let model = || {
        Hierarchy::new(
            &data,
            Some(Normal::new(0.0, 2.0)),
            ScalePrior::HalfNormal(1.0),
            None,
        )
        .unwrap()
    };
    let cancelled_model = model();
    for poll_limit in [0, 3, 10] {
        let poll_count = Cell::new(0);
        let is_cancelled = move || poll_count.replace(poll_count.get() + 1) >= poll_limit;
        assert_eq!(
            borrowing_lab::monitor::run_monitored(is_cancelled, || cancelled_model.fit()).err(),
            Some(Error::Cancelled)
        );
    }
    let fit = cancelled_model.fit().unwrap();
    assert_eq!(
        fit.cohort(0).unwrap().mean(),
        model().fit().unwrap().cohort(0).unwrap().mean()
    );
}

#[test]
fn reusing_cached_tables_preserves_the_posterior() {
    let model = |first: u32, count: usize| {
        let data = [(first, 20), (4, 25), (9, 31), (0, 8)].map(|(r, n)| Responders::new(r, n));
        Hierarchy::new(
            &data[..count],
            Some(Normal::new(0.0, 2.0)),
            ScalePrior::HalfNormal(1.0),
            None,
        )
        .unwrap()
    };
    let summarise = |model: &Hierarchy| {
        model
            .fit()
            .unwrap()
            .cohort(1)
            .unwrap()
            .summary(Level::USUAL)
    };
    let mut previous_model = model(3, 3);
    for (first, count) in [(3, 3), (7, 3), (7, 4), (7, 4), (0, 2)] {
        previous_model = model(first, count).with_cache_from(&previous_model);
        assert_eq!(summarise(&previous_model), summarise(&model(first, count)));
    }
}

#[test]
fn beta_ess_is_the_shape_sum_and_a_fitted_mixture_matches_the_predictive_cdf() {
    assert_close(
        Mixture::from(Beta::new(0.3, 40.0))
            .effective_sample_size()
            .unwrap()
            .unwrap(),
        40.3,
        1e-9,
    );
    let rare = Mixture::new(vec![
        (0.5, Beta::new(0.3, 40.0)),
        (0.5, Beta::new(0.8, 9.0)),
    ])
    .unwrap();
    assert_eq!(rare.effective_sample_size(), Ok(None));
    let data = [(3, 30), (9, 41), (14, 52), (2, 19)].map(|(r, n)| Responders::new(r, n));
    let fit = Hierarchy::new(
        &data,
        Some(Normal::new(0.0, 2.0)),
        ScalePrior::HalfNormal(1.0),
        None,
    )
    .unwrap()
    .fit()
    .unwrap();
    let exact = fit.new_cohort().unwrap();
    let fitted = condense::<Beta>(&*exact).unwrap().mixture;
    (1..100)
        .map(|step| f64::from(step) / 100.0)
        .for_each(|probability| {
            assert_close(
                fitted.cdf(logistic(exact.quantile(probability))),
                probability,
                0.003,
            )
        });
}
