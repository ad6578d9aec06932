use super::{Analysis, analyse};
use crate::Result;
use crate::chart::Side;
use crate::chart::style::{BORROWING, VAGUE};
use crate::figures::rejection_sampling;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "counting",
    title: "Rejection sampling",
    caption: rejection_sampling::CAPTION,
    controls: &["drawn", "y", "sd_weak"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (Analysis { data, model, .. }, mut output) = analyse(context)?;
    let informative = model
        .borrowing
        .components()
        .iter()
        .map(|&(weight, component)| (model.w * weight, component, BORROWING));
    let sources: Vec<_> = informative
        .chain([(1.0 - model.w, model.weak, VAGUE)])
        .collect();
    let counts = rejection_sampling::plot_rejection_sampling(context, &sources, data, &mut output)?;
    let (accepted_count, vague_count) = (counts.iter().sum::<usize>(), counts[counts.len() - 1]);
    let informative_fraction = if accepted_count > 0 {
        Quantity::percent(1.0 - vague_count as f64 / accepted_count as f64)
    } else {
        Quantity::Missing("none: no draw was accepted")
    };
    output.add_number(
        "kept.borrowing",
        "The fraction that came from the informative component",
        informative_fraction,
    );
    if let Some(dot_plot) = output.plots.last_mut() {
        for (style, count, height) in [
            (
                BORROWING.named("Informative"),
                accepted_count - vague_count,
                0.85,
            ),
            (VAGUE.named("Vague"), vague_count, 0.6),
        ] {
            let position = (dot_plot.x.span.at(0.01), dot_plot.y.span.at(height));
            dot_plot.add_dot(style.thin(), position);
            dot_plot.add_label(
                style.thin(),
                position,
                Side::Right,
                &format!("{}: {count}", style.name),
            );
        }
    }
    if accepted_count > 0 {
        output.sentence = "Of {kept.count} accepted draws, {kept.borrowing} are from the informative component; the exact weight is {borrow.weight:%}";
    }
    output.headline.splice(
        1..,
        [
            ("From the informative one", "{kept.borrowing}"),
            ("Exact weight", "{borrow.weight:%}"),
        ],
    );
    Ok(output)
}
