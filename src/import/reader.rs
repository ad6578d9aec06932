//! Reads a table's columns, and accounts for every token and column that it leaves unread.

use std::cell::RefCell;
use std::collections::HashMap;

use super::heading::{Arm, is_listed, quote};
use super::roles::KEYWORD_RANK;
use super::sheet::ENCODING_ADVICE;
use super::units::{Unit, find_unit_in_tokens};
use super::{Column, Record, Result, Review, Role, Sheet, Table};
use crate::scenario::InputError;
use crate::text::{join_list, uncapitalise};

/// Tokens that never change the meaning of a column.
const STOP_WORDS: &str = "of the in n number flag";

pub struct TableReader<'a> {
    pub table: &'a Table,
    pub sheet: &'a Sheet,
    pub review: &'a Review,
    /// For each used column, the tokens that nothing has consumed yet. It is `None` for the others.
    unread_tokens: RefCell<Vec<Option<Vec<String>>>>,
    unit_notes: RefCell<Vec<String>>,
}

impl<'a> TableReader<'a> {
    pub fn new(table: &'a Table, review: &'a Review) -> Result<Self> {
        let sheet = &*table.sheet;
        if sheet.records.is_empty() {
            return Err(InputError::Other(
                "The table has a header but no rows of data.".into(),
            ));
        }
        if sheet.header.iter().all(|heading| heading.text.is_empty()) {
            review.add_assumption("No header row was found. Check what each column is.".into());
        }
        table
            .assumptions
            .iter()
            .for_each(|assumption| review.add_assumption(assumption.clone()));
        Ok(Self {
            table,
            sheet,
            review,
            unread_tokens: RefCell::new(vec![None; sheet.header.len()]),
            unit_notes: RefCell::default(),
        })
    }

    /// Marks the column with `role` as used, and consumes the tokens that name the role.
    pub(super) fn use_column(&self, role: &Role) -> Option<Column> {
        let column = self.table.find_column(role)?;
        if self.unread_tokens.borrow()[column.0].is_some() {
            return Some(column);
        }
        let heading = self.sheet.heading(column);
        if !role.is_text && heading.text.contains(char::REPLACEMENT_CHARACTER) {
            self.review.add_error(InputError::Other(format!(
                "The heading {} {ENCODING_ADVICE}",
                heading.quote()
            )));
        }
        // A heading that does not name the role was assigned by the user, or by a recorded guess.
        let rank = role.rank_heading(heading);
        let names_role = |token: &String| match rank {
            None => heading.outer_tokens.contains(token),
            Some(KEYWORD_RANK) => is_listed(role.keywords, token),
            Some(_) => {
                heading.outer_tokens.contains(token)
                    || token.len() > 2 && Arm::from_word(token).is_some()
            }
        };
        let is_unread = |token: &&String| {
            !role.is_text && !names_role(token) && !is_listed("percent percentage pct", token)
        };
        let mut tokens: Vec<String> = heading.tokens.iter().filter(is_unread).cloned().collect();
        if !role.is_text && self.sheet.is_percentage(column) {
            tokens.push("%".into());
            let lacks_sign = |record: &&Record| {
                !heading.has_percent_unit()
                    && !record.is_missing(column)
                    && !record.text(column).ends_with('%')
            };
            if let Some(record) = self.sheet.records.iter().find(lacks_sign) {
                self.review.add_error(self.sheet.create_value_error(
                    record,
                    column,
                    "has no percent sign, although other cells of the column do.",
                ));
            }
        }
        self.unread_tokens.borrow_mut()[column.0] = Some(tokens);
        Some(column)
    }

    /// Marks the columns with `roles` as used, if the table has all of them.
    pub(super) fn use_columns<const N: usize>(&self, roles: [&Role; N]) -> Option<[Column; N]> {
        roles
            .iter()
            .all(|role| self.table.find_column(role).is_some())
            .then(|| roles.map(|role| self.use_column(role).unwrap_or(Column(0))))
    }

    pub(super) fn get_unread_tokens(&self, column: Column) -> Vec<String> {
        // Stop words are removed last, since "n" can also begin a unit, as in nM.
        let tokens = self.unread_tokens.borrow();
        let tokens = tokens[column.0].iter().flatten();
        tokens
            .filter(|token| !is_listed(STOP_WORDS, token))
            .cloned()
            .collect()
    }

    pub(super) fn consume_tokens_if(&self, column: Column, is_consumed: &dyn Fn(&str) -> bool) {
        if let Some(tokens) = &mut self.unread_tokens.borrow_mut()[column.0] {
            tokens.retain(|token| !is_consumed(token));
        }
    }

    /// Consumes the tokens of `column` that are in the space-separated `list`.
    pub(super) fn consume_tokens(&self, column: Column, list: &str) {
        self.consume_tokens_if(column, &|token| is_listed(list, token));
    }

    pub fn create_missing_column_error(&self, description: &str) -> InputError {
        InputError::Other(format!(
            "Which column is {description}? The table has {}.",
            self.table.list_headings()
        ))
    }

    pub(super) fn reject_cell(&self, record: &Record, column: Column, cause: &str) {
        self.review
            .add_error(self.sheet.create_error(record.row, column, cause));
    }

    /// Finds the unit that the heading of `column` states, and consumes its tokens.
    pub(super) fn consume_stated_unit(&self, column: Column) -> Option<Unit> {
        let role = self.table.roles[column.0]?;
        self.consume_tokens(column, "per");
        let appended = role
            .match_name(self.sheet.heading(column))
            .and_then(|(_, unit)| unit);
        appended.or_else(|| {
            let mut unread_tokens = self.unread_tokens.borrow_mut();
            let tokens = unread_tokens[column.0].as_mut()?;
            let (unit, range) = find_unit_in_tokens(role.units, tokens)?;
            tokens.drain(range);
            Some(unit)
        })
    }

    /// Returns the unit of `column`: the user's choice, the `stated` one or else `guess`. A `doubt`
    /// makes the guess an assumption.
    pub(super) fn choose_unit(
        &self,
        key: &str,
        column: Column,
        stated: Option<Unit>,
        guess: Unit,
        doubt: Option<String>,
    ) -> Unit {
        let (units, name) = (
            self.table.roles[column.0].map_or(&[][..], |role| role.units),
            self.sheet.describe_column(column),
        );
        let default_index = units
            .iter()
            .position(|unit| *unit == stated.unwrap_or(guess))
            .unwrap_or(0);
        let options: Vec<&str> = units.iter().map(|unit| unit.name).collect();
        let unit = units[self.review.choose(
            key,
            format!("Unit of {name}"),
            &options,
            default_index,
            doubt.filter(|_| stated.is_none()),
        )];
        let is_assumed = stated.is_none() && self.review.find_answer(key).is_none();
        self.unit_notes.borrow_mut().push(format!(
            "{name} in {}{}",
            unit.name,
            if is_assumed { " (assumed)" } else { "" }
        ));
        unit
    }

    /// As [`Self::choose_unit`], for the unit that the heading states.
    pub(super) fn read_unit(
        &self,
        key: &str,
        column: Column,
        guess: Unit,
        doubt: Option<String>,
    ) -> Unit {
        self.choose_unit(key, column, self.consume_stated_unit(column), guess, doubt)
    }

    /// Reads the unit of a column of body weights. Unstated, it is kg unless no person weighs that much.
    pub(super) fn read_weight_unit(&self, column: Column) -> Unit {
        const MAX_PLAUSIBLE_KG: f64 = 300.0;
        let is_too_heavy = self.sheet.records.iter().any(|record| {
            self.sheet
                .parse_number(record, column)
                .is_ok_and(|weight| weight > MAX_PLAUSIBLE_KG)
        });
        let doubt = is_too_heavy.then(|| {
            format!(
                "{} has values above {MAX_PLAUSIBLE_KG}. Is its unit g or kg?",
                self.sheet.describe_column(column)
            )
        });
        self.read_unit(
            "weight",
            column,
            super::units::WEIGHT[usize::from(is_too_heavy)],
            doubt,
        )
    }

    /// Returns the label of `record`, or else its position `index` counted from 1.
    pub(super) fn read_label(&self, role: &Role, record: &Record, index: usize) -> String {
        let label = self.use_column(role).and_then(|column| {
            self.review
                .collect_error(self.sheet.parse_label(record, column))?
        });
        label.map_or_else(|| (index + 1).to_string(), String::from)
    }

    /// Returns the subject of each record, by its row number. A spreadsheet may name a subject on its first row alone.
    pub(super) fn read_subject_names(
        &self,
        records: &[&'a Record],
        column: Column,
    ) -> HashMap<u64, &'a str> {
        let create_error = |record: &Record| {
            self.sheet
                .create_error(record.row, column, "the subject is missing.")
        };
        let first_blank = records
            .iter()
            .skip(1)
            .find(|record| record.text(column).is_empty());
        let fills_down = first_blank.is_some_and(|record| {
            let doubt = format!(
                "{} Does such a row belong to the subject above it?",
                create_error(record)
            );
            let options = ["belongs to the subject above", "is an error"];
            self.review.choose(
                "blank-subject",
                "A row without a subject".into(),
                &options,
                0,
                Some(doubt),
            ) == 0
        });
        let mut name = "";
        let read_name = |record: &&'a Record| {
            self.review
                .collect_error(self.sheet.parse_label(record, column));
            if !record.is_missing(column) {
                name = record.text(column);
            } else if !fills_down || name.is_empty() || !record.text(column).is_empty() {
                self.review.add_error(create_error(record));
            }
            (record.row, name)
        };
        records.iter().map(read_name).collect()
    }

    /// Reports any errors. Then records an assumption for each unread token, and for each unused
    /// column unless it is empty, numbers the rows, is a synonym of a used one or `is_irrelevant`.
    pub(super) fn finish(&self, is_irrelevant: &dyn Fn(Column) -> bool) -> Result<()> {
        self.review.check_errors()?;
        let (sheet, review) = (self.sheet, self.review);
        let (mut used, mut unused, mut relevant) = (Vec::new(), Vec::new(), Vec::new());
        for (column, tokens) in sheet.columns().zip(self.unread_tokens.borrow().iter()) {
            let (name, heading) = (sheet.describe_column(column), sheet.heading(column));
            if let Some(role) = self.table.roles[column.0].filter(|_| tokens.is_some()) {
                let (meaning, tokens) = (uncapitalise(role.label), self.get_unread_tokens(column));
                if !tokens.is_empty() {
                    review.add_assumption(format!("{name} is read as the {meaning}, ignoring {}. Is that right, or is that a unit or a qualifier that changes the values?", quote(&tokens.join(" "))));
                }
                used.push(format!("{name} as {meaning}"));
                continue;
            }
            let is_synonym = self.table.roles[column.0].is_none()
                && self
                    .table
                    .roles
                    .iter()
                    .flatten()
                    .any(|role| !role.is_text && role.match_name(heading).is_some());
            if sheet.is_blank_or_zero(column) || sheet.is_row_index(column) {
            } else if heading.text.is_empty() && sheet.has_numbers(column) {
                review.add_assumption(self.describe_unheaded_column(column));
            } else if !is_synonym && !is_irrelevant(column) {
                relevant.push(name.clone());
            }
            unused.extend((!heading.text.is_empty()).then_some(name));
        }
        if !relevant.is_empty() {
            review.add_assumption(format!("The analysis does not use {}. Is that right? If a column affects the model, choose its role.", join_list(&relevant)));
        }
        if let Some(row) = sheet.data_above_header {
            review.add_assumption(format!(
                "Row {row} looks like data, but it is above the header and is left out."
            ));
        }
        review.add_note(format!("Columns: {}.", used.join(", ")));
        for (title, items) in [
            ("Not used", &unused),
            ("Units", &*self.unit_notes.borrow()),
            ("Left out", &sheet.omitted_text),
        ] {
            if !items.is_empty() {
                review.add_note(format!("{title}: {}.", join_list(items)));
            }
        }
        Ok(())
    }

    fn describe_unheaded_column(&self, column: Column) -> String {
        let sheet = self.sheet;
        let is_past_header = sheet.header[column.0..]
            .iter()
            .all(|heading| heading.text.is_empty())
            && sheet.header.iter().any(|heading| !heading.text.is_empty());
        match sheet
            .records
            .iter()
            .find(|record| !record.text(column).is_empty())
        {
            Some(record) if is_past_header && sheet.delimiter == b',' => format!(
                "Row {} has more cells than the header has columns. A decimal comma, or a comma in a name, needs quotes around it.",
                record.row
            ),
            _ => format!(
                "The numbers in column {} have no heading and are not used. If they matter, choose their role.",
                column.0 + 1
            ),
        }
    }
}
