//! Clips lines and polygons to a frame. plotters would clamp them, which draws false plateaus.

use super::Point;
use super::scene::Rect;

/// The signed distance of a point from each of the four edges, positive inside `rect`.
fn compute_insets(rect: Rect, (x, y): Point) -> [f64; 4] {
    [x - rect.left, rect.right - x, y - rect.top, rect.bottom - y]
}

fn interpolate(from: Point, to: Point, fraction: f64) -> Point {
    (
        from.0 + fraction * (to.0 - from.0),
        from.1 + fraction * (to.1 - from.1),
    )
}

/// A visible part of a polyline, and whether it was clipped at its start and at its end.
pub struct ClippedSegment {
    pub points: Vec<Point>,
    pub cut: [bool; 2],
}

pub fn clip_line(points: &[Point], rect: Rect) -> Vec<ClippedSegment> {
    let mut segments: Vec<ClippedSegment> = Vec::new();
    for pair in points.windows(2) {
        let (mut entry_fraction, mut exit_fraction) = (0.0, 1.0);
        for (from, to) in compute_insets(rect, pair[0])
            .into_iter()
            .zip(compute_insets(rect, pair[1]))
        {
            match (from < 0.0, to < 0.0) {
                (true, true) => entry_fraction = 2.0,
                (true, false) => entry_fraction = f64::max(entry_fraction, from / (from - to)),
                (false, true) => exit_fraction = f64::min(exit_fraction, from / (from - to)),
                (false, false) => {}
            }
        }
        if entry_fraction > exit_fraction {
            continue;
        }
        if segments.last().is_none_or(|segment| segment.cut[1]) {
            segments.push(ClippedSegment {
                points: vec![interpolate(pair[0], pair[1], entry_fraction)],
                cut: [entry_fraction > 0.0, false],
            });
        }
        if let Some(segment) = segments.last_mut() {
            segment
                .points
                .push(interpolate(pair[0], pair[1], exit_fraction));
            segment.cut[1] = exit_fraction < 1.0;
        }
    }
    segments
}

pub fn clip_polygon(mut points: Vec<Point>, rect: Rect) -> Vec<Point> {
    for edge in 0..4 {
        if points
            .iter()
            .all(|&point| compute_insets(rect, point)[edge] >= 0.0)
        {
            continue;
        }
        let mut clipped = Vec::with_capacity(points.len() + 2);
        for (index, &to) in points.iter().enumerate() {
            let from = points[(index + points.len() - 1) % points.len()];
            let (from_inset, to_inset) = (
                compute_insets(rect, from)[edge],
                compute_insets(rect, to)[edge],
            );
            if (from_inset < 0.0) != (to_inset < 0.0) {
                clipped.push(interpolate(from, to, from_inset / (from_inset - to_inset)));
            }
            if to_inset >= 0.0 {
                clipped.push(to);
            }
        }
        points = clipped;
    }
    points
}
