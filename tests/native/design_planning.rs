//! From a table of earlier studies to a calibrated design and its report.

use borrowing_lab_page::state::AppState;
use borrowing_lab_page::transfers::list_transfers;

use crate::support::*;

/// A table of each endpoint, with the outcome that Design should take from it.
const TABLES: [(&str, &str); 4] = [
    (
        "Study,responders,n\nAlder,23,107\nBirch,12,44\nCedar,19,51\nElm,9,39",
        "binomial",
    ),
    (
        "Study,mean,sd,n\nAlder,-51,88,74\nBirch,-49,85,166\nCedar,-36,90,328\nElm,-47,80,20",
        "normal",
    ),
    (
        "Study,events,person-days\nAlder,14,16400\nBirch,32,40400\nCedar,29,41900\nElm,13,9200",
        "poisson",
    ),
    (
        "Study,HR,lower,upper\nAlder,0.62,0.48,0.80\nBirch,0.70,0.55,0.89\nCedar,0.58,0.41,0.82",
        "time-to-event",
    ),
];

fn create_design(table: &str) -> AppState {
    let mut state = open_link("#/cohorts?panel=prior");
    state.import(table);
    if state.importer.is_dialog_open {
        state.confirm_import();
    }
    transfer_to(state, "design")
}

fn apply_cutoff(state: &mut AppState) {
    state.show_panel("calibration");
    state.transfer_analysis(&list_transfers(state.screen)[0]);
}

#[test]
fn a_table_of_each_endpoint_leads_to_a_calibrated_size_and_a_report() {
    for (table, outcome) in TABLES {
        let mut state = create_design(table);
        assert!(
            state.link().contains(&format!("outcome={outcome}")),
            "{table}"
        );
        state.show_panel("size");
        assert!(
            get_number(&state, "size.calibrated.needed.type1") <= 0.025
                && get_number(&state, "size.calibrated.needed.power") >= 0.8
        );
        apply_cutoff(&mut state);
        let report = export_report(&open_link(&state.link()), "");
        for expected in [
            "2027-01-09",
            "Birch",
            "Analysis prior",
            "effective sample size",
            "Design prior",
            "so it meets the limit",
            "Vague component",
            "library(RBesT)",
        ] {
            assert!(report.contains(expected), "{outcome}: {expected}");
        }
        for unexpected in [
            "Test-then-pool",
            "Credible interval level",
            "Tipping point",
            "Unknown",
        ] {
            assert!(!report.contains(unexpected), "{outcome}: {unexpected}");
        }
    }
}

#[test]
fn the_applied_cutoff_meets_alpha_after_it_is_written_to_a_link() {
    for example in ["spondylitis", "crohn", "events", "children"] {
        for options in [
            "method=robust",
            "method=sam&calibrate=worst",
            "method=test&calibrate=average&alpha=0.05",
        ] {
            let mut state = open_link(&format!(
                "#/design?example={example}&panel=calibration&{options}"
            ));
            let (original_link, power) =
                (state.link(), get_number(&state, "chosen.calibrated.power"));
            apply_cutoff(&mut state);
            let reopened = open_link(&state.link());
            assert!(
                get_number(&reopened, "current.type1") <= get_number(&reopened, "alpha"),
                "{example} {options}"
            );
            assert_close(get_number(&reopened, "current.power"), power, 1e-3);
            state.undo();
            assert_eq!(state.link(), original_link);
        }
    }
}

#[test]
fn the_calibrated_search_finds_the_size_that_trying_every_one_does() {
    for (example, [control, treated]) in [
        ("spondylitis&effect=0.25", [1, 4]),
        ("events", [1, 2]),
        ("crohn", [1, 2]),
    ] {
        let required_size = get_number_at_link(
            &format!("#/design?example={example}&panel=size"),
            "size.calibrated.needed",
        ) as u32;
        let reaches_goal = |&n: &u32| {
            let link = format!(
                "#/design?example={example}&panel=calibration&n={n}&n_control={}",
                (n * control).div_ceil(treated)
            );
            get_readout(&open_link(&link), "chosen.calibrated.power").number() >= Some(0.8)
        };
        assert_eq!(
            (required_size / 2..=required_size).find(reaches_goal),
            Some(required_size),
            "{example}"
        );
    }
}

#[test]
fn unattainable_designs_are_explained() {
    let mut state = open_link("#/design?panel=calibration&method=full&a=300&b=900&calibrate=worst");
    assert!(get_sentence(&state).starts_with("No cut-off meets the limit"));
    apply_cutoff(&mut state);
    assert!(state.messages.alert.contains("No cut-off"));
    assert!(
        get_sentence(&open_link("#/design?example=events&panel=size&effect=1.2"))
            .contains("not past the threshold")
    );
    for (query, expected) in [
        ("example=events&n=1000&follow_up=500", "the limit is 10,000"),
        (
            "panel=assurance&a=900&b=100&effect=0.5",
            "Nearly all of the design prior",
        ),
        ("outcome=poisson&threshold=0", "must be above 0"),
    ] {
        let alert = AppState::from_link(&format!("#/design?{query}"))
            .messages
            .alert;
        assert!(alert.contains(expected), "{alert}");
    }
}

#[test]
fn the_default_vague_gamma_does_not_depend_on_the_unit_of_exposure() {
    let [years, days] = ["b=20&follow_up=1.5", "b=7300&follow_up=547.5"].map(|query| {
        get_number_at_link(
            &format!("#/design?outcome=poisson&panel=errors&a=8&{query}"),
            "robust.power",
        )
    });
    assert_close(years, days, 1e-9);
}

#[test]
fn a_gamma_mixture_reads_back_from_its_json() {
    let original = open_link("#/design?example=events");
    let mut state = open_link("#/design");
    state.import(&(original.screen.files[1].write)(&original.scenario).unwrap());
    if state.importer.is_dialog_open {
        state.confirm_import();
    }
    for key in ["outcome", "a", "b"] {
        assert_eq!(state.scenario.cells(key), original.scenario.cells(key));
    }
}

#[test]
fn editing_the_historical_prior_detaches_its_source_studies() {
    let mut state = create_design(TABLES[0].0);
    enter_value(&mut state, "a", 0, "3");
    assert!(!export_report(&state, "").contains("Birch"));
}
