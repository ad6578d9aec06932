//! Built-in and custom lessons: their shared format, its parser, and the grading of questions.

mod buffer;
mod marking;
mod parse;
mod record;
mod response;
mod section;
mod step;
mod structure;
mod submission;
mod validation;
mod variant;

use std::cell::OnceCell;
use std::rc::Rc;

pub use buffer::LessonBuffer;
pub use marking::{ClassResults, NamedFile, mark_class};
pub use parse::{LessonParseError, find_title, is_lesson, slugify};
pub use record::ProgressRecord;
pub use response::{Response, parse_typed_number};
pub use step::{
    CHANGED_GIVENS_MESSAGE, Choice, Feedback, Question, Role, Step, evaluate_condition,
};
pub use submission::Submission;
pub use validation::find_name_errors;
pub use variant::normalise_identifier;

/// The link key and the Markdown of each file in `content/lessons`.
pub static BUILT_IN: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/lessons.rs"));
/// The link key of every custom lesson. Such a link contains the lesson's full text.
pub const CUSTOM_LESSON_KEY: &str = "own";

pub struct Lesson {
    pub key: &'static str,
    pub source: Rc<str>,
    pub title: String,
    pub summary: String,
    /// Whether marks and solutions are withheld until the student hands in.
    pub is_assignment: bool,
    /// The normalised identifier whose variant this is. If it is empty, the steps have their author's values.
    pub student: Rc<str>,
    /// Never empty.
    pub steps: Vec<Step>,
    pub errors: Vec<LessonParseError>,
    /// Each step's first line and its parsed section, so that an edit parses only what it changed.
    sections: Vec<(usize, Rc<section::Section>)>,
}

impl Lesson {
    /// Returns the built-in lesson at `index` in [`BUILT_IN`], parsing it on first use.
    pub fn built_in(index: usize) -> Rc<Self> {
        thread_local! {
            static PARSED_LESSONS: Vec<OnceCell<Rc<Lesson>>> = vec![OnceCell::new(); BUILT_IN.len()];
        }
        let (key, text) = BUILT_IN[index];
        PARSED_LESSONS.with(|lessons| {
            lessons[index]
                .get_or_init(|| Rc::new(parse::parse_lesson(key, text, "", None)))
                .clone()
        })
    }

    pub fn list_built_in() -> impl Iterator<Item = Rc<Self>> {
        (0..BUILT_IN.len()).map(Self::built_in)
    }

    /// Parses a custom lesson, reusing unchanged sections of `previous`, its version before an
    /// edit.
    pub fn own(
        text: &str,
        previous: Option<&Self>,
    ) -> Result<Rc<Self>, crate::scenario::InputError> {
        parse::check_limits(text)?;
        Ok(Rc::new(parse::parse_lesson(
            CUSTOM_LESSON_KEY,
            text,
            "",
            previous,
        )))
    }

    /// Whether a student's identifier affects this lesson.
    pub fn uses_identifier(&self) -> bool {
        self.is_assignment || self.steps.iter().any(|step| step.is_varied)
    }

    /// Returns this lesson with the values that `identifier` selects.
    pub fn create_variant(self: &Rc<Self>, identifier: &str) -> Rc<Self> {
        let student = normalise_identifier(identifier);
        if *self.student == student || !self.uses_identifier() {
            return self.clone();
        }
        Rc::new(parse::parse_lesson(
            self.key,
            &self.source,
            &student,
            Some(self),
        ))
    }

    pub fn list_graded_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .filter(|step| step.question().is_some_and(|question| question.is_graded()))
    }

    /// A hash of the title and the graded questions. Editing a solution or a note does not change it.
    pub fn compute_fingerprint(&self) -> String {
        let questions = self
            .list_graded_steps()
            .filter_map(|step| Some(format!("{}#{:x}", step.name, step.question()?.fingerprint)));
        let mut hasher = fnv::FnvHasher::default();
        std::hash::Hasher::write(
            &mut hasher,
            [self.title.clone(), questions.collect()]
                .concat()
                .as_bytes(),
        );
        format!("{:016x}", std::hash::Hasher::finish(&hasher))
    }

    /// The planned minutes of the first `step_count` steps.
    pub fn sum_minutes(&self, step_count: usize) -> f64 {
        self.steps
            .iter()
            .take(step_count)
            .fold(0.0, |sum, step| sum + step.minutes)
    }

    /// Returns the link to the initial state of the step at `index`.
    pub fn link(&self, index: usize) -> String {
        format!("#/lesson/{}?step={}", self.key, self.steps[index].name)
    }

    /// Returns the suffix that a link to this lesson requires: any identifier, and the text of a custom lesson.
    pub fn get_link_suffix(&self) -> String {
        let text = if self.key == CUSTOM_LESSON_KEY {
            [
                "&",
                &crate::scenario::encode(&[("text", self.source.clone())]),
            ]
            .concat()
        } else {
            String::new()
        };
        self.get_student_suffix() + &text
    }

    pub fn get_student_suffix(&self) -> String {
        if self.student.is_empty() {
            String::new()
        } else {
            [
                "&",
                &crate::scenario::encode(&[("student", self.student.clone())]),
            ]
            .concat()
        }
    }

    pub fn find_step_index(&self, name: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.name == name)
    }

    /// Returns the answer step of a question, or the question step of an answer.
    pub fn find_paired_step(&self, index: usize) -> Option<&Step> {
        match self.steps[index].role {
            Role::Statement => None,
            Role::Question(_) => self.steps.get(index + 1),
            Role::Answer => self.steps.get(index - 1),
        }
    }
}
