use super::{Analysis, PriorFamily, analyse};
use crate::Result;
use crate::chart::style::{NO_BORROWING, POSTERIOR};
use crate::figures::rows::{self, Row};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "sensitivity",
    title: "Sensitivity",
    caption: "The credible interval for {target.label} under other priors for τ. Choose the prior before you see the data.",
    controls: &["est", "r", "events", "tau_prior", "tau_scale"],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(
    context: &Context,
    Analysis {
        settings, fitted, ..
    }: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let (model, target) = (fitted.model(), fitted.target);
    let (data, to_natural) = (&model.likelihoods()[target], |theta: f64| {
        context.scale.to_natural(theta)
    });
    let unpooled = data.approximate_as_normal();
    let mut priors: Vec<(PriorFamily, f64)> = [0.2, 0.5, 1.0, 2.0, 5.0]
        .map(|factor| (settings.tau_prior, factor * settings.tau_scale))
        .into();
    priors.dedup();
    let scale = if settings.tau_scale > 0.0 {
        settings.tau_scale
    } else {
        unpooled.sd
    };
    priors.extend(
        settings
            .tau_prior
            .list_alternatives()
            .map(|family| (family, scale)),
    );

    let posteriors = context.memoize_each("other priors", priors.len(), &|index| {
        let (family, scale) = priors[index];
        model
            .with_tau_prior(family.with_scale(scale))?
            .fit()?
            .cohort(target)
    })?;
    let mut rows: Vec<Row> = data
        .compute_unpooled_interval(context.level)?
        .map(|unpooled| Row::new("No pooling", NO_BORROWING, unpooled.map(to_natural)))
        .into_iter()
        .collect();
    for ((family, scale), posterior) in priors.into_iter().zip(posteriors) {
        let is_selected = (family, scale) == (settings.tau_prior, settings.tau_scale);
        output.add_readout(
            &format!("sensitivity.{}.mean", rows.len() + 1),
            Quantity::with_unit(posterior.mean(), unpooled.sd),
        );
        output.add_readout(
            &format!("sensitivity.{}.scale", rows.len() + 1),
            Quantity::from_input(scale),
        );
        let name = family.describe(scale);
        rows.push(Row::new(
            &name,
            if is_selected {
                POSTERIOR
            } else {
                rows::ALTERNATIVE
            },
            posterior.interval(context.level).map(to_natural),
        ));
    }
    rows::report_sensitivity(context, output, &rows, unpooled.sd);
    output.plots = vec![rows::plot_rows(context, &rows)];
    output.sentence = "Across these priors the median runs from {sensitivity.lowest:s} to {sensitivity.highest:s}";
    output.headline = vec![super::TAU_HEADLINE];
    Ok(())
}
