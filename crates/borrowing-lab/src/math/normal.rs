//! The normal distribution, including the point mass that it becomes at an SD of zero, and its
//! mixtures.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use serde::{Deserialize, Serialize};
use statrs::consts::{LN_SQRT_2PI, SQRT_2PI};
use statrs::function::erf::erfc_inv;

use super::distribution::create_breakpoints;
use super::gauss_kronrod::integrate;
use super::{Component, Distribution, Mixture};
use crate::error::{Result, require_finite, require_non_negative, require_positive};

/// P(Z ≤ z) for a standard normal Z.
pub fn compute_normal_cdf(z: f64) -> f64 {
    // statrs' erfc is good to 1e-10 only, which far tails would show.
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// The log of [`compute_normal_cdf`], which stays finite in the far lower tail.
pub(crate) fn compute_ln_normal_cdf(z: f64) -> f64 {
    match z {
        7.0.. => 0.0,
        -35.0.. => compute_normal_cdf(z).ln(),
        _ => -0.5 * z * z - (-z).ln() - LN_SQRT_2PI - 1.0 / (z * z),
    }
}

/// The inverse of [`compute_normal_cdf`].
pub fn probit(probability: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * probability)
}

/// A normal distribution, or an estimate with its standard error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Normal {
    /// The mean, or the estimate.
    pub mean: f64,
    /// The SD, or the standard error. A model refuses one that is negative.
    pub sd: f64,
}

impl Normal {
    /// From a mean and an SD.
    pub const fn new(mean: f64, sd: f64) -> Self {
        Self { mean, sd }
    }

    pub(crate) fn checked_as_prior(self) -> Result<Self> {
        Ok(Self::new(
            require_finite("a prior's mean", self.mean)?,
            require_non_negative("a prior's SD", self.sd)?,
        ))
    }

    pub(crate) fn checked_as_data(self) -> Result<Self> {
        Ok(Self::new(
            require_finite("an estimate", self.mean)?,
            require_positive("a standard error", self.sd)?,
        ))
    }

    /// The SD squared.
    pub fn variance(self) -> f64 {
        self.sd * self.sd
    }

    /// This distribution plus independent noise.
    pub fn convolve_with_noise(self, noise_sd: f64) -> Self {
        Self::new(self.mean, (self.variance() + noise_sd * noise_sd).sqrt())
    }

    /// The log of the density.
    pub fn ln_density(self, x: f64) -> f64 {
        let z = (x - self.mean) / self.sd;
        -0.5 * z * z - self.sd.ln() - LN_SQRT_2PI
    }

    /// The weight of `data` in the posterior mean when `self` is the prior.
    pub fn compute_data_weight(self, data: Normal) -> f64 {
        self.variance() / (self.variance() + data.variance())
    }

    /// The normalised product of two normal densities: the conjugate posterior, if one is a prior
    /// and the other a likelihood.
    ///
    /// ```
    /// use borrowing_lab::math::Normal;
    /// let posterior = Normal::new(0.05, 0.20).update(Normal::new(0.40, 0.25));
    /// assert!((posterior.mean - 0.1866).abs() < 5e-5);
    /// ```
    pub fn update(self, data: Normal) -> Self {
        let weight = self.compute_data_weight(data);
        // Interpolating from the nearer mean avoids cancellation when a precise value is far from
        // the other.
        let mean = if weight < 0.5 {
            self.mean + weight * (data.mean - self.mean)
        } else {
            data.mean + data.compute_data_weight(self) * (self.mean - data.mean)
        };
        Self::new(mean, weight.sqrt() * data.sd.abs())
    }

    /// The log marginal likelihood of `data` under this prior.
    pub fn ln_evidence(self, data: Normal) -> f64 {
        self.convolve_with_noise(data.sd).ln_density(data.mean)
    }
}

impl Distribution for Normal {
    fn density(&self, x: f64) -> f64 {
        let z = (x - self.mean) / self.sd;
        if z.abs() < 38.0 {
            (-0.5 * z * z).exp() / (SQRT_2PI * self.sd)
        } else {
            0.0
        }
    }

    fn cdf(&self, x: f64) -> f64 {
        if self.sd > 0.0 {
            compute_normal_cdf((x - self.mean) / self.sd)
        } else {
            f64::from(self.mean < x)
        }
    }

    fn sf(&self, x: f64) -> f64 {
        Self::new(-self.mean, self.sd).cdf(-x)
    }

    fn quantile(&self, probability: f64) -> f64 {
        if self.sd > 0.0 {
            self.mean + probit(probability) * self.sd
        } else {
            self.mean
        }
    }

    fn mean(&self) -> f64 {
        self.mean
    }

    fn sd(&self) -> f64 {
        self.sd
    }
}

impl Component for Normal {
    /// Halley's method, safeguarded by bisection.
    fn compute_mixture_quantile(mixture: &Mixture, probability: f64) -> f64 {
        let z = probit(probability.clamp(1e-300, 1.0 - 1e-16));
        let (mut low, mut high, mut min_sd, mut has_atoms) =
            (f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY, false);
        for &(_, normal) in &mixture.components {
            let quantile = normal.mean + z * normal.sd;
            (low, high) = (low.min(quantile), high.max(quantile));
            if normal.sd > 0.0 {
                min_sd = min_sd.min(normal.sd);
            } else {
                has_atoms = true;
            }
        }
        if low == high {
            return low;
        }
        if let Some(x) = has_atoms
            .then(|| mixture.find_point_mass(probability))
            .flatten()
        {
            return x;
        }
        let (heaviest, sd) = (mixture.get_dominant_component(), mixture.sd());
        let start = if sd < 10.0 * heaviest.sd {
            mixture.mean() + z * sd
        } else {
            heaviest.mean + z * heaviest.sd
        };
        let mut x = start.max(low).min(high);
        let mut last_step = f64::INFINITY;
        for _ in 0..200 {
            let (cdf, density, slope) = mixture.evaluate_cdf_derivatives(x);
            let residual = cdf - probability;
            *(if residual < 0.0 { &mut low } else { &mut high }) = x;
            let newton = residual / density;
            let halley = newton / (1.0 - 0.5 * newton * slope / density).clamp(0.5, 2.0);
            let is_in_bracket = (low..=high).contains(&(x - halley));
            if is_in_bracket && halley.abs() < 1e-3 * min_sd {
                return x - halley;
            }
            // Bisecting on an asinh scale copes with brackets that span dozens of decades.
            let to_asinh_scale = |x: f64| ((x - start) / min_sd).asinh();
            let bisect =
                || start + min_sd * (0.5 * (to_asinh_scale(low) + to_asinh_scale(high))).sinh();
            let next = if is_in_bracket && halley.abs() < 0.7 * last_step {
                x - halley
            } else {
                bisect()
            };
            if residual.abs() < 1e-15 || !(low < next && next < high) {
                break;
            }
            (last_step, x) = ((next - x).abs(), next);
        }
        x
    }
}

impl Mixture {
    /// The CDF, the density and the density's derivative.
    fn evaluate_cdf_derivatives(&self, x: f64) -> (f64, f64, f64) {
        let (mut cdf, mut density, mut slope) = (0.0, 0.0, 0.0);
        for &(weight, normal) in &self.components {
            let scale = 1.0 / normal.sd;
            let z = (x - normal.mean) * scale;
            if z.abs() < 8.5 {
                let weighted_density = weight * scale * (-0.5 * z * z).exp();
                cdf += weight * compute_normal_cdf(z);
                density += weighted_density;
                slope -= weighted_density * z * scale;
            } else if x >= normal.mean {
                cdf += weight;
            }
        }
        (cdf, density / SQRT_2PI, slope / SQRT_2PI)
    }

    /// The prior effective sample size (ESS), by the expected local information ratio (ELIR;
    /// Neuenschwander et al. 2020, Biometrics 76:578). `information` is the Fisher information
    /// about θ of one observation. The ESS is infinite if a component is a point mass.
    pub fn effective_sample_size(&self, information: &dyn Fn(f64) -> f64) -> Result<f64> {
        let components: Vec<(f64, Normal)> = self
            .components
            .iter()
            .copied()
            .filter(|component| component.0 > 0.0)
            .collect();
        let narrowest = components.iter().map(|component| component.1).fold(
            *self.get_dominant_component(),
            |a, b| {
                if a.sd < b.sd { a } else { b }
            },
        );
        if narrowest.sd == 0.0 {
            return Ok(f64::INFINITY);
        }
        // Centring on the narrowest component preserves its precision, however far it is from zero.
        let centred: Vec<Normal> = components
            .iter()
            .map(|(_, component)| Normal::new(component.mean - narrowest.mean, component.sd))
            .collect();
        let max_sd = centred
            .iter()
            .map(|component| component.sd)
            .fold(0.0, f64::max);
        let ess_scale =
            self.average(|component| 1.0 / component.variance()) / information(narrowest.mean);
        integrate(
            &create_breakpoints(&centred, 9.0 * max_sd),
            1e-9 * ess_scale,
            &mut |x| {
                let (mut density, mut score, mut squared_score, mut precision) =
                    (0.0, 0.0, 0.0, 0.0);
                for (normal, (weight, _)) in centred.iter().zip(&components) {
                    let (weighted_density, component_score) = (
                        weight * normal.density(x),
                        (x - normal.mean) / normal.variance(),
                    );
                    (density, score) = (
                        density + weighted_density,
                        score + weighted_density * component_score,
                    );
                    (squared_score, precision) = (
                        squared_score + weighted_density * component_score * component_score,
                        precision + weighted_density / normal.variance(),
                    );
                }
                if density > 0.0 {
                    (precision - squared_score + score * (score / density))
                        / information(narrowest.mean + x)
                } else {
                    0.0
                }
            },
        )
    }
}
