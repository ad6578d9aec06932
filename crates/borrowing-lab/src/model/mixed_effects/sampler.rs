//! The schedule of the adaptive importance sampler.
//!
//! The proposal is first tempered from the prior to the linearized model's posterior. Rounds of exact
//! draws follow. A round whose weights are too uneven fits the proposal of the next, and the result
//! comes from one round alone. Where the samples hardly identify the parameters, the linearized model
//! misleads. The first exact round shows that, and the tempering then restarts with the exact model.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::linearization::{Linearization, RandomEffects, linearize_subjects};
use super::mixture_fit::MixtureFit;
use super::posterior::{Accumulator, JointPosterior};
use super::proposal::Proposal;
use super::{MixedEffectsModel, StructuralModel};
use crate::error::{Error, Result};
use crate::math::Level;

const MAX_LINEARIZED_ROUNDS: usize = 30;
/// Below this effective fraction the first stage is repeated, up to `MAX_PILOT_ROUNDS` times.
const MIN_PILOT_EFFICIENCY: f64 = 0.06;
const MAX_PILOT_ROUNDS: usize = 16;
/// A result with fewer effective draws is not published before the end.
const MIN_PUBLISHED_SAMPLE_SIZE: f64 = 8.0;
/// Points are generated in batches of this size.
const BATCH_SIZE: usize = 32;
/// The numerical error is checked at each multiple of this many draws.
const CHECK_INTERVAL: usize = 256;
/// A round is replaced at each of these sizes in turn, if it would need to grow by `MAX_GROWTH`.
const ADAPTATION_SIZES: [usize; 12] = [
    256, 512, 1024, 1024, 2048, 2048, 2048, 4096, 4096, 4096, 8192, 8192,
];
const MAX_GROWTH: f64 = 4.0;
/// The work after which the first result is published.
const FIRST_RESULT_WORK: usize = 4000;

/// The length of the Sobol' sequence.
const MAX_ROUND_SIZE: usize = 1 << 16;
/// The limit on the draws times the cost of one, which counts 1 for a subject and ¼ for an observation.
const MAX_WORK: usize = 16_000_000;

const MAX_DRAWS: usize = 100_000;
/// A draw whose integrals need more than this many nodes in each dimension counts as several.
const NOMINAL_NODES_PER_DIMENSION: usize = 7;
/// After the last adaptation, a round is abandoned if it would need this multiple of the longest.
const MAX_PROJECTED_WORK_RATIO: f64 = 5.0;

const DEGENERATE_WEIGHTS: Error = Error::NoConvergence("the population parameters");

/// The draws from one proposal.
struct Round<const P: usize> {
    /// The generated points, column by column.
    coordinates: Vec<f64>,
    ln_proposal_densities: Vec<f64>,
    accumulator: Accumulator<P>,
}

enum Phase<const P: usize> {
    Linearized,
    Sampling(Box<Round<P>>),
    FittingProposal(MixtureFit),
}

/// A fit in progress.
pub struct Sampler<M, const P: usize> {
    model: MixedEffectsModel<M, P>,
    level: Level,
    proposal: Proposal,
    linearizations: Arc<[Linearization<P>]>,
    phase: Phase<P>,
    /// The number of proposals so far, which also seeds the scrambling.
    proposal_count: usize,

    pilot_round_count: usize,
    stage_index: usize,
    first_result_size: usize,
    remaining_draws: usize,
    /// The factor by which the round must grow, as of its last check.
    required_growth: f64,
    published: Option<Arc<JointPosterior<M, P>>>,
    is_finished: bool,
}

impl<M: StructuralModel<P>, const P: usize> Sampler<M, P> {
    /// Prepares a fit whose medians, and whose intervals at `level`, are to be accurate.
    pub fn new(model: MixedEffectsModel<M, P>, level: Level) -> Self {
        let subjects = model.subjects.iter();
        let observation_count: usize = subjects
            .map(|subject| subject.get_observations().len())
            .sum();
        let draw_cost = model.subjects.len() + observation_count / 4;
        Self {
            level,
            proposal: Proposal::new(model.priors.count_coordinates()),
            linearizations: Arc::new([]),
            phase: Phase::Linearized,
            proposal_count: 0,

            pilot_round_count: 0,
            stage_index: 0,
            first_result_size: (FIRST_RESULT_WORK / draw_cost)
                .next_power_of_two()
                .clamp(BATCH_SIZE, CHECK_INTERVAL),
            remaining_draws: (MAX_WORK / draw_cost).clamp(4096, MAX_DRAWS),
            required_growth: f64::INFINITY,
            published: None,
            is_finished: false,
            model,
        }
    }

    /// Whether the last result of [`Self::refine`] is final.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Samples until there is a clearly better posterior than the last, and returns it.
    ///
    /// After [`Error::Cancelled`], the next call resumes, with the same results.
    pub fn refine(&mut self) -> Result<Arc<JointPosterior<M, P>>> {
        loop {
            let has_new_result = self.is_finished || (self.model.advance_sampler)(self)?;
            if has_new_result && let Some(posterior) = &self.published {
                return Ok(posterior.clone());
            }
            crate::monitor::report_progress(self.required_growth.recip().min(0.99))?;
        }
    }

    /// Takes one small step, and returns whether it published a result.
    pub(super) fn advance(&mut self) -> Result<bool> {
        match std::mem::replace(&mut self.phase, Phase::Linearized) {
            Phase::Linearized => self.adapt_to_linearized_model().map(|()| false),
            Phase::Sampling(round) => self.advance_round(round),
            Phase::FittingProposal(fit) => self.advance_mixture_fit(fit).map(|()| false),
        }
    }

    fn set_proposal(&mut self, proposal: Option<Proposal>) -> Result<()> {
        self.proposal = proposal.ok_or(DEGENERATE_WEIGHTS)?;
        self.proposal_count += 1;
        let (centre, _) = self
            .model
            .priors
            .transform_coordinates(self.proposal.mean.as_slice());
        self.linearizations = linearize_subjects(&self.model, centre, &self.linearizations).into();
        Ok(())
    }

    fn adapt_to_linearized_model(&mut self) -> Result<()> {
        if self.linearizations.is_empty() {
            return self.set_proposal(Some(self.proposal.clone()));
        }
        let point_count = (16 * self.proposal.mean.len()).next_power_of_two();
        let (points, ln_densities) = self
            .proposal
            .draw_points(0..point_count, self.proposal_count as u32);
        let compute_ln_weight = |(index, ln_proposal_density): (usize, f64)| {
            let (hyperparameters, ln_prior) = self
                .model
                .priors
                .transform_coordinates(points.column(index).as_slice());
            let effects = RandomEffects::new::<M>(hyperparameters);
            let subjects = self.model.subjects.iter().zip(&*self.linearizations);
            let ln_likelihoods = subjects.map(|(subject, linearization)| {
                linearization
                    .condition(&effects, &effects.compute_subject_mean(subject))
                    .ln_likelihood
            });
            (ln_prior + ln_likelihoods.sum::<f64>() - ln_proposal_density).max(f64::NEG_INFINITY)
        };
        let ln_weights: Vec<f64> = ln_densities
            .into_iter()
            .enumerate()
            .map(compute_ln_weight)
            .collect();
        let (proposal, is_untempered) = Proposal::fit_tempered(&points, &ln_weights).unzip();
        self.set_proposal(proposal)?;
        if is_untempered == Some(true) || self.proposal_count > MAX_LINEARIZED_ROUNDS {
            self.start_round();
        }
        Ok(())
    }

    fn start_round(&mut self) {
        self.phase = Phase::Sampling(Box::new(Round {
            coordinates: Vec::new(),
            ln_proposal_densities: Vec::new(),
            accumulator: Accumulator::new(self.model.subjects.len()),
        }));
    }

    /// Adds one draw, and returns whether a new result was published.
    fn advance_round(&mut self, mut round: Box<Round<P>>) -> Result<bool> {
        let (index, dimension) = (round.accumulator.count_draws(), self.proposal.mean.len());
        if index == round.ln_proposal_densities.len() {
            let (points, ln_densities) = self
                .proposal
                .draw_points(index..index + BATCH_SIZE, self.proposal_count as u32);
            round.coordinates.extend(points.iter());
            round.ln_proposal_densities.extend(ln_densities);
        }
        let (hyperparameters, ln_prior) = self
            .model
            .priors
            .transform_coordinates(&round.coordinates[index * dimension..][..dimension]);
        round.accumulator.add_draw(
            &self.model,
            &self.linearizations,
            hyperparameters,
            ln_prior - round.ln_proposal_densities[index],
        );
        let varying_count = (0..P)
            .filter(|&parameter| self.model.priors.varies_by_subject(parameter))
            .count();
        let nominal_count = NOMINAL_NODES_PER_DIMENSION.saturating_pow(varying_count as u32);
        let charge = (round.accumulator.count_evaluations_per_subject() / nominal_count).max(1);
        self.remaining_draws = self.remaining_draws.saturating_sub(charge);

        let draw_count = index + 1;
        let is_checkpoint =
            draw_count.is_multiple_of(CHECK_INTERVAL) || draw_count == self.first_result_size;
        let is_published = is_checkpoint && self.publish(&round.accumulator)?;
        let is_stage_end =
            ADAPTATION_SIZES.get(self.stage_index) == Some(&draw_count) && !self.is_finished;
        if is_stage_end
            && self.required_growth > MAX_GROWTH
            && self.remaining_draws > 2 * draw_count
        {
            self.replace_round(&round)?;
        } else {
            self.stage_index = self
                .stage_index
                .max(ADAPTATION_SIZES.partition_point(|&size| size <= draw_count));
            self.phase = Phase::Sampling(round);
        }
        Ok(is_published)
    }

    fn replace_round(&mut self, round: &Round<P>) -> Result<()> {
        let (dimension, ln_weights) = (
            self.proposal.mean.len(),
            round.accumulator.list_ln_weights(),
        );
        let is_poor = round.accumulator.get_effective_sample_size()
            < MIN_PILOT_EFFICIENCY * ln_weights.len() as f64;
        if is_poor && self.stage_index == 0 {
            self.stage_index = 1;
            self.set_proposal(Some(Proposal::new(dimension)))?;
            self.start_round();
            return Ok(());
        }
        self.pilot_round_count += 1;
        self.stage_index += match self.stage_index {
            0 => 2,
            1 => usize::from(!is_poor || self.pilot_round_count >= MAX_PILOT_ROUNDS),
            _ => 1,
        };
        let points = DMatrix::from_column_slice(dimension, ln_weights.len(), &round.coordinates);
        self.phase = Phase::FittingProposal(
            MixtureFit::new(&points, &ln_weights).ok_or(DEGENERATE_WEIGHTS)?,
        );
        Ok(())
    }

    fn advance_mixture_fit(&mut self, mut fit: MixtureFit) -> Result<()> {
        if fit.iterate() {
            self.set_proposal(fit.create_proposal())?;
            self.start_round();
        } else {
            self.phase = Phase::FittingProposal(fit);
        }
        Ok(())
    }

    /// Publishes the round's posterior if it is the first, the last, or much better than the last.
    fn publish(&mut self, accumulator: &Accumulator<P>) -> Result<bool> {
        let sample_size = accumulator.get_effective_sample_size();
        let published_size = self
            .published
            .as_ref()
            .map_or(0.0, |posterior| posterior.get_effective_sample_size());

        let is_improved = sample_size > (6.0 * published_size).max(MIN_PUBLISHED_SAMPLE_SIZE);
        if sample_size == 0.0 {
            return Err(DEGENERATE_WEIGHTS);
        }
        let posterior = accumulator.build_posterior(&self.model, &self.linearizations, self.level);
        self.required_growth = posterior.get_numerical_error().relative_error.powi(2);
        let draw_count = accumulator.count_draws();
        let is_hopeless = self.stage_index == ADAPTATION_SIZES.len()
            && draw_count >= ADAPTATION_SIZES[3]
            && self.required_growth * draw_count as f64
                > MAX_PROJECTED_WORK_RATIO * MAX_ROUND_SIZE as f64;
        self.is_finished = self.remaining_draws == 0
            || draw_count == MAX_ROUND_SIZE
            || is_hopeless
            || posterior.get_numerical_error().is_within_tolerance();
        if self.is_finished || is_improved {
            self.published = Some(Arc::new(posterior));
        }
        Ok(self.is_finished || is_improved)
    }
}
