//! The library's error type and argument validation.

use std::cell::Cell;

/// The reason a computation failed.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range.
    #[error("{name} is {value}, but must be {allowed}")]
    Argument {
        /// The argument's name.
        name: &'static str,
        /// The value that was passed.
        value: f64,
        /// A description of the valid range.
        allowed: &'static str,
    },
    /// Each argument is in range, but together they do not define a valid model.
    #[error("{0}")]
    Model(&'static str),
    /// A quadrature did not reach its tolerance.
    #[error("the integral over {0} did not converge")]
    NoConvergence(&'static str),
    /// The installed [`Monitor`](crate::monitor::Monitor) cancelled the computation.
    #[error("the computation was cancelled")]
    Cancelled,
}

/// A value, or the library's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(
    name: &'static str,
    value: f64,
    allowed: &'static str,
    is_allowed: bool,
) -> Result<f64> {
    if is_allowed {
        Ok(value)
    } else {
        Err(Error::Argument {
            name,
            value,
            allowed,
        })
    }
}

/// Squares of anything larger, and their products, would overflow.
const MAX_MAGNITUDE: f64 = 1e60;

pub(crate) fn require_finite(name: &'static str, value: f64) -> Result<f64> {
    require(
        name,
        value,
        "between -1e60 and 1e60",
        value.abs() <= MAX_MAGNITUDE,
    )
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<f64> {
    require(
        name,
        value,
        "between 1e-60 and 1e60",
        (1.0 / MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(&value),
    )
}

pub(crate) fn require_non_negative(name: &'static str, value: f64) -> Result<f64> {
    require(
        name,
        value,
        "between 0 and 1e60",
        (0.0..=MAX_MAGNITUDE).contains(&value),
    )
}

pub(crate) fn require_probability(name: &'static str, value: f64) -> Result<f64> {
    require(name, value, "between 0 and 1", (0.0..=1.0).contains(&value))
}

pub(crate) fn require_index(row: usize, count: usize) -> Result<usize> {
    require(
        "the row",
        row as f64,
        "below the number of rows",
        row < count,
    )
    .map(|_| row)
}

/// Stores the first error raised inside a closure that must return `f64`.
#[derive(Default)]
pub(crate) struct ErrorSlot(Cell<Option<Error>>);

impl ErrorSlot {
    pub fn catch(&self, result: Result<f64>) -> f64 {
        result.unwrap_or_else(|error| {
            self.0.set(self.0.get().or(Some(error)));
            0.0
        })
    }

    pub fn release<T>(&self, value: T) -> Result<T> {
        self.0.get().map_or(Ok(value), Err)
    }
}
