//! The lesson menu and the buttons that open the editor.

use std::rc::Rc;

use leptos::prelude::*;

use super::browser::storage::StorageArea;
use super::cards::LessonCards;
use super::components::*;
use super::dialogs::{self, Dialog};
use super::lesson_tools::LessonTools;
use super::{browser, drafts, editor, store};
use crate::lessons::{CUSTOM_LESSON_KEY, Lesson, LessonBuffer, find_title};
use crate::state::AppState;
use crate::text::{escape_html, truncate_text};

/// Lists the custom lesson that is open or embedded in this file, if any, then the built-in lessons.
fn list_lessons() -> Vec<Rc<Lesson>> {
    let current = store::read_untracked(|state| state.player.position.clone())
        .filter(|current| current.0.key == CUSTOM_LESSON_KEY);
    let custom = current.or_else(|| {
        AppState::from_link(&browser::get_embedded_link()?)
            .player
            .position
    });
    custom
        .map(|custom| custom.0)
        .into_iter()
        .chain(Lesson::list_built_in())
        .collect()
}

fn render_chapter_links(lesson: &Lesson) -> String {
    let suffix = lesson.get_link_suffix();
    let chapter_starts = lesson.steps.iter().enumerate().filter(|(index, step)| {
        !step.chapter.is_empty() && (*index == 0 || lesson.steps[index - 1].chapter != step.chapter)
    });
    let render_link = |(index, step): (usize, &crate::lessons::Step)| {
        format!(
            "<li><a href=\"{}\">{}</a>",
            escape_html(&(lesson.link(index) + &suffix)),
            escape_html(&step.chapter)
        )
    };
    format!(
        "<ol>{}</ol>",
        chapter_starts.take(30).map(render_link).collect::<String>()
    )
}

#[component]
fn DraftRow(storage_key: String, text: String) -> AnyView {
    let title = truncate_text(find_title(&text));
    let (key_to_delete, confirmation) = (
        storage_key.clone(),
        format!("Delete the draft “{title}” from this device?"),
    );
    let delete = move || {
        if browser::window().confirm_with_message(&confirmation) == Ok(true) {
            StorageArea::Device.take(&key_to_delete);
            dialogs::open(Dialog::Lessons);
        }
    };
    view! {
        <Block class="buttons">
            <Button text=format!("Continue “{title}”") on_click=move || editor::open(&storage_key, &text) />
            <Button class="symbol" text="×" label=format!("Delete the draft “{title}”") on_click=delete />
        </Block>
    }
    .into_any()
}

#[component]
pub fn LessonMenu() -> AnyView {
    let lessons = list_lessons();
    let open_lesson = store::read_untracked(|state| state.player.position.clone()).map(|(lesson, _)| {
        let is_student = !lesson.student.is_empty() && store::read_untracked(AppState::withholds_feedback);
        let (title, chapters) = (lesson.title.clone(), render_chapter_links(&lesson));
        view! {
            <Block class="open-lesson">
                <Block>
                    <Paragraph class="heading" text=title />
                    <Html class="chapters" html=chapters />
                </Block>
                <Block>
                    <Paragraph class="heading" text="Study this lesson" />
                    <Button text="My answers to this lesson" on_click=|| dialogs::open(Dialog::Answers) />
                    {collect_views((!is_student).then(|| view! { <LessonTools /> }))}
                </Block>
            </Block>
        }
    });
    let copy_buttons = collect_views(lessons.clone().into_iter().map(|lesson| {
        view! { <Button text=format!("Copy “{}”", truncate_text(&lesson.title)) on_click=move || editor::open("", &lesson.source) /> }
    }));
    view! {
        <Block class="buttons title-row">
            <Html class="prose" html="<h2>Lessons</h2>" />
            <Button text="Mark a class" on_click=|| dialogs::open(Dialog::Class) />
        </Block>
        {collect_views(open_lesson)}
        <Disclosure class="writing" title="Write your own">
            {collect_views(drafts::list_drafts().into_iter().map(|(storage_key, text)| view! { <DraftRow storage_key text /> }))}
            <Block class="buttons"><Button text="Start a blank lesson" on_click=|| editor::open("", LessonBuffer::BLANK_TEMPLATE) />{copy_buttons}</Block>
            <Paragraph class="note" text="A lesson’s Markdown file opens when it is dropped on the page." />
        </Disclosure>
        <LessonCards lessons />
    }
    .into_any()
}
