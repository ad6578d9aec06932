//! Tables of studies or cohorts: effect sizes, responders, events, and summaries of two arms.

mod counts;
mod estimates;
mod ratio_scale;
mod refine;
pub mod roles;
mod strata;
mod summary;

use std::collections::HashSet;

pub use summary::Summary;

use super::heading::quote;
use super::roles::STATISTIC_WORDS;
use super::summary_rows::{has_summary_word, is_sum_of_other_rows};
use super::{Column, Record, Result, TableFormat, TableReader};
use crate::text::truncate_text;
use roles::*;

/// Columns that describe a study or its published result, and that no model here uses.
const DESCRIPTIVE_WORDS: &str = "note notes comment comments footnotes source reference author authors journal country region \
    subgroup applicability analysis ci or rr lower upper mean estimate";

pub static FORMAT: TableFormat = TableFormat {
    roles: roles::ALL,
    description: "an estimate or a ratio, with a standard error, a variance or limits; responders with patients; events with exposure; or events, or means and SDs, in two arms",
    is_complete: refine::is_complete,
    refine_roles: refine::refine_roles,
};

/// What each row estimates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimand {
    SingleArm,
    TreatmentEffect,
}

pub struct Cohort {
    pub row: u64,
    pub label: String,
    pub summary: Summary,
    pub covariate: Option<f64>,
}

pub struct CohortData {
    /// There is at least one, and all have the same kind of summary.
    pub cohorts: Vec<Cohort>,
    pub axis_title: Option<String>,
    pub covariate_name: Option<String>,
    pub is_log_ratio: bool,
    /// `None` if the table does not say.
    pub estimand: Option<Estimand>,
}

type ArmsReader<'a> = Box<dyn Fn(&Record) -> Result<Vec<Summary>> + 'a>;

struct OutcomeReader<'a> {
    /// Returns one summary, or those of the treated and the control arm.
    read_arms: ArmsReader<'a>,
    axis_title: Option<String>,
    is_log_ratio: bool,
    estimand: Option<Estimand>,
}

/// Flags each record whose values combine those of the others: by their sums for counts, and by
/// inverse-variance pooling for estimates.
fn flag_aggregates(
    reader: &TableReader,
    outcome: &OutcomeReader,
    records: &[&Record],
) -> Vec<bool> {
    const MIN_POOLED_ROWS: usize = 3;
    const POOLING_TOLERANCE: f64 = 0.02;
    let count_roles = [
        &EVENTS,
        &SAMPLE_SIZE,
        &EXPOSURE,
        &ARM_EVENTS[0],
        &ARM_EVENTS[1],
        &ARM_SIZE[0],
        &ARM_SIZE[1],
    ];
    let parse_counts = |role| {
        let column = reader.table.find_column(role)?;
        records
            .iter()
            .map(|record| reader.sheet.parse_count(record, column).ok())
            .collect::<Option<Vec<f64>>>()
    };
    let columns: Vec<Vec<f64>> = count_roles.into_iter().filter_map(parse_counts).collect();
    let counts: Vec<Vec<f64>> = (0..records.len())
        .map(|index| columns.iter().map(|column| column[index]).collect())
        .collect();
    let parse_estimate = |record: &&Record| match (outcome.read_arms)(record).ok()?[..] {
        [
            Summary::Estimate {
                value,
                standard_error,
                ..
            },
        ] => Some((value, standard_error.powi(-2))),
        _ => None,
    };
    let estimates: Vec<(f64, f64)> = records
        .iter()
        .map(parse_estimate)
        .collect::<Option<_>>()
        .unwrap_or_default();
    let (weighted_sum, total_precision) = estimates
        .iter()
        .fold((0.0, 0.0), |(sum, total), (value, precision)| {
            (sum + value * precision, total + precision)
        });
    let is_pooled = |&(value, precision): &(f64, f64)| {
        let z_score = (value - weighted_sum / total_precision) * precision.sqrt();
        estimates.len() > MIN_POOLED_ROWS
            && (2.0 * precision / total_precision - 1.0).abs() < POOLING_TOLERANCE
            && z_score.abs() < 2.0 * POOLING_TOLERANCE
    };
    (0..records.len())
        .map(|index| {
            let is_named_as_total = records[index].list_nonempty_cells().any(has_summary_word);
            is_sum_of_other_rows(&counts, index, is_named_as_total)
                || estimates.get(index).is_some_and(is_pooled)
        })
        .collect()
}

/// Whether `column` only restates the counts, as a percentage, a proportion, a rate or a complement.
fn is_derived_column(
    reader: &TableReader,
    column: Column,
    rows: &[(&Record, Vec<Summary>)],
) -> bool {
    let derivations: [fn(f64, f64) -> f64; 4] = [
        |count, size| count / size,
        |count, size| 100.0 * count / size,
        |count, size| 1e3 * count / size,
        |count, size| size - count,
    ];
    let matches = |arm: usize, derive: fn(f64, f64) -> f64| {
        rows.iter().all(|(record, arms)| {
            let decimal_count = record
                .text(column)
                .trim_end_matches('%')
                .split_once(['.', ','])
                .map_or(0, |(_, decimals)| decimals.trim().len().min(9));
            let expected = arms
                .get(arm)
                .map(Summary::to_pair)
                .map(|[count, size]| derive(count, size));
            expected
                .zip(reader.sheet.parse_number(record, column).ok())
                .is_some_and(|(expected, actual)| {
                    (expected - actual).abs() <= 0.51 * 0.1f64.powi(decimal_count as i32)
                })
        })
    };
    (0..2).any(|arm| derivations.into_iter().any(|derive| matches(arm, derive)))
}

pub fn read_cohorts<'a>(reader: &'a TableReader<'a>) -> Result<CohortData> {
    let (sheet, review, table) = (reader.sheet, reader.review, reader.table);
    let estimate_column = estimates::find_estimate_column(table);
    let is_two_arm = estimate_column.is_none()
        && table.has_any_role(&[&ARM_EVENTS[1], &ARM_MEAN[1], &ARM_NON_EVENTS[1]]);
    let outcome = match estimate_column {
        Some(column) => Some(estimates::create_estimate_reader(reader, column)?),
        None if is_two_arm => counts::create_two_arm_reader(reader),
        None => counts::create_single_arm_reader(reader),
    };
    let has_estimate = table.has_any_role(&[&ESTIMATE, &RATIO, &LOG_RATIO]);
    let outcome = outcome.ok_or_else(|| {
        reader.create_missing_column_error(if has_estimate {
            "the standard error"
        } else {
            "the estimate, and which its standard error"
        })
    })?;

    let records = reader.remove_summary_rows(sheet.records.iter().collect(), None, &|records| {
        flag_aggregates(reader, &outcome, records)
    });
    let covariate = super::covariate::CovariateReader::new(reader, &COVARIATE, &records);
    let (mut cohorts, mut parsed_rows, mut preview, mut contrast_title) =
        (Vec::new(), Vec::new(), Vec::new(), None);
    for (index, group) in strata::group_records(reader, records, !is_two_arm)
        .into_iter()
        .enumerate()
    {
        let label = reader.read_label(&LABEL, group[0], index);
        let covariate = covariate
            .as_ref()
            .and_then(|covariate| review.collect_error(covariate.parse(group[0])));
        let mut arms = Vec::new();
        for &record in &group {
            let summaries = review
                .collect_error((outcome.read_arms)(record))
                .unwrap_or_default();
            arms.extend(summaries.iter().cloned());
            parsed_rows.push((record, summaries));
        }
        let (summary, description) = match &arms[..] {
            [treated, control] => {
                contrast_title = Some(treated.contrast_title());
                (
                    treated.compute_contrast(control),
                    format!("{} against {}", treated.describe(), control.describe()),
                )
            }
            [single] => (single.clone(), single.describe()),
            _ => continue,
        };
        preview.push(format!(
            "{}: {}{description}",
            truncate_text(&label),
            if outcome.is_log_ratio {
                "a log ratio of "
            } else {
                ""
            }
        ));
        cohorts.push(Cohort {
            row: group[0].row,
            label,
            summary,
            covariate,
        });
    }
    review.set_preview(preview.into_iter());

    let mut seen = HashSet::new();
    let is_explicit = estimate_column.is_some();
    if let Some(repeated) = cohorts
        .iter()
        .find(|cohort| !seen.insert(&cohort.label))
        .filter(|_| !is_explicit && !table.has_any_role(&[&STRATUM]))
    {
        review.add_assumption(format!("{} names more than one row. Are these separate cohorts, and not the arms or visits of one study?", quote(&repeated.label)));
    }
    reader.finish(&|column| {
        let (heading, distinct_count) = (sheet.heading(column), sheet.count_distinct(column));
        let only_names_rows = sheet.has_text(column)
            && !sheet.has_numbers(column)
            && (distinct_count == 1
                || distinct_count == sheet.records.len() && !refine::is_arm_column(sheet, column));
        let was_offered = review
            .questions()
            .iter()
            .any(|question| question.key == "denominator")
            && table.roles[column.0].is_some();
        is_explicit
            || only_names_rows
            || was_offered
            || heading.has_token(STATISTIC_WORDS)
                && heading.outer_tokens.len() <= 2
                && !heading.has_token("person patient")
            || heading.has_token(DESCRIPTIVE_WORDS) && !heading.has_token("follow time duration")
            || is_derived_column(reader, column, &parsed_rows)
    })?;
    if cohorts.is_empty() {
        return Err(crate::scenario::InputError::Other(
            "The table has only summary rows.".into(),
        ));
    }
    let is_count_contrast = contrast_title.is_some_and(|title| title.starts_with("Log"));
    if is_count_contrast {
        review.add_note("The arms are compared as log ratios, with 0.5 added to each count of a study that has a zero.".into());
    }
    Ok(CohortData {
        cohorts,
        axis_title: contrast_title.map(String::from).or(outcome.axis_title),
        covariate_name: covariate.and_then(|covariate| covariate.create_name()),
        is_log_ratio: outcome.is_log_ratio || is_count_contrast,
        estimand: contrast_title
            .map(|_| Estimand::TreatmentEffect)
            .or(outcome.estimand),
    })
}
