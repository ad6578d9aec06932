//! Draws probability densities.

use crate::chart::curve_sampling::{CURVE_TOLERANCE, sample_curve};
use crate::chart::{Mark, MarkStyle, Plot, Point, Side, Span};
use crate::math::{Distribution, Normal};

/// Lists the components whose modes curve sampling must include.
fn list_peaks(components: &[(f64, Normal)]) -> Vec<Normal> {
    let continuous = || components.iter().filter(|component| component.1.sd > 0.0);
    if components.len() <= 12 {
        return continuous().map(|component| component.1).collect();
    }
    let max_by_density = continuous().max_by(|a, b| (a.0 / a.1.sd).total_cmp(&(b.0 / b.1.sd)));
    let max_by_weight = continuous().max_by(|a, b| a.0.total_cmp(&b.0));
    max_by_density
        .into_iter()
        .chain(max_by_weight)
        .map(|component| component.1)
        .collect()
}

/// Lists sample positions across `normal`, or only its mean if it is wide enough for a uniform grid
/// over `span` to resolve.
pub fn list_sample_positions(normal: Normal, span: Span) -> Vec<f64> {
    let offsets: &[f64] = if normal.sd < span.width() / 16.0 {
        &[-3.5, -1.8, 0.0, 1.8, 3.5]
    } else {
        &[0.0]
    };
    offsets
        .iter()
        .map(|z| normal.mean + z * normal.sd)
        .collect()
}

/// Approximates the mode, as (position, density).
pub fn find_peak(distribution: &dyn Distribution) -> Point {
    let offsets: &[f64] = if distribution.as_normals().is_some() {
        &[0.0]
    } else {
        &[-0.5, 0.0, 0.5]
    };
    let positions = list_peaks(&distribution.list_normal_components())
        .into_iter()
        .flat_map(|component| {
            offsets
                .iter()
                .map(move |z| component.mean + z * component.sd)
        });
    let points = positions.map(|x| (x, distribution.density(x)));
    points
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or_else(|| (distribution.mean(), 0.0))
}

/// Samples `scale` times the density over the plot's x span.
pub fn sample_density(plot: &Plot, distribution: &dyn Distribution, scale: f64) -> Vec<Point> {
    let (span, y_max) = (plot.x.span, plot.y.span.high);
    let mut visible = distribution.list_normal_components();
    visible.retain(|(weight, component)| scale * weight > 3e-5 * y_max * component.sd);
    let positions: Vec<f64> = list_peaks(&visible)
        .into_iter()
        .flat_map(|component| list_sample_positions(component, span))
        .collect();
    let is_normal = distribution.as_normals().is_some();
    let density = |x: f64| {
        if is_normal {
            visible
                .iter()
                .map(|(weight, normal)| weight * normal.density(x))
                .sum()
        } else {
            distribution.density(x)
        }
    };
    trim_flat_tails(
        sample_curve(span, &positions, CURVE_TOLERANCE * y_max, &|x| {
            (scale * density(x)).min(4.0 * y_max)
        }),
        y_max,
    )
}

/// Removes the leading and trailing points that would only overlap the axis.
pub fn trim_flat_tails(points: Vec<Point>, y_max: f64) -> Vec<Point> {
    let is_above_axis = |point: &Point| point.1 > 2.0 * CURVE_TOLERANCE * y_max;
    match (
        points.iter().position(is_above_axis),
        points.iter().rposition(is_above_axis),
    ) {
        (Some(first), Some(last)) => {
            points[first.saturating_sub(1)..points.len().min(last + 2)].into()
        }
        _ => points,
    }
}

/// Draws a curve, labelled on `side` at about 80% of its maximum.
pub fn draw_labelled_curve(
    plot: &mut Plot,
    style: MarkStyle,
    points: Vec<Point>,
    name: &str,
    side: Side,
) {
    let height = points
        .iter()
        .map(|point| point.1)
        .fold(0.0, f64::max)
        .min(plot.y.span.high);
    let mut high_points = points.iter().filter(|point| point.1 >= 0.8 * height);
    let anchor = if side == Side::Left {
        high_points.next()
    } else {
        high_points.next_back()
    }
    .copied()
    .unwrap_or_default();
    plot.add_labelled_line(style, points, name, anchor, side);
}

/// Lists the point masses, as (probability, position).
pub fn list_point_masses(distribution: &dyn Distribution) -> Vec<Point> {
    distribution
        .list_normal_components()
        .into_iter()
        .filter(|component| component.1.sd == 0.0)
        .map(|(weight, atom)| (weight, atom.mean))
        .collect()
}

/// Draws `scale` times a distribution. A point mass is a spike whose height stands for its
/// probability.
pub fn draw_density(
    plot: &mut Plot,
    style: MarkStyle,
    distribution: &dyn Distribution,
    scale: f64,
    name: &str,
    side: Side,
) {
    let mut name = name;
    if distribution
        .list_normal_components()
        .iter()
        .any(|component| component.1.sd > 0.0)
    {
        let points = sample_density(plot, distribution, scale);
        draw_labelled_curve(plot, style, points, std::mem::take(&mut name), side);
    }
    for (probability, x) in list_point_masses(distribution) {
        let tip = (x, 0.92 * scale * probability * plot.y.span.high);
        plot.add_labelled_line(
            style,
            vec![(x, 0.0), tip],
            std::mem::take(&mut name),
            tip,
            side,
        );
        plot.add(style, Mark::Dot(tip));
    }
}

/// Shades the area under `curve` between `lower` and `upper`.
pub fn shade_interval(plot: &mut Plot, style: MarkStyle, curve: &[Point], lower: f64, upper: f64) {
    let [first, .., last] = curve else { return };
    let clamp_to_curve = |x: f64| x.max(first.0).min(last.0);
    let endpoints = [clamp_to_curve(lower), clamp_to_curve(upper)].map(|x| {
        (
            x,
            crate::chart::curve_sampling::interpolate_height(curve, x),
        )
    });
    let inside = curve
        .iter()
        .copied()
        .filter(|point| lower < point.0 && point.0 < upper);
    plot.add_shading(
        style,
        &[endpoints[0]]
            .into_iter()
            .chain(inside)
            .chain([endpoints[1]])
            .collect::<Vec<_>>(),
        0.0,
    );
}
