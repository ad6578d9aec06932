//! Persists a student's answers and current step in local storage, and renders the answer sheet.

use std::cell::RefCell;

use leptos::prelude::*;

use super::browser::{self, files, storage::StorageArea};
use super::components::*;
use super::store;
use crate::export::page;
use crate::lessons::{Lesson, ProgressRecord, slugify};

const STUDENT_NAME_KEY: &str = "borrowing-lab student";
const IDENTIFIER_KEY: &str = "borrowing-lab student identifier";

thread_local! {
    /// Records that local storage rejected, as (key, text). They last until the page is closed.
    static UNSAVED_RECORDS: RefCell<Vec<(String, String)>> = RefCell::default();
}

fn find_unsaved_record(key: &str) -> Option<String> {
    UNSAVED_RECORDS
        .with_borrow(|records| Some(records.iter().find(|entry| entry.0 == key)?.1.clone()))
}

pub fn load_record(lesson: &Lesson) -> ProgressRecord {
    let load_text = |key: &str| find_unsaved_record(key).or_else(|| StorageArea::Device.get(key));
    load_text(&ProgressRecord::key(lesson)).map_or_else(
        || ProgressRecord::from_moved_steps(lesson, &load_text),
        |text| ProgressRecord::from_text(&text, lesson),
    )
}

pub fn save_identifier(text: &str) {
    StorageArea::Device.set(IDENTIFIER_KEY, text);
}

/// Returns the variant for the identifier that was last entered on this device.
pub fn select_student_variant(lesson: std::rc::Rc<Lesson>) -> std::rc::Rc<Lesson> {
    if lesson.student.is_empty() {
        lesson.create_variant(&StorageArea::Device.get(IDENTIFIER_KEY).unwrap_or_default())
    } else {
        lesson
    }
}

pub fn record_hand_in() {
    update_record(&|record, _, _| record.is_handed_in = true);
    restore_response();
}

/// Unlocks an assignment that has been handed in, and shows the stored response to the current step.
pub fn restore_response() {
    let Some((lesson, index)) = store::read_untracked(|state| state.player.position.clone())
        .filter(|position| position.0.is_assignment)
    else {
        return;
    };
    let (record, step) = (load_record(&lesson), &lesson.steps[index]);
    store::update_without_url(&|state| {
        state.player.handed_in_keys =
            Vec::from_iter(record.is_handed_in.then(|| ProgressRecord::key(&lesson)));
        state.player.response = record.responses.get(&step.name).cloned();
        state.player.feedback = state
            .player
            .response
            .as_ref()
            .and_then(|response| step.grade_response(response));
    });
}

/// Reloads the record, which another tab may have modified, applies `change` and saves it. Returns
/// false if the write fails. An author's attempts in a draft preview are not recorded.
fn update_record(change: &dyn Fn(&mut ProgressRecord, &Lesson, usize)) -> bool {
    let Some((lesson, index)) = store::read_untracked(|state| {
        state
            .player
            .position
            .clone()
            .filter(|_| !state.is_previewing())
    }) else {
        return true;
    };
    let (key, mut record) = (ProgressRecord::key(&lesson), load_record(&lesson));
    change(&mut record, &lesson, index);
    let is_saved = StorageArea::Device.set(&key, &record.to_text());
    UNSAVED_RECORDS.with_borrow_mut(|records| {
        records.retain(|entry| entry.0 != key);
        records.extend((!is_saved).then(|| (key, record.to_text())));
    });
    is_saved
}

pub fn save_position() {
    update_record(&ProgressRecord::record_visit);
}

/// Whether the student has answered any question of the open lesson.
pub fn has_answers() -> bool {
    store::read_untracked(|state| {
        state.player.position.as_ref().is_some_and(|(lesson, _)| {
            lesson.is_assignment || load_record(lesson).has_answers(lesson)
        })
    })
}

/// Returns the student's earlier correct answer to the current step, or `None` in presentation
/// mode.
pub fn get_solution(state: &crate::state::AppState) -> Option<String> {
    let (lesson, index) = state
        .player
        .position
        .as_ref()
        .filter(|_| state.mode() != crate::panel::page::Mode::Present)?;
    load_record(lesson)
        .find_solution(lesson, &lesson.steps[*index])
        .map(String::from)
}

fn clear_answers() {
    if browser::window()
        .confirm_with_message("Delete your answers to this lesson from this device?")
        == Ok(true)
    {
        update_record(&|record, lesson, _| record.clear(lesson));
        store::update_without_url(&|state| state.player.feedback = None);
        super::dialogs::open(super::dialogs::Dialog::Answers);
    }
}

/// Records the attempt that has just been graded.
pub fn save_attempt() {
    let Some(mut feedback) = store::read_untracked(|state| state.player.feedback.clone()) else {
        return;
    };
    feedback.answer = untrack(|| {
        store::read_figure(|state, rendered| {
            crate::panel::Markup::default()
                .fill_text(&feedback.answer, &rendered.output, &state.scenario)
                .to_plain()
        })
    });
    let question = browser::query_selector(".lesson > div")
        .and_then(|body| body.text_content())
        .unwrap_or_default();
    let response = store::read_untracked(|state| state.player.response.clone());
    if !update_record(&|record, lesson, index| {
        if !lesson.is_assignment {
            record.record_attempt(lesson, &lesson.steps[index], question.trim(), &feedback);
        } else if !record.is_handed_in {
            record.responses.extend(
                response
                    .clone()
                    .map(|response| (lesson.steps[index].name.clone(), response)),
            );
        }
    }) {
        store::update_without_url(&|state| {
            state.messages.notice = "This device will not keep your answers. Save them from Lessons before you close the page.".into()
        });
    }
}

fn render_sheet_html(state: &crate::state::AppState, student_name: &str) -> String {
    state
        .player
        .position
        .as_ref()
        .map(|(lesson, _)| load_record(lesson).render_sheet(lesson, student_name))
        .unwrap_or_default()
}

#[component]
pub fn AnswerSheet() -> AnyView {
    let title = store::read_untracked(|state| {
        state
            .player
            .position
            .as_ref()
            .map(|(lesson, _)| slugify(&lesson.title))
            .unwrap_or_default()
    });
    let name = RwSignal::new(
        StorageArea::Device
            .get(STUDENT_NAME_KEY)
            .unwrap_or_default(),
    );
    let html = store::create_memo(Box::new(move || {
        store::read_untracked(|state| render_sheet_html(state, &name.read()))
    }));
    let on_submit = move |text: &str| {
        StorageArea::Device.set(STUDENT_NAME_KEY, text);
        name.set(text.into());
        true
    };
    let save = move || {
        files::download_text(
            &[&title, "-answers.html"].concat(),
            &page::render_document("Answers", &html.get_untracked()),
        )
    };
    view! {
        <Paragraph class="note" text="Your name" />
        <Block class="row"><TextField id="student" name="student" label="Your name" value=name on_submit /></Block>
        <Block class="buttons">
            <Button text="Save the sheet" class="primary" on_click=save />
            <Button text="Print" on_click=|| _ = browser::window().print() />
            <Button text="Clear my answers" on_click=clear_answers />
        </Block>
        <MemoView value=html render=|html: String| view! { <Html class="prose sheet" html /> } />
    }
    .into_any()
}
