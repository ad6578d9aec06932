//! Pathway with imported tables, and the options of Subjects.

use borrowing_lab::math::SeededRng;
use borrowing_lab_page::state::AppState;

use crate::support::*;

const EXPOSURES: [f64; 6] = [1.0, 3.0, 10.0, 30.0, 100.0, 300.0];

/// Eight subjects with a residual SD of 3, each with its own multiple of `curve`. `units` multiply the
/// exposures and the responses.
fn create_table(exposures: &[f64], curve: fn(f64) -> f64, units: [f64; 2]) -> String {
    let (mut table, mut rng) = (String::from("id,conc,response\n"), SeededRng::new(1, 0));
    for subject in 1..=8 {
        let [potency, efficacy] = [0.3, 0.1].map(|omega: f64| (omega * rng.normal()).exp());
        for exposure in exposures {
            let response = efficacy * curve(exposure * potency) + 3.0 * rng.normal();
            table += &format!(
                "{subject},{},{}\n",
                exposure * units[0],
                response * units[1]
            );
        }
    }
    table
}

fn compute_emax_response(exposure: f64) -> f64 {
    10.0 + 80.0 * exposure / (12.0 + exposure)
}

fn import_responses(table: &str) -> AppState {
    import_table("#/pathway?panel=estimates", table)
}

#[track_caller]
fn assert_interval_contains(state: &AppState, name: &str, expected: f64) {
    let [lower, upper] = ["lower", "upper"].map(|end| get_number(state, &format!("{name}.{end}")));
    assert!(
        lower < expected && expected < upper,
        "{name}: {lower} to {upper}"
    );
}

#[test]
fn default_priors_give_the_same_answer_in_any_units() {
    let get_medians = |units: [f64; 2]| {
        let state = import_responses(&create_table(&EXPOSURES, compute_emax_response, units));
        assert_interval_contains(&state, "mu.ec50", 12.0 * units[0]);
        [
            ("mu.ec50", units[0]),
            ("mu.emax", units[1]),
            ("omega.ec50", 1.0),
            ("mu.sigma", units[1]),
        ]
        .map(|(name, unit)| get_number(&state, &format!("{name}.median")) / unit)
    };
    let expected = get_medians([1.0, 1.0]);
    for units in [[1e-9, 1e3], [2750.0, 0.037]] {
        for (actual, expected) in get_medians(units).into_iter().zip(expected) {
            assert_close(actual / expected, 1.0, 0.02);
        }
    }
}

#[test]
fn the_direction_comes_from_the_data() {
    let state = import_responses(&create_table(
        &EXPOSURES,
        |exposure| 150.0 - compute_emax_response(exposure),
        [1.0; 2],
    ));
    assert!(state.link().contains("direction=down"));
    assert!(
        state.messages.notice.contains("falls with exposure"),
        "{}",
        state.messages.notice
    );
    assert_interval_contains(&state, "mu.e0", 140.0);
    assert!(!list_warning_ids(&state).contains(&"misfit"));
}

#[test]
fn a_response_that_rises_and_falls_raises_misfit() {
    let state = import_responses(&create_table(
        &EXPOSURES,
        |exposure| compute_emax_response(exposure) / (1.0 + exposure / 60.0),
        [1.0; 2],
    ));
    assert!(list_warning_ids(&state).contains(&"misfit"));
}

#[test]
fn data_simulated_from_the_model_rarely_raise_misfit() {
    let seed_count = create_seeded_config(20).cases;
    let warning_count = (1..=seed_count)
        .filter(|seed| {
            list_warning_ids(&open_link(&format!("#/pathway?seed={seed}"))).contains(&"misfit")
        })
        .count();
    println!("{warning_count} of {seed_count} studies raise misfit");
    assert!(warning_count as u32 * 10 <= seed_count, "{warning_count}");
}

#[test]
fn uninformative_designs_give_a_posterior_and_mark_ec50() {
    for table in [
        create_table(&[10.0], compute_emax_response, [1.0; 2]),
        create_table(&EXPOSURES, |_| 40.0, [1.0; 2]),
        "id,conc,response\n1,1,5\n1,10,5\n2,1,5\n2,10,5".into(),
    ] {
        let weakly_informed = get_readout(&import_responses(&table), "weakly_informed").format();
        assert!(
            weakly_informed.contains("EC50"),
            "{weakly_informed}: {table}"
        );
    }
}

#[test]
fn bad_cells_are_refused_by_row_and_column() {
    for (table, expected_parts) in [
        (
            "id,conc,response\n1,1,5\n1,-3,9\n2,1,6",
            ["Row 3", "conc", "negative"],
        ),
        (
            "id,conc,response\n1,1,5\n1,3,9\n2,1,",
            ["Row 4", "response", "missing"],
        ),
        (
            "id,conc,response,x\n1,1,5,a\n2,3,9,b\n3,1,6,c",
            ["Row 4", "x", "two"],
        ),
    ] {
        let mut state = open_link("#/pathway");
        let link = state.link();
        state.import(table);
        assert!(
            expected_parts
                .iter()
                .all(|part| state.messages.alert.contains(part)),
            "{}",
            state.messages.alert
        );
        assert_eq!(state.link(), link);
    }
}

/// The expected values are nlme's maximum likelihood estimates, with EC50 and Emax varying by subject.
#[test]
fn data_sets_of_r_fit_after_one_confirmation() {
    for (table, expected) in [
        (
            include_str!("../fixtures/r-data/PBG.csv"),
            [("mu.hill", 3.5), ("mu.emax", 26.0)],
        ),
        (
            include_str!("../fixtures/r-data/DNase.csv"),
            [("mu.ec50", 4.08), ("mu.emax", 2.31)],
        ),
    ] {
        let mut state = open_link("#/pathway?panel=estimates");
        state.import(table);
        if state.importer.is_dialog_open {
            state.confirm_import();
        }
        assert_eq!(state.messages.alert, "");
        for (name, value) in expected {
            assert_interval_contains(&state, name, value);
        }
    }
}

#[test]
fn subjects_keeps_each_imported_standard_error() {
    let state = import_table(
        "#/subjects?panel=estimates",
        "id,eta,se\na,-0.6,0.05\nb,0.4,0.2\nc,-0.6,0.5\nd,0.5,0.2",
    );
    let [precise, imprecise] =
        [1, 3].map(|subject| get_number(&state, &format!("subject.{subject}.mean")));
    assert!(
        precise < -0.58 && imprecise > -0.45,
        "{precise} {imprecise}"
    );
}
