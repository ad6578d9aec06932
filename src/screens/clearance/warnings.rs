//! The signs that the data are not what the model describes, or that the priors decide the result.

use std::collections::HashSet;

use super::analysis::{Analysis, Method};
use super::settings::{Settings, has_uncertain_constants};
use super::study::{Study, list_subject_names};
use crate::Result;
use crate::figures::hierarchy::warnings::{self, DiagnosticReport, WarningActions};
use crate::math::{Normal, median};
use crate::model::Misfit;
use crate::panel::{Context, PanelOutput, Quantity, Warning};
use crate::scenario::{Part, Scenario};

const WARNING_ACTIONS: WarningActions = WarningActions {
    symbol: "ω",
    panels: ["estimates"; 3],
    open_sensitivity: None,
    centre: |scenario| {
        if let Ok(study) = Study::from_scenario(scenario) {
            let likelihoods = study
                .subjects
                .iter()
                .filter_map(|subject| study.kinetics.likelihood(&subject.history).ok());
            let centres: Vec<f64> = likelihoods
                .map(|likelihood| likelihood.approximate_as_normal().mean)
                .collect();
            scenario.set_value(Settings::m0, median(&centres));
            scenario.set_value(Settings::s0, 1.0);
        }
    },
    fit_trend: |_| {},
};

pub fn apply_action(warning_id: &str, scenario: &mut Scenario) {
    match warning_id {
        "misfit" => _ = super::SCREEN.scale_all_priors(scenario),
        "unused-rows" => remove_early_samples(scenario),
        _ => WARNING_ACTIONS.apply(warning_id, scenario),
    }
}

const fn create_warning(id: &'static str, title: &'static str, evidence: &'static str) -> Warning {
    Warning {
        id,
        title,
        evidence,
        panel: "profiles",
        action_label: "",
    }
}

pub fn raise_warnings(
    context: &Context,
    analysis: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let scenario = context.scenario;
    warn_of_misfit(scenario, analysis, output);
    warn_of_rows(scenario, &analysis.study, output);
    match &analysis.method {
        Method::Quadrature(fitted) => {
            warnings::raise_warnings(context, fitted, None, &WARNING_ACTIONS, output)
        }
        Method::Joint(fit) => {
            let report = DiagnosticReport {
                rows: analysis.get_row_labels(),
                signs: &context
                    .memoize_derived("signs", &|| fit.find_diagnostics(context, analysis.target))?,
                tau_median: analysis.omega.median,
                mu_prior: Some(Normal::new(
                    scenario.get(Settings::m0),
                    scenario.get(Settings::s0),
                )),
            };
            report.add_warnings(context, &WARNING_ACTIONS, output);
            Ok(())
        }
    }
}

/// An uncertain σ absorbs any misfit, which then shows as a conflict with σ's prior.
fn has_excessive_sigma(output: &PanelOutput) -> bool {
    const MAX_PRIOR_SDS: f64 = 2.0;
    const MAX_RATIO: f64 = 1.5;
    let sigma = output
        .parameters
        .iter()
        .find(|parameter| parameter.name == "sigma");
    sigma.is_some_and(|sigma| {
        sigma.interval.median - sigma.prior.mean
            > (MAX_PRIOR_SDS * sigma.prior.sd).max(MAX_RATIO.ln())
    })
}

fn warn_of_misfit(scenario: &Scenario, analysis: &Analysis, output: &mut PanelOutput) {
    output.add_number(
        "residuals.width",
        "Residuals’ root mean square, in SDs",
        Quantity::positive(analysis.residuals.width()),
    );
    let is_final = analysis
        .joint_fit
        .as_ref()
        .is_none_or(|fit| fit.refined.is_final);
    let evidence = match analysis.residuals.misfit().filter(|_| is_final) {
        None if is_final && has_excessive_sigma(output) => {
            "The residual SD σ is about {mu.sigma.median}, far above what its prior expects. Check the units and the route, and do not rely on these clearances."
        }
        None => return,
        Some(Misfit::Wide) => {
            "The residuals are {residuals.width:s} times as wide as the residual error σ. Do not rely on these clearances."
        }
        Some(Misfit::Trend) => {
            "The residuals bend with time, as under two compartments or a wrong volume or route. Do not rely on these clearances."
        }
    };
    let has_known_constants = !has_uncertain_constants(scenario)
        || [Settings::volume_sd, Settings::sigma_sd]
            .iter()
            .any(|&key| scenario.get(key) == 0.0);
    output.warnings.push(Warning {
        panel: "checks",
        action_label: if scenario.row_count() > 0 && has_known_constants {
            "Fit the volume and σ too"
        } else {
            ""
        },

        ..create_warning("misfit", "The model does not fit the samples", evidence)
    });
}

fn warn_of_rows(scenario: &Scenario, study: &Study, output: &mut PanelOutput) {
    if let Some(name) = &study.subject_with_varying_weight {
        output.add_readout(
            "evidence.subject",
            Quantity::from_text(&crate::text::truncate_text(name)),
        );
        let evidence = "The rows of subject {evidence.subject} give different weights. The model has one weight a subject, and uses their mean.";
        output.warnings.push(create_warning(
            "weight-varies",
            "A subject’s weight varies",
            evidence,
        ));
    }
    let early_count = study.list_predose_rows().len();
    if early_count + study.unmatched_dose_count > 0 {
        output.add_readout("evidence.early", Quantity::from_input(early_count as f64));
        output.add_readout(
            "evidence.stray",
            Quantity::from_input(study.unmatched_dose_count as f64),
        );
        let evidence = "Samples taken before any drug was there: {evidence.early}. Doses whose subject has no sample: {evidence.stray}.";
        output.warnings.push(Warning {
            action_label: if early_count > 0 && early_count < scenario.row_count() {
                "Remove those samples"
            } else {
                ""
            },

            ..create_warning(
                "unused-rows",
                "Some rows say nothing about clearance",
                evidence,
            )
        });
    }
}

/// Removes the samples that no drug can have reached, unless those are all.
fn remove_early_samples(scenario: &mut Scenario) {
    let early_rows: HashSet<usize> = Study::from_scenario(scenario)
        .iter()
        .flat_map(Study::list_predose_rows)
        .collect();
    if early_rows.is_empty() || early_rows.len() >= scenario.row_count() {
        return;
    }
    let selected_name =
        list_subject_names(scenario).swap_remove(scenario.get(Settings::target) as usize - 1);
    scenario.map_columns(Part::Main, &|_, cells| {
        let cells = cells.into_iter().enumerate();
        cells
            .filter(|(row, _)| !early_rows.contains(row))
            .map(|(_, cell)| cell)
            .collect()
    });
    let index = list_subject_names(scenario)
        .iter()
        .position(|name| *name == selected_name);
    scenario.set_value(Settings::target, index.unwrap_or(0) as f64 + 1.0);
}
