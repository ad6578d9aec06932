use super::Settings;
use crate::Result;
use crate::chart::style::{POSTERIOR, THRESHOLD};
use crate::chart::{Axis, Plot, Side, Span};
use crate::figures::curves::Curves;
use crate::figures::density;
use crate::math::Distribution;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::prior_ess::report_prior_ess;

pub const PANEL: Panel = Panel {
    key: "result",
    title: "Result",
    caption: "{trial}. {shading}.",
    controls: &[
        "r",
        "r_control",
        "y",
        "y_control",
        "method",
        "w",
        "a0",
        "delta",
        "alpha_pool",
    ],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = Settings::from(context.scenario);
    let (trial, mut output) = (
        settings.create_design(settings.method)?,
        settings.create_output(),
    );
    let analysis = trial.analyse(settings.get_observed_results())?;
    let has_counts = settings.is_binomial() || settings.is_poisson();
    let context = &Context {
        ratios: context.ratios || settings.is_time_to_event(),
        ..*context
    };
    let key = if has_counts { Settings::r } else { Settings::y };
    let is_illustrative = context
        .scenario
        .get(crate::panel::page::Page::auto)
        .contains(key.name);
    output.add_readout(
        "trial",
        Quantity::from_text(if is_illustrative {
            "An illustrative result: type in yours"
        } else {
            "One trial, analysed"
        }),
    );
    let mut report = |name: &str, label: &str, posterior: &dyn Distribution| {
        let summary = posterior.summary(context.level);
        if has_counts {
            output.add_rate_summary(settings.scale(), name, label, summary)
        } else {
            output.add_summary(context, name, label, summary)
        }
        summary.interval
    };
    let effect = report("effect", "Effect", &analysis.effect);
    let arm = if settings.has_control() {
        report("control", "Control arm", &analysis.arm)
    } else {
        effect
    };
    let mut failed_rule = None;
    for (rule, (name, label)) in trial.rules.iter().zip([
        ("effect.beyond", "Probability beyond the threshold"),
        ("effect.beyond2", "Probability beyond the second"),
    ]) {
        let probability = rule.probability(&analysis.effect);
        output.add_number(name, label, Quantity::probability(probability));
        output.add_readout(
            &[name, ".shown"].concat(),
            format_against_cutoff(probability, rule.certainty),
        );
        failed_rule = failed_rule.or((!rule.succeeds(&analysis.effect)).then_some(name));
    }
    output.add_number(
        "borrow.weight",
        "Posterior weight of the historical prior",
        Quantity::probability(analysis.sides.borrow_weight(analysis.w)),
    );
    report_prior_ess(
        &mut output,
        "prior.ess",
        trial.compute_prior_ess(analysis.w)?,
        settings.is_binomial().then_some(&*analysis.prior),
    );
    output.add_readout(
        "second",
        settings.create_quantity(settings.threshold2.unwrap_or_default()),
    );
    output.sentence = match failed_rule {
        None if trial.rules.len() > 1 => {
            "Success: the probability of {effect.name} {side} {null} is {effect.beyond.shown}, and of one {side} {second:s} it is {effect.beyond2.shown}"
        }
        None => {
            "Success: the probability of {effect.name} {side} {null} is {effect.beyond.shown}, and the cut-off is {certainty:%}"
        }
        Some("effect.beyond") => {
            "Failure: the probability of {effect.name} {side} {null} is {effect.beyond.shown}, and the cut-off is {certainty:%}"
        }
        Some(_) => {
            "Failure: the probability of {effect.name} {side} {second:s} is {effect.beyond2.shown}, and the cut-off is {certainty2:%}"
        }
    };
    output.headline = vec![
        match (settings.is_time_to_event(), settings.is_poisson()) {
            (true, _) => (
                "Hazard ratio",
                "{effect.exp.median:s} ({effect.exp.lower:s} to {effect.exp.upper:s})",
            ),
            (_, true) => (
                if settings.has_control() {
                    "Rate ratio"
                } else {
                    "Event rate"
                },
                "{effect.median:s} ({effect.lower:s} to {effect.upper:s})",
            ),
            _ => (
                "Effect",
                "{effect.mean:s} ({effect.lower:s} to {effect.upper:s})",
            ),
        },
        ("Posterior weight", "{borrow.weight:%}"),
        ("Prior ESS, in {ess.unit}", "{prior.ess:s}"),
    ];
    output.headline.truncate(2 + usize::from(context.is_wide()));

    let title = [
        ["Response rate", "Control arm’s rate"],
        ["Effect", "Control arm’s mean"],
        ["Event rate", "Control arm’s event rate"],
        ["Hazard ratio"; 2],
    ][settings.outcome as usize][usize::from(settings.has_control())];
    let threshold = (!settings.has_control()).then_some(settings.threshold);
    let curves = Curves {
        prior: Some(&*analysis.prior),
        prior_name: "Prior",
        data: &*analysis.data,
        posterior: &*analysis.arm,
        interval: arm,
        data_keys: None,
        threshold,
    };
    let arm_context = &context.with_scale(settings.scale(), Some(title));
    if !settings.has_control() {
        let plot = curves.plot(arm_context);
        let intervals = curves.plot_intervals(arm_context, plot.x.span)?;
        output.plots = vec![plot, intervals];
        output.add_readout(
            "shading",
            Quantity::from_text("The shaded part is the posterior’s interval"),
        );
        return Ok(output);
    }
    output.add_readout(
        "shading",
        Quantity::from_text("The control arm borrows, and the shaded effects pass the threshold"),
    );

    let x = context.get_or_fit_span("effect", &|| {
        if settings.is_poisson() {
            return settings.scale().fit_span(
                &[
                    effect.lower,
                    effect.upper.min(8.0 * effect.median),
                    settings.threshold,
                ],
                0.3,
            );
        }
        Span::from_values(&[effect.lower, effect.upper, settings.threshold]).padded(0.3)
    });
    let y = context.get_or_fit_span("effect density", &|| {
        Span::from_zero_to_max(&[1.1 * density::find_peak(&analysis.effect).1])
    });
    let mut plot = Plot::new(
        settings.create_axis(
            context,
            x,
            if settings.is_poisson() {
                "Rate ratio, treated to control"
            } else {
                "Effect: treated minus control"
            },
        ),
        Axis::without_ticks(y),
    );
    let curve = density::sample_density(&plot, &*analysis.effect, 1.0);
    let (from, to) = if trial.rules[0].higher_is_better {
        (settings.threshold, f64::MAX)
    } else {
        (f64::MIN, settings.threshold)
    };
    density::shade_interval(&mut plot, POSTERIOR, &curve, from, to);
    density::draw_labelled_curve(&mut plot, POSTERIOR, curve, "Effect", Side::Right);
    trial
        .rules
        .iter()
        .zip(["threshold", "second"])
        .for_each(|(rule, name)| {
            plot.add_vertical_line(THRESHOLD.named("Effect threshold"), rule.threshold, name)
        });
    output.plots = vec![
        Plot {
            column: Some(1.15),
            ..curves.plot(arm_context)
        },
        Plot {
            column: Some(1.0),
            ..plot
        },
    ];
    Ok(output)
}

/// Formats `probability` as a percentage, with enough digits to show which side of `cutoff` it lies
/// on.
fn format_against_cutoff(probability: f64, cutoff: f64) -> Quantity {
    let digits = (-crate::text::compute_decimal_exponent(100.0 * (probability - cutoff)))
        .clamp(1, 6) as usize;
    if (0.0005..0.9995).contains(&probability) {
        Quantity::from_text(&(crate::text::format_fixed(100.0 * probability, digits) + "%"))
    } else {
        Quantity::percent(probability)
    }
}
