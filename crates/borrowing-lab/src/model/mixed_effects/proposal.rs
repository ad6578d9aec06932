//! The importance sampler's proposal: a mixture of multivariate t distributions.

use nalgebra::{DMatrix, DVector};

use crate::math::{ln_add, normalise, probit};

/// An even number, so that the χ² variate is a sum of exponential variates.
const DEGREES_OF_FREEDOM: usize = 6;
/// The weight of a single wide component, which bounds the importance weights (Hesterberg 1995,
/// *Technometrics* 37:185).
const DEFENSIVE_WEIGHT: f64 = 0.12;
/// The defensive component's scale matrix over the covariance.
const DEFENSIVE_INFLATION: f64 = 2.0;
/// Tempering keeps the effective sample size at least at this fraction of the draws.
const MIN_TEMPERED_EFFICIENCY: f64 = 0.25;

#[derive(Clone, Debug)]
pub(super) struct Component {
    pub weight: f64,
    pub mean: DVector<f64>,
    /// The lower Cholesky factor of the scale matrix.
    pub cholesky_factor: DMatrix<f64>,
}

impl Component {
    pub fn new(weight: f64, mean: DVector<f64>, scale_matrix: DMatrix<f64>) -> Option<Self> {
        Some(Self {
            weight,
            mean,
            cholesky_factor: scale_matrix.cholesky()?.unpack(),
        })
    }

    /// The log of the weight times the density at each column of `points`, up to a shared constant.
    pub fn compute_ln_densities(&self, points: &DMatrix<f64>) -> Vec<f64> {
        let mut standardized = subtract_mean(points, &self.mean);
        self.cholesky_factor
            .solve_lower_triangular_unchecked_mut(&mut standardized);
        let ln_constant = self.weight.ln() - self.cholesky_factor.diagonal().map(f64::ln).sum();
        let exponent = 0.5 * (DEGREES_OF_FREEDOM + points.nrows()) as f64;
        standardized
            .column_iter()
            .map(|z| {
                ln_constant - exponent * (1.0 + z.norm_squared() / DEGREES_OF_FREEDOM as f64).ln()
            })
            .collect()
    }
}

/// Adds the components' densities at each point, on the log scale.
pub(super) fn sum_ln_densities(components: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let add = |totals: Vec<f64>, terms: Vec<f64>| {
        totals
            .into_iter()
            .zip(terms)
            .map(|(total, term)| ln_add(total, term))
            .collect()
    };
    components.reduce(add).unwrap_or_default()
}

fn subtract_mean(points: &DMatrix<f64>, mean: &DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(points.nrows(), points.ncols(), |row, column| {
        points[(row, column)] - mean[row]
    })
}

/// The mean and covariance of the columns of `points`, under `weights` that sum to 1.
pub(super) fn compute_moments(
    points: &DMatrix<f64>,
    weights: &[f64],
) -> (DVector<f64>, DMatrix<f64>) {
    let mean = points * DVector::from_column_slice(weights);
    let mut covariance = DMatrix::zeros(points.nrows(), points.nrows());
    for (deviation, &weight) in subtract_mean(points, &mean).column_iter().zip(weights) {
        covariance.ger(weight, &deviation, &deviation, 1.0);
    }
    (mean, covariance)
}

/// Kish's effective sample size of `weights` that sum to 1.
pub(super) fn compute_effective_sample_size(weights: &[f64]) -> f64 {
    weights
        .iter()
        .map(|weight| weight * weight)
        .sum::<f64>()
        .recip()
}

/// Raises the weights to the largest power, up to 1, that leaves `min_sample_size` effective draws.
/// Returns the normalized weights, and whether the power is 1.
pub(super) fn temper_weights(ln_weights: &[f64], min_sample_size: f64) -> (Vec<f64>, bool) {
    let mut power = 1.0;
    loop {
        let mut weights: Vec<f64> = ln_weights
            .iter()
            .map(|ln_weight| power * ln_weight)
            .collect();
        normalise(&mut weights);
        let sample_size = compute_effective_sample_size(&weights);
        if sample_size >= min_sample_size || power < 1e-30 {
            return (weights, power == 1.0);
        }
        power *= if sample_size < 0.2 * min_sample_size {
            0.3
        } else {
            0.8
        };
    }
}

#[derive(Clone, Debug)]
pub(super) struct Proposal {
    components: Vec<Component>,
    /// The mean of the weighted draws that it was fitted to.
    pub mean: DVector<f64>,
}

impl Proposal {
    /// A standard t distribution, which covers the prior.
    pub fn new(dimension: usize) -> Self {
        let mean = DVector::zeros(dimension);
        let component = Component {
            weight: 1.0,
            mean: mean.clone(),
            cholesky_factor: DMatrix::identity(dimension, dimension),
        };
        Self {
            components: vec![component],
            mean,
        }
    }

    /// Returns the Sobol' points at `indices` under the scrambling `seed`, as columns, with their log
    /// densities up to a constant.
    pub fn draw_points(
        &self,
        indices: std::ops::Range<usize>,
        seed: u32,
    ) -> (DMatrix<f64>, Vec<f64>) {
        let dimension = self.mean.len();
        let mut points = DMatrix::zeros(dimension, indices.len());
        for (index, mut point) in indices.zip(points.column_iter_mut()) {
            let mut uniforms =
                (0..).flat_map(|set| sobol_burley::sample_4d(index as u32, set, seed));
            let mut draw_uniform = || f64::from(uniforms.next().unwrap_or(0.5)) + 0.5f64.powi(25);
            let mut remaining_weight = draw_uniform();
            let component = self.components.iter().find(|component| {
                remaining_weight -= component.weight;
                remaining_weight <= 0.0
            });
            let component = component.unwrap_or(&self.components[0]);
            let normals = DVector::from_fn(dimension, |_, _| probit(draw_uniform()));
            let product: f64 = (0..DEGREES_OF_FREEDOM / 2)
                .map(|_| draw_uniform())
                .product();
            let radius = (DEGREES_OF_FREEDOM as f64 / (-2.0 * product.ln())).sqrt();
            point.copy_from(&(&component.mean + &component.cholesky_factor * normals * radius));
        }
        let ln_densities = sum_ln_densities(
            self.components
                .iter()
                .map(|component| component.compute_ln_densities(&points)),
        );
        (points, ln_densities)
    }

    /// Fits one component to the tempered draws, and returns whether they needed no tempering.
    /// Returns `None` if their covariance is singular.
    pub fn fit_tempered(points: &DMatrix<f64>, ln_weights: &[f64]) -> Option<(Self, bool)> {
        let min_sample_size = MIN_TEMPERED_EFFICIENCY * ln_weights.len() as f64;
        let (weights, is_untempered) = temper_weights(ln_weights, min_sample_size);
        let (mean, covariance) = compute_moments(points, &weights);
        let components = vec![Component::new(1.0, mean.clone(), covariance)?];
        Some((Self { components, mean }, is_untempered))
    }

    /// Combines fitted `components` with a wide one that has the overall moments.
    pub fn with_defensive_component(
        mut components: Vec<Component>,
        mean: DVector<f64>,
        covariance: DMatrix<f64>,
    ) -> Option<Self> {
        let total_weight: f64 = components.iter().map(|component| component.weight).sum();
        for component in &mut components {
            component.weight *= (1.0 - DEFENSIVE_WEIGHT) / total_weight;
        }
        components.push(Component::new(
            DEFENSIVE_WEIGHT,
            mean.clone(),
            covariance * DEFENSIVE_INFLATION,
        )?);
        Some(Self { components, mean })
    }
}
