//! Removes the layout around a table's data: spanning headings, a row of units, repeated headers,
//! footnotes and unheaded row names.

use super::delimited::is_number;
use super::heading::{is_listed, quote, tokenize};
use super::{Column, Record};

const UNIT_WORDS: &str = "h hr hrs hours min day days weeks months y yr years kg g mg ug ng l ml mmhg cm mm m points \
    log ln ratio n count patients units unit bpm ms s score";

/// Whether `upper` names groups of the columns of `header`, such as the two arms.
pub(super) fn is_spanning_header(upper: &Record, header: &Record) -> bool {
    let is_repeated = |(index, cell): (usize, &String)| {
        !cell.trim().is_empty() && header.cells[..index].contains(cell)
    };
    upper.row + 1 == header.row
        && upper.list_nonempty_cells().count() >= 2
        && header.cells.iter().enumerate().any(is_repeated)
}

/// Prefixes each name with the heading that spans it. Merged cells leave no marker, so a span ends
/// at the next span or at the width of the first.
pub(super) fn apply_spanning_header(names: &mut [String], upper: &Record) {
    let starts: Vec<usize> = (0..names.len())
        .filter(|&index| !upper.text(Column(index)).is_empty())
        .collect();
    let starts = &starts[usize::from(starts.len() > 2 && starts[0] == 0)..];
    let [first, second, ..] = *starts else { return };
    for (index, name) in names.iter_mut().enumerate() {
        if let Some(&start) = starts
            .iter()
            .rfind(|&&start| start <= index)
            .filter(|&&start| index - start < second - first)
        {
            *name = format!("{} {name}", upper.text(Column(start)));
        }
    }
}

/// Whether `record` gives the units of the numeric columns of `following`. A record with a label in
/// a first column of labels is data.
fn is_units_row(record: &Record, following: &[Record]) -> bool {
    if record.has_data() {
        return false;
    }
    let is_unit = |cell: &str| {
        let has_unit_word = tokenize(&cell.to_lowercase())
            .iter()
            .any(|token| is_listed(UNIT_WORDS, token));
        cell.starts_with(['(', '[']) || cell.contains(['/', '%', '°']) || has_unit_word
    };
    let is_numeric = |column: &Column| following.iter().any(|row| is_number(row.text(*column)));
    let numeric: Vec<Column> = (0..record.cells.len())
        .map(Column)
        .filter(|column| !record.is_missing(*column) && is_numeric(column))
        .collect();
    let unit_count = numeric
        .iter()
        .filter(|&&column| is_unit(record.text(column)))
        .count();
    let label = record.text(Column(0));
    match is_numeric(&Column(0)) {
        _ if numeric.is_empty() => false,
        true => unit_count >= numeric.len().min(2),
        false => {
            record.is_missing(Column(0))
                || unit_count >= 2
                    && !numeric
                        .iter()
                        .any(|&column| record.text(column).starts_with(char::is_numeric))
                || unit_count > 0 && is_unit(label)
        }
    }
}

/// Moves a first record that gives units into the headings.
pub(super) fn merge_units_row(names: &mut [String], records: &mut Vec<Record>) {
    if !records
        .split_first()
        .is_some_and(|(first, following)| is_units_row(first, following))
    {
        return;
    }
    let units = records.remove(0);
    for (index, name) in names
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| !units.is_missing(Column(*index)))
    {
        *name += &format!(
            " ({})",
            units.text(Column(index)).trim_matches(['(', ')', '[', ']'])
        );
    }
}

/// Whether `record` is the line that NONMEM writes above each header of a table file.
pub(super) fn is_nonmem_table_title(record: &Record) -> bool {
    record.text(Column(0)).starts_with("TABLE") && record.cells.join(" ").starts_with("TABLE NO.")
}

/// Rewrites NONMEM's `1.0000E+00` as `1`, since identifiers and codes are compared as text.
pub(super) fn shorten_exponential_integers(records: &mut [Record]) {
    let cells = records.iter_mut().flat_map(|record| &mut record.cells);
    for cell in cells.filter(|cell| cell.contains("E+0") && cell.contains('.')) {
        if let Some(value) = cell
            .trim()
            .parse()
            .ok()
            .filter(|value: &f64| value.fract() == 0.0)
        {
            *cell = value.to_string();
        }
    }
}

/// Whether a record without data is a comment or a footnote, as opposed to a row whose values are
/// missing. `is_detached` says that a blank line separates it from the last data.
fn is_footnote(record: &Record, is_detached: bool) -> bool {
    let opening = record.list_nonempty_cells().next().unwrap_or_default();
    let first_token = tokenize(opening).into_iter().next().unwrap_or_default();
    let has_marker = opening.starts_with(['#', '*', '†'])
        || opening.starts_with("Test for")
        || is_listed(
            "note notes source sources heterogeneity abbreviations footnote footnotes",
            &first_token,
        );
    let is_sentence =
        opening.split(' ').count() > 3 && (opening.ends_with('.') || record.cells.len() == 1);
    has_marker
        || record.list_nonempty_cells().count() == 1
            && (is_detached || is_sentence || opening.contains('='))
}

/// Removes footnotes, and returns their quoted openings.
pub(super) fn remove_footnotes(records: &mut Vec<Record>) -> Vec<String> {
    let last_data_row = records
        .iter()
        .rfind(|record| record.has_data())
        .map_or(u64::MAX, |record| record.row);
    let (mut next_row, mut is_detached) = (0, false);
    let footnotes = records.extract_if(.., |record| {
        is_detached |= record.row > last_data_row && record.row > next_row;
        next_row = record.row + 1;
        !record.has_data() && is_footnote(record, is_detached)
    });
    footnotes
        .map(|record| quote(record.list_nonempty_cells().next().unwrap_or_default()))
        .collect()
}

/// Whether the records start with row names that have no heading, as R's `write.table` writes them.
pub(super) fn has_unheaded_row_names(
    records: &[Record],
    header_width: usize,
    is_first_heading_numeric: bool,
    delimiter: u8,
) -> bool {
    let has_row_name = |(index, record): (usize, &Record)| {
        let is_named = !is_number(record.text(Column(0)))
            && (is_first_heading_numeric || !is_number(record.text(Column(1))));
        record.list_nonempty_cells().count() == header_width + 1
            && (record.text(Column(0)) == (index + 1).to_string() || is_named && delimiter != b',')
    };
    header_width > 0 && !records.is_empty() && records.iter().enumerate().all(has_row_name)
}
