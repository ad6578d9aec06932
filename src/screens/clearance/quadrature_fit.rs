//! The fit in which the volume, its between-subject SD, σ and ka are known. It is exact.

use std::rc::Rc;
use std::sync::Arc;

use super::analysis::{Analysis, Method, affects_likelihoods};
use super::settings::Settings;
use super::study::Study;
use crate::Result;
use crate::figures::hierarchy::FittedHierarchy;
use crate::math::{Marginal, Normal};
use crate::model::hierarchy::Hierarchy;
use crate::model::kinetics::{Kinetics, Subject};
use crate::model::{Likelihood, ScalePrior};
use crate::panel::Context;
use crate::scenario::Param;

/// Creates the hierarchy of the subjects' likelihoods. The likelihoods are kept under
/// `name` while the parameters that they `depend` on are unchanged.
pub fn create_hierarchy(
    context: &Context,
    study: &Study,
    create_likelihood: &dyn Fn(&Subject) -> Result<Arc<dyn Likelihood>>,
    name: &str,
    depend: fn(&Param) -> bool,
) -> Result<Hierarchy> {
    let scenario = context.scenario;
    let mu_prior = Some(Normal::new(
        scenario.get(Settings::m0),
        scenario.get(Settings::s0),
    ));
    let omega_prior = ScalePrior::HalfNormal(scenario.get(Settings::omega_scale));
    let hierarchy = context.memoize_on(&[name, " hierarchy"].concat(), depend, &|| {
        let create_likelihood = |index: usize| create_likelihood(&study.subjects[index].history);
        Hierarchy::from_likelihoods(
            context.memoize_sequence(name, depend, study.subjects.len(), &create_likelihood)?,
            mu_prior,
            omega_prior,
            None,
        )
    })?;
    hierarchy
        .with_mu_prior(mu_prior)?
        .with_tau_prior(omega_prior)
}

/// Fits with the constants that the scenario gives, or with `estimates` in their place.
pub fn fit_by_quadrature(
    context: &Context,
    study: Rc<Study>,
    target: usize,
    estimates: Option<Kinetics>,
) -> Result<Analysis> {
    let kinetics = estimates.unwrap_or(study.kinetics);
    let create_likelihood = |subject: &Subject| kinetics.likelihood(subject);
    let create_model = || match estimates {
        Some(_) => create_hierarchy(
            context,
            &study,
            &create_likelihood,
            "plug-in likelihoods",
            super::joint_fit::affects_joint_fit,
        ),
        None => create_hierarchy(
            context,
            &study,
            &create_likelihood,
            "likelihoods",
            affects_likelihoods,
        ),
    };

    let fitted = FittedHierarchy::new(
        context,
        &create_model,
        "subject",
        study.list_names(),
        target,
    )?;
    let etas: Vec<Marginal> = fitted
        .compute_posteriors(context)?
        .into_iter()
        .map(|posterior| posterior.0)
        .collect();
    let curves = context.memoize_each("curves", etas.len(), &|index| {
        kinetics.fitted(&study.subjects[index].history, etas[index].mean())
    })?;
    Ok(Analysis {
        residuals: super::analysis::compute_residuals(context, &study, &curves, kinetics.sigma)?,
        labels: fitted.labels.clone(),
        likelihoods: fitted.model().likelihoods().into(),
        likelihood_kinetics: kinetics,
        mu: fitted.mu(context)?,
        omega: fitted.tau,
        omega_mean: fitted.fit.tau_mean(),
        method: Method::Quadrature(fitted),
        joint_fit: None,
        study,
        target,
        etas,
        curves,
    })
}
