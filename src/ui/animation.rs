//! Animations: slider sweeps, added simulation draws, and transitions between lesson steps. No
//! frame is scheduled while idle.

use std::cell::Cell;

use leptos::prelude::*;

use super::{browser, controls, store};
use crate::scenario::slider::find_stop_index;
use crate::state::{AppState, Control};

const SWEEP_MS: f64 = 2000.0;
const ADD_DRAWS_MS: f64 = 700.0;

thread_local! {
    /// Incremented to cancel the running animation, by another animation or by any user input.
    static ANIMATION_ID: Cell<u32> = const { Cell::new(0) };
    /// The control that is being swept.
    static ANIMATED_CONTROL: ArcRwSignal<Option<Control>> = ArcRwSignal::new(None);
    /// The control whose draws are being added, and the target draw count.
    static DRAW_TARGET: Cell<Option<(Control, f64)>> = const { Cell::new(None) };
}

pub fn stop_animation() {
    ANIMATION_ID.set(ANIMATION_ID.get().wrapping_add(1));
    DRAW_TARGET.set(None);
    if ANIMATED_CONTROL.with(|sweeping| sweeping.with_untracked(Option::is_some)) {
        ANIMATED_CONTROL.with(|sweeping| sweeping.set(None));
    }
}

/// Stops any animation, unless `event` targets a button that pauses or extends it.
pub fn interrupt_animation(event: &web_sys::Event) {
    if browser::closest(event, ".control button:is(.play, .add-draws)").is_none() {
        stop_animation();
    }
}

pub fn is_sweeping(control: Control) -> bool {
    ANIMATED_CONTROL.with(|sweeping| sweeping.get()) == Some(control)
}

pub fn prefers_reduced_motion() -> bool {
    browser::match_media("(prefers-reduced-motion: reduce)").is_some_and(|media| media.matches())
}

/// Calls `frame` with the elapsed fraction of `duration_ms`, until that reaches 1 or `frame`
/// returns false.
pub fn animate(duration_ms: f64, frame: Box<dyn Fn(f64) -> bool>) {
    fn request_next_frame(start: f64, duration_ms: f64, frame: Box<dyn Fn(f64) -> bool>) {
        let progress = ((browser::now() - start) / duration_ms).min(1.0);
        if frame(progress) && progress < 1.0 {
            browser::request_animation_frame(move || request_next_frame(start, duration_ms, frame));
        }
    }
    request_next_frame(browser::now(), duration_ms, frame);
}

/// Animates a control as one gesture, until user input interrupts it.
fn animate_control(duration_ms: f64, move_to: Box<dyn Fn(f64)>) {
    stop_animation();
    let animation_id = ANIMATION_ID.get();
    let frame = move |progress: f64| {
        let is_running = ANIMATION_ID.get() == animation_id;
        if is_running {
            move_to(progress);
        }
        if is_running && progress == 1.0 {
            stop_animation();
        }
        if !is_running || progress == 1.0 {
            store::end_drag();
        }
        is_running
    };
    animate(duration_ms, Box::new(frame));
}

fn get_control_value(state: &AppState, control: Control) -> f64 {
    state.cell(control).map_or(0.0, |cell| cell.number())
}

/// Sweeps the slider from its current stop to the farther end, or pauses the sweep. A simulation
/// only runs forwards.
pub fn toggle_sweep(control: Control) {
    if untrack(|| is_sweeping(control)) {
        return stop_animation();
    }
    let (stop_index, last_index) = store::read_untracked(|state| {
        let stops = state.get_slider_stops(control);
        (
            find_stop_index(&stops, get_control_value(state, control)) as f64,
            stops.len().saturating_sub(1) as f64,
        )
    });
    let (from, to) = match control.param.increment_buttons {
        [] => (
            stop_index,
            if 2.0 * stop_index <= last_index {
                last_index
            } else {
                0.0
            },
        ),
        _ => (
            if stop_index == last_index {
                0.0
            } else {
                stop_index
            },
            last_index,
        ),
    };
    animate_control(
        SWEEP_MS,
        Box::new(move |progress| {
            controls::move_slider_to_stop(control, (from + (to - from) * progress).round() as usize)
        }),
    );
    ANIMATED_CONTROL.with(|sweeping| sweeping.set(Some(control)));
}

/// Adds `increment` draws to a simulation, which restarts from 0 if it is at its maximum.
pub fn add_draws(control: Control, increment: f64) {
    let current_count = store::read_untracked(|state| get_control_value(state, control));
    let from = if control
        .param
        .domain()
        .is_some_and(|domain| current_count >= domain.max)
    {
        store::update_without_url(&|state| {
            state.messages.notice = "That was the most, so the count starts again.".into()
        });
        0.0
    } else {
        current_count
    };
    let unfinished_target = DRAW_TARGET
        .get()
        .filter(|(running, _)| *running == control && from == current_count);
    let target = unfinished_target.map_or(from, |(_, target)| target) + increment;
    let move_to = move |progress: f64| {
        store::update_during_drag(control.param.key, control.row, &|state| {
            state.move_slider(control, from + (target - from) * progress)
        })
    };
    if increment == 1.0 || prefers_reduced_motion() {
        stop_animation();
        move_to(1.0);
        return store::end_drag();
    }
    animate_control(ADD_DRAWS_MS, Box::new(move_to));
    DRAW_TARGET.set(Some((control, target)));
}
