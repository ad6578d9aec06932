//! The Design screen, and import and export of historical priors.

use borrowing_lab_page::state::AppState;

use borrowing_lab_page::state::ImportAction;

use crate::support::*;

fn export_file(state: &AppState, extension: &str) -> Option<String> {
    (state
        .screen
        .files
        .iter()
        .find(|file| file.extension == extension)
        .unwrap()
        .write)(&state.scenario)
}

#[test]
fn imported_arms_transfer_to_a_sample_size_calculation() {
    let mut state = import_table(
        "#/cohorts",
        "trial,responders,n\nA,41,88\nB,30,71\nC,66,120\nD,25,60\nE,52,101\n",
    );
    state.show_panel("prior");
    let (mean, prior_ess) = (
        get_number(&state, "fitted.mean"),
        get_number(&state, "fitted.ess"),
    );
    let mut state = transfer_to(state, "design");
    assert!(
        !export_report(&state, "").contains("Responders, treated"),
        "no trial has been run"
    );
    state.show_panel("result");
    enter_value(&mut state, "method", 0, "full");
    assert_close(get_number(&state, "prior.ess"), prior_ess, 1e-9);
    assert_close(get_value(&state.scenario, "control"), mean, 0.005);
    state.show_panel("size");
    assert!(
        get_number(&state, "size.needed") < get_number(&state, "size.none")
            && get_sentence(&state).contains("type I error")
    );
}

#[test]
fn transferring_a_normal_prior_requires_the_sampling_sd() {
    let mut state = open_link("#/cohorts?panel=prior");
    state.transfer_analysis(&borrowing_lab_page::transfers::list_transfers(state.screen)[0]);
    assert!(state.screen.key == "cohorts" && state.messages.alert.contains("one patient’s SD"));
    let mut state = import_table(
        "#/cohorts",
        "study,mean,sd,n\nA,140,12,50\nB,137,12,80\nC,143,12,30\n",
    );
    state.show_panel("prior");
    assert_close(
        get_value(&transfer_to(state, "design").scenario, "sigma"),
        12.0,
        1e-9,
    );
}

#[test]
fn the_historical_prior_round_trips_through_json() {
    for example in ["spondylitis", "crohn"] {
        let state = open_link(&format!("#/design?example={example}&method=full"));
        let mut reimported = import_table("#/shrinkage", &export_file(&state, ".json").unwrap());
        enter_value(&mut reimported, "method", 0, "full");
        assert_close(
            get_number(&reimported, "prior.ess"),
            get_number(&state, "prior.ess"),
            1e-9,
        );
    }
    assert!(
        export_file(&open_link("#/design?example=crohn"), ".R")
            .unwrap()
            .contains("chance <- oc2S(mixnorm(c(1, -50, 88), sigma = 88), prior, 40, 20")
    );
    assert_eq!(export_file(&open_link("#/design?method=sam"), ".R"), None);
}

#[test]
fn an_invalid_historical_prior_is_reported_and_leaves_the_state_unchanged() {
    for (text, expected_message) in [
        (
            r#"{"meta":{"class":["mvnormMix","mix"]},"comp":[[1],[2],[3]]}"#,
            "“mvnorm”",
        ),
        (r#"{"meta":{"class":["betaMix"]},"comp":[[1],[2"#, "JSON"),
        (
            r#"{"meta":{"class":["betaMix"]},"comp":[[1],[-2],[3]]}"#,
            "out of range",
        ),
        (
            r#"{"meta":{"class":["betaMix"]},"comp":[[1,1],[2],[3]]}"#,
            "a weight and two parameters",
        ),
        (
            r#"{"meta":{"class":["normMix"],"link":["logit"]},"comp":[[1],[2],[3]]}"#,
            "logit",
        ),
        ("30 of 20", "30 responders are more than the 20"),
        ("many", "23 of 107"),
    ] {
        let mut state = open_link("#/design?example=spondylitis");
        let before = state.link();
        assert!(
            {
                state.apply_import(ImportAction::OpenPrior(text.into()));
                state.importer.is_dialog_open
            } && state.messages.alert.contains(expected_message),
            "{}",
            state.messages.alert
        );
        assert_eq!(state.link(), before);
    }
    let mut state = open_link("#/design");
    state.apply_import(ImportAction::OpenPrior("23 of 107".into()));
    assert_eq!(
        ["a", "b"].map(|key| get_value::<f64>(&state.scenario, key)),
        [24.0, 85.0]
    );
}

#[test]
fn infeasible_values_are_rejected_and_hidden_parameters_are_adjusted() {
    let mut state = open_link("#/design?panel=errors");
    for (key, text, expected_message) in [
        ("control", "1.2", "from 0 to 1"),
        ("effect", "90%", "would be 1.15"),
    ] {
        assert!(
            !state.enter_text(get_control(&state, key, 0), text)
                && state.messages.alert.contains(expected_message),
            "{}",
            state.messages.alert
        );
    }
    enter_value(&mut state, "n", 0, "10");
    state.show_panel("result");
    assert_eq!(get_value::<f64>(&state.scenario, "r"), 10.0);
    assert!(
        !state.enter_text(get_control(&state, "n", 0), "9")
            && state.messages.alert.contains("more than the 9")
    );
    assert!(
        get_sentence(&open_link("#/design?panel=size&effect=0.01&n=6"))
            .starts_with("No size up to")
    );
}

#[test]
fn examples_match_the_published_values() {
    let state = open_link("#/design?example=spondylitis");
    assert_close(get_number(&state, "effect.beyond"), 0.9917, 5e-4);
    assert_close(get_number(&state, "prior.ess"), 27.0, 1.5);
    assert_close(
        get_number(&open_link("#/design?example=crohn"), "prior.ess"),
        28.0,
        3.0,
    );
    let state = open_link("#/design?example=children");
    for (name, published) in [("80", 0.05), ("90", 0.275), ("95", 0.51), ("97_5", 0.71)] {
        assert_close(
            get_number(&state, &format!("tipping.at{name}")),
            published,
            0.025,
        );
    }
}

#[test]
fn the_worst_type_1_error_is_the_maximum_of_its_curve() {
    for example in ["spondylitis", "crohn"] {
        let link = format!("#/design?example={example}&panel=errors&effect=0");
        let compute_type1_error =
            |control: f64| get_number_at_link(&format!("{link}&control={control}"), "robust.type1");
        let (worst, control) = (
            get_number_at_link(&link, "worst.type1"),
            get_number_at_link(&link, "worst.control"),
        );
        assert_close(compute_type1_error(control), worst, 1e-6);
        assert!(compute_type1_error(0.97 * control) < worst);
    }
}

#[test]
fn a_new_historical_prior_clears_a_threshold_in_other_units() {
    let mut state = open_link("#/design?example=crohn");
    enter_value(&mut state, "threshold2", 0, "-40");
    state.open_link("#/cohorts?example=spondylitis&panel=prior");
    let state = transfer_to(state, "design");
    assert_eq!(
        get_value::<Option<f64>>(&state.scenario, "threshold2"),
        None
    );
    assert!(
        state.messages.notice.contains("no longer applies")
            && !state.messages.notice.contains("stays")
    );
}

#[test]
fn the_sampling_sd_is_pooled_by_sample_size() {
    let state = import_table("#/cohorts", "study,mean,sd,n\nA,140,10,90\nB,137,30,10\n");
    assert_close(get_value(&state.scenario, "sigma"), 180f64.sqrt(), 1e-9);
}

#[test]
fn a_new_historical_prior_preserves_user_set_design_parameters() {
    let mut state = open_link(
        "#/design?outcome=normal&ref=1&sd_borrow=1&effect=0.4&n=80&w=0.3&threshold=0.1&own=effect,n,w,threshold",
    );
    state.open_link("#/cohorts?panel=prior&sigma=0.9&estimand=arm");
    let state = transfer_to(state, "design");
    for (key, expected) in [
        ("effect", 0.4),
        ("n", 80.0),
        ("w", 0.3),
        ("threshold", 0.1),
        ("sigma", 0.9),
    ] {
        assert_eq!(get_value::<f64>(&state.scenario, key), expected, "{key}");
    }
}

#[test]
fn a_fitted_prior_transfers_to_compare_with_the_pooled_standard_error() {
    let state = transfer_to(
        open_link(
            "#/cohorts?panel=prior&est=0&est=0.3&est=0.1&est=0.2&se=0.2&se=0.2&se=0.2&se=0.2",
        ),
        "compare",
    );
    assert_close(get_value(&state.scenario, "ref_se"), 0.1, 1e-9);
}

#[test]
fn the_illustrative_result_tracks_the_design_until_a_result_is_entered() {
    let mut state = open_link("#/cohorts?example=spondylitis&panel=prior");
    let transfer = borrowing_lab_page::transfers::list_transfers(state.screen)
        .iter()
        .find(|transfer| transfer.to == "design");
    state.transfer_analysis(transfer.unwrap());
    enter_value(&mut state, "control", 0, "0.2");
    enter_value(&mut state, "effect", 0, "0.1");
    enter_value(&mut state, "n", 0, "200");
    assert_eq!(get_value::<f64>(&state.scenario, "r"), 60.0);
    state.show_panel("result");
    enter_value(&mut state, "r", 0, "71");
    enter_value(&mut state, "n", 0, "210");
    assert_eq!(get_value::<f64>(&state.scenario, "r"), 71.0);
}
