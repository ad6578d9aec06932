//! Interpolates between two scenes, so that each mark moves visibly to its new position.

use super::Point;
use super::scene::Shape;

pub struct SceneTransition(Vec<[Shape; 2]>);

/// Whether two shapes can be paired. Shapes of the same style are paired in drawing order.
fn has_same_style(a: &Shape, b: &Shape) -> bool {
    // Symbols and straight lines have a fixed vertex count; only that of a curve varies.
    let size = |points: &[Point]| points.len().min(6);
    match (a, b) {
        (
            Shape::Stroke {
                points: p,
                color: a,
                dash: c,
                width: v,
            },
            Shape::Stroke {
                points: q,
                color: b,
                dash: d,
                width: w,
            },
        ) => (size(p), a, c, v) == (size(q), b, d, w),
        (
            Shape::Fill {
                points: p,
                color: a,
                opacity: c,
            },
            Shape::Fill {
                points: q,
                color: b,
                opacity: d,
            },
        ) => (size(p), a, c) == (size(q), b, d),
        (
            Shape::Disc {
                color: a,
                radius: r,
                ..
            },
            Shape::Disc {
                color: b,
                radius: s,
                ..
            },
        ) => (a, r) == (b, s),
        (
            Shape::Text {
                text: s, color: a, ..
            },
            Shape::Text {
                text: t, color: b, ..
            },
        ) => (s, a) == (t, b),
        _ => false,
    }
}

/// `count` points along a path, evenly spaced by arc length.
fn resample_evenly(points: &[Point], count: usize) -> Vec<Point> {
    let mut lengths = vec![0.0];
    points.windows(2).for_each(|segment| {
        lengths.push(
            lengths[lengths.len() - 1]
                + (segment[1].0 - segment[0].0).hypot(segment[1].1 - segment[0].1),
        )
    });
    let point = |step: usize| {
        let arc_length = lengths[lengths.len() - 1] * step as f64 / (count - 1) as f64;
        let upper_index = lengths
            .partition_point(|&length| length < arc_length)
            .clamp(1, points.len() - 1);
        interpolate(
            points[upper_index - 1],
            points[upper_index],
            (arc_length - lengths[upper_index - 1])
                / (lengths[upper_index] - lengths[upper_index - 1]).max(1e-9),
        )
    };
    (0..count).map(point).collect()
}

fn interpolate(from: Point, to: Point, fraction: f64) -> Point {
    (
        from.0 + fraction * (to.0 - from.0),
        from.1 + fraction * (to.1 - from.1),
    )
}

fn list_points(shape: &mut Shape) -> &mut [Point] {
    match shape {
        Shape::Stroke { points, .. } | Shape::Fill { points, .. } => points,
        Shape::Disc { at, .. } | Shape::Text { at, .. } => std::slice::from_mut(at),
    }
}

impl SceneTransition {
    /// An added shape starts at its final position, and a removed shape disappears immediately.
    pub fn new(from: &[Shape], to: &[Shape]) -> Self {
        let mut unmatched: Vec<&Shape> = from.iter().collect();
        let pair = |new: &Shape| {
            let index = unmatched
                .iter()
                .position(|old| *old == new)
                .or_else(|| unmatched.iter().position(|old| has_same_style(old, new)));
            let mut pair = [
                index.map_or(new, |index| unmatched.remove(index)).clone(),
                new.clone(),
            ];
            let is_moving = pair[0] != pair[1];
            for shape in &mut pair {
                if let Shape::Stroke { points, .. } | Shape::Fill { points, .. } = shape
                    && points.len() >= 6
                    && is_moving
                {
                    *points = resample_evenly(points, 120);
                }
            }
            pair
        };
        Self(to.iter().map(pair).collect())
    }

    /// The shapes at `time`, from 0 to 1, with smoothstep easing.
    pub fn interpolate_shapes(&self, time: f64) -> Vec<Shape> {
        let fraction = time * time * (3.0 - 2.0 * time);
        let interpolate_pair = |pair: &[Shape; 2]| {
            let [mut old, mut new] = pair.clone();
            list_points(&mut new)
                .iter_mut()
                .zip(list_points(&mut old))
                .for_each(|(new, old)| *new = interpolate(*old, *new, fraction));
            new
        };
        self.0.iter().map(interpolate_pair).collect()
    }
}
