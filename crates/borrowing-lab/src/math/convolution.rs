//! Gaussian convolution in log space by the trapezoidal rule (Trefethen and Weideman 2014, SIAM
//! Review 56:385), with the same relative accuracy in the far tails as at the mode.
//!
//! If the function's own nodes resolve the integrand, they are summed, and if they nearly do, their
//! step is halved. Otherwise the rule is applied from each local mode, with a step of 1.17 /
//! √curvature.

use std::f64::consts::PI;

use statrs::consts::LN_SQRT_2PI;

use super::log_density_table::LogDensityNodes;
use super::{QuickExp, ln_add};

/// Terms this far below the maximum log term are dropped.
const LOG_TRUNCATION_THRESHOLD: f64 = 13.0;
/// The trapezoidal rule has a relative error of 1e-6 at a step of this many SDs.
const STEP_IN_SDS: f64 = 1.17;
/// The maximum number of nodes examined on each side of the node nearest to `x`.
const MAX_NODES_PER_SIDE: usize = 4096;

/// The log of ∫ exp(`f`)·N(`x`, `sd`²). `nodes` tabulate `f`, and `terms` is a scratch buffer.
pub fn convolve_with_normal(
    nodes: &LogDensityNodes,
    f: impl Fn(f64) -> f64,
    x: f64,
    sd: f64,
    terms: &mut Vec<f64>,
) -> f64 {
    let LogDensityNodes {
        xs,
        ys,
        ln_widths,
        grid,
        top: max_log_value,
        ..
    } = nodes;
    if sd < 1e-8 * grid.scale + 1e-10 * x.abs() || xs.len() < 3 {
        return f(x);
    }
    let precision = 1.0 / (sd * sd);
    let kernel = |point: f64| -0.5 * precision * (point - x) * (point - x);
    let term = |node: usize| ys[node] + ln_widths[node] + kernel(xs[node]);
    let nearest = xs.partition_point(|&node| node < x).clamp(1, xs.len() - 2);
    let mut max_term = term(nearest);
    let mut scan = |nodes: &mut dyn Iterator<Item = usize>| {
        let mut end = nearest;
        for node in nodes.take(MAX_NODES_PER_SIDE) {
            (end, max_term) = (node, max_term.max(term(node)));
            if max_log_value + ln_widths[node] + kernel(xs[node])
                < max_term - LOG_TRUNCATION_THRESHOLD
            {
                break;
            }
        }
        end
    };
    // Towards the centre first, where the larger terms are.
    let (low, high) = if x > grid.centre {
        (
            scan(&mut (0..nearest).rev()),
            scan(&mut (nearest + 1..xs.len())),
        )
    } else {
        let high = scan(&mut (nearest + 1..xs.len()));
        (scan(&mut (0..nearest).rev()), high)
    };
    terms.clear();
    terms.extend((low..=high).map(|node| term(node) - max_term));
    let is_resolved = |window: &[f64]| {
        window[1] < -LOG_TRUNCATION_THRESHOLD
            || (2.0 * window[1] - window[0] - window[2]) * (window[1] + 12.5) < 2.0 * PI * PI
    };
    let ln_norm = -sd.ln() - LN_SQRT_2PI;
    if terms[0].max(terms[terms.len() - 1]) < 0.0 && terms.windows(3).all(is_resolved) {
        return max_term
            + ln_norm
            + terms
                .iter()
                .filter(|&&term| term > -LOG_TRUNCATION_THRESHOLD)
                .map(|term| term.quick_exp())
                .sum::<f64>()
                .ln();
    }

    let is_significant = |term: &f64| *term > -LOG_TRUNCATION_THRESHOLD;
    if let Some((first, last)) = terms
        .iter()
        .position(is_significant)
        .zip(terms.iter().rposition(is_significant))
        && last - first >= 5
        && (terms[first..=last].windows(3))
            .all(|window| window[1] < -3.0 || 2.0 * window[1] - window[0] - window[2] < 12.0)
    {
        let coarse_sum = terms[first..=last]
            .iter()
            .map(|term| term.quick_exp())
            .sum();
        let cells = (nodes.first + (low + first) as i64 - 1, last - first + 2);
        return max_term
            + ln_norm
            + integrate_by_step_halving(
                nodes,
                &|point| f(point) + kernel(point) - max_term,
                cells,
                coarse_sum,
            )
            .ln();
    }

    let (mut total, mut integrated_to) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    for index in 0..terms.len() {
        let is_higher = |other: Option<&f64>| other.is_some_and(|&other| other > terms[index]);
        if is_higher(terms.get(index.wrapping_sub(1)))
            || is_higher(terms.get(index + 1))
            || xs[low + index] <= integrated_to
        {
            continue;
        }
        // The mode of the kernel times the quadratic interpolant of `f` through three nodes.
        let node = (low + index).clamp(1, xs.len() - 2);
        let [left_slope, right_slope] =
            [node, node + 1].map(|node| (ys[node] - ys[node - 1]) / (xs[node] - xs[node - 1]));
        let curvature = (2.0 * (left_slope - right_slope) / (xs[node + 1] - xs[node - 1]))
            .max(-0.5 * precision);
        let slope = left_slope - 0.5 * curvature * (xs[node] - xs[node - 1]);
        let mode = xs[node] + (slope + precision * (x - xs[node])) / (curvature + precision);
        let mode = mode.max(xs[node - 1]).min(xs[node + 1]);
        if mode > integrated_to {
            let (ln_integral, end) = integrate_around_mode(
                nodes,
                &|point| f(point) + kernel(point),
                mode,
                (curvature + precision).sqrt().recip(),
            );
            (total, integrated_to) = (ln_add(total, ln_integral), end.max(xs[low + index]));
        }
    }
    total + ln_norm
}

/// The integral of exp(`g`) over `count` grid cells from index `first`, by step halving. `sum` is
/// the trapezoidal estimate from the cells' endpoints.
fn integrate_by_step_halving(
    nodes: &LogDensityNodes,
    g: &impl Fn(f64) -> f64,
    (first, count): (i64, usize),
    mut sum: f64,
) -> f64 {
    let grid = nodes.grid;
    for halvings in 0..6 {
        let step = grid.step / f64::from(1 << halvings);
        let (ratio, mut exp_coordinate, mut midpoint_sum) = (
            step.quick_exp(),
            (first as f64 * grid.step + 0.5 * step).quick_exp(),
            0.0,
        );
        for _ in 0..count << halvings {
            let (x, width) = grid.get_node_from_exponential(exp_coordinate);
            (midpoint_sum, exp_coordinate) = (
                midpoint_sum + g(x).min(600.0).quick_exp() * width * step,
                exp_coordinate * ratio,
            );
        }
        let has_converged = (midpoint_sum - sum).abs() < 4e-3 * sum;
        sum = 0.5 * (sum + midpoint_sum);
        if has_converged {
            break;
        }
    }
    sum
}

/// The log of the integral of exp(`g`) around the local mode near `mode`, and the upper limit of
/// integration.
fn integrate_around_mode(
    nodes: &LogDensityNodes,
    g: &impl Fn(f64) -> f64,
    mut mode: f64,
    mut sd: f64,
) -> (f64, f64) {
    let grid = nodes.grid;
    let max_step = 0.7 * grid.step;
    let probe = |exp_coordinate: f64| {
        let (x, width) = grid.get_node_from_exponential(exp_coordinate);
        (g(x), width)
    };
    for remaining_attempts in (0..60).rev() {
        let exp_coordinate = grid.compute_exponential(mode);
        let (middle, width) = probe(exp_coordinate);
        let step = (STEP_IN_SDS * sd / width).min(max_step);
        let ratio = step.quick_exp();
        let sides = [1.0 / ratio, ratio].map(|ratio| (ratio, probe(exp_coordinate * ratio)));
        let [left, right] = sides.map(|side| side.1.0);
        let curvature = 2.0 * middle - left - right;
        let offset = (0.5 * (right - left) / curvature.max(0.05)).clamp(-1e4, 1e4);
        let is_step_suitable =
            curvature < 1.7 && offset.abs() < 3.0 && (curvature > 0.3 || step == max_step);
        if !is_step_suitable
            && remaining_attempts > 0
            && curvature.is_finite()
            && middle.abs() < 1e12
        {
            // Where the log integrand is nearly linear, the Newton step would overshoot.
            mode += if curvature > 0.3 {
                offset
            } else {
                offset.clamp(-3.0, 3.0)
            } * step
                * width;
            sd = step * width / curvature.max(0.05).sqrt();
            continue;
        }
        let max_log_value = middle.max(left).max(right);
        if max_log_value == f64::NEG_INFINITY {
            break;
        }
        let (mut sum, mut end) = ((middle - max_log_value).quick_exp() * width, mode);
        for (ratio, mut next) in sides {
            let mut exp_coordinate = exp_coordinate * ratio;
            for _ in 0..500 {
                sum += (next.0 - max_log_value).min(600.0).quick_exp() * next.1;
                // The terms of a Gaussian decay at an increasing rate, so the sum can stop at the
                // first that is nearly negligible.
                if next.0 < max_log_value - LOG_TRUNCATION_THRESHOLD + 3.0 || next.0.is_nan() {
                    break;
                }
                exp_coordinate *= ratio;
                next = probe(exp_coordinate);
            }
            end = grid.get_node_from_exponential(exp_coordinate).0;
        }
        return (max_log_value + (sum * step).ln(), end);
    }
    (f64::NEG_INFINITY, mode)
}

#[cfg(test)]
mod tests {
    use super::convolve_with_normal;
    use crate::math::uniform_convolution::{Support, UniformGridConvolution};
    use crate::math::{Distribution, Normal, SeededRng};
    use crate::model::kinetics::{Dose, Kinetics, Sample, Subject};
    use crate::model::likelihood::tabulate_likelihood;
    use crate::model::{Events, Likelihood, Responders};
    use std::sync::Arc;

    #[test]
    fn it_matches_a_fine_sum_for_every_likelihood() {
        let mut rng = SeededRng::new(1, 0);
        let mut failures = Vec::new();
        for case in 0..3000 {
            let (size, proportion) = (
                10f64.powf(3.0 * rng.uniform()),
                (1.4 * rng.uniform() - 0.2).clamp(0.0, 1.0),
            );
            let drug = Kinetics {
                clearance: 10.0,
                volume: 40.0,
                omega_v: 0.0,
                sigma: 0.05 + 0.4 * rng.uniform(),
                ka: None,
                exponent: 0.75,
            };
            let time = size.cbrt() - 0.9;
            let data: Arc<dyn Likelihood> = match case % 3 {
                0 => Arc::new(Responders::new((proportion * size) as u32, size as u32)),
                1 => Arc::new(Events::new((proportion * size) as u32, size)),
                _ => {
                    let concentration = 2.5
                        * (drug.sigma * rng.normal() - 0.25 * (proportion - 0.5).exp() * time)
                            .exp();
                    let subject = Subject::new(
                        &[Dose::bolus(0.0, 100.0)],
                        &[Sample::new(time, concentration)],
                        1.0,
                    );
                    drug.likelihood(&subject.unwrap()).unwrap()
                }
            };
            let sd = 10f64.powf(3.0 * rng.uniform() - 1.7);
            let kernel = Normal::new(
                data.approximate_as_normal().mean
                    + 2.0 * sd.hypot(data.approximate_as_normal().sd) * rng.normal(),
                sd,
            );
            let step = 0.3 * sd.min(data.approximate_as_normal().sd).min(0.3);
            let radius = (14.0 * sd / step) as i32;
            let positions = (-radius..=radius).map(|index| kernel.mean + f64::from(index) * step);
            let exact = positions
                .map(|theta| step * kernel.density(theta) * data.ln_at(theta).exp())
                .sum::<f64>()
                .ln();
            let (nodes, f) = (tabulate_likelihood(&*data), |theta| data.ln_at(theta));
            let actual = if case % 2 == 0 {
                convolve_with_normal(&nodes, f, kernel.mean, sd, &mut Vec::new())
            } else {
                UniformGridConvolution::new(&nodes, Support::from_nodes(&nodes), sd).evaluate(
                    &nodes,
                    f,
                    kernel.mean,
                )
            };
            if exact.is_nan() || actual.is_nan() || exact > -12.0 && (actual - exact).abs() > 3e-5 {
                failures.push(format!(
                    "{:.1e} of {exact:.1}: {data:.3?} {kernel:.3?}",
                    actual - exact
                ));
            }
        }
        assert!(
            failures.is_empty(),
            "{} {}",
            failures.len(),
            failures.join("\n")
        );
    }
}
