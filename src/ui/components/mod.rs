//! The components that every part of the page uses.
//!
//! They return [`AnyView`], so that each is compiled once: Leptos views are generic, and every
//! monomorphization adds to the size of the page.

mod live_markup;
pub mod text_field;
mod toggles;

use std::rc::Rc;

use leptos::either::Either;
use leptos::prelude::*;

pub use live_markup::LiveMarkup;
pub use text_field::TextField;
pub use toggles::{SegmentedControl, Switch};

use super::store;
use crate::text::escape_html;

/// An event handler without arguments.
#[derive(Clone)]
pub struct Handler(Rc<dyn Fn()>);

impl<F: Fn() + 'static> From<F> for Handler {
    fn from(handle: F) -> Self {
        Self(Rc::new(handle))
    }
}

/// An event handler that receives a control's value.
pub struct TextHandler<T = ()>(Box<dyn Fn(&str) -> T>);

impl<T, F: Fn(&str) -> T + 'static> From<F> for TextHandler<T> {
    fn from(handle: F) -> Self {
        Self(Box::new(handle))
    }
}

pub fn spawn_effect(run: impl FnMut() + 'static) {
    let mut run: Box<dyn FnMut()> = Box::new(run);
    Effect::new(move |_: Option<()>| run());
}

pub fn collect_views<V: IntoAny>(views: impl IntoIterator<Item = V>) -> AnyView {
    views
        .into_iter()
        .map(IntoAny::into_any)
        .collect::<Vec<_>>()
        .into_any()
}

/// Renders the memo's value, and renders it afresh whenever it changes.
#[component]
pub fn MemoView<T, V, F>(value: Memo<T>, render: F) -> AnyView
where
    T: Clone + Send + Sync + 'static,
    V: IntoAny,
    F: Fn(T) -> V + Send + 'static,
{
    create_dynamic_view(Box::new(move || {
        let value = value.get();
        untrack(|| render(value).into_any())
    }))
}

fn create_dynamic_view(render: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    let mut is_left = false;
    // Leptos would patch a view of the same type in place, and keep the state of its elements.
    // Alternating between two types replaces them.
    let replace_view = move || {
        is_left = !is_left;
        if is_left {
            Either::Left(render())
        } else {
            Either::Right(render())
        }
    };
    replace_view.into_any()
}

/// A `div` with a class, and optionally an ARIA role.
#[component]
pub fn Block(
    #[prop(optional)] class: &'static str,
    #[prop(optional)] role: Option<&'static str>,
    children: Children,
) -> AnyView {
    view! { <div class=class role=role>{children()}</div> }.into_any()
}

#[component]
pub fn Paragraph(#[prop(optional)] class: &'static str, #[prop(into)] text: String) -> AnyView {
    view! { <p class=class>{text}</p> }.into_any()
}

/// A paragraph that follows a memo, and is absent while that is empty.
#[component]
pub fn LiveParagraph(#[prop(optional)] class: &'static str, text: Memo<String>) -> AnyView {
    let render = move |text: String| {
        collect_views((!text.is_empty()).then(|| view! { <Paragraph class text /> }))
    };
    view! { <MemoView value=text render /> }.into_any()
}

/// A `div` that holds the project's own HTML.
#[component]
pub fn Html(class: &'static str, #[prop(into)] html: String) -> AnyView {
    view! { <div class=class inner_html=html></div> }.into_any()
}

#[component]
pub fn Button(
    #[prop(optional, into)] text: String,
    #[prop(optional)] class: &'static str,
    /// The accessible name, if the text is only a symbol.
    #[prop(optional, into)]
    label: Option<String>,
    #[prop(optional)] pressed: Option<Memo<bool>>,
    #[prop(optional)] disabled: Option<Memo<bool>>,
    #[prop(into)] on_click: Handler,
    #[prop(optional)] children: Option<Children>,
) -> AnyView {
    let [pressed, disabled] = [pressed, disabled]
        .map(|flag| move || flag.map(|flag| if flag.get() { "true" } else { "false" }));
    // Removing a row may move the next remove button under the pointer, so the second click of
    // a double click is ignored.
    let handle_click = move |event: web_sys::MouseEvent| {
        if event.detail() < 2 || !class.contains("remove") {
            on_click.0();
        }
    };
    // aria-disabled keeps the focus where `disabled` would drop it.
    view! {
        <button type="button" class=class aria-label=label.clone() title=label aria-pressed=pressed aria-disabled=disabled on:click=handle_click>
            {text}{children.map(|children| children())}
        </button>
    }
    .into_any()
}

/// The value of an option whose text starts a group of options.
pub const GROUP_HEADING: &str = "\n";

/// Each option's value and text. An option with an empty value is a placeholder.
pub type Options = Vec<(String, String)>;

pub fn list_options<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Options {
    pairs
        .into_iter()
        .map(|(value, text)| (value.into(), text.into()))
        .collect()
}

#[component]
pub fn Select(
    #[prop(into)] id: String,
    name: &'static str,
    #[prop(into)] label: String,
    options: Options,
    value: Memo<String>,
    #[prop(into)] on_select: TextHandler,
) -> AnyView {
    let render_option = |(value, text): &(String, String)| {
        if value == GROUP_HEADING {
            return format!("</optgroup><optgroup label=\"{}\">", escape_html(text));
        }
        format!(
            "<option value=\"{}\"{}>{}</option>",
            escape_html(value),
            if value.is_empty() { " hidden" } else { "" },
            escape_html(text)
        )
    };
    let html: String = options.iter().map(render_option).collect();
    // After a choice that the state rejects or does not record, the menu returns to `value`.
    let get_value = move || {
        store::track_commits();
        value.get()
    };
    let handle_change = move |event| on_select.0(&event_target_value(&event));
    view! { <select id=id name=name aria-label=label inner_html=html prop:value=get_value on:change=handle_change></select> }.into_any()
}

/// A collapsible section.
#[component]
pub fn Disclosure(
    class: &'static str,
    title: &'static str,
    /// A short account of the content, which is shown while the section is collapsed.
    #[prop(optional)]
    digest: Option<Memo<String>>,
    children: Children,
) -> AnyView {
    view! {
        <details class=class on:toggle=|_| store::get_figure_signal().notify()>
            <summary>{title}<span class="digest">{move || digest.map(|digest| digest.get())}</span></summary>
            <div tabindex="0" role="group" aria-label=title>{children()}</div>
        </details>
    }
    .into_any()
}
