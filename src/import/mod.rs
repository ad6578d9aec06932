//! Parsers from users' files to typed records. Nothing here depends on a screen.
//!
//! Text becomes a [`Sheet`] of records under a header. A [`TableFormat`] assigns a [`Role`] to each
//! column, which gives a [`Table`], and a [`TableReader`] turns that into the format's records.
//!
//! One rule applies to every format: the result is used at once only if the [`Review`] holds no
//! assumption. The reader records one for each token of a used column that it did not consume, for
//! each unused column that could alter the model, for each row that it dropped or merged on a
//! guess, and for each assumed unit or route that the values make doubtful.

mod calendar;
pub mod cohorts;
mod compound;
mod covariate;
mod delimited;
pub mod dosing;
pub mod exposure_response;
pub mod growth;
mod heading;
mod layout;
pub mod mixture;
mod precision;
mod reader;
mod review;
mod roles;
pub mod saved;
mod sheet;
pub mod subjects;
mod summary_rows;
mod units;

pub use delimited::Record;
pub use heading::Heading;
pub use reader::TableReader;
pub use review::{Answers, Question, Review};
pub use roles::{Role, Table, TableFormat};
pub use sheet::{Column, Sheet};

use crate::scenario::InputError;

pub const MAX_FILE_BYTES: usize = 4 << 20;
pub const FILE_TOO_LARGE: InputError = InputError::Limit("4 MB for a table");

/// Every format, from the most specific to the least.
pub static FORMATS: [&TableFormat; 5] = [
    &dosing::FORMAT,
    &growth::FORMAT,
    &cohorts::FORMAT,
    &exposure_response::FORMAT,
    &subjects::FORMAT,
];

type Result<T> = std::result::Result<T, InputError>;

/// One worksheet of a workbook, as tab-separated text.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Worksheet {
    pub name: String,
    pub text: String,
}
