//! Responders and events on Cohorts.

use borrowing_lab_page::state::AppState;

use crate::support::*;

#[test]
fn importing_counts_sets_priors_for_their_likelihood() {
    let state = import_table(
        "#/cohorts?mu_sd=300",
        "Study,Responders,N\nA,0,13\nB,6,28\nC,7,29\n",
    );
    assert_eq!(
        (
            get_value::<f64>(&state.scenario, "mu_sd"),
            get_value::<Vec<f64>>(&state.scenario, "r")
        ),
        (2.0, vec![0.0, 6.0, 7.0])
    );
    let state = import_table(
        "#/cohorts",
        "site,events,person-years\nA,14,2250\nB,0,400\nC,31,6100\n",
    );
    assert_close(
        get_number(&state, "cohort.3.rate.median"),
        31.0 / 6100.0,
        2e-4,
    );
    assert!(list_warning_ids(&state).is_empty());
}

#[test]
fn invalid_counts_report_their_row_and_leave_the_table_unchanged() {
    for (table, expected_message) in [
        ("r,n\n3,12\n12,10\n", "12 responders are more than the 10"),
        ("r,n\n3,12\n2.5,10\n", "2.5"),
        ("r,n\n3,12\n-1,10\n", "1"),
        ("events,exposure\n3,12\n1,0\n", "must be above 0"),
    ] {
        let mut state = open_link("#/cohorts");
        state.import(table);
        assert!(
            state.messages.alert.starts_with("Row 3")
                && state.messages.alert.contains(expected_message),
            "{}",
            state.messages.alert
        );
        assert_eq!(state.scenario.row_count(), 4);
    }
    let mut state = open_link("#/cohorts?example=sarcoma");
    assert!(!state.enter_text(get_control(&state, "r", 1), "14"));
    assert!(state.messages.alert.contains("Row 2") && state.messages.alert.contains("13 patients"));
    assert_eq!(
        state.get_slider_stops(get_control(&state, "r", 1)).last(),
        Some(&13.0)
    );
    assert!(
        AppState::from_link("#/cohorts?example=sarcoma&mu_prior=flat")
            .messages
            .alert
            .contains("flat")
    );
}

#[test]
fn a_table_of_counts_round_trips_through_csv() {
    for example in ["sarcoma", "infections"] {
        let state = open_link(&format!("#/cohorts?example={example}&threshold=0.3"));
        let reimported = import_table("#/cohorts", &export_csv(&state));
        assert_eq!(
            reimported
                .screen
                .describe_scaled_priors(&reimported.scenario),
            None
        );
        assert_eq!(
            get_number(&reimported, "cohort.2.above"),
            get_number(&state, "cohort.2.above")
        );
    }
}

#[test]
fn sarcoma_means_match_the_published_values() {
    let state = open_link("#/cohorts?example=sarcoma");
    for (row, published) in [15.1, 5.3, 12.7, 18.9, 20.5, 13.1, 17.7, 17.9, 13.0, 15.7]
        .into_iter()
        .enumerate()
    {
        assert_close(
            100.0 * get_number(&state, &format!("cohort.{}.rate.mean", row + 1)),
            published,
            0.5,
        );
    }
    assert!(
        state
            .screen
            .render_published_table(&state.scenario, &draw(&state).output)
            .is_some()
    );
}

#[test]
fn predictive_checks_flag_an_outlying_cohort() {
    assert!(
        get_number(
            &open_link("#/cohorts?example=famotidine&panel=checks"),
            "outside"
        ) >= 1.0
    );
}

#[test]
fn a_fitted_prior_transfers_to_mixture_and_compare() {
    for destination in ["mixture", "compare"] {
        let state = transfer_to(
            open_link("#/cohorts?example=crohn&panel=prior"),
            destination,
        );
        assert!(state.scenario.row_count() > 1 && list_warning_ids(&state).is_empty());
        assert_close(get_value(&state.scenario, "y"), -50.0, 1.0);
    }
}

#[test]
fn a_report_includes_the_user_set_prior_weight() {
    let html = export_report(&open_link("#/cohorts?w=0.5"), "");
    assert!(
        html.contains("<h2>Target</h2>") && html.contains("Prior weight on borrowing at 0.667")
    );
}

#[test]
fn the_axis_title_names_the_counted_outcome() {
    for (headings, title) in [
        ("deaths,n", "Deaths"),
        ("r,n", "Responders"),
        ("cases,person-years", "Cases / person-years"),
        ("deaths,exposure", "Deaths / exposure"),
    ] {
        let state = import_table("#/cohorts", &format!("{headings}\n3,120\n5,80\n"));
        assert!(
            draw(&state)
                .output
                .plots
                .iter()
                .any(|plot| plot.x.title == title),
            "{headings}"
        );
    }
}
