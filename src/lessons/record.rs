//! A student's answers and progress in one lesson, and the answer sheet for submission.

use serde::{Deserialize, Serialize};

use super::{CUSTOM_LESSON_KEY, Feedback, Lesson, Role, Step};
use crate::text::escape_html;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgressRecord {
    /// The name of the step that was last open.
    #[serde(rename = "place")]
    last_step_name: String,
    answers: Vec<Answer>,
    /// The steps whose solutions have been opened.
    revealed: Vec<String>,
    /// An assignment's latest response to each question, by step name.
    #[serde(default)]
    pub responses: std::collections::BTreeMap<String, super::Response>,
    #[serde(default)]
    pub is_handed_in: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Answer {
    /// The question's key; see [`get_question_key`].
    step: String,
    /// The question as displayed, with its placeholders filled.
    question: String,
    first: String,
    was_right: bool,
    /// The number of attempts, up to and including the first correct one.
    tries: u32,
    /// The first correct answer.
    solution: Option<String>,
    /// Whether the solution was revealed before the last counted attempt.
    was_revealed: bool,
}

/// Returns the key of the question `step` in a record. Lessons with the same title share a record,
/// so the key of a question in a custom lesson includes its fingerprint.
fn get_question_key(lesson: &Lesson, step: &Step) -> String {
    match step.question().filter(|_| lesson.key == CUSTOM_LESSON_KEY) {
        Some(question) => format!("{}#{:x}", step.name, question.fingerprint),
        None => step.name.clone(),
    }
}

impl Answer {
    /// Renders this answer's HTML table row, from after the step's title.
    fn render_cells(&self) -> String {
        let outcome = match &self.solution {
            _ if self.was_right => "(right)".into(),
            Some(solution) => format!("(wrong), then {} (right)", escape_html(solution)),
            None => "(wrong), not solved".into(),
        };
        let revealed_note = if self.was_revealed {
            ", after seeing the solution"
        } else {
            ""
        };
        format!(
            "<br>{}<td>{} {outcome}{revealed_note}<td>{}",
            escape_html(&self.question),
            escape_html(&self.first),
            self.tries
        )
    }
}

impl ProgressRecord {
    /// Returns the storage key of the record of `lesson`. Editing a step changes it only for an assignment.
    pub fn key(lesson: &Lesson) -> String {
        let identity = match (lesson.is_assignment, lesson.key == CUSTOM_LESSON_KEY) {
            (true, _) => lesson.compute_fingerprint(),
            (_, true) => lesson.title.clone(),
            _ => String::new(),
        };
        format!(
            "{}{identity}{}",
            Self::create_key_prefix(lesson.key),
            lesson.get_student_suffix()
        )
    }

    fn create_key_prefix(lesson_key: &str) -> String {
        format!("borrowing-lab answers {lesson_key} ")
    }

    /// Creates the first record of `lesson`, with the answers to its steps that were once in another lesson.
    /// `load_text` reads the record under a storage key.
    pub fn from_moved_steps(lesson: &Lesson, load_text: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut record = Self::default();
        for [old_lesson, name, ..] in crate::migrations::lesson_steps::list_moved_steps()
            .filter(|row| row[2] == lesson.key && row[0] != lesson.key)
        {
            let old: Self = load_text(&Self::create_key_prefix(old_lesson))
                .and_then(|text| serde_json::from_str(&text).ok())
                .unwrap_or_default();
            record
                .answers
                .extend(old.answers.into_iter().filter(|answer| answer.step == name));
            record
                .revealed
                .extend(old.revealed.into_iter().filter(|step| step == name));
        }
        record
    }

    pub fn create_submission(&self, lesson: &Lesson) -> super::Submission {
        super::Submission::new(lesson, self.responses.clone())
    }

    /// Renders an assignment's responses as HTML, with their marks once it has been handed in.
    pub fn render_assignment(&self, lesson: &Lesson) -> String {
        let mut html = format!(
            "<h2>{}</h2><table><tr><th scope=col>Question<th scope=col>Your answer<th scope=col>Mark",
            escape_html(&lesson.title)
        );
        for step in lesson.list_graded_steps() {
            let grade = self
                .responses
                .get(&step.name)
                .and_then(|response| step.grade_response(response));
            let mark = match (
                self.is_handed_in,
                grade.as_ref().is_some_and(|grade| grade.is_right),
            ) {
                (false, _) => "Withheld",
                (true, true) => "Right",
                (true, false) => "Wrong",
            };
            html += &format!(
                "<tr><td>{}<td>{}<td>{mark}",
                escape_html(&step.title),
                escape_html(grade.as_ref().map_or("Not answered", |grade| &grade.answer))
            );
        }
        html + "</table>"
            + if self.responses.is_empty() {
                "<p>Each identifier has its own numbers and answers. If you answered under another one, enter that again.</p>"
            } else {
                ""
            }
    }

    /// Parses the stored record of `lesson`. Version 0.2.0 stored no fingerprints, so one of its
    /// answers is attached to the question of that name only if that question could have given it.
    pub fn from_text(text: &str, lesson: &Lesson) -> Self {
        let mut record: Self = serde_json::from_str(text).unwrap_or_default();
        for (step, question) in lesson
            .steps
            .iter()
            .filter_map(|step| Some((step, step.question()?)))
        {
            let is_consistent = |answer: &Answer| {
                question.choices.is_empty()
                    || question.choices.iter().any(|choice| {
                        choice.text == answer.first && choice.is_right == answer.was_right
                    })
            };
            let key = get_question_key(lesson, step);
            record
                .answers
                .iter_mut()
                .filter(|answer| answer.step == step.name && is_consistent(answer))
                .for_each(|answer| answer.step = key.clone());
            record
                .revealed
                .iter_mut()
                .filter(|name| **name == step.name)
                .for_each(|name| *name = key.clone());
        }
        record
    }

    /// Removes the answers to `lesson`, and keeps those to any other lesson with its title.
    pub fn clear(&mut self, lesson: &Lesson) {
        let keys: Vec<String> = lesson
            .steps
            .iter()
            .map(|step| get_question_key(lesson, step))
            .collect();
        self.answers.retain(|answer| !keys.contains(&answer.step));
        self.revealed.retain(|key| !keys.contains(key));
        self.last_step_name.clear();
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Records a visit to the step at `index`. The first step does not overwrite the saved
    /// position.
    pub fn record_visit(&mut self, lesson: &Lesson, index: usize) {
        let Some(previous_key) = index
            .checked_sub(1)
            .map(|index| get_question_key(lesson, &lesson.steps[index]))
        else {
            return;
        };
        self.last_step_name = lesson.steps[index].name.clone();
        if matches!(lesson.steps[index].role, Role::Answer)
            && !self.revealed.contains(&previous_key)
        {
            self.revealed.push(previous_key);
        }
    }

    /// Returns the index of the step to resume from.
    pub fn find_step_index(&self, lesson: &Lesson) -> Option<usize> {
        lesson.find_step_index(&self.last_step_name)
    }

    pub fn has_answers(&self, lesson: &Lesson) -> bool {
        lesson
            .steps
            .iter()
            .any(|step| self.find_answer(lesson, step).is_some())
    }

    fn find_answer(&self, lesson: &Lesson, step: &Step) -> Option<&Answer> {
        let key = get_question_key(lesson, step);
        self.answers.iter().find(|answer| answer.step == key)
    }

    /// Returns the student's first correct answer to `step`.
    pub fn find_solution(&self, lesson: &Lesson, step: &Step) -> Option<&str> {
        self.find_answer(lesson, step)?.solution.as_deref()
    }

    pub fn record_attempt(
        &mut self,
        lesson: &Lesson,
        step: &Step,
        question: &str,
        Feedback {
            answer, is_right, ..
        }: &Feedback,
    ) {
        let solution = is_right.then(|| answer.clone());
        let key = get_question_key(lesson, step);
        let was_revealed = self.revealed.contains(&key);
        match self
            .answers
            .iter_mut()
            .find(|recorded| recorded.step == key)
        {
            Some(recorded) if recorded.solution.is_some() => {}
            Some(recorded) => {
                recorded.tries = recorded.tries.saturating_add(1);
                (recorded.solution, recorded.was_revealed) = (solution, was_revealed);
            }
            None => self.answers.push(Answer {
                step: key,
                question: question.into(),
                first: answer.clone(),
                was_right: *is_right,
                tries: 1,
                solution,
                was_revealed,
            }),
        }
    }

    /// Renders the answer sheet as HTML, with all text escaped.
    pub fn render_sheet(&self, lesson: &Lesson, student: &str) -> String {
        let graded_steps: Vec<&Step> = lesson.list_graded_steps().collect();
        let solved = graded_steps
            .iter()
            .filter_map(|step| self.find_answer(lesson, step))
            .filter(|answer| answer.solution.is_some() && !answer.was_revealed);
        let mut html = format!(
            "<h2>{}</h2><p>Student: {}</p><p>Solved before seeing the solution: {} of {}</p>",
            escape_html(&lesson.title),
            escape_html(if student.is_empty() {
                "not named"
            } else {
                student
            }),
            solved.count(),
            graded_steps.len()
        );
        html += "<table><tr><th scope=col>Question<th scope=col>First answer<th scope=col>Tries";
        for step in graded_steps {
            let cells = self
                .find_answer(lesson, step)
                .map_or("<td>Not answered<td>0".into(), Answer::render_cells);
            html += &format!("<tr><td><b>{}</b>{cells}", escape_html(&step.title));
        }
        html + "</table>"
    }
}
