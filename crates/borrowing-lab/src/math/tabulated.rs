//! A distribution defined by a tabulated log density, with its CDF by Gauss–Legendre quadrature in
//! each cell.

use std::sync::OnceLock;

use super::distribution::integrate_expectation;
use super::gauss_kronrod::integrate_gauss_4;
use super::log_density_table::LogDensityTable;
use super::{Distribution, Normal, QuickExp, Tail};
use crate::error::Result;

#[derive(Debug)]
pub struct Tabulated {
    table: LogDensityTable,
    /// The log of the normalising constant.
    pub ln_total_mass: f64,
    masses: OnceLock<Vec<f64>>,
    moments: Normal,
    tail: Tail,
}

impl Tabulated {
    pub fn new(table: LogDensityTable, tail: Tail) -> Self {
        let (ln_total_mass, weights) = table.compute_weights();
        let xs = &table.nodes.xs;
        let origin = table.nodes.grid.centre;
        let shift: f64 = xs
            .iter()
            .zip(weights)
            .map(|(x, weight)| weight * (x - origin))
            .sum();
        let variance: f64 = xs
            .iter()
            .zip(weights)
            .map(|(x, weight)| weight * (x - origin - shift).powi(2))
            .sum();
        let moments = Normal::new(origin + shift, variance.sqrt());
        Self {
            masses: OnceLock::new(),
            table,
            ln_total_mass,
            moments,
            tail,
        }
    }

    fn weights(&self) -> &[f64] {
        self.table.compute_weights().1
    }

    /// The cumulative mass at each node. The last differs slightly from 1, since the cells use
    /// Gauss–Legendre quadrature and `ln_total_mass` the trapezoidal rule.
    fn get_cumulative_masses(&self) -> &[f64] {
        self.masses.get_or_init(|| {
            let (nodes, mut masses) = (&self.table.nodes, vec![0.0]);
            for cell in 0..nodes.xs.len() - 1 {
                let is_mirrored = nodes.ln_widths[cell] == f64::NEG_INFINITY;
                let mass = if is_mirrored {
                    0.0
                } else {
                    self.integrate_cell(cell, nodes.xs[cell + 1])
                };
                masses.push(masses[cell] + mass);
            }
            masses
        })
    }

    fn evaluate_density(&self, cell: usize, x: f64) -> f64 {
        (self.table.evaluate_in_cell(cell, x) - self.ln_total_mass).quick_exp()
    }

    /// The mass from the start of `cell` to `x`.
    fn integrate_cell(&self, cell: usize, x: f64) -> f64 {
        integrate_gauss_4(self.table.nodes.xs[cell], x, |x| {
            self.evaluate_density(cell, x)
        })
    }

    fn total(&self) -> f64 {
        self.get_cumulative_masses()[self.table.nodes.xs.len() - 1]
    }

    /// The mean of a function that need only be smooth within each cell.
    pub fn integrate_by_cells(&self, f: &dyn Fn(f64) -> f64) -> f64 {
        let xs = &self.table.nodes.xs;
        let cells = (0..xs.len() - 1).filter(|&cell| {
            self.get_cumulative_masses()[cell + 1] > self.get_cumulative_masses()[cell]
        });
        cells
            .map(|cell| {
                integrate_gauss_4(xs[cell], xs[cell + 1], |x| {
                    f(x) * self.evaluate_density(cell, x)
                })
            })
            .sum::<f64>()
            / self.total()
    }

    /// Each node with its probability.
    pub fn nodes(&self) -> impl Iterator<Item = (f64, f64)> {
        self.table
            .nodes
            .xs
            .iter()
            .copied()
            .zip(self.weights().iter().copied())
    }
}

impl Distribution for Tabulated {
    fn density(&self, x: f64) -> f64 {
        (self.table.evaluate(x) - self.ln_total_mass).quick_exp()
    }

    fn cdf(&self, x: f64) -> f64 {
        match self.table.find_cell(x) {
            Some(cell) => ((self.get_cumulative_masses()[cell] + self.integrate_cell(cell, x))
                / self.total())
            .min(1.0),
            None => f64::from(x > self.table.nodes.xs[0]),
        }
    }

    /// Newton's method within the cell, safeguarded by bisection.
    fn quantile(&self, probability: f64) -> f64 {
        let target_mass = probability * self.total();
        let cell = self
            .get_cumulative_masses()
            .partition_point(|&mass| mass <= target_mass)
            .clamp(1, self.get_cumulative_masses().len() - 1)
            - 1;
        let (mut low, mut high) = (self.table.nodes.xs[cell], self.table.nodes.xs[cell + 1]);
        let (mass_in_cell, width) = (target_mass - self.get_cumulative_masses()[cell], high - low);
        let mut x = low
            + width
                * (mass_in_cell
                    / (self.get_cumulative_masses()[cell + 1]
                        - self.get_cumulative_masses()[cell])
                        .max(1e-300))
                .clamp(0.0, 1.0);
        for _ in 0..40 {
            let residual = self.integrate_cell(cell, x) - mass_in_cell;
            *(if residual < 0.0 { &mut low } else { &mut high }) = x;
            let step = residual / self.evaluate_density(cell, x);
            if step.abs() < 1e-4 * width {
                return x - step;
            }
            x = if low < x - step && x - step < high {
                x - step
            } else {
                0.5 * (low + high)
            };
        }
        x
    }

    fn mean(&self) -> f64 {
        self.moments.mean
    }

    fn sd(&self) -> f64 {
        if self.tail == Tail::Light {
            self.moments.sd
        } else {
            f64::INFINITY
        }
    }

    fn tail(&self) -> Tail {
        self.tail
    }

    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        let (xs, ys) = (&self.table.nodes.xs, &self.table.nodes.ys);
        let modes = (1..xs.len() - 1).filter(|&node| {
            ys[node] > ys[node - 1] && ys[node] >= ys[node + 1] && self.weights()[node] > 1e-6
        });
        let approximate_mode = |node: usize| {
            let [left_slope, right_slope] =
                [node, node + 1].map(|node| (ys[node] - ys[node - 1]) / (xs[node] - xs[node - 1]));
            let sd = (0.5 * (xs[node + 1] - xs[node - 1]) / (left_slope - right_slope))
                .sqrt()
                .min(self.moments.sd);
            (
                (self.density(xs[node]) * sd * statrs::consts::SQRT_2PI).min(1.0),
                Normal::new(xs[node], sd),
            )
        };
        let components: Vec<_> = modes.map(approximate_mode).collect();
        if components.is_empty() {
            vec![(1.0, self.moments)]
        } else {
            components
        }
    }

    fn expect(&self, f: &dyn Fn(f64) -> f64) -> Result<f64> {
        let nodes = &self.table.nodes;
        let is_resolved = |(node, &x): (usize, &f64)| {
            self.weights()[node] < 1e-7 || nodes.ln_widths[node].quick_exp() < 1.2 + 0.4 * x.abs()
        };
        if nodes.xs.iter().enumerate().all(is_resolved) {
            Ok(self
                .nodes()
                .filter(|node| node.1 > 0.0)
                .map(|(x, weight)| weight * f(x))
                .sum())
        } else {
            integrate_expectation(self, f)
        }
    }
}
