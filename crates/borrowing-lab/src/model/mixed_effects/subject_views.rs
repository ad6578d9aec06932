//! What a joint posterior implies for the population and for one subject, beyond the marginals.

use nalgebra::SVector;

use super::hyperparameters::Hyperparameters;
use super::linearization::{Linearization, RandomEffects};
use super::resampling::resample_systematically;
use super::subject_integral::Workspace;
use super::{JointPosterior, Priors, StructuralModel};
use crate::math::{median, normalise, probit};

/// In an unpooled fit, each varying parameter has a normal prior this many times as wide as its own
/// priors together. That only keeps the estimate finite.
const UNPOOLED_PRIOR_INFLATION: f64 = 3.0;
/// The number of linearizations in the search for an unpooled estimate.
const UNPOOLED_SEARCH_ROUNDS: usize = 6;

/// One value of the population's means and between-subject SDs.
#[derive(Clone, Copy, Debug)]
pub struct PopulationDraw<const P: usize> {
    /// Each parameter's μ.
    pub means: [f64; P],
    /// Each parameter's ω.
    pub omegas: [f64; P],
}

impl<const P: usize> PopulationDraw<P> {
    /// The parameters of the subject whose standardized deviations are `z_scores`.
    pub fn create_subject(&self, z_scores: &[f64; P]) -> [f64; P] {
        std::array::from_fn(|index| self.means[index] + self.omegas[index] * z_scores[index])
    }
}

/// Scrambled Sobol' points, transformed to independent standard normals.
pub fn draw_z_scores<const P: usize>(count: usize, seed: u32) -> Vec<[f64; P]> {
    let draw_point = |index| {
        std::array::from_fn(|dimension| {
            probit(
                f64::from(sobol_burley::sample(index as u32, dimension as u32, seed))
                    + 0.5f64.powi(25),
            )
        })
    };
    (0..count.min(1 << 16)).map(draw_point).collect()
}

impl<const P: usize> Priors<P> {
    /// Draws `count` populations from the priors.
    pub fn draw_populations(&self, count: usize) -> Vec<PopulationDraw<P>> {
        let create_draw = |(mean_scores, omega_scores): ([f64; P], [f64; P])| PopulationDraw {
            means: std::array::from_fn(|index| {
                self.means[index].mean + self.means[index].sd * mean_scores[index]
            }),
            omegas: std::array::from_fn(|index| {
                let prior = self.omegas[index];
                prior.size()
                    * if prior.is_fixed() {
                        1.0
                    } else {
                        omega_scores[index].abs()
                    }
            }),
        };
        draw_z_scores(count, 1)
            .into_iter()
            .zip(draw_z_scores(count, 2))
            .map(create_draw)
            .collect()
    }
}

impl<M: StructuralModel<P>, const P: usize> JointPosterior<M, P> {
    fn list_weights(&self) -> Vec<f64> {
        let mut weights: Vec<f64> = self.draws.iter().map(|draw| draw.ln_weight).collect();
        normalise(&mut weights);
        weights
    }

    fn resample(&self, count: usize) -> impl Iterator<Item = &Hyperparameters<P>> {
        let (indices, fractions) = resample_systematically(&self.list_weights(), count);
        let repeat_draw = move |(index, fraction): (usize, f64)| {
            std::iter::repeat_n(
                &self.draws[index].hyperparameters,
                (fraction * count as f64).round() as usize,
            )
        };
        indices.into_iter().zip(fractions).flat_map(repeat_draw)
    }

    /// Draws `count` equally weighted populations from the posterior.
    pub fn draw_populations(&self, count: usize) -> Vec<PopulationDraw<P>> {
        self.resample(count)
            .map(|draw| PopulationDraw {
                means: draw.means.into(),
                omegas: draw.omegas.into(),
            })
            .collect()
    }

    /// Draws `count` equally weighted parameter vectors of the subject at index `subject`.
    pub fn draw_subject_parameters(
        &self,
        subject: usize,
        count: usize,
    ) -> crate::Result<Vec<[f64; P]>> {
        crate::error::require_index(subject, self.linearizations.len())?;
        let mut workspace = Workspace::default();
        let draw_parameters = |(index, hyperparameters): (usize, &Hyperparameters<P>)| {
            self.integrate_at_draw(subject, *hyperparameters, index, &mut workspace);
            workspace.resample_nodes(
                1,
                f64::from(sobol_burley::sample(index as u32 & 0xffff, 0, 1)),
            );
            workspace.nodes.first().map(|node| node.parameters.into())
        };
        let draws: Vec<_> = self
            .resample(count)
            .enumerate()
            .filter_map(draw_parameters)
            .collect();
        if draws.is_empty() && count > 0 {
            return Err(crate::Error::NoConvergence("the subject's parameters"));
        }
        Ok(draws)
    }

    /// Calls `visit` with weighted values of one subject's parameters, whose weights sum to 1.
    pub(crate) fn visit_subject_posterior(
        &self,
        subject: usize,
        visit: &mut dyn FnMut(f64, [f64; P]),
    ) {
        let mut workspace = Workspace::default();
        for (index, (draw, weight)) in self
            .draws
            .iter()
            .zip(self.list_weights())
            .enumerate()
            .filter(|(_, (_, weight))| *weight > 0.0)
        {
            self.integrate_at_draw(subject, draw.hyperparameters, index, &mut workspace);
            workspace
                .nodes
                .iter()
                .for_each(|node| visit(weight * node.weight, node.parameters.into()));
        }
    }

    /// Prepares the views of single subjects, with the population parameters at their posterior medians.
    pub(crate) fn condition_on_medians(&self) -> MedianPopulation<'_, M, P> {
        const DRAW_COUNT: usize = 400;
        let draws: Vec<_> = self.resample(DRAW_COUNT).collect();
        let find_median = |select: &dyn Fn(&Hyperparameters<P>) -> f64| {
            median(&draws.iter().map(|draw| select(draw)).collect::<Vec<_>>())
        };
        let hyperparameters = Hyperparameters {
            means: SVector::from_fn(|index, _| find_median(&|draw| draw.means[index])),
            omegas: SVector::from_fn(|index, _| find_median(&|draw| draw.omegas[index])),
            ln_sigmas: std::array::from_fn(|group| find_median(&|draw| draw.ln_sigmas[group])),
        };
        // A varying parameter that is integrated out has the SD of a new subject.
        let compute_predictive_sd = |index: usize, _| {
            let squares = draws.iter().map(|draw| {
                (draw.means[index] - hyperparameters.means[index]).powi(2)
                    + draw.omegas[index].powi(2)
            });
            if self.model.priors.varies_by_subject(index) {
                (squares.sum::<f64>() / draws.len() as f64).sqrt()
            } else {
                0.0
            }
        };
        let omegas = SVector::from_fn(compute_predictive_sd);
        MedianPopulation {
            posterior: self,
            hyperparameters: Hyperparameters {
                omegas,
                ..hyperparameters
            },
            workspace: Workspace::default(),
        }
    }
}

/// A posterior's subjects, with the shared parameters at their medians.
pub(crate) struct MedianPopulation<'a, M, const P: usize> {
    posterior: &'a JointPosterior<M, P>,
    hyperparameters: Hyperparameters<P>,
    workspace: Workspace<P>,
}

impl<M: StructuralModel<P>, const P: usize> MedianPopulation<'_, M, P> {
    /// One subject's log likelihood at the `fixed` (index, value) pairs, up to a constant. Its other
    /// varying parameters are integrated over the population.
    pub fn compute_ln_likelihood(&mut self, subject: usize, fixed: &[(usize, f64)]) -> f64 {
        let (model, mut hyperparameters) = (&self.posterior.model, self.hyperparameters);
        let covariate_effects =
            model.subjects[subject].compute_covariate_effects(&hyperparameters.means.into());
        for &(index, value) in fixed {
            (hyperparameters.means[index], hyperparameters.omegas[index]) =
                (value - covariate_effects[index], 0.0);
        }
        self.posterior
            .integrate_at_draw(subject, hyperparameters, 0, &mut self.workspace)
            .max(f64::MIN)
    }

    /// The least-squares estimate of one subject's varying parameters.
    pub fn find_unpooled_estimate(&self, subject: usize) -> [f64; P] {
        let (model, priors) = (&self.posterior.model, &self.posterior.model.priors);
        let inflate = |index: usize, _| {
            let scale = priors.means[index].sd.hypot(priors.omegas[index].size());
            if priors.varies_by_subject(index) {
                UNPOOLED_PRIOR_INFLATION * scale
            } else {
                0.0
            }
        };
        let effects = RandomEffects::new::<M>(Hyperparameters {
            omegas: SVector::from_fn(inflate),
            ..self.hyperparameters
        });
        let mut linearization = self.posterior.linearizations[subject].clone();
        for _ in 0..UNPOOLED_SEARCH_ROUNDS {
            linearization = Linearization::new(model, subject, &effects, Some(&linearization));
        }
        linearization.expansion_point.into()
    }
}
