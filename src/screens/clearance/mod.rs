//! The hierarchical model of clearance with a pharmacokinetic likelihood.

mod analysis;
mod checks;
mod diagram;
mod estimates;

mod examples;
mod import;
mod joint_fit;
mod leave_one_out;
pub mod priors;
mod profiles;
mod quadrature_fit;
pub mod settings;
mod study;
mod warnings;

use analysis::{Analysis, analyse};
use settings::has_uncertain_constants;
use settings::{MAX_SUBJECTS, Settings};

use super::Screen;
use super::population::create_simulation_params;
use crate::content;
use crate::panel::page::{Page, create_axis_title_param};
use crate::panel::params::find_target_conflict;
use crate::scenario::param::SliderScale;
use crate::scenario::{Conflict, Domain, InputError, Rows, Scenario, Schema};

const DOSES: Rows = Rows {
    simulate: Some(study::simulate_dose_columns),
    ..Rows::new(
        "dose",
        crate::import::dosing::MAX_DOSES,
        crate::import::dosing::MAX_DOSES_DESCRIPTION,
    )
};

pub static SCREEN: Screen = Screen {
    key: "clearance",
    title: "Clearance",
    schema: Schema {
        params: &[
            &create_simulation_params(
                settings::LOG_RATIO,
                Domain::between(0.0, 3.0).with_slider(SliderScale::Linear(0.0, 1.0)),
                MAX_SUBJECTS as f64,
            ),
            Settings::PARAMS,
            &[create_axis_title_param("Log clearance ratio η")],
            Page::PARAMS,
        ],
        rows: Some(Rows {
            simulate: Some(study::simulate_sample_columns),
            beside: Some(&DOSES),
            ..Rows::new("sample", 10_000, "10,000 samples")
        }),
        conflict: find_conflict,
    },
    panels: &[
        profiles::PANEL,
        estimates::PANEL,
        checks::PANEL,
        leave_one_out::PANEL,
        diagram::PANEL,
    ],
    examples: examples::EXAMPLES,
    about: content::ABOUT_CLEARANCE,
    report: &["estimates", "profiles", "checks"],
    initial_example: Some("early"),
    row_results: Some("subject"),
    import: Some(import::IMPORT),
    priors: priors::ALL,
    model_parameters: settings::MODEL_PARAMETERS,
    apply_warning_action: warnings::apply_action,
    ..Screen::DEFAULT
};

fn find_conflict(scenario: &Scenario) -> Option<Conflict> {
    let count = study::list_subject_names(scenario).len();
    if count > MAX_SUBJECTS {
        return Some(Conflict {
            keys: &[Settings::id.name],
            error: InputError::Limit("500 subjects"),
        });
    }
    if scenario.has(Settings::given_id) && !scenario.has(Settings::id) {
        return Some(Conflict::new(
            &[Settings::given_id.name],
            "Doses need samples to go with them: id, time and conc.".into(),
        ));
    }
    find_target_conflict(
        &[Settings::target.name],
        scenario.get(Settings::target),
        count,
    )
}
