//! The exposure–response curves of the population and of its subjects.

use super::analysis::{Analysis, analyse, to_natural};
use super::settings::Settings;
use crate::Result;
use crate::chart::style::{GUIDE, LIKELIHOOD, POSTERIOR, PRIOR, Symbol};
use crate::chart::{Axis, Handle, Mark, MarkStyle, Plot, Point, Side, Span};
use crate::math::Interval;
use crate::model::pathway::{EC50, Parameters, SubjectViews};
use crate::panel::page::AXIS;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::text::format_significant;

pub const PANEL: Panel = Panel {
    key: "response",
    title: "Exposure–response",
    caption: "The band holds {level:%} of new subjects, and grey is the other subjects.{weakly_informed} Drag a point, and all the curves move.",
    controls: &["target", "top_exposure", "count", "slope_sd", "samples"],
    compute_output: |context| analyse(context, complete_output),
};

pub const CURVE_SEGMENT_COUNT: usize = 36;
pub const POPULATION_STYLE: MarkStyle = PRIOR.named("Population");
const UNPOOLED: MarkStyle = LIKELIHOOD.named("No pooling");
/// With more subjects than this, only the selected one has a curve.
const MAX_DRAWN_CURVES: usize = 40;
/// The other subjects' points are thinned to about this many.
const MAX_DRAWN_POINTS: usize = 400;

/// Splits intervals at `positions` into their lower, median and upper curves.
pub fn split_intervals(positions: &[f64], intervals: &[Interval]) -> [Vec<Point>; 3] {
    [0, 1, 2].map(|index| {
        positions
            .iter()
            .zip(intervals)
            .map(|(&x, &interval)| (x, crate::figures::rows::to_array(interval)[index]))
            .collect()
    })
}

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let Analysis {
        study,
        structure,
        selected,
        medians,
        settings,
        ..
    } = analysis;
    let (x, zero_position) = analysis.fit_exposure_span(context);
    let y = context.get_or_fit_span("response", &|| {
        Span::from_values(
            &[
                study.list_values(|response| response.value),
                vec![settings.e0],
            ]
            .concat(),
        )
        .padded(0.25)
    });
    let mut plot = Plot::new(
        Axis::new(x, &settings.get_exposure_title()),
        Axis::new(y, &context.scenario.get(AXIS)),
    );
    let exposures = x.list_even_values(CURVE_SEGMENT_COUNT);
    let sample_curve = |parameters: Parameters, x_offset: f64| -> Vec<Point> {
        let parameters = structure.shift_covariate(parameters, x_offset);
        exposures
            .iter()
            .map(|&exposure| (exposure, structure.predict_response(&parameters, exposure)))
            .filter(|point| y.contains(point.1))
            .collect()
    };
    // In a crossover, a subject has a curve for each of two values of the covariate.
    let list_covariate_levels = |index: usize| {
        let responses = study.subjects[index].responses.iter();
        let mut levels =
            crate::math::sorted(&responses.map(|response| response.x).collect::<Vec<_>>());
        levels.dedup();
        if levels.len() == 2 && structure.covariate_target.is_some() {
            levels
        } else {
            vec![study.compute_subject_x(index)]
        }
    };
    let subject_x = study.compute_subject_x(*selected);
    let population = analysis.create_virtual_population(subject_x)?;
    let [lower, _, upper] = split_intervals(
        &exposures,
        &population.predict_new_subject(&exposures, context.level),
    );
    plot.add_band(POPULATION_STYLE, &lower, &upper);

    let stride = study
        .rows
        .iter()
        .map(Vec::len)
        .sum::<usize>()
        .div_ceil(MAX_DRAWN_POINTS);
    let others = (0..study.subjects.len())
        .step_by(stride)
        .filter(|index| index != selected);
    let mut handles = Vec::new();
    for index in others.chain([*selected]) {
        let is_selected = index == *selected;
        if !is_selected && study.subjects.len() <= MAX_DRAWN_CURVES {
            for level in list_covariate_levels(index) {
                let x_offset = level - study.compute_subject_x(index);
                plot.add_line(POSTERIOR.faint(), sample_curve(medians[index], x_offset));
            }
        }
        for (response, &row) in study.subjects[index]
            .responses
            .iter()
            .zip(&study.rows[index])
        {
            let position = (
                if response.exposure > 0.0 {
                    response.exposure
                } else {
                    zero_position
                },
                response.value,
            );
            if !is_selected {
                plot.add_dot(
                    MarkStyle {
                        weight: 0.2,
                        ..GUIDE
                    },
                    position,
                );
            } else if structure.covariate_target.is_some() && response.x > subject_x {
                plot.add_dot(
                    MarkStyle {
                        weight: 0.5,
                        ..UNPOOLED
                    }
                    .with_symbol(Symbol::Disc),
                    position,
                );
            }
            handles.push(Mark::Handle(
                Handle {
                    row,
                    selects: Some(index),
                    vertical: true,
                    ..Handle::new(Settings::response.name, position)
                },
                is_selected,
            ));
        }
    }
    let [_, typical, _] = split_intervals(
        &exposures,
        &population.predict_typical_response(&exposures, context.level),
    );
    plot.add_curve(
        MarkStyle {
            weight: 0.7,
            ..POPULATION_STYLE
        },
        typical
            .into_iter()
            .filter(|point| y.contains(point.1))
            .collect(),
        "Population",
    );

    let levels = list_covariate_levels(*selected);
    let unpooled = SubjectViews::new(&analysis.fit.posterior).find_unpooled_estimate(*selected)?;
    for (index, &level) in levels.iter().enumerate() {
        plot.add_curve(
            UNPOOLED,
            sample_curve(unpooled, level - subject_x),
            if index == 0 { "No pooling" } else { "" },
        );
        let curve = sample_curve(medians[*selected], level - subject_x);
        if levels.len() == 1 {
            plot.add_curve(POSTERIOR, curve, "Posterior");
        } else {
            let anchor = curve.get(curve.len() * 2 / 3).copied().unwrap_or_default();
            plot.add_labelled_line(
                POSTERIOR,
                curve,
                &format!("Posterior, x = {}", format_significant(level, 3)),
                anchor,
                [Side::Left, Side::Right][index],
            );
        }
    }
    handles
        .into_iter()
        .for_each(|handle| plot.add(UNPOOLED, handle));
    if study
        .list_values(|response| response.exposure)
        .contains(&0.0)
    {
        plot.add_vertical_line(GUIDE.hairline(), zero_position, "zero");
    }
    output.plots = vec![plot];
    output.add_readout(
        "selected.unpooled",
        Quantity::positive(to_natural(EC50, unpooled[EC50])),
    );
    output.add_readout(
        "selected.posterior",
        Quantity::positive(to_natural(EC50, medians[*selected][EC50])),
    );
    output.sentence = if analysis.is_varying(EC50) {
        "The EC50 of subject {selected.name} is {selected.unpooled:s} without pooling, and {selected.posterior:s} with partial pooling"
    } else {
        "EC50 does not vary by subject here, so subject {selected.name} has an EC50 of {selected.posterior:s}"
    };
    Ok(())
}
