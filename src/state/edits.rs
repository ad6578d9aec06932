//! Scenario edits from text input, dragging and selection. Each is validated atomically and can be
//! undone.

use super::history::NAVIGATION_KEYS;
use super::{AppState, Control};

use crate::chart::Handle;
use crate::panel::page::{Mode, Page};
use crate::scenario::param::ParamGroup;
use crate::scenario::{Cell, InputError, Scenario, Value};
use crate::screens::find_by_key;
use crate::screens::mixed_effects::{ModelParameter, ParameterTreatment};

/// Resets the parameters that conflict after a change to `edited`, such as a trend whose covariate
/// was removed. Returns a notice that lists them.
pub(super) fn resolve_dependent_conflicts(
    scenario: &mut Scenario,
    edited: &str,
) -> Result<String, InputError> {
    let mut notices = Vec::new();
    while let Some(conflict) = (scenario.schema.conflict)(scenario) {
        let params = conflict
            .keys
            .iter()
            .filter_map(|key| scenario.find_param(key));
        let resettable: Vec<_> = params
            .filter(|param| {
                param.column.is_none() && scenario.cells(param.key) != param.default_cells()
            })
            .collect();
        if resettable.is_empty() || conflict.keys.contains(&edited) {
            return Err(conflict.error);
        }
        for param in resettable {
            scenario.restore_default(param.key);
            let reset_description = if param.default.is_empty() {
                "cleared".into()
            } else {
                format!("back at {}", param.default)
            };
            notices.push(format!(
                "{} is {reset_description}, as its value no longer applies.",
                param.label
            ));
        }
    }
    Ok(notices.join(" "))
}

/// Sets a value that was rejected earlier if it is valid now, as responders are once their patients
/// have been entered. Otherwise returns a notice that it was not used.
fn retry_entry(scenario: &mut Scenario, Control { param, row }: Control, text: &str) -> String {
    let has_cell = scenario.params().any(|other| std::ptr::eq(other, param))
        && row
            < scenario
                .cells(param.key)
                .len()
                .max(usize::from(param.column.is_none()));
    if has_cell && let Ok(cell) = param.parse(text) {
        let mut candidate = scenario.clone();
        candidate.set_cell(param, row, cell);
        if (candidate.schema.conflict)(&candidate).is_none() {
            *scenario = candidate;
            return String::new();
        }
    }
    format!(
        "“{}” was not used for “{}”. ",
        crate::text::truncate_text(text),
        param.label
    )
}

fn mark_as_user_setting(scenario: &mut Scenario, key: &str) {
    scenario.set_value(Page::auto, scenario.get(Page::auto).with(key, false));
    scenario.set_value(Page::own, scenario.get(Page::own).with(key, true));
}

impl AppState {
    /// Replaces the scenario with `next`. Returns `false` if `next` has an unresolvable conflict.
    fn commit(&mut self, mut next: Scenario, edited: &str, gesture: Option<Control>) -> bool {
        let adaptation_notice = if edited.is_empty() {
            String::new()
        } else {
            (self.screen.reconcile_scenario)(&self.scenario, &mut next)
        };
        match resolve_dependent_conflicts(&mut next, edited)
            .map(|notice| adaptation_notice + &notice)
        {
            Ok(notice) if notice.is_empty() => {}
            Ok(notice) => self.messages.notice = notice,
            Err(error) => {
                self.messages.report_errors(&[error]);
                return false;
            }
        }
        self.messages.dismiss_alert();
        self.active_control_key = self
            .scenario
            .find_param(edited)
            .map_or("", |param| param.key);
        if next != self.scenario {
            let derived_keys = next.get(Page::auto);
            let is_user_setting = || {
                self.player.position.is_none()
                    && crate::transfers::tracks_user_settings(self.screen)
                    && next
                        .find_param(edited)
                        .is_some_and(|param| param.column.is_none() && param.names.is_none())
            };
            if derived_keys.contains(edited)
                || !next.get(Page::own).contains(edited) && is_user_setting()
            {
                mark_as_user_setting(&mut next, edited);
            }
            let previous = std::mem::replace(&mut self.scenario, next);
            self.history.record(previous, gesture);
            self.clear_feedback();
        }
        true
    }

    pub(super) fn clear_feedback(&mut self) {
        (self.player.feedback, self.navigation.is_first_visit) = (None, false);
    }

    /// Applies a manual edit, and records whether it changed a table.
    pub(super) fn edit(
        &mut self,
        edited: &str,
        change: &dyn Fn(&mut Scenario) -> Result<String, InputError>,
    ) -> bool {
        let previous = self.scenario.clone();
        let is_applied = self.apply(edited, change);
        self.importer.has_edited_table |= !self
            .scenario
            .is_equal_on(&previous, &|param| param.column.is_some());
        is_applied
    }

    /// Applies `change` as one undo step, then resets the axes. `change` returns a notice, which
    /// may be empty.
    fn apply(
        &mut self,
        edited: &str,
        change: &dyn Fn(&mut Scenario) -> Result<String, InputError>,
    ) -> bool {
        self.end_gesture();
        let mut next = self.scenario.clone();
        let Ok(notice) = change(&mut next).map_err(|error| self.messages.report_errors(&[error]))
        else {
            return false;
        };
        let previous_notice = std::mem::take(&mut self.messages.notice);
        let is_applied = self.commit(next, edited, None);
        self.messages.notice = if is_applied {
            [notice, std::mem::take(&mut self.messages.notice)]
                .join(" ")
                .trim()
                .into()
        } else {
            previous_notice
        };
        if is_applied {
            self.reset_axes();
        }
        is_applied
    }

    /// Applies one update of a drag gesture. The axes stay fixed, and the gesture is one undo step.
    pub fn move_slider(&mut self, control: Control, value: f64) {
        self.move_control(self.scenario.clone(), control, Some(value));
    }

    fn move_control(&mut self, mut next: Scenario, control: Control, value: Option<f64>) {
        if let Some((domain, value)) = control.param.domain().zip(value) {
            next.set_cell(
                control.param,
                control.row,
                Cell::Number(domain.clamp(value)),
            );
        }
        self.commit(next, control.param.key, Some(control));
    }

    /// Moves `handle` to `value`. With `None`, only starts the drag.
    pub fn drag_handle(&mut self, handle: &Handle, value: Option<f64>) {
        let Some(param) = self.scenario.find_param(handle.key) else {
            return;
        };
        let mut next = self.scenario.clone();
        if let Some((row, selector)) = handle
            .selects
            .zip(self.scenario.params().find(|param| param.names.is_some()))
        {
            next.set(selector.key, vec![Cell::Number(row as f64 + 1.0)]);
        }
        self.move_control(
            next,
            Control {
                param,
                row: handle.row,
            },
            value,
        );
    }

    /// Sets `control` from typed or selected `text`. Returns `false` if the value is rejected.
    pub fn enter_text(&mut self, control: Control, text: &str) -> bool {
        let (Control { param, row }, screen) = (control, self.screen);
        if self.is_new_row(control) {
            return self.fill_new_row(param, text);
        }
        let rescales_priors = self.player.position.is_none()
            && screen.import.is_some()
            && param.column.is_some()
            && param.group == ParamGroup::Observed;
        let pending_entry = self
            .messages
            .rejected_entry
            .clone()
            .filter(|entry| entry.0 != control);
        let is_accepted = self.edit(param.key, &|scenario| {
            if text.trim().is_empty() && param.is_optional() {
                scenario.set(param.key, Vec::new());
                return Ok(String::new());
            }
            let to_cell_error = |error: InputError| InputError::Cell {
                row: row as u64 + 1,
                column: param.key.into(),
                cause: error.to_string(),
            };
            let cell = param.parse(text).map_err(|error| {
                if param.column.is_some() && scenario.row_count() > 1 {
                    to_cell_error(error)
                } else {
                    error
                }
            })?;
            let was_in_range = rescales_priors
                && (scenario.has(Page::auto) || !screen.has_mismatched_priors(scenario));
            scenario.set_cell(param, row, cell);
            let mut notice = pending_entry
                .as_ref()
                .map_or(String::new(), |(control, text)| {
                    retry_entry(scenario, *control, text)
                });
            if was_in_range && screen.has_mismatched_priors(scenario) {
                notice += &screen.scale_priors(scenario);
            }
            Ok(notice)
        });
        self.messages.rejected_entry = (!is_accepted).then(|| (control, text.into()));
        is_accepted
    }

    pub fn scale_priors(&mut self) {
        let screen = self.screen;
        self.edit("", &|scenario| Ok(screen.scale_all_priors(scenario)));
    }

    /// Sets a model parameter to one of its options: known, shared or varying by subject.
    pub fn set_treatment(&mut self, parameter: &ModelParameter, option: &str) {
        let treatment = ParameterTreatment::from_cells(&[Cell::Text(option.into())]);
        self.edit("", &|scenario| {
            for key in parameter.set_treatment(scenario, treatment) {
                mark_as_user_setting(scenario, key);
            }
            Ok(String::new())
        });
    }

    /// Applies a warning's corrective action, and lists the changed values in the notice.
    pub fn apply_warning_action(&mut self, warning_id: &str) {
        let apply_action = self.screen.apply_warning_action;
        self.edit("", &|scenario| {
            let previous = scenario.clone();
            apply_action(warning_id, scenario);
            let changed_params = previous.params().filter(|param| {
                [ParamGroup::Prior, ParamGroup::ModelConstant].contains(&param.group)
                    && (param.is_in_use)(scenario)
                    && previous.cells(param.key) != scenario.cells(param.key)
            });
            let values: Vec<String> = changed_params
                .map(|param| {
                    format!(
                        "{} {}",
                        param.get_inline_label(),
                        param.format_value(scenario, 4)
                    )
                })
                .collect();
            Ok(if values.is_empty() {
                String::new()
            } else {
                format!("Now: {}.", crate::text::join_list(&values))
            })
        });
    }

    pub(super) fn replace_with(
        &mut self,
        replacement: &Scenario,
        retained_keys: &[&str],
        notice: &str,
    ) {
        self.table.new_row = None;
        self.apply("", &|scenario| {
            let previous = std::mem::replace(scenario, replacement.clone());
            scenario.copy(&previous, retained_keys);
            Ok(notice.into())
        });
    }

    /// Restores the initial scenario of the lesson step, the embed link, the import or the example.
    pub fn reset(&mut self) {
        match self
            .step()
            .map(|step| step.start.clone())
            .or_else(|| self.navigation.embedded_start.clone())
        {
            Some(start) => self.replace_with(&start, &[Page::view.name], ""),
            None => {
                let baseline = self
                    .history
                    .import_baseline
                    .clone()
                    .filter(|_| crate::screens::is_imported(&self.scenario));
                let start = baseline.unwrap_or_else(|| {
                    self.screen
                        .open_example(self.screen.example(&self.scenario))
                });
                self.replace_with(&start, &NAVIGATION_KEYS, "");
            }
        }
    }

    pub fn load_example(&mut self, key: &str) {
        if let Ok(example) =
            find_by_key("example", self.screen.examples, |example| example.key, key)
        {
            let retained_keys = [Page::view.name, Page::pin.name, Page::panel.name];
            let specifies_panel = example.query.contains("panel=");
            self.replace_with(
                &self.screen.open_example(example),
                &retained_keys[..3 - usize::from(specifies_panel)],
                "",
            );
        }
    }

    /// Applies a change to display settings without resetting the axes.
    fn edit_display(&mut self, change: &dyn Fn(&mut Scenario)) {
        let mut next = self.scenario.clone();
        change(&mut next);
        self.commit(next, "", None);
    }

    pub fn is_hidden(&self, style: &str) -> bool {
        self.scenario.get(Page::hide).contains(style)
    }

    pub fn toggle_hidden(&mut self, style: &str) {
        let hidden = self
            .scenario
            .get(Page::hide)
            .with(style, !self.is_hidden(style));
        self.edit_display(&|scenario| scenario.set_value(Page::hide, hidden.clone()));
    }

    pub fn is_pinned(&self) -> bool {
        self.scenario.has(Page::pin)
    }

    pub fn toggle_pin(&mut self) {
        self.edit_display(&|scenario| {
            scenario.set_value(
                Page::pin,
                if scenario.has(Page::pin) {
                    String::new()
                } else {
                    scenario.to_query()
                },
            )
        });
    }

    pub fn mode(&self) -> Mode {
        self.scenario.get(Page::view)
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.scenario.set_value(Page::view, mode);
    }
}
