//! The transfer of Growth's log ratios to Cohorts.

use super::ScreenTransfer;
use crate::scenario::Value;
use crate::screens::cohorts;
use crate::screens::growth::{MU_PRIOR, Settings, find_youngest_index};

pub const TO_COHORTS: ScreenTransfer = ScreenTransfer {
    to: "cohorts",
    label: "Take the ratios to Cohorts",
    is_primary: false,
    retained_keys: &[],
    list_keys_in_other_units: |_, _| &[],
    is_offered: |_| true,
    describe_omissions: |_| "",
    fill: |context, _, target| {
        let settings = Settings::from(context.scenario);
        target.set_value(
            cohorts::Settings::target,
            find_youngest_index(&settings) as f64 + 1.0,
        );
        target.set_value(cohorts::Settings::tau_scale, settings.tau_scale);
        target.set_value(cohorts::Settings::mu_mean, MU_PRIOR.mean);
        target.set_value(cohorts::Settings::mu_sd, MU_PRIOR.sd);
        target.set_value(cohorts::Settings::x_name, "Age in years");
        target.set_rows(vec![
            (
                cohorts::Settings::est.name,
                settings.compute_log_ratios(settings.rule).into_cells(),
            ),
            (cohorts::Settings::label.name, settings.label.into_cells()),
            (cohorts::Settings::se.name, settings.se.into_cells()),
            (cohorts::Settings::x.name, settings.age.into_cells()),
        ])
    },
};
