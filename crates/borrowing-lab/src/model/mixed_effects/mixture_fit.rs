//! Fits a mixture to weighted draws by expectation–maximization (EM), one iteration at a time.
//!
//! It starts from one component, and repeatedly splits those with enough draws along their principal
//! axes. The components then follow the curved ridges that sparse designs give to a posterior.

use nalgebra::{DMatrix, DVector};

use super::proposal::{
    Component, Proposal, compute_effective_sample_size, compute_moments, sum_ln_densities,
    temper_weights,
};
use super::resampling::resample_systematically;
use crate::math::normalise;

/// The most components is 2 to this power.
const MAX_SPLIT_LEVELS: usize = 5;
const ITERATIONS_PER_LEVEL: usize = 6;
/// A component is split if it has this many effective draws for each dimension.
const SPLIT_DRAWS_PER_DIMENSION: f64 = 14.0;
/// Tempering keeps the effective sample size at least at this fraction of the draws.
const MIN_TEMPERED_EFFICIENCY: f64 = 0.2;
/// More draws are thinned to this many, which bounds the time of an iteration.
const MAX_POINTS: usize = 2500;
/// The distance of each half's mean from a split component's, in SDs of its principal axis.
const SPLIT_DISTANCE: f64 = 0.75;
const POWER_ITERATIONS: usize = 12;

pub(super) struct MixtureFit {
    points: DMatrix<f64>,
    weights: Vec<f64>,
    sample_size: f64,
    components: Vec<Component>,
    iteration: usize,
}

impl MixtureFit {
    /// Returns `None` if the covariance of the draws is singular.
    pub fn new(points: &DMatrix<f64>, ln_weights: &[f64]) -> Option<Self> {
        let (weights, _) = temper_weights(
            ln_weights,
            MIN_TEMPERED_EFFICIENCY * ln_weights.len() as f64,
        );
        let (indices, weights) = resample_systematically(&weights, MAX_POINTS);
        let points = points.select_columns(&indices);
        let (mean, covariance) = compute_moments(&points, &weights);
        Some(Self {
            components: vec![Component::new(1.0, mean, covariance)?],
            sample_size: compute_effective_sample_size(&weights),
            points,
            weights,
            iteration: 0,
        })
    }

    /// The component's effective draws for each dimension.
    fn count_draws_per_dimension(&self, component: &Component) -> f64 {
        component.weight * self.sample_size / self.points.nrows().max(1) as f64
    }

    /// Runs one iteration, and returns whether the fit is complete.
    pub fn iterate(&mut self) -> bool {
        if self.iteration.is_multiple_of(ITERATIONS_PER_LEVEL) {
            let split = |component: &Component| {
                let halves = (self.count_draws_per_dimension(component)
                    >= SPLIT_DRAWS_PER_DIMENSION)
                    .then(|| split_component(component));
                halves
                    .flatten()
                    .map_or_else(|| vec![component.clone()], Vec::from)
            };
            let components: Vec<_> = self.components.iter().flat_map(split).collect();
            if components.len() == self.components.len()
                || self.iteration == MAX_SPLIT_LEVELS * ITERATIONS_PER_LEVEL
            {
                return true;
            }
            self.components = components;
        }
        self.iteration += 1;
        let ln_densities: Vec<_> = self
            .components
            .iter()
            .map(|component| component.compute_ln_densities(&self.points))
            .collect();
        let ln_totals = sum_ln_densities(ln_densities.iter().cloned());
        let ln_factors: Vec<f64> = self
            .weights
            .iter()
            .zip(ln_totals)
            .map(|(weight, ln_total)| weight.ln() - ln_total)
            .collect();
        let update_component = |(component, mut responsibilities): (&Component, Vec<f64>)| {
            responsibilities
                .iter_mut()
                .zip(&ln_factors)
                .for_each(|(value, ln_factor)| *value += ln_factor);
            let weight = normalise(&mut responsibilities).exp();
            let (mean, covariance) = compute_moments(&self.points, &responsibilities);
            // A component with few draws keeps more of its previous shape, so that it cannot collapse.
            let damping = (1.0 + self.count_draws_per_dimension(component)).recip();
            let previous = &component.cholesky_factor * component.cholesky_factor.transpose();
            Component::new(
                weight,
                mean,
                covariance * (1.0 - damping) + previous * damping,
            )
        };
        self.components = self
            .components
            .iter()
            .zip(ln_densities)
            .filter_map(update_component)
            .collect();
        false
    }

    pub fn create_proposal(&self) -> Option<Proposal> {
        let (mean, covariance) = compute_moments(&self.points, &self.weights);
        // A covariance from few draws is too narrow in some direction.
        let inflate = |component: &Component| Component {
            cholesky_factor: &component.cholesky_factor
                * (1.0 + (1.0 + self.count_draws_per_dimension(component)).recip()),
            ..component.clone()
        };
        Proposal::with_defensive_component(
            self.components.iter().map(inflate).collect(),
            mean,
            covariance,
        )
    }
}

/// Returns two components that together have the mean and the covariance of `component`.
fn split_component(component: &Component) -> Option<[Component; 2]> {
    let factor = &component.cholesky_factor;
    let (gram, mut direction) = (
        factor.transpose() * factor,
        DVector::repeat(factor.nrows(), 1.0),
    );
    for _ in 0..POWER_ITERATIONS {
        direction = (&gram * direction).try_normalize(0.0)?;
    }
    let offset = factor * direction * SPLIT_DISTANCE;
    let mut covariance = factor * factor.transpose();
    covariance.ger(-1.0, &offset, &offset, 1.0);
    let create_half = |mean| Component::new(0.5 * component.weight, mean, covariance.clone());
    Some([
        create_half(&component.mean - &offset)?,
        create_half(&component.mean + &offset)?,
    ])
}
