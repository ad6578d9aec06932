//! The [`Distribution`] trait, and the summaries that it provides.

use std::fmt::Debug;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::gauss_kronrod::integrate;
use super::{Mixture, Normal};
use crate::error::{Error, Result, require};

/// Which moments exist. Quadrature nodes cannot determine this, so the model specifies it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tail {
    /// The mean and the variance.
    #[default]
    Light,
    /// The mean alone.
    InfiniteVariance,
    /// Neither.
    NoMean,
}

/// The probability level of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Level(f64);

impl Level {
    /// 95%.
    pub const USUAL: Self = Self(0.95);
    /// From the lower quartile to the upper.
    pub const HALF: Self = Self(0.5);

    /// A level from 0 to 0.99999.
    pub fn new(level: f64) -> Result<Self> {
        require(
            "the level",
            level,
            "between 0 and 0.99999",
            (0.0..=0.99999).contains(&level),
        )
        .map(Self)
    }

    /// As a probability.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The probability in each of the two tails.
    pub fn tail(self) -> f64 {
        0.5 - self.0 / 2.0
    }
}

impl TryFrom<f64> for Level {
    type Error = Error;

    fn try_from(level: f64) -> Result<Self> {
        Self::new(level)
    }
}

/// A median with an equal-tailed interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The 50% quantile.
    pub median: f64,
    /// The lower limit.
    pub lower: f64,
    /// The upper limit.
    pub upper: f64,
}

impl Interval {
    /// The interval of the distribution with this quantile function.
    pub fn of(level: Level, quantile: &dyn Fn(f64) -> f64) -> Self {
        Self {
            median: quantile(0.5),
            lower: quantile(level.tail()),
            upper: quantile(1.0 - level.tail()),
        }
    }

    /// The interval of a monotonically increasing function of the quantity.
    pub fn map(self, transform: impl Fn(f64) -> f64) -> Self {
        Self {
            median: transform(self.median),
            lower: transform(self.lower),
            upper: transform(self.upper),
        }
    }
}

/// The summary statistics of a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// `None` if the mean does not exist.
    pub mean: Option<f64>,
    /// It may be infinite.
    pub sd: f64,
    /// The median and the interval.
    pub interval: Interval,
}

/// A distribution on the real line, which may have point masses.
pub trait Distribution: Debug + Send + Sync {
    /// The density, without any point masses.
    fn density(&self, x: f64) -> f64;

    /// P(X < x).
    fn cdf(&self, x: f64) -> f64;

    /// P(X > x).
    fn sf(&self, x: f64) -> f64 {
        1.0 - self.cdf(x)
    }

    /// The smallest x with P(X ≤ x) ≥ `probability`, which is taken to lie between 0 and 1.
    fn quantile(&self, probability: f64) -> f64;

    /// The mean. Under [`Tail::NoMean`] it is only a measure of location.
    fn mean(&self) -> f64;

    /// The SD, which is infinite unless the tail is [`Tail::Light`].
    fn sd(&self) -> f64;

    /// Which moments exist.
    fn tail(&self) -> Tail {
        Tail::Light
    }

    /// Weighted normals that give the location and scale of the density's modes. An SD of 0 is a
    /// point mass.
    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        vec![(1.0, Normal::new(self.mean(), self.sd()))]
    }

    /// The expectation of `f`, which must be smooth on a scale of 1 near 0 and increasingly smooth
    /// away from 0, as the logistic function is.
    fn expect(&self, f: &dyn Fn(f64) -> f64) -> Result<f64> {
        integrate_expectation(self, f)
    }

    /// The same distribution as a mixture of normals, if it is one.
    fn as_normals(&self) -> Option<&Mixture> {
        None
    }

    /// The median and the equal-tailed interval.
    fn interval(&self, level: Level) -> Interval {
        Interval::of(level, &|probability| self.quantile(probability))
    }

    /// The mean, the SD, the median and the interval.
    fn summary(&self, level: Level) -> Summary {
        Summary {
            mean: (self.tail() != Tail::NoMean).then(|| self.mean()),
            sd: self.sd(),
            interval: self.interval(level),
        }
    }
}

/// Sorted quadrature breakpoints between which each of `components` is smooth, extending at least
/// `radius` from its mean.
pub(crate) fn create_breakpoints(components: &[Normal], radius: f64) -> Vec<f64> {
    let mut breakpoints = Vec::new();
    let mut previous: Option<Normal> = None;
    for &component in components {
        if previous.is_none_or(|last| {
            (last.mean - component.mean).abs() > component.sd || last.sd > component.sd
        }) {
            let widths = (0..200)
                .map(|step| component.sd * 3f64.powi(step))
                .take_while(|&width| 0.0 < width && width < 3.0 * radius);
            breakpoints.extend(
                widths
                    .flat_map(|width| [component.mean - width, component.mean + width])
                    .chain([component.mean]),
            );
            previous = Some(component);
        }
    }
    super::sorted(&breakpoints)
}

pub(super) fn integrate_expectation(
    distribution: &(impl Distribution + ?Sized),
    f: &dyn Fn(f64) -> f64,
) -> Result<f64> {
    let (atoms, continuous): (Vec<_>, Vec<_>) = distribution
        .list_normal_components()
        .into_iter()
        .partition(|component| component.1.sd == 0.0);
    let atom_sum: f64 = atoms
        .iter()
        .map(|(weight, atom)| weight * f(atom.mean))
        .sum();
    let [low, high] = [1e-9, 1.0 - 1e-9].map(|probability| distribution.quantile(probability));
    let components: Vec<Normal> = continuous
        .iter()
        .map(|component| component.1)
        .chain([Normal::new(0.0, 1.0)])
        .collect();
    let inner = create_breakpoints(&components, low.abs() + high.abs())
        .into_iter()
        .filter(|&x| low < x && x < high);
    let breakpoints: Vec<f64> = [low].into_iter().chain(inner).chain([high]).collect();
    let magnitude = f(distribution.quantile(0.9)).abs() + f(distribution.quantile(0.1)).abs();
    Ok(atom_sum
        + integrate(&breakpoints, 1e-7 * magnitude + 1e-300, &mut |x| {
            distribution.density(x) * f(x)
        })?)
}

/// A posterior of any form.
pub type Marginal = Arc<dyn Distribution>;

impl Distribution for Marginal {
    fn density(&self, x: f64) -> f64 {
        (**self).density(x)
    }

    fn cdf(&self, x: f64) -> f64 {
        (**self).cdf(x)
    }

    fn sf(&self, x: f64) -> f64 {
        (**self).sf(x)
    }

    fn quantile(&self, probability: f64) -> f64 {
        (**self).quantile(probability)
    }

    fn mean(&self) -> f64 {
        (**self).mean()
    }

    fn sd(&self) -> f64 {
        (**self).sd()
    }

    fn tail(&self) -> Tail {
        (**self).tail()
    }

    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        (**self).list_normal_components()
    }

    fn expect(&self, f: &dyn Fn(f64) -> f64) -> Result<f64> {
        (**self).expect(f)
    }

    fn as_normals(&self) -> Option<&Mixture> {
        (**self).as_normals()
    }
}
