use super::{Analysis, analyse};
use crate::Result;
use crate::chart::curve_sampling::sample_curve;
use crate::chart::plot::Ticks;
use crate::chart::style::{CENTRE, GUIDE, POSTERIOR};
use crate::chart::{Axis, MarkStyle, Plot, Side, Span};
use crate::figures::forest::UNPOOLED_STYLE;
use crate::math::mean;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "checks",
    title: "Checks",
    caption: "Bars are the other cohorts’ predictive intervals, and the line is the fitted {line}. Passing this check does not justify pooling.",
    controls: &["est", "r", "events", "trend", "tau_scale"],
    compute_output: |context| analyse(context, complete_output),
};

const PREDICTED: MarkStyle = POSTERIOR.named("Predicted");

fn complete_output(
    context: &Context,
    Analysis {
        settings, fitted, ..
    }: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let (scale, count, likelihoods) = (
        context.scale,
        fitted.labels.len(),
        fitted.model().likelihoods(),
    );
    let rows = context.memoize_each("predictions", count, &|row| {
        let unpooled = likelihoods[row]
            .compute_unpooled_interval(context.level)?
            .map_or(0.0, |unpooled| scale.to_natural(unpooled.median));
        let (Some(leave_one_out_fit), Some(data)) =
            (fitted.fit_without(row)?, likelihoods[row].observable())
        else {
            return Ok((unpooled, None));
        };
        Ok((
            unpooled,
            Some(
                data.predicted(&leave_one_out_fit.cohort(row)?, context.level)?
                    .map(|theta| scale.to_natural(theta)),
            ),
        ))
    })?;
    let positions: Vec<f64> = if settings.x.is_empty() {
        (1..=count).map(|row| row as f64).collect()
    } else {
        settings.x.clone()
    };
    let slope = if settings.trend {
        fitted.fit.slope()?.mean()
    } else {
        0.0
    };
    let (intercept, mean_position) = (fitted.fit.mu()?.mean(), mean(&positions));
    let fitted_line = |x: f64| scale.to_natural(intercept + slope * (x - mean_position));

    let x = context.get_or_fit_span("x", &|| Span::from_values(&positions).padded(0.08));
    let y = context.get_or_fit_span("theta", &|| {
        let unpooled: Vec<f64> = rows.iter().map(|row| row.0).collect();
        // Very wide predictive intervals are clipped, so that they do not set the axis range.
        let clamp_span = Span::from_values(&unpooled).padded(2.0);
        let limits = rows.iter().filter_map(|row| row.1).flatten().map(|limit| {
            if count > 2 {
                limit.clamp(clamp_span.low, clamp_span.high)
            } else {
                limit
            }
        });
        scale.fit_span(
            &limits.chain(unpooled.iter().copied()).collect::<Vec<_>>(),
            0.1,
        )
    });
    let x_axis = if settings.x.is_empty() {
        Axis {
            ticks: Ticks::Integers,
            ..Axis::new(x, "Row")
        }
    } else {
        Axis::new(x, &settings.x_name)
    };
    let mut plot = Plot::new(
        x_axis,
        Context {
            ratios: false,
            ..*context
        }
        .create_theta_axis(y),
    );
    plot.add_curve(
        CENTRE.thin(),
        sample_curve(x, &[], 0.0, &fitted_line),
        if count > 20 || !context.is_wide() {
            ""
        } else {
            "Mean"
        },
    );
    let (interval_style, estimate_style) = if count > 60 {
        (
            PREDICTED.faint(),
            MarkStyle {
                weight: 0.0,
                ..UNPOOLED_STYLE
            }
            .with_symbol(GUIDE.symbol),
        )
    } else {
        (PREDICTED, UNPOOLED_STYLE)
    };
    let mut outside_count = 0;
    for (row, &(unpooled, prediction)) in rows.iter().enumerate() {
        let unit = likelihoods[row].approximate_as_normal().sd;
        let get_limit = |index: usize| {
            prediction.map_or(
                Quantity::Missing("none: nothing predicts it"),
                |prediction| scale.create_quantity(prediction[index], unit),
            )
        };
        let cells = [
            (
                ".residual",
                scale.create_quantity(unpooled - fitted_line(positions[row]), unit),
            ),
            (".lower", get_limit(0)),
            (".upper", get_limit(1)),
        ];
        let headers = &["Cohort", "Residual", "The others predict from", "To"];
        output.add_row(
            headers,
            &fitted.labels[row],
            &format!("check.{}", row + 1),
            &cells,
        );
        prediction.inspect(|prediction| {
            plot.add_segment(
                interval_style,
                (positions[row], prediction[0]),
                (positions[row], prediction[1]),
            )
        });
        plot.add_dot(estimate_style, (positions[row], unpooled));
        let is_outside =
            prediction.is_some_and(|[lower, upper]| unpooled < lower || unpooled > upper);
        outside_count += u32::from(is_outside);
        if count <= 8
            || context.is_wide()
                && (count <= 12 || row == fitted.target || is_outside && count <= 60)
        {
            plot.add_label(
                UNPOOLED_STYLE.thin(),
                (positions[row], unpooled),
                Side::Right,
                &fitted.labels[row],
            );
        }
    }
    output.plots = vec![plot];
    output.add_readout("outside", Quantity::from_input(outside_count.into()));
    output.add_readout(
        "line",
        Quantity::from_text(if settings.trend { "trend" } else { "mean" }),
    );
    output.add_readout("count", Quantity::from_input(count as f64));
    output.sentence = if count == 1 {
        "With one cohort, the bar is only what the priors predict"
    } else {
        "Cohorts outside the {level:%} interval that the others predict: {outside} of {count}"
    };
    output.headline = vec![super::TAU_HEADLINE];
    Ok(())
}
