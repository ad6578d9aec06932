//! Priors, likelihoods and the models that combine them.

pub mod commensurate;
mod compare;
mod counts;
pub mod design;
mod growth;
pub mod hierarchy;
pub mod kinetics;
pub(crate) mod likelihood;
pub mod mixed_effects;
mod operating_characteristics;
pub mod pathway;
mod population;
mod prior;
mod residuals;
mod robust;
mod scale;

pub use compare::{Approach, Comparison};
pub use counts::{Events, Responders};
pub use growth::{Growth, Maturation, WEEKS_PER_YEAR};
pub use likelihood::{Likelihood, Observable, update_by};
pub use operating_characteristics::{RepeatedTrials, SuccessRule};
pub use population::{Population, compute_mu_posterior_sd, compute_prior_predictive};
pub use prior::{Posterior, Prior, ScaleMixture};
pub use residuals::{Misfit, Residual, Residuals};
pub use robust::{ComponentPosteriors, Conjugate, RobustMixture, create_vague_component};
pub use scale::ScalePrior;
