//! Weakly informative priors in a table's units, and the warnings' corrective actions.

use super::{MuPrior, Outcome, PriorFamily, Settings};
use crate::figures::hierarchy::warnings::WarningActions;
use crate::math::sample_sd;
use crate::panel::page::Page;
use crate::scenario::Scenario;
use crate::screens::scaling::{DataPrior, DataScale, set_from_data};

/// The default mean and scales of the priors.
struct DefaultPriorScales {
    centre: f64,
    mu_sd: f64,
    tau_scale: f64,
    /// The SD of the non-exchangeable component, also used for the vague component.
    nex_sd: f64,
}

fn compute_default_scales(scenario: &Scenario) -> DefaultPriorScales {
    let outcome = Outcome::from_scenario(scenario);
    let [first, second] = outcome.columns.map(|key| scenario.get(key));
    if let Some(centre) = outcome.compute_default_centre {
        return DefaultPriorScales {
            centre: centre(first.iter().sum(), second.iter().sum()),
            mu_sd: 2.0,
            tau_scale: 1.0,
            nex_sd: 2.0,
        };
    }
    let data_scale = DataScale::from_estimates(&first, &second);
    // Half-normal(0.5) is the convention for log ratios.
    let tau_scale = if scenario.get(Page::exp) {
        0.5
    } else {
        data_scale.spread
    };
    DefaultPriorScales {
        centre: data_scale.centre,
        mu_sd: data_scale.get_vague_sd(),
        tau_scale,
        nex_sd: 5.0 * data_scale.spread,
    }
}

const MU: DataPrior = DataPrior {
    keys: &[Settings::mu_mean.name, Settings::mu_sd.name],
    set: |scenario| {
        let defaults = compute_default_scales(scenario);
        if scenario.get(Settings::mu_prior) != MuPrior::Fixed {
            scenario.set_value(Settings::mu_mean, defaults.centre);
        }
        scenario.set_value(Settings::mu_sd, defaults.mu_sd);
    },
};

const TAU_SCALE: DataPrior = DataPrior {
    keys: &[Settings::tau_scale.name],
    set: |scenario| {
        if let Some(scale) = scenario
            .get(Settings::tau_prior)
            .derive_scale(compute_default_scales(scenario).tau_scale)
        {
            scenario.set_value(Settings::tau_scale, scale);
        }
    },
};

const SLOPE: DataPrior = DataPrior {
    keys: &[Settings::slope_sd.name],
    set: |scenario| {
        let covariate_sd = sample_sd(&scenario.get(Settings::x))
            .filter(|&sd| sd > 0.0)
            .unwrap_or(1.0);
        scenario.set_value(
            Settings::slope_sd,
            compute_default_scales(scenario).mu_sd / covariate_sd,
        );
    },
};

/// A prior family that the user chose is kept, and its scale is derived for that family.
pub const ALL: &[DataPrior] = &[
    DataPrior {
        keys: &[Settings::mu_prior.name],
        set: |scenario| scenario.set_value(Settings::mu_prior, MuPrior::Normal),
    },
    MU,
    DataPrior {
        keys: &[Settings::tau_prior.name],
        set: |scenario| scenario.set_value(Settings::tau_prior, PriorFamily::HalfNormal),
    },
    TAU_SCALE,
    SLOPE,
    DataPrior {
        keys: &[Settings::sd_weak.name],
        set: |scenario| {
            scenario.set_value(Settings::sd_weak, compute_default_scales(scenario).nex_sd)
        },
    },
    DataPrior {
        keys: &[Settings::p_ex.name],
        set: |scenario| scenario.set_value(Settings::p_ex, 1.0),
    },
    DataPrior {
        keys: &[Settings::nex_mean.name, Settings::nex_sd.name],
        set: |scenario| {
            let defaults = compute_default_scales(scenario);
            scenario.set_value(Settings::nex_mean, defaults.centre);
            scenario.set_value(Settings::nex_sd, defaults.nex_sd);
        },
    },
];

pub const WARNING_ACTIONS: WarningActions = WarningActions {
    symbol: "τ",
    panels: ["checks", "spread", "sensitivity"],
    open_sensitivity: Some(|scenario| scenario.set_value(Page::panel, "sensitivity")),
    centre: |scenario| {
        scenario.set_value(Settings::mu_prior, MuPrior::Normal);
        set_from_data(scenario, &[&MU]);
        // If the prior on μ was in the wrong units, so is the default prior on τ.
        if !crate::screens::cohorts::SCREEN.is_customised(scenario, Settings::tau_scale.name) {
            set_from_data(scenario, &[&TAU_SCALE]);
        }
    },
    fit_trend: |scenario| {
        scenario.set_value(Settings::trend, true);
        set_from_data(scenario, &[&SLOPE]);
    },
};
