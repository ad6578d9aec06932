//! The root component. The style sheet determines which parts are visible in each mode.

use leptos::prelude::*;

use super::components::spawn_effect;
use super::dialogs::DialogHost;
use super::editor::LessonEditor;
use super::header::Header;
use super::import_dialog::ImportDialog;
use super::presenter::BlankScreen;
use super::report::Report;
use super::sidebar::Sidebar;
use super::speaker::{self, SpeakerView};
use super::stage::{Details, Headline, PanelView};
use super::start::{Catalogue, Introduction};
use super::tasks::ProgressBar;
use super::{address, browser, import_events, keys, store};
use crate::state::AppState;

fn get_root_class(state: &AppState) -> String {
    [
        "lab view-",
        state.mode().key(),
        if state.shows_editor() { " writing" } else { "" },
        if state.step().is_some_and(|step| step.has_control("panel")) {
            " with-tabs"
        } else {
            ""
        },
        if state.shows_start_page() {
            " start"
        } else {
            ""
        },
        if state.step().is_some() {
            " in-lesson"
        } else {
            ""
        },
    ]
    .concat()
}

#[component]
pub fn App() -> AnyView {
    // The store's signals must be created under the root owner.
    store::get_state_signal();
    address::listen_to_history();
    keys::listen_to_keys();
    super::glossary::listen_to_term_hovers();
    speaker::connect_windows();
    import_events::register_listeners();
    browser::add_listener(&browser::window(), "click", |event| {
        handle_warning_click(&event)
    });
    let title = store::select(|state| {
        state.player.position.as_ref().map_or(
            if state.shows_start_page() {
                "Start"
            } else {
                state.screen.title
            }
            .into(),
            |(lesson, _)| lesson.title.clone(),
        )
    });
    spawn_effect(move || browser::document().set_title(&(title.get() + " · Borrowing Lab")));
    let class = store::select(get_root_class);
    view! {
        <div class=move || class.get()>
            <Header />
            <ProgressBar />
            <LessonEditor />
            <Introduction />
            <main><PanelView /><Headline /><Sidebar /><Details /></main>
            <Catalogue />
            <SpeakerView />
            <BlankScreen />
            <Report />
            <DialogHost />
            <ImportDialog />
        </div>
    }
    .into_any()
}

/// Handles a click on a warning's panel link or on its corrective action.
fn handle_warning_click(event: &web_sys::Event) {
    if let Some(link) = browser::closest(event, "a[href='#']") {
        event.prevent_default();
        link.get_attribute("data-panel")
            .inspect(|panel| store::update(&|state| state.show_panel(panel)));
    }
    let warning_id =
        browser::closest(event, "[data-cure]").and_then(|button| button.get_attribute("data-cure"));
    warning_id.inspect(|id| store::update(&|state| state.apply_warning_action(id)));
}
