//! Reads responders out of patients, events in an exposure, and means in two arms.

use super::roles::*;
use super::{Estimand, OutcomeReader, Summary};
use crate::import::heading::is_listed;
use crate::import::{Column, Record, Result, Role, Sheet, TableReader};
use crate::text::{capitalise, format_significant};

const EXPOSURE_WORDS: &str = "person patient subject total follow up followup at risk time year years yr yrs y month months week weeks day days py";

type ArmReader<'a> = Box<dyn Fn(&Record) -> Result<Summary> + 'a>;

/// What the values in a column of responders or events are.
#[derive(Clone, Copy, PartialEq)]
enum CountScale {
    Count,
    /// A fraction of the denominator, in parts per this number.
    PartsPer(f64),
}

pub(super) fn parse_sample_size(sheet: &Sheet, record: &Record, column: Column) -> Result<f64> {
    sheet.parse_count(record, column).and_then(|size| {
        if size > 0.0 {
            Ok(size)
        } else {
            Err(sheet.create_value_error(record, column, "must be above 0."))
        }
    })
}

/// Returns the 100 of a heading such as "Events per 100 patient-years", or 1 for "per year".
fn parse_rate_denominator(sheet: &Sheet, column: Column) -> Option<f64> {
    let (heading, text) = (sheet.heading(column), &sheet.heading(column).text);
    let start = heading
        .tokens
        .iter()
        .position(|token| token == "per")
        .or_else(|| {
            heading
                .tokens
                .iter()
                .position(|token| token.starts_with("10"))
                .filter(|_| text.contains('/'))?
                .checked_sub(1)
        })?;
    let digits: String = heading.tokens[start + 1..]
        .iter()
        .take_while(|token| token.starts_with(|digit: char| digit.is_ascii_digit()))
        .map(String::as_str)
        .collect();
    Some(
        digits
            .parse()
            .ok()
            .filter(|&denominator| denominator > 0.0)
            .unwrap_or(1.0),
    )
}

/// Decides whether `column` holds counts, percentages, proportions or rates.
fn read_count_scale(reader: &TableReader, column: Column) -> CountScale {
    let sheet = reader.sheet;
    let name = sheet.describe_column(column);
    if let Some(denominator) = parse_rate_denominator(sheet, column) {
        reader.consume_tokens_if(column, &|token| {
            token == "per"
                || token.parse::<u32>().is_ok()
                || is_listed(EXPOSURE_WORDS, token)
                || is_listed("rate patients", token)
        });
        reader.review.add_assumption(format!(
            "{name} is a rate. It is multiplied by the denominator, and rounded to whole events."
        ));
        return CountScale::PartsPer(denominator);
    }
    let values: Vec<f64> = sheet
        .records
        .iter()
        .filter_map(|record| sheet.parse_number(record, column).ok())
        .collect();
    let has_signs = sheet.values(column).any(|cell| cell.ends_with('%'));
    let is_proportion = !has_signs
        && values.iter().all(|&value| value <= 1.0)
        && values.iter().any(|value| value.fract() != 0.0);
    if !sheet.is_percentage(column)
        && !is_proportion
        && !sheet.heading(column).has_token("rate proportion fraction")
    {
        return CountScale::Count;
    }
    reader.consume_tokens(column, "% rate proportion fraction");
    let doubt = format!(
        "Does {name} hold percentages, proportions or counts? A percentage or a proportion is converted to whole patients."
    );
    let options = ["percentages", "proportions", "counts"];
    let choice = reader.review.choose(
        &format!("scale-{}", column.0),
        format!("{name} holds"),
        &options,
        is_proportion.into(),
        Some(doubt),
    );
    [
        CountScale::PartsPer(100.0),
        CountScale::PartsPer(1.0),
        CountScale::Count,
    ][choice]
}

/// Parses a count out of `denominator`, and describes how it was derived if it was.
fn parse_scaled_count(
    sheet: &Sheet,
    record: &Record,
    column: Column,
    scale: CountScale,
    denominator: f64,
) -> Result<(f64, Option<String>)> {
    let CountScale::PartsPer(parts) = scale else {
        return Ok((sheet.parse_count(record, column)?, None));
    };
    let value = sheet.parse_number(record, column)?;
    if value < 0.0 {
        return Err(sheet.create_value_error(record, column, "must be 0 or more."));
    }
    let unit = match parts {
        _ if parse_rate_denominator(sheet, column).is_some() => format!(" per {parts}"),
        100.0 => "%".into(),
        _ => String::new(),
    };
    Ok((
        (value * denominator / parts).round(),
        Some(format!(
            "{}{unit} of {}",
            format_significant(value, 6),
            format_significant(denominator, 9)
        )),
    ))
}

/// Creates a reader of responders, from any two of the columns of events, non-events and patients.
fn create_responders_reader<'a>(
    reader: &'a TableReader<'a>,
    [events, non_events, size]: [&Role; 3],
) -> Option<ArmReader<'a>> {
    let sheet = reader.sheet;
    let with_size = |role| reader.use_columns([role, size]);
    let Some(([count, size], is_complement)) = with_size(events)
        .map(|columns| (columns, false))
        .or_else(|| Some((with_size(non_events)?, true)))
    else {
        let [events, non_events] = reader.use_columns([events, non_events])?;
        return Some(Box::new(move |record| {
            match (
                sheet.parse_count(record, events)?,
                sheet.parse_count(record, non_events)?,
            ) {
                (0.0, 0.0) => {
                    Err(sheet.create_error(record.row, events, "the arm has no patients."))
                }
                (count, rest) => Ok(Summary::Responders {
                    count,
                    sample_size: count + rest,
                    derivation: None,
                }),
            }
        }));
    };
    if sheet.heading(count).has_token("year years month months py")
        && parse_rate_denominator(sheet, count).is_some()
    {
        let message = format!(
            "{} is a rate over time. Which column is the exposure, such as patient-years?",
            sheet.describe_column(count)
        );
        reader
            .review
            .add_error(crate::scenario::InputError::Other(message));
    }
    if is_complement {
        reader.review.add_note(format!(
            "The responders are the patients minus {}.",
            sheet.describe_column(count)
        ));
    }
    let scale = read_count_scale(reader, count);
    Some(Box::new(move |record| {
        let sample_size = parse_sample_size(sheet, record, size)?;
        let (value, derivation) = parse_scaled_count(sheet, record, count, scale, sample_size)?;
        if value > sample_size {
            return Err(sheet.create_error(
                record.row,
                count,
                &format!(
                    "{value} {}responders are more than the {sample_size} patients.",
                    if is_complement { "non-" } else { "" }
                ),
            ));
        }
        let derivation = if is_complement {
            Some(format!("{sample_size} − {value}"))
        } else {
            derivation
        };
        Ok(Summary::Responders {
            count: if is_complement {
                sample_size - value
            } else {
                value
            },
            sample_size,
            derivation,
        })
    }))
}

/// Creates a reader of events. With a column `size`, the exposure is given for each patient.
fn create_events_reader<'a>(
    reader: &'a TableReader<'a>,
    roles: [&Role; 2],
    size: Option<Column>,
) -> Option<ArmReader<'a>> {
    let (sheet, [count, time]) = (reader.sheet, reader.use_columns(roles)?);
    reader.consume_tokens(time, EXPOSURE_WORDS);
    let scale = read_count_scale(reader, count);
    Some(Box::new(move |record| {
        let exposure = sheet.parse_positive(record, time)?
            * size.map_or(Ok(1.0), |size| parse_sample_size(sheet, record, size))?;
        let (count, derivation) = parse_scaled_count(sheet, record, count, scale, exposure)?;
        Ok(Summary::Events {
            count,
            exposure,
            derivation,
        })
    }))
}

/// What the counts are out of.
#[derive(Clone, Copy, PartialEq)]
enum Denominator {
    Patients,
    TotalExposure,
    PatientsTimesFollowUp,
}

/// Asks for the denominator if the table has both patients and a time.
fn choose_denominator(reader: &TableReader, [events, size, exposure]: [&Role; 3]) -> Denominator {
    let sheet = reader.sheet;
    let [Some(events), Some(size), Some(time)] =
        [events, size, exposure].map(|role| reader.table.find_column(role))
    else {
        return if reader.table.has_any_role(&[exposure]) {
            Denominator::TotalExposure
        } else {
            Denominator::Patients
        };
    };
    let [size_name, time_name] = [size, time].map(|column| sheet.describe_column(column));
    let options = [
        format!("patients: {size_name}"),
        format!("total exposure: {time_name}"),
        format!("{size_name} × {time_name}"),
    ];
    let is_total = exposure.rank_heading(sheet.heading(time)) == Some(0)
        || sheet.heading(time).has_token("person patient total");
    let guess = if is_total {
        1
    } else if sheet
        .heading(events)
        .has_token("r responders responses response resp")
    {
        0
    } else {
        2
    };
    let doubt = format!(
        "The table has both {size_name} and {time_name}. Are the counts out of the patients, in a total exposure, or in a follow-up time for each patient?"
    );
    let choice = reader.review.choose(
        "denominator",
        "Denominator".into(),
        &options.each_ref().map(String::as_str),
        guess,
        Some(doubt),
    );
    [
        Denominator::Patients,
        Denominator::TotalExposure,
        Denominator::PatientsTimesFollowUp,
    ][choice]
}

fn create_counts_reader<'a>(
    reader: &'a TableReader<'a>,
    [events, non_events, size, exposure]: [&Role; 4],
    denominator: Denominator,
) -> Option<ArmReader<'a>> {
    match denominator {
        Denominator::Patients => create_responders_reader(reader, [events, non_events, size]),
        Denominator::TotalExposure => create_events_reader(reader, [events, exposure], None),
        Denominator::PatientsTimesFollowUp => {
            create_events_reader(reader, [events, exposure], Some(reader.use_column(size)?))
        }
    }
}

pub(super) fn create_single_arm_reader<'a>(
    reader: &'a TableReader<'a>,
) -> Option<OutcomeReader<'a>> {
    let denominator = choose_denominator(reader, [&EVENTS, &SAMPLE_SIZE, &EXPOSURE]);
    let read_arm = create_counts_reader(
        reader,
        [&EVENTS, &NON_EVENTS, &SAMPLE_SIZE, &EXPOSURE],
        denominator,
    )?;
    // The axis takes the table's own word, so that deaths are not shown as responders.
    let heading = |role| {
        reader
            .table
            .find_column(role)
            .map(|column| reader.sheet.heading(column))
    };
    let counted = heading(&EVENTS).filter(|heading| !heading.has_token("r xi count"));
    let name = counted.map_or("Events".into(), |heading| {
        capitalise(
            heading
                .text
                .split(" per ")
                .next()
                .unwrap_or_default()
                .trim_end_matches("(%)")
                .trim(),
        )
    });
    let axis_title = match heading(&EXPOSURE).filter(|_| denominator != Denominator::Patients) {
        Some(time) => (name != "Events" || !time.has_token("exposure ti"))
            .then(|| format!("{name} / {}", time.text)),
        None => counted
            .filter(|heading| !heading.has_token("responders responses response resp"))
            .map(|_| name),
    };
    Some(OutcomeReader {
        axis_title,
        is_log_ratio: false,
        estimand: Some(Estimand::SingleArm),
        read_arms: Box::new(move |record| Ok(vec![read_arm(record)?])),
    })
}

pub(super) fn create_two_arm_reader<'a>(reader: &'a TableReader<'a>) -> Option<OutcomeReader<'a>> {
    let sheet = reader.sheet;
    let create_means_reader = |arm: usize| -> Option<ArmReader<'a>> {
        let [mean, sd, size] =
            reader.use_columns([&ARM_MEAN[arm], &ARM_SD[arm], &ARM_SIZE[arm]])?;
        if let Some(other) = reader.table.find_column(&ARM_MEAN[1 - arm]) {
            [mean, sd]
                .into_iter()
                .for_each(|column| reader.consume_shared_tokens(column, other));
        }
        Some(Box::new(move |record| {
            let standard_error =
                sheet.parse_positive(record, sd)? / parse_sample_size(sheet, record, size)?.sqrt();
            Ok(Summary::Estimate {
                value: sheet.parse_number(record, mean)?,
                standard_error,
                sample_size: None,
            })
        }))
    };
    let arms = if reader.table.has_any_role(&[&ARM_SD[0]]) {
        [0, 1].map(create_means_reader)
    } else {
        let denominator =
            choose_denominator(reader, [&ARM_EVENTS[0], &ARM_SIZE[0], &ARM_EXPOSURE[0]]);
        [0, 1].map(|arm| {
            create_counts_reader(
                reader,
                [
                    &ARM_EVENTS[arm],
                    &ARM_NON_EVENTS[arm],
                    &ARM_SIZE[arm],
                    &ARM_EXPOSURE[arm],
                ],
                denominator,
            )
        })
    };
    let [Some(read_treated), Some(read_control)] = arms else {
        return None;
    };
    Some(OutcomeReader {
        axis_title: None,
        is_log_ratio: false,
        estimand: None,
        read_arms: Box::new(move |record| Ok(vec![read_treated(record)?, read_control(record)?])),
    })
}
