use super::Study;
use crate::Result;
use crate::chart::curve_sampling::sample_curve;
use crate::chart::style::{GUIDE, PLAIN};
use crate::chart::{Axis, Handle, MarkStyle, Plot, Side, Span};
use crate::math::Distribution;
use crate::model::compute_mu_posterior_sd;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::{SUBJECT_COUNT_KEY, UNCERTAINTY, VARIATION};

pub const PANEL: Panel = Panel {
    key: "learning",
    title: "Uncertainty",
    caption: "{basis}, with its ω taken as known.",
    controls: &["count", "omega", "s"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let omega = study.population(context, &mut output)?.distribution().sd();
    let measurement_sd = study.compute_typical_sd();
    let mu_sd =
        |count: f64| compute_mu_posterior_sd(count, study.mu_prior(), omega, measurement_sd);
    let predictive_sd = |count: f64| mu_sd(count).hypot(omega);
    let (x, count) = (Span::log(1.0, 1000.0), study.obs.len() as f64);
    let y = context.get_or_fit_span("sd", &|| {
        Span::from_zero_to_max(&[1.1 * predictive_sd(1.0)])
    });
    let mut plot = Plot::new(
        Axis::new(x, "Number of subjects (log scale)"),
        Axis::new(y, "SD"),
    );
    plot.add_curve(
        VARIATION,
        sample_curve(x, &[], 0.0, &predictive_sd),
        "About the next subject",
    );
    plot.add_curve(
        UNCERTAINTY,
        sample_curve(x, &[], 0.0, &mu_sd),
        "About the mean μ",
    );
    let asymptote_style = MarkStyle {
        key: VARIATION.key,
        ..GUIDE
    };
    plot.add_labelled_line(
        asymptote_style,
        vec![(x.low, omega), (x.high, omega)],
        "between-subject SD ω",
        (x.at(0.15), omega),
        Side::Below,
    );
    plot.add_dot(VARIATION, (count, predictive_sd(count)));
    plot.add_dot(UNCERTAINTY, (count, mu_sd(count)));
    if study.truth.is_some() {
        plot.add_handle(PLAIN, Handle::new(SUBJECT_COUNT_KEY.name, (count, 0.0)));
    }
    output.plots = vec![plot];
    output.add_readout("subjects", Quantity::from_input(count));
    output.add_number(
        "learning.mu",
        "SD of the mean μ",
        Quantity::plain(mu_sd(count)),
    );
    output.add_number(
        "learning.next",
        "SD of the next subject",
        Quantity::plain(predictive_sd(count)),
    );
    output.sentence = "With {subjects} measured, μ has an SD of {learning.mu:s}, but the next subject one of {learning.next:s}";
    output.headline = vec![
        ("SD of μ", "{learning.mu}"),
        ("Of the next subject", "{learning.next}"),
        ("Its floor, ω", "{population.omega}"),
    ];
    Ok(output)
}
