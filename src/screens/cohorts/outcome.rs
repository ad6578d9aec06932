//! The outcome types of a cohort. A new type needs a likelihood in the library and an entry here.

use std::sync::Arc;

use super::{OutcomeKind, Settings};
use crate::math::Normal;
use crate::model::{Events, Likelihood, Responders};
use crate::panel::Scale;
use crate::scenario::{Key, Scenario};

pub struct Outcome {
    /// The two data columns. Dragging a cohort's estimate edits the first.
    pub columns: [Key<Vec<f64>>; 2],
    pub likelihood: fn(f64, f64) -> Arc<dyn Likelihood>,
    pub scale: Scale,
    /// The axis' title, unless the user gives one.
    pub title: Option<&'static str>,
    /// The key of the example that is loaded when this outcome is selected.
    pub example: &'static str,
    /// For count outcomes, whose scale is known: computes the prior mean of μ from the totals of
    /// the two columns.
    pub compute_default_centre: Option<fn(f64, f64) -> f64>,
}

impl OutcomeKind {
    pub fn get_definition(self) -> Outcome {
        match self {
            Self::Normal => Outcome {
                columns: [Settings::est, Settings::se],
                likelihood: |est, se| Arc::new(Normal::new(est, se)),
                scale: Scale::Plain,
                title: None,
                example: "ages",
                compute_default_centre: None,
            },
            Self::Binomial => Outcome {
                columns: [Settings::r, Settings::n],
                likelihood: |r, n| Arc::new(Responders::new(r as u32, n as u32)),
                scale: Scale::LogOdds,
                title: Some("Responders"),
                example: "spondylitis",
                // The default is log odds of 0, unless the pooled response rate is near 0 or 1.
                compute_default_centre: Some(|r, n| {
                    Some(((r + 0.5) / (n - r + 0.5)).ln())
                        .filter(|centre| centre.abs() > 3.0)
                        .unwrap_or(0.0)
                }),
            },
            Self::Poisson => Outcome {
                columns: [Settings::events, Settings::exposure],
                likelihood: |events, exposure| Arc::new(Events::new(events as u32, exposure)),
                scale: Scale::Rate,
                title: Some("Events per unit of exposure"),
                example: "infections",
                compute_default_centre: Some(|events, exposure| (events.max(0.5) / exposure).ln()),
            },
        }
    }
}

impl Outcome {
    pub fn from_scenario(scenario: &Scenario) -> Self {
        scenario.get(Settings::outcome).get_definition()
    }

    pub fn create_likelihoods(&self, scenario: &Scenario) -> Vec<Arc<dyn Likelihood>> {
        let [first, second] = self.columns.map(|key| scenario.get(key));
        first
            .into_iter()
            .zip(second)
            .map(|(first, second)| (self.likelihood)(first, second))
            .collect()
    }
}
