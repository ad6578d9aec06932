//! The commensurate prior: θ ~ N(θ_R, 1/κ), with an uncertain reference θ_R (Hobbs et al. 2011).

use serde::{Deserialize, Serialize};

use super::prior::{Prior, PriorComponent, ScaleMixture};
use super::scale::ScalePrior;
use crate::error::{Result, require_positive, require_probability};
use crate::math::{Mixture, Normal};

/// The prior on the commensurability precision κ.
///
/// ```
/// use borrowing_lab::math::{Distribution, Normal};
/// use borrowing_lab::model::commensurate::Link;
///
/// let prior = Link::Gamma { shape: 1.0, rate: 0.1 }.prior(Normal::new(0.1, 0.0))?;
/// assert!(prior.update(Normal::new(3.0, 0.2))?.distribution.mean() > 2.9);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Link {
    /// κ is known.
    Fixed(f64),
    /// κ has a gamma prior.
    Gamma {
        /// The shape parameter.
        shape: f64,
        /// The rate parameter.
        rate: f64,
    },
    /// κ has a spike-and-slab prior: a point mass at a high value, and a uniform over low values.
    SpikeSlab {
        /// The location of the point mass.
        spike: f64,
        /// The prior probability of the spike.
        p_spike: f64,
        /// The slab's lower bound.
        low: f64,
        /// The slab's upper bound.
        high: f64,
    },
}

/// Converts the precision `kappa` to an SD.
pub fn convert_precision_to_sd(kappa: f64) -> f64 {
    1.0 / kappa.sqrt()
}

impl Link {
    /// The link with every value of κ multiplied by `factor`.
    pub fn with_precision_factor(self, factor: f64) -> Self {
        match self {
            Self::Fixed(kappa) => Self::Fixed(kappa * factor),
            Self::Gamma { shape, rate } => Self::Gamma {
                shape,
                rate: rate / factor,
            },
            Self::SpikeSlab {
                spike,
                p_spike,
                low,
                high,
            } => Self::SpikeSlab {
                spike: spike * factor,
                p_spike,
                low: low * factor,
                high: high * factor,
            },
        }
    }

    /// The component of θ's prior in which κ is continuous, or `None` if κ is fixed.
    pub fn continuous_part(self, reference: Normal) -> Option<ScaleMixture> {
        let scale = match self {
            Self::Fixed(_) => return None,
            Self::Gamma { shape, rate } => ScalePrior::Gamma { shape, rate },
            Self::SpikeSlab { low, high, .. } => ScalePrior::Slab { low, high },
        };
        Some(ScaleMixture {
            centre: reference,
            scale,
        })
    }

    /// θ's prior. The spike, if any, is its first component.
    pub fn prior(self, reference: Normal) -> Result<Prior> {
        let (point_mass, weight) = match self {
            Self::Fixed(kappa) => (Some(require_positive("κ", kappa)?), 1.0),
            Self::Gamma { .. } => (None, 0.0),
            Self::SpikeSlab { spike, p_spike, .. } => (
                Some(require_positive("the spike", spike)?),
                require_probability("the spike's probability", p_spike)?,
            ),
        };
        let reference = reference.checked_as_prior()?;
        let point_mass = point_mass.map(|kappa| {
            (
                weight,
                PriorComponent::Normal(
                    reference.convolve_with_noise(convert_precision_to_sd(kappa)),
                ),
            )
        });
        let continuous = self
            .continuous_part(reference)
            .map(|part| (1.0 - weight, PriorComponent::Scaled(part)));
        Ok(Prior(Some(Mixture::of(
            point_mass.into_iter().chain(continuous).collect(),
        ))))
    }
}
