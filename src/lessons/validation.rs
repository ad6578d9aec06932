//! Validates the names in a lesson's text and goals against the panel outputs of its steps.

use super::section::Section;
use super::{Lesson, LessonParseError, Role, Step, evaluate_condition};
use crate::chart::Mark;
use crate::panel::{PanelOutput, find_placeholders};

/// The number of variants of a step that are checked.
const CHECKED_VARIANT_COUNT: usize = 12;

/// Lists the names that `line` references in placeholders and in `goal`, `hint` or `mark` settings.
fn list_names(line: &str) -> impl Iterator<Item = &str> {
    let setting_operand = ["goal:", "hint:", "mark:", "answer:"]
        .iter()
        .find_map(|setting| {
            line.strip_prefix(setting)?
                .split([' ', '|'])
                .find(|word| !word.is_empty())
        });
    // Inside a formula, braces belong to LaTeX unless they follow \val.
    let is_placeholder = move |(start, _): &(usize, &str)| {
        line[..*start].ends_with("\\val")
            || line[..*start]
                .replace("$$", "$")
                .matches('$')
                .count()
                .is_multiple_of(2)
    };
    find_placeholders(line)
        .filter(is_placeholder)
        .filter_map(|(_, name)| name.trim_start_matches('^').split(':').next())
        .chain(setting_operand)
}

/// Validates numbered `lines` against `steps`, each paired with its panel output. A name is valid
/// if any of them defines it.
pub fn find_name_errors<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    steps: &[(&Step, &PanelOutput)],
    goal: Option<&str>,
) -> Vec<LessonParseError> {
    let fails_goal = |goal: &str| {
        steps.iter().any(|(step, output)| {
            matches!(step.role, Role::Answer)
                && evaluate_condition(goal, output, &step.start) == Some(false)
        })
    };
    let mut errors = Vec::new();
    for (line, text) in lines {
        if text.starts_with("then:") && goal.is_some_and(fails_goal) {
            errors.push(LessonParseError {
                line,
                message: "This answer does not meet the question’s goal.".into(),
            });
        }
        let unknown_names = list_names(text).filter(|name| {
            steps
                .iter()
                .all(|(step, output)| output.lookup(&step.start, name).is_none())
        });
        errors.extend(unknown_names.map(|name| LessonParseError {
            line,
            message: format!("This view has no live number called “{name}”."),
        }));
    }
    errors
}

impl Section {
    /// Checks the author's own values, and then a sample of variants. Returns the errors of the first that has any.
    fn check_variants(&self) -> Vec<LessonParseError> {
        let check_variant = |number: usize| {
            let variant = Self::parse_section(&self.text, &format!("variant {number}"));
            let errors = variant
                .errors
                .iter()
                .filter(|error| !self.errors.contains(error))
                .cloned()
                .chain(variant.check_names());
            errors
                .map(|error| LessonParseError {
                    message: format!("In some variants: {}", error.message),
                    ..error
                })
                .collect::<Vec<_>>()
        };
        let variant_count = if self.steps[0].is_varied {
            CHECKED_VARIANT_COUNT
        } else {
            0
        };
        std::iter::once(self.check_names())
            .chain((1..=variant_count).map(check_variant))
            .find(|errors| !errors.is_empty())
            .unwrap_or_default()
    }

    /// Finds a varied goal without a solution, a numeric answer that is not finite, and one that the figure displays.
    fn check_question(&self, output: &PanelOutput) -> Option<LessonParseError> {
        let (step, find_line) = (&self.steps[0], |prefix| {
            self.text.lines().position(|line| line.starts_with(prefix))
        });
        let create_error = |prefix, message: &str| {
            Some(LessonParseError {
                line: find_line(prefix)?,
                message: message.into(),
            })
        };
        let question = step.question()?;
        if step.is_varied && !question.goal.is_empty() && find_line("then:").is_none() {
            return create_error(
                "goal:",
                "A goal that varies needs a “then” that reaches it, such as “then: tau={s}”.",
            );
        }
        let answer = question.numeric_answer.as_ref()?;
        let value = output.lookup(&step.start, &answer.name)?;
        if answer.evaluate(output, &step.start).is_none() {
            return create_error("answer:", "This answer is not a finite number.");
        }
        let (hidden, text) = (
            step.start.get(crate::panel::page::Page::hide),
            value.apply_modifier("s").format(),
        );
        let mut visible_marks = output
            .plots
            .iter()
            .flat_map(|plot| &plot.marks)
            .filter(|mark| !hidden.contains(mark.0.key));
        let displays_answer =
            |label: &str| label.split([' ', '(', ')', ',']).any(|word| word == text);
        visible_marks.find(|mark| matches!(&mark.1, Mark::Text(_, label) | Mark::Block(_, _, label) | Mark::Label { text: label, .. } if displays_answer(label)))?;
        create_error(
            "answer:",
            "The figure displays this answer. Hide the mark that shows it.",
        )
    }

    fn check_names(&self) -> Vec<LessonParseError> {
        let lines = || self.text.lines().enumerate();
        let first_step = &self.steps[0];
        let goal = first_step
            .question()
            .map(|question| question.goal.as_str())
            .filter(|goal| !goal.is_empty());
        // Parameters can be checked without fitting the model.
        if goal.is_none()
            && find_name_errors(lines(), &[(first_step, &PanelOutput::default())], None).is_empty()
        {
            return Vec::new();
        }
        let outputs: Vec<PanelOutput> = self
            .steps
            .iter()
            .map(|step| step.compute_output(&step.start))
            .collect();
        let mut errors = find_name_errors(
            lines(),
            &self.steps.iter().zip(&outputs).collect::<Vec<_>>(),
            goal,
        );
        errors.extend(self.check_question(&outputs[0]));
        errors
    }
}

impl Lesson {
    /// Computes the panel output of every unchecked step, and returns all errors.
    pub fn check_all_steps(&self) -> Vec<LessonParseError> {
        self.sections.iter().for_each(|(_, section)| {
            _ = section.name_errors.get_or_init(|| section.check_variants())
        });
        self.list_known_errors()
    }

    /// Returns the syntax errors and those that [`Self::check_all_steps`] has found, sorted by
    /// line.
    pub fn list_known_errors(&self) -> Vec<LessonParseError> {
        let mut errors = self.errors.clone();
        for (first_line, section) in &self.sections {
            errors.extend(
                section
                    .name_errors
                    .get()
                    .into_iter()
                    .flatten()
                    .map(|error| LessonParseError {
                        line: first_line + error.line,
                        ..error.clone()
                    }),
            );
        }
        crate::math::sorted_by(&errors.iter().collect::<Vec<_>>(), |error| {
            error.line as f64
        })
        .into_iter()
        .cloned()
        .collect()
    }
}
