use super::Study;
use crate::Result;
use crate::chart::curve_sampling::list_heights;
use crate::chart::style::{GUIDE, POSTERIOR};
use crate::chart::{Axis, MarkStyle, Plot, Point, Side, Span};
use crate::math::Distribution;
use crate::math::{Normal, mean, sample_sd, sorted};
use crate::math::{order_statistic, studentised_quantiles};

use crate::figures::{density, dot_stack};
use crate::model::hierarchy::Fit;
use crate::panel::page::AXIS;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::{MEASUREMENT, VARIATION};

pub const PANEL: Panel = Panel {
    key: "checks",
    title: "Checks",
    caption: "A Q–Q plot. The wide band is the fitted model’s prediction. The Q–Q envelope has this sample’s mean and SD, so it tests shape alone.",
    controls: &["split", "count", "s", "omega"],
    compute_output,
};

/// The predictive band is smooth, so it is evaluated at about this many ranks, plus the extremes.
const MAX_RANKS: usize = 16;

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let (fitted, measurement_sd) = (study.fit_hierarchy(context)?, study.compute_typical_sd());
    let is_adjusted = study.settings.trend || !study.settings.se.is_empty();
    let (ordered, fit) = (
        sorted(&if is_adjusted {
            adjust_measurements(&study, &fitted)?
        } else {
            study.obs.clone()
        }),
        fitted.fit,
    );
    let axis_title = [
        &*context.scenario.get(AXIS),
        if is_adjusted { ", adjusted" } else { "" },
    ]
    .concat();
    let (count, tail) = (ordered.len(), context.level.tail());
    let order_statistics: Vec<Normal> = (0..count)
        .map(|rank| order_statistic(rank, count))
        .collect::<Result<_>>()?;
    let score = |rank: usize| order_statistics[rank].mean;

    let mut predicted: Vec<Vec<Point>> = vec![Vec::new(); 2];
    let stride = count.div_ceil(MAX_RANKS);
    for rank in (0..count).filter(|&rank| rank % stride == 0 || rank.min(count - 1 - rank) < 3) {
        let statistic = order_statistics[rank];
        let replicate = fit.average_over_posterior(&|omega, mu| {
            let total_sd = omega.hypot(measurement_sd);
            Normal::new(mu.mean + total_sd * statistic.mean, mu.sd)
                .convolve_with_noise(total_sd * statistic.sd)
        })?;
        for (limit, probability) in predicted.iter_mut().zip([tail, 1.0 - tail]) {
            limit.push((statistic.mean, replicate.quantile(probability)));
        }
    }
    let x = Span::new(score(0) - 0.2, score(count - 1) + 0.2);
    let y = context.get_or_fit_span("eta", &|| {
        Span::from_values(&[list_heights(&predicted), ordered.clone()].concat()).padded(0.08)
    });
    let x = context.get_or_fit_span("rank", &|| x);
    let mut plot = Plot::new(
        Axis::new(x, "Lowest to highest subject (normal score)"),
        Axis::new(y, &axis_title),
    );
    plot.add_band(
        VARIATION.named("Fitted model"),
        &predicted[0],
        &predicted[1],
    );
    plot.add_labelled_line(
        VARIATION.thin(),
        predicted[1].clone(),
        "fitted model",
        predicted[1][predicted[1].len() / 3],
        Side::Above,
    );
    plot.add_line(VARIATION.thin(), predicted[0].clone());

    output.add_readout("subjects", Quantity::from_input(count as f64));
    output.sentence = "With {subjects} measured, there are too few to show a shape";
    if let Some(sd) = sample_sd(&ordered).filter(|_| count >= 5) {
        let sample_mean = mean(&ordered);
        let quantiles: Vec<[f64; 2]> = (0..count)
            .map(|rank| studentised_quantiles(rank, count, [tail, 1.0 - tail]))
            .collect::<Result<_>>()?;
        let [lower, upper] = [0, 1].map(|limit| -> Vec<Point> {
            (0..count)
                .map(|rank| (score(rank), sample_mean + sd * quantiles[rank][limit]))
                .collect()
        });
        let outside_count = (0..count)
            .filter(|&rank| !(lower[rank].1..=upper[rank].1).contains(&ordered[rank]))
            .count();
        plot.add_band(POSTERIOR.named("Q–Q envelope"), &lower, &upper);
        plot.add_labelled_line(
            MarkStyle {
                key: POSTERIOR.key,
                ..GUIDE
            },
            lower.clone(),
            "Q–Q envelope",
            lower[2 * count / 3],
            Side::Below,
        );
        output.add_number(
            "outside",
            "Measurements outside the Q–Q envelope",
            Quantity::from_input(outside_count as f64),
        );
        output.add_readout(
            "outside.expected",
            Quantity::with_unit(2.0 * tail * count as f64, 1.0),
        );
        output.sentence = "{outside} of {subjects} are outside the Q–Q envelope, where about {outside.expected:s} would be by chance";
        output.headline = vec![("Outside the envelope", "{outside} of {subjects}")];
    }
    let style = MarkStyle {
        weight: if count > 60 { 0.2 } else { 0.9 },
        ..MEASUREMENT
    };
    ordered
        .iter()
        .enumerate()
        .for_each(|(rank, &obs)| plot.add_dot(style, (score(rank), obs)));
    plot.add_label(
        MEASUREMENT,
        (score(count - 1), ordered[count - 1]),
        Side::Left,
        "Measured",
    );
    // If the Q–Q envelope is hidden, only the histogram and its fitted density are shown.
    let histogram = plot_histogram(context, &fit, &ordered, measurement_sd, &axis_title)?;
    output.plots = match (context.is_hidden(POSTERIOR), context.is_wide()) {
        (true, _) => vec![histogram],
        (false, true) => vec![
            histogram,
            Plot {
                column: Some(1.3),
                ..plot
            },
        ],
        (false, false) => vec![plot],
    };
    Ok(output)
}

/// Removes the trend from each measurement, and rescales it to the typical measurement SD, so that all have
/// one distribution under the model.
fn adjust_measurements(
    study: &Study,
    fitted: &crate::figures::hierarchy::FittedHierarchy,
) -> Result<Vec<f64>> {
    let (centre, omega) = (fitted.fit.mu()?.mean(), fitted.tau.median);
    let total_sd = omega.hypot(study.compute_typical_sd());
    let adjust = |row: usize| {
        Ok(centre
            + (study.obs[row] - fitted.fit.expected(row)?.mean()) * total_sd
                / omega.hypot(study.standard_errors[row]))
    };
    (0..study.obs.len()).map(adjust).collect()
}

/// Plots a dot histogram of `measured` under the posterior predictive density of a measurement.
fn plot_histogram(
    context: &Context,
    fit: &Fit,
    measured: &[f64],
    s: f64,
    axis_title: &str,
) -> Result<Plot> {
    let predictive =
        fit.average_over_posterior(&|omega, mu| mu.convolve_with_noise(omega.hypot(s)))?;
    let x = context.get_or_fit_span("measured", &|| {
        Span::from_values(
            &[
                measured,
                &[0.01, 0.99].map(|probability| predictive.quantile(probability)),
            ]
            .concat(),
        )
        .padded(0.05)
    });
    let bin_width = x.width() / 24.0;
    let dot_height = 1.0 / (bin_width * measured.len() as f64);
    let y = context.get_or_fit_span("density", &|| {
        let max_bin_count = measured
            .chunk_by(|a, b| (a / bin_width).round() == (b / bin_width).round())
            .map(<[f64]>::len)
            .max()
            .unwrap_or(1);
        Span::from_zero_to_max(&[
            density::find_peak(&predictive).1,
            (max_bin_count + 1) as f64 * dot_height,
        ])
    });
    let mut plot = Plot::new(Axis::new(x, axis_title), Axis::without_ticks(y));
    let style = MarkStyle {
        weight: if measured.len() > 60 { 0.2 } else { 0.9 },
        ..MEASUREMENT
    };
    dot_stack::stack_dots(
        &mut plot,
        &[(style, measured.into())],
        bin_width,
        dot_height,
    );
    let (curve, label_x) = (
        density::sample_density(&plot, &predictive, 1.0),
        predictive.quantile(0.97),
    );
    plot.add_labelled_line(
        VARIATION.named("Fitted model"),
        curve,
        "Fitted normal",
        (label_x, predictive.density(label_x)),
        Side::Above,
    );
    Ok(plot)
}
