//! Import of study tables in each supported layout. The data are illustrative.

use borrowing_lab_page::state::ImportAction;

use crate::support::*;

#[track_caller]
fn assert_reads(table: &str, est: &[f64], se: &[f64], are_ratios: bool) {
    let state = import_table("#/cohorts", table);
    for (key, expected) in [("est", est), ("se", se)] {
        let actual: Vec<f64> = get_value(&state.scenario, key);
        assert_eq!(actual.len(), expected.len(), "{table}");
        assert!(
            actual
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 0.012 * b.abs()),
            "{table}\n{key}: {actual:?}"
        );
    }
    assert_eq!(
        get_value::<bool>(&state.scenario, "exp"),
        are_ratios,
        "{table}"
    );
    assert!(
        state.scenario.cells("label")[0].text().starts_with("Alder"),
        "{table}"
    );
}

#[test]
fn differences_are_read_from_every_layout() {
    for table in [
        "Trial,Mean difference,Std. Err.\nAlder,-8,2\nBirch,3,1.5",
        "term,estimate,std.error,statistic,p.value,conf.low,conf.high\nAlder,-8,2,-4,0.001,-12.2,-3.8\nBirch,3,1.5,2,0.06,-0.15,6.15",
        "_meta_id,_meta_studylabel,_meta_es,_meta_se,_meta_cil,_meta_ciu\n1,Alder,-8,2,-11.92,-4.08\n2,Birch,3,1.5,0.06,5.94",
        "study,est,5 %,95 %\nAlder,-8,-11.29,-4.71\nBirch,3,0.533,5.467",
        "study,MD,lower80,upper80\nAlder,-8,-10.563,-5.437\nBirch,3,1.078,4.922",
        "Study\tMD [95% CI]\nAlder\t-8.00 [-11.92, -4.08]\nBirch\t3.00 [0.06, 5.94]\nTotal (95% CI)\t-1 [-3, 1]",
        "Study;Effect;95% CI\nAlder;-8;-11,92 to -4,08\nBirch;3;0,06 to 5,94",
        "Site\tn\tMean ± SD\nAlder\t16\t-8 ± 8\nBirch\t4\t3 ± 3",
        "Site,Mean change in SBP,SE of change\n,mmHg,mmHg\nAlder,-8,2\nBirch,3,1.5",
        "study,author,yi,sei\n1,Alder,-8,2\n,Subtotal,0,1\n2,Birch,3,1.5\n,Random effects model,0,1",
        "      estimate  se\nAlder       -8 2.0\nBirch        3 1.5",
        "     +------------------+\n     | study   es    se |\n     |------------------|\n  1. | Alder   -8     2 |\n  2. | Birch    3   1.5 |\n     +------------------+",
        "studlab,n.e,mean.e,sd.e,n.c,mean.c,sd.c\nAlder,8,2,4,8,10,4\nBirch,8,5,3,8,2,3",
        "\tExperimental\t\t\tControl\t\t\t\nStudy or Subgroup\tMean\tSD\tTotal\tMean\tSD\tTotal\tWeight\nAlder\t2\t4\t8\t10\t4\t8\t40%\nBirch\t5\t3\t8\t2\t3\t8\t60%\nHeterogeneity: Tau² = 0.5",
    ] {
        assert_reads(table, &[-8.0, 3.0], &[2.0, 1.5], false);
    }
}

#[test]
fn ratios_become_logs_from_every_layout() {
    for table in [
        "study,HR,SE\nAlder,0.5,0.2\nBirch,2,0.3",
        "study,Hazard ratio,SE(log HR)\nAlder,0.5,0.2\nBirch,2,0.3",
        "study,logHR,HR,seLogHR\nAlder,-0.693,0.5,0.2\nBirch,0.693,2,0.3",
        "study,estimate,lower,upper\nAlder,0.5,0.338,0.740\nBirch,2,1.111,3.601",
        "term,estimate,std.error,conf.low,conf.high\nAlder,0.5,0.2,0.34,0.74\nBirch,2,0.3,1.11,3.60",
        "study,Odds ratio,Std. err.,lower,upper\nAlder,0.5,0.1,0.34,0.74\nBirch,2,0.6,1.11,3.60",
        "studlab,TE,seTE,lower,upper\nAlder,-0.693,0.2,0.34,0.74\nBirch,0.693,0.3,1.11,3.60",
        "Study\tRR (90% CI)\nAlder\t0.5 (0.360–0.695)\nBirch\t2 (1.221–3.276)",
    ] {
        assert_reads(table, &[0.5f64.ln(), 2f64.ln()], &[0.2, 0.3], true);
    }
    for table in [
        "trial,ai,n1i,ci,n2i\nAlder,4,123,11,139\nBirch,0,30,3,28",
        "author,tpos,tneg,cpos,cneg\nAlder,4,119,11,128\nBirch,0,30,3,25",
        "study,a,b,c,d\nAlder,4,119,11,128\nBirch,0,30,3,25",
        "study,event.e,n.e,event.c,n.c\nAlder,4,123,11,139\nBirch,0,30,3,28",
        "Name,Events 1,Total 1,Mean 1,SD 1,Events 2,Total 2,Mean 2,SD 2\nAlder,4,123,0,0,11,139,0,0\nBirch,0,30,0,0,3,28,0,0",
        "Study\tTreatment n/N\tPlacebo n/N\nAlder\t4/123\t11/139\nBirch\t0/30\t3/28",
    ] {
        assert_reads(table, &[-0.9387, -2.125], &[0.5976, 1.5355], true);
    }
}

#[test]
fn names_that_resemble_ratios_or_summary_rows_are_not_misclassified() {
    assert_reads(
        "Ward,Mean HR (bpm),SE\nAlder,72,2\nTotal hip replacement,80,3",
        &[72.0, 80.0],
        &[2.0, 3.0],
        false,
    );
    assert_reads(
        "Ward,Mean (°C),lower,upper\nAlder,37.2,36.808,37.592\nOverall survival,38,37.608,38.392",
        &[37.2, 38.0],
        &[0.2, 0.2],
        false,
    );
}

#[test]
fn an_ambiguous_table_prompts_a_question_and_stays_pending() {
    for (screen, table, expected_message) in [
        (
            "cohorts",
            "Group,n,mean,s\nA,25,3.1,1\nB,16,2.7,1.2",
            "SD of patients or the standard error",
        ),
        (
            "cohorts",
            "est\tse\n0.31\t0.2\t12\n-0.12\t0.15\t30",
            "column 3 have no heading",
        ),
        (
            "cohorts",
            "Ward\test\tse\nA\t0.31\t0.2\t12\nB\t-0.12\t0.15\t30",
            "column 4 have no heading",
        ),
        (
            "cohorts",
            "Ward,Quux,Zork\nA,0.31,0.2\nB,-0.12,0.15",
            "“Quux” is assumed to hold it",
        ),
        (
            "cohorts",
            "study,baseline mean,final mean,se\nA,3,4,1\nB,5,6,1",
            "could both be the estimate",
        ),
        (
            "cohorts",
            "study,HR,se\nA,-0.3,0.1\nB,0.2,0.1",
            "logs already",
        ),
        (
            "cohorts",
            "study,estimate,SE of log\nA,0.7,0.1\nB,0.8,0.1",
            "a ratio, or its log",
        ),
        (
            "cohorts",
            "study,HR,lower,upper\nA,72.0,60.0,84.0\nB,80.0,66.0,94.0",
            "lie evenly",
        ),
        (
            "cohorts",
            "study,est,se,lower,upper\nA,1,5,0,2\nB,-2,6,-3,-1",
            "do not agree",
        ),
        (
            "cohorts",
            "study,est,lower,upper\nA,1,0,2\nB,5,-3,-1",
            "outside its own limits",
        ),
        (
            "cohorts",
            "study,est,se\nA,1,1\nThe long named fourth trial,,\nB,2,1",
            "Row 3",
        ),
        (
            "cohorts",
            "study,ai,n1i,ci,n2i\nA,12,10,3,10",
            "more than the 10 patients",
        ),
        (
            "subjects",
            "Subject,Value\n1,8.2\n2,12.9\n3,10.4",
            "positive quantity, or the log",
        ),
    ] {
        let mut state = open_link(&format!("#/{screen}"));
        let before = state.link();
        state.import(table);
        assert!(
            state.messages.alert.contains(expected_message),
            "{table}\n{}",
            state.messages.alert
        );
        assert!(
            state.importer.is_dialog_open
                && state.link() == before
                && *state.importer.request.text() == *table
        );
    }
}

#[test]
fn the_user_can_assign_column_roles() {
    let mut state = open_link("#/mixture");
    state.import("Ward,Quux,Zork\nA,131,2\nB,118,3");
    assert_eq!(
        state.importer.interpretation.roles,
        ["Name", "Estimate", "Standard error"]
    );
    state.apply_import(ImportAction::SetRole(2, String::new()));
    state.confirm_import();
    assert!(state.importer.is_dialog_open && state.messages.alert.contains("standard error"));
    state.apply_import(ImportAction::SetRole(2, "Variance".into()));
    state.confirm_import();
    assert_eq!(
        (state.screen.key, state.importer.is_dialog_open),
        ("cohorts", false)
    );
    assert_eq!(
        get_value::<Vec<f64>>(&state.scenario, "se"),
        [2f64.sqrt(), 3f64.sqrt()]
    );
}

#[test]
fn an_import_opens_the_screen_that_supports_its_format() {
    for (table, screen) in [
        ("id,obs\na,0.1\nb,-0.2", "subjects"),
        ("id,est,se\na,1,1\nb,2,3", "cohorts"),
        ("ID,TIME,DOSE,DV\n1,1,9,2\n2,1,9,1.5", "clearance"),
    ] {
        for initial_link in [
            "#/shrinkage",
            "#/cohorts",
            "#/subjects",
            "#/clearance",
            "#/lesson/cohorts?step=13",
        ] {
            let state = import_table(initial_link, table);
            assert_eq!(
                (
                    state.screen.key,
                    state.scenario.row_count(),
                    state.player.position.is_none()
                ),
                (screen, 2, true),
                "{initial_link}"
            );
        }
    }
}

#[test]
fn clearances_become_log_ratios() {
    let state = import_table("#/subjects?panel=estimates", "ID,CL (L/h)\na,200\nb,800");
    assert_close(get_value(&state.scenario, "theta_ref"), 400.0, 1e-9);
    assert_close(get_number(&state, "theta_median.median"), 400.0, 1e-4);
}
