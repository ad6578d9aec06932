//! Thin wrappers for the browser APIs that the page uses. A call that the browser rejects is not
//! fatal.

pub mod canvas;
pub mod files;
pub mod storage;

use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, EventTarget};

pub use leptos::prelude::{document, window};

pub fn get_hash() -> String {
    window().location().hash().unwrap_or_default()
}

/// Replaces the current history entry, or pushes one if `is_new`. Returns false if the browser
/// rejects the call, as WebKit does above its rate limit.
pub fn write_entry(url: &str, state: &str, is_new: bool) -> bool {
    let write = if is_new {
        web_sys::History::push_state_with_url
    } else {
        web_sys::History::replace_state_with_url
    };
    window()
        .history()
        .and_then(|history| write(&history, &state.into(), "", Some(url)))
        .is_ok()
}

/// Returns the state that [`write_entry`] stored in the current history entry, if any.
pub fn get_entry_state() -> Option<String> {
    window().history().ok()?.state().ok()?.as_string()
}

/// Whether the page was reloaded and is top-level. Iframes are excluded because they share the
/// tab's session storage.
pub fn is_reloaded_tab() -> bool {
    let navigation_type = window().performance().and_then(|performance| {
        let navigation = performance.get_entries_by_type("navigation").get(0);
        js_sys::Reflect::get(&navigation, &"type".into())
            .ok()?
            .as_string()
    });
    navigation_type.as_deref() == Some("reload")
        && window().parent().ok().flatten() == Some(window())
}

/// Returns the last segment of the page's URL path.
pub fn get_file_name() -> String {
    window()
        .location()
        .pathname()
        .unwrap_or_default()
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .into()
}

pub fn focus(selector: &str) -> Option<()> {
    query_selector(selector)?
        .dyn_into::<web_sys::HtmlElement>()
        .ok()?
        .focus()
        .ok()
}

/// Returns the page's URL without its fragment, or `None` unless it is served over HTTP(S).
pub fn get_hosted_url() -> Option<String> {
    let url = window()
        .location()
        .href()
        .ok()
        .filter(|url| url.starts_with("http"))?;
    url.split('#').next().map(String::from)
}

pub fn now() -> f64 {
    window()
        .performance()
        .map_or(0.0, |performance| performance.now())
}

pub fn set_timeout(milliseconds: f64, run: impl FnOnce() + 'static) {
    let callback = Closure::once_into_js(Box::new(run) as Box<dyn FnOnce()>);
    let _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(
        callback.unchecked_ref(),
        milliseconds.max(0.0) as i32,
    );
}

pub fn request_animation_frame(run: impl FnOnce() + 'static) {
    let _ = window().request_animation_frame(
        Closure::once_into_js(Box::new(run) as Box<dyn FnOnce()>).unchecked_ref(),
    );
}

fn to_js_function(handler: Box<dyn Fn(Event)>) -> js_sys::Function {
    Closure::wrap(handler).into_js_value().unchecked_into()
}

/// Adds a listener that is never removed.
pub fn add_listener(target: &EventTarget, name: &str, handler: impl Fn(Event) + 'static) {
    let _ = target.add_event_listener_with_callback(name, &to_js_function(Box::new(handler)));
}

pub fn observe_resize(element: &Element, handler: Box<dyn Fn(Event)>) {
    if let Ok(observer) = web_sys::ResizeObserver::new(&to_js_function(handler)) {
        observer.observe(element);
    }
}

pub const DARK_SCHEME_QUERY: &str = "(prefers-color-scheme: dark)";

pub fn match_media(query: &str) -> Option<web_sys::MediaQueryList> {
    window().match_media(query).ok().flatten()
}

/// The nearest element at or above an event's target that matches `selector`.
pub fn closest(event: &Event, selector: &str) -> Option<Element> {
    event
        .target()?
        .dyn_into::<Element>()
        .ok()?
        .closest(selector)
        .ok()?
}

pub fn query_selector(selector: &str) -> Option<Element> {
    document().query_selector(selector).ok()?
}

/// Copies a text field's value to the clipboard. Unlike the Clipboard API, this also works over
/// plain HTTP and in iframes.
pub fn copy_field(selector: &str) -> bool {
    query_selector(selector).is_some_and(|field| {
        field.unchecked_into::<web_sys::HtmlInputElement>().select();
        document()
            .unchecked_into::<web_sys::HtmlDocument>()
            .exec_command("copy")
            .unwrap_or(false)
    })
}

pub fn post_to_parent(message: &str) {
    if let Ok(Some(parent)) = window().parent() {
        let _ = parent.post_message(&message.into(), "*");
    }
}

pub fn focus_parent() {
    window()
        .parent()
        .ok()
        .flatten()
        .inspect(|parent| _ = parent.focus());
}

/// Returns the page's HTML from before startup, which the loader of a packed page saves.
pub fn get_page_source() -> Option<String> {
    js_sys::Reflect::get(&window(), &"borrowingLabSource".into())
        .ok()?
        .as_string()
}

/// Returns the start link embedded in a saved lesson's HTML file.
pub fn get_embedded_link() -> Option<String> {
    query_selector(&format!(
        "meta[name={}]",
        crate::export::page::START_LINK_ID
    ))?
    .get_attribute("content")
}

/// The clipboard's text, still in JavaScript's memory.
pub fn get_pasted_text(data: &web_sys::DataTransfer) -> Option<js_sys::JsString> {
    let get: js_sys::Function = js_sys::Reflect::get(data, &"getData".into())
        .ok()?
        .dyn_into()
        .ok()?;
    get.call1(data, &"text/plain".into()).ok()?.dyn_into().ok()
}
