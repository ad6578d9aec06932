//! Import of dosing files in each supported layout.

use borrowing_lab_page::state::AppState;

use crate::support::*;

pub fn import_dosing_file(table: &str) -> AppState {
    let mut state = open_link("#/clearance");
    state.import(&table.replace(' ', "\n").replace('~', " "));
    confirm_route(&mut state);
    state
}

#[track_caller]
fn assert_columns(state: &AppState, columns: &[(&str, &[f64])]) {
    assert_eq!(state.messages.alert, "");
    for (key, expected) in columns {
        assert_eq!(
            get_value::<Vec<f64>>(&state.scenario, key),
            *expected,
            "{key}"
        );
    }
}

#[test]
fn every_column_that_affects_the_fit_is_imported() {
    let check =
        |table, columns: &[(&str, &[f64])]| assert_columns(&import_dosing_file(table), columns);
    check(
        "ID,TIME,AMT,ADDL,II,DV 1,0,50,2,12,. 1,24,.,.,.,2 1,30,.,.,.,3",
        &[("given_time", &[0.0, 12.0, 24.0]), ("before", &[1.0, 0.0])],
    );
    check(
        "ID,TIME,AMT,DV 1,0,5,. 1,8,.,1 1,8,5,. 1,8,.,2",
        &[("before", &[1.0, 0.0]), ("given_duration", &[])],
    );
    check(
        "ID,TIME,AMT,RATE,DV 1,0,300,100,. 1,0,.,.,0.1 1,4,.,.,2",
        &[("given_duration", &[3.0]), ("conc", &[2.0])],
    );
    check(
        "ID,TIME~(min),AMT~(µg),RATE,DV~(ng/mL) 1,0,600,20,. 1,90,.,.,25",
        &[
            ("given_duration", &[0.5]),
            ("given_amount", &[0.6]),
            ("time", &[1.5]),
            ("conc", &[0.025]),
        ],
    );
    check(
        "ID,TIME,AMT,RATE~(mg/min),DV 1,0,60,2,. 1,2,.,.,1",
        &[("given_duration", &[0.5])],
    );
    check(
        "ID,time_min,AMT,DUR~(h),conc_ng_ml 1,0,60,2,. 1,180,.,.,500",
        &[
            ("given_duration", &[2.0]),
            ("time", &[3.0]),
            ("conc", &[0.5]),
        ],
    );
    check(
        "ID,TIME,Dose~(mg/kg),WT~(g),DV a,2,4,2500,3 a,5,4,2500,2 b,2,5,3500,3",
        &[
            ("given_amount", &[10.0, 17.5]),
            ("weight", &[2.5, 2.5, 3.5]),
            ("weight_ref", &[3.0]),
        ],
    );
    check(
        "ID,TIME,AMT,DV,WT 1,0,5,.,60 1,1,.,2,. 1,2,.,1,61",
        &[("weight", &[60.5, 60.5])],
    );
    check(
        "ID,TIME,DOSE,DV 1,0,9,0 1,1,9,2 1,9,9,<0.05 2,1,0,0",
        &[
            ("conc", &[2.0, 0.05]),
            ("below", &[0.0, 1.0]),
            ("given_amount", &[9.0]),
        ],
    );
    check(
        "ID,TIME,DOSE,DV,BLQ,LLOQ 1,1,9,2,N,0.1 1,9,9,.,Y,0.1",
        &[("conc", &[2.0, 0.1]), ("below", &[0.0, 1.0])],
    );
    check(
        "ID,TIME,DOSE,DV,EVID,MDV 1,0,9,0,4,1 1,-1,9,0.2,0,0 1,1,9,2,0,0 1,2,9,7,0,1 1,3,9,0,2,1",
        &[("conc", &[2.0]), ("given_time", &[0.0])],
    );
    for (units, time) in [("num,min,mg,mg/L,flag", 0.5), (",,,,-", 30.0)] {
        let state =
            import_dosing_file(&format!("ID,TIME,AMT,DV,EVID {units} 1,0,5,.,1 1,30,.,2,0"));
        assert_columns(&state, &[("time", &[time])]);
    }
    check(
        "ID;TIME;AMT;DV 1;0;2,5;. 1;1,5;.;0,75 #1;2;.;9",
        &[("conc", &[0.75]), ("given_amount", &[2.5])],
    );
}

#[test]
fn dates_and_clock_times_become_hours() {
    let expected: &[(&str, &[f64])] = &[("given_time", &[0.0, 12.0]), ("time", &[1.5, 26.25])];
    let build_table = |heading: &str, [dose, early, late]: [&str; 3]| {
        format!("ID,{heading},AMT,ADDL,II,DV 1,{dose},50,1,12,. 1,{early},.,.,.,3 1,{late},.,.,.,2")
    };
    for (heading, times) in [
        (
            "DATE,TIME",
            ["2024-02-28,23:00", "2024-02-29,0:30", "2024-03-01,01:15"],
        ),
        (
            "DATE,TIME",
            [
                "12/31/1999,8:00~AM",
                "12/31/1999,9:30~AM",
                "1/1/2000,10:15~AM",
            ],
        ),
        (
            "Date,Time~(hh:mm)",
            [
                "31.12.99,12:00:00",
                "31.12.99,13:30:00",
                "01.01.00,14:15:00",
            ],
        ),
        (
            "DATE,TIME",
            ["30APR2024,8:00", "30APR2024,9:30", "1-May-2024,10:15"],
        ),
        ("DAY,TIME", ["Day~1,8:00", "Day~1,9:30", "Day~2,10:15"]),
        (
            "Date/Time",
            ["2024-03-01T08:00", "2024-03-01T09:30", "2024-03-02~10:15"],
        ),
        ("DAY,TIME", ["1,0", "1,1.5", "2,26.25"]),
        ("DAY,TIME", ["1,0", "1,1.5", "1,26.25"]),
    ] {
        let state = import_dosing_file(&build_table(heading, times));
        assert_eq!(state.messages.alert, "", "{times:?}");
        assert_columns(&state, expected);
    }
    for (times, key, answer) in [
        (
            ["1/2/2024,8:00", "1/2/2024,9:30", "2/2/2024,10:15"],
            "dates",
            "day, month, year",
        ),
        (["1,8", "1,9.5", "2,10.25"], "days", "restarts each day"),
    ] {
        let table = build_table("DATE,TIME", times).replace(' ', "\n");
        assert_columns(&import_with_answer(&table, "“DATE”", key, answer), expected);
    }
}

#[test]
fn steady_states_and_resets_are_read() {
    let check =
        |table, columns: &[(&str, &[f64])]| assert_columns(&import_dosing_file(table), columns);
    check(
        "ID,TIME,AMT,SS,II,ADDL,DV 1,0,.,.,.,.,1 1,0,50,1,12,9,. 1,2,.,.,.,.,3 1,24,75,1,8,0,. 1,26,.,.,.,.,5",
        &[
            ("given_time", &[0.0, 12.0, 24.0]),
            ("given_every", &[12.0, 0.0, 8.0]),
            ("before", &[1.0, 0.0, 0.0]),
        ],
    );
    check(
        "ID,TIME,AMT,EVID,OCC,DV 1,0,9,4,1,. 1,30,.,0,1,2 1,0,9,4,2,. 1,0,.,0,2,0 1,5,.,0,2,4 2,0,9,4,1,. 2,1,.,0,1,3",
        &[
            ("given_time", &[0.0, 48.0, 0.0]),
            ("given_washout", &[0.0, 1.0, 0.0]),
            ("time", &[30.0, 53.0, 1.0]),
        ],
    );
    check(
        "ID,TIME,AMT,EVID,DV 1,0,9,1,. 1,4,.,0,2 1,5,.,3,. 1,6,.,0,0.1 1,7,9,1,. 1,8,.,0,3",
        &[("given_washout", &[0.0, 1.0]), ("time", &[4.0, 8.0])],
    );
}

#[test]
fn steady_state_matches_explicit_doses_and_round_trips_through_csv() {
    let import_regimen = |start: f64, dose: &str| {
        let format_subject = |id: i32| {
            let concentration = |time: f64| {
                9.0 * (0.1 * (time * f64::from(id)).sin() - 0.02 * f64::from(3 + id) * time).exp()
            };
            format!(
                "{id},0,200,12,{dose},. {}",
                [1.0, 5.0, 11.0]
                    .map(|time| format!("{id},{},.,.,.,.,{}", start + time, concentration(time)))
                    .join(" ")
            )
        };
        import_table(
            "#/clearance?panel=estimates",
            &format!(
                "ID,TIME,AMT,II,SS,ADDL,DV {}",
                [1, 2, 3, 4, 5].map(format_subject).join(" ")
            )
            .replace(' ', "\n"),
        )
    };
    let (steady_state, explicit) = (import_regimen(0.0, "1,0"), import_regimen(1200.0, "0,100"));
    let reimported = import_table("#/clearance?panel=estimates", &export_csv(&steady_state));
    for name in [
        "typical",
        "subject.1.clearance.lower",
        "subject.5.clearance.upper",
    ] {
        assert_close(
            get_number(&steady_state, name) / get_number(&explicit, name),
            1.0,
            3e-3,
        );
        assert_close(
            get_number(&steady_state, name),
            get_number(&reimported, name),
            1e-9,
        );
    }
}

#[test]
fn ambiguous_input_prompts_a_question() {
    let check_answer = |table: &str, label, key, answer, columns: &[(&str, &[f64])]| {
        assert_columns(
            &import_with_answer(&table.replace(' ', "\n"), label, key, answer),
            columns,
        )
    };
    check_answer(
        "ID,TIME,AMT,DV,CMT 1,0,9,.,1 1,1,.,2,2 1,1,.,0.1,3",
        "CMT",
        "compartment",
        "3",
        &[("conc", &[0.1])],
    );
    check_answer(
        "ID,TIME,DOSE,DV 1,1,9,2 1,9,9,BLQ 1,12,9,0",
        "limit",
        "limit",
        "0.2",
        &[("conc", &[2.0, 0.2, 0.2])],
    );
    check_answer(
        "ID,TIME,DOSE,DV(nM) 1,1,9,2000",
        "molar mass",
        "molar",
        "300",
        &[("conc", &[0.6])],
    );
    check_answer(
        "ID,TIME,DOSE(mg/m2),DV 1,1,9,2",
        "unit",
        "dose",
        "mg",
        &[("given_amount", &[9.0])],
    );
    let mut state = import_dosing_file("ID,TIME,DOSE,DV 1,31,9,0.2");
    assert!(
        state.messages.notice.contains("“DV” in mg/L (assumed)"),
        "{}",
        state.messages.notice
    );
    state.set_answer("conc", "ng/mL");
    state.confirm_import();
    assert_columns(&state, &[("conc", &[2e-4])]);
}

#[test]
fn unsupported_input_is_rejected_with_every_error_listed() {
    for (table, expected_messages) in [
        (
            "ID,TIME,AMT,DV,SS,II,RATE,EVID 1,0,9,.,2,12,-2,1 1,1,.,-3,0,0,0,0 1,x,.,1,0,0,0,0 1,4,.,.,0,0,0,5",
            &[
                "“SS”",
                "“RATE”",
                "Row 3, column “DV”",
                "Row 4, column “TIME”",
                "“EVID”",
            ][..],
        ),
        (
            "ID,TIME,AMT,DV,CMT 1,0,9,.,1 1,1,.,2,2 2,0,9,.,2 2,1,.,2,2",
            &["more than one route"],
        ),
        (
            "ID,TIME,AMT,DV,OCC 1,0,9,.,1 1,4,.,2,1 1,0,9,.,2 1,4,.,2,2",
            &["“OCC”"],
        ),
        ("ID,TIME,AMT,DV,SS 1,0,9,.,1 1,1,.,2,0", &["(II)"]),
        (
            "ID,TIME,AMT,DV 1,20:00,9,. 1,8:00,.,2 1,9,.,1",
            &["clock goes back", "Row 4"],
        ),
        ("ID,TIME,DOSE,DV 1,8:00,9,3 1,9:00,9,2", &["when each dose"]),
        (
            "ID,TIME~(min),AMT,DV 1,0:00,9,. 1,9:30,.,2",
            &["minutes and seconds"],
        ),
        (
            "ID,DATE,TIME,AMT,DV 1,2023-02-28,8:00,9,. 1,2023-02-29,9:00,.,2",
            &["Row 3", "no date"],
        ),
        (
            "ID,DAY,TIME,DOSE,DV 1,1,1,9,3 1,1,24,9,1 1,14,1,9,5",
            &["start again"],
        ),
        (
            "ID,TIME,AMT,DV,SS,RATE 1,0,0,.,1,5 1,1,9,.,0,0 1,2,.,2,0,0",
            &["endless infusion"],
        ),
        (
            "ID,TIME,AMT,DV,SS,II 1,0,9,.,1,8 1,2,.,2,0,0 1,0,18,.,1,8 1,2,.,4,0,0",
            &["starts again"],
        ),
        (
            "ID,TIME,AMT,DV,EVID 1,0,9,.,1 1,8,.,2,0 1,0,.,0,0 1,0,9,.,4 1,2,.,4,0",
            &["Row 4", "time goes back"],
        ),
        (
            "ID,TIME,DOSE,DV,EVID 1,1,9,2,0 1,0,9,.,3 1,1,9,3,0",
            &["a reset needs"],
        ),
        ("ID,TIME,DOSE,DV 1,1,9,2 1,5,.,1", &["row of its own"]),
        (
            "ID,TIME,AMT,DV,CENS,ADDL 1,0,9,.,0,3 1,1,.,2,-1,0",
            &["“CENS”", "“ADDL”"],
        ),
        ("ID,TIME,AMT,DV,WT 1,0,9,.,. 1,1,.,2,.", &["no weight"]),
        (
            "ID,TIME,AMT,DV,ADDL,II 1,0,9,.,1e12,1 1,1,.,2,0,0",
            &["20,000 doses"],
        ),
    ] {
        let state = import_dosing_file(table);
        assert!(
            expected_messages
                .iter()
                .all(|message| state.messages.alert.contains(message)),
            "{table}: {}",
            state.messages.alert
        );
        assert_eq!(state.scenario.row_count(), 0);
    }
}

#[test]
fn log_concentrations_are_rejected() {
    assert!(
        import_dosing_file("ID,TIME,AMT,LNDV 1,0,100,. 1,1,.,3.4 1,2,.,3.2")
            .messages
            .alert
            .contains("holds logs")
    );
}
