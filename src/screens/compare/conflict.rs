use super::{APPROACHES, analyse, create_headline, for_each_approach, get_focused_approach};
use crate::Result;
use crate::figures::conflict::{Measure, plot_conflict};
use crate::math::Distribution;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "conflict",
    title: "Conflict",
    caption: "A curve that returns to no borrowing belongs to a prior that is robust to prior–data conflict.",
    controls: &["y", "tau_scale", "kappa", "w"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let data = analysis.data;
    for (entry, prior) in APPROACHES.iter().zip(&analysis.priors) {
        let mean = prior.update(data)?.distribution.mean();
        let cells = [
            (".mean", Quantity::with_unit(mean, data.sd)),
            (
                ".shift",
                Quantity::with_unit((mean - data.mean).abs(), data.sd),
            ),
        ];
        output.add_row(
            &["Approach", "Posterior mean", "Distance from y"],
            entry.style.name,
            entry.key,
            &cells,
        );
    }
    let priors: Vec<_> = APPROACHES
        .iter()
        .map(|entry| entry.style.named(entry.get_name(context)))
        .zip(&analysis.priors)
        .collect();
    let reference = crate::math::Normal::new(
        analysis.comparison.reference.mean,
        analysis.comparison.mixture.borrowing.sd(),
    );
    output.plots = plot_conflict(context, data, reference, &priors, &[Measure::Mean])?;
    get_focused_approach(context, &mut output);
    output.sentence = "At y = {y}, {focus.name} moves the estimate by {focus.shift:s}";
    output.headline = create_headline(context, for_each_approach!("mean:s"));
    Ok(output)
}
