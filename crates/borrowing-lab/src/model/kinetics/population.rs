//! The one-compartment model as a structural model for the joint population fit.

use super::Subject;
use super::subject::MIN_POSITIVE_AMOUNT;
use crate::error::{Result, require};
use crate::math::QuickExp;
use crate::model::mixed_effects::{MixedEffectsModel, Observation, Priors, StructuralModel};

/// One subject, with the parameters ln CL, ln V and ln ka. The observations are the log concentrations
/// of the samples that can contain drug.
#[derive(Clone, Debug)]
pub struct OneCompartment {
    subject: Subject,
    is_oral: bool,
    /// The allometric terms of ln CL and ln V.
    size_effects: [f64; 3],
    observations: Vec<Observation>,
    /// For each sample, the index of its observation.
    observation_indices: Vec<Option<usize>>,
}

impl OneCompartment {
    /// The index of ln CL.
    pub const CLEARANCE: usize = 0;
    /// The index of ln V.
    pub const VOLUME: usize = 1;
    /// The index of ln ka, which is unused unless doses are oral.
    pub const KA: usize = 2;

    /// Creates the population model. Clearance scales with a subject's size to the power `exponent`, and
    /// volume in proportion to it. The priors are for a size of 1.
    #[inline(never)]
    pub fn create_model(
        subjects: &[Subject],
        is_oral: bool,
        exponent: f64,
        priors: Priors<3>,
    ) -> Result<MixedEffectsModel<Self, 3>> {
        require(
            "the exponent",
            exponent,
            "between -3 and 3",
            exponent.abs() <= 3.0,
        )?;
        let subjects = subjects
            .iter()
            .map(|subject| Self::new(subject.clone(), is_oral, exponent));
        MixedEffectsModel::new(subjects.collect(), priors)
    }

    fn new(subject: Subject, is_oral: bool, exponent: f64) -> Self {
        let mut observations = Vec::new();
        let observation_indices = subject.samples().iter().enumerate().map(|(index, sample)| {
            subject.has_drug(index, is_oral).then(|| {
                observations.push(Observation {
                    is_censored: sample.is_below,
                    ..Observation::new(sample.concentration.ln())
                });
                observations.len() - 1
            })
        });
        let ln_size = subject.size().ln();
        Self {
            observation_indices: observation_indices.collect(),
            size_effects: [exponent * ln_size, ln_size, 0.0],
            subject,
            is_oral,
            observations,
        }
    }
}

impl StructuralModel<3> for OneCompartment {
    const PARAMETER_NAMES: [&str; 3] = ["clearance", "volume", "ka"];

    /// Scaling clearance and volume together keeps the elimination rate, and scales every concentration.
    const ADDITIVE_DIRECTION: Option<[f64; 3]> = Some([-1.0, -1.0, 0.0]);

    fn get_observations(&self) -> &[Observation] {
        &self.observations
    }

    fn predict(&self, &[ln_clearance, ln_volume, ln_ka]: &[f64; 3], predictions: &mut [f64]) {
        let compute_rate = |ln_rate: f64| ln_rate.clamp(-300.0, 300.0).quick_exp();
        self.subject.get_schedule().propagate(
            compute_rate(ln_clearance - ln_volume),
            self.is_oral.then(|| compute_rate(ln_ka)),
            &mut |sample_index, amount| {
                if let Some(index) = self.observation_indices[sample_index] {
                    predictions[index] = amount.max(MIN_POSITIVE_AMOUNT).ln() - ln_volume;
                }
            },
        );
    }

    fn compute_covariate_effects(&self, _: &[f64; 3]) -> [f64; 3] {
        self.size_effects
    }
}
