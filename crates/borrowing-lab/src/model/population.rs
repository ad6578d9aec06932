//! A lognormal population of subjects: η ~ N(μ, ω²) on the log scale.

use super::prior::{Prior, ScaleMixture};
use super::scale::ScalePrior;

use crate::error::{Error, Result};
use crate::math::{Mixture, Normal, Precision, SeededRng};

/// Chosen so that the first seed's first eight subjects are a typical sample, since every lecture
/// opens on them.
const FIRST_STREAM: usize = 87_004;

/// A true population to simulate from.
#[derive(Clone, Copy, Debug)]
pub struct Population {
    /// The distribution of the subjects' log ratios.
    pub eta: Normal,
    /// Alternate subjects are shifted by ±`split`/2, as under an unobserved binary covariate.
    pub split: f64,
    /// The random seed, which determines the subjects.
    pub seed: u32,
}

impl Population {
    /// A subject's true η, and the generator for its measurement errors. Neither depends on the
    /// other subjects.
    pub fn subject(&self, index: usize) -> (f64, SeededRng) {
        let mut rng = SeededRng::new(self.seed, FIRST_STREAM + index);
        let side = Self::get_subgroup(index) - 0.5;
        (
            self.eta.mean + self.eta.sd * rng.normal() + side * self.split,
            rng,
        )
    }

    /// 1 for a subject in the upper subgroup, and 0 for one in the lower.
    pub fn get_subgroup(index: usize) -> f64 {
        index.is_multiple_of(2).into()
    }

    /// The distribution of η, split included.
    pub fn distribution(&self) -> Mixture {
        let subpopulation = |side: f64| {
            (
                0.5,
                Normal::new(self.eta.mean + side * self.split, self.eta.sd),
            )
        };
        if self.split == 0.0 {
            self.eta.into()
        } else {
            Mixture::of(vec![subpopulation(-0.5), subpopulation(0.5)])
        }
    }

    /// The log of the mean of exp(η). The log of its median is μ.
    pub fn ln_mean(&self) -> f64 {
        let half = 0.5 * self.split.abs();
        let ln_cosh = half + (0.5 + 0.5 * (-2.0 * half).exp()).ln();
        self.eta.mean + 0.5 * self.eta.variance() + ln_cosh
    }
}

/// The prior predictive distribution of a subject's η.
pub fn compute_prior_predictive(mu_prior: Normal, omega_prior: ScalePrior) -> Result<Mixture> {
    let prior = Prior::from(ScaleMixture {
        centre: mu_prior,
        scale: omega_prior,
    });
    prior
        .distribution(0.0, Precision::EXACT)?
        .ok_or(Error::Model("the prior is flat"))
}

/// The posterior SD of μ after `count` subjects, when ω is known.
pub fn compute_mu_posterior_sd(count: f64, mu_prior: Normal, omega: f64, s: f64) -> f64 {
    mu_prior
        .update(Normal::new(0.0, ((omega * omega + s * s) / count).sqrt()))
        .sd
}
