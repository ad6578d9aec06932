//! A numeric parameter's valid values and slider scale.

use super::error::Cause;
use super::number;

/// The scale and range of a numeric parameter's slider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SliderScale {
    None,
    /// Linear, across the range of the data.
    Location,
    /// Logarithmic, up to this multiple of the data's range.
    Scale(f64),
    /// Logarithmic, for a precision (1 / SD²).
    Precision,
    Linear(f64, f64),
    Log(f64, f64),
}

/// The valid values of a numeric parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Domain {
    pub min: f64,
    pub max: f64,
    /// Zero is allowed although it is below `min`.
    pub or_zero: bool,
    pub is_integer: bool,
    /// The value is a proportion under some other settings, and may be entered as a percentage.
    pub or_percent: bool,
    pub slider_scale: SliderScale,
}

impl Domain {
    pub const LOCATION: Self = Self::between(-1e6, 1e6).with_slider(SliderScale::Location);
    pub const SD: Self = Self::between(1e-6, 1e6).with_slider(SliderScale::Scale(1.5));
    pub const SD_OR_ZERO: Self = Self::SD.or_zero();
    pub const PRECISION: Self = Self::between(1e-12, 1e12).with_slider(SliderScale::Precision);
    pub const PROBABILITY: Self = Self::between(0.0, 1.0);

    pub const fn between(min: f64, max: f64) -> Self {
        Self {
            min,
            max,
            or_zero: false,
            is_integer: false,
            or_percent: false,
            slider_scale: SliderScale::Linear(min, max),
        }
    }

    /// Accepts 1e-6 to 1e6, with a log-scale slider from `low` to `high`.
    pub const fn positive(low: f64, high: f64) -> Self {
        Self::SD.with_slider(SliderScale::Log(low, high))
    }

    pub const fn log(min: f64, max: f64) -> Self {
        Self::between(min, max).with_slider(SliderScale::Log(min, max))
    }

    pub const fn integer_range(min: f64, max: f64) -> Self {
        Self {
            is_integer: true,
            ..Self::between(min, max)
        }
    }

    pub const fn or_zero(self) -> Self {
        Self {
            or_zero: true,
            ..self
        }
    }

    pub const fn or_percent(self) -> Self {
        Self {
            or_percent: true,
            ..self
        }
    }

    pub const fn with_slider(self, slider_scale: SliderScale) -> Self {
        Self {
            slider_scale,
            ..self
        }
    }

    /// Parses and validates user input. A probability may be given as a percentage.
    pub fn parse(&self, text: &str) -> Result<f64, Cause> {
        match text
            .trim()
            .strip_suffix('%')
            .filter(|_| self.or_percent || self.min >= 0.0 && self.max <= 1.0)
        {
            // Scaling by an exponent in the text keeps 7% from becoming 0.07000000000000001.
            Some(percent) => {
                number::parse(percent).and_then(|value| number::parse(&format!("{value}e-2")))
            }
            None => number::parse(text),
        }
        .and_then(|value| self.validate(value))
    }

    pub fn validate(&self, value: f64) -> Result<f64, Cause> {
        if !((self.min..=self.max).contains(&value) || self.or_zero && value == 0.0) {
            Err(Cause::OutOfRange)
        } else if self.is_integer && value.fract() != 0.0 {
            Err(Cause::NotWhole)
        } else {
            Ok(value)
        }
    }

    /// The valid value nearest to `value`.
    pub fn clamp(&self, value: f64) -> f64 {
        if self.or_zero && value <= 0.0 {
            0.0
        } else {
            if self.is_integer {
                value.round()
            } else {
                value
            }
            .max(self.min)
            .min(self.max)
        }
    }
}
