//! Quadrature over finite intervals: Gauss–Legendre rules for one smooth cell, and the adaptive
//! 15-point Gauss–Kronrod rule (Piessens et al. 1983, *QUADPACK*, routine QK15).

use crate::error::{Error, Result};

/// Nodes and weights on (−1, 1), computed at build time.
const GAUSS_LEGENDRE_4: &[(f64, f64)] = &include!(concat!(env!("OUT_DIR"), "/gauss_legendre_4.rs"));
pub const GAUSS_LEGENDRE_7: &[(f64, f64)] =
    &include!(concat!(env!("OUT_DIR"), "/gauss_legendre_7.rs"));

/// Each non-negative node, its Kronrod weight, and its weight in the embedded 7-point Gauss rule.
const GAUSS_KRONROD_15: [(f64, f64, f64); 8] = [
    (0.991_455_371_120_812_6, 0.022_935_322_010_529_22, 0.0),
    (
        0.949_107_912_342_758_5,
        0.063_092_092_629_978_55,
        0.129_484_966_168_869_7,
    ),
    (0.864_864_423_359_769_1, 0.104_790_010_322_250_18, 0.0),
    (
        0.741_531_185_599_394_4,
        0.140_653_259_715_525_92,
        0.279_705_391_489_276_67,
    ),
    (0.586_087_235_467_691_1, 0.169_004_726_639_267_9, 0.0),
    (
        0.405_845_151_377_397_2,
        0.190_350_578_064_785_4,
        0.381_830_050_505_118_9,
    ),
    (0.207_784_955_007_898_47, 0.204_432_940_075_298_9, 0.0),
    (0.0, 0.209_482_141_084_727_83, 0.417_959_183_673_469_4),
];
/// Rounding noise in the integrand could otherwise cause endless bisection.
const MAX_BISECTIONS: usize = 300;
/// The error that may remain after [`MAX_BISECTIONS`], as a multiple of one cell's tolerance plus a
/// fraction of the integral.
const MAX_RESIDUAL_TOLERANCES: f64 = 1e3;
const MAX_RELATIVE_ERROR: f64 = 1e-6;

fn apply_rule(rule: &[(f64, f64)], from: f64, to: f64, mut f: impl FnMut(f64) -> f64) -> f64 {
    let (centre, radius) = (0.5 * (from + to), 0.5 * (to - from));
    radius
        * rule
            .iter()
            .map(|&(node, weight)| weight * f(centre + radius * node))
            .sum::<f64>()
}

/// The integral over one cell in which `f` is smooth.
pub fn integrate_gauss_7(from: f64, to: f64, f: &mut dyn FnMut(f64) -> f64) -> f64 {
    apply_rule(GAUSS_LEGENDRE_7, from, to, f)
}

/// As [`integrate_gauss_7`], for a cell that is no wider than about one SD.
pub fn integrate_gauss_4(from: f64, to: f64, f: impl FnMut(f64) -> f64) -> f64 {
    apply_rule(GAUSS_LEGENDRE_4, from, to, f)
}

/// Returns the Kronrod estimate, and its distance from the Gauss estimate.
fn apply_gauss_kronrod(from: f64, to: f64, f: &mut dyn FnMut(f64) -> f64) -> (f64, f64) {
    let (centre, radius) = (0.5 * (from + to), 0.5 * (to - from));
    let (mut kronrod_sum, mut gauss_sum) = (0.0, 0.0);
    for (node, kronrod_weight, gauss_weight) in GAUSS_KRONROD_15 {
        let value = if node == 0.0 {
            f(centre)
        } else {
            f(centre - radius * node) + f(centre + radius * node)
        };
        kronrod_sum += kronrod_weight * value;
        gauss_sum += gauss_weight * value;
    }
    (
        radius * kronrod_sum,
        (radius * (kronrod_sum - gauss_sum)).abs(),
    )
}

/// The integral across ascending `breakpoints`. Each cell is bisected until its estimated error is at
/// most `tolerance`.
pub fn integrate(
    breakpoints: &[f64],
    tolerance: f64,
    f: &mut dyn FnMut(f64) -> f64,
) -> Result<f64> {
    let mut cells: std::collections::VecDeque<[f64; 2]> =
        breakpoints.array_windows().copied().collect();
    let (mut total, mut residual_error, mut bisection_count) = (0.0, 0.0, 0);
    while let Some([from, to]) = cells.pop_front() {
        let (integral, error) = apply_gauss_kronrod(from, to, f);
        if error > tolerance && bisection_count < MAX_BISECTIONS {
            bisection_count += 1;
            cells.extend([[from, from.midpoint(to)], [from.midpoint(to), to]]);
        } else {
            total += integral;
            residual_error += if error <= tolerance { 0.0 } else { error };
        }
    }
    if residual_error <= MAX_RESIDUAL_TOLERANCES * tolerance + MAX_RELATIVE_ERROR * total.abs() {
        Ok(total)
    } else {
        Err(Error::NoConvergence("θ"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_kronrod_rule_is_exact_to_degree_22_and_the_gauss_rule_to_degree_13() {
        for degree in 0..=22 {
            let (integral, error) = super::apply_gauss_kronrod(0.0, 1.0, &mut |x| x.powi(degree));
            assert!(
                (integral - 1.0 / f64::from(degree + 1)).abs() < 1e-15,
                "{degree}"
            );
            assert_eq!(error < 1e-15, degree <= 13, "{degree}");
        }
    }
}
