//! Integrates one subject's random effects at one value of the population parameters.
//!
//! The grid is standardized by the linearized model's conditional normal, and is swept one dimension
//! inside another. The additive direction is the innermost, so it needs no further predictions.

use nalgebra::{SMatrix, SVector};

use super::linearization::{Linearization, RandomEffects};
use super::resampling::create_resampler;
use super::trapezoid::{Integrand, sweep_grid};
use super::{MixedEffectsModel, Observation, StructuralModel};
use crate::math::{QuickExp, SeededRng, compute_ln_normal_cdf};

/// The most evaluations for one integral. Only values of the population parameters that are far from
/// the posterior reach it.
const MAX_EVALUATIONS: usize = 20_000;

/// A value of the subject's parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node<const P: usize> {
    pub parameters: SVector<f64, P>,
    /// Its conditional probability. During the integration, the log of its unnormalized weight.
    pub weight: f64,
}

/// The buffers that successive integrals reuse.
#[derive(Default)]
pub(super) struct Workspace<const P: usize> {
    pub nodes: Vec<Node<P>>,
    /// The number of evaluations in the last integral, including those of discarded grids.
    pub evaluation_count: usize,
    predictions: Vec<f64>,
}

impl<const P: usize> Workspace<P> {
    /// Reduces the nodes to at most `count` by systematic resampling with the given `offset`.
    pub fn resample_nodes(&mut self, count: usize, offset: f64) {
        if self.nodes.len() <= count {
            return;
        }
        let mut resample = create_resampler(count, offset);
        self.nodes.retain_mut(|node| {
            node.weight = resample(node.weight);
            node.weight > 0.0
        });
    }
}

struct SubjectIntegral<'a, M, const P: usize> {
    subject: &'a M,
    observations: &'a [Observation],
    effects: &'a RandomEffects<P>,
    mean: SVector<f64, P>,
    /// Column k is the change in u for one unit along dimension k of the grid.
    axes: SMatrix<f64, P, P>,
    shifts: [f64; P],
    /// The conditional SD of u₀, if u₀ is integrated in closed form.
    closed_form_sd: Option<f64>,
    /// The standard normal draw at which u₀ is recorded. Its sign alternates between nodes.
    normal_draw: f64,
    max_ln_density: f64,
    workspace: &'a mut Workspace<P>,
}

/// One line of the grid.
struct GridLine<'a, 'b, M, const P: usize> {
    integral: &'a mut SubjectIntegral<'b, M, P>,
    dimension: usize,
    origin: SVector<f64, P>,
}

impl<M: StructuralModel<P>, const P: usize> Integrand for GridLine<'_, '_, M, P> {
    fn evaluate(&mut self, x: f64) -> f64 {
        let u = self.origin + self.integral.axes.column(self.dimension) * x;
        self.integral.integrate_dimensions(self.dimension, u)
    }

    fn get_global_peak(&self) -> f64 {
        self.integral.max_ln_density
    }

    fn count_nodes(&self) -> usize {
        self.integral.workspace.nodes.len()
    }

    fn truncate_nodes(&mut self, count: usize) {
        self.integral.workspace.nodes.truncate(count);
    }
}

impl<M: StructuralModel<P>, const P: usize> SubjectIntegral<'_, M, P> {
    /// Records the nodes of the first `dimension_count` dimensions about `u`, and returns the largest
    /// log integrand among them.
    fn integrate_dimensions(&mut self, dimension_count: usize, mut u: SVector<f64, P>) -> f64 {
        if self.workspace.evaluation_count >= MAX_EVALUATIONS {
            return f64::NEG_INFINITY;
        }
        let is_additive = self.effects.additive_sd.is_some();
        if dimension_count == usize::from(is_additive) {
            let mut predicted_u = u;
            if is_additive {
                predicted_u[0] = 0.0;
            }
            let parameters = self.mean + self.effects.loadings * predicted_u;
            self.subject
                .predict(&parameters.into(), &mut self.workspace.predictions);
        }
        match (dimension_count, self.closed_form_sd) {
            (0, _) => self.record_node(u, self.compute_ln_density(&u)),
            (1, Some(sd)) => {
                u[0] = self.compute_additive_score() * sd * sd;
                let ln_density = self.compute_ln_density(&u);
                self.normal_draw = -self.normal_draw;
                u[0] += sd * self.normal_draw;
                self.record_node(u, ln_density)
            }
            _ => {
                let (first_node, dimension) = (self.workspace.nodes.len(), dimension_count - 1);
                let shift = self.shifts[dimension];
                let mut line = GridLine {
                    integral: self,
                    dimension,
                    origin: u,
                };
                let (step, peak) = sweep_grid(&mut line, shift);
                let ln_step = step.ln();
                for node in &mut self.workspace.nodes[first_node..] {
                    node.weight += ln_step;
                }
                peak
            }
        }
    }

    /// The derivative of the log likelihood with respect to u₀, at u₀ = 0.
    fn compute_additive_score(&self) -> f64 {
        let pairs = self.observations.iter().zip(&self.workspace.predictions);
        let residual_sum: f64 = pairs
            .filter(|(observation, _)| observation.residual_group == 0)
            .map(|(observation, prediction)| observation.value - prediction)
            .sum();
        residual_sum
            * self.effects.additive_sd.unwrap_or(0.0)
            * self.effects.inverse_sigmas[0].powi(2)
    }

    /// The log prior density of `u` plus the log likelihood, without the terms that are free of `u`.
    fn compute_ln_density(&self, u: &SVector<f64, P>) -> f64 {
        let offset = self.effects.additive_sd.map_or(0.0, |sd| sd * u[0]);
        let mut ln_density = -0.5 * u.norm_squared();
        for (observation, prediction) in self.observations.iter().zip(&self.workspace.predictions) {
            let group = observation.residual_group;
            let residual = observation.value - prediction - if group == 0 { offset } else { 0.0 };
            let z = residual * self.effects.inverse_sigmas[group];
            ln_density += if observation.is_censored {
                compute_ln_normal_cdf(z)
            } else {
                -0.5 * z * z
            };
        }
        ln_density
    }

    fn record_node(&mut self, u: SVector<f64, P>, ln_density: f64) -> f64 {
        self.workspace.evaluation_count += 1;
        if !ln_density.is_finite() {
            return f64::NEG_INFINITY;
        }
        self.max_ln_density = self.max_ln_density.max(ln_density);
        self.workspace.nodes.push(Node {
            parameters: self.mean + self.effects.loadings * u,
            weight: ln_density,
        });
        ln_density
    }
}

/// Returns the subject's log marginal likelihood up to a constant, and leaves its conditional
/// posterior in `workspace.nodes`. The same `draw_index` gives the same shifts.
pub(super) fn integrate_subject<M: StructuralModel<P>, const P: usize>(
    model: &MixedEffectsModel<M, P>,
    subject_index: usize,
    linearization: &Linearization<P>,
    effects: &RandomEffects<P>,
    draw_index: usize,
    workspace: &mut Workspace<P>,
) -> f64 {
    let subject = &model.subjects[subject_index];
    let observations = model.get_observations(subject_index);
    let mean = effects.compute_subject_mean(subject);
    let conditional = linearization.condition(effects, &mean);
    let mut axes = SMatrix::<f64, P, P>::identity();
    conditional
        .cholesky_factor
        .tr_solve_lower_triangular_unchecked_mut(&mut axes);

    let group_zero = || {
        observations
            .iter()
            .filter(|observation| observation.residual_group == 0)
    };
    let closed_form_sd = effects
        .additive_sd
        .filter(|_| group_zero().all(|observation| !observation.is_censored))
        .map(|sd| {
            let information =
                group_zero().count() as f64 * (sd * effects.inverse_sigmas[0]).powi(2);
            (1.0 + information).sqrt().recip()
        });
    if let Some(sd) = closed_form_sd {
        axes[(0, 0)] = sd;
    }
    let ln_sigma_sum: f64 = observations
        .iter()
        .filter(|observation| !observation.is_censored)
        .map(|observation| effects.hyperparameters.ln_sigmas[observation.residual_group])
        .sum();

    workspace.nodes.clear();
    workspace.evaluation_count = 0;
    workspace
        .predictions
        .resize(subject.get_observations().len(), 0.0);
    let mut draws = SeededRng::new(draw_index as u32, subject_index);
    SubjectIntegral {
        subject,
        observations,
        effects,
        mean,
        axes,
        shifts: std::array::from_fn(|_| draws.uniform()),
        closed_form_sd,
        normal_draw: draws.normal(),
        max_ln_density: f64::NEG_INFINITY,
        workspace,
    }
    .integrate_dimensions(effects.dimension, conditional.mode);

    let nodes = &mut workspace.nodes;
    let peak = nodes
        .iter()
        .fold(f64::MIN, |peak, node| peak.max(node.weight));
    let mut total = 0.0;
    for node in nodes.iter_mut() {
        node.weight = (node.weight - peak).quick_exp();
        total += node.weight;
    }
    nodes.iter_mut().for_each(|node| node.weight /= total);
    peak + (total * axes.diagonal().product()).ln() - ln_sigma_sum
}
