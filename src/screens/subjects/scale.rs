use super::Study;
use crate::Result;
use crate::chart::curve_sampling::{list_heights, sample_curve};
use crate::chart::style::PLAIN;
use crate::chart::{Axis, Plot, Side, Span};
use crate::figures::density;
use crate::math::Distribution;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::{UNCERTAINTY, VARIATION, compute_clamped_clearance};

pub const PANEL: Panel = Panel {
    key: "scale",
    title: "Scale",
    caption: "{basis}: symmetric on the log scale, skewed on the natural one.",
    controls: &["omega", "mu", "theta_ref"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let population = study.population(context, &mut output)?;
    let (distribution, theta_ref) = (population.distribution(), study.settings.theta_ref);
    let (mu, ln_mean, sd) = (population.eta.mean, population.ln_mean(), distribution.sd());
    let to_clearance = |eta: f64| compute_clamped_clearance(theta_ref, eta);

    let x = context.get_or_fit_span("eta", &|| {
        Span::new(mu - 3.3 * sd.max(0.6), mu + 3.3 * sd.max(0.6))
    });
    let y = context.get_or_fit_span("density", &|| {
        Span::from_zero_to_max(&[1.2 * density::find_peak(&distribution).1])
    });
    let mut log_plot = Plot::new(context.create_theta_axis(x), Axis::without_ticks(y));
    log_plot.add_vertical_line(UNCERTAINTY, mu, "Mean μ");
    density::draw_density(
        &mut log_plot,
        VARIATION,
        &distribution,
        1.0,
        "Subjects",
        Side::Left,
    );

    let x = context.get_or_fit_span("theta", &|| {
        Span::from_zero_to_max(&[
            to_clearance(mu + (1.9 * sd).max(1.0)),
            to_clearance(ln_mean.min(mu + 3.0 * sd)),
        ])
    });
    let breakpoints: Vec<f64> = distribution
        .components()
        .iter()
        .flat_map(|(_, component)| {
            [-3.0, -1.5, -component.sd, 0.0, 1.5, 3.0]
                .map(|z| to_clearance(component.mean + z * component.sd))
        })
        .collect();
    // 1/θ is the Jacobian of the transformation from η to θ.
    let curves = [sample_curve(x, &breakpoints, 0.0, &|theta| {
        if theta > 0.0 {
            distribution.density((theta / theta_ref).ln()) / theta
        } else {
            0.0
        }
    })];
    let y = context.get_or_fit_span("natural density", &|| {
        Span::from_zero_to_max(&[1.1 * Span::from_values(&list_heights(&curves)).high])
    });
    let mut natural_plot = Plot::new(
        Axis::new(x, &study.create_quantity_title()),
        Axis::without_ticks(y),
    );
    let [curve] = curves;
    natural_plot.add_line(VARIATION, curve);
    let top = (to_clearance(mu), y.high);
    natural_plot.add_labelled_line(
        UNCERTAINTY,
        vec![(top.0, 0.0), top],
        "Median",
        top,
        Side::Left,
    );
    natural_plot.add_vertical_line(PLAIN, to_clearance(ln_mean), "Mean");
    output.plots = vec![log_plot, natural_plot];

    output.add_number(
        "population.median",
        "Median",
        Quantity::positive(theta_ref * mu.exp()),
    );
    output.add_number(
        "population.mean",
        "Mean",
        Quantity::positive(theta_ref * ln_mean.exp()),
    );
    output.add_number(
        "population.ratio",
        "Mean over median",
        Quantity::positive((ln_mean - mu).exp()),
    );
    study.add_quantity_readouts(&mut output);
    output.sentence = "The median {quantity.name} is {population.median}{quantity.unit}, and the mean is {population.mean}";
    output.headline = vec![
        ("Median", "{population.median}"),
        ("Mean", "{population.mean}"),
        ("Mean over median", "{population.ratio}"),
    ];
    Ok(output)
}
