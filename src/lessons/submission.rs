//! The file that a student hands in. It holds raw responses and no marks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Lesson, Response};

const FORMAT: &str = "borrowing-lab-submission";
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Submission {
    format: String,
    version: u32,
    /// The assignment's title.
    pub assignment: String,
    /// See [`Lesson::compute_fingerprint`].
    pub fingerprint: String,
    pub student: String,
    /// The responses by step name.
    pub responses: BTreeMap<String, Response>,
}

impl Submission {
    pub fn new(lesson: &Lesson, responses: BTreeMap<String, Response>) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            assignment: lesson.title.clone(),
            fingerprint: lesson.compute_fingerprint(),
            student: lesson.student.to_string(),
            responses,
        }
    }

    /// Whether `text` is meant as a submission, even if it is damaged.
    pub fn has_marker(text: &str) -> bool {
        text.trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with('{')
            && text.contains(FORMAT)
    }

    /// The error is the reason why the file cannot be marked.
    pub fn from_json(text: &str) -> Result<Self, &'static str> {
        let mut submission: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| "It is damaged, or is not a student’s file.")?;
        submission.student = super::normalise_identifier(&submission.student);
        match () {
            _ if submission.format != FORMAT => Err("It is not a student’s file."),
            _ if submission.version != VERSION => {
                Err("It was saved by a later version of Borrowing Lab.")
            }
            _ if submission.student.is_empty() => Err("It has no student identifier."),
            _ => Ok(submission),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }

    pub fn create_file_name(&self) -> String {
        let student: String = self
            .student
            .chars()
            .map(|character| {
                if character.is_alphanumeric() {
                    character
                } else {
                    '-'
                }
            })
            .take(60)
            .collect();
        format!(
            "{}-{}.json",
            student.trim_start_matches('-'),
            super::slugify(&self.assignment)
        )
    }
}
