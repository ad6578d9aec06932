use super::{Analysis, Settings, analyse};
use crate::Result;
use crate::chart::style::POSTERIOR;
use crate::chart::{Axis, Plot, Point, Span};
use crate::figures::residuals::{plot_residuals, scale_style_for_count};
use crate::model::Misfit;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::VARIATION;

pub const PANEL: Panel = Panel {
    key: "checks",
    title: "Checks",
    caption: "A residual is a sample’s distance from its subject’s curve. Most should be within ±2.{eta.advice}",
    controls: &["by_weight", "samples", "sigma", "volume"],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    output.plots = vec![plot_residuals_by_time(context, analysis)];
    output.sentence = match analysis.residuals.misfit() {
        Some(Misfit::Trend) => "The residuals change with time, so the model does not fit",
        Some(Misfit::Wide) => {
            "The residuals are {residuals.width:s} times too wide, so the model does not fit"
        }
        None if analysis.study.weight_ref.is_none() => "The residuals show no clear misfit",
        None if context.scenario.get(Settings::by_weight) => {
            "With weight as a covariate, the between-subject SD ω is {omega.mean:s}"
        }
        None => "With weight ignored, the between-subject SD ω is {omega.mean:s}",
    };
    output.add_readout(
        "eta.advice",
        Quantity::from_text(if analysis.study.weight_ref.is_some() {
            " A slope in η means that weight matters."
        } else {
            ""
        }),
    );
    output.plots.extend(
        analysis
            .study
            .weight_ref
            .map(|weight| plot_eta_against_weight(context, analysis, weight)),
    );
    Ok(())
}

fn plot_residuals_by_time(context: &Context, Analysis { residuals, .. }: &Analysis) -> Plot {
    let sorted_residuals = residuals.all();

    // Uses a log axis if a few late samples would compress the others.
    let x = context.get_or_fit_span("wait", &|| {
        let [first, median, last] = [
            0,
            sorted_residuals.len() / 2,
            sorted_residuals.len().saturating_sub(1),
        ]
        .map(|index| {
            sorted_residuals
                .get(index)
                .map_or(1.0, |residual| residual.predictor)
        });
        if first > 0.0 && last > 3.0 * median {
            Span::log(first, last).padded(0.05)
        } else {
            Span::new(0.0, last).padded(0.04)
        }
    });
    plot_residuals(
        context,
        residuals,
        Axis::new(
            x,
            if x.log {
                "Hours since the last dose (log scale)"
            } else {
                "Hours since the last dose"
            },
        ),
        &|time| time,
    )
}

fn plot_eta_against_weight(
    context: &Context,
    Analysis {
        study,
        omega_mean,
        etas,
        ..
    }: &Analysis,
    weight_ref: f64,
) -> Plot {
    let points: Vec<Point> = study
        .subjects
        .iter()
        .zip(etas)
        .map(|(subject, eta)| (weight_ref * subject.history.size(), eta.mean()))
        .collect();
    let (weights, means): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let (centre, omega, range) = (
        crate::math::mean(&means),
        *omega_mean,
        Span::from_values(&weights),
    );
    let x = context.get_or_fit_span("weight", &|| Span::log(range.low, range.high).padded(0.08));
    // The axis range is the same with `by_weight` on and off, so that the reduction in ω is
    // visible.
    let y = context.get_or_fit_span("eta", &|| {
        Span::from_values(&[&means[..], &[-1.0, 1.0]].concat()).padded(0.08)
    });
    let mut plot = Plot::new(
        Axis::new(x, "Weight in kg (log scale)"),
        Axis::new(y, "Each subject’s η"),
    );
    plot.column = Some(1.0);
    plot.add_rectangle(
        VARIATION,
        (x.low, centre - omega),
        (x.high, centre + omega),
        0.13,
    );
    plot.add_horizontal_line(VARIATION.thin(), centre + omega, "μ ± ω");
    plot.add_horizontal_line(VARIATION.thin(), centre - omega, "");
    points
        .iter()
        .for_each(|&at| plot.add_dot(scale_style_for_count(POSTERIOR, points.len().min(300)), at));
    plot
}
