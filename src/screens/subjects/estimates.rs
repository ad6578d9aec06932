use super::Settings;
use super::{OMEGA_HEADLINE, Study};
use crate::Result;
use crate::figures::forest::Forest;
use crate::figures::hierarchy::warnings::{self, WarningActions};
use crate::math::mean;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::scaling::set_from_data;

pub const PANEL: Panel = Panel {
    key: "estimates",
    title: "Estimates",
    caption: "Each subject with no pooling and with partial pooling (the posterior).",
    controls: &["s", "omega", "count", "omega_scale"],
    compute_output,
};

pub const WARNING_ACTIONS: WarningActions = WarningActions {
    symbol: "ω",
    panels: ["checks", "spread", "spread"],
    open_sensitivity: Some(|scenario| {
        scenario.set_value(crate::panel::page::Page::panel, "spread")
    }),
    centre: |scenario| set_from_data(scenario, &[&super::import::MU_PRIOR]),
    fit_trend: |scenario| {
        scenario.set_value(Settings::trend, true);
        set_from_data(scenario, &[&super::import::SLOPE_PRIOR]);
    },
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let fitted = study.fit_hierarchy(context)?;
    let (fit, mut forest) = (
        &fitted.fit,
        Forest::from_hierarchy(context, &mut output, &fitted)?,
    );
    forest.drag = Some(Settings::obs.name);
    let unused_x = (!study.settings.trend && !study.x.is_empty()).then_some(&study.x[..]);
    warnings::raise_warnings(context, &fitted, unused_x, &WARNING_ACTIONS, &mut output)?;
    if study.settings.trend {
        output.add_summary(
            context,
            "slope",
            "Slope β",
            fit.slope()?.summary(context.level),
        );
    }
    study.add_quantity_readouts(&mut output);
    let clearance = |eta: f64| study.settings.theta_ref * eta.exp();
    output.add_interval("omega", "Between-subject SD ω", fit.tau(context.level));
    output.add_interval(
        "theta_median",
        "Population’s median",
        fit.mu()?.interval(context.level).map(clearance),
    );
    output.add_interval(
        "theta_mean",
        "Population’s mean",
        fit.ln_population_mean(context.level)?.map(clearance),
    );
    output.sentence = "Subjects differ with an SD of about {omega.median:s}, and their mean μ has a posterior SD of {mu.sd:s}";
    output.headline = vec![
        ("Median {quantity.name}", "{theta_median.median:s}"),
        ("Mean", "{theta_mean.median:s}"),
        OMEGA_HEADLINE,
    ];

    if study.settings.trend {
        output.headline[1] = (
            "Slope β",
            "{slope.median:s} ({slope.lower:s} to {slope.upper:s})",
        );
    }
    if let Some((_, etas)) = &study.truth {
        forest
            .units
            .iter_mut()
            .zip(etas)
            .for_each(|(unit, &eta)| unit.truth = Some(eta));
        let pooled = output
            .get_readout("pooled.mean")?
            .number()
            .ok_or(crate::Error::Model("the pooled estimate has no mean"))?;
        let mut report_rmse = |name: &str, label: &str, estimate: &dyn Fn(usize) -> f64| {
            let squared_errors: Vec<f64> = etas
                .iter()
                .enumerate()
                .map(|(row, eta)| (estimate(row) - eta).powi(2))
                .collect();
            output.add_number(
                name,
                label,
                Quantity::with_unit(mean(&squared_errors).sqrt(), study.settings.s),
            );
        };
        report_rmse("error.none", "RMSE with no pooling", &|row| study.obs[row]);
        report_rmse("error.partial", "RMSE with partial pooling", &|row| {
            forest.units[row].shrunken.median
        });
        report_rmse("error.complete", "RMSE with complete pooling", &|_| pooled);
        output.sentence = "The RMSE is {error.none:s} with no pooling, {error.partial:s} with partial pooling and {error.complete:s} with complete";
    }
    output.plots = forest.create_plots(context);
    Ok(output)
}
