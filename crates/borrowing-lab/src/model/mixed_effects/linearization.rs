//! A first-order expansion of a subject's predictions about its conditional mode (Lindstrom and
//! Bates 1990, *Biometrics* 46:673).
//!
//! It only guides the exact computation: it locates the quadrature grids, and gives a cheap marginal
//! likelihood from which the first proposal is built.

use nalgebra::{SMatrix, SVector};

use super::hyperparameters::{Hyperparameters, MAX_RESIDUAL_GROUPS};
use super::{MixedEffectsModel, StructuralModel};

const GAUSS_NEWTON_ITERATIONS: usize = 4;
const MAX_STEP_HALVINGS: i32 = 8;
/// Gauss–Newton stops once the log density rises by less than this.
const MODE_TOLERANCE: f64 = 0.02;
const FINITE_DIFFERENCE_STEP: f64 = 1e-6;

/// The random effects at one value of the population parameters, as θ = mean + `loadings`·u with u
/// standard normal. It is the same for every subject.
pub(super) struct RandomEffects<const P: usize> {
    pub hyperparameters: Hyperparameters<P>,
    /// Only the first `dimension` columns are nonzero.
    pub loadings: SMatrix<f64, P, P>,
    pub dimension: usize,
    /// If column 0 lies along the additive direction, what it adds to a prediction.
    pub additive_sd: Option<f64>,
    pub inverse_sigmas: [f64; MAX_RESIDUAL_GROUPS],
}

impl<const P: usize> RandomEffects<P> {
    pub fn new<M: StructuralModel<P>>(hyperparameters: Hyperparameters<P>) -> Self {
        let omegas = hyperparameters.omegas;
        let additive_direction = M::ADDITIVE_DIRECTION.filter(|direction| {
            direction.iter().any(|&component| component != 0.0)
                && (0..P).all(|index| direction[index] == 0.0 || omegas[index] > 0.0)
        });
        let (mut basis, mut dimension) = (SMatrix::<f64, P, P>::zeros(), 0);
        let (mut additive_sd, mut pivot) = (None, P);
        let mut reflection = SVector::<f64, P>::zeros();
        if let Some(direction) = additive_direction {
            let standardized = SVector::<f64, P>::from_fn(|index, _| {
                direction[index] / omegas[index].max(f64::MIN_POSITIVE)
            });
            let unit = standardized.normalize();
            (additive_sd, pivot) = (Some(standardized.norm().recip()), unit.iamax());
            basis.set_column(0, &unit);
            dimension = 1;
            // A Householder reflection completes the orthonormal basis.
            reflection = unit;
            reflection[pivot] += unit[pivot].signum();
            reflection.normalize_mut();
        }
        for index in (0..P).filter(|&index| omegas[index] > 0.0 && index != pivot) {
            let mut column = -2.0 * reflection[index] * reflection;
            column[index] += 1.0;
            basis.set_column(dimension, &column);
            dimension += 1;
        }
        Self {
            hyperparameters,
            loadings: SMatrix::from_diagonal(&omegas) * basis,
            dimension,
            additive_sd,
            inverse_sigmas: hyperparameters.ln_sigmas.map(|ln_sigma| (-ln_sigma).exp()),
        }
    }

    /// The mean of the subject's parameters, given its covariates.
    pub fn compute_subject_mean<M: StructuralModel<P>>(&self, subject: &M) -> SVector<f64, P> {
        let means = self.hyperparameters.means;
        means + SVector::from(subject.compute_covariate_effects(&means.into()))
    }
}

#[derive(Clone, Debug)]
struct LinearizedObservation<const P: usize> {
    residual: f64,
    gradient: SVector<f64, P>,
    residual_group: usize,
}

/// One subject's expansion.
#[derive(Clone, Debug)]
pub(super) struct Linearization<const P: usize> {
    pub expansion_point: SVector<f64, P>,
    observations: Vec<LinearizedObservation<P>>,
}

/// The normal approximation to the conditional posterior of u.
pub(super) struct ConditionalNormal<const P: usize> {
    pub mode: SVector<f64, P>,
    /// The lower Cholesky factor of the precision matrix.
    pub cholesky_factor: SMatrix<f64, P, P>,
    /// The log marginal likelihood of the linearized model, up to a constant.
    pub ln_likelihood: f64,
}

impl<const P: usize> Linearization<P> {
    pub fn without_observations() -> Self {
        Self {
            expansion_point: SVector::zeros(),
            observations: Vec::new(),
        }
    }

    /// Expands the subject about its conditional mode, which is searched by damped Gauss–Newton steps.
    /// The search starts from the better of the population mean and the mode that `previous` implies.
    pub fn new<M: StructuralModel<P>>(
        model: &MixedEffectsModel<M, P>,
        subject_index: usize,
        effects: &RandomEffects<P>,
        previous: Option<&Self>,
    ) -> Self {
        let subject = &model.subjects[subject_index];
        let mean = effects.compute_subject_mean(subject);
        let get_parameters = |u: &SVector<f64, P>| mean + effects.loadings * u;
        let compute_ln_density = |u: &SVector<f64, P>| {
            let residuals = compute_residuals(model, subject_index, &get_parameters(u));
            let observations = model.get_observations(subject_index).iter().zip(residuals);
            let sum_of_squares = observations.map(|(observation, residual)| {
                let residual = if observation.is_censored {
                    residual.min(0.0)
                } else {
                    residual
                };
                (residual * effects.inverse_sigmas[observation.residual_group]).powi(2)
            });
            (-0.5 * (u.norm_squared() + sum_of_squares.sum::<f64>())).max(f64::MIN)
        };
        let mut mode = SVector::zeros();
        let mut ln_density = compute_ln_density(&mode);
        let mut linearization = previous
            .cloned()
            .unwrap_or_else(|| Self::expand(model, subject_index, mean));
        for iteration in 0..GAUSS_NEWTON_ITERATIONS {
            let step = linearization.condition(effects, &mean).mode - mode;
            let improvement = (0..MAX_STEP_HALVINGS)
                .map(|halvings| mode + step * 0.5f64.powi(halvings))
                .map(|candidate| (candidate, compute_ln_density(&candidate)))
                .find(|candidate| candidate.1 >= ln_density);
            let previous_ln_density = ln_density;
            (mode, ln_density) = improvement.unwrap_or((mode, ln_density));
            linearization = Self::expand(model, subject_index, get_parameters(&mode));
            if iteration > 0 && ln_density < previous_ln_density + MODE_TOLERANCE {
                break;
            }
        }
        linearization
    }

    /// A censored observation counts as a measurement at its limit if the prediction exceeds the
    /// limit, and is otherwise omitted.
    fn expand<M: StructuralModel<P>>(
        model: &MixedEffectsModel<M, P>,
        subject_index: usize,
        expansion_point: SVector<f64, P>,
    ) -> Self {
        let residuals = compute_residuals(model, subject_index, &expansion_point);
        let mut gradients = vec![SVector::<f64, P>::zeros(); residuals.len()];
        for parameter in 0..P {
            let scale = model.priors.means[parameter].sd + model.priors.omegas[parameter].size();
            if scale == 0.0 {
                continue;
            }
            let (mut perturbed, step) = (expansion_point, FINITE_DIFFERENCE_STEP * scale);
            perturbed[parameter] += step;
            let perturbed_residuals = compute_residuals(model, subject_index, &perturbed);
            for (index, gradient) in gradients.iter_mut().enumerate() {
                gradient[parameter] = (residuals[index] - perturbed_residuals[index]) / step;
            }
        }
        let observations = model.get_observations(subject_index).iter().zip(residuals);
        let observations = observations
            .zip(gradients)
            .filter(|((observation, residual), gradient)| {
                (residual + gradient.sum()).is_finite()
                    && (!observation.is_censored || *residual < 0.0)
            })
            .map(
                |((observation, residual), gradient)| LinearizedObservation {
                    residual,
                    gradient,
                    residual_group: observation.residual_group,
                },
            );
        Self {
            expansion_point,
            observations: observations.collect(),
        }
    }

    /// Conditions the random effects on the linearized observations, in closed form.
    pub fn condition(
        &self,
        effects: &RandomEffects<P>,
        subject_mean: &SVector<f64, P>,
    ) -> ConditionalNormal<P> {
        let offset = subject_mean - self.expansion_point;
        let mut precision = SMatrix::<f64, P, P>::identity();
        let (mut score, mut ln_likelihood) = (SVector::<f64, P>::zeros(), 0.0);
        let transposed_loadings = effects.loadings.transpose();
        for observation in &self.observations {
            let inverse_sigma = effects.inverse_sigmas[observation.residual_group];
            let gradient = transposed_loadings * observation.gradient * inverse_sigma;
            let residual =
                (observation.residual - observation.gradient.dot(&offset)) * inverse_sigma;
            precision += gradient * gradient.transpose();
            score += gradient * residual;
            ln_likelihood -= 0.5 * residual * residual
                + effects.hyperparameters.ln_sigmas[observation.residual_group];
        }
        // The factorization fails only where rounding has swamped the prior's unit precision.
        let Some(cholesky) = precision.cholesky() else {
            return ConditionalNormal {
                mode: SVector::zeros(),
                cholesky_factor: SMatrix::identity(),
                ln_likelihood: f64::NEG_INFINITY,
            };
        };
        let mode = cholesky.solve(&score);
        let cholesky_factor = cholesky.unpack();
        ConditionalNormal {
            mode,
            cholesky_factor,
            ln_likelihood: ln_likelihood + 0.5 * score.dot(&mode)
                - cholesky_factor.diagonal().product().ln(),
        }
    }
}

fn compute_residuals<M: StructuralModel<P>, const P: usize>(
    model: &MixedEffectsModel<M, P>,
    subject_index: usize,
    parameters: &SVector<f64, P>,
) -> Vec<f64> {
    let subject = &model.subjects[subject_index];
    let mut predictions = vec![0.0; subject.get_observations().len()];
    subject.predict(&(*parameters).into(), &mut predictions);
    let observations = model.get_observations(subject_index).iter();
    observations
        .zip(predictions)
        .map(|(observation, prediction)| observation.value - prediction)
        .collect()
}

/// Expands every subject at `hyperparameters`. `previous` may be empty.
pub(super) fn linearize_subjects<M: StructuralModel<P>, const P: usize>(
    model: &MixedEffectsModel<M, P>,
    hyperparameters: Hyperparameters<P>,
    previous: &[Linearization<P>],
) -> Vec<Linearization<P>> {
    let effects = RandomEffects::new::<M>(hyperparameters);
    (0..model.subjects.len())
        .map(|index| Linearization::new(model, index, &effects, previous.get(index)))
        .collect()
}
