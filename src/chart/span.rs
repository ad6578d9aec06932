//! The range of an axis.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub low: f64,
    pub high: f64,
    pub log: bool,
}

/// The largest magnitude of a span's bounds, which keeps later arithmetic finite.
const MAX_COORDINATE: f64 = 1e100;

/// Unlike [`f64::clamp`], this maps NaN to `low`.
fn clamp(value: f64, low: f64, high: f64) -> f64 {
    value.max(low).min(high)
}

impl Span {
    /// A linear span, widened if its width is too small for floating-point resolution.
    pub fn new(low: f64, high: f64) -> Self {
        let (low, high) = (
            clamp(low, -MAX_COORDINATE, MAX_COORDINATE),
            clamp(high, -MAX_COORDINATE, MAX_COORDINATE),
        );
        let min_width = 1e-13 * low.abs().max(high.abs()).max(1e-30);
        let padding = if high - low >= min_width {
            0.0
        } else if high > low {
            min_width
        } else {
            (0.1 * low.abs()).max(if low == 0.0 { 1.0 } else { min_width })
        };
        Self {
            low: low - padding,
            high: high.max(low) + padding,
            log: false,
        }
    }

    pub fn log(low: f64, high: f64) -> Self {
        let low = clamp(low, 1.0 / MAX_COORDINATE, MAX_COORDINATE);
        Self {
            low,
            high: high.min(MAX_COORDINATE).max(3.0 * low),
            log: true,
        }
    }

    /// The smallest span that contains every finite value.
    pub fn from_values(values: &[f64]) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        Self::new(
            finite().reduce(f64::min).unwrap_or(0.0),
            finite().reduce(f64::max).unwrap_or(1.0),
        )
    }

    /// From zero to 15% above the largest finite value.
    pub fn from_zero_to_max(values: &[f64]) -> Self {
        let max_value = values
            .iter()
            .copied()
            .filter(|value| value.is_finite())
            .fold(0.0, f64::max);
        Self::new(
            0.0,
            if max_value > 0.0 {
                1.15 * max_value
            } else {
                1.0
            },
        )
    }

    /// Wider by `fraction` of the width on each side.
    pub fn padded(self, fraction: f64) -> Self {
        Self {
            low: self.at(-fraction),
            high: self.at(1.0 + fraction),
            ..self
        }
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// The value at `fraction` of the span, where 0 is `low` and 1 is `high`.
    pub fn at(self, fraction: f64) -> f64 {
        if self.log {
            self.low * (self.high / self.low).powf(fraction)
        } else {
            self.low + fraction * self.width()
        }
    }

    /// The inverse of [`Self::at`], kept finite.
    pub fn fraction(self, value: f64) -> f64 {
        let fraction = if self.log {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / self.width()
        };
        clamp(fraction, -1e6, 1e6)
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// `count` + 1 evenly spaced values, including both bounds.
    pub fn list_even_values(self, count: usize) -> Vec<f64> {
        (0..=count)
            .map(|step| self.at(step as f64 / count as f64))
            .collect()
    }
}
