//! Parses one step's section: its settings block, its body and its optional answer.

use super::parse::{ANSWER_SEPARATOR, LessonParseError, parse_heading, slugify};
use super::step::parse_condition;
use super::structure::{CodeBlock, find_code_blocks, is_in_code};
use super::{Choice, Question, Role, Step};
use crate::markdown::SafeHtml;
use crate::migrations;
use crate::panel::page::Page;
use crate::scenario::{InputError, Scenario};
use crate::screens::{SCREENS, Screen};
use crate::text::truncate_text;
use std::rc::Rc;

use super::response::NumericAnswer;
use super::variant::ValueRange;

const MAX_CONTROLS: usize = 3;
pub(super) const SETTINGS: [&str; 18] = [
    "show", "name", "controls", "mend", "say", "mark", "warnings", "hide", "then", "ghost", "goal",
    "hint", "right", "wrong", "answer", "vary", "notes", "minutes",
];
const REPEATABLE_SETTINGS: [&str; 6] = ["vary", "notes", "mark", "hint", "right", "wrong"];

/// A step's section, with lines counted from 0 at its heading.
pub(super) struct Section {
    pub text: String,
    pub steps: Vec<Step>,
    pub errors: Vec<LessonParseError>,
    /// Name and goal errors, which require the steps' panel outputs and are computed lazily.
    pub name_errors: std::cell::OnceCell<Vec<LessonParseError>>,
}

/// One line of a step's settings block.
#[derive(Clone, Copy, Default)]
struct Setting<'a> {
    line: usize,
    name: &'a str,
    value: &'a str,
}

impl Setting<'_> {
    fn split_at_pipe(self) -> (String, String) {
        // A `|` inside parentheses, as in P(θ | y), is not a separator.
        let is_outside_brackets =
            |(before, _): &(&str, &str)| before.matches('(').count() <= before.matches(')').count();
        let mut splits = self
            .value
            .match_indices('|')
            .map(|(offset, _)| (&self.value[..offset], &self.value[offset + 1..]));
        let (first, second) = splits.find(is_outside_brackets).unwrap_or((self.value, ""));
        (first.trim().into(), second.trim().into())
    }
}

struct SectionParser<'a> {
    lines: Vec<&'a str>,
    settings: Vec<Setting<'a>>,
    errors: Vec<LessonParseError>,
}

impl<'a> SectionParser<'a> {
    fn add_error(&mut self, line: usize, message: impl ToString) {
        self.errors.push(LessonParseError {
            line,
            message: message.to_string(),
        });
    }

    fn list_settings(&self, names: &[&str]) -> Vec<Setting<'a>> {
        self.settings
            .iter()
            .copied()
            .filter(|setting| names.contains(&setting.name))
            .collect()
    }

    fn find_setting(&self, name: &str) -> Setting<'a> {
        self.list_settings(&[name])
            .first()
            .copied()
            .unwrap_or_default()
    }

    /// Parses the settings block, and returns the index of the line after it.
    fn parse_settings_block(&mut self, code_blocks: &[CodeBlock]) -> usize {
        let first_line = (1..self.lines.len()).find(|&line| !self.lines[line].trim().is_empty());
        let Some(block) = code_blocks
            .first()
            .filter(|block| Some(block.opening_line) == first_line)
        else {
            return 1;
        };
        let (opening_line, closing_line) = (
            block.opening_line,
            block.is_closed.then_some(block.content.end),
        );
        for line in block.content.clone() {
            let text = self.lines[line].trim();
            match text
                .split_once(':')
                .map(|(name, value)| (name.trim_end(), value.trim()))
                .filter(|(name, _)| SETTINGS.contains(name))
            {
                Some((name, _))
                    if !REPEATABLE_SETTINGS.contains(&name) && self.find_setting(name).line > 0 =>
                {
                    self.add_error(line, format!("“{name}” is given twice."))
                }
                Some((name, value)) => self.settings.push(Setting { line, name, value }),
                None if closing_line.is_none() => {
                    self.add_error(opening_line, "This block is never closed by ```.");
                    return line;
                }
                None if text.is_empty() => {}
                None => self.add_error(
                    line,
                    format!(
                        "“{}” must begin with one of these and a colon: {}.",
                        truncate_text(text),
                        SETTINGS.join(", ")
                    ),
                ),
            }
        }
        closing_line.map_or(self.lines.len(), |closing_line| closing_line + 1)
    }

    fn render_body(&mut self, lines: std::ops::Range<usize>) -> SafeHtml {
        let text = self.lines[lines.clone()].join("\n");
        let (html, error_messages) = SafeHtml::render(&text);
        error_messages
            .into_iter()
            .for_each(|(offset, error_message)| {
                self.add_error(
                    lines.start + text[..offset].matches('\n').count(),
                    error_message,
                )
            });
        html
    }

    fn apply_query(
        &mut self,
        line: usize,
        (mut scenario, errors): (Scenario, Vec<InputError>),
    ) -> Scenario {
        errors
            .into_iter()
            .take(3)
            .for_each(|error| self.add_error(line, error));
        // The user who opens the lesson chooses the display mode.
        scenario.restore_default(Page::view.name);
        scenario
    }

    fn parse_scenario(&mut self) -> (&'static Screen, Scenario) {
        let Setting { line, value, .. } = self.find_setting("show");
        // The value may be a full URL.
        let link = value.split_once("#/").map_or(value, |(_, link)| link);
        let (name, query) = link.split_once('?').unwrap_or((link, ""));
        match Screen::find_by_key(name) {
            Ok(screen) => return (screen, self.apply_query(line, migrations::open_link(screen, query))),
            Err(_) if line == 0 => self.add_error(0, "A step needs a ``` block under its heading, with a line such as “show: shrinkage”."),
            Err(error) => self.add_error(line, error),
        }
        (SCREENS[0], SCREENS[0].open("").0)
    }

    /// Sets each key of a `vary` setting to the value that `student` selects. Without a student, it only checks the settings.
    fn apply_variations(
        &mut self,
        screen: &'static Screen,
        mut scenario: Scenario,
        student: &str,
        step_name: &str,
    ) -> Scenario {
        let (mut pairs, settings) = (Vec::new(), self.list_settings(&["vary"]));
        for &Setting { line, value, .. } in &settings {
            match ValueRange::parse(value).map(|range| (scenario.require_param(range.key), range)) {
                Some((Ok(param), range)) if param.domain().is_some() && param.column.is_none() => {
                    let find_error = |value: f64| param.parse(&crate::text::format_exact(value)).err();
                    match range.list_boundary_values().into_iter().find_map(find_error) {
                        Some(error) => self.add_error(line, error),
                        None => pairs.push((param.key, crate::text::format_exact(range.select_value(student, step_name)).into())),
                    }
                }
                Some((Ok(_), _)) => self.add_error(line, "Only a single number can vary, and not a choice or a column."),
                Some((Err(error), _)) => self.add_error(line, error),
                None => self.add_error(line, "A range is written as “y = 0.2 to 0.6 by 0.05”, with those spaces and at least two values."),
            }
        }
        if !student.is_empty() && !pairs.is_empty() {
            scenario = self.apply_query(
                settings[0].line,
                screen.apply_link(scenario, &crate::scenario::encode(&pairs)),
            );
        }
        scenario
    }

    fn parse_minutes(&mut self) -> f64 {
        let Setting { line, value, .. } = self.find_setting("minutes");
        let minutes = crate::scenario::number::parse(value)
            .ok()
            .filter(|minutes| (0.0..=600.0).contains(minutes));
        if line > 0 && minutes.is_none() {
            self.add_error(line, "The planned minutes must be a number from 0 to 600.");
        }
        minutes.unwrap_or(0.0)
    }

    fn parse_controls(
        &mut self,
        Setting { line, value, .. }: Setting,
        scenario: &Scenario,
    ) -> Rc<[String]> {
        let keys: Vec<String> = value
            .split(',')
            .map(|key| key.trim().to_string())
            .filter(|key| !key.is_empty())
            .collect();
        if let Some(error) = keys.iter().find_map(|key| {
            scenario
                .require_param(key.split('.').next().unwrap_or(key))
                .err()
        }) {
            self.add_error(line, error);
        } else if let Some(key) = keys.iter().find(|key| {
            key.split_once('.').is_some_and(|(name, row)| {
                !row.parse()
                    .is_ok_and(|row| (1..=scenario.cells(name).len()).contains(&row))
            })
        }) {
            self.add_error(
                line,
                format!(
                    "“{}” names a row that this view does not have.",
                    truncate_text(key)
                ),
            );
        } else if keys.len() > MAX_CONTROLS {
            self.add_error(
                line,
                format!("A step has room for {MAX_CONTROLS} controls, and the rest are not shown."),
            );
        }
        keys.into_iter().take(MAX_CONTROLS).collect()
    }

    /// Parses the question. `body` is its text.
    fn parse_question(&mut self, body: &str) -> Question {
        let mut hasher = fnv::FnvHasher::default();
        for setting in self.list_settings(&["right", "wrong", "hint", "notes"]) {
            SafeHtml::render(setting.value)
                .1
                .into_iter()
                .for_each(|(_, error)| self.add_error(setting.line, error));
        }
        for setting in self.list_settings(&["show", "goal", "right", "wrong", "answer", "vary"]) {
            std::hash::Hasher::write(
                &mut hasher,
                [setting.name, &setting.split_at_pipe().0]
                    .concat()
                    .as_bytes(),
            );
        }
        std::hash::Hasher::write(&mut hasher, body.as_bytes());
        for setting in self
            .list_settings(&["goal", "hint"])
            .into_iter()
            .filter(|setting| parse_condition(&setting.split_at_pipe().0).is_none())
        {
            self.add_error(
                setting.line,
                "A condition is “name < 1”, “name > 1” or “name = 1 ± 0.1”, with those spaces.",
            );
        }
        let parse_choice = |setting: &Setting| Choice {
            is_right: setting.name == "right",
            text: setting.split_at_pipe().0,
            reply: setting.split_at_pipe().1,
        };
        let choices: Vec<Choice> = self
            .list_settings(&["right", "wrong"])
            .iter()
            .map(parse_choice)
            .collect();
        if !choices.is_empty() && self.find_setting("right").line == 0 {
            self.add_error(self.find_setting("wrong").line, "No choice is right.");
        }
        let answer = self.find_setting("answer");
        let numeric_answer = NumericAnswer::parse(answer.value);
        if answer.line > 0 && numeric_answer.is_none() {
            self.add_error(answer.line, "An answer is written as “posterior.mean ± 0.01” or “posterior.mean ± 2%”, with those spaces.");
        } else if answer.line > 0 && (!choices.is_empty() || self.find_setting("goal").line > 0) {
            self.add_error(
                answer.line,
                "A question with a numeric answer has no choices and no goal.",
            );
        }
        Question {
            numeric_answer,
            fingerprint: std::hash::Hasher::finish(&hasher),
            choices,
            goal: self.find_setting("goal").value.into(),
            hints: self
                .list_settings(&["hint"])
                .into_iter()
                .map(Setting::split_at_pipe)
                .collect(),
        }
    }
}

impl Section {
    /// Parses `text`. A section with a `---` line yields two steps: the question and its answer.
    pub fn parse_section(text: &str, student: &str) -> Self {
        let mut parser = SectionParser {
            lines: text.lines().collect(),
            settings: Vec::new(),
            errors: Vec::new(),
        };
        let mut code_blocks = find_code_blocks(text);
        let (start, end) = (
            parser.parse_settings_block(&code_blocks),
            parser.lines.len(),
        );
        code_blocks.retain(|block| block.opening_line >= start);
        let separator_line = (start..end).find(|&line| {
            parser.lines[line].trim() == ANSWER_SEPARATOR && !is_in_code(&code_blocks, line)
        });
        let title: Rc<str> = parse_heading(parser.lines[0])
            .map_or("", |heading| heading.1)
            .into();
        let ((screen, scenario), say) = (parser.parse_scenario(), parser.find_setting("say"));
        let name = slugify(
            Some(parser.find_setting("name").value)
                .filter(|name| !name.is_empty())
                .unwrap_or(&title),
        );
        let scenario = parser.apply_variations(screen, scenario, student, &name);
        let notes: Vec<&str> = parser
            .list_settings(&["notes"])
            .iter()
            .map(|setting| setting.value)
            .collect();
        let base_step = Step {
            name,
            notes: SafeHtml::render(&notes.join("\n\n")).0,
            minutes: parser.parse_minutes(),
            is_varied: parser.find_setting("vary").line > 0,
            line: 0,
            chapter: Rc::default(),
            body: parser.render_body(start..separator_line.unwrap_or(end)),
            say: (say.line > 0).then(|| say.value.into()),
            controls: parser.parse_controls(parser.find_setting("controls"), &scenario),
            marks: parser
                .list_settings(&["mark"])
                .into_iter()
                .map(Setting::split_at_pipe)
                .collect(),
            shows_warnings: parser.find_setting("warnings").value != "no",
            role: Role::Statement,
            title,
            screen,
            start: scenario.clone(),
        };
        let (hide, then) = (parser.find_setting("hide"), parser.find_setting("then"));
        let hidden = hide
            .value
            .split([',', ' '])
            .filter(|key| !key.is_empty())
            .chain(
                (parser.find_setting("answer").line > 0)
                    .then_some(crate::chart::style::POSTERIOR.key),
            )
            .fold(scenario.get(Page::hide), |hidden, key| {
                hidden.with(key, true)
            });
        let hide_query = crate::scenario::encode(&[(
            Page::hide.name,
            hidden.iter().collect::<Vec<_>>().join(",").into(),
        )]);
        let first_step = Step {
            start: parser.apply_query(
                hide.line,
                migrations::apply_link(screen, scenario.clone(), &hide_query),
            ),
            ..base_step.clone()
        };
        let steps = if let Some(separator_line) = separator_line {
            let mut changes = then.value.to_string();
            for (_, key) in crate::panel::find_placeholders(then.value) {
                scenario.cells(key).first().inspect(|cell| {
                    changes = changes.replace(&["{", key, "}"].concat(), &cell.text())
                });
            }
            let (mut answer_base, start_line) = (scenario, start);
            if parser.find_setting("ghost").value == "yes" {
                answer_base.set_value(Page::pin, answer_base.to_query());
            }
            let (start, body) = (
                parser.apply_query(
                    then.line,
                    migrations::apply_link(screen, answer_base, &changes),
                ),
                parser.render_body(separator_line + 1..end),
            );
            let controls = match parser.find_setting("mend") {
                Setting { line: 0, .. } => base_step.controls.clone(),
                answer_controls => parser.parse_controls(answer_controls, &start),
            };
            let answer = Step {
                controls,
                name: [&base_step.name, "-answer"].concat(),
                line: separator_line,
                body,
                start,
                role: Role::Answer,
                minutes: 0.0,
                ..base_step
            };
            vec![
                Step {
                    role: Role::Question(Rc::new(parser.parse_question(
                        parser.lines[start_line..separator_line].join(" ").trim(),
                    ))),
                    marks: Rc::default(),
                    // A typed number is marked against the given values, so they cannot be changed.
                    controls: if parser.find_setting("answer").line > 0 {
                        Rc::default()
                    } else {
                        first_step.controls
                    },
                    ..first_step
                },
                answer,
            ]
        } else {
            if let Some(setting) = parser
                .list_settings(&[
                    "right", "wrong", "goal", "hint", "then", "ghost", "mend", "answer",
                ])
                .first()
            {
                parser.add_error(setting.line, format!("“{}” belongs to a question, which needs a line of --- and then its answer.", setting.name));
            }
            vec![first_step]
        };
        Self {
            text: text.into(),
            steps,
            errors: parser.errors,
            name_errors: Default::default(),
        }
    }
}
