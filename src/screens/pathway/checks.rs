//! Residuals against exposure, and the subjects' deviations against the covariate.

use super::analysis::{Analysis, analyse};
use super::settings::MODEL_PARAMETERS;
use super::warnings::compute_residuals;
use crate::Result;
use crate::chart::style::{GUIDE, POSTERIOR};
use crate::chart::{Axis, Plot, Point, Span};
use crate::figures::residuals::{plot_residuals, scale_style_for_count};
use crate::math::Distribution;
use crate::model::Misfit;
use crate::model::mixed_effects::Estimand;
use crate::model::pathway::{E0, SLOPE};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::VARIATION;

pub const PANEL: Panel = Panel {
    key: "checks",
    title: "Checks",
    caption: "A residual is a response’s distance from its subject’s posterior curve. Most should be within ±2.{deviation.advice}",
    controls: &["covariate", "parameter", "top_exposure", "count"],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let ((x, zero_position), residuals) = (
        analysis.fit_exposure_span(context),
        compute_residuals(analysis)?,
    );
    let axis = Axis::new(x, &analysis.settings.get_exposure_title());
    output.plots = vec![plot_residuals(context, &residuals, axis, &|exposure| {
        exposure.max(zero_position)
    })];
    let parameter = analysis.get_shown_parameter(context);
    let subject_xs: Vec<f64> = (0..analysis.medians.len())
        .map(|subject| analysis.study.compute_subject_x(subject))
        .collect();
    let has_covariate = subject_xs.iter().any(|&x| x != subject_xs[0]);
    output.plots.push(plot_deviations(
        context,
        analysis,
        parameter,
        has_covariate.then_some(subject_xs),
    )?);
    let advice = if has_covariate && analysis.is_varying(parameter) {
        " A trend in the deviations means that the covariate matters."
    } else {
        ""
    };
    output.add_readout("deviation.advice", Quantity::from_text(advice));
    output.sentence = match residuals.misfit() {
        Some(Misfit::Trend) => "The residuals change with exposure, so the model does not fit",
        Some(Misfit::Wide) => {
            "The residuals are {residuals.width:s} times too wide, so the model does not fit"
        }
        None => "The residuals show no clear misfit",
    };
    Ok(())
}

/// Without a covariate, the deviations are plotted against the subjects' numbers.
fn plot_deviations(
    context: &Context,
    analysis: &Analysis,
    parameter: usize,
    subject_xs: Option<Vec<f64>>,
) -> Result<Plot> {
    let find_median = |estimand| {
        analysis
            .get_marginal(estimand)
            .map(|marginal| marginal.quantile(0.5))
    };
    let slope = if analysis.structure.covariate_target == Some(parameter) {
        find_median(Estimand::Mean(SLOPE))?
    } else {
        0.0
    };
    let compute_covariate_effect = |subject: usize| {
        slope * (analysis.study.compute_subject_x(subject) - analysis.study.mean_x)
    };
    let (typical_value, omega) = (
        if analysis.is_varying(parameter) {
            find_median(Estimand::Mean(parameter))?
        } else {
            analysis.medians[0][parameter] - compute_covariate_effect(0)
        },
        if analysis.is_varying(parameter) {
            find_median(Estimand::Omega(parameter))?
        } else {
            0.0
        },
    );

    let locate_subject = |(subject, medians): (usize, &[f64; _])| {
        let expected = typical_value + compute_covariate_effect(subject);
        (
            subject_xs
                .as_ref()
                .map_or(subject as f64 + 1.0, |xs| xs[subject]),
            medians[parameter] - expected,
        )
    };
    let points: Vec<Point> = analysis
        .medians
        .iter()
        .enumerate()
        .map(locate_subject)
        .collect();
    let (positions, deviations): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let x = context.get_or_fit_span("covariate", &|| Span::from_values(&positions).padded(0.12));
    let y = context.get_or_fit_span("deviation", &|| {
        Span::from_values(&[&deviations[..], &[-2.0 * omega, 2.0 * omega, -0.05, 0.05]].concat())
            .padded(0.1)
    });
    let y_title = [
        if parameter == E0 {
            "Deviation of "
        } else {
            "Deviation of log "
        },
        MODEL_PARAMETERS[parameter].label,
    ]
    .concat();
    let mut plot = Plot::new(
        Axis::new(
            x,
            if subject_xs.is_some() {
                &analysis.settings.x_name
            } else {
                "Subject, in order"
            },
        ),
        Axis::new(y, &y_title),
    );
    plot.column = Some(0.8);
    plot.add_rectangle(VARIATION, (x.low, -omega), (x.high, omega), 0.13);
    plot.add_horizontal_line(VARIATION.thin(), omega, "±ω");
    plot.add_horizontal_line(VARIATION.thin(), -omega, "");
    plot.add_horizontal_line(GUIDE.hairline(), 0.0, "");
    points.iter().for_each(|&point| {
        plot.add_dot(
            scale_style_for_count(POSTERIOR, points.len().min(300)),
            point,
        )
    });
    Ok(plot)
}
