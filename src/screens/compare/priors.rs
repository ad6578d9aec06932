//! Compare's priors in the units of its data.

use super::Settings;
use crate::screens::robust_prior::VAGUE_COMPONENT_PRIOR;
use crate::screens::scaling::DataPrior;

/// Each prior uses the same multiple of the standard error as its default does.
pub const PRIORS: &[DataPrior] = &[
    DataPrior {
        keys: &[Settings::tau_scale.name],
        set: |scenario| scenario.set_value(Settings::tau_scale, 1.25 * scenario.get(Settings::s)),
    },
    DataPrior {
        keys: &[Settings::kappa.name],
        set: |scenario| {
            scenario.set_value(Settings::kappa, (1.5 * scenario.get(Settings::s)).powi(-2))
        },
    },
    DataPrior {
        keys: &[Settings::sd_borrow.name],
        // Multiple components are a fitted prior, which counts as data and is not rescaled.
        set: |scenario| {
            if scenario.row_count() == 1 {
                scenario.set_value(Settings::sd_borrow, [scenario.get(Settings::s)]);
            }
        },
    },
    VAGUE_COMPONENT_PRIOR,
];
