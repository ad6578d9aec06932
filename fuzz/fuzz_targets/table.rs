//! A table is refused and changes nothing, or else gives a state that a link can hold.
#![no_main]

use borrowing_lab_page::state::{AppState, ImportAction};

const SCREENS: [&str; 6] = [
    "cohorts",
    "design",
    "subjects",
    "clearance",
    "pathway",
    "growth",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut state = AppState::from_link(&["#/", SCREENS[text.len() % SCREENS.len()]].concat());
    let before = state.scenario.clone();
    state.apply_import(ImportAction::OpenText(text.into()));
    // A lesson opens even if it has errors. The target `lesson` covers it.
    if state.player.position.is_some() {
        return;
    }
    let expected = if state.messages.alert.is_empty() {
        AppState::from_link(&state.link()).scenario
    } else {
        before
    };
    assert!(state.scenario == expected);
});
