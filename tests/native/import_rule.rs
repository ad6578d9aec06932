//! A table is fitted at once only if nothing in it is left unaccounted for. The data are illustrative.

use borrowing_lab_page::import::Worksheet;
use borrowing_lab_page::state::ImportAction;

use crate::import_support::*;
use crate::support::*;

#[test]
fn doubtful_counts_are_confirmed_first() {
    let percentages = "Study,N,Responders (%)|A,80,25%|B,120,30%";
    assert_eq!(
        offer_table("cohorts", percentages)
            .importer
            .interpretation
            .preview[0],
        "A: 25% of 80 = 20 responders"
    );
    let cases: &[(&str, &str, ExpectedColumns)] = &[
        (percentages, "percent", &[("r", &[20.0, 36.0])]),
        (
            "Study,N,Response rate|A,80,0.25|B,120,0.3",
            "proportions",
            &[("r", &[20.0, 36.0])],
        ),
        (
            "Study,Events per 100 patient-years,Patient-years|A,4,250|B,2.5,400",
            "rate",
            &[("events", &[10.0, 10.0])],
        ),
        (
            "Study,Responders,Patients,Time (weeks)|A,20,80,12|B,36,120,24",
            "Time (weeks)",
            &[("r", &[20.0, 36.0]), ("n", &[80.0, 120.0])],
        ),
        (
            "study,events,n,years|A,9,80,2|B,4,50,1.5",
            "years",
            &[("exposure", &[160.0, 75.0])],
        ),
        (
            "study,events,n,person-years|A,9,80,150|B,4,50,70",
            "person-years",
            &[("exposure", &[150.0, 70.0])],
        ),
        (
            "study,partial responders,n|A,9,80|B,4,50",
            "partial",
            &[("r", &[9.0, 4.0])],
        ),
        (
            "study,r,n,evaluable|A,9,80,71|B,4,50,44",
            "evaluable",
            &[("n", &[80.0, 50.0])],
        ),
        (
            "study,treatment,responders,n|A,Drug,30,50|A,Placebo,10,50|B,Placebo,15,78|B,Drug,44,80",
            "arms",
            &[("est", &[1.79176, 1.63576]), ("se", &[0.45644, 0.36475])],
        ),
        (
            "study,arm,mean,se|1,0,10,3|1,1,2,4|2,0,5,1|2,1,6,1",
            "arms",
            &[
                ("est", &[-8.0, 1.0]),
                ("se", &[5.0, std::f64::consts::SQRT_2]),
            ],
        ),
        (
            "study,r,n|A,30,50|A,10,50|B,4,9",
            "more than one row",
            &[("r", &[30.0, 10.0, 4.0])],
        ),
        (
            "Name,Events 1,Total 1,Events 2,Total 2|Mortality,24,260,41,258|A,10,100,21,100|B,14,160,20,158",
            "Mortality",
            &[("est", &[-0.87228, -0.41302])],
        ),
        (
            "Group,r,n|All patients,30,100|Men,10,40|Women,20,60|Young,12,50|Old,18,50",
            "All patients",
            &[("r", &[10.0, 20.0, 12.0, 18.0])],
        ),
        (
            "Group,est,se|Low,0.1,0.1|Average,0.5,0.2|High,0.6,0.15",
            "Average",
            &[("est", &[0.1, 0.5, 0.6])],
        ),
        (
            "trial,est,se|ALPHA,0.1,0.1|THETA,0.5,0.2|ZETA,0.6,0.15",
            "THETA",
            &[("est", &[0.1, 0.5, 0.6])],
        ),
        (
            "Name,est,se|Pain,2,0.5|A,1,1|B,2,1|C,3,1|D,2,1",
            "Pain",
            &[("est", &[1.0, 2.0, 3.0, 2.0])],
        ),
        (
            "study,dose (mg) mean,SE (g)|A,5,1|B,7,2",
            "“g”",
            &[("est", &[5.0, 7.0])],
        ),
        (
            "Analysis number,Study,GIV Mean,GIV SE|1,A,0.3,0.1|1,B,0.4,0.2|2,A,9,3",
            "Analysis number",
            &[("est", &[0.3, 0.4])],
        ),
    ];
    for (table, label, expected) in cases {
        assert_confirmed("cohorts", table, label, expected);
    }
}

#[test]
fn the_user_can_keep_one_arm() {
    let mut state = offer_table(
        "cohorts",
        "study,treatment,responders,n|A,Drug,30,50|A,Placebo,10,50|B,Drug,44,80|B,Placebo,15,78",
    );
    state.set_answer("stratum", "only “Placebo”");
    assert!(state.importer.is_dialog_open && state.messages.alert.is_empty());
    state.confirm_import();
    assert_columns(&state, &[("r", &[10.0, 15.0]), ("n", &[50.0, 78.0])], "");
}

#[test]
fn ordinary_tables_of_cohorts_need_no_question() {
    let revman_web = "Analysis group,Analysis number,Analysis name,Subgroup,Applicability,Study,Study year,GIV Mean,GIV SE,Experimental mean,Experimental SD,Experimental cases,Experimental N,Control mean,Control SD,Control cases,Control N,O-E,Variance,Weight,Mean,CI start,CI end,Footnotes\
        |1,1,Response,,OVERALL_ONLY,A 2001,2001,0,0,,,30,50,,,10,50,0,0,40,3,1.65,5.46,|1,1,Response,,OVERALL_ONLY,B 2003,2003,0,0,,,44,80,,,15,78,0,0,60,2.86,1.74,4.7,";
    let log_odds_ratios: ExpectedColumns = &[("est", &[1.79176, 1.63576])];
    let cases: &[(&str, ExpectedColumns)] = &[
        (revman_web, log_odds_ratios),
        (
            "author,ev.exp,n.exp,ev.cont,n.cont|A,30,50,10,50|B,44,80,15,78",
            log_odds_ratios,
        ),
        (
            "author,n.psyc,mean.psyc,sd.psyc,n.cont,mean.cont,sd.cont|A,16,52,12,25,60,20",
            &[("est", &[-8.0]), ("se", &[5.0])],
        ),
        (
            "study,x1i,t1i,x2i,t2i|A,8,420,17,400",
            &[("est", &[-0.80256]), ("se", &[0.42875])],
        ),
        (
            "study,logOR,selogOR,bleed.exp|A,-0.8,0.4,3|B,-0.1,0.3,3",
            &[("se", &[0.4, 0.3])],
        ),
        (
            "Study,N,\"Responders, n (%)\"|A,80,20 (25%)|B,120,36 (30%)",
            &[("r", &[20.0, 36.0])],
        ),
        (
            "Study,N,Responders (%),Responders|A,80,25,20|B,120,30,36",
            &[("r", &[20.0, 36.0])],
        ),
        (
            "Study,Non-responders,N|A,60,80|B,84,120",
            &[("r", &[20.0, 36.0])],
        ),
        (
            "Study,Responders,Non-responders|A,20,60|B,36,84",
            &[("n", &[80.0, 120.0])],
        ),
        (
            "Study,Risk difference,SE|A,5.2%,1.1%|B,-0.4%,2%",
            &[("est", &[5.2, -0.4]), ("se", &[1.1, 2.0])],
        ),
        (
            "study,cases,total|A,260,\"1,250,000\"|B,41,\"1,251\"",
            &[("n", &[1.25e6, 1251.0])],
        ),
        (
            "subject,estimate,se|1,0.3,0.1|2,0.5,0.2",
            &[("est", &[0.3, 0.5])],
        ),
        (
            "subject,estimate,se|1,0.3,0.1|2,0.5,0.1",
            &[("est", &[0.3, 0.5])],
        ),
    ];
    for (table, expected) in cases {
        assert_read_at_once("cohorts", table, expected);
    }
}

/// Rows for one subject given 150 mg intravenously, with a clearance near 3 L/h.
fn create_bolus_rows(prefix: &str) -> String {
    ["0,150,.", "0.5,.,5.6", "4,.,3.7", "10,.,1.8", "20,.,0.55"]
        .map(|row| format!("|{prefix},{row}"))
        .concat()
}

#[test]
fn doubtful_dosing_files_are_confirmed_first() {
    let create_table = |heading: &str, prefixes: &[&str]| {
        prefixes
            .iter()
            .fold(format!("{heading},TIME,AMT,DV"), |table, prefix| {
                table + &create_bolus_rows(prefix)
            })
    };
    let state = assert_confirmed(
        "clearance",
        &create_table("STUDY,ID", &["1,1", "1,2", "2,1"]),
        "appears again",
        &[("given_time", &[0.0; 3])],
    );
    assert_eq!(&*state.scenario.cells("given_id")[2].text(), "1 (2)");
    for (heading, prefixes) in [("ID,VISIT", ["1,1", "1,2"]), ("ID", ["1", "1"])] {
        assert_confirmed(
            "clearance",
            &create_table(heading, &prefixes),
            "starts again",
            &[("given_time", &[0.0, 24.0]), ("given_washout", &[0.0, 1.0])],
        );
    }
    assert_confirmed(
        "clearance",
        &create_table("ID", &["1", "C2", "3"]),
        "comment",
        &[("given_time", &[0.0; 2])],
    );
    assert_confirmed(
        "clearance",
        &create_table("ID,FORM", &["1,1", "2,2"]),
        "FORM",
        &[("given_time", &[0.0; 2])],
    );
    assert_read_at_once(
        "clearance",
        &create_table("C,ID", &[".,1", "C outlier,2"]),
        &[("given_time", &[0.0])],
    );
    assert_read_at_once(
        "clearance",
        &create_table("STUDY,ID,AGE,SEX", &["1,1,40,F", "2,2,50,M"]),
        &[("given_time", &[0.0; 2])],
    );
    let cases: &[(&str, &str, ExpectedColumns)] = &[
        (
            "ID,time,conc,dose,TAU|1,0,NA,250,8|1,1,11,NA,NA|1,7.5,8,NA,NA",
            "steady state",
            &[("given_every", &[8.0])],
        ),
        (
            "ID,AMT,TIME,CONC,WEIGHT|1,5,0,.,70|1,.,1,8,70|1,.,8,4,70",
            "per kg",
            &[("given_amount", &[350.0])],
        ),
        (
            "ID,AMT,TIME,CONC|1,100,0,.|1,.,1,2400|1,.,8,800",
            "ng/mL",
            &[("conc", &[2.4, 0.8])],
        ),
        (
            "ID,AMT,TIME,DV,WT|1,25,0,.,1400|1,.,2,17,1400",
            "g or kg",
            &[("weight", &[1.4])],
        ),
        (
            "ID,AMT,TIME,DV|1,100,0,.|1,.,15,3|1,.,120,2|1,.,360,1",
            "minutes",
            &[("time", &[0.25, 2.0, 6.0])],
        ),
        (
            "ID,TIME,AMT,DV|1,0,100,.|1,1,.,1.1|1,8,.,0.9|2,0,100,.|2,1,.,1.2|2,8,.,1",
            "route",
            &[],
        ),
        (
            "ID,TIME,AMT,DV|1,0,100,.|1,0,100,.|1,1,.,3|1,8,.,1",
            "added together",
            &[("given_time", &[0.0; 2])],
        ),
        (
            "ID,TIME,AMT,DV|1,0,.,2|1,0,100,.|1,1,.,4|1,8,.,2",
            "earlier dose",
            &[("conc", &[4.0, 2.0])],
        ),
    ];
    for (table, label, expected) in cases {
        assert_confirmed("clearance", table, label, expected);
    }
}

#[test]
fn nonmem_and_rxode2_conventions_are_read() {
    let cases: &[(&str, ExpectedColumns)] = &[
        (
            "ID,TIME,AMT,DV,EVID,CMT|1,0,100,0,101,1|1,1,0,1.4,0,2|1,8,0,0.9,0,.|1,9,0,0.8,0,0",
            &[("conc", &[1.4, 0.9, 0.8])],
        ),
        (
            "ID,TIME,AMT,DV,SS,II,ROUTE|1,0,100,.,3,24:00,iv|1,2,.,3,0,0,iv",
            &[("given_every", &[24.0])],
        ),
        (
            "ID,TIME,AMT,DV,BLQ,ROUTE|1,0,100,.,0.0000E+00,iv|1,2,.,3,0.0000E+00,iv|1,30,.,0.1,1.0000E+00,iv",
            &[("below", &[0.0, 1.0])],
        ),
        (
            "ID,TIME,AMT,DV,ROUTE|1,9:22,100,.,iv|1,33:22,.,1,iv",
            &[("time", &[24.0])],
        ),
        (
            "ID,DATE,TIME,AMT,DV,ROUTE|1,10/31,9:00,100,.,iv|1,11/1,10:00,.,1,iv",
            &[("time", &[25.0])],
        ),
        (
            "ID,DAT3,TIME,AMT,DV,ROUTE|1,2024-01-03,9:00,100,.,iv|1,2024-02-03,9:00,.,1,iv",
            &[("time", &[24.0])],
        ),
        (
            "ID,TIME,AMT,DV,WTG,ROUTE|1,0,25,.,1400,iv|1,2,.,17,1400,iv",
            &[("weight", &[1.4])],
        ),
        (
            "TABLE NO.  1|ID TIME AMT DV CMT|1 0 100 0 1|1 2 0 3 1|TABLE NO.  1|ID TIME AMT DV CMT|2 0 100 0 1|2 2 0 2 1",
            &[("conc", &[3.0, 2.0])],
        ),
    ];
    for (table, expected) in cases {
        assert_read_at_once("clearance", table, expected);
    }
    assert_eq!(
        &*offer_table("clearance", cases[0].0).scenario.cells("route")[0].text(),
        "oral"
    );
}

#[test]
fn growth_and_subjects_take_their_units_from_the_headings() {
    let create_table =
        |heading: &str, age: f64| format!("cohort,cl,se,weight,{heading}|A,1.2,0.1,7,{age}");
    for (heading, age) in [
        ("PMA", 66.089),
        ("PMAweeks", 66.089),
        ("AgeDays", 182.625),
        ("AGEMONTHS", 6.0),
    ] {
        assert_read_at_once("growth", &create_table(heading, age), &[("age", &[0.5])]);
    }
    assert_confirmed(
        "growth",
        &create_table("PNA", 182.625),
        "PNA",
        &[("age", &[0.5])],
    );
    assert_confirmed(
        "growth",
        &create_table("age", 6.0),
        "too old",
        &[("age", &[0.5])],
    );
    assert_confirmed(
        "growth",
        "cohort,CL (L/h/70kg),RSE (%),WT,age|A,8,10,4.375,0.1",
        "70 kg",
        &[("cl", &[1.0]), ("se", &[0.1])],
    );
    assert_read_at_once(
        "growth",
        "cohort,CL,SE,weight,age|A,1.2,0.1,7,0.5",
        &[("se", &[0.1])],
    );
    assert_read_at_once(
        "growth",
        "cohort,CL,lower,upper,weight,age|A,1,0.822,1.2165,7,0.5",
        &[("se", &[0.1])],
    );
    assert_read_at_once(
        "growth",
        "cohort,CL,SD,n,weight,age|A,2,0.8,16,7,0.5",
        &[("se", &[0.1])],
    );
    let clearances: ExpectedColumns = &[
        ("theta_ref", &[6.0]),
        ("obs", &[-std::f64::consts::LN_2, std::f64::consts::LN_2]),
    ];
    assert_read_at_once("subjects", "ID,CL (mL/min)|1,50|2,200", clearances);
    assert_read_at_once("subjects", "ID,logCL|1,1.09861|2,2.48491", clearances);
    assert_confirmed(
        "subjects",
        "ID,CL,SD|1,3,0.6|2,12,2.4",
        "own unit",
        &[("s", &[0.2])],
    );
}

#[test]
fn unreadable_input_is_refused_with_its_cause() {
    let results_list = export_csv(&open_link("#/shrinkage"));
    for (screen, table, label) in [
        ("subjects", "subject,eta|Alder,#DIV/0!|Birch,-0.52", "Row 2"),
        ("subjects", "subject,obs|a,128|b,140", "measurement SD"),
        (
            "clearance",
            "ID,TIME,AMT,DV (\u{fffd}g/L)|1,0,100,.|1,1,.,2131",
            "UTF-8",
        ),
        (
            "cohorts",
            "study,est,se|A,5%,1%|B,0.04,1%",
            "no percent sign",
        ),
        (
            "cohorts",
            "study,Events per 100 patient-years,n|A,4,80",
            "exposure",
        ),
        ("cohorts", &results_list, "lists a screen’s results"),
        ("design", "{\"meta\": 3,", "incomplete or damaged"),
    ] {
        let mut state = offer_table(screen, table);
        assert!(
            state.messages.alert.contains(label),
            "{table}\n{}",
            state.messages.alert
        );
        state.confirm_import();
        assert_eq!(state.link(), open_link(&format!("#/{screen}")).link());
    }
}

#[test]
fn a_workbook_with_several_tables_asks_for_the_sheet() {
    let worksheets = [
        ("Notes", "Ask the pharmacy"),
        ("First", "est\tse\n1\t2"),
        ("Second", "est\tse\n3\t4"),
    ]
    .map(|(name, text)| Worksheet {
        name: name.into(),
        text: text.into(),
    });
    let mut state = open_link("#/cohorts");
    state.apply_import(ImportAction::OpenWorkbook(worksheets.to_vec()));
    assert!(
        state.messages.alert.contains("“First” and “Second”"),
        "{}",
        state.messages.alert
    );
    state.apply_import(ImportAction::SelectWorksheet(
        state.importer.interpretation.worksheet_names[1].0,
    ));
    state.confirm_import();
    assert_columns(&state, &[("est", &[3.0])], "");
    state.apply_import(ImportAction::OpenWorkbook(worksheets[..2].to_vec()));
    assert_columns(&state, &[("est", &[1.0])], "");
}
