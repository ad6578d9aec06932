//! The gamma distribution, its mixtures, and the ratio of two gammas.

use serde::{Deserialize, Serialize};
use statrs::function::gamma::{checked_gamma_lr, ln_gamma};

use super::link::{LinkFunction, RatePrior, compute_effective_sample_size};
use super::{Beta, Component, Distribution, Mixture, Normal, Tail};
use crate::error::{Result, require_positive};

/// A gamma distribution. As a prior it is equivalent to `shape` events in an exposure of `rate`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gamma {
    /// The shape. A model refuses one that is not above 0.
    pub shape: f64,
    /// The rate, which is the inverse of the scale.
    pub rate: f64,
}

impl Gamma {
    /// From its shape and its rate.
    pub const fn new(shape: f64, rate: f64) -> Self {
        Self { shape, rate }
    }

    pub(crate) fn validate(self) -> Result<Self> {
        Ok(Self::new(
            require_positive("a gamma's shape", self.shape)?,
            require_positive("a gamma's rate", self.rate)?,
        ))
    }
}

impl RatePrior for Gamma {
    const LINK: LinkFunction = LinkFunction::Log;

    fn get_parameters(self) -> [f64; 2] {
        [self.shape, self.rate]
    }

    fn compute_ln_normalizer(self) -> f64 {
        ln_gamma(self.shape) - self.shape * self.rate.ln()
    }

    fn approximate_theta(self) -> Normal {
        Normal::new(self.mean().ln(), self.shape.sqrt().recip())
    }

    fn compute_statistics(theta: f64) -> ([f64; 2], [f64; 2], f64) {
        let rate = theta.min(200.0).exp();
        ([theta.min(200.0), -rate], [1.0, -rate], theta)
    }
}

impl Distribution for Gamma {
    fn density(&self, x: f64) -> f64 {
        if x > 0.0 {
            ((self.shape - 1.0) * x.ln() - self.rate * x - self.compute_ln_normalizer()).exp()
        } else {
            0.0
        }
    }

    fn cdf(&self, x: f64) -> f64 {
        match self.rate * x.max(0.0) {
            // statrs rounds a tiny argument to 0. The leading term of the series is exact there.
            z if z < 1e-12 => (self.shape * z.ln() - ln_gamma(self.shape + 1.0)).exp(),
            z => checked_gamma_lr(self.shape, z.min(1e300)).unwrap_or(f64::NAN),
        }
    }

    fn quantile(&self, probability: f64) -> f64 {
        Self::compute_mixture_quantile(&(*self).into(), probability)
    }

    fn mean(&self) -> f64 {
        self.shape / self.rate
    }

    fn sd(&self) -> f64 {
        self.shape.sqrt() / self.rate
    }
}

impl Component for Gamma {
    fn compute_mixture_quantile(mixture: &Mixture<Self>, probability: f64) -> f64 {
        LinkFunction::Log.find_quantile(
            mixture,
            mixture.get_dominant_component().approximate_theta(),
            probability,
        )
    }
}

impl Mixture<Gamma> {
    /// The prior effective sample size in units of exposure, by the expected local information ratio
    /// on the log scale. For a single gamma it is the rate. Returns `None` if it is negative or diverges.
    pub fn effective_sample_size(&self) -> Result<Option<f64>> {
        compute_effective_sample_size(&self.try_map(|gamma| gamma.validate())?)
    }
}

/// The ratio of two independent gammas, which is a scaled beta prime distribution.
#[derive(Clone, Copy, Debug)]
pub struct GammaRatio {
    pub numerator: Gamma,
    pub denominator: Gamma,
}

impl GammaRatio {
    fn get_scale(&self) -> f64 {
        self.denominator.rate / self.numerator.rate
    }

    /// The distribution of X/(X + scale).
    fn to_beta(self) -> Beta {
        Beta::new(self.numerator.shape, self.denominator.shape)
    }

    fn approximate_theta(&self) -> Normal {
        let [numerator, denominator] =
            [self.numerator, self.denominator].map(Gamma::approximate_theta);
        Normal::new(
            numerator.mean - denominator.mean,
            numerator.sd.hypot(denominator.sd),
        )
    }
}

impl Distribution for GammaRatio {
    fn density(&self, x: f64) -> f64 {
        let total = x.max(0.0) + self.get_scale();
        self.to_beta().density(x / total) * self.get_scale() / (total * total)
    }

    fn cdf(&self, x: f64) -> f64 {
        let (Beta { a, b }, x, scale) = (self.to_beta(), x.max(0.0), self.get_scale());
        if x < scale {
            Beta::new(a, b).cdf(x / (x + scale))
        } else {
            1.0 - Beta::new(b, a).cdf(scale / (x + scale))
        }
    }

    fn quantile(&self, probability: f64) -> f64 {
        Self::compute_mixture_quantile(&(*self).into(), probability)
    }

    fn mean(&self) -> f64 {
        let Beta { a, b } = self.to_beta();
        self.get_scale() * a / if b > 1.0 { b - 1.0 } else { b }
    }

    fn sd(&self) -> f64 {
        let Beta { a, b } = self.to_beta();
        if b > 2.0 {
            self.mean() * ((a + b - 1.0) / (a * (b - 2.0))).sqrt()
        } else {
            f64::INFINITY
        }
    }

    fn tail(&self) -> Tail {
        match self.denominator.shape {
            ..=1.0 => Tail::NoMean,
            ..=2.0 => Tail::InfiniteVariance,
            _ => Tail::Light,
        }
    }

    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        let Normal { mean, sd } = self.approximate_theta();
        vec![(1.0, Normal::new(mean.exp(), mean.exp() * sd.min(1.0)))]
    }
}

impl Component for GammaRatio {
    fn compute_mixture_quantile(mixture: &Mixture<Self>, probability: f64) -> f64 {
        LinkFunction::Log.find_quantile(
            mixture,
            mixture.get_dominant_component().approximate_theta(),
            probability,
        )
    }
}
