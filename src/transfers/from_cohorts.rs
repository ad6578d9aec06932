//! Transfers of Cohorts' meta-analytic predictive prior to Design, Mixture and Compare.

use super::{ScreenTransfer, to_compare};
use crate::import::mixture::HistoricalPrior;
use crate::math::{Distribution, Normal};
use crate::panel::page::shows_panel;
use crate::panel::{Context, Scale};
use crate::scenario::{InputError, Scenario, Value};
use crate::screens::cohorts::prior::fit_map_prior;
use crate::screens::cohorts::{Analysis, EstimandKind, OutcomeKind, Settings, has_outcome};
use crate::screens::design::{self, PriorTarget};
use crate::screens::scaling::set_from_data;
use crate::screens::{compare, robust_prior};

/// Writes the fitted normal components to the rows of Mixture or Compare, with the prior mean as
/// the estimate and the target cohort's standard error.
fn transfer_normal_mixture(context: &Context, target: &mut Scenario) -> Result<(), InputError> {
    use robust_prior::Settings as To;
    let analysis = Analysis::new(context)?;
    let mixture = &fit_map_prior::<Normal>(context, &analysis)?.1.mixture;
    let column = |get_value: fn(&(f64, Normal)) -> f64| {
        mixture
            .components()
            .iter()
            .map(get_value)
            .collect::<Vec<_>>()
            .into_cells()
    };
    target.set_rows(vec![
        (To::r#ref.name, column(|component| component.1.mean)),
        (To::sd_borrow.name, column(|component| component.1.sd)),
        (To::share.name, column(|component| component.0)),
    ])?;
    let target_likelihood =
        analysis.fitted.model().likelihoods()[analysis.fitted.target].approximate_as_normal();
    target.set_value(To::y, mixture.mean());
    target.set_value(To::s, target_likelihood.sd);
    target.set_value(To::ref_se, 0.0);
    if analysis.outcome.scale == Scale::Rate {
        target.set_value(crate::panel::page::AXIS, "Log rate");
    }
    set_from_data(target, &[&robust_prior::VAGUE_COMPONENT_PRIOR]);
    Ok(())
}

/// Sets `ref_se` to the cohorts' pooled standard error, which complete pooling needs. Its square is
/// subtracted from each component's variance, so that the fitted prior is unchanged.
fn set_reference_standard_error(
    context: &Context,
    target: &mut Scenario,
) -> Result<(), InputError> {
    use robust_prior::Settings as To;
    let analysis = Analysis::new(context)?;
    let cohorts = analysis.fitted.model().likelihoods().iter();
    let precision: f64 = cohorts
        .map(|cohort| cohort.approximate_as_normal().sd.powi(-2))
        .sum();
    let sds = target.get(To::sd_borrow);
    let standard_error = sds.iter().copied().fold(precision.powf(-0.5), f64::min);
    let residual_sds: Vec<f64> = sds
        .iter()
        .map(|sd| (sd * sd - standard_error * standard_error).sqrt())
        .collect();
    target.set_value(To::ref_se, standard_error);
    target.set_value(To::sd_borrow, residual_sds);
    Ok(())
}

/// With equal arms, a log hazard ratio has the standard error 2/√events (Schoenfeld 1981, Biometrika 68:316).
const LOG_HAZARD_RATIO_UNIT_SD: f64 = 2.0;

/// An imported table's heading becomes the axis title.
fn has_hazard_ratios(context: &Context) -> bool {
    let title = context
        .scenario
        .get(crate::panel::page::AXIS)
        .to_lowercase();
    context.ratios
        && title
            .split(|character: char| !character.is_alphabetic())
            .any(|word| ["hr", "loghr", "lnhr"].contains(&word) || word.contains("hazard"))
}

/// A prior for one arm becomes that of the control arm, and a prior for a treatment effect that of
/// the effect in a one-arm design.
fn transfer_to_design(
    context: &Context,
    previous: &Scenario,
    target: &mut Scenario,
) -> Result<(), InputError> {
    let analysis = Analysis::new(context)?;
    let (prior, prior_target) = if analysis.outcome.scale == Scale::LogOdds {
        (
            HistoricalPrior::from_betas(&fit_map_prior(context, &analysis)?.1.mixture),
            PriorTarget::ControlArm,
        )
    } else if analysis.outcome.scale == Scale::Rate {
        (
            HistoricalPrior::from_gammas(&fit_map_prior(context, &analysis)?.1.mixture),
            PriorTarget::ControlArm,
        )
    } else if has_hazard_ratios(context) {
        let sigma = analysis.settings.sigma.unwrap_or(LOG_HAZARD_RATIO_UNIT_SD);
        (
            HistoricalPrior::from_normals(&fit_map_prior(context, &analysis)?.1.mixture, sigma),
            PriorTarget::LogHazardRatio,
        )
    } else {
        let prior_target = match analysis.settings.estimand {
            EstimandKind::Arm => Ok(PriorTarget::ControlArm),
            EstimandKind::Unstated if !context.ratios => Err(
                "Is each estimate one arm’s mean, or a treatment effect? Choose under “Each estimate is”.",
            ),
            _ => Ok(PriorTarget::TreatmentEffect),
        };
        let sigma = analysis.settings.sigma.ok_or(match prior_target {
            Ok(PriorTarget::ControlArm) => "A design needs one patient’s SD. Type it in.",
            _ => "A design needs one patient’s SD, σ. Type it in. For an effect, its standard error must be σ/√n: with n patients in two equal arms, σ is twice the outcome’s SD for a mean difference, and 2/√(p(1 − p)) for a log odds ratio at the rate p. For a log hazard ratio it is 2, and n counts events.",
        });
        let (Ok(prior_target), Ok(sigma)) = (prior_target, sigma) else {
            return Err(InputError::Other(
                [prior_target.err(), sigma.err(), Some("Then try again.")]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" "),
            ));
        };
        (
            HistoricalPrior::from_normals(&fit_map_prior(context, &analysis)?.1.mixture, sigma),
            prior_target,
        )
    };
    *target = design::create_design(&prior, prior_target, previous)?;
    target.set_value(design::Settings::source, context.scenario.to_query());
    Ok(())
}

const TO_MIXTURE: ScreenTransfer = ScreenTransfer {
    to: "mixture",
    label: "Make it robust in Mixture",
    is_offered: |scenario| {
        shows_panel(scenario, &["prior"]) && !has_outcome(scenario, OutcomeKind::Binomial)
    },
    describe_omissions: |_| "",
    fill: |context, _, target| transfer_normal_mixture(context, target),
    is_primary: false,
    retained_keys: &[],
    list_keys_in_other_units: |_, _| &[],
};

pub const ALL: &[ScreenTransfer] = &[
    ScreenTransfer {
        is_offered: |scenario| shows_panel(scenario, &["prior"]),
        fill: transfer_to_design,
        to: "design",
        label: "Design a trial with this prior",
        describe_omissions: |_| "",
        is_primary: true,
        retained_keys: &[],
        list_keys_in_other_units: |_, _| &[],
    },
    TO_MIXTURE,
    ScreenTransfer {
        to: "compare",
        label: "Compare five approaches with it",
        describe_omissions: |_| "Both start with an illustrative estimate that agrees with the prior. Type in the new cohort’s own.",
        retained_keys: to_compare::BASE_TRANSFER.retained_keys,
        list_keys_in_other_units: to_compare::BASE_TRANSFER.list_keys_in_other_units,
        fill: |context, _, target| {
            transfer_normal_mixture(context, target)?;
            set_reference_standard_error(context, target)?;
            if let Some(sigma) = context.scenario.get(Settings::sigma).filter(|_| {
                !target
                    .get(crate::panel::page::Page::own)
                    .contains(compare::Settings::n.name)
            }) {
                target.set_value(
                    compare::Settings::n,
                    (sigma / target.get(compare::Settings::s)).powi(2),
                );
            }
            to_compare::fill_from_source(
                &target.clone(),
                target,
                &[compare::Settings::sd_borrow.name],
            )
        },
        ..TO_MIXTURE
    },
];
