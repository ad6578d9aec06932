//! What a lecturer does with the open lesson: the speaker view, the handout and the Moodle export.

use leptos::prelude::*;

use super::browser::files;
use super::components::*;
use super::tasks::{self, TaskKind};
use super::{dialogs, share, speaker, store};
use crate::jobs::{Job, Reply};
use crate::lessons::slugify;
use crate::state::MAX_VARIANT_COUNT;

fn download_document(suffix: &'static str, job: &Job) {
    let name = store::read_untracked(|state| {
        state
            .player
            .position
            .as_ref()
            .map(|position| slugify(&position.0.title))
    })
    .unwrap_or_default()
        + suffix;
    dialogs::close();
    tasks::run_task(TaskKind::Download(suffix), job, false, move |reply| {
        if let Reply::Document(text) = reply {
            files::download_text(&name, &text);
        }
    });
}

#[component]
pub fn LessonTools() -> AnyView {
    let variant_count = RwSignal::new(String::from("20"));
    let parse_count = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|count| (1..=MAX_VARIANT_COUNT).contains(count))
    };
    let set_count = move |text: &str| {
        variant_count.set(text.into());
        parse_count(text).is_some()
    };
    let export_quiz = move || match parse_count(&variant_count.get_untracked()) {
        Some(count) => download_document("-moodle.xml", &Job::WriteMoodleQuiz(count)),
        None => {
            dialogs::close();
            store::report_error(&format!(
                "The number of variants must be a whole number from 1 to {MAX_VARIANT_COUNT}."
            ));
        }
    };
    let save_handout = |includes_answers: bool| {
        let suffix = if includes_answers {
            "-handout-with-answers.html"
        } else {
            "-handout.html"
        };
        move || {
            download_document(
                suffix,
                &Job::WriteHandout {
                    base_url: untrack(share::get_base_url),
                    includes_answers,
                },
            )
        }
    };
    let open_speaker_view = || {
        dialogs::close();
        speaker::open_speaker_view();
    };
    view! {
        <Paragraph class="heading" text="Teach this lesson" />
        <Block class="buttons">
            <Button text="Speaker view" on_click=open_speaker_view />
            <Button text="Handout" on_click=save_handout(false) />
            <Button text="Handout with answers" on_click=save_handout(true) />
        </Block>
        <Block class="buttons variants">
            <Button text="Export to Moodle" on_click=export_quiz />
            <TextField id="variants" name="variants" label="Variants of each question" value=variant_count on_submit=set_count />
            <Paragraph class="note" text="variants of each question" />
        </Block>
    }
    .into_any()
}
