//! Reads the samples: their analyte, their order against a simultaneous dose, and their censoring.

use std::collections::HashMap;

use super::doses::ScheduledDose;
use super::roles::*;
use super::{DosingData, DosingReader, Event, EventRow, RowKind};
use crate::import::heading::{is_listed, quote};
use crate::import::{Column, Record, Role};
use crate::model::kinetics::{Dose, DoseContext, Sample};
use crate::scenario::number;
use crate::text::{join_list, truncate_text};

const MAX_LISTED_VALUES: usize = 100;
/// A level before any dose suggests an unrecorded dose if it exceeds this fraction of the subject's highest.
const MAX_PREDOSE_FRACTION: f64 = 0.1;

/// Returns the value of a column such as CMT, or `None` for a dot or 0, which mean the default.
pub(super) fn parse_code(record: &Record, column: Column) -> Option<String> {
    let text = record.text(column);
    let code =
        number::parse_decimal(text).map_or_else(|_| text.to_lowercase(), |code| code.to_string());
    (!record.is_missing(column) && code != "0").then_some(code)
}

impl DosingReader<'_> {
    /// Keeps the rows of one analyte or compartment. If there are several, the user chooses.
    fn select_observation_type(&self, rows: &mut Vec<(usize, &EventRow)>, role: &Role, key: &str) {
        let Some(column) = self.reader.use_column(role) else {
            return;
        };
        let get_code = |row: &EventRow| {
            parse_code(row.record, column).or_else(|| {
                (role == &ANALYTE && !row.record.is_missing(column)).then(|| "0".into())
            })
        };
        let mut codes: Vec<String> = Vec::new();
        for code in rows.iter().filter_map(|(_, row)| get_code(row)) {
            if codes.len() < MAX_LISTED_VALUES && !codes.contains(&code) {
                codes.push(code);
            }
        }
        if codes.len() < 2 {
            return;
        }
        let name = self.reader.sheet.describe_column(column);
        let doubt = format!(
            "The samples have several values of {name}: {}. Which one is the drug in plasma?",
            join_list(
                &codes
                    .iter()
                    .map(|code| truncate_text(code))
                    .collect::<Vec<_>>()
            )
        );
        let index = self.reader.review.choose(
            key,
            format!("Value of {name} to fit"),
            &codes.iter().map(String::as_str).collect::<Vec<_>>(),
            0,
            Some(doubt),
        );
        rows.retain(|(_, row)| {
            !self.omit_if(
                get_code(row).is_some_and(|code| code != codes[index]),
                "samples of another kind",
            )
        });
    }

    fn is_marked_blq(&self, record: &Record, flag_column: Option<Column>) -> bool {
        let is_flagged = flag_column.is_some_and(|column| match parse_code(record, column) {
            Some(flag) if is_listed("1 y yes true blq bql", &flag) => true,
            Some(flag) if !is_listed("n no false", &flag) => {
                self.reader.reject_cell(record, column, "this must be 1 for a sample below the limit, or else 0. Other censoring is not modelled.");
                false
            }
            _ => false,
        });
        let level = record.text(self.concentration).to_lowercase();
        is_flagged || level.starts_with('<') || is_listed("blq bql bloq blloq", &level)
    }

    /// Returns the factor from the unit of the LLOQ column to that of the concentrations.
    fn read_limit_factor(&self, column: Column) -> f64 {
        let (reader, Some(unit)) = (self.reader, self.reader.consume_stated_unit(column)) else {
            return 1.0;
        };
        match crate::import::units::find_unit_in_tokens(
            CONCENTRATION.units,
            &reader.sheet.heading(self.concentration).tokens,
        ) {
            Some((level_unit, _)) if level_unit.is_molar() == unit.is_molar() => {
                unit.factor / level_unit.factor
            }
            _ => {
                reader.review.add_assumption(format!(
                    "Is {} in the same unit as the concentrations?",
                    reader.sheet.describe_column(column)
                ));
                1.0
            }
        }
    }

    /// Returns the samples in the file's unit. Those that precede every dose have a negative time or
    /// no drug, and [`Self::remove_samples_without_drug`] removes them.
    pub(super) fn read_samples(
        &self,
        rows: &[EventRow],
        doses: &[ScheduledDose],
    ) -> Vec<Event<Sample>> {
        let (reader, sheet, review) = (self.reader, self.reader.sheet, self.reader.review);
        let [missing_flag, blq_flag, limit_column] =
            [&MISSING_FLAG, &BLQ_FLAG, &QUANTIFICATION_LIMIT].map(|role| reader.use_column(role));
        let limit_factor = limit_column.map_or(1.0, |column| self.read_limit_factor(column));
        let mut observations: Vec<(usize, &EventRow)> = rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.kind == RowKind::Observation)
            .collect();
        observations.retain(|(_, row)| {
            let is_blq = self.is_marked_blq(row.record, blq_flag);
            let is_missing = self.parse_or_zero(row.record, missing_flag) != 0.0
                || row.record.is_missing(self.concentration) && !is_blq;
            !self.omit_if(
                is_missing,
                if is_blq {
                    "samples below the limit that MDV excludes"
                } else {
                    "rows without a concentration"
                },
            )
        });
        self.select_observation_type(&mut observations, &ANALYTE, "analyte");
        self.select_observation_type(&mut observations, &COMPARTMENT, "compartment");

        let (mut first_doses, mut doses_by_time) = (HashMap::<&str, Dose>::new(), HashMap::new());
        for dose @ ScheduledDose {
            event: Event { subject, value, .. },
            ..
        } in doses
        {
            first_doses
                .entry(subject)
                .and_modify(|first| {
                    if value.time < first.time {
                        *first = *value
                    }
                })
                .or_insert(*value);
            doses_by_time
                .entry((&**subject, value.time.to_bits()))
                .or_insert(dose);
        }
        let mut asked_limit = None;
        let read_sample = |(
            row_index,
            &EventRow {
                record,
                ref subject,
                time,
                is_after_reset,
                ..
            },
        ): (usize, &EventRow)| {
            let simultaneous = doses_by_time.get(&(&**subject, time.to_bits()));
            // As in NONMEM, a sample precedes an additional dose at the same time.
            let is_trough =
                simultaneous.is_some_and(|dose| dose.is_additional || row_index < dose.row_index);
            let is_below = self.is_marked_blq(record, blq_flag)
                || review.collect_error(sheet.parse_number(record, self.concentration))? == 0.0;
            let first_dose = first_doses.get(&**subject);
            let starts_empty = |dose: &Dose| {
                dose.time == time
                    && (dose.past == DoseContext::Washout
                        || dose.past == DoseContext::Doses && Some(dose) == first_dose)
            };
            let is_predose = is_after_reset
                || first_dose.is_none_or(|dose| time < dose.time)
                || simultaneous.is_some_and(|dose| starts_empty(&dose.event.value));
            // Nothing follows from a level of 0 before a dose, so it needs no limit.
            if self.omit_if(
                is_after_reset || is_predose && is_below,
                "samples before any dose",
            ) {
                return None;
            }
            let concentration = if is_below {
                let cell = record.text(self.concentration);
                let in_cell = sheet
                    .parse_number(record, self.concentration)
                    .ok()
                    .or_else(|| {
                        number::parse(cell.strip_prefix('<')?.trim_start_matches('=')).ok()
                    });
                let stated = [
                    Some(limit_factor * self.parse_or_zero(record, limit_column)),
                    in_cell,
                ]
                .into_iter()
                .flatten()
                .find(|&limit| limit > 0.0);
                stated.or_else(|| {
                    *asked_limit.get_or_insert_with(|| {
                        let reason = sheet.create_value_error(record, self.concentration, "is no concentration above 0. If such samples are below the assay’s limit, say what that is.");
                        review.collect_error(review.ask_number("limit", "Assay’s limit, in the file’s unit", &reason.to_string()))
                    })
                })?
            } else {
                review.collect_error(sheet.parse_positive(record, self.concentration))?
            };
            Some(Event {
                row: record.row,
                subject: subject.clone(),
                value: Sample {
                    time,
                    concentration,
                    is_below,
                    is_trough,
                },
            })
        };
        observations.into_iter().filter_map(read_sample).collect()
    }

    /// Removes the samples that no dose can have reached. A high one among them is an assumption.
    pub(super) fn remove_samples_without_drug(&self, data: &mut DosingData) {
        let mut flags = Vec::new();
        for subject in data.create_subjects(1.0) {
            let highest = subject
                .samples()
                .iter()
                .map(|sample| sample.concentration)
                .fold(0.0, f64::max);
            let flag = |(index, sample): (usize, &Sample)| {
                (
                    subject.has_drug(index, data.is_oral),
                    sample.concentration > MAX_PREDOSE_FRACTION * highest,
                )
            };
            flags.extend(subject.samples().iter().enumerate().map(flag));
        }
        if let Some((sample, _)) = data
            .samples
            .iter()
            .zip(&flags)
            .find(|(_, flag)| **flag == (false, true))
        {
            let (row, name) = (sample.row, quote(&sample.subject));
            self.reader.review.add_assumption(format!("Row {row} has a measurable concentration before any dose can have reached subject {name}. Such rows are left out. Is an earlier dose missing?"));
        }
        let mut flags = flags.into_iter();
        data.samples.retain(|_| {
            !self.omit_if(
                flags.next().is_some_and(|(has_drug, _)| !has_drug),
                "samples before any dose",
            )
        });
    }
}
