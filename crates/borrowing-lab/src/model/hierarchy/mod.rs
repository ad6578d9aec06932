//! The hierarchical model, for any outcome: θ_j ~ N(μ + β·(x_j − mean of x), τ²), with a
//! [`Likelihood`] for each θ_j.

mod conditional;
mod conjugate;
mod diagnostics;
mod exnex_enumeration;
mod fit;
mod nested;
mod posterior_sum;
mod quadrature;
mod regression_posterior;
mod shared_grid;
mod tau;
mod tau_slice;
mod weighted_sums;

use fit::Solution;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use diagnostics::{Diagnostic, PosteriorChecks};
pub use fit::Fit;

use super::{Likelihood, ScalePrior};
use crate::error::{Error, Result, require, require_finite, require_index, require_positive};
use crate::math::{Normal, Precision, Tail, mean};

/// A straight-line trend in a covariate.
#[derive(Clone, Copy, Debug)]
pub struct Trend<'a> {
    /// One value for each cohort.
    pub x: &'a [f64],
    /// The slope's prior is N(0, `slope_sd`²).
    pub slope_sd: f64,
}

/// Lets each cohort be non-exchangeable with the rest (EXNEX; Neuenschwander and others, 2016).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exnex {
    /// The probability that a cohort is exchangeable.
    pub p_ex: f64,
    /// The prior for θ of a cohort that is not.
    #[serde(rename = "apart")]
    pub nex_prior: Normal,
}

/// The data, and the part of the model that no variant of it changes.
#[derive(Debug)]
struct Cohorts {
    likelihoods: Vec<Arc<dyn Likelihood>>,
    /// Centred; zero without a trend.
    x: Vec<f64>,
    slope_sd: Option<f64>,
    exnex: Option<Exnex>,
    /// The model in which each likelihood is its normal approximation. For normal estimates that is the
    /// model itself.
    approximations: conjugate::Estimates,
    slices: tau_slice::Cache,
}

/// Cohorts with their priors.
///
/// Normal estimates are fitted in closed form given τ, to about 1e-8. So is EXNEX with a trend,
/// for up to 12 of them. Any other model is integrated numerically, to about 1e-5. Variants of one model, such as
/// [`Self::without`] a cohort, share that work.
///
/// ```
/// use borrowing_lab::math::{Normal, logistic};
/// use borrowing_lab::model::hierarchy::Hierarchy;
/// use borrowing_lab::model::{Responders, ScalePrior};
///
/// let arms = [(23, 107), (12, 44), (19, 51), (0, 13)].map(|(r, n)| Responders::new(r, n));
/// let model = Hierarchy::new(&arms, Some(Normal::new(0.0, 2.0)), ScalePrior::HalfNormal(1.0), None)?;
/// let rate = logistic(model.fit()?.cohort(3)?.quantile(0.5));
/// assert!(0.05 < rate && rate < 0.25);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hierarchy {
    cohorts: Arc<Cohorts>,
    mu_prior: Option<Normal>,
    tau_prior: ScalePrior,
    left_out: Option<usize>,
}

impl Hierarchy {
    /// A `mu_prior` of `None` is flat, which only normal estimates allow. One with an SD of zero
    /// fixes μ.
    pub fn new<L: Likelihood + Clone + 'static>(
        data: &[L],
        mu_prior: Option<Normal>,
        tau_prior: ScalePrior,
        trend: Option<Trend>,
    ) -> Result<Self> {
        Self::from_likelihoods(
            data.iter()
                .map(|data| Arc::new(data.clone()) as _)
                .collect(),
            mu_prior,
            tau_prior,
            trend,
        )
    }

    /// As [`Self::new`], for likelihoods whose kind is not known until run time.
    pub fn from_likelihoods(
        likelihoods: Vec<Arc<dyn Likelihood>>,
        mu_prior: Option<Normal>,
        tau_prior: ScalePrior,
        trend: Option<Trend>,
    ) -> Result<Self> {
        require(
            "the number of cohorts",
            likelihoods.len() as f64,
            "at least 1",
            !likelihoods.is_empty(),
        )?;
        likelihoods
            .iter()
            .try_for_each(|likelihood| likelihood.check())?;
        let mut x = vec![0.0; likelihoods.len()];
        if let Some(Trend { x: given, slope_sd }) = trend {
            require(
                "the number of covariate values",
                given.len() as f64,
                "the number of cohorts",
                given.len() == x.len(),
            )?;
            require_positive("the slope's prior SD", slope_sd)?;
            let centre = require_finite("the covariate's mean", mean(given))?;
            x = given
                .iter()
                .map(|value| require_finite("a covariate", value - centre))
                .collect::<Result<_>>()?;
        }
        let cohorts = Cohorts::new(likelihoods, x, trend.map(|trend| trend.slope_sd), None)?;
        Self {
            cohorts,
            mu_prior,
            tau_prior,
            left_out: None,
        }
        .validate()
    }

    fn validate(self) -> Result<Self> {
        self.tau_prior.check()?;
        self.mu_prior.map(Normal::checked_as_prior).transpose()?;
        if self.tau_prior.is_for_precision() {
            Err(Error::Model(
                "τ takes a prior for an SD, not for a precision",
            ))
        } else if self.mu_prior.is_none() && !self.is_conjugate() {
            Err(Error::Model(
                "a flat prior for μ needs normal estimates that are all exchangeable",
            ))
        } else if self.mu_prior.is_none() && self.list_included_rows().next().is_none() {
            Err(Error::Model(
                "a flat prior for μ needs a cohort to learn from",
            ))
        } else {
            Ok(self)
        }
    }

    /// The same model, in which each cohort may be non-exchangeable. `None`, or a `p_ex` of 1, makes all
    /// exchangeable.
    pub fn with_exnex(&self, exnex: Option<Exnex>) -> Result<Self> {
        if let Some(Exnex { p_ex, nex_prior }) = exnex {
            crate::error::require_probability("p_ex", p_ex)
                .and(nex_prior.checked_as_prior())
                .and(require_positive(
                    "the SD of the non-exchangeable prior",
                    nex_prior.sd,
                ))?;
        }
        let (
            exnex,
            Cohorts {
                likelihoods,
                x,
                slope_sd,
                ..
            },
        ) = (exnex.filter(|exnex| exnex.p_ex < 1.0), &*self.cohorts);
        if exnex == self.cohorts.exnex {
            return Ok(self.clone());
        }
        Self {
            cohorts: Cohorts::new(likelihoods.clone(), x.clone(), *slope_sd, exnex)?,
            ..self.clone()
        }
        .validate()
    }

    /// The same data under another prior for τ.
    pub fn with_tau_prior(&self, tau_prior: ScalePrior) -> Result<Self> {
        Self {
            tau_prior,
            ..self.clone()
        }
        .validate()
    }

    /// The same data under another prior for μ.
    pub fn with_mu_prior(&self, mu_prior: Option<Normal>) -> Result<Self> {
        Self {
            mu_prior,
            ..self.clone()
        }
        .validate()
    }

    /// The same model, which reuses the tables of `earlier` for every unchanged row.
    /// The results are the same.
    pub fn with_cache_from(&self, earlier: &Self) -> Self {
        let (new, old) = (&*self.cohorts, &*earlier.cohorts);
        let compute_fingerprint = |own: &dyn Likelihood| {
            let approximation = own.approximate_as_normal();
            (
                approximation,
                [-1.0, 0.3, 2.0].map(|z| own.ln_at(approximation.mean + z * approximation.sd)),
            )
        };
        let pairs = new.likelihoods.iter().zip(&old.likelihoods);
        let unchanged: Vec<bool> = pairs
            .map(|(new, old)| compute_fingerprint(&**new) == compute_fingerprint(&**old))
            .collect();
        if !unchanged.contains(&false)
            && (&new.x, new.slope_sd, new.exnex) == (&old.x, old.slope_sd, old.exnex)
        {
            return Self {
                cohorts: earlier.cohorts.clone(),
                ..self.clone()
            };
        }
        new.slices
            .move_tables_from(&old.slices, &new.likelihoods, &unchanged);
        self.clone()
    }

    /// The same model without one cohort's data. The rows keep their numbers, and the covariate its
    /// centre.
    pub fn without(&self, row: usize) -> Result<Self> {
        if self.left_out.is_some() {
            return Err(Error::Model("only one cohort can be left out"));
        }
        Self {
            left_out: Some(require_index(row, self.cohort_count())?),
            ..self.clone()
        }
        .validate()
    }

    /// The number of rows.
    pub fn cohort_count(&self) -> usize {
        self.cohorts.likelihoods.len()
    }

    /// Each row's likelihood.
    pub fn likelihoods(&self) -> &[Arc<dyn Likelihood>] {
        &self.cohorts.likelihoods
    }

    /// The prior for μ; `None` if it is flat.
    pub fn mu_prior(&self) -> Option<Normal> {
        self.mu_prior
    }

    /// The prior for τ.
    pub fn tau_prior(&self) -> ScalePrior {
        self.tau_prior
    }

    /// The EXNEX prior, if there is one.
    pub fn exnex(&self) -> Option<Exnex> {
        self.cohorts.exnex
    }

    fn is_conjugate(&self) -> bool {
        self.cohorts.exnex.is_none() && self.cohorts.approximations.are_exact
    }

    fn list_included_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.cohort_count()).filter(|&row| Some(row) != self.left_out)
    }

    /// Which moments of a new cohort exist. Under a half-Cauchy prior, each cohort whose likelihood
    /// decays in both tails thins τ's tail by one power, except under EXNEX.
    fn tail(&self) -> Tail {
        if !matches!(self.tau_prior, ScalePrior::HalfCauchy(_)) {
            return Tail::Light;
        }
        let decays = |row: &usize| {
            self.cohorts.exnex.is_none() && self.cohorts.likelihoods[*row].decays_in_both_tails()
        };
        match self
            .list_included_rows()
            .filter(decays)
            .take(3)
            .count()
            .saturating_sub(usize::from(self.mu_prior.is_none()))
        {
            0 => Tail::NoMean,
            1 => Tail::InfiniteVariance,
            _ => Tail::Light,
        }
    }

    /// The joint posterior.
    pub fn fit(&self) -> Result<Fit> {
        self.fit_to(Precision::EXACT)
    }

    fn fit_to(&self, precision: Precision) -> Result<Fit> {
        let solution: Arc<dyn Solution> = if self.is_conjugate() {
            Arc::new(conjugate::ConjugateSolver::fit(self, precision)?)
        } else if let Some(exnex) = self.exnex().filter(|_| self.cohorts.is_enumerable()) {
            Arc::new(exnex_enumeration::EnumerationSolver::fit(
                self, exnex, precision,
            )?)
        } else {
            Arc::new(quadrature::QuadratureSolver::fit(self)?)
        };
        Ok(Fit {
            model: self.clone(),
            solution,
        })
    }
}

impl Cohorts {
    /// Without a trend the quadrature has one dimension fewer, and is quicker than enumeration.
    fn is_enumerable(&self) -> bool {
        self.approximations.are_exact
            && self.slope_sd.is_some()
            && self.likelihoods.len() <= exnex_enumeration::MAX_ENUMERATED_COHORTS
    }

    fn new(
        likelihoods: Vec<Arc<dyn Likelihood>>,
        x: Vec<f64>,
        slope_sd: Option<f64>,
        exnex: Option<Exnex>,
    ) -> Result<Arc<Self>> {
        let approximations = conjugate::Estimates::new(&likelihoods, &x, slope_sd);
        let slices = tau_slice::Cache::new(
            if approximations.are_exact && exnex.is_none() {
                &[]
            } else {
                &likelihoods
            },
            exnex,
        )?;
        Ok(Arc::new(Self {
            likelihoods,
            x,
            slope_sd,
            exnex,
            approximations,
            slices,
        }))
    }
}
