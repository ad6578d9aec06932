//! Opens links, saved tables and lesson links that earlier releases stored.

mod clearance_estimates;
pub mod lesson_steps;

use crate::scenario::{InputError, Scenario, decode};
use crate::screens::{Screen, clearance};

/// As [`Screen::open`], for a `query` that any release may have written.
pub fn open_link(screen: &'static Screen, query: &str) -> (Scenario, Vec<InputError>) {
    apply_link(screen, screen.create_link_base(query), query)
}

/// As [`Screen::apply_link`], for a `query` that any release may have written.
pub fn apply_link(
    screen: &'static Screen,
    base: Scenario,
    query: &str,
) -> (Scenario, Vec<InputError>) {
    let (mut scenario, errors) = screen.apply_link(base, query);
    migrate_scenario(screen, &mut scenario, &decode(query));
    (scenario, errors)
}

/// Updates a scenario that was read from the stored key–value `pairs`.
pub fn migrate_scenario(screen: &Screen, scenario: &mut Scenario, pairs: &[(String, String)]) {
    if screen.key == clearance::SCREEN.key {
        clearance_estimates::migrate_estimates(scenario, &|key| {
            pairs.iter().any(|pair| pair.0 == key)
        });
    }
}
