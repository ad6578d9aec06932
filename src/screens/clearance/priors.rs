//! Weakly informative priors from a pooled fit.

use super::settings::{Route, Settings};
use super::study::Study;
use crate::model::kinetics::{PooledFit, Subject};
use crate::panel::page::Page;
use crate::scenario::{Key, Scenario};
use crate::screens::scaling::DataPrior;
use crate::text::{compute_decimal_exponent, round_to_power_of_ten};

const DEFAULT_PRIOR_LOG_SD: f64 = 1.0;
const VOLUME_OMEGA_SCALE: f64 = 0.5;
/// σ's prior is never centred on the data, since sparse samples can be fitted exactly.
const SIGMA_MEDIAN: f64 = 0.2;
const SIGMA_LOG_SD: f64 = 0.7;
/// The prior median of ka is at least this multiple of the elimination rate.
const MIN_ABSORPTION_RATIO: f64 = 4.0;
/// The elimination rate, where the flip-flop mode lies, is at least this many prior SDs below ka.
const FLIP_FLOP_DISTANCE: f64 = 2.75;

pub fn list_subjects(scenario: &Scenario) -> Vec<Subject> {
    Study::from_scenario(scenario).map_or(Vec::new(), |study| study.list_subjects())
}

fn fit_pooled(scenario: &Scenario, is_oral: bool) -> Option<PooledFit> {
    let (subjects, exponent) = (
        list_subjects(scenario),
        Settings::from(scenario).kinetics().exponent,
    );
    if is_oral {
        PooledFit::fit_oral(&subjects, exponent)
    } else {
        PooledFit::fit_intravenous(&subjects, exponent)
    }
}

/// Sets `key` to two significant digits of a value from the pooled fit, if there is one.
fn centre_on_pooled_fit(scenario: &mut Scenario, key: Key<f64>, get_value: fn(PooledFit) -> f64) {
    let is_oral = scenario.get(Settings::route) == Route::Oral || key.name == Settings::ka.name;
    if let Some(value) = fit_pooled(scenario, is_oral).map(get_value) {
        scenario.set_value(
            key,
            round_to_power_of_ten(value, compute_decimal_exponent(value) - 1),
        );
    }
}

fn get_absorption_ratio(fit: PooledFit) -> f64 {
    (fit.ka.unwrap_or(0.0) * fit.volume / fit.clearance).max(MIN_ABSORPTION_RATIO)
}

/// Makes a constant uncertain, unless the user has typed its value and it is known.
fn set_uncertainty(scenario: &mut Scenario, value_key: Key<f64>, sd_key: Key<f64>, sd: f64) {
    if !scenario.get(Page::own).contains(value_key.name) {
        scenario.set_value(sd_key, sd);
    }
}

pub const CLEARANCE: DataPrior = DataPrior {
    keys: &[Settings::theta_ref.name],
    set: |scenario| centre_on_pooled_fit(scenario, Settings::theta_ref, |fit| fit.clearance),
};
pub const CLEARANCE_SD: DataPrior = DataPrior {
    keys: &[Settings::s0.name],
    set: |scenario| scenario.set_value(Settings::s0, DEFAULT_PRIOR_LOG_SD),
};
const VOLUME: DataPrior = DataPrior {
    keys: &[Settings::volume.name],
    set: |scenario| centre_on_pooled_fit(scenario, Settings::volume, |fit| fit.volume),
};
const VOLUME_SD: DataPrior = DataPrior {
    keys: &[Settings::volume_sd.name],
    set: |scenario| {
        set_uncertainty(
            scenario,
            Settings::volume,
            Settings::volume_sd,
            DEFAULT_PRIOR_LOG_SD,
        )
    },
};
const VOLUME_OMEGA: DataPrior = DataPrior {
    keys: &[Settings::omega_v.name, Settings::volume_omega_scale.name],
    set: |scenario| {
        scenario.set_value(Settings::omega_v, 0.0);
        scenario.set_value(Settings::volume_omega_scale, VOLUME_OMEGA_SCALE);
    },
};
const SIGMA: DataPrior = DataPrior {
    keys: &[Settings::sigma.name],
    set: |scenario| scenario.set_value(Settings::sigma, SIGMA_MEDIAN),
};
const SIGMA_SD: DataPrior = DataPrior {
    keys: &[Settings::sigma_sd.name],
    set: |scenario| set_uncertainty(scenario, Settings::sigma, Settings::sigma_sd, SIGMA_LOG_SD),
};
const KA: DataPrior = DataPrior {
    keys: &[Settings::ka.name],
    set: |scenario| {
        centre_on_pooled_fit(scenario, Settings::ka, |fit| {
            get_absorption_ratio(fit) * fit.clearance / fit.volume
        })
    },
};
const KA_SD: DataPrior = DataPrior {
    keys: &[Settings::ka_sd.name],
    set: |scenario| {
        let ratio = fit_pooled(scenario, true).map_or(MIN_ABSORPTION_RATIO, get_absorption_ratio);
        let sd = round_to_power_of_ten(
            (ratio.ln() / FLIP_FLOP_DISTANCE).min(DEFAULT_PRIOR_LOG_SD),
            -1,
        );
        set_uncertainty(scenario, Settings::ka, Settings::ka_sd, sd);
    },
};

pub const ALL: &[DataPrior] = &[
    CLEARANCE,
    CLEARANCE_SD,
    VOLUME,
    VOLUME_SD,
    VOLUME_OMEGA,
    SIGMA,
    SIGMA_SD,
    KA,
    KA_SD,
];

/// Each constant, the key that makes it uncertain, and the priors that an import gives it.
pub const CONSTANTS: [(Key<f64>, Key<f64>, &[&DataPrior]); 4] = [
    (
        Settings::volume,
        Settings::volume_sd,
        &[&VOLUME, &VOLUME_SD],
    ),
    (
        Settings::omega_v,
        Settings::volume_omega_scale,
        &[&VOLUME_OMEGA],
    ),
    (Settings::sigma, Settings::sigma_sd, &[&SIGMA, &SIGMA_SD]),
    (Settings::ka, Settings::ka_sd, &[&KA, &KA_SD]),
];
