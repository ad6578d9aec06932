use super::analyse;
use crate::Result;
use crate::chart::style::{NO_BORROWING, POSTERIOR};
use crate::figures::conflict::{Measure, plot_conflict};
use crate::model::Prior;
use crate::model::commensurate::{Link, convert_precision_to_sd};
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "conflict",
    title: "Conflict",
    caption: "The posterior for every estimate that might have been observed. The ring marks the observed one.",
    controls: &["y", "link", "kappa", "rate", "p_spike"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let priors = [
        (NO_BORROWING, &Prior::FLAT),
        (POSTERIOR.named("Commensurate prior"), &analysis.prior),
    ];
    let reference = analysis
        .reference
        .convolve_with_noise(convert_precision_to_sd(analysis.kappa));
    output.plots = plot_conflict(
        context,
        analysis.data,
        reference,
        &priors,
        &[Measure::Mean, Measure::Sd],
    )?;
    if let Link::Fixed(_) = analysis.link {
        output.sentence = "With a fixed κ, the estimate always shrinks {weight.prior:%} of the way, whatever the conflict";
    }
    Ok(output)
}
