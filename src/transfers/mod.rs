//! Transfers of an analysis from one screen to another. Screens do not depend on each other.

mod from_cohorts;
mod from_growth;
mod to_compare;
mod within_design;

use crate::panel::Context;
use crate::scenario::{InputError, Scenario};
use crate::screens::{SCREENS, Screen};

/// A button that transfers an analysis to another screen.
pub struct ScreenTransfer {
    pub to: &'static str,
    pub label: &'static str,
    /// Whether this is the recommended next step, which is displayed above the controls.
    pub is_primary: bool,
    pub is_offered: fn(&Scenario) -> bool,
    /// Describes what the target screen cannot represent. The text is displayed beside the button.
    pub describe_omissions: fn(&Scenario) -> &'static str,
    /// The keys, besides the success rule's, that keep any value the user set on the target screen.
    pub retained_keys: &'static [&'static str],
    /// Given the target screen's previous scenario and its new one, lists the keys whose previous
    /// values are in other units.
    pub list_keys_in_other_units: fn(&Scenario, &Scenario) -> &'static [&'static str],
    /// Writes the analysis into the target screen's scenario, which holds the retained settings.
    /// The second argument is that screen's previous scenario.
    pub fill: fn(&Context, &Scenario, &mut Scenario) -> Result<(), InputError>,
}

/// Lists the transfers that start from `screen`.
pub fn list_transfers(screen: &Screen) -> &'static [ScreenTransfer] {
    match screen.key {
        "shrinkage" => &[to_compare::FROM_SHRINKAGE],
        "commensurate" => &[to_compare::FROM_COMMENSURATE],
        "mixture" => &[to_compare::FROM_MIXTURE],
        "cohorts" => from_cohorts::ALL,
        "design" => &[within_design::APPLY_CUTOFF],
        "growth" => &[from_growth::TO_COHORTS],
        _ => &[],
    }
}

/// Whether an import or a transfer can replace the scenario of `screen`, which must therefore record
/// the settings that the user has made.
pub fn tracks_user_settings(screen: &Screen) -> bool {
    screen.import.is_some()
        || SCREENS
            .into_iter()
            .flat_map(list_transfers)
            .any(|transfer| transfer.to == screen.key)
}
