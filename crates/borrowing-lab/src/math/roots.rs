//! Bracketed root finding for increasing functions, by Chandrupatla's method.

/// The root of the increasing function `f`, to within `tolerance`. Returns −∞ if the root is below
/// `low`, and +∞ if it is at or above `high`.
///
/// This is Chandrupatla's method (1997): inverse quadratic interpolation where that is safe, else
/// bisection.
pub fn find_root((low, high): (f64, f64), tolerance: f64, f: &mut dyn FnMut(f64) -> f64) -> f64 {
    let (mut a, mut b) = (low, high);
    let (mut fa, mut fb) = (f(a), f(b));
    if fa > 0.0 {
        return f64::NEG_INFINITY;
    }
    if fb <= 0.0 {
        return f64::INFINITY;
    }
    let mut fraction = 0.5;
    for _ in 0..200 {
        let x = a + fraction * (b - a);
        let fx = f(x);
        let (c, fc) = if (fx > 0.0) == (fa > 0.0) {
            (a, fa)
        } else {
            (std::mem::replace(&mut b, a), std::mem::replace(&mut fb, fa))
        };
        (a, fa) = (x, fx);
        let margin = (0.5 * tolerance + f64::EPSILON * a.abs()) / (b - a).abs();
        if margin >= 0.5 || fa == 0.0 {
            break;
        }
        let (xi, ratio) = ((a - b) / (c - b), (fa - fb) / (fc - fb));
        fraction = if ratio * ratio < xi && (1.0 - ratio).powi(2) < 1.0 - xi {
            fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        } else {
            0.5
        };
        fraction = fraction.max(margin).min(1.0 - margin);
    }
    if fa.abs() < fb.abs() { a } else { b }
}

/// As [`find_root`], for a root that rounding may have put just outside the bracket.
pub fn find_root_clamped(
    bracket: (f64, f64),
    tolerance: f64,
    f: &mut dyn FnMut(f64) -> f64,
) -> f64 {
    find_root(bracket, tolerance, f)
        .max(bracket.0)
        .min(bracket.1)
}
