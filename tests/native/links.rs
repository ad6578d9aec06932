//! Typed numbers and links.

use borrowing_lab_page::scenario::number::parse;
use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::AppState;
use borrowing_lab_page::text::format_exact;
use proptest::prelude::*;

use crate::support::*;

#[test]
fn common_number_formats_parse_and_ambiguous_ones_are_rejected() {
    for (text, value) in [
        ("0.25", 0.25),
        ("0,25", 0.25),
        (".25", 0.25),
        ("2.5e-1", 0.25),
        ("−0.25", -0.25),
        (" +3 ", 3.0),
        ("1.000", 1.0),
        ("0,125", 0.125),
        ("1,0000", 1.0),
        ("1234,567", 1234.567),
    ] {
        assert_eq!(parse(text), Ok(value), "{text}");
    }
    for text in [
        "1,000",
        "−12,345",
        "",
        "NaN",
        "inf",
        "1e999",
        "1,000.5",
        "1 000",
        "--1",
        "0x10",
    ] {
        assert!(parse(text).is_err(), "{text}");
    }
}

#[test]
fn an_invalid_link_reports_its_error_and_applies_the_valid_settings() {
    for (link, expected_message) in [
        (
            "shrinkage?s=-1",
            "Standard error (s): “-1” is out of range. Use a number from 1e-6 to 1000000.",
        ),
        ("shrinkage?sigma=2", "no setting called “sigma”"),
        ("shrinkage?s=1&s=2", "“s” more than once"),
        ("shrinkage?panel=nope", "no panel called “nope”"),
        ("shrinkage?hide=prior,nope", "no curve called “nope”"),
        ("shrinkage?pin=s%3D-1", "pin is unusable"),
        ("nowhere?s=1", "no screen called “nowhere”"),
        ("commensurate?link=x", "fixed or gamma or spike-slab"),
        ("commensurate?slab_lo=3", "must be below"),
        ("mixture?ref=0&ref=1&sd_borrow=1", "differ in length"),
        ("mixture?share=0&share=0", "Every share is 0"),
        (
            "mixture?ref=1&ref=1&ref=1&ref=1&ref=1&ref=1&ref=1&ref=1&ref=1",
            "8 mixture components",
        ),
        ("cohorts?est=1&est=x&se=1&se=1", "Row 2, column “est”"),
        ("cohorts?est=1", "se has 0"),
        ("cohorts?target=5", "past the last row"),
        ("cohorts?est=1&se=1&trend=on", "needs a covariate"),
        ("cohorts?tau_scale=0", "only when tau_prior is fixed"),
        ("subjects?count=2.5", "whole"),
        ("clearance?id=1&time=-1&conc=1", "Row 1, column “time”"),
    ] {
        let state = AppState::from_link(&format!("#/{link}&level=0.8"));
        assert!(
            state.messages.alert.contains(expected_message),
            "{link}: {}",
            state.messages.alert
        );
        assert_eq!(get_value::<f64>(&state.scenario, "level"), 0.8);
        assert_eq!(AppState::from_link(&state.link()).messages.alert, "");
    }
}

#[test]
fn a_generated_link_has_explicit_values_and_round_trips() {
    assert!(
        open_link("#/shrinkage")
            .link()
            .starts_with("#/shrinkage?y=0.4&s=0.25&mu=0.05&tau=0.2&threshold=0&")
    );
    for screen in SCREENS {
        for example in screen.examples {
            let mut state = open_link(&format!("#/{}", screen.key));
            state.load_example(example.key);
            state.toggle_pin();
            state.toggle_hidden("prior");
            if state.scenario.find_param("axis").is_some() {
                enter_value(&mut state, "axis", 0, "");
            }
            assert!(
                open_link(&state.link()).scenario == state.scenario,
                "{}",
                state.link()
            );
        }
    }
}

#[test]
fn unused_and_cleared_values_round_trip_where_the_endpoint_changes_their_defaults() {
    for setting in ["arms=2&", "weak_mean=&"] {
        let state = open_link(&format!("#/design?{setting}outcome=time-to-event"));
        assert!(state.link().contains(setting), "{}", state.link());
        assert!(open_link(&state.link()).scenario == state.scenario);
    }
}

#[test]
fn a_link_can_start_from_an_example() {
    let mut state = open_link("#/subjects?s=0.2&example=hyperprior");
    assert_eq!(
        (
            state.scenario.row_count(),
            get_value::<f64>(&state.scenario, "s")
        ),
        (3, 0.2)
    );
    state.simulate_rows();
    assert_eq!(open_link(&state.link()).scenario.row_count(), 0);
}

proptest! {
    #![proptest_config(create_seeded_config(300))]

    #[test]
    fn every_float_round_trips_through_its_link_format(value in prop::num::f64::NORMAL) {
        prop_assert_eq!(parse(&format_exact(value)), Ok(value));
    }

    #[test]
    fn any_label_round_trips_through_a_link(label in ".{0,40}") {
        let mut state = open_link("#/cohorts");
        prop_assert!(state.enter_text(get_control(&state, "label", 1), &label));
        prop_assert!(open_link(&state.link()).scenario == state.scenario);
    }

    #[test]
    fn any_link_opens_to_a_valid_state(link in "#/(mixture|cohorts|lesson/cohorts|.{0,5})\\?((y|ref|share|est|se|x|step|pin|target|.)=(-?[0-9]{1,3}|%[0-9A-F]{2}|.{0,3})&){0,6}") {
        prop_assert_eq!(AppState::from_link(&AppState::from_link(&link).link()).messages.alert, "");
    }
}
