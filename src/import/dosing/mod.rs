//! Concentration data with dosing records, in NONMEM's layout or a simpler one.

mod clock;
mod doses;
mod occasions;
mod plausibility;
pub mod roles;
pub mod route;
mod samples;
mod subject_ids;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::calendar::split_clock_time;
use super::heading::is_listed;
use super::{Column, Record, Result, TableFormat, TableReader};
use crate::model::kinetics::{Dose, Sample};
use crate::scenario::InputError;
use crate::text::{format_significant, join_list, round_conversion_error, truncate_text};
use roles::*;

pub const MAX_DOSES: usize = 20_000;
pub const MAX_DOSES_DESCRIPTION: &str = "20,000 doses";

pub static FORMAT: TableFormat = TableFormat {
    roles: roles::ALL,
    description: "the subject (ID), the time (TIME), the concentration (DV or conc) and the doses (AMT), as for NONMEM",
    is_complete: |table| table.has_any_role(&[&TIME]) && table.has_any_role(&[&CONCENTRATION]),
    refine_roles: |_| {},
};

/// A dose or a sample, in h, mg and L.
pub struct Event<T> {
    pub row: u64,
    pub subject: Rc<str>,
    pub value: T,
}

pub struct DosingData {
    /// There is at least one.
    pub samples: Vec<Event<Sample>>,
    pub doses: Vec<Event<Dose>>,
    /// Each subject's mean weight, in kg. It is empty if the table has no weights.
    pub weights: HashMap<Rc<str>, f64>,
    /// The weight at each row: the subject's latest so far, or else its first.
    row_weights: HashMap<u64, f64>,
    pub is_oral: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    Observation,
    Dose,
    Reset,
    ResetAndDose,
}

#[derive(Clone)]
struct EventRow<'a> {
    record: &'a Record,
    subject: Rc<str>,
    /// In h.
    time: f64,
    kind: RowKind,
    /// No dose lies between the last reset and this row.
    is_after_reset: bool,
}

impl EventRow<'_> {
    fn is_dose(&self) -> bool {
        matches!(self.kind, RowKind::Dose | RowKind::ResetAndDose)
    }

    fn is_reset(&self) -> bool {
        matches!(self.kind, RowKind::Reset | RowKind::ResetAndDose)
    }
}

struct DosingReader<'a> {
    reader: &'a TableReader<'a>,
    subject: Column,
    time: Column,
    concentration: Column,
    /// The number of omitted rows for each reason.
    omitted_counts: RefCell<BTreeMap<&'static str, usize>>,
}

fn group_by_subject<'r, 'a>(rows: &'r [EventRow<'a>]) -> impl Iterator<Item = &'r [EventRow<'a>]> {
    rows.chunk_by(|a, b| a.subject == b.subject)
}

impl DosingReader<'_> {
    /// As in NONMEM, a dot, an empty cell and an absent column all mean 0.
    fn parse_or_zero(&self, record: &Record, column: Option<Column>) -> f64 {
        let column = column.filter(|&column| !record.is_missing(column));
        column
            .and_then(|column| {
                self.reader
                    .review
                    .collect_error(self.reader.sheet.parse_number(record, column))
            })
            .unwrap_or(0.0)
    }

    /// Parses a duration into hours. It is a clock time such as `24:00`, or a number of units of `hours_per_unit`.
    fn parse_duration(&self, record: &Record, column: Option<Column>, hours_per_unit: f64) -> f64 {
        let clock_time = column.and_then(|column| split_clock_time(record.text(column)));
        round_conversion_error(clock_time.map_or_else(
            || self.parse_or_zero(record, column) * hours_per_unit,
            |(_, hours)| hours,
        ))
    }

    /// Returns `is_omitted`, and counts the row under `reason` if it is true.
    fn omit_if(&self, is_omitted: bool, reason: &'static str) -> bool {
        if is_omitted {
            *self.omitted_counts.borrow_mut().entry(reason).or_default() += 1;
        }
        is_omitted
    }

    /// Returns each subject's mean weight, and the weight at each row.
    fn read_weights(&self, rows: &[EventRow]) -> (HashMap<Rc<str>, f64>, HashMap<u64, f64>) {
        let (mut mean_weights, mut row_weights) = (HashMap::new(), HashMap::new());
        let (reader, Some(column)) = (self.reader, self.reader.use_column(&WEIGHT)) else {
            return (mean_weights, row_weights);
        };
        let (factor, mut has_changes) = (reader.read_weight_unit(column).factor, false);
        let parse_weight = |row: &EventRow| {
            if row.record.is_missing(column) {
                return None;
            }
            let weight = reader
                .review
                .collect_error(reader.sheet.parse_positive(row.record, column));
            Some(factor * weight.unwrap_or(1.0))
        };
        for rows in group_by_subject(rows) {
            let cells: Vec<Option<f64>> = rows.iter().map(parse_weight).collect();
            let weights: Vec<f64> = cells.iter().flatten().copied().collect();
            let Some(&first_weight) = weights.first() else {
                reader.reject_cell(
                    rows[0].record,
                    column,
                    "this subject has no weight on any row.",
                );
                continue;
            };
            has_changes |= weights.iter().any(|&weight| weight != first_weight);
            mean_weights.insert(
                rows[0].subject.clone(),
                round_conversion_error(crate::math::mean(&weights)),
            );
            let mut latest_weight = first_weight;
            for (row, cell) in rows.iter().zip(cells) {
                latest_weight = cell.unwrap_or(latest_weight);
                row_weights.insert(row.record.row, latest_weight);
            }
        }
        if has_changes {
            reader.review.add_note(
                "Some weights change with time, so the model uses each subject’s mean.".into(),
            );
        }
        (mean_weights, row_weights)
    }

    fn describe(&self, data: &DosingData) {
        let mut seen = HashSet::new();
        let first_samples: Vec<_> = data
            .samples
            .iter()
            .filter(|sample| seen.insert(&sample.subject))
            .collect();
        let omitted: Vec<String> = self
            .omitted_counts
            .take()
            .into_iter()
            .map(|(reason, count)| format!("{reason} ({count})"))
            .collect();
        let omitted = if omitted.is_empty() {
            String::new()
        } else {
            format!(" Left out: {}.", join_list(&omitted))
        };
        let route = if data.is_oral { "oral" } else { "intravenous" };
        self.reader.review.add_note(format!(
            "Subjects: {}. Route: {route}. Doses: {}.{omitted}",
            first_samples.len(),
            data.doses.len()
        ));
        self.reader.review.set_preview(first_samples.into_iter().filter_map(|sample| {
            let mut doses = data.doses.iter().filter(|dose| dose.subject == sample.subject);
            let (first_dose, further_count) = (doses.next()?.value, doses.count());
            let [amount, dose_time, level, sample_time] = [first_dose.amount, first_dose.time, sample.value.concentration, sample.value.time].map(|value| format_significant(value, 4));
            let weight = data.weights.get(&sample.subject).map_or(String::new(), |weight| format!(" ({} kg)", format_significant(*weight, 4)));
            let state = if let crate::model::kinetics::DoseContext::SteadyState(interval) = first_dose.past { format!(" at steady state every {interval} h") } else { String::new() };
            let further = if further_count > 0 { format!(", and {further_count} more") } else { String::new() };
            Some(format!("Subject {}{weight}: {amount} mg {route} at {dose_time} h{state}{further}; first sample {level} mg/L at {sample_time} h", truncate_text(&sample.subject)))
        }));
    }
}

pub fn read_dosing_data<'a>(reader: &'a TableReader<'a>) -> Result<DosingData> {
    let missing_error = || {
        let roles = [&SUBJECT, &TIME, &CONCENTRATION]
            .into_iter()
            .filter(|role| reader.table.find_column(role).is_none());
        let names: Vec<String> = roles
            .map(|role| format!("the {}", role.label.to_lowercase()))
            .collect();
        reader.create_missing_column_error(&names.join(", and which "))
    };
    let [subject, time, concentration] = reader
        .use_columns([&SUBJECT, &TIME, &CONCENTRATION])
        .ok_or_else(missing_error)?;
    let (sheet, dosing) = (
        reader.sheet,
        DosingReader {
            reader,
            subject,
            time,
            concentration,
            omitted_counts: RefCell::default(),
        },
    );
    if sheet
        .heading(concentration)
        .has_token("log ln lndv logdv ldv lnconc logconc")
    {
        reader.review.add_error(InputError::Other(format!(
            "{} holds logs. Give the concentrations themselves.",
            sheet.describe_column(concentration)
        )));
    }
    reader.consume_tokens(concentration, "plasma serum blood drug observed");
    let mut rows = dosing.read_subject_rows();
    let time_scale = dosing.read_times(&mut rows);
    let layout = dosing.classify_rows(&mut rows, time_scale);
    let rows = dosing.separate_occasions(rows, layout);
    let (weights, row_weights) = dosing.read_weights(&rows);
    let doses = dosing.read_doses(&rows, layout, time_scale)?;
    let samples = dosing.read_samples(&rows, &doses);
    let mut data = DosingData {
        samples,
        doses: doses.into_iter().map(|dose| dose.event).collect(),
        weights,
        row_weights,
        is_oral: false,
    };
    dosing.convert_units(&mut data, layout);
    reader.review.check_errors()?;
    data.is_oral = dosing.read_route(&rows, layout, &data);
    dosing.remove_samples_without_drug(&mut data);
    if data.samples.is_empty() {
        return Err(InputError::Other(
            "The table has no sample that follows a dose.".into(),
        ));
    }
    let sampled: HashSet<&Rc<str>> = data.samples.iter().map(|sample| &sample.subject).collect();
    data.doses.retain(|dose| {
        !dosing.omit_if(
            !sampled.contains(&dose.subject),
            "doses of subjects without a sample",
        )
    });
    data.weights.retain(|subject, _| sampled.contains(subject));

    reader.finish(&|column| {
        let is_constant_by_subject = || {
            group_by_subject(&rows).all(|rows| {
                rows.iter()
                    .all(|row| row.record.text(column) == rows[0].record.text(column))
            })
        };
        let first_token = sheet
            .heading(column)
            .tokens
            .first()
            .map_or("", String::as_str);
        is_listed(IRRELEVANT_WORDS, first_token)
            || is_listed("study stud studyid cohort group grp arm", first_token)
                && is_constant_by_subject()
    })?;
    dosing.describe(&data);
    Ok(data)
}
