//! Scaling of priors to imported data, transfers between screens, and CSV round trips.

use proptest::prelude::*;

use crate::support::*;

const PRESSURES: &str = "site,estimate,se\nA,128,2\nB,135,3\nC,122,2.5\nD,140,4\n";

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn cohort_intervals_are_equivariant_under_scaling_and_shifting(
        rows in prop::collection::vec((-1.0..1.0_f64, 0.05..0.8_f64, 0.0..9.0_f64), 1..9),
        log_scale in -3.0..4.0_f64,
        shift in -500.0..500.0_f64,
        query in "|example=schools|example=tau-boundary|tau_prior=half-cauchy|trend=on|w=0[.]5&panel=target",
    ) {
        let [baseline, transformed] = [(1.0, 0.0), (10f64.powf(log_scale), shift)].map(|(unit, shift)| {
            let lines = rows.iter().map(|(est, se, x)| format!("{},{},{}\n", est * unit + shift, se * unit, x * unit.sqrt()));
            let mut state = import_table(&format!("#/cohorts?{query}"), &format!("est,se,x\n{}", lines.collect::<String>()));
            let prefix = if query.contains("target") { "posterior" } else { "cohort.1" };
            state.show_panel(if query.contains("target") { "target" } else { "estimates" });
            (["lower", "upper"].map(|bound| (get_number(&state, &format!("{prefix}.{bound}")) - shift) / unit), list_warning_ids(&state))
        });
        (0..2).for_each(|bound| assert_close(baseline.0[bound], transformed.0[bound], 1e-5));
        prop_assert_eq!(baseline.1, transformed.1);
    }
}

#[test]
fn subject_posteriors_are_equivariant_under_scaling_and_shifting() {
    let [baseline, transformed] = [(1.0, 0.0), (1000.0, 500.0)].map(|(unit, shift)| {
        let rows = [-0.4, 0.1, 0.9]
            .map(|obs| format!("{},{}\n", obs * unit + shift, 0.3 * unit))
            .concat();
        (get_number(
            &import_table("#/subjects?panel=estimates", &format!("obs,s\n{rows}")),
            "subject.3.mean",
        ) - shift)
            / unit
    });
    assert_close(baseline, transformed, 1e-7);
}

#[test]
fn user_set_priors_persist_until_explicitly_rescaled() {
    let mut state = open_link("#/cohorts");
    enter_value(&mut state, "tau_scale", 0, "3");
    state.import(PRESSURES);
    assert!(
        state.messages.notice.contains("prior mean of μ 131.2")
            && state
                .messages
                .notice
                .contains("Kept as you set them: scale of τ’s prior 3"),
        "{}",
        state.messages.notice
    );
    assert!(state.link().contains("slope_sd="));
    enter_value(&mut state, "mu_sd", 0, "1");
    let mut state = import_table(&state.link(), "est,se\n5,1\n9,1");
    assert_eq!(
        ["tau_scale", "mu_sd"].map(|key| get_value::<f64>(&state.scenario, key)),
        [3.0, 1.0]
    );
    state.scale_priors();
    assert_eq!(
        ["tau_scale", "mu_mean"].map(|key| get_value::<f64>(&state.scenario, key)),
        [3.0, 7.0]
    );
    assert_close(get_value(&state.scenario, "mu_sd"), 30.0, 1e-9);
    assert!(export_report(&state, "").contains("scaled from the data"));
    state.undo();
    assert_eq!(get_value::<f64>(&state.scenario, "mu_sd"), 1.0);
}

#[test]
fn entered_cells_rescale_the_priors_and_drags_do_not() {
    let mut state = open_link("#/cohorts");
    state.move_slider(get_control(&state, "est", 0), 128.0);
    state.undo();
    enter_value(&mut state, "est", 0, "0.9");
    assert_eq!(get_value::<f64>(&state.scenario, "mu_sd"), 1.0);
    for (row, (est, se)) in [("128", "2"), ("135", "3"), ("122", "2.5"), ("140", "4")]
        .into_iter()
        .enumerate()
    {
        enter_value(&mut state, "est", row, est);
        enter_value(&mut state, "se", row, se);
    }
    assert_close(
        get_number(&state, "mu.mean"),
        get_number(&import_table("#/cohorts", PRESSURES), "mu.mean"),
        0.1,
    );
    let before = get_value::<f64>(&state.scenario, "mu_sd");
    state.move_slider(get_control(&state, "est", 0), 9000.0);
    assert_eq!(get_value::<f64>(&state.scenario, "mu_sd"), before);
}

#[test]
fn warning_actions_resolve_the_warning_or_open_the_sensitivity_panel() {
    let conflict_link = "cohorts?est=128&est=135&est=122&est=140&se=2&se=3&se=2.5&se=4";
    assert_eq!(
        list_warning_ids(&open_link(&format!("#/{conflict_link}"))),
        ["mu-conflict"]
    );
    for key in ["tau-small", "tau-boundary"] {
        let mut state = open_link(&format!("#/cohorts?example={key}"));
        let before = state.scenario.clone();
        state.apply_warning_action(draw(&state).output.warnings[0].id);
        assert!(
            state.panel().key == "sensitivity"
                && state
                    .scenario
                    .is_equal_on(&before, &|param| param.key != "panel")
        );
    }
    let links = [
        conflict_link,
        "cohorts?example=age-trend",
        "mixture?sd_weak=0.1",
        "compare?sd_weak=0.1",
        "subjects?panel=estimates&obs=7&obs=7.4&obs=6.8",
    ];
    for link in links {
        let mut state = open_link(&format!("#/{link}"));
        assert!(!list_warning_ids(&state).is_empty(), "{link}");
        for _ in 0..2 {
            draw(&state)
                .output
                .warnings
                .first()
                .inspect(|warning| state.apply_warning_action(warning.id));
        }
        assert_eq!(list_warning_ids(&state), [""; 0], "{link}");
    }
}

#[test]
fn a_transfer_preserves_the_prior_and_its_scale() {
    let three_components = "y=0.35&ref=0.5&ref=0.3&ref=-0.2&sd_borrow=0.05&sd_borrow=0.15&sd_borrow=0.4&share=6&share=3&share=1";
    for link in [
        "shrinkage?y=0.7",
        "shrinkage?tau=0",
        "commensurate?ref_se=0.1&kappa=4",
        &format!("mixture?{three_components}"),
    ] {
        let (state, name) = (
            open_link(&format!("#/{link}")),
            if link.contains("mixture") {
                "mixture.mean"
            } else {
                "commensurate.mean"
            },
        );
        let mean = get_number(&state, "posterior.mean");
        assert_close(get_number(&transfer_to(state, "compare"), name), mean, 1e-9);
    }
    let [small, large] = [1.0, 60.0].map(|unit| {
        let link = format!(
            "#/shrinkage?y={}&s={}&mu={}&tau={}",
            0.4 * unit,
            0.25 * unit,
            0.1 * unit,
            0.2 * unit
        );
        let state = transfer_to(open_link(&link), "compare");
        [
            get_number(&state, "hierarchical.mean") / unit,
            get_number(&state, "mixture.mean") / unit,
        ]
    });
    (0..2).for_each(|index| assert_close(small[index], large[index], 1e-7));
    let state = open_link("#/commensurate?link=gamma");
    assert!(
        (borrowing_lab_page::transfers::list_transfers(state.screen)[0].describe_omissions)(
            &state.scenario
        )
        .contains("prior on κ")
    );
}

#[test]
fn a_transfer_uses_the_example_direction_unless_the_user_set_the_rule() {
    let mut state = transfer_to(open_link("#/mixture?example=mepolizumab&y=0.2"), "compare");
    assert!(state.link().contains("direction=below"));
    state.show_panel("tipping");
    enter_value(&mut state, "certainty", 0, "90%");
    enter_value(&mut state, "direction", 0, "above");
    for _ in 0..2 {
        state.open_link("#/mixture?example=mepolizumab");
        state = transfer_to(state, "compare");
        state.show_panel("tipping");
        assert!(
            state.link().contains("direction=above&certainty=0.9&"),
            "{}",
            state.link()
        );
    }
}

#[test]
fn rejected_text_blocks_a_transfer() {
    let mut state = open_link("#/mixture");
    assert!(!state.enter_text(get_control(&state, "w", 0), "half"));
    state.transfer_analysis(&borrowing_lab_page::transfers::list_transfers(state.screen)[0]);
    assert!(state.screen.key == "mixture" && state.messages.alert.contains("half"));
}

#[test]
fn overriding_ref_in_a_compare_link_preserves_the_example_sd_borrow() {
    assert_eq!(
        get_value::<f64>(
            &open_link("#/compare?example=mepolizumab&ref=-0.5").scenario,
            "sd_borrow"
        ),
        0.0
    );
}

#[test]
fn the_csv_reimports_after_sorting_and_deleting_rows() {
    let state = open_link("#/cohorts?panel=leave-one-out&target=2&tau_prior=half-cauchy&trend=on");
    let csv = export_csv(&state);
    assert!(
        ["posterior_mean", "without_p", "tau.median"]
            .iter()
            .all(|name| csv.contains(name))
    );
    let mut lines: Vec<&str> = csv.lines().collect();
    lines[1..].sort_unstable();
    let sorted = import_table("#/shrinkage", &lines.join("\r\n"));
    assert_eq!(get_readout(&sorted, "target.label").format(), "Toddlers");
    assert_close(
        get_number(&sorted, "target.mean"),
        get_number(&state, "target.mean"),
        1e-9,
    );
    lines.retain(|line| !line.starts_with("\"Infants") && !line.starts_with("\"Toddlers"));
    let filtered = import_table("#/cohorts", &lines.join("\n"));
    assert!(
        filtered.link().contains("tau_prior=half-cauchy")
            && filtered
                .messages
                .notice
                .contains("“Toddlers” is no longer in it")
    );
}

#[test]
fn the_forest_plot_shows_intervals_and_25_row_labels() {
    let texts = |state, surface| {
        list_labels(&borrowing_lab_page::state::AppState::draw(state, surface).unwrap())
            .into_iter()
            .map(|label| label.0)
            .collect::<Vec<_>>()
    };
    let ratios = import_table(
        "#/cohorts",
        "trial,OR,lower,upper\nA,1.50,1.01,2.22\nB,1.20,0.80,1.81",
    );
    assert!(texts(&ratios, create_projector_surface()).contains(&"1.50 (1.01, 2.22)".into()));
    let many_rows = import_table(
        "#/cohorts",
        &(0..25).fold("site,est,se\n".into(), |table: String, row| {
            format!("{table}S{row},{},1\n", row % 7)
        }),
    );
    for surface in [create_projector_surface(), create_phone_surface()] {
        let texts = texts(&many_rows, surface);
        assert!(
            (0..25).all(|row| texts.contains(&format!("S{row}"))),
            "{texts:?}"
        );
    }
}
