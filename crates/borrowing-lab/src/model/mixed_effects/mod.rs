//! A Bayesian nonlinear mixed-effects model, with the joint posterior of all of its unknowns.
//!
//! Subject i has a parameter vector θᵢ = μ + cᵢ + ω∘zᵢ, where cᵢ is the effect of its covariates
//! and zᵢ is standard normal. A [`StructuralModel`] predicts the subject's observations from θᵢ,
//! and the residuals are normal. Parameters are on the scale on which they are normal, so a positive
//! quantity enters as its log.
//!
//! The population parameters (μ, ω, σ) are sampled by adaptive importance sampling (Cappé et al.
//! 2008, *Statistics and Computing* 18:447) on Owen-scrambled Sobol' points (Burley 2020, *Journal
//! of Computer Graphics Techniques* 9(4):1). At each point, every subject's random effects are
//! integrated by a randomly shifted trapezoidal rule. All seeds are fixed, so a fit is deterministic.
//!
//! This example fits exponential decay. The log intercept is shared, and the log rate varies by
//! subject.
//!
//! ```
//! use borrowing_lab::math::{Distribution, Level, Normal};
//! use borrowing_lab::model::ScalePrior;
//! use borrowing_lab::model::mixed_effects::*;
//!
//! struct Decay {
//!     times: Vec<f64>,
//!     observations: Vec<Observation>,
//! }
//!
//! impl StructuralModel<2> for Decay {
//!     const PARAMETER_NAMES: [&str; 2] = ["intercept", "rate"];
//!
//!     fn get_observations(&self) -> &[Observation] {
//!         &self.observations
//!     }
//!
//!     fn predict(&self, [ln_intercept, ln_rate]: &[f64; 2], predictions: &mut [f64]) {
//!         for (prediction, time) in predictions.iter_mut().zip(&self.times) {
//!             *prediction = (ln_intercept - ln_rate.exp() * time).exp();
//!         }
//!     }
//! }
//!
//! let subjects = [[8.3, 4.4, 1.9], [7.6, 3.1, 0.9], [8.8, 5.6, 3.2], [8.0, 4.2, 1.6]].map(|values| Decay {
//!     times: vec![1.0, 4.0, 8.0],
//!     observations: values.map(Observation::new).into(),
//! });
//! let priors = Priors {
//!     means: [Normal::new(2.0, 1.0), Normal::new(-1.0, 1.0)],
//!     omegas: [ScalePrior::Fixed(0.0), ScalePrior::HalfNormal(0.5)],
//!     ln_sigmas: vec![Normal::new(-1.5, 0.7)],
//! };
//! let posterior = MixedEffectsModel::new(subjects.into(), priors)?.fit(Level::USUAL)?;
//! assert!(posterior.get_numerical_error().is_within_tolerance());
//! let rate = posterior.get_marginal(Estimand::Subject { subject: 1, parameter: 1 })?;
//! assert!((rate.quantile(0.5).exp() - 0.29).abs() < 0.02);
//! # Ok::<(), borrowing_lab::Error>(())
//! ```

mod hyperparameters;
mod linearization;
mod mixture_fit;
mod posterior;
mod proposal;
mod resampling;
mod sampler;
mod subject_integral;
mod subject_views;
mod trapezoid;

use std::sync::Arc;

pub use hyperparameters::{MAX_RESIDUAL_GROUPS, Priors};
pub use posterior::{Estimand, JointPosterior, NumericalError};
pub use sampler::Sampler;
pub(crate) use subject_views::MedianPopulation;
pub use subject_views::{PopulationDraw, draw_z_scores};

use crate::error::{Error, Result, require, require_finite};
use crate::math::{Histogram, Level};
use posterior::Reweighting;

/// One measurement, on the scale on which its residual is normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    /// The measured value, or the limit if it is censored.
    pub value: f64,
    /// The index of its residual SD in [`Priors::ln_sigmas`].
    pub residual_group: usize,
    /// Whether it is known only to be below `value`.
    pub is_censored: bool,
}

impl Observation {
    /// An uncensored observation in residual group 0.
    pub fn new(value: f64) -> Self {
        Self {
            value,
            residual_group: 0,
            is_censored: false,
        }
    }
}

/// One subject's design and data, and how its `P` parameters predict the data.
pub trait StructuralModel<const P: usize> {
    /// The parameters' names, for messages.
    const PARAMETER_NAMES: [&'static str; P];

    /// A direction d such that adding t·d to the parameters adds t to every prediction of residual
    /// group 0, and changes no other. That direction is integrated in closed form.
    const ADDITIVE_DIRECTION: Option<[f64; P]> = None;

    /// The subject's observations. There may be none.
    fn get_observations(&self) -> &[Observation];

    /// Writes one prediction for each observation. Parameters at which a prediction is not finite
    /// have a likelihood of 0.
    fn predict(&self, parameters: &[f64; P], predictions: &mut [f64]);

    /// What the subject's covariates add to the population means. An unknown slope is one of the `P`
    /// parameters, with an ω of 0.
    fn compute_covariate_effects(&self, _population_means: &[f64; P]) -> [f64; P] {
        [0.0; P]
    }
}

/// Subjects and priors that have been checked. Cloning is cheap.
#[derive(Debug)]
pub struct MixedEffectsModel<M, const P: usize> {
    subjects: Arc<[M]>,
    priors: Priors<P>,
    /// A subject whose observations are ignored.
    excluded_subject: Option<usize>,
    /// The two entry points of the heavy arithmetic. Generic code is optimized as the crate that
    /// instantiates it is, so taking them in [`Self::new`] lets a caller that is built for size use a model
    /// from a crate that is built for speed.
    advance_sampler: fn(&mut Sampler<M, P>) -> Result<bool>,
    reweight_draws: fn(&JointPosterior<M, P>, Reweighting, usize, usize) -> Result<Histogram>,
}

impl<M, const P: usize> Clone for MixedEffectsModel<M, P> {
    fn clone(&self) -> Self {
        Self {
            subjects: self.subjects.clone(),
            priors: self.priors.clone(),
            ..*self
        }
    }
}

impl<M: StructuralModel<P>, const P: usize> MixedEffectsModel<M, P> {
    /// Checks the priors and every observation.
    pub fn new(subjects: Vec<M>, priors: Priors<P>) -> Result<Self> {
        if subjects.is_empty() {
            return Err(Error::Model("a mixed-effects model needs a subject"));
        }
        Self {
            subjects: subjects.into(),
            priors,
            excluded_subject: None,
            advance_sampler: Sampler::advance,
            reweight_draws: JointPosterior::reweight_draws,
        }
        .validate()
    }

    fn validate(self) -> Result<Self> {
        self.priors.validate()?;
        for observation in self.subjects.iter().flat_map(M::get_observations) {
            require_finite("an observation", observation.value)?;
            require(
                "an observation's residual group",
                observation.residual_group as f64,
                "below the number of residual SDs",
                observation.residual_group < self.priors.ln_sigmas.len(),
            )?;
        }
        Ok(self)
    }

    /// The same subjects under other priors.
    pub fn with_priors(&self, priors: Priors<P>) -> Result<Self> {
        Self {
            priors,
            ..self.clone()
        }
        .validate()
    }

    /// The same model without the observations of the subject at `index`. That subject keeps its
    /// index, and its posterior is then its prediction from the others.
    pub fn without_subject(&self, index: usize) -> Result<Self> {
        Ok(Self {
            excluded_subject: Some(crate::error::require_index(index, self.subjects.len())?),
            ..self.clone()
        })
    }

    /// The priors.
    pub fn get_priors(&self) -> &Priors<P> {
        &self.priors
    }

    /// Refines until the medians and the intervals at `level` are accurate, or until the work limit.
    /// [`JointPosterior::get_numerical_error`] tells which. A [`Sampler`] does the same in batches.
    pub fn fit(&self, level: Level) -> Result<Arc<JointPosterior<M, P>>> {
        let mut sampler = Sampler::new(self.clone(), level);
        loop {
            let posterior = sampler.refine()?;
            if sampler.is_finished() {
                return Ok(posterior);
            }
        }
    }

    fn get_observations(&self, subject_index: usize) -> &[Observation] {
        if self.excluded_subject == Some(subject_index) {
            &[]
        } else {
            self.subjects[subject_index].get_observations()
        }
    }
}
