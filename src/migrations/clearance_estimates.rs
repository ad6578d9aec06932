//! Clearance analyses of version 0.2.0, which estimated constants and then treated them as known.

use crate::import::dosing::route::compare_routes;
use crate::panel::page::Page;
use crate::scenario::{Key, Scenario};
use crate::screens::clearance::priors::{CLEARANCE, CLEARANCE_SD, CONSTANTS, list_subjects};
use crate::screens::clearance::settings::{Route, Settings};
use crate::screens::scaling::{DataPrior, set_from_data};

/// Makes the constants that version 0.2.0 estimated uncertain, as an import does. `has_key` says
/// whether the link or the saved table gives a key.
pub fn migrate_estimates(scenario: &mut Scenario, has_key: &dyn Fn(&str) -> bool) {
    let request = Settings::from(&*scenario).estimate;
    scenario.set_value(Settings::estimate, "");
    let user_keys = scenario.get(Page::own);
    for (value_key, sd_key, _) in CONSTANTS {
        // A constant that a link gives on top of an example was known.
        if has_key(Page::example.name) && has_key(value_key.name) && !has_key(sd_key.name) {
            scenario.set_value(sd_key, 0.0);
            scenario.set_value(
                Page::auto,
                scenario
                    .get(Page::auto)
                    .with(value_key.name, false)
                    .with(sd_key.name, false),
            );
        }
    }
    let derived_keys = scenario.get(Page::auto);
    let was_estimated = |key: Key<f64>| match &*request {
        "" => derived_keys.contains(key.name),
        "rest" => !user_keys.contains(key.name),
        _ => true,
    };
    let is_outdated = |&(value_key, sd_key, _): &(Key<f64>, Key<f64>, _)| {
        was_estimated(value_key)
            && !has_key(sd_key.name)
            && !user_keys.contains(sd_key.name)
            && scenario.get(sd_key) == 0.0
    };
    let priors: Vec<&DataPrior> = CONSTANTS
        .into_iter()
        .filter(is_outdated)
        .flat_map(|constant| constant.2)
        .copied()
        .collect();
    if priors.is_empty() {
        return;
    }
    let has_route = has_key(Settings::route.name) && !derived_keys.contains(Settings::route.name);
    if !request.is_empty() && !has_route && compare_routes(&list_subjects(scenario)).favours_oral {
        scenario.set_value(Settings::route, Route::Oral);
    }
    if was_estimated(Settings::theta_ref) {
        let has_default_sd = scenario
            .find_param(Settings::s0.name)
            .is_some_and(|param| scenario.cells(param.key) == param.default_cells());
        set_from_data(
            scenario,
            &[&CLEARANCE, &CLEARANCE_SD][..1 + usize::from(has_default_sd)],
        );
    }
    set_from_data(scenario, &priors);
}
