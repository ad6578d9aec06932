use super::{MethodKind, Settings};
use crate::Result;
use crate::chart::curve_sampling::sample_curve;
use crate::chart::style::{GUIDE, PLAIN, POSTERIOR};
use crate::chart::{Axis, Handle, Plot, Side, Span};
use crate::figures::tipping::{PRIOR_WEIGHT_TITLE, TippingAnalysis};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::text::format_significant;

pub const PANEL: Panel = Panel {
    key: "tipping",
    title: "Tipping point",
    caption: "The tipping point is the prior weight at which the posterior probability crosses a cut-off. Choose w before you see the data.",
    controls: &["w", "r", "r_control", "y", "y_control", "certainty"],
    compute_output,
};

const CONVENTIONAL_CUTOFFS: [f64; 4] = [0.8, 0.9, 0.95, 0.975];

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = Settings::from(context.scenario);
    let (trial, mut output) = (
        settings.create_design(MethodKind::Robust)?,
        settings.create_output(),
    );
    let sides = trial.analyse(settings.get_observed_results())?.sides;
    let tipping = TippingAnalysis::new(&sides, &trial.rules);
    tipping.report_tipping_points(&mut output, settings.w);

    let (x, probability) = (Span::new(0.0, 1.0), |w: f64| {
        tipping.compute_probability(0, w)
    });
    let y = context.get_or_fit_span("certainty", &|| {
        let low = probability(0.0)
            .min(probability(1.0))
            .min(settings.certainty)
            .min(0.88);
        Span::new(low - 0.1 * (1.0 - low), 1.0 + 0.04 * (1.0 - low))
    });
    let mut plot = Plot::new(
        Axis::new(x, PRIOR_WEIGHT_TITLE),
        Axis {
            span: y,
            ..Axis::percent("Posterior probability of an effect past the threshold")
        },
    );
    let other_cutoffs = CONVENTIONAL_CUTOFFS
        .into_iter()
        .filter(|&cutoff| cutoff != settings.certainty);
    for cutoff in other_cutoffs.chain([settings.certainty]) {
        let (is_selected, percent) = (
            cutoff == settings.certainty,
            format_significant(100.0 * cutoff, 4),
        );
        let tipping_point = tipping.find_root(0, cutoff);
        let quantity = tipping_point.map_or(
            Quantity::Missing("none: it never crosses"),
            Quantity::probability,
        );
        output.add_row(
            &["Posterior probability", "Tipping point"],
            &[&percent, "%"].concat(),
            &format!("tipping.at{}", percent.replace('.', "_")),
            &[("", quantity)],
        );
        if y.contains(cutoff) {
            let name = if is_selected {
                format!("{percent}% needed")
            } else {
                String::new()
            };
            plot.add_horizontal_line(
                if is_selected {
                    PLAIN.thin()
                } else {
                    GUIDE.faint()
                },
                cutoff,
                &name,
            );
        }
        if let Some(w) = tipping_point.filter(|_| y.contains(cutoff)) {
            plot.add_dot(GUIDE, (w, cutoff));
            plot.add_label(
                GUIDE,
                (w, cutoff),
                Side::Below,
                &format!("{percent}% at {w:.2}"),
            );
        }
    }
    plot.add_line(
        POSTERIOR.named("Posterior probability"),
        sample_curve(x, &[settings.w], 5e-4 * y.width(), &probability),
    );
    plot.add_handle(
        POSTERIOR.named("Posterior probability"),
        Handle::new(Settings::w.name, (settings.w, probability(settings.w))),
    );
    output.plots = vec![plot];
    Ok(output)
}
