//! Figures as plain data, their layout, and the renderer. This module has no statistical logic.
//!
//! A [`Plot`] holds marks in data units. [`layout::arrange`] turns plots into a [`Scene`] of
//! clipped shapes in pixels, with labels that avoid each other. [`paint`] draws a scene through
//! plotters, on a canvas or as SVG.

mod clip;
pub mod curve_sampling;
mod labels;
pub mod layout;
pub mod paint;
pub mod plot;
pub mod scene;
mod scene_builder;
pub mod span;
pub mod style;
mod surface;
mod symbols;
mod ticks;
pub mod transition;

pub use plot::{Axis, Handle, Mark, Plot, Side, TextColumn};
pub use scene::Scene;
pub use span::Span;
pub use style::{MarkStyle, Theme};
pub use surface::Surface;

/// (x, y), in data units or in pixels.
pub type Point = (f64, f64);
