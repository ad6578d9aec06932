//! The questions that are answered with sliders.

use crate::lessons::list_steps;
use crate::support::*;
use borrowing_lab_page::lessons::{Lesson, Role, Step};
use borrowing_lab_page::state::AppState;
use std::rc::Rc;

fn has_goal((_, _, step): &(Rc<Lesson>, usize, Step)) -> bool {
    step.question()
        .is_some_and(|question| !question.goal.is_empty())
}

/// Computes the signed distance of the control's `value` from the exercise's solution, in units of
/// its tolerance, independently of the lesson's goal. Inequality goals give 0 if met, else 2.
fn compute_goal_distance(link: &str, value: f64, state: &AppState) -> f64 {
    let predictive_density =
        |y: f64, variance: f64| (-0.5 * (y - 0.1).powi(2) / variance).exp() / variance.sqrt();
    let posterior_weight = |y: f64, w: f64| {
        1.0 / (1.0 + (1.0 - w) * predictive_density(y, 1.04) / (w * predictive_density(y, 0.08)))
    };
    let to_distance = |is_met: bool| if is_met { 0.0 } else { 2.0 };
    match link
        .trim_start_matches("#/lesson/")
        .trim_start_matches("exercises?step=")
    {
        "cohorts?step=your-turn" => (value - (25.0 * 0.6 + 100.0 * 0.1) / 125.0) / 0.011,
        "subjects?step=your-turn" => (0.09 / (0.09 + value * value) - 0.2) / 0.012,
        "trials?step=your-turn" => {
            to_distance((0.1..0.12).contains(&get_number(state, "worst.type1")))
        }
        "posterior-mean" => (value - 0.25) / 0.006,
        "half-weight" => (value * value / (value * value + 0.0625) - 0.5) / 0.012,
        "even-contest" => (posterior_weight(value, 0.8) - 0.5) / 0.025,
        "faith" => (posterior_weight(1.0, value) - 0.5) / 0.025,
        "wider" => to_distance(get_number(state, "posterior.sd") > 0.2),
        "tip" => to_distance(get_readout(state, "verdict").format() == "Success"),
        "mean-over-median" => ((value * value / 2.0).exp() - 1.2) / 0.012,
        "half-noise" => (0.16 / (0.16 + value * value) - 0.5) / 0.015,
        "tame" => to_distance(get_number(state, "prior.implausible") < 1.0 / 20.0),
        "sampling-time" => to_distance(get_number(state, "eta.shrinkage") < 0.25),
        "potency" => to_distance(get_number(state, "slope.ratio.upper") > 1.5),
        "danger" => to_distance(get_number(state, "robust.type1") > 0.15),
        "enough-power" => to_distance(get_number(state, "none.power") > 0.7),
        _ => panic!("{link} needs its answer worked out here"),
    }
}

#[test]
fn each_goal_starts_unmet_with_a_hint_and_accepts_exactly_the_states_that_meet_it() {
    assert!(list_steps().filter(has_goal).count() >= 15);
    for (lesson, index, step) in list_steps()
        .filter(has_goal)
        .filter(|step| !step.0.is_assignment)
    {
        let link = lesson.link(index);
        let (mut state, solution) = (open_link(&link), open_link(&lesson.link(index + 1)));
        assert!(matches!(lesson.steps[index + 1].role, Role::Answer));
        assert!(
            draw(&state)
                .scene
                .hit_targets
                .iter()
                .all(|hit_target| step.has_control(hit_target.handle.key)),
            "{link}"
        );
        let initial_feedback = step
            .grade_answer(&draw(&state).output, &state.scenario)
            .unwrap();
        assert!(
            !initial_feedback.is_right && !initial_feedback.reply.is_empty(),
            "{link}"
        );
        assert!(
            step.has_control("guess")
                || step
                    .grade_answer(&draw(&solution).output, &solution.scenario)
                    .unwrap()
                    .is_right,
            "{link}"
        );
        let (controls, mut is_met) = (state.list_controls(), false);
        controls[1..]
            .iter()
            .for_each(|&other| state.move_slider(other, solution.cell(other).unwrap().number()));
        for &stop in state.get_slider_stops(controls[0]).iter() {
            state.move_slider(controls[0], stop);
            state.check_answer();
            let (residual, is_right) = (
                compute_goal_distance(&link, stop, &state).abs(),
                state.player.feedback.take().unwrap().is_right,
            );
            assert!(
                (residual - 1.0).abs() < 1e-6 || is_right == (residual < 1.0),
                "{link} at {stop}"
            );
            is_met |= is_right;
        }
        assert!(is_met, "{link}");
    }
}
