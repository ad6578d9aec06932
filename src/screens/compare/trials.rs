use super::repeated::{TABLE_HEADER, report_operating_characteristics};
use super::{
    APPROACHES, Analysis, ApproachDescription, Measure, Settings, analyse, get_focused_approach,
};
use crate::Result;
use crate::chart::style::{GUIDE, PLAIN, Symbol};
use crate::chart::{Axis, Handle, MarkStyle, Plot, Side, Span};
use crate::figures::rows::to_array;
use crate::math::{Distribution, Precision, SeededRng};
use crate::model::{Approach, RepeatedTrials};
use crate::panel::params::SEED_KEY;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::param::Kind;
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "trials",
    title: "Simulated trials",
    caption: "Each simulated trial gives an interval without and with borrowing. The running result approaches the exact value. Drag the true value.",
    controls: &["runs", "truth", "ref", "measure"],
    compute_output,
};

/// One trial's contribution to each measure's running sum, in the order of [`Measure`].
type Scores = [f64; 4];

/// One approach's simulated trials.
struct Series<'a> {
    entry: &'static ApproachDescription,
    trials: RepeatedTrials<'a>,
    scores: Vec<Scores>,
    exact: Scores,
}

fn simulate_estimate(context: &Context, settings: &Settings, trial: usize) -> f64 {
    settings.truth
        + settings.s * SeededRng::new(context.scenario.get(SEED_KEY) as u32, trial).normal()
}

impl<'a> Series<'a> {
    fn simulate_trials(
        context: &Context,
        analysis: &'a Analysis,
        entry: &'static ApproachDescription,
        output: &mut PanelOutput,
    ) -> Result<Self> {
        let Analysis { settings, rule, .. } = analysis;
        let (truth, trials) = (
            settings.truth,
            RepeatedTrials {
                prior: &analysis.priors[entry.approach as usize],
                s: settings.s,
            },
        );
        let affects_trials = |param: &crate::scenario::Param| {
            param.kind != Kind::State
                && ![Settings::runs.name, Settings::measure.name].contains(&param.key)
        };
        let exact = context.memoize_on(&["exact ", entry.key].concat(), affects_trials, &|| {
            let critical = trials.find_critical_value(
                *rule,
                (truth.min(rule.threshold), truth.max(rule.threshold)),
            )?;
            report_operating_characteristics(context, analysis, trials, critical)
        })?;
        output.add_row(TABLE_HEADER, entry.style.name, entry.key, &exact[..]);
        let scores = context.memoize_sequence(
            entry.key,
            affects_trials,
            settings.runs as usize,
            &|trial| {
                let posterior = trials.posterior(
                    simulate_estimate(context, settings, trial),
                    Precision::DRAWING,
                )?;
                let (error, tail) = (posterior.mean() - truth, context.level.tail());
                let covers =
                    posterior.cdf(truth) <= 1.0 - tail && posterior.sf(truth) <= 1.0 - tail;
                Ok([
                    rule.succeeds(&posterior).into(),
                    error,
                    error * error,
                    covers.into(),
                ])
            },
        )?;
        let series = Self {
            entry,
            trials,
            scores,
            exact: [3, 0, 1, 2].map(|index| exact[index].1.number().unwrap_or(0.0)),
        };
        let final_estimate = |measure| {
            series
                .compute_running_estimates(measure)
                .last()
                .unwrap_or(0.0)
        };
        let cells = [
            (
                ".power",
                Quantity::probability(final_estimate(Measure::Power)),
            ),
            (
                ".bias",
                Quantity::with_unit(final_estimate(Measure::Bias), settings.s),
            ),
            (
                ".rmse",
                Quantity::with_unit(final_estimate(Measure::Rmse), settings.s),
            ),
            (
                ".coverage",
                Quantity::probability(final_estimate(Measure::Coverage)),
            ),
        ];
        output.add_row(
            &[
                "In the simulated trials",
                "Successes",
                "Bias",
                "RMSE",
                "Coverage",
            ],
            entry.style.name,
            &["tally.", entry.key].concat(),
            &cells,
        );
        Ok(series)
    }

    /// Computes the running estimate of `measure` after each trial.
    fn compute_running_estimates(&self, measure: Measure) -> impl Iterator<Item = f64> {
        self.scores
            .iter()
            .zip(1..)
            .scan(0.0, move |sum, (scores, count)| {
                *sum += scores[measure as usize];
                let mean = *sum / f64::from(count);
                Some(if measure == Measure::Rmse {
                    mean.sqrt()
                } else {
                    mean
                })
            })
    }
}

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let Analysis { settings, rule, .. } = &analysis;
    let borrowed = get_focused_approach(context, &mut output);
    output.add_alias("tallied", &["tally.", borrowed.key].concat());
    let mut entries = vec![&APPROACHES[Approach::None as usize], borrowed];
    entries.dedup_by_key(|entry| entry.key);
    let series: Vec<Series> = entries
        .into_iter()
        .map(|entry| Series::simulate_trials(context, &analysis, entry, &mut output))
        .collect::<Result<_>>()?;
    let is_null = (settings.truth > rule.threshold) != rule.higher_is_better
        || settings.truth == rule.threshold;
    output.plots = vec![
        plot_latest_trials(context, &analysis, &series, is_null)?,
        plot_running_rates(context, settings, &series, is_null),
    ];
    output.add_readout(
        "success.words",
        Quantity::from_text(if is_null {
            "False successes"
        } else {
            "Successes"
        }),
    );
    output.add_readout(
        "trials.word",
        Quantity::from_text(if settings.runs == 1.0 {
            "trial"
        } else {
            "trials"
        }),
    );
    output.sentence = match settings.measure {
        Measure::Power => {
            "{success.words} in {runs} simulated {trials.word}: {tally.none.power:%} alone, {tallied.power:%} under {focus.name}"
        }
        Measure::Bias => {
            "Average error in {runs} simulated {trials.word}: {tally.none.bias:s} alone, {tallied.bias:s} under {focus.name}"
        }
        Measure::Rmse => {
            "RMSE in {runs} simulated {trials.word}: {tally.none.rmse:s} alone, {tallied.rmse:s} under {focus.name}"
        }
        Measure::Coverage => {
            "Intervals that held the truth in {runs} simulated {trials.word}: {tally.none.coverage:%} alone, {tallied.coverage:%} under {focus.name}"
        }
    };
    output.headline = vec![
        ("{success.words}", "{tallied.power:%}"),
        ("Bias", "{tallied.bias:s}"),
        ("Coverage", "{tallied.coverage:%}"),
    ];
    Ok(output)
}

/// Plots the latest trials' intervals in pairs, the newest at the top.
fn plot_latest_trials(
    context: &Context,
    Analysis {
        settings,
        rule,
        comparison,
        ..
    }: &Analysis,
    series: &[Series],
    is_null: bool,
) -> Result<Plot> {
    let (truth, s, count) = (settings.truth, settings.s, settings.runs as usize);
    let x = context.get_or_fit_span("theta", &|| {
        Span::from_values(&[truth - 4.2 * s, truth + 5.2 * s, rule.threshold]).padded(0.05)
    });
    let row_count = ((context.size_in_ems.1 - 4.0) * if context.is_wide() { 0.6 } else { 0.3 })
        .clamp(3.0, 14.0) as usize;
    let shows_decisions = settings.measure == Measure::Power;
    let legend = match (shows_decisions, is_null) {
        (false, _) => "",
        (_, true) => "; × is a false success",
        _ => "; ▲ is a success",
    };
    let y = Axis {
        title: format!("The latest trials{legend}"),
        ..Axis::without_ticks(Span::new(0.4 - row_count as f64, 1.5))
    };
    let mut plot = Plot::new(context.create_theta_axis(x), y);
    plot.column = Some(1.15);
    for (row, trial) in (0..count).rev().take(row_count).enumerate() {
        for (
            Series {
                entry,
                trials,
                scores,
                ..
            },
            offset,
        ) in series.iter().zip([0.18, -0.18])
        {
            let (style, row_y) = (
                MarkStyle {
                    weight: 0.5,
                    ..entry.style
                },
                offset - row as f64,
            );
            let [lower, median, upper] = to_array(
                trials
                    .posterior(
                        simulate_estimate(context, settings, trial),
                        Precision::DRAWING,
                    )?
                    .interval(context.level),
            );
            plot.add_segment(
                style.solid(),
                (lower.max(x.low), row_y),
                (upper.min(x.high), row_y),
            );
            plot.add_dot(
                MarkStyle {
                    weight: 0.25,
                    ..style
                },
                (median, row_y),
            );
            if shows_decisions && scores[trial][Measure::Power as usize] == 1.0 {
                plot.add_dot(
                    style.with_symbol(if is_null {
                        Symbol::Cross
                    } else {
                        Symbol::Triangle
                    }),
                    (x.at(if offset > 0.0 { 0.955 } else { 0.99 }), row_y),
                );
            }
        }
    }
    if shows_decisions && truth != rule.threshold {
        plot.add_vertical_line(GUIDE.hairline(), rule.threshold, "threshold");
    }
    plot.add_vertical_line(GUIDE.hairline(), comparison.reference.mean, "reference");
    plot.add_vertical_line(PLAIN.thin(), truth, "true θ");
    plot.add_handle(
        PLAIN,
        Handle::new(Settings::truth.name, (truth, plot.y.span.low)),
    );
    Ok(plot)
}

fn plot_running_rates(
    context: &Context,
    Settings {
        measure, s, runs, ..
    }: &Settings,
    series: &[Series],
    is_null: bool,
) -> Plot {
    let x = Span::log(1.0, if *runs > 1000.0 { 10_000.0 } else { 1000.0 });
    let exact: Vec<f64> = series
        .iter()
        .map(|series| series.exact[*measure as usize])
        .collect();
    let fit_error_span = |lower: f64| {
        context.get_or_fit_span("tally", &|| {
            Span::from_values(&[&exact[..], &[lower, 0.8 * s]].concat()).padded(0.3)
        })
    };
    let y = match measure {
        Measure::Power if is_null => Axis {
            span: context.get_or_fit_span("tally", &|| {
                Span::from_zero_to_max(&[(2.0 * exact[exact.len() - 1]).clamp(0.1, 1.0)])
                    .padded(0.03)
            }),
            ..Axis::percent("False successes so far")
        },
        Measure::Power => Axis::percent("Successes so far"),
        Measure::Coverage => Axis::percent("Intervals that held the truth"),
        Measure::Bias => Axis::new(fit_error_span(-0.8 * s), "Average error so far"),
        Measure::Rmse => Axis::new(fit_error_span(0.0), "RMSE so far"),
    };
    let mut plot = Plot::new(Axis::new(x, "Trials run (log scale)"), y);
    plot.column = Some(1.0);
    for (series, exact) in series.iter().zip(exact) {
        let (style, span, mut next_count) = (series.entry.style, plot.y.span, 0.0);
        // Subsamples the points, since later trials are less than a pixel apart on the log axis.
        let is_drawn = |point: &(f64, f64)| {
            let is_due = point.0 >= next_count || point.0 == *runs;
            next_count = if is_due { 1.03 * point.0 } else { next_count };
            is_due
        };
        let points: Vec<_> = (1..)
            .map(f64::from)
            .zip(
                series
                    .compute_running_estimates(*measure)
                    .map(|estimate| estimate.max(span.low).min(span.high)),
            )
            .filter(is_drawn)
            .collect();
        let name = [
            "exact ",
            &if matches!(measure, Measure::Power | Measure::Coverage) {
                Quantity::percent(exact)
            } else {
                Quantity::with_unit(exact, *s).apply_modifier("s")
            }
            .format(),
        ]
        .concat();
        plot.add_horizontal_line(style.hairline().solid(), exact, &name);
        plot.add_dot(style.thin(), points[points.len() - 1]);
        plot.add_labelled_line(
            MarkStyle {
                weight: 0.75,
                ..style
            },
            points.clone(),
            series.entry.get_name(context),
            points[points.len() / 3],
            Side::Above,
        );
    }
    plot
}
