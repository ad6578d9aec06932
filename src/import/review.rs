//! What a parser has to tell or ask the user.

use serde::{Deserialize, Serialize};

use std::cell::RefCell;

use super::Result;
use super::heading::quote;
use crate::scenario::{InputError, number};

/// Further errors of one kind in one column are only counted.
const MAX_SIMILAR_ERRORS: usize = 3;
const MAX_PREVIEW_LINES: usize = 6;

/// The user's answers, as (question key, answer). The latest comes first.
pub type Answers = [(String, String)];

/// An interpretation that the user can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub key: String,
    pub label: String,
    /// If there are none, the answer is a number.
    pub options: Vec<String>,
    /// The user's answer, or else the best guess. It is empty if there is neither.
    pub answer: String,
}

#[derive(Default)]
pub struct Review {
    answers: Vec<(String, String)>,
    questions: RefCell<Vec<Question>>,
    assumptions: RefCell<Vec<String>>,
    notes: RefCell<Vec<String>>,
    preview: RefCell<Vec<String>>,
    /// Each error, with the number of similar ones that follow it.
    errors: RefCell<Vec<(InputError, usize)>>,
}

impl Review {
    pub fn new(answers: &Answers) -> Self {
        Self {
            answers: answers.into(),
            ..Self::default()
        }
    }

    pub fn questions(&self) -> Vec<Question> {
        self.questions.borrow().clone()
    }

    /// The guesses that the user must confirm before the result is used.
    pub fn assumptions(&self) -> Vec<String> {
        self.assumptions.borrow().clone()
    }

    /// The first rows as interpreted values.
    pub fn preview(&self) -> Vec<String> {
        self.preview.borrow().clone()
    }

    pub fn notes(&self) -> String {
        self.notes.borrow().join(" ")
    }

    pub fn add_note(&self, note: String) {
        self.notes
            .borrow_mut()
            .extend((!note.is_empty()).then_some(note));
    }

    pub fn prepend_note(&self, note: String) {
        self.notes.borrow_mut().insert(0, note);
    }

    pub(super) fn add_assumption(&self, assumption: String) {
        self.assumptions.borrow_mut().push(assumption);
    }

    pub(super) fn set_preview(&self, lines: impl Iterator<Item = String>) {
        self.preview
            .replace(lines.take(MAX_PREVIEW_LINES).collect());
    }

    pub(super) fn find_answer(&self, key: &str) -> Option<&str> {
        self.answers
            .iter()
            .find(|answer| answer.0 == key)
            .map(|answer| answer.1.as_str())
    }

    /// Returns the index of the option that the user chose, or else `guess`. With a `doubt`, the
    /// guess is an assumption that the user must confirm.
    pub(super) fn choose(
        &self,
        key: &str,
        label: String,
        options: &[&str],
        guess: usize,
        doubt: Option<String>,
    ) -> usize {
        let chosen = self
            .find_answer(key)
            .and_then(|answer| options.iter().position(|option| *option == answer));
        if let (None, Some(doubt)) = (chosen, doubt) {
            self.add_assumption(doubt);
        }
        let index = chosen.unwrap_or(guess);
        let options: Vec<String> = options.iter().map(|option| option.to_string()).collect();
        self.questions.borrow_mut().push(Question {
            key: key.into(),
            label,
            answer: options[index].clone(),
            options,
        });
        index
    }

    /// Returns a positive number that only the user can give, or an error that says `reason`.
    pub fn ask_number(&self, key: &str, label: &str, reason: &str) -> Result<f64> {
        let answer = self.find_answer(key).unwrap_or_default().trim();
        self.questions.borrow_mut().push(Question {
            key: key.into(),
            label: label.into(),
            options: Vec::new(),
            answer: answer.into(),
        });
        number::parse(answer)
            .ok()
            .filter(|&value| value > 0.0)
            .ok_or_else(|| {
                InputError::Other(if answer.is_empty() {
                    reason.into()
                } else {
                    format!("{label}: {} must be a number above 0.", quote(answer))
                })
            })
    }

    /// Records an error and lets parsing continue, so that the user can correct a file in one pass.
    pub fn add_error(&self, error: InputError) {
        // Errors of one kind differ only in the cell that they quote.
        let is_similar = |other: &InputError| match (other, &error) {
            (
                InputError::Cell { column, cause, .. },
                InputError::Cell {
                    column: new_column,
                    cause: new_cause,
                    ..
                },
            ) => column == new_column && cause.rsplit('”').next() == new_cause.rsplit('”').next(),
            _ => *other == error,
        };
        let mut errors = self.errors.borrow_mut();
        let mut similar: Vec<_> = errors
            .iter_mut()
            .filter(|entry| is_similar(&entry.0))
            .collect();
        let is_full = similar.len() >= MAX_SIMILAR_ERRORS;
        match &mut similar[..] {
            listed if listed.iter().any(|entry| entry.0 == error) => {}
            [.., last] if is_full => last.1 += 1,
            _ => errors.push((error, 0)),
        }
    }

    /// Returns the value, or records the error and returns `None`.
    pub fn collect_error<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add_error(error)).ok()
    }

    /// Returns all the errors recorded so far as one.
    pub fn check_errors(&self) -> Result<()> {
        let mut errors = Vec::new();
        for (error, similar_count) in self.errors.take() {
            errors.push(error);
            errors.extend((similar_count > 0).then(|| {
                InputError::Other(format!("Rows with the same fault: {similar_count} more."))
            }));
        }
        if errors.len() > 1 {
            Err(InputError::Several(errors))
        } else {
            errors.pop().map_or(Ok(()), Err)
        }
    }
}
