//! The modal element that all dialogs but the import's share.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

use super::answers::AnswerSheet;
use super::assignment::AssignmentSheet;
use super::class_marks::ClassMarks;
use super::components::*;
use super::glossary::Glossary;
use super::menu::LessonMenu;
use super::share::ShareDialog;
use super::{browser, store};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialog {
    Lessons,
    Glossary,
    Share,
    Answers,
    Class,
}

thread_local! {
    /// The last dialog opened and a counter of openings, so that each opening rebuilds the content.
    static OPEN_DIALOG: ArcRwSignal<(Option<Dialog>, u32)> = ArcRwSignal::default();
}

fn get_element() -> Option<HtmlDialogElement> {
    browser::query_selector("#dialog").map(JsCast::unchecked_into)
}

pub fn open(dialog: Dialog) {
    OPEN_DIALOG.with(|opened| opened.update(|opened| *opened = (Some(dialog), opened.1 + 1)));
    if let Some(element) = get_element() {
        let _ = element.show_modal();
        element.set_scroll_top(0);
    }
}

pub fn close() {
    get_element().inspect(|element| element.close());
}

#[component]
pub fn DialogHost() -> AnyView {
    let opened = store::create_memo(Box::new(|| OPEN_DIALOG.with(|opened| opened.get())));
    let render = |(dialog, _): (Option<Dialog>, u32)| {
        collect_views(dialog.map(|dialog| match dialog {
            Dialog::Lessons => view! { <LessonMenu /> },
            Dialog::Answers
                if store::read_untracked(|state| {
                    state
                        .player
                        .position
                        .as_ref()
                        .is_some_and(|position| position.0.is_assignment)
                }) =>
            {
                view! { <AssignmentSheet /> }
            }
            Dialog::Answers => view! { <AnswerSheet /> },
            Dialog::Class => view! { <ClassMarks /> },
            Dialog::Glossary => view! { <Glossary /> },
            Dialog::Share => view! { <ShareDialog /> },
        }))
    };
    let get_label = move || {
        opened.get().0.map(|dialog| {
            ["Lessons", "Glossary", "Share", "My answers", "Mark a class"][dialog as usize]
        })
    };
    let handle_click = |event: web_sys::MouseEvent| {
        if browser::closest(&event, "a").is_some()
            || event.target() == get_element().map(Into::into)
        {
            close();
        }
    };
    view! {
        <dialog id="dialog" aria-label=get_label on:click=handle_click>
            <Block><Button class="symbol close" text="×" label="Close" on_click=close /><MemoView value=opened render /></Block>
        </dialog>
    }
    .into_any()
}
