//! Converts times to hours: plain numbers, clock times, and times that restart each day.

use super::roles::DATE;
use super::{DosingReader, EventRow, group_by_subject};
use crate::import::calendar::{DATE_ORDERS, DateOrder, is_yearless_date, split_clock_time};
use crate::import::{Column, Record, Result, units};
use crate::math::sorted_by;
use crate::scenario::InputError;
use crate::text::round_conversion_error;

pub(super) const HOURS_PER_DAY: f64 = 24.0;
const MILLISECONDS_PER_HOUR: f64 = 3.6e6;
/// The day of the year of 28 February, counted from 0.
const END_OF_FEBRUARY: f64 = 58.0;

#[derive(Clone, Copy)]
pub(super) struct TimeScale {
    /// The size of the file's unit of time.
    pub hours_per_unit: f64,
    /// Times count from each subject's earliest row, because the file gives dates or clock times.
    pub is_relative: bool,
}

/// Returns a cell without its clock time.
fn get_date_text(record: &Record, column: Column) -> &str {
    split_clock_time(record.text(column)).map_or(record.text(column), |(date, _)| date)
}

impl DosingReader<'_> {
    /// Sets each row's time, and removes the rows whose time is an error.
    pub(super) fn read_times(&self, rows: &mut Vec<EventRow>) -> TimeScale {
        let (reader, sheet) = (self.reader, self.reader.sheet);
        let clock_times = || {
            rows.iter()
                .filter_map(|row| split_clock_time(row.record.text(self.time)))
        };
        let (is_clock, has_dates) = (
            clock_times().next().is_some(),
            clock_times().any(|(date, _)| !date.is_empty()),
        );
        if is_clock && sheet.heading(self.time).has_token("min mins minutes sec") {
            let name = sheet.describe_column(self.time);
            reader.review.add_error(InputError::Other(format!(
                "{name} has minutes and seconds. Give its times as plain numbers."
            )));
        }
        reader.consume_tokens(
            self.time,
            if is_clock {
                "hh mm ss h clock date"
            } else {
                "actual sample sampling"
            },
        );
        let hours_per_unit = if is_clock {
            1.0
        } else {
            self.read_time_unit(rows)
        };
        let parse_hours = |record: &Record| -> Result<f64> {
            if !is_clock {
                return Ok(round_conversion_error(
                    sheet.parse_number(record, self.time)? * hours_per_unit,
                ));
            }
            let error = || {
                sheet.create_value_error(record, self.time, "is not a time of day, such as 08:30.")
            };
            Ok(split_clock_time(record.text(self.time))
                .ok_or_else(error)?
                .1)
        };
        rows.retain_mut(|row| {
            reader
                .review
                .collect_error(parse_hours(row.record))
                .map(|hours| row.time = hours)
                .is_some()
        });

        let date_column = if has_dates {
            Some(self.time)
        } else {
            reader.use_column(&DATE)
        };
        let is_relative =
            is_clock || date_column.is_some_and(|column| self.restarts_each_day(rows, column));
        if is_relative {
            self.count_from_earliest_row(rows, date_column);
        }
        TimeScale {
            hours_per_unit,
            is_relative,
        }
    }

    /// Unstated, the unit is the hour. That is doubtful for times such as 15, 30, 60 and 240.
    fn read_time_unit(&self, rows: &[EventRow]) -> f64 {
        let times: Vec<f64> = rows
            .iter()
            .filter_map(|row| self.reader.sheet.parse_number(row.record, self.time).ok())
            .collect();
        let suggests_minutes = times.iter().all(|time| time % 5.0 == 0.0)
            && times
                .iter()
                .filter(|&&time| time >= 120.0 && time % 60.0 == 0.0)
                .count()
                * 4
                >= times.len();
        let doubt = suggests_minutes.then(|| {
            format!(
                "The values of {} look like minutes. Is its unit the minute or the hour?",
                self.reader.sheet.describe_column(self.time)
            )
        });
        self.reader
            .read_unit(
                "time",
                self.time,
                units::TIME[usize::from(suggests_minutes)],
                doubt,
            )
            .factor
    }

    fn count_from_earliest_row(&self, rows: &mut [EventRow], date_column: Option<Column>) {
        let reader = self.reader;
        if let Some(column) = date_column {
            let order = self.choose_date_order(rows, column);
            for row in rows.iter_mut() {
                let error = || {
                    reader.sheet.create_value_error(
                        row.record,
                        column,
                        "gives no date, such as 2024-03-21.",
                    )
                };
                row.time += HOURS_PER_DAY
                    * reader
                        .review
                        .collect_error(
                            order
                                .parse_day(get_date_text(row.record, column))
                                .ok_or_else(error),
                        )
                        .unwrap_or(0.0);
            }
            let is_after_february =
                |row: &EventRow| row.time >= HOURS_PER_DAY * (END_OF_FEBRUARY + 1.0);
            let crosses_february = |pair: &[EventRow]| {
                pair[0].subject == pair[1].subject
                    && is_after_february(&pair[0]) != is_after_february(&pair[1])
            };
            if rows.windows(2).any(|pair| {
                is_yearless_date(get_date_text(pair[0].record, column)) && crosses_february(pair)
            }) {
                reader.review.add_assumption("The dates have no year. They are read as days of one year that is not a leap year.".into());
            }
        }
        for rows in rows.chunk_by_mut(|a, b| a.subject == b.subject) {
            for pair in rows
                .windows(2)
                .filter(|pair| date_column.is_none() && pair[1].time < pair[0].time)
            {
                reader.reject_cell(pair[1].record, self.time, "the clock goes back here, so its day is unclear. Add a column of dates, or of days.");
            }
            let earliest = rows
                .iter()
                .map(|row| row.time)
                .fold(f64::INFINITY, f64::min);
            // Rounds to the millisecond, because the large count of hours has lost digits.
            rows.iter_mut().for_each(|row| {
                row.time = round_conversion_error(
                    (MILLISECONDS_PER_HOUR * (row.time - earliest)).round() / MILLISECONDS_PER_HOUR,
                )
            });
        }
        reader
            .review
            .add_note("Time is counted in h from each subject’s earliest row.".into());
    }

    /// Selects the order that NONMEM prescribes for the heading, or else one that parses the most
    /// dates. If several do and they disagree, the user is asked.
    fn choose_date_order(&self, rows: &[EventRow], column: Column) -> DateOrder {
        let sheet = self.reader.sheet;
        if let Some(order) = DATE_ORDERS.into_iter().find(|order| {
            !order.nonmem_item.is_empty() && order.nonmem_item == sheet.heading(column).name
        }) {
            return order;
        }
        let parse_all = |order: DateOrder| {
            (
                order,
                rows.iter()
                    .map(|row| order.parse_day(get_date_text(row.record, column)))
                    .collect::<Vec<_>>(),
            )
        };
        // Only NONMEM's DAT3 puts the day between the year and the month.
        let mut candidates: Vec<_> = DATE_ORDERS[..3].iter().copied().map(parse_all).collect();
        let best_count = candidates
            .iter()
            .map(|(_, days)| days.iter().flatten().count())
            .max();
        candidates.retain(|(_, days)| Some(days.iter().flatten().count()) == best_count);
        if candidates.iter().all(|(_, days)| *days == candidates[0].1) {
            return candidates[0].0;
        }
        // The guess is the order under which consecutive rows lie closest together.
        let total_distance = |days: &[Option<f64>]| {
            days.windows(2)
                .filter_map(|pair| Some((pair[1]? - pair[0]?).abs()))
                .sum::<f64>()
        };
        let guess = crate::math::argsort(
            &candidates
                .iter()
                .map(|(_, days)| total_distance(days))
                .collect::<Vec<_>>(),
        )[0];
        let (name, options) = (
            sheet.describe_column(column),
            candidates
                .iter()
                .map(|(order, _)| order.label)
                .collect::<Vec<_>>(),
        );
        let doubt = format!(
            "The dates in {name} can be read in more than one way. In what order are day, month and year?"
        );
        candidates[self.reader.review.choose(
            "dates",
            format!("Order of the dates in {name}"),
            &options,
            guess,
            Some(doubt),
        )]
        .0
    }

    /// Whether plain times restart on each date. The user is asked unless they clearly do not.
    fn restarts_each_day(&self, rows: &[EventRow], column: Column) -> bool {
        let dated: Vec<EventRow> = rows
            .iter()
            .filter(|row| !row.record.is_missing(column))
            .cloned()
            .collect();
        let list_dates = |rows: &[EventRow<'_>]| {
            sorted_by(&rows.iter().collect::<Vec<_>>(), |row| row.time)
                .into_iter()
                .map(|row| (get_date_text(row.record, column).to_string(), row.time))
                .collect::<Vec<_>>()
        };
        let subjects: Vec<Vec<(String, f64)>> = group_by_subject(&dated).map(list_dates).collect();
        let date_changes = || {
            subjects
                .iter()
                .flat_map(|dates| dates.windows(2))
                .filter(|pair| pair[0].0 != pair[1].0)
        };
        if date_changes().next().is_none() {
            return false;
        }
        let keeps_pace = |order: &DateOrder| {
            date_changes().all(|pair| {
                let whole_days = order
                    .parse_day(&pair[1].0)
                    .zip(order.parse_day(&pair[0].0))
                    .map(|(later, earlier)| later - earlier - 1.0);
                whole_days.is_some_and(|days| {
                    days >= 0.0 && pair[1].1 - pair[0].1 >= HOURS_PER_DAY * days
                })
            })
        };
        let is_continuous =
            dated.iter().any(|row| row.time >= HOURS_PER_DAY) && DATE_ORDERS.iter().any(keeps_pace);
        let [time, dates] =
            [self.time, column].map(|column| self.reader.sheet.describe_column(column));
        let doubt = (!is_continuous).then(|| {
            format!("Does {time} run on through the days in {dates}, or start again each day?")
        });
        self.reader.review.choose(
            "days",
            format!("The time in {time}"),
            &["runs on", "restarts each day"],
            (!is_continuous).into(),
            doubt,
        ) == 1
    }
}
