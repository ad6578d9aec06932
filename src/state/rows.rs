//! Adding and removing rows.

use super::{AppState, Control};
use crate::scenario::param::MissingColumnPolicy;
use crate::scenario::{Cell, InputError, Param, Part};
use crate::text::truncate_text;

/// The cells entered so far in a row that is not yet part of the table.
pub type NewRow = Vec<(&'static str, Cell)>;

#[derive(Default)]
pub struct TableEditor {
    /// The table that is displayed.
    pub part: Part,
    pub new_row: Option<NewRow>,
}

impl TableEditor {
    pub fn show_part(&mut self, part: Part) {
        *self = Self {
            part,
            new_row: None,
        };
    }
}

impl AppState {
    /// Starts a new row for input, or adopts the simulated rows if the table is empty. On a screen
    /// with sliders instead of a table, duplicates the last row.
    pub fn add_row(&mut self) {
        let (part, row_count) = (self.table.part, self.scenario.count_rows(self.table.part));
        if let Some(rows) = self
            .scenario
            .rows(part)
            .filter(|rows| row_count >= rows.max)
        {
            return self
                .messages
                .report_errors(&[InputError::Limit(rows.limit)]);
        }
        let can_simulate = self
            .scenario
            .rows(part)
            .is_some_and(|rows| rows.simulate.is_some());
        if self.screen.import.is_some() && (row_count > 0 || !can_simulate) {
            let find_unused_label = |param: &Param| {
                let names = (row_count + 1..).map(|number| Cell::Text(number.to_string().into()));
                names
                    .into_iter()
                    .find(|name| !self.scenario.cells(param.key).contains(name))
                    .map(|name| (param.key, name))
            };
            let label_columns = self
                .scenario
                .columns(part)
                .filter(|param| param.column == Some(MissingColumnPolicy::Numbered));
            let get_default_cell = |param: &Param| match param.column {
                Some(MissingColumnPolicy::Optional(text)) => {
                    Some((param.key, param.parse(text).ok()?))
                }
                _ => None,
            };
            let prefilled = label_columns
                .filter_map(find_unused_label)
                .chain(
                    self.scenario
                        .editable_columns(part)
                        .filter_map(get_default_cell),
                )
                .collect();
            self.table.new_row = self.table.new_row.take().or(Some(prefilled));
            return;
        }
        self.edit("", &|scenario| {
            scenario.map_columns(part, &|_, cells| {
                [&cells[..], &cells[cells.len().saturating_sub(1)..]].concat()
            });
            scenario.adopt_simulated_rows();
            scenario.adopt_columns(part);
            Ok(String::new())
        });
    }

    /// Returns a message that lists the missing cells of the new row, or "" if there is no new row.
    pub fn describe_incomplete_row(&self) -> String {
        let Some(cells) = &self.table.new_row else {
            return String::new();
        };
        let missing = self
            .scenario
            .editable_columns(self.table.part)
            .filter(|param| cells.iter().all(|cell| cell.0 != param.key));
        format!(
            "The new row is not analysed until it has {}.",
            crate::text::join_list(
                &missing
                    .map(|param| format!("“{}”", param.label))
                    .collect::<Vec<_>>()
            )
        )
    }

    pub(super) fn is_new_row(&self, control: Control) -> bool {
        self.table.new_row.is_some()
            && control.param.column.is_some()
            && control.param.part == self.table.part
            && control.row == self.scenario.count_rows(self.table.part)
    }

    /// Sets one cell of the new row, which is appended to the table and fitted once it is complete.
    pub(super) fn fill_new_row(&mut self, param: &'static Param, text: &str) -> bool {
        let Ok(cell) = param
            .parse(text)
            .map_err(|error| self.messages.report_errors(&[error]))
        else {
            return false;
        };
        let mut row = self.table.new_row.clone().unwrap_or_default();
        row.retain(|entry| entry.0 != param.key);
        row.push((param.key, cell));
        self.messages.dismiss_alert();
        if row.len() < self.scenario.editable_columns(param.part).count() {
            self.table.new_row = Some(row);
            return true;
        }
        let screen = self.screen;
        let is_added = self.edit("", &|scenario| {
            scenario.adopt_simulated_rows();
            scenario.map_columns(param.part, &|param, mut cells| {
                cells.extend(
                    row.iter()
                        .find(|entry| entry.0 == param.key)
                        .map(|entry| entry.1.clone()),
                );
                cells
            });
            Ok(if screen.has_mismatched_priors(scenario) {
                screen.scale_priors(scenario)
            } else {
                String::new()
            })
        });
        self.table.new_row.take_if(|_| is_added);
        is_added
    }

    pub fn remove_row(&mut self, row: usize) {
        let part = self.table.part;
        if row >= self.scenario.count_rows(part) {
            self.table.new_row = None;
            return;
        }
        self.edit("", &|scenario| {
            if scenario.row_count() == 1 && !scenario.can_simulate() {
                return Err(InputError::Other("The last row cannot be removed.".into()));
            }
            let old_selector = scenario.selector();
            scenario.map_columns(part, &|_, mut cells| {
                cells.drain(row.min(cells.len())..(row + 1).min(cells.len()));
                cells
            });
            let (Some((selector, old_names)), Some((_, new_names))) =
                (old_selector, scenario.selector())
            else {
                return Ok(String::new());
            };
            // Preserve the selection by name, and by row among duplicate names.
            let index = scenario.cells(selector.key)[0].number() as usize - 1;
            let shifted_index =
                index - usize::from(row < index && new_names.len() < old_names.len());
            let is_removed = new_names.len() < old_names.len()
                && row == index
                && old_names.len() == scenario.row_count() + 1;
            let new_index = Some(shifted_index)
                .filter(|&shifted_index| new_names.get(shifted_index) == Some(&old_names[index]));
            let new_index = new_index
                .or_else(|| new_names.iter().position(|name| *name == old_names[index]))
                .filter(|_| !is_removed);
            scenario.set(
                selector.key,
                vec![Cell::Number(new_index.unwrap_or(0) as f64 + 1.0)],
            );
            let format_notice = || {
                format!(
                    "“{}” is gone, so the {} is now “{}”.",
                    truncate_text(&old_names[index]),
                    selector.get_inline_label(),
                    truncate_text(&new_names[0])
                )
            };
            Ok(if new_index.is_none() {
                format_notice()
            } else {
                String::new()
            })
        });
    }

    pub fn simulate_rows(&mut self) {
        self.table.new_row = None;
        self.edit("", &|scenario| {
            scenario.set_rows(Vec::new()).map(|()| String::new())
        });
    }

    /// Adds or removes the optional column `param`.
    pub fn toggle_column(&mut self, param: &Param) {
        self.table.new_row = None;
        self.edit("", &|scenario| {
            let cell_count = if scenario.cells(param.key).is_empty() {
                scenario.count_rows(param.part)
            } else {
                0
            };
            let create_cell = |row: usize| match param.column {
                Some(
                    MissingColumnPolicy::Optional(default_text)
                    | MissingColumnPolicy::OptionalMeasurement(default_text),
                ) => param.parse(default_text),
                _ => Ok(Cell::Number(row as f64)),
            };
            scenario.set(
                param.key,
                (1..=cell_count)
                    .map(create_cell)
                    .collect::<Result<_, _>>()?,
            );
            Ok(String::new())
        });
    }
}
