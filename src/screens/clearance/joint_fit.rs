//! The joint fit, in which any of the volume, its between-subject SD, σ and ka is uncertain.

use std::cell::RefCell;
use std::rc::Rc;

use super::analysis::{Analysis, Method, affects_likelihoods, compute_residuals};
use super::quadrature_fit::create_hierarchy;
use super::settings::Settings;
use super::study::Study;
use crate::Result;
use crate::math::{Distribution, Histogram, Marginal, Normal};
use crate::model::ScalePrior;
use crate::model::hierarchy::{Diagnostic, Hierarchy, PosteriorChecks};
use crate::model::kinetics::{Individual, Kinetics, OneCompartment, Subject};
use crate::model::mixed_effects::{Estimand, Priors};

use crate::panel::{Context, MemoCache, PanelOutput, ParameterPosterior};
use crate::scenario::Param;

use crate::screens::mixed_effects::{RefinedFit, is_model_input, refine_posterior};

const CLEARANCE: usize = OneCompartment::CLEARANCE;
const VOLUME: usize = OneCompartment::VOLUME;
const KA: usize = OneCompartment::KA;
/// A leave-one-out posterior with fewer effective draws is refitted instead of reweighted.
const MIN_REWEIGHTED_SAMPLE_SIZE: f64 = 700.0;

pub fn affects_joint_fit(param: &Param) -> bool {
    is_model_input(param) && param.key != Settings::plug_in.name
}

fn create_priors(settings: &Settings) -> Priors<3> {
    let volume_omega = if settings.volume_omega_scale > 0.0 {
        ScalePrior::HalfNormal(settings.volume_omega_scale)
    } else {
        ScalePrior::Fixed(settings.omega_v)
    };
    Priors {
        means: [
            Normal::new(settings.theta_ref.ln() + settings.m0, settings.s0),
            Normal::new(settings.volume.ln(), settings.volume_sd),
            Normal::new(
                settings.ka.ln(),
                settings.kinetics().ka.map_or(0.0, |_| settings.ka_sd),
            ),
        ],
        omegas: [
            ScalePrior::HalfNormal(settings.omega_scale),
            volume_omega,
            ScalePrior::Fixed(0.0),
        ],
        ln_sigmas: vec![Normal::new(settings.sigma.ln(), settings.sigma_sd)],
    }
}

pub struct JointFit {
    pub refined: RefinedFit<OneCompartment, 3>,
    study: Rc<Study>,
}

impl JointFit {
    pub fn new(context: &Context, study: Rc<Study>) -> Result<Self> {
        let create_model = || {
            let Kinetics { ka, exponent, .. } = study.kinetics;
            OneCompartment::create_model(
                &study.list_subjects(),
                ka.is_some(),
                exponent,
                create_priors(&context.scenario.into()),
            )
        };
        Ok(Self {
            refined: refine_posterior(
                context,
                "joint fit",
                affects_joint_fit,
                &create_model,
                MemoCache::discard_derived_entries,
            )?,
            study,
        })
    }

    fn get_marginal(&self, estimand: Estimand) -> Result<&Histogram> {
        self.refined.posterior.get_marginal(estimand)
    }

    /// Converts a log clearance to η: that of one subject, or else that of the reference weight.
    fn convert_to_eta(&self, ln_clearance: &Histogram, subject: Option<usize>) -> Marginal {
        let size = subject.map_or(1.0, |index| self.study.subjects[index].history.size());
        ln_clearance.to_marginal(
            -self
                .study
                .kinetics
                .individual(size, 0.0, 0.0)
                .clearance
                .ln(),
        )
    }

    pub fn get_eta(&self, subject: usize) -> Result<Marginal> {
        Ok(self.convert_to_eta(
            self.get_marginal(Estimand::Subject {
                subject,
                parameter: CLEARANCE,
            })?,
            Some(subject),
        ))
    }

    pub fn get_new_subject_eta(&self) -> Result<Marginal> {
        Ok(self.convert_to_eta(self.get_marginal(Estimand::NewSubject(CLEARANCE))?, None))
    }

    /// Draws the parameters of one subject from the joint posterior.
    pub fn draw_individuals(&self, subject: usize) -> Result<Vec<Individual>> {
        const DRAW_COUNT: usize = 256;
        let create_individual = |logs: [f64; 3]| {
            let values = logs.map(|log| log.clamp(-200.0, 200.0).exp());
            Individual {
                clearance: values[CLEARANCE],
                volume: values[VOLUME],
                ka: self.study.kinetics.ka.map(|_| values[KA]),
            }
        };
        Ok(self
            .refined
            .posterior
            .draw_subject_parameters(subject, DRAW_COUNT)?
            .into_iter()
            .map(create_individual)
            .collect())
    }

    /// The posterior medians of the constants.
    pub fn get_median_kinetics(&self) -> Result<Kinetics> {
        let get_median = |estimand| {
            self.get_marginal(estimand)
                .map(|marginal| marginal.quantile(0.5))
        };
        let ka = get_median(Estimand::Mean(KA))?.exp();
        Ok(Kinetics {
            volume: get_median(Estimand::Mean(VOLUME))?.exp(),
            omega_v: get_median(Estimand::Omega(VOLUME))?,
            sigma: get_median(Estimand::LnSigma(0))?.exp(),
            ka: self.study.kinetics.ka.map(|_| ka),
            ..self.study.kinetics
        })
    }

    /// The constants for a subject's own likelihood, in which its volume is that of a new subject.
    fn create_own_likelihoods(&self, context: &Context) -> Result<(Kinetics, Hierarchy)> {
        // The likelihoods are costly, so provisional results reuse the latest for the same samples.
        let latest = context.memoize_on("latest own likelihoods", affects_likelihoods, &|| {
            Ok(RefCell::new(None))
        })?;
        if let Some(own) = latest.borrow().clone().filter(|_| !self.refined.is_final) {
            return Ok(own);
        }
        let kinetics = Kinetics {
            omega_v: self.get_marginal(Estimand::NewSubject(VOLUME))?.sd(),
            ..self.get_median_kinetics()?
        };
        let name = if self.refined.is_final {
            "own likelihoods"
        } else {
            "provisional likelihoods"
        };
        let create_likelihood = |subject: &Subject| kinetics.create_lazy_likelihood(subject);
        let own = (
            kinetics,
            create_hierarchy(
                context,
                &self.study,
                &create_likelihood,
                name,
                affects_joint_fit,
            )?,
        );
        latest.replace(Some(own.clone()));
        Ok(own)
    }

    pub fn into_analysis(self: Rc<Self>, context: &Context, target: usize) -> Result<Analysis> {
        let (study, medians) = (self.study.clone(), self.get_median_kinetics()?);
        let subjects = 0..study.subjects.len();
        let create_curve = |subject: usize| {
            let get_value = |parameter| {
                self.get_marginal(Estimand::Subject { subject, parameter })
                    .map(|marginal| marginal.mean().clamp(-200.0, 200.0).exp())
            };
            Ok(Individual {
                clearance: get_value(CLEARANCE)?,
                volume: get_value(VOLUME)?,
                ka: medians.ka,
            })
        };
        let curves: Vec<Individual> = subjects.clone().map(create_curve).collect::<Result<_>>()?;
        let (likelihood_kinetics, hierarchy) = self.create_own_likelihoods(context)?;
        let omega = self.get_marginal(Estimand::Omega(CLEARANCE))?;
        Ok(Analysis {
            residuals: compute_residuals(context, &study, &curves, medians.sigma)?,
            labels: study.list_names(),
            target,
            etas: subjects
                .map(|subject| self.get_eta(subject))
                .collect::<Result<_>>()?,
            likelihoods: hierarchy.likelihoods().into(),
            mu: self.convert_to_eta(self.get_marginal(Estimand::Mean(CLEARANCE))?, None),
            omega: omega.interval(context.level),
            omega_mean: omega.mean(),
            method: Method::Joint(self.clone()),
            joint_fit: None,
            likelihood_kinetics,
            study,
            curves,
        })
    }

    /// The typical η if all subjects had one clearance, unless this fit or that one fails.
    pub fn fit_pooled_eta(&self, context: &Context) -> Result<Option<Marginal>> {
        if self.refined.has_failed() {
            return Ok(None);
        }
        let affects_pooled_fit =
            |param: &Param| affects_joint_fit(param) && param.key != Settings::omega_scale.name;
        let pooled = refine_posterior(
            context,
            "pooled fit",
            affects_pooled_fit,
            &|| {
                let model = self.refined.posterior.get_model();
                let mut priors = model.get_priors().clone();
                priors.omegas[CLEARANCE] = ScalePrior::Fixed(0.0);
                model.with_priors(priors)
            },
            |_| {},
        )?;
        let mean = pooled.posterior.get_marginal(Estimand::Mean(CLEARANCE))?;
        Ok((!pooled.has_failed()).then(|| self.convert_to_eta(mean, None)))
    }

    /// The η of `subject` without the samples of the subject at `excluded_index`, unless its refit fails.
    pub fn fit_eta_without(
        &self,
        context: &Context,
        excluded_index: usize,
        subject: usize,
    ) -> Result<Option<Marginal>> {
        let posterior = &self.refined.posterior;
        let reweighted = context
            .memoize_derived(&format!("reweighted {excluded_index}"), &|| {
                posterior.reweight_without_subject(excluded_index, subject, CLEARANCE)
            })?;
        let is_accurate =
            posterior.get_numerical_error().is_within_tolerance() && self.refined.is_final;
        if !is_accurate || reweighted.get_effective_sample_size() >= MIN_REWEIGHTED_SAMPLE_SIZE {
            return Ok(Some(self.convert_to_eta(&reweighted, Some(subject))));
        }
        let refit = context.memoize_derived(&format!("refit {excluded_index}"), &|| {
            context.run_isolated(context.scenario, &|context| {
                let create_model = || posterior.get_model().without_subject(excluded_index);
                let refit =
                    refine_posterior(context, "refit", affects_joint_fit, &create_model, |_| {})?;
                let marginal = refit.posterior.get_marginal(Estimand::Subject {
                    subject,
                    parameter: CLEARANCE,
                })?;
                Ok((!refit.has_failed()).then(|| self.convert_to_eta(marginal, Some(subject))))
            })
        })?;
        Ok(Option::clone(&refit))
    }

    /// A provisional result raises no sign, so that none appears and vanishes during refinement.
    pub fn find_diagnostics(&self, context: &Context, target: usize) -> Result<Vec<Diagnostic>> {
        if !self.refined.is_final {
            return Ok(Vec::new());
        }
        let (_, hierarchy) = self.create_own_likelihoods(context)?;
        let checks = PosteriorChecks {
            tau_median: self.get_marginal(Estimand::Omega(CLEARANCE))?.quantile(0.5),
            compute_ln_evidence: &|| Ok(hierarchy.fit()?.ln_evidence()),
            refit_target: &|factor| {
                Ok(self
                    .refined
                    .posterior
                    .reweight_omega_prior(factor, target, CLEARANCE)?
                    .to_marginal(0.0))
            },
        };
        hierarchy.find_diagnostics(&checks, None)
    }

    /// Adds the readouts of the population's other parameters, and their rows of the parameter table.
    pub fn report_population(&self, context: &Context, output: &mut PanelOutput) -> Result<()> {
        let priors = self.refined.posterior.get_model().get_priors();
        let parameters = [
            (
                "volume",
                "Typical volume in L",
                Estimand::Mean(VOLUME),
                priors.means[VOLUME],
            ),
            (
                "sigma",
                "Residual error σ",
                Estimand::LnSigma(0),
                priors.ln_sigmas[0],
            ),
            (
                "ka",
                "Absorption rate ka, per h",
                Estimand::Mean(KA),
                priors.means[KA],
            ),
        ];
        for (name, label, estimand, prior) in parameters
            .into_iter()
            .take(2 + usize::from(self.study.kinetics.ka.is_some()))
        {
            let posterior = self.get_marginal(estimand)?.to_marginal(0.0);
            output.add_interval(
                &["mu.", name].concat(),
                label,
                posterior.interval(context.level).map(f64::exp),
            );
            output.parameters.extend((prior.sd > 0.0).then(|| {
                ParameterPosterior::new(name, prior, &posterior, Some(1.0), context.level)
            }));
        }
        let omega = self
            .get_marginal(Estimand::Omega(VOLUME))?
            .interval(context.level);
        if omega.upper > 0.0 {
            output.add_interval("omega.volume", "Between-subject SD of log volume", omega);
        }
        Ok(())
    }

    /// Adds each subject's volume at its own weight, and a new subject's at the reference weight.
    pub fn report_volumes(&self, context: &Context, output: &mut PanelOutput) -> Result<()> {
        let subjects = self
            .study
            .subjects
            .iter()
            .enumerate()
            .map(|(subject, study_subject)| {
                (
                    format!("subject.{}.volume", subject + 1),
                    &*study_subject.name,
                    Estimand::Subject {
                        subject,
                        parameter: VOLUME,
                    },
                )
            });
        for (name, label, estimand) in subjects.chain([(
            "new.volume".into(),
            "New subject",
            Estimand::NewSubject(VOLUME),
        )]) {
            let interval = self
                .get_marginal(estimand)?
                .interval(context.level)
                .map(f64::exp);
            output.add_interval_row(
                &["Volume in L", "Median", "Lower limit", "Upper limit"],
                &name,
                label,
                interval,
            );
        }
        Ok(())
    }
}
