//! Applies Design's calibrated cut-off to its own scenario.

use super::ScreenTransfer;
use crate::panel::page::{Page, shows_panel};
use crate::scenario::InputError;
use crate::screens::design::{Settings, find_rounded_cutoff};

pub const APPLY_CUTOFF: ScreenTransfer = ScreenTransfer {
    to: "design",
    label: "Apply the calibrated cut-off",
    is_primary: true,
    is_offered: |scenario| shows_panel(scenario, &["calibration"]),
    describe_omissions: |_| "",
    retained_keys: &[],
    list_keys_in_other_units: |_, _| &[],
    fill: |context, _, target| {
        let cutoff = find_rounded_cutoff(context.scenario)?.ok_or_else(|| InputError::Other("No cut-off from 0.5 to 0.9999 meets the limit on the type I error. Borrow less, or raise the limit.".into()))?;
        *target = context.scenario.clone();
        target.set_value(Settings::certainty, cutoff);
        let user_keys = target.get(Page::own);
        target.set_value(
            Page::own,
            user_keys
                .iter()
                .filter(|&key| key != Settings::certainty.name)
                .chain([Settings::certainty.name])
                .collect::<crate::scenario::Names>(),
        );
        Ok(())
    },
};
