//! Readouts for a prior's effective sample size (ESS).

use crate::math::{Beta, Distribution};
use crate::panel::{PanelOutput, Quantity};

fn format_patient_count(prior_ess: f64) -> Quantity {
    Quantity::with_unit(prior_ess, prior_ess.min(10.0))
}

/// Reports `prior_ess` as `name`. If it is `None` and `rate_prior` is given, also reports the
/// moment-matched ESS as `<name>.moment`.
pub fn report_prior_ess(
    output: &mut PanelOutput,
    name: &str,
    prior_ess: Option<f64>,
    rate_prior: Option<&dyn Distribution>,
) {
    output.add_number(
        name,
        "Effective sample size (ESS)",
        prior_ess.map_or(
            Quantity::Missing("none: its integral diverges or is negative"),
            format_patient_count,
        ),
    );
    if let (None, Some(prior)) = (prior_ess, rate_prior) {
        let Beta { a, b } = Beta::with_moments(prior.mean(), prior.sd());
        output.add_number(
            &[name, ".moment"].concat(),
            "The ESS of a beta with its mean and SD",
            format_patient_count(a + b),
        );
    }
}
