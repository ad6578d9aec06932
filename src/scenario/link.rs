//! Encodes and decodes a scenario as a URL query string.

use std::rc::Rc;

use super::error::InputError;
use super::key::Cell;
use super::param::Param;
use super::rows::Columns;
use super::values::Scenario;

fn is_too_long(query: &str) -> bool {
    query.bytes().filter(|&byte| byte == b'&').count() > 200_000
}

/// A query's keys and values, in order.
pub fn decode(query: &str) -> Vec<(String, String)> {
    // Decoding into string pairs cannot fail.
    let pairs = if is_too_long(query) { "" } else { query };
    serde_html_form::from_str(pairs).unwrap_or_default()
}

pub fn encode(pairs: &[(&str, Rc<str>)]) -> String {
    let pairs: Vec<(&str, &str)> = pairs.iter().map(|(key, value)| (*key, &**value)).collect();
    serde_html_form::to_string(pairs).unwrap_or_default()
}

impl Scenario {
    /// Encodes every value that is in use or differs from its default, so that a later change of a
    /// default cannot alter the query's meaning.
    pub fn to_query(&self) -> String {
        self.to_query_over(&Self::defaults(self.schema))
    }

    /// As [`Self::to_query`], for a query that will be applied to `base`.
    pub fn to_query_over(&self, base: &Self) -> String {
        let defaults = Self::defaults(self.schema);
        self.encode_against(base, &|param| {
            let differs = |other: &Self| self.cells(param.key) != other.cells(param.key);
            param.column.is_some() || (param.is_in_use)(self) || differs(&defaults) || differs(base)
        })
    }

    /// The query that turns `base` into this scenario.
    pub fn encode_changes_from(&self, base: &Self) -> String {
        let same_rows = self.is_equal_on(base, &|param| param.column.is_some());
        let differs = |param: &Param| {
            if param.column.is_some() {
                !same_rows
            } else {
                self.cells(param.key) != base.cells(param.key)
            }
        };
        self.encode_against(base, &differs)
    }

    pub fn encode_selected(&self, is_selected: &dyn Fn(&Param) -> bool) -> String {
        self.encode_against(&Self::defaults(self.schema), is_selected)
    }

    /// A parameter that is set in `base` and unset here is encoded with an empty value.
    fn encode_against(&self, base: &Self, is_selected: &dyn Fn(&Param) -> bool) -> String {
        let mut pairs = Vec::new();
        for param in self.params().filter(|param| is_selected(param)) {
            let cells = self.cells(param.key);
            pairs.extend(cells.iter().map(|cell| (param.key, cell.text())));
            if cells.is_empty() && param.column.is_none() && !base.cells(param.key).is_empty() {
                pairs.push((param.key, Rc::default()));
            }
        }
        encode(&pairs)
    }

    /// Applies the valid parts of `query`, and returns an error for each invalid part.
    pub fn apply_query(&mut self, query: &str) -> Vec<InputError> {
        if is_too_long(query) {
            return vec![InputError::Limit("200,000 values in a link")];
        }
        let previous = self.clone();
        let mut errors = Vec::new();
        let mut seen_keys = Vec::new();
        let mut columns: Columns = Vec::new();
        let mut rows_are_valid = true;
        for (key, text) in decode(query) {
            let Ok(param) = self.require_param(&key).map_err(|error| errors.push(error)) else {
                continue;
            };
            if param.column.is_some() {
                if columns.iter().all(|column| column.0 != param.key) {
                    columns.push((param.key, Vec::new()));
                }
                let Some((_, cells)) = columns.iter_mut().find(|column| column.0 == param.key)
                else {
                    continue;
                };
                cells.push(param.parse(&text).unwrap_or_else(|error| {
                    rows_are_valid = false;
                    errors.push(InputError::Cell {
                        row: cells.len() as u64 + 1,
                        column: key,
                        cause: error.to_string(),
                    });
                    Cell::Number(0.0)
                }));
            } else if seen_keys.contains(&param.key) {
                errors.push(InputError::Repeated(param.key));
            } else {
                seen_keys.push(param.key);
                match param.parse(&text) {
                    _ if text.is_empty() && param.is_optional() => self.set(param.key, Vec::new()),
                    Ok(cell) => self.set(param.key, vec![cell]),
                    Err(error) => errors.push(error),
                }
            }
        }
        if rows_are_valid && !columns.is_empty() {
            errors.extend(self.set_rows(columns).err());
        }
        self.resolve_conflicts(&previous, &mut errors);
        errors
    }

    fn resolve_conflicts(&mut self, previous: &Self, errors: &mut Vec<InputError>) {
        for _ in 0..4 {
            let Some(conflict) = (self.schema.conflict)(self) else {
                return;
            };
            for key in conflict.keys {
                if self
                    .find_param(key)
                    .is_some_and(|param| param.column.is_some())
                {
                    let columns: Vec<_> = self
                        .params()
                        .filter(|param| param.column.is_some())
                        .map(|param| param.key)
                        .collect();
                    self.copy(previous, &columns);
                } else {
                    self.copy(previous, &[key]);
                }
            }
            errors.push(conflict.error);
        }
        *self = previous.clone();
    }
}
