//! Weighted least squares for an intercept and a slope, with sufficient statistics that can be
//! merged pairwise.
//!
//! The statistics are centred sums of non-negative terms, which avoids catastrophic cancellation
//! however unequal the standard errors are.

use crate::math::Normal;

#[derive(Clone, Copy, Debug)]
pub struct WeightedSums {
    /// The weighted means of the covariate and the estimates, and the variance of the latter.
    x: f64,
    y: f64,
    variance: f64,
    slope: f64,
    slope_precision: f64,
    /// The weighted sum of squared residuals.
    pub misfit: f64,
    /// The product of the variances of all the contrasts is `determinant`·exp(`ln_determinant`).
    determinant: f64,
    ln_determinant: f64,
}

impl WeightedSums {
    /// The statistics of one estimate. A `variance` of zero constrains the line to pass through it.
    pub fn from_estimate(x: f64, y: f64, variance: f64) -> Self {
        Self {
            x,
            y,
            variance,
            slope: 0.0,
            slope_precision: 0.0,
            misfit: 0.0,
            determinant: 1.0,
            ln_determinant: 0.0,
        }
    }

    /// Updates the slope with an observed difference `dy`, of this `precision`, over a covariate
    /// difference `dx`.
    #[inline(always)]
    fn observe_slope(&mut self, precision: f64, dx: f64, dy: f64) {
        let (residual, added_precision) = (dy - self.slope * dx, precision * dx * dx);
        let mut prior_weight = 1.0;
        if added_precision > 0.0 {
            let inverse = 1.0 / (self.slope_precision + added_precision);
            prior_weight = self.slope_precision * inverse;
            self.slope = self.slope * prior_weight + precision * dx * dy * inverse;
            self.slope_precision += added_precision;
        }
        self.misfit += precision * residual * residual * prior_weight;
    }

    #[inline(always)]
    pub fn merge(mut self, other: &Self) -> Self {
        let total_variance = self.variance + other.variance;
        let precision = 1.0 / total_variance;
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        if other.slope_precision > 0.0 {
            self.observe_slope(other.slope_precision, 1.0, other.slope);
        }
        self.observe_slope(precision, dx, dy);
        let (self_weight, other_weight) = (other.variance * precision, self.variance * precision);
        self.x = self_weight * self.x + other_weight * other.x;
        self.y = self_weight * self.y + other_weight * other.y;
        self.variance *= self_weight;
        self.misfit += other.misfit;
        self.determinant *= other.determinant * total_variance;
        self.ln_determinant += other.ln_determinant;
        // Taking the logarithm only when the product leaves this range avoids one `ln` per cohort.
        if !(1e-60..1e60).contains(&self.determinant) {
            self.ln_determinant += self.determinant.ln();
            self.determinant = 1.0;
        }
        self
    }

    /// Merges two groups, of which either may be empty.
    pub fn join(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        match (a, b) {
            (Some(a), Some(b)) => Some(a.merge(&b)),
            _ => a.or(b),
        }
    }

    /// Adds the slope's prior, N(0, `slope_sd`²). Without one the slope is zero.
    pub fn fit_line(mut self, slope_sd: Option<f64>) -> RegressionPosterior {
        let mut slope_variance = 0.0;
        if let Some(sd) = slope_sd {
            self.observe_slope(1.0 / (sd * sd), 1.0, 0.0);
            self.determinant *= self.slope_precision * sd * sd;
            slope_variance = 1.0 / self.slope_precision;
        }
        let ln_likelihood = -0.5 * (self.misfit + self.ln_determinant + self.determinant.ln());
        RegressionPosterior {
            x: self.x,
            y: self.y,
            variance: self.variance,
            slope: self.slope,
            slope_variance,
            ln_likelihood,
        }
    }
}

/// The posterior of the cohorts' mean as a function of the covariate, for one value of τ.
#[derive(Clone, Copy, Debug)]
pub struct RegressionPosterior {
    x: f64,
    y: f64,
    variance: f64,
    slope: f64,
    slope_variance: f64,
    /// The log likelihood of that τ, up to a constant.
    pub ln_likelihood: f64,
}

impl RegressionPosterior {
    /// The mean and variance of the linear predictor at `x`.
    pub fn evaluate(&self, x: f64) -> (f64, f64) {
        let dx = x - self.x;
        (
            self.y + self.slope * dx,
            self.variance + self.slope_variance * dx * dx,
        )
    }

    /// The covariate value at which the linear predictor has minimum variance and is independent of
    /// the slope.
    pub fn pivot(&self) -> f64 {
        self.x
    }

    pub fn slope(&self) -> Normal {
        Normal::new(self.slope, self.slope_variance.sqrt())
    }
}
