//! Tables as people keep them: with summary rows, merged cells and units in their headings. The data
//! are illustrative.

use crate::import_support::*;
use crate::support::*;

#[test]
fn rows_of_descriptive_statistics_are_not_subjects() {
    let subjects = "Subject,CL (L/h)|1,2|2,8";
    let expected: ExpectedColumns = &[("obs", &[-std::f64::consts::LN_2, std::f64::consts::LN_2])];
    for statistics in [
        "Mean,5|SD,4.2",
        "Geometric mean,4|CV%,85",
        "N,2|Median,5|Min,2|Max,8",
    ] {
        assert_confirmed(
            "subjects",
            &format!("{subjects}|{statistics}"),
            "summary",
            expected,
        );
    }
    assert_read_at_once("subjects", "Subject,CL (L/h)|N1,2|SD3,8", expected);
    assert_confirmed(
        "pathway",
        "ID,Conc,Effect|1,1,10|1,10,48|2,1,14|2,10,55|SD,1,2.8|SD,10,4.9",
        "“SD”",
        &[("response", &[10.0, 48.0, 14.0, 55.0])],
    );
    assert_confirmed(
        "clearance",
        "ID,TIME,AMT,DV|1,0,100,.|1,1,.,2.1|1,6,.,0.62|Mean,1,.,2.1|Mean,6,.,0.67",
        "“Mean”",
        &[("conc", &[2.1, 0.62])],
    );
}

#[test]
fn a_total_is_not_counted_beside_its_subgroups() {
    for table in [
        "Study,Responder,N|Phase 2 overall,12,60|Young,8,35|Old,4,25|Phase 3,30,140",
        "Study,Responder,N|Young,8,35|Old,4,25|Phase 2 total,12,60|Phase 3,30,140",
    ] {
        assert_confirmed("cohorts", table, "combined", &[("r", &[8.0, 4.0, 30.0])]);
    }
}

#[test]
fn a_point_that_may_group_thousands_is_not_read_as_decimal() {
    for delimiter in [";", "\t"] {
        let table = "Study;Events;Person-years|A;12;1.250|B;3;980".replace(';', delimiter);
        let alert = offer_table("cohorts", &table).messages.alert;
        assert!(alert.contains("“1.250”"), "{alert}");
    }
    assert_read_at_once(
        "cohorts",
        "Study;est;se|A;1.250;0.200|B;2.410;1.100",
        &[("est", &[1.25, 2.41])],
    );
    assert_read_at_once(
        "cohorts",
        "Study\tevents\texposure|A\t2\t1.250|B\t3\t2",
        &[("exposure", &[1.25, 2.0])],
    );
}

#[test]
fn a_subject_may_be_named_on_its_first_row_alone() {
    let tables = [
        (
            "clearance",
            "ID,TIME,AMT,DV|a,0,100,.|,1,.,2.1|,6,.,0.6|b,0,100,.|,4,.,1.3|LLOQ = 0.1 mg/L,,,",
            "a a b",
        ),
        (
            "pathway",
            "ID,Conc,Effect|a,1,10|,10,48|b,1,14|,10,55",
            "a a b b",
        ),
    ];
    for (screen, table, expected) in tables {
        let state = assert_confirmed(screen, table, "the subject above", &[]);
        let names: Vec<String> = state
            .scenario
            .cells("id")
            .iter()
            .map(|cell| cell.text().to_string())
            .collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn a_nonmem_table_gives_one_row_and_a_plain_name_to_each_subject() {
    let table = "TABLE NO.  1| ID ETA1|  1.0000E+00  5.0000E-02|  1.0000E+00  5.0000E-02|  2.0000E+00 -2.5000E-01";
    let state = assert_confirmed("subjects", table, "repeat", &[("obs", &[0.05, -0.25])]);
    assert!(state.link().contains("label=1&label=2"), "{}", state.link());
}

#[test]
fn a_changing_weight_is_averaged_but_scales_each_dose_at_its_time() {
    let table = "ID,TIME,AMT (mg/kg),DV (mg/L),WT (kg),ROUTE|1,0,10,.,2,iv|1,2,.,9,.,iv|1,48,10,.,3,iv|1,50,.,11,.,iv";
    assert_read_at_once(
        "clearance",
        table,
        &[("weight", &[2.5, 2.5]), ("given_amount", &[20.0, 30.0])],
    );
}

#[test]
fn the_report_says_how_the_table_was_read_until_it_is_edited() {
    let mut state = offer_table("cohorts", "Study,r,n|A,3,24|B,5,11|Total,8,35");
    assert!(export_report(&state, "").contains("Summary rows left out: “Total”"));
    enter_value(&mut state, "r", 0, "4");
    assert!(!export_report(&state, "").contains("left out: “Total”"));
}

#[test]
fn a_historical_study_may_have_its_percentage_but_no_ambiguous_number() {
    let link = |text| offer_table("design", text).link();
    assert_eq!(link("23 of 107 (21.5%)"), link("23/107"));
    assert!(
        offer_table("design", "1,023 of 4,107")
            .messages
            .alert
            .contains("thousands")
    );
}

#[test]
fn person_time_in_a_unit_marks_the_exposure() {
    for heading in ["Follow-up (patient-months)", "Total person days"] {
        assert_read_at_once(
            "cohorts",
            &format!("Study,Events,{heading}|A,12,250|B,3,98"),
            &[("events", &[12.0, 3.0]), ("exposure", &[250.0, 98.0])],
        );
    }
    assert_confirmed(
        "cohorts",
        "Study,Events,n,Rate (per patient-years)|A,12,250,0.1|B,3,98,0.2",
        "does not use “Rate",
        &[("n", &[250.0, 98.0])],
    );
}
