use super::{LinkKind, analyse};
use crate::Result;
use crate::chart::style::{NO_BORROWING, POSTERIOR};
use crate::figures::rows::{self, Row};
use crate::math::Distribution;
use crate::math::Mixture;
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "sensitivity",
    title: "Sensitivity",
    caption: "Each prior for κ as it is set, and with κ ten times lower or higher. Choose the prior before you see the data.",
    controls: &["y", "link", "kappa", "rate", "p_spike"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let mut rows = vec![Row::new(
        "No borrowing",
        NO_BORROWING,
        Mixture::from(analysis.data).interval(context.level),
    )];
    for (kind, name) in [
        (LinkKind::Fixed, "Fixed"),
        (LinkKind::Gamma, "Gamma"),
        (LinkKind::SpikeSlab, "Spike-slab"),
    ] {
        for (factor, variant) in [(0.1, ", looser"), (1.0, ""), (10.0, ", tighter")] {
            let in_use = factor == 1.0 && kind == analysis.settings.link;
            let prior = analysis
                .settings
                .create_link(kind)
                .with_precision_factor(factor)
                .prior(analysis.reference)?;
            let interval = if in_use {
                analysis.interval
            } else {
                prior
                    .update(analysis.data)?
                    .distribution
                    .interval(context.level)
            };
            let style = if in_use { POSTERIOR } else { rows::ALTERNATIVE };
            rows.push(Row::new(
                &[name, if in_use { " (in use)" } else { variant }].concat(),
                style,
                interval,
            ));
        }
    }
    rows::report_sensitivity(context, &mut output, &rows, analysis.data.sd);
    output.plots = vec![rows::plot_rows(context, &rows)];
    output.sentence = "Across these priors the median runs from {sensitivity.lowest:s} to {sensitivity.highest:s}";
    Ok(output)
}
