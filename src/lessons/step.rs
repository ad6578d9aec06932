//! A lesson step, and the grading of its question.

use std::rc::Rc;

use crate::markdown::SafeHtml;
use crate::panel::PanelOutput;
use crate::scenario::param::ParamGroup;
use crate::scenario::{Scenario, number};
use crate::screens::Screen;

pub const CHANGED_GIVENS_MESSAGE: &str = "What the question gives has changed. Press Reset.";

/// A lesson step. Its text fields are plain text, except `body`, and may all contain placeholders.
#[derive(Clone)]
pub struct Step {
    /// The step's identifier in links.
    pub name: String,
    /// The one-based line at which it starts in the lesson's text.
    pub line: usize,
    pub chapter: Rc<str>,
    pub title: Rc<str>,
    pub body: SafeHtml,
    /// The subtitle, which replaces the panel's summary sentence.
    pub say: Option<Rc<str>>,
    pub screen: &'static Screen,
    pub start: Scenario,
    /// Parameter keys. `obs.3` is the third row of a column, and `panel` displays the panel tabs.
    pub controls: Rc<[String]>,
    /// Readouts to draw as lines across the figure, each with its label.
    pub marks: Rc<[(String, String)]>,
    pub shows_warnings: bool,
    /// The speaker's notes, which the room never sees.
    pub notes: SafeHtml,
    /// The planned duration. A question's includes its answer.
    pub minutes: f64,
    /// Whether some of its values depend on the student's identifier.
    pub is_varied: bool,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    Statement,
    Question(Rc<Question>),
    Answer,
}

pub struct Question {
    /// A hash of its scenario, text, choices and goal, which distinguishes it from a question of
    /// the same name in another lesson.
    pub fingerprint: u64,
    pub choices: Vec<Choice>,
    pub numeric_answer: Option<super::response::NumericAnswer>,
    /// A condition to meet with the sliders; see [`evaluate_condition`].
    pub goal: String,
    /// (condition, hint) pairs. The first hint whose condition is true is displayed.
    pub hints: Vec<(String, String)>,
}

pub struct Choice {
    pub is_right: bool,
    pub text: String,
    pub reply: String,
}

/// A student's answer, its grade and the reply to display.
#[derive(Clone, Debug, PartialEq)]
pub struct Feedback {
    pub answer: String,
    pub is_right: bool,
    pub reply: String,
}

impl Choice {
    pub fn feedback(&self) -> Feedback {
        Feedback {
            answer: self.text.clone(),
            is_right: self.is_right,
            reply: self.reply.clone(),
        }
    }
}

impl Question {
    /// Whether the question has choices, a goal or a numeric answer. Otherwise it only asks for a prediction.
    pub fn is_graded(&self) -> bool {
        !self.choices.is_empty() || !self.goal.is_empty() || self.numeric_answer.is_some()
    }
}

impl Step {
    /// Whether the step offers a control for this parameter, in any row.
    pub fn has_control(&self, key: &str) -> bool {
        self.controls
            .iter()
            .any(|name| name.split('.').next() == Some(key))
    }

    pub fn question(&self) -> Option<&Rc<Question>> {
        if let Role::Question(question) = &self.role {
            Some(question)
        } else {
            None
        }
    }

    /// A link gives all columns together, so a response does too if one of them has a control.
    pub fn has_column_control(&self) -> bool {
        self.start
            .params()
            .any(|param| param.column.is_some() && self.has_control(param.key))
    }

    /// Whether `scenario` differs from the step's in more than its controls and its display settings.
    pub fn has_changed_givens(&self, scenario: &Scenario) -> bool {
        !self.start.is_equal_on(scenario, &|param| {
            param.group != ParamGroup::Display && !self.has_control(param.key)
        })
    }

    /// Grades `scenario` against the question's goal. Parameters without a control must be
    /// unchanged, except for display settings.
    pub fn grade_answer(&self, output: &PanelOutput, scenario: &Scenario) -> Option<Feedback> {
        let question = self.question()?;
        let controlled_params = scenario
            .params()
            .filter(|param| self.has_control(param.key) && !param.label.is_empty());
        let answer = controlled_params
            .map(|param| format!("{} {}", param.label, param.format_value(scenario, 5)))
            .collect::<Vec<_>>()
            .join(", ");
        if self.has_changed_givens(scenario) {
            return Some(Feedback {
                answer,
                is_right: false,
                reply: CHANGED_GIVENS_MESSAGE.into(),
            });
        }
        let is_met =
            |condition: &str| evaluate_condition(condition, output, scenario) == Some(true);
        let is_right = is_met(&question.goal);
        let hint = question
            .hints
            .iter()
            .find(|hint| !is_right && is_met(&hint.0));
        Some(Feedback {
            answer,
            is_right,
            reply: hint.map_or(String::new(), |hint| hint.1.clone()),
        })
    }
}

/// Parses `name < 1`, `name > 1` or `name = 1 ± 0.1` into the name and the range that satisfies it.
pub(super) fn parse_condition(text: &str) -> Option<(&str, std::ops::RangeInclusive<f64>)> {
    let tokens: Vec<&str> = text.split_whitespace().collect();
    let bound = number::parse(tokens.get(2)?).ok()?;
    let range = match tokens[1..] {
        ["<", _] => f64::NEG_INFINITY..=bound.next_down(),
        [">", _] => bound.next_up()..=f64::INFINITY,
        ["=", _, "±" | "+-" | "+/-", margin] => number::parse(margin)
            .map(|margin| bound - margin..=bound + margin)
            .ok()?,
        _ => return None,
    };
    Some((tokens[0], range))
}

/// Evaluates a condition on a readout or a parameter. Returns `None` if `text` is malformed or does
/// not name a number.
pub fn evaluate_condition(text: &str, output: &PanelOutput, scenario: &Scenario) -> Option<bool> {
    let (name, range) = parse_condition(text)?;
    Some(range.contains(&output.lookup(scenario, name)?.number()?))
}
