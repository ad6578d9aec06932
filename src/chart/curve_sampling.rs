//! Samples a function adaptively, with the fewest points that render as a smooth curve.

use super::{Point, Span};
use crate::Result;
use crate::math::sorted;

/// The allowed interpolation error, as a fraction of the plot's height: about a sixth of a pixel.
pub const CURVE_TOLERANCE: f64 = 5e-4;

/// Samples several curves that share one expensive evaluation of `f`.
///
/// `landmarks` are x values that a uniform grid could miss, such as a narrow peak. `tolerances` are
/// absolute; a tolerance of zero is derived from the curve's range.
pub fn sample_curves(
    span: Span,
    landmarks: &[f64],
    tolerances: &[f64],
    f: &mut dyn FnMut(f64, &mut [f64]),
) -> Vec<Vec<Point>> {
    let curve_count = tolerances.len();
    let mut positions: Vec<f64> = (0..=12).map(|step| f64::from(step) / 12.0).collect();
    positions.extend(
        landmarks
            .iter()
            .filter(|&&x| span.contains(x))
            .map(|&x| span.fraction(x)),
    );
    let mut positions = sorted(&positions);
    positions.dedup_by(|a, b| *a - *b < 1e-7);

    let mut values = Vec::with_capacity(128 * curve_count);
    let mut sample = |position: f64, values: &mut Vec<f64>| {
        let start = values.len();
        values.resize(start + curve_count, 0.0);
        f(span.at(position), &mut values[start..]);
        (position, start)
    };
    let mut pending: Vec<_> = positions
        .iter()
        .rev()
        .map(|&position| sample(position, &mut values))
        .collect();
    let tolerance = |curve: usize| {
        let heights: Vec<f64> = values
            .iter()
            .skip(curve)
            .step_by(curve_count)
            .copied()
            .collect();
        let range = Span::from_values(&heights);
        if tolerances[curve] > 0.0 {
            tolerances[curve]
        } else {
            2.0 * CURVE_TOLERANCE * range.width().max(1e-9 * range.high.abs())
        }
    };
    let tolerances: Vec<f64> = (0..curve_count).map(tolerance).collect();

    let mut accepted = Vec::with_capacity(128);
    accepted.extend(pending.pop());
    while let (Some(&left), Some(&right)) = (accepted.last(), pending.last()) {
        if right.0 - left.0 > 5e-4 && accepted.len() < 600 {
            let middle = sample(0.5 * (left.0 + right.0), &mut values);
            let midpoint_error = |curve: usize| {
                (values[middle.1 + curve]
                    - 0.5 * (values[left.1 + curve] + values[right.1 + curve]))
                    .abs()
            };
            // Adding the midpoint divides the measured interpolation error by four.
            if (0..curve_count).any(|curve| midpoint_error(curve) > 4.0 * tolerances[curve]) {
                pending.push(middle);
                continue;
            }
            accepted.push(middle);
        }
        accepted.extend(pending.pop());
    }
    (0..curve_count)
        .map(|curve| {
            accepted
                .iter()
                .map(|&(position, start)| (span.at(position), values[start + curve]))
                .collect()
        })
        .collect()
}

/// One curve; see [`sample_curves`].
pub fn sample_curve(
    span: Span,
    landmarks: &[f64],
    tolerance: f64,
    f: &dyn Fn(f64) -> f64,
) -> Vec<Point> {
    sample_curves(span, landmarks, &[tolerance], &mut |x, values| {
        values[0] = f(x)
    })
    .remove(0)
}

/// As [`sample_curves`], for a function that can fail.
pub fn try_sample_curves(
    span: Span,
    landmarks: &[f64],
    tolerances: &[f64],
    f: &mut dyn FnMut(f64, &mut [f64]) -> Result<()>,
) -> Result<Vec<Vec<Point>>> {
    let mut status = Ok(());
    let curves = sample_curves(span, landmarks, tolerances, &mut |x, values| {
        status = status.and_then(|()| f(x, values))
    });
    status.map(|()| curves)
}

/// As [`sample_curve`], for a function that can fail.
pub fn try_sample_curve(
    span: Span,
    landmarks: &[f64],
    tolerance: f64,
    f: &dyn Fn(f64) -> Result<f64>,
) -> Result<Vec<Point>> {
    Ok(
        try_sample_curves(span, landmarks, &[tolerance], &mut |x, values| {
            f(x).map(|value| values[0] = value)
        })?
        .remove(0),
    )
}

/// Interpolates a sampled curve linearly at `x`, and extrapolates linearly beyond its ends.
pub fn interpolate_height(curve: &[Point], x: f64) -> f64 {
    let upper_index = curve
        .partition_point(|point| point.0 < x)
        .clamp(1, curve.len() - 1);
    let ((x0, y0), (x1, y1)) = (curve[upper_index - 1], curve[upper_index]);
    if x1 > x0 {
        y0 + (y1 - y0) * (x - x0) / (x1 - x0)
    } else {
        y1
    }
}

/// The y values of all points of `curves`.
pub fn list_heights(curves: &[Vec<Point>]) -> Vec<f64> {
    curves.iter().flatten().map(|point| point.1).collect()
}
