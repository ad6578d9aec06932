//! Validates Design's settings, and updates those that depend on others.

use super::settings::{
    MAX_EXPECTED_EVENTS, OutcomeKind, Settings, has_counts, has_two_arms, is_binomial, is_normal,
    is_poisson, shows_analysis,
};
use crate::panel::page::{Page, shows_panel};
use crate::panel::params::{describe_excess_responders, find_share_conflict};
use crate::scenario::{Conflict, Key, Scenario};

/// A design prior with less than this probability on possible response rates is refused.
const MIN_VALID_PROBABILITY: f64 = 0.02;

/// Defaults that depend on the kind of trial.
pub fn get_presets(pairs: &[(String, String)]) -> String {
    let has = |key: &str, value: &str| pairs.iter().any(|pair| pair.0 == key && pair.1 == value);
    if has(Settings::outcome.name, "poisson") {
        let mean = compute_linked_gamma_mean(pairs).unwrap_or(0.4);
        let [control, vague_rate] = [mean.min(1e6), (1.0 / mean).clamp(0.001, 1e6)]
            .map(|value| crate::text::format_exact(value).replace('+', ""));
        // A short follow-up keeps these defaults within the limit on events until the link's own values apply.
        let follow_up = if mean > 400.0 {
            (1.0 / mean).clamp(1e-6, 1.0)
        } else {
            1.0
        };
        return format!(
            "outcome=poisson&a=8&b=20&direction=below&threshold=1&effect=0.6&control={control}&weak_b={vague_rate}&follow_up={follow_up}"
        );
    }
    String::from(if has(Settings::outcome.name, "time-to-event") {
        "outcome=time-to-event&arms=1&ref=-0.3&sd_borrow=0.2&sigma=2&weak_mean=0&direction=below&effect=-0.35&y=-0.3&n=200&exp=on"
    } else if has(Settings::outcome.name, "normal") {
        "outcome=normal&ref=0.25&sd_borrow=0.15"
    } else if has(Settings::arms.name, "1") {
        "threshold=0.15"
    } else {
        ""
    })
}

/// The mean of the gamma mixture that a link gives, if it is valid.
fn compute_linked_gamma_mean(pairs: &[(String, String)]) -> Option<f64> {
    let read_column = |key: &str| -> Option<Vec<f64>> {
        pairs
            .iter()
            .filter(|pair| pair.0 == key)
            .map(|pair| crate::scenario::number::parse(&pair.1).ok())
            .collect()
    };
    let (shapes, rates, mut shares) = (
        read_column(Settings::a.name)?,
        read_column(Settings::b.name)?,
        read_column(Settings::share.name)?,
    );
    shares.resize(shapes.len(), 1.0);
    let total: f64 = shapes
        .iter()
        .zip(rates)
        .zip(&shares)
        .map(|((shape, rate), share)| share * shape / rate)
        .sum();
    Some(total / shares.iter().sum::<f64>()).filter(|&mean| mean.is_normal() && mean > 0.0)
}

fn find_event_rate_conflict(settings: &Settings) -> Option<Conflict> {
    let positive_values: [(&'static [&'static str], &str, Option<f64>); 4] = [
        (
            &[Settings::control.name],
            "The true rate on control",
            settings.has_control().then_some(settings.control),
        ),
        (
            &[Settings::effect.name],
            "The true effect",
            Some(settings.effect),
        ),
        (
            &[Settings::threshold.name],
            "The threshold",
            Some(settings.threshold),
        ),
        (
            &[Settings::threshold2.name],
            "The second threshold",
            settings.threshold2,
        ),
    ];
    if let Some((keys, name, Some(value))) = positive_values
        .into_iter()
        .find(|entry| entry.2.is_some_and(|value| value <= 0.0))
    {
        return Some(Conflict::new(
            keys,
            format!("{name} is {value}, but for event rates it must be above 0."),
        ));
    }
    let event_count =
        settings.n * settings.compute_max_events_per_patient(settings.get_allocation_ratio());
    (event_count > MAX_EXPECTED_EVENTS * (1.0 + 1e-9)).then(|| {
        Conflict::new(
            &[Settings::follow_up.name, Settings::n.name, Settings::n_control.name, Settings::control.name, Settings::effect.name, Settings::threshold.name, Settings::a.name, Settings::b.name],
            format!("An arm would expect {} events, but the limit is 10,000. Check that the rates and the exposure use the same unit of time.", crate::text::format_significant(event_count, 3)),
        )
    })
}

fn find_design_prior_conflict(settings: &Settings) -> Option<Conflict> {
    let valid_probability = settings
        .create_design_prior(&settings.create_design(settings.method).ok()?)
        .ok()?
        .compute_valid_probability()
        .ok()?;
    (valid_probability < MIN_VALID_PROBABILITY).then(|| {
        Conflict::new(
            &[Settings::effect.name, Settings::effect_sd.name, Settings::design_w.name, Settings::a.name, Settings::b.name],
            "Nearly all of the design prior would be on response rates outside 0 to 1. Reduce the true effect or its SD.".into(),
        )
    })
}

pub fn find_conflict(scenario: &Scenario) -> Option<Conflict> {
    let settings = Settings::from(scenario);
    let create_conflict = |keys, message: String| Some(Conflict::new(keys, message));
    if (if has_counts(scenario) {
        &settings.a
    } else {
        &settings.r#ref
    })
    .is_empty()
    {
        return create_conflict(
            &[Settings::outcome.name],
            "The historical prior must be a and b for responders and events, or ref and sd_borrow for means."
                .into(),
        );
    }
    if let Some(conflict) = find_share_conflict(scenario) {
        return Some(conflict);
    }
    if is_poisson(scenario) {
        return find_event_rate_conflict(&settings);
    }
    let design_prior_conflict = (is_binomial(scenario) && shows_panel(scenario, &["assurance"]))
        .then(|| find_design_prior_conflict(&settings))
        .flatten();
    let is_rate = |value: f64| (-1e-12..=1.0 + 1e-12).contains(&value);
    let Settings {
        r,
        n,
        r_control,
        n_control,
        control,
        effect,
        threshold,
        ..
    } = settings;
    let treated = effect + if has_two_arms(scenario) { control } else { 0.0 };
    let min = if has_two_arms(scenario) { -1.0 } else { 0.0 };
    let is_out_of_range = |threshold: f64| threshold <= min || threshold >= 1.0;
    let describe_range_error =
        |threshold: f64| format!("The threshold is {threshold}, but must lie between {min} and 1.");
    if is_normal(scenario) {
        None
    } else if shows_analysis(scenario) && r > n {
        create_conflict(
            &[Settings::r.name, Settings::n.name],
            describe_excess_responders(r, n),
        )
    } else if shows_analysis(scenario) && has_two_arms(scenario) && r_control > n_control {
        create_conflict(
            &[Settings::r_control.name, Settings::n_control.name],
            describe_excess_responders(r_control, n_control),
        )
    } else if has_two_arms(scenario) && !is_rate(control) {
        create_conflict(
            &[Settings::control.name],
            format!("The true rate on control is {control}, but must be from 0 to 1."),
        )
    } else if !is_rate(treated) {
        let rate = crate::text::format_significant(treated, 6);
        create_conflict(
            &[Settings::control.name, Settings::effect.name],
            format!("The true rate on treatment would be {rate}, but must be from 0 to 1."),
        )
    } else if design_prior_conflict.is_some() {
        design_prior_conflict
    } else if is_out_of_range(threshold) {
        create_conflict(&[Settings::threshold.name], describe_range_error(threshold))
    } else {
        create_conflict(
            &[Settings::threshold2.name],
            describe_range_error(
                settings
                    .threshold2
                    .filter(|&second| is_out_of_range(second))?,
            ),
        )
    }
}

/// Sets each observed result that the user has not entered to its expectation under the true
/// values.
pub fn set_default_result(previous: &Scenario, scenario: &mut Scenario) {
    let settings = Settings::from(&*scenario);
    let Settings {
        control,
        effect,
        n,
        n_control,
        ..
    } = settings;
    let treated = crate::text::round_conversion_error(settings.get_true_values(control, effect)[1]);
    let exposure = if settings.is_poisson() {
        settings.follow_up
    } else {
        1.0
    };
    let expected = if has_counts(scenario) {
        [
            (Settings::r, treated * n * exposure),
            (Settings::r_control, control * n_control * exposure),
        ]
    } else {
        [(Settings::y, treated), (Settings::y_control, control)]
    };
    for (key, value) in expected {
        if scenario.get(Page::auto).contains(key.name) && scenario.get(key) == previous.get(key) {
            scenario.set_value(key, value);
        }
    }
}

pub fn adapt_to_choice(previous: &Scenario, scenario: &mut Scenario) -> String {
    let outcome = scenario.get(Settings::outcome);
    if outcome != previous.get(Settings::outcome) {
        let example = match outcome {
            OutcomeKind::Binomial => "spondylitis",
            OutcomeKind::Normal => "crohn",
            OutcomeKind::Poisson => "events",
            OutcomeKind::TimeToEvent => "interim",
        };
        return super::SCREEN.replace_with_example(scenario, example);
    }
    if !scenario.is_equal_on(previous, &|param| param.column.is_some()) {
        scenario.restore_default(Settings::source.name);
    }
    let notice = adapt_to_arms(previous, scenario);
    set_default_result(previous, scenario);
    // Clamps hidden responder counts to n, so that they do not block a smaller sample size.
    let arms: [(Key<f64>, Key<f64>, bool); 2] = [
        (Settings::r, Settings::n, true),
        (
            Settings::r_control,
            Settings::n_control,
            has_two_arms(previous),
        ),
    ];
    for (r, n, _) in arms.into_iter().filter(|arm| {
        !is_poisson(previous) && !(shows_analysis(previous) && arm.2 && is_binomial(previous))
    }) {
        scenario.set_value(r, scenario.get(r).min(scenario.get(n)));
    }
    notice
}

fn adapt_to_arms(previous: &Scenario, scenario: &mut Scenario) -> String {
    if has_two_arms(previous) == has_two_arms(scenario) || is_normal(scenario) {
        return String::new();
    }
    // With one arm the effect is a rate; with two it is a difference from control.
    let Settings {
        control,
        effect,
        threshold,
        threshold2,
        ..
    } = (&*scenario).into();
    let shift = |value: f64| {
        if is_poisson(scenario) {
            return crate::text::round_conversion_error(if has_two_arms(scenario) {
                value / control
            } else {
                value * control
            });
        }
        crate::text::round_to_power_of_ten(
            if has_two_arms(scenario) {
                value - control
            } else {
                (value + control).clamp(0.01, 0.99)
            },
            -6,
        )
    };
    let (effect, threshold, threshold2) = (shift(effect), shift(threshold), threshold2.map(shift));
    scenario.set_value(Settings::effect, effect);
    scenario.set_value(Settings::threshold, threshold);
    scenario.set_value(Settings::threshold2, threshold2);
    format!(
        "The effect is now {}, so it is {effect} and its threshold {threshold}.",
        if has_two_arms(scenario) && is_poisson(scenario) {
            "a rate ratio"
        } else if has_two_arms(scenario) {
            "a difference"
        } else {
            "a rate"
        }
    )
}
