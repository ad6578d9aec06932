//! Tables with one measurement for each subject: a clearance or another positive quantity, its log, or a log
//! ratio.

use std::collections::HashSet;

use super::heading::quote;
use super::units::UNSCALED_CLEARANCE;
use super::{Column, Result, Role, Table, TableFormat, TableReader};
use crate::math::{mean, sample_sd};
use crate::scenario::InputError;
use crate::text::{format_significant, truncate_text};

pub const LABEL: Role = Role::text("Name", "label subject id patient name subjid usubjid");
pub const LOG_RATIO: Role = Role::number(
    "Log ratio",
    "obs observed eta logratio | est estimate yi y value measurement",
)
.with_keywords("eta");
pub const CLEARANCE: Role = Role::number("Clearance", "cl clf clearance")
    .with_keywords("clearance cl")
    .with_units(UNSCALED_CLEARANCE);
pub const LOG_CLEARANCE: Role = Role::number(
    "Log of clearance",
    "logcl lncl logclf lnclf logclearance lnclearance lcl",
)
.with_units(UNSCALED_CLEARANCE);
pub const QUANTITY: Role = Role::number("Other positive quantity", "auc cmax halflife volume");
pub const COVARIATE: Role = Role::number("Covariate", "x covariate | age weight wt");
pub const MEASUREMENT_SD: Role = Role::number(
    "Measurement SD",
    "s se sd sei sigma stderror standarderror rse cv",
)
.with_keywords("sd se rse");

/// Values within this distance of 0 are plausible log ratios, for which the SD has no unit.
const MAX_PLAUSIBLE_LOG_RATIO: f64 = 5.0;

pub static FORMAT: TableFormat = TableFormat {
    roles: &[
        LABEL,
        MEASUREMENT_SD,
        LOG_RATIO,
        LOG_CLEARANCE,
        CLEARANCE,
        QUANTITY,
        COVARIATE,
    ],
    description: "each subject’s log ratio (obs), its clearance or another positive quantity, with an optional standard error and covariate",
    is_complete: |table| {
        // Estimates with their own standard errors are cohorts, unless the headings say otherwise.
        let has_one_sd = table
            .find_column(&MEASUREMENT_SD)
            .is_none_or(|column| table.sheet.count_distinct(column) == 1);
        let has_log_ratios = table.find_column(&LOG_RATIO).is_some_and(|column| {
            has_one_sd || table.sheet.heading(column).has_token("obs observed eta")
        });
        has_log_ratios || table.has_any_role(&[&LOG_CLEARANCE, &CLEARANCE, &QUANTITY])
    },
    refine_roles,
};

pub struct SubjectData {
    /// The row number, label and log ratio of each subject.
    pub subjects: Vec<(u64, String, f64)>,
    /// The geometric mean, if the table gives the quantity itself. That of clearances is in L/h.
    pub reference: Option<f64>,
    /// The name and the unit of a quantity that is not a clearance.
    pub quantity: Option<[String; 2]>,
    /// The SD of each log measurement, or one SD for all. It is empty if the table gives none and its values
    /// are on the log scale, where the SD has no unit.
    pub measurement_sds: Vec<f64>,
    /// Empty without a covariate.
    pub covariates: Vec<f64>,
    pub covariate_name: Option<String>,
}

fn refine_roles(table: &mut Table) {
    let sheet = table.sheet.clone();
    table.assign_label_role(&LABEL);
    if let Some(column) = table
        .find_column(&CLEARANCE)
        .filter(|&column| sheet.heading(column).has_token("log ln"))
    {
        table.assign_role(
            column,
            Some(if sheet.heading(column).has_token("ratio") {
                &LOG_RATIO
            } else {
                &LOG_CLEARANCE
            }),
        );
    }
    table.guess_group_covariate(&COVARIATE, 2);
    if !table.has_any_role(&[&LOG_RATIO, &LOG_CLEARANCE, &CLEARANCE, &QUANTITY]) {
        // A table of weights alone measures them.
        if let Some(column) = table.find_column(&COVARIATE).filter(|_| {
            sheet
                .columns()
                .all(|column| table.roles[column.0].is_some())
        }) {
            table.assign_role(column, None);
        }
        table.guess_role(&LOG_RATIO, |_| true);
    }
    if let Some(column) = table.find_column(&LOG_RATIO).filter(|&column| {
        !sheet
            .heading(column)
            .has_token("obs observed eta log ln logratio")
    }) && sheet
        .parse_column(column)
        .is_ok_and(|values| values.iter().all(|&value| value > 0.0) && mean(&values) > 1.0)
    {
        table.assign_role(column, Some(&QUANTITY));
        table.assumptions.push(format!("Is {} each subject’s clearance or another positive quantity, or the log of its ratio to a reference?",
            sheet.describe_column(column)
        ));
    }
}

/// Reads the SD of each log measurement. `clearances` are in the file's unit, if it gives a quantity itself.
fn read_measurement_sds(
    reader: &TableReader,
    column: Column,
    sds: Vec<f64>,
    clearances: Option<Vec<f64>>,
    is_in_stated_unit: bool,
) -> Vec<f64> {
    let (sheet, name) = (reader.sheet, reader.sheet.describe_column(column));
    let heading = sheet.heading(column);
    let is_percentage = sheet.is_percentage(column)
        || heading.has_token("rse cv") && sds.iter().any(|&sd| sd > 1.0);
    match clearances {
        Some(clearances) => {
            let is_stated =
                is_percentage || is_in_stated_unit || heading.has_token("log ln rse cv");
            let guess = if is_percentage {
                1
            } else if heading.has_token("log ln rse cv") {
                0
            } else {
                2
            };
            let doubt = (!is_stated).then(|| {
                format!("Is {name} in the quantity’s own unit, in percent, or the SD of its log?")
            });
            let scale = reader.review.choose(
                "error",
                format!("{name} is"),
                &["of the log", "in percent", "in the quantity’s unit"],
                guess,
                doubt,
            );
            reader.consume_tokens(column, "% log ln");
            sds.iter()
                .zip(clearances)
                .map(|(sd, clearance)| sd / [1.0, 100.0, clearance][scale])
                .collect()
        }
        None => sds,
    }
}

/// A NONMEM table repeats a subject's parameters on each of its rows.
fn remove_repeated_rows(
    reader: &TableReader,
    records: &mut Vec<&super::Record>,
    measurement: Column,
) {
    let Some(label) = reader.table.find_column(&LABEL) else {
        return;
    };
    let (mut distinct, mut seen) = (records.clone(), HashSet::new());
    distinct.retain(|record| {
        record.is_missing(label)
            || seen.insert([label, measurement].map(|column| record.text(column)))
    });
    let repeat_count = records.len() - distinct.len();
    if repeat_count == 0 {
        return;
    }
    let doubt = "Some rows repeat both the name and the value of an earlier row. Is that one subject, or several?";
    let options = ["one subject: count it once", "different subjects"];
    if reader.review.choose(
        "repeated-rows",
        "Repeated rows are".into(),
        &options,
        0,
        Some(doubt.into()),
    ) == 0
    {
        reader
            .review
            .add_note(format!("Repeated rows left out: {repeat_count}."));
        *records = distinct;
    }
}

pub fn read_subjects<'a>(reader: &'a TableReader<'a>) -> Result<SubjectData> {
    let (sheet, review) = (reader.sheet, reader.review);
    let (role, column) = [&LOG_RATIO, &CLEARANCE, &LOG_CLEARANCE, &QUANTITY]
        .into_iter()
        .find_map(|role| Some((role, reader.use_column(role)?)))
        .ok_or_else(|| reader.create_missing_column_error("each subject’s measurement"))?;
    let log_base = if sheet.heading(column).has_token("10") {
        std::f64::consts::LN_10
    } else {
        1.0
    };
    reader.consume_tokens(
        column,
        if role == &LOG_RATIO {
            "log ln ratio cl clearance 1 2 3"
        } else {
            "log ln 10 cl f clearance individual"
        },
    );
    let is_natural = [&CLEARANCE, &QUANTITY].contains(&role);
    let quantity = (role == &QUANTITY).then(|| {
        reader.consume_tokens_if(column, &|_| true);
        let heading = &sheet.heading(column).text;
        let name = super::heading::strip_brackets(heading);
        [
            name.trim(),
            heading[name.len()..].trim_matches(['(', ')', '[', ']', ' ']),
        ]
        .map(truncate_text)
    });
    // The factor that converts the quantity to its displayed unit, unless the values are log ratios.
    let factor = match &quantity {
        Some(_) => Some(1.0),
        None => (role != &LOG_RATIO).then(|| {
            reader
                .read_unit("cl", column, UNSCALED_CLEARANCE[0], None)
                .factor
        }),
    };
    let mut records =
        reader.remove_summary_rows(sheet.records.iter().collect(), None, &|_| Vec::new());
    remove_repeated_rows(reader, &mut records, column);
    let parse_all = |parse: &dyn Fn(&super::Record) -> Result<f64>| {
        records
            .iter()
            .filter_map(|record| review.collect_error(parse(record)))
            .collect::<Vec<f64>>()
    };
    let values = parse_all(&|record| {
        if is_natural {
            sheet.parse_positive(record, column)
        } else {
            sheet.parse_number(record, column)
        }
    });
    let sds = reader.use_column(&MEASUREMENT_SD).map(|sd_column| {
        (
            sd_column,
            parse_all(&|record| sheet.parse_positive(record, sd_column)),
        )
    });
    let covariate = super::covariate::CovariateReader::new(reader, &COVARIATE, &records);
    let covariates = covariate.as_ref().map_or(Vec::new(), |covariate| {
        parse_all(&|record| covariate.parse(record))
    });
    let labels: Vec<String> = records
        .iter()
        .enumerate()
        .map(|(index, record)| reader.read_label(&LABEL, record, index))
        .collect();
    review.check_errors()?;
    if records.is_empty() {
        return Err(InputError::Other("The table has only summary rows.".into()));
    }

    let logs: Vec<f64> = values
        .iter()
        .map(|value| {
            if is_natural {
                value.ln()
            } else {
                value * log_base
            }
        })
        .collect();
    let centre = factor.map_or(0.0, |_| mean(&logs));
    review.set_preview(labels.iter().zip(&logs).map(|(label, log)| match factor {
        Some(factor) => {
            let [name, unit] = quantity
                .clone()
                .unwrap_or(["a clearance", "L/h"].map(String::from));
            format!(
                "{}: {name} of {} {unit}",
                truncate_text(label),
                format_significant(log.min(700.0).exp() * factor, 4)
            )
        }
        None => format!(
            "{}: a log ratio of {}",
            truncate_text(label),
            format_significant(*log, 4)
        ),
    }));
    let measurement_sds = match sds {
        Some((sd_column, sds)) => {
            let is_in_stated_unit = sheet.heading(sd_column).tokens.len() > 2
                && !sheet.heading(sd_column).has_token("log ln");
            reader.consume_shared_tokens(sd_column, column);
            let is_in_stated_unit = is_in_stated_unit
                && reader.get_unread_tokens(sd_column).is_empty()
                && sheet.heading(sd_column).text.contains('/');
            read_measurement_sds(
                reader,
                sd_column,
                sds,
                is_natural.then_some(values),
                is_in_stated_unit,
            )
            .iter()
            .map(|sd| log_base * sd)
            .collect()
        }
        None if mean(&logs).abs() - centre.abs() + sample_sd(&logs).unwrap_or(0.0)
            > MAX_PLAUSIBLE_LOG_RATIO =>
        {
            let reason = format!(
                "The values in {} are too large for log ratios, and the table gives no measurement SD. What is the SD of one measurement, in their unit?",
                sheet.describe_column(column)
            );
            vec![review.ask_number("sd", "Measurement SD", &reason)?]
        }
        None => Vec::new(),
    };
    let mut seen = HashSet::new();
    if let Some(repeated) = labels.iter().find(|label| !seen.insert(*label)) {
        review.add_assumption(format!(
            "{} names more than one row. Is each row a different subject?",
            quote(repeated)
        ));
    }
    reader.finish(&|column| !sheet.heading(column).has_token("unit units"))?;
    Ok(SubjectData {
        subjects: records
            .iter()
            .zip(labels)
            .zip(logs)
            .map(|((record, label), log)| (record.row, label, log - centre))
            .collect(),
        reference: factor.map(|factor| centre.min(700.0).exp() * factor),
        quantity,
        measurement_sds,
        covariates,
        covariate_name: covariate.and_then(|covariate| covariate.create_name()),
    })
}
