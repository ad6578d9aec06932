//! Undo, pins, rows and per-screen state.

use borrowing_lab_page::chart::Mark;
use borrowing_lab_page::chart::style::PINNED;
use borrowing_lab_page::screens::Screen;

use crate::support::*;

#[test]
fn rescaled_axes_include_the_pinned_overlay() {
    let mut state = open_link("#/shrinkage");
    state.toggle_pin();
    state.enter_text(get_control(&state, "y", 0), "9");
    state.enter_text(get_control(&state, "mu", 0), "9");
    assert!(draw(&state).output.plots[0].x.span.contains(0.1866));
}

#[test]
fn a_drag_gesture_is_one_undo_step() {
    let mut state = open_link("#/shrinkage");
    let y = get_control(&state, "y", 0);
    [0.5, 0.6, 0.7]
        .into_iter()
        .for_each(|value| state.move_slider(y, value));
    state.end_gesture();
    state.move_slider(y, 0.9);
    for expected in [0.7, 0.4] {
        state.undo();
        assert_eq!(get_value::<f64>(&state.scenario, "y"), expected);
    }
    assert!(!state.can_undo());
}

#[test]
fn a_rejected_value_preserves_the_last_valid_state() {
    let mut state = open_link("#/commensurate?link=spike-slab");
    let before = state.link();
    for (key, text) in [("s", "0"), ("y", "1,000"), ("slab_lo", "5")] {
        assert!(!state.enter_text(get_control(&state, key, 0), text));
        assert!(state.messages.alert.contains(text) && state.link() == before);
    }
}

#[test]
fn a_pin_keeps_the_old_posterior_in_the_figure() {
    let mut state = open_link("#/shrinkage");
    state.toggle_pin();
    state.move_slider(get_control(&state, "y", 0), 1.0);
    let output = draw(&open_link(&state.link())).output;
    let Some((_, Mark::Line(points))) = output.plots[0]
        .marks
        .iter()
        .find(|(style, _)| style.name == PINNED.name)
    else {
        panic!("no pinned overlay")
    };
    assert_close(
        points.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0,
        0.1866,
        0.005,
    );
}

#[test]
fn dragging_the_width_handle_sets_the_standard_error() {
    let mut state = open_link("#/shrinkage");
    let hit_target = draw(&state)
        .scene
        .hit_targets
        .into_iter()
        .find(|hit_target| hit_target.handle.key == "s")
        .unwrap();
    state.drag_handle(
        &hit_target.handle,
        Some(hit_target.value_at(hit_target.frame.to_pixel((0.9, 0.0)))),
    );
    assert_close(get_value(&state.scenario, "s"), 0.5, 0.002);
}

#[test]
fn screen_state_persists_across_a_lesson() {
    let mut state = open_link("#/mixture?w=0.3");
    state.open_link("#/lesson/cohorts?step=30");
    state.open_link("#/cohorts");
    state.open_link(&state.create_link_to_screen(Screen::find_by_key("mixture").unwrap()));
    assert_eq!(get_value::<f64>(&state.scenario, "w"), 0.3);
}

#[test]
fn the_target_follows_its_row() {
    let mut state = open_link("#/cohorts?target=3&trend=on");
    state.remove_row(0);
    assert_eq!(get_readout(&state, "target.label").format(), "Children");
    state.toggle_column(get_control(&state, "x", 0).param);
    assert!(!get_value::<bool>(&state.scenario, "trend") && state.messages.alert.is_empty());
    state.remove_row(1);
    assert!(
        state
            .messages
            .notice
            .contains("“Children” is gone, so the target cohort is now “Toddlers”"),
        "{}",
        state.messages.notice
    );
    (0..2).for_each(|_| state.remove_row(0));
    assert!(state.scenario.row_count() == 1 && state.messages.alert.contains("last row"));
}

#[test]
fn imported_data_have_no_example_citation() {
    let mut state = open_link("#/cohorts");
    state.load_example("liver");
    state.move_slider(get_control(&state, "tau_scale", 0), 0.3);
    assert!(
        state.screen.find_data_source(&state.scenario).is_some()
            && !state.screen.is_at_example(&state.scenario)
    );
    state.import("y,se\n1,1\n2,1");
    assert!(state.screen.find_data_source(&state.scenario).is_none());
}

#[test]
fn a_new_row_is_fitted_only_once_it_is_filled_in() {
    let mut state = open_link("#/cohorts?label=1&label=3&est=0&est=0.1&se=0.2&se=0.2");
    state.add_row();
    enter_value(&mut state, "est", 2, "0.3");
    assert_eq!(state.scenario.row_count(), 2);
    enter_value(&mut state, "se", 2, "0.1");
    assert!(
        state.link().contains("label=4&est=0&est=0.1&est=0.3&"),
        "{}",
        state.link()
    );
}

#[test]
fn undo_preserves_the_panel_and_its_history_is_bounded() {
    let mut state = open_link("#/mixture");
    enter_value(&mut state, "w", 0, "50%");
    state.show_panel("weights");
    state.undo();
    assert_eq!(
        (state.panel().key, get_value::<f64>(&state.scenario, "w")),
        ("weights", 0.8)
    );
    (0..300).for_each(|y| state.open_link(&format!("#/mixture?y={y}")));
    assert_eq!(
        std::iter::from_fn(|| state.can_undo().then(|| state.undo())).count(),
        100
    );
}

#[test]
fn reset_restores_the_embedded_link_state() {
    let mut state = open_link("#/mixture?y=0.7&view=embed");
    state.move_slider(get_control(&state, "y", 0), 0.1);
    state.reset();
    assert_eq!(get_value::<f64>(&state.scenario, "y"), 0.7);
}

#[test]
fn every_panel_draws_a_pinned_overlay_that_persists_across_examples() {
    let list_overlays = |state: &borrowing_lab_page::state::AppState| {
        let marks = draw(state)
            .output
            .plots
            .into_iter()
            .flat_map(|plot| plot.marks)
            .filter(|(style, _)| style.name == PINNED.name);
        marks
            .filter_map(|(_, mark)| match mark {
                Mark::Line(points) => Some(points),
                Mark::Dot(position) => Some(vec![position]),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
    for screen in borrowing_lab_page::screens::SCREENS {
        // The model diagram has no curve, so it has no pinned overlay.
        for panel in screen.panels.iter().filter(|panel| panel.key != "model") {
            let mut state = open_link(&format!("#/{}?panel={}", screen.key, panel.key));
            state.toggle_pin();
            assert!(
                !list_overlays(&state).is_empty(),
                "{} {}",
                screen.key,
                panel.key
            );
            state.load_example(screen.examples[1].key);
            assert!(state.is_pinned());
        }
    }
    let mut state = open_link("#/clearance");
    state.toggle_pin();
    let initial_overlays = list_overlays(&state);
    state.drag_handle(
        &draw(&state)
            .scene
            .hit_targets
            .iter()
            .find(|hit_target| hit_target.handle.selects == Some(2))
            .unwrap()
            .handle,
        None,
    );
    assert_ne!(list_overlays(&state), initial_overlays);
}

#[test]
fn responders_that_are_entered_before_their_patients_are_kept() {
    for (link, row) in [
        ("#/design", 0),
        ("#/cohorts?outcome=binomial&r=3&r=0&n=24&n=11", 1),
    ] {
        let mut state = open_link(link);
        assert!(!state.enter_text(get_control(&state, "r", row), "30"));
        enter_value(&mut state, "n", row, "80");
        assert_eq!(state.scenario.cells("r")[row].number(), 30.0);

        assert!(!state.enter_text(get_control(&state, "r", row), "95"));
        enter_value(&mut state, "n", row, "90");
        assert_eq!(state.scenario.cells("r")[row].number(), 30.0);
        assert!(state.messages.notice.contains("“95” was not used"));
    }
}
