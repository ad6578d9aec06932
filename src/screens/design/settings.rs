//! Design's parameters.

use std::rc::Rc;

use crate::model::design::CUTOFF_RANGE;
use crate::panel::page::shows_panel;
use crate::panel::params::Direction;
use crate::panel::params::{SHARE, W};
use crate::scenario::param::{MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Domain, Param, Scenario};
use crate::{choices, parameters};

choices! {
    pub enum OutcomeKind {
        Binomial = "binomial" "Responders",
                Normal = "normal" "Means",
        Poisson = "poisson" "Event rates",
        TimeToEvent = "time-to-event" "Time to event",
    }
}

choices! {
    pub enum Calibration {
        Point = "point" "At the true control",
        Average = "average" "On average",
        Worst = "worst" "In the worst case",
    }
}

choices! {
    pub enum CutoffChoice {
        Calibrated = "calibrated" "Calibrated",
        Fixed = "fixed" "As entered",
    }
}

choices! {
    pub enum Arms {
        Two = "2" "Two",
        One = "1" "One",
    }
}

choices! {
    pub enum MethodKind {
        Robust = "robust" "Robust mixture",
        None = "none" "No borrowing",
        Full = "full" "Full borrowing",
        Power = "power" "Power prior",
        Sam = "sam" "Self-adapting (SAM)",
        Test = "test" "Test-then-pool",
    }
}

pub const MAX_PATIENTS: f64 = 1000.0;
/// The limit on the expected number of events in one arm.
pub const MAX_EXPECTED_EVENTS: f64 = 10_000.0;

pub(super) fn is_binomial(scenario: &Scenario) -> bool {
    scenario.get(Settings::outcome) == OutcomeKind::Binomial
}

pub(super) fn is_normal(scenario: &Scenario) -> bool {
    !has_counts(scenario)
}

pub(super) fn is_poisson(scenario: &Scenario) -> bool {
    scenario.get(Settings::outcome) == OutcomeKind::Poisson
}

pub(super) fn has_counts(scenario: &Scenario) -> bool {
    is_binomial(scenario) || is_poisson(scenario)
}

fn is_time_to_event(scenario: &Scenario) -> bool {
    scenario.get(Settings::outcome) == OutcomeKind::TimeToEvent
}

fn shows_calibration(scenario: &Scenario) -> bool {
    shows_panel(scenario, &["calibration"])
        || shows_panel(scenario, &["size"])
            && scenario.get(Settings::cutoff) == CutoffChoice::Calibrated
}

pub(super) fn has_two_arms(scenario: &Scenario) -> bool {
    scenario.get(Settings::arms) == Arms::Two && !is_time_to_event(scenario)
}

/// Whether the panel analyses one observed trial, rather than all possible outcomes.
pub(super) fn shows_analysis(scenario: &Scenario) -> bool {
    !shows_panel(
        scenario,
        &["outcomes", "errors", "calibration", "assurance", "size"],
    )
}

fn uses_method(scenario: &Scenario, method: MethodKind) -> bool {
    let selected = if shows_panel(scenario, &["tipping"]) {
        MethodKind::Robust
    } else {
        scenario.get(Settings::method)
    };
    selected == method || shows_panel(scenario, &["errors"]) && scenario.get(Settings::others)
}

/// Returns the slider scale for a rate, or for a mean within 1.5 σ of the historical mean.
fn get_arm_value_slider(scenario: &Scenario, _: usize) -> Option<SliderScale> {
    let (centre, sigma) = (
        Settings::from(scenario).centre(),
        scenario.get(Settings::sigma),
    );
    Some(if is_binomial(scenario) {
        SliderScale::Linear(0.0, 1.0)
    } else if is_poisson(scenario) {
        SliderScale::Log(0.25 * centre, 4.0 * centre)
    } else if is_time_to_event(scenario) {
        SliderScale::Linear(-1.2, 0.6)
    } else {
        SliderScale::Linear(centre - 1.5 * sigma, centre + 1.5 * sigma)
    })
}

fn get_effect_slider(scenario: &Scenario, row: usize) -> Option<SliderScale> {
    let half_width = if is_binomial(scenario) {
        0.8
    } else {
        1.5 * scenario.get(Settings::sigma)
    };
    if has_two_arms(scenario) {
        Some(if is_poisson(scenario) {
            SliderScale::Log(0.2, 3.0)
        } else {
            SliderScale::Linear(-half_width, half_width)
        })
    } else {
        get_arm_value_slider(scenario, row)
    }
}

fn get_sd_slider(scenario: &Scenario, _: usize) -> Option<SliderScale> {
    let sigma = scenario.get(Settings::sigma);
    Some(if is_binomial(scenario) {
        SliderScale::Log(0.01, 0.5)
    } else if is_poisson(scenario) {
        SliderScale::Log(0.05, 2.0)
    } else {
        SliderScale::Log(0.02 * sigma, 5.0 * sigma)
    })
}

/// A count's slider runs to the arm's size, or to three times the events that the historical rate gives.
fn get_count_slider(scenario: &Scenario, size: f64) -> Option<SliderScale> {
    let settings = Settings::from(scenario);
    Some(SliderScale::Linear(
        0.0,
        if is_poisson(scenario) {
            (3.0 * settings.centre() * settings.follow_up * size)
                .ceil()
                .max(10.0)
        } else {
            size
        },
    ))
}

const fn create_number_param(label: &'static str, domain: Domain, default: &'static str) -> Param {
    Param::number(label, "", domain, default)
}

const OUTCOME_DOMAIN: Domain = Domain::LOCATION.or_percent();
const SAMPLE_SIZE: Domain =
    Domain::integer_range(1.0, MAX_PATIENTS).with_slider(SliderScale::Linear(1.0, 120.0));
const COUNT_DOMAIN: Domain = Domain::integer_range(0.0, 10.0 * MAX_EXPECTED_EVENTS);
const CUTOFF: Domain =
    Domain::between(CUTOFF_RANGE[0], CUTOFF_RANGE[1]).with_slider(SliderScale::Linear(0.5, 0.995));
const SHAPE: Param = create_number_param(
    "",
    Domain::between(0.001, 1e6).with_slider(SliderScale::Log(0.2, 300.0)),
    "",
)
.group(ParamGroup::AdvancedPrior)
.with_condition(has_counts);

parameters! {
    #[derive(Clone)]
    pub struct Settings {
        method: MethodKind = Param::choice("Method", MethodKind::OPTIONS)
            .group(ParamGroup::Query)
            .with_condition(|scenario| !shows_panel(scenario, &["tipping"])),
        w: f64 = W.with_condition(|scenario| uses_method(scenario, MethodKind::Robust)),
        a0: f64 = create_number_param("Power parameter", Domain::between(0.001, 1.0), "0.5")
            .help("The historical prior keeps this fraction of its effective sample size.")
            .with_condition(|scenario| uses_method(scenario, MethodKind::Power)),
        delta: Option<f64> = create_number_param("Clinically significant drift, optional", Domain::SD.or_percent(), "")
            .with_percent_display(is_binomial)
            .help("If empty, 15% for response rates, a log ratio of 0.4 for event rates, and half a patient’s SD for means.")
            .with_slider_scale(get_sd_slider)
            .with_condition(|scenario| uses_method(scenario, MethodKind::Sam)),
        alpha_pool: f64 = create_number_param("Level of the test", Domain::PROBABILITY, "0.1")
            .help("The historical prior is dropped if the arm’s tail probability is no more than this.")
            .with_condition(|scenario| uses_method(scenario, MethodKind::Test)),
        control: f64 = create_number_param("True value on control", OUTCOME_DOMAIN, "0.25")
            .with_percent_display(is_binomial)
            .group(ParamGroup::Query)
            .with_slider_scale(get_arm_value_slider)
            .with_condition(|scenario| has_two_arms(scenario) && !shows_analysis(scenario) && !shows_panel(scenario, &["assurance"])),
        effect: f64 = create_number_param("True effect", OUTCOME_DOMAIN, "0.35")
            .with_percent_display(is_binomial)
            .help("The effect that the trial should be able to find.")
            .group(ParamGroup::Query)
            .with_slider_scale(get_effect_slider)
            .with_condition(|scenario| !shows_analysis(scenario)),
        effect_sd: f64 = create_number_param("SD of the true effect", Domain::SD_OR_ZERO.or_percent(), "0")
            .with_percent_display(is_binomial)
            .help("The design prior’s uncertainty about the effect.")
            .group(ParamGroup::Query)
            .with_slider_scale(|scenario, _| {
                let settings = Settings::from(scenario);
                Some(SliderScale::Linear(0.0, if is_binomial(scenario) { 0.3 } else if is_poisson(scenario) || is_time_to_event(scenario) { 0.6 } else { settings.sigma }))
            })
            .with_condition(|scenario| shows_panel(scenario, &["assurance"])),
        alpha: f64 = create_number_param("Limit on the type I error", Domain::between(0.0001, 0.5).or_percent().with_slider(SliderScale::Log(0.005, 0.2)), "0.025")
            .with_percent_display(|_| true)
            .group(ParamGroup::Query)
            .with_condition(shows_calibration),
        calibrate: Calibration = Param::choice("The limit holds", Calibration::OPTIONS)
            .group(ParamGroup::Query)
            .with_condition(|scenario| shows_calibration(scenario) && has_two_arms(scenario)),
        design_w: f64 = create_number_param("Design prior’s historical weight", Domain::PROBABILITY, "1")
            .help("The true control value follows the historical prior with this probability, and otherwise the vague component.")
            .group(ParamGroup::Query)
            .with_condition(|scenario| has_two_arms(scenario) && (shows_panel(scenario, &["assurance"]) || shows_calibration(scenario) && scenario.get(Settings::calibrate) == Calibration::Average)),
        r: f64 = create_number_param("Responders, treated", COUNT_DOMAIN, "14")
            .observed()
            .with_slider_scale(|scenario, _| get_count_slider(scenario, scenario.get(Settings::n)))
            .with_condition(|scenario| has_counts(scenario) && shows_analysis(scenario)),
        r_control: f64 = create_number_param("Responders, control", COUNT_DOMAIN, "1")
            .observed()
            .with_slider_scale(|scenario, _| get_count_slider(scenario, scenario.get(Settings::n_control)))
            .with_condition(|scenario| has_counts(scenario) && has_two_arms(scenario) && shows_analysis(scenario)),
        y: f64 = create_number_param("Mean, treated", OUTCOME_DOMAIN, "0.7")
            .observed()
            .with_slider_scale(get_arm_value_slider)
            .with_condition(|scenario| is_normal(scenario) && shows_analysis(scenario)),
        y_control: f64 = create_number_param("Mean, control", OUTCOME_DOMAIN, "0.2")
            .observed()
            .with_slider_scale(get_arm_value_slider)
            .with_condition(|scenario| is_normal(scenario) && has_two_arms(scenario) && shows_analysis(scenario)),
        n: f64 = create_number_param("Patients, treated", SAMPLE_SIZE, "24")
            .observed()
            .with_slider_scale(|scenario, _| is_time_to_event(scenario).then_some(SliderScale::Linear(1.0, 600.0))),
        n_control: f64 = create_number_param("Patients, control", SAMPLE_SIZE, "6").observed().with_condition(has_two_arms),
                follow_up: f64 = create_number_param("Exposure per patient", Domain::positive(0.1, 10.0), "1")
            .help("The follow-up, in the unit of time that the rates use.")
            .observed()
            .with_condition(is_poisson),
        outcome: OutcomeKind = Param::choice("Endpoint", OutcomeKind::OPTIONS)
            .group(ParamGroup::AdvancedPrior),
        arms: Arms = Param::choice("Arms", Arms::OPTIONS)
            .help("With two, the control arm borrows. With one, the effect itself does.")
            .group(ParamGroup::AdvancedPrior)
            .with_condition(|scenario| !is_time_to_event(scenario)),
        sigma: f64 = Param::number("One patient’s SD", "σ", Domain::SD, "0.8")
            .group(ParamGroup::AdvancedPrior)
            .with_slider_scale(get_sd_slider)
            .with_condition(is_normal),
        a: Vec<f64> = SHAPE.with_label("Historical beta: a")
            .default("11")
            .help("It acts like a number of historical responders or events.")
            .column(MissingColumnPolicy::Refused),
        b: Vec<f64> = SHAPE.with_label("Historical beta: b")
            .default("32")
            .help("It acts like a number of historical non-responders, or an exposure.")
            .column(MissingColumnPolicy::Refused),
        r#ref: Vec<f64> = create_number_param("Historical mean", OUTCOME_DOMAIN, "")
            .group(ParamGroup::AdvancedPrior)
            .with_slider_scale(get_arm_value_slider)
            .column(MissingColumnPolicy::Refused)
            .with_condition(is_normal),
        sd_borrow: Vec<f64> = create_number_param("Historical SD", Domain::SD_OR_ZERO, "")
            .group(ParamGroup::AdvancedPrior)
            .with_slider_scale(get_sd_slider)
            .column(MissingColumnPolicy::Refused)
            .with_condition(is_normal),
        share: Vec<f64> = SHARE.group(ParamGroup::AdvancedPrior),
        weak_a: f64 = SHAPE.with_label("Vague beta: a").default("1"),
        weak_b: f64 = SHAPE.with_label("Vague beta: b").default("1"),
        weak_mean: Option<f64> = create_number_param("Vague component’s mean, optional", OUTCOME_DOMAIN, "")
            .help("If it is empty, it is the historical mean.")
            .group(ParamGroup::AdvancedPrior)
            .with_slider_scale(get_arm_value_slider)
            .with_condition(is_normal),
        sd_weak: Option<f64> = create_number_param("Vague component’s SD, optional", Domain::SD, "")
            .help("If empty, one patient’s SD.")
            .group(ParamGroup::AdvancedPrior)
            .with_slider_scale(get_sd_slider)
            .with_condition(is_normal),
        treated_a: Option<f64> = SHAPE.with_label("Treated arm’s a, optional")
            .help("If it is empty, it is the vague beta’s.")
            .with_condition(|scenario| is_binomial(scenario) && has_two_arms(scenario)),
        treated_b: Option<f64> = SHAPE.with_label("Treated arm’s b, optional")
            .help("If it is empty, it is the vague beta’s.")
            .with_condition(|scenario| is_binomial(scenario) && has_two_arms(scenario)),
        direction: Direction = Param::choice("Success means", Direction::OPTIONS)
            .group(ParamGroup::Decision),
        threshold: f64 = create_number_param("Effect threshold", OUTCOME_DOMAIN, "0").with_percent_display(is_binomial).group(ParamGroup::Decision).with_slider_scale(get_effect_slider),
        certainty: f64 = create_number_param("Posterior probability cut-off", CUTOFF, "0.975")
            .help("The cut-off: a trial succeeds when the posterior probability exceeds this.")
            .group(ParamGroup::Decision),
        threshold2: Option<f64> = create_number_param("Second threshold, optional", OUTCOME_DOMAIN, "")
            .with_percent_display(is_binomial)
            .help("An effect that matters, which the trial must pass too.")
            .group(ParamGroup::Decision)
            .with_domain(OUTCOME_DOMAIN.with_slider(SliderScale::None)),
        certainty2: f64 = create_number_param("Second cut-off", CUTOFF, "0.5")
            .group(ParamGroup::Decision)
            .with_condition(|scenario| scenario.has(Settings::threshold2)),
        others: bool = Param::switch("Draw the other methods")
            .selecting_view()
            .with_condition(|scenario| shows_panel(scenario, &["errors"])),
        power_goal: f64 = create_number_param("Target power", Domain::between(0.01, 0.999), "0.8")
            .group(ParamGroup::Query)
            .with_slider_scale(|_, _| Some(SliderScale::Linear(0.5, 0.95)))
                        .with_condition(|scenario| shows_panel(scenario, &["size"])),
        cutoff: CutoffChoice = Param::choice("Cut-off", CutoffChoice::OPTIONS).selecting_view().with_condition(|scenario| shows_panel(scenario, &["size"])),
        // The query of the Cohorts analysis that the historical prior was fitted to.
        source: Rc<str> = Param::state(),
    }
}
