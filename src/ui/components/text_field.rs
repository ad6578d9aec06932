//! A text field that shows its value, unless the user is typing in it or the input was rejected.

use std::cell::Cell;
use std::rc::Rc;

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::{TextHandler, spawn_effect};
use crate::ui::{browser, store};

/// The attribute that marks a field with uncommitted text.
const TYPING_ATTRIBUTE: &str = "data-typing";

pub fn is_typing() -> bool {
    browser::query_selector(&format!("[{TYPING_ATTRIBUTE}]:focus, textarea:focus")).is_some()
}

/// Commits any uncommitted text, so that it applies to the state in which it was typed.
pub fn commit_typing() {
    if let Some(input) = browser::query_selector(&format!("[{TYPING_ATTRIBUTE}]")) {
        let _ = web_sys::Event::new("change").map(|change| input.dispatch_event(&change));
    }
}

#[component]
pub fn TextField(
    #[prop(into)] id: String,
    name: &'static str,
    #[prop(into)] label: String,
    #[prop(into)] value: Signal<String>,
    #[prop(optional)] placeholder: Option<&'static str>,
    /// Receives the submitted text, and returns whether it was accepted. Without it the field is read-only.
    #[prop(optional, into)]
    on_submit: Option<TextHandler<bool>>,
) -> AnyView {
    let (node, is_rejected) = (
        NodeRef::<leptos::html::Input>::new(),
        Rc::new(Cell::new(false)),
    );
    let (was_rejected, mut displayed_text) = (is_rejected.clone(), None);
    spawn_effect(move || {
        // Rejected text remains, marked invalid, until its alert is cleared.
        store::track_commits();
        let (text, has_alert) = (
            value.get(),
            store::read_untracked(|state| !state.messages.alert.is_empty()),
        );
        let Some(input) = node.get() else { return };
        let is_new = displayed_text.as_ref() != Some(&text);
        if is_new
            || !(input.has_attribute(TYPING_ATTRIBUTE) || has_alert && was_rejected.get())
                && input.value() != text
        {
            input.set_value(displayed_text.insert(text));
            let _ = input.remove_attribute(TYPING_ATTRIBUTE);
        }
        if (is_new || !has_alert) && was_rejected.replace(false) {
            let _ = input.remove_attribute("aria-invalid");
        }
    });
    let readonly = on_submit.is_none();
    let handle_input =
        |event| _ = event_target::<HtmlInputElement>(&event).set_attribute(TYPING_ATTRIBUTE, "");
    let handle_change = move |event| {
        let input: HtmlInputElement = event_target(&event);
        // Ignore the native `change` event that follows a synthetic one from `commit_typing`.
        if input.has_attribute(TYPING_ATTRIBUTE) {
            let _ = input.remove_attribute(TYPING_ATTRIBUTE);
            if on_submit
                .as_ref()
                .is_some_and(|on_submit| !on_submit.0(&input.value()))
            {
                is_rejected.set(true);
                let _ = input.set_attribute("aria-invalid", "true");
            }
        }
    };
    // Native undo would revert committed text, including in fields that no longer have focus.
    let block_native_undo = |event: web_sys::InputEvent| {
        let is_typing = event.target().is_some_and(|input| {
            input
                .unchecked_into::<HtmlInputElement>()
                .has_attribute(TYPING_ATTRIBUTE)
        });
        if event.input_type().starts_with("history") && !is_typing {
            event.prevent_default();
        }
    };
    // The browser fires no `change` event for text that was edited and then restored.
    let handle_blur = |_| commit_typing();
    // No `inputmode`: phones' number pads have no minus sign.
    view! {
        <input node_ref=node type="text" id=id name=name aria-label=label placeholder=placeholder readonly=readonly
            autocomplete="off" spellcheck="false" autocapitalize="off"
            on:input=handle_input on:change=handle_change on:beforeinput=block_native_undo on:blur=handle_blur />
    }
    .into_any()
}
