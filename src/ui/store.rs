//! The signals that hold the [`AppState`] and its rendered figure.
//!
//! A drag changes the state on every frame, but little of the page depends on it until it ends. So most
//! components subscribe only to committed changes, and a control also to its own drag.

use leptos::prelude::*;

use super::address;
use crate::state::{AppState, Control, RenderedFigure};

/// A URL write costs as much as a redraw, so during a drag it is debounced by this delay.
const URL_WRITE_DELAY_MS: f64 = 150.0;

/// The latest move of a drag.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct DragMove {
    /// The parameter's key, and its row.
    control: (&'static str, usize),
    sequence_number: u32,
}

struct Store {
    state: RwSignal<AppState, LocalStorage>,
    /// Fires on every change except a move within a drag.
    committed: Trigger,
    drag_move: RwSignal<DragMove>,
    drag_selector: Selector<DragMove>,
    figure: RwSignal<RenderedFigure, LocalStorage>,
}

thread_local! {
    static STORE: Store = {
        let drag_move = RwSignal::new(DragMove::default());
        Store {
            state: RwSignal::new_local(address::create_initial_state()),
            committed: Trigger::new(),
            drag_move,
            drag_selector: Selector::new_with_fn(move || drag_move.get(), |key, latest| key.control == latest.control),
            figure: RwSignal::new_local(RenderedFigure::default()),
        }
    };
}

/// The signal that changes on every update, including each move of a drag.
pub fn get_state_signal() -> RwSignal<AppState, LocalStorage> {
    STORE.with(|store| store.state)
}

pub fn get_figure_signal() -> RwSignal<RenderedFigure, LocalStorage> {
    STORE.with(|store| store.figure)
}

/// Subscribes to committed changes.
pub fn track_commits() {
    STORE.with(|store| store.committed.track());
}

/// Subscribes to committed changes, and to drags of `control`.
pub fn track_control(control: Control) {
    track_commits();
    STORE.with(|store| {
        store.drag_selector.selected(&DragMove {
            control: (control.param.key, control.row),
            sequence_number: 0,
        })
    });
}

pub fn read_untracked<T>(read: impl FnOnce(&AppState) -> T) -> T {
    read(&get_state_signal().read_untracked())
}

/// Reads the state and its figure, and subscribes to each render of the figure.
pub fn read_figure<T>(read: impl FnOnce(&AppState, &RenderedFigure) -> T) -> T {
    read(
        &get_state_signal().read_untracked(),
        &get_figure_signal().read(),
    )
}

/// Creates a memo. Boxing compiles it once for each `T`, and not once for each closure.
pub fn create_memo<T: PartialEq + Send + Sync + 'static>(
    compute: Box<dyn Fn() -> T + Send + Sync>,
) -> Memo<T> {
    Memo::new(move |_| compute())
}

/// Creates a memo of the committed state.
pub fn select<T: PartialEq + Send + Sync + 'static>(
    read: impl Fn(&AppState) -> T + Send + Sync + 'static,
) -> Memo<T> {
    create_memo(Box::new(move || {
        track_commits();
        read_untracked(&read)
    }))
}

/// Creates a memo that is recomputed after each render of the figure.
pub fn select_figure<T: PartialEq + Send + Sync + 'static>(
    read: impl Fn(&AppState, &RenderedFigure) -> T + Send + Sync + 'static,
) -> Memo<T> {
    create_memo(Box::new(move || read_figure(&read)))
}

pub fn update(change: &dyn Fn(&mut AppState)) {
    update_without_url(change);
    address::schedule_write(0.0);
}

/// Applies `change` without writing the URL, for changes that come from the URL or are not stored
/// in it.
pub fn update_without_url(change: &dyn Fn(&mut AppState)) {
    change(&mut get_state_signal().write());
    STORE.with(|store| store.committed.notify());
}

/// Applies `change` without notifying any component.
pub fn update_untracked<T>(change: impl FnOnce(&mut AppState) -> T) -> T {
    change(&mut get_state_signal().write_untracked())
}

/// Applies one move of a drag of the parameter `key` in `row`.
pub fn update_during_drag(key: &'static str, row: usize, change: &dyn Fn(&mut AppState)) {
    change(&mut get_state_signal().write());
    STORE.with(|store| {
        store.drag_move.update(|latest| {
            *latest = DragMove {
                control: (key, row),
                sequence_number: latest.sequence_number.wrapping_add(1),
            }
        })
    });
    address::schedule_write(URL_WRITE_DELAY_MS);
}

/// Ends a drag. The figure is already up to date.
pub fn end_drag() {
    update_untracked(AppState::end_gesture);
    STORE.with(|store| store.committed.notify());
}

/// Sets the active control. Only the model diagram highlights it, so no other panel is redrawn.
pub fn set_active_control(control: Control) {
    update_untracked(|state| state.active_control_key = control.param.key);
    if read_untracked(|state| state.panel().key == "model") {
        get_state_signal().notify();
    }
}

pub fn report_error(message: &str) {
    update_without_url(&|state| state.messages.alert = message.into());
}
