use super::{Analysis, TAU_HEADLINE, analyse};
use crate::Result;
use crate::figures::forest::Forest;
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "estimates",
    title: "Estimates",
    caption: "Each cohort with no pooling, and its posterior; {status}.{alike} Drag a ring to refit all.",
    controls: &[
        "est",
        "se",
        "r",
        "n",
        "events",
        "exposure",
        "tau_prior",
        "tau_scale",
    ],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(
    context: &Context,
    Analysis {
        settings,
        outcome,
        fitted,
    }: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let (target, scale) = (fitted.target, context.scale);
    let mut forest = Forest::from_hierarchy(context, output, fitted)?;
    (forest.selected, forest.drag) = (Some(target), Some(outcome.columns[0].name));
    if scale != Scale::Plain {
        forest
            .units
            .iter_mut()
            .zip(context.scenario.get(outcome.columns[1]))
            .for_each(|(unit, size)| unit.per_unit = size);
    }
    if settings.trend {
        output.add_summary(
            context,
            "slope",
            "Slope β",
            fitted.fit.slope()?.summary(context.level),
        );
    }
    let (unit, sd) = (
        &forest.units[target],
        fitted.model().likelihoods()[target]
            .approximate_as_normal()
            .sd,
    );
    let (unpooled, posterior_median) = (
        unit.own.map_or(0.0, |unpooled| unpooled.median),
        unit.shrunken.median,
    );
    output.add_readout("target.estimate", scale.create_quantity(unpooled, sd));
    output.add_readout("target.mean", scale.create_quantity(posterior_median, sd));
    output.add_readout(
        "alike",
        Quantity::from_text(if settings.p_ex < 1.0 {
            " P(EX) is its posterior probability of exchangeability."
        } else {
            ""
        }),
    );
    output.sentence =
        "The estimate for {target.label} moves from {target.estimate:s} to {target.mean:s}";
    if context.ratios {
        output.add_readout("target.ratio", Quantity::positive(unpooled.exp()));
        output.add_readout(
            "target.shrunken.ratio",
            Quantity::positive(posterior_median.exp()),
        );
        output.sentence =
            "The ratio for {target.label} moves from {target.ratio:s} to {target.shrunken.ratio:s}";
    }
    let mu_template = if scale == Scale::Plain {
        "{mu.median:s}"
    } else {
        "{mu.rate.median:s}"
    };
    output.headline = vec![
        ("Target’s {centre.word}", "{target.mean:s}"),
        ("Median of μ", mu_template),
        TAU_HEADLINE,
    ];
    if settings.threshold.is_some() {
        output.add_alias("chosen", &format!("cohort.{}", target + 1));
        output.headline[1] = ("Above the threshold", "{chosen.above:%}");
    }
    output.plots = forest.create_plots(context);
    Ok(())
}
