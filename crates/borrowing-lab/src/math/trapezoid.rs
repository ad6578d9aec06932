//! The adaptive trapezoidal rule on the real line.
//!
//! The rule converges exponentially for a smooth integrand that decays in both tails (Trefethen and
//! Weideman 2014, SIAM Review 56:385). Callers apply a change of variable first, such as a sinh or a
//! double-exponential transformation. The nodes are the multiples of a step. They are found by a coarse
//! scan, truncation of the negligible tails, and step halving until every mode is resolved.

use std::f64::consts::PI;

use super::{QuadratureOptions, normalise};
use crate::error::{Error, Result};

/// Enough to reach the resolution of `f64` from any initial step.
const MAX_HALVINGS: usize = 45;
/// The log of the ratio of the discretization error to the truncation error.
const LN_DISCRETIZATION_MARGIN: f64 = 3.0;
/// Replaces NaN and −∞, which overflow in the far tails produces.
pub const MIN_LN_DENSITY: f64 = -1e100;
/// The nodes of an even integrand that are kept below 0, for interpolation near 0.
const MIRRORED_NODE_COUNT: i64 = 2;

/// The log integrand at one point.
#[derive(Clone, Copy, Debug)]
pub struct LogIntegrand {
    pub ln_density: f64,
    /// The log of a factor that will also be integrated, such as a squared deviation. Tail nodes
    /// are retained if their product with it is significant.
    pub ln_factor: f64,
}

impl From<f64> for LogIntegrand {
    fn from(ln_density: f64) -> Self {
        Self {
            ln_density,
            ln_factor: 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Evaluation {
    /// The position in steps.
    pub index: i64,
    pub integrand: LogIntegrand,
    /// The zero-based number of the call to the integrand, with which a caller can look up its
    /// intermediate results.
    pub call_index: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub position: f64,
    pub weight: f64,
    /// See [`Evaluation::call_index`].
    pub call_index: usize,
}

/// Evenly spaced nodes in ascending order, with weights that sum to one.
#[derive(Clone, Debug)]
pub struct Quadrature {
    pub nodes: Vec<Node>,
    pub step: f64,
    pub ln_integral: f64,
}

pub type Integrand<'a> = dyn FnMut(f64) -> Result<LogIntegrand> + 'a;

/// Integrates with the initial `step`. Every mode must lie within `mode_range` and be detectable at
/// that step, or be reachable by ascent from the ends of `mode_range`.
pub fn integrate_adaptively(
    step: f64,
    mode_range: (f64, f64),
    options: QuadratureOptions,
    integrand: &mut Integrand,
) -> Result<Quadrature> {
    let mut rule = TrapezoidRule::scan_support(step, mode_range, options, integrand)?;
    rule.refine()?;
    let mut weights: Vec<f64> = rule
        .evaluations
        .iter()
        .map(|evaluation| evaluation.integrand.ln_density)
        .collect();
    let ln_integral = normalise(&mut weights) + rule.step.ln();
    let create_node = |(evaluation, weight): (&Evaluation, f64)| Node {
        position: evaluation.index as f64 * rule.step,
        weight,
        call_index: evaluation.call_index,
    };
    Ok(Quadrature {
        nodes: rule
            .evaluations
            .iter()
            .zip(weights)
            .map(create_node)
            .collect(),
        step: rule.step,
        ln_integral,
    })
}

/// A quadrature that can be refined further.
pub struct TrapezoidRule<'a, 'b> {
    pub step: f64,
    /// At consecutive multiples of `step`.
    pub evaluations: Vec<Evaluation>,
    options: QuadratureOptions,
    integrand: &'a mut Integrand<'b>,
    call_count: usize,
    halving_count: usize,
    max_ln_density: f64,
    max_ln_product: f64,
}

impl<'a, 'b> TrapezoidRule<'a, 'b> {
    /// Evaluates across `mode_range`, then outwards until the integrand is negligible in both tails.
    pub fn scan_support(
        step: f64,
        mode_range: (f64, f64),
        options: QuadratureOptions,
        integrand: &'a mut Integrand<'b>,
    ) -> Result<Self> {
        let mut rule = Self {
            step,
            evaluations: Vec::with_capacity(64),
            options,
            integrand,
            call_count: 0,
            halving_count: 0,
            max_ln_density: f64::MIN,
            max_ln_product: f64::MIN,
        };
        let [first, last] = [mode_range.0, mode_range.1].map(|end| (end / step).floor());
        let is_in_range =
            (0.0..options.max_node_count as f64).contains(&(last - first)) && first.abs() < 1e15;
        if !is_in_range {
            return Err(rule.create_error());
        }
        for index in first as i64..=last as i64 + 1 {
            rule.push_evaluation(index)?;
        }
        for direction in [1, -1] {
            while let [.., inner, end] = rule.evaluations[..] {
                let is_descending = end.integrand.ln_density
                    <= inner.integrand.ln_density + rule.get_rounding_noise();
                let is_negligible =
                    rule.compute_relative_ln_mass(&end) < -options.truncation_threshold;
                if is_negligible && (is_descending || !options.follows_ascent)
                    || options.is_even && end.index <= -MIRRORED_NODE_COUNT
                {
                    break;
                }
                rule.push_evaluation(end.index + direction)?;
            }
            rule.evaluations.reverse();
        }
        Ok(rule)
    }

    /// Halves the step until it resolves the integrand.
    pub fn refine(&mut self) -> Result<()> {
        while !(self.truncate_tails() && self.step <= self.options.max_step) {
            self.halve_step()?;
        }
        Ok(())
    }

    pub fn halve_step(&mut self) -> Result<()> {
        self.halving_count += 1;
        if self.halving_count > MAX_HALVINGS
            || 2 * self.evaluations.len() > self.options.max_node_count
        {
            return Err(self.create_error());
        }
        self.step *= 0.5;
        let capacity = 2 * self.evaluations.len();
        for evaluation in std::mem::replace(&mut self.evaluations, Vec::with_capacity(capacity)) {
            let index = evaluation.index.checked_mul(2).ok_or(self.create_error())?;
            if !self.evaluations.is_empty() {
                self.push_evaluation(index - 1)?;
            }
            self.evaluations.push(Evaluation {
                index,
                ..evaluation
            });
        }
        Ok(())
    }

    fn create_error(&self) -> Error {
        Error::NoConvergence(self.options.variable)
    }

    fn push_evaluation(&mut self, index: i64) -> Result<()> {
        if self.evaluations.len() >= self.options.max_node_count {
            return Err(self.create_error());
        }
        let mut integrand = (self.integrand)(index as f64 * self.step)?;
        integrand.ln_density = integrand.ln_density.max(MIN_LN_DENSITY);
        self.max_ln_density = self.max_ln_density.max(integrand.ln_density);
        self.max_ln_product = self
            .max_ln_product
            .max(integrand.ln_density + integrand.ln_factor);
        self.evaluations.push(Evaluation {
            index,
            integrand,
            call_index: self.call_count,
        });
        self.call_count += 1;
        Ok(())
    }

    /// The log mass relative to the maximum, with or without the factor, whichever is more significant.
    fn compute_relative_ln_mass(&self, evaluation: &Evaluation) -> f64 {
        let LogIntegrand {
            ln_density,
            ln_factor,
        } = evaluation.integrand;
        let threshold_ratio = self.options.truncation_threshold / self.options.factor_threshold;
        (ln_density - self.max_ln_density)
            .max(threshold_ratio * (ln_density + ln_factor - self.max_ln_product))
    }

    /// The magnitude of the rounding error in a second difference of the log density.
    fn get_rounding_noise(&self) -> f64 {
        64.0 * f64::EPSILON * self.max_ln_density.abs()
    }

    /// Drops the negligible tails, and returns whether the step resolves the remaining nodes.
    fn truncate_tails(&mut self) -> bool {
        let QuadratureOptions {
            truncation_threshold,
            is_even,
            ..
        } = self.options;
        let (mut is_resolved, mut significant_range) = (true, None);
        for (position, evaluation) in self.evaluations.iter().enumerate() {
            let mut ln_mass = self.compute_relative_ln_mass(evaluation);
            if let Some([left, middle, right]) =
                self.evaluations.get(position.wrapping_sub(1)..position + 2)
            {
                let [left, middle, right] =
                    [left, middle, right].map(|evaluation| evaluation.integrand.ln_density);
                let curvature = 2.0 * middle - left - right - self.get_rounding_noise();
                if middle >= left.max(right) && curvature > 0.0 {
                    // The mode may lie between the nodes of a coarse grid.
                    ln_mass = (ln_mass + 0.25 * curvature).min(0.0);
                }
                // On a normal density the rule's relative error is about exp(−2π²/curvature).
                is_resolved &= ln_mass < -truncation_threshold
                    || curvature.max(0.0)
                        * (ln_mass + truncation_threshold - LN_DISCRETIZATION_MARGIN)
                        < 2.0 * PI * PI;
            }
            if ln_mass > -truncation_threshold && (evaluation.index >= 0 || !is_even) {
                significant_range = Some((
                    significant_range.map_or(position, |(first, _)| first),
                    position,
                ));
            }
        }
        let (first, last) = significant_range.unwrap_or((0, self.evaluations.len() - 1));
        let is_mirrored = is_even && self.evaluations[first].index <= 1;
        let padding = 1 + if is_mirrored {
            MIRRORED_NODE_COUNT as usize
        } else {
            0
        };
        self.evaluations.truncate(last + 2);
        self.evaluations.drain(..first.saturating_sub(padding));
        is_resolved
    }
}

impl Quadrature {
    /// Intervals of at most `node_count` nodes each that together cover the mass.
    pub fn list_cells(&self, node_count: usize) -> Vec<(f64, f64)> {
        let half_step = 0.5 * self.step;
        let cells = self.nodes.chunks(node_count);
        cells
            .map(|cell| {
                (
                    cell[0].position - half_step,
                    cell[cell.len() - 1].position + half_step,
                )
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integrates_a_narrow_mode_far_from_the_initial_range() {
        let mut integrand = |x: f64| Ok((-0.5 * ((x - 37.3) / 1e-4).powi(2)).into());
        let quadrature =
            integrate_adaptively(1.0, (0.0, 0.0), QuadratureOptions::VOLUME, &mut integrand)
                .unwrap();
        assert!((quadrature.ln_integral.exp() / (1e-4 * (2.0 * PI).sqrt()) - 1.0).abs() < 1e-6);
    }

    #[test]
    fn rejects_an_integrand_that_does_not_decay() {
        let result = integrate_adaptively(1.0, (0.0, 0.0), QuadratureOptions::THETA, &mut |_| {
            Ok(0.0.into())
        });
        assert_eq!(result.err(), Some(Error::NoConvergence("θ")));
    }
}
