//! The start page: an introduction above the live figure, and the lessons and screens below it.

use leptos::prelude::*;

use super::cards::{Card, LessonCards};
use super::components::*;
use super::{browser, store};
use crate::lessons::Lesson;
use crate::screens::catalogue::{CatalogueEntry, SCREEN_GROUPS};
use crate::state::AppState;

/// The cards wait this long, so that the live figure is painted first.
const CARD_DELAY_MS: f64 = 60.0;

#[component]
pub fn Introduction() -> AnyView {
    let html = "<p><b>See how Bayesian borrowing works.</b> Earlier studies (the prior) and a small new study (the likelihood) combine into one estimate (the posterior). Move a slider.</p>";
    view! { <Html class="introduction" html /> }.into_any()
}

#[component]
fn ScreenCards() -> AnyView {
    let render_card = |&CatalogueEntry {
                           screen,
                           question,
                           thumbnail_query,
                       }: &CatalogueEntry| {
        let href = store::read_untracked(|state| state.create_link_to_screen(screen));
        view! { <Card href thumbnail_link=format!("#/{}?{thumbnail_query}", screen.key) title=screen.title.into() text=question.into() /> }
    };
    collect_views(SCREEN_GROUPS.map(|(title, entries)| {
        view! { <Html class="" html=["<h3>", title, "</h3>"].concat() /><Block class="cards">{collect_views(entries.iter().map(render_card))}</Block> }
    }))
}

#[component]
pub fn Catalogue() -> AnyView {
    let (is_open, is_ready) = (
        store::select(AppState::shows_start_page),
        RwSignal::new(false),
    );
    browser::request_animation_frame(move || {
        browser::set_timeout(CARD_DELAY_MS, move || is_ready.set(true))
    });
    let render = |is_shown: bool| {
        collect_views(is_shown.then(|| {
            view! {
                <Block class="catalogue">
                    <Html class="" html="<h2>Follow the course</h2><p>Five lectures with speaker notes use examples from drug development. They assume one introductory course in statistics.</p>" />
                    <LessonCards lessons=Lesson::list_built_in().collect() />
                    <Html class="" html="<h2>Analyse your own data</h2>" />
                    <Button class="drop-zone" on_click=|| store::update(&|state| state.show_import_dialog(true))>
                        <Html class="" html="<b>Drop or paste a table anywhere on the page, or choose a file.</b><p>It may hold one row for each study (responders and patients, or an estimate and its standard error), a dosing file or dose–response data, as CSV or Excel. Nothing leaves your device.</p>" />
                    </Button>
                    <Html class="" html="<h2>Explore a model</h2>" />
                    <ScreenCards />
                </Block>
            }
        }))
    };
    view! { <MemoView value=store::create_memo(Box::new(move || is_open.get() && is_ready.get())) render /> }.into_any()
}
