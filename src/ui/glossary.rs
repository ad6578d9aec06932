//! The searchable glossary, and its definitions as tooltips on a lesson's bold terms.

use leptos::prelude::*;

use super::browser;
use super::components::*;
use crate::content::glossary::{find_definition, search_glossary};

#[component]
pub fn Glossary() -> AnyView {
    let query = RwSignal::new(String::new());
    browser::request_animation_frame(|| {
        let field = browser::query_selector("input[type=search]")
            .map(wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>);
        field.inspect(|field| _ = field.focus());
    });
    view! {
        <Html class="prose" html="<h2>Glossary</h2>" />
        <input type="search" aria-label="Search the glossary" placeholder="Search" on:input=move |event| query.set(event_target_value(&event)) />
        <div class="prose glossary" inner_html=move || search_glossary(&query.read())></div>
    }
    .into_any()
}

pub fn listen_to_term_hovers() {
    browser::add_listener(&browser::window(), "pointerover", |event| {
        if let Some(term) = browser::closest(&event, ".lesson strong:not([title])") {
            find_definition(&term.text_content().unwrap_or_default())
                .inspect(|definition| _ = term.set_attribute("title", definition));
        }
    });
}
