//! A sinh-transformed grid, whose spacing is uniform near the centre and grows exponentially in the
//! tails, and piecewise Newton interpolation on it.

use super::QuickExp;

/// The nodes `centre` + `scale`·sinh(index·`step`). One grid resolves both a narrow mode and its
/// far tails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SinhGrid {
    pub centre: f64,
    pub scale: f64,
    pub step: f64,
}

impl SinhGrid {
    /// The point x = `centre` + `scale`·sinh(u) and the Jacobian dx/du, given `exp_coordinate` =
    /// exp(u).
    pub fn get_node_from_exponential(&self, exp_coordinate: f64) -> (f64, f64) {
        let inverse = 1.0 / exp_coordinate;
        (
            self.centre + 0.5 * self.scale * (exp_coordinate - inverse),
            0.5 * self.scale * (exp_coordinate + inverse),
        )
    }

    pub fn compute_exponential(&self, x: f64) -> f64 {
        let offset = (x - self.centre) / self.scale;
        let exp_magnitude = offset.abs() + (offset * offset + 1.0).sqrt();
        if offset < 0.0 {
            1.0 / exp_magnitude
        } else {
            exp_magnitude
        }
    }

    /// The point and the Jacobian at the sinh argument `coordinate`.
    pub fn transform(&self, coordinate: f64) -> (f64, f64) {
        let (x, jacobian) = self.get_node_from_exponential(coordinate.abs().quick_exp());
        (
            if coordinate < 0.0 {
                2.0 * self.centre - x
            } else {
                x
            },
            jacobian,
        )
    }

    /// A node's position and quadrature weight.
    pub fn get_node(&self, index: i64) -> (f64, f64) {
        let (x, jacobian) = self.transform(index as f64 * self.step);
        (x, jacobian * self.step)
    }

    /// The index of the node at or below `x`.
    pub fn find_index_below(&self, x: f64) -> i64 {
        (self.compute_exponential(x).ln() / self.step).floor() as i64
    }
}

/// The number of nodes in an interpolation stencil, and the number that precede its cell.
pub const STENCIL_SIZE: usize = 7;
pub const STENCIL_OFFSET: usize = 2;

/// The coefficients of Newton's form of the polynomial through up to [`STENCIL_SIZE`] values.
#[derive(Clone, Copy, Debug)]
pub struct NewtonPolynomial([f64; STENCIL_SIZE]);

impl NewtonPolynomial {
    /// The polynomial that starts at each node in turn. They share their divided differences.
    pub fn build_sliding(xs: &[f64], ys: &[f64]) -> Vec<Self> {
        let mut polynomials = vec![Self([0.0; STENCIL_SIZE]); xs.len()];
        polynomials
            .iter_mut()
            .zip(ys)
            .for_each(|(polynomial, &y)| polynomial.0[0] = y);
        for order in 1..STENCIL_SIZE.min(xs.len()) {
            for start in 0..xs.len() - order {
                polynomials[start].0[order] = (polynomials[start + 1].0[order - 1]
                    - polynomials[start].0[order - 1])
                    / (xs[start + order] - xs[start]);
            }
        }
        polynomials
    }

    pub fn interpolate(xs: &[f64; STENCIL_SIZE], mut ys: [f64; STENCIL_SIZE]) -> Self {
        for order in 1..STENCIL_SIZE {
            for index in (order..STENCIL_SIZE).rev() {
                ys[index] = (ys[index] - ys[index - 1]) / (xs[index] - xs[index - order]);
            }
        }
        Self(ys)
    }

    /// `xs` must start at the stencil's first node.
    pub fn evaluate(&self, xs: &[f64], x: f64) -> f64 {
        self.0
            .iter()
            .zip(xs)
            .rev()
            .fold(0.0, |sum, (coefficient, node)| {
                coefficient + (x - node) * sum
            })
    }

    /// The magnitude of the highest-order term at `x`, a conservative estimate of the error.
    pub fn estimate_error(&self, xs: &[f64], x: f64) -> f64 {
        xs.iter()
            .take(STENCIL_SIZE - 1)
            .fold(self.0[STENCIL_SIZE - 1], |term, node| term * (x - node))
            .abs()
    }
}

/// An interpolated value is rejected, however small its term, if the log of its error over the
/// tolerance exceeds this.
const MAX_LOG_ERROR: f64 = 9.0;

/// An expensive smooth function, evaluated lazily at grid nodes and interpolated between them.
/// Where the estimated error exceeds the tolerance, the function is called directly.
#[derive(Debug)]
pub struct Interpolant {
    grid: SinhGrid,
    tolerance: f64,
    /// Whether to also check each cell against the function at its midpoint. That doubles the cost,
    /// but either error estimate alone can fail if the curvature changes quickly.
    pub is_tried: bool,
    first: i64,
    xs: Vec<f64>,
    /// NaN until evaluated.
    ys: Vec<f64>,
    /// For each stencil of [`STENCIL_SIZE`] nodes, computed lazily: its polynomial, and the log of
    /// its estimated error over the tolerance (0 if within it).
    cells: Vec<Option<(NewtonPolynomial, f64)>>,
    last_cell: usize,
}

impl Interpolant {
    pub fn new(grid: SinhGrid, tolerance: f64) -> Self {
        Self {
            grid,
            tolerance,
            is_tried: false,
            first: 0,
            xs: Vec::new(),
            ys: Vec::new(),
            cells: Vec::new(),
            last_cell: 0,
        }
    }

    /// Extends the arrays to hold the stencil around `x`, and returns the index of its cell.
    fn ensure_stencil(&mut self, x: f64) -> usize {
        let index = self.grid.find_index_below(x);
        let (low, high) = (
            index - STENCIL_OFFSET as i64,
            index + (STENCIL_SIZE - STENCIL_OFFSET) as i64,
        );
        if self.xs.is_empty() {
            self.first = low;
        }
        if low < self.first {
            let count = (self.first - low) as usize;
            self.xs.splice(
                ..0,
                (low..self.first).map(|index| self.grid.get_node(index).0),
            );
            self.ys.splice(..0, std::iter::repeat_n(f64::NAN, count));
            self.cells.splice(..0, std::iter::repeat_n(None, count));
            self.first = low;
        }
        self.xs.extend(
            (self.first + self.xs.len() as i64..high).map(|index| self.grid.get_node(index).0),
        );
        self.ys.resize(self.xs.len(), f64::NAN);
        self.cells.resize(self.xs.len() + 1 - STENCIL_SIZE, None);
        (index - self.first) as usize
    }

    pub fn evaluate(&mut self, x: f64, f: impl FnMut(f64) -> f64) -> f64 {
        self.evaluate_alongside(f64::NEG_INFINITY, x, f)
    }

    /// Evaluates the log of a term that is added to exp(`ln_addend`). The tolerance is relaxed
    /// where the term is the smaller of the two.
    pub fn evaluate_alongside(
        &mut self,
        ln_addend: f64,
        x: f64,
        mut f: impl FnMut(f64) -> f64,
    ) -> f64 {
        let (value, ln_error_ratio) = self.estimate(x, &mut f);
        if ln_error_ratio <= (ln_addend - value).clamp(0.0, MAX_LOG_ERROR) {
            value
        } else {
            f(x)
        }
    }

    /// `None` if the estimated error exceeds the tolerance. `f` is called only at nodes, and at
    /// cell midpoints if `is_tried` is set.
    pub fn try_interpolate(&mut self, x: f64, f: impl FnMut(f64) -> f64) -> Option<f64> {
        let (value, ln_error_ratio) = self.estimate(x, f);
        (ln_error_ratio <= 0.0).then_some(value)
    }

    fn estimate(&mut self, x: f64, mut f: impl FnMut(f64) -> f64) -> (f64, f64) {
        let contains_x = |cell: usize| {
            cell >= STENCIL_OFFSET
                && cell + STENCIL_SIZE - STENCIL_OFFSET <= self.xs.len()
                && self.xs[cell] <= x
                && x < self.xs[cell + 1]
        };
        let nearby_cell = [
            self.last_cell,
            self.last_cell + 1,
            self.last_cell.saturating_sub(1),
        ]
        .into_iter()
        .find(|&cell| contains_x(cell));
        self.last_cell = nearby_cell.unwrap_or_else(|| self.ensure_stencil(x));
        let (cell, start) = (self.last_cell, self.last_cell - STENCIL_OFFSET);
        let (polynomial, ln_error_ratio) = self.cells[start].get_or_insert_with(|| {
            let xs: [f64; STENCIL_SIZE] = std::array::from_fn(|index| self.xs[start + index]);
            for (y, &x) in self.ys[start..]
                .iter_mut()
                .zip(&xs)
                .filter(|(y, _)| y.is_nan())
            {
                *y = f(x);
            }
            let polynomial = NewtonPolynomial::interpolate(
                &xs,
                std::array::from_fn(|index| self.ys[start + index]),
            );
            let mut error_estimate =
                polynomial.estimate_error(&xs, 0.5 * (xs[STENCIL_OFFSET] + xs[STENCIL_OFFSET + 1]));
            if self.is_tried {
                let finer = SinhGrid {
                    step: 0.5 * self.grid.step,
                    ..self.grid
                };
                let midpoint = finer.get_node(2 * (self.first + cell as i64) + 1).0;
                error_estimate = (polynomial.evaluate(&xs, midpoint) - f(midpoint))
                    .abs()
                    .max(0.1 * error_estimate);
            }
            let magnitude = self.ys[cell].abs().min(self.ys[cell + 1].abs());
            let error_ratio = error_estimate / (self.tolerance * (1.0 + 0.02 * magnitude));
            (
                polynomial,
                if error_ratio <= 1.0 {
                    0.0
                } else {
                    error_ratio.ln()
                },
            )
        });
        (polynomial.evaluate(&self.xs[start..], x), *ln_error_ratio)
    }
}
