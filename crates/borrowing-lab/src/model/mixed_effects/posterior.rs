//! The weighted draws of one round, the marginal posteriors that they give, and their numerical error.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::hyperparameters::{Hyperparameters, MAX_RESIDUAL_GROUPS};
use super::linearization::{Linearization, RandomEffects};
use super::subject_integral::{Node, Workspace, integrate_subject};
use super::{MixedEffectsModel, StructuralModel};
use crate::error::{Error, Result, require_positive};
use crate::math::{Histogram, HistogramBuilder, Level, SeededRng, normalise};

/// The largest errors, in probability, of a median and of an interval's end.
const MEDIAN_TOLERANCE: f64 = 0.04;
const INTERVAL_TOLERANCE: f64 = 0.01;
/// A tolerance must span this many standard errors.
const STANDARD_ERRORS_PER_TOLERANCE: f64 = 3.0;
/// With fewer effective draws, the standard errors are themselves unreliable.
const MIN_EFFECTIVE_SAMPLE_SIZE: f64 = 1000.0;
/// New subjects are simulated at these many antithetic pairs for each draw.
const NEW_SUBJECT_PAIRS: usize = 4;
/// The most nodes of one subject and draw that enter its histograms. The numerical error is that of one.
const MAX_HISTOGRAM_NODES: usize = 24;
/// Keeps the squared weights finite.
const MAX_LN_WEIGHT: f64 = 300.0;

/// A scalar whose marginal posterior can be asked for. Its fields are indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Estimand {
    /// A parameter's population mean μ.
    Mean(usize),
    /// A parameter's between-subject SD ω.
    Omega(usize),
    /// The log of a residual group's SD σ.
    LnSigma(usize),
    /// A parameter of a new subject, without covariate effects.
    NewSubject(usize),
    /// A parameter of one subject, with its covariate effects.
    Subject {
        /// The subject.
        subject: usize,
        /// The parameter.
        parameter: usize,
    },
}

/// The least accurate median or interval end of a fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NumericalError {
    /// What it belongs to.
    pub estimand: Estimand,
    /// Three Monte Carlo standard errors over the tolerance, which is 0.04 in probability for a median
    /// and 0.01 for an interval's end.
    pub relative_error: f64,
}

impl NumericalError {
    /// Whether every median and interval end has its stated accuracy.
    pub fn is_within_tolerance(self) -> bool {
        self.relative_error <= 1.0
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Draw<const P: usize> {
    pub hyperparameters: Hyperparameters<P>,
    pub ln_weight: f64,
}

/// The running sums of a round.
pub(super) struct Accumulator<const P: usize> {
    draws: Vec<Draw<P>>,
    /// The log weight of the first draw that has any, to which the weights are relative.
    ln_reference_weight: Option<f64>,
    /// The sums of the weights and of their squares.
    weight_sums: [f64; 2],
    means: [HistogramBuilder; P],
    omegas: [HistogramBuilder; P],
    ln_sigmas: [HistogramBuilder; MAX_RESIDUAL_GROUPS],
    new_subject: [HistogramBuilder; P],
    subjects: Vec<[HistogramBuilder; P]>,
    workspaces: Vec<Workspace<P>>,
}

fn create_builders<const N: usize>() -> [HistogramBuilder; N] {
    std::array::from_fn(|_| HistogramBuilder::default())
}

fn add_nodes<const P: usize>(
    builder: &mut HistogramBuilder,
    nodes: &[Node<P>],
    parameter: usize,
    weight: f64,
) {
    for node in nodes {
        builder.add(node.parameters[parameter], weight, node.weight);
    }
}

impl<const P: usize> Accumulator<P> {
    pub fn new(subject_count: usize) -> Self {
        Self {
            draws: Vec::new(),
            ln_reference_weight: None,
            weight_sums: [0.0; 2],
            means: create_builders(),
            omegas: create_builders(),
            ln_sigmas: create_builders(),
            new_subject: create_builders(),
            subjects: (0..subject_count).map(|_| create_builders()).collect(),
            workspaces: (0..subject_count).map(|_| Workspace::default()).collect(),
        }
    }

    pub fn count_draws(&self) -> usize {
        self.draws.len()
    }

    /// The mean number of evaluations in a subject's integral, at the last draw.
    pub fn count_evaluations_per_subject(&self) -> usize {
        self.workspaces
            .iter()
            .map(|workspace| workspace.evaluation_count)
            .sum::<usize>()
            / self.workspaces.len()
    }

    pub fn list_ln_weights(&self) -> Vec<f64> {
        self.draws.iter().map(|draw| draw.ln_weight).collect()
    }

    pub fn get_effective_sample_size(&self) -> f64 {
        self.weight_sums[0].powi(2) / self.weight_sums[1].max(f64::MIN_POSITIVE)
    }

    /// Integrates every subject at `hyperparameters`. `ln_ratio` is the log of the prior density over
    /// the proposal density.
    pub fn add_draw<M: StructuralModel<P>>(
        &mut self,
        model: &MixedEffectsModel<M, P>,
        linearizations: &[Linearization<P>],
        hyperparameters: Hyperparameters<P>,
        ln_ratio: f64,
    ) {
        let (effects, draw_index) = (RandomEffects::new::<M>(hyperparameters), self.draws.len());
        let ln_likelihoods = self
            .workspaces
            .iter_mut()
            .enumerate()
            .map(|(index, workspace)| {
                integrate_subject(
                    model,
                    index,
                    &linearizations[index],
                    &effects,
                    draw_index,
                    workspace,
                )
            });
        // `max` also replaces NaN.
        let ln_weight = (ln_ratio + ln_likelihoods.sum::<f64>()).max(f64::NEG_INFINITY);
        self.draws.push(Draw {
            hyperparameters,
            ln_weight,
        });
        if !ln_weight.is_finite() {
            return;
        }
        if self
            .ln_reference_weight
            .is_none_or(|reference| ln_weight > reference + MAX_LN_WEIGHT)
        {
            // The earlier draws are negligible beside this one.
            *self = Self {
                draws: std::mem::take(&mut self.draws),
                workspaces: std::mem::take(&mut self.workspaces),
                ln_reference_weight: Some(ln_weight),
                ..Self::new(self.subjects.len())
            };
        }
        let weight = (ln_weight - self.ln_reference_weight.unwrap_or(ln_weight)).exp();
        self.weight_sums[0] += weight;
        self.weight_sums[1] += weight * weight;
        self.add_population_values(&hyperparameters, weight);
        let mut offsets = SeededRng::new(draw_index as u32, self.subjects.len() + 1);
        for (builders, workspace) in self.subjects.iter_mut().zip(&mut self.workspaces) {
            workspace.resample_nodes(MAX_HISTOGRAM_NODES, offsets.uniform());
            for (parameter, builder) in builders.iter_mut().enumerate() {
                if model.priors.varies_by_subject(parameter) {
                    add_nodes(builder, &workspace.nodes, parameter, weight);
                } else {
                    builder.add(workspace.nodes[0].parameters[parameter], weight, 1.0);
                }
            }
        }
    }

    fn add_population_values(&mut self, hyperparameters: &Hyperparameters<P>, weight: f64) {
        let mut draws = SeededRng::new(self.draws.len() as u32, self.subjects.len());
        for parameter in 0..P {
            let (mean, omega) = (
                hyperparameters.means[parameter],
                hyperparameters.omegas[parameter],
            );
            self.means[parameter].add(mean, weight, 1.0);
            self.omegas[parameter].add(omega, weight, 1.0);
            for _ in 0..NEW_SUBJECT_PAIRS {
                let deviation = omega * draws.normal();
                for value in [mean - deviation, mean + deviation] {
                    self.new_subject[parameter].add(value, weight, 0.5 / NEW_SUBJECT_PAIRS as f64);
                }
            }
        }
        for (builder, ln_sigma) in self.ln_sigmas.iter_mut().zip(hyperparameters.ln_sigmas) {
            builder.add(ln_sigma, weight, 1.0);
        }
    }

    pub fn build_posterior<M: StructuralModel<P>>(
        &self,
        model: &MixedEffectsModel<M, P>,
        linearizations: &Arc<[Linearization<P>]>,
        level: Level,
    ) -> JointPosterior<M, P> {
        let mut marginals = BTreeMap::new();
        let mut insert_marginals =
            |builders: &[HistogramBuilder], get_estimand: &dyn Fn(usize) -> Estimand| {
                for (index, builder) in builders.iter().enumerate() {
                    marginals.insert(get_estimand(index), builder.build());
                }
            };
        insert_marginals(&self.means, &Estimand::Mean);
        insert_marginals(&self.omegas, &Estimand::Omega);
        insert_marginals(
            &self.ln_sigmas[..model.priors.ln_sigmas.len()],
            &Estimand::LnSigma,
        );
        insert_marginals(&self.new_subject, &Estimand::NewSubject);
        for (subject, builders) in self.subjects.iter().enumerate() {
            insert_marginals(builders, &|parameter| Estimand::Subject {
                subject,
                parameter,
            });
        }

        let tolerances = [
            (level.tail(), INTERVAL_TOLERANCE),
            (0.5, MEDIAN_TOLERANCE),
            (1.0 - level.tail(), INTERVAL_TOLERANCE),
        ];
        let mut error = NumericalError {
            estimand: Estimand::Mean(0),
            relative_error: 0.0,
        };
        for (&estimand, histogram) in &marginals {
            for (probability, tolerance) in tolerances {
                let relative_error = STANDARD_ERRORS_PER_TOLERANCE
                    * histogram.estimate_probability_error(probability)
                    / tolerance;
                if relative_error > error.relative_error {
                    error = NumericalError {
                        estimand,
                        relative_error,
                    };
                }
            }
        }
        let effective_sample_size = self.get_effective_sample_size();
        error.relative_error = error
            .relative_error
            .max((MIN_EFFECTIVE_SAMPLE_SIZE / effective_sample_size).sqrt());
        JointPosterior {
            model: model.clone(),
            linearizations: linearizations.clone(),
            draws: self.draws.clone(),
            marginals,
            effective_sample_size,
            error,
        }
    }
}

/// The joint posterior of a [`MixedEffectsModel`].
pub struct JointPosterior<M, const P: usize> {
    pub(super) model: MixedEffectsModel<M, P>,
    pub(super) linearizations: Arc<[Linearization<P>]>,
    pub(super) draws: Vec<Draw<P>>,
    marginals: BTreeMap<Estimand, Histogram>,
    effective_sample_size: f64,
    error: NumericalError,
}

impl<M: StructuralModel<P>, const P: usize> JointPosterior<M, P> {
    /// Returns the log marginal likelihood of `subject` given `hyperparameters`, and leaves its
    /// conditional posterior in `workspace`.
    pub(super) fn integrate_at_draw(
        &self,
        subject: usize,
        hyperparameters: Hyperparameters<P>,
        draw_index: usize,
        workspace: &mut Workspace<P>,
    ) -> f64 {
        let effects = RandomEffects::new::<M>(hyperparameters);
        integrate_subject(
            &self.model,
            subject,
            &self.linearizations[subject],
            &effects,
            draw_index,
            workspace,
        )
    }

    /// The model that was fitted.
    pub fn get_model(&self) -> &MixedEffectsModel<M, P> {
        &self.model
    }

    /// The marginal posterior of `estimand`, with every other unknown integrated out.
    pub fn get_marginal(&self, estimand: Estimand) -> Result<&Histogram> {
        self.marginals
            .get(&estimand)
            .ok_or(Error::Model("the estimand's index is out of range"))
    }

    /// The estimated Monte Carlo error.
    pub fn get_numerical_error(&self) -> NumericalError {
        self.error
    }

    /// Kish's effective sample size of the importance weights.
    pub fn get_effective_sample_size(&self) -> f64 {
        self.effective_sample_size
    }

    /// The number of draws of the population parameters.
    pub fn count_draws(&self) -> usize {
        self.draws.len()
    }

    /// One subject's parameter in the model without the subject at `excluded_index`, by reweighting the
    /// draws (Gelfand, Dey and Chang 1992). If the result's effective sample size is small, fit
    /// [`MixedEffectsModel::without_subject`] instead.
    pub fn reweight_without_subject(
        &self,
        excluded_index: usize,
        subject: usize,
        parameter: usize,
    ) -> Result<Histogram> {
        (self.model.reweight_draws)(
            self,
            Reweighting::WithoutSubject(excluded_index),
            subject,
            parameter,
        )
    }

    /// One subject's parameter when the half-normal prior on that parameter's ω has its scale multiplied
    /// by `factor`, by reweighting the draws.
    pub fn reweight_omega_prior(
        &self,
        factor: f64,
        subject: usize,
        parameter: usize,
    ) -> Result<Histogram> {
        (self.model.reweight_draws)(
            self,
            Reweighting::OmegaScale(require_positive("the factor", factor)?),
            subject,
            parameter,
        )
    }

    pub(super) fn reweight_draws(
        &self,
        reweighting: Reweighting,
        subject: usize,
        parameter: usize,
    ) -> Result<Histogram> {
        self.get_marginal(Estimand::Subject { subject, parameter })?;
        let model = match reweighting {
            Reweighting::WithoutSubject(index) => self.model.without_subject(index)?,
            Reweighting::OmegaScale(_) => self.model.clone(),
        };
        let (prior, mut workspace) = (model.priors.omegas[parameter], Workspace::default());
        let list_draws = || {
            self.draws
                .iter()
                .enumerate()
                .filter(|(_, draw)| draw.ln_weight.is_finite())
        };
        let reweight = |(draw_index, draw): (usize, &Draw<P>)| {
            let omega = draw.hyperparameters.omegas[parameter];
            draw.ln_weight
                + match reweighting {
                    Reweighting::WithoutSubject(index) => -self.integrate_at_draw(
                        index,
                        draw.hyperparameters,
                        draw_index,
                        &mut workspace,
                    ),
                    Reweighting::OmegaScale(_) if prior.is_fixed() => 0.0,
                    Reweighting::OmegaScale(factor) => {
                        prior.with_scale_factor(factor).ln_density(omega) - prior.ln_density(omega)
                    }
                }
        };
        let mut weights: Vec<f64> = list_draws().map(reweight).collect();
        normalise(&mut weights);
        let unobserved = Linearization::without_observations();
        let linearization = if model.excluded_subject == Some(subject) {
            &unobserved
        } else {
            &self.linearizations[subject]
        };
        let mut builder = HistogramBuilder::default();
        for ((draw_index, draw), weight) in list_draws().zip(weights) {
            let effects = RandomEffects::new::<M>(draw.hyperparameters);
            integrate_subject(
                &model,
                subject,
                linearization,
                &effects,
                draw_index,
                &mut workspace,
            );
            add_nodes(&mut builder, &workspace.nodes, parameter, weight);
        }
        Ok(builder.build())
    }
}

/// A change of the model that the draws can follow without a refit.
#[derive(Clone, Copy)]
pub(super) enum Reweighting {
    WithoutSubject(usize),
    OmegaScale(f64),
}
