use super::Settings;
use std::cmp::Ordering;

use super::{
    APPROACHES, Analysis, Measure, analyse, create_headline, for_each_approach,
    get_focused_approach,
};
use crate::Result;
use crate::chart::curve_sampling::{
    interpolate_height, list_heights, sample_curve, try_sample_curve, try_sample_curves,
};
use crate::chart::style::{GUIDE, PLAIN};
use crate::chart::{Axis, Handle, Plot, Point, Side, Span};
use crate::math::Distribution;
use crate::math::{Normal, Precision};
use crate::model::Approach;
use crate::model::RepeatedTrials;
use crate::panel::{Context, PanelOutput, Quantity};

pub const PANEL: crate::screens::Panel = crate::screens::Panel {
    key: "repeated",
    title: "Operating characteristics",
    caption: "The exact long-run behaviour of the target trial at each true value, with the reference held fixed.",
    controls: &["measure", "truth", "ref", "w"],
    compute_output,
};

pub const TABLE_HEADER: &[&str] = &[
    "At the true value",
    "Bias",
    "RMSE",
    "Coverage",
    "Power",
    "Type I error",
];

/// Computes one approach's row under [`TABLE_HEADER`], given the estimate `critical` at its decision
/// boundary.
pub fn report_operating_characteristics(
    context: &Context,
    Analysis { rule, settings, .. }: &Analysis,
    trials: RepeatedTrials,
    critical: f64,
) -> Result<[(&'static str, Quantity); 5]> {
    let (s, truth) = (trials.s, settings.truth);
    let power = |truth: f64| Quantity::probability(rule.power(critical, Normal::new(truth, s)));
    let (bias, rmse) = trials.compute_bias_and_rmse(truth)?;
    Ok([
        (".bias", Quantity::with_unit(bias, s)),
        (".rmse", Quantity::with_unit(rmse, s)),
        (
            ".coverage",
            Quantity::probability(trials.coverage(truth, context.level)?),
        ),
        (".power", power(truth)),
        (".type1", power(rule.threshold)),
    ])
}

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let Analysis {
        rule, ref settings, ..
    } = analysis;
    let (s, truth, measure) = (settings.s, settings.truth, settings.measure);
    let x = context.get_or_fit_span("truth", &|| {
        let core_span = Span::from_values(&[
            truth - s,
            truth + s,
            rule.threshold,
            analysis.comparison.reference.mean,
        ]);
        // Power increases on the side of the alternative, so that side gets the wider margin.
        let (lower_margin, upper_margin) = if rule.higher_is_better {
            (2.5, 3.0)
        } else {
            (4.5, 1.0)
        };
        Span::new(
            core_span.low - lower_margin * s,
            core_span.high + upper_margin * s,
        )
    });
    let (mut curves, mut rates) = (Vec::new(), Vec::new());
    for (entry, prior) in APPROACHES.iter().zip(&analysis.priors) {
        let trials = RepeatedTrials { prior, s };
        // The readouts must not depend on the axis, so only the curve's search for the critical
        // value extends over the axis span.
        let reported_critical = trials
            .find_critical_value(rule, (truth.min(rule.threshold), truth.max(rule.threshold)))?;
        let critical = if reported_critical.is_finite() {
            reported_critical
        } else {
            trials.find_critical_value(rule, (x.low, x.high))?
        };
        let power = |truth: f64| rule.power(reported_critical, Normal::new(truth, s));
        let drawn_power = |truth: f64| rule.power(critical, Normal::new(truth, s));
        output.add_row(
            TABLE_HEADER,
            entry.style.name,
            entry.key,
            &report_operating_characteristics(context, &analysis, trials, reported_critical)?,
        );
        rates.push((power(truth), power(rule.threshold), critical));
        curves.push(match measure {
            Measure::Power => sample_curve(
                x,
                &[critical - 2.0 * s, critical, critical + 2.0 * s],
                7e-4,
                &drawn_power,
            ),
            _ => sample_measure_curve(context, &analysis, &trials, x)?,
        });
    }

    let y = match measure {
        Measure::Power => Axis::percent("Probability of success"),
        Measure::Coverage => Axis {
            span: Span::new(0.5, 1.05),
            ..Axis::percent("Intervals that hold the true value")
        },
        // Complete pooling's error is unbounded, and would compress the other curves.
        Measure::Bias => Axis::new(
            context.get_or_fit_span("bias", &|| {
                Span::from_values(&[list_heights(&curves[2..]), vec![0.0]].concat()).padded(0.3)
            }),
            "Bias of the posterior mean",
        ),
        Measure::Rmse => Axis::new(
            context.get_or_fit_span("rmse", &|| {
                Span::from_zero_to_max(&[list_heights(&curves[2..]), vec![1.3 * s]].concat())
            }),
            "Root mean squared error",
        ),
    };
    let mut plot = Plot::new(
        Axis {
            title: "True value θ".into(),
            ..context.create_theta_axis(x)
        },
        y,
    );
    for (index, (entry, curve)) in APPROACHES.iter().zip(curves).enumerate() {
        // Power curves are distinguishable only near their critical values.
        let preferred_x = rates[index].2 + s * (0.4 * index as f64 - 0.8);
        let position = if measure == Measure::Power && x.contains(preferred_x) {
            preferred_x
        } else {
            x.at(0.3 + 0.15 * index as f64)
        };
        let anchor = (position, interpolate_height(&curve, position));
        plot.add_labelled_line(
            entry.style,
            curve,
            entry.get_name(context),
            anchor,
            Side::Right,
        );
    }
    match measure {
        Measure::Power => {
            plot.add_horizontal_line(
                GUIDE,
                1.0 - rule.certainty,
                if context.is_wide() {
                    "nominal type I error"
                } else {
                    "nominal"
                },
            );
            plot.add_vertical_line(GUIDE, rule.threshold, "threshold");
        }
        Measure::Coverage => plot.add_horizontal_line(GUIDE, context.level.get(), "nominal"),
        _ => {}
    }
    plot.add_vertical_line(PLAIN.thin(), truth, "true θ");
    plot.add_handle(
        PLAIN,
        Handle::new(Settings::truth.name, (truth, plot.y.span.low)),
    );
    output.plots = vec![plot];

    let focus = get_focused_approach(context, &mut output).approach;
    let ((power, type1, _), (unborrowed_power, unborrowed_type1, _)) =
        (rates[focus as usize], rates[Approach::None as usize]);
    let is_null = if rule.higher_is_better {
        truth <= rule.threshold
    } else {
        truth >= rule.threshold
    };
    let mut report_change = |name, rates: [f64; 2]| {
        output.add_comparison(
            name,
            rates.map(Quantity::percent),
            ["cuts", "leaves", "raises"],
        )
    };
    let changes = (
        report_change("power.word", [unborrowed_power, power]),
        report_change("type1.word", [unborrowed_type1, type1]),
    );
    output.sentence = match (
        measure,
        rule.find_constant_decision(&analysis.priors[focus as usize])?,
        changes,
    ) {
        (Measure::Power, Some(true), _) => {
            "Under {focus.name} the trial always succeeds, whatever the data say"
        }
        (Measure::Power, Some(false), _) => {
            "Under {focus.name} the trial never succeeds, whatever the data say"
        }
        (Measure::Power, ..) if is_null => {
            "At θ = {truth} every success is false: {none.power:%} of trials alone, {focus.power:%} under {focus.name}"
        }
        (Measure::Power, _, (Ordering::Equal, Ordering::Equal)) => {
            "{^focus.name} has a power of {focus.power:%}, at a type I error of {focus.type1:%}"
        }
        (Measure::Power, _, (Ordering::Equal, _)) => {
            "{^focus.name} leaves power at {focus.power:%}, and {type1.word} type I error, {none.type1:%} to {focus.type1:%}"
        }
        (Measure::Power, _, (_, Ordering::Equal)) => {
            "{^focus.name} {power.word} power, {none.power:%} to {focus.power:%}, and leaves type I error at {focus.type1:%}"
        }
        (Measure::Power, ..) => {
            "{^focus.name} {power.word} power, {none.power:%} to {focus.power:%}, and {type1.word} type I error, \
             {none.type1:%} to {focus.type1:%}"
        }
        (Measure::Coverage, ..) => {
            "At θ = {truth}, under {focus.name}, the {level:%} interval covers {focus.coverage:%} of the time"
        }
        _ => {
            "At θ = {truth}, {focus.name} has a bias of {focus.bias:s} and an RMSE of {focus.rmse:s}, against {none.rmse:s}"
        }
    };
    let (title, values) = match measure {
        Measure::Power => {
            output.headline = vec![
                (if is_null { "Success" } else { "Power" }, "{focus.power:%}"),
                ("Type I error", "{focus.type1:%}"),
            ];
            output
                .headline
                .push(("Type I error without borrowing", "{none.type1:%}"));
            return Ok(output);
        }
        Measure::Bias => ("Bias", for_each_approach!("bias:s")),
        Measure::Rmse => ("RMSE", for_each_approach!("rmse:s")),
        Measure::Coverage => ("Coverage", for_each_approach!("coverage:%")),
    };
    output.headline = context
        .is_wide()
        .then_some(("&nbsp;", title))
        .into_iter()
        .chain(create_headline(context, values))
        .collect();
    Ok(output)
}

/// Samples bias, RMSE or coverage against the true value, by interpolating one table of posterior
/// summaries against the estimate.
fn sample_measure_curve(
    context: &Context,
    analysis: &Analysis,
    trials: &RepeatedTrials,
    x: Span,
) -> Result<Vec<Point>> {
    let (s, reference, measure) = (
        trials.s,
        analysis.comparison.reference.mean,
        analysis.settings.measure,
    );
    let estimates = Span::new(x.low - 4.0 * s, x.high + 4.0 * s);
    let breakpoints = [reference - 3.0 * s, reference, reference + 3.0 * s];
    if measure == Measure::Coverage {
        let tail = context.level.tail();
        let limits =
            try_sample_curves(estimates, &breakpoints, &[4e-3 * s; 2], &mut |y, values| {
                let posterior = trials.posterior(y, Precision::DRAWING)?;
                values.copy_from_slice(&[posterior.quantile(tail), posterior.quantile(1.0 - tail)]);
                Ok(())
            })?;
        // Both credible limits increase with the estimate, so each table is invertible.
        let inverses: Vec<Vec<Point>> = limits
            .iter()
            .map(|limit| limit.iter().map(|&(y, theta)| (theta, y)).collect())
            .collect();
        let invert_limit = |limit: &[Point], truth: f64| match limit {
            [first, ..] if truth < first.0 => f64::NEG_INFINITY,
            [.., last] if truth > last.0 => f64::INFINITY,
            _ => interpolate_height(limit, truth),
        };
        return Ok(sample_curve(x, &breakpoints, 5e-4, &|truth| {
            trials.compute_probability_between(
                truth,
                [1, 0].map(|limit| invert_limit(&inverses[limit], truth)),
            )
        }));
    }
    let means = try_sample_curve(estimates, &breakpoints, 2e-3 * s, &|y| {
        Ok(trials.posterior(y, Precision::DRAWING)?.mean())
    })?;
    Ok(sample_curve(x, &breakpoints, 1e-3 * s, &|truth| {
        let (bias, rmse) = trials.integrate_errors(truth, &|y| interpolate_height(&means, y));
        if measure == Measure::Bias { bias } else { rmse }
    }))
}
