//! A quantitative systems pharmacology (QSP) pathway whose clearance, potency and receptor abundance vary
//! by subject.

mod analysis;
mod checks;
mod diagram;
mod estimates;
mod examples;
mod import;
mod joint;
mod prediction;
mod priors;
mod response;
mod settings;
mod study;
mod warnings;

use super::Screen;
use crate::content;
use crate::panel::page::{Page, create_axis_title_param};
use crate::panel::params::find_target_conflict;
use crate::scenario::{Conflict, InputError, Rows, Scenario, Schema};
use settings::{Covariate, Input, MAX_SUBJECTS, Settings, Simulation};

const SAMPLES: Rows = Rows::new("concentration", 10_000, "10,000 concentration samples");

pub static SCREEN: Screen = Screen {
    key: "pathway",
    title: "Pathway",
    schema: Schema {
        params: &[
            Simulation::PARAMS,
            Settings::PARAMS,
            &[create_axis_title_param("Response")],
            Page::PARAMS,
        ],
        rows: Some(Rows {
            simulate: Some(study::simulate_columns),
            beside: Some(&SAMPLES),
            ..Rows::new("response", 10_000, "10,000 responses")
        }),
        conflict: find_conflict,
    },
    panels: &[
        response::PANEL,
        joint::PANEL,
        estimates::PANEL,
        prediction::PANEL,
        checks::PANEL,
        diagram::PANEL,
    ],
    examples: examples::EXAMPLES,
    about: content::ABOUT_PATHWAY,
    report: &["estimates", "response", "prediction", "checks"],
    row_results: Some("subject"),
    import: Some(import::IMPORT),
    priors: priors::ALL,
    model_parameters: settings::MODEL_PARAMETERS,
    reconcile_scenario: priors::adapt_slope_prior,
    ..Screen::DEFAULT
};

fn find_conflict(scenario: &Scenario) -> Option<Conflict> {
    let (subject_count, covariate) = (
        study::list_subject_names(scenario).len(),
        scenario.get(Settings::covariate),
    );
    let create_conflict = |keys, message: &str| Some(Conflict::new(keys, message.into()));
    if subject_count > MAX_SUBJECTS {
        return Some(Conflict {
            keys: &[Settings::id.name],
            error: InputError::Limit("500 subjects"),
        });
    }
    if scenario.has(Settings::sample_id) && !scenario.has(Settings::id) {
        return create_conflict(
            &[Settings::sample_id.name],
            "Concentration samples need responses to go with them: id, exposure and response.",
        );
    }
    if covariate != Covariate::Off && !settings::has_covariate_values(scenario) {
        return create_conflict(
            &[Settings::covariate.name],
            "A covariate effect needs a column x. Give one, or use covariate=off.",
        );
    }
    if covariate == Covariate::Cl && scenario.get(Settings::input) == Input::Concentration {
        return create_conflict(
            &[Settings::covariate.name],
            "The covariate can act on clearance only when the exposures are doses (input=dose).",
        );
    }
    find_target_conflict(
        &[Settings::target.name],
        scenario.get(Settings::target),
        subject_count,
    )
}
