//! Properties of imports and edits over random tables.

use borrowing_lab_page::scenario::{Cell, Part};
use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::AppState;
use proptest::prelude::*;

use crate::support::*;

type TextColumn = (String, Vec<String>);

fn create_column(heading: &str, values: impl IntoIterator<Item = impl ToString>) -> TextColumn {
    (
        heading.into(),
        values.into_iter().map(|value| value.to_string()).collect(),
    )
}

/// Writes `columns` rotated by `rotation`, in one of four ways in which spreadsheets save text.
fn write_table(mut columns: Vec<TextColumn>, rotation: usize, style: usize) -> String {
    let column_count = columns.len();
    columns.rotate_left(rotation % column_count);
    let (prefix, delimiter, line_ending) = [
        ("", ",", "\n"),
        ("\u{feff}", ",", "\r\n"),
        ("Our study;;\r\n\r\n", ";", "\r\n"),
        ("", "\t", "\r"),
    ][style];
    let format_cell = |cell: &String| {
        if style == 2 && cell != "." {
            cell.replace('.', ",")
        } else {
            cell.clone()
        }
    };
    let header = columns
        .iter()
        .map(|column| column.0.clone())
        .collect::<Vec<_>>()
        .join(delimiter);
    let rows = (0..columns[0].1.len()).map(|row| {
        columns
            .iter()
            .map(|column| format_cell(&column.1[row]))
            .collect::<Vec<_>>()
            .join(delimiter)
    });
    rows.fold([prefix, &header].concat(), |text, row| {
        text + line_ending + &row
    })
}

/// Checks that `respelled` gives the data of `plain`, after confirming any question that it raises.
fn assert_same_data(link: &str, plain: &str, respelled: &str) {
    let [expected, actual] = [plain, respelled].map(|table| {
        let mut state = open_link(link);
        state.import(table);
        if state.importer.is_dialog_open {
            state.confirm_import();
        }
        assert_eq!(state.messages.alert, "", "{table}");
        state.scenario
    });
    for param in expected.params().filter(|param| param.column.is_some()) {
        let (expected, actual) = (expected.cells(param.key), actual.cells(param.key));
        let is_close = |(a, b): (&Cell, &Cell)| {
            a == b
                || param.domain().is_some()
                    && (a.number() - b.number()).abs() <= 1e-6 * a.number().abs() + 1e-9
        };
        assert!(
            expected.len() == actual.len() && expected.iter().zip(actual).all(is_close),
            "{}: {actual:?}, not {expected:?}\n{respelled}",
            param.key
        );
    }
}

/// Responders and patients in two arms. The primes keep any row from being the sum of the others.
fn generate_trials() -> impl Strategy<Value = Vec<[u32; 4]>> {
    prop::collection::vec((0..40_u32, 0..40_u32), 2..7).prop_map(|counts| {
        counts
            .into_iter()
            .zip([41, 43, 47, 53, 59, 61])
            .map(|((treated, control), size)| [treated, size, control, size + 2])
            .collect()
    })
}

proptest! {
    #![proptest_config(create_seeded_config(120))]

    #[test]
    fn respelled_responders_give_the_same_data(trials in generate_trials(), spelling in 0..6_usize, has_extras: bool, rotation in 0..6_usize, style in 0..4_usize) {
        let labels = create_column("Study", (0..trials.len()).map(|index| format!("Site {index}")));
        let column = |heading, format: &dyn Fn(f64, f64) -> String| create_column(heading, trials.iter().map(|trial| format(trial[0].into(), trial[1].into())));
        let (counts, sizes) = (column("r", &|count, _| count.to_string()), column("N", &|_, size| size.to_string()));
        let plain = write_table(vec![labels.clone(), counts.clone(), sizes.clone()], 0, 0);
        let mut columns = vec![labels, sizes, match spelling {
            0 => column("Responders (%)", &|count, size| format!("{:.1}%", 100.0 * count / size)),
            1 => column("Response rate", &|count, size| format!("{:.4}", count / size)),
            2 => column("Non-responders", &|count, size| (size - count).to_string()),
            3 => column("Responders n (%)", &|count, size| format!("{count} ({:.0}%)", 100.0 * count / size)),
            4 => column("RESPONDERS", &|count, _| count.to_string()),
            _ => counts,
        }];
        if has_extras {
            columns.extend([create_column("Year", (2001..).take(trials.len())), create_column("Duration", vec![12; trials.len()])]);
        }
        assert_same_data("#/cohorts", &plain, &write_table(columns, rotation, style));
    }

    #[test]
    fn one_row_for_each_arm_gives_the_same_log_odds_ratios(trials in generate_trials(), is_control_first: bool, rotation in 0..4_usize, style in 0..4_usize) {
        let labels = || (0..trials.len()).map(|index| format!("Site {index}"));
        let mut wide = vec![create_column("study", labels())];
        wide.extend(["ai", "n1i", "ci", "n2i"].into_iter().enumerate().map(|(index, heading)| create_column(heading, trials.iter().map(|trial| trial[index]))));
        let arms = if is_control_first { [2, 0] } else { [0, 2] };
        let long = vec![
            create_column("study", labels().flat_map(|label| [label.clone(), label])),
            create_column("group", trials.iter().flat_map(|_| arms.map(|arm| ["Active", "Placebo"][arm / 2]))),
            create_column("events", trials.iter().flat_map(|trial| arms.map(|arm| trial[arm]))),
            create_column("total", trials.iter().flat_map(|trial| arms.map(|arm| trial[arm + 1]))),
        ];
        assert_same_data("#/cohorts", &write_table(wide, 0, 0), &write_table(long, rotation, style));
    }

    #[test]
    fn dosing_files_in_other_units_give_the_same_data(rates in prop::collection::vec(0.05..0.3_f64, 1..5), units in [0..3_usize, 0..3_usize, 0..3_usize, 0..2_usize], rotation in 0..6_usize, style in 0..4_usize) {
        let create_file = |[time, dose, level, weight]: [usize; 4]| {
            let rows = || rates.iter().enumerate().flat_map(|(id, &rate)| [0.0, 0.5, 3.0, 9.0].map(|time: f64| (id, time, 4.0 * (-rate * time).exp())));
            let (time, dose) = ([("TIME", 1.0), ("Time (min)", 60.0), ("time_days", 1.0 / 24.0)][time], [("AMT", 100.0), ("Dose (µg)", 1e5), ("AMT [mg/kg]", 2.0)][dose]);
            let (level, weight) = ([("DV", 1.0), ("conc_ng_ml", 1e3), ("Concentration (mg/dL)", 0.1)][level], [("WT", 50.0), ("WTG", 5e4)][weight]);
            vec![
                create_column("ID", rows().map(|row| row.0)),
                create_column(time.0, rows().map(|row| row.1 * time.1)),
                create_column(dose.0, rows().map(|row| if row.1 == 0.0 { dose.1.to_string() } else { ".".into() })),
                create_column(level.0, rows().map(|row| if row.1 == 0.0 { ".".into() } else { (row.2 * level.1).to_string() })),
                create_column(weight.0, rows().map(|_| weight.1)),
            ]
        };
        assert_same_data("#/clearance", &write_table(create_file([0; 4]), 0, 0), &write_table(create_file(units), rotation, style));
    }
}

#[test]
fn an_import_does_not_depend_on_the_open_example() {
    let normal_mixture = "mixnorm(c(0.6, -50, 8), c(0.4, -45, 25), sigma = 88)";
    for (screen, text) in [
        (
            "cohorts",
            "study,HR,lower,upper\nA,0.62,0.48,0.80\nB,0.70,0.55,0.89",
        ),
        ("cohorts", "study,r,n\nA,23,107\nB,12,44"),
        ("subjects", "ID,eta\n1,0.2\n2,-0.4"),
        (
            "growth",
            "cohort,cl,se,weight,age\nA,0.9,0.2,5,0.25\nB,6,0.1,20,6",
        ),
        (
            "clearance",
            "ID,TIME,AMT,DV,WT,ROUTE\n1,0,100,.,60,iv\n1,1,.,3,60,iv\n1,6,.,1,60,iv",
        ),
        ("design", "mixbeta(c(0.7, 40, 60), c(0.3, 4, 5))"),
        ("design", normal_mixture),
    ] {
        let expected = import_table(&format!("#/{screen}"), text);
        assert!(
            expected
                .screen
                .find_data_source(&expected.scenario)
                .is_none()
        );
        for example in expected.screen.examples {
            let actual = import_table(&format!("#/{screen}?example={}", example.key), text);
            assert!(
                actual
                    .scenario
                    .is_equal_on(&expected.scenario, &|param| param.key != "panel"),
                "{}\n{}",
                actual.link(),
                expected.link()
            );
        }
    }
}

fn list_table_cells(state: &AppState) -> Vec<Vec<Cell>> {
    state
        .scenario
        .params()
        .filter(|param| param.column.is_some())
        .map(|param| state.scenario.cells(param.key).to_vec())
        .collect()
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn edits_followed_by_their_inverses_restore_the_table(table in 0..3_usize, edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, 0..30_u32), 1..6)) {
        let mut state = import_table("#/cohorts", [
            "ID,TIME,AMT,DV,WT,ROUTE\n1,0,100,.,60,po\n1,1,.,2,60,po\n1,6,.,1,60,po\n2,0,100,.,70,po\n2,2,.,2.2,70,po\n2,8,.,0.8,70,po",
            "cohort,cl,se,weight,age,GA\nA,0.9,0.2,5,0.25,36\nB,6,0.1,20,6,40",
            "study,r,n,x\nA,3,20,1\nB,9,25,2",
        ][table]);
        let (original, mut inverses) = (list_table_cells(&state), Vec::new());
        let columns: Vec<_> = [Part::Main, Part::Secondary].into_iter().flat_map(|part| state.scenario.list_nonempty_columns(part).collect::<Vec<_>>()).collect();
        for (column, row, number) in edits {
            let key = column.get(&columns).key;
            let row = row % state.scenario.cells(key).len();
            let previous = state.scenario.cells(key)[row].text();
            if state.enter_text(get_control(&state, key, row), &number.to_string()) {
                inverses.push((key, row, previous));
            }
            state.create_renderer().draw(create_projector_surface(), true).unwrap();
        }
        for (key, row, text) in inverses.into_iter().rev() {
            enter_value(&mut state, key, row, &text);
        }
        prop_assert_eq!(list_table_cells(&state), original);
    }
}

#[test]
fn every_checkbox_can_be_unticked_and_ticked_again() {
    let list_keys = |state: &AppState| {
        draw(state)
            .toggles
            .iter()
            .map(|style| style.key)
            .collect::<Vec<_>>()
    };
    for (screen, panel) in SCREENS
        .iter()
        .flat_map(|screen| screen.panels.iter().map(move |panel| (screen, panel)))
    {
        let mut state = open_link(&format!("#/{}?panel={}", screen.key, panel.key));
        let (keys, original) = (list_keys(&state), state.link());
        for key in keys.iter().chain(&keys) {
            state.toggle_hidden(key);
            assert!(
                keys.iter().all(|key| list_keys(&state).contains(key)),
                "{}",
                state.link()
            );
            assert!(
                !state.is_hidden(key) || list_keys(&open_link(&state.link())).contains(key),
                "{}",
                state.link()
            );
        }
        assert_eq!(state.link(), original);
    }
}

#[test]
fn a_denominator_under_any_heading_gives_a_binomial_fit() {
    for (headings, extra_cell, is_asked) in [
        ("N randomised", "", false),
        ("N randomised,N analysed", ",44", true),
        ("Quux", "", true),
    ] {
        let mut state = open_link("#/cohorts");
        state.import(&format!(
            "Study,Responders,{headings}\nA,20,80{extra_cell}\nB,15,50{extra_cell}"
        ));
        assert_eq!(
            state.importer.is_dialog_open, is_asked,
            "{}",
            state.messages.alert
        );
        state.confirm_import();
        assert_eq!(
            ["r", "n"].map(|key| get_value::<Vec<f64>>(&state.scenario, key)),
            [[20.0, 15.0], [80.0, 50.0]]
        );
    }
}

#[test]
fn standard_errors_in_proportion_to_the_clearances_raise_a_question() {
    let mut state = open_link("#/growth");
    state.import("cohort,CL,SE,weight,age\nA,0.2,0.02,3,0.02\nB,0.9,0.09,6,0.4");
    assert!(state.importer.is_dialog_open);
    state.confirm_import();
    for error in get_value::<Vec<f64>>(&state.scenario, "se") {
        assert_close(error, 0.1, 1e-9);
    }
}
