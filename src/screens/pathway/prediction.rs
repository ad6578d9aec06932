//! Target attainment in a virtual population, with variability and uncertainty drawn apart.

use super::analysis::{Analysis, POPULATION_DRAW_COUNT, analyse};
use super::response::{CURVE_SEGMENT_COUNT, split_intervals};
use super::settings::{DrawSource, Settings};
use crate::Result;
use crate::chart::style::{GUIDE, PLAIN, POSTERIOR};
use crate::chart::{Axis, Handle, Plot, Side, Span};
use crate::figures::rows::to_array;
use crate::model::pathway::VirtualPopulation;
use crate::panel::page::AXIS;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::{UNCERTAINTY, VARIATION};

pub const PANEL: Panel = Panel {
    key: "prediction",
    title: "Prediction",
    caption: "Virtual subjects from the {source}. More data would narrow the uncertainty, but not the variability. Drag the target.",
    controls: &["target_response", "source", "count", "top_exposure"],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let (settings, level) = (&analysis.settings, context.level);
    let population = match settings.source {
        DrawSource::Posterior => analysis.create_virtual_population(analysis.study.mean_x)?,
        DrawSource::Prior => VirtualPopulation::new(
            analysis.structure,
            &analysis.priors().draw_populations(POPULATION_DRAW_COUNT),
            0.0,
        )?,
    };
    let x = context.get_or_fit_span("prediction exposure", &|| {
        let (span, _) = analysis.fit_exposure_span(context);
        Span::log(span.low, 3.0 * span.high)
    });
    let (exposures, x_axis) = (
        x.list_even_values(CURVE_SEGMENT_COUNT),
        Axis::new(x, &settings.get_exposure_title()),
    );
    let (variability, uncertainty) = (
        population.predict_variability(&exposures, level),
        population.predict_typical_response(&exposures, level),
    );
    let y = context.get_or_fit_span("response", &|| {
        let limits = variability
            .iter()
            .chain(&uncertainty)
            .copied()
            .flat_map(to_array);
        Span::from_values(&limits.chain([settings.target_response]).collect::<Vec<_>>())
            .padded(0.08)
    });
    let mut response_plot = Plot::new(
        if context.is_wide() {
            x_axis.clone()
        } else {
            Axis::without_ticks(x)
        },
        Axis::new(y, &context.scenario.get(AXIS)),
    );
    for (style, intervals, name, position) in [
        (VARIATION, variability, "Variability", 5),
        (
            UNCERTAINTY.named("Uncertainty"),
            uncertainty,
            "Uncertainty",
            7,
        ),
    ] {
        let [lower, _, upper] = split_intervals(&exposures, &intervals);
        response_plot.add_band(style, &lower, &upper);
        let (labelled, other, side) = if style.key == VARIATION.key {
            (upper, lower, Side::Above)
        } else {
            (lower, upper, Side::Below)
        };
        let anchor = labelled[position * CURVE_SEGMENT_COUNT / 8];
        response_plot.add_line(style.thin(), other);
        response_plot.add_labelled_line(style.thin(), labelled, name, anchor, side);
    }
    let target = settings.target_response;
    response_plot.add_labelled_line(
        GUIDE,
        vec![(x.low, target), (x.high, target)],
        "Target",
        (x.at(0.2), target),
        Side::Above,
    );
    response_plot.add_handle(
        PLAIN,
        Handle {
            vertical: true,
            ..Handle::new(Settings::target_response.name, (x.at(0.06), target))
        },
    );

    let mut attainment_plot = Plot::new(x_axis, Axis::percent("Subjects who reach the target"));
    attainment_plot.column = Some(1.0);
    let [lower, median, upper] = split_intervals(
        &exposures,
        &population.compute_attainment(target, &exposures, level),
    );
    attainment_plot.add_band(UNCERTAINTY, &lower, &upper);
    attainment_plot.add_line(UNCERTAINTY.thin(), upper);
    attainment_plot.add_curve(UNCERTAINTY.thin(), lower, "Uncertainty");
    attainment_plot.add_curve(POSTERIOR, median, "Median");
    let top_exposure = analysis
        .study
        .list_values(|response| response.exposure)
        .into_iter()
        .fold(0.0, f64::max);
    let attainment = population.compute_attainment(target, &[top_exposure], level)[0];
    if x.contains(top_exposure) {
        attainment_plot.add_dot(POSTERIOR, (top_exposure, attainment.median));
    }
    output.plots = vec![response_plot, attainment_plot];
    output.add_number(
        "attainment.exposure",
        "Highest exposure studied",
        Quantity::from_input(top_exposure),
    );
    for (name, label, value) in [
        (
            "attainment.median",
            "Subjects who reach the target there",
            attainment.median,
        ),
        ("attainment.lower", "Its lower limit", attainment.lower),
        ("attainment.upper", "Its upper limit", attainment.upper),
    ] {
        // The virtual population supports whole percentages.
        output.add_number(
            name,
            label,
            Quantity::percent((100.0 * value).round() / 100.0),
        );
    }
    output.sentence = "At an exposure of {attainment.exposure:s}, about {attainment.median} of new subjects reach a response of {target_response:s}";
    output.headline = vec![
        ("Reach the target", "{attainment.median}"),
        (
            "{level:%} interval",
            "{attainment.lower} to {attainment.upper}",
        ),
    ];
    Ok(())
}
