use super::Settings;
use crate::Result;
use crate::chart::Handle;
use crate::chart::style::PRIOR;
use crate::content;
use crate::figures::curves::{Curves, create_sd_handle, plot_precision_balance};
use crate::math::Distribution;
use crate::math::{Mixture, Normal};
use crate::panel::page::THRESHOLD;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::posterior::{report_posterior, report_update};

pub const PANEL: Panel = Panel {
    key: "curves",
    title: "Curves",
    caption: "One cohort’s true value θ, with the shared mean μ and the between-cohort SD τ taken as known.",
    controls: &["y", "s", "mu", "tau"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let Settings { y, s, mu, tau } = context.scenario.into();
    let (prior, data) = (Normal::new(mu, tau), Normal::new(y, s));
    let posterior = Mixture::from(prior.update(data));
    let mut output = PanelOutput {
        working: content::WORKING_SHRINKAGE,
        ..PanelOutput::default()
    };
    let interval = report_posterior(&mut output, context, data, mu, &posterior).interval;
    report_update(&mut output, prior, data);
    output.add_readout("estimate.excess", Quantity::percent(y.min(20.0).exp_m1()));
    output.add_number(
        "break_even",
        "Distance from μ past which the raw estimate does better",
        Quantity::with_unit((s * s + 2.0 * tau * tau).sqrt(), s),
    );

    let prior_curve = Mixture::from(prior);
    let curves = Curves {
        prior: Some(&prior_curve),
        prior_name: "Prior",
        data: &data,
        posterior: &posterior,
        interval,
        data_keys: Some((Settings::y.name, Settings::s.name, 0)),
        threshold: context.scenario.get(THRESHOLD),
    };
    let mut plot = curves.plot(context);
    let peak = if tau > 0.0 {
        prior.density(mu)
    } else {
        0.92 * plot.y.span.high
    };
    plot.add_handle(
        PRIOR,
        Handle::new(Settings::mu.name, (mu, peak.min(plot.y.span.high))),
    );
    plot.add_handle(
        PRIOR,
        create_sd_handle(
            Settings::tau.name,
            prior,
            peak,
            curves.choose_prior_side(context),
            0.0,
            false,
        ),
    );
    let x = plot.x.span;
    output.plots = vec![
        plot,
        curves.plot_intervals(context, x)?,
        plot_precision_balance(context, x, prior, data),
    ];
    Ok(output)
}
