//! What the parameter table shows of one fitted parameter.

use serde::{Deserialize, Serialize};

use super::Quantity;
use crate::chart::Point;
use crate::intern::{self, StaticStr};
use crate::math::{Distribution, Interval, Level, Normal};
use crate::text::format_significant;

/// A parameter is weakly informed if its posterior SD exceeds this fraction of its prior SD.
const WEAKLY_INFORMED_SD_RATIO: f64 = 0.8;
const CURVE_SEGMENT_COUNT: i32 = 40;
/// Each curve extends this many of its own SDs from its mean.
const CURVE_RADIUS_SDS: f64 = 3.2;

/// The prior and the posterior of an uncertain parameter's population value, on the scale on which its
/// prior is normal.
#[derive(Clone, Serialize, Deserialize)]
pub struct ParameterPosterior {
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub name: StaticStr,
    pub prior: Normal,
    pub interval: Interval,
    pub sd: f64,
    pub density_curve: Vec<Point>,
    /// If that scale is logarithmic, the value whose log is 0.
    pub log_unit: Option<f64>,
}

pub fn sample_density_curve(distribution: &dyn Distribution) -> Vec<Point> {
    let (mean, radius) = (distribution.mean(), CURVE_RADIUS_SDS * distribution.sd());
    (0..=CURVE_SEGMENT_COUNT)
        .map(|index| {
            mean + radius * f64::from(2 * index - CURVE_SEGMENT_COUNT)
                / f64::from(CURVE_SEGMENT_COUNT)
        })
        .map(|x| (x, distribution.density(x)))
        .collect()
}

impl ParameterPosterior {
    pub fn new(
        name: &'static str,
        prior: Normal,
        posterior: &dyn Distribution,
        log_unit: Option<f64>,
        level: Level,
    ) -> Self {
        Self {
            name,
            prior,
            interval: posterior.interval(level),
            sd: posterior.sd(),
            density_curve: sample_density_curve(posterior),
            log_unit,
        }
    }

    fn to_natural(&self, value: f64) -> f64 {
        self.log_unit.map_or(value, |unit| unit * value.exp())
    }

    /// The median and the interval on the natural scale.
    pub fn describe_posterior(&self) -> String {
        let interval = self.interval.map(|value| self.to_natural(value));
        let [median, lower, upper] = [interval.median, interval.lower, interval.upper]
            .map(|value| Quantity::sampled(value, interval).format());
        format!("{median} ({lower} to {upper})")
    }

    pub fn describe_prior(&self) -> String {
        let [median, sd] = [self.to_natural(self.prior.mean), self.prior.sd]
            .map(|value| format_significant(value, 4));
        match self.log_unit {
            Some(_) => format!("Log-normal, with median {median} and log SD {sd}"),
            None => format!("Normal, with mean {median} and SD {sd}"),
        }
    }

    pub fn is_weakly_informed(&self) -> bool {
        self.sd > WEAKLY_INFORMED_SD_RATIO * self.prior.sd
    }
}
