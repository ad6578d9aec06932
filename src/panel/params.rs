//! Parameters that several screens share, and the conflicts among them.

use crate::panel::page;
use crate::scenario::param::{MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Conflict, Domain, Key, Param, Rows, Scenario};

pub const THRESHOLD: Param = Param::number("Threshold", "", Domain::LOCATION, "0")
    .help("A value that matters, such as no effect.")
    .group(ParamGroup::Display)
    .keyed(page::THRESHOLD);
pub const ESTIMATE: Param = Param::number("Cohort estimate", "y", Domain::LOCATION, "0.55")
    .help("What the target cohort’s own data give.")
    .observed();
pub const STANDARD_ERROR: Param = Param::number("Standard error", "s", Domain::SD, "0.20")
    .help("The SD of the estimate’s sampling error.")
    .observed();
pub const REFERENCE: Param = Param::number("Reference", "", Domain::LOCATION, "0.10")
    .help("The value in the cohort that is borrowed from.")
    .observed();
pub const REFERENCE_SE: Param =
    Param::number("Reference’s standard error", "", Domain::SD_OR_ZERO, "0")
        .help("Zero treats the reference as known.")
        .observed();
pub const KAPPA: Param = Param::number(
    "Commensurability",
    "κ",
    Domain::PRECISION,
    "11.11111111111111",
)
.help("The precision of the link: one over the variance of the difference between target and reference.");
pub const W: Param = Param::number(
    "Prior weight on borrowing",
    "w",
    Domain::PROBABILITY,
    "0.80",
)
.help("The prior probability of the informative component. RBesT’s robustify weight is 1 − w.");
pub const SD_BORROW: Param =
    Param::number("Informative component’s SD", "", Domain::SD_OR_ZERO, "0.20")
        .help("How far the target may be from the reference if the two are alike.");
pub const VAGUE_SD_PARAM: Param = Param::number(
    "Vague component’s SD",
    "",
    Domain::SD.with_slider(SliderScale::Scale(50.0)),
    "1",
)
.help("How far the target may be if it is not like the reference.");
pub const VAGUE_MEAN_PARAM: Param =
    Param::number("Vague component’s mean, optional", "", Domain::LOCATION, "")
        .help("Leave it empty to centre the vague component on the reference.");

pub const SEED: Param = Param::number(
    "Seed",
    "",
    Domain::integer_range(0.0, u32::MAX as f64).with_slider(SliderScale::None),
    "1",
)
.help("Another seed gives other random draws.")
.group(ParamGroup::Display)
.keyed(SEED_KEY)
.with_condition(|scenario| page::shows_panel(scenario, &["patients", "counting", "trials"]));
pub const SEED_KEY: Key<f64> = Key::new("seed");

pub const EXPONENT: Param =
    Param::number("Allometric exponent", "", Domain::between(0.0, 2.0), "0.75")
        .help("Clearance grows as weight to this power. 1 is the same for every kg.");

pub const SHARE: Param = Param::number(
    "Share",
    "",
    Domain::between(0.0, 1e6).with_slider(SliderScale::Linear(0.0, 2.0)),
    "1",
)
.help("This component’s relative weight within the informative prior. Shares need not add up to 1.")
.column(MissingColumnPolicy::Default)
.with_condition(|scenario| scenario.row_count() > 1);
pub const COMPONENTS: Rows = Rows::new("component", 8, "8 mixture components");
pub const COHORTS: Rows = Rows::new("cohort", 1000, "1,000 cohorts");

pub fn find_share_conflict(scenario: &Scenario) -> Option<Conflict> {
    const KEY: Key<Vec<f64>> = Key::new("share");
    let message = || "Every share is 0. At least one share must be above 0.".into();
    scenario
        .get(KEY)
        .iter()
        .all(|&share| share == 0.0)
        .then(|| Conflict::new(&[KEY.name], message()))
}

/// A linear slider scale from `min` to three times `count`, and at least to 30.
pub fn create_count_slider(min: f64, count: f64) -> Option<SliderScale> {
    Some(SliderScale::Linear(min, (3.0 * count).max(30.0)))
}

pub fn describe_excess_responders(responders: f64, patients: f64) -> String {
    format!("{responders} responders are more than the {patients} patients.")
}

/// `key` contains only the selector's key.
pub fn find_target_conflict(
    key: &'static [&'static str],
    target: f64,
    row_count: usize,
) -> Option<Conflict> {
    let message =
        || format!("The target is row {target}, past the last row. Use 1 to {row_count}.");
    (target > row_count as f64).then(|| Conflict::new(key, message()))
}

/// A non-degenerate prior needs a scale above zero. `key` contains only the scale's key.
pub fn find_zero_scale_conflict(key: &'static [&'static str], family: &str) -> Conflict {
    let allowed = "Use a number from 1e-6 to 1000000.";
    Conflict::new(
        key,
        format!(
            "The prior’s scale ({}) may be 0 only when {family} is fixed. {allowed}",
            key[0]
        ),
    )
}

crate::choices! {
    pub enum Direction {
        Above = "above" "Above the threshold",
        Below = "below" "Below the threshold",
    }
}
