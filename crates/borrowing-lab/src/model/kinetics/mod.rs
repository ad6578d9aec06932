//! A one-compartment pharmacokinetic model with each subject's own dosing history.
//!
//! A subject's clearance is `clearance`·size^`exponent`·exp(η), and its volume is
//! `volume`·size·exp(v), with v ~ N(0, `omega_v`²). Log concentrations have normal residual error.
//! With v integrated out, each subject has a [`Likelihood`] for η, which any hierarchical model
//! accepts. That treats the volume, `omega_v`, σ and ka as known. To estimate them too, fit
//! [`OneCompartment`] subjects with [`mixed_effects`](super::mixed_effects).
//!
//! ```
//! use borrowing_lab::model::kinetics::{Dose, Kinetics, Sample, Subject};
//!
//! let drug = Kinetics { clearance: 10.0, volume: 40.0, omega_v: 0.2, sigma: 0.1, ka: None, exponent: 0.75 };
//! let doses = [0.0, 12.0].map(|time| Dose::bolus(time, 100.0));
//! let subject = Subject::new(&doses, &[Sample::new(1.0, 2.2), Sample::new(20.0, 0.9)], 1.0)?;
//! let own = drug.likelihood(&subject)?.find_best_fit();
//! assert!(own.is_some_and(|eta| eta.mean < 0.0));
//! # Ok::<(), borrowing_lab::Error>(())
//! ```

mod bolus;
mod event_schedule;

mod likelihood;
mod pooled;
mod population;
mod residuals;
mod subject;

use std::sync::Arc;

pub use event_schedule::{Dose, DoseContext, Individual};

pub use pooled::PooledFit;
pub use population::OneCompartment;
pub use subject::{Sample, Subject};

use super::Likelihood;
use crate::error::{Result, require, require_non_negative, require_positive};

/// The population parameters, in any consistent units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kinetics {
    /// The clearance at η = 0 and a size of 1.
    pub clearance: f64,
    /// The median volume at a size of 1.
    pub volume: f64,
    /// The SD of log volume between subjects.
    pub omega_v: f64,
    /// The residual SD of a log concentration.
    pub sigma: f64,
    /// The absorption rate constant, if doses are oral. An oral dose with a duration enters the
    /// depot compartment at a constant rate.
    pub ka: Option<f64>,
    /// The allometric exponent of clearance.
    pub exponent: f64,
}

impl Kinetics {
    fn validate(self) -> Result<Self> {
        require_positive("the clearance", self.clearance)?;
        require_positive("the volume", self.volume)?;
        require_positive("the assay's SD", self.sigma)?;
        require_non_negative("the SD of log volume", self.omega_v)?;
        self.ka
            .map(|ka| require_positive("the rate of absorption", ka))
            .transpose()?;
        require(
            "the exponent",
            self.exponent,
            "between -3 and 3",
            self.exponent.abs() <= 3.0,
        )?;
        Ok(self)
    }

    /// The individual parameters for `size` and the random effects `eta` and `v`.
    pub fn individual(&self, size: f64, eta: f64, v: f64) -> Individual {
        Individual {
            clearance: self.clearance * size.powf(self.exponent) * eta.clamp(-200.0, 200.0).exp(),
            volume: self.volume * size * v.clamp(-200.0, 200.0).exp(),
            ka: self.ka,
        }
    }

    /// The likelihood for `subject`'s η. Samples for which [`Subject::has_drug`] is false are
    /// ignored.
    pub fn likelihood(&self, subject: &Subject) -> Result<Arc<dyn Likelihood>> {
        self.create_likelihood(subject, true)
    }

    /// As [`Self::likelihood`], without tabulating it in advance. That is faster if only the
    /// maximum likelihood estimate or its interval is needed.
    pub fn create_lazy_likelihood(&self, subject: &Subject) -> Result<Arc<dyn Likelihood>> {
        self.create_likelihood(subject, false)
    }

    fn create_likelihood(
        &self,
        subject: &Subject,
        is_tabulated: bool,
    ) -> Result<Arc<dyn Likelihood>> {
        let Self {
            omega_v, sigma, ka, ..
        } = self.validate()?;
        let usable_samples = || subject.list_usable_samples(false);
        Ok(match subject.doses() {
            [dose]
                if dose.duration == 0.0
                    && !matches!(dose.past, DoseContext::SteadyState(_))
                    && omega_v == 0.0
                    && ka.is_none()
                    && usable_samples().all(|sample| !sample.is_below) =>
            {
                let typical = self.individual(subject.size(), 0.0, 0.0);
                let ln_initial_concentration = (dose.amount / typical.volume).ln();
                Arc::new(bolus::BolusLikelihood::new(usable_samples().map(
                    |sample| {
                        (
                            typical.elimination() * (sample.time - dose.time) / sigma,
                            (ln_initial_concentration - sample.concentration.ln()) / sigma,
                        )
                    },
                )))
            }
            _ => Arc::new(likelihood::TabulatedLikelihood::new(
                likelihood::ExactLikelihood::new(self, subject),
                is_tabulated,
            )),
        })
    }

    /// The individual parameters at `eta`, with v at its conditional posterior mean.
    pub fn fitted(&self, subject: &Subject, eta: f64) -> Result<Individual> {
        let v = likelihood::ExactLikelihood::new(&self.validate()?, subject)
            .compute_mean_volume_effect(eta.clamp(-60.0, 60.0))?;
        Ok(self.individual(subject.size(), eta, v))
    }
}
