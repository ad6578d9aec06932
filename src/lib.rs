//! The Borrowing Lab page, as plain data that builds and tests natively. `ui`, behind the `web`
//! feature, shows it. The statistics are the crate [`borrowing_lab`], and `docs/architecture.md` is
//! the map.

use borrowing_lab::{Error, Result, math, model, monitor};

pub mod chart;
pub mod export;
pub mod figures;
pub mod import;
pub mod intern;
pub mod jobs;
pub mod lessons;
pub mod markdown;
pub mod migrations;
pub mod panel;
pub mod scenario;
pub mod screens;
pub mod state;
pub mod text;
pub mod transfers;
#[cfg(feature = "web")]
pub mod ui;

pub mod content;
