use super::Settings;
use super::{Analysis, analyse};
use crate::Result;
use crate::chart::curve_sampling::{list_heights, sample_curve, sample_curves};
use crate::chart::style::{NO_BORROWING, POSTERIOR, PRIOR};
use crate::chart::{Axis, Handle, Plot, Side, Span};
use crate::figures::density::draw_labelled_curve;
use crate::math::Level;
use crate::math::probit;
use crate::model::ScaleMixture;
use crate::model::commensurate::{Link, convert_precision_to_sd};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "link",
    title: "Commensurability",
    caption: "The commensurability κ is a precision: borrowing is weak on the left and strong on the right.",
    controls: &["y", "link", "kappa", "shape", "rate", "p_spike"],
    compute_output,
};

const TITLE: &str = "Commensurability κ (log scale)";

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    output.plots = vec![match analysis.link.continuous_part(analysis.reference) {
        Some(component) => plot_kappa_posterior(context, &analysis, &component)?,
        None => plot_against_kappa(context, &analysis),
    }];
    output.sentence = match analysis.link {
        Link::Fixed(_) => {
            "A precision of {kappa:s} is an SD of {link.sd:s}, and shrinks the estimate {weight.prior:%} of the way"
        }
        Link::Gamma { .. } => {
            "After the data, κ is about {kappa.median:s}, and lies between {kappa.lower:s} and {kappa.upper:s}"
        }
        Link::SpikeSlab { .. } => {
            "The spike’s probability is {p_spike:%} before the data, and {spike.weight:%} after"
        }
    };
    Ok(output)
}

fn plot_against_kappa(context: &Context, analysis: &Analysis) -> Plot {
    let Analysis {
        data,
        reference,
        kappa,
        ..
    } = *analysis;
    let data_precision = 1.0 / data.variance();
    let x = context.get_or_fit_span("kappa", &|| {
        Span::log(
            (data_precision / 300.0).min(kappa / 3.0),
            (data_precision * 300.0).max(kappa * 3.0),
        )
    });
    let posterior = |kappa: f64| {
        reference
            .convolve_with_noise(convert_precision_to_sd(kappa))
            .update(data)
    };
    let z = -probit(context.level.tail());
    let curves = sample_curves(x, &[], &[0.0; 3], &mut |kappa, values| {
        let posterior = posterior(kappa);
        values.copy_from_slice(&[-z, 0.0, z].map(|z| posterior.mean + z * posterior.sd));
    });
    let y = context.get_or_fit_span("theta", &|| {
        Span::from_values(&list_heights(&curves)).padded(0.08)
    });
    let mut plot = Plot::new(
        Axis::new(x, TITLE),
        Axis::new(y, "Posterior mean and interval"),
    );
    plot.add_band(POSTERIOR, &curves[0], &curves[2]);
    plot.add_horizontal_line(NO_BORROWING.named("Estimate"), data.mean, "Cohort estimate");
    plot.add_labelled_line(
        PRIOR.named("Reference"),
        vec![(x.low, reference.mean), (x.high, reference.mean)],
        "Reference",
        (x.low, reference.mean),
        Side::Below,
    );
    plot.add_labelled_line(
        POSTERIOR,
        curves[1].clone(),
        "Posterior",
        (data_precision, posterior(data_precision).mean),
        Side::Right,
    );
    plot.add_handle(
        POSTERIOR,
        Handle::new(Settings::kappa.name, (kappa, posterior(kappa).mean)),
    );
    plot
}

/// Densities are of log κ, so that areas on this axis are probabilities.
fn plot_kappa_posterior(
    context: &Context,
    analysis: &Analysis,
    component: &ScaleMixture,
) -> Result<Plot> {
    let (interval, density) =
        component.compute_scale_posterior(analysis.data, Level::new(0.99)?)?;
    let spike = match analysis.link {
        Link::SpikeSlab { spike, p_spike, .. } => {
            Some((spike, [p_spike, analysis.posterior.part_weights[0]]))
        }
        _ => None,
    };
    let [prior_weight, posterior_weight] =
        spike.map_or([1.0; 2], |(_, weights)| weights.map(|weight| 1.0 - weight));
    let prior_scale = component.scale.size();
    let x = context.get_or_fit_span("kappa", &|| {
        let spike = spike.map_or(prior_scale, |spike| spike.0);
        Span::log(
            interval.lower.min(prior_scale / 30.0).min(spike) / 3.0,
            interval.upper.max(prior_scale * 3.0).max(spike) * 5.0,
        )
    });
    let slab_lower = analysis.settings.slab_lo;
    let breakpoints = [
        interval.lower,
        interval.median,
        interval.upper,
        prior_scale,
        prior_scale * 1.0001,
        slab_lower,
        slab_lower * 0.9999,
    ];
    let curves = [
        sample_curve(x, &breakpoints, 0.0, &|kappa| {
            prior_weight * kappa * component.scale.density(kappa)
        }),
        sample_curve(x, &breakpoints, 0.0, &|kappa| {
            posterior_weight * kappa * density(kappa)
        }),
    ];
    let y = context.get_or_fit_span("density", &|| {
        Span::from_zero_to_max(&list_heights(&curves))
    });
    let mut plot = Plot::new(Axis::new(x, TITLE), Axis::without_ticks(y));
    let [prior, posterior] = curves;
    plot.add_shading(POSTERIOR, &posterior, 0.0);
    let (prior_side, posterior_side) = if interval.median < prior_scale {
        (Side::Right, Side::Left)
    } else {
        (Side::Left, Side::Right)
    };
    draw_labelled_curve(&mut plot, PRIOR, prior, "Prior", prior_side);
    draw_labelled_curve(&mut plot, POSTERIOR, posterior, "Posterior", posterior_side);
    if let Some((kappa, weights)) = spike {
        for (style, weight, name) in [
            (PRIOR, weights[0], "Spike before: "),
            (POSTERIOR, weights[1], "Spike after: "),
        ] {
            let tip = (kappa, 0.95 * weight * y.high);
            plot.add_segment(style, (kappa, 0.0), tip);
            plot.add_dot(style, tip);
            plot.add_label(
                style.thin(),
                tip,
                Side::Left,
                &[name, &Quantity::percent(weight).format()].concat(),
            );
        }
    }
    Ok(plot)
}
