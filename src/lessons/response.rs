//! A student's raw response to a question, and its grade.

use serde::{Deserialize, Serialize};

use super::{Choice, Feedback, Step};
use crate::panel::{Context, PanelCache, PanelOutput};
use crate::scenario::{Domain, Scenario, number};

/// An arbitrary size in ems. No readout depends on it.
const FIGURE_SIZE: (f64, f64) = (52.0, 27.0);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    /// The zero-based index of a choice.
    Choice(usize),
    /// A number as it was typed.
    Number(String),
    /// The values of the step's controls, as a query string.
    Settings(String),
}

/// The readout that a typed number must match.
pub struct NumericAnswer {
    pub name: String,
    tolerance: f64,
    is_relative: bool,
}

impl NumericAnswer {
    /// Parses `posterior.mean ± 0.01` or `posterior.mean ± 2%`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let [name, "±" | "+-" | "+/-", tolerance] = text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let is_relative = tolerance.ends_with('%');
        let tolerance = number::parse(tolerance.trim_end_matches('%'))
            .ok()
            .filter(|&tolerance| tolerance > 0.0)?;
        Some(Self {
            name: name.into(),
            tolerance: if is_relative {
                tolerance / 100.0
            } else {
                tolerance
            },
            is_relative,
        })
    }

    /// The correct value and its absolute tolerance, if `output` has that value and it is finite.
    pub fn evaluate(&self, output: &PanelOutput, scenario: &Scenario) -> Option<[f64; 2]> {
        let value = output
            .lookup(scenario, &self.name)?
            .number()
            .filter(|value| value.is_finite())?;
        Some([
            value,
            self.tolerance * if self.is_relative { value.abs() } else { 1.0 },
        ])
    }
}

pub fn parse_typed_number(text: &str) -> Option<f64> {
    Domain::between(-1e300, 1e300).or_percent().parse(text).ok()
}

impl Step {
    /// Computes the step's own panel for `scenario`.
    pub fn compute_output(&self, scenario: &Scenario) -> PanelOutput {
        (self.screen.panel(&self.start).compute_output)(&Context::new(
            scenario,
            &PanelCache::default(),
            FIGURE_SIZE,
        ))
        .unwrap_or_else(PanelOutput::from_error)
    }

    /// Grades `response`. Returns `None` if it is not a possible response to this step.
    pub fn grade_response(&self, response: &Response) -> Option<Feedback> {
        let question = self.question()?;
        match response {
            Response::Choice(index) => question.choices.get(*index).map(Choice::feedback),
            Response::Number(text) => {
                let [expected, tolerance] = question
                    .numeric_answer
                    .as_ref()?
                    .evaluate(&self.compute_output(&self.start), &self.start)?;
                let error = parse_typed_number(text)? - expected;
                let is_right = error.abs() <= tolerance * (1.0 + 1e-9);
                let reply = if is_right {
                    ""
                } else if error > 0.0 {
                    "That is too high."
                } else {
                    "That is too low."
                };
                Some(Feedback {
                    answer: text.trim().into(),
                    is_right,
                    reply: reply.into(),
                })
            }
            Response::Settings(query) => {
                let mut scenario = self.start.clone();
                let has_only_controls = crate::scenario::decode(query).iter().all(|pair| {
                    self.has_control(&pair.0)
                        || self
                            .start
                            .find_param(&pair.0)
                            .is_some_and(|param| param.column.is_some())
                });
                let is_valid = has_only_controls
                    && !question.goal.is_empty()
                    && scenario.apply_query(query).is_empty();
                is_valid.then(|| self.grade_answer(&self.compute_output(&scenario), &scenario))?
            }
        }
    }

    /// The correct answer as plain text, which may hold placeholders. `output` is the question's own.
    pub fn describe_solution(&self, output: &PanelOutput) -> Option<String> {
        let question = self.question()?;
        let right_choices: Vec<String> = question
            .choices
            .iter()
            .filter(|choice| choice.is_right)
            .map(|choice| choice.text.clone())
            .collect();
        let numeric = question
            .numeric_answer
            .as_ref()
            .and_then(|answer| answer.evaluate(output, &self.start));
        let numeric = numeric.map(|[value, tolerance]| {
            format!(
                "{} ± {}",
                crate::text::format_significant(value, 4),
                crate::text::format_significant(tolerance, 2)
            )
        });
        [
            Some(right_choices.join("; ")),
            numeric,
            Some(question.goal.clone()),
        ]
        .into_iter()
        .flatten()
        .find(|text| !text.is_empty())
    }
}
