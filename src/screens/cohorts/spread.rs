use super::{Analysis, TAU_HEADLINE, analyse};

use crate::Result;
use crate::chart::curve_sampling::{CURVE_TOLERANCE, list_heights, try_sample_curves};
use crate::chart::plot::Height;
use crate::chart::style::{GUIDE, POSTERIOR};
use crate::chart::{Axis, Plot, Span};
use crate::figures::hierarchy::FittedHierarchy;
use crate::figures::spread;
use crate::math::argsort;
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "spread",
    title: "Heterogeneity",
    caption: "Pooling is complete on the left, and weakens to the right. The final estimates average over the posterior of τ.",
    controls: &["est", "r", "events", "tau_prior", "tau_scale"],
    compute_output: |context| analyse(context, complete_output),
};

const MAX_LINES: usize = 8;

fn complete_output(
    context: &Context,
    Analysis {
        settings, fitted, ..
    }: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let (
        FittedHierarchy {
            fit, tau, target, ..
        },
        model,
        scale,
    ) = (fitted, fitted.model(), context.scale);
    let estimates: Vec<f64> = model
        .likelihoods()
        .iter()
        .map(|data| data.approximate_as_normal().mean)
        .collect();
    // Selects up to `MAX_LINES` cohorts at evenly spaced ranks of their estimates.
    let (order, line_count) = (argsort(&estimates), estimates.len().min(MAX_LINES));
    let mut rows: Vec<usize> = (0..line_count)
        .map(|index| order[index * (order.len() - 1) / (line_count - 1).max(1)])
        .filter(|row| row != target)
        .collect();
    rows.insert(0, *target);

    let x = spread::fit_span(context, fit, *tau);
    let width = Span::from_values(
        &estimates
            .iter()
            .map(|&theta| scale.to_natural(theta))
            .collect::<Vec<_>>(),
    )
    .width();
    let curves = try_sample_curves(
        x,
        &[],
        &vec![2.0 * CURVE_TOLERANCE * width; rows.len()],
        &mut |tau, means| {
            means.iter_mut().zip(&rows).try_for_each(|(mean, &row)| {
                fit.mean_given_tau(row, tau)
                    .map(|theta| *mean = scale.to_natural(theta))
            })
        },
    )?;
    let y = context.get_or_fit_span("theta", &|| {
        scale.fit_span(
            &[
                list_heights(&curves),
                rows.iter()
                    .map(|&row| scale.to_natural(estimates[row]))
                    .collect(),
            ]
            .concat(),
            0.12,
        )
    });
    let title = if scale != crate::panel::Scale::Plain {
        "Rates at the mean of the log scale, if τ were known"
    } else if line_count < order.len() {
        "Estimates of a sample of the cohorts, if τ were known"
    } else {
        "Each cohort’s estimate, if τ were known"
    };
    let mut means_plot = Plot::new(
        Axis::without_ticks(x),
        Axis {
            title: title.into(),
            ..Context {
                ratios: false,
                ..*context
            }
            .create_theta_axis(y)
        },
    );
    means_plot.height = Height::Share(1.7);
    for (&row, curve) in rows.iter().zip(curves) {
        means_plot.add_curve(
            if row == *target { POSTERIOR } else { GUIDE },
            curve,
            &settings.label[row],
        );
    }
    output.plots = vec![
        means_plot,
        spread::plot_tau_posterior(context, fit, *tau, "Between-cohort SD τ"),
    ];
    output.sentence = if model.tau_prior().is_fixed() {
        "τ is taken as {tau_scale}, so its uncertainty is left out of every interval"
    } else {
        "The between-cohort SD τ could be anywhere from {tau.lower:s} to {tau.upper:s}"
    };
    output.headline = vec![TAU_HEADLINE];
    Ok(())
}
