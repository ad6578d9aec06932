//! The population parameters, their priors, and the unconstrained coordinates that are sampled.

use nalgebra::SVector;

use crate::error::{Error, Result, require};
use crate::math::{Distribution, Normal, compute_ln_normal_cdf, compute_normal_cdf};
use crate::model::ScalePrior;

/// The most residual SDs that a model can have.
pub const MAX_RESIDUAL_GROUPS: usize = 4;
/// Keeps exp(2·ln σ) and its reciprocal finite.
const MAX_ABS_LN_SIGMA: f64 = 100.0;
/// An uncertain ω is at least this fraction of its prior's scale.
const MIN_RELATIVE_OMEGA: f64 = 1e-8;

/// The priors of a model with `P` parameters. A normal prior with an SD of 0 is a known value.
#[derive(Clone, Debug, PartialEq)]
pub struct Priors<const P: usize> {
    /// For each parameter's population mean μ.
    pub means: [Normal; P],
    /// For each parameter's between-subject SD ω: fixed or half-normal. A parameter whose ω is fixed
    /// at 0 is shared by all subjects.
    pub omegas: [ScalePrior; P],
    /// For the log of each residual group's SD σ.
    pub ln_sigmas: Vec<Normal>,
}

/// One value of all the population parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hyperparameters<const P: usize> {
    pub means: SVector<f64, P>,
    pub omegas: SVector<f64, P>,
    pub ln_sigmas: [f64; MAX_RESIDUAL_GROUPS],
}

impl<const P: usize> Priors<P> {
    pub(super) fn validate(&self) -> Result<()> {
        let group_count = self.ln_sigmas.len();
        require(
            "the number of residual SDs",
            group_count as f64,
            "between 1 and 4",
            (1..=MAX_RESIDUAL_GROUPS).contains(&group_count),
        )?;
        for prior in self.means.iter().chain(&self.ln_sigmas) {
            prior.checked_as_prior()?;
        }
        for prior in self.omegas {
            prior.check()?;
            if !matches!(prior, ScalePrior::Fixed(_) | ScalePrior::HalfNormal(_)) {
                return Err(Error::Model("the prior on ω must be fixed or half-normal"));
            }
        }
        Ok(())
    }

    pub(super) fn varies_by_subject(&self, parameter: usize) -> bool {
        self.omegas[parameter].size() > 0.0
    }

    /// The number of unknown population parameters.
    pub(super) fn count_coordinates(&self) -> usize {
        let normals = self.means.iter().chain(&self.ln_sigmas);
        normals.filter(|prior| prior.sd > 0.0).count()
            + self.omegas.iter().filter(|prior| !prior.is_fixed()).count()
    }

    /// Maps coordinates to population parameters, and returns the coordinates' log prior density up
    /// to a constant. Each coordinate is standard normal under its prior, or nearly so.
    pub(super) fn transform_coordinates(&self, coordinates: &[f64]) -> (Hyperparameters<P>, f64) {
        let (mut coordinates, mut ln_density) = (coordinates.iter().copied(), 0.0);
        let mut transform_normal = |prior: &Normal| {
            let z = if prior.sd > 0.0 {
                coordinates.next().unwrap_or(0.0)
            } else {
                0.0
            };
            ln_density -= 0.5 * z * z;
            prior.mean + prior.sd * z
        };
        let means = self.means.each_ref().map(&mut transform_normal).into();
        let ln_sigmas = std::array::from_fn(|group| {
            let ln_sigma = self.ln_sigmas.get(group).map_or(0.0, &mut transform_normal);
            ln_sigma.clamp(-MAX_ABS_LN_SIGMA, MAX_ABS_LN_SIGMA)
        });
        let omegas = self.omegas.map(|prior| {
            if prior.is_fixed() {
                return prior.size();
            }
            // The integral of Φ is linear for large z, and has a Gaussian tail towards ω = 0.
            let z = coordinates.next().unwrap_or(0.0) + 0.5;
            let relative_omega = z * compute_normal_cdf(z) + Normal::new(0.0, 1.0).density(z);
            ln_density += compute_ln_normal_cdf(z) - 0.5 * relative_omega * relative_omega;
            prior.size() * relative_omega.max(MIN_RELATIVE_OMEGA)
        });
        let hyperparameters = Hyperparameters {
            means,
            omegas: omegas.into(),
            ln_sigmas,
        };
        (hyperparameters, ln_density)
    }
}
