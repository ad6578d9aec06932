//! The Clearance screen.

use borrowing_lab_page::scenario::Part;
use borrowing_lab_page::state::AppState;

use crate::support::*;

#[test]
fn a_subject_without_an_individual_estimate_is_shrunk_and_reported() {
    let state = open_link("#/clearance?id=a&id=b&time=0.25&time=6&conc=2.6&conc=0.5");
    assert!(
        draw(&state)
            .output
            .sentence
            .contains("no individual estimate")
    );
    assert_eq!(get_readout(&state, "subject.1.own").format_exact(), "none");
    assert!(
        get_readout(&state, "subject.1.mean")
            .number()
            .unwrap()
            .abs()
            < 0.5
    );
}

#[test]
fn increasing_the_subject_count_preserves_earlier_subjects() {
    for (screen, key) in [("subjects", "obs"), ("clearance", "conc")] {
        let [few, many] = [3, 9].map(|count| {
            let mut state = open_link(&format!("#/{screen}?count={count}"));
            state.add_row();
            get_value::<Vec<f64>>(&state.scenario, key)
        });
        assert!(few.len() >= 3 && many.starts_with(&few));
    }
}

const PHENOBARB: &str = include_str!("../fixtures/r-data/Phenobarb.csv");

#[track_caller]
fn assert_relatively_close(state: &AppState, name: &str, expected: f64, relative_tolerance: f64) {
    assert_close(
        get_number(state, name),
        expected,
        relative_tolerance * expected,
    );
}

#[test]
fn the_phenobarbital_example_matches_the_imported_file_and_nonmem() {
    let example = open_link("#/clearance?example=phenobarbital");
    let state = import_table("#/clearance?exponent=1&own=exponent", PHENOBARB);
    assert!(
        state
            .scenario
            .is_equal_on(&example.scenario, &|param| param.column.is_some())
    );
    for key in [
        "theta_ref",
        "s0",
        "volume",
        "volume_sd",
        "volume_omega_scale",
        "sigma",
        "sigma_sd",
        "weight_ref",
    ] {
        assert_eq!(
            get_value::<f64>(&state.scenario, key),
            get_value::<f64>(&example.scenario, key),
            "{key}"
        );
    }
    // NONMEM's run in pharmpy's examples.
    for (name, published, tolerance) in [
        ("typical.per_kg", 0.0047, 0.05),
        ("omega.mean", 0.17, 0.25),
        ("eta.shrinkage", 0.48, 0.05),
    ] {
        assert_relatively_close(&example, name, published, tolerance);
    }
    assert_eq!(list_warning_ids(&example), [""; 0]);
    assert!(
        get_number_at_link(
            "#/clearance?example=phenobarbital&by_weight=off",
            "omega.mean"
        ) > 1.5 * get_number(&example, "omega.mean")
    );
}

#[test]
fn phenobarbital_without_weight_agrees_with_nlme() {
    let state = import_table("#/clearance", &PHENOBARB.replacen("Wt", "year", 1));
    assert_relatively_close(&state, "typical", 0.0061, 0.1);
    assert_relatively_close(&state, "mu.volume.median", 1.41, 0.05);
}

#[test]
fn theophylline_prompts_for_the_dose_unit_and_agrees_with_nlme() {
    let state = import_with_answer(
        include_str!("../fixtures/r-data/Theoph.csv"),
        "for each kg",
        "dose",
        "mg/kg",
    );
    assert_eq!(
        (
            &*state.scenario.cells("route")[0].text(),
            state.scenario.row_count()
        ),
        ("oral", 120)
    );
    // nlme 3.1 on the same model, with clearance and volume scaled to the median weight.
    // It maximizes the likelihood, so its between-subject SD is below the posterior median.
    for (name, nlme, tolerance) in [
        ("typical", 2.801, 0.03),
        ("mu.volume.median", 32.52, 0.03),
        ("mu.ka.median", 1.2, 0.03),
        ("mu.sigma.median", 0.2551, 0.03),
        ("omega.volume.median", 0.2213, 0.15),
    ] {
        assert_relatively_close(&state, name, nlme, tolerance);
    }
}

#[test]
fn indometacin_prompts_for_the_dose_and_raises_the_misfit_warning() {
    let state = import_with_answer(
        include_str!("../fixtures/r-data/Indometh.csv"),
        "no doses",
        "amount",
        "25",
    );
    assert!(list_warning_ids(&state).contains(&"misfit"));
}

#[test]
fn the_misfit_warning_action_corrects_a_wrong_volume_in_one_undo_step() {
    let mut state = open_link("#/clearance?example=phenobarbital&volume=3&omega_v=0.18&sigma=0.12");
    let misfit = draw(&state).output.warnings[0];
    assert_eq!(misfit.id, "misfit");
    enter_value(&mut state, "volume", 0, "3.1");
    state.apply_warning_action(draw(&state).output.warnings[0].id);

    assert_eq!(list_warning_ids(&state), [""; 0]);
    state.undo();
    assert_eq!(get_number(&state, "volume"), 3.1);
}

#[test]
fn removing_unused_rows_through_their_warning_preserves_the_posterior() {
    let mut state = open_link(
        "#/clearance?route=oral&id=a&id=a&id=b&time=0&time=2&time=3&conc=1&conc=1.5&conc=1.2",
    );
    let unused_rows_warning = *draw(&state)
        .output
        .warnings
        .iter()
        .find(|warning| warning.id == "unused-rows")
        .unwrap();
    let before = get_number(&state, "subject.1.mean");
    state.apply_warning_action(unused_rows_warning.id);
    assert_eq!(state.scenario.row_count(), 2);
    assert_close(get_number(&state, "subject.1.mean"), before, 1e-6);
}

#[test]
fn doses_are_edited_saved_and_reported_with_the_samples() {
    let mut state = open_link("#/clearance?example=phenobarbital");
    state.table.show_part(Part::Secondary);
    state.remove_row(1);
    state.add_row();
    for (key, text) in [
        ("given_id", "1"),
        ("given_time", "12.5"),
        ("given_amount", "7"),
    ] {
        enter_value(&mut state, key, 588, text);
    }
    assert_eq!(
        (
            state.scenario.row_count(),
            state.scenario.count_rows(Part::Secondary)
        ),
        (155, 589)
    );
    let csv = export_csv(&state);
    let reimported = import_table("#/clearance", &csv);
    assert!(
        reimported
            .scenario
            .is_equal_on(&state.scenario, &|param| param.key != "from")
    );
    state.show_panel("estimates");
    // The second subject's samples start in the third row.
    let clearance = get_readout(&state, "subject.2.clearance.median");
    assert!(
        csv.lines()
            .nth(3)
            .unwrap()
            .contains(&clearance.format_exact())
    );
    assert_close(
        clearance.number().unwrap(),
        get_number(&state, "theta_ref") * 1.5 / 1.3 * get_number(&state, "subject.2.median").exp(),
        1e-12,
    );
    assert!(export_report(&state, "").contains("Dose, mg"));
}
