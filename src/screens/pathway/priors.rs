//! Weakly informative priors in a table's own units.

use super::settings::{Covariate, Direction, Settings, uses_doses};
use super::study::Study;
use crate::chart::Span;
use crate::math::{mean, sample_sd};
use crate::scenario::Scenario;
use crate::screens::population::is_simulated;
use crate::screens::scaling::{DataPrior, set_from_data};

const LOG_SD: f64 = 1.0;
const OMEGA_SCALE: f64 = 0.5;
const HILL_LOG_SD: f64 = 0.7;
/// σ's prior median and E0's between-subject scale, as fractions of the range of the responses.
const SIGMA_FRACTION: f64 = 0.07;
const BASELINE_OMEGA_FRACTION: f64 = 0.2;

/// The scales of a table, from which its priors are derived.
struct DataScales {
    /// The range of the responses or, if they are all equal, their magnitude.
    response_range: f64,
    is_constant: bool,
    /// The mean response at the lowest exposure.
    baseline: f64,
    ln_exposures: Span,
    /// The geometric mean of dose over concentration, if there are samples.
    clearance: Option<f64>,
}

impl DataScales {
    fn new(scenario: &Scenario) -> Self {
        let study = Study::from_scenario(scenario);
        let (exposures, values) = (
            study.list_values(|response| response.exposure),
            study.list_values(|response| response.value),
        );
        let min_exposure = exposures.iter().copied().fold(f64::INFINITY, f64::min);
        let lowest_values: Vec<f64> = values
            .iter()
            .zip(&exposures)
            .filter(|pair| *pair.1 == min_exposure)
            .map(|pair| *pair.0)
            .collect();
        let ln_exposures: Vec<f64> = study
            .list_positive_exposures()
            .into_iter()
            .map(f64::ln)
            .collect();
        let samples = study.subjects.iter().flat_map(|subject| &subject.samples);
        let ln_clearances: Vec<f64> = samples
            .map(|sample| (sample.dose / sample.concentration).ln())
            .collect();
        let find_range = |values: &[f64]| {
            values
                .iter()
                .map(|&value| Span {
                    low: value,
                    high: value,
                    log: false,
                })
                .reduce(|a, b| Span {
                    low: a.low.min(b.low),
                    high: a.high.max(b.high),
                    ..a
                })
        };
        let range = find_range(&values).map_or(0.0, Span::width);
        Self {
            response_range: [range, values[0].abs(), 1.0]
                .into_iter()
                .find(|&scale| scale > 0.0)
                .unwrap_or(1.0),
            is_constant: range == 0.0,
            baseline: mean(&lowest_values),
            ln_exposures: find_range(&ln_exposures).unwrap_or(Span::new(-1.0, 1.0)),
            clearance: (!ln_clearances.is_empty()).then(|| mean(&ln_clearances).exp()),
        }
    }
}

/// The slope that changes its parameter by a factor of e, or E0 by Emax, across the covariate's range.
pub fn compute_slope_unit(scenario: &Scenario) -> f64 {
    let (xs, is_baseline) = (
        scenario.get(Settings::x),
        scenario.get(Settings::covariate) == Covariate::E0,
    );
    let range = Span::from_values(&xs);
    let is_binary = xs.iter().all(|&x| x == range.low || x == range.high);
    let x_scale = sample_sd(&xs)
        .filter(|&sd| sd > 0.0)
        .map_or(1.0, |sd| if is_binary { range.width() } else { 2.0 * sd });
    (if is_baseline {
        scenario.get(Settings::emax)
    } else {
        1.0
    }) / x_scale
}

const SLOPE: DataPrior = DataPrior {
    keys: &[Settings::slope_sd.name],
    set: |scenario| scenario.set_value(Settings::slope_sd, compute_slope_unit(scenario)),
};

/// The slope on E0 is in the response's unit, and the others are on the log scale.
pub fn adapt_slope_prior(previous: &Scenario, scenario: &mut Scenario) -> String {
    let is_baseline = |scenario: &Scenario| scenario.get(Settings::covariate) == Covariate::E0;
    let is_same_table = is_simulated(previous) == is_simulated(scenario);
    if is_baseline(previous) == is_baseline(scenario) || !is_same_table {
        return String::new();
    }
    set_from_data(scenario, &[&SLOPE]);
    "The slope now has another unit, so its prior SD is set from the data.".into()
}

pub const ALL: &[DataPrior] = &[
    // Without samples only the product of clearance and EC50 is identifiable, so EC50 is then a dose.
    DataPrior {
        keys: &[
            Settings::cl.name,
            Settings::cl_sd.name,
            Settings::cl_omega_scale.name,
        ],
        set: |scenario| {
            let clearance = DataScales::new(scenario).clearance;
            scenario.set_value(Settings::cl, clearance.unwrap_or(1.0));
            scenario.set_value(Settings::cl_sd, clearance.map_or(0.0, |_| LOG_SD));
            scenario.set_value(
                Settings::cl_omega_scale,
                clearance.map_or(0.0, |_| OMEGA_SCALE),
            );
        },
    },
    DataPrior {
        keys: &[Settings::ec50.name, Settings::ec50_sd.name],
        set: |scenario| {
            let ln_exposures = DataScales::new(scenario).ln_exposures;
            let clearance = if uses_doses(scenario) {
                scenario.get(Settings::cl)
            } else {
                1.0
            };
            scenario.set_value(Settings::ec50, ln_exposures.at(0.5).exp() / clearance);
            scenario.set_value(
                Settings::ec50_sd,
                (ln_exposures.width() / 3.0).max(1.5 * LOG_SD),
            );
        },
    },
    DataPrior {
        keys: &[Settings::emax.name, Settings::emax_sd.name],
        set: |scenario| {
            scenario.set_value(Settings::emax, DataScales::new(scenario).response_range);
            scenario.set_value(Settings::emax_sd, LOG_SD);
        },
    },
    DataPrior {
        keys: &[Settings::e0.name, Settings::e0_sd.name],
        set: |scenario| {
            let scales = DataScales::new(scenario);
            scenario.set_value(Settings::e0, scales.baseline);
            scenario.set_value(Settings::e0_sd, 0.5 * scales.response_range);
        },
    },
    DataPrior {
        keys: &[Settings::e0_omega_scale.name],
        set: |scenario| {
            scenario.set_value(
                Settings::e0_omega_scale,
                BASELINE_OMEGA_FRACTION * DataScales::new(scenario).response_range,
            )
        },
    },
    DataPrior {
        keys: &[Settings::hill_sd.name],
        set: |scenario| scenario.set_value(Settings::hill_sd, HILL_LOG_SD),
    },
    // Identical responses would drive an uncertain σ to 0.
    DataPrior {
        keys: &[Settings::sigma.name, Settings::sigma_sd.name],
        set: |scenario| {
            let scales = DataScales::new(scenario);
            scenario.set_value(Settings::sigma, SIGMA_FRACTION * scales.response_range);
            scenario.set_value(
                Settings::sigma_sd,
                if scales.is_constant { 0.0 } else { LOG_SD },
            );
        },
    },
    DataPrior {
        keys: &[Settings::sigma_conc_sd.name],
        set: |scenario| scenario.set_value(Settings::sigma_conc_sd, 0.7),
    },
    SLOPE,
    DataPrior {
        keys: &[Settings::target_response.name],
        set: |scenario| {
            let scales = DataScales::new(scenario);
            let sign = if scenario.get(Settings::direction) == Direction::Up {
                1.0
            } else {
                -1.0
            };
            let target = scales.baseline + 0.5 * sign * scales.response_range;
            scenario.set_value(
                Settings::target_response,
                crate::text::round_to_power_of_ten(
                    target,
                    crate::text::compute_decimal_exponent(scales.response_range) - 1,
                ),
            );
        },
    },
];
