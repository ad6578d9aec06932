//! Five methods of borrowing from one reference estimate, each expressed as a [`Prior`].

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use super::commensurate::Link;
use super::{Prior, RobustMixture, ScaleMixture, ScalePrior};
use crate::error::Result;
use crate::math::Normal;

/// A method of borrowing from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Approach {
    /// No borrowing.
    None,
    /// Complete pooling with the reference.
    Pooled,
    /// A hierarchical model of two exchangeable cohorts.
    Hierarchical,
    /// A commensurate prior with known precision.
    Commensurate,
    /// A robust mixture prior.
    Mixture,
}

/// The reference, and the settings of every approach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// The reference estimate and its standard error.
    pub reference: Normal,
    /// The scale of the half-normal prior on the between-cohort SD.
    pub tau_scale: f64,
    /// The commensurability precision κ.
    pub kappa: f64,
    /// The robust mixture.
    pub mixture: RobustMixture,
}

impl Comparison {
    /// θ's prior under an approach.
    pub fn prior(&self, approach: Approach) -> Result<Prior> {
        Ok(match approach {
            Approach::None => Prior::FLAT,
            Approach::Pooled => self.reference.into(),
            // The difference between two exchangeable cohorts has SD √2·τ.
            Approach::Hierarchical => ScaleMixture {
                centre: self.reference,
                scale: ScalePrior::HalfNormal(SQRT_2 * self.tau_scale),
            }
            .into(),
            Approach::Commensurate => Link::Fixed(self.kappa).prior(self.reference)?,
            Approach::Mixture => (&self.mixture.prior()?).into(),
        })
    }
}
