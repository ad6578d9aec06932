//! Parses dates and clock times.

use chrono::{NaiveDate, NaiveTime, Timelike};

/// Dates before this many days from 1970 come from reading a two-digit year as a full one.
const MIN_EPOCH_DAY: i32 = -50_000;

/// The order of the fields of a date.
#[derive(Clone, Copy)]
pub struct DateOrder {
    pub label: &'static str,
    /// The NONMEM data item that prescribes this order, if there is one.
    pub nonmem_item: &'static str,
    /// Two-digit years come first, because `%Y` would read 24 as the year 24.
    formats: &'static [&'static str],
    /// Reads a date without a year, after "-1970" is appended to it.
    yearless_format: &'static str,
}

pub const DATE_ORDERS: [DateOrder; 4] = [
    DateOrder {
        label: "month, day, year",
        nonmem_item: "",
        formats: &["%m-%d-%y", "%m-%d-%Y", "%B-%d-%Y"],
        yearless_format: "%m-%d-%Y",
    },
    DateOrder {
        label: "day, month, year",
        nonmem_item: "dat1",
        formats: &[
            "%d-%m-%y", "%d-%m-%Y", "%d-%B-%y", "%d-%B-%Y", "%d%B%y", "%d%B%Y",
        ],
        yearless_format: "%d-%m-%Y",
    },
    DateOrder {
        label: "year, month, day",
        nonmem_item: "dat2",
        formats: &["%y-%m-%d", "%Y-%m-%d"],
        yearless_format: "%m-%d-%Y",
    },
    DateOrder {
        label: "year, day, month",
        nonmem_item: "dat3",
        formats: &["%y-%d-%m", "%Y-%d-%m"],
        yearless_format: "%d-%m-%Y",
    },
];

/// Whether `text` is a day and a month without a year, such as `10/1`.
pub fn is_yearless_date(text: &str) -> bool {
    text.split(['/', '.', '-'])
        .filter(|field| field.parse::<u8>().is_ok())
        .count()
        == 2
        && text.len() <= 5
}

impl DateOrder {
    /// Parses a date, or a day's number as in "Day 3", into a count of days.
    pub fn parse_day(self, text: &str) -> Option<f64> {
        let text = text.to_lowercase().replace(", ", " ");
        if let Ok(day) = text.trim_start_matches("day").trim().parse::<i32>() {
            return Some(day.into());
        }
        let text = text.replace(['/', '.', ' '], "-");
        let date = if is_yearless_date(&text) {
            NaiveDate::parse_from_str(&(text + "-1970"), self.yearless_format).ok()
        } else {
            self.formats
                .iter()
                .find_map(|format| NaiveDate::parse_from_str(&text, format).ok())
        };
        Some(date?.to_epoch_days())
            .filter(|&day| day > MIN_EPOCH_DAY)
            .map(f64::from)
    }
}

/// Splits a cell such as `8:30`, `33:22` or `2024-03-01 08:30` into the text before the clock time
/// and the time in hours. As in NONMEM, the hours may exceed 23.
pub fn split_clock_time(text: &str) -> Option<(&str, f64)> {
    let (before_colon, after_colon) = text.split_once(':')?;
    let date = before_colon.trim_end_matches(|character: char| character.is_ascii_digit());
    let hours: u32 = before_colon[date.len()..].parse().ok()?;
    let clock = format!("{}:{after_colon}", hours % 24);
    let time = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"]
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(&clock, format).ok())?;
    let total_hours =
        f64::from(hours - hours % 24) + f64::from(time.num_seconds_from_midnight()) / 3600.0;
    Some((date.strip_suffix('T').unwrap_or(date).trim(), total_hours))
}
