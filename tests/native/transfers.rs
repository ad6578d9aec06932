//! An import or a transfer holds the defaults, the user's settings and the imported values alone.

use borrowing_lab_page::state::AppState;

use crate::support::*;

const HAZARD_RATIOS: &str =
    "Study,HR,lower,upper\nA,0.62,0.48,0.80\nB,0.70,0.55,0.89\nC,0.58,0.41,0.82";

fn get_text(state: &AppState, key: &str) -> String {
    state
        .scenario
        .cells(key)
        .first()
        .map_or(String::new(), |cell| cell.text().to_string())
}

#[test]
fn a_treatment_effect_goes_to_the_one_arm_design() {
    let mut state = import_table("#/cohorts?panel=prior", HAZARD_RATIOS);
    enter_value(&mut state, "sigma", 0, "2");
    let state = transfer_to(state, "design");
    assert_eq!(
        ["arms", "direction", "weak_mean", "threshold"].map(|key| get_text(&state, key)),
        ["1", "below", "0", "0"]
    );
    assert_close(get_number(&state, "effect"), -0.45, 0.02);
    assert!(get_number(&state, "robust.power") > get_number(&state, "robust.type1"));
    assert!(!export_report(&state, "").contains("are illustrative"));
}

#[test]
fn a_table_that_does_not_say_what_it_estimates_is_asked() {
    let mut state = import_table(
        "#/cohorts?panel=prior",
        "site,estimate,se\nA,128,2\nB,135,3",
    );
    enter_value(&mut state, "sigma", 0, "15");
    state.transfer_analysis(&borrowing_lab_page::transfers::list_transfers(state.screen)[0]);
    assert!(
        state.screen.key == "cohorts"
            && state
                .messages
                .alert
                .contains("one arm’s mean, or a treatment effect")
    );
    enter_value(&mut state, "estimand", 0, "arm");
    assert_eq!(get_text(&transfer_to(state, "design"), "arms"), "2");
}

#[test]
fn rbest_mixtures_are_read_in_every_form() {
    for text in [
        r#"{"meta":{"dimnames":[["w","a","b"],["hist","robust"]],"link":"identity","class":["betaMix","mix"]},"comp":[[0.7,0.3],[14,1],[37,2]]}"#,
        "## Univariate beta mixture\n## Mixture Components:\n##   hist robust\n## w  0.7  0.3\n## a 14.0  1.0\n## b 37.0  2.0\n",
        "prior <- mixbeta(hist = c(0.7, 14, 37),\n  robust = c(0.3, 1, 2))",
    ] {
        let state = import_table("#/design?example=spondylitis", text);
        assert_eq!(
            ["a", "b", "w", "weak_b", "treated_a"].map(|key| get_text(&state, key)),
            ["14", "37", "0.7", "2", ""],
            "{text}"
        );
        assert!(
            state
                .messages
                .notice
                .contains("not made robust a second time")
                && state.scenario.row_count() == 1
        );
    }
    assert_eq!(
        get_text(&import_table("#/shrinkage", "23 of 107"), "a"),
        "24"
    );
}

#[test]
fn a_normal_mixture_without_sigma_asks_for_it() {
    let mut state = import_table("#/design", "mixnorm(c(1, -50, 8), sigma = 88)");
    state.import("mixnorm(c(1, 2, 0.5))");
    assert!(state.importer.is_dialog_open && state.messages.alert.contains("sigma"));
    state.set_answer("sigma", "3");
    state.confirm_import();
    assert_eq!(
        ["ref", "sigma"].map(|key| get_text(&state, key)),
        ["2", "3"]
    );
}

#[test]
fn a_threshold_stays_with_its_table_and_a_typed_prior_with_its_user() {
    let mut state = open_link("#/cohorts?mu_sd=7");
    enter_value(&mut state, "threshold", 0, "130");
    enter_value(&mut state, "tau_scale", 0, "0.25");
    state.import(HAZARD_RATIOS);
    assert_eq!(
        ["threshold", "tau_scale"].map(|key| get_text(&state, key)),
        ["", "0.25"]
    );
    assert!(
        get_text(&state, "mu_sd") != "7"
            && state
                .messages
                .notice
                .contains("no longer applies: effect threshold"),
        "{}",
        state.messages.notice
    );
    assert!(
        state
            .get_control_label(get_control(&state, "threshold", 0))
            .contains("log ratio")
    );
}

#[test]
fn a_second_transfer_keeps_typed_settings_and_reset_returns_to_it() {
    let mut state = transfer_to(open_link("#/mixture?y=0.7"), "compare");
    let typed = [
        ("n", "40"),
        ("truth", "0.3"),
        ("tau_scale", "0.9"),
        ("kappa", "3"),
    ];
    typed
        .into_iter()
        .for_each(|(key, text)| enter_value(&mut state, key, 0, text));
    for source in ["#/mixture?y=0.6", "#/shrinkage?y=0.6"] {
        state.open_link(source);
        state = transfer_to(state, "compare");
        assert_eq!(
            typed.map(|(key, _)| get_text(&state, key)),
            typed.map(|(_, text)| text)
        );
    }
    for mut state in [open_link(&state.link()), state] {
        enter_value(&mut state, "y", 0, "5");
        state.reset();
        assert_eq!(get_text(&state, "y"), "0.6");
    }
}

#[test]
fn a_weight_edited_on_any_row_counts_and_a_typed_cohort_is_not_omitted() {
    let mut state =
        open_link("#/clearance?id=a&id=a&time=1&time=6&conc=2&conc=1&weight=70&weight=70");
    enter_value(&mut state, "weight", 1, "50");
    assert!(list_warning_ids(&state).contains(&"weight-varies"));
    assert_close(
        get_number(&state, "subject.1.mean"),
        get_number_at_link(
            "#/clearance?id=a&id=a&time=1&time=6&conc=2&conc=1&weight=60&weight=60",
            "subject.1.mean",
        ),
        1e-9,
    );

    let mut state = open_link("#/growth");
    state.add_row();
    [("cl", "3"), ("se", "0.1"), ("weight", "14")]
        .into_iter()
        .for_each(|(key, text)| enter_value(&mut state, key, 6, text));
    assert_eq!(
        state.describe_incomplete_row(),
        "The new row is not analysed until it has “Age, years”."
    );
    enter_value(&mut state, "age", 6, "3");
    assert_eq!(get_value::<Vec<f64>>(&state.scenario, "gestation")[6], 40.0);
}

#[test]
fn values_typed_on_compare_do_not_pass_to_data_in_other_units() {
    let mut state = transfer_to(open_link("#/shrinkage"), "compare");
    enter_value(&mut state, "truth", 0, "-0.77");
    enter_value(&mut state, "n", 0, "31");
    state.open_link("#/shrinkage?y=28&s=15&mu=8&tau=5");
    let state = transfer_to(state, "compare");
    assert_eq!(
        ["truth", "n"].map(|key| get_value::<f64>(&state.scenario, key)),
        [30.0, 31.0]
    );
    assert!(
        state.messages.notice.contains("no longer applies"),
        "{}",
        state.messages.notice
    );
}
