//! Marks a class's submissions from their raw responses.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Feedback, Lesson, Submission};
use crate::panel::Markup;
use crate::scenario::InputError;

/// The number of wrong answers that are listed for each question.
const MAX_LISTED_WRONG_ANSWERS: usize = 3;

/// A file's name and text.
pub type NamedFile = (String, String);

struct MarkedSubmission {
    student: String,
    file_name: String,
    /// `None` for a question without a valid response.
    grades: Vec<Option<Feedback>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassResults {
    pub title: String,
    /// A heading row, and then one row for each submission, in order of identifier.
    pub marks: Vec<Vec<String>>,
    /// A heading row, and then each question's number of correct answers and its common wrong ones.
    pub questions: Vec<Vec<String>>,
    /// Each file that needs attention, with the reason.
    pub problems: Vec<[String; 2]>,
}

/// Marks `files` against whichever of `lessons` most of them were written for.
pub fn mark_class(
    lessons: Vec<Rc<Lesson>>,
    files: &[NamedFile],
) -> Result<ClassResults, InputError> {
    let submissions: Vec<_> = files
        .iter()
        .map(|file| Submission::from_json(&file.1))
        .collect();
    let count_matches = |lesson: &Rc<Lesson>| {
        let fingerprint = lesson.compute_fingerprint();
        submissions
            .iter()
            .flatten()
            .filter(|submission| submission.fingerprint == fingerprint)
            .count()
    };
    let lesson = lessons
        .into_iter()
        .rev()
        .max_by_key(count_matches)
        .filter(|lesson| count_matches(lesson) > 0);
    let mut results = ClassResults {
        title: lesson
            .as_ref()
            .map_or(String::new(), |lesson| lesson.title.clone()),
        ..ClassResults::default()
    };
    let (fingerprint, mut marked) = (
        lesson.as_ref().map(|lesson| lesson.compute_fingerprint()),
        Vec::new(),
    );
    for (index, ((file_name, _), submission)) in files.iter().zip(submissions).enumerate() {
        crate::monitor::report_progress(index as f64 / files.len() as f64)?;
        match (submission, &lesson) {
            (Ok(submission), Some(lesson)) if Some(&submission.fingerprint) == fingerprint.as_ref() => {
                let variant = lesson.create_variant(&submission.student);
                let grades = variant.list_graded_steps().map(|step| step.grade_response(submission.responses.get(&step.name)?)).collect();
                marked.push(MarkedSubmission { student: submission.student, file_name: file_name.clone(), grades });
            }
            (Ok(submission), _) => results.problems.push([
                file_name.clone(),
                format!("It is for another assignment, or another version of “{}”. Open that one to mark it.", crate::text::truncate_text(&submission.assignment)),
            ]),
            (Err(reason), _) => results.problems.push([file_name.clone(), reason.into()]),
        }
    }
    marked.sort_by(|a, b| a.student.cmp(&b.student));
    if let Some(lesson) = lesson {
        let titles: Vec<String> = lesson
            .list_graded_steps()
            .map(|step| step.title.to_string())
            .collect();
        results.tabulate_marks(&titles, &marked);
        results.tabulate_questions(&titles, &marked);
    }
    Ok(results)
}

impl ClassResults {
    fn tabulate_marks(&mut self, titles: &[String], marked: &[MarkedSubmission]) {
        self.marks.push(
            [
                &["Student".into(), "Total".into()],
                titles,
                &["File".into(), "Note".into()],
            ]
            .concat(),
        );
        for submissions in marked.chunk_by(|a, b| a.student == b.student) {
            let note = if submissions.len() > 1 {
                format!(
                    "Duplicate: {} files have this identifier. Each has its own row.",
                    submissions.len()
                )
            } else {
                String::new()
            };
            for MarkedSubmission {
                student,
                file_name,
                grades,
            } in submissions
            {
                let total = grades
                    .iter()
                    .flatten()
                    .filter(|grade| grade.is_right)
                    .count();
                let marks: Vec<String> = grades
                    .iter()
                    .map(|grade| {
                        grade
                            .as_ref()
                            .map_or(String::new(), |grade| u8::from(grade.is_right).to_string())
                    })
                    .collect();
                self.marks.push(
                    [
                        vec![student.clone(), total.to_string()],
                        marks,
                        vec![file_name.clone(), note.clone()],
                    ]
                    .concat(),
                );
                self.problems
                    .extend((!note.is_empty()).then(|| [file_name.clone(), note.clone()]));
            }
        }
    }

    fn tabulate_questions(&mut self, titles: &[String], marked: &[MarkedSubmission]) {
        self.questions.push(
            ["Question", "Right", "Answered", "Common wrong answers"]
                .map(String::from)
                .into(),
        );
        for (index, title) in titles.iter().enumerate() {
            let grades = || {
                marked
                    .iter()
                    .filter_map(|submission| submission.grades[index].as_ref())
            };
            let mut counts = BTreeMap::<&str, usize>::new();
            grades()
                .filter(|grade| !grade.is_right)
                .for_each(|grade| *counts.entry(&grade.answer).or_default() += 1);
            let mut counts: Vec<_> = counts.into_iter().collect();
            counts.sort_by_key(|entry| std::cmp::Reverse(entry.1));
            let wrong_answers: Vec<String> = counts
                .iter()
                .take(MAX_LISTED_WRONG_ANSWERS)
                .map(|(answer, count)| format!("{} ({count})", crate::text::truncate_text(answer)))
                .collect();
            self.questions.push(vec![
                title.clone(),
                grades().filter(|grade| grade.is_right).count().to_string(),
                grades().count().to_string(),
                wrong_answers.join("; "),
            ]);
        }
    }

    /// The gradebook's rows. Files that could not be marked follow the students, so that none is dropped silently.
    pub fn list_gradebook_rows(&self) -> Vec<Vec<String>> {
        let column_count = self.marks.first().map_or(2, Vec::len);
        let unmarked = self
            .problems
            .iter()
            .filter(|problem| !self.marks.iter().any(|row| row.ends_with(*problem)));
        let mut rows = self.marks.clone();
        rows.extend(
            unmarked.map(|problem| [&vec![String::new(); column_count - 2][..], problem].concat()),
        );
        rows
    }

    pub fn render_html(&self) -> String {
        let mut page = Markup::default();
        let mut push_table = |heading: &'static str, rows: Vec<&[String]>| {
            if rows.len() > 1 {
                page.push_html("<h3>")
                    .push_html(heading)
                    .push_html("</h3><table tabindex=0>");
                for (index, row) in rows.into_iter().enumerate() {
                    page.push_html("<tr>");
                    row.iter().for_each(|cell| {
                        _ = page
                            .push_html(if index == 0 { "<th scope=col>" } else { "<td>" })
                            .push_text(cell)
                    });
                }
                page.push_html("</table>");
            }
        };
        let problem_heading = ["File", "Reason"].map(String::from);
        push_table(
            "Files that need attention",
            [&problem_heading]
                .into_iter()
                .chain(&self.problems)
                .map(|row| &row[..])
                .collect(),
        );
        push_table(
            "Questions",
            self.questions.iter().map(Vec::as_slice).collect(),
        );
        push_table(
            "Marks",
            self.marks.iter().map(|row| &row[..row.len() - 2]).collect(),
        );
        page.to_html()
    }
}
