//! Virtual populations: the responses of new subjects, with between-subject variability and uncertainty
//! about the population kept apart.

use super::{CL, E0, EC50, EMAX, HILL, PARAMETER_COUNT, Parameters, PathwayStructure};
use crate::error::{Error, Result};
use crate::math::{Interval, Level, QuickExp};
use crate::model::mixed_effects::{PopulationDraw, draw_z_scores};

const SUBJECT_COUNT: usize = 256;
/// The virtual subjects of each population in a predictive distribution.
const PREDICTIVE_SUBJECT_COUNT: usize = 4;

/// Draws of the population parameters, each with the same virtual subjects.
pub struct VirtualPopulation {
    structure: PathwayStructure,
    draws: Vec<PopulationDraw<PARAMETER_COUNT>>,
    z_scores: Vec<Parameters>,
}

/// The empirical median and interval of `values`, which must not be empty.
fn summarise(mut values: Vec<f64>, level: Level) -> Interval {
    values.sort_unstable_by(f64::total_cmp);
    Interval::of(level, &|probability| {
        values[((probability * values.len() as f64) as usize).min(values.len() - 1)]
    })
}

impl VirtualPopulation {
    /// The subjects have the covariate `x_offset` from its mean.
    pub fn new(
        structure: PathwayStructure,
        draws: &[PopulationDraw<PARAMETER_COUNT>],
        x_offset: f64,
    ) -> Result<Self> {
        if draws.is_empty() {
            return Err(Error::Model("a virtual population needs a draw"));
        }
        let shift = |draw: &PopulationDraw<_>| PopulationDraw {
            means: structure.shift_covariate(draw.means, x_offset),
            ..*draw
        };
        Ok(Self {
            structure,
            draws: draws.iter().map(shift).collect(),
            z_scores: draw_z_scores(SUBJECT_COUNT, 3),
        })
    }

    fn summarise_curves(
        &self,
        subjects: &[Parameters],
        exposures: &[f64],
        level: Level,
    ) -> Vec<Interval> {
        let curves: Vec<_> = subjects
            .iter()
            .map(|subject| self.structure.create_curve(subject))
            .collect();
        let summarise_at = |&exposure: &f64| {
            let ln_exposure = exposure.ln();
            summarise(
                curves
                    .iter()
                    .map(|curve| curve(exposure, ln_exposure))
                    .collect(),
                level,
            )
        };
        exposures.iter().map(summarise_at).collect()
    }

    /// The typical value of the parameter at `index`, on the scale of the model.
    pub fn estimate_typical_value(&self, index: usize, level: Level) -> Interval {
        summarise(
            self.draws.iter().map(|draw| draw.means[index]).collect(),
            level,
        )
    }

    /// The typical subject's response at each exposure. Its interval is uncertainty alone.
    pub fn predict_typical_response(&self, exposures: &[f64], level: Level) -> Vec<Interval> {
        self.summarise_curves(
            &self.draws.iter().map(|draw| draw.means).collect::<Vec<_>>(),
            exposures,
            level,
        )
    }

    /// The subjects' responses in the population whose parameters are at their medians. Its interval is
    /// variability alone.
    pub fn predict_variability(&self, exposures: &[f64], level: Level) -> Vec<Interval> {
        let find_median = |select: &dyn Fn(&PopulationDraw<_>) -> f64| {
            summarise(self.draws.iter().map(select).collect(), level).median
        };
        let population = PopulationDraw {
            means: std::array::from_fn(|index| find_median(&|draw| draw.means[index])),
            omegas: std::array::from_fn(|index| find_median(&|draw| draw.omegas[index])),
        };
        self.summarise_curves(
            &self
                .z_scores
                .iter()
                .map(|z_scores| population.create_subject(z_scores))
                .collect::<Vec<_>>(),
            exposures,
            level,
        )
    }

    /// New subjects from the predictive distribution, which has both variability and uncertainty.
    pub fn draw_new_subjects(&self) -> Vec<Parameters> {
        let draws = self
            .draws
            .iter()
            .flat_map(|draw| [draw; PREDICTIVE_SUBJECT_COUNT]);
        draws
            .zip(self.z_scores.iter().cycle())
            .map(|(draw, z_scores)| draw.create_subject(z_scores))
            .collect()
    }

    /// A new subject's expected response at each exposure.
    pub fn predict_new_subject(&self, exposures: &[f64], level: Level) -> Vec<Interval> {
        self.summarise_curves(&self.draw_new_subjects(), exposures, level)
    }

    /// At each of the ascending `exposures`, the fraction of subjects whose expected response has reached
    /// `target`, in the direction of the drug's effect. Its interval is uncertainty alone.
    pub fn compute_attainment(
        &self,
        target: f64,
        exposures: &[f64],
        level: Level,
    ) -> Vec<Interval> {
        let ln_exposures: Vec<f64> = exposures.iter().map(|exposure| exposure.ln()).collect();
        let sign = if self.structure.is_inhibitory {
            -1.0
        } else {
            1.0
        };
        let mut fractions = vec![Vec::with_capacity(self.draws.len()); exposures.len()];
        for draw in &self.draws {
            let mut counts = vec![0_u32; exposures.len() + 1];
            for subject in self
                .z_scores
                .iter()
                .map(|z_scores| draw.create_subject(z_scores))
            {
                let required_occupancy =
                    sign * (target - subject[E0]) * (-subject[EMAX]).quick_exp();
                let first_index = match required_occupancy {
                    ..=0.0 => 0,
                    ..1.0 => {
                        let ln_exposure = subject[EC50]
                            + subject[CL]
                            + crate::math::logit(required_occupancy) * (-subject[HILL]).quick_exp();
                        ln_exposures.partition_point(|&candidate| candidate < ln_exposure)
                    }
                    _ => exposures.len(),
                };
                counts[first_index] += 1;
            }
            let mut total = 0;
            for (values, count) in fractions.iter_mut().zip(counts) {
                total += count;
                values.push(f64::from(total) / SUBJECT_COUNT as f64);
            }
        }
        fractions
            .into_iter()
            .map(|values| summarise(values, level))
            .collect()
    }
}
