//! Code shared by Subjects and Clearance: the true population to simulate from, and three mark
//! styles.

use crate::chart::MarkStyle;
use crate::chart::style::{CENTRE, LIKELIHOOD, PRIOR};
use crate::math::Normal;
use crate::model::Population;
use crate::panel::page::shows_panel;
use crate::panel::params::{SEED, SEED_KEY};
use crate::scenario::param::{ParamGroup, SliderScale};
use crate::scenario::{Domain, Key, Param, Scenario};

const OMEGA: Key<f64> = Key::new("omega");
const MU: Key<f64> = Key::new("mu");
pub const SUBJECT_COUNT_KEY: Key<f64> = Key::new("count");
pub const SUBGROUP_DIFFERENCE_KEY: Key<f64> = Key::new("split");

/// The styles for between-subject variability, population uncertainty and measurement error.
pub const VARIATION: MarkStyle = PRIOR.named("Between subjects");
pub const UNCERTAINTY: MarkStyle = CENTRE;
pub const MEASUREMENT: MarkStyle = LIKELIHOOD.named("Measurement");

pub const THETA_REF: Param = Param::number(
    "Reference clearance in L/h",
    "",
    Domain::positive(1.0, 100.0),
    "10",
)
.help("A subject’s clearance is this times exp(η).");

pub fn is_simulated(scenario: &Scenario) -> bool {
    scenario.row_count() == 0
}

/// The distinct `names`, in order of first appearance.
pub fn list_distinct_names(mut names: Vec<std::rc::Rc<str>>) -> Vec<std::rc::Rc<str>> {
    let mut seen = std::collections::HashSet::new();
    names.dedup();
    names.retain(|name| seen.insert(name.clone()));
    names
}

fn is_simulating_subjects(scenario: &Scenario) -> bool {
    is_simulated(scenario) && !shows_panel(scenario, &["prior", "scale"])
}

pub const fn create_simulation_params(
    location: Domain,
    sd: Domain,
    max_subjects: f64,
) -> [Param; 5] {
    const fn create_truth_param(key: Key<f64>, param: Param) -> Param {
        param
            .keyed(key)
            .group(ParamGroup::Truth)
            .with_condition(|scenario| is_simulated(scenario) && !shows_panel(scenario, &["prior"]))
    }
    [
        create_truth_param(
            OMEGA,
            Param::number("Between-subject SD", "ω", sd, "0.4")
                .help("How much subjects truly differ, on the log scale."),
        ),
        create_truth_param(
            MU,
            Param::number("Population mean", "μ", location, "0")
                .help("The mean of the subjects’ log ratios η."),
        ),
        create_truth_param(
            SUBJECT_COUNT_KEY,
            Param::number(
                "Subjects",
                "",
                Domain::integer_range(1.0, max_subjects).with_slider(SliderScale::Linear(1.0, 40.0)),
                "8",
            ),
        )
        .with_condition(is_simulating_subjects),
        create_truth_param(
            SUBGROUP_DIFFERENCE_KEY,
            Param::number(
                "Subgroup difference",
                "",
                location.with_slider(SliderScale::Linear(0.0, 2.0)),
                "0",
            )
            .help("The difference between two subgroups. The model ignores it unless the trend is on."),
        ),
        create_truth_param(SEED_KEY, SEED).with_condition(is_simulating_subjects),
    ]
}

/// The true population and the number of subjects to draw, unless data are given.
pub fn get_true_population(scenario: &Scenario) -> Option<(Population, usize)> {
    let [omega, mu, count, split, seed] = [
        OMEGA,
        MU,
        SUBJECT_COUNT_KEY,
        SUBGROUP_DIFFERENCE_KEY,
        SEED_KEY,
    ]
    .map(|key| scenario.get(key));
    is_simulated(scenario).then_some((
        Population {
            eta: Normal::new(mu, omega),
            split,
            seed: seed as u32,
        },
        count as usize,
    ))
}

/// Computes the clearance at `eta`, clamped to a range that can be plotted.
pub fn compute_clamped_clearance(theta_ref: f64, eta: f64) -> f64 {
    theta_ref * eta.clamp(-200.0, 200.0).exp()
}
