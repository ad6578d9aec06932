//! The normal hierarchy, against brute force and against its own identities.

use borrowing_lab::math::SeededRng;
use borrowing_lab::math::studentised_quantiles;
use borrowing_lab::math::{Distribution, Level, Mixture, Normal, mean, sorted};
use borrowing_lab::model::hierarchy::{Hierarchy, Trend};
use borrowing_lab::model::{Prior, ScalePrior};
use proptest::prelude::*;

use crate::support::*;

#[derive(Clone, Debug)]
struct Case {
    estimates: Vec<Normal>,
    x: Vec<f64>,
    mu: Option<Normal>,
    tau: ScalePrior,
    slope_sd: Option<f64>,
}

impl Case {
    fn create_model(&self) -> Hierarchy {
        Hierarchy::new(
            &self.estimates,
            self.mu,
            self.tau,
            self.slope_sd.map(|slope_sd| Trend {
                x: &self.x,
                slope_sd,
            }),
        )
        .unwrap()
    }

    /// Solves the conjugate regression given `tau`. Returns the log marginal likelihood and the
    /// conditional posteriors of μ and the first cohort.
    fn condition_on_tau(&self, tau: f64) -> (f64, Normal, Normal) {
        let mu = self
            .mu
            .map_or(Normal::new(0.0, 1e20), |mu| mu.convolve_with_noise(1e-10));
        let slope_precision = self.slope_sd.unwrap_or(1e-30).powi(-2);
        let x = |row: usize| self.slope_sd.map_or(0.0, |_| self.x[row] - mean(&self.x));
        let rows: Vec<_> = self
            .estimates
            .iter()
            .enumerate()
            .map(|(row, estimate)| {
                (
                    estimate.mean - mu.mean,
                    x(row),
                    1.0 / estimate.convolve_with_noise(tau).variance(),
                )
            })
            .collect();
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            rows.iter()
                .map(|&(y, x, weight)| weight * term(y, x))
                .sum::<f64>()
        };
        let (a, b, c) = (
            sum(&|_, _| 1.0) + 1.0 / mu.variance(),
            sum(&|_, x| x),
            sum(&|_, x| x * x) + slope_precision,
        );
        let (p, q, determinant) = (sum(&|y, _| y), sum(&|y, x| x * y), a * c - b * b);
        let (intercept, slope) = ((c * p - b * q) / determinant, (a * q - b * p) / determinant);
        let penalized_rss = sum(&|y, x| (y - intercept - slope * x).powi(2))
            + intercept * intercept / mu.variance()
            + slope * slope * slope_precision;
        let ln_likelihood = 0.5
            * (rows.iter().map(|row| row.2.ln()).sum::<f64>() - determinant.ln() - penalized_rss);
        let (estimate, fitted, fitted_variance) = (
            self.estimates[0],
            mu.mean + intercept + slope * x(0),
            (c - 2.0 * b * x(0) + a * x(0).powi(2)) / determinant,
        );
        let shrinkage = estimate.variance() * rows[0].2;
        let first_cohort = Normal::new(
            estimate.mean + shrinkage * (fitted - estimate.mean),
            (shrinkage * (tau * tau + shrinkage * fitted_variance)).sqrt(),
        );
        (
            ln_likelihood,
            Normal::new(mu.mean + intercept, (c / determinant).sqrt()),
            first_cohort,
        )
    }

    /// Computes the posterior of τ on a fine grid in log τ.
    fn compute_exact_posterior(&self) -> Vec<(f64, f64)> {
        let ln_max_tau = if let ScalePrior::Uniform(upper_bound) = self.tau {
            upper_bound.ln()
        } else {
            32.0
        };
        // Squaring `t` concentrates the nodes near a uniform prior's upper bound.
        let tau = |t: f64| (ln_max_tau - t * t).exp();
        let nodes = integrate_on_fine_grid(0.0, (ln_max_tau + 30.0).sqrt(), 40_000, |t| {
            (t * tau(t) * self.tau.density(tau(t))).ln() + self.condition_on_tau(tau(t)).0
        });
        nodes
            .into_iter()
            .map(|(t, weight)| (tau(t), weight))
            .filter(|node| node.1 > 0.0)
            .collect()
    }
}

fn generate_cases() -> impl Strategy<Value = Case> {
    let row = (-1.0..1.0, -2.0..0.5, 0.0..10.0);
    let mu = prop_oneof![
        Just(None),
        Just(Some(Normal::new(0.3, 0.0))),
        Just(Some(Normal::new(0.0, 1.0))),
        Just(Some(Normal::new(2.0, 0.02)))
    ];
    (
        prop::collection::vec(row, 1..12),
        -1.0..0.7,
        mu,
        0..3_usize,
        -1.3..2.0,
        prop::option::of(0.01..3.0),
    )
        .prop_map(|(rows, log_spread, mu, family, scale, slope_sd)| Case {
            estimates: rows
                .iter()
                .map(|&(est, se, _): &(f64, f64, f64)| {
                    Normal::new(est * 10f64.powf(log_spread), 10f64.powf(se))
                })
                .collect(),
            x: rows.iter().map(|row| row.2).collect(),
            mu,
            tau: [
                ScalePrior::HalfNormal,
                ScalePrior::HalfCauchy,
                ScalePrior::Uniform,
            ][family](10f64.powf(scale)),
            slope_sd,
        })
}

fn check_against_brute_force(case: &Case) {
    let model = case.create_model();
    let (fit, nodes) = (model.fit().unwrap(), case.compute_exact_posterior());
    let exact = |quantity: &dyn Fn(f64) -> Normal| {
        Mixture::new(
            nodes
                .iter()
                .map(|&(tau, weight)| (weight, quantity(tau)))
                .collect(),
        )
        .unwrap()
    };
    for (actual, exact) in [
        (
            fit.cohort(0).unwrap(),
            exact(&|tau| case.condition_on_tau(tau).2),
        ),
        (
            fit.new_cohort().unwrap(),
            exact(&|tau| case.condition_on_tau(tau).1.convolve_with_noise(tau)),
        ),
    ] {
        if actual.sd().is_finite() {
            assert_close(actual.mean(), exact.mean(), 1e-6 * exact.sd());
            assert_close(actual.sd(), exact.sd(), 2e-6 * exact.sd());
        }
        for probability in [0.025, 0.5, 0.975] {
            assert_close(exact.cdf(actual.quantile(probability)), probability, 4e-7);
        }
    }
    let median = fit.tau(Level::USUAL).median;
    let max_weight = nodes.iter().map(|node| node.1).fold(0.0, f64::max);
    assert_close(
        nodes
            .iter()
            .filter(|node| node.0 < median)
            .map(|node| node.1)
            .sum(),
        0.5,
        max_weight,
    );
}

proptest! {
    #![proptest_config(create_seeded_config(60))]

    #[test]
    fn quadrature_matches_brute_force(case in generate_cases()) {
        check_against_brute_force(&case);
    }

    #[test]
    fn the_posterior_is_equivariant_under_scaling_and_shifting(case in generate_cases(), log_scale in -4.0..4.0, offset in -1e5..1e5) {
        let (unit, shift) = (10f64.powf(log_scale), offset * 10f64.powf(log_scale.min(0.0)));
        let convert = |normal: Normal| Normal::new(normal.mean * unit + shift, normal.sd * unit);
        let transformed = Case {
            estimates: case.estimates.iter().copied().map(convert).collect(),
            x: case.x.iter().map(|x| x + offset).collect(),
            mu: case.mu.map(convert),
            tau: case.tau.with_scale_factor(unit),
            slope_sd: case.slope_sd.map(|sd| sd * unit),
        };
        let (model, transformed) = (case.create_model(), transformed.create_model());
        let (fit, transformed) = (model.fit().unwrap(), transformed.fit().unwrap());
        assert_close((transformed.cohort(0).unwrap().quantile(0.975) - shift) / unit, fit.cohort(0).unwrap().quantile(0.975), 1e-6 * fit.cohort(0).unwrap().sd());
        assert_close(transformed.tau(Level::USUAL).upper / unit / fit.tau(Level::USUAL).upper, 1.0, 1e-6);
    }

    #[test]
    fn updating_the_leave_one_out_prior_gives_the_joint_posterior(case in generate_cases()) {
        let model = case.create_model();
        let (row, joint) = (model.cohort_count() - 1, model.fit().unwrap());
        prop_assume!(row > 0);
        let predictive_prior = model.without(row).unwrap().fit().unwrap().cohort(row).unwrap();
        let posterior = Prior::from(predictive_prior.as_normals().unwrap()).update(case.estimates[row]).unwrap().distribution;
        // The leave-one-out τ grid does not cover the posterior under a prior-data conflict.
        prop_assume!((0.001..0.999).contains(&predictive_prior.cdf(case.estimates[row].mean)));
        assert_close(posterior.quantile(0.1), joint.cohort(row).unwrap().quantile(0.1), 1e-5 * posterior.sd());
    }

    #[test]
    fn leaving_one_out_equals_a_refit(case in generate_cases().prop_filter("two rows", |case| case.estimates.len() > 1)) {
        let case = Case { slope_sd: None, ..case };
        let rest = Case { estimates: case.estimates[..case.estimates.len() - 1].into(), ..case.clone() }.create_model();
        let refit = rest.fit().unwrap().cohort(0).unwrap();
        assert_close(case.create_model().without(case.estimates.len() - 1).unwrap().fit().unwrap().cohort(0).unwrap().mean(), refit.mean(), 1e-6 * refit.sd());
    }

    #[test]
    fn the_population_mean_matches_brute_force(obs in prop::collection::vec(-1.0..1.0, 1..9), s0 in -2.0..0.5, scale in 0.1..3.0) {
        let estimates = obs.iter().map(|&obs| Normal::new(obs, 0.3)).collect();
        let case = Case { estimates, x: Vec::new(), mu: Some(Normal::new(0.0, 10f64.powf(s0))), tau: ScalePrior::HalfNormal(scale), slope_sd: None };
        let model = case.create_model();
        let nodes = integrate_on_fine_grid(0.0, 8.0 * scale + 2.0, 60_000, |tau| case.tau.density(tau).ln() + case.condition_on_tau(tau).0);
        let reference_cdf = |x: f64| nodes.iter().map(|&(tau, weight)| weight * case.condition_on_tau(tau).1.cdf(x - 0.5 * tau * tau)).sum();
        let interval = model.fit().unwrap().ln_population_mean(Level::USUAL).unwrap();
        assert_close(reference_cdf(interval.median), 0.5, 3e-7);
        assert_close(reference_cdf(interval.upper), 0.975, 1e-7);
    }
}

#[test]
fn two_modes_in_tau_are_both_found() {
    // Three precise, equal estimates give a mode near τ = 0, and the outlier gives a second mode.
    let estimates = [(0.0, 0.01), (0.0, 0.01), (0.0, 0.01), (7.0, 1.0)]
        .map(|(est, se)| Normal::new(est, se))
        .into();
    let case = Case {
        estimates,
        x: Vec::new(),
        mu: None,
        tau: ScalePrior::HalfCauchy(0.002),
        slope_sd: None,
    };
    let tau = case.create_model().fit().unwrap().tau(Level::USUAL);
    assert!(tau.lower < 0.01 && tau.upper > 2.0, "{tau:?}");
    check_against_brute_force(&case);
}

#[test]
fn a_concentrated_tau_posterior_from_1000_cohorts_matches_brute_force() {
    let mut rng = SeededRng::new(3, 0);
    let estimates = (0..1000)
        .map(|_| Normal::new(0.3 * rng.normal(), 0.01))
        .collect();
    let case = Case {
        estimates,
        x: Vec::new(),
        mu: None,
        tau: ScalePrior::HalfNormal(1.0),
        slope_sd: None,
    };
    let model = case.create_model();
    let nodes = integrate_on_fine_grid(0.2, 0.4, 400, |tau| {
        case.tau.density(tau).ln() + case.condition_on_tau(tau).0
    });
    let exact: f64 = nodes
        .iter()
        .map(|&(tau, weight)| {
            weight
                * case
                    .condition_on_tau(tau)
                    .1
                    .convolve_with_noise(tau)
                    .variance()
        })
        .sum();
    assert_close(
        model.fit().unwrap().new_cohort().unwrap().sd(),
        exact.sqrt(),
        1e-8,
    );
}

#[test]
fn intervals_have_nominal_coverage_under_the_model() {
    const TRIALS: usize = 4000;
    let mut covered = [0.0; 3];
    for trial in 0..TRIALS {
        let mut rng = SeededRng::new(11, trial);
        let (mu, tau) = (rng.normal(), 0.5 * rng.normal().abs());
        let thetas: Vec<f64> = (0..5).map(|_| mu + tau * rng.normal()).collect();
        let estimates: Vec<_> = thetas
            .iter()
            .zip([0.4, 0.3, 0.2, 0.1, 0.1])
            .map(|(theta, se)| Normal::new(theta + se * rng.normal(), se))
            .collect();
        let model = Hierarchy::new(
            &estimates,
            Some(Normal::new(0.0, 1.0)),
            ScalePrior::HalfNormal(0.5),
            None,
        )
        .unwrap();
        let fit = model.fit().unwrap();
        for (count, (interval, truth)) in covered.iter_mut().zip([
            (fit.cohort(0).unwrap().interval(Level::USUAL), thetas[0]),
            (fit.mu().unwrap().interval(Level::USUAL), mu),
            (fit.tau(Level::USUAL), tau),
        ]) {
            *count += f64::from(interval.lower < truth && truth < interval.upper);
        }
    }
    // Three standard errors of a proportion.
    covered
        .iter()
        .for_each(|count| assert_close(count / TRIALS as f64, 0.95, 0.0104));
}

#[test]
fn the_qq_envelope_has_nominal_coverage_at_every_rank() {
    const TRIALS: usize = 20_000;
    for count in [5, 8, 40] {
        let bands: Vec<_> = (0..count)
            .map(|rank| studentised_quantiles(rank, count, [0.025, 0.975]).unwrap())
            .collect();
        let mut covered = vec![0.0; count];
        for trial in 0..TRIALS {
            let mut rng = SeededRng::new(5, trial);
            let sample = sorted(&(0..count).map(|_| rng.normal()).collect::<Vec<_>>());
            let (centre, sd) = (
                mean(&sample),
                borrowing_lab::math::sample_sd(&sample).unwrap(),
            );
            for (rank, [lower, upper]) in bands.iter().enumerate() {
                covered[rank] +=
                    f64::from((*lower..*upper).contains(&((sample[rank] - centre) / sd)))
                        / TRIALS as f64;
            }
        }
        covered
            .into_iter()
            .for_each(|coverage| assert_close(coverage, 0.95, 0.007));
    }
}

#[test]
fn the_moment_estimate_of_tau_allows_for_the_covariate() {
    let estimates = [1.0, -1.0, 1.0, -1.0].map(|est| Normal::new(est, 0.1));
    let trend = Trend {
        x: &[1.0, 2.0, 3.0, 4.0],
        slope_sd: 1.0,
    };
    let model = Hierarchy::new(&estimates, None, ScalePrior::HalfNormal(0.5), Some(trend)).unwrap();
    assert_close(model.estimate_tau_by_moments(), 1.59f64.sqrt(), 1e-9);
}
