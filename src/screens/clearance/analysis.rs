//! What every panel starts from: the fit by either method, and its readouts.

use std::rc::Rc;
use std::sync::Arc;

use super::joint_fit::JointFit;
use super::quadrature_fit::fit_by_quadrature;
use super::settings::{Settings, has_uncertain_constants};
use super::study::Study;
use crate::Result;
use crate::figures::hierarchy::{FittedHierarchy, RowLabels};
use crate::math::{Interval, Marginal, Normal, sample_sd};
use crate::model::Likelihood;
use crate::model::kinetics::{Individual, Kinetics};
use crate::model::{Residual, Residuals};
use crate::panel::{Context, PanelOutput, ParameterPosterior, Quantity, Scale};
use crate::scenario::Param;

use crate::screens::mixed_effects::{note_weakly_informed, warn_if_inaccurate};

pub enum Method {
    Quadrature(FittedHierarchy),
    Joint(Rc<JointFit>),
}

pub struct Analysis {
    pub study: Rc<Study>,
    pub labels: Vec<Rc<str>>,
    pub target: usize,
    pub method: Method,
    /// The joint fit, if there is one. When the method is quadrature, its medians are the constants.
    pub joint_fit: Option<Rc<JointFit>>,
    /// Each subject's likelihood for η, and the constants that those take as known.
    pub likelihoods: Vec<Arc<dyn Likelihood>>,
    pub likelihood_kinetics: Kinetics,
    /// Each subject's posterior for η, and its curve at the posterior mean.
    pub etas: Vec<Marginal>,
    pub curves: Vec<Individual>,
    pub residuals: Residuals,
    pub mu: Marginal,
    pub omega: Interval,
    pub omega_mean: f64,
}

/// Whether a parameter changes the study or its known constants. The priors' sliders do not.
pub fn affects_likelihoods(param: &Param) -> bool {
    let prior_keys = [
        Settings::m0,
        Settings::s0,
        Settings::omega_scale,
        Settings::volume_sd,
        Settings::volume_omega_scale,
        Settings::sigma_sd,
        Settings::ka_sd,
    ];
    crate::screens::mixed_effects::is_model_input(param)
        && param.key != crate::panel::page::Page::level.name
        && prior_keys.iter().all(|key| key.name != param.key)
}

pub fn compute_residuals(
    context: &Context,
    study: &Study,
    curves: &[Individual],
    sigma: f64,
) -> Result<Residuals> {
    let by_subject = context.memoize_each("residuals", curves.len(), &|index| {
        Ok(Residual::of(
            &study.subjects[index].history,
            curves[index],
            sigma,
        ))
    })?;
    Ok(Residuals::new(by_subject.concat(), sigma))
}

impl Analysis {
    pub fn new(context: &Context) -> Result<Self> {
        let study = context.memoize_on("study", affects_likelihoods, &|| {
            Study::from_scenario(context.scenario)
        })?;
        let Settings {
            target,
            plug_in: is_plug_in,
            ..
        } = context.scenario.into();
        let target = target as usize - 1;
        if !has_uncertain_constants(context.scenario) {
            return fit_by_quadrature(context, study, target, None);
        }
        let fit_context = Context {
            accepts_provisional: context.accepts_provisional && !is_plug_in,
            ..*context
        };
        let joint_fit = Rc::new(JointFit::new(&fit_context, study.clone())?);
        let analysis = if is_plug_in {
            fit_by_quadrature(
                context,
                study,
                target,
                Some(joint_fit.get_median_kinetics()?),
            )?
        } else {
            joint_fit.clone().into_analysis(context, target)?
        };
        Ok(Self {
            joint_fit: Some(joint_fit),
            ..analysis
        })
    }

    pub fn get_row_labels(&self) -> RowLabels<'_> {
        RowLabels {
            noun: "subject",
            labels: &self.labels,
            target: self.target,
        }
    }

    /// The fraction by which the SD of the subjects' posterior means falls short of ω.
    pub fn compute_shrinkage(&self) -> Option<f64> {
        let means: Vec<f64> = self.etas.iter().map(|eta| eta.mean()).collect();
        sample_sd(&means).map(|sd| 1.0 - sd / self.omega_mean)
    }

    /// The selected subject's η without the samples of the subject at `excluded_index`.
    pub fn fit_target_without(
        &self,
        context: &Context,
        excluded_index: usize,
    ) -> Result<Option<Marginal>> {
        match &self.method {
            Method::Quadrature(fitted) => fitted
                .fit_without(excluded_index)?
                .map(|others| others.cohort(self.target))
                .transpose(),
            Method::Joint(fit) => fit.fit_eta_without(context, excluded_index, self.target),
        }
    }

    fn report_population(&self, context: &Context, output: &mut PanelOutput) -> Result<()> {
        let [theta_ref, m0, s0] =
            [Settings::theta_ref, Settings::m0, Settings::s0].map(|key| context.scenario.get(key));
        let typical = theta_ref * self.mu.mean().exp();
        output.add_number(
            "typical",
            "Typical clearance in L/h, at the posterior mean of its log",
            Quantity::positive(typical),
        );
        // The headline agrees with the forest plot, which shows medians.
        output.add_readout(
            "typical.median",
            Quantity::positive(theta_ref * self.mu.quantile(0.5).exp()),
        );
        output.add_number(
            "omega.mean",
            "Between-subject SD ω, posterior mean",
            Quantity::plain(self.omega_mean),
        );
        output.add_interval("omega", "Between-subject SD ω", self.omega);
        output.add_number(
            "eta.shrinkage",
            "η-shrinkage, on the SD scale",
            self.compute_shrinkage().map_or(
                Quantity::Missing("none: it needs two subjects"),
                Quantity::percent,
            ),
        );
        output.headline = vec![
            ("Typical clearance", "{typical.median:s} L/h"),
            (
                "Between-subject SD ω",
                "{omega.mean:s} ({omega.lower:s} to {omega.upper:s})",
            ),
            ("η-shrinkage, in SDs", "{eta.shrinkage}"),
        ];
        if let Some(weight) = self.study.weight_ref {
            output.add_number(
                "typical.per_kg",
                "Typical clearance per kg, at the reference weight",
                Quantity::positive(typical / weight),
            );
            output.headline[0].0 = "Typical at {weight_ref} kg";
        }
        output.parameters.push(ParameterPosterior::new(
            "clearance",
            Normal::new(m0, s0),
            &self.mu,
            Some(theta_ref),
            context.level,
        ));
        if let Some(fit) = &self.joint_fit {
            output.add_interval(
                "omega.clearance",
                "Between-subject SD of log clearance",
                self.omega,
            );
            fit.report_population(context, output)?;
        }
        let is_final = self
            .joint_fit
            .as_ref()
            .is_some_and(|fit| fit.refined.is_final);
        note_weakly_informed(output, super::settings::MODEL_PARAMETERS, is_final);
        Ok(())
    }
}

/// Fits the model, reports it, and lets a panel `finish` the view.
pub fn analyse(
    context: &Context,
    finish: fn(&Context, &Analysis, &mut PanelOutput) -> Result<()>,
) -> Result<PanelOutput> {
    let context = &context.with_scale(
        Scale::LogMultiple(context.scenario.get(Settings::theta_ref)),
        Some("Clearance in L/h (log scale)"),
    );
    let (analysis, mut output) = (Analysis::new(context)?, PanelOutput::default());
    analysis.report_population(context, &mut output)?;
    if context.is_variant {
        return Ok(output);
    }
    super::warnings::raise_warnings(context, &analysis, &mut output)?;
    for (index, likelihood) in analysis.likelihoods.iter().enumerate() {
        let best_fit = likelihood.find_best_fit().map_or(
            Quantity::Missing("none: the samples set only a bound"),
            |own| Quantity::with_unit(own.mean, analysis.etas[index].sd()),
        );
        output.add_row(
            &["Subject", "Individual estimate of η"],
            &analysis.labels[index],
            &format!("subject.{}", index + 1),
            &[(".own", best_fit)],
        );
    }
    finish(context, &analysis, &mut output)?;
    if let Some(fit) = &analysis.joint_fit {
        warn_if_inaccurate(&fit.refined, &mut output);
        output.round_to_sampling_accuracy();
    }
    Ok(output)
}
