//! The current panel: its tabs, heading, figure and readouts.

use std::cell::Cell;
use std::rc::Rc;

use leptos::prelude::*;

use super::components::*;
use super::figure::Figure;
use super::presenter::PenOverlay;
use super::{browser, store};
use crate::panel::Markup;
use crate::state::{AppState, RenderedFigure};

/// The debounce delay between the last render and the screen reader announcement.
const ANNOUNCEMENT_DELAY_MS: f64 = 700.0;
const HIDDEN_ANSWER_NOTICE: &str =
    "<p class=note>This would give the answer away, so it appears with the solution.</p>";

#[component]
pub fn PanelView() -> AnyView {
    let write_heading =
        |markup: &mut Markup, state: &AppState, RenderedFigure { output, .. }: &RenderedFigure| {
            let [title, subtitle] = state.get_heading_templates(output);
            markup
                .push_html("<div id=summary><h1>")
                .fill_text(title, output, &state.scenario);
            markup
                .push_html("</h1><p>")
                .fill_text(subtitle, output, &state.scenario)
                .push_html("</p></div>");
        };
    view! { <Block class="stage"><Tabs /><LiveMarkup class="words" write=write_heading /><Block class="drawing"><Figure /><PenOverlay /></Block><Announcer /></Block> }.into_any()
}

#[component]
fn Tabs() -> AnyView {
    let panels = store::select(|state| {
        state
            .screen
            .panels
            .iter()
            .map(|panel| {
                (
                    panel.key,
                    panel.title,
                    state
                        .screen
                        .panel_groups
                        .iter()
                        .find(|group| group.0 == panel.key)
                        .map(|group| group.1),
                )
            })
            .collect::<Vec<_>>()
    });
    let current = store::select(|state| [state.screen.key, state.panel().key].concat());
    spawn_effect(move || {
        drop(current.read());
        browser::request_animation_frame(|| _ = reveal_current_tab());
    });
    let render_tab = |(key, title, group_heading): (
        &'static str,
        &'static str,
        Option<&'static str>,
    )| {
        view! { {collect_views(group_heading.map(|text| view! { <Paragraph class="tab-group" text /> }))} <Button text=title pressed=store::select(move |state| state.panel().key == key) on_click=move || store::update(&|state| state.show_panel(key)) /> }
    };
    let render = move |panels: Vec<_>| {
        collect_views((panels.len() > 1).then(|| view! { <Block class="tabs">{collect_views(panels.into_iter().map(render_tab))}</Block> }))
    };
    view! { <MemoView value=panels render /> }.into_any()
}

/// Centres the current tab in the tab bar, which scrolls horizontally on a phone.
fn reveal_current_tab() -> Option<()> {
    let tab: web_sys::HtmlElement =
        wasm_bindgen::JsCast::unchecked_into(browser::query_selector(".tabs [aria-pressed=true]")?);
    let tab_bar = tab.parent_element()?;
    tab_bar.set_scroll_left(tab.offset_left() + (tab.offset_width() - tab_bar.client_width()) / 2);
    Some(())
}

/// Announces the panel's summary sentence to screen readers once rendering is idle.
#[component]
fn Announcer() -> AnyView {
    fn announce_when_idle(last_change: Rc<Cell<Option<f64>>>) {
        let remaining_ms =
            last_change.get().unwrap_or(0.0) + ANNOUNCEMENT_DELAY_MS - browser::now();
        if remaining_ms > 0.0 {
            return browser::set_timeout(remaining_ms + 1.0, move || {
                announce_when_idle(last_change)
            });
        }
        last_change.set(None);
        let sentence = store::read_figure(|state, figure| {
            Markup::from_template(
                if state.is_answer_hidden() {
                    ""
                } else {
                    figure.output.sentence
                },
                &figure.output,
                &state.scenario,
            )
            .to_plain()
        });
        let region = browser::query_selector("[aria-live]")
            .filter(|region| region.text_content().as_ref() != Some(&sentence));
        region.inspect(|region| region.set_text_content(Some(&sentence)));
    }
    let last_change = Rc::new(Cell::new(None));
    spawn_effect(move || {
        store::get_figure_signal().track();
        if last_change.replace(Some(browser::now())).is_none() {
            announce_when_idle(last_change.clone());
        }
    });
    view! { <Html class="unseen" html="<p aria-live=polite></p>" /> }.into_any()
}

#[component]
pub fn Headline() -> AnyView {
    let write = |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
        if !state.is_answer_hidden() && !figure.output.headline.is_empty() {
            markup
                .push_html("<dl class=headline>")
                .push_headline(&figure.output, &state.scenario)
                .push_html("</dl>");
        }
    };
    view! { <LiveMarkup class="numbers" write /> }.into_any()
}

/// The collapsible sections: the derivation, all readouts and the published figures.
#[component]
pub fn Details() -> AnyView {
    let write_working =
        |markup: &mut Markup, state: &AppState, RenderedFigure { output, .. }: &RenderedFigure| {
            match state.shows_details() {
                true => {
                    _ = markup
                        .fill(output.working, output, &state.scenario)
                        .push_html("<p class=heading>The model</p>")
                        .push_html(state.screen.about)
                }
                false => _ = markup.push_html(HIDDEN_ANSWER_NOTICE),
            }
        };
    let write_tables = |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| match state
        .shows_details()
    {
        true => _ = markup.push_tables(&figure.output),
        false => _ = markup.push_html(HIDDEN_ANSWER_NOTICE),
    };
    let render_published = |state: &AppState, figure: &RenderedFigure| {
        state
            .screen
            .render_published_table(&state.scenario, &figure.output)
    };
    let write_published = move |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
        *markup = render_published(state, figure).unwrap_or_default()
    };
    let has_published = store::select_figure(move |state, figure| {
        state.shows_details() && render_published(state, figure).is_some()
    });
    view! {
        <Block class="folds">
            <Disclosure class="working" title="Show the working"><LiveMarkup class="prose" write=write_working /></Disclosure>
            <Disclosure class="all" title="All numbers"><LiveMarkup class="tables" write=write_tables /></Disclosure>
            <div style:display=move || if has_published.get() { "contents" } else { "none" }>
                <Disclosure class="published" title="Published figures"><LiveMarkup class="tables" write=write_published /></Disclosure>
            </div>
        </Block>
    }
    .into_any()
}
