//! Reads the doses, with their infusions, additional doses and steady states.

use std::collections::{HashMap, HashSet};

use super::clock::TimeScale;
use super::roles::*;
use super::{
    DosingReader, Event, EventRow, MAX_DOSES, MAX_DOSES_DESCRIPTION, RowKind, group_by_subject,
};
use crate::import::units::{self, find_unit};
use crate::import::{Column, Record, Result};
use crate::model::kinetics::{Dose, DoseContext};
use crate::scenario::InputError;
use crate::text::round_conversion_error;

/// The largest relative difference between a stated infusion duration and amount / rate.
const DURATION_TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DoseLayout {
    DoseRows,
    /// Every row of a subject is a sample, and repeats its one dose at time 0.
    RepeatedAmount,
    Absent,
}

pub(super) struct ScheduledDose {
    /// The amount is in the file's unit.
    pub event: Event<Dose>,
    /// The index of its row, which orders it against a sample at the same time.
    pub row_index: usize,
    /// It follows from the ADDL of an earlier row.
    pub is_additional: bool,
}

/// A column of times or rates, with the factor that converts its unit of time to hours.
type TimedColumn = (Option<Column>, f64);

struct ScheduleColumns {
    rate: TimedColumn,
    duration: TimedColumn,
    interval: TimedColumn,
    additional_doses: Option<Column>,
    steady_state: Option<Column>,
    /// A dosing interval alone marks a dose at steady state.
    interval_implies_steady_state: bool,
}

impl DosingReader<'_> {
    /// Sets each row's kind, and removes the rows that are neither doses, resets nor observations.
    pub(super) fn classify_rows(
        &self,
        rows: &mut Vec<EventRow>,
        time_scale: TimeScale,
    ) -> DoseLayout {
        let reader = self.reader;
        let (amount, event_id, missing_flag) = (
            reader.use_column(&DOSE),
            reader.use_column(&EVENT_ID),
            reader.use_column(&MISSING_FLAG),
        );
        let get_amount = |row: &EventRow| self.parse_or_zero(row.record, amount);
        let is_constant = group_by_subject(rows).all(|rows| {
            rows.iter()
                .all(|row| get_amount(row) == get_amount(&rows[0]))
        });
        let is_repeated = is_constant
            && rows
                .iter()
                .any(|row| !row.record.is_missing(self.concentration));
        let has_amounts = rows.iter().any(|row| get_amount(row) != 0.0);
        let [steady_state, rate] =
            [&STEADY_STATE, &INFUSION_RATE].map(|role| reader.use_column(role));
        rows.retain_mut(|row| {
            if let Some(column) = steady_state && [steady_state, rate].iter().all(|&column| self.parse_or_zero(row.record, column) != 0.0) && get_amount(row) == 0.0 {
                reader.reject_cell(row.record, column, "an endless infusion needs an amount here. Give what runs in over a day, with an II of a day.");
            }
            row.kind = match self.parse_or_zero(row.record, event_id) {
                0.0 => RowKind::Observation,
                // rxode2 writes a bolus into compartment c as 100·c + 1.
                code if code > 0.0 && code < 10_000.0 && code % 100.0 == 1.0 => RowKind::Dose,
                2.0 => return !self.omit_if(true, "other events"),
                3.0 => RowKind::Reset,
                4.0 => RowKind::ResetAndDose,
                _ => {
                    reader.reject_cell(row.record, event_id.unwrap_or(self.time), "EVID must be 0 for a sample, 1 or 101 for a dose, 2, 3 or 4.");
                    return false;
                }
            };
            true
        });
        let has_dose_events = rows.iter().any(EventRow::is_dose);
        let Some(amount_column) =
            amount.filter(|_| has_amounts && (has_dose_events || !is_repeated))
        else {
            rows.retain(|row| !row.is_dose());
            for row in rows.iter().filter(|row| row.is_reset()) {
                reader.reject_cell(
                    row.record,
                    event_id.unwrap_or(self.time),
                    "a reset needs each dose on a row of its own, with an EVID of 1.",
                );
            }
            for row in rows.iter().filter(|row| row.time < 0.0 && !has_amounts) {
                reader.reject_cell(
                    row.record,
                    self.time,
                    "without doses in the table, a time cannot be below 0.",
                );
            }
            if time_scale.is_relative {
                reader.review.add_error(InputError::Other("With clock times or days, the table must say when each dose was given. Give each dose a row of its own.".into()));
            }
            return if has_amounts {
                DoseLayout::RepeatedAmount
            } else {
                DoseLayout::Absent
            };
        };
        let mut dosed_subjects = HashSet::new();
        for row in rows
            .iter_mut()
            .filter(|row| row.kind == RowKind::Observation && get_amount(row) != 0.0)
        {
            if has_dose_events {
                if !is_repeated {
                    reader.reject_cell(
                        row.record,
                        amount_column,
                        "this row has a dose, but its EVID is 0.",
                    );
                }
                continue;
            }
            let has_level = reader
                .sheet
                .parse_number(row.record, self.concentration)
                .is_ok_and(|level| level != 0.0)
                && self.parse_or_zero(row.record, missing_flag) == 0.0;
            let is_first_dose = dosed_subjects.insert(row.subject.clone()) && row.time == 0.0;
            if has_level && !self.omit_if(is_first_dose, "samples before any dose") {
                reader.reject_cell(row.record, amount_column, "this row has both a dose and a concentration. Give each dose a row of its own, at its own time.");
            }
            row.kind = RowKind::Dose;
        }
        DoseLayout::DoseRows
    }

    /// Finds the hours that one unit of dose takes at a rate of 1, if the heading states a unit.
    fn consume_rate_unit(&self, column: Column) -> Option<f64> {
        let (reader, tokens) = (self.reader, self.reader.get_unread_tokens(column));
        let dose_heading = reader
            .table
            .find_column(&DOSE)
            .map(|dose| &reader.sheet.heading(dose).tokens[..]);
        let dose_unit = units::find_unit_in_tokens(units::AMOUNT, dose_heading.unwrap_or_default())
            .map_or(units::AMOUNT[0], |(unit, _)| unit);
        let parse_split = |split: usize| {
            let amount = find_unit(units::AMOUNT, &tokens[..split].concat()).filter(|unit| {
                (unit.is_per_kg(), unit.is_molar()) == (dose_unit.is_per_kg(), dose_unit.is_molar())
            })?;
            Some(
                find_unit(units::TIME, &tokens[split..].concat())?.factor * dose_unit.factor
                    / amount.factor,
            )
        };
        (1..tokens.len())
            .find_map(parse_split)
            .inspect(|_| reader.consume_tokens_if(column, &|_| true))
    }

    /// Times are in the unit of the time column, and rates in that of the dose, unless a heading says otherwise.
    fn find_schedule_columns(&self, rows: &[EventRow], time_scale: TimeScale) -> ScheduleColumns {
        let reader = self.reader;
        let [duration, interval] = [&INFUSION_DURATION, &DOSING_INTERVAL].map(|role| {
            let column = reader.use_column(role);
            (
                column,
                column
                    .and_then(|column| reader.consume_stated_unit(column))
                    .map_or(time_scale.hours_per_unit, |unit| unit.factor),
            )
        });
        let [rate, additional_doses, steady_state] =
            [&INFUSION_RATE, &ADDITIONAL_DOSES, &STEADY_STATE].map(|role| reader.use_column(role));
        let has_interval = rows
            .iter()
            .any(|row| row.is_dose() && self.parse_duration(row.record, interval.0, 1.0) > 0.0);
        let unexplained_interval = interval
            .0
            .filter(|_| has_interval && additional_doses.is_none() && steady_state.is_none());
        let interval_implies_steady_state = unexplained_interval.is_some_and(|column| {
            let name = reader.sheet.describe_column(column);
            let doubt = format!("{name} gives a dosing interval, but there is no SS or ADDL. Are those doses at steady state, or is each a single dose?");
            reader.review.choose("interval", format!("A dose with a value of {name} is"), &["at steady state", "a single dose"], 0, Some(doubt)) == 0
        });
        let rate_factor = rate
            .and_then(|column| self.consume_rate_unit(column))
            .unwrap_or(time_scale.hours_per_unit);
        ScheduleColumns {
            rate: (rate, rate_factor),
            duration,
            interval,
            additional_doses,
            steady_state,
            interval_implies_steady_state,
        }
    }

    fn reject_optional_cell(&self, record: &Record, column: Option<Column>, cause: &str) {
        self.reader
            .reject_cell(record, column.unwrap_or(self.time), cause);
    }

    fn parse_infusion_duration(
        &self,
        record: &Record,
        columns: &ScheduleColumns,
        amount: f64,
    ) -> f64 {
        let (rate, stated) = (
            self.parse_or_zero(record, columns.rate.0),
            self.parse_duration(record, columns.duration.0, columns.duration.1),
        );
        let implied = round_conversion_error(amount / rate * columns.rate.1);
        if stated < 0.0 {
            self.reject_optional_cell(
                record,
                columns.duration.0,
                "an infusion cannot last less than 0.",
            );
        } else if rate < 0.0 && stated == 0.0 {
            self.reject_optional_cell(record, columns.rate.0, "a negative RATE asks for the infusion to be estimated, which is not done here. Give its rate or its length.");
        } else if rate > 0.0 && stated > 0.0 && (implied / stated - 1.0).abs() > DURATION_TOLERANCE
        {
            self.reject_optional_cell(
                record,
                columns.rate.0,
                "the rate and the length of this infusion do not give its amount.",
            );
        }
        if rate > 0.0 && stated == 0.0 {
            implied
        } else {
            stated
        }
        .max(0.0)
    }

    fn parse_initial_state(
        &self,
        row: &EventRow,
        columns: &ScheduleColumns,
        duration: f64,
        interval: f64,
    ) -> DoseContext {
        let flag = if columns.interval_implies_steady_state {
            f64::from(interval > 0.0)
        } else {
            self.parse_or_zero(row.record, columns.steady_state)
        };
        // SS = 3 differs from SS = 1 only in the initial values of NONMEM's solver.
        let cause = match flag {
            0.0 => {
                return if row.is_after_reset {
                    DoseContext::Washout
                } else {
                    DoseContext::Doses
                };
            }
            1.0 | 3.0 if interval <= 0.0 => "steady state needs the time between doses (II).",
            1.0 | 3.0 if interval < duration => {
                "at steady state, an infusion must end by the next dose."
            }
            1.0 | 3.0 => return DoseContext::SteadyState(interval),
            _ => {
                "SS must be 0, 1 or 3. For a steady state of several doses, write out the earlier ones with ADDL and II."
            }
        };
        self.reject_optional_cell(
            row.record,
            columns.steady_state.or(columns.interval.0),
            cause,
        );
        DoseContext::Doses
    }

    pub(super) fn read_doses(
        &self,
        rows: &[EventRow],
        layout: DoseLayout,
        time_scale: TimeScale,
    ) -> Result<Vec<ScheduledDose>> {
        let (review, amount_column, columns) = (
            self.reader.review,
            self.reader.use_column(&DOSE),
            self.find_schedule_columns(rows, time_scale),
        );
        let reason = "The table has no doses. Say which column holds them, or what single dose everyone had at time 0.";
        let common_amount = (layout == DoseLayout::Absent).then(|| {
            review
                .collect_error(review.ask_number("amount", "Everyone’s dose in mg", reason))
                .unwrap_or(1.0)
        });
        let mut doses = Vec::new();
        for (row_index, row) in rows.iter().enumerate().filter(|(_, row)| row.is_dose()) {
            let amount =
                common_amount.unwrap_or_else(|| self.parse_or_zero(row.record, amount_column));
            if amount < 0.0 {
                self.reject_optional_cell(row.record, amount_column, "a dose cannot be below 0.");
            }
            if self.omit_if(amount == 0.0, "doses of 0") {
                continue;
            }
            let (duration, interval) = (
                self.parse_infusion_duration(row.record, &columns, amount),
                self.parse_duration(row.record, columns.interval.0, columns.interval.1),
            );
            let mut additional_count = self.parse_or_zero(row.record, columns.additional_doses);
            if additional_count < 0.0
                || additional_count.fract() != 0.0
                || additional_count > 0.0 && interval <= 0.0
            {
                self.reject_optional_cell(row.record, columns.additional_doses, "additional doses need a whole number here, and a time between them (II) above 0.");
                additional_count = 0.0;
            }
            if doses.len() as f64 + additional_count >= MAX_DOSES as f64 {
                return Err(InputError::Limit(MAX_DOSES_DESCRIPTION));
            }
            let initial_state = self.parse_initial_state(row, &columns, duration, interval);
            doses.extend((0..=additional_count as u32).map(|index| {
                let time = round_conversion_error(row.time + f64::from(index) * interval);
                let value = Dose {
                    time,
                    amount,
                    duration,
                    past: if index == 0 {
                        initial_state
                    } else {
                        DoseContext::Doses
                    },
                };
                ScheduledDose {
                    event: Event {
                        row: row.record.row,
                        subject: row.subject.clone(),
                        value,
                    },
                    row_index,
                    is_additional: index > 0,
                }
            }));
        }
        self.remove_cancelled_doses(&mut doses, rows);
        let mut seen = HashSet::new();
        if let Some(dose) = doses.iter().find(|dose| {
            !seen.insert((
                &dose.event.subject,
                dose.event.value.time.to_bits(),
                dose.event.value.duration.to_bits(),
            ))
        }) {
            review.add_assumption(format!("Row {} gives a second dose at the same time as another. Should the two be added together? If it is a duplicate, remove it.", dose.event.row));
        }
        Ok(doses)
    }

    /// As in NONMEM, a reset or a steady state cancels the additional doses of every earlier row.
    fn remove_cancelled_doses(&self, doses: &mut Vec<ScheduledDose>, rows: &[EventRow]) {
        let mut next_resets = HashMap::new();
        doses.reverse();
        doses.retain(|dose| {
            let (next_reset, Dose { time, past, .. }) = (next_resets.entry(dose.event.subject.clone()).or_insert(f64::INFINITY), dose.event.value);
            let is_cancelled = dose.is_additional && time >= *next_reset;
            if past != DoseContext::Doses && std::mem::replace(next_reset, time) == time {
                self.reader.reject_cell(rows[dose.row_index].record, self.time, "a later row starts afresh at this same time. If that is another occasion, give it an EVID of 4.");
            }
            !self.omit_if(is_cancelled, "additional doses after a reset")
        });
        doses.reverse();
    }
}
