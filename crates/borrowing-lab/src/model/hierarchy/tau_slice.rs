//! Each cohort's marginal likelihood at one value of τ, with θ integrated out, cached for all
//! variants of a model.

use super::conditional::{Conditional, GridLayout};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Cohorts, Exnex};
use crate::error::Result;
use crate::math::log_density_table::LogDensityNodes;
use crate::math::sinh_grid::{Interpolant, SinhGrid};
use crate::math::uniform_convolution::{Support, UniformGridConvolution};
use crate::math::{Marginal, Normal, ln_add};
use crate::model::likelihood::tabulate_likelihood;
use crate::model::{Likelihood, update_by};

/// Cache limits on the number of priors for μ and of values of τ, which bound memory use when many
/// priors are tried.
pub(super) const MAX_PRIORS: usize = 3;
const MAX_SLICES: usize = 500;

/// The precomputed tables of one cohort.
#[derive(Debug)]
pub struct CohortTables {
    /// The tabulated likelihood; `None` for a normal estimate, which has a closed form.
    nodes: OnceLock<Option<(LogDensityNodes, Support)>>,
    /// The joint probability of non-exchangeability and the cohort's data; 0 without EXNEX.
    pub nex_evidence: f64,
    /// Under EXNEX: the posterior given non-exchangeability, and the log joint probability of
    /// non-exchangeability and the cohort's data.
    pub nex_posterior: Option<(Marginal, f64)>,
}

/// The cache that all variants of a model share.
#[derive(Debug)]
pub struct Cache {
    pub units: Vec<CohortTables>,
    pub ln_p_ex: f64,
    slices: Mutex<BTreeMap<u64, TauSlice>>,
}

impl Cache {
    pub fn new(likelihoods: &[Arc<dyn Likelihood>], exnex: Option<Exnex>) -> Result<Self> {
        let create_tables = |likelihood: &Arc<dyn Likelihood>| {
            let update_nex_prior = |exnex: Exnex| {
                update_by(exnex.nex_prior, &**likelihood)
                    .map(|(theta, ln_evidence)| (theta, ln_evidence + (-exnex.p_ex).ln_1p()))
            };
            let nex_posterior = exnex.map(update_nex_prior).transpose()?;
            Ok(CohortTables {
                nodes: OnceLock::new(),
                nex_evidence: nex_posterior
                    .as_ref()
                    .map_or(0.0, |(_, ln_evidence)| ln_evidence.exp()),
                nex_posterior,
            })
        };
        Ok(Self {
            units: likelihoods
                .iter()
                .map(create_tables)
                .collect::<Result<_>>()?,
            ln_p_ex: exnex.map_or(0.0, |exnex| exnex.p_ex.ln()),
            slices: Mutex::default(),
        })
    }

    /// Moves the tables of the `unchanged` rows here.
    pub fn move_tables_from(
        &self,
        earlier: &Self,
        likelihoods: &[Arc<dyn Likelihood>],
        unchanged: &[bool],
    ) {
        if !unchanged.contains(&true) {
            return;
        }
        let slices = std::mem::take(&mut *earlier.lock());
        for (key, old) in slices.into_iter().filter(|(_, old)| !old.means.is_empty()) {
            let mut means = create_empty_tables(likelihoods, old.tau);
            let rows = means.iter_mut().zip(old.means).zip(unchanged);
            rows.filter(|row| *row.1)
                .for_each(|((new, old), _)| *new = old);
            self.lock().insert(
                key,
                TauSlice {
                    tau: old.tau,
                    means,
                    ..TauSlice::default()
                },
            );
        }
    }

    /// Above [`MAX_SLICES`], evicts the slices not reused since the last pruning. A uniform prior
    /// creates new τ nodes for every upper bound, and those must not evict the reused ones.
    pub fn prune(&self) {
        let mut slices = self.lock();
        if slices.len() > MAX_SLICES {
            slices.retain(|_, slice| std::mem::take(&mut slice.is_reused));
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, TauSlice>> {
        self.slices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug, Default)]
pub struct TauSlice {
    pub(super) tau: f64,
    /// Whether a fit has had a cache hit on this slice since the last pruning.
    pub(super) is_reused: bool,
    /// For each cohort, the log marginal likelihood under θ ~ N(location, τ²), as a function of the
    /// location.
    pub(super) means: Vec<Interpolant>,
    /// The log likelihood of all the cohorts, keyed by the bits of (intercept at x = 0, slope).
    pub(super) totals: HashMap<(u64, u64), f64>,
    /// The posteriors with no cohort left out, by μ's prior.
    pub(super) solved: Vec<(Option<Normal>, Arc<Conditional>)>,
    /// The grids of the full data, under the latest prior for μ.
    pub(super) full_layout: Option<(Normal, GridLayout)>,
    /// The convolutions that compute `means`, by row. They are far larger than `means`, so they are
    /// dropped once a posterior is solved.
    pub(super) convolutions: Vec<Option<UniformGridConvolution>>,
}

fn create_empty_tables(likelihoods: &[Arc<dyn Likelihood>], tau: f64) -> Vec<Interpolant> {
    let table = |likelihood: &Arc<dyn Likelihood>| {
        let approximation = likelihood.approximate_as_normal();
        // A polynomial interpolates the log of a narrow Gaussian exactly, so only the likelihood's
        // departure from normality sets the scale.
        let scale = (1.5 * approximation.sd.cbrt()).min(1.3).hypot(1.7 * tau);
        Interpolant::new(
            SinhGrid {
                centre: approximation.mean,
                scale,
                step: 0.2,
            },
            6e-5,
        )
    };
    likelihoods.iter().map(table).collect()
}

impl TauSlice {
    /// A cohort's log marginal likelihood, given that it is exchangeable with mean `location`. The
    /// tolerance is relaxed where the result is far below `ln_addend`.
    pub fn compute_exchangeable_ln_likelihood(
        &mut self,
        cohorts: &Cohorts,
        row: usize,
        location: f64,
        ln_addend: f64,
    ) -> f64 {
        let (likelihood, tau) = (&cohorts.likelihoods[row], self.tau);
        let create_nodes = || {
            let nodes = likelihood
                .as_normal()
                .is_none()
                .then(|| tabulate_likelihood(&**likelihood))?;
            let support = Support::from_nodes(&nodes);
            Some((nodes, support))
        };
        let Some((nodes, support)) = cohorts.slices.units[row].nodes.get_or_init(create_nodes)
        else {
            let estimate = likelihood.approximate_as_normal();
            let variance = estimate.variance() + tau * tau;
            return -0.5
                * ((location - estimate.mean).powi(2) / variance
                    + (variance / estimate.variance()).ln());
        };
        if tau == 0.0 {
            return likelihood.ln_at(location);
        }
        if self.means.is_empty() {
            self.means = create_empty_tables(&cohorts.likelihoods, tau);
        }
        let convolutions = &mut self.convolutions;
        self.means[row].evaluate_alongside(ln_addend, location, |location| {
            convolutions.resize_with(convolutions.len().max(row + 1), || None);
            convolutions[row]
                .get_or_insert_with(|| UniformGridConvolution::new(nodes, *support, tau))
                .evaluate(nodes, |theta| likelihood.ln_at(theta), location)
                .max(-1e100)
        })
    }

    /// A cohort's log marginal likelihood, summed over the exchangeable and non-exchangeable
    /// components.
    pub fn compute_ln_likelihood(&mut self, cohorts: &Cohorts, row: usize, location: f64) -> f64 {
        let (ln_p_ex, tables) = (cohorts.slices.ln_p_ex, &cohorts.slices.units[row]);
        let ln_nex_evidence = tables
            .nex_posterior
            .as_ref()
            .map_or(f64::NEG_INFINITY, |nex_component| nex_component.1);
        ln_add(
            ln_p_ex
                + self.compute_exchangeable_ln_likelihood(
                    cohorts,
                    row,
                    location,
                    ln_nex_evidence - ln_p_ex,
                ),
            ln_nex_evidence,
        )
    }
}
