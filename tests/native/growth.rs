//! The Growth screen.

use crate::support::*;

#[test]
fn each_scaling_rule_reduces_heterogeneity_on_the_default_rows() {
    let [per_kg, size, maturation] = ["per-kg", "size", "maturation"]
        .map(|rule| get_number_at_link(&format!("#/growth?rule={rule}"), "tau.median"));
    assert!(
        per_kg > 1.3 * size && size > 1.3 * maturation,
        "{per_kg} {size} {maturation}"
    );
}

#[test]
fn maturation_is_one_half_at_tm50() {
    let reference = get_number_at_link(
        "#/growth?cl=1&se=0.1&weight=70&age=0&gestation=35&tm50=35",
        "reference.1",
    );
    assert_close(reference, 5.0, 1e-12);
}

#[test]
fn a_transfer_to_cohorts_preserves_the_posteriors() {
    let state = open_link("#/growth?rule=size&tau_scale=0.3");
    let names = ["cohort.1.mean", "cohort.6.upper", "tau.median"];
    let before = names.map(|name| get_number(&state, name));
    let transferred = transfer_to(state, "cohorts");
    assert_eq!(names.map(|name| get_number(&transferred, name)), before);
}

#[test]
fn ratios_are_unit_invariant_and_import_sets_the_adult_clearance() {
    let baseline = import_table(
        "#/cohorts",
        "group,cl,se,weight,age\nA,0.9,0.2,5,0.25\nB,6,0.1,20,6\n",
    );
    let other_units_table =
        "Group,CL (mL/min/kg),RSE (%),Weight (g),Age (months)\nA,3,20,5000,3\nB,5,10,20000,72\n";
    for state in [
        import_table("#/growth", other_units_table),
        import_table("#/growth", &other_units_table.replace(",20,", ",20%,")),
        import_table("#/growth", &export_csv(&baseline)),
    ] {
        assert_close(
            get_number(&state, "cohort.1.mean"),
            get_number(&baseline, "cohort.1.mean"),
            1e-9,
        );
    }
    assert_close(
        get_number(&baseline, "ratio.1") + get_number(&baseline, "ratio.2"),
        0.0,
        0.01,
    );
    assert_eq!(
        get_number(
            &import_table("#/growth?adult=7&own=adult", other_units_table),
            "adult"
        ),
        7.0
    );
}

#[test]
fn postmenstrual_age_is_split_at_birth() {
    let state = import_table(
        "#/growth",
        "group,PMA (weeks),weight,cl,se\nA,31,1.5,0.1,0.1\nB,92,10,2,0.1\n",
    );
    assert_eq!(
        get_value::<Vec<f64>>(&state.scenario, "gestation"),
        [31.0, 40.0]
    );
    assert_close(
        get_value::<Vec<f64>>(&state.scenario, "age")[1],
        52.0 * 7.0 / 365.25,
        1e-9,
    );
}

#[test]
fn a_unitless_standard_error_of_a_clearance_with_units_prompts_a_question() {
    let mut state = open_link("#/growth");
    state.import("Group,Age (y),WT (kg),CL (L/h),SE\nA,0.04,3.6,0.428,0.043\nB,2,12,2.6,0.26\n");
    assert!(
        state.messages.alert.contains("of the log"),
        "{}",
        state.messages.alert
    );
}
