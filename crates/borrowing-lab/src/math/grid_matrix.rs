//! Several functions on one uniform grid, and their convolutions with a normal density by the
//! trapezoidal rule. The kernel is shared, so each convolution is a vector–matrix product.

use statrs::consts::SQRT_2PI;

use super::QuickExp;

/// The kernel is truncated at this many SDs, beyond which it has the mass [`TRUNCATED_KERNEL_MASS`].
pub const KERNEL_RADIUS_SDS: f64 = 7.0;
pub const TRUNCATED_KERNEL_MASS: f64 = 2.6e-12;

/// The columns that are summed together. They fit in registers.
const BLOCK_SIZE: usize = 4;

/// One row for each node, and one column for each function.
#[derive(Debug)]
pub struct GridMatrix {
    /// The position of the first row.
    start: f64,
    step: f64,
    /// The row length: the number of columns, rounded up to whole blocks.
    stride: usize,
    values: Vec<f64>,
}

impl GridMatrix {
    /// Creates a matrix without rows, whose first row will be at `start`.
    pub fn new(start: f64, step: f64, column_count: usize) -> Self {
        Self {
            start,
            step,
            stride: column_count.next_multiple_of(BLOCK_SIZE),
            values: Vec::new(),
        }
    }

    pub fn count_rows(&self) -> usize {
        self.values.len() / self.stride
    }

    /// Whether `x` is at most `margin` steps outside the grid.
    pub fn is_within(&self, x: f64, margin: f64) -> bool {
        (-margin..=self.count_rows() as f64 + margin).contains(&((x - self.start) / self.step))
    }

    /// Appends a row of zeros, and returns it.
    pub fn push_row(&mut self) -> &mut [f64] {
        let length = self.values.len();
        self.values.resize(length + self.stride, 0.0);
        &mut self.values[length..]
    }

    /// Adds rows until the grid covers `low` to `high`. `fill_row` receives a position and its row.
    pub fn extend_to(&mut self, low: f64, high: f64, fill_row: &dyn Fn(f64, &mut [f64])) {
        // Prepending moves every row, so it is done in batches.
        let prepended_count = (((self.start - low) / self.step).ceil().max(0.0) as usize)
            .next_multiple_of(1 + self.count_rows() / 16);
        let last_index = ((high - self.start) / self.step).ceil().max(0.0) as usize;
        let indices =
            (-(prepended_count as i64)..0).chain(self.count_rows() as i64..=last_index as i64);
        let old_length = self.values.len();
        for index in indices {
            let position = self.start + index as f64 * self.step;
            fill_row(position, self.push_row());
        }
        if prepended_count > 0 {
            self.values[..old_length + prepended_count * self.stride].rotate_left(old_length);
            self.start -= prepended_count as f64 * self.step;
        }
    }

    /// Adds `factor` times each column's convolution with N(0, `sd`²) at `x` to `sums`. The functions
    /// are 0 outside the grid. `weights` is a scratch buffer.
    pub fn add_convolutions(
        &self,
        x: f64,
        sd: f64,
        factor: f64,
        sums: &mut [f64],
        weights: &mut Vec<f64>,
    ) {
        let (position, step_in_sds) = ((x - self.start) / self.step, self.step / sd);
        let radius = KERNEL_RADIUS_SDS / step_in_sds;
        let first = (position - radius).ceil().max(0.0) as usize;
        let end = ((position + radius + 1.0).max(0.0) as usize).min(self.count_rows());
        if first >= end {
            return;
        }
        // On a uniform grid, successive kernel weights follow a recurrence of two multiplications.
        let z = (first as f64 - position) * step_in_sds;
        let mut weight = factor * step_in_sds / SQRT_2PI * (-0.5 * z * z).quick_exp();
        let mut ratio = (-step_in_sds * (z + 0.5 * step_in_sds)).quick_exp();
        let decay = (-step_in_sds * step_in_sds).quick_exp();
        weights.clear();
        weights.extend((first..end).map(|_| {
            let current_weight = weight;
            (weight, ratio) = (weight * ratio, ratio * decay);
            current_weight
        }));
        let (blocks, _) =
            self.values[first * self.stride..end * self.stride].as_chunks::<BLOCK_SIZE>();
        for (block_index, sums) in sums.chunks_mut(BLOCK_SIZE).enumerate() {
            let mut block_sums = [0.0; BLOCK_SIZE];
            for (row, weight) in blocks.chunks_exact(self.stride / BLOCK_SIZE).zip(&*weights) {
                for (sum, value) in block_sums.iter_mut().zip(&row[block_index]) {
                    *sum += weight * value;
                }
            }
            sums.iter_mut()
                .zip(block_sums)
                .for_each(|(sum, block_sum)| *sum += block_sum);
        }
    }
}
