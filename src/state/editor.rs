//! The lesson editor's state. The page is the preview, and any scenario can be added as a step.

use std::rc::Rc;

use super::AppState;
use super::short_link::create_short_link;
use crate::lessons::{Lesson, LessonBuffer, LessonParseError, Role, Step, find_name_errors};
use crate::panel::PanelOutput;
use crate::panel::page::{Mode, Page};
use crate::scenario::InputError;
use crate::scenario::param::{Kind, ParamGroup};
use crate::text::{compute_decimal_exponent, format_significant};

pub struct EditorState {
    pub buffer: LessonBuffer,
    /// The lesson parsed from the last text that was within the size limits.
    pub lesson: Rc<Lesson>,
    /// The size limit that the current text exceeds, if any.
    parse_failure: Option<InputError>,
    /// The caret's line, counted from 0 at the open section's heading.
    caret: usize,
}

impl AppState {
    /// Opens the editor on the Markdown in `text`.
    pub fn open_editor(&mut self, text: &str) {
        let (buffer, blank_lesson) = (
            LessonBuffer::new(text),
            Lesson::own(LessonBuffer::BLANK_TEMPLATE, None),
        );
        // The open lesson's sections are reused, with any errors that were found in them.
        let initial_lesson = self
            .player
            .position
            .as_ref()
            .filter(|current| *current.0.source == *text)
            .map_or(blank_lesson, |current| Ok(current.0.clone()));
        self.editor = initial_lesson.ok().map(|lesson| EditorState {
            buffer,
            lesson,
            parse_failure: None,
            caret: 0,
        });
        self.set_mode(Mode::Full);
        self.edit_draft(&|_| {});
    }

    /// Applies `change` to the lesson buffer, and previews the open step.
    pub fn edit_draft(&mut self, change: &dyn Fn(&mut LessonBuffer)) {
        let Some(editor) = &mut self.editor else {
            return;
        };
        let previous_index = editor.buffer.get_open_index();
        change(&mut editor.buffer);
        editor.caret *= usize::from(editor.buffer.get_open_index() == previous_index);
        match Lesson::own(&editor.buffer.text(), Some(&editor.lesson)) {
            Ok(lesson) => (editor.lesson, editor.parse_failure) = (lesson, None),
            Err(error) => editor.parse_failure = Some(error),
        }
        self.refresh_preview();
    }

    /// Moves the caret to `line` of the open section, and updates the preview.
    pub fn move_caret(&mut self, line: usize) {
        if self
            .editor
            .as_mut()
            .is_some_and(|editor| std::mem::replace(&mut editor.caret, line) != line)
            && self.is_previewing()
        {
            self.refresh_preview();
        }
    }

    /// Replaces an outdated version of the draft, opened by browser history navigation, with the
    /// current one. Returns whether it was replaced.
    pub fn preview_current_draft(&mut self) -> bool {
        let is_outdated = !self.is_previewing()
            && self
                .player
                .position
                .as_ref()
                .is_some_and(|current| current.0.key == crate::lessons::CUSTOM_LESSON_KEY);
        let Some((editor, step)) = self
            .editor
            .as_ref()
            .zip(self.step())
            .filter(|_| is_outdated)
        else {
            return false;
        };
        match editor.lesson.find_step_index(&step.name) {
            Some(index) => self.show_step(editor.lesson.clone(), index),
            None => self.refresh_preview(),
        }
        self.sync_editor_with_step();
        true
    }

    /// Returns a link that gives only what differs from the scenario's example, outside a lesson.
    pub fn get_compact_link(&self) -> Option<String> {
        self.player
            .position
            .is_none()
            .then(|| ["#/", &create_short_link(self.screen, &self.scenario)].concat())
    }

    /// The editor shows solutions, so it is hidden while a built-in lesson is open.
    pub fn shows_editor(&self) -> bool {
        let position = self.player.position.as_ref();
        self.editor.is_some()
            && position.is_none_or(|current| current.0.key == crate::lessons::CUSTOM_LESSON_KEY)
    }

    pub fn is_previewing(&self) -> bool {
        self.editor
            .as_ref()
            .zip(self.player.position.as_ref())
            .is_some_and(|(editor, current)| editor.lesson.source == current.0.source)
    }

    fn refresh_preview(&mut self) {
        let Some(EditorState {
            buffer,
            lesson,
            caret,
            ..
        }) = &self.editor
        else {
            return;
        };
        let (first_line, lesson) = (buffer.first_line(), lesson.clone());
        let index_at_caret = lesson
            .steps
            .iter()
            .rposition(|step| (first_line..=first_line + caret).contains(&step.line));
        let index = index_at_caret
            .or_else(|| lesson.steps.iter().position(|step| step.line >= first_line))
            .unwrap_or(lesson.steps.len() - 1);
        // If only the text changed, preserve the figure and the slider values.
        let is_same_scenario = self
            .player
            .position
            .as_ref()
            .is_some_and(|current| current.1 == index)
            && self
                .step()
                .is_some_and(|step| step.start == lesson.steps[index].start);
        if is_same_scenario {
            (self.player.position, self.player.feedback) = (Some((lesson, index)), None);
        } else {
            self.show_step(lesson, index);
        }
    }

    /// Opens the section of the displayed step in the editor.
    pub fn sync_editor_with_step(&mut self) {
        let line = self
            .step()
            .map(|step| step.line)
            .filter(|_| self.is_previewing());
        if let (Some(editor), Some(line)) = (&mut self.editor, line) {
            editor.buffer.open_line(line);
            editor.caret = line.saturating_sub(editor.buffer.first_line());
        }
    }

    /// Adds the current scenario as a step, with up to two of its panel's primary controls.
    pub fn add_step(&mut self) {
        let is_usable = |key: &&str| {
            self.scenario
                .find_param(key)
                .is_some_and(|param| (param.is_in_use)(&self.scenario) && param.kind != Kind::State)
        };
        let controls: Vec<&str> = self
            .panel()
            .controls
            .iter()
            .copied()
            .filter(is_usable)
            .take(2)
            .collect();
        let (title, settings) = (
            self.screen.title,
            [
                ("show", create_short_link(self.screen, &self.scenario)),
                ("controls", controls.join(", ")),
            ],
        );
        self.edit_draft(&|buffer| buffer.add_step(title, &settings));
    }

    fn update_step(&mut self, change: &dyn Fn(&mut LessonBuffer) -> bool) {
        if self
            .editor
            .as_mut()
            .is_some_and(|editor| change(&mut editor.buffer))
        {
            self.edit_draft(&|_| {});
        } else {
            self.messages
                .report_errors(&[InputError::Other("Open a step in the editor first.".into())]);
        }
    }

    /// Returns the previewed step, or its question if that step is an answer.
    fn get_question_step(&self) -> Option<&Step> {
        let (lesson, index) = self
            .player
            .position
            .as_ref()
            .filter(|_| self.is_previewing())?;
        lesson
            .steps
            .get(index - usize::from(matches!(self.step()?.role, Role::Answer)))
    }

    /// Encodes the changes from the question's initial scenario as a query string.
    fn encode_step_changes(&self) -> Option<String> {
        let (mut modified, question_step) = (self.scenario.clone(), self.get_question_step()?);
        modified.copy(
            &question_step.start,
            &[
                Page::view.name,
                Page::hide.name,
                Page::pin.name,
                Page::auto.name,
                Page::own.name,
            ],
        );
        Some(modified.encode_changes_from(&question_step.start))
    }

    /// Stores the current scenario in the open step. An answer stores only the changes from its
    /// question.
    pub fn capture_scenario(&mut self) {
        let setting = match self
            .step()
            .map(|step| &step.role)
            .zip(self.encode_step_changes())
        {
            Some((Role::Answer, changes)) => ("then", changes),
            _ => {
                let mut captured = self.scenario.clone();
                // Marks that only the question hides must not stay hidden in its answer.
                if let Some((lesson, index)) = self
                    .player
                    .position
                    .as_ref()
                    .filter(|_| self.step().is_some_and(|step| step.question().is_some()))
                {
                    captured.copy(&lesson.steps[index + 1].start, &[Page::hide.name]);
                }
                ("show", create_short_link(self.screen, &captured))
            }
        };
        self.update_step(&|buffer| buffer.set_setting(std::slice::from_ref(&setting)));
    }

    pub fn add_choices(&mut self) {
        if self
            .get_question_step()
            .and_then(Step::question)
            .is_some_and(|question| !question.choices.is_empty())
        {
            return self.messages.report_errors(&[InputError::Other(
                "This step has choices already. For another, add a line that starts with “wrong:”."
                    .into(),
            )]);
        }
        let choices = [
            ("right", "The right choice | Why it is right.".into()),
            ("wrong", "A tempting one | Why it is not.".into()),
        ];
        self.update_step(&|buffer| buffer.add_question(&choices));
    }

    /// Asks for the readout `name` as a typed number.
    pub fn add_numeric_question(&mut self, name: &str) {
        self.update_step(&|buffer| buffer.add_question(&[("answer", format!("{name} ± 2%"))]));
    }

    /// Makes the parameter `key` vary between students, from 80% to 120% of its value.
    pub fn add_variation(&mut self, key: &str) {
        let value = self
            .scenario
            .cells(key)
            .first()
            .map_or(0.0, |cell| cell.number());
        let unit = if value == 0.0 { 1.0 } else { value.abs() };
        let is_whole = self
            .scenario
            .find_param(key)
            .and_then(|param| param.domain())
            .is_some_and(|domain| domain.is_integer);
        let spacing = 10f64
            .powi(compute_decimal_exponent(0.2 * unit))
            .max(f64::from(is_whole));
        let [first, last, spacing] = [
            ((value - 0.2 * unit) / spacing).floor() * spacing,
            ((value + 0.2 * unit) / spacing).ceil() * spacing,
            spacing,
        ]
        .map(|number| format_significant(number, 10));
        let range = format!("{key} = {first} to {last} by {spacing}");
        self.update_step(&|buffer| {
            let existing = buffer
                .open_text()
                .lines()
                .filter_map(|line| line.strip_prefix("vary:"))
                .map(str::trim);
            let ranges = existing
                .filter(|range| range.split(' ').next() != Some(key))
                .chain([&*range]);
            let settings: Vec<_> = ranges.map(|range| ("vary", range.to_string())).collect();
            buffer.set_setting(&settings)
        });
    }

    /// Adds a goal: starting from the step's initial scenario, bring the readout `name` to its
    /// current value.
    pub fn add_goal(&mut self, name: &str, output: &PanelOutput) {
        let Some((changes, value)) = self
            .encode_step_changes()
            .filter(|changes| !changes.is_empty())
            .zip(
                output
                    .lookup(&self.scenario, name)
                    .and_then(|quantity| quantity.number()),
            )
        else {
            return self.messages.report_errors(&[InputError::Other(
                "First move the step’s sliders to the answer. Then choose the number to reach."
                    .into(),
            )]);
        };
        let start = self.get_question_step().map(|step| {
            (
                crate::export::compute_output(self.screen, &step.start, self.panel().key),
                &step.start,
            )
        });
        let initial_value = start
            .and_then(|(output, start)| output.lookup(start, name)?.number())
            .unwrap_or(0.0);
        if initial_value == value || !value.is_finite() {
            return self.messages.report_errors(&[InputError::Other(
                "That number is the same as at the step’s start, so it is no goal.".into(),
            )]);
        }
        let margin = 0.05 * (value - initial_value).abs();
        let [value, margin] = [
            format_significant(
                value,
                (compute_decimal_exponent(value) - compute_decimal_exponent(margin) + 2)
                    .clamp(1, 12),
            ),
            format_significant(margin, 1),
        ];
        let settings = [
            ("goal", format!("{name} = {value} ± {margin}")),
            ("hint", format!("{name} < {value} | It is still too low.")),
            ("hint", format!("{name} > {value} | It is too high.")),
            ("then", changes),
        ];
        self.update_step(&|buffer| buffer.add_question(&settings));
        self.reset();
    }

    /// Lists the readouts and parameters that lesson text can reference, as (name, label).
    pub fn list_readouts(&self, output: &PanelOutput) -> Vec<(String, String)> {
        let settings = self.scenario.params().filter(|param| {
            param.domain().is_some()
                && param.group != ParamGroup::Display
                && (param.is_in_use)(&self.scenario)
                && self.scenario.cells(param.key).len() == 1
        });
        let results = output.tables.iter().flat_map(|table| {
            table.rows.iter().take(12).flat_map(|(label, readouts)| {
                let describe_readout = |(index, (name, _)): (usize, &(String, _))| {
                    (
                        name.clone(),
                        if readouts.len() > 1 || table.head[0] != "Quantity" {
                            format!(
                                "{label}: {} ({})",
                                table.head.get(index + 1).unwrap_or(&""),
                                table.head[0]
                            )
                        } else {
                            label.clone()
                        },
                    )
                };
                output.readouts[readouts.clone()]
                    .iter()
                    .enumerate()
                    .map(describe_readout)
                    .collect::<Vec<_>>()
            })
        });
        results
            .chain(settings.map(|param| (param.key.into(), param.label.into())))
            .collect()
    }

    /// Lists the known lesson errors, and the names in the previewed step that `output` does not
    /// define.
    pub fn list_errors(&self, output: &PanelOutput) -> Vec<LessonParseError> {
        let Some(EditorState {
            lesson,
            parse_failure,
            buffer,
            ..
        }) = &self.editor
        else {
            return Vec::new();
        };
        let limit_errors = parse_failure.iter().map(|input_error| LessonParseError {
            line: buffer.first_line(),
            message: format!("{input_error} The preview has stopped."),
        });
        let mut errors: Vec<LessonParseError> =
            limit_errors.chain(lesson.list_known_errors()).collect();
        let Some((step, (_, index))) = self
            .step()
            .zip(self.player.position.as_ref())
            .filter(|_| self.is_previewing())
        else {
            return errors;
        };
        // A question and its answer on one panel have the same names.
        let paired_step = lesson
            .find_paired_step(*index)
            .filter(|other| self.screen.panel(&other.start).key == self.panel().key);
        let [first_line, last_line] = paired_step.map_or([step.line; 2], |other| {
            [step.line.min(other.line), step.line.max(other.line)]
        });
        let end_line = lesson
            .steps
            .iter()
            .find(|next| next.line > last_line)
            .map_or(usize::MAX, |next| next.line);
        let goal = self
            .get_question_step()
            .and_then(Step::question)
            .filter(|_| step.start == self.scenario)
            .map(|question| question.goal.as_str());
        let mut step_errors = find_name_errors(
            (1..end_line)
                .zip(lesson.source.lines())
                .skip(first_line - 1),
            &[(step, output)],
            goal,
        );
        step_errors.retain(|error| !errors.contains(error));
        errors.extend(step_errors);
        errors
    }
}
