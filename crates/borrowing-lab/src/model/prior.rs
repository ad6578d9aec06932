//! Priors for one parameter θ, and their update by a normal estimate: conjugate for normal
//! components, and by quadrature over the scale for scale mixtures.

use serde::{Deserialize, Serialize};

use super::scale::{ScalePosterior, ScalePrior};
use crate::error::{Error, Result, require_non_negative, require_positive, require_probability};
use crate::math::trapezoid::LogIntegrand;
use crate::math::{Interval, Level, Mixture, Normal, Precision, Tail};

/// A scale mixture of normals with an uncertain centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScaleMixture {
    /// The centre's mean and SD.
    pub centre: Normal,
    /// The prior of the SD about that centre, or of the precision.
    pub scale: ScalePrior,
}

/// The smallest SD that the quadrature must resolve. If `min_sd` is 0, the distribution can
/// degenerate to a point, and the mass below the result is negligible.
pub(super) fn bound_resolution(min_sd: f64, typical_sd: f64, precision: Precision) -> f64 {
    if min_sd > 0.0 {
        min_sd.min(typical_sd)
    } else {
        typical_sd * (-precision.0.truncation_threshold / 3.0).exp()
    }
}

impl ScaleMixture {
    fn check(&self) -> Result<()> {
        self.centre.checked_as_prior().and(self.scale.check())
    }

    fn condition_on_scale(&self, scale: f64) -> Normal {
        self.centre.convolve_with_noise(self.scale.as_sd(scale))
    }

    /// The scale's posterior after an estimate: its median and interval, and its density.
    pub fn compute_scale_posterior(
        &self,
        data: Normal,
        level: Level,
    ) -> Result<(Interval, impl Fn(f64) -> f64 + use<>)> {
        self.check()?;
        let (prior, (scale, _)) = (
            *self,
            self.update(data.checked_as_data()?, Precision::EXACT)?,
        );
        let ln_likelihood = move |scale: f64| prior.condition_on_scale(scale).ln_evidence(data);
        Ok((scale.interval(level, &ln_likelihood), move |at| {
            scale.density(at, &ln_likelihood)
        }))
    }

    /// The posteriors of the scale and of θ. The quadrature nodes adapt to `data`, since those for
    /// the prior would not cover a prior-data conflict.
    fn update(&self, data: Normal, precision: Precision) -> Result<(ScalePosterior, Mixture)> {
        let min_sd = bound_resolution(
            0.7 * self.centre.sd,
            data.sd.min(self.scale.size()),
            precision,
        );
        let max_sd = self
            .centre
            .sd
            .max(data.sd)
            .max((data.mean - self.centre.mean).abs());
        self.integrate((min_sd, max_sd), precision, &|prior| {
            let posterior = prior.update(data);
            let ln_factor = if precision == Precision::EXACT {
                posterior.variance().max(1e-300).ln()
            } else {
                0.0
            };
            (
                LogIntegrand {
                    ln_density: prior.ln_evidence(data),
                    ln_factor,
                },
                posterior,
            )
        })
    }

    /// θ's prior, resolved out to `radius` from its centre.
    fn distribution(&self, radius: f64, precision: Precision) -> Result<Mixture> {
        let sds = (
            bound_resolution(0.7 * self.centre.sd, self.scale.size(), precision),
            self.centre.sd.max(radius),
        );
        let (typical_variance, tail) = (
            self.condition_on_scale(self.scale.size())
                .variance()
                .max(1e-300),
            self.scale.tail(),
        );
        let information_weight = f64::from(self.centre.sd > 0.0 && precision == Precision::EXACT);
        let (_, mixture) = self.integrate(sds, precision, &|prior| {
            // The widest components dominate the variance, and the narrowest the Fisher
            // information, even at small weights.
            let ratio = (prior.variance() / typical_variance).max(1e-300);
            let ln_factor =
                (if tail == Tail::Light { ratio } else { 1.0 } + information_weight / ratio).ln();
            (
                LogIntegrand {
                    ln_density: 0.0,
                    ln_factor,
                },
                prior,
            )
        })?;
        Ok(Mixture { tail, ..mixture })
    }

    fn integrate(
        &self,
        sds: (f64, f64),
        precision: Precision,
        evaluate_component: &dyn Fn(Normal) -> (LogIntegrand, Normal),
    ) -> Result<(ScalePosterior, Mixture)> {
        let mut normals = Vec::with_capacity(64);
        let scale = self.scale.compute_posterior(sds, precision, &mut |value| {
            let (log_integrand, normal) = evaluate_component(self.condition_on_scale(value));
            normals.push(normal);
            log_integrand
        })?;
        let mixture = Mixture::of(
            scale
                .nodes
                .iter()
                .map(|node| (node.weight, normals[node.call_index]))
                .collect(),
        );
        Ok((scale, mixture))
    }
}

/// One component of a prior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum PriorComponent {
    Normal(Normal),
    Scaled(ScaleMixture),
}

/// A prior for θ: flat, or a mixture of normals and [`ScaleMixture`]s.
///
/// ```
/// use borrowing_lab::math::{Distribution, Normal};
/// use borrowing_lab::model::Prior;
///
/// let posterior = Prior::from(Normal::new(0.10, 0.30)).update(Normal::new(0.55, 0.20))?;
/// assert!((posterior.distribution.mean() - 0.4115).abs() < 5e-5);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prior(pub(super) Option<Mixture<PriorComponent>>);

impl From<Normal> for Prior {
    fn from(normal: Normal) -> Self {
        Self(Some(PriorComponent::Normal(normal).into()))
    }
}

impl From<&Mixture> for Prior {
    fn from(mixture: &Mixture) -> Self {
        Self(Some(mixture.map(|&normal| PriorComponent::Normal(normal))))
    }
}

impl From<ScaleMixture> for Prior {
    fn from(mixture: ScaleMixture) -> Self {
        Self(Some(PriorComponent::Scaled(mixture).into()))
    }
}

/// The result of updating a prior with data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Posterior {
    /// θ's posterior.
    pub distribution: Mixture,
    /// The posterior weight of each of the prior's components.
    pub part_weights: Vec<f64>,
    /// The log marginal likelihood of the data; 0 for a flat prior.
    pub ln_evidence: f64,
}

impl Prior {
    /// No borrowing: the posterior is the likelihood.
    pub const FLAT: Self = Self(None);

    /// The posterior after an estimate with a known standard error.
    pub fn update(&self, data: Normal) -> Result<Posterior> {
        self.update_to(data, Precision::EXACT)
    }

    /// As [`Self::update`], to a chosen precision.
    pub fn update_to(&self, data: Normal, precision: Precision) -> Result<Posterior> {
        let data = data.checked_as_data()?;
        let Some(parts) = &self.0 else {
            return Ok(Posterior {
                distribution: data.into(),
                part_weights: Vec::new(),
                ln_evidence: 0.0,
            });
        };
        let updated = parts.try_map(|part| match part {
            PriorComponent::Normal(prior) => Ok((
                prior.checked_as_prior()?.ln_evidence(data),
                prior.update(data).into(),
            )),
            PriorComponent::Scaled(prior) => prior
                .check()
                .and_then(|()| prior.update(data, precision))
                .map(|(scale, theta)| (scale.ln_evidence(), theta)),
        })?;
        let (ln_evidence, posterior) =
            updated.updated(|(ln_evidence, theta)| (*ln_evidence, theta));
        let part_weights = posterior.components.iter().map(|part| part.0).collect();
        Ok(Posterior {
            distribution: Mixture::from_mixtures(posterior.components),
            part_weights,
            ln_evidence,
        })
    }

    /// The prior as a distribution, unless it is flat. A prior on a precision is resolved out to
    /// `radius` from its centre.
    pub fn distribution(&self, radius: f64, precision: Precision) -> Result<Option<Mixture>> {
        let (Some(parts), radius) = (&self.0, require_non_negative("the reach", radius)?) else {
            return Ok(None);
        };
        let mixtures = parts.try_map(|part| match part {
            PriorComponent::Normal(normal) => normal.checked_as_prior().map(Mixture::from),
            PriorComponent::Scaled(mixture) => mixture
                .check()
                .and_then(|()| mixture.distribution(radius, precision)),
        })?;
        Ok(Some(Mixture::from_mixtures(
            mixtures
                .components
                .iter()
                .map(|(weight, mixture)| (*weight, mixture)),
        )))
    }

    /// The robust mixture of this prior, with weight `w`, and the vague component `weak`, which
    /// comes last.
    pub fn robust(&self, w: f64, weak: Normal) -> Result<Self> {
        let parts = self
            .0
            .as_ref()
            .ok_or(Error::Model("a flat prior cannot be mixed with another"))?;
        let (w, weak) = (
            require_probability("the weight w", w)?,
            weak.checked_as_prior()?,
        );
        let informative = parts
            .components
            .iter()
            .map(|&(weight, part)| (w * weight, part));
        Ok(Self(Some(Mixture::of(
            informative
                .chain([(1.0 - w, PriorComponent::Normal(weak))])
                .collect(),
        ))))
    }

    /// The prior's effective sample size (ESS), if one patient's estimate has the SD `unit_sd`; see
    /// [`Mixture::effective_sample_size`].
    pub fn effective_sample_size(&self, unit_sd: f64) -> Result<f64> {
        let information = require_positive("one patient's SD", unit_sd)?.powi(-2);
        // An SD that can reach zero gives the density a singularity, which no finite set of nodes
        // represents.
        let is_unbounded = |(weight, part): &(f64, PriorComponent)| {
            *weight > 0.0
                && matches!(part, PriorComponent::Scaled(mixture) if mixture.condition_on_scale(0.0).sd == 0.0 && !mixture.scale.is_fixed())
        };
        if self
            .0
            .iter()
            .flat_map(|parts| &parts.components)
            .any(is_unbounded)
        {
            return Ok(f64::INFINITY);
        }
        self.distribution(unit_sd, Precision::EXACT)?
            .map_or(Ok(0.0), |prior| {
                prior.effective_sample_size(&|_| information)
            })
    }

    pub(super) fn has_several_parts(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|parts| parts.components.len() > 1)
    }
}
