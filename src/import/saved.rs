//! The CSV that the page writes and reads back. Users' text in it cannot act as a formula.

use super::{Column, Record, Result};
use crate::scenario::InputError;

/// The heading that holds the other settings, as a query after a `?`. Version 0.1.0 put the query
/// in the first cell below it.
pub const SETTINGS_HEADING: &str = "borrowing_lab_settings";
/// A row with a name in this column is a result of the whole table, and not data.
pub const RESULT_HEADING: &str = "result";
/// The header of the CSV of a screen that has no table.
pub const RESULTS_LIST_HEADER: [&str; 4] = ["kind", "name", "label", "value"];
/// Characters at which a spreadsheet in some locale starts a new cell.
const CELL_SEPARATORS: [char; 4] = [';', '\t', '\r', '\n'];

/// Whether `text` is the CSV of a screen that has no table.
pub fn is_results_list(text: &str) -> bool {
    super::heading::tokenize(text.lines().next().unwrap_or_default()) == RESULTS_LIST_HEADER
}

/// Removes the settings and the rows of results from a table that the page wrote.
pub(super) fn extract_settings(
    header: &mut [String],
    records: &mut Vec<Record>,
) -> Result<Option<String>> {
    let Some(index) = header
        .iter()
        .position(|heading| heading.starts_with(SETTINGS_HEADING))
    else {
        return Ok(None);
    };
    let heading = std::mem::replace(&mut header[index], SETTINGS_HEADING.into());
    let first_cell = || {
        records
            .iter()
            .map(|record| record.text(Column(index)))
            .find(|text| !text.is_empty())
    };
    let Some(query) = heading[SETTINGS_HEADING.len()..]
        .strip_prefix('?')
        .or_else(first_cell)
        .map(String::from)
    else {
        let message = "The settings saved with this table are gone or damaged. Remove its last column to read it as new data.";
        return Err(InputError::Other(message.into()));
    };
    if let Some(result_index) = header.iter().position(|heading| heading == RESULT_HEADING) {
        records.retain(|record| record.text(Column(result_index)).is_empty());
    }
    Ok(Some(query))
}

/// Whether a spreadsheet would evaluate `text` without its leading apostrophes.
fn is_formula(text: &str) -> bool {
    let prefixes = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '\t', '\r', '\n'];
    text.trim_start_matches('\'')
        .trim_start_matches([' ', '"'])
        .starts_with(prefixes)
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

fn escape_formulas(text: &str) -> String {
    text.split_inclusive(CELL_SEPARATORS)
        .flat_map(|part| [if is_formula(part) { "'" } else { "" }, part])
        .collect()
}

pub fn unescape_formulas(text: &str) -> String {
    text.split_inclusive(CELL_SEPARATORS)
        .map(|part| {
            part.strip_prefix('\'')
                .filter(|rest| is_formula(rest))
                .unwrap_or(part)
        })
        .collect()
}

pub fn write_csv(rows: &[Vec<String>]) -> String {
    // The byte-order mark makes Excel read the file as UTF-8.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .flexible(true)
        .from_writer("\u{feff}".as_bytes().to_vec());
    // Writing to memory cannot fail.
    for row in rows {
        let _ = writer.write_record(row.iter().map(|cell| escape_formulas(cell)));
    }
    let _ = writer.flush();
    String::from_utf8_lossy(writer.get_ref()).into()
}
