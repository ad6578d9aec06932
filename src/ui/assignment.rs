//! A student's identifier, and the handing in of an assignment.

use leptos::prelude::*;

use super::browser::files;
use super::components::*;
use super::dialogs::{self, Dialog};
use super::{address, answers, browser, store};
use crate::panel::page::Mode;

const IDENTIFIER_LABEL: &str = "Your student identifier";

#[component]
pub fn IdentifierField(id: &'static str) -> AnyView {
    let value = store::select(|state| {
        state
            .player
            .position
            .as_ref()
            .map_or(String::new(), |position| position.0.student.to_string())
    });
    let on_submit = |text: &str| {
        answers::save_identifier(text);
        address::navigate(&|state| state.set_student(text));
        true
    };
    view! { <Block class="identifier"><Paragraph class="note" text=[IDENTIFIER_LABEL, ", which sets your numbers"].concat() /><TextField id name="student" label=IDENTIFIER_LABEL value on_submit /></Block> }.into_any()
}

/// Asks for the identifier on the first step of a lesson that uses one, and on any step of an assignment that lacks it.
#[component]
pub fn IdentifierPrompt() -> AnyView {
    let is_needed = store::select(|state| {
        let is_asked = |(lesson, index): &(std::rc::Rc<crate::lessons::Lesson>, usize)| {
            lesson.uses_identifier()
                && (*index == 0 || lesson.is_assignment && lesson.student.is_empty())
        };
        state.mode() == Mode::Full
            && !state.is_previewing()
            && state.player.position.as_ref().is_some_and(is_asked)
    });
    view! { <MemoView value=is_needed render=|is_needed: bool| collect_views(is_needed.then(|| view! { <IdentifierField id="identifier" /> })) /> }.into_any()
}

#[component]
pub fn AssignmentSheet() -> AnyView {
    let lesson = store::select(|state| {
        state
            .player
            .position
            .as_ref()
            .map(|position| position.0.student.to_string())
    });
    let render = |_| {
        let Some((lesson, _)) = store::read_untracked(|state| state.player.position.clone()) else {
            return ().into_any();
        };
        let record = answers::load_record(&lesson);
        let (html, is_handed_in, submission) = (
            record.render_assignment(&lesson),
            record.is_handed_in,
            record.create_submission(&lesson),
        );
        let is_complete = lesson
            .list_graded_steps()
            .all(|step| submission.responses.contains_key(&step.name));
        let confirmation = [
            if is_complete {
                ""
            } else {
                "Some questions are not answered. "
            },
            "After you hand in, you see your marks and cannot change your answers. Hand in now?",
        ]
        .concat();
        let hand_in = move || {
            if is_handed_in || browser::window().confirm_with_message(&confirmation) == Ok(true) {
                files::download_text(&submission.create_file_name(), &submission.to_json());
                answers::record_hand_in();
                dialogs::open(Dialog::Answers);
            }
        };
        let text = if is_handed_in {
            "Save my file again"
        } else {
            "Hand in: save my file"
        };
        let button = collect_views(
            (!lesson.student.is_empty())
                .then(|| view! { <Button text class="primary" on_click=hand_in /> }),
        );
        view! { <Html class="prose sheet" html /><Block class="buttons">{button}</Block> }
            .into_any()
    };
    view! { <IdentifierField id="sheet-identifier" /><MemoView value=lesson render /> }.into_any()
}
