//! Transfers to Compare.

use super::ScreenTransfer;
use crate::panel::Context;
use crate::panel::page::{Page, THRESHOLD};
use crate::panel::params::Direction;
use crate::scenario::{InputError, Scenario};
use crate::screens::commensurate::{self, LinkKind};
use crate::screens::compare::{SCREEN, Settings};
use crate::screens::scaling::{mark_as_derived, set_from_data};
use crate::screens::{SCREENS, robust_prior, shrinkage};

/// Data whose standard errors differ by more than this factor are taken to be in different units.
const MAX_STANDARD_ERROR_RATIO: f64 = 5.0;

/// The shared defaults. Each source screen overrides `fill`.
pub const BASE_TRANSFER: ScreenTransfer = ScreenTransfer {
    to: "compare",
    label: "Compare five approaches on these data",
    is_offered: |_| true,
    describe_omissions: |_| "",
    is_primary: false,
    retained_keys: &[
        Settings::n.name,
        Settings::truth.name,
        Settings::tau_scale.name,
        Settings::kappa.name,
    ],
    list_keys_in_other_units: |previous, next| {
        let ratio = next.get(Settings::s) / previous.get(Settings::s);
        if ratio.ln().abs() > MAX_STANDARD_ERROR_RATIO.ln() {
            &[
                Settings::truth.name,
                Settings::tau_scale.name,
                Settings::kappa.name,
                THRESHOLD.name,
            ]
        } else {
            &[]
        }
    },
    fill: |source, _, target| fill_from_source(source.scenario, target, &[]),
};

/// Whether the estimate and all reference means are below the effect threshold.
fn is_below_threshold(scenario: &Scenario) -> bool {
    let threshold = scenario.get(THRESHOLD).unwrap_or(0.0);
    let references = scenario.get(Settings::r#ref);
    !references.is_empty()
        && references
            .into_iter()
            .chain([scenario.get(Settings::y)])
            .all(|value| value < threshold)
}

/// Copies the data from `source`, and scales to them each prior that is neither in `supplied_keys`
/// nor set by the user.
pub fn fill_from_source(
    source: &Scenario,
    target: &mut Scenario,
    supplied_keys: &[&str],
) -> Result<(), InputError> {
    for key in [Settings::y.name, Settings::s.name]
        .into_iter()
        .filter(|key| source.find_param(key).is_some())
    {
        target.copy(source, &[key]);
    }
    let user_keys = target.get(Page::own);
    let is_unset_by_user = |key: &str| !user_keys.contains(key);
    let (sets_threshold, sets_direction) = (
        is_unset_by_user(THRESHOLD.name),
        is_unset_by_user(Settings::direction.name),
    );
    if let Some(threshold) = source.get(THRESHOLD).filter(|_| sets_threshold) {
        target.set_value(Settings::threshold, threshold);
    }
    let screen = SCREENS
        .iter()
        .find(|screen| std::ptr::eq(&screen.schema, source.schema));
    let example = screen.map(|screen| screen.open_example(screen.example(source)));
    if sets_direction
        && (is_below_threshold(target)
            || example.is_some_and(|example| is_below_threshold(&example)))
    {
        target.set_value(Settings::direction, Direction::Below);
    }
    let Settings {
        s,
        threshold,
        direction,
        ..
    } = (&*target).into();
    if is_unset_by_user(Settings::truth.name) {
        target.set_value(
            Settings::truth,
            threshold
                + if direction == Direction::Above {
                    2.0 * s
                } else {
                    -2.0 * s
                },
        );
        mark_as_derived(target, [Settings::truth.name]);
    }
    let priors_to_scale: Vec<_> = SCREEN
        .priors
        .iter()
        .filter(|prior| !supplied_keys.contains(&prior.keys[0]) && is_unset_by_user(prior.keys[0]))
        .collect();
    set_from_data(target, &priors_to_scale);
    Ok(())
}

pub const FROM_SHRINKAGE: ScreenTransfer = ScreenTransfer {
    fill: |&Context {
               scenario: source, ..
           },
           _,
           target| {
        let shrinkage::Settings { mu, tau, .. } = source.into();
        target.set_value(Settings::r#ref, [mu]);
        target.set_value(Settings::ref_se, 0.0);
        if !target.get(Page::own).contains(Settings::kappa.name) {
            target.set_value(Settings::kappa, 1.0 / (tau * tau));
        }
        target.set_value(Settings::sd_borrow, [tau]);
        fill_from_source(
            source,
            target,
            &[Settings::kappa.name, Settings::sd_borrow.name],
        )
    },
    ..BASE_TRANSFER
};

pub const FROM_COMMENSURATE: ScreenTransfer = ScreenTransfer {
    describe_omissions: |scenario| match scenario.get(commensurate::Settings::link) {
        LinkKind::Fixed => "",
        _ => {
            "Compare uses a fixed κ, so the prior on κ is not transferred. It gets a fixed κ in the data’s units."
        }
    },
    fill: |&Context {
               scenario: source, ..
           },
           _,
           target| {
        let commensurate::Settings {
            r#ref,
            ref_se,
            kappa,
            link,
            ..
        } = source.into();
        target.set_value(Settings::r#ref, [r#ref]);
        target.set_value(Settings::ref_se, ref_se);
        if link == LinkKind::Fixed {
            target.set_value(Settings::kappa, kappa);
        }
        fill_from_source(
            source,
            target,
            if link == LinkKind::Fixed {
                &[commensurate::Settings::kappa.name]
            } else {
                &[]
            },
        )
    },
    ..BASE_TRANSFER
};

pub const FROM_MIXTURE: ScreenTransfer = ScreenTransfer {
    fill: |source, _, target| {
        let keys: Vec<&str> = robust_prior::Settings::PARAMS
            .iter()
            .map(|param| param.key)
            .collect();
        target.copy(source.scenario, &keys);
        fill_from_source(source.scenario, target, &keys)
    },
    ..BASE_TRANSFER
};
