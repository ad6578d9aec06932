//! Likelihoods for the parameter θ of one cohort or subject, and their update by quadrature.

use std::fmt::Debug;
use std::sync::Arc;

use crate::error::Result;
use crate::math::gauss_kronrod::integrate;
use crate::math::log_density_table::{LogDensityNodes, LogDensityTable};
use crate::math::sinh_grid::SinhGrid;
use crate::math::tabulated::Tabulated;
use crate::math::{Distribution, Interval, Level, Marginal, Normal, QuadratureOptions, Tail};

/// A likelihood for one parameter θ. Implementing it makes a new outcome type available to every
/// hierarchical model.
pub trait Likelihood: Debug + Send + Sync {
    /// Validates the data, naming the value that is out of range.
    fn check(&self) -> Result<()>;

    /// The log likelihood, with a maximum or supremum of zero. It has at most one mode.
    fn ln_at(&self, theta: f64) -> f64;

    /// As [`Self::ln_at`], for an isolated `theta`: no interpolation table is built around it.
    fn compute_ln_likelihood_directly(&self, theta: f64) -> f64 {
        self.ln_at(theta)
    }

    /// Whether [`Self::ln_at`] needs an integral of its own, so that a solver should call it sparingly.
    fn is_expensive(&self) -> bool {
        false
    }

    /// The location and scale of the mode or, without a mode, of the region where the likelihood
    /// decays. It guides quadrature and diagnostics, and never replaces the likelihood in a fit.
    fn approximate_as_normal(&self) -> Normal;

    /// The maximum likelihood estimate and its standard error, if the maximum exists.
    fn find_best_fit(&self) -> Option<Normal>;

    /// Whether the likelihood tends to zero as θ → ±∞.
    fn decays_in_both_tails(&self) -> bool {
        self.find_best_fit().is_some()
    }

    /// The estimate and confidence interval from these data alone. Any of the values may be
    /// infinite.
    fn compute_unpooled_interval(&self, level: Level) -> Result<Option<Interval>>;

    /// The estimate, if the likelihood is exactly normal. Such data have closed forms.
    fn as_normal(&self) -> Option<Normal> {
        None
    }

    /// The data, if they are a scalar statistic with a sampling distribution.
    fn observable(&self) -> Option<&dyn Observable> {
        None
    }
}

/// Data that support a predictive check against a distribution for θ.
pub trait Observable {
    /// The two-sided tail probability of the data; for counts, the mid-p.
    fn tail_probability(&self, prediction: &dyn Distribution) -> Result<f64>;

    /// The predictive interval for the estimate of θ from such data.
    fn predicted(&self, prediction: &dyn Distribution, level: Level) -> Result<[f64; 2]>;
}

/// A non-normal likelihood has features on about this scale in θ, regardless of its overall width.
pub(crate) const MAX_FEATURE_WIDTH: f64 = 0.75;

/// A sinh grid that resolves a mode with the mean and SD of `approximation` and, unless
/// `is_normal`, nearby features of width [`MAX_FEATURE_WIDTH`].
pub(crate) fn create_grid_about(approximation: Normal, is_normal: bool) -> SinhGrid {
    let sd = if is_normal {
        approximation.sd
    } else {
        approximation.sd.min(MAX_FEATURE_WIDTH)
    };
    SinhGrid {
        centre: approximation.mean,
        scale: (2.8 * sd).max(1e-13 * approximation.mean.abs()),
        step: 0.27,
    }
}

pub(crate) fn create_grid_for(approximation: Normal) -> SinhGrid {
    SinhGrid {
        step: 0.22,
        ..create_grid_about(approximation, false)
    }
}

/// Tabulates the log likelihood over the real line.
pub(crate) fn tabulate_likelihood(likelihood: &dyn Likelihood) -> LogDensityNodes {
    let grid = create_grid_for(likelihood.approximate_as_normal());
    let max_index = grid.find_index_below(
        grid.centre
            + if likelihood.decays_in_both_tails() {
                1e7
            } else {
                1e15
            },
    );
    let (xs, ln_widths): (Vec<f64>, Vec<f64>) = (-max_index..=max_index)
        .map(|index| grid.get_node(index))
        .map(|(x, width)| (x, width.ln()))
        .unzip();
    LogDensityNodes {
        grid,
        first: -max_index,
        ys: xs
            .iter()
            .map(|&x| likelihood.compute_ln_likelihood_directly(x).max(-1e100))
            .collect(),
        xs,
        ln_widths,
        top: 0.0,
    }
}

/// The posterior under a normal prior, and the log marginal likelihood.
///
/// ```
/// use borrowing_lab::math::Normal;
/// use borrowing_lab::model::{Responders, update_by};
///
/// let (posterior, _) = update_by(Normal::new(0.0, 2.0), &Responders::new(0, 13))?;
/// assert!(posterior.quantile(0.975) < -1.0);
/// # Ok::<(), borrowing_lab::Error>(())
/// ```
pub fn update_by(prior: Normal, likelihood: &dyn Likelihood) -> Result<(Marginal, f64)> {
    let prior = likelihood.check().and(prior.checked_as_prior())?;
    if let Some(data) = likelihood.as_normal() {
        return Ok((
            Arc::new(prior.update(data)),
            prior.ln_evidence(data) - data.ln_density(data.mean),
        ));
    }
    if prior.sd == 0.0 {
        return Ok((Arc::new(prior), likelihood.ln_at(prior.mean)));
    }
    let approximation = prior.update(likelihood.approximate_as_normal());
    let required_range = (
        approximation.mean.min(prior.mean),
        approximation.mean.max(prior.mean),
    );
    let table = LogDensityTable::tabulate(
        create_grid_about(approximation, false),
        required_range,
        QuadratureOptions::THETA,
        &mut |theta| Ok(likelihood.ln_at(theta) - 0.5 * ((theta - prior.mean) / prior.sd).powi(2)),
    )?;
    let posterior = Tabulated::new(table, Tail::Light);
    let ln_evidence = posterior.ln_total_mass + prior.ln_density(prior.mean);
    Ok((Arc::new(posterior), ln_evidence))
}

/// P(X < Y), for independent X and Y of which Y has a smooth density.
pub(crate) fn compute_predictive_cdf(x: &dyn Distribution, y: &dyn Distribution) -> Result<f64> {
    let quantiles =
        [1e-8, 0.001, 0.5, 0.999, 1.0 - 1e-8].map(|probability| y.quantile(probability));
    let narrowest = x
        .list_normal_components()
        .into_iter()
        .filter(|component| component.0 > 1e-6)
        .map(|component| component.1)
        .min_by(|a, b| a.sd.total_cmp(&b.sd));
    let component_breakpoints = narrowest
        .filter(|component| component.sd < y.sd())
        .into_iter()
        .flat_map(|component| [-4.0, 0.0, 4.0].map(|z| component.mean + z * component.sd));
    let breakpoints: Vec<f64> = quantiles
        .into_iter()
        .chain(component_breakpoints.filter(|&theta| quantiles[0] < theta && theta < quantiles[4]))
        .collect();
    integrate(&crate::math::sorted(&breakpoints), 5e-6, &mut |theta| {
        y.density(theta) * x.cdf(theta)
    })
}

pub(crate) fn compute_two_sided_p_value(below: f64, above: f64) -> f64 {
    (2.0 * below.min(above)).clamp(0.0, 1.0)
}

impl Likelihood for Normal {
    fn check(&self) -> Result<()> {
        self.checked_as_data().map(drop)
    }

    fn ln_at(&self, theta: f64) -> f64 {
        -0.5 * ((theta - self.mean) / self.sd).powi(2)
    }

    fn approximate_as_normal(&self) -> Normal {
        *self
    }

    fn find_best_fit(&self) -> Option<Normal> {
        Some(*self)
    }

    fn compute_unpooled_interval(&self, level: Level) -> Result<Option<Interval>> {
        Ok(Some(self.interval(level)))
    }

    fn as_normal(&self) -> Option<Normal> {
        Some(*self)
    }

    fn observable(&self) -> Option<&dyn Observable> {
        Some(self)
    }
}

impl Normal {
    /// P(Y < y) and P(Y > y), for an estimate Y with this standard error.
    fn compute_tail_probabilities(self, prediction: &dyn Distribution, y: f64) -> Result<[f64; 2]> {
        match prediction.as_normals() {
            Some(normals) => Ok([Distribution::cdf, Distribution::sf].map(|tail_function| {
                normals
                    .average(|component| tail_function(&component.convolve_with_noise(self.sd), y))
            })),
            None => compute_predictive_cdf(prediction, &Self::new(y, self.sd))
                .map(|below| [below, 1.0 - below]),
        }
    }
}

impl Observable for Normal {
    fn tail_probability(&self, prediction: &dyn Distribution) -> Result<f64> {
        self.compute_tail_probabilities(prediction, self.mean)
            .map(|[below, above]| compute_two_sided_p_value(below, above))
    }

    fn predicted(&self, prediction: &dyn Distribution, level: Level) -> Result<[f64; 2]> {
        let probabilities = [level.tail(), 1.0 - level.tail()];
        if let Some(normals) = prediction.as_normals() {
            let estimates = normals.map(|component| component.convolve_with_noise(self.sd));
            return Ok(probabilities.map(|probability| estimates.quantile(probability)));
        }
        let error_slot = crate::error::ErrorSlot::default();
        error_slot.release(probabilities.map(|probability| {
            let (theta_quantile, radius) = (prediction.quantile(probability), 5.0 * self.sd);
            let mut residual = |y| {
                error_slot.catch(
                    self.compute_tail_probabilities(prediction, y)
                        .map(|tail_probabilities| tail_probabilities[0]),
                ) - probability
            };
            crate::math::roots::find_root_clamped(
                (theta_quantile - radius, theta_quantile + radius),
                1e-4 * self.sd,
                &mut residual,
            )
        }))
    }
}
