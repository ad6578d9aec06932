//! Input errors and their user-facing messages.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InputError {
    #[error("{name}: “{text}” {cause}. Use {allowed}.")]
    Value {
        name: String,
        text: String,
        cause: Cause,
        allowed: String,
    },
    #[error("There is no {kind} called “{name}”. Choose from: {allowed}.")]
    Unknown {
        kind: &'static str,
        name: String,
        allowed: String,
    },
    #[error("The link gives “{0}” more than once, but it takes one value. The first is used.")]
    Repeated(&'static str),
    #[error("The link’s columns differ in length: {0}. Give each the same number of values.")]
    Ragged(String),
    #[error("That is more than the limit of {0}.")]
    Limit(&'static str),
    #[error("Row {row}, column “{column}”: {cause}")]
    Cell {
        row: u64,
        column: String,
        cause: String,
    },
    #[error("{0}")]
    Other(String),
    #[error("{}", .0.iter().map(Self::to_string).collect::<Vec<_>>().join(" "))]
    Several(Vec<Self>),
    #[error("These settings have no answer: {0}.")]
    Model(#[from] crate::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("is not a number")]
    NotNumber,
    #[error(
        "could be read two ways, as a decimal or as thousands, so write it without the separator or with one more decimal"
    )]
    Ambiguous,
    #[error("is out of range")]
    OutOfRange,
    #[error("is not a whole number")]
    NotWhole,
    #[error("is not one of the choices")]
    NotChoice,
    #[error("is too long")]
    TooLong,
}
