//! The data of one arm or cohort, and the contrast between two arms.

use crate::text::format_significant;

/// Added to each cell of a two-by-two table that has an empty cell (Haldane and Anscombe).
const CONTINUITY_CORRECTION: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub enum Summary {
    Estimate {
        value: f64,
        standard_error: f64,
        sample_size: Option<f64>,
    },
    /// `derivation` describes how the count was computed, if the table did not give it.
    Responders {
        count: f64,
        sample_size: f64,
        derivation: Option<String>,
    },
    Events {
        count: f64,
        exposure: f64,
        derivation: Option<String>,
    },
}

impl Summary {
    /// Returns the estimate and its standard error, or the count and its denominator.
    pub fn to_pair(&self) -> [f64; 2] {
        match *self {
            Self::Estimate {
                value,
                standard_error,
                ..
            } => [value, standard_error],
            Self::Responders {
                count, sample_size, ..
            } => [count, sample_size],
            Self::Events {
                count, exposure, ..
            } => [count, exposure],
        }
    }

    pub(super) fn describe(&self) -> String {
        let [first, second] = self.to_pair();
        match self {
            Self::Estimate { .. } => format!(
                "{} with a standard error of {}",
                format_significant(first, 5),
                format_significant(second, 4)
            ),
            Self::Responders {
                derivation: Some(derivation),
                ..
            } => format!("{derivation} = {first} responders"),
            Self::Responders { .. } => format!("{first} of {second} patients"),
            Self::Events {
                derivation: Some(derivation),
                ..
            } => format!("{derivation} = {first} events"),
            Self::Events { .. } => format!(
                "{first} events in an exposure of {}",
                format_significant(second, 6)
            ),
        }
    }

    pub(super) fn contrast_title(&self) -> &'static str {
        match self {
            Self::Estimate { .. } => "Mean difference, treated minus control",
            Self::Responders { .. } => "Log odds ratio",
            Self::Events { .. } => "Log rate ratio",
        }
    }

    /// Computes the difference, log odds ratio or log rate ratio of this arm against `control`.
    pub(super) fn compute_contrast(&self, control: &Self) -> Self {
        let ([treated_value, treated_size], [control_value, control_size]) =
            (self.to_pair(), control.to_pair());
        fn correct<const N: usize>(cells: [f64; N]) -> [f64; N] {
            cells.map(|cell| {
                cell + if cells.contains(&0.0) {
                    CONTINUITY_CORRECTION
                } else {
                    0.0
                }
            })
        }
        let compute_error =
            |cells: &[f64]| cells.iter().map(|cell| cell.recip()).sum::<f64>().sqrt();
        let (value, standard_error) = match self {
            Self::Estimate { .. } => (
                treated_value - control_value,
                (treated_size.powi(2) + control_size.powi(2)).sqrt(),
            ),
            Self::Responders { .. } => {
                let cells @ [a, b, c, d] = correct([
                    treated_value,
                    treated_size - treated_value,
                    control_value,
                    control_size - control_value,
                ]);
                ((a * d / (b * c)).ln(), compute_error(&cells))
            }
            Self::Events { .. } => {
                let cells @ [treated_count, control_count] =
                    correct([treated_value, control_value]);
                (
                    (treated_count * control_size / (control_count * treated_size)).ln(),
                    compute_error(&cells),
                )
            }
        };
        Self::Estimate {
            value,
            standard_error,
            sample_size: None,
        }
    }
}
