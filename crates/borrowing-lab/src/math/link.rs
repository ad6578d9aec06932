//! Link functions, and the families whose densities have an exponential form on the link's scale.

use super::distribution::create_breakpoints;
use super::gauss_kronrod::integrate;
use super::roots::find_root_clamped;
use super::{Distribution, Mixture, Normal, logistic, logit, normalise};
use crate::error::Result;

/// Maps a mean, a response rate or an event rate to an unbounded θ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkFunction {
    Identity,
    Logit,
    Log,
}

impl LinkFunction {
    pub fn to_theta(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Logit => logit(value),
            Self::Log => value.ln(),
        }
    }

    pub fn to_natural(self, theta: f64) -> f64 {
        match self {
            Self::Identity => theta,
            Self::Logit => logistic(theta),
            Self::Log => theta.min(700.0).exp(),
        }
    }

    /// The derivative of [`Self::to_natural`] at `value`. For a rate, it is also the variance of one unit's count.
    pub fn compute_jacobian(self, value: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Logit => value * (1.0 - value),
            Self::Log => value,
        }
    }

    /// Solves on the link's scale, which preserves the relative precision of a quantile near 0.
    /// `approximation` gives the location and the scale of θ.
    pub fn find_quantile(
        self,
        distribution: &dyn Distribution,
        approximation: Normal,
        probability: f64,
    ) -> f64 {
        let to_value = |coordinate: f64| {
            self.to_natural(approximation.mean + approximation.sd * coordinate.sinh())
        };
        let max_coordinate = (800.0 / approximation.sd).asinh();
        to_value(find_root_clamped(
            (-max_coordinate, max_coordinate),
            1e-10,
            &mut |coordinate| distribution.cdf(to_value(coordinate)) - probability,
        ))
    }
}

/// A conjugate prior for a rate. Its log density in θ is a·u(θ) + b·v(θ), less a normalizer.
pub trait RatePrior: Distribution + Copy {
    const LINK: LinkFunction;

    /// Returns `[a, b]`.
    fn get_parameters(self) -> [f64; 2];
    fn compute_ln_normalizer(self) -> f64;
    /// A normal approximation to the distribution of θ.
    fn approximate_theta(self) -> Normal;
    /// Returns `[u, v]`, their derivatives, and the log of one unit's Fisher information.
    fn compute_statistics(theta: f64) -> ([f64; 2], [f64; 2], f64);
}

/// The effective sample size of a mixture by the expected local information ratio on the scale of θ
/// (Neuenschwander et al. 2020, Biometrics 76:578). Returns `None` if it is negative or if the integral
/// diverges, as it does when two components have different shapes of 1 or less.
pub fn compute_effective_sample_size<D: RatePrior>(mixture: &Mixture<D>) -> Result<Option<f64>> {
    let components: Vec<(f64, D)> = mixture
        .components
        .iter()
        .copied()
        .filter(|component| component.0 > 0.0)
        .collect();
    let is_beta = D::LINK == LinkFunction::Logit;
    let mut tail_decay_rate = f64::INFINITY;
    for index in 0..1 + usize::from(is_beta) {
        let shapes = || {
            components
                .iter()
                .map(|component| component.1.get_parameters()[index])
        };
        let min = shapes().fold(f64::INFINITY, f64::min);
        tail_decay_rate = shapes()
            .filter(|&next| next > min)
            .fold(tail_decay_rate, f64::min);
    }
    if tail_decay_rate <= 1.0 {
        return Ok(None);
    }
    let offsets: Vec<f64> = components
        .iter()
        .map(|(weight, prior)| weight.ln() - prior.compute_ln_normalizer())
        .collect();
    let approximations: Vec<Normal> = components
        .iter()
        .map(|component| component.1.approximate_theta())
        .collect();
    let mean_ess = mixture.average(|prior| {
        let [a, b] = prior.get_parameters();
        if is_beta { a + b } else { b }
    });
    let mut responsibilities = offsets.clone();
    let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
    // Mixing reduces the information by the variance of the components' scores. That is summed
    // pairwise in log space, since the unit Fisher information vanishes far faster than the density.
    let mut compute_score_variance = |theta| {
        let (statistics, derivatives, ln_information) = D::compute_statistics(theta);
        let ln_densities: Vec<f64> = components
            .iter()
            .zip(&offsets)
            .map(|((_, prior), offset)| offset + dot(prior.get_parameters(), statistics))
            .collect();
        responsibilities.copy_from_slice(&ln_densities);
        let ln_density = normalise(&mut responsibilities);
        let pairs =
            (0..components.len()).flat_map(|first| (0..first).map(move |second| (first, second)));
        let compute_term = |(first, second): (usize, usize)| {
            let [[a1, b1], [a2, b2]] =
                [first, second].map(|index| components[index].1.get_parameters());
            let score_difference = dot([a1 - a2, b1 - b2], derivatives).abs();
            (ln_densities[first] + ln_densities[second] - ln_density - ln_information
                + 2.0 * score_difference.ln())
            .exp()
        };
        pairs.map(compute_term).sum()
    };
    let breakpoints = create_breakpoints(&approximations, 30.0 + 30.0 / (tail_decay_rate - 1.0));
    let ess_reduction = integrate(&breakpoints, 1e-9 * mean_ess, &mut compute_score_variance)?;
    Ok(Some(mean_ess - ess_reduction).filter(|&ess| ess >= 0.0))
}
