//! Contours of a function on a grid, by marching squares.

use contour::ContourBuilder;

use crate::chart::Point;
use crate::math::sorted;

/// The closed contours of `values` at `threshold`, in units of grid steps from the first point. `values`
/// has `size` rows of `size` values.
pub fn trace_contours(values: &[f64], size: usize, threshold: f64) -> Vec<Vec<Point>> {
    let lines = ContourBuilder::new(size, size, true)
        .lines(values, &[threshold])
        .unwrap_or_default();
    let rings = lines.iter().flat_map(|line| line.geometry());
    // The library puts each value at the centre of a unit cell.
    rings
        .map(|ring| {
            ring.coords()
                .map(|point| (point.x - 0.5, point.y - 0.5))
                .collect()
        })
        .collect()
}

/// The mass above which the highest `masses` sum to `probability`.
pub fn find_density_threshold(masses: &[f64], probability: f64) -> f64 {
    let mut remaining_probability = probability;
    let mut descending_masses = sorted(masses).into_iter().rev().filter(|&mass| mass > 0.0);
    let threshold = descending_masses.find(|mass| {
        remaining_probability -= mass;
        remaining_probability <= 0.0
    });
    threshold.unwrap_or(f64::MIN_POSITIVE)
}

/// Smooths the grid once with the binomial kernel (¼, ½, ¼) along each axis.
pub fn smooth_grid(values: &[f64], size: usize) -> Vec<f64> {
    [1, size]
        .into_iter()
        .fold(values.to_vec(), |values, stride| {
            let get_value = |index: usize| values.get(index).copied().unwrap_or(0.0);
            let smooth = |index: usize| match index / stride % size {
                position if position == 0 || position == size - 1 => values[index],
                _ => {
                    0.5 * values[index]
                        + 0.25 * (get_value(index - stride) + get_value(index + stride))
                }
            };
            (0..values.len()).map(smooth).collect()
        })
}
