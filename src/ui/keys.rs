//! Global keyboard shortcuts.

use std::cell::Cell;

use wasm_bindgen::JsCast;
use web_sys::{Event, KeyboardEvent, MessageEvent};

use super::components::text_field;
use super::{address, animation, browser, store};
use crate::panel::page::Mode;
use crate::state::AppState;

thread_local! {
    /// Whether the parent slide deck has moved to another slide. This iframe may still have focus.
    static IS_FRAME_HIDDEN: Cell<bool> = const { Cell::new(false) };
}

pub fn listen_to_keys() {
    let window = browser::window();
    browser::add_listener(&window, "keydown", |event| handle_key(&event));
    for name in ["pointerdown", "hashchange"] {
        browser::add_listener(&window, name, |event| {
            animation::interrupt_animation(&event);
            IS_FRAME_HIDDEN.set(false);
        });
    }
    // reveal.js posts these two messages to every iframe on a slide.
    browser::add_listener(&window, "message", |event| {
        match event
            .unchecked_ref::<MessageEvent>()
            .data()
            .as_string()
            .as_deref()
        {
            Some("slide:start") => IS_FRAME_HIDDEN.set(false),
            Some("slide:stop") => {
                IS_FRAME_HIDDEN.set(true);
                browser::focus_parent();
            }
            _ => {}
        }
    });
}

fn handle_key(event: &Event) {
    let key_event: &KeyboardEvent = event.unchecked_ref();
    if ["Enter", " "].contains(&key_event.key().as_str()) {
        animation::interrupt_animation(event)
    } else {
        animation::stop_animation()
    }
    if browser::query_selector("dialog[open]").is_some()
        || browser::closest(event, ".editor textarea").is_some()
    {
        return;
    }
    let (is_command, mode) = (
        key_event.ctrl_key() || key_event.meta_key(),
        store::read_untracked(AppState::mode),
    );
    let is_in_control = browser::closest(event, "input, select, textarea, details div").is_some();
    let are_arrows_reserved =
        is_command || key_event.alt_key() || is_in_control && !IS_FRAME_HIDDEN.get();
    let is_presenter_shortcut = matches!(mode, Mode::Present | Mode::Speaker)
        && !is_command
        && browser::closest(event, "input[type=text], textarea").is_none();
    match key_event.key().as_str() {
        "Escape" if matches!(mode, Mode::Present | Mode::Report) => {
            address::navigate(&|state| state.set_mode(Mode::Full))
        }
        _ if mode == Mode::Report => {}
        "b" | "B" | "." if is_presenter_shortcut => super::presenter::toggle_blank_screen(),
        "p" | "P" if is_presenter_shortcut => super::presenter::toggle_pen(),
        "z" if is_command && !text_field::is_typing() => {
            event.prevent_default();
            store::update(&AppState::undo);
        }
        "PageDown" if !is_command => handle_step_key(event, true, mode),
        "PageUp" if !is_command => handle_step_key(event, false, mode),
        "ArrowRight" if !are_arrows_reserved => handle_step_key(event, true, mode),
        "ArrowLeft" if !are_arrows_reserved => handle_step_key(event, false, mode),
        _ => {}
    }
}

/// Handles a next or previous key, as sent by a presentation remote. It steps through a lesson or a
/// presented screen's panels; in embed mode, an unhandled press is forwarded to the parent slide
/// deck.
fn handle_step_key(event: &Event, forwards: bool, mode: Mode) {
    let can_step = !IS_FRAME_HIDDEN.get()
        && (mode == Mode::Present
            || store::read_untracked(|state| state.player.position.is_some()));
    if !can_step && mode != Mode::Embed {
        return;
    }
    event.prevent_default();
    let has_moved = can_step && super::lesson::advance_step(forwards);
    if mode == Mode::Embed && !has_moved {
        browser::post_to_parent(if forwards {
            r#"{"method":"next","args":[]}"#
        } else {
            r#"{"method":"prev","args":[]}"#
        });
    }
}
