//! EXNEX with a trend, which normal estimates solve by enumeration.

use borrowing_lab::math::{Interval, Level, Normal};
use borrowing_lab::model::hierarchy::{Exnex, Fit, Hierarchy, Trend};
use borrowing_lab::model::{Likelihood, ScalePrior};

use crate::support::*;

const MU_PRIOR: Normal = Normal::new(0.0, 1.0);
const NEX_PRIOR: Normal = Normal::new(0.2, 2.0);
const P_EX: f64 = 0.6;

fn create_model(
    estimates: &[Normal],
    x: &[f64],
    slope_sd: f64,
    tau_prior: ScalePrior,
) -> Hierarchy {
    let model = Hierarchy::new(
        estimates,
        Some(MU_PRIOR),
        tau_prior,
        Some(Trend { x, slope_sd }),
    );
    model
        .unwrap()
        .with_exnex(Some(Exnex {
            p_ex: P_EX,
            nex_prior: NEX_PRIOR,
        }))
        .unwrap()
}

#[test]
fn matches_a_direct_sum_over_the_intercept_the_slope_and_tau() {
    let estimates =
        [(0.4, 0.25), (0.15, 0.2), (1.6, 0.3), (-0.1, 0.2)].map(|(y, se)| Normal::new(y, se));
    let x = [-1.5, -0.5, 0.5, 1.5];
    let (mut total, mut sums) = (0.0, [0.0; 4]);
    let list_nodes = |prior: Normal, count| {
        integrate_on_fine_grid(-6.0 * prior.sd, 6.0 * prior.sd, count, move |value| {
            prior.ln_density(value)
        })
    };
    let (intercepts, slopes) = (
        list_nodes(MU_PRIOR, 160),
        list_nodes(Normal::new(0.0, 0.5), 160),
    );
    for (tau, tau_weight) in list_nodes(Normal::new(0.0, 0.5), 80) {
        for (&(mu, mu_weight), &(slope, slope_weight)) in intercepts
            .iter()
            .flat_map(|mu| slopes.iter().map(move |slope| (mu, slope)))
        {
            let priors = x.map(|x| Normal::new(mu + slope * x, tau.abs()));
            let compute_evidences = |row: usize| {
                [(P_EX, priors[row]), (1.0 - P_EX, NEX_PRIOR)].map(|(probability, prior)| {
                    probability * prior.ln_evidence(estimates[row]).exp()
                })
            };
            let evidences = [0, 1, 2, 3].map(compute_evidences);
            let weight = tau_weight
                * mu_weight
                * slope_weight
                * evidences.iter().map(|[ex, nex]| ex + nex).product::<f64>();
            let ex_probability = evidences[2][0] / (evidences[2][0] + evidences[2][1]);
            let mean = ex_probability * priors[2].update(estimates[2]).mean
                + (1.0 - ex_probability) * NEX_PRIOR.update(estimates[2]).mean;
            total += weight;
            for (sum, value) in sums.iter_mut().zip([ex_probability, mean, mu, slope]) {
                *sum += weight * value;
            }
        }
    }
    let fit = create_model(&estimates, &x, 0.5, ScalePrior::HalfNormal(0.5))
        .fit()
        .unwrap();
    let (theta, ex_probability) = fit.cohort_and_exchangeability(2).unwrap();
    for (actual, sum) in [
        ex_probability,
        theta.mean(),
        fit.mu().unwrap().mean(),
        fit.slope().unwrap().mean(),
    ]
    .into_iter()
    .zip(sums)
    {
        assert_close(actual, sum / total, 1e-6);
    }
    let ln_peaks: f64 = estimates
        .iter()
        .map(|estimate| estimate.ln_density(estimate.mean))
        .sum();
    assert_close(fit.ln_evidence(), total.ln() - ln_peaks, 1e-6);
}

/// A normal likelihood that does not say so, and is therefore solved by quadrature.
#[derive(Clone, Debug)]
struct Opaque(Normal);

impl Likelihood for Opaque {
    fn check(&self) -> borrowing_lab::Result<()> {
        Ok(())
    }

    fn ln_at(&self, theta: f64) -> f64 {
        self.0.ln_at(theta)
    }

    fn find_best_fit(&self) -> Option<Normal> {
        Some(self.0)
    }

    fn compute_unpooled_interval(&self, level: Level) -> borrowing_lab::Result<Option<Interval>> {
        self.0.compute_unpooled_interval(level)
    }

    fn approximate_as_normal(&self) -> Normal {
        self.0
    }
}

#[test]
fn matches_nested_quadrature_with_and_without_a_cohort() {
    let estimates = [(0.4, 0.4), (0.15, 0.5), (1.2, 0.45)].map(|(y, se)| Normal::new(y, se));
    let (x, tau_prior) = ([0.0, 1.0, 3.0], ScalePrior::HalfNormal(0.5));
    let enumerated = create_model(&estimates, &x, 0.3, tau_prior);
    let integrated = Hierarchy::new(
        &estimates.map(Opaque),
        Some(MU_PRIOR),
        tau_prior,
        Some(Trend {
            x: &x,
            slope_sd: 0.3,
        }),
    );
    let integrated = integrated.unwrap().with_exnex(enumerated.exnex()).unwrap();
    let summarise = |fit: Fit| {
        [
            fit.cohort(0).unwrap().quantile(0.025),
            fit.cohort(1).unwrap().sd(),
            fit.new_cohort().unwrap().quantile(0.975),
            fit.tau(Level::USUAL).upper,
            fit.mean_given_tau(0, 0.3).unwrap(),
            fit.ln_evidence(),
        ]
    };
    for [actual, expected] in [
        [
            enumerated.without(1).unwrap(),
            integrated.without(1).unwrap(),
        ],
        [enumerated, integrated],
    ] {
        for (actual, expected) in summarise(actual.fit().unwrap())
            .into_iter()
            .zip(summarise(expected.fit().unwrap()))
        {
            assert_close(actual, expected, 1e-4 * (expected.abs() + 1.0));
        }
    }
}

#[test]
fn precise_estimates_in_conflict_keep_their_own_values() {
    let estimates = [(0.1, 0.001), (0.5, 0.001), (-0.3, 0.002)].map(|(y, se)| Normal::new(y, se));
    let fit = create_model(
        &estimates,
        &[40.0, 50.0, 30.0],
        1.0,
        ScalePrior::HalfNormal(0.5),
    )
    .fit()
    .unwrap();
    for (row, estimate) in estimates.into_iter().enumerate() {
        assert_close(
            fit.cohort(row).unwrap().mean(),
            estimate.mean,
            0.1 * estimate.sd,
        );
    }
}
