//! Decides whether a column holds differences, ratios or log ratios, from its heading and limits.

use super::estimates::find_estimate_column;
use super::roles::*;
use crate::import::heading::is_listed;
use crate::import::precision::compute_limit_z_score;
use crate::import::{Column, Heading, Result, Table};
use crate::math::mean;

/// The SD of the rounding error in the midpoint of two limits, in half-units of the last digit.
const MIDPOINT_ROUNDING_SD: f64 = 0.7;
/// The z-score above which the limits' asymmetry is not explained by rounding.
const SKEW_Z_THRESHOLD: f64 = 3.0;
/// Limits from a t distribution are up to this much wider, on the log scale, than normal ones.
const MAX_LOG_WIDTH_DISCREPANCY: f64 = 0.5;
/// The largest offset of an estimate from its limits' midpoint, as a fraction of their distance.
const MAX_RELATIVE_ASYMMETRY: f64 = 0.07;

struct PrintedInterval {
    row: u64,
    estimate: f64,
    lower: f64,
    upper: f64,
    /// Half a unit of the last printed digit.
    rounding_error: f64,
    standard_error: Option<f64>,
}

impl PrintedInterval {
    /// Returns the arithmetic and the geometric mean of the limits, each minus the estimate.
    fn compute_offsets(&self) -> [f64; 2] {
        [
            self.lower.midpoint(self.upper),
            (self.lower * self.upper).abs().sqrt(),
        ]
        .map(|midpoint| midpoint - self.estimate)
    }

    /// Returns the standard errors that the limits imply for the estimate and for its log.
    fn compute_implied_errors(&self, z_score: f64) -> [f64; 2] {
        [self.upper - self.lower, (self.upper / self.lower).ln()]
            .map(|width| width / (2.0 * z_score))
    }

    fn contains(&self, value: f64) -> bool {
        (self.lower - self.rounding_error..=self.upper + self.rounding_error).contains(&value)
    }
}

pub(super) fn is_log_heading(heading: &Heading) -> bool {
    heading.has_token("log ln")
        || ["selog", "seln"]
            .iter()
            .any(|prefix| heading.name.starts_with(prefix))
}

/// "HR" is a hazard ratio, but "hr" may be hours, and "Mean HR" is a heart rate.
fn is_ratio_heading(heading: &Heading) -> bool {
    let has_abbreviation = heading
        .text
        .split(|character: char| !character.is_alphabetic())
        .any(|word| is_listed("OR RR HR IRR GMR", word));
    heading.has_token("ratio") || has_abbreviation && !heading.has_token("mean bpm ms change")
}

/// Returns the root mean square of the log ratios of given to implied standard errors.
fn compute_discrepancy(
    intervals: &[PrintedInterval],
    implied_error: impl Fn(&PrintedInterval) -> f64,
) -> Option<f64> {
    let squares: Option<Vec<f64>> = intervals
        .iter()
        .map(|interval| {
            Some(
                (interval.standard_error? / implied_error(interval))
                    .ln()
                    .powi(2),
            )
        })
        .collect();
    squares.map(|squares| mean(&squares).sqrt())
}

/// Assigns the role `ESTIMATE`, `RATIO` or `LOG_RATIO` to the column of estimates.
pub(super) fn detect_scale(table: &mut Table) {
    let (sheet, Some(column)) = (table.sheet.clone(), find_estimate_column(table)) else {
        return;
    };
    let (heading, name) = (sheet.heading(column), sheet.describe_column(column));
    let is_ratio = is_ratio_heading(heading)
        || table.roles[column.0] == Some(&RATIO) && !heading.has_token("bpm ms");
    let role = if table.roles[column.0] == Some(&LOG_RATIO) || is_ratio && is_log_heading(heading) {
        &LOG_RATIO
    } else if is_ratio {
        &RATIO
    } else {
        &ESTIMATE
    };
    table.assign_role(column, Some(role));
    let is_positive = sheet
        .records
        .iter()
        .filter_map(|record| sheet.parse_number(record, column).ok())
        .all(|value| value > 0.0);
    let has_log_error = table
        .find_column(&STANDARD_ERROR)
        .is_some_and(|error| is_log_heading(sheet.heading(error)));
    let assumption = if role == &RATIO && !is_positive {
        table.assign_role(column, Some(&LOG_RATIO));
        Some(format!(
            "{name} has values of 0 or less, which no ratio has. Are they logs already?"
        ))
    } else if let (Some(lower), Some(upper)) = (
        table.find_column(&LOWER_LIMIT),
        table.find_column(&UPPER_LIMIT),
    ) {
        // A level that cannot be parsed is reported when the table is read.
        detect_scale_from_limits(table, [column, lower, upper]).unwrap_or_default()
    } else if role == &ESTIMATE && is_positive && !is_log_heading(heading) && has_log_error {
        table.assign_role(column, Some(&RATIO));
        Some(format!(
            "The standard error is that of a log. Is {name} a ratio, or its log?"
        ))
    } else {
        None
    };
    table.assumptions.extend(assumption);
}

/// Parses the rows that have an estimate and ordered limits. The reader reports the others.
fn parse_intervals(table: &Table, columns: [Column; 3]) -> Vec<PrintedInterval> {
    let sheet = &table.sheet;
    let count_decimals = |text: &str| {
        text.trim_end_matches('%')
            .rsplit_once(['.', ','])
            .map_or(0, |(_, decimals)| decimals.len().min(16))
    };
    let parse = |record| {
        let [estimate, lower, upper] =
            columns.map(|column| sheet.parse_number(record, column).ok());
        let parse_positive = |role| sheet.parse_positive(record, table.find_column(role)?).ok();
        let decimal_count = columns
            .map(|column| count_decimals(record.text(column)))
            .into_iter()
            .max()?;
        Some(PrintedInterval {
            row: record.row,
            estimate: estimate?,
            lower: lower?,
            upper: upper.filter(|_| upper > lower)?,
            rounding_error: 0.5 * 10f64.powi(-(decimal_count as i32)),
            standard_error: parse_positive(&STANDARD_ERROR)
                .or_else(|| parse_positive(&VARIANCE).map(f64::sqrt)),
        })
    };
    sheet.records.iter().filter_map(parse).collect()
}

/// Corrects the roles from the symmetry of the limits, and returns any doubt that remains.
fn detect_scale_from_limits(table: &mut Table, columns: [Column; 3]) -> Result<Option<String>> {
    let (sheet, [column, lower, upper]) = (table.sheet.clone(), columns);
    let (name, z_score, intervals) = (
        sheet.describe_column(column),
        compute_limit_z_score(&sheet, [lower, upper])?,
        parse_intervals(table, columns),
    );
    let describe_row = |interval: &PrintedInterval, cause: &str| {
        Some(sheet.create_error(interval.row, column, cause).to_string())
    };
    if let Some(outside) = intervals
        .iter()
        .find(|interval| !interval.contains(interval.estimate))
    {
        // Logs with their standard errors are often printed beside the limits of the ratio.
        if intervals.iter().all(|interval| {
            interval.standard_error.is_some() && interval.contains(interval.estimate.exp())
        }) {
            table.assign_role(column, Some(&LOG_RATIO));
            return Ok(None);
        }
        return Ok(describe_row(
            outside,
            "the estimate lies outside its own limits. Check the row.",
        ));
    }

    let could_be_ratio = table.roles[column.0] != Some(&LOG_RATIO)
        && intervals.iter().all(|interval| interval.lower > 0.0);
    let [linear_asymmetry, log_asymmetry] = [0, 1].map(|scale| {
        intervals
            .iter()
            .map(|interval| interval.compute_offsets()[scale].powi(2))
            .sum::<f64>()
    });
    // Rounding moves the midpoint either way, whereas a ratio's midpoint is always above it.
    let skew_z_score = intervals
        .iter()
        .map(|interval| {
            interval.compute_offsets()[0] / (MIDPOINT_ROUNDING_SD * interval.rounding_error)
        })
        .sum::<f64>()
        / (intervals.len() as f64).sqrt();
    let [linear_discrepancy, log_discrepancy] = [0, 1].map(|scale| {
        compute_discrepancy(&intervals, |interval| {
            interval.compute_implied_errors(z_score)[scale]
        })
    });
    let has_log_error = log_discrepancy
        .zip(linear_discrepancy)
        .is_some_and(|(log, linear)| log < 0.1 && linear > 0.25);
    if could_be_ratio
        && (skew_z_score > SKEW_Z_THRESHOLD && log_asymmetry < 0.5 * linear_asymmetry
            || has_log_error)
    {
        table.assign_role(column, Some(&RATIO));
    }

    let is_ratio = table.roles[column.0] == Some(&RATIO);
    let is_asymmetric_in_logs = intervals
        .iter()
        .any(|interval| interval.compute_offsets()[1].abs() > 3.0 * interval.rounding_error);
    if is_ratio
        && skew_z_score < SKEW_Z_THRESHOLD
        && linear_asymmetry < 0.05 * log_asymmetry
        && is_asymmetric_in_logs
    {
        return Ok(Some(format!(
            "The limits lie evenly about {name}, as a ratio’s do not. Is it a ratio, or a plain estimate?"
        )));
    }
    let is_asymmetric = |interval: &&PrintedInterval| {
        // Rounding a ratio's lower limit moves the geometric mean by more than it moves the limit.
        let leverage = if is_ratio {
            (interval.estimate / interval.lower).max(1.0)
        } else {
            1.0
        };
        interval.compute_offsets()[usize::from(is_ratio)].abs()
            > MAX_RELATIVE_ASYMMETRY * (interval.upper - interval.lower)
                + 2.0 * leverage * interval.rounding_error
    };
    if let Some(interval) = intervals.iter().find(is_asymmetric) {
        return Ok(describe_row(
            interval,
            "the limits lie unevenly about the estimate, in logs too. Check the row, or go on with their width alone.",
        ));
    }
    let Some(mut discrepancy) = (if is_ratio {
        log_discrepancy
    } else {
        linear_discrepancy
    }) else {
        return Ok(None);
    };
    if let Some(error_column) = table.find_column(&STANDARD_ERROR).filter(|_| is_ratio) {
        // Stata prints the standard error of the ratio itself.
        let delta_method = compute_discrepancy(&intervals, |interval| {
            interval.estimate * interval.compute_implied_errors(z_score)[1]
        })
        .unwrap_or(discrepancy);
        if delta_method < 0.5 * discrepancy {
            table.assign_role(error_column, Some(&RATIO_STANDARD_ERROR));
            discrepancy = delta_method;
        }
    }
    Ok((discrepancy > MAX_LOG_WIDTH_DISCREPANCY).then(|| format!("The standard errors do not agree with the limits of {name}. Set the wrong ones to “Not used”.")))
}
