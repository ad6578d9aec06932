//! Opening a lesson, from a link or from a file.

use std::rc::Rc;

use super::AppState;
use crate::lessons::{BUILT_IN, CUSTOM_LESSON_KEY, Lesson};
use crate::migrations;
use crate::migrations::lesson_steps::{self, LegacyStep};
use crate::panel::page::Page;
use crate::scenario::param::ParamGroup;
use crate::scenario::{InputError, decode, encode};
use crate::screens::find_by_key;
use crate::text::truncate_text;

/// Returns the built-in lesson called `name`. If there is none, adds an error and returns the one
/// whose key shares the longest prefix with `name`.
fn find_built_in(name: &str, errors: &mut Vec<InputError>) -> Rc<Lesson> {
    errors.extend(find_by_key("lesson", BUILT_IN, |lesson| lesson.0, name).err());
    let similarity = |index: &usize| {
        let key = BUILT_IN[*index].0;
        (
            key == name,
            key.bytes()
                .zip(name.bytes())
                .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
                .count(),
        )
    };
    Lesson::built_in(
        (0..BUILT_IN.len())
            .rev()
            .max_by_key(similarity)
            .unwrap_or(0),
    )
}

/// Resolves `step` as a name, or as a one-based number in a lesson with no legacy step numbers.
fn resolve_step_index(lesson: &Lesson, step: &str, errors: &mut Vec<InputError>) -> usize {
    let (step_count, number) = (lesson.steps.len(), step.parse::<usize>().unwrap_or(0));
    lesson.find_step_index(step).unwrap_or_else(|| {
        if !(1..=step_count).contains(&number) {
            errors.push(InputError::Other(format!(
                "This lesson has no step “{}”.",
                truncate_text(step)
            )));
        }
        number.clamp(1, step_count) - 1
    })
}

fn list_lesson_errors(lesson: &Lesson) -> impl Iterator<Item = InputError> {
    lesson
        .errors
        .iter()
        .map(|error| InputError::Other(error.to_string()))
}

impl AppState {
    pub(super) fn show_step(&mut self, lesson: Rc<Lesson>, index: usize) {
        let mut scenario = lesson.steps[index].start.clone();
        scenario.copy(&self.scenario, &[Page::view.name]);
        self.enter_screen(lesson.steps[index].screen, scenario, Some((lesson, index)));
        self.navigation.is_first_visit = false;
    }

    /// Validates every step of the draft, or else of the open lesson, and reports all errors with
    /// their line numbers.
    pub fn report_lesson_errors(&mut self) {
        let lesson = self.editor.as_ref().map(|editor| &editor.lesson).or(self
            .player
            .position
            .as_ref()
            .map(|current| &current.0));
        let errors = lesson
            .map(|lesson| lesson.check_all_steps())
            .unwrap_or_default();
        self.messages.alert = errors
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" ");
    }

    /// Opens a lesson's Markdown at its first step.
    pub(super) fn import_lesson(&mut self, text: &str) {
        if self.editor.is_some() {
            return self.messages.report_errors(&[InputError::Other(
                "Close the editor before you open another lesson.".into(),
            )]);
        }
        match Lesson::own(text, None) {
            Ok(lesson) => {
                self.show_step(lesson, 0);
                self.report_lesson_errors();
            }
            Err(error) => self.messages.report_errors(&[error]),
        }
    }

    pub(super) fn open_lesson(&mut self, name: &str, query: &str, errors: &mut Vec<InputError>) {
        let pairs = decode(query);
        let mut get_query_value = |key: &'static str| {
            let mut values = pairs
                .iter()
                .filter(|pair| pair.0 == key)
                .map(|pair| pair.1.as_str());
            values
                .next()
                .inspect(|_| errors.extend(values.next().map(|_| InputError::Repeated(key))))
        };
        let [step, text, student] = ["step", "text", "student"].map(&mut get_query_value);
        if get_query_value(Page::example.name).is_some() {
            errors.push(InputError::Other(
                "A lesson’s link takes no example, as its step has one.".into(),
            ));
        }
        let changes = pairs
            .iter()
            .filter(|pair| !["step", "text", "student", Page::example.name].contains(&&*pair.0));
        let changes = encode(
            &changes
                .map(|(key, value)| (key.as_str(), value.as_str().into()))
                .collect::<Vec<_>>(),
        );
        let legacy_step = lesson_steps::list_legacy_steps()
            .find(|legacy_step| legacy_step.lesson == name && Some(legacy_step.number) == step);
        let (name, step) = legacy_step.as_ref().map_or((name, step), |legacy_step| {
            (legacy_step.now.0, Some(legacy_step.now.1))
        });
        let moved_step = step.and_then(|step| lesson_steps::find_moved_step(name, step));
        let (name, step) =
            moved_step.map_or((name, step), |(lesson, step, _)| (lesson, Some(step)));
        let lesson = if name == CUSTOM_LESSON_KEY {
            let text = text.ok_or(InputError::Other(
                "This link has lost its lesson’s text. Ask for the whole link, or for the file."
                    .into(),
            ));
            match text.and_then(|text| {
                Lesson::own(
                    text,
                    self.player.position.as_ref().map(|current| &*current.0),
                )
            }) {
                Ok(lesson) => lesson,
                Err(error) => return errors.push(error),
            }
        } else {
            find_built_in(name, errors)
        };
        let lesson = lesson.create_variant(student.unwrap_or_default());
        errors.extend(list_lesson_errors(&lesson).filter(|_| self.editor.is_none()));
        let index = step.map_or(0, |step| resolve_step_index(&lesson, step, errors));
        let is_moved_answer =
            moved_step.is_some_and(|moved| moved.2) && lesson.steps[index].question().is_some();
        let index = self.avoid_withheld_step(&lesson, index + usize::from(is_moved_answer));
        if legacy_step.is_some_and(|legacy_step| {
            self.open_legacy_step(&legacy_step, &lesson.steps[index].start, &changes, errors)
        }) {
            return;
        }
        let screen = lesson.steps[index].screen;
        let (scenario, link_errors) =
            migrations::apply_link(screen, lesson.steps[index].start.clone(), &changes);
        errors.extend(link_errors);
        self.enter_screen(screen, scenario, Some((lesson, index)));
    }

    /// Opens the scenario of a link that applies `changes` to a since rewritten step, on that
    /// scenario's screen. Returns `false` if the caller should open the successor step instead.
    fn open_legacy_step(
        &mut self,
        legacy_step: &LegacyStep,
        successor: &crate::scenario::Scenario,
        changes: &str,
        errors: &mut Vec<InputError>,
    ) -> bool {
        let Ok((screen, start)) = legacy_step.open_scenario() else {
            return false;
        };
        let (saved, link_errors) = migrations::apply_link(screen, start.clone(), changes);
        let is_unmodified = saved.is_equal_on(&start, &|param| param.key != Page::view.name);
        if is_unmodified
            || start.is_equal_on(successor, &|param| {
                param.group != ParamGroup::Display || param.key == Page::panel.name
            })
        {
            return false;
        }
        errors.extend(link_errors);
        self.enter_screen(screen, saved, None);
        self.messages.notice =
            "That step has since been rewritten, so here is the state that the link saved.".into();
        true
    }
}
