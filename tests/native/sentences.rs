//! Generated sentences agree with the readouts, over random states and in edge cases.

use borrowing_lab_page::chart::Mark;
use proptest::prelude::*;

use crate::support::*;

fn generate_query() -> impl Strategy<Value = String> {
    let generate_sd = || (-2.0..0.7).prop_map(|exponent: f64| 10f64.powf(exponent));
    let weight = prop_oneof![Just(0.0), Just(1.0), Just(0.99999), 0.0..1.0, 0.0..1.0];
    (
        -2.0..3.0,
        generate_sd(),
        -1.0..1.0,
        generate_sd(),
        generate_sd(),
        weight,
    )
        .prop_map(
            |(y, s, reference, borrow, weak, w): (f64, _, f64, _, _, f64)| {
                format!("y={y}&s={s}&ref={reference}&sd_borrow={borrow}&sd_weak={weak}&w={w}")
            },
        )
}

/// Asserts that `sentence` contains `down` only if `after < before`, and `up` only if
/// `after > before`.
#[track_caller]
fn check_sentence(sentence: &str, [down, up]: [&str; 2], before: f64, after: f64) {
    assert!(
        !sentence.contains("no answer") && !before.is_nan() && !after.is_nan(),
        "{sentence}: {before}, {after}"
    );
    assert!(
        (!sentence.contains(down) || after < before) && (!sentence.contains(up) || after > before),
        "{sentence}: {before}, {after}"
    );
}

proptest! {
    #![proptest_config(create_seeded_config(150))]

    #[test]
    fn the_repeated_trials_sentence_matches_the_rates(query in generate_query(), truth in -1.0..3.0, direction in "above|below", hide in "|posterior") {
        let state = open_link(&format!("#/compare?panel=repeated&{query}&truth={truth}&direction={direction}&hide={hide}"));
        let (output, sentence) = (draw(&state).output, get_sentence(&state));
        let get_rate = |name: &str| output.lookup(&state.scenario, name).unwrap().number().unwrap();
        let focus = if hide.is_empty() { "mixture" } else { "commensurate" };
        check_sentence(&sentence, ["cuts power", "raises power"], get_rate("none.power"), get_rate(&format!("{focus}.power")));
        check_sentence(&sentence, ["cuts type I", "raises type I"], get_rate("none.type1"), get_rate(&format!("{focus}.type1")));
        prop_assert!(!sentence.contains("whatever the data") && !state.is_answer_hidden(), "{}", sentence);
    }

    #[test]
    fn mixture_sentences_match_the_weights_and_sds(query in generate_query()) {
        let mut state = open_link(&format!("#/mixture?{query}"));
        check_sentence(&get_sentence(&state), ["narrower", "wider"], get_value(&state.scenario, "s"), get_number(&state, "posterior.sd"));
        state.show_panel("weights");
        let sentence = get_sentence(&state);
        check_sentence(&sentence, ["falls", "rises"], get_value(&state.scenario, "w"), get_number(&state, "borrow.weight"));
        check_sentence(&sentence, ["The vague component predicted", "The informative component predicted"], 1.0, get_number(&state, "predictive.ratio"));
        prop_assert!(!sentence.contains("100% to 100%"));
    }

    #[test]
    fn the_tipping_sentence_and_labels_match_the_decisions(query in generate_query(), certainty in 0.8..0.99, direction in "above|below") {
        let link = format!("#/compare?panel=tipping&certainty={certainty}&direction={direction}&{query}");
        let succeeds = |changes: &[(&str, f64)]| {
            let mut state = open_link(&link);
            changes.iter().for_each(|&(key, value)| state.move_slider(get_control(&state, key, 0), value));
            get_number(&state, "success.probability") > certainty
        };
        let (sentence, endpoint_successes) = (get_sentence(&open_link(&link)), [0.0, 1.0].map(|w| succeeds(&[("w", w)])));
        let expected = match endpoint_successes {
            [false, true] => ["is above", "only if the prior weight w is all but 1", "unless the prior weight w is all but 0"],
            [true, false] => ["is below", "only if the prior weight w is all but 0", "unless the prior weight w is all but 1"],
            [true, true] => ["succeeds at every"; 3],
            [false, false] => ["fails at every"; 3],
        };
        prop_assert!(expected.iter().any(|phrase| sentence.contains(phrase)) && !sentence.contains(['<', '>']), "{}", sentence);
        for (_, mark) in &draw(&open_link(&link)).output.plots[1].marks {
            if let Mark::Text((sd_weak, w), word) = mark {
                prop_assert_eq!(word == "Success", succeeds(&[("sd_weak", *sd_weak), ("w", *w)]));
            }
        }
    }

    #[test]
    fn subjects_and_clearance_sentences_match_the_readouts(seed in 1..500, omega in 0.0..1.0, time in 0.2..9.0) {
        let state = open_link(&format!("#/clearance?panel=estimates&count=4&samples=1&seed={seed}&omega={omega}&first_time={time}"));
        check_sentence(&get_sentence(&state), ["is above ω", "that far below ω"], 0.0, get_number(&state, "eta.shrinkage"));
        let state = open_link(&format!("#/subjects?panel=spread&seed={seed}&omega={omega}"));
        check_sentence(&get_sentence(&state), ["lowers", "raises"], get_number(&state, "omega.upper"), get_number(&state, "omega.doubled.upper"));
    }
}

#[test]
fn the_lower_credible_bound_crosses_the_threshold_at_the_tipping_point() {
    let state = open_link("#/compare?panel=tipping&example=borderline&certainty=0.95");
    let (output, tipping) = (draw(&state).output, get_number(&state, "tipping.w"));
    let Mark::Area(band, _) = &output.plots[0].marks[0].1 else {
        panic!("no band")
    };
    assert_close(
        borrowing_lab_page::chart::curve_sampling::interpolate_height(
            &band[..band.len() / 2],
            tipping,
        ),
        0.0,
        2e-3,
    );
}

#[test]
fn a_fixed_mean_is_displayed_exactly() {
    let state = open_link("#/cohorts?mu_prior=fixed");
    assert_eq!(
        ["mu.mean", "mu.sd"].map(|name| get_readout(&state, name).format()),
        ["0", "0"]
    );
}

#[test]
fn a_threshold_off_the_axis_is_marked_at_its_edge() {
    for link in ["#/shrinkage", "#/compare?panel=estimates"] {
        let figure = draw(&open_link(&format!(
            "{link}{}threshold=50",
            if link.contains('?') { "&" } else { "?" }
        )));
        let position = list_labels(&figure)
            .into_iter()
            .find(|label| label.0 == "threshold")
            .unwrap()
            .1;
        let is_arrow = |shape: &_| matches!(shape, borrowing_lab_page::chart::scene::Shape::Fill { points, .. } if points.len() == 3 && (points[0].0 - position.0).abs() < 90.0);
        assert!(
            position.0 > 700.0 && figure.scene.shapes.iter().any(is_arrow),
            "{link}"
        );
    }
}

#[test]
fn simulated_patients_are_independent_of_the_prior() {
    let [first, second] = [0.05, -1.0].map(|mu| {
        get_number_at_link(
            &format!("#/shrinkage?panel=patients&enrolled=100&mu={mu}"),
            "patients.mean",
        )
    });
    assert_eq!(first, second);
    assert_close(first, 0.4, 0.15);
    assert_close(
        get_number_at_link(
            "#/shrinkage?panel=patients&enrolled=100&truth=2",
            "patients.mean",
        ),
        first + 0.96 * 1.6,
        1e-12,
    );
}

#[test]
fn sentences_stay_correct_after_rounding_and_without_accepted_draws() {
    let state = open_link("#/compare?panel=tipping&example=borderline&w=0.562");
    let printed: f64 = get_sentence(&state)
        .rsplit(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(printed > 0.562 && get_readout(&state, "verdict").format() == "Failure");
    assert!(
        get_sentence(&open_link("#/shrinkage?example=conflict&panel=counting"))
            .contains("to accept one")
    );
    assert!(
        get_sentence(&open_link("#/compare?panel=trials&runs=1")).contains("1 simulated trial:")
    );
    assert!(
        get_sentence(&open_link(
            "#/design?panel=size&cutoff=fixed&certainty=0.9965"
        ))
        .matches('%')
        .count()
            == 2
    );
    assert_eq!(
        get_number_at_link(
            "#/compare?panel=model&ref=0&ref=1&sd_borrow=1&sd_borrow=1",
            "reference.mean"
        ),
        0.5
    );
}

#[test]
fn a_pin_keeps_its_own_method() {
    let list_curves = |link: &str, name: &str| {
        let marks = draw(&open_link(link))
            .output
            .plots
            .swap_remove(1)
            .marks
            .into_iter();
        marks
            .filter_map(|(style, mark)| {
                if let Mark::Line(points) = mark {
                    (style.name == name).then_some(points)
                } else {
                    None
                }
            })
            .collect::<Vec<_>>()
    };
    let find_maximum = |curves: Vec<Vec<(f64, f64)>>| {
        curves
            .concat()
            .into_iter()
            .map(|point| point.1)
            .fold(0.0, f64::max)
    };
    let pinned = list_curves("#/lesson/trials?step=test-then-pool-answer", "Pinned");

    assert_close(
        find_maximum(pinned),
        get_number_at_link("#/design?example=spondylitis&panel=errors", "worst.type1"),
        2e-3,
    );
}
