//! A log density tabulated adaptively on a sinh grid, for trapezoidal quadrature (Trefethen and
//! Weideman 2014, SIAM Review 56:385) and piecewise polynomial interpolation.

use std::sync::OnceLock;

use super::QuadratureOptions;
use super::sinh_grid::{NewtonPolynomial, STENCIL_OFFSET, STENCIL_SIZE, SinhGrid};
use super::trapezoid::{LogIntegrand, MIN_LN_DENSITY, TrapezoidRule};
use crate::error::{Error, Result};

/// The log of a function at consecutive nodes of a [`SinhGrid`].
#[derive(Clone, Debug)]
pub struct LogDensityNodes {
    pub grid: SinhGrid,
    pub first: i64,
    pub xs: Vec<f64>,
    pub ys: Vec<f64>,
    /// The log of each node's quadrature weight.
    pub ln_widths: Vec<f64>,
    /// The largest of `ys`.
    pub top: f64,
}

#[derive(Clone, Debug)]
pub struct LogDensityTable {
    pub nodes: LogDensityNodes,
    polynomials: Vec<NewtonPolynomial>,
    weights: OnceLock<(f64, Vec<f64>)>,
}

/// The limit of the sinh argument, which corresponds to 1e17 times the grid's scale.
const MAX_SINH_COORDINATE: f64 = 40.0;
/// Log densities are clamped to this far below the maximum. Lower values are negligible, and would
/// make the interpolating polynomials oscillate.
const MAX_LOG_DENSITY_RANGE: f64 = 200.0;

/// One evaluation of the tabulated function, with the log of the grid's Jacobian there.
#[derive(Clone, Copy)]
struct Sample {
    x: f64,
    y: f64,
    ln_jacobian: f64,
}

impl LogDensityTable {
    /// Builds the table of the rule's current nodes. `samples` are in the order of their evaluation.
    fn from_rule(rule: &TrapezoidRule, samples: &[Sample], grid: SinhGrid, is_even: bool) -> Self {
        let ln_step = rule.step.ln();
        let list_column = |select: &dyn Fn(i64, Sample) -> f64| -> Vec<f64> {
            let evaluations = rule.evaluations.iter();
            evaluations
                .map(|evaluation| select(evaluation.index, samples[evaluation.call_index]))
                .collect()
        };
        let mut ys = list_column(&|_, sample| sample.y);
        let floor = ys.iter().copied().fold(f64::MIN, f64::max) - MAX_LOG_DENSITY_RANGE;
        ys.iter_mut().for_each(|y| *y = y.max(floor));
        Self::new(LogDensityNodes {
            grid: SinhGrid {
                step: rule.step,
                ..grid
            },
            first: rule.evaluations[0].index,
            xs: list_column(&|_, sample| sample.x),
            ys,
            ln_widths: list_column(&|index, sample| match index {
                ..0 if is_even => f64::NEG_INFINITY,
                0 if is_even => sample.ln_jacobian + ln_step - std::f64::consts::LN_2,
                _ => sample.ln_jacobian + ln_step,
            }),
            top: 0.0,
        })
    }

    pub fn new(mut nodes: LogDensityNodes) -> Self {
        nodes.top = nodes.ys.iter().copied().fold(f64::MIN, f64::max);
        Self {
            polynomials: NewtonPolynomial::build_sliding(&nodes.xs, &nodes.ys),
            weights: OnceLock::new(),
            nodes,
        }
    }

    /// Tabulates `f`, halving the grid's step until convergence. Every mode must lie within
    /// `mode_range` and be detectable at the initial step, or be reachable by ascent from its
    /// endpoints.
    pub fn tabulate(
        grid: SinhGrid,
        mode_range: (f64, f64),
        options: QuadratureOptions,
        f: &mut dyn FnMut(f64) -> Result<f64>,
    ) -> Result<Self> {
        crate::monitor::check_cancellation()?;
        let samples = std::cell::RefCell::new(Vec::with_capacity(64));
        let mut integrand = |coordinate: f64| {
            if coordinate.abs() > MAX_SINH_COORDINATE {
                return Err(Error::NoConvergence(options.variable));
            }
            let (x, jacobian) = grid.transform(coordinate);
            let y = f(if options.is_even {
                grid.transform(coordinate.abs()).0
            } else {
                x
            })?
            .max(MIN_LN_DENSITY);
            let ln_jacobian = jacobian.ln();
            samples.borrow_mut().push(Sample { x, y, ln_jacobian });
            // Far from the centre, the Jacobian is the distance from it.
            Ok(LogIntegrand {
                ln_density: y + ln_jacobian,
                ln_factor: if options.has_variance {
                    2.0 * ln_jacobian
                } else {
                    0.0
                },
            })
        };
        let [low, high] = [mode_range.0, mode_range.1].map(|x| grid.compute_exponential(x).ln());
        let mut rule =
            TrapezoidRule::scan_support(grid.step, (low, high), options, &mut integrand)?;
        loop {
            rule.refine()?;
            if rule.evaluations.len() >= STENCIL_SIZE {
                let table = Self::from_rule(&rule, &samples.borrow(), grid, options.is_even);
                let rounding_noise = 256.0 * f64::EPSILON * table.nodes.top.abs();
                if table.estimate_interpolation_error()
                    < options.interpolation_tolerance + rounding_noise
                {
                    return Ok(table);
                }
            }
            rule.halve_step()?;
        }
    }

    /// Another function at the same nodes.
    pub fn with_values(&self, ys: Vec<f64>) -> Self {
        Self::new(LogDensityNodes {
            ys,
            xs: self.nodes.xs.clone(),
            ln_widths: self.nodes.ln_widths.clone(),
            ..self.nodes
        })
    }

    /// The first node of the polynomial for the cell that starts at `cell`.
    fn find_stencil_start(&self, cell: usize) -> usize {
        cell.saturating_sub(STENCIL_OFFSET)
            .min(self.nodes.xs.len().saturating_sub(STENCIL_SIZE))
    }

    /// The estimated interpolation error, as a fraction of the total mass.
    fn estimate_interpolation_error(&self) -> f64 {
        let (xs, (_, weights)) = (&self.nodes.xs, self.compute_weights());
        let cell_error = |cell: usize| {
            let start = self.find_stencil_start(cell);
            0.5 * (weights[cell] + weights[cell + 1])
                * self.polynomials[start]
                    .estimate_error(&xs[start..], 0.5 * (xs[cell] + xs[cell + 1]))
                    .min(3.0)
        };
        (0..xs.len() - 1).map(cell_error).sum()
    }

    /// The log of the integral, and each node's normalised weight.
    pub fn compute_weights(&self) -> (f64, &[f64]) {
        let (ln_total_mass, weights) = self.weights.get_or_init(|| {
            let LogDensityNodes { ys, ln_widths, .. } = &self.nodes;
            let mut weights: Vec<f64> = ys
                .iter()
                .zip(ln_widths)
                .map(|(y, width)| y + width)
                .collect();
            (super::normalise(&mut weights), weights)
        });
        (*ln_total_mass, weights)
    }

    pub fn find_cell(&self, x: f64) -> Option<usize> {
        let xs = &self.nodes.xs;
        (xs[0] <= x && x <= xs[xs.len() - 1] && xs.len() > 1)
            .then(|| xs.partition_point(|&node| node <= x).min(xs.len() - 1) - 1)
    }

    pub fn evaluate_in_cell(&self, cell: usize, x: f64) -> f64 {
        let (start, ys) = (self.find_stencil_start(cell), &self.nodes.ys);
        self.polynomials[start]
            .evaluate(&self.nodes.xs[start..], x)
            .min(ys[cell].max(ys[cell + 1]) + 1.0)
    }

    /// The function's log, which is −∞ beyond the nodes.
    pub fn evaluate(&self, x: f64) -> f64 {
        self.find_cell(x)
            .map_or(f64::NEG_INFINITY, |cell| self.evaluate_in_cell(cell, x))
    }
}
