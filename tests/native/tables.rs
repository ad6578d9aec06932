//! Table parsing: delimiters, encodings, number formats and error messages.

use proptest::prelude::*;

use crate::support::*;

#[test]
fn every_table_format_imports_the_same_cohorts() {
    for text in [
        "label,estimate,se\nA,0.31,0.2\nB,-0.12,0.15\n",
        "\u{feff}Klärance 2026;;\r\n;;\r\nCohort;Estimate;SE\r\nA;0,31;0,2\r\n\r\nB;-0,12;0,15\r\nTotal;0,1;0,1\r\n",
        "sep=;\rSE;Notes;Y;Study\r0.2;x;0.31;A\r0.15;;−0.12;B",
        "\"\",\"study\",\"yi\",\"vi\"\n\"1\",\"A\",0.31,0.04\n\"2\",\"B\",-0.12,0.0225\n",
        "\"\",\"estimate\",\"std.error\"\n\"A\",0.31,0.2\n\"B\",-0.12,0.15\n",
        "\"study\" \"y\" \"s\"\n\"1\" \"A\" 0.31 0.2\n\"2\" \"B\" -0.12 0.15\n",
        "Group\tMean (log)\tSD\tN\t\nA\t0,31\t0,4\t4\t\nB\t-0,12\t0,6\t16\t\n\nSource: our own trial\n",
        "study,est,95% CI lower,95% CI upper\nA,0.31,-0.0819927969,0.7019927969\nB,-0.12,-0.4139945977,0.1739945977\n",
        "| cohort | y | sigma |\n|---|---|---|\n| A | 0.31 | 0.2 |\n| B | -0.12 | 0.15 |\n",
        "```\nlabel,y,se\nA,0.31,0.2\nB,-0.12,0.15\n```\n",
        "age,y,se\nA, 0.31 ,0.2\nB,\"-0,12\",0.15\n",
    ] {
        let mut state = open_link("#/cohorts?target=4&trend=on");
        state.import(text);
        assert_eq!(state.messages.alert, "", "{text}");
        assert!(
            state.messages.notice.starts_with("Read 2 cohorts"),
            "{}",
            state.messages.notice
        );
        assert_eq!(get_value::<Vec<f64>>(&state.scenario, "est"), [0.31, -0.12]);
        assert_eq!(&*state.scenario.cells("label")[0].text(), "A", "{text}");
        get_value::<Vec<f64>>(&state.scenario, "se")
            .into_iter()
            .zip([0.2, 0.15])
            .for_each(|(se, expected)| assert_close(se, expected, 1e-9));
        state.undo();
        assert_eq!(state.scenario.row_count(), 4);
    }
}

#[test]
fn an_invalid_table_is_reported_and_leaves_the_state_unchanged() {
    let (too_many_rows, too_many_bytes) = (
        format!("y,se\n{}", "1,1\n".repeat(1001)),
        "y,se\n".repeat(1_100_000),
    );
    let too_many_columns = ",".repeat(500_000) + "y,se\n1,1";
    let too_many_subjects = format!(
        "id,time,dose,dv\n{}",
        (0..501)
            .map(|id| format!("{id},1,9,1\n"))
            .collect::<String>()
    );
    for (screen, text, expected_message) in [
        (
            "cohorts",
            "label,y,se\nA,0.31,0.2\n\nB,NA,0.15\n",
            "Row 4, column “y”: the value is missing (“NA”)",
        ),
        ("cohorts", "label,y,se\r\nA,0.31,0.2\r\nB,,\r\n", "Row 3"),
        (
            "cohorts",
            "label,y,sd\nA,0.31,0.2\n",
            "“sd” is the spread of patients",
        ),
        (
            "cohorts",
            "y\tse\n1,000\t0.2\n",
            "Row 2, column “y”: “1,000” could be read two ways",
        ),
        (
            "cohorts",
            "y;se\n1.250;0,2\n",
            "“1.250” could be read two ways",
        ),
        ("cohorts", "y,se\n0,31,0,2\n", "Row 2 has more cells"),
        ("cohorts", "y,se\n0.3,0\n", "Row 2, column “se”"),
        ("cohorts", "y,vi\n0.3,-1\n", "must be above 0"),
        ("cohorts", "y,lower,upper\n0.3,1,0\n", "not above the lower"),
        (
            "cohorts",
            "y,lower,upper\n0.68,-0.18,2.64\n",
            "lie unevenly",
        ),
        ("cohorts", &too_many_columns, "500 columns"),
        ("cohorts", "y,se,SE\n1,1,2\n", "could both be"),
        ("cohorts", "0.3,0.2\n0.1,0.2\n", "No header"),
        ("cohorts", "y,se\n", "no rows"),
        ("cohorts", "label,y,se\nS\u{fffd}uglinge,1,1\n", "UTF-8"),
        ("cohorts", "PK\u{3}\u{4}\0\0", "not a text table"),
        ("cohorts", &too_many_rows, "1,000 cohorts"),
        ("cohorts", &too_many_bytes, "4 MB"),
        ("subjects", "obs\n0.1\nlow\n", "Row 3"),
        (
            "clearance",
            "ID,TIME,DV\n1,1,2\n1,2,0\n",
            "Row 3, column “DV”",
        ),
        ("clearance", "ID,TIME,DV\n1,-1,2\n", "Row 2, column “TIME”"),
        ("clearance", "ID,TIME,DOSE,DV\n1,1,5,.\n", "no sample"),
        ("clearance", &too_many_subjects, "500 subjects"),
    ] {
        let mut state = open_link(&format!("#/{screen}"));
        let before = state.link();
        state.import(text);
        assert!(
            state.messages.alert.contains(expected_message),
            "{expected_message}: {}",
            state.messages.alert
        );
        assert_eq!(state.link(), before);
    }
}

#[test]
fn a_nonmem_file_is_split_into_samples_and_doses() {
    let mut state = open_link("#/clearance");
    state.import("#ID TIME AMT DV EVID MDV\n7 0 100 . 1 1\n7 1 . 2.1 0 0\n7 4 . . 0 1\n3 0 100 0 1 1\n3  6 . 0.5 0 0\n");
    assert!(
        state
            .messages
            .notice
            .contains("Doses: 2. Left out: rows without a concentration (1)."),
        "{} {}",
        state.messages.notice,
        state.messages.alert
    );
    assert_eq!(get_value::<Vec<f64>>(&state.scenario, "conc"), [2.1, 0.5]);
    assert_eq!(&*state.scenario.cells("id")[0].text(), "7");
}

#[test]
fn unambiguous_thousands_separators_are_parsed() {
    let mut state = open_link("#/cohorts");
    state.import("label\ty\tse\nA\t1,250.5\t1\n\t-1.250,5\t1\nC\t1\u{a0}250\t1\nD\t1,000,000\t1\n");
    assert_eq!(
        get_value::<Vec<f64>>(&state.scenario, "est"),
        [1250.5, -1250.5, 1250.0, 1e6]
    );
    assert_eq!(&*state.scenario.cells("label")[1].text(), "2");
    for text in ["1,25.5", "0.250,5", "1 25", "12.03.2026", "1,250,5"] {
        state.import(&format!("y\tse\n{text}\t1\n"));
        assert!(state.messages.alert.contains("is not a number"), "{text}");
    }
}

#[test]
fn one_column_with_decimal_commas_is_one_column() {
    let mut state = open_link("#/subjects");
    state.import("obs\n0,25\n-0,5\n");
    assert_eq!(get_value::<Vec<f64>>(&state.scenario, "obs"), [0.25, -0.5]);
}

proptest! {
    #![proptest_config(create_seeded_config(150))]

    #[test]
    fn an_exported_table_round_trips(label in "Total|label|NA|['=+@ \"#,;\t\n＝-]{0,4}[a-zé0-9]{0,3}", est in -1e6..1e6, row in 0..4_usize) {
        let mut state = open_link("#/cohorts?tau_prior=half-cauchy&mu_sd=3&trend=on&target=2");
        state.enter_text(get_control(&state, "label", row), &label);
        state.move_slider(get_control(&state, "est", row), est);
        let mut reimported = open_link("#/cohorts");
        reimported.import(&export_csv(&state));
        prop_assert_eq!(reimported.link().replace("&from=imported", ""), state.link(), "{}", reimported.messages.alert);
    }
}
