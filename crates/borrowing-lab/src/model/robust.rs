//! The robust mixture prior: informative components with total weight w, and a vague component with
//! weight 1 − w (Schmidli et al. 2014).

use serde::{Deserialize, Serialize};

use super::likelihood::Likelihood;
use super::{Events, Responders};
use crate::error::{Result, require_probability};
use crate::math::link::RatePrior;
use crate::math::{Beta, Component, Gamma, Mixture, Normal, logistic, logit};

/// A conjugate family of priors.
pub trait Conjugate: Component + Copy {
    /// The data.
    type Data: Likelihood + Copy;

    /// Validates the parameters, naming the one that is out of range.
    fn check(&self) -> Result<()>;

    /// The log marginal likelihood of `data`, up to a constant common to the family, and the
    /// posterior.
    fn compute_update(&self, data: Self::Data) -> (f64, Self);
}

impl Conjugate for Normal {
    type Data = Normal;

    fn check(&self) -> Result<()> {
        self.checked_as_prior().map(drop)
    }

    fn compute_update(&self, data: Normal) -> (f64, Self) {
        (self.ln_evidence(data), self.update(data))
    }
}

impl Conjugate for Beta {
    type Data = Responders;

    fn check(&self) -> Result<()> {
        self.validate().map(drop)
    }

    fn compute_update(&self, data: Responders) -> (f64, Self) {
        let (r, n) = data.counts();
        let posterior = Self::new(self.a + r, self.b + n - r);
        (
            posterior.compute_ln_normalizer() - self.compute_ln_normalizer(),
            posterior,
        )
    }
}

impl Conjugate for Gamma {
    type Data = Events;

    fn check(&self) -> Result<()> {
        self.validate().map(drop)
    }

    fn compute_update(&self, data: Events) -> (f64, Self) {
        let (count, exposure) = data.counts();
        let posterior = Self::new(self.shape + count, self.rate + exposure);
        (
            posterior.compute_ln_normalizer() - self.compute_ln_normalizer(),
            posterior,
        )
    }
}

impl<D: Conjugate> Mixture<D> {
    /// The log marginal likelihood of `data` (see [`Conjugate::compute_update`]), and the posterior.
    ///
    /// ```
    /// use borrowing_lab::math::{Beta, Distribution, Mixture};
    /// use borrowing_lab::model::Responders;
    ///
    /// let (_, posterior) = Mixture::from(Beta::new(1.0, 1.0)).compute_update(Responders::new(3, 8))?;
    /// assert_eq!(posterior.mean(), 0.4);
    /// # Ok::<(), borrowing_lab::Error>(())
    /// ```
    pub fn compute_update(&self, data: D::Data) -> Result<(f64, Self)> {
        data.check()?;
        self.components
            .iter()
            .try_for_each(|part| Conjugate::check(&part.1))?;
        Ok(self.updated(|part| part.compute_update(data)))
    }
}

/// A mixture prior that is robust to prior-data conflict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(serialize = "D: Clone + Serialize"))]
pub struct RobustMixture<D = Normal> {
    /// The informative (historical) prior.
    pub borrowing: Mixture<D>,
    /// The vague component.
    pub weak: D,
    /// The prior weight of `borrowing`. RBesT's `robustify` takes 1 − w.
    pub w: f64,
}

/// The vague component: centred on `weak_mean` if given, else on `reference`, whose variance is
/// then added.
pub fn create_vague_component(reference: Normal, weak_mean: Option<f64>, sd_weak: f64) -> Normal {
    weak_mean.map_or(reference.convolve_with_noise(sd_weak), |mean| {
        Normal::new(mean, sd_weak)
    })
}

/// The informative and vague components, each updated separately. The posterior for any w follows
/// from these.
#[derive(Clone, Debug)]
pub struct ComponentPosteriors<D = Normal> {
    /// The posterior at w = 1.
    pub borrowing: Mixture<D>,
    /// The posterior at w = 0.
    pub weak: Mixture<D>,
    /// The log marginal likelihoods under `borrowing` and under `weak`.
    pub ln_evidence: [f64; 2],
}

impl<D: Conjugate> RobustMixture<D> {
    /// The prior as one mixture, with the vague component last.
    pub fn prior(&self) -> Result<Mixture<D>> {
        let w = require_probability("the weight w", self.w)?;
        let informative = self
            .borrowing
            .components
            .iter()
            .map(|&(weight, component)| (w * weight, component));
        Ok(Mixture::of(
            informative.chain([(1.0 - w, self.weak)]).collect(),
        ))
    }

    /// Updates the informative and vague components separately with `data`.
    pub fn compute_component_posteriors(&self, data: D::Data) -> Result<ComponentPosteriors<D>> {
        require_probability("the weight w", self.w)?;
        let ((ln_evidence_borrowing, borrowing), (ln_evidence_weak, weak)) = (
            self.borrowing.compute_update(data)?,
            Mixture::from(self.weak).compute_update(data)?,
        );
        Ok(ComponentPosteriors {
            borrowing,
            weak,
            ln_evidence: [ln_evidence_borrowing, ln_evidence_weak],
        })
    }

    /// Whether the vague component has a larger SD than every informative component of nonzero
    /// weight.
    pub fn is_vague_component_widest(&self) -> bool {
        self.borrowing
            .components
            .iter()
            .all(|(weight, component)| *weight == 0.0 || component.sd() < self.weak.sd())
    }
}

impl<D: Clone> ComponentPosteriors<D> {
    /// The log Bayes factor of the informative component against the vague one.
    pub fn ln_predictive_ratio(&self) -> f64 {
        self.ln_evidence[0] - self.ln_evidence[1]
    }

    fn ln_odds(&self, w: f64) -> f64 {
        if w > 0.0 {
            logit(w.min(1.0)) + self.ln_predictive_ratio()
        } else {
            f64::NEG_INFINITY
        }
    }

    /// The posterior weight of the informative component, given its prior weight `w`.
    pub fn borrow_weight(&self, w: f64) -> f64 {
        logistic(self.ln_odds(w))
    }

    /// The posterior under the prior weight `w`.
    pub fn posterior(&self, w: f64) -> Mixture<D> {
        Mixture::from_mixtures([
            (self.borrow_weight(w), &self.borrowing),
            (logistic(-self.ln_odds(w)), &self.weak),
        ])
    }

    /// The tipping point: the w at which an event's posterior probability equals `certainty`, if
    /// there is one. `probabilities` are the event's probabilities under `borrowing` and `weak`.
    pub fn tipping_point(&self, certainty: f64, probabilities: [f64; 2]) -> Option<f64> {
        let [borrowing, weak] = probabilities.map(|probability| probability - certainty);
        ((borrowing > 0.0) != (weak > 0.0))
            .then(|| logistic((weak / borrowing).abs().ln() - self.ln_predictive_ratio()))
    }
}
