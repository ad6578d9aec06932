//! Converts each worksheet of a workbook to tab-separated text.
//!
//! This crate is compiled to a WebAssembly module of its own, which `web/workbook.js` instantiates
//! only when a workbook is opened.

mod exports;

use std::io::{Cursor, Read};

use calamine::{Data, Range, Reader, SheetVisible};

/// The limit on the total size of a workbook's files after decompression.
pub const MAX_UNPACKED_BYTES: u64 = 32 << 20;
const MAX_TEXT_BYTES: usize = 8 << 20;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WorkbookError {
    #[error(
        "That workbook is larger than the limit of 32 MB when unpacked. Copy the table into a new workbook, or save it as CSV."
    )]
    TooLarge,
    #[error(
        "That file could not be read as a workbook. It may be damaged, or protected by a password. Save the sheet as CSV UTF-8, or copy its cells and paste them."
    )]
    Unreadable,
}

#[derive(Debug, PartialEq)]
pub struct Worksheet {
    pub name: String,
    /// Line n of the text is row n of the worksheet.
    pub text: String,
}

/// Decompresses the archive into a sink, because the sizes that it declares may be false.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), WorkbookError> {
    // The .xls format is not an archive.
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return Ok(());
    };
    let mut remaining = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let entry = archive
            .by_index(index)
            .map_err(|_| WorkbookError::Unreadable)?;
        if entry.size() > remaining {
            return Err(WorkbookError::TooLarge);
        }
        let size = std::io::copy(&mut entry.take(remaining + 1), &mut std::io::sink())
            .map_err(|_| WorkbookError::Unreadable)?;
        remaining = remaining.checked_sub(size).ok_or(WorkbookError::TooLarge)?;
    }
    Ok(())
}

fn format_cell(cell: &Data) -> String {
    let Data::DateTime(value) = cell else {
        return cell.to_string().replace(['\r', '\n'], " ");
    };
    let seconds = (value.as_f64() * 86_400.0).round() as u64;
    let (year, month, day, ..) = value.to_ymd_hms_milli();
    let format_clock = |seconds: u64| {
        format!(
            "{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        )
    };
    // A time of day has no date, and no study dates from January 1900.
    if value.is_duration() || value.as_f64() < 32.0 {
        format_clock(seconds)
    } else {
        format!(
            "{year}-{month:02}-{day:02} {}",
            format_clock(seconds % 86_400)
        )
    }
}

fn format_range(range: &Range<Data>) -> Result<String, WorkbookError> {
    let first_row = range.start().map_or(0, |(row, _)| row as usize);
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b'\t')
        .from_writer(vec![b'\n'; first_row]);
    for row in range.rows() {
        writer
            .write_record(row.iter().map(format_cell))
            .map_err(|_| WorkbookError::Unreadable)?;
        // Shared strings can expand far beyond the size of the file.
        if writer.get_ref().len() > MAX_TEXT_BYTES {
            return Err(WorkbookError::TooLarge);
        }
    }
    let bytes = writer.into_inner().map_err(|_| WorkbookError::Unreadable)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Returns the visible worksheets that are not empty.
///
/// # Errors
/// If `bytes` are not a workbook, or exceed [`MAX_UNPACKED_BYTES`] when unpacked.
pub fn read_workbook(bytes: &[u8]) -> Result<Vec<Worksheet>, WorkbookError> {
    check_unpacked_size(bytes)?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| WorkbookError::Unreadable)?;
    let mut worksheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.visible != SheetVisible::Visible || sheet.typ != calamine::SheetType::WorkSheet {
            continue;
        }
        let range = workbook
            .worksheet_range(&sheet.name)
            .map_err(|_| WorkbookError::Unreadable)?;
        if !range.is_empty() {
            worksheets.push(Worksheet {
                name: sheet.name,
                text: format_range(&range)?,
            });
        }
    }
    Ok(worksheets)
}
