//! The readouts and tables of type I error and power.

use super::{MethodKind, Settings};
use crate::Result;
use crate::model::design::Method;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::text::format_significant;

/// Reports and returns the type I error and the power of each of `methods`.
pub fn report_error_rates(
    context: &Context,
    settings: &Settings,
    methods: &[MethodKind],
    output: &mut PanelOutput,
) -> Result<Vec<[f64; 2]>> {
    let rates = context.memoize_each(
        &format!("rates of {}", methods.len()),
        methods.len(),
        &|index| settings.compute_error_rates(&settings.create_design(methods[index])?),
    )?;
    for (method, [type1, power]) in methods.iter().zip(&rates) {
        let cells = [
            (".type1", Quantity::probability(*type1)),
            (".power", Quantity::probability(*power)),
        ];
        let setting = match settings.create_design(*method)?.method {
            Method::None | Method::Full => String::new(),
            Method::Robust { w } => format!(", w {}", format_significant(w, 4)),
            Method::Power { a0 } => format!(", power {}", format_significant(a0, 4)),
            Method::Sam { delta } => format!(", drift {}", format_significant(delta, 4)),
            Method::Test { alpha } => format!(", level {}", format_significant(alpha, 4)),
        };
        output.add_row(
            &["Method", "Type I error", "Power"],
            &[method.name(), &setting].concat(),
            method.key(),
            &cells,
        );
    }
    output.headline = vec![
        ("Power", "{chosen.power:%}"),
        ("Type I error", "{chosen.type1:%}"),
    ];
    let format_power = |key| {
        output
            .lookup(context.scenario, key)
            .map(|power| power.apply_modifier("%").format())
    };
    output.sentence = if settings.method == MethodKind::None {
        "Without borrowing, power is {none.power:%} at a type I error of {none.type1:%}"
    } else if format_power("none.power") == format_power("chosen.power") {
        "Power is {chosen.power:%} either way, at a type I error of {chosen.type1:%} with borrowing and {none.type1:%} without"
    } else {
        "Borrowing takes power from {none.power:%} to {chosen.power:%}, and type I error from {none.type1:%} to {chosen.type1:%}"
    };
    if (settings.effect > settings.threshold) != settings.is_higher_better()
        || settings.effect == settings.threshold
    {
        output.sentence = "{^effect.name} of {true.effect} is no benefit, so the {chosen.power:%} of trials that succeed are all false";
    }
    Ok(rates)
}

/// Tabulates each method's error rates across drifts of the control value, or with one arm across true effects.
pub fn report_drift_table(
    settings: &Settings,
    methods: &[MethodKind],
    output: &mut PanelOutput,
) -> Result<()> {
    let centre = settings.centre();
    for (index, step) in [-2.0, -1.0, 0.0, 1.0, 2.0].into_iter().enumerate() {
        let mut drifted = settings.clone();
        let value = if settings.has_control() {
            drifted.control = match settings.outcome {
                super::OutcomeKind::Binomial => {
                    centre + step * 0.4 * centre.min(1.0 - centre).min(0.25)
                }
                super::OutcomeKind::Poisson => centre * (0.5 * step).exp2(),
                _ => centre + step * 0.25 * settings.sigma,
            };
            drifted.control
        } else {
            drifted.effect =
                settings.threshold + (settings.effect - settings.threshold) * (step + 2.0) / 3.0;
            drifted.effect
        };
        let treated = drifted.effect
            + if settings.has_control() {
                drifted.control
            } else {
                0.0
            };
        if settings.is_binomial() && !(0.0..=1.0).contains(&treated)
            || settings.is_poisson() && drifted.effect < 0.0
        {
            continue;
        }
        let compute_rates = |method| drifted.compute_error_rates(&drifted.create_design(method)?);
        let ([type1, power], [none_type1, none_power]) = (
            compute_rates(methods[methods.len() - 1])?,
            compute_rates(MethodKind::None)?,
        );
        let cells = [
            (".power", power),
            (".none.power", none_power),
            (".type1", type1),
            (".none.type1", none_type1),
        ]
        .map(|(suffix, rate)| (suffix, Quantity::probability(rate)));
        let (headers, cells): (&[&str], _) = if settings.has_control() {
            (
                &[
                    "True control value",
                    "Power",
                    "Without borrowing",
                    "Type I error",
                    "Without borrowing",
                ],
                &cells[..],
            )
        } else {
            (
                &[
                    settings.get_true_effect_title(),
                    "Probability of success",
                    "Without borrowing",
                ],
                &cells[..2],
            )
        };
        output.add_row(
            headers,
            &settings.create_quantity(value).apply_modifier("s").format(),
            &format!("drift.{}", index + 1),
            cells,
        );
    }
    Ok(())
}
