//! Priors for an SD or a precision, and their posteriors by the adaptive trapezoid rule after a
//! double-exponential change of variable.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2};

use statrs::consts::LN_SQRT_2PI;
use statrs::function::gamma::ln_gamma;

use crate::error::{Result, require, require_non_negative, require_positive};
use crate::math::gauss_kronrod::{integrate, integrate_gauss_7};
use crate::math::roots::find_root_clamped;
use crate::math::trapezoid::{LogIntegrand, Node, Quadrature, integrate_adaptively};
use crate::math::{Interval, Level, Precision, QuadratureOptions, Tail, probit};
use serde::{Deserialize, Serialize};

/// A prior for a positive scale. The first four are for an SD, the last two for a precision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ScalePrior {
    /// Known, and possibly zero.
    Fixed(f64),
    /// A half-normal distribution with this scale.
    HalfNormal(f64),
    /// A half-Cauchy distribution with this scale.
    HalfCauchy(f64),
    /// Uniform from zero to this bound.
    Uniform(f64),
    /// A gamma distribution.
    Gamma {
        /// The shape parameter.
        shape: f64,
        /// The rate parameter.
        rate: f64,
    },
    /// Uniform between two values.
    Slab {
        /// The lower bound, which may be zero.
        low: f64,
        /// The upper bound.
        high: f64,
    },
}

impl ScalePrior {
    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::Fixed(size) => require_non_negative("a fixed SD", size),
            Self::HalfNormal(size) | Self::HalfCauchy(size) | Self::Uniform(size) => {
                require_positive("a prior's scale", size)
            }
            Self::Gamma { shape, rate } => require_positive("a gamma's shape", shape)
                .and(require_positive("a gamma's rate", rate)),
            Self::Slab { low, high } => require_positive("a slab's upper end", high).and(require(
                "a slab's lower end",
                low,
                "from 0 to under its upper",
                (0.0..high).contains(&low),
            )),
        }
        .map(drop)
    }

    /// Converts `scale`, an SD or a precision, to an SD.
    pub(super) fn as_sd(self, scale: f64) -> f64 {
        if self.is_for_precision() {
            1.0 / scale.sqrt()
        } else {
            scale
        }
    }
    /// The scale of a prior for an SD, or a typical value of a precision.
    pub fn size(self) -> f64 {
        match self {
            Self::Fixed(size)
            | Self::HalfNormal(size)
            | Self::HalfCauchy(size)
            | Self::Uniform(size) => size,
            Self::Gamma { shape, rate } => shape.max(1.0) / rate,
            Self::Slab { high, .. } => high,
        }
    }

    /// The prior of `factor` times the scale.
    pub fn with_scale_factor(self, factor: f64) -> Self {
        match self {
            Self::Fixed(size) => Self::Fixed(size * factor),
            Self::HalfNormal(size) => Self::HalfNormal(size * factor),
            Self::HalfCauchy(size) => Self::HalfCauchy(size * factor),
            Self::Uniform(size) => Self::Uniform(size * factor),
            Self::Gamma { shape, rate } => Self::Gamma {
                shape,
                rate: rate / factor,
            },
            Self::Slab { low, high } => Self::Slab {
                low: low * factor,
                high: high * factor,
            },
        }
    }

    /// A quantile of a prior for an SD.
    pub fn sd_quantile(self, probability: f64) -> f64 {
        self.size()
            * match self {
                Self::HalfNormal(_) => probit(0.5 + 0.5 * probability),
                Self::HalfCauchy(_) => (FRAC_PI_2 * probability).tan(),
                Self::Uniform(_) => probability,
                _ => 1.0,
            }
    }

    /// The density; zero for a fixed value.
    pub fn density(self, x: f64) -> f64 {
        let (low, high) = self.bounds().unwrap_or((0.0, f64::INFINITY));
        if (low..=high).contains(&x) {
            self.ln_density(x).exp()
        } else {
            0.0
        }
    }

    /// Which moments a normal has when its SD, or its precision, has this prior.
    pub fn tail(self) -> Tail {
        match self {
            Self::HalfCauchy(_) => Tail::NoMean,
            Self::Gamma { shape, .. } if shape <= 0.5 => Tail::NoMean,
            Self::Gamma { shape, .. } if shape <= 1.0 => Tail::InfiniteVariance,
            Self::Slab { low: 0.0, .. } => Tail::InfiniteVariance,
            _ => Tail::Light,
        }
    }

    /// Whether the scale is known.
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed(_))
    }

    pub(super) fn is_for_precision(self) -> bool {
        matches!(self, Self::Gamma { .. } | Self::Slab { .. })
    }

    fn bounds(self) -> Option<(f64, f64)> {
        match self {
            Self::Uniform(high) => Some((0.0, high)),
            Self::Slab { low, high } => Some((low, high)),
            _ => None,
        }
    }

    pub(super) fn ln_density(self, x: f64) -> f64 {
        self.ln_constant() + self.ln_kernel(x, x.ln())
    }

    fn ln_constant(self) -> f64 {
        match self {
            Self::Fixed(_) => f64::NEG_INFINITY,
            Self::HalfNormal(size) => LN_2 - LN_SQRT_2PI - size.ln(),
            Self::HalfCauchy(size) => (FRAC_2_PI / size).ln(),
            Self::Uniform(high) => -high.ln(),
            Self::Gamma { shape, rate } => shape * rate.ln() - ln_gamma(shape),
            Self::Slab { low, high } => -(high - low).ln(),
        }
    }

    fn ln_kernel(self, x: f64, ln_x: f64) -> f64 {
        match self {
            Self::HalfNormal(size) => -0.5 * (x / size).powi(2),
            Self::HalfCauchy(size) => -(x / size).powi(2).ln_1p(),
            Self::Gamma { shape, rate } => (shape - 1.0) * ln_x - rate * x,
            _ => 0.0,
        }
    }

    /// The posterior under `likelihood`, a function of the scale. `sds` are the smallest and the
    /// largest SD at which the likelihood, or anything to be averaged over the posterior, still
    /// changes shape.
    pub(super) fn compute_posterior(
        self,
        sds: (f64, f64),
        precision: Precision,
        likelihood: &mut dyn FnMut(f64) -> LogIntegrand,
    ) -> Result<ScalePosterior> {
        let coordinate = Coordinate::new(self, sds);
        if let Self::Fixed(position) = self {
            let node = Node {
                position,
                weight: 1.0,
                call_index: 0,
            };
            let grid = Quadrature {
                nodes: Vec::new(),
                step: 0.0,
                ln_integral: likelihood(position).ln_density,
            };
            return Ok(ScalePosterior {
                nodes: vec![node],
                coordinate,
                grid,
            });
        }
        let mut scales = Vec::with_capacity(64);
        // Under conflict a slab's posterior is skewed against its lower bound, where the grid's test
        // of curvature underestimates the error.
        let is_skewed = matches!(self, Self::Slab { .. }) && precision == Precision::EXACT;
        let max_step = precision.0.max_step * if is_skewed { 0.5 } else { 1.0 };
        // Repeated halving of this initial step reaches `max_step` exactly.
        let initial_step = max_step * (0.59 / max_step).log2().ceil().exp2();
        let options = QuadratureOptions {
            max_step,
            ..precision.0
        };
        let grid =
            integrate_adaptively(initial_step, coordinate.required_range, options, &mut |u| {
                let (scale, ln_prior) = coordinate.at(u);
                scales.push(scale);
                let log_integrand = likelihood(scale);
                Ok(LogIntegrand {
                    ln_density: log_integrand.ln_density + ln_prior,
                    ..log_integrand
                })
            })?;
        let nodes = grid.nodes.iter().filter(|node| node.weight > 0.0);
        let nodes = nodes
            .map(|&node| Node {
                position: scales[node.call_index],
                ..node
            })
            .collect();
        Ok(ScalePosterior {
            nodes,
            coordinate,
            grid,
        })
    }
}

/// A change of variable from the scale to u on the real line. It is logarithmic where the integrand
/// varies, and double-exponential towards zero or a bound, so that few nodes cover those regions.
#[derive(Clone, Debug)]
struct Coordinate {
    prior: ScalePrior,
    ln_constant: f64,
    /// 1 for an SD, 2 for a precision.
    power: f64,
    /// The double-exponential compression applies below this u.
    compression_start: f64,
    required_range: (f64, f64),
}

impl Coordinate {
    fn new(prior: ScalePrior, (min_sd, max_sd): (f64, f64)) -> Self {
        let size = prior.size();
        let (power, smallest, largest) = if prior.is_for_precision() {
            (2.0, (0.25 / (max_sd * max_sd)).min(0.1 * size), size)
        } else {
            (1.0, (0.7 * min_sd).min(0.25 * size), size.max(max_sd))
        };
        let (compression_start, range_end) = match prior.bounds() {
            Some((low, high)) => ((smallest.max(low) / high).ln().min(-2.0) / power, 1.0),
            None => (smallest.ln() / power, largest.ln() / power),
        };
        Self {
            prior,
            ln_constant: prior.ln_constant(),
            power,
            compression_start,
            required_range: (compression_start, range_end),
        }
    }

    /// The scale at `u`, and the prior's log density in u.
    fn at(&self, u: f64) -> (f64, f64) {
        let compression = (self.compression_start - u).exp();
        if let Some((low, high)) = self.prior.bounds() {
            let upper_compression = (u - 1.0).exp();
            let v = self.power * (u - compression + upper_compression);
            let exp_neg_abs_v = (-v.abs()).exp();
            let fraction = if v < 0.0 { exp_neg_abs_v } else { 1.0 } / (1.0 + exp_neg_abs_v);
            let slope = self.power * (1.0 + compression + upper_compression)
                / (1.0 + exp_neg_abs_v).powi(2);
            return (
                (low + (high - low) * fraction).max(1e-90),
                slope.ln() - v.abs(),
            );
        }
        let ln_x = self.power * (u - compression);
        // A vague gamma prior has most of its mass below the smallest float, where the likelihood
        // is constant.
        let x = ln_x.clamp(-200.0, 200.0).exp();
        (
            x,
            self.ln_constant
                + self.prior.ln_kernel(x, ln_x)
                + ln_x
                + (self.power * (1.0 + compression)).ln(),
        )
    }
}

/// The posterior of a scale. Its methods must be given the log likelihood it was computed from.
#[derive(Clone, Debug)]
pub struct ScalePosterior {
    /// Values of the scale, with their probabilities.
    pub nodes: Vec<Node>,
    coordinate: Coordinate,
    grid: Quadrature,
}

impl ScalePosterior {
    /// The log marginal likelihood.
    pub fn ln_evidence(&self) -> f64 {
        self.grid.ln_integral
    }

    pub fn mean(&self) -> f64 {
        self.nodes
            .iter()
            .map(|node| node.weight * node.position)
            .sum()
    }

    /// The density at `x`; zero for a fixed value.
    pub fn density(&self, x: f64, ln_likelihood: &dyn Fn(f64) -> f64) -> f64 {
        let ln_density =
            self.coordinate.prior.density(x).ln() + ln_likelihood(x) - self.grid.ln_integral;
        ln_density.min(600.0).exp()
    }

    fn evaluate_density(&self, u: f64, ln_likelihood: &mut dyn FnMut(f64) -> f64) -> f64 {
        let (scale, ln_prior) = self.coordinate.at(u);
        (ln_prior + ln_likelihood(scale) - self.grid.ln_integral)
            .clamp(-600.0, 600.0)
            .exp()
    }

    pub fn interval(&self, level: Level, ln_likelihood: &dyn Fn(f64) -> f64) -> Interval {
        if let ScalePrior::Fixed(value) = self.coordinate.prior {
            return Interval::of(level, &|_| value);
        }
        let mass = |from: f64, to: f64| {
            integrate_gauss_7(from, to, &mut |u| {
                self.evaluate_density(u, &mut |scale| ln_likelihood(scale))
            })
        };
        let cells: Vec<_> = self
            .grid
            .list_cells(3)
            .into_iter()
            .map(|(from, to)| (from, to, mass(from, to)))
            .collect();
        let total: f64 = cells.iter().map(|cell| cell.2).sum();
        Interval::of(level, &|probability| {
            let mut remaining_mass = probability * total;
            let mut index = 0;
            while index + 1 < cells.len() && remaining_mass > cells[index].2 {
                remaining_mass -= cells[index].2;
                index += 1;
            }
            let (from, to, cell_mass) = cells[index];
            let mut residual = |u: f64| if u == from { 0.0 } else if u == to { cell_mass } else { mass(from, u) } - remaining_mass;
            self.coordinate
                .at(find_root_clamped(
                    (from, to),
                    1e-8 * (to - from),
                    &mut residual,
                ))
                .0
        })
    }

    /// The posterior mean of a function that the nodes may not resolve. `evaluate` returns the log
    /// likelihood and the function's value at a scale.
    pub fn integrate_adaptively(&self, evaluate: &mut dyn FnMut(f64) -> (f64, f64)) -> Result<f64> {
        if let ScalePrior::Fixed(value) = self.coordinate.prior {
            return Ok(evaluate(value).1);
        }
        let mut integrand = |u: f64| {
            let mut value = 0.0;
            let density = self.evaluate_density(u, &mut |scale| {
                let evaluation = evaluate(scale);
                value = evaluation.1;
                evaluation.0
            });
            density * value
        };
        self.grid
            .list_cells(6)
            .into_iter()
            .map(|(from, to)| integrate(&[from, to], 2e-9, &mut integrand))
            .sum()
    }
}
