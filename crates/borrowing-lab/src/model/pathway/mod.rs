//! A steady-state exposure–response pathway: a dose rate gives a concentration, which occupies
//! receptors, which drive a biomarker by the sigmoid Emax model (Holford and Sheiner 1981, *Clinical
//! Pharmacokinetics* 6:429).
//!
//! ```
//! use borrowing_lab::math::{Distribution, Level, Normal};
//! use borrowing_lab::model::ScalePrior::{Fixed, HalfNormal};
//! use borrowing_lab::model::mixed_effects::{Estimand, Priors};
//! use borrowing_lab::model::pathway::*;
//!
//! let subjects = [[18.0, 47.0, 81.0], [25.0, 60.0, 93.0], [12.0, 38.0, 70.0]].map(|values| PathwayData {
//!     responses: [2.0, 10.0, 50.0].into_iter().zip(values).map(|(exposure, value)| Response { exposure, value, x: 0.0 }).collect(),
//!     samples: Vec::new(),
//! });
//! let known = |value| Normal::new(value, 0.0);
//! let priors = Priors {
//!     // ln CL, ln EC50, ln Emax, E0, ln Hill and the covariate's slope.
//!     means: [known(0.0), Normal::new(2.0, 1.0), Normal::new(4.6, 0.7), known(0.0), known(0.0), known(0.0)],
//!     omegas: [Fixed(0.0), HalfNormal(0.5), HalfNormal(0.5), Fixed(0.0), Fixed(0.0), Fixed(0.0)],
//!     ln_sigmas: vec![Normal::new(1.0, 0.7), known(0.0)],
//! };
//! let posterior = Pathway::create_model(&subjects, PathwayStructure::default(), priors)?.fit(Level::USUAL)?;
//! let ec50 = posterior.get_marginal(Estimand::Mean(EC50))?.quantile(0.5).exp();
//! assert!(7.0 < ec50 && ec50 < 13.0);
//! # Ok::<(), borrowing_lab::Error>(())
//! ```

mod predictions;
mod subject_views;

pub use predictions::VirtualPopulation;
pub use subject_views::{PlaneGrid, SubjectViews};

use crate::error::{Error, Result, require_finite, require_non_negative, require_positive};
use crate::math::{QuickExp, mean};
use crate::model::mixed_effects::{MixedEffectsModel, Observation, Priors, StructuralModel};

/// The index of the log clearance. With concentrations as exposures, it should be known to be 0.
pub const CL: usize = 0;
/// The index of the log of the concentration that gives half of the maximum effect.
pub const EC50: usize = 1;
/// The index of the log of the maximum effect.
pub const EMAX: usize = 2;
/// The index of the baseline response, which is on its natural scale.
pub const E0: usize = 3;
/// The index of the log of the Hill coefficient.
pub const HILL: usize = 4;
/// The index of the covariate's slope β, which all subjects share.
pub const SLOPE: usize = 5;
/// The number of parameters.
pub const PARAMETER_COUNT: usize = 6;

/// The values of all the parameters, at the indices above.
pub type Parameters = [f64; PARAMETER_COUNT];

/// One measurement of the biomarker. Its residual SD is that of group 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response {
    /// The dose rate or the concentration, which may be 0.
    pub exposure: f64,
    /// The measured response.
    pub value: f64,
    /// The covariate.
    pub x: f64,
}

/// A steady-state concentration. The residual SD of its log is that of group 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConcentrationSample {
    /// The dose rate.
    pub dose: f64,
    /// The measured concentration.
    pub concentration: f64,
}

/// One subject's measurements.
#[derive(Clone, Debug, Default)]
pub struct PathwayData {
    /// The responses.
    pub responses: Vec<Response>,
    /// The concentration samples.
    pub samples: Vec<ConcentrationSample>,
}

/// The choices that all subjects share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PathwayStructure {
    /// Whether the drug lowers the response.
    pub is_inhibitory: bool,
    /// The index of the parameter to which β·(x − the mean of x over all responses) is added.
    pub covariate_target: Option<usize>,
}

impl PathwayStructure {
    /// The expected response at `exposure`.
    pub fn predict_response(self, parameters: &Parameters, exposure: f64) -> f64 {
        self.create_curve(parameters)(exposure, exposure.ln())
    }

    /// Adds the covariate's effect at `x_offset` from the value that `parameters` are for.
    pub fn shift_covariate(self, mut parameters: Parameters, x_offset: f64) -> Parameters {
        if let Some(target) = self.covariate_target {
            parameters[target] += parameters[SLOPE] * x_offset;
        }
        parameters
    }

    /// Maps an exposure and its log to the expected response.
    fn create_curve(self, parameters: &Parameters) -> impl Fn(f64, f64) -> f64 + use<> {
        let effect =
            parameters[EMAX].min(300.0).quick_exp() * if self.is_inhibitory { -1.0 } else { 1.0 };
        let (baseline, ln_half_exposure) = (parameters[E0], parameters[EC50] + parameters[CL]);
        // A Hill coefficient of 1 needs one exponential for the curve, instead of one for each exposure.
        let is_hyperbolic = parameters[HILL] == 0.0;
        let (hill, half_exposure) = if is_hyperbolic {
            (1.0, ln_half_exposure.clamp(-600.0, 600.0).quick_exp())
        } else {
            (parameters[HILL].clamp(-30.0, 30.0).quick_exp(), 0.0)
        };
        move |exposure, ln_exposure| {
            let occupancy = if is_hyperbolic {
                exposure / (exposure + half_exposure)
            } else {
                (1.0 + (hill * (ln_half_exposure - ln_exposure)).quick_exp()).recip()
            };
            baseline + effect * occupancy
        }
    }
}

/// The conditions of one response.
#[derive(Clone, Copy, Debug)]
struct DesignPoint {
    exposure: f64,
    ln_exposure: f64,
    /// The covariate less the subject's mean.
    x_offset: f64,
}

/// One subject, as a structural model.
#[derive(Clone, Debug)]
pub struct Pathway {
    structure: PathwayStructure,
    /// The subject's mean x, less the mean over all responses.
    x_offset: f64,
    design: Vec<DesignPoint>,
    ln_sample_doses: Vec<f64>,
    /// The responses, and then the log concentrations.
    observations: Vec<Observation>,
}

impl Pathway {
    /// Creates the population model. `priors` needs two residual SDs.
    #[inline(never)]
    pub fn create_model(
        subjects: &[PathwayData],
        structure: PathwayStructure,
        priors: Priors<PARAMETER_COUNT>,
    ) -> Result<MixedEffectsModel<Self, PARAMETER_COUNT>> {
        if structure.covariate_target.is_some_and(|target| target > E0)
            || priors.omegas[SLOPE].size() > 0.0
        {
            return Err(Error::Model(
                "the covariate acts on CL, EC50, Emax or E0, with a slope that all subjects share",
            ));
        }
        let xs: Vec<f64> = subjects
            .iter()
            .flat_map(|subject| &subject.responses)
            .map(|response| require_finite("a covariate", response.x))
            .collect::<Result<_>>()?;
        let overall_mean_x = mean(&xs);
        MixedEffectsModel::new(
            subjects
                .iter()
                .map(|subject| Self::new(subject, structure, overall_mean_x))
                .collect::<Result<_>>()?,
            priors,
        )
    }

    fn new(
        PathwayData { responses, samples }: &PathwayData,
        structure: PathwayStructure,
        overall_mean_x: f64,
    ) -> Result<Self> {
        let mean_x = mean(
            &responses
                .iter()
                .map(|response| response.x)
                .collect::<Vec<_>>(),
        );
        let mut subject = Self {
            structure,
            x_offset: if responses.is_empty() {
                0.0
            } else {
                mean_x - overall_mean_x
            },
            design: Vec::new(),
            ln_sample_doses: Vec::new(),
            observations: Vec::new(),
        };
        for response in responses {
            let x_offset = structure
                .covariate_target
                .map_or(0.0, |_| response.x - mean_x);
            subject.design.push(DesignPoint {
                exposure: require_non_negative("an exposure", response.exposure)?,
                ln_exposure: response.exposure.ln(),
                x_offset,
            });
            subject.observations.push(Observation::new(response.value));
        }
        for sample in samples {
            subject
                .ln_sample_doses
                .push(require_positive("a sample's dose", sample.dose)?.ln());
            let ln_concentration = require_positive("a concentration", sample.concentration)?.ln();
            subject.observations.push(Observation {
                residual_group: 1,
                ..Observation::new(ln_concentration)
            });
        }
        Ok(subject)
    }
}

impl StructuralModel<PARAMETER_COUNT> for Pathway {
    const PARAMETER_NAMES: [&str; PARAMETER_COUNT] = [
        "clearance",
        "EC50",
        "Emax",
        "E0",
        "the Hill coefficient",
        "the covariate's slope",
    ];
    const ADDITIVE_DIRECTION: Option<Parameters> = Some([0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);

    fn get_observations(&self) -> &[Observation] {
        &self.observations
    }

    fn predict(&self, parameters: &Parameters, predictions: &mut [f64]) {
        let mut predictions = predictions.iter_mut();
        for rows in self.design.chunk_by(|a, b| a.x_offset == b.x_offset) {
            let curve = self.structure.create_curve(
                &self
                    .structure
                    .shift_covariate(*parameters, rows[0].x_offset),
            );
            rows.iter()
                .zip(&mut predictions)
                .for_each(|(row, prediction)| *prediction = curve(row.exposure, row.ln_exposure));
        }
        predictions
            .zip(&self.ln_sample_doses)
            .for_each(|(prediction, ln_dose)| *prediction = ln_dose - parameters[CL]);
    }

    fn compute_covariate_effects(&self, population_means: &Parameters) -> Parameters {
        let mut effects = [0.0; PARAMETER_COUNT];
        if let Some(target) = self.structure.covariate_target {
            effects[target] = population_means[SLOPE] * self.x_offset;
        }
        effects
    }
}
