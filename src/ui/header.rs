//! The page header: screen navigation and the dialog buttons.

use leptos::prelude::*;

use super::components::*;
use super::dialogs::{self, Dialog};
use super::{address, store};
use crate::panel::page::Mode;
use crate::screens::Screen;
use crate::screens::catalogue::{CatalogueEntry, SCREEN_GROUPS};

const START_KEY: &str = "start";
/// In a lesson's saved file, a link without a query would open that lesson.
const START_LINK: &str = "#/?";

#[component]
pub fn Header() -> AnyView {
    // It is empty during a lesson.
    let current_key = store::select(|state| {
        String::from(match () {
            _ if state.step().is_some() => "",
            _ if state.shows_start_page() => START_KEY,
            _ => state.screen.key,
        })
    });
    let render_links = |current_key: String| {
        let render_link = |entry: &CatalogueEntry| {
            let is_current = current_key == entry.screen.key;
            // The link to the current screen must not discard its state.
            let href = if is_current {
                "#".into()
            } else {
                store::read_untracked(|state| state.create_link_to_screen(entry.screen))
            };
            view! { <a href=href aria-current=is_current.then_some("page")>{entry.screen.title}</a> }
        };
        collect_views(SCREEN_GROUPS.map(|(title, entries)| {
            let links = collect_views(entries.iter().map(render_link));
            view! { <Block class="screen-group"><Paragraph text=title />{links}</Block> }
        }))
    };
    let list_group_options = |(title, entries): (&'static str, &'static [CatalogueEntry])| {
        [(GROUP_HEADING, title)].into_iter().chain(
            entries
                .iter()
                .map(|entry| (entry.screen.key, entry.screen.title)),
        )
    };
    let options = list_options(
        [("", "Screens"), (START_KEY, "Borrowing Lab")]
            .into_iter()
            .chain(SCREEN_GROUPS.into_iter().flat_map(list_group_options)),
    );
    let open_screen = |key: &str| {
        if key == START_KEY {
            address::navigate(&|state| state.open_link(START_LINK));
        }
        if let Ok(screen) = Screen::find_by_key(key) {
            address::navigate(&|state| state.open_link(&state.create_link_to_screen(screen)));
        }
    };
    view! {
        <header>
            <a class="brand" href=START_LINK>"Borrowing Lab"</a>
            <nav aria-label="Screens"><MemoView value=current_key render=render_links /></nav>
            <Select id="screen" name="screen" label="Screen" options value=current_key on_select=open_screen />
            <Block class="buttons">
                <Button text="Lessons" on_click=|| dialogs::open(Dialog::Lessons) />
                <Button text="Glossary" on_click=|| dialogs::open(Dialog::Glossary) />
                <Button text="Share" on_click=|| dialogs::open(Dialog::Share) />
                <Button text="Present" class="primary" on_click=|| store::update(&|state| state.set_mode(Mode::Present)) />
            </Block>
        </header>
    }
    .into_any()
}
