//! [`convolve_with_normal`] at many points for one function and one SD, by the trapezoidal rule on
//! a uniform grid.
//!
//! On a uniform grid the Gaussian kernel follows a recurrence of two multiplications, and the
//! function's values are cached, so a term needs no exponential. It falls back to
//! [`convolve_with_normal`] where the grid would be too large or too coarse.

use std::f64::consts::PI;

use statrs::consts::LN_SQRT_2PI;

use super::QuickExp;
use super::convolution::convolve_with_normal;
use super::log_density_table::LogDensityNodes;

/// The function is truncated where its log is this far below its maximum.
const LOG_TRUNCATION_THRESHOLD: f64 = 70.0;
/// The relative errors allowed for truncation and for discretisation, respectively.
const RELATIVE_TRUNCATION_ERROR: f64 = 3e-7;
const MAX_RELATIVE_ERROR: f64 = 1e-5;
const MAX_CELLS: i64 = 900;

/// A function's effective support, and the maximum weighted curvature of its log there.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    low: f64,
    high: f64,
    max_curvature: f64,
}

impl Support {
    pub fn from_nodes(LogDensityNodes { xs, ys, top, .. }: &LogDensityNodes) -> Self {
        let is_significant = |y: &f64| *y > top - LOG_TRUNCATION_THRESHOLD;
        let first = ys
            .iter()
            .position(is_significant)
            .unwrap_or(0)
            .saturating_sub(1);
        let last = ys
            .iter()
            .rposition(is_significant)
            .map_or(0, |last| (last + 1).min(xs.len() - 1));
        let slope = |node: usize| (ys[node] - ys[node - 1]) / (xs[node] - xs[node - 1]);
        let curvature =
            |node: usize| 2.0 * (slope(node) - slope(node + 1)) / (xs[node + 1] - xs[node - 1]);
        // Curvature is down-weighted further below the maximum, where less accuracy is needed.
        let weighted_curvatures = (first + 1..last)
            .filter(|&node| ys[node] > top - 14.0)
            .map(|node| curvature(node) * (1.0 + (ys[node] - top) / 17.0));
        Self {
            low: xs[first],
            high: xs[last],
            max_curvature: weighted_curvatures.fold(0.0, f64::max),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    /// The log of the function's ratio to its maximum, and the ratio itself.
    log: f64,
    value: f64,
    /// This cell's estimated contribution to the discretisation error.
    error: f64,
}

#[derive(Debug)]
pub struct UniformGridConvolution {
    sd: f64,
    origin: f64,
    step: f64,
    /// The first and last indices in the support.
    index_range: (i64, i64),
    /// The log kernel's curvature per squared step; `decay` is exp(−`curvature`).
    curvature: f64,
    decay: f64,
    ln_scale: f64,
    first: i64,
    cells: Vec<Cell>,
    scratch: Vec<f64>,
}

impl UniformGridConvolution {
    pub fn new(nodes: &LogDensityNodes, support: Support, sd: f64) -> Self {
        let curvature_step = 1.12 * sd / (1.0 + 1.1 * support.max_curvature * sd * sd).sqrt();
        // A weak likelihood, such as one patient's, is far from Gaussian: its curvature alone would
        // allow too large a step.
        let (origin, step) = (
            nodes.grid.centre,
            curvature_step.min(0.45 * nodes.grid.scale),
        );
        let curvature = (step / sd).powi(2);
        let index = |x: f64| ((x - origin) / step).clamp(-1e15, 1e15);
        Self {
            sd,
            origin,
            step,
            curvature,
            index_range: (
                index(support.low).ceil() as i64,
                index(support.high).floor() as i64,
            ),
            decay: (-curvature).quick_exp(),
            ln_scale: nodes.top + 0.5 * curvature.ln() - LN_SQRT_2PI,
            first: 0,
            cells: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// As [`convolve_with_normal`]. `nodes` and `f` are the same in every call.
    pub fn evaluate(&mut self, nodes: &LogDensityNodes, f: impl Fn(f64) -> f64, x: f64) -> f64 {
        let is_usable = self.step > 1e-7 * (nodes.grid.scale + x.abs())
            && self.index_range.0 + 4 < self.index_range.1;
        let fast_result = is_usable
            .then(|| self.sum_by_recurrence(&|point| f(point) - nodes.top, x))
            .flatten();
        fast_result.unwrap_or_else(|| convolve_with_normal(nodes, f, x, self.sd, &mut self.scratch))
    }

    /// Computes any missing cells from `low` to `high`, and one neighbour on each side for second
    /// differences. Returns `None` if that would exceed [`MAX_CELLS`].
    fn ensure_cells(&mut self, f: &impl Fn(f64) -> f64, low: i64, high: i64) -> Option<()> {
        let end = self.first + self.cells.len() as i64;
        if self.first < low && high + 1 < end {
            return Some(());
        }
        if high < self.first - 8 || low > end + 8 || self.cells.is_empty() {
            self.cells.clear();
            self.first = low;
        }
        let (old_first, end) = (self.first, self.first + self.cells.len() as i64);
        let (first, last) = (old_first.min(low - 1), (end - 1).max(high + 1));
        (last - first < MAX_CELLS).then_some(())?;
        let cell = |index: i64| {
            let log = f(self.origin + index as f64 * self.step);
            Cell {
                log,
                value: log.clamp(-300.0, 50.0).quick_exp(),
                error: 0.0,
            }
        };
        self.cells.extend((first..old_first).map(cell));
        self.cells.rotate_right((old_first - first) as usize);
        self.cells.extend((end..=last).map(cell));
        self.first = first;
        for position in (first + 1..=old_first.min(last - 1))
            .chain((end - 1).max(first + 1)..last)
            .map(|index| (index - first) as usize)
        {
            let [before, cell, after] =
                [position - 1, position, position + 1].map(|position| self.cells[position]);
            let curvature = self.curvature + 2.0 * cell.log - before.log - after.log;
            if curvature > 1.35 && curvature.is_finite() {
                self.cells[position].error =
                    2.0 * cell.value * (-2.0 * PI * PI / curvature).quick_exp();
            }
        }
        Some(())
    }

    fn sum_by_recurrence(&mut self, f: &impl Fn(f64) -> f64, x: f64) -> Option<f64> {
        let (position, (lowest, highest)) = ((x - self.origin) / self.step, self.index_range);
        let nearest = (position as i64).clamp(lowest, highest);
        let offset = nearest as f64 - position;
        let ratio_above = (-self.curvature * (offset + 0.5))
            .clamp(-600.0, 600.0)
            .quick_exp();
        // The radius is increased until the truncated kernel weight is negligible relative to the
        // sum.
        for radius_sds in [5.9, 8.0, 13.0] {
            let radius = (radius_sds * self.sd / self.step).min(1e6) as i64 + 2;
            let (low, high) = (
                (nearest - radius).max(lowest),
                (nearest + radius).min(highest),
            );
            self.ensure_cells(f, low, high)?;
            let index = |index: i64| (index - self.first) as usize;
            let (left, right) =
                self.cells[index(low)..=index(high)].split_at((nearest - low) as usize);
            let ratio_below = self.decay / ratio_above;
            let [above, error_above, next_weight_above] =
                self.sum_one_side(right.iter(), 1.0, ratio_above);
            let [below, error_below, next_weight_below] =
                self.sum_one_side(left.iter().rev(), ratio_below, ratio_below * self.decay);
            let sum = above + below;
            let truncated_weight = if high < highest {
                next_weight_above
            } else {
                0.0
            } + if low > lowest { next_weight_below } else { 0.0 };
            if truncated_weight <= RELATIVE_TRUNCATION_ERROR * sum {
                let is_accurate =
                    sum > 1e-23 && error_above + error_below <= MAX_RELATIVE_ERROR * sum;
                return is_accurate
                    .then(|| self.ln_scale + sum.ln() - 0.5 * self.curvature * offset * offset);
            }
        }
        None
    }

    /// The weighted sums of the values and of the errors on one side of the kernel, and the
    /// kernel's next weight.
    fn sum_one_side<'a>(
        &self,
        cells: impl Iterator<Item = &'a Cell>,
        mut weight: f64,
        mut ratio: f64,
    ) -> [f64; 3] {
        let (mut sum, mut error) = (0.0, 0.0);
        for cell in cells {
            // Numbers near underflow are slow to multiply.
            if weight < 1e-40 {
                break;
            }
            sum += weight * cell.value;
            error += weight * cell.error;
            (weight, ratio) = (weight * ratio, ratio * self.decay);
        }
        [sum, error, weight]
    }
}
