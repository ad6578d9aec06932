//! Formats intervals for a forest plot's text columns.

use super::rows::to_array;
use crate::chart::plot::Ticks;
use crate::chart::scene::measure_text;
use crate::chart::{Axis, Span, TextColumn};
use crate::math::Interval;
use crate::panel::{Context, Quantity};
use crate::text::{compute_decimal_exponent, format_to_digits};

/// Formats intervals in the axis's units, with a precision that is constant during a drag.
pub(super) struct IntervalFormatter {
    pub(super) axis: Axis,
    pub(super) unit: f64,
    /// The intervals are Monte Carlo estimates, which support fewer digits.
    pub(super) is_sampled: bool,
}

impl IntervalFormatter {
    fn format_number(&self, value: f64) -> String {
        let ratio = |ratio: f64| {
            format_to_digits(
                ratio,
                ratio.max(1.0),
                if ratio < 0.1 {
                    2 - compute_decimal_exponent(ratio)
                } else {
                    3
                },
            )
        };
        match self.axis.ticks {
            Ticks::Ratios => ratio(value.clamp(-600.0, 600.0).exp()),
            Ticks::Percent => format_to_digits(100.0 * value, 100.0 * self.unit, 2),
            _ if self.axis.span.log && value < 1e-50 => "0".into(),
            _ if self.axis.span.log => format_to_digits(value, value, 3),
            _ => format_to_digits(value, self.unit, 2),
        }
    }

    pub(super) fn format_interval(&self, interval: Interval) -> String {
        // Only a narrow interval gets a third digit, so that most rows have the same precision.
        let widened = Interval {
            upper: interval.upper + 2.0 * (interval.upper - interval.lower),
            ..interval
        };
        let format_value = |value: f64| {
            if self.is_sampled && value >= 1e-50 {
                Quantity::sampled(value, widened).format()
            } else {
                self.format_number(value)
            }
        };
        let [lower, median, upper] = to_array(interval).map(format_value);
        format!(
            "{median}{} ({lower}, {upper})",
            if self.axis.ticks == Ticks::Percent {
                "%"
            } else {
                ""
            }
        )
    }

    pub(super) fn create_column(&self, context: &Context) -> TextColumn {
        let Span { low, high, .. } = self.axis.span;
        let low = if self.format_number(low).len() < self.format_number(high).len() {
            high
        } else {
            low
        };
        let widest = self.format_interval(Interval {
            median: low,
            lower: low,
            upper: high,
        });
        TextColumn::new((0.9 + measure_text(&widest, 0.85, false)).min(context.size_in_ems.0 / 3.0))
    }
}
