//! The joint fit against exact answers, and its handling of arguments and interruptions.

use borrowing_lab::Error;
use borrowing_lab::math::{Distribution, Level, Normal, SeededRng};
use borrowing_lab::model::ScalePrior;
use borrowing_lab::model::hierarchy::Hierarchy;
use borrowing_lab::model::kinetics::Kinetics;
use borrowing_lab::model::mixed_effects::*;

use crate::population_designs::{DESIGNS, TWO_SAMPLES, create_model};
use crate::support::*;

/// Checks the stated accuracy: 0.04 in probability for the median, and 0.01 for the interval's ends.
#[track_caller]
fn assert_quantiles_match(actual: &dyn Distribution, offset: f64, exact: &dyn Distribution) {
    for (probability, tolerance) in [(0.025, 0.01), (0.5, 0.04), (0.975, 0.01)] {
        assert_close(
            exact.cdf(actual.quantile(probability) - offset),
            probability,
            tolerance,
        );
    }
}

#[test]
fn matches_the_quadrature_when_the_shared_parameters_are_known() {
    for (_, design) in DESIGNS
        .into_iter()
        .filter(|(_, design)| design.subject_count < 50)
    {
        for omega_v in [0.0, 0.25] {
            let subjects = design.simulate_study(3).subjects;
            let kinetics = Kinetics {
                clearance: 1.0,
                volume: 40.0,
                omega_v,
                sigma: 0.3,
                ka: design.is_oral.then_some(1.3),
                exponent: 0.75,
            };
            let (mu_prior, omega_prior) = (Normal::new(1.4, 0.6), ScalePrior::HalfNormal(0.4));
            let likelihoods = subjects
                .iter()
                .map(|subject| kinetics.likelihood(subject).unwrap());
            let hierarchy = Hierarchy::from_likelihoods(
                likelihoods.collect(),
                Some(mu_prior),
                omega_prior,
                None,
            )
            .unwrap();
            let exact = hierarchy.fit().unwrap();
            let priors = Priors {
                means: [
                    mu_prior,
                    Normal::new(40f64.ln(), 0.0),
                    Normal::new(1.3f64.ln(), 0.0),
                ],
                omegas: [
                    omega_prior,
                    ScalePrior::Fixed(omega_v),
                    ScalePrior::Fixed(0.0),
                ],
                ln_sigmas: vec![Normal::new(0.3f64.ln(), 0.0)],
            };
            let posterior = create_model(&subjects, design.is_oral, priors)
                .fit(Level::USUAL)
                .unwrap();
            let get_marginal = |estimand| posterior.get_marginal(estimand).unwrap();
            let get_offset = |subject: usize| 0.75 * subjects[subject].size().ln();
            assert_quantiles_match(get_marginal(Estimand::Mean(0)), 0.0, &exact.mu().unwrap());
            assert_quantiles_match(
                get_marginal(Estimand::NewSubject(0)),
                0.0,
                &exact.new_cohort().unwrap(),
            );
            assert_close(
                get_marginal(Estimand::Omega(0)).cdf(exact.tau(Level::USUAL).upper),
                0.975,
                0.01,
            );
            for subject in 0..subjects.len() {
                assert_quantiles_match(
                    get_marginal(Estimand::Subject {
                        subject,
                        parameter: 0,
                    }),
                    get_offset(subject),
                    &exact.cohort(subject).unwrap(),
                );
            }

            let without_first = hierarchy.without(0).unwrap().fit().unwrap();
            let refit = posterior
                .get_model()
                .without_subject(0)
                .unwrap()
                .fit(Level::USUAL)
                .unwrap();
            for subject in 0..2 {
                let exact = without_first.cohort(subject).unwrap();
                let refitted = refit
                    .get_marginal(Estimand::Subject {
                        subject,
                        parameter: 0,
                    })
                    .unwrap();
                assert_quantiles_match(refitted, get_offset(subject), &exact);
                let reweighted = posterior.reweight_without_subject(0, subject, 0).unwrap();
                let error = 0.01 + 3.0 * reweighted.estimate_probability_error(0.5);
                assert_close(
                    exact.cdf(reweighted.quantile(0.5) - get_offset(subject)),
                    0.5,
                    error,
                );
            }
            let narrower = hierarchy
                .with_tau_prior(omega_prior.with_scale_factor(0.5))
                .unwrap()
                .fit()
                .unwrap();
            let reweighted = posterior.reweight_omega_prior(0.5, 0, 0).unwrap();
            assert_close(
                narrower
                    .cohort(0)
                    .unwrap()
                    .cdf(reweighted.quantile(0.5) - get_offset(0)),
                0.5,
                0.04,
            );
        }
    }
}

/// Parameters 0 to 2 are each measured once, and parameter 3 is the slope of parameter 0 on `covariate`.
/// Parameter 0 is in residual group 0, and the others in group 1.
struct LinearSubject {
    covariate: f64,
    observations: Vec<Observation>,
}

impl StructuralModel<4> for LinearSubject {
    const PARAMETER_NAMES: [&str; 4] = ["a", "b", "c", "slope"];
    const ADDITIVE_DIRECTION: Option<[f64; 4]> = Some([1.0, 0.0, 0.0, 0.0]);

    fn get_observations(&self) -> &[Observation] {
        &self.observations
    }

    fn predict(&self, parameters: &[f64; 4], predictions: &mut [f64]) {
        predictions.copy_from_slice(&parameters[..3]);
    }

    fn compute_covariate_effects(&self, means: &[f64; 4]) -> [f64; 4] {
        [means[3] * self.covariate, 0.0, 0.0, 0.0]
    }
}

const LINEAR_SIGMAS: [f64; 3] = [0.2, 0.4, 0.4];

fn create_linear_subjects() -> Vec<LinearSubject> {
    let mut draws = SeededRng::new(5, 0);
    let create_subject = |index: u32| {
        let covariate = f64::from(index) - 2.5;
        let create_observation = |parameter: usize| Observation {
            residual_group: parameter.min(1),
            ..Observation::new(
                0.6 * draws.normal() + if parameter == 0 { 0.3 * covariate } else { 0.0 },
            )
        };
        LinearSubject {
            covariate,
            observations: (0..3).map(create_observation).collect(),
        }
    };
    (0..6).map(create_subject).collect()
}

fn create_linear_priors() -> Priors<4> {
    let half_normal = ScalePrior::HalfNormal(0.5);
    Priors {
        means: [Normal::new(0.0, 1.0); 4],
        omegas: [
            half_normal,
            half_normal,
            half_normal,
            ScalePrior::Fixed(0.0),
        ],
        ln_sigmas: LINEAR_SIGMAS[..2]
            .iter()
            .map(|sigma| Normal::new(sigma.ln(), 0.0))
            .collect(),
    }
}

#[test]
fn a_linear_model_with_a_covariate_and_two_residual_groups_matches_its_closed_form() {
    let subjects = create_linear_subjects();
    let covariates: Vec<f64> = subjects.iter().map(|subject| subject.covariate).collect();
    let posterior = MixedEffectsModel::new(create_linear_subjects(), create_linear_priors())
        .unwrap()
        .fit(Level::USUAL)
        .unwrap();
    for (parameter, sigma) in LINEAR_SIGMAS.into_iter().enumerate() {
        let estimates: Vec<Normal> = subjects
            .iter()
            .map(|subject| Normal::new(subject.observations[parameter].value, sigma))
            .collect();
        let trend = (parameter == 0).then_some(borrowing_lab::model::hierarchy::Trend {
            x: &covariates,
            slope_sd: 1.0,
        });
        let exact = Hierarchy::new(
            &estimates,
            Some(Normal::new(0.0, 1.0)),
            ScalePrior::HalfNormal(0.5),
            trend,
        )
        .unwrap()
        .fit()
        .unwrap();
        for subject in 0..subjects.len() {
            let marginal = posterior
                .get_marginal(Estimand::Subject { subject, parameter })
                .unwrap();
            let exact = exact.cohort(subject).unwrap();
            assert_quantiles_match(marginal, 0.0, &exact);
            assert_close(marginal.sd() / exact.sd(), 1.0, 0.03);
            assert_close(
                marginal.density(exact.mean()) / exact.density(exact.mean()),
                1.0,
                0.1,
            );
        }
        if parameter == 0 {
            assert_quantiles_match(
                posterior.get_marginal(Estimand::Mean(3)).unwrap(),
                0.0,
                &exact.slope().unwrap(),
            );
        }
    }
}

#[test]
fn known_population_parameters_give_the_conjugate_posterior() {
    let priors = Priors {
        means: [Normal::new(0.1, 0.0); 4],
        omegas: [0.5, 0.5, 0.0, 0.0].map(ScalePrior::Fixed),
        ..create_linear_priors()
    };
    let posterior = MixedEffectsModel::new(create_linear_subjects(), priors)
        .unwrap()
        .fit(Level::USUAL)
        .unwrap();
    let exact = Normal::new(0.1, 0.5).update(Normal::new(
        create_linear_subjects()[0].observations[1].value,
        0.4,
    ));
    assert_quantiles_match(
        posterior
            .get_marginal(Estimand::Subject {
                subject: 0,
                parameter: 1,
            })
            .unwrap(),
        0.0,
        &exact,
    );
    let known = posterior
        .get_marginal(Estimand::Mean(2))
        .unwrap()
        .to_marginal(0.0);
    assert_eq!((known.mean(), known.sd()), (0.1, 0.0));
}

#[test]
fn interruptions_do_not_change_the_result() {
    let model = TWO_SAMPLES.simulate_study(1).model;
    let mut sampler = Sampler::new(model.clone(), Level::USUAL);
    let (mut results, mut interruption_count) = (Vec::new(), 0);
    while !sampler.is_finished() {
        match borrowing_lab::monitor::run_monitored(|| true, || sampler.refine()) {
            Ok(posterior) => results.push(posterior),
            Err(error) => interruption_count += usize::from(error == Error::Cancelled),
        }
    }
    assert!(results.len() > 1 && interruption_count > 1000);
    assert!(!results[0].get_numerical_error().is_within_tolerance());
    let [interrupted, whole] =
        [results.pop().unwrap(), model.fit(Level::USUAL).unwrap()].map(|posterior| {
            posterior
                .get_marginal(Estimand::Omega(1))
                .unwrap()
                .interval(Level::USUAL)
        });
    assert_eq!(interrupted, whole);
}

#[test]
fn invalid_arguments_are_errors() {
    let create = |change: fn(&mut Vec<LinearSubject>, &mut Priors<4>)| {
        let (mut subjects, mut priors) = (create_linear_subjects(), create_linear_priors());
        change(&mut subjects, &mut priors);
        MixedEffectsModel::new(subjects, priors)
    };
    assert!(create(|_, _| {}).is_ok_and(|model| model.without_subject(6).is_err()));
    assert!(create(|subjects, _| subjects.clear()).is_err());
    assert!(create(|subjects, _| subjects[2].observations[0].value = f64::NAN).is_err());
    assert!(create(|subjects, _| subjects[2].observations[0].residual_group = 2).is_err());
    assert!(create(|_, priors| priors.means[1].sd = -1.0).is_err());
    assert!(create(|_, priors| priors.omegas[1] = ScalePrior::HalfNormal(0.0)).is_err());
    assert!(create(|_, priors| priors.omegas[1] = ScalePrior::HalfCauchy(1.0)).is_err());
    assert!(create(|_, priors| priors.ln_sigmas.clear()).is_err());
}

/// A subject whose one observation is predicted by a function of its one parameter.
struct FunctionSubject(fn(f64) -> f64, [Observation; 1]);

impl StructuralModel<1> for FunctionSubject {
    const PARAMETER_NAMES: [&str; 1] = ["x"];

    fn get_observations(&self) -> &[Observation] {
        &self.1
    }

    fn predict(&self, [x]: &[f64; 1], predictions: &mut [f64]) {
        predictions[0] = self.0(*x);
    }
}

fn fit_function(function: fn(f64) -> f64) -> Result<NumericalError, Error> {
    let priors = Priors {
        means: [Normal::new(0.0, 1.0)],
        omegas: [ScalePrior::Fixed(0.0)],
        ln_sigmas: vec![Normal::new(-9.0, 0.0)],
    };
    let model = MixedEffectsModel::new(
        vec![FunctionSubject(function, [Observation::new(0.3)])],
        priors,
    )?;
    Ok(model.fit(Level::USUAL)?.get_numerical_error())
}

#[test]
fn a_fit_that_cannot_converge_ends_and_says_so() {
    assert!(matches!(
        fit_function(|_| f64::NAN),
        Err(Error::NoConvergence(_))
    ));
    // At this frequency the predictions are noise, to which no proposal can adapt.
    let error = fit_function(|x| (1e14 * x).sin()).unwrap();
    assert!(!error.is_within_tolerance(), "{error:?}");
}
