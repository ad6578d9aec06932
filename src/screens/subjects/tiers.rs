use super::Study;
use crate::Result;
use crate::chart::plot::Height;
use crate::chart::style::{GUIDE, POSTERIOR, TRUTH};
use crate::chart::{Axis, MarkStyle, Plot, Side, Span};
use crate::figures::density;
use crate::math::Distribution;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::population::{MEASUREMENT, UNCERTAINTY, VARIATION};

pub const PANEL: Panel = Panel {
    key: "tiers",
    title: "Variance components",
    caption: "{basis}, subjects drawn from it, and a noisy measurement of each.",
    controls: &["omega", "s", "count", "omega_scale"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (study, mut output) = (
        Study::from_scenario(context.scenario),
        PanelOutput::default(),
    );
    let population = study.population(context, &mut output)?;
    let (distribution, s) = (population.distribution(), study.compute_typical_sd());
    let (style, name, etas) = match &study.truth {
        Some((_, etas)) => (TRUTH, "True subjects", etas.clone()),
        None => {
            let eta = population.eta;
            (
                POSTERIOR,
                "Estimated",
                study
                    .obs
                    .iter()
                    .zip(&study.standard_errors)
                    .map(|(&obs, &se)| eta.update(crate::math::Normal::new(obs, se)).mean)
                    .collect(),
            )
        }
    };
    let x = context.get_or_fit_span("eta", &|| {
        let half_width = 3.0 * distribution.sd().hypot(s);
        Span::from_values(
            &[
                &study.obs[..],
                &[
                    population.eta.mean - half_width,
                    population.eta.mean + half_width,
                ],
            ]
            .concat(),
        )
        .padded(0.05)
    });
    let y = context.get_or_fit_span("density", &|| {
        Span::from_zero_to_max(&[1.3 * density::find_peak(&distribution).1])
    });
    let mut population_plot = Plot::new(Axis::without_ticks(x), Axis::without_ticks(y));
    population_plot.add_vertical_line(UNCERTAINTY.thin(), population.eta.mean, "centre μ");
    density::draw_density(
        &mut population_plot,
        VARIATION,
        &distribution,
        1.0,
        "Population, SD ω",
        Side::Right,
    );

    let mut subject_plot = Plot::new(
        context.create_theta_axis(x),
        Axis::without_ticks(Span::new(0.0, 1.0)),
    );
    let weight = if etas.len() > 16 { 0.4 } else { 1.0 };
    for (&eta, &obs) in etas
        .iter()
        .zip(&study.obs)
        .step_by(etas.len().div_ceil(100))
    {
        subject_plot.add_segment(
            MarkStyle {
                key: MEASUREMENT.key,
                ..GUIDE.hairline()
            },
            (eta, 0.88),
            (obs, 0.14),
        );
        subject_plot.add_dot(MarkStyle { weight, ..style }, (eta, 0.88));
        subject_plot.add_dot(
            MarkStyle {
                weight,
                ..MEASUREMENT
            },
            (obs, 0.14),
        );
    }
    subject_plot.add_label(style.thin(), (x.low, 0.88), Side::Right, name);
    subject_plot.add_label(
        MEASUREMENT.thin(),
        (x.low, 0.14),
        Side::Right,
        if context.is_wide() {
            "Measured, with noise s"
        } else {
            "Measured"
        },
    );

    let between_variance = distribution.sd().powi(2);
    let between_fraction = between_variance / (between_variance + s * s);
    let mut variance_plot = Plot::new(
        Axis::without_ticks(Span::new(0.0, 1.0)),
        Axis {
            title: "Variance of a measurement".into(),
            ..Axis::without_ticks(Span::new(0.0, 1.0))
        },
    );
    variance_plot.height = Height::Ems(1.9);
    variance_plot.add_rectangle(VARIATION, (0.0, 0.68), (between_fraction, 1.0), 1.0);
    variance_plot.add_rectangle(MEASUREMENT, (between_fraction, 0.76), (1.0, 0.92), 1.0);
    variance_plot.add_label(
        VARIATION.thin(),
        (0.0, 0.2),
        Side::Right,
        "between subjects, ω²",
    );
    variance_plot.add_label(
        MEASUREMENT.thin(),
        (1.0, 0.2),
        Side::Left,
        "measurement, s²",
    );
    output.plots = vec![population_plot, subject_plot, variance_plot];

    output.add_number(
        "variance.between",
        "Variance between subjects",
        Quantity::plain(between_variance),
    );
    output.add_number(
        "variance.measurement",
        "Variance of measurement",
        Quantity::plain(s * s),
    );
    output.add_number(
        "variance.share",
        "Share that is between subjects",
        Quantity::percent(between_fraction),
    );
    output.add_number(
        "measurement.sd",
        "SD of the measurements",
        Quantity::plain((between_variance + s * s).sqrt()),
    );
    output.sentence =
        "{variance.share} of the variance is real difference between subjects; the rest is noise";
    output.headline = vec![
        ("Between, ω²", "{variance.between:s}"),
        ("Measurement, s²", "{variance.measurement:s}"),
        ("Total SD", "{measurement.sd:s}"),
    ];
    Ok(output)
}
