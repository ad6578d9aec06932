//! The open lesson, the feedback on its question, and what its current step may show.

use std::rc::Rc;

use super::AppState;
use crate::chart::style::POSTERIOR;
use crate::lessons::{Feedback, Lesson, ProgressRecord, Response, Role, Step};
use crate::panel::PanelOutput;

#[derive(Default)]
pub struct LessonPlayer {
    /// The open lesson and the zero-based index of its current step.
    pub position: Option<(Rc<Lesson>, usize)>,
    pub feedback: Option<Feedback>,
    /// The response that `feedback` is for.
    pub response: Option<Response>,
    /// The record keys of the assignments that have been handed in.
    pub handed_in_keys: Vec<String>,
    /// A worker reproduces whichever step the page shows.
    pub(super) unlocks_all_solutions: bool,
}

impl LessonPlayer {
    pub fn step(&self) -> Option<&Step> {
        self.position
            .as_ref()
            .map(|(lesson, index)| &lesson.steps[*index])
    }

    /// The link to the current step, without any changes to its scenario.
    pub fn create_step_link(&self) -> Option<String> {
        self.position
            .as_ref()
            .map(|(lesson, index)| lesson.link(*index) + &lesson.get_link_suffix())
    }
}

impl AppState {
    /// Whether students are still predicting the result, which the summary sentence and the
    /// readouts would reveal.
    pub fn is_answer_hidden(&self) -> bool {
        let question = self.step().and_then(Step::question);
        question.is_some_and(|question| question.goal.is_empty())
            || self.is_hidden(POSTERIOR.key) && !self.screen.has_multiple_posteriors
    }

    /// Returns the templates of the title and the subtitle above the figure.
    pub fn get_heading_templates(&self, output: &PanelOutput) -> [&str; 2] {
        let sentence = if self.is_answer_hidden() {
            ""
        } else {
            output.sentence
        };
        match self.step() {
            Some(step) => [
                &step.title,
                step.say
                    .as_deref()
                    .filter(|_| step.question().is_none() || !self.is_answer_hidden())
                    .unwrap_or(sentence),
            ],
            None => [
                if self.is_answer_hidden() {
                    self.panel().title
                } else {
                    sentence
                },
                self.panel().caption,
            ],
        }
    }

    /// Whether `lesson` is an assignment that has not been handed in. Its author and its lecturer see everything.
    pub fn withholds_solutions(&self, lesson: &Lesson) -> bool {
        let is_authors_view = self.editor.is_some()
            || self.mode() == crate::panel::page::Mode::Speaker
            || self.player.unlocks_all_solutions;
        lesson.is_assignment
            && !is_authors_view
            && !self
                .player
                .handed_in_keys
                .contains(&ProgressRecord::key(lesson))
    }

    pub fn withholds_feedback(&self) -> bool {
        self.player
            .position
            .as_ref()
            .is_some_and(|position| self.withholds_solutions(&position.0))
    }

    /// The index of the next or previous step that the student may see.
    pub(super) fn find_adjacent_step(&self, forwards: bool) -> Option<usize> {
        let (lesson, index) = self.player.position.as_ref()?;
        let is_visible = |&index: &usize| !self.is_withheld(lesson, index);
        if forwards {
            (index + 1..lesson.steps.len()).find(is_visible)
        } else {
            (0..*index).rfind(is_visible)
        }
    }

    /// The one-based number of the current step, and the number of steps, among those that the student may see.
    pub fn count_visible_steps(&self) -> Option<(usize, usize)> {
        let (lesson, index) = self.player.position.as_ref()?;
        let count = |end: usize| {
            (0..end)
                .filter(|&index| !self.is_withheld(lesson, index))
                .count()
        };
        Some((count(index + 1), count(lesson.steps.len())))
    }

    fn is_withheld(&self, lesson: &Lesson, index: usize) -> bool {
        matches!(lesson.steps[index].role, Role::Answer) && self.withholds_solutions(lesson)
    }

    /// Opens the current step of the variant that `identifier` selects.
    pub fn set_student(&mut self, identifier: &str) {
        if let Some((lesson, index)) = self.player.position.clone() {
            let lesson = lesson.create_variant(identifier);
            self.show_step(lesson.clone(), self.avoid_withheld_step(&lesson, index));
        }
    }

    /// Replaces the index of a withheld solution with that of its question.
    pub(super) fn avoid_withheld_step(&self, lesson: &Lesson, index: usize) -> usize {
        index - usize::from(self.is_withheld(lesson, index))
    }

    /// Grades `response` to the current step. Returns `false`, with an alert, if it cannot be accepted.
    pub fn submit_response(&mut self, response: Response) -> bool {
        let is_anonymous = self.withholds_feedback()
            && self
                .player
                .position
                .as_ref()
                .is_some_and(|position| position.0.student.is_empty());
        let error = match &response {
            _ if is_anonymous => {
                Some("Enter your student identifier first, because it sets your numbers.".into())
            }
            Response::Number(_)
                if self
                    .step()
                    .is_some_and(|step| step.has_changed_givens(&self.scenario)) =>
            {
                Some(crate::lessons::CHANGED_GIVENS_MESSAGE.into())
            }
            Response::Number(text) if crate::lessons::parse_typed_number(text).is_none() => {
                Some(format!(
                    "“{}” is not a number. Type one such as 0.25 or 25%.",
                    crate::text::truncate_text(text)
                ))
            }
            _ => None,
        };
        self.messages.report_errors(
            error
                .clone()
                .map(crate::scenario::InputError::Other)
                .as_slice(),
        );
        self.player.feedback = self
            .step()
            .filter(|_| error.is_none())
            .and_then(|step| step.grade_response(&response));
        self.player.response = Some(response);
        error.is_none()
    }

    /// Whether the step's controls have changed since its goal was last checked.
    pub fn has_unchecked_answer(&self) -> bool {
        self.step().is_some_and(|step| {
            self.player.feedback.is_none()
                && step
                    .question()
                    .is_some_and(|question| !question.goal.is_empty())
                && !step
                    .start
                    .is_equal_on(&self.scenario, &|param| step.has_control(param.key))
        })
    }

    /// Grades the current scenario against the step's goal.
    pub fn check_answer(&mut self) {
        let Some(step) = self
            .step()
            .filter(|_| self.messages.rejected_entry.is_none())
        else {
            return;
        };
        if step.has_changed_givens(&self.scenario) {
            (self.player.feedback, self.player.response) = (
                step.grade_answer(&PanelOutput::default(), &self.scenario),
                None,
            );
        } else {
            let is_control = |param: &crate::scenario::Param| {
                step.has_control(param.key) || param.column.is_some() && step.has_column_control()
            };
            self.submit_response(Response::Settings(
                self.scenario.encode_selected(&is_control),
            ));
        }
    }

    /// Whether the derivation, the collapsible tables, the warnings and the report are displayed.
    /// Only a lesson hides these along with the answer.
    pub fn shows_details(&self) -> bool {
        self.player.position.is_none() || !self.is_answer_hidden()
    }

    /// A step can suppress warnings that its lesson has not yet introduced.
    pub fn shows_warnings(&self) -> bool {
        self.shows_details() && self.step().is_none_or(|step| step.shows_warnings)
    }
}
