use super::Settings;
use super::{Analysis, analyse};
use crate::Result;
use crate::chart::curve_sampling::try_sample_curve;
use crate::chart::plot::Height;
use crate::chart::style::{BORROWING, GUIDE, LIKELIHOOD, POSTERIOR, VAGUE};
use crate::chart::{Axis, Handle, Plot, Side, Span};
use crate::figures::density;
use crate::math::Distribution;
use crate::math::Mixture;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use std::cmp::Ordering;

pub const PANEL: Panel = Panel {
    key: "weights",
    title: "Weights",
    caption: "Each component’s weight is updated by how well it predicted y. The result is a probability under this model, not a measure of similarity.",
    controls: &["y", "s", "w", "sd_weak"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    output.plots = vec![
        plot_prior_predictive(context, &analysis),
        plot_predictive_densities(&analysis),
        plot_against_weak_sd(context, &analysis)?,
    ];
    // The plot against `sd_weak` would reveal the answer to a lesson's question about it.
    output
        .plots
        .truncate(if context.is_hidden(POSTERIOR) { 2 } else { 3 });
    let (w, ln_ratio) = (analysis.settings.w, analysis.sides.ln_predictive_ratio());
    output.add_readout(
        "better.word",
        Quantity::from_text(if ln_ratio < 0.0 {
            "vague"
        } else {
            "informative"
        }),
    );
    let weights = [
        Quantity::from_input(w),
        Quantity::probability(analysis.borrow_weight),
    ]
    .map(|weight| weight.apply_modifier("%"));
    output.sentence = match output.add_comparison(
        "weight.word",
        weights,
        ["falls", "stays", "rises"],
    ) {
        _ if w == 0.0 || w == 1.0 => {
            "A prior weight of {w:%} is a certainty, which no data can move"
        }
        Ordering::Equal => {
            "The {better.word} component predicted y better, but the weight stays near {borrow.weight:%}"
        }
        _ => {
            "The {better.word} component predicted y better, so the weight {weight.word} from {w:%} to {borrow.weight:%}"
        }
    };
    Ok(output)
}

fn plot_prior_predictive(context: &Context, analysis: &Analysis) -> Plot {
    let Analysis {
        data, ref model, ..
    } = *analysis;
    let informative = model
        .borrowing
        .map(|normal| normal.convolve_with_noise(data.sd));
    let vague = Mixture::from(model.weak.convolve_with_noise(data.sd));
    let x = context.get_or_fit_span("y", &|| {
        let (centre, half_width) = (informative.mean(), 4.0 * informative.sd());
        Span::from_values(&[centre - half_width, centre + half_width, data.mean]).padded(0.15)
    });
    let y = context.get_or_fit_span("density", &|| {
        Span::from_zero_to_max(&[
            model.w * density::find_peak(&informative).1,
            (1.0 - model.w) * density::find_peak(&vague).1,
        ])
    });
    let mut plot = Plot::new(
        Axis::new(x, "Possible estimates y"),
        Axis {
            title: "Predictive density × prior weight".into(),
            ..Axis::without_ticks(y)
        },
    );
    plot.column = Some(1.3);
    plot.add_vertical_line(LIKELIHOOD.named("Observed"), data.mean, "Observed");
    density::draw_density(
        &mut plot,
        BORROWING,
        &informative,
        model.w,
        "Informative",
        Side::Left,
    );
    density::draw_density(&mut plot, VAGUE, &vague, 1.0 - model.w, "Vague", Side::Left);
    plot.add_dot(
        BORROWING,
        (data.mean, model.w * informative.density(data.mean)),
    );
    plot.add_dot(
        VAGUE,
        (data.mean, (1.0 - model.w) * vague.density(data.mean)),
    );
    plot.add_handle(
        LIKELIHOOD,
        Handle::new(Settings::y.name, (data.mean, 0.7 * y.high)),
    );
    plot
}

fn plot_predictive_densities(analysis: &Analysis) -> Plot {
    let y = Axis {
        title: "The two heights at y, magnified".into(),
        ..Axis::without_ticks(Span::new(0.0, 2.0))
    };
    let mut plot = Plot::new(Axis::without_ticks(Span::new(0.0, 1.6)), y);
    plot.height = Height::Ems(2.4);
    for (style, weight, bar_y, name) in [
        (BORROWING, analysis.borrow_weight, 1.5, " informative"),
        (VAGUE, 1.0 - analysis.borrow_weight, 0.5, " vague"),
    ] {
        plot.add_rectangle(style, (0.0, bar_y - 0.35), (weight, bar_y + 0.35), 1.0);
        plot.add_label(
            style.thin(),
            (weight, bar_y),
            Side::Right,
            &(Quantity::percent(weight).format() + name),
        );
    }
    plot
}

fn plot_against_weak_sd(context: &Context, analysis: &Analysis) -> Result<Plot> {
    let Analysis {
        data,
        ref settings,
        borrow_weight,
        ..
    } = *analysis;
    let x = context.get_or_fit_span("weak SD", &|| {
        Span::log(
            data.sd.min(settings.sd_weak / 2.0),
            (500.0 * data.sd).max(100.0 * settings.sd_weak),
        )
    });
    let mut plot = Plot::new(
        Axis::new(x, "Vague component’s SD (log scale)"),
        Axis::percent("Posterior weight"),
    );
    plot.column = Some(1.0);
    plot.add_labelled_line(
        GUIDE,
        vec![(x.low, settings.w), (x.high, settings.w)],
        "prior weight",
        (x.at(0.2), settings.w),
        Side::Below,
    );
    plot.add_line(
        POSTERIOR.named("Weight"),
        try_sample_curve(x, &[settings.sd_weak], 7e-4, &|sd_weak| {
            Ok(settings
                .create_model(sd_weak)?
                .compute_component_posteriors(data)?
                .borrow_weight(settings.w))
        })?,
    );
    plot.add_handle(
        POSTERIOR,
        Handle::new(Settings::sd_weak.name, (settings.sd_weak, borrow_weight)),
    );
    Ok(plot)
}
