//! The trapezoidal rule on the whole real line, with a random shift.
//!
//! For a smooth integrand the error falls exponentially as the step shrinks (Trefethen and Weideman
//! 2014, *SIAM Review* 56:385). A uniform random shift makes the rule unbiased at any step, and makes
//! the nodes of many integrals fill the line.

/// The step in SDs. For a normal integrand the relative error is 2·exp(−2π²/step²) = 3e-4.
const STEP: f64 = 1.5;
/// A sweep ends at the first node past its peak whose log integrand is this far below the global peak.
const LN_CUTOFF: f64 = 5.5;
/// The step is reduced if it exceeds about 2.1 SDs of the peak, which is this second difference.
const MAX_SECOND_DIFFERENCE: f64 = 4.5;
const MAX_NODES_PER_SIDE: usize = 24;
const MAX_ATTEMPTS: usize = 5;

/// An integrand that records a list of nodes as it is evaluated.
pub(super) trait Integrand {
    /// Records the nodes at `x`, and returns a log integrand there: the largest of their log weights.
    fn evaluate(&mut self, x: f64) -> f64;
    /// The largest log integrand so far, on any line of a grid with several dimensions.
    fn get_global_peak(&self) -> f64;
    fn count_nodes(&self) -> usize;
    fn truncate_nodes(&mut self, count: usize);
}

/// Evaluates `integrand` on an even grid that covers its peak, which is expected near 0 with an SD
/// near 1. `shift` is uniform on (0, 1). Returns the step, and the largest log integrand.
pub(super) fn sweep_grid(integrand: &mut impl Integrand, shift: f64) -> (f64, f64) {
    let first_node = integrand.count_nodes();
    let (mut centre, mut step, mut attempt) = (0.0, STEP, 1);
    loop {
        let origin = centre + (shift - 0.5) * step;
        let mut values = [f64::NEG_INFINITY; 2 * MAX_NODES_PER_SIDE + 3];
        let (origin_index, mut is_covered) = (MAX_NODES_PER_SIDE + 1, true);
        let get_position = |index: usize| origin + (index as f64 - origin_index as f64) * step;
        values[origin_index] = integrand.evaluate(origin);
        let mut peak_index = origin_index;
        for direction in [1, -1] {
            let mut indices = (1..=MAX_NODES_PER_SIDE as isize)
                .map(|distance| origin_index.wrapping_add_signed(direction * distance));
            is_covered &= indices.any(|index| {
                values[index] = integrand.evaluate(get_position(index));
                if values[index] > values[peak_index] {
                    peak_index = index;
                }
                index != peak_index && values[index] <= integrand.get_global_peak() - LN_CUTOFF
            });
        }
        let [left, peak, right] = [peak_index - 1, peak_index, peak_index + 1].map(|i| values[i]);
        // One steep side is a shoulder and not a narrow peak, so each side's fall is capped.
        let falls = [left, right].map(|value| (peak - value).min(50.0));
        let second_difference = falls[0] + falls[1];
        // A peak between two nodes is at most an eighth of the second difference above them.
        let is_negligible =
            peak + second_difference / 8.0 <= integrand.get_global_peak() - LN_CUTOFF;
        let is_resolved = second_difference <= MAX_SECOND_DIFFERENCE || is_negligible;
        if (is_covered && is_resolved) || attempt == MAX_ATTEMPTS || !peak.is_finite() {
            return (step, peak);
        }
        centre = get_position(peak_index);
        if is_covered {
            centre += 0.5 * step * (falls[0] - falls[1]) / second_difference;
            step *= STEP / second_difference.sqrt();
        } else {
            step *= 3.0;
        }
        integrand.truncate_nodes(first_node);
        attempt += 1;
    }
}
