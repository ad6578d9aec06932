//! Figures that more than one panel draws.

pub mod conflict;
pub mod contours;
pub mod curves;
pub mod density;
pub mod dot_stack;
pub mod forest;
pub mod hierarchy;
mod interval_formatter;
pub mod rejection_sampling;
pub mod residuals;
pub mod rows;
pub mod spread;
pub mod tipping;
