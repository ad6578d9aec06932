//! Six borrowing methods. Each is a robust mixture with its own weight and informative component.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require, require_positive, require_probability};
use crate::math::{Beta, Gamma, Mixture, Normal, logistic};
use crate::model::{Conjugate, RobustMixture};

/// An arm's historical prior and vague prior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(serialize = "D: Clone + Serialize"))]
pub struct Borrowing<D> {
    /// The historical prior, from earlier studies.
    pub history: Mixture<D>,
    /// The vague prior, used without borrowing.
    pub weak: D,
}

/// The borrowing method.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    /// No borrowing.
    None,
    /// Full borrowing: the historical prior alone.
    Full,
    /// A robust mixture prior.
    Robust {
        /// The prior weight of the historical prior.
        w: f64,
    },
    /// A power prior: each component's density is raised to the power `a0`.
    Power {
        /// The power, above 0 and at most 1.
        a0: f64,
    },
    /// A self-adapting mixture (SAM) prior, whose weight depends on the data (Yang et al. 2023).
    Sam {
        /// The clinically significant difference from the historical mean. For event rates it is a log ratio.
        delta: f64,
    },
    /// Test-then-pool: full borrowing unless a test detects prior-data conflict, and otherwise
    /// none.
    Test {
        /// The test's two-sided level.
        alpha: f64,
    },
}

impl Method {
    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::None | Self::Full => Ok(0.0),
            Self::Robust { w } => require_probability("the weight w", w),
            Self::Power { a0 } => require(
                "the power a0",
                a0,
                "above 0 and at most 1",
                0.0 < a0 && a0 <= 1.0,
            ),
            Self::Sam { delta } => require_positive("delta", delta),
            Self::Test { alpha } => require_probability("the test's level", alpha),
        }
        .map(drop)
    }

    /// The weight of the historical prior. `ln_ratio(delta)` is the log likelihood at the
    /// historical mean minus the larger of those at that mean ± `delta`. `p_value` is the data's
    /// two-sided tail probability under the historical prior.
    pub(super) fn weight(
        self,
        ln_ratio: impl FnOnce(f64) -> f64,
        p_value: impl FnOnce() -> f64,
    ) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Full | Self::Power { .. } => 1.0,
            Self::Robust { w } => w,
            Self::Sam { delta } => logistic(ln_ratio(delta)),
            Self::Test { alpha } => f64::from(p_value() > alpha),
        }
    }
}

pub(super) trait PowerPrior: Conjugate {
    fn raise_to_power(&self, a0: f64) -> Self;
}

impl PowerPrior for Beta {
    fn raise_to_power(&self, a0: f64) -> Self {
        Self::new(1.0 + a0 * (self.a - 1.0), 1.0 + a0 * (self.b - 1.0))
    }
}

impl PowerPrior for Gamma {
    fn raise_to_power(&self, a0: f64) -> Self {
        Self::new(1.0 + a0 * (self.shape - 1.0), a0 * self.rate)
    }
}

impl PowerPrior for Normal {
    fn raise_to_power(&self, a0: f64) -> Self {
        Self::new(self.mean, self.sd / a0.sqrt())
    }
}

impl<D> Borrowing<D> {
    pub(super) fn create_analysis_prior(&self, method: Method, w: f64) -> Result<RobustMixture<D>>
    where
        D: PowerPrior,
    {
        self.history
            .components()
            .iter()
            .map(|part| &part.1)
            .chain([&self.weak])
            .try_for_each(Conjugate::check)?;
        let borrowing = match method {
            Method::Power { a0 } => self.history.map(|part| part.raise_to_power(a0)),
            // The historical prior has zero weight, so the quadrature need not resolve it.
            Method::None => self.weak.into(),
            _ => self.history.clone(),
        };
        Ok(RobustMixture {
            borrowing,
            weak: self.weak,
            w,
        })
    }
}
