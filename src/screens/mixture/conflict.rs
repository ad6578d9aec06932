use super::analyse;
use crate::Result;
use crate::chart::style::{BORROWING, NO_BORROWING, POSTERIOR};
use crate::figures::conflict::{Measure, plot_conflict};
use crate::math::Distribution;
use crate::math::Normal;
use crate::model::Prior;
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "conflict",
    title: "Conflict",
    caption: "The posterior for every estimate that might have been observed. The ring marks the observed one.",
    controls: &["y", "s", "w", "sd_weak"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let model = &analysis.model;
    let (informative, robust) = (Prior::from(&model.borrowing), Prior::from(&model.prior()?));
    let priors = [
        (NO_BORROWING, &Prior::FLAT),
        (BORROWING.named("Full borrowing, w = 1"), &informative),
        (POSTERIOR.named("Mixture"), &robust),
    ];
    let reference = Normal::new(model.borrowing.mean(), model.borrowing.sd());
    output.plots = plot_conflict(
        context,
        analysis.data,
        reference,
        &priors,
        &[Measure::Mean, Measure::BorrowWeight, Measure::Sd],
    )?;
    Ok(output)
}
