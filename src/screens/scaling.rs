//! Scales priors to the data's units, and distinguishes derived priors from user-set ones.

use super::Screen;
use crate::math::{mean, median, sample_sd};
use crate::panel::page::Page;
use crate::scenario::param::SliderScale;
use crate::scenario::{Cell, Scenario};
use crate::text::join_list;

/// Edited data no longer match the priors once they imply SDs larger or smaller by more than this
/// factor.
const MAX_SCALE_DRIFT: f64 = 4.0;

/// A prior that can be derived from the data. If the user has set any of its `keys`, none changes.
pub struct DataPrior {
    pub keys: &'static [&'static str],
    pub set: fn(&mut Scenario),
}

/// The mean of a set of estimates, and their scale u = √(variance + median standard error²).
pub struct DataScale {
    pub centre: f64,
    pub spread: f64,
}

impl DataScale {
    pub fn from_estimates(estimates: &[f64], standard_errors: &[f64]) -> Self {
        let spread = sample_sd(estimates)
            .unwrap_or(0.0)
            .hypot(median(standard_errors));
        // Centred estimates have a mean of 0, apart from rounding.
        let centre = Some(mean(estimates)).filter(|centre| centre.abs() > 1e-12 * spread);
        Self {
            centre: centre.unwrap_or(0.0),
            spread,
        }
    }

    /// The SD of a vague prior on a location parameter.
    pub fn get_vague_sd(&self) -> f64 {
        10.0 * self.spread
    }
}

impl Screen {
    /// Whether the value of `key` is neither the example's nor one that the page derived.
    pub fn is_customised(&'static self, scenario: &Scenario, key: &str) -> bool {
        let differs =
            || scenario.cells(key) != self.open_example(self.example(scenario)).cells(key);
        scenario.get(Page::own).contains(key)
            || !scenario.get(Page::auto).contains(key) && differs()
    }

    /// Partitions the priors into (not set by the user, set by the user).
    fn partition_priors_by_owner(
        &'static self,
        scenario: &Scenario,
    ) -> (Vec<&'static DataPrior>, Vec<&'static DataPrior>) {
        self.priors.iter().partition(|prior| {
            !prior
                .keys
                .iter()
                .any(|key| scenario.get(Page::own).contains(key))
        })
    }

    /// Derives from the data each prior that the user has not set, and describes all the priors.
    pub fn scale_priors(&'static self, scenario: &mut Scenario) -> String {
        let (mut derived, user_set) = self.partition_priors_by_owner(scenario);
        set_from_data(scenario, &derived);
        // A prior weight has no unit, so it returns to its default whatever the data are.
        let is_weight = |key: &&str| {
            scenario.find_param(key).and_then(|param| param.domain())
                == Some(crate::scenario::Domain::PROBABILITY)
        };
        derived.retain(|prior| !prior.keys.iter().all(is_weight));
        let scaled = describe_priors(scenario, &derived)
            .map(|priors| format!("Priors set from the data: {priors}."));
        let retained = describe_priors(scenario, &user_set)
            .map(|priors| format!("Kept as you set them: {priors}."));
        scaled
            .into_iter()
            .chain(retained)
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn has_own_priors(&'static self, scenario: &Scenario) -> bool {
        !self.partition_priors_by_owner(scenario).1.is_empty()
    }

    pub fn scale_all_priors(&'static self, scenario: &mut Scenario) -> String {
        mark_as_derived(
            scenario,
            self.priors.iter().flat_map(|prior| prior.keys).copied(),
        );
        self.scale_priors(scenario)
    }

    /// Describes the values in use that were derived from the data.
    pub fn describe_scaled_priors(&'static self, scenario: &Scenario) -> Option<String> {
        let derived = scenario.get(Page::auto);
        let scaled = self
            .priors
            .iter()
            .filter(|prior| prior.keys.iter().all(|key| derived.contains(key)));
        describe_priors(scenario, &scaled.collect::<Vec<_>>())
    }

    /// Whether the table's scale or location no longer matches the derived or example priors.
    pub fn has_mismatched_priors(&'static self, scenario: &Scenario) -> bool {
        let derived = self.partition_priors_by_owner(scenario).0;
        let (mut baseline, mut expected) =
            (self.open_example(self.example(scenario)), scenario.clone());
        set_from_data(&mut baseline, &derived);
        baseline.copy(
            scenario,
            &scenario.get(Page::auto).iter().collect::<Vec<_>>(),
        );
        set_from_data(&mut expected, &derived);
        derived.iter().any(|prior| {
            let (mut shift, mut sd) = (0.0, f64::INFINITY);
            for param in prior.keys.iter().filter_map(|key| scenario.find_param(key)) {
                let [before, after] = [&baseline, &expected]
                    .map(|state| state.cells(param.key).first().map_or(0.0, Cell::number));
                match param.domain().map(|domain| domain.slider_scale) {
                    Some(SliderScale::Location) => shift = (after - before).abs(),
                    Some(_) if (after / before).ln().abs() > MAX_SCALE_DRIFT.ln() => return true,
                    Some(_) => sd = before,
                    None => {}
                }
            }
            shift > 0.5 * sd
        })
    }
}

pub fn mark_as_derived<'a>(scenario: &mut Scenario, keys: impl IntoIterator<Item = &'a str>) {
    for key in keys {
        scenario.set_value(Page::auto, scenario.get(Page::auto).with(key, true));
        scenario.set_value(Page::own, scenario.get(Page::own).with(key, false));
    }
}

pub fn set_from_data(scenario: &mut Scenario, priors: &[&DataPrior]) {
    for prior in priors {
        (prior.set)(scenario);
        mark_as_derived(scenario, prior.keys.iter().copied());
    }
}

fn describe_priors(scenario: &Scenario, priors: &[&DataPrior]) -> Option<String> {
    let params = priors
        .iter()
        .flat_map(|prior| prior.keys)
        .filter_map(|key| scenario.find_param(key));
    let values: Vec<String> = params
        .filter(|param| (param.is_in_use)(scenario) && param.domain().is_some())
        .map(|param| {
            format!(
                "{} {}",
                param.get_inline_label(),
                param.format_value(scenario, 4)
            )
        })
        .collect();
    (!values.is_empty()).then(|| join_list(&values))
}
