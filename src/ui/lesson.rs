//! The current lesson step's text, grading and navigation.

use leptos::prelude::*;

use super::components::*;
use super::dialogs::{self, Dialog};
use super::{address, answers, browser, store};
use crate::lessons::{Choice, Feedback, Response};
use crate::markdown::SafeHtml;
use crate::panel::Markup;
use crate::state::{AppState, RenderedFigure};

/// Returns the lesson's title with its student's identifier, and the step's index.
fn get_step_position(state: &AppState) -> Option<(String, usize)> {
    state
        .player
        .position
        .as_ref()
        .map(|(lesson, index)| ([&lesson.title, &*lesson.student].concat(), *index))
}

#[component]
pub fn LessonText() -> AnyView {
    let (position, mut is_first_run) = (store::select(get_step_position), true);
    spawn_effect(move || {
        drop(position.read());
        if !std::mem::take(&mut is_first_run)
            && store::read_untracked(|state| state.editor.is_none())
        {
            browser::window().scroll_to_with_x_and_y(0.0, 0.0);
            browser::query_selector(".scrolled").inspect(|container| container.set_scroll_top(0));
        }
        answers::save_position();
        untrack(answers::restore_response);
    });
    let write = |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
        if let Some(step) = state.step() {
            markup
                .push_html("<p class=heading>")
                .push_text(&step.chapter)
                .push_html("</p><div>");
            markup
                .fill_prose(&step.body, &figure.output, &state.scenario)
                .push_html("</div>");
        }
    };
    view! { <LiveMarkup class="prose lesson" write /> }.into_any()
}

fn submit_attempt(grade: &dyn Fn(&mut AppState)) {
    store::update_without_url(grade);
    answers::save_attempt();
}

fn get_choice(state: &AppState, index: usize) -> Option<&Choice> {
    state.step()?.question()?.choices.get(index)
}

#[component]
fn ChoiceButton(index: usize, text: String) -> AnyView {
    let pressed = store::select(move |state| {
        get_choice(state, index)
            .is_some_and(|choice| state.player.feedback == Some(choice.feedback()))
    });
    let choose =
        move || submit_attempt(&|state| _ = state.submit_response(Response::Choice(index)));
    let render_text = move || {
        let html = SafeHtml::render_inline(&text);
        move |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
            _ = markup.fill_prose(&html, &figure.output, &state.scenario)
        }
    };
    view! { <Button pressed on_click=choose><LiveMarkup class="" write=render_text() /></Button> }
        .into_any()
}

#[component]
fn NumberAnswer() -> AnyView {
    let value = store::select(
        |state| match (&state.player.response, &state.player.feedback) {
            (Some(Response::Number(text)), Some(_)) => text.clone(),
            _ => String::new(),
        },
    );
    let on_submit = |text: &str| {
        submit_attempt(&|state| _ = state.submit_response(Response::Number(text.into())));
        store::read_untracked(|state| state.player.feedback.is_some())
    };
    view! { <Block class="row typed-answer"><TextField id="answer" name="answer" label="Your answer" placeholder="Your answer" value on_submit /><Button text="Answer" on_click=text_field::commit_typing /></Block> }.into_any()
}

#[derive(Clone, Default, PartialEq)]
struct AnswerControls {
    /// The step's index, if it asks for a typed number.
    numeric_step: Option<usize>,
    choices: Vec<String>,
    has_goal: bool,
    /// The student's earlier correct answer.
    solution: Option<String>,
}

/// A question's answer buttons and its feedback.
#[component]
pub fn Grading() -> AnyView {
    let position = store::select(get_step_position);
    // The solution is that of an earlier visit, so it does not follow new attempts.
    let solution = store::create_memo(Box::new(move || {
        drop(position.read());
        store::read_untracked(answers::get_solution)
    }));
    let controls = store::select(move |state| {
        let solution = solution.get();
        state.step().and_then(|step| step.question()).map_or_else(
            AnswerControls::default,
            |question| AnswerControls {
                choices: question
                    .choices
                    .iter()
                    .map(|choice| choice.text.to_string())
                    .collect(),
                has_goal: !question.goal.is_empty(),
                numeric_step: question
                    .numeric_answer
                    .as_ref()
                    .and(state.player.position.as_ref())
                    .map(|position| position.1),
                solution: solution.filter(|_| answers::get_solution(state).is_some()),
            },
        )
    });
    let render = |AnswerControls {
                      choices,
                      has_goal,
                      numeric_step,
                      solution,
                  }| {
        let choices = choices
            .into_iter()
            .enumerate()
            .map(|(index, text)| view! { <ChoiceButton index text /> });
        let check_button = has_goal.then(|| view! { <Button text=if store::read_untracked(AppState::withholds_feedback) { "Save my answer" } else { "Check my answer" } on_click=|| submit_attempt(&AppState::check_answer) /> });
        let note = solution.map(|solution| view! { <Html class="note" html=["You solved this: ", SafeHtml::render_inline(&solution).html()].concat() /> });
        collect_views(
            choices
                .chain(numeric_step.map(|_| view! { <NumberAnswer /> }))
                .chain(check_button)
                .chain(note),
        )
    };
    let write_feedback = |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
        if let (Some(feedback), Some(_), true) = (
            &state.player.feedback,
            &state.player.response,
            state.withholds_feedback(),
        ) {
            markup
                .push_html("<p class=note>Your answer is saved: ")
                .fill_prose(
                    &SafeHtml::render_inline(&feedback.answer),
                    &figure.output,
                    &state.scenario,
                )
                .push_html(".</p>");
        } else if let Some(Feedback {
            is_right, reply, ..
        }) = &state.player.feedback
        {
            markup.push_html(if *is_right {
                "<p class=right><b>Yes.</b> "
            } else if state
                .player
                .position
                .as_ref()
                .is_some_and(|position| position.0.is_assignment)
            {
                "<p class=warning><b>No.</b> "
            } else {
                "<p class=warning><b>Not yet.</b> "
            });
            markup
                .fill_prose(
                    &SafeHtml::render_inline(reply),
                    &figure.output,
                    &state.scenario,
                )
                .push_html("</p>");
        }
        if state.player.feedback.is_some() {
            browser::request_animation_frame(|| {
                _ = browser::query_selector(".reply")
                    .inspect(|reply| reply.scroll_into_view_with_bool(false))
            });
        }
    };
    view! {
        <Block class="marking">
            <MemoView value=controls render />
            <Block role="status"><LiveMarkup class="reply" write=write_feedback /></Block>
        </Block>
    }
    .into_any()
}

/// Moves to the next or previous step, and returns whether there was one. Moving forwards first
/// submits any unchecked answer.
pub fn advance_step(forwards: bool) -> bool {
    text_field::commit_typing();
    if (forwards || store::read_untracked(AppState::withholds_feedback))
        && store::read_untracked(AppState::has_unchecked_answer)
    {
        submit_attempt(&AppState::check_answer);
    }
    let has_moved = std::cell::Cell::new(false);
    address::navigate(&|state| has_moved.set(state.advance_step(forwards)));
    has_moved.get()
}

#[component]
pub fn StepNavigation() -> AnyView {
    let is_first_step = store::select(|state| {
        state
            .player
            .position
            .as_ref()
            .is_some_and(|position| position.1 == 0)
    });
    let counter = store::select(|state| {
        state
            .count_visible_steps()
            .map(|(number, count)| format!("{number} of {count}"))
            .unwrap_or_default()
    });
    let is_last_question = store::select(|state| {
        state.withholds_feedback()
            && state
                .count_visible_steps()
                .is_some_and(|(number, count)| number == count)
    });
    let go_forward = || {
        if !advance_step(true) {
            dialogs::open(if answers::has_answers() {
                Dialog::Answers
            } else {
                Dialog::Lessons
            });
        }
    };
    view! {
        <Block class="steps">
            <Button text="Back" disabled=is_first_step on_click=|| _ = advance_step(false) />
            <LiveParagraph class="note" text=counter />
            <MemoView value=is_last_question render=move |is_last: bool| view! { <Button text=if is_last { "Hand in" } else { "Next" } class="primary" on_click=go_forward /> } />
        </Block>
    }
    .into_any()
}
