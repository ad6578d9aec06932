//! Tick positions and labels.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::Span;
use super::plot::{Axis, Ticks};
use crate::text::{compute_decimal_exponent, format_fixed, format_significant, format_to_digits};

/// At most `max_count` round values within a linear span.
fn list_round_values(span: Span, max_count: usize) -> Vec<f64> {
    // plotters fails on a span that is tiny or far from zero, so the span is shifted and rescaled
    // first.
    let unit = 10f64.powi(compute_decimal_exponent(span.width()) + 1);
    let origin = (span.low / unit).floor();
    let normalised = RangedCoordf64::from(
        100.0 * (span.low / unit - origin)..100.0 * (span.high / unit - origin),
    );
    normalised
        .key_points(max_count.max(2))
        .into_iter()
        .map(|value| (value / 100.0 + origin) * unit)
        .collect()
}

/// At most `max_count` round values from `low` to `high`, both positive, for a log scale.
fn list_round_ratios(low: f64, high: f64, max_count: usize) -> Vec<f64> {
    if high < 4.0 * low {
        return list_round_values(Span::new(low, high), max_count);
    }
    let (min_exponent, max_exponent) = (
        compute_decimal_exponent(low),
        compute_decimal_exponent(high),
    );
    let list_candidates = |mantissas: &[f64], stride: i32| -> Vec<f64> {
        let decades = (min_exponent..=max_exponent).filter(|power| power % stride == 0);
        let values = decades.flat_map(|power| {
            mantissas
                .iter()
                .map(move |mantissa| mantissa * 10f64.powi(power))
        });
        values
            .filter(|value| (low * 0.999_999..=high * 1.000_001).contains(value))
            .collect()
    };
    let mantissas: [&[f64]; 3] = [
        &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
        &[1.0, 2.0, 5.0],
        &[1.0, 3.0],
    ];
    let finest = mantissas
        .into_iter()
        .map(|mantissas| list_candidates(mantissas, 1))
        .find(|values| values.len() <= max_count);
    finest.unwrap_or_else(|| {
        list_candidates(
            &[1.0],
            (max_exponent - min_exponent - 1).max(0) / max_count.max(1) as i32 + 1,
        )
    })
}

/// The first row of ticks, as (position, text).
pub fn create_main_ticks(axis: &Axis, max_count: usize) -> Vec<(f64, String)> {
    let span = axis.span;
    match &axis.ticks {
        Ticks::None => Vec::new(),
        Ticks::Rows(names) => names
            .iter()
            .enumerate()
            .map(|(row, name)| (-(row as f64), name.clone()))
            .collect(),
        _ if span.log => list_round_ratios(span.low, span.high, max_count)
            .into_iter()
            .map(|value| (value, format_significant(value, 3)))
            .collect(),
        ticks => {
            let mut values = list_round_values(span, max_count);
            values
                .retain(|value| *ticks != Ticks::Integers || (value - value.round()).abs() < 1e-9);
            let step = if let [first, second, ..] = values[..] {
                1.01 * (second - first)
            } else {
                0.1 * span.width()
            };
            let format_tick = |value: f64| match ticks {
                Ticks::Percent => {
                    format_fixed(
                        100.0 * value,
                        (-compute_decimal_exponent(100.0 * step)).max(0) as usize,
                    ) + "%"
                }
                Ticks::Integers => format_fixed(value, 0),
                _ if value.abs() < 0.01 * step => "0".into(),
                _ => format_to_digits(value, step, 1),
            };
            values
                .into_iter()
                .filter(|&value| span.padded(1e-6).contains(value))
                .map(|value| (value, format_tick(value)))
                .collect()
        }
    }
}

/// Ticks for exp(value), placed on the values' own scale.
pub fn create_ratio_ticks(span: Span, max_count: usize) -> Vec<(f64, String)> {
    let ratio = |value: f64| value.clamp(-600.0, 600.0).exp();
    let digits = (2 - compute_decimal_exponent(span.width())).max(3);
    let ticks = list_round_ratios(ratio(span.low), ratio(span.high), max_count)
        .into_iter()
        .filter(|&ratio| ratio > 0.0);
    ticks
        .map(|ratio| (ratio.ln(), format_significant(ratio, digits)))
        .filter(|tick| span.contains(tick.0))
        .collect()
}
