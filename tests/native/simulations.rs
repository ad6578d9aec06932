//! Each simulation converges to the exact result that is plotted with it.

use borrowing_lab_page::chart::Mark;

use crate::support::*;

#[test]
fn four_patients_reproduce_the_estimate_and_more_reduce_its_standard_error() {
    let link = "#/shrinkage?panel=patients&y=28&s=15&mu=8&tau=5";
    assert_close(get_number_at_link(link, "patients.mean"), 28.0, 1e-12);
    assert_close(get_number_at_link(link, "posterior.mean"), 10.0, 1e-12);
    let large_sample_link = format!("{link}&enrolled=100");
    assert_close(
        get_number_at_link(&large_sample_link, "patients.se"),
        3.0,
        1e-12,
    );
    assert_close(
        get_number_at_link(&large_sample_link, "patients.mean"),
        28.0,
        9.0,
    );
}

/// The mean of a readout over twenty seeds.
fn average_over_seeds(link: &str, name: &str) -> f64 {
    (1..=20)
        .map(|seed| get_number_at_link(&format!("{link}&seed={seed}"), name))
        .sum::<f64>()
        / 20.0
}

#[test]
fn rejection_sampling_matches_the_posterior_mean_and_component_weights() {
    assert_close(
        average_over_seeds("#/shrinkage?panel=counting", "kept.mean"),
        0.186585,
        0.008,
    );
    assert_close(
        average_over_seeds("#/mixture?panel=counting", "kept.borrowing"),
        0.1188,
        0.025,
    );
    let vague = "#/mixture?panel=counting&sd_weak=10&y=0.8";
    assert_close(
        average_over_seeds(vague, "kept.borrowing"),
        get_number_at_link(vague, "borrow.weight"),
        0.025,
    );
}

#[test]
fn simulated_operating_characteristics_converge_to_the_exact_values() {
    for query in [
        "example=optimistic&truth=0",
        "example=mepolizumab",
        "hide=posterior&truth=0.7",
    ] {
        let state = open_link(&format!("#/compare?{query}&panel=trials&runs=10000"));
        for measure in ["power", "bias", "rmse", "coverage"] {
            assert_close(
                get_number(&state, &format!("tallied.{measure}")),
                get_number(&state, &format!("focus.{measure}")),
                0.02,
            );
        }
    }
}

#[test]
fn a_control_highlights_only_its_level_of_the_model_diagram() {
    let list_highlights = |state: &_| {
        let boxes = draw(state)
            .output
            .plots
            .remove(0)
            .marks
            .into_iter()
            .filter_map(|mark| match mark.1 {
                Mark::Area(_, opacity) if opacity < 1.0 => Some(opacity),
                _ => None,
            });
        boxes.map(|opacity| opacity > 0.1).collect::<Vec<_>>()
    };
    let mut state = open_link("#/shrinkage?panel=model");
    assert_eq!(list_highlights(&state), [false; 3]);
    state.move_slider(get_control(&state, "s", 0), 0.3);
    assert_eq!(list_highlights(&state), [false, true, false]);
}
