//! A screen's parameters with their current values.

use std::rc::Rc;

use super::error::InputError;
use super::key::{Cell, Key, Value};
use super::param::Param;
use super::rows::Rows;

/// Values that are valid individually, but not in combination.
pub struct Conflict {
    /// The parameters that revert to their previous values if a link has this conflict. Naming one
    /// column reverts all columns.
    pub keys: &'static [&'static str],
    pub error: InputError,
}

impl Conflict {
    pub fn new(keys: &'static [&'static str], message: String) -> Self {
        Self {
            keys,
            error: InputError::Other(message),
        }
    }
}

pub struct Schema {
    pub params: &'static [&'static [Param]],
    pub rows: Option<Rows>,
    pub conflict: fn(&Scenario) -> Option<Conflict>,
}

impl Schema {
    pub const fn plain(params: &'static [&'static [Param]]) -> Self {
        Self {
            params,
            rows: None,
            conflict: |_| None,
        }
    }
}

/// The cells of each parameter, in the schema's order.
pub type ScenarioValues = Vec<Rc<[Cell]>>;

/// Cloning is cheap, and columns are shared until one is changed.
#[derive(Clone)]
pub struct Scenario {
    pub schema: &'static Schema,
    values: Vec<(&'static Param, Rc<[Cell]>)>,
}

impl PartialEq for Scenario {
    fn eq(&self, other: &Self) -> bool {
        self.is_equal_on(other, &|_| true)
    }
}

impl Scenario {
    pub fn defaults(schema: &'static Schema) -> Self {
        Self {
            schema,
            values: schema
                .params
                .iter()
                .copied()
                .flatten()
                .map(|param| (param, param.default_cells().into()))
                .collect(),
        }
    }

    pub fn from_values(schema: &'static Schema, values: ScenarioValues) -> Self {
        Self {
            schema,
            values: schema
                .params
                .iter()
                .copied()
                .flatten()
                .zip(values)
                .collect(),
        }
    }

    pub fn list_values(&self) -> ScenarioValues {
        self.values.iter().map(|entry| entry.1.clone()).collect()
    }

    pub fn params(&self) -> impl Iterator<Item = &'static Param> {
        self.values.iter().map(|entry| entry.0)
    }

    /// The row selector parameter, with the row names.
    pub fn selector(&self) -> Option<(&'static Param, Vec<Rc<str>>)> {
        self.params()
            .find_map(|param| Some((param, param.names?(self))))
    }

    pub fn find_param(&self, key: &str) -> Option<&'static Param> {
        self.params().find(|param| param.key == key)
    }

    pub fn require_param(&self, key: &str) -> Result<&'static Param, InputError> {
        let allowed = || {
            self.params()
                .map(|param| param.key)
                .collect::<Vec<_>>()
                .join(", ")
        };
        self.find_param(key).ok_or_else(|| InputError::Unknown {
            kind: "setting",
            name: crate::text::truncate_text(key),
            allowed: allowed(),
        })
    }

    /// Empty if the parameter is unset or is not in the schema.
    pub fn cells(&self, key: &str) -> &[Cell] {
        self.values
            .iter()
            .find(|entry| entry.0.key == key)
            .map_or(&[], |entry| &entry.1)
    }

    /// # Panics
    /// If `key` belongs to another screen, unless its type has an empty value.
    pub fn get<T: Value>(&self, key: Key<T>) -> T {
        T::from_cells(self.get_declared_cells(key.name, T::IS_OPTIONAL))
    }

    fn get_declared_cells(&self, key: &str, is_optional: bool) -> &[Cell] {
        let cells = self.cells(key);
        assert!(
            is_optional || !cells.is_empty() || self.find_param(key).is_some(),
            "the screen has no parameter {key}"
        );
        cells
    }

    /// Whether the parameter is in the schema and is set.
    pub fn has<T>(&self, key: Key<T>) -> bool {
        !self.cells(key.name).is_empty()
    }

    /// Sets a computed value. Numbers are clamped to the parameter's domain.
    pub fn set_value<T: Value>(&mut self, key: Key<T>, value: impl Into<T>) {
        let mut cells = value.into().into_cells();
        if let Some(domain) = self.find_param(key.name).and_then(Param::domain) {
            cells
                .iter_mut()
                .for_each(|cell| *cell = Cell::Number(domain.clamp(cell.number())));
        }
        self.set(key.name, cells);
    }

    /// Copies the values of `keys` from `other`.
    pub fn copy(&mut self, other: &Self, keys: &[&str]) {
        keys.iter()
            .for_each(|key| self.set(key, other.cells(key).to_vec()));
    }

    pub fn restore_default(&mut self, key: &str) {
        self.set(
            key,
            self.find_param(key)
                .map_or(Vec::new(), Param::default_cells),
        );
    }

    pub fn is_equal_on(&self, other: &Self, is_compared: &dyn Fn(&Param) -> bool) -> bool {
        std::ptr::eq(self.schema, other.schema)
            && self
                .values
                .iter()
                .zip(&other.values)
                .all(|(a, b)| Rc::ptr_eq(&a.1, &b.1) || !is_compared(a.0) || a.1 == b.1)
    }

    pub fn set(&mut self, key: &str, cells: Vec<Cell>) {
        if let Some(entry) = self.values.iter_mut().find(|entry| entry.0.key == key) {
            entry.1 = cells.into();
        }
    }

    /// Sets a scalar parameter, or one row of a column.
    pub fn set_cell(&mut self, param: &Param, row: usize, cell: Cell) {
        if param.column.is_none() {
            return self.set(param.key, vec![cell]);
        }
        self.adopt_simulated_rows();
        let mut cells = self.cells(param.key).to_vec();
        if let Some(old) = cells.get_mut(row) {
            *old = cell;
        }
        self.set(param.key, cells);
    }
}
