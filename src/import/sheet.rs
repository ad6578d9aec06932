//! Records under a header, and the parsing of their cells with errors that give row and column.

use std::collections::HashSet;

use super::delimited::{DelimitedText, is_number, parse_delimited, strip_percent_sign};
use super::heading::quote;
use super::{
    FILE_TOO_LARGE, FORMATS, Heading, MAX_FILE_BYTES, Record, Result, compound, layout, saved,
};
use crate::scenario::{Cause, InputError, number};
use crate::text::truncate_text;

pub(super) const ENCODING_ADVICE: &str =
    "is not in UTF-8. Save the sheet as CSV UTF-8 or as .xlsx, or copy its cells and paste them.";

/// An index into the header.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column(pub usize);

pub struct Sheet {
    pub header: Vec<Heading>,
    pub records: Vec<Record>,
    /// The query of the other settings, if this page wrote the table.
    pub settings: Option<String>,
    /// Descriptions of the titles and footnotes that were removed.
    pub(super) omitted_text: Vec<String>,
    /// The first row above the header that looks like data.
    pub(super) data_above_header: Option<u64>,
    pub(super) delimiter: u8,
    has_decimal_commas: bool,
    /// A point before three digits could group thousands.
    has_ambiguous_points: bool,
}

impl Sheet {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_FILE_BYTES {
            return Err(FILE_TOO_LARGE);
        }
        let find_role = |text: &str| {
            let heading = Heading::new(text);
            FORMATS
                .iter()
                .flat_map(|format| format.roles)
                .find(|role| role.rank_heading(&heading).is_some())
        };
        let DelimitedText {
            delimiter,
            mut titles,
            header,
            mut records,
        } = parse_delimited(text, &|text| find_role(text).is_some())?;
        let (mut names, mut omitted_text) = (header.cells.clone(), Vec::new());
        let settings = saved::extract_settings(&mut names, &mut records)?;
        if settings.is_none() {
            if let Some(upper) = titles.pop_if(|upper| layout::is_spanning_header(upper, &header)) {
                layout::apply_spanning_header(&mut names, &upper);
            }
            records.retain(|record| {
                record.cells != header.cells && !layout::is_nonmem_table_title(record)
            });
            layout::shorten_exponential_integers(&mut records);
            layout::merge_units_row(&mut names, &mut records);
            omitted_text.extend((!titles.is_empty()).then(|| "the title".into()));
            omitted_text.extend(layout::remove_footnotes(&mut records));
            let is_first_heading_numeric = names
                .first()
                .and_then(|name| find_role(name))
                .is_some_and(|role| !role.is_text);
            if layout::has_unheaded_row_names(
                &records,
                names.len(),
                is_first_heading_numeric,
                delimiter,
            ) {
                names.insert(0, String::new());
            }
        }
        let last_filled = records.iter().filter_map(|record| {
            record
                .cells
                .iter()
                .rposition(|cell| !cell.trim().is_empty())
        });
        names.resize(
            last_filled.fold(names.len(), |width, index| width.max(index + 1)),
            String::new(),
        );
        if settings.is_none() {
            compound::split_compound_columns(&mut names, &mut records);
        }
        let cells = || {
            records
                .iter()
                .flat_map(|record| &record.cells)
                .map(|cell| strip_percent_sign(cell))
        };
        let has_comma = cells().any(|cell| cell.contains(',') && number::parse(cell).is_ok());
        let has_point = std::cell::LazyCell::new(|| {
            cells().any(|cell| {
                cell.contains('.') && is_number(cell) && !number::could_be_thousands(cell, '.')
            })
        });
        let is_data = |title: &&Record| {
            title.has_data()
                && title.list_nonempty_cells().count() == header.list_nonempty_cells().count()
                && !layout::is_nonmem_table_title(title)
        };
        let has_decimal_commas = has_comma && (delimiter == b';' || !*has_point);
        // In a column with both 1.250 and 980, the point is unlikely to be decimal.
        let has_mixed_magnitudes = |column: Column| {
            let texts = || records.iter().map(|record| record.text(column));
            texts().any(|text| number::could_be_thousands(text, '.'))
                && texts().any(|text| matches!(text.parse(), Ok(100..1000_u32)))
        };
        let lacks_decimal_marks = || {
            !*has_point
                && (delimiter == b';' || (0..names.len()).map(Column).any(has_mixed_magnitudes))
        };
        Ok(Self {
            header: names.iter().map(|name| Heading::new(name)).collect(),
            has_decimal_commas,
            has_ambiguous_points: delimiter != b','
                && (has_decimal_commas || lacks_decimal_marks()),
            data_above_header: titles.iter().find(is_data).map(|title| title.row),
            records,
            settings,
            omitted_text,
            delimiter,
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> + use<> {
        (0..self.header.len()).map(Column)
    }

    pub fn heading(&self, column: Column) -> &Heading {
        &self.header[column.0]
    }

    /// Returns the heading in quotation marks, or the column's number if it has no heading.
    pub fn describe_column(&self, column: Column) -> String {
        let heading = self.heading(column);
        if heading.text.is_empty() {
            format!("column {}", column.0 + 1)
        } else {
            heading.quote()
        }
    }

    /// Iterates over the cells of `column` that are not missing.
    pub(super) fn values(&self, column: Column) -> impl Iterator<Item = &str> {
        self.records
            .iter()
            .filter(move |record| !record.is_missing(column))
            .map(move |record| record.text(column))
    }

    pub fn has_numbers(&self, column: Column) -> bool {
        self.values(column).any(is_number)
    }

    pub(super) fn has_text(&self, column: Column) -> bool {
        !self.values(column).all(is_number)
    }

    pub(super) fn count_distinct(&self, column: Column) -> usize {
        self.values(column).collect::<HashSet<_>>().len()
    }

    pub(super) fn is_blank_or_zero(&self, column: Column) -> bool {
        self.values(column)
            .all(|cell| number::parse_decimal(cell) == Ok(0.0))
    }

    pub(super) fn is_percentage(&self, column: Column) -> bool {
        self.heading(column).has_percent_unit()
            || self.values(column).any(|cell| cell.ends_with('%'))
    }

    /// Whether `column` only numbers the rows: its integers are consecutive from 0 or 1, or they
    /// are distinct and its heading is blank or names an identifier.
    pub(super) fn is_row_index(&self, column: Column) -> bool {
        let Some(numbers) = self
            .records
            .iter()
            .map(|record| record.text(column).parse().ok())
            .collect::<Option<Vec<u64>>>()
        else {
            return false;
        };
        let heading = self.heading(column);
        let is_identifier = column.0 == 0 && heading.name.is_empty()
            || heading.has_token("id row index order unnamed");
        let is_consecutive = numbers.first().is_some_and(|&first| {
            first <= 1
                && numbers
                    .iter()
                    .copied()
                    .eq(first..first + numbers.len() as u64)
        });
        is_consecutive || is_identifier && self.count_distinct(column) == numbers.len()
    }

    pub fn create_error(&self, row: u64, column: Column, cause: &str) -> InputError {
        InputError::Cell {
            row,
            column: truncate_text(&self.heading(column).text),
            cause: cause.into(),
        }
    }

    /// Creates an error that quotes the cell, followed by `predicate`.
    pub(super) fn create_value_error(
        &self,
        record: &Record,
        column: Column,
        predicate: &str,
    ) -> InputError {
        self.create_error(
            record.row,
            column,
            &format!("{} {predicate}", quote(record.text(column))),
        )
    }

    /// Parses a number. A percent sign is dropped here, and accounted for by the [`super::TableReader`].
    pub fn parse_number(&self, record: &Record, column: Column) -> Result<f64> {
        if record.is_missing(column) {
            let cause = format!(
                "the value is missing ({}). Fill it in, or remove the row.",
                quote(record.text(column))
            );
            return Err(self.create_error(record.row, column, &cause));
        }
        let text = strip_percent_sign(record.text(column));
        let parsed = if self.has_ambiguous_points && number::could_be_thousands(text, '.') {
            Err(Cause::Ambiguous)
        } else if self.delimiter == b';' || self.has_decimal_commas {
            number::parse_decimal(text)
        } else {
            number::parse(text)
        };
        parsed
            .or_else(|cause| number::parse_grouped(text).ok_or(cause))
            .map_err(|cause| self.create_value_error(record, column, &format!("{cause}.")))
    }

    pub(super) fn parse_column(&self, column: Column) -> Result<Vec<f64>> {
        self.records
            .iter()
            .map(|record| self.parse_number(record, column))
            .collect()
    }

    pub(super) fn parse_positive(&self, record: &Record, column: Column) -> Result<f64> {
        let value = self.parse_number(record, column)?;
        if value > 0.0 {
            Ok(value)
        } else {
            Err(self.create_value_error(record, column, "must be above 0."))
        }
    }

    /// Parses a non-negative integer. A separator before three digits groups thousands, unless the
    /// digits are 000 and the separator could be the table's decimal mark.
    pub(super) fn parse_count(&self, record: &Record, column: Column) -> Result<f64> {
        let text = record.text(column);
        let allows_decimal_commas = self.delimiter == b';' || self.has_decimal_commas;
        let separator = [',', '.'].into_iter().find(|&separator| {
            number::could_be_thousands(text, separator)
                && (separator == ',' || allows_decimal_commas)
        });
        let value = match separator {
            Some(_) if allows_decimal_commas && text.ends_with("000") => Err(Cause::Ambiguous),
            Some(separator) => number::parse_decimal(&text.replace(separator, "")),
            None => Ok(self.parse_number(record, column)?),
        };
        match value {
            Ok(count) if count >= 0.0 && count.fract() == 0.0 => Ok(count),
            Ok(_) => {
                Err(self.create_value_error(record, column, "must be a whole number, 0 or more."))
            }
            Err(cause) => Err(self.create_value_error(record, column, &format!("{cause}."))),
        }
    }

    /// Parses a label. A blank one is `None`.
    pub(super) fn parse_label<'a>(
        &self,
        record: &'a Record,
        column: Column,
    ) -> Result<Option<&'a str>> {
        match record.text(column) {
            text if text.contains(char::REPLACEMENT_CHARACTER) => {
                Err(self.create_value_error(record, column, ENCODING_ADVICE))
            }
            text => Ok(Some(text).filter(|text| !text.is_empty())),
        }
    }
}
