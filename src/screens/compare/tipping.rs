use super::Settings;
use super::{Analysis, analyse};
use crate::Result;
use crate::chart::Mark;
use crate::chart::curve_sampling::interpolate_height;
use crate::chart::curve_sampling::{list_heights, sample_curves, try_sample_curve};
use crate::chart::style::{GUIDE, PLAIN, POSTERIOR};
use crate::chart::{Axis, Handle, Plot, Span};
use crate::figures::rows::to_array;
use crate::figures::tipping::{PRIOR_WEIGHT_TITLE, TippingAnalysis};
use crate::math::Distribution;
use crate::math::{Level, Mixture};
use crate::model::{ComponentPosteriors, SuccessRule};
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "tipping",
    title: "Tipping point",
    caption: "The tipping point is the prior weight at which the decision changes. Choose w before you see the data.",
    controls: &["w", "sd_weak", "y", "certainty"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let Analysis {
        data,
        rule,
        ref comparison,
        ..
    } = analysis;
    let sides = comparison.mixture.compute_component_posteriors(data)?;
    let (tipping_point, posterior) = (
        find_tipping_point(&sides, rule),
        sides.posterior(comparison.mixture.w),
    );
    output.add_summary(
        context,
        "mixture",
        "Robust mixture",
        posterior.summary(context.level),
    );
    TippingAnalysis::new(&sides, &[rule]).report_tipping_points(&mut output, comparison.mixture.w);
    output.plots = vec![
        plot_against_weight(context, &analysis, &sides, tipping_point, &posterior)?,
        plot_decisions(context, &analysis)?,
    ];
    Ok(output)
}

fn find_tipping_point(sides: &ComponentPosteriors, rule: SuccessRule) -> Option<f64> {
    TippingAnalysis::new(sides, &[rule])
        .find_tipping_points()
        .pop()
}

fn plot_against_weight(
    context: &Context,
    analysis: &Analysis,
    sides: &ComponentPosteriors,
    tipping_point: Option<f64>,
    posterior: &Mixture,
) -> Result<Plot> {
    let (x, w, threshold) = (
        Span::new(0.0, 1.0),
        analysis.settings.w,
        analysis.rule.threshold,
    );
    // One limit of this credible interval determines the decision.
    let level = Level::new(2.0 * analysis.rule.certainty - 1.0)?;
    let tolerance = 3e-3 * analysis.data.sd;
    let curves = sample_curves(x, &[w], &[tolerance; 3], &mut |w, values| {
        values.copy_from_slice(&to_array(sides.posterior(w).interval(level)))
    });
    let y = context.get_or_fit_span("theta", &|| {
        Span::from_values(&[list_heights(&curves), vec![threshold]].concat()).padded(0.1)
    });
    let mut plot = Plot::new(
        Axis::new(x, PRIOR_WEIGHT_TITLE),
        Axis::new(
            y,
            &format!(
                "Mixture’s median and {}% interval",
                crate::text::format_significant(100.0 * level.get(), 4)
            ),
        ),
    );
    plot.column = Some(1.15);
    plot.add_band(POSTERIOR, &curves[0], &curves[2]);
    plot.add_horizontal_line(GUIDE, threshold, "threshold");
    plot.add_line(POSTERIOR, curves[1].clone());
    if let Some(tipping_point) = tipping_point {
        plot.add_vertical_line(PLAIN.thin(), tipping_point, "tipping point");
    }
    plot.add_handle(
        POSTERIOR,
        Handle::new(Settings::w.name, (w, posterior.quantile(0.5))),
    );
    Ok(plot)
}

/// Plots the decision boundary over the vague component's SD and the prior weight w.
fn plot_decisions(context: &Context, analysis: &Analysis) -> Result<Plot> {
    let Analysis { data, rule, .. } = *analysis;
    let settings = crate::screens::robust_prior::Settings::from(context.scenario);
    let x = context.get_or_fit_span("weak SD", &|| {
        Span::log(
            settings.sd_weak.min(data.sd) / 2.0,
            30.0 * settings.sd_weak.max(data.sd),
        )
    });
    let compute_component_posteriors = |sd_weak: f64| {
        settings
            .create_model(sd_weak)?
            .compute_component_posteriors(data)
    };
    // Above the boundary, the decision is that of the informative component. Where the vague
    // component gives the same decision, the boundary is at w = 0.
    let above_succeeds = rule.succeeds(&compute_component_posteriors(x.low)?.borrowing);
    let boundary = try_sample_curve(x, &[], 7e-4, &|sd_weak| {
        Ok(find_tipping_point(&compute_component_posteriors(sd_weak)?, rule).unwrap_or(0.0))
    })?;
    let mut plot = Plot::new(
        Axis::new(x, "Vague component’s SD (log scale)"),
        Axis::new(Span::new(0.0, 1.0), PRIOR_WEIGHT_TITLE),
    );
    plot.column = Some(1.0);
    plot.add_shading(POSTERIOR, &boundary, f64::from(above_succeeds));
    if boundary.iter().any(|point| point.1 > 0.0) {
        plot.add_line(POSTERIOR, boundary.clone());
    }
    // Each label is centred where its region's minimum height over the label's width is greatest,
    // and is omitted if that height is too small.
    let heights: Vec<f64> = x
        .list_even_values(20)
        .into_iter()
        .map(|position| interpolate_height(&boundary, position))
        .collect();
    for is_above in [true, false] {
        let clearance = |window: &[f64]| {
            window
                .iter()
                .map(|&height| if is_above { 1.0 - height } else { height })
                .fold(1.0, f64::min)
        };
        let best_window = heights
            .windows(7)
            .map(clearance)
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((start, clearance)) = best_window
            .filter(|best_window| best_window.1 > if context.is_wide() { 0.08 } else { 0.2 })
        {
            let position = (
                x.at((start + 3) as f64 / 20.0),
                if is_above {
                    1.0 - 0.5 * clearance
                } else {
                    0.5 * clearance
                },
            );
            plot.add(
                PLAIN,
                Mark::Text(
                    position,
                    if is_above == above_succeeds {
                        "Success"
                    } else {
                        "Failure"
                    }
                    .into(),
                ),
            );
        }
    }
    plot.add_handle(
        POSTERIOR,
        Handle {
            vertical: true,
            ..Handle::new(Settings::w.name, (settings.sd_weak, settings.w))
        },
    );
    Ok(plot)
}
