use super::{OMEGA_HEADLINE, Study};
use crate::Result;
use crate::chart::plot::Height;
use crate::chart::style::{POSTERIOR, TRUTH};
use crate::figures::rows::{self, Row};
use crate::figures::spread;
use crate::math::Distribution;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "spread",
    title: "Heterogeneity",
    caption: "What the data add to the prior for the between-subject SD ω, and ω’s interval under other priors.",
    controls: &["omega_scale", "s", "count"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let fitted = study.fit_hierarchy(context)?;
    let (model, omega) = (fitted.model(), fitted.tau);
    let mut density_plot =
        spread::plot_tau_posterior(context, &fitted.fit, omega, "Between-subject SD ω");
    if let Some((population, _)) = &study.truth {
        density_plot.add_vertical_line(TRUTH.thin(), population.distribution().sd(), "truth");
    }
    let (family, scale) = (study.settings.omega_prior, study.settings.omega_scale);
    let create_row = |prior: (super::PriorFamily, f64)| {
        let (style, interval) = match prior == (family, scale) {
            true => (POSTERIOR, omega),
            false => (
                rows::ALTERNATIVE,
                model
                    .with_tau_prior(prior.0.with_scale(prior.1))?
                    .fit()?
                    .tau(context.level),
            ),
        };
        Ok(Row::new(&prior.0.describe(prior.1), style, interval))
    };
    // A uniform prior is compared at the upper end that holds the same range of ω.
    let base_scale = scale / family.derive_scale(1.0).unwrap_or(f64::INFINITY);
    let alternatives = family
        .list_alternatives()
        .filter_map(|other| Some((other, other.derive_scale(base_scale)?)))
        .filter(|prior| prior.1 > 0.0);
    let rows = [0.5, 1.0, 2.0]
        .map(|factor| (family, factor * scale))
        .into_iter()
        .chain(alternatives)
        .map(create_row)
        .collect::<Result<Vec<_>>>()?;
    let mut sensitivity_plot = rows::plot_rows_on(density_plot.x.clone(), &rows);
    sensitivity_plot.height = Height::Ems(1.4 * rows.len() as f64);
    density_plot.x = crate::chart::Axis::without_ticks(density_plot.x.span);
    output.plots = vec![density_plot, sensitivity_plot];

    output.add_interval("omega", "Between-subject SD ω", omega);
    output.add_interval(
        "omega.halved",
        "ω with its prior’s scale halved",
        rows[0].interval,
    );
    output.add_interval(
        "omega.doubled",
        "ω with its prior’s scale doubled",
        rows[2].interval,
    );
    for (row, other) in rows[3..].iter().zip(family.list_alternatives()) {
        output.add_interval(
            &["omega.", &other.key().replace('-', "_")].concat(),
            &["ω under the prior ", &row.name].concat(),
            row.interval,
        );
    }
    output.sentence = "ω is fixed at {omega_scale}, so the data do not inform it";
    if !model.tau_prior().is_fixed() {
        output.add_readout(
            "omega.rise",
            Quantity::percent(rows[2].interval.upper / omega.upper - 1.0),
        );
        output.sentence = "ω is about {omega.median:s}; doubling its prior’s scale raises its upper end by {omega.rise}";
    }
    output.headline = vec![OMEGA_HEADLINE];
    Ok(output)
}
