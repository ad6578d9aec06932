//! The beta distribution and its mixtures.

use serde::{Deserialize, Serialize};
use statrs::function::beta::checked_beta_reg;
use statrs::function::gamma::ln_gamma;

use super::link::{LinkFunction, RatePrior, compute_effective_sample_size};
use super::{Component, Distribution, Mixture, Normal, compute_normal_cdf, ln_add};
use crate::error::{Result, require_positive};

/// A beta distribution. As a prior it is equivalent to `a` responders and `b` non-responders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Beta {
    /// The first shape. A model refuses one that is not above 0.
    pub a: f64,
    /// The second shape.
    pub b: f64,
}

impl Beta {
    /// From its two shapes.
    pub const fn new(a: f64, b: f64) -> Self {
        Self { a, b }
    }

    pub(crate) fn validate(self) -> Result<Self> {
        Ok(Self::new(
            require_positive("a beta's first shape", self.a)?,
            require_positive("a beta's second shape", self.b)?,
        ))
    }

    /// The beta with this mean and SD.
    pub fn with_moments(mean: f64, sd: f64) -> Self {
        let size = mean * (1.0 - mean) / (sd * sd) - 1.0;
        Self::new(mean * size, (1.0 - mean) * size)
    }
}

impl RatePrior for Beta {
    const LINK: LinkFunction = LinkFunction::Logit;

    fn get_parameters(self) -> [f64; 2] {
        [self.a, self.b]
    }

    fn compute_ln_normalizer(self) -> f64 {
        ln_gamma(self.a) + ln_gamma(self.b) - ln_gamma(self.a + self.b)
    }

    fn approximate_theta(self) -> Normal {
        Normal::new((self.a / self.b).ln(), (1.0 / self.a + 1.0 / self.b).sqrt())
    }

    fn compute_statistics(log_odds: f64) -> ([f64; 2], [f64; 2], f64) {
        let [ln_p, ln_q] = compute_ln_probabilities(log_odds);
        ([ln_p, ln_q], [ln_q.exp(), -ln_p.exp()], ln_p + ln_q)
    }
}

/// The logs of a probability and of its complement, from its log odds.
pub(crate) fn compute_ln_probabilities(log_odds: f64) -> [f64; 2] {
    let ln_complement = -ln_add(0.0, log_odds);
    [
        if log_odds > 37.0 {
            0.0
        } else {
            log_odds + ln_complement
        },
        ln_complement,
    ]
}

impl Distribution for Beta {
    fn density(&self, x: f64) -> f64 {
        let is_inside = 0.0 < x && x < 1.0;
        if is_inside {
            ((self.a - 1.0) * x.ln() + (self.b - 1.0) * (-x).ln_1p() - self.compute_ln_normalizer())
                .exp()
        } else {
            0.0
        }
    }

    fn cdf(&self, x: f64) -> f64 {
        let Self { a, b } = *self;
        if a.min(b) < 1e4 {
            return checked_beta_reg(a, b, x.clamp(0.0, 1.0)).unwrap_or(f64::NAN);
        }
        // statrs stops its continued fraction too early for such shapes. Edgeworth's series is good
        // to 1e-6 there.
        let z = (x - self.mean()) / self.sd();
        let skew = 2.0 * (b - a) * (a + b + 1.0).sqrt() / ((a + b + 2.0) * (a * b).sqrt());
        let excess_kurtosis = 1.5 * skew * skew - 6.0 / (a + b + 3.0);
        let correction = skew / 6.0 * (z * z - 1.0)
            + excess_kurtosis / 24.0 * z * (z * z - 3.0)
            + skew * skew / 72.0 * z * (z.powi(4) - 10.0 * z * z + 15.0);
        (compute_normal_cdf(z) - Normal::new(0.0, 1.0).density(z) * correction).clamp(0.0, 1.0)
    }

    fn sf(&self, x: f64) -> f64 {
        Self::new(self.b, self.a).cdf(1.0 - x)
    }

    fn quantile(&self, probability: f64) -> f64 {
        Self::compute_mixture_quantile(&(*self).into(), probability)
    }

    fn mean(&self) -> f64 {
        self.a / (self.a + self.b)
    }

    fn sd(&self) -> f64 {
        (self.a * self.b / (self.a + self.b + 1.0)).sqrt() / (self.a + self.b)
    }
}

impl Component for Beta {
    fn compute_mixture_quantile(mixture: &Mixture<Self>, probability: f64) -> f64 {
        LinkFunction::Logit.find_quantile(
            mixture,
            mixture.get_dominant_component().approximate_theta(),
            probability,
        )
    }
}

impl Mixture<Beta> {
    /// The prior effective sample size (ESS), by the expected local information ratio (ELIR) on the
    /// log-odds scale. For a single beta it is a + b. Returns `None` if it is negative or if the
    /// integral diverges, as it does when two components have different shapes of 1 or less.
    pub fn effective_sample_size(&self) -> Result<Option<f64>> {
        compute_effective_sample_size(&self.try_map(|beta| beta.validate())?)
    }
}
