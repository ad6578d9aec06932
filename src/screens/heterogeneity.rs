//! The families of priors for a between-cohort or between-subject SD.

use crate::choices;
use crate::model::ScalePrior;
use crate::text::format_significant;

choices! {
    pub enum PriorFamily {
        HalfNormal = "half-normal" "Half-normal",
        HalfCauchy = "half-cauchy" "Half-Cauchy",
        Uniform = "uniform" "Uniform",
        Fixed = "fixed" "Fixed",
    }
}

impl PriorFamily {
    pub fn with_scale(self, scale: f64) -> ScalePrior {
        match self {
            Self::HalfNormal => ScalePrior::HalfNormal(scale),
            Self::HalfCauchy => ScalePrior::HalfCauchy(scale),
            Self::Uniform => ScalePrior::Uniform(scale),
            Self::Fixed => ScalePrior::Fixed(scale),
        }
    }

    pub fn describe(self, scale: f64) -> String {
        [
            ["Half-normal ", "Half-Cauchy ", "Uniform to ", "Fixed at "][self as usize],
            &format_significant(scale, 3),
        ]
        .concat()
    }

    /// The other families in which the SD is unknown.
    pub fn list_alternatives(self) -> impl Iterator<Item = Self> {
        [Self::HalfNormal, Self::HalfCauchy, Self::Uniform]
            .into_iter()
            .filter(move |&family| family != self)
    }

    /// The weakly informative scale for estimates whose SD is `data_sd`; `None` for a fixed SD.
    pub fn derive_scale(self, data_sd: f64) -> Option<f64> {
        (self != Self::Fixed).then_some(if self == Self::Uniform {
            4.0 * data_sd
        } else {
            data_sd
        })
    }
}
