//! The tolerances of every adaptive trapezoidal quadrature.
//!
//! A truncation threshold T drops a mass of about exp(−T), and the step is refined until the
//! discretization error is about 20 times that. An outer integral has a looser tolerance than the
//! integrals inside it, so that it does not try to resolve their errors.

/// The accuracy of the integral over a scale, in a model that is conjugate given that scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision(pub(crate) QuadratureOptions);

impl Precision {
    /// For reported values: an error of about 1e-8.
    pub const EXACT: Self = Self(QuadratureOptions {
        max_step: 0.2,
        ..QuadratureOptions::new("the scale", 21.5)
    });
    /// For plots: an error of about 1e-4, well under a pixel.
    pub const DRAWING: Self = Self(QuadratureOptions {
        max_step: 0.4,
        ..QuadratureOptions::new("the scale", 12.0)
    });
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct QuadratureOptions {
    /// The name of the variable of integration, for [`crate::Error::NoConvergence`].
    pub variable: &'static str,
    /// Nodes whose log mass is this far below the maximum are dropped.
    pub truncation_threshold: f64,
    /// The same threshold for the product of the mass and a factor, such as a squared deviation.
    pub factor_threshold: f64,
    /// The maximum step, which must also resolve any function that is later averaged over the nodes.
    pub max_step: f64,
    pub max_node_count: usize,
    /// For a table: the maximum interpolation error, as a fraction of the total mass.
    pub interpolation_tolerance: f64,
    /// For a table: whether the tails are extended until the variance is also accurate.
    pub has_variance: bool,
    /// Whether the integrand is even, and only its upper half is integrated.
    pub is_even: bool,
    /// Whether the scan continues through a negligible region for as long as the integrand rises.
    pub follows_ascent: bool,
}

impl QuadratureOptions {
    const fn new(variable: &'static str, truncation_threshold: f64) -> Self {
        Self {
            variable,
            truncation_threshold,
            factor_threshold: truncation_threshold,
            max_step: f64::INFINITY,
            max_node_count: 30_000,
            interpolation_tolerance: 6e-5,
            has_variance: true,
            is_even: false,
            follows_ascent: true,
        }
    }

    /// A table's variance is reported to fewer digits than its quantiles need.
    const fn for_table(variable: &'static str, truncation_threshold: f64) -> Self {
        Self {
            factor_threshold: truncation_threshold / 1.3,
            ..Self::new(variable, truncation_threshold)
        }
    }

    /// A cohort's or a subject's own parameter: an error of about 1e-5.
    pub const THETA: Self = Self::for_table("θ", 14.0);
    /// The cohorts' mean given τ. Its tails are longer than θ's, since θ's are computed from them.
    pub const MU: Self = Self::for_table("μ", 15.5);
    /// The mean at one covariate value. It is a sum of truncated tables of [`Self::MU`], so it stops
    /// short of their ends.
    pub const LINEAR_PREDICTOR: Self = Self::for_table("μ", 14.5);
    /// Each node costs an integral over μ.
    pub const SLOPE: Self = Self {
        max_node_count: 8000,
        ..Self::for_table("the slope", 15.5)
    };
    /// The outermost integral of a hierarchy. Only τ's own quantiles are interpolated.
    pub const TAU: Self = Self {
        interpolation_tolerance: 4e-4,
        max_node_count: 2000,
        is_even: true,
        ..Self::for_table("τ", 14.0)
    };
    /// A subject's log volume. The result is a likelihood that is later interpolated. The caller brackets
    /// every significant mode.
    pub const VOLUME: Self = Self {
        follows_ascent: false,
        ..Self::new("the volume", 18.0)
    };
    pub const ORDER_STATISTIC: Self = Self::new("an order statistic", 21.5);
}
