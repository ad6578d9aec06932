//! Selects the visible controls and computes their slider stops.

use std::rc::Rc;

use super::AppState;
use crate::chart::Span;
use crate::panel::page::{Mode, Page, THRESHOLD};
use crate::scenario::param::{Kind, MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Cell, Param, Part, slider};

/// A parameter, or one row of a column.
#[derive(Clone, Copy)]
pub struct Control {
    pub param: &'static Param,
    pub row: usize,
}

impl PartialEq for Control {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.param, other.param) && self.row == other.row
    }
}

impl AppState {
    /// Returns the keys of the primary controls if only those are displayed: in a lesson step, or
    /// in presentation or embed mode.
    fn get_focused_keys(&self) -> Option<Vec<&str>> {
        let is_minimal_mode = matches!(self.mode(), Mode::Present | Mode::Embed);
        self.step()
            .map(|step| step.controls.iter().map(String::as_str).collect())
            .or_else(|| is_minimal_mode.then(|| self.panel().controls.into()))
    }

    /// Returns the group that displays `control`. Primary controls are never in a collapsed group.
    pub fn get_control_group(&self, control: Control) -> ParamGroup {
        match control.param.group {
            ParamGroup::AdvancedPrior | ParamGroup::ModelConstant | ParamGroup::Display
                if self.get_focused_keys().is_some() =>
            {
                ParamGroup::Prior
            }
            group => group,
        }
    }

    /// Whether the panel is about `control`. Other controls are in collapsed groups.
    pub fn is_primary_control(&self, Control { param, .. }: Control) -> bool {
        self.get_focused_keys().is_some()
            || param.selects_view
            || param.key == Page::guess.name
            || self.panel().controls.contains(&param.key)
    }

    pub fn get_group_heading(&self, group: ParamGroup) -> &'static str {
        match group {
            ParamGroup::Truth => "Simulated truth",
            ParamGroup::Observed => {
                (self.screen.find_label)("observed", &self.scenario).unwrap_or("Data")
            }
            ParamGroup::Prior => "Prior",
            ParamGroup::Decision => "Decision rule",
            _ => "",
        }
    }

    /// Lists the controls in use, excluding table cells.
    pub fn list_controls(&self) -> Vec<Control> {
        let scenario = &self.scenario;
        let has_table = self.screen.import.is_some();
        let selector = scenario.params().find(|param| param.names.is_some());
        let selected_row = selector.map_or(0, |param| {
            scenario.cells(param.key)[0].number() as usize - 1
        });
        let is_usable = |control: &Control| {
            let Control { param, row } = *control;
            param.kind != Kind::State
                && (param.is_in_use)(scenario)
                && (param.column.is_none() || row < scenario.cells(param.key).len())
        };
        if let Some(keys) = self.get_focused_keys() {
            let parse_control = |name: &str| {
                let (key, row) = name
                    .split_once('.')
                    .map_or((name, selected_row + 1), |(key, row)| {
                        (key, row.parse().unwrap_or(1))
                    });
                scenario.find_param(key).map(|param| Control {
                    param,
                    row: if param.column.is_some() {
                        row.saturating_sub(1)
                    } else {
                        0
                    },
                })
            };
            return keys
                .into_iter()
                .filter_map(parse_control)
                .filter(is_usable)
                .collect();
        }
        let mut controls = Vec::new();
        for param in scenario.params() {
            if param.column.is_none() {
                controls.push(Control { param, row: 0 });
            } else if has_table {
                let has_slider = param
                    .domain()
                    .is_some_and(|domain| domain.slider_scale != SliderScale::None);
                controls.extend((has_slider && selector.is_some()).then_some(Control {
                    param,
                    row: selected_row,
                }));
            } else if controls
                .iter()
                .all(|control| control.param.column.is_none())
            {
                controls.extend((0..scenario.row_count()).flat_map(|row| {
                    scenario
                        .columns(Part::Main)
                        .map(move |param| Control { param, row })
                }));
            }
        }
        controls.retain(is_usable);
        controls
    }

    pub fn cell(&self, control: Control) -> Option<&Cell> {
        match self
            .table
            .new_row
            .as_ref()
            .filter(|_| self.is_new_row(control))
        {
            Some(new_row) => new_row
                .iter()
                .find(|entry| entry.0 == control.param.key)
                .map(|entry| &entry.1),
            None => self.scenario.cells(control.param.key).get(control.row),
        }
    }

    /// Returns the value of `control` as a percentage, if it is shown as one.
    pub fn format_percentage(&self, control: Control) -> Option<String> {
        let cell = self
            .cell(control)
            .filter(|_| (control.param.is_shown_as_percent)(&self.scenario))?;
        Some(crate::text::format_significant(100.0 * cell.number(), 6) + "%")
    }

    /// Returns the label of `control`, with its row's label if there are several rows.
    pub fn get_control_label(&self, control: Control) -> String {
        let Control { param, row } = control;
        if param.key == THRESHOLD.name && self.scenario.get(Page::exp) {
            return "Threshold, as a log ratio".into();
        }
        if param.column.is_none() || self.scenario.row_count() == 1 {
            return self.screen.get_label(param, &self.scenario);
        }
        let label = self
            .scenario
            .columns(param.part)
            .find(|param| param.column == Some(MissingColumnPolicy::Numbered))
            .and_then(|param| self.scenario.cells(param.key).get(row))
            .map_or_else(|| (row + 1).to_string().into(), Cell::text);
        [param.label, " (", &crate::text::truncate_text(&label), ")"].concat()
    }

    /// Returns the range of all location parameters in use, padded by three times the largest
    /// observed scale (such as a standard error).
    fn compute_data_span(&self) -> Span {
        let (mut positions, mut scales) = (Vec::new(), Vec::new());
        for param in self
            .scenario
            .params()
            .filter(|param| ![THRESHOLD.name, Page::guess.name].contains(&param.key))
        {
            let values = self.scenario.cells(param.key).iter().map(Cell::number);
            match param.domain().map(|domain| domain.slider_scale) {
                Some(SliderScale::Location) if (param.is_in_use)(&self.scenario) => {
                    positions.extend(values)
                }
                Some(SliderScale::Scale(_)) if param.group == ParamGroup::Observed => {
                    scales.extend(values)
                }
                _ => {}
            }
        }
        let padding = 3.0 * scales.into_iter().fold(1e-6, f64::max);
        Span::from_values(
            &positions
                .into_iter()
                .flat_map(|position| [position - padding, position + padding])
                .collect::<Vec<_>>(),
        )
    }

    /// Returns the slider stops of `control`, cached until [`Self::reset_axes`]. Empty if it has no
    /// slider.
    pub fn get_slider_stops(&self, control: Control) -> Rc<[f64]> {
        // The page may ask for a control of the previous screen before it removes it.
        if !self
            .scenario
            .params()
            .any(|param| std::ptr::eq(param, control.param))
        {
            return Rc::default();
        }
        if let Some((_, stops)) = self
            .slider_stops
            .borrow()
            .iter()
            .find(|entry| entry.0 == control)
        {
            return stops.clone();
        }
        let data_span = self.compute_data_span();
        let value = self.cell(control).map_or(data_span.at(0.5), Cell::number);
        let slider_scale = (control.param.get_slider_scale)(&self.scenario, control.row);
        let domain = control
            .param
            .domain()
            .map(|domain| domain.with_slider(slider_scale.unwrap_or(domain.slider_scale)));
        let stops = domain.map_or(Vec::new(), |domain| {
            slider::create_stops(domain, value, (data_span.low, data_span.high))
        });
        // Trim the stops at either end that conflict with other parameters.
        let is_allowed = |stop: &f64| {
            let mut candidate = self.scenario.clone();
            candidate.set_cell(control.param, control.row, Cell::Number(*stop));
            (candidate.schema.conflict)(&candidate)
                .is_none_or(|conflict| !conflict.keys.contains(&control.param.key))
        };
        let allowed_bounds = stops
            .iter()
            .position(is_allowed)
            .zip(stops.iter().rposition(is_allowed));
        let stops: Rc<[f64]> = allowed_bounds
            .map_or(&[][..], |(first, last)| &stops[first..=last])
            .into();
        self.slider_stops
            .borrow_mut()
            .push((control, stops.clone()));
        stops
    }
}
