//! Pathway's parameters.

use std::rc::Rc;

use crate::model::pathway::{CL, E0, EC50, EMAX, PathwayStructure};
use crate::panel::page::shows_panel;
use crate::panel::params::SEED;
use crate::scenario::param::{MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Domain, Key, Param, Scenario};
use crate::screens::mixed_effects::{ModelParameter, ParameterTreatment, UNCERTAINTY};
use crate::screens::population::is_simulated;
use crate::{choices, parameters};

pub const MAX_SUBJECTS: usize = 500;

/// The data may be in any unit.
const MAX_MAGNITUDE: f64 = 1e15;
const POSITIVE: Domain =
    Domain::between(1.0 / MAX_MAGNITUDE, MAX_MAGNITUDE).with_slider(SliderScale::None);
const REAL: Domain = Domain::between(-MAX_MAGNITUDE, MAX_MAGNITUDE).with_slider(SliderScale::None);

choices! {
    pub enum Input {
        Concentration = "concentration" "Concentrations",
        Dose = "dose" "Dose rates",
    }
}

choices! {
    pub enum Direction {
        Up = "up" "Raises the response",
        Down = "down" "Lowers the response",
    }
}

choices! {
    pub enum Covariate {
        Off = "off" "Nothing",
        Cl = "cl" "Clearance",
        Ec50 = "ec50" "EC50",
        Emax = "emax" "Emax",
        E0 = "e0" "Baseline E0",
    }
}

choices! {
    pub enum ShownParameter {
        Ec50 = "ec50" "EC50",
        Emax = "emax" "Emax",
        E0 = "e0" "Baseline E0",
        Cl = "cl" "Clearance",
    }
}

choices! {
    pub enum ParameterPair {
        Ec50Emax = "ec50-emax" "EC50 and Emax",
        ClEc50 = "cl-ec50" "Clearance and EC50",
        ClEmax = "cl-emax" "Clearance and Emax",
        Ec50E0 = "ec50-e0" "EC50 and E0",
        EmaxE0 = "emax-e0" "Emax and E0",
        ClE0 = "cl-e0" "Clearance and E0",
    }
}

choices! {
    pub enum DrawSource {
        Posterior = "posterior" "The posterior",
        Prior = "prior" "The prior",
    }
}

impl ShownParameter {
    pub fn index(self) -> usize {
        [EC50, EMAX, E0, CL][self as usize]
    }
}

impl ParameterPair {
    pub fn indices(self) -> [usize; 2] {
        [
            [EC50, EMAX],
            [CL, EC50],
            [CL, EMAX],
            [EC50, E0],
            [EMAX, E0],
            [CL, E0],
        ][self as usize]
    }
}

pub fn uses_doses(scenario: &Scenario) -> bool {
    scenario.get(Settings::input) == Input::Dose
}

pub fn has_covariate_values(scenario: &Scenario) -> bool {
    scenario.has(Settings::x) || is_simulated(scenario)
}

fn has_covariate(scenario: &Scenario) -> bool {
    scenario.get(Settings::covariate) != Covariate::Off
}

fn has_samples(scenario: &Scenario) -> bool {
    uses_doses(scenario)
        && if is_simulated(scenario) {
            scenario.get(Simulation::samples) > 0.0
        } else {
            scenario.has(Settings::sample_id)
        }
}

/// A log slider from 1/10 to 10 times the value of `key`.
fn centre_slider(scenario: &Scenario, key: Key<f64>) -> Option<SliderScale> {
    Some(SliderScale::Log(
        0.1 * scenario.get(key),
        10.0 * scenario.get(key),
    ))
}

/// A linear slider from `low` to `high` times the prior median of Emax, plus `origin`.
fn scale_slider_by_emax(
    scenario: &Scenario,
    origin: f64,
    low: f64,
    high: f64,
) -> Option<SliderScale> {
    let emax = scenario.get(Settings::emax);
    Some(SliderScale::Linear(
        origin + low * emax,
        origin + high * emax,
    ))
}

const SIMULATION_PARAM: Param = Param::number("", "", Domain::positive(1.0, 100.0), "")
    .group(ParamGroup::Truth)
    .with_condition(is_simulated);
const HIDDEN_TRUTH: Param = SIMULATION_PARAM.group(ParamGroup::ModelConstant);

parameters! {
    /// The design and the true values of simulated data.
    pub struct Simulation {
        count: f64 = SIMULATION_PARAM.with_label("Subjects").with_domain(Domain::integer_range(1.0, MAX_SUBJECTS as f64).with_slider(SliderScale::Linear(1.0, 40.0))).default("10"),
        top_exposure: f64 = SIMULATION_PARAM.with_label("Highest exposure").with_domain(Domain::positive(2.0, 1000.0)).default("100")
            .help("Each lower exposure is a third of the next."),
        samples: f64 = SIMULATION_PARAM.with_label("Concentration samples per subject").with_domain(Domain::integer_range(0.0, 5.0)).default("0")
            .with_condition(|scenario| is_simulated(scenario) && uses_doses(scenario)),
        true_ratio: f64 = SIMULATION_PARAM.with_label("True ratio, children to adults").with_domain(Domain::log(0.2, 5.0)).default("1.5")
            .help("The last quarter of the subjects are children, with x = 1. For E0, the ratio’s log is a fraction of Emax.")
            .with_condition(|scenario| is_simulated(scenario) && has_covariate(scenario)),
        true_omega: f64 = HIDDEN_TRUTH.with_label("True between-subject SD").with_domain(Domain::between(0.0, 1.5)).default("0.4")
            .help("The SD of log EC50 and of log clearance. That of log Emax is half of it."),
        true_sigma: f64 = HIDDEN_TRUTH.with_label("True residual error σ").with_domain(Domain::positive(0.5, 30.0)).default("4"),
        levels: f64 = HIDDEN_TRUTH.with_label("Exposures per subject").with_domain(Domain::integer_range(1.0, 10.0)).default("4"),
        true_ec50: f64 = HIDDEN_TRUTH.with_label("True typical EC50").default("12"),
        true_emax: f64 = HIDDEN_TRUTH.with_label("True typical Emax").with_domain(Domain::positive(10.0, 300.0)).default("80"),
        true_cl: f64 = HIDDEN_TRUTH.with_label("True typical clearance").default("4")
            .with_condition(|scenario| is_simulated(scenario) && uses_doses(scenario)),
        seed: f64 = SEED.with_condition(is_simulated),
    }
}

const NUMBER_COLUMN: Param = Param::number("", "", POSITIVE, "")
    .observed()
    .column(MissingColumnPolicy::Refused);
const SUBJECT_COLUMN: Param = Param::text("Subject", "")
    .observed()
    .column(MissingColumnPolicy::Refused);
const TYPICAL_VALUE_PARAM: Param = Param::number(
    "",
    "",
    POSITIVE.with_slider(SliderScale::Log(0.1, 10.0)),
    "",
)
.group(ParamGroup::ModelConstant)
.help("Unless it is known, this is its prior median.");
const LOG_SD: Param = UNCERTAINTY.help("At 0, the typical value is known.");
const OMEGA_SCALE: Param = UNCERTAINTY.default("0.5").help("The scale of the half-normal prior on the between-subject SD. At 0, all subjects share the value.");
const BASELINE_SD: Param = UNCERTAINTY
    .with_domain(
        POSITIVE
            .or_zero()
            .with_slider(SliderScale::Linear(0.0, 1.0)),
    )
    .with_slider_scale(|scenario, _| scale_slider_by_emax(scenario, 0.0, 0.0, 1.0));

parameters! {
    #[allow(dead_code, reason = "the priors and the columns are read by key")]
    pub struct Settings {
        target: f64 = Param::selector("Selected subject", super::study::list_subject_names).with_condition(|scenario| shows_panel(scenario, &["response", "joint", "estimates"])),
        parameter: ShownParameter = Param::choice("Parameter", ShownParameter::OPTIONS).selecting_view().with_condition(|scenario| shows_panel(scenario, &["estimates", "checks"])),
        pair: ParameterPair = Param::choice("Parameters", ParameterPair::OPTIONS).selecting_view().with_condition(|scenario| shows_panel(scenario, &["joint"])),
        source: DrawSource = Param::choice("Draw the population from", DrawSource::OPTIONS).group(ParamGroup::Query).with_condition(|scenario| shows_panel(scenario, &["prediction"])),
        target_response: f64 = Param::number("Target response", "", REAL.with_slider(SliderScale::Linear(0.0, 1.0)), "50")
            .group(ParamGroup::Query)
            .with_slider_scale(|scenario, _| {
                let low = if scenario.get(Settings::direction) == Direction::Up { 0.0 } else { -1.2 };
                scale_slider_by_emax(scenario, scenario.get(Settings::e0), low, low + 1.2)
            })
            .with_condition(|scenario| shows_panel(scenario, &["prediction"])),
        id: Vec<Rc<str>> = SUBJECT_COLUMN,
        exposure: Vec<f64> = NUMBER_COLUMN.with_label("Exposure").with_domain(POSITIVE.or_zero()),
        response: Vec<f64> = NUMBER_COLUMN.with_label("Response").with_domain(REAL),
        x: Vec<f64> = NUMBER_COLUMN.with_label("Covariate x").with_domain(REAL).column(MissingColumnPolicy::OptionalMeasurement("0")),
        sample_id: Vec<Rc<str>> = SUBJECT_COLUMN.in_secondary_table(),
        sample_dose: Vec<f64> = NUMBER_COLUMN.with_label("Dose rate").in_secondary_table(),
        sample_conc: Vec<f64> = NUMBER_COLUMN.with_label("Concentration").in_secondary_table(),
        covariate: Covariate = Param::choice("The covariate x acts on", Covariate::OPTIONS).with_condition(has_covariate_values),
        slope_sd: f64 = Param::number("Prior SD of the slope", "β", POSITIVE.with_slider(SliderScale::Log(0.01, 3.0)), "1")
            .help("Near 0, the groups share one value. When it is wide, they do not borrow from each other.")
            .with_slider_scale(|scenario, _| {
                let unit = super::priors::compute_slope_unit(scenario);
                Some(SliderScale::Log(0.01 * unit, 3.0 * unit))
            })
            .with_condition(has_covariate),
        input: Input = Param::choice("The exposures are", Input::OPTIONS).group(ParamGroup::ModelConstant),
        direction: Direction = Param::choice("The drug", Direction::OPTIONS).group(ParamGroup::ModelConstant),
        ec50: f64 = TYPICAL_VALUE_PARAM.with_label("EC50").default("10").with_slider_scale(|scenario, _| centre_slider(scenario, Settings::ec50)),
        ec50_sd: f64 = LOG_SD.with_label("Prior SD of log EC50").default("1"),
        ec50_omega_scale: f64 = OMEGA_SCALE.with_label("Scale of ω for EC50"),
        emax: f64 = TYPICAL_VALUE_PARAM.with_label("Maximum effect Emax").default("100").with_slider_scale(|scenario, _| centre_slider(scenario, Settings::emax)),
        emax_sd: f64 = LOG_SD.with_label("Prior SD of log Emax").default("0.5"),
        emax_omega_scale: f64 = OMEGA_SCALE.with_label("Scale of ω for Emax"),
        e0: f64 = TYPICAL_VALUE_PARAM.with_label("Baseline E0").default("0").with_domain(REAL.with_slider(SliderScale::Linear(0.0, 1.0)))
            .with_slider_scale(|scenario, _| scale_slider_by_emax(scenario, scenario.get(Settings::e0), -1.0, 1.0)),
        e0_sd: f64 = BASELINE_SD.with_label("Prior SD of E0").help("In the response’s unit. At 0, the typical baseline is known."),
        e0_omega_scale: f64 = BASELINE_SD.with_label("Scale of ω for E0").help("In the response’s unit. At 0, all subjects share the baseline."),
        cl: f64 = TYPICAL_VALUE_PARAM.with_label("Clearance").default("5").with_slider_scale(|scenario, _| centre_slider(scenario, Settings::cl)).with_condition(uses_doses),
        cl_sd: f64 = LOG_SD.with_label("Prior SD of log clearance").default("0.7").with_condition(uses_doses),
        cl_omega_scale: f64 = OMEGA_SCALE.with_label("Scale of ω for clearance").with_condition(uses_doses),
        hill: f64 = TYPICAL_VALUE_PARAM.with_label("Hill coefficient").with_domain(Domain::between(0.01, 100.0).with_slider(SliderScale::Log(0.3, 6.0))).default("1"),
        hill_sd: f64 = LOG_SD.with_label("Prior SD of its log"),
        sigma: f64 = TYPICAL_VALUE_PARAM.with_label("Residual error σ").default("5").with_slider_scale(|scenario, _| centre_slider(scenario, Settings::sigma)),
        sigma_sd: f64 = LOG_SD.with_label("Prior SD of log σ").default("0.7"),
        sigma_conc: f64 = TYPICAL_VALUE_PARAM.with_label("Assay error of log concentration").with_domain(Domain::log(0.001, 3.0)).default("0.2").with_condition(has_samples),
        sigma_conc_sd: f64 = LOG_SD.with_label("Prior SD of log assay error").with_condition(has_samples),
        exposure_name: Rc<str> = Param::text("Exposure’s name", "").group(ParamGroup::Display),
        x_name: Rc<str> = Param::text("Covariate’s name", "Covariate x").group(ParamGroup::Display).with_condition(has_covariate_values),
    }
}

impl Settings {
    pub fn create_structure(&self) -> PathwayStructure {
        PathwayStructure {
            is_inhibitory: self.direction == Direction::Down,
            covariate_target: [None, Some(CL), Some(EC50), Some(EMAX), Some(E0)]
                [self.covariate as usize],
        }
    }

    pub fn get_exposure_title(&self) -> String {
        let default_name = if self.input == Input::Dose {
            "Dose rate"
        } else {
            "Concentration"
        };
        [
            if self.exposure_name.is_empty() {
                default_name
            } else {
                &self.exposure_name
            },
            " (log scale)",
        ]
        .concat()
    }
}

const fn create_row(
    name: &'static str,
    label: &'static str,
    value: Key<f64>,
    prior_sd: Key<f64>,
    omega_scale: Option<Key<f64>>,
) -> ModelParameter {
    let options = if omega_scale.is_some() {
        ParameterTreatment::OPTIONS
    } else {
        ParameterTreatment::OPTIONS.split_at(2).0
    };
    ModelParameter {
        name,
        label,
        value,
        prior_sd,
        omega_scale,
        known_omega: None,
        get_unit: |_| 1.0,
        options,
    }
}

/// The structural parameters are first, at their indices in the library's model. The residual SDs follow.
pub static MODEL_PARAMETERS: &[ModelParameter] = &[
    create_row(
        "cl",
        "Clearance",
        Settings::cl,
        Settings::cl_sd,
        Some(Settings::cl_omega_scale),
    ),
    create_row(
        "ec50",
        "EC50",
        Settings::ec50,
        Settings::ec50_sd,
        Some(Settings::ec50_omega_scale),
    ),
    create_row(
        "emax",
        "Emax",
        Settings::emax,
        Settings::emax_sd,
        Some(Settings::emax_omega_scale),
    ),
    ModelParameter {
        get_unit: |scenario| 0.5 * scenario.get(Settings::emax),
        ..create_row(
            "e0",
            "Baseline E0",
            Settings::e0,
            Settings::e0_sd,
            Some(Settings::e0_omega_scale),
        )
    },
    create_row(
        "hill",
        "Hill coefficient",
        Settings::hill,
        Settings::hill_sd,
        None,
    ),
    create_row(
        "sigma",
        "Residual error σ",
        Settings::sigma,
        Settings::sigma_sd,
        None,
    ),
    create_row(
        "sigma_conc",
        "Assay error",
        Settings::sigma_conc,
        Settings::sigma_conc_sd,
        None,
    ),
];
