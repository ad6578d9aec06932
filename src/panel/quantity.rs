//! A readout's value, and how it is shown.

use serde::{Deserialize, Serialize};

use std::rc::Rc;

use crate::math::Interval;
use crate::text::{format_exact, format_fixed, format_significant, format_to_digits};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Style {
    /// To the fourth significant digit of this unit, which is usually an SD.
    RelativeToUnit(f64),
    Probability,
    Percent,
    /// A percentage of patients, to three digits.
    Rate,
    /// A value that the user set.
    UserInput,
    GivenPercent,
    /// Mathematically finite, so an overflow is shown as "beyond range" and not as ∞.
    Positive,
    /// As `RelativeToUnit`, with two digits fewer, for use in a sentence.
    Rounded(f64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quantity {
    Number(f64, Style),
    /// The value is undefined, for this reason.
    Missing(#[serde(deserialize_with = "crate::intern::deserialize_str")] crate::intern::StaticStr),
    Text(Rc<str>),
}

impl Quantity {
    /// A value known to within about `unit`.
    pub fn with_unit(value: f64, unit: f64) -> Self {
        Self::Number(
            value,
            if unit.is_normal() {
                Style::RelativeToUnit(unit)
            } else {
                Style::UserInput
            },
        )
    }

    /// To four significant digits.
    pub fn plain(value: f64) -> Self {
        Self::with_unit(value, value)
    }

    pub fn positive(value: f64) -> Self {
        Self::Number(value, Style::Positive)
    }

    /// A Monte Carlo estimate, to two digits of its interval's width or, if that is positive, of itself.
    pub fn sampled(value: f64, interval: Interval) -> Self {
        let unit = (interval.upper - interval.lower).min(if interval.lower >= 0.0 {
            // 9.97 is shown as 10, not as 10.0.
            value / 0.995
        } else {
            f64::INFINITY
        });
        if unit.is_normal() {
            Self::Number(value, Style::Rounded(unit))
        } else {
            Self::positive(value)
        }
    }

    pub fn probability(value: f64) -> Self {
        Self::Number(value, Style::Probability)
    }

    pub fn percent(value: f64) -> Self {
        Self::Number(value, Style::Percent)
    }

    pub fn rate(value: f64) -> Self {
        Self::Number(value, Style::Rate)
    }

    pub fn from_input(value: f64) -> Self {
        Self::Number(value, Style::UserInput)
    }

    pub fn from_text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(value, _) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// Applies a template's `:%` (percentage) or `:s` (short) modifier.
    pub fn apply_modifier(self, modifier: &str) -> Self {
        let Self::Number(value, style) = self else {
            return self;
        };
        let style = match (modifier, style) {
            ("%", Style::UserInput) => Style::GivenPercent,
            ("%", _) => Style::Percent,
            ("s", Style::RelativeToUnit(unit)) => Style::Rounded(unit),
            ("s", Style::UserInput)
                if format_significant(value, 3) != format_significant(value, 5) =>
            {
                Style::Rounded(value.abs())
            }
            ("s", Style::Probability) if value < 1.0 && value > 0.99 => style,
            ("s", Style::Probability) => Style::Rounded(value.min(0.5)),
            ("s", Style::Positive) if value.is_finite() => {
                Style::Rounded(if value < 1e3 { value.min(9.0) } else { value })
            }
            _ => style,
        };
        Self::Number(value, style)
    }

    /// Whether the two have the same text in the short format.
    pub fn has_same_text(self, other: Self) -> bool {
        self.apply_modifier("s").format() == other.apply_modifier("s").format()
    }

    /// The full precision, for the `value` attribute and for CSV.
    pub fn format_exact(&self) -> String {
        match self {
            Self::Number(value, _) => format_exact(*value),
            Self::Missing(_) => "none".into(),
            Self::Text(text) => text.to_string(),
        }
    }

    pub fn format(&self) -> String {
        let (value, style) = match self {
            Self::Number(value, style) => (*value, *style),
            Self::Missing(reason) => return (*reason).into(),
            Self::Text(text) => return text.to_string(),
        };
        let percent = 100.0 * value;
        match style {
            Style::Positive if value.is_infinite() => "beyond range".into(),
            _ if value.is_infinite() => "∞".into(),
            Style::Positive | Style::Rounded(0.0) if value == 0.0 => "0".into(),
            Style::RelativeToUnit(unit) => format_to_digits(value, unit, 4),
            Style::Rounded(unit) => format_to_digits(value, unit, 2),
            Style::Positive => format_to_digits(value, value, 4),
            Style::UserInput => format_significant(value, 5),
            Style::Rate if value == 0.0 || value == 1.0 => format_fixed(percent, 0) + "%",
            Style::Rate => {
                format_to_digits(
                    percent,
                    percent.abs().min(100.0 - percent).clamp(1e-12, 9.0),
                    2,
                ) + "%"
            }
            // A weight just under 1 must not be rounded to 100%.
            Style::GivenPercent => {
                format_significant(percent, if percent > 99.99 { 15 } else { 4 }) + "%"
            }
            Style::Probability if value > 0.0 && value < 5e-5 => "<0.0001".into(),
            Style::Probability if (0.99995..1.0).contains(&value) => ">0.9999".into(),
            Style::Probability => format_fixed(value, 4),
            Style::Percent if percent > 0.0 && percent < 0.05 => "<0.1%".into(),
            Style::Percent if (99.95..100.0).contains(&percent) => ">99.9%".into(),
            Style::Percent if percent.abs() >= 1e9 => format_significant(percent, 2) + "%",
            Style::Percent => {
                format_fixed(
                    percent,
                    usize::from(
                        percent != 0.0 && percent.abs() < 7.5 || percent > 92.5 && percent < 100.0,
                    ),
                ) + "%"
            }
        }
    }
}
