//! The cited examples against their published figures.

use crate::support::*;

fn get_example_readout(screen: &str, key: &str, query: &str, name: &str) -> f64 {
    let mut state = open_link(&format!("#/{screen}"));
    state.load_example(key);
    assert_eq!(state.scenario.apply_query(query), []);
    get_readout(&state, name).number().unwrap()
}

#[test]
fn liver_transplantation() {
    for (name, published) in [
        ("mu.mean", -1.576),
        ("mu.sd", 0.330),
        ("tau.median", 0.345),
        ("cohort.1.mean", -1.778),
    ] {
        assert_close(
            get_example_readout("cohorts", "liver", "", name),
            published,
            0.0015,
        );
    }
}

#[test]
fn eight_schools() {
    for (name, published) in [
        ("mu.mean", 7.99),
        ("tau.median", 4.76),
        ("cohort.1.mean", 11.10),
    ] {
        assert_close(
            get_example_readout("cohorts", "schools", "", name),
            published,
            0.015,
        );
    }
}

#[test]
fn famotidine_neonates_remain_separated_from_the_sixth_cohort() {
    assert!(
        get_example_readout("cohorts", "famotidine", "", "cohort.1.upper")
            < get_example_readout("cohorts", "famotidine", "", "cohort.6.lower")
    );
    assert_close(
        get_example_readout("cohorts", "famotidine", "", "cohort.1.mean"),
        -2.137,
        0.07,
    );
}

#[test]
fn mepolizumab() {
    for (w, published) in [
        (0.0, [0.68, 0.18, 2.64]),
        (0.3, [0.52, 0.25, 1.85]),
        (0.7, [0.51, 0.37, 0.99]),
        (1.0, [0.50, 0.39, 0.65]),
    ] {
        for (name, ratio) in ["median", "lower", "upper"].into_iter().zip(published) {
            assert_close(
                get_example_readout(
                    "mixture",
                    "mepolizumab",
                    &format!("w={w}"),
                    &format!("posterior.exp.{name}"),
                ),
                ratio,
                0.006 + 0.003 * ratio,
            );
        }
    }
    assert_close(
        get_example_readout("compare", "mepolizumab", "", "tipping.w"),
        0.7,
        0.005,
    );
}

#[test]
fn the_belimumab_tipping_point_is_near_the_published_weight() {
    assert_close(
        get_example_readout("compare", "belimumab", "", "tipping.w"),
        0.55,
        0.05,
    );
}
