//! Splits delimited text into records, and finds the header among them.

use std::borrow::Cow;

use super::compound::split_cell;
use super::{Column, Result};
use crate::scenario::{InputError, number};

const DELIMITERS: [u8; 5] = *b"\t;|, ";
/// Text that contains NUL is rejected, so this delimiter leaves each line whole.
const NO_DELIMITER: u8 = 0;
const MAX_TITLE_ROWS: usize = 50;
const MAX_COLUMNS: usize = 500;
const MAX_RECORDS: usize = 40_000;
const MISSING_VALUES: [&str; 12] = [
    "", "na", "n/a", "#n/a", "nan", "null", "none", "nr", ".", "-", "–", "—",
];

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The row number that a spreadsheet would show.
    pub row: u64,
    pub cells: Vec<String>,
}

pub(super) fn strip_percent_sign(cell: &str) -> &str {
    cell.trim().strip_suffix('%').unwrap_or(cell).trim()
}

/// Whether `cell` is a number, with or without a percent sign.
pub(super) fn is_number(cell: &str) -> bool {
    let digits = strip_percent_sign(cell);
    number::parse_decimal(digits).is_ok() || number::parse_grouped(digits).is_some()
}

/// Whether `cell` is an error value of a spreadsheet formula, such as `#DIV/0!` or `#NAME?`.
fn is_formula_error(cell: &str) -> bool {
    cell.trim().starts_with('#') && cell.trim().ends_with(['!', '?']) && !cell.trim().contains(' ')
}

impl Record {
    pub fn text(&self, column: Column) -> &str {
        self.cells.get(column.0).map_or("", |cell| cell.trim())
    }

    pub fn is_missing(&self, column: Column) -> bool {
        MISSING_VALUES
            .iter()
            .any(|value| value.eq_ignore_ascii_case(self.text(column)))
    }

    pub(super) fn list_nonempty_cells(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(|cell| cell.trim())
            .filter(|cell| !cell.is_empty())
    }

    pub(super) fn has_data(&self) -> bool {
        self.list_nonempty_cells().any(is_data)
    }

    /// A header has no data, except that a percentage may head a confidence limit.
    fn could_be_header(&self) -> bool {
        self.list_nonempty_cells()
            .all(|cell| !is_data(cell) || cell.ends_with('%'))
    }

    /// Whether the record is empty, or a rule or fence of Markdown or Stata. In a single column, a
    /// dash is a missing value.
    fn is_blank(&self) -> bool {
        let is_rule = |cell: &str| {
            (cell.contains("---") || self.cells.len() > 1 && cell == "-")
                && cell.trim_matches(['-', ':', '+', '|', ' ']).is_empty()
        };
        self.list_nonempty_cells()
            .all(|cell| cell == "```" || is_rule(cell))
    }
}

fn is_data(cell: &str) -> bool {
    is_number(cell) || is_formula_error(cell) || split_cell(cell).is_some()
}

fn parse_records(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Record>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let convert = move |record: csv::StringRecord| {
        let cells: Vec<String> = record
            .iter()
            .filter(|cell| delimiter != b' ' || !cell.is_empty())
            .take(MAX_COLUMNS + 1)
            .map(String::from)
            .collect();
        // The csv crate reports the position of any empty lines that precede the record.
        let row = record.position().map_or(0, |position| {
            let rest = text
                .as_bytes()
                .get(position.byte() as usize..)
                .unwrap_or_default();
            position.line() + rest.iter().take_while(|&&byte| byte == b'\n').count() as u64
        });
        if cells.len() > MAX_COLUMNS {
            Err(InputError::Limit("500 columns"))
        } else {
            Ok(Record { row, cells })
        }
    };
    reader
        .into_records()
        .flatten()
        .map(convert)
        .filter(|record| !record.as_ref().is_ok_and(Record::is_blank))
}

pub(super) struct DelimitedText {
    pub delimiter: u8,
    /// The records above the header.
    pub titles: Vec<Record>,
    /// It has no cells if the text starts with data.
    pub header: Record,
    pub records: Vec<Record>,
}

/// Returns the index of the header: among the rows of words that data soon follow, the one with
/// the most known headings.
fn find_header(rows: &[Record], is_known: &dyn Fn(&str) -> bool) -> Option<usize> {
    let count_cells = |row: &Record| row.list_nonempty_cells().count();
    let precedes_data = |index: usize| {
        let following = &rows[index + 1..];
        following.is_empty()
            || following
                .iter()
                .take(4)
                .any(|row| row.has_data() && count_cells(row) >= count_cells(&rows[index]).min(2))
    };
    let count_known = |index: usize| {
        rows[index]
            .list_nonempty_cells()
            .filter(|cell| is_known(cell))
            .count()
    };
    let is_above_data = |index: usize| !rows[..index].iter().any(Record::has_data);
    (0..rows.len())
        .rev()
        .filter(|&index| {
            rows[index].could_be_header()
                && (count_known(index) >= 2
                    || precedes_data(index) && (count_known(index) > 0 || is_above_data(index)))
        })
        .max_by_key(|&index| (count_known(index), count_cells(&rows[index])))
}

/// Converts a line of Stata's `list` output to tab-separated cells. Other lines are unchanged.
fn strip_stata_frame(line: &str) -> Cow<'_, str> {
    let rest = line
        .trim()
        .trim_start_matches(|character: char| character.is_ascii_digit() || character == '.')
        .trim_start();
    match rest
        .strip_prefix("| ")
        .and_then(|rest| rest.strip_suffix(" |"))
        .filter(|inner| !inner.contains('|'))
    {
        Some(inner) => inner
            .split("  ")
            .map(str::trim)
            .filter(|cell| !cell.is_empty())
            .collect::<Vec<_>>()
            .join("\t")
            .into(),
        None => line.into(),
    }
}

pub(super) fn parse_delimited(
    text: &str,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<DelimitedText> {
    if text.contains('\0') {
        let message = "That file is not a text table or a workbook. Save it as CSV UTF-8 or as .xlsx, or copy its cells and paste them.";
        return Err(InputError::Other(message.into()));
    }
    let text = text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let text = text
        .split('\n')
        .map(strip_stata_frame)
        .collect::<Vec<_>>()
        .join("\n");
    // Selects the delimiter that makes a table of the first rows. The earlier one wins a tie.
    let (mut best, mut best_score) = (None, 0);
    for delimiter in DELIMITERS.into_iter().chain([NO_DELIMITER]) {
        let rows = match parse_records(&text, delimiter)
            .take(MAX_TITLE_ROWS)
            .collect::<Result<Vec<_>>>()
        {
            Err(_) if best_score > 0 || delimiter == b' ' => continue,
            rows => rows?,
        };
        let header_index = find_header(&rows, is_known);
        let has_columns = |row: &Record| {
            row.list_nonempty_cells().count() > usize::from(delimiter != NO_DELIMITER)
        };
        let data_row_count = rows[header_index.map_or(0, |index| index + 1)..]
            .iter()
            .filter(|row| has_columns(row) && row.has_data())
            .count();
        let score = match header_index {
            Some(index) if !has_columns(&rows[index]) => 0,
            Some(_) if data_row_count > 0 => 3 * MAX_TITLE_ROWS,
            Some(_) => 2 * MAX_TITLE_ROWS,
            None => data_row_count,
        };
        if score > best_score {
            (best, best_score) = (Some((delimiter, header_index)), score);
        }
    }
    let (delimiter, header_index) = best
        .ok_or_else(|| InputError::Other("No table of numbers was found in that text.".into()))?;
    let mut titles: Vec<Record> = parse_records(&text, delimiter)
        .take(MAX_RECORDS + 1)
        .collect::<Result<_>>()?;
    if titles.len() > MAX_RECORDS {
        return Err(InputError::Limit("40,000 lines"));
    }
    let records = titles.split_off(header_index.map_or(0, |index| index + 1));
    let header = titles.pop().unwrap_or_default();
    Ok(DelimitedText {
        delimiter,
        titles,
        header,
        records,
    })
}
