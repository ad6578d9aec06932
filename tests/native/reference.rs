//! Readouts against independently computed reference values; see
//! `tests/fixtures/README.md`.

use borrowing_lab::math::mean;

use crate::support::*;

#[test]
fn reference_values_from_an_independent_integration() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap();
    assert!(cases.len() > 50);
    for case in cases {
        let state = open_link(case["link"].as_str().unwrap());
        let output = draw(&state).output;
        for (name, expected) in case["expect"].as_object().unwrap() {
            let actual = output
                .lookup(&state.scenario, name)
                .unwrap_or_else(|| panic!("{}: no {name}", case["name"]));
            let Some(expected) = expected.as_f64() else {
                assert_eq!(
                    actual.format_exact(),
                    expected.as_str().unwrap(),
                    "{} {name}",
                    case["name"]
                );
                continue;
            };
            let tolerance = case["within"].as_f64().unwrap_or_else(|| {
                case["relative"].as_f64().unwrap_or(1e-6)
                    * (expected.abs() + case["unit"].as_f64().unwrap_or(0.1))
            });
            assert!(
                (actual.number().unwrap() - expected).abs() <= tolerance,
                "{} {name}: {actual:?}, not {expected}",
                case["name"]
            );
        }
    }
}

#[test]
fn the_joint_fit_matches_reference_quantiles() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../fixtures/population-quantiles.json")).unwrap();
    assert_eq!(cases.len(), 12);
    for case in cases {
        let state = open_link(case["link"].as_str().unwrap());
        let output = draw(&state).output;
        for (name, range) in case["ranges"].as_object().unwrap() {
            let actual = output
                .lookup(&state.scenario, name)
                .and_then(|quantity| quantity.number());
            assert!(
                (range[0].as_f64()..=range[1].as_f64()).contains(&actual),
                "{} {name}: {actual:?} is outside {range}",
                case["name"]
            );
        }
    }
}

#[test]
fn the_worked_examples_show_four_decimals() {
    for (link, name, text) in [
        ("#/shrinkage", "posterior.mean", "0.1866"),
        ("#/shrinkage", "posterior.sd", "0.1562"),
        ("#/commensurate", "posterior.mean", "0.4115"),
        ("#/mixture", "posterior.mean", "0.9161"),
        ("#/mixture", "borrow.weight", "0.1188"),
        ("#/shrinkage?tau=0", "precision.gain", "∞"),
        (
            "#/shrinkage?y=1e6&mu=1e6&exp=on",
            "posterior.exp.median",
            "beyond range",
        ),
    ] {
        assert_eq!(get_readout(&open_link(link), name).format(), text);
    }
}

#[test]
fn partial_pooling_has_the_lowest_mean_error_over_seeds() {
    let [none, partial, complete] = ["error.none", "error.partial", "error.complete"].map(|name| {
        mean(
            &(1..60)
                .map(|seed| {
                    get_number_at_link(&format!("#/subjects?panel=estimates&seed={seed}"), name)
                })
                .collect::<Vec<_>>(),
        )
    });
    assert!(
        partial < none && partial < complete,
        "{none} {partial} {complete}"
    );
}

#[test]
fn each_warning_has_an_example_that_raises_it() {
    let mut state = open_link("#/cohorts");
    assert!(draw(&state).output.warnings.is_empty());
    for id in ["tau-small", "tau-boundary", "prior-sensitive", "age-trend"] {
        state.load_example(id);
        assert!(
            draw(&state)
                .output
                .warnings
                .iter()
                .any(|warning| warning.id == id),
            "{id}"
        );
    }
}
