use super::{Settings, Study};
use crate::Result;
use crate::chart::style::{GUIDE, PLAIN};
use crate::chart::{Axis, Handle, Plot, Side, Span};
use crate::figures::density;
use crate::math::Distribution;
use crate::model::compute_prior_predictive;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::{VARIATION, compute_clamped_clearance};

pub const PANEL: Panel = Panel {
    key: "prior",
    title: "Prior",
    caption: "The subjects that the priors imply before any data, against what biology allows.",
    controls: &["s0", "omega_scale", "m0"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let Settings {
        theta_ref,
        plausible_lo,
        plausible_hi,
        ..
    } = study.settings;
    let prior_predictive = compute_prior_predictive(study.mu_prior(), study.omega_prior())?;
    let interval = prior_predictive.interval(context.level);
    let [low, high] = [plausible_lo, plausible_hi].map(|theta| (theta / theta_ref).ln());
    let to_clearance = |eta: f64| compute_clamped_clearance(theta_ref, eta);

    let x = context.get_or_fit_span("theta", &|| {
        let eta_span = Span::from_values(&[interval.lower, interval.upper, low, high]).padded(0.3);
        Span::log(to_clearance(eta_span.low), to_clearance(eta_span.high))
    });
    let eta_span = Span::new((x.low / theta_ref).ln(), (x.high / theta_ref).ln());
    let y = context.get_or_fit_span("density", &|| {
        Span::from_zero_to_max(&[1.15 * density::find_peak(&prior_predictive).1])
    });
    let curve = density::sample_density(
        &Plot::new(Axis::without_ticks(eta_span), Axis::without_ticks(y)),
        &prior_predictive,
        1.0,
    );
    let curve: Vec<_> = curve
        .into_iter()
        .map(|(eta, height)| (to_clearance(eta), height))
        .collect();
    let mut plot = Plot::new(
        Axis::new(x, &(study.create_quantity_title() + " (log scale)")),
        Axis::without_ticks(y),
    );
    plot.add_rectangle(GUIDE, (plausible_lo, 0.0), (plausible_hi, y.high), 0.1);
    plot.add_label(
        GUIDE,
        (plausible_hi, 0.95 * y.high),
        Side::Right,
        "Plausible range",
    );
    density::draw_labelled_curve(&mut plot, VARIATION, curve, "Implied subjects", Side::Right);
    for (key, theta) in [
        (Settings::plausible_lo.name, plausible_lo),
        (Settings::plausible_hi.name, plausible_hi),
    ] {
        plot.add_vertical_line(GUIDE, theta, "");
        plot.add_handle(PLAIN, Handle::new(key, (theta, 0.5 * y.high)));
    }
    output.plots = vec![plot];

    output.add_interval(
        "prior.theta",
        "A subject’s value under the priors",
        interval.map(|eta| theta_ref * eta.exp()),
    );
    output.add_number(
        "prior.implausible",
        "Share outside the plausible range",
        Quantity::percent(prior_predictive.cdf(low) + prior_predictive.sf(high)),
    );
    output.sentence =
        "These priors put {prior.implausible} of subjects outside the plausible range";
    output.headline = vec![(
        "{level:%} of implied subjects",
        "{prior.theta.lower:s} to {prior.theta.upper:s}{quantity.unit}",
    )];
    study.add_quantity_readouts(&mut output);
    Ok(output)
}
