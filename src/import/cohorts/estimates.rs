//! Reads an estimate with its standard error, variance, confidence limits, or SD and sample size.

use super::roles::*;
use super::{Estimand, OutcomeReader, Summary, ratio_scale::is_log_heading};
use crate::import::heading::is_listed;
use crate::import::precision::is_level_token;
use crate::import::{Column, Record, Result, Table, TableReader};
use crate::scenario::InputError;

type StandardErrorParser<'a> = Box<dyn Fn(&Record) -> Result<f64> + 'a>;

/// Headings that say nothing about the quantity, and so do not become the axis title.
const GENERIC_NAMES: &str = "est estimate y yi te es effect b";
const EFFECT_WORDS: &str = "te effect md smd wmd rd difference diff hedges cohen giv";

/// Returns the column of estimates, if the table also gives their precision. A log goes with a
/// standard error, and a ratio with limits.
pub(super) fn find_estimate_column(table: &Table) -> Option<Column> {
    if table.has_any_role(&[&STANDARD_ERROR, &VARIANCE]) {
        table.find_first_column(&[&LOG_RATIO, &ESTIMATE, &RATIO])
    } else {
        table
            .find_first_column(&[&RATIO, &LOG_RATIO, &ESTIMATE])
            .filter(|_| table.has_any_role(&[&RATIO_STANDARD_ERROR, &LOWER_LIMIT, &PATIENT_SD]))
    }
}

pub(super) fn create_estimate_reader<'a>(
    reader: &'a TableReader<'a>,
    column: Column,
) -> Result<OutcomeReader<'a>> {
    let (sheet, role) = (
        reader.sheet,
        reader.table.roles[column.0].unwrap_or(&ESTIMATE),
    );
    let (heading, is_ratio) = (sheet.heading(column), role == &RATIO);
    reader.use_column(role);
    // The heading becomes the axis title, so the unit that it states is kept.
    reader.consume_tokens_if(column, &|token| !is_ratio || token != "%");
    let parse_value = move |record: &Record, column| {
        if is_ratio {
            sheet.parse_positive(record, column).map(f64::ln)
        } else {
            sheet.parse_number(record, column)
        }
    };
    let mut estimand =
        (role != &ESTIMATE || heading.has_token(EFFECT_WORDS)).then_some(Estimand::TreatmentEffect);

    let (precision_columns, parse_error): (Vec<Column>, StandardErrorParser) = if let Some(error) =
        reader.use_column(&STANDARD_ERROR)
    {
        if is_ratio {
            reader
                .review
                .add_note("The standard error is taken as that of the log ratio.".into());
        }
        (
            vec![error],
            Box::new(move |record| sheet.parse_positive(record, error)),
        )
    } else if is_ratio && let Some(error) = reader.use_column(&RATIO_STANDARD_ERROR) {
        (
            vec![error],
            Box::new(move |record| {
                Ok(sheet.parse_positive(record, error)? / sheet.parse_positive(record, column)?)
            }),
        )
    } else if let Some(variance) = reader.use_column(&VARIANCE) {
        (
            vec![variance],
            Box::new(move |record| Ok(sheet.parse_positive(record, variance)?.sqrt())),
        )
    } else if let Some(([lower, upper], z_score)) = reader.use_limits()? {
        let parse_width = move |record: &Record| match parse_value(record, upper)?
            - parse_value(record, lower)?
        {
            width if width > 0.0 => Ok(width / (2.0 * z_score)),
            _ => Err(sheet.create_error(
                record.row,
                upper,
                "the upper end is not above the lower end.",
            )),
        };
        (vec![lower, upper], Box::new(parse_width))
    } else if !is_ratio && let Some([sd, size]) = reader.use_columns([&PATIENT_SD, &SAMPLE_SIZE]) {
        estimand = estimand.or(Some(Estimand::SingleArm));
        (
            vec![sd],
            Box::new(move |record| {
                Ok(sheet.parse_positive(record, sd)?
                    / super::counts::parse_sample_size(sheet, record, size)?.sqrt())
            }),
        )
    } else if let Some(sd) = reader.table.find_column(&PATIENT_SD).filter(|_| !is_ratio) {
        let name = sheet.describe_column(sd);
        return Err(InputError::Other(format!(
            "{name} is the spread of patients, not a standard error. Add a column n, or say that it is a standard error."
        )));
    } else {
        return Err(
            reader.create_missing_column_error("the standard error, or each of the two limits")
        );
    };
    for &precision in &precision_columns {
        reader.consume_shared_tokens(precision, column);
        reader.consume_tokens(precision, "estimate est effect mean");
        if role != &ESTIMATE
            || is_log_heading(heading)
            || sheet.records.iter().any(|record| {
                sheet
                    .parse_number(record, column)
                    .is_ok_and(|value| value <= 0.0)
            })
        {
            reader.consume_tokens_if(precision, &|token| {
                ["log", "ln"].iter().any(|prefix| token.starts_with(prefix))
                    || is_listed("or rr hr ratio", token)
            });
        }
    }
    if let [error] = precision_columns[..] {
        check_matching_units(reader, column, error);
    }
    if is_ratio {
        reader
            .review
            .add_note("The ratios are fitted as logs.".into());
    }

    let size = reader.table.find_column(&SAMPLE_SIZE).filter(|&size| {
        sheet
            .records
            .iter()
            .all(|record| super::counts::parse_sample_size(sheet, record, size).is_ok())
    });
    let size = size
        .and_then(|_| reader.use_column(&SAMPLE_SIZE))
        .inspect(|&size| reader.consume_tokens_if(size, &|token| token != "%"));
    let title = heading.strip_level();
    let unit = if sheet.is_percentage(column) && !heading.has_percent_unit() {
        " (%)"
    } else {
        ""
    };
    Ok(OutcomeReader {
        axis_title: if is_ratio {
            Some(format!("Log of {title}"))
        } else {
            (!is_listed(GENERIC_NAMES, &title.to_lowercase()) || !unit.is_empty())
                .then(|| [title, unit].concat())
        },
        is_log_ratio: role != &ESTIMATE,
        estimand,
        read_arms: Box::new(move |record| {
            let sample_size =
                size.and_then(|size| super::counts::parse_sample_size(sheet, record, size).ok());
            Ok(vec![Summary::Estimate {
                value: parse_value(record, column)?,
                standard_error: parse_error(record)?,
                sample_size,
            }])
        }),
    })
}

/// Records an assumption if only the estimate is a percentage, since its error may be a proportion.
fn check_matching_units(reader: &TableReader, estimate: Column, error: Column) {
    let sheet = reader.sheet;
    if sheet.is_percentage(estimate)
        && !sheet.is_percentage(error)
        && !reader
            .get_unread_tokens(error)
            .iter()
            .any(|token| !is_level_token(token))
    {
        let [estimate, error] = [estimate, error].map(|column| sheet.describe_column(column));
        reader.review.add_assumption(format!(
            "{estimate} is in percent. Is {error} in percentage points too?"
        ));
    }
}
