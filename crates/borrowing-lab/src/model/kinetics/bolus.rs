//! The closed-form likelihood for one intravenous bolus into a known volume, where the log
//! concentration declines linearly with time.

use crate::error::{Result, require};
use crate::math::{Interval, Level, Normal, QuickExp, probit};
use crate::model::Likelihood;

/// The log likelihood is exactly quadratic in exp(η), so two sufficient statistics summarise any
/// number of samples. In η it is not normal: it has a plateau at low clearance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BolusLikelihood {
    /// The least-squares exp(η), which is not positive when the samples show no decline.
    ratio: f64,
    precision: f64,
}

impl BolusLikelihood {
    /// `declines` holds each sample's predicted (at η = 0) and observed decline in log
    /// concentration, in units of the residual SD.
    pub fn new(declines: impl Iterator<Item = (f64, f64)>) -> Self {
        let (mut cross_product, mut precision) = (0.0, 0.0);
        for (predicted, observed) in declines {
            cross_product += predicted * observed;
            precision += predicted * predicted;
        }
        // Samples at the time of the dose carry no information about clearance.
        Self {
            ratio: if precision > 1e-100 {
                cross_product / precision
            } else {
                0.0
            },
            precision,
        }
    }
}

impl Likelihood for BolusLikelihood {
    fn check(&self) -> Result<()> {
        require(
            "a sample or the dose",
            self.ratio,
            "finite and above 0",
            (self.ratio + self.precision).is_finite(),
        )
        .map(drop)
    }

    fn decays_in_both_tails(&self) -> bool {
        false
    }

    fn approximate_as_normal(&self) -> Normal {
        let standard_error = self.precision.sqrt().recip().min(1e20);
        let location = if self.ratio > 0.0 {
            self.ratio.hypot(standard_error)
        } else {
            standard_error / (1.0 - self.ratio / standard_error)
        };
        Normal::new(location.ln(), (standard_error / location).min(1.5))
    }

    /// The log likelihood is quadratic in clearance, so the interval is symmetric on that scale and
    /// may reach zero.
    fn compute_unpooled_interval(&self, level: Level) -> Result<Option<Interval>> {
        let quantile =
            |fit: Normal, probability| fit.mean + (probit(probability) * fit.sd).max(-1.0).ln_1p();
        Ok(self
            .find_best_fit()
            .map(|fit| Interval::of(level, &|probability| quantile(fit, probability))))
    }

    fn ln_at(&self, eta: f64) -> f64 {
        let ratio = eta.min(60.0).quick_exp() * (eta - 59.0).max(1.0);
        let distance = if self.ratio > 0.0 {
            (ratio - self.ratio).powi(2)
        } else {
            ratio * (ratio - 2.0 * self.ratio)
        };
        -0.5 * self.precision * distance
    }

    fn find_best_fit(&self) -> Option<Normal> {
        (self.ratio > 0.0).then(|| {
            Normal::new(
                self.ratio.ln(),
                (1.0 / (self.ratio * self.precision.sqrt())).min(1e6),
            )
        })
    }
}
