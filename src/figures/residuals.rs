//! Standardized residuals against their predictor.

use crate::chart::style::{GUIDE, LIKELIHOOD, POSTERIOR, Symbol};
use crate::chart::{Axis, MarkStyle, Plot, Point, Side, Span};
use crate::model::Residuals;
use crate::panel::Context;

/// Limits overplotting: more residuals than this are subsampled at a constant stride.
const MAX_DOTS: usize = 1500;

pub fn scale_style_for_count(style: MarkStyle, count: usize) -> MarkStyle {
    MarkStyle {
        weight: if count > 300 {
            0.0
        } else if count > 40 {
            0.35
        } else {
            0.7
        },
        ..style
    }
}

/// `locate` maps a predictor to its position on `x_axis`.
pub fn plot_residuals(
    context: &Context,
    residuals: &Residuals,
    x_axis: Axis,
    locate: &dyn Fn(f64) -> f64,
) -> Plot {
    let (sorted_residuals, x) = (residuals.all(), x_axis.span);
    let y = context.get_or_fit_span("residual", &|| {
        let limit = sorted_residuals.iter().fold(3.0, |limit: f64, residual| {
            limit.max(1.1 * residual.value.abs())
        });
        Span::new(-limit, limit)
    });
    let mut plot = Plot::new(x_axis, Axis::new(y, "Standardized residual"));
    plot.add_rectangle(GUIDE, (x.low, -2.0), (x.high, 2.0), 0.08);
    plot.add_segment(GUIDE.hairline(), (x.low, 0.0), (x.high, 0.0));
    let style = scale_style_for_count(LIKELIHOOD.named("Residuals"), sorted_residuals.len());
    for residual in sorted_residuals
        .iter()
        .step_by(sorted_residuals.len().div_ceil(MAX_DOTS).max(1))
    {
        plot.add_dot(
            if residual.is_below {
                style.with_symbol(Symbol::Cross)
            } else {
                style
            },
            (locate(residual.predictor), residual.value),
        );
    }
    if let Some(blq_residual) = sorted_residuals.iter().rfind(|residual| residual.is_below) {
        plot.add_label(
            LIKELIHOOD.thin(),
            (locate(blq_residual.predictor), blq_residual.value),
            Side::Below,
            "BLQ",
        );
    }
    let means: Vec<Point> = residuals
        .groups()
        .into_iter()
        .map(|group| (locate(group.0), group.1))
        .collect();
    if means.len() > 1 {
        plot.add_curve(POSTERIOR.named("Their mean"), means, "Their mean");
    }
    plot
}
