//! The labels of Design's controls and axes, which depend on the endpoint.

use super::{OutcomeKind, Settings};
use crate::scenario::Scenario;

/// The label of the parameter `key`, if the endpoint changes it. "observed" is the heading of the observed group.
pub fn find_endpoint_label(key: &str, scenario: &Scenario) -> Option<&'static str> {
    Some(match (scenario.get(Settings::outcome), key) {
        (OutcomeKind::Poisson, "r") => "Events, treated",
        (OutcomeKind::Poisson, "r_control") => "Events, control",
        (OutcomeKind::Poisson, "control") => "True event rate on control",
        (OutcomeKind::Poisson, "effect") if super::settings::has_two_arms(scenario) => {
            "True rate ratio"
        }
        (OutcomeKind::Poisson, "effect") => "True event rate",
        (OutcomeKind::Poisson, "effect_sd") => "SD of its log",
        (OutcomeKind::Poisson, "a") => "Historical gamma: shape",
        (OutcomeKind::Poisson, "b") => "Historical gamma: rate",
        (OutcomeKind::Poisson, "weak_a") => "Vague gamma: shape",
        (OutcomeKind::Poisson, "weak_b") => "Vague gamma: rate",
        (OutcomeKind::TimeToEvent, "n") => "Events",
        (OutcomeKind::TimeToEvent, "y") => "Observed log hazard ratio",
        (OutcomeKind::TimeToEvent, "effect") => "True log hazard ratio",
        (OutcomeKind::TimeToEvent, "ref") => "Historical log hazard ratio",
        (OutcomeKind::TimeToEvent, "sigma") => "SD for one event",
        (_, "observed") => "The trial",
        _ => return None,
    })
}

impl Settings {
    /// The effect's name, for use within a sentence.
    pub(super) fn get_effect_name(&self) -> &'static str {
        match (self.outcome, self.has_control()) {
            (OutcomeKind::Poisson, true) => "a rate ratio",
            (OutcomeKind::Poisson, false) => "an event rate",
            (OutcomeKind::TimeToEvent, _) => "a hazard ratio",
            _ => "an effect",
        }
    }

    pub(super) fn get_true_effect_title(&self) -> &'static str {
        match (self.outcome, self.has_control()) {
            (OutcomeKind::Poisson, true) => "True rate ratio",
            (OutcomeKind::Poisson, false) => "True event rate",
            (OutcomeKind::TimeToEvent, _) => "True hazard ratio",
            _ => "True effect",
        }
    }

    /// What n counts.
    pub(super) fn get_size_unit(&self) -> &'static str {
        if self.outcome == OutcomeKind::TimeToEvent {
            "events"
        } else {
            "patients"
        }
    }

    pub(super) fn get_size_title(&self) -> &'static str {
        if self.outcome == OutcomeKind::TimeToEvent {
            "Events"
        } else {
            "Treated patients"
        }
    }

    /// The unit of the prior's effective sample size.
    pub(super) fn get_ess_unit(&self) -> &'static str {
        if self.is_poisson() {
            "units of exposure"
        } else {
            self.get_size_unit()
        }
    }
}
