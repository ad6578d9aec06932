//! Bayesian borrowing and shrinkage, computed deterministically.
//!
//! | To | Use |
//! |---|---|
//! | Update a normal, mixture, robust or commensurate prior with one estimate | [`model::Prior`] |
//! | Fit cohorts of estimates, responders or events, with a trend or EXNEX | [`model::hierarchy::Hierarchy`] |
//! | Fit a nonlinear mixed-effects model, such as population pharmacokinetics | [`model::mixed_effects`] |
//! | Fit a population exposure–response pathway, and simulate virtual subjects | [`model::pathway`] |
//! | Turn a predictive prior into a mixture, and compute its effective sample size | [`math::condense`], [`math::Mixture`] |
//! | Analyse and size a trial that borrows, with its exact error rates | [`model::design::Design`] |
//! | Find a prior's type I error, power, bias and coverage | [`model::RepeatedTrials`] |
//! | Cancel a long fit, or follow its progress | [`monitor`] |
//!
//! ```
//! use borrowing_lab::math::Normal;
//! use borrowing_lab::model::Prior;
//!
//! let robust = Prior::from(Normal::new(0.10, 0.20)).robust(0.80, Normal::new(0.10, 1.0))?;
//! let posterior = robust.update(Normal::new(1.00, 0.20))?;
//! assert!((posterior.part_weights[0] - 0.1188).abs() < 5e-5);
//! # Ok::<(), borrowing_lab::Error>(())
//! ```
//!
//! Distributions and priors are plain data. Whatever fits or updates them checks its arguments
//! first, and returns an [`Error`] if one is out of range or if a quadrature does not converge.
//! Every spread is an SD, never a variance.

#![warn(missing_docs)]

mod error;
pub mod math;
pub mod model;
pub mod monitor;

pub use error::{Error, Result};
