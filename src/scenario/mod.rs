//! Parameter declarations, and the parsing and serialisation of their values in fields and links.

mod domain;
mod error;
mod key;
mod link;
pub mod number;
pub mod param;
mod rows;
pub mod slider;
mod values;

pub use error::{Cause, InputError};
pub use key::{Cell, Key, Names, Value};
pub use link::{decode, encode};
pub use param::Part;
pub use param::{Domain, Param};
pub use rows::{Columns, Rows};
pub use values::{Conflict, Scenario, ScenarioValues, Schema};
