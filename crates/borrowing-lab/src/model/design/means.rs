//! Trials with a normal endpoint of known SD. The probability of success is an integral over the
//! borrowing arm's sample mean: by adaptive Gauss–Legendre quadrature for two arms, and from the
//! normal CDF for one.

use std::sync::Arc;

use super::{Analysis, Borrowing, Design, DesignPrior, Method, SuccessRegion};
use crate::error::{Error, ErrorSlot, Result, require_finite, require_positive};
use crate::math::gauss_kronrod::GAUSS_LEGENDRE_7;
use crate::math::roots::find_root_clamped;
use crate::math::sinh_grid::NewtonPolynomial;
use crate::math::{Distribution, Marginal, Mixture, Normal, sorted};
use crate::model::likelihood::compute_two_sided_p_value;
use crate::model::{Likelihood, Prior, RepeatedTrials, RobustMixture};

/// A sample mean this many standard errors from the true value has a probability under 1e-9.
const INTEGRATION_RADIUS_SDS: f64 = 6.2;
const MAX_CELLS: usize = 20_000;

pub struct Trial<'a> {
    design: &'a Design,
    prior: RobustMixture,
    /// The historical prior's mean, and its predictive distribution for the borrowing arm's mean.
    historical_mean: f64,
    predictive: Mixture,
    s: f64,
    s_treated: Option<f64>,
}

impl<'a> Trial<'a> {
    pub fn new(design: &'a Design, borrowing: &Borrowing<Normal>, sigma: f64) -> Result<Self> {
        require_positive("the vague component's SD", borrowing.weak.sd)
            .and(require_positive("one patient's SD", sigma))?;
        let standard_error = |n: u32| sigma / f64::from(n).sqrt();
        let s = standard_error(design.n_borrowing);
        let (prior, predictive) = (
            borrowing.create_analysis_prior(design.method, 0.0)?,
            borrowing.history.map(|part| part.convolve_with_noise(s)),
        );
        Ok(Self {
            design,
            prior,
            historical_mean: borrowing.history.mean(),
            predictive,
            s,
            s_treated: design.n_treated.map(standard_error),
        })
    }

    fn weight(&self, y: f64) -> f64 {
        let ln_likelihood = |theta: f64| Normal::new(y, self.s).ln_at(theta);
        let ln_ratio = |delta: f64| {
            ln_likelihood(self.historical_mean)
                - ln_likelihood(self.historical_mean - delta)
                    .max(ln_likelihood(self.historical_mean + delta))
        };
        self.design.method.weight(ln_ratio, || {
            compute_two_sided_p_value(self.predictive.cdf(y), self.predictive.sf(y))
        })
    }

    fn posterior(&self, y: f64) -> Result<Mixture> {
        Ok(self
            .prior
            .compute_component_posteriors(Normal::new(y, self.s))?
            .posterior(self.weight(y)))
    }

    pub fn analyse(self, [y, y_treated]: [f64; 2]) -> Result<Analysis> {
        let (data, w) = (
            Normal::new(y, self.s),
            self.weight(require_finite("a mean", y)?),
        );
        let sides = self.prior.compute_component_posteriors(data)?;
        let treated = self
            .s_treated
            .map(|s| {
                require_finite("a mean", y_treated)
                    .map(|y| self.prior.weak.update(Normal::new(y, s)))
            })
            .transpose()?;
        let effect = |arm: &Mixture| -> Marginal {
            Arc::new(arm.map(|part| {
                treated.map_or(*part, |treated| {
                    Normal::new(treated.mean - part.mean, treated.sd).convolve_with_noise(part.sd)
                })
            }))
        };
        let (arm, prior) = (
            sides.posterior(w),
            RobustMixture { w, ..self.prior }.prior()?,
        );
        Ok(Analysis {
            prior: Arc::new(prior),
            w,
            data: Arc::new(data),
            effect: effect(&arm),
            arm: Arc::new(arm),
            sides: sides.of_effect(effect),
        })
    }

    /// Subintervals of at most `width` that cover the likely results. They are also split where the
    /// weight is discontinuous or not differentiable.
    fn cells(&self, [low, high]: [f64; 2], width: f64) -> Result<Vec<[f64; 2]>> {
        let (low, high) = (
            low - INTEGRATION_RADIUS_SDS * self.s,
            high + INTEGRATION_RADIUS_SDS * self.s,
        );
        let mut breakpoints = match self.design.method {
            Method::Sam { .. } => vec![self.historical_mean],
            Method::Test { alpha } if alpha > 0.0 => [0.5 * alpha, 1.0 - 0.5 * alpha]
                .map(|probability| self.predictive.quantile(probability))
                .into(),
            _ => Vec::new(),
        };
        breakpoints.retain(|&end| low < end && end < high);
        if (high - low) / width > MAX_CELLS as f64 {
            return Err(Error::Model(
                "the range of true values is too wide for the arm's standard error",
            ));
        }
        let split = |breakpoints: &[f64]| {
            let (start, length) = (breakpoints[0], breakpoints[1] - breakpoints[0]);
            let count = (length / width).ceil() as u32;
            (0..count).map(move |cell| {
                [cell, cell + 1].map(|end| start + length * f64::from(end) / f64::from(count))
            })
        };
        Ok(sorted(&[&breakpoints[..], &[low, high]].concat())
            .windows(2)
            .flat_map(split)
            .collect())
    }

    pub fn compute_success_region(&self, range: [f64; 2]) -> Result<Arc<dyn SuccessRegion>> {
        Ok(match self.s_treated {
            Some(s_treated) => Arc::new(self.boundary(range, s_treated)?),
            None if matches!(self.design.method, Method::Sam { .. } | Method::Test { .. }) => {
                Arc::new(self.find_success_intervals(range)?)
            }
            None => Arc::new(self.find_success_half_line(range)?),
        })
    }

    /// Under a fixed prior, one arm succeeds beyond a critical value, as in [`RepeatedTrials`].
    fn find_success_half_line(&self, [low, high]: [f64; 2]) -> Result<SuccessIntervals> {
        let prior = Prior::from(
            &RobustMixture {
                w: self.weight(0.0),
                ..self.prior.clone()
            }
            .prior()?,
        );
        let mut interval = [f64::NEG_INFINITY, f64::INFINITY];
        for &rule in &self.design.rules {
            let critical = RepeatedTrials {
                prior: &prior,
                s: self.s,
            }
            .find_critical_value(rule, (low, high))?;
            interval = if rule.higher_is_better {
                [interval[0].max(critical), interval[1]]
            } else {
                [interval[0], interval[1].min(critical)]
            };
        }
        Ok(SuccessIntervals {
            s: self.s,
            stretches: Vec::from_iter((interval[0] < interval[1]).then_some(interval)),
        })
    }

    /// A data-dependent weight can make the success region disconnected, so the whole range is
    /// searched.
    fn find_success_intervals(&self, range: [f64; 2]) -> Result<SuccessIntervals> {
        let error_slot = ErrorSlot::default();
        let margin = |y: f64| {
            let min_margin = |posterior: Mixture| {
                self.design
                    .rules
                    .iter()
                    .map(|rule| rule.probability(&posterior) - rule.certainty)
                    .fold(1.0, f64::min)
            };
            error_slot.catch(self.posterior(y).map(min_margin))
        };
        let cell_width_sds = if matches!(self.design.method, Method::Sam { .. }) {
            0.04
        } else {
            2.0
        };
        let mut intervals: Vec<[f64; 2]> = Vec::new();
        for [low, high] in self.cells(
            range,
            (cell_width_sds * self.s).max((range[1] - range[0]) / 2000.0),
        )? {
            let inset = 1e-9 * (high - low);
            let [succeeds_at_low, succeeds_at_high] =
                [low + inset, high - inset].map(|y| margin(y) > 0.0);
            let find_crossing = |sign: f64| {
                find_root_clamped((low + inset, high - inset), 1e-9 * self.s, &mut |y| {
                    sign * margin(y)
                })
            };
            let interval = match (succeeds_at_low, succeeds_at_high) {
                (true, true) => [low, high],
                (true, false) => [low, find_crossing(-1.0)],
                (false, true) => [find_crossing(1.0), high],
                (false, false) => continue,
            };
            match intervals
                .last_mut()
                .filter(|last| interval[0] - last[1] <= inset)
            {
                Some(last) => last[1] = interval[1],
                None => intervals.push(interval),
            }
        }
        error_slot.release(SuccessIntervals {
            s: self.s,
            stretches: intervals,
        })
    }

    /// The critical value of the treated arm's mean, given the control arm's mean `y`.
    fn find_critical_value(&self, y: f64, s_treated: f64) -> Result<f64> {
        let (weak, data) = (self.prior.weak, Normal::new(0.0, s_treated));
        let sd = weak.update(data).sd;
        let convolved = self.posterior(y)?.map(|part| part.convolve_with_noise(sd));
        let sign = if self.design.is_higher_better() {
            1.0
        } else {
            -1.0
        };
        let means = self.design.rules.iter().map(|rule| {
            sign * (rule.threshold + convolved.quantile(0.5 + sign * (rule.certainty - 0.5)))
        });
        Ok(weak.mean
            + (sign * means.fold(f64::MIN, f64::max) - weak.mean) / weak.compute_data_weight(data))
    }

    /// Gauss–Legendre nodes on the decision boundary. Each cell is bisected until the interpolating
    /// polynomial matches the boundary at the cell's endpoints.
    fn boundary(&self, range: [f64; 2], s_treated: f64) -> Result<DecisionBoundary> {
        let (mut cells, mut nodes) = (self.cells(range, 2.2 * self.s)?, Vec::new());
        cells.reverse();
        while let Some([low, high]) = cells.pop() {
            let (middle, radius) = (0.5 * (low + high), 0.5 * (high - low));
            let positions: [f64; 7] = std::array::from_fn(|node| GAUSS_LEGENDRE_7[node].0);
            let critical =
                |position: f64| self.find_critical_value(middle + radius * position, s_treated);
            let mut values = [0.0; 7];
            for (value, position) in values.iter_mut().zip(positions) {
                *value = critical(position)?;
            }
            let polynomial = NewtonPolynomial::interpolate(&positions, values);
            let residual = |end: f64| {
                critical(end).map(|value| (value - polynomial.evaluate(&positions, end)).abs())
            };
            let [first, last] = [-1.0 + 1e-8, 1.0 - 1e-8];
            let error_estimate = (residual(first)? + residual(last)?) / s_treated * radius / self.s;
            let is_steep = (values[6] - values[0]).abs() > 2.0 * s_treated;
            if (error_estimate > 1e-4 || is_steep) && radius > 1e-3 * self.s {
                cells.extend([[middle, high], [low, middle]]);
            } else {
                nodes.extend(GAUSS_LEGENDRE_7.iter().zip(values).map(
                    |(&(position, weight), critical)| {
                        [middle + radius * position, radius * weight, critical]
                    },
                ));
            }
        }
        let nodes = crate::math::sorted_by(&nodes, |node| node[0]);
        Ok(DecisionBoundary {
            standard_errors: [self.s, s_treated],
            rule: self.design.rules[0],
            nodes,
        })
    }
}

struct SuccessIntervals {
    s: f64,
    stretches: Vec<[f64; 2]>,
}

impl SuccessIntervals {
    fn compute_mass(&self, predictive: Normal) -> f64 {
        self.stretches
            .iter()
            .map(|&[low, high]| predictive.cdf(high) - predictive.cdf(low))
            .fold(0.0, |sum, mass| sum + mass)
    }
}

impl SuccessRegion for SuccessIntervals {
    fn compute_probability(&self, [truth, _]: [f64; 2]) -> f64 {
        self.compute_mass(Normal::new(truth, self.s))
    }

    fn compute_assurance(&self, prior: &DesignPrior, _: f64) -> Result<f64> {
        Ok(self.compute_mass(prior.effect.convolve_with_noise(self.s)))
    }

    fn boundary(&self) -> Vec<(f64, f64)> {
        Vec::new()
    }

    fn list_success_intervals(&self) -> Vec<[f64; 2]> {
        self.stretches.clone()
    }
}

struct DecisionBoundary {
    standard_errors: [f64; 2],
    rule: crate::model::SuccessRule,
    /// The control arm's mean, its quadrature weight, and the treated arm's critical mean.
    nodes: Vec<[f64; 3]>,
}

impl DecisionBoundary {
    /// The probability of success when the true control value and the effect are independent normals.
    fn average_over_normals(&self, control: Normal, effect: Normal) -> f64 {
        let [s, s_treated] = self.standard_errors;
        let (predictive, data_weight) = (
            control.convolve_with_noise(s),
            control.variance() / (control.variance() + s * s),
        );
        let treated_sd = (data_weight * s * s + effect.variance() + s_treated * s_treated).sqrt();
        let [first, last] = [-INTEGRATION_RADIUS_SDS, INTEGRATION_RADIUS_SDS].map(|z| {
            self.nodes
                .partition_point(|node| node[0] < predictive.mean + z * predictive.sd)
        });
        let compute_term = |&[y, width, critical]: &[f64; 3]| {
            let treated = Normal::new(
                control.mean + data_weight * (y - control.mean) + effect.mean,
                treated_sd,
            );
            width * predictive.density(y) * self.rule.power(critical, treated)
        };
        self.nodes[first..last]
            .iter()
            .map(compute_term)
            .sum::<f64>()
            .clamp(0.0, 1.0)
    }
}

impl SuccessRegion for DecisionBoundary {
    fn compute_probability(&self, [control, treated]: [f64; 2]) -> f64 {
        self.average_over_normals(
            Normal::new(control, 0.0),
            Normal::new(treated - control, 0.0),
        )
    }

    fn compute_assurance(&self, prior: &DesignPrior, _: f64) -> Result<f64> {
        let components = prior
            .control
            .iter()
            .flat_map(|control| control.list_normal_components());
        Ok(components
            .map(|(weight, control)| weight * self.average_over_normals(control, prior.effect))
            .sum::<f64>()
            .min(1.0))
    }

    fn boundary(&self) -> Vec<(f64, f64)> {
        self.nodes.iter().map(|node| (node[0], node[2])).collect()
    }

    fn list_success_intervals(&self) -> Vec<[f64; 2]> {
        Vec::new()
    }
}
