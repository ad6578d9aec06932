//! Clearance's parameters.

use std::rc::Rc;

use crate::model::kinetics::Kinetics;
use crate::panel::page::shows_panel;
use crate::panel::params::EXPONENT;
use crate::scenario::param::{MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Domain, Param, Scenario};
use crate::screens::mixed_effects::{ModelParameter, ParameterTreatment, UNCERTAINTY};
use crate::screens::population::{THETA_REF, is_simulated};
use crate::{choices, parameters};

pub const MAX_SUBJECTS: usize = 500;
pub const LOG_RATIO: Domain =
    Domain::between(-20.0, 20.0).with_slider(SliderScale::Linear(-1.5, 1.5));
/// The smallest concentration that is kept, in data and in simulation.
pub const MIN_POSITIVE_AMOUNT: f64 = 1e-300;

const PRIOR_SCALE: Domain = Domain::log(0.01, 3.0);

const TIME: Domain = Domain::between(0.0, 1e6).with_slider(SliderScale::None);
const SAMPLING_TIME: Param =
    Param::number("", "", TIME.with_slider(SliderScale::Linear(0.0, 12.0)), "")
        .group(ParamGroup::Truth)
        .with_condition(is_simulated);
const CELL: Param = Param::number("", "", TIME, "")
    .observed()
    .column(MissingColumnPolicy::Refused);
const NAME: Param = Param::text("Subject", "")
    .observed()
    .column(MissingColumnPolicy::Refused);
const FLAG: Param = CELL
    .with_domain(Domain::integer_range(0.0, 1.0).with_slider(SliderScale::None))
    .column(MissingColumnPolicy::Optional("0"));

choices! {
    pub enum Route {
        Intravenous = "iv" "Intravenous",
        Oral = "oral" "Oral",
    }
}

fn is_oral(scenario: &Scenario) -> bool {
    scenario.get(Settings::route) == Route::Oral
}

/// Whether the analysis needs the joint fit.
pub fn has_uncertain_constants(scenario: &Scenario) -> bool {
    let keys = [
        Settings::volume_sd,
        Settings::volume_omega_scale,
        Settings::sigma_sd,
        Settings::ka_sd,
    ];
    keys[..3 + usize::from(is_oral(scenario))]
        .iter()
        .any(|&key| scenario.get(key) > 0.0)
}

pub static MODEL_PARAMETERS: &[ModelParameter] = &[
    ModelParameter {
        name: "clearance",
        label: "Clearance, L/h",
        value: Settings::theta_ref,
        prior_sd: Settings::s0,
        omega_scale: Some(Settings::omega_scale),
        known_omega: None,
        get_unit: |_| 1.0,
        options: ParameterTreatment::OPTIONS.split_at(2).1,
    },
    ModelParameter {
        name: "volume",
        label: "Volume, L",
        value: Settings::volume,
        prior_sd: Settings::volume_sd,
        omega_scale: Some(Settings::volume_omega_scale),
        known_omega: Some(Settings::omega_v),
        get_unit: |_| 1.0,
        options: ParameterTreatment::OPTIONS,
    },
    ModelParameter {
        name: "ka",
        label: "Absorption ka, /h",
        value: Settings::ka,
        prior_sd: Settings::ka_sd,
        omega_scale: None,
        known_omega: None,
        get_unit: |_| 1.0,
        options: ParameterTreatment::OPTIONS.split_at(2).0,
    },
    ModelParameter {
        name: "sigma",
        label: "Residual error σ",
        value: Settings::sigma,
        prior_sd: Settings::sigma_sd,
        omega_scale: None,
        known_omega: None,
        get_unit: |_| 1.0,
        options: ParameterTreatment::OPTIONS.split_at(2).0,
    },
];

fn has_weights(scenario: &Scenario) -> bool {
    scenario.has(Settings::weight)
}

/// For data that are not simulated, returns a log slider from 1/5 to 5 times the value of `key`.
fn centre_slider_on_value(
    scenario: &Scenario,
    key: crate::scenario::Key<f64>,
) -> Option<SliderScale> {
    (!is_simulated(scenario))
        .then(|| SliderScale::Log(scenario.get(key) / 5.0, scenario.get(key) * 5.0))
}

parameters! {
    pub struct Settings {
        target: f64 = Param::selector("Selected subject", super::study::list_subject_names).with_condition(|scenario| !shows_panel(scenario, &["checks"])),
        samples: f64 = Param::number("Samples per subject", "", Domain::integer_range(1.0, 10.0), "2")
            .group(ParamGroup::Truth)
            .with_condition(is_simulated),
        first_time: f64 = SAMPLING_TIME.with_label("First sample, in h").default("1"),
        last_time: f64 = SAMPLING_TIME.with_label("Last sample, in h")
            .default("6")
            .with_condition(|scenario| is_simulated(scenario) && scenario.get(Settings::samples) > 1.0),
        id: Vec<Rc<str>> = NAME,
        time: Vec<f64> = CELL.with_label("Time, h"),
        conc: Vec<f64> = CELL.with_label("Level, mg/L").with_domain(Domain::between(MIN_POSITIVE_AMOUNT, 1e15).with_slider(SliderScale::None)),
        weight: Vec<f64> = CELL.with_label("Weight, kg")
            .with_domain(Domain::between(1e-4, 1e4).with_slider(SliderScale::None))
            .column(MissingColumnPolicy::OptionalMeasurement("70")),
        before: Vec<f64> = FLAG.with_label("Trough"),
        below: Vec<f64> = FLAG.with_label("BLQ"),
        given_id: Vec<Rc<str>> = NAME.in_secondary_table(),
        given_time: Vec<f64> = CELL.with_label("Time, h").in_secondary_table(),
        given_amount: Vec<f64> = CELL.with_label("Dose, mg")
            .with_domain(Domain::between(1e-12, 1e12).with_slider(SliderScale::None))
            .in_secondary_table(),
        given_duration: Vec<f64> = CELL.with_label("Infused over, h").column(MissingColumnPolicy::Optional("0")).in_secondary_table(),
        given_every: Vec<f64> = CELL.with_label("Steady state every, h").column(MissingColumnPolicy::Optional("0")).in_secondary_table(),
        given_washout: Vec<f64> = FLAG.with_label("After a washout").in_secondary_table(),
        by_weight: bool = Param::switch("Weight as a covariate of clearance")
            .default("on")
            .help("Volume follows weight either way.")
            .with_condition(has_weights),
                plug_in: bool = Param::switch("Treat the estimates as known")
            .help("Fixes the volume, its between-subject SD, σ and ka at their posterior medians. The intervals are then too narrow.")
            .with_condition(has_uncertain_constants),
        omega_scale: f64 = Param::number("Scale of ω’s prior", "", PRIOR_SCALE, "0.5")
            .help("The scale of the half-normal prior on the between-subject SD."),
        sigma: f64 = Param::number("Residual error", "σ", Domain::log(0.02, 2.0), "0.2")
                        .help("The residual SD of a log concentration. Unless it is known, this is its prior median."),
        m0: f64 = Param::number("Prior mean of μ", "", LOG_RATIO, "0"),
        s0: f64 = Param::number("Prior SD of μ", "", PRIOR_SCALE, "0.5"),
        dose: f64 = Param::number("Dose in mg", "", Domain::positive(10.0, 1000.0), "100")
            .group(ParamGroup::ModelConstant)
            .with_condition(|scenario| !scenario.has(Settings::given_id)),
        route: Route = Param::choice("Route", Route::OPTIONS).group(ParamGroup::ModelConstant),
        ka: f64 = Param::number("Absorption rate, per h", "", Domain::positive(0.1, 10.0), "1")
            .group(ParamGroup::ModelConstant)
                        .help("Unless it is known, this is its prior median.")
            .with_condition(is_oral),
        ka_sd: f64 = UNCERTAINTY.with_label("Prior SD of log ka").help("At 0, ka is known.").with_condition(is_oral),
        volume: f64 = Param::number("Volume in L", "", Domain::positive(10.0, 200.0), "40")
            .group(ParamGroup::ModelConstant)
                        .help("Unless it is known, this is the prior median of the typical volume.")
            .with_slider_scale(|scenario, _| centre_slider_on_value(scenario, Settings::volume)),
        volume_sd: f64 = UNCERTAINTY.with_label("Prior SD of log volume").help("At 0, the typical volume is known."),
        volume_omega_scale: f64 = UNCERTAINTY.with_label("Scale of ω for volume")
            .help("The scale of the half-normal prior on the between-subject SD of log volume. At 0, that SD is known."),
        omega_v: f64 = Param::number("Known ω for volume", "", Domain::between(0.0, 2.0).with_slider(SliderScale::Linear(0.0, 0.8)), "0")
                        .help("The SD of log volume between subjects of one weight. For simulated subjects it is the true value.")
            .group(ParamGroup::ModelConstant)
            .with_condition(|scenario| is_simulated(scenario) || scenario.get(Settings::volume_omega_scale) == 0.0),
        sigma_sd: f64 = UNCERTAINTY.with_label("Prior SD of log σ").help("At 0, σ is known."),
        theta_ref: f64 = THETA_REF.group(ParamGroup::ModelConstant).with_slider_scale(|scenario, _| centre_slider_on_value(scenario, Settings::theta_ref)),
        weight_ref: f64 = Param::number("Reference weight in kg", "", Domain::between(1e-4, 1e4).with_slider(SliderScale::Log(1.0, 100.0)), "70")
            .help("The weight at which the volume and the reference clearance hold.")
            .group(ParamGroup::ModelConstant)
            .with_condition(has_weights),
        exponent: f64 = EXPONENT.group(ParamGroup::ModelConstant)
            .with_condition(|scenario| has_weights(scenario) && scenario.get(Settings::by_weight)),
        estimate: Rc<str> = Param::state(),
    }
}

impl Settings {
    pub fn kinetics(&self) -> Kinetics {
        Kinetics {
            clearance: self.theta_ref,
            volume: self.volume,
            omega_v: self.omega_v,
            sigma: self.sigma,
            ka: (self.route == Route::Oral).then_some(self.ka),
            exponent: if self.by_weight { self.exponent } else { 0.0 },
        }
    }
}
