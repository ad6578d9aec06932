//! A subject's marginal likelihood for η under any dosing history. The volume's random effect v is
//! integrated out by the trapezoid rule, and the result is interpolated on a sinh grid.

use std::sync::{Mutex, PoisonError};

use super::Kinetics;
use super::subject::{ResidualStatistics, Subject};
use crate::error::Result;
use crate::math::memo::Memo;
use crate::math::roots::{find_root, find_root_clamped};
use crate::math::sinh_grid::{Interpolant, SinhGrid};
use crate::math::trapezoid::{Node, Quadrature, integrate_adaptively};
use crate::math::{Interval, Level, Normal, QuadratureOptions, probit};
use crate::model::Likelihood;
use crate::model::likelihood::{create_grid_for, tabulate_likelihood};

/// The likelihood computed directly at each η. The shape of the concentration-time curve depends
/// only on η − v, so the integrals over v share cached residual statistics.
#[derive(Debug)]
pub(super) struct ExactLikelihood {
    kinetics: Kinetics,
    subject: Subject,
    /// The logs of the elimination rate constant and of the volume, at η = v = 0.
    ln_k: f64,
    ln_volume: f64,
    residual_cache: Memo<ResidualStatistics>,
    error: Option<crate::Error>,
}

/// On the log scale of a rate, two modes may be only a few such steps from each other.
const MAX_VOLUME_STEP: f64 = 0.25;

/// Returns a range that holds every significant mode of `ln_integrand`, which is the log density of
/// `prior` plus a non-positive term. Far from the best η there can be two: one with large residuals,
/// and one with an extreme volume.
fn find_mode_range(
    prior: Normal,
    step: f64,
    ln_integrand: &mut dyn FnMut(f64) -> f64,
) -> (f64, f64) {
    let mut evaluate = |x: f64| {
        (
            x,
            ln_integrand(x).max(crate::math::trapezoid::MIN_LN_DENSITY),
        )
    };
    // Pattern search: the stride doubles after an improvement, and halves otherwise.
    let (mut best, mut stride) = (evaluate((prior.mean / step).round() * step), step);
    for _ in 0..200 {
        match [stride, -stride]
            .into_iter()
            .map(|offset| evaluate(best.0 + offset))
            .find(|next| next.1 > best.1)
        {
            Some(next) => (best, stride) = (next, 2.0 * stride),
            None if stride > step => stride *= 0.5,
            None => break,
        }
    }
    let (mode, ln_maximum) = best;
    // Beyond this radius, the prior alone makes a term negligible relative to the mode.
    let radius = ((2.0 * (8.0 - ln_maximum)).sqrt().min(100.0) * prior.sd).min(12.0);
    if (mode - prior.mean).abs() < radius + 3.0 * prior.sd {
        (
            (prior.mean - radius).min(mode - step),
            (prior.mean + radius).max(mode),
        )
    } else {
        (mode - step, mode)
    }
}

/// A smaller SD of log volume has a negligible effect, and is treated as 0.
const MIN_OMEGA_V: f64 = 1e-7;

impl ExactLikelihood {
    pub fn new(kinetics: &Kinetics, subject: &Subject) -> Self {
        let typical = kinetics.individual(subject.size(), 0.0, 0.0);
        Self {
            kinetics: *kinetics,
            subject: subject.clone(),
            ln_k: typical.elimination().ln(),
            ln_volume: typical.volume.ln(),
            residual_cache: Memo::default(),
            error: None,
        }
    }

    /// The integral over v. Its nodes are values of η − v.
    fn integrate_over_volume(&mut self, eta: f64) -> Result<Quadrature> {
        let Kinetics {
            omega_v, sigma, ka, ..
        } = self.kinetics;
        let compute_residuals = |shift: f64| {
            self.subject
                .compute_residual_statistics(self.ln_k + shift, ka, false)
        };
        if omega_v < MIN_OMEGA_V {
            return Ok(Quadrature {
                nodes: vec![Node {
                    position: eta,
                    weight: 1.0,
                    call_index: 0,
                }],
                step: 0.0,
                ln_integral: compute_residuals(eta).ln_likelihood(self.ln_volume, 0.0, sigma),
            });
        }
        let prior = Normal::new(eta, omega_v);
        let mut ln_integrand = |shift: f64| {
            let residuals = self
                .residual_cache
                .get_or_insert_with(shift, || compute_residuals(shift));
            prior.ln_at(shift) + residuals.ln_likelihood(self.ln_volume + eta - shift, 0.0, sigma)
        };
        // A power of two, so that the integrals at all values of η share their nodes.
        let step = omega_v.min(MAX_VOLUME_STEP).log2().floor().exp2();
        let mode_range = find_mode_range(prior, step, &mut ln_integrand);
        integrate_adaptively(step, mode_range, QuadratureOptions::VOLUME, &mut |shift| {
            Ok(ln_integrand(shift).into())
        })
    }

    /// The first failure is stored, and [`Likelihood::check`] reports it.
    fn ln_at(&mut self, eta: f64) -> f64 {
        let result = self.integrate_over_volume(eta);
        self.error = self.error.or(result.as_ref().err().copied());
        result.map_or(f64::NEG_INFINITY, |quadrature| quadrature.ln_integral)
    }

    pub fn compute_mean_volume_effect(&mut self, eta: f64) -> Result<f64> {
        Ok(self
            .integrate_over_volume(eta)?
            .nodes
            .iter()
            .map(|node| node.weight * (eta - node.position))
            .sum())
    }

    /// From an η with negligible elimination by the last sample, to one with complete elimination
    /// by the first.
    fn get_search_range(&self) -> (f64, f64) {
        let (shortest, longest) = self.subject.get_sampling_time_range().unwrap_or((1.0, 1.0));
        (
            -self.ln_k - longest.ln() - 9.0,
            -self.ln_k - shortest.max(1e-6 * longest).ln() + 9.0,
        )
    }

    /// The mode and the maximum log likelihood. The mode is `None` if the maximum is at an end of
    /// the search range.
    fn find_mode(&mut self) -> (Option<f64>, f64) {
        let (low, high) = self.get_search_range();
        let positions: Vec<f64> = (low.floor() as i32..=high.ceil() as i32)
            .map(f64::from)
            .collect();
        let ln_likelihoods: Vec<f64> = positions.iter().map(|&eta| self.ln_at(eta)).collect();
        let best = (0..positions.len())
            .max_by(|&a, &b| ln_likelihoods[a].total_cmp(&ln_likelihoods[b]))
            .map_or(0.0, |index| positions[index]);
        let mode = find_root_clamped((best - 1.0, best + 1.0), 1e-5, &mut |eta| {
            self.ln_at(eta - 1e-3) - self.ln_at(eta + 1e-3)
        });
        let (max_ln_likelihood, boundary_maximum) = (
            self.ln_at(mode),
            self.ln_at(low - PLATEAU_MARGIN)
                .max(ln_likelihoods[ln_likelihoods.len() - 1]),
        );
        (
            (max_ln_likelihood > boundary_maximum + 1e-4).then_some(mode),
            max_ln_likelihood.max(boundary_maximum),
        )
    }
}

/// This far below the search range, the likelihood is constant to working precision.
const PLATEAU_MARGIN: f64 = 12.0;
/// The scale of the asinh transform applied before interpolation. It is about linear within this
/// distance of the maximum log likelihood, and logarithmic beyond, where the log likelihood may
/// decrease exponentially.
const ASINH_SCALE: f64 = 60.0;

/// An interpolated [`ExactLikelihood`], since a hierarchical model evaluates it thousands of times.
#[derive(Debug)]
pub(super) struct TabulatedLikelihood {
    range: (f64, f64),
    max_ln_likelihood: f64,
    approximation: Normal,
    best_fit: Option<Normal>,
    state: Mutex<InterpolationState>,
}

#[derive(Debug)]
struct InterpolationState {
    /// Each table has half the step of the previous one, and is the fallback where that one's error
    /// estimate exceeds the tolerance.
    tables: Vec<Interpolant>,
    node_cache: Memo<f64>,
    exact: ExactLikelihood,
}

const MAX_HALVINGS: i32 = 6;

fn interpolate(tables: &mut [Interpolant], eta: f64, at_node: &mut dyn FnMut(f64) -> f64) -> f64 {
    let [table, finer @ ..] = tables else {
        return at_node(eta);
    };
    table
        .try_interpolate(eta, &mut *at_node)
        .unwrap_or_else(|| interpolate(finer, eta, at_node))
}

/// The η between `from` and `to` at which the log likelihood is `drop` below its maximum at `from`.
fn find_profile_limit(ln_at: &mut dyn FnMut(f64) -> f64, drop: f64, from: f64, to: f64) -> f64 {
    let direction = (to - from).signum();
    // The square root linearises a quadratic, and the log compresses steeper functions.
    let mut residual = |distance: f64| {
        (-ln_at(from + direction * distance))
            .max(0.0)
            .sqrt()
            .ln_1p()
            - drop.sqrt().ln_1p()
    };
    from + direction * find_root((0.0, (to - from).abs()), 1e-6, &mut residual).max(0.0)
}

impl TabulatedLikelihood {
    pub fn new(mut exact: ExactLikelihood, is_tabulated: bool) -> Self {
        let ((low, high), (mode, max_ln_likelihood)) =
            (exact.get_search_range(), exact.find_mode());

        let mut ln_at = |eta: f64| exact.ln_at(eta) - max_ln_likelihood;
        let best_fit = mode.map(|mode| {
            let curvature = 2.0 * ln_at(mode) - ln_at(mode - 0.02) - ln_at(mode + 0.02);
            Normal::new(mode, (0.02 / curvature.max(1e-16).sqrt()).min(1e6))
        });
        let approximation = best_fit.filter(|fit| fit.sd < 0.3).unwrap_or_else(|| {
            let (from, to) = if ln_at(high) <= ln_at(low) {
                (low, high)
            } else {
                (high, low)
            };
            let [near, far] = [0.5, 2.0]
                .map(|drop| find_profile_limit(&mut ln_at, drop, mode.unwrap_or(from), to));
            if far.is_finite() {
                Normal::new(2.0 * near - far, (far - near).abs().clamp(1e-4, 1.5))
            } else {
                Normal::new(mode.unwrap_or(0.0), 1.5)
            }
        });
        let grid = create_grid_for(approximation);
        let table = |halvings| {
            let step = grid.step * 0.5f64.powi(halvings);
            let mut table = Interpolant::new(
                SinhGrid { step, ..grid },
                if halvings < MAX_HALVINGS {
                    1.5e-5
                } else {
                    f64::INFINITY
                },
            );
            table.is_tried = true;
            table
        };
        let state = Mutex::new(InterpolationState {
            tables: (0..=MAX_HALVINGS).map(table).collect(),
            node_cache: Memo::default(),
            exact,
        });
        let likelihood = Self {
            range: (low - PLATEAU_MARGIN, high + 3.0),
            max_ln_likelihood,
            approximation,
            best_fit,
            state,
        };
        // Tabulate now, one subject at a time, instead of all at once on a hierarchical model's
        // first evaluation.
        if is_tabulated {
            tabulate_likelihood(&likelihood);
        }
        // Most cached entries are in the tails and will not be reused.
        likelihood
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .exact
            .residual_cache = Memo::default();
        likelihood
    }

    /// Above `range`, a decreasing log likelihood is extrapolated linearly.
    fn evaluate(&self, eta: f64, is_interpolated: bool) -> f64 {
        let InterpolationState {
            tables,
            node_cache,
            exact,
        } = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let clamped_eta = eta.clamp(self.range.0, self.range.1);
        let tables = if is_interpolated && clamped_eta == eta {
            &mut tables[..]
        } else {
            &mut []
        };
        let transformed = interpolate(tables, clamped_eta, &mut |eta| {
            *node_cache.get_or_insert_with(eta, || {
                ASINH_SCALE * ((self.max_ln_likelihood - exact.ln_at(eta)) / ASINH_SCALE).asinh()
            })
        });
        let exponential = (transformed / ASINH_SCALE).exp();
        -0.5 * ASINH_SCALE
            * (exponential - 1.0 / exponential)
            * if transformed > 1e-6 {
                1.0 + (eta - clamped_eta).clamp(0.0, 1e20)
            } else {
                1.0
            }
    }
}

impl Likelihood for TabulatedLikelihood {
    fn check(&self) -> Result<()> {
        self.state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .exact
            .error
            .map_or(Ok(()), Err)
    }

    fn ln_at(&self, eta: f64) -> f64 {
        self.evaluate(eta, true)
    }

    fn compute_ln_likelihood_directly(&self, eta: f64) -> f64 {
        self.evaluate(eta, false)
    }

    fn is_expensive(&self) -> bool {
        true
    }

    fn approximate_as_normal(&self) -> Normal {
        self.approximation
    }

    fn find_best_fit(&self) -> Option<Normal> {
        self.best_fit
    }

    fn decays_in_both_tails(&self) -> bool {
        false
    }

    /// The profile interval, which reaches zero clearance if the samples allow that.
    fn compute_unpooled_interval(&self, level: Level) -> Result<Option<Interval>> {
        let drop = 0.5 * probit(level.tail()).powi(2);
        Ok(self.best_fit.map(|Normal { mean, .. }| {
            let [lower, upper] = [self.range.0, self.range.1]
                .map(|end| find_profile_limit(&mut |eta| self.ln_at(eta), drop, mean, end));
            Interval {
                median: mean,
                lower,
                upper,
            }
        }))
    }
}
