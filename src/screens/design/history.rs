//! Creates a design from a historical prior, which is transferred from Cohorts or imported.

use super::{Arms, OutcomeKind, SCREEN, Settings};
use crate::import::Review;
use crate::import::mixture::{HistoricalPrior, MixtureFamily, read_historical_prior};
use crate::panel::page::Page;
use crate::panel::params::Direction;
use crate::scenario::{Cell, InputError, Key, Param, Scenario};
use crate::screens::mark_as_derived;
use crate::text::{
    compute_decimal_exponent, format_exact, format_significant, round_to_power_of_ten,
};

/// The user's settings that have no unit, and so apply to any historical prior.
const UNITLESS_KEYS: [&str; 15] = [
    Settings::alpha.name,
    Settings::calibrate.name,
    Settings::design_w.name,
    Settings::cutoff.name,
    Settings::method.name,
    Settings::w.name,
    Settings::a0.name,
    Settings::alpha_pool.name,
    Settings::n.name,
    Settings::n_control.name,
    Settings::power_goal.name,
    Settings::certainty.name,
    Settings::certainty2.name,
    Settings::others.name,
    Page::level.name,
];
/// Outcomes whose SDs differ by more than this factor are taken to be in different units.
const MAX_SIGMA_RATIO: f64 = 2.0;
/// The default true effect for means, in SDs of one patient's outcome.
const DEFAULT_STANDARDISED_EFFECT: f64 = 0.7;
const MAX_DEFAULT_RATE_DIFFERENCE: f64 = 0.35;
const DEFAULT_RATE_RATIO: f64 = 0.6;
const DEFAULT_EVENT_COUNT: f64 = 200.0;

/// What a historical prior describes.
#[derive(Clone, Copy, PartialEq)]
pub enum PriorTarget {
    ControlArm,
    TreatmentEffect,
    LogHazardRatio,
}

/// Creates a design from the defaults, `prior`, and the user's settings in `previous`. Settings in
/// the outcome's units stay only if `previous` has the same outcome and arms, and a similar σ.
pub fn create_design(
    prior: &HistoricalPrior,
    target: PriorTarget,
    previous: &Scenario,
) -> Result<Scenario, InputError> {
    let (outcome, keys) = match prior.family {
        MixtureFamily::Beta => (OutcomeKind::Binomial, [Settings::a, Settings::b]),
        MixtureFamily::Gamma => (OutcomeKind::Poisson, [Settings::a, Settings::b]),
        MixtureFamily::Normal if target == PriorTarget::LogHazardRatio => (
            OutcomeKind::TimeToEvent,
            [Settings::r#ref, Settings::sd_borrow],
        ),
        MixtureFamily::Normal => (OutcomeKind::Normal, [Settings::r#ref, Settings::sd_borrow]),
    };
    let (arms, previous_settings) = (
        if target == PriorTarget::ControlArm {
            Arms::Two
        } else {
            Arms::One
        },
        Settings::from(previous),
    );
    let has_same_scale = (previous_settings.outcome, previous_settings.arms) == (outcome, arms)
        && prior.sigma.is_none_or(|sigma| {
            (sigma / previous_settings.sigma).ln().abs() < MAX_SIGMA_RATIO.ln()
        });
    let is_retained = |param: &Param| {
        UNITLESS_KEYS.contains(&param.key)
            || has_same_scale
                && ![Settings::outcome.name, Settings::sigma.name].contains(&param.key)
    };
    let mut scenario = SCREEN.create_import_base(previous, &is_retained);
    scenario.set_value(Settings::outcome, outcome);
    scenario.set_value(Settings::arms, arms);

    let create_column = |key: Key<Vec<f64>>, get_value: fn(&(f64, [f64; 2])) -> f64| {
        let param = scenario.require_param(key.name)?;
        let cells: Result<Vec<Cell>, InputError> = prior
            .components
            .components()
            .iter()
            .map(|component| param.parse(&format_exact(get_value(component))))
            .collect();
        cells.map(|cells| (key.name, cells))
    };
    let columns = vec![
        create_column(keys[0], |component| component.1[0])?,
        create_column(keys[1], |component| component.1[1])?,
        create_column(Settings::share, |component| component.0)?,
    ];
    scenario.set_rows(columns)?;
    let mut imported: Vec<(&str, f64)> = prior
        .sigma
        .map(|sigma| (Settings::sigma.name, sigma))
        .into_iter()
        .collect();
    if let Some((weight, [first, second])) = prior.vague_component {
        let names = if prior.family != MixtureFamily::Normal {
            [Settings::weak_a.name, Settings::weak_b.name]
        } else {
            [Settings::weak_mean.name, Settings::sd_weak.name]
        };
        imported.extend([
            (
                Settings::w.name,
                crate::text::round_conversion_error(1.0 - weight),
            ),
            (names[0], first),
            (names[1], second),
        ]);
    }
    for (key, value) in imported {
        scenario.set(
            key,
            vec![scenario.require_param(key)?.parse(&format_exact(value))?],
        );
        mark_as_derived(&mut scenario, [key]);
    }
    derive_plan(&mut scenario);
    Ok(scenario)
}

/// With one arm, the historical rate is the threshold.
fn derive_event_rate_plan(scenario: &mut Scenario, is_unset: &dyn Fn(&str) -> bool) {
    let settings = Settings::from(&*scenario);
    let (mean, exponent) = (
        settings.centre(),
        compute_decimal_exponent(settings.centre()),
    );
    let is_higher_better = !is_unset(Settings::direction.name) && settings.is_higher_better();
    scenario.set_value(
        Settings::direction,
        if is_higher_better {
            Direction::Above
        } else {
            Direction::Below
        },
    );
    let rate = round_to_power_of_ten(mean, exponent - 1);
    let threshold = if settings.has_control() { 1.0 } else { rate };
    let defaults = [
        (Settings::control, rate),
        (Settings::threshold, threshold),
        (
            Settings::effect,
            crate::text::round_conversion_error(
                threshold
                    * if is_higher_better {
                        1.5
                    } else {
                        DEFAULT_RATE_RATIO
                    },
            ),
        ),
        (Settings::weak_b, 1.0 / rate),
        // Each patient then expects between 0.1 and 10 events, whatever the unit of time.
        (
            Settings::follow_up,
            10f64.powi(exponent.clamp(-1, 0) - exponent),
        ),
    ];
    defaults
        .into_iter()
        .filter(|default| is_unset(default.0.name))
        .for_each(|(key, value)| scenario.set_value(key, value));
}

/// Derives from the historical prior the true values and the illustrative result that the user has
/// not set.
fn derive_plan(scenario: &mut Scenario) {
    let (settings, user_keys, derived_keys) = (
        Settings::from(&*scenario),
        scenario.get(Page::own),
        scenario.get(Page::auto),
    );
    let centre = settings.centre();
    let unit = if settings.is_binomial() {
        centre.min(1.0 - centre)
    } else {
        settings.sigma
    };
    let is_unset = |key: &str| !user_keys.contains(key) && !derived_keys.contains(key);
    if settings.is_time_to_event() {
        scenario.set_value(Page::exp, true);
        if is_unset(Settings::n.name) {
            scenario.set_value(Settings::n, DEFAULT_EVENT_COUNT);
        }
    }
    if settings.is_poisson() {
        derive_event_rate_plan(scenario, &is_unset);
    } else if settings.has_control() {
        let round = |value: f64| round_to_power_of_ten(value, compute_decimal_exponent(unit) - 1);
        let (control, sign) = (
            if is_unset(Settings::control.name) {
                round(centre)
            } else {
                settings.control
            },
            if settings.is_higher_better() {
                1.0
            } else {
                -1.0
            },
        );
        let largest_effect = if sign > 0.0 { 1.0 - control } else { control };
        scenario.set_value(Settings::control, control);
        if is_unset(Settings::effect.name)
            || settings.is_binomial() && settings.effect.abs() > largest_effect
        {
            let size = if settings.is_binomial() {
                (0.5 * largest_effect).min(MAX_DEFAULT_RATE_DIFFERENCE)
            } else {
                DEFAULT_STANDARDISED_EFFECT * settings.sigma
            };
            scenario.set_value(Settings::effect, round(sign * size));
            mark_as_derived(scenario, [Settings::effect.name]);
        }
    } else {
        // The alternative hypothesis is the historical effect, and the vague component is centred
        // on no effect.
        if is_unset(Settings::direction.name) {
            scenario.set_value(
                Settings::direction,
                if centre < 0.0 {
                    Direction::Below
                } else {
                    Direction::Above
                },
            );
        }
        if is_unset(Settings::effect.name) {
            scenario.set_value(
                Settings::effect,
                round_to_power_of_ten(
                    centre,
                    compute_decimal_exponent(centre).max(compute_decimal_exponent(unit) - 4) - 1,
                ),
            );
        }
        if is_unset(Settings::weak_mean.name) {
            scenario.set_value(Settings::weak_mean, Some(0.0));
        }
    }
    let result_keys = [
        Settings::control,
        Settings::effect,
        Settings::r,
        Settings::r_control,
        Settings::y,
        Settings::y_control,
    ]
    .map(|key| key.name);
    mark_as_derived(
        scenario,
        result_keys.into_iter().filter(|key| is_unset(key)),
    );
    scenario.set_value(Page::panel, "errors");
    super::consistency::set_default_result(&scenario.clone(), scenario);
}

/// Reads a typed or pasted historical prior into a new design.
pub fn import_prior(
    text: &str,
    previous: &Scenario,
    review: &Review,
) -> Result<Scenario, InputError> {
    let prior = read_historical_prior(text, super::settings::is_normal(previous), review)?;
    let is_hazard_ratio = previous.get(Settings::outcome) == OutcomeKind::TimeToEvent
        && previous.get(Page::own).contains(Settings::outcome.name)
        && prior.family == MixtureFamily::Normal;
    let has_chosen_one_arm = is_hazard_ratio
        || previous.get(Settings::arms) == Arms::One
            && previous.get(Page::own).contains(Settings::arms.name);
    let mut scenario = create_design(
        &prior,
        if is_hazard_ratio {
            PriorTarget::LogHazardRatio
        } else if has_chosen_one_arm {
            PriorTarget::TreatmentEffect
        } else {
            PriorTarget::ControlArm
        },
        previous,
    )?;
    let (settings, count) = (
        Settings::from(&scenario),
        prior.components.components().len(),
    );
    if has_chosen_one_arm
        && settings.is_binomial()
        && !scenario.get(Page::own).contains(Settings::threshold.name)
    {
        // One arm's effect is a response rate, and it has to exceed the historical one.
        let historical_rate = scenario.get(Settings::effect);
        scenario.set_value(Settings::threshold, historical_rate);
        scenario.set_value(
            Settings::effect,
            historical_rate
                .midpoint(1.0)
                .min(historical_rate + MAX_DEFAULT_RATE_DIFFERENCE),
        );
    }
    let subject = if has_chosen_one_arm {
        "the effect"
    } else {
        "the control arm"
    };
    review.add_note(format!(
        "The historical prior for {subject} now has {count} component{}, and a mean of {}.",
        if count == 1 { "" } else { "s" },
        format_significant(settings.centre(), 3)
    ));
    if prior.vague_component.is_some() {
        review.add_note(format!("Its component “robust” is used as the vague component, with w = {}, so it is not made robust a second time.", format_significant(settings.w, 4)));
    }
    Ok(scenario)
}
