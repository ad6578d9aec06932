//! Bayes' rule by rejection sampling. Each draw takes θ from the prior and simulates an estimate.
//! The draws whose estimate is near the observed one approximate the posterior.

use super::{density, dot_stack};
use crate::Result;
use crate::chart::plot::Height;
use crate::chart::style::{LIKELIHOOD, POSTERIOR, PRIOR, PaletteColor};
use crate::chart::{Axis, Handle, Mark, MarkStyle, Plot, Point, Side, Span};
use crate::math::{Distribution, Level, Mixture, Normal, SeededRng};
use crate::panel::page::shows_panel;
use crate::panel::params::{SEED, SEED_KEY};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::{Key, Param};

const DRAW_COUNT_KEY: Key<f64> = Key::new("drawn");
/// A draw is accepted if its estimate is within this many standard errors of the observed one. The
/// variance of the accepted draws is then within 2% of the posterior's.
const ACCEPTANCE_RADIUS_SES: f64 = 0.25;
/// More dots than this would exceed the frame budget without adding information.
const MAX_DRAWN_REJECTIONS: usize = 450;
const MAX_DRAWN_ACCEPTANCES: usize = 150;

pub const CAPTION: &str = "Each dot is a draw from the prior, with the study simulated from it.";

pub const fn create_draw_count_param(max_draws: f64, default: &'static str) -> Param {
    let drawn = Param::draws(
        "Draws from the prior",
        max_draws,
        &[("Draw one more", 1.0), ("100 more", 100.0)],
    );
    drawn
        .default(default)
        .keyed(DRAW_COUNT_KEY)
        .with_condition(|scenario| shows_panel(scenario, &["counting"]))
}

/// A prior component: its weight, its distribution and the style of its dots.
pub type ProposalComponent = (f64, Normal, MarkStyle);

/// Each component's style, with its (θ, estimate) pairs.
type DrawBatch = Vec<(MarkStyle, Vec<Point>)>;

fn simulate_draws(
    context: &Context,
    sources: &[ProposalComponent],
    data: Normal,
    max_draws: usize,
) -> Result<(DrawBatch, DrawBatch, Point)> {
    let variates = context.memoize_on("chances", |param| param.key == SEED.key, &|| {
        let mut rng = SeededRng::new(context.scenario.get(SEED_KEY) as u32, 0);
        Ok((0..max_draws)
            .map(|_| [rng.uniform(), rng.normal(), rng.normal()])
            .collect::<Vec<_>>())
    })?;
    let mut accepted: DrawBatch = sources
        .iter()
        .map(|source| (source.2, Vec::new()))
        .collect();
    let (mut rejected, mut latest_draw) = (accepted.clone(), (0.0, 0.0));
    for (index, &[mut uniform, z, noise]) in variates
        .iter()
        .enumerate()
        .take(context.scenario.get(DRAW_COUNT_KEY) as usize)
    {
        let is_selected = |source: &ProposalComponent| {
            uniform -= source.0;
            uniform < 0.0
        };
        let component = sources.iter().position(is_selected).unwrap_or(0);
        let theta = sources[component].1.mean + sources[component].1.sd * z;
        latest_draw = (theta, theta + data.sd * noise);
        if (latest_draw.1 - data.mean).abs() <= ACCEPTANCE_RADIUS_SES * data.sd {
            accepted[component].1.push(latest_draw);
        } else if index < MAX_DRAWN_REJECTIONS {
            rejected[component].1.push(latest_draw);
        }
    }
    Ok((accepted, rejected, latest_draw))
}

/// Draws the figure, and returns the number of accepted draws for each of `sources`.
pub fn plot_rejection_sampling(
    context: &Context,
    sources: &[ProposalComponent],
    data: Normal,
    output: &mut PanelOutput,
) -> Result<Vec<usize>> {
    let prior = Mixture::new(sources.iter().map(|source| (source.0, source.1)).collect())?;
    let posterior = crate::model::Prior::from(&prior).update(data)?.distribution;
    let max_draws = context
        .scenario
        .find_param(DRAW_COUNT_KEY.name)
        .and_then(Param::domain)
        .map_or(1.0, |domain| domain.max);
    let (accepted, rejected, latest_draw) =
        simulate_draws(context, sources, data, max_draws as usize)?;
    let x = context.get_or_fit_span("theta", &|| {
        let (prior_quartiles, posterior_interval) = (
            prior.interval(Level::HALF),
            posterior.interval(Level::USUAL),
        );
        let half_width = (2.4 * (prior_quartiles.upper - prior_quartiles.lower))
            .min(12.0 * (data.sd + (data.mean - prior_quartiles.median).abs()));
        Span::from_values(&[
            prior_quartiles.median - half_width,
            prior_quartiles.median + half_width,
            posterior_interval.lower,
            posterior_interval.upper,
            data.mean - data.sd,
            data.mean + data.sd,
        ])
        .padded(0.1)
    });
    let title = |text: &str, span: Span| Axis {
        title: text.into(),
        ..Axis::without_ticks(span)
    };

    let mut prior_plot = Plot::new(
        Axis::without_ticks(x),
        Axis::without_ticks(context.get_or_fit_span("prior", &|| {
            Span::from_zero_to_max(&[density::find_peak(&prior).1])
        })),
    );
    prior_plot.height = Height::Share(0.3);
    density::draw_density(
        &mut prior_plot,
        MarkStyle {
            weight: 0.7,
            ..PRIOR
        },
        &prior,
        1.0,
        "Prior",
        Side::Right,
    );

    let y = context.get_or_fit_span("estimate", &|| {
        Span::new(
            x.low.min(data.mean) - data.sd,
            x.high.max(data.mean) + data.sd,
        )
    });
    let mut draws_plot = Plot::new(
        Axis::without_ticks(x),
        Axis::new(
            y,
            if context.is_wide() {
                "Simulated estimates (not all rejected ones are shown)"
            } else {
                "Simulated estimates"
            },
        ),
    );
    let band = [-ACCEPTANCE_RADIUS_SES, ACCEPTANCE_RADIUS_SES].map(|z| data.mean + z * data.sd);
    draws_plot.add_rectangle(LIKELIHOOD, (x.low, band[0]), (x.high, band[1]), 0.25);
    for (style, points) in rejected {
        draws_plot.add(
            MarkStyle {
                weight: 0.0,
                color: if sources.len() > 1 {
                    style.color
                } else {
                    PaletteColor::Faint
                },
                ..style
            },
            Mark::Scatter(points),
        );
    }
    for (style, points) in &accepted {
        draws_plot.add(
            MarkStyle {
                weight: 0.25,
                ..*style
            },
            Mark::Scatter(
                points
                    .iter()
                    .copied()
                    .take(MAX_DRAWN_ACCEPTANCES / accepted.len().min(2))
                    .collect(),
            ),
        );
    }
    draws_plot.add_label(
        LIKELIHOOD.named("Accepted").thin(),
        (x.low, band[1]),
        Side::Above,
        if context.is_wide() {
            "Accepted: near y"
        } else {
            "Accepted"
        },
    );
    draws_plot.add_handle(
        LIKELIHOOD,
        Handle {
            vertical: true,
            ..Handle::new("y", (x.at(0.97), data.mean))
        },
    );
    if context.scenario.get(DRAW_COUNT_KEY) <= 100.0 && x.contains(latest_draw.0) {
        draws_plot.add(
            PRIOR.hairline().solid(),
            Mark::Arrow((latest_draw.0, y.high), latest_draw),
        );
    }

    // The dot plot is normalized to match the posterior density at the maximum draw count.
    let counts: Vec<usize> = accepted.iter().map(|component| component.1.len()).collect();
    let (accepted_count, prior_predictive) = (
        counts.iter().sum::<usize>(),
        prior.map(|component| component.convolve_with_noise(data.sd)),
    );
    let expected_count =
        max_draws * (prior_predictive.cdf(band[1]) - prior_predictive.cdf(band[0]));
    let density_span = context.get_or_fit_span("density", &|| {
        let min_peak = if posterior.sd() > 0.0 {
            0.0
        } else {
            30.0 / x.width()
        };
        Span::from_zero_to_max(&[1.2 * density::find_peak(&posterior).1.max(min_peak)])
    });
    let mut posterior_plot = Plot::new(
        context.create_theta_axis(x),
        title("The accepted values of θ", density_span),
    );
    let bin_width = x.width() / (1.3 * context.size_in_ems.0).clamp(30.0, 60.0);
    let accepted_thetas: Vec<_> = accepted
        .into_iter()
        .map(|(style, points)| {
            (
                MarkStyle {
                    weight: 0.1,
                    ..style
                },
                points.into_iter().map(|point| point.0).collect(),
            )
        })
        .collect();
    dot_stack::stack_dots(
        &mut posterior_plot,
        &accepted_thetas,
        bin_width,
        1.0 / (bin_width * expected_count.max(10.0)),
    );
    density::draw_density(
        &mut posterior_plot,
        POSTERIOR,
        &posterior,
        1.0,
        if context.is_wide() {
            "Exact posterior"
        } else {
            "Posterior"
        },
        Side::Right,
    );
    output.plots = vec![prior_plot, draws_plot, posterior_plot];

    let mean = accepted_thetas
        .iter()
        .flat_map(|component| &component.1)
        .sum::<f64>()
        / accepted_count as f64;
    output.add_number(
        "kept.count",
        "Accepted draws",
        Quantity::from_input(accepted_count as f64),
    );
    output.add_number(
        "kept.mean",
        "Their mean",
        if accepted_count > 0 {
            Quantity::with_unit(mean, posterior.sd())
        } else {
            Quantity::Missing("none: no draw was accepted")
        },
    );
    let acceptance_probability = expected_count / max_draws;
    output.add_readout(
        "kept.odds",
        Quantity::from_text(&if acceptance_probability < 1e-9 {
            "over a billion".into()
        } else {
            [
                "about ",
                &crate::text::format_significant(
                    crate::text::round_to_power_of_ten(
                        acceptance_probability.recip(),
                        crate::text::compute_decimal_exponent(acceptance_probability.recip()) - 1,
                    ),
                    2,
                ),
            ]
            .concat()
        }),
    );
    output.sentence = match accepted_count {
        0 if expected_count < 3.0 => {
            "The prior conflicts with y: none of {drawn} draws is accepted, and it would take {kept.odds} to accept one"
        }
        0 => "None of {drawn} simulated studies has landed near y",
        _ => {
            "{kept.count} of {drawn} draws are accepted. Their mean is {kept.mean:s}, and the exact one is {posterior.mean:s}"
        }
    };
    output.headline = vec![
        ("Accepted", "{kept.count} of {drawn}"),
        ("Their mean", "{kept.mean:s}"),
        ("Exact mean", "{posterior.mean:s}"),
    ];
    Ok(counts)
}
