//! A scenario's column parameters as the rows of its main table and optional secondary table.

use super::error::InputError;
use super::key::Cell;
use super::param::{MissingColumnPolicy, Param, Part};
use super::values::Scenario;

/// Columns of cells, by the names of their parameters.
pub type Columns = Vec<(&'static str, Vec<Cell>)>;

/// The declaration of a screen's table.
pub struct Rows {
    pub noun: &'static str,
    pub max: usize,
    /// The description of `max` in error messages.
    pub limit: &'static str,
    /// Generates the rows that are used when none are given.
    pub simulate: Option<fn(&Scenario) -> Columns>,
    /// The secondary table, which may be empty.
    pub beside: Option<&'static Rows>,
}

impl Rows {
    pub const fn new(noun: &'static str, max: usize, limit: &'static str) -> Self {
        Self {
            noun,
            max,
            limit,
            simulate: None,
            beside: None,
        }
    }
}

impl Scenario {
    pub fn rows(&self, part: Part) -> Option<&'static Rows> {
        let main = self.schema.rows.as_ref()?;
        if part == Part::Main {
            Some(main)
        } else {
            main.beside
        }
    }

    pub fn columns(&self, part: Part) -> impl Iterator<Item = &'static Param> {
        self.params()
            .filter(move |param| param.column.is_some() && param.part == part)
    }

    /// The columns that have rows.
    pub fn list_nonempty_columns(&self, part: Part) -> impl Iterator<Item = &'static Param> {
        self.columns(part)
            .filter(|param| !self.cells(param.key).is_empty())
    }

    /// The columns of a new row: the filled ones or, in an empty table, the required ones.
    pub fn editable_columns(&self, part: Part) -> impl Iterator<Item = &'static Param> {
        let is_empty = self.count_rows(part) == 0;
        self.columns(part).filter(move |param| {
            if is_empty {
                param.column == Some(MissingColumnPolicy::Refused)
            } else {
                !self.cells(param.key).is_empty()
            }
        })
    }

    pub fn count_rows(&self, part: Part) -> usize {
        self.columns(part)
            .map(|param| self.cells(param.key).len())
            .max()
            .unwrap_or(0)
    }

    /// The number of rows in the main table.
    pub fn row_count(&self) -> usize {
        self.count_rows(Part::Main)
    }

    /// The index of the first row with each cohort's or subject's name, where its results are
    /// shown.
    pub fn list_first_rows(&self) -> Vec<usize> {
        match (
            self.selector(),
            self.list_nonempty_columns(Part::Main).next(),
        ) {
            (Some((_, names)), Some(first)) if names.len() < self.row_count() => {
                let mut rows = self.cells(first.key).iter().enumerate();
                names
                    .iter()
                    .filter_map(|name| Some(rows.find(|row| row.1.text() == *name)?.0))
                    .collect()
            }
            _ => (0..self.row_count()).collect(),
        }
    }

    pub fn can_simulate(&self) -> bool {
        self.rows(Part::Main)
            .is_some_and(|rows| rows.simulate.is_some())
    }

    /// Stores the main table's simulated rows in the scenario, so that they can be edited.
    pub fn adopt_simulated_rows(&mut self) {
        self.adopt_columns(Part::Main);
    }

    /// As [`Self::adopt_simulated_rows`], for either table.
    pub fn adopt_columns(&mut self, part: Part) {
        let Some(simulate) = self
            .rows(part)
            .and_then(|rows| rows.simulate)
            .filter(|_| self.count_rows(part) == 0)
        else {
            return;
        };
        // Simulated values may lie outside the parameter's domain.
        for (key, mut cells) in simulate(self) {
            if let Some(domain) = self.find_param(key).and_then(Param::domain) {
                cells = cells
                    .iter()
                    .map(|cell| Cell::Number(domain.clamp(cell.number())))
                    .collect();
            }
            self.set(key, cells);
        }
        self.fill_missing_columns(part);
    }

    /// The common length of the `given` columns of `part`. Fails if the lengths differ or exceed
    /// the row limit.
    fn get_column_length(&self, part: Part, given: &Columns) -> Result<usize, InputError> {
        let length = |param: &Param| {
            given
                .iter()
                .find(|column| column.0 == param.key)
                .map_or(0, |column| column.1.len())
        };
        let row_count = self.columns(part).map(length).max().unwrap_or(0);
        if let Some(rows) = self.rows(part).filter(|rows| row_count > rows.max) {
            return Err(InputError::Limit(rows.limit));
        }
        let is_required = |param: &Param| {
            param.column == Some(MissingColumnPolicy::Refused) && (param.is_in_use)(self)
        };
        let checked_columns = || {
            self.columns(part)
                .filter(|param| is_required(param) || length(param) > 0)
        };
        if checked_columns().any(|param| length(param) != row_count) {
            let lengths: Vec<_> = checked_columns()
                .map(|param| format!("{} has {}", param.key, length(param)))
                .collect();
            return Err(InputError::Ragged(lengths.join(", ")));
        }
        Ok(row_count)
    }

    /// Replaces all rows of both tables. Omitted columns follow their [`MissingColumnPolicy`].
    pub fn set_rows(&mut self, given: Columns) -> Result<(), InputError> {
        let row_count = self.get_column_length(Part::Main, &given)?;
        self.get_column_length(Part::Secondary, &given)?;
        let is_retained = |param: &Param, cells: &[Cell]| {
            param.column == Some(MissingColumnPolicy::Retained)
                && (row_count, cells.len()) == (1, 1)
        };
        for part in [Part::Main, Part::Secondary] {
            self.map_columns(part, &|param, cells| {
                if is_retained(param, &cells) {
                    cells
                } else {
                    Vec::new()
                }
            });
        }
        for (key, cells) in given {
            self.set(key, cells);
        }
        self.fill_missing_columns(Part::Main);
        self.fill_missing_columns(Part::Secondary);
        Ok(())
    }

    fn fill_missing_columns(&mut self, part: Part) {
        let row_count = self.count_rows(part);
        self.map_columns(part, &|param, cells| match param.column {
            Some(MissingColumnPolicy::Default | MissingColumnPolicy::Retained)
                if cells.is_empty() =>
            {
                vec![param.default_cells().remove(0); row_count]
            }
            Some(MissingColumnPolicy::Numbered) if cells.is_empty() => (1..=row_count)
                .map(|row| Cell::Text(row.to_string().into()))
                .collect(),
            _ => cells,
        });
    }

    pub fn map_columns(&mut self, part: Part, transform: &dyn Fn(&Param, Vec<Cell>) -> Vec<Cell>) {
        for param in self.columns(part).collect::<Vec<_>>() {
            self.set(param.key, transform(param, self.cells(param.key).to_vec()));
        }
    }
}
