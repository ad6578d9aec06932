//! The settings of a robust mixture prior, which Mixture and Compare both have.

use super::scaling::{DataPrior, set_from_data};
use crate::math::{Distribution, Mixture, Normal};
use crate::model::{RobustMixture, create_vague_component};
use crate::panel::Warning;
use crate::panel::params::*;
use crate::scenario::param::{MissingColumnPolicy, ParamGroup};
use crate::{Result, parameters};

parameters! {
    pub struct Settings {
        y: f64 = ESTIMATE.default("1.00"),
        s: f64 = STANDARD_ERROR,
        w: f64 = W,
        r#ref: Vec<f64> = REFERENCE.group(ParamGroup::Prior).column(MissingColumnPolicy::Default),
        sd_borrow: Vec<f64> = SD_BORROW.column(MissingColumnPolicy::Default),
        share: Vec<f64> = SHARE,
        sd_weak: f64 = VAGUE_SD_PARAM,
        weak_mean: Option<f64> = VAGUE_MEAN_PARAM,
        ref_se: f64 = REFERENCE_SE.group(ParamGroup::Prior),
    }
}

impl Settings {
    fn create_components(&self) -> Result<Mixture> {
        let component = |row: usize| {
            (
                self.share[row],
                Normal::new(self.r#ref[row], self.sd_borrow[row]).convolve_with_noise(self.ref_se),
            )
        };
        Mixture::new((0..self.share.len()).map(component).collect())
    }

    pub fn create_model(&self, sd_weak: f64) -> Result<RobustMixture> {
        let borrowing = self.create_components()?;
        let weak = create_vague_component(
            Normal::new(borrowing.mean(), self.ref_se),
            self.weak_mean,
            sd_weak,
        );
        Ok(RobustMixture {
            borrowing,
            weak,
            w: self.w,
        })
    }
}

pub const VAGUE_NOT_WIDER_WARNING: Warning = Warning {
    id: "weak-not-wider",
    title: "The vague component is not the widest",
    evidence: "With an SD of {sd_weak}, it cannot protect against a prior–data conflict.",
    panel: "conflict",
    action_label: "Widen the vague component",
};

pub fn widen_vague_component(scenario: &mut crate::scenario::Scenario) {
    set_from_data(scenario, &[&VAGUE_COMPONENT_PRIOR]);
}

/// Sets the vague component's SD to 5 times the larger of the standard error and the informative
/// mixture's SD, and at least twice the SD of any informative component.
pub const VAGUE_COMPONENT_PRIOR: DataPrior = DataPrior {
    keys: &[Settings::sd_weak.name],
    set: |scenario| {
        let settings = Settings::from(&*scenario);
        let Ok(borrowing) = settings.create_components() else {
            return;
        };
        let widest = borrowing
            .components()
            .iter()
            .map(|component| component.1.sd)
            .fold(0.0, f64::max);
        scenario.set_value(
            Settings::sd_weak,
            (5.0 * settings.s.max(borrowing.sd())).max(2.0 * widest),
        );
    },
};
