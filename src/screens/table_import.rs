//! Converts imported records to a screen's scenario.

use super::Screen;
use crate::import::saved::unescape_formulas;
use crate::import::{Column, Record, Role, Sheet, TableFormat, TableReader};
use crate::panel::page::Page;
use crate::scenario::param::{Kind, ParamGroup};
use crate::scenario::{Cell, Columns, InputError, Key, Names, Param, Part, Scenario};
use crate::text::format_exact;

/// The value of `from` in a scenario that began as an import or a transfer, and not as an example.
pub const IMPORTED_ORIGIN: &str = "imported";

pub struct TableImport {
    pub format: &'static TableFormat,
    /// Settings specific to one table, which the next import discards even if the user set them.
    pub table_specific_keys: &'static [&'static str],
    /// Writes the table into a scenario that holds the defaults and the user's settings from the
    /// previous scenario, which is the second argument.
    pub read: for<'a> fn(&'a TableReader<'a>, &Scenario, &mut Scenario) -> Result<(), InputError>,
}

/// Validates imported values against a scenario's parameters, and collects them as its columns.
pub struct ColumnBuilder<'a> {
    reader: &'a TableReader<'a>,
    scenario: &'a mut Scenario,
    columns: Columns,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(reader: &'a TableReader<'a>, scenario: &'a mut Scenario) -> Self {
        Self {
            reader,
            scenario,
            columns: Columns::new(),
        }
    }

    /// Adds a column from (row number, text) pairs. An error is attributed to the first of
    /// `source_roles` that the table has.
    pub fn add_texts(
        &mut self,
        key: &'static str,
        source_roles: &[&Role],
        values: &mut dyn Iterator<Item = (u64, String)>,
    ) {
        let column = self
            .reader
            .table
            .find_first_column(source_roles)
            .unwrap_or(Column(0));
        let parse = |(row, text): (u64, String)| {
            let cell = self
                .scenario
                .require_param(key)
                .and_then(|param| param.parse(&text));
            self.reader.review.collect_error(cell.map_err(|error| {
                self.reader
                    .sheet
                    .create_error(row, column, &error.to_string())
            }))
        };
        let cells: Vec<Cell> = values.filter_map(parse).collect();
        self.columns
            .extend((!cells.is_empty()).then_some((key, cells)));
    }

    pub fn add_numbers(
        &mut self,
        key: Key<Vec<f64>>,
        source_roles: &[&Role],
        values: &mut dyn Iterator<Item = (u64, f64)>,
    ) {
        self.add_texts(
            key.name,
            source_roles,
            &mut values.map(|(row, value)| (row, format_exact(value))),
        );
    }

    /// Removes the column that was last added, if it holds only zeros.
    pub fn discard_if_zero(&mut self) {
        self.columns
            .pop_if(|(_, cells)| cells.iter().all(|cell| cell.number() == 0.0));
    }

    pub fn finish(self) -> Result<(), InputError> {
        self.reader.review.check_errors()?;
        self.scenario.set_rows(self.columns)
    }
}

/// Finds the column that the page wrote for `param` in a saved table.
pub fn find_saved_column(sheet: &Sheet, param: &Param) -> Option<Column> {
    sheet
        .columns()
        .find(|&column| param.column.is_some() && sheet.heading(column).text == param.key)
}

/// Reads the rows of a table that the page wrote. Each column is headed by its key, and the rows of
/// a second table follow those of the first.
pub fn read_saved_rows(sheet: &Sheet, scenario: &mut Scenario) -> Result<(), InputError> {
    let mut columns = Columns::new();
    for part in [Part::Main, Part::Secondary] {
        let saved: Vec<_> = scenario
            .columns(part)
            .filter_map(|param| Some((param, find_saved_column(sheet, param)?)))
            .collect();
        let records = || {
            sheet.records.iter().filter(|record| {
                saved
                    .iter()
                    .any(|(_, column)| !record.text(*column).is_empty())
            })
        };
        for &(param, column) in &saved {
            let parse = |record: &Record| {
                let text = match param.domain() {
                    Some(_) => format_exact(sheet.parse_number(record, column)?),
                    None => {
                        unescape_formulas(record.cells.get(column.0).map_or("", String::as_str))
                    }
                };
                param
                    .parse(&text)
                    .map_err(|error| sheet.create_error(record.row, column, &error.to_string()))
            };
            columns.push((param.key, records().map(parse).collect::<Result<_, _>>()?));
        }
    }
    if columns.iter().all(|(_, cells)| cells.is_empty()) {
        return Err(InputError::Other(
            "The saved table has no rows of data.".into(),
        ));
    }
    scenario.set_rows(columns)
}

impl Screen {
    /// Creates the scenario that an import or a transfer starts from: the defaults, with those of
    /// the user's settings in `previous` that `is_retained` accepts. Nothing comes from an example.
    pub fn create_import_base(
        &'static self,
        previous: &Scenario,
        is_retained: &dyn Fn(&Param) -> bool,
    ) -> Scenario {
        let (mut scenario, user_keys) = (self.open("").0, previous.get(Page::own));
        let is_setting = |param: &&Param| {
            param.column.is_none()
                && param.names.is_none()
                && param.kind != Kind::State
                && param.group != ParamGroup::Truth
        };
        let keys: Vec<&str> = previous
            .params()
            .filter(is_setting)
            .filter(|param| user_keys.contains(param.key) && is_retained(param))
            .map(|param| param.key)
            .collect();
        scenario.copy(previous, &keys);
        scenario.set_value(Page::own, keys.into_iter().collect::<Names>());
        scenario.set_value(Page::from, IMPORTED_ORIGIN);
        scenario
    }
}

/// Describes the settings that the user made in `previous` and that `scenario` no longer has.
pub fn describe_discarded_settings(previous: &Scenario, scenario: &Scenario) -> String {
    let is_discarded = |param: &&Param| {
        let is_setting = ![ParamGroup::Truth, ParamGroup::Observed].contains(&param.group)
            && !previous.cells(param.key).is_empty();
        is_setting
            && previous.get(Page::own).contains(param.key)
            && previous.cells(param.key) != scenario.cells(param.key)
    };
    let names: Vec<String> = previous
        .params()
        .filter(is_discarded)
        .map(|param| param.get_inline_label().replace(", optional", ""))
        .collect();
    if names.is_empty() {
        String::new()
    } else {
        format!(
            "What you had set for the previous data no longer applies: {}.",
            crate::text::join_list(&names)
        )
    }
}

/// Restores the default of each of `keys`, and clears its user-set flag.
pub fn discard_user_settings<'a>(scenario: &mut Scenario, keys: impl IntoIterator<Item = &'a str>) {
    for key in keys {
        scenario.restore_default(key);
        scenario.set_value(Page::own, scenario.get(Page::own).with(key, false));
    }
}
