use super::{APPROACHES, analyse, create_headline, for_each_approach, get_focused_approach};
use crate::Result;
use crate::chart::style::GUIDE;
use crate::chart::{Mark, MarkStyle, TextColumn};
use crate::figures::rows::{self, Row};
use crate::math::Distribution;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "estimates",
    title: "Estimates",
    caption: "One cohort and one reference are analysed in five ways. The marks are posterior means, and ESS is the prior’s effective sample size.",
    controls: &["y", "s", "ref", "w"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let unit_sd = analysis.data.sd * analysis.settings.n.sqrt();
    let (mut rows, mut prior_ess_values) = (Vec::new(), Vec::new());
    for (entry, prior) in APPROACHES.iter().zip(&analysis.priors) {
        let posterior = prior.update(analysis.data)?.distribution;
        let (summary, prior_ess) = (
            posterior.summary(context.level),
            Quantity::with_unit(prior.effective_sample_size(unit_sd)?, 10.0),
        );
        output.add_summary(context, entry.key, entry.style.name, summary);
        let cells = [
            (
                ".above",
                Quantity::probability(posterior.sf(analysis.rule.threshold)),
            ),
            (".ess", prior_ess.clone()),
        ];
        output.add_row(
            &[
                "Approach",
                "Probability above the threshold",
                "Effective sample size (ESS)",
            ],
            entry.style.name,
            entry.key,
            &cells,
        );
        let label = [
            (".strength", entry.strength),
            (".limitation", entry.limitation),
        ]
        .map(|(suffix, text)| (suffix, Quantity::Text(text.into())));
        output.add_row(
            &["Approach", "Strength", "But"],
            entry.style.name,
            entry.key,
            &label,
        );
        rows.push(Row::new(
            entry.style.name,
            entry.style,
            crate::math::Interval {
                median: summary.mean.unwrap_or(summary.interval.median),
                ..summary.interval
            },
        ));
        prior_ess_values.push(prior_ess.apply_modifier("s").format());
    }
    let mut plot = rows::plot_rows(context, &rows);
    let mut column = TextColumn::new(3.8);
    let pitch = (context.size_in_ems.1 - 4.0) / APPROACHES.len() as f64;
    for (index, (entry, prior_ess)) in APPROACHES.iter().zip(prior_ess_values).enumerate() {
        let y = -(index as f64);
        column.add(entry.style, y, prior_ess);
        if context.is_wide() && pitch > 2.3 {
            let caption = [entry.strength, ", but ", entry.limitation].concat();
            plot.add(
                MarkStyle {
                    key: entry.style.key,
                    ..GUIDE
                },
                Mark::Text((plot.x.span.at(0.5), y + 1.05 / pitch), caption),
            );
        }
    }
    plot.columns.push(column);
    output.plots = vec![rows::plot_column_headings(&plot, &[(GUIDE, "ESS")]), plot];
    get_focused_approach(context, &mut output);
    output.sentence =
        "The same data give {none.mean:s} alone, and {focus.mean:s} under {focus.name}";
    output.headline = create_headline(context, for_each_approach!("mean:s"));
    Ok(output)
}
