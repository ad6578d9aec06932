//! Mixture approximation of a distribution: minimises the Kullback–Leibler divergence by Fisher
//! scoring with Levenberg–Marquardt damping (Marquardt 1963).

use statrs::consts::LN_SQRT_2PI;
use statrs::function::gamma::digamma;

use super::beta::compute_ln_probabilities;
use super::link::RatePrior;
use super::sinh_grid::SinhGrid;
use super::{Beta, Component, Distribution, Gamma, Level, Mixture, Normal, logistic, normalise};
use crate::error::{Error, Result};

const MAX_COMPONENTS: usize = 4;
/// Components are added until the maximum CDF error is at most this.
const CDF_TOLERANCE: f64 = 0.003;

/// A kind of component that [`condense`] can fit: [`Normal`], [`Beta`] for a distribution of log odds, or
/// [`Gamma`] for one of a log rate.
pub trait Family: Component + Copy {
    /// The member whose θ has approximately this mean and log SD. The parameters are unconstrained.
    #[doc(hidden)]
    fn near(parameters: [f64; 2]) -> Self;

    /// The sufficient statistics of `theta` that [`Self::scorer`] takes.
    #[doc(hidden)]
    fn features(theta: f64) -> [f64; 2];

    /// Maps features to the log density of θ and its derivatives with respect to the two
    /// parameters.
    #[doc(hidden)]
    fn scorer(self) -> impl Fn([f64; 2]) -> [f64; 3];

    /// A value of θ on the family's own scale.
    #[doc(hidden)]
    fn to_natural_scale(theta: f64) -> f64;
}

impl Family for Normal {
    fn near([mean, ln_sd]: [f64; 2]) -> Self {
        Self::new(mean, ln_sd.exp())
    }

    fn features(theta: f64) -> [f64; 2] {
        [theta, 0.0]
    }

    fn scorer(self) -> impl Fn([f64; 2]) -> [f64; 3] {
        let (ln_norm, scale) = (self.sd.ln() + LN_SQRT_2PI, 1.0 / self.sd);
        move |[theta, _]| {
            let z = (theta - self.mean) * scale;
            [-0.5 * z * z - ln_norm, z * scale, z * z - 1.0]
        }
    }

    fn to_natural_scale(theta: f64) -> f64 {
        theta
    }
}

impl Family for Beta {
    fn near([mean, ln_sd]: [f64; 2]) -> Self {
        let (precision, odds) = ((-2.0 * ln_sd).exp(), mean.clamp(-30.0, 30.0).exp());
        Self::new(precision * (1.0 + odds), precision * (1.0 + 1.0 / odds))
    }

    fn features(theta: f64) -> [f64; 2] {
        compute_ln_probabilities(theta)
    }

    fn scorer(self) -> impl Fn([f64; 2]) -> [f64; 3] {
        let (Self { a, b }, ln_norm, rate) = (self, self.compute_ln_normalizer(), self.mean());
        let [mean_p, mean_q] = [a, b].map(|shape| digamma(shape) - digamma(a + b));
        move |[ln_p, ln_q]| {
            let (by_ln_a, by_ln_b) = (a * (ln_p - mean_p), b * (ln_q - mean_q));
            [
                a * ln_p + b * ln_q - ln_norm,
                rate * by_ln_a - (1.0 - rate) * by_ln_b,
                -2.0 * (by_ln_a + by_ln_b),
            ]
        }
    }

    fn to_natural_scale(theta: f64) -> f64 {
        logistic(theta)
    }
}

impl Family for Gamma {
    fn near([mean, ln_sd]: [f64; 2]) -> Self {
        let shape = (-2.0 * ln_sd).exp();
        Self::new(shape, shape * (-mean.clamp(-200.0, 200.0)).exp())
    }

    fn features(theta: f64) -> [f64; 2] {
        Self::compute_statistics(theta).0
    }

    fn scorer(self) -> impl Fn([f64; 2]) -> [f64; 3] {
        let (Self { shape, rate }, ln_norm) = (self, self.compute_ln_normalizer());
        let mean_theta = digamma(shape) - rate.ln();
        move |[theta, negative_value]| {
            let by_ln_rate = shape + rate * negative_value;
            [
                shape * theta + rate * negative_value - ln_norm,
                -by_ln_rate,
                -2.0 * (shape * (theta - mean_theta) + by_ln_rate),
            ]
        }
    }

    fn to_natural_scale(theta: f64) -> f64 {
        theta.exp()
    }
}

/// The result of [`condense`].
#[derive(Clone, Debug)]
pub struct FittedMixture<D> {
    /// The components are in descending order of weight.
    pub mixture: Mixture<D>,
    /// The maximum absolute difference between its CDF and the exact CDF.
    pub gap: f64,
}

impl<D> FittedMixture<D> {
    /// Whether `gap` is at most 0.003.
    pub fn is_near(&self) -> bool {
        self.gap <= CDF_TOLERANCE
    }
}

/// Fits the mixture with the fewest components, up to four, whose CDF is within 0.003 of `exact`'s.
/// If there is none, returns the fit with the smallest CDF error. The fit is deterministic.
///
/// ```
/// use borrowing_lab::math::{Mixture, Normal, condense};
///
/// let exact = Mixture::new(vec![(0.7, Normal::new(0.0, 1.0)), (0.3, Normal::new(0.0, 4.0))])?;
/// let fitted = condense::<Normal>(&exact)?;
/// assert_eq!(fitted.mixture.components().len(), 2);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
pub fn condense<D: Family>(exact: &dyn Distribution) -> Result<FittedMixture<D>> {
    let quartiles = exact.interval(Level::HALF);
    let sd = (quartiles.upper - quartiles.lower) / 1.349;
    if !sd.is_normal()
        || exact
            .list_normal_components()
            .iter()
            .any(|(weight, normal)| normal.sd == 0.0 && *weight > CDF_TOLERANCE)
    {
        return Err(Error::Model("a point mass has no mixture to fit"));
    }
    let grid = SinhGrid {
        centre: quartiles.median,
        scale: 0.5 * sd,
        step: 0.16,
    };
    let [low, high] =
        [1e-5, 1.0 - 1e-5].map(|probability| grid.find_index_below(exact.quantile(probability)));
    let positions: Vec<(f64, f64)> = (low.max(-150)..=high.min(150) + 1)
        .map(|index| grid.get_node(index))
        .collect();
    let total: f64 = positions
        .iter()
        .map(|(x, width)| width * exact.density(*x))
        .sum();
    let nodes: Vec<_> = positions
        .iter()
        .map(|&(x, width)| (width * exact.density(x) / total, D::features(x)))
        .collect();
    let cdf_points: Vec<(f64, f64)> = positions
        .iter()
        .map(|&(x, _)| (D::to_natural_scale(x), exact.cdf(x)))
        .filter(|(_, probability)| (1e-3..0.999).contains(probability))
        .collect();

    let mut best: Option<FittedMixture<D>> = None;
    for component_count in 1..=MAX_COMPONENTS {
        // Initial values: equal weights, a common mean, and SDs that double between components.
        let initial_parameters = |component_index: usize| {
            [
                0.0,
                quartiles.median,
                sd.ln() + 0.7 * (component_index as f64 - 0.4 * (component_count - 1) as f64),
            ]
        };
        let parameters = fit_by_fisher_scoring::<D>(
            &nodes,
            (0..component_count).flat_map(initial_parameters).collect(),
        );
        let mut weights: Vec<f64> = parameters.iter().step_by(3).copied().collect();
        normalise(&mut weights);
        let components: Vec<_> = weights
            .into_iter()
            .zip(parameters.chunks(3).map(|part| D::near([part[1], part[2]])))
            .collect();
        let mixture = Mixture::of(super::sorted_by(&components, |component| -component.0));
        let gap = cdf_points
            .iter()
            .map(|&(x, probability)| (mixture.cdf(x) - probability).abs())
            .fold(0.0, f64::max);
        if best.as_ref().is_none_or(|best| gap < best.gap) {
            best = Some(FittedMixture { mixture, gap });
        }
        if gap <= CDF_TOLERANCE {
            break;
        }
    }
    best.ok_or(Error::NoConvergence("the mixture's parameters"))
}

/// The expected log density of a mixture, its gradient, and Fisher's information.
struct Score {
    value: f64,
    gradient: Vec<f64>,
    information: Vec<f64>,
}

/// Each component has three parameters: its unnormalised log weight, and its family's two.
fn compute_score<D: Family>(nodes: &[(f64, [f64; 2])], parameters: &[f64]) -> Score {
    let parameter_count = parameters.len();
    let mut weights: Vec<f64> = parameters.iter().step_by(3).copied().collect();
    let ln_total_mass = normalise(&mut weights);
    let scorers: Vec<_> = parameters
        .chunks(3)
        .map(|part| D::near([part[1], part[2]]).scorer())
        .collect();
    let mut score = Score {
        value: 0.0,
        gradient: vec![0.0; parameter_count],
        information: vec![0.0; parameter_count * parameter_count],
    };
    let (mut responsibilities, mut node_gradient) = (weights.clone(), vec![0.0; parameter_count]);
    for &(mass, features) in nodes {
        for (part, scorer) in scorers.iter().enumerate() {
            node_gradient[3 * part..3 * part + 3].copy_from_slice(&scorer(features));
            responsibilities[part] = node_gradient[3 * part] + parameters[3 * part] - ln_total_mass;
        }
        score.value += mass * normalise(&mut responsibilities);
        for ((node_gradient, responsibility), weight) in node_gradient
            .chunks_mut(3)
            .zip(&responsibilities)
            .zip(&weights)
        {
            (node_gradient[0], node_gradient[1], node_gradient[2]) = (
                responsibility - weight,
                responsibility * node_gradient[1],
                responsibility * node_gradient[2],
            );
        }
        for (row, &first) in node_gradient.iter().enumerate() {
            score.gradient[row] += mass * first;
            score.information[row * parameter_count..]
                .iter_mut()
                .zip(&node_gradient[..=row])
                .for_each(|(sum, second)| *sum += mass * first * second);
        }
    }
    score
}

/// Fisher scoring with Levenberg–Marquardt damping.
fn fit_by_fisher_scoring<D: Family>(
    nodes: &[(f64, [f64; 2])],
    mut parameters: Vec<f64>,
) -> Vec<f64> {
    let (mut current, mut damping) = (compute_score::<D>(nodes, &parameters), 0.1);
    for _ in 0..80 {
        let step = solve_damped_step(&current, damping);
        let candidate: Vec<f64> = parameters
            .iter()
            .zip(&step)
            .map(|(value, step)| value + step)
            .collect();
        let is_step_bounded = step
            .iter()
            .enumerate()
            .all(|(index, step)| index % 3 == 1 || step.abs() < 1.5);
        match is_step_bounded
            .then(|| compute_score::<D>(nodes, &candidate))
            .filter(|next| next.value >= current.value)
        {
            Some(next) => {
                let has_converged = next.value - current.value < 2e-8 && damping < 0.01;
                (parameters, current, damping) = (candidate, next, (0.25 * damping).max(1e-7));
                if has_converged {
                    break;
                }
            }
            None if damping > 1e8 => break,
            None => damping *= 5.0,
        }
    }
    parameters
}

/// Solves by Cholesky decomposition. Only the lower triangle of `score.information` is filled.
fn solve_damped_step(score: &Score, damping: f64) -> Vec<f64> {
    let (size, mut lower, mut step) = (
        score.gradient.len(),
        score.information.clone(),
        score.gradient.clone(),
    );
    for row in 0..size {
        lower[row * size + row] = lower[row * size + row] * (1.0 + damping) + 1e-30;
        for column in 0..=row {
            let dot_product: f64 = (0..column)
                .map(|inner| lower[row * size + inner] * lower[column * size + inner])
                .sum();
            let remainder = lower[row * size + column] - dot_product;
            lower[row * size + column] = if column == row {
                remainder.max(1e-300).sqrt()
            } else {
                remainder / lower[column * size + column]
            };
        }
        step[row] = (step[row]
            - (0..row)
                .map(|inner| lower[row * size + inner] * step[inner])
                .sum::<f64>())
            / lower[row * size + row];
    }
    for row in (0..size).rev() {
        step[row] = (step[row]
            - (row + 1..size)
                .map(|inner| lower[inner * size + row] * step[inner])
                .sum::<f64>())
            / lower[row * size + row];
    }
    step
}
