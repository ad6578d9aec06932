use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, XlsxError};
use workbook_reader::{WorkbookError, read_workbook};

#[test]
fn cells_keep_their_rows_values_and_times() -> Result<(), XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Data")?;
    sheet.write_row(2, 1, ["ID", "Two\nlines", "Time", "Date"])?;
    sheet.write(3, 1, "µ")?.write(3, 2, 0.125)?;
    sheet.write_with_format(
        3,
        3,
        ExcelDateTime::from_hms(8, 30, 0)?,
        &Format::new().set_num_format("hh:mm"),
    )?;
    sheet.write_with_format(
        3,
        4,
        ExcelDateTime::from_ymd(2024, 2, 29)?,
        &Format::new().set_num_format("dd/mm/yyyy"),
    )?;
    workbook.add_worksheet();
    workbook.add_worksheet().set_hidden(true).write(0, 0, 1)?;
    let worksheets = read_workbook(&workbook.save_to_buffer()?).unwrap();
    assert_eq!(worksheets.len(), 1);
    assert_eq!(worksheets[0].name, "Data");
    assert_eq!(
        worksheets[0].text,
        "\n\nID\tTwo lines\tTime\tDate\nµ\t0.125\t08:30:00\t2024-02-29 00:00:00\n"
    );
    Ok(())
}

#[test]
fn oversized_and_damaged_workbooks_are_rejected() -> Result<(), XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for row in 0..1200 {
        sheet.write(row, 0, format!("{row}{}", "x".repeat(30_000)))?;
    }
    let bytes = workbook.save_to_buffer()?;
    assert_eq!(read_workbook(&bytes), Err(WorkbookError::TooLarge));
    assert_eq!(
        read_workbook(&bytes[..bytes.len() / 2]),
        Err(WorkbookError::Unreadable)
    );
    Ok(())
}
