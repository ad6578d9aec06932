//! The scale on which a parameter θ is shown.

use std::sync::Arc;

use super::Quantity;
use crate::Result;
use crate::chart::Span;
use crate::math::{Distribution, Marginal, Normal, Tail, logistic, logit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Plain,
    /// θ is the log odds of a percentage.
    LogOdds,
    /// θ is the log of a rate.
    Rate,
    /// θ is the log of a multiple of this clearance, which is drawn on a log axis.
    LogMultiple(f64),
}

impl Scale {
    pub fn to_natural(self, theta: f64) -> f64 {
        match self {
            Self::Plain => theta,
            Self::LogOdds => logistic(theta),
            Self::Rate => theta.min(200.0).exp(),
            Self::LogMultiple(unit) => unit * theta.clamp(-200.0, 200.0).exp(),
        }
    }

    /// The inverse of [`Self::to_natural`]. It is infinite at and beyond the scale's bounds.
    pub fn to_theta(self, natural: f64) -> f64 {
        match self {
            Self::Plain => natural,
            Self::LogOdds => logit(natural.clamp(0.0, 1.0)),
            Self::Rate => natural.max(0.0).ln(),
            Self::LogMultiple(unit) => (natural.max(0.0) / unit).ln(),
        }
    }

    /// The derivative of [`Self::to_natural`] with respect to θ, at the value `natural`.
    fn compute_jacobian(self, natural: f64) -> f64 {
        match self {
            Self::Plain => 1.0,
            Self::LogOdds => natural * (1.0 - natural),
            Self::Rate | Self::LogMultiple(_) => natural,
        }
    }

    /// The delta-method approximation on the natural scale of a normal in θ. On a transformed
    /// scale, the SD of θ is capped at 1.
    pub fn transform_normal(self, normal: Normal) -> Normal {
        let centre = self.to_natural(normal.mean);
        Normal::new(
            centre,
            normal.sd.min(if self == Self::Plain {
                f64::INFINITY
            } else {
                1.0
            }) * self.compute_jacobian(centre),
        )
    }

    /// The natural-scale point estimate of a distribution of θ, if it exists. A rate's mean may be
    /// infinite, so its median is used.
    pub fn compute_centre(self, theta: &dyn Distribution) -> Result<Option<f64>> {
        Ok(match self {
            Self::Plain => (theta.tail() != Tail::NoMean).then(|| theta.mean()),
            Self::LogOdds => Some(theta.expect(&logistic)?),
            Self::Rate | Self::LogMultiple(_) => Some(self.to_natural(theta.quantile(0.5))),
        })
    }

    /// The name of the statistic that [`Self::compute_centre`] returns.
    pub fn get_centre_name(self) -> &'static str {
        if matches!(self, Self::Plain | Self::LogOdds) {
            "mean"
        } else {
            "median"
        }
    }

    /// The quantity for a natural-scale value whose θ is known to within about `unit`.
    pub fn create_quantity(self, natural: f64, unit: f64) -> Quantity {
        match self {
            Self::Plain => Quantity::with_unit(natural, unit),
            Self::LogOdds => Quantity::rate(natural),
            Self::Rate | Self::LogMultiple(_) => Quantity::positive(natural),
        }
    }

    /// A span that contains the natural-scale `values` with `padding`, limited near the scale's
    /// bounds.
    pub fn fit_span(self, values: &[f64], padding: f64) -> Span {
        let unpadded = Span::from_values(values);
        let (Span { low, high, .. }, margin) = (unpadded.padded(padding), 0.02 * unpadded.width());
        match self {
            Self::Plain => Span::new(low, high),
            Self::LogOdds => Span::new(low.max(-margin), high.min(1.0 + margin)),
            Self::Rate => Span::new(low.max(-margin), high),
            Self::LogMultiple(_) => Span::log(unpadded.low, unpadded.high).padded(padding),
        }
    }

    /// The distribution on the natural scale, for drawing.
    pub fn transform_distribution(self, theta: Marginal) -> Marginal {
        if self == Self::Plain {
            theta
        } else {
            Arc::new(TransformedDistribution { scale: self, theta })
        }
    }
}

#[derive(Debug)]
struct TransformedDistribution {
    scale: Scale,
    theta: Marginal,
}

impl Distribution for TransformedDistribution {
    fn density(&self, x: f64) -> f64 {
        let theta = self.scale.to_theta(x);
        if theta.is_finite() {
            self.theta.density(theta) / self.scale.compute_jacobian(x)
        } else {
            0.0
        }
    }

    fn cdf(&self, x: f64) -> f64 {
        self.theta.cdf(self.scale.to_theta(x))
    }

    fn quantile(&self, probability: f64) -> f64 {
        self.scale.to_natural(self.theta.quantile(probability))
    }

    fn mean(&self) -> f64 {
        self.quantile(0.5)
    }

    fn sd(&self) -> f64 {
        f64::INFINITY
    }

    /// Reports no moments, since a rate may have none.
    fn tail(&self) -> Tail {
        Tail::NoMean
    }

    /// Skewness moves the mode from the median towards the scale's nearer bound, so each component
    /// is also listed at ±0.6 SD.
    fn list_normal_components(&self) -> Vec<(f64, Normal)> {
        let split_component = |(weight, component): (f64, Normal)| {
            [0.0, -0.6, 0.6].map(|z| {
                (
                    weight / 3.0,
                    self.scale.transform_normal(Normal::new(
                        component.mean + z * component.sd,
                        component.sd,
                    )),
                )
            })
        };
        self.theta
            .list_normal_components()
            .into_iter()
            .flat_map(split_component)
            .collect()
    }
}
