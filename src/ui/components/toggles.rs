//! The controls for a choice among two or three options.

use leptos::prelude::*;

use super::{TextHandler, collect_views};
use crate::ui::store;

/// After a choice that the state rejects, the input returns to `value`.
fn is_selected(value: Memo<String>, option: &str) -> bool {
    store::track_commits();
    *value.read() == option
}

/// A switch for the options "off" and "on".
#[component]
pub fn Switch(
    id: String,
    name: &'static str,
    value: Memo<String>,
    #[prop(into)] on_select: TextHandler,
) -> AnyView {
    let handle_change = move |event| {
        on_select.0(if event_target_checked(&event) {
            "on"
        } else {
            "off"
        })
    };
    view! { <input type="checkbox" role="switch" id=id name=name prop:checked=move || is_selected(value, "on") on:change=handle_change /> }.into_any()
}

#[component]
pub fn SegmentedControl(
    name: &'static str,
    label: &'static str,
    options: &'static [(&'static str, &'static str)],
    value: Memo<String>,
    #[prop(into)] on_select: TextHandler,
) -> AnyView {
    let render_option = |&(key, text): &(&'static str, &'static str)| {
        view! { <label><input type="radio" name=name value=key prop:checked=move || is_selected(value, key) />{text}</label> }
    };
    let handle_change = move |event| on_select.0(&event_target_value(&event));
    view! { <div class="segmented" role="radiogroup" aria-label=label on:change=handle_change>{collect_views(options.iter().map(render_option))}</div> }.into_any()
}
