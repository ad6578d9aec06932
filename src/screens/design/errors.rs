use std::sync::Arc;

use super::error_rates::{report_drift_table, report_error_rates};
use super::{MethodKind, Settings};
use crate::Result;
use crate::chart::curve_sampling::{interpolate_height, list_heights, sample_curve};
use crate::chart::plot::Height;
use crate::chart::style::{GUIDE, PLAIN, PRIOR};
use crate::chart::{Axis, Handle, Plot, Point, Side, Span};
use crate::figures::density;
use crate::math::{Level, compute_normal_cdf, probit};
use crate::model::design::SuccessRegion;
use crate::panel::page::{Mode, Page};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "errors",
    title: "Operating characteristics",
    caption: "Type I error is the probability of success with no benefit, and power is that probability at the true effect.",
    controls: &[
        "method",
        "w",
        "a0",
        "delta",
        "alpha_pool",
        "control",
        "effect",
    ],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = Settings::from(context.scenario);
    let mut output = settings.create_output();
    let (mut methods, is_report) = (
        settings.list_comparators(),
        context.scenario.get(Page::view) == Mode::Report,
    );
    let reported_methods = if is_report {
        methods.clone()
    } else {
        MethodKind::ALL.into()
    };
    let rates = report_error_rates(context, &settings, &reported_methods, &mut output)?;
    let trial = settings.create_design(settings.method)?;
    let other_methods = MethodKind::ALL.iter().filter(|method| {
        settings.others && !is_report && !settings.list_comparators().contains(method)
    });
    methods.splice(..0, other_methods.copied());
    let (historical_prior, is_binomial) =
        (settings.create_historical_prior()?, settings.is_binomial());
    let x = context.get_or_fit_span("truth", &|| {
        let (centre, sigma) = (historical_prior.mean(), settings.sigma);
        match (settings.has_control(), is_binomial) {
            (_, true) => Span::new(0.0, 1.0),
            (true, _) if settings.is_poisson() => Span::new(0.0, 4.0 * centre),
            (false, _) if settings.is_poisson() => Span::new(
                0.0,
                1.5 * settings.threshold.max(settings.effect).max(centre),
            ),
            (true, false) => Span::new(centre - sigma, centre + sigma),
            (false, false) => Span::from_values(&[
                settings.threshold,
                settings.effect,
                centre,
                settings.threshold
                    + 3.0 * sigma / settings.n.sqrt()
                        * (settings.effect - settings.threshold).signum(),
            ])
            .padded(0.5),
        }
    });
    // The type I error is maximised over this whole range, regardless of the axis range.
    let [low, high] = if settings.has_control() {
        trial.get_control_range()
    } else {
        [x.low, x.high]
    };
    let range = [low.min(x.low), high.max(x.high)];
    let tables = context.memoize_each(&format!("tables {range:?}"), methods.len(), &|index| {
        settings
            .create_design(methods[index])?
            .compute_success_region(range, range)
    })?;

    if is_report {
        report_drift_table(&settings, &methods, &mut output)?;
    }

    let mut prior_plot = Plot::new(
        Axis::without_ticks(x),
        Axis::without_ticks(Span::from_zero_to_max(&[density::find_peak(
            &*historical_prior,
        )
        .1])),
    );
    prior_plot.height = Height::Ems(2.2);
    density::draw_density(
        &mut prior_plot,
        PRIOR.thin().named("Historical prior"),
        &*historical_prior,
        1.0,
        "Historical prior",
        Side::Right,
    );
    if !settings.has_control() {
        output.plots = vec![
            prior_plot,
            plot_against_effect(context, &settings, &methods, &tables, x),
        ];
        if settings.scale() == crate::panel::Scale::Plain {
            let (type1, standard_error) = (
                rates[if is_report {
                    rates.len() - 1
                } else {
                    settings.method as usize
                }][0],
                settings.sigma / settings.n.sqrt(),
            );
            let sign = if settings.is_higher_better() {
                1.0
            } else {
                -1.0
            };
            let compute_matched_power = |effect: f64| {
                (
                    effect,
                    compute_normal_cdf(
                        probit(type1.clamp(0.0, 1.0))
                            + sign * (effect - settings.threshold) / standard_error,
                    ),
                )
            };
            let matched_power = compute_matched_power(settings.effect).1;
            output.add_number(
                "matched.power",
                "Power without borrowing, at the same type I error",
                Quantity::probability(matched_power),
            );

            output.headline.push((
                "Power without borrowing, at that error",
                "{matched.power:%}",
            ));
            // These points lie on the borrowing method's power curve: equal type I errors imply the
            // same decision boundary.
            let style = crate::chart::style::POOLED
                .named("No borrowing, matched")
                .thin();
            let points: Vec<Point> = x
                .padded(-0.02)
                .list_even_values(15)
                .into_iter()
                .map(compute_matched_power)
                .collect();
            points
                .iter()
                .for_each(|&at| output.plots[1].add_dot(style, at));
            output.plots[1].add_label(
                style,
                points[if sign > 0.0 { 3 } else { 12 }],
                crate::chart::Side::Above,
                style.name,
            );
        }
        return Ok(output);
    }

    // For a binomial outcome, the control rate plus the effect must lie in [0, 1].
    let restrict_to_valid_rates = |span: Span, effect: f64| {
        if is_binomial {
            Span::new(span.low.max(-effect), span.high.min(1.0 - effect))
        } else {
            span
        }
    };
    let probability = |table: &Arc<dyn SuccessRegion>, effect: f64, control: f64| {
        table.compute_probability(settings.get_true_values(control, effect))
    };
    let unit = if is_binomial {
        0.5
    } else if settings.is_poisson() {
        (historical_prior.mean() / settings.follow_up).sqrt()
    } else {
        settings.sigma
    } / settings.n_control.max(settings.n).sqrt();
    let quartiles = historical_prior.interval(Level::HALF);
    let breakpoints: Vec<f64> = [-6.0, -3.0, -1.5, 0.0, 1.5, 3.0, 6.0]
        .map(|z| quartiles.median + z * unit.max(quartiles.upper - quartiles.lower))
        .into();
    let curves = |effect: f64, tolerance: f64| -> Vec<Vec<Point>> {
        tables
            .iter()
            .map(|table| {
                sample_curve(
                    restrict_to_valid_rates(x, effect),
                    &breakpoints,
                    tolerance,
                    &|control| probability(table, effect, control),
                )
            })
            .collect()
    };
    let (type1_curves, power_curves) = (
        curves(settings.threshold, 0.0),
        curves(settings.effect, 8e-4),
    );
    let worst = trial.find_worst_type1(&*tables[tables.len() - 1]);
    output.add_number(
        "worst.type1",
        "The worst type I error",
        Quantity::probability(worst.1),
    );
    output.add_number(
        "worst.control",
        "The true value on control that gives it",
        settings.create_quantity(worst.0),
    );
    output.add_number(
        "worst.drift",
        "Its drift from the historical mean",
        settings.create_quantity(worst.0 - historical_prior.mean()),
    );

    output.headline.push((
        if super::settings::is_binomial(context.scenario) {
            "Worst type I error"
        } else {
            "Worst type I error in this range"
        },
        "{worst.type1:%}",
    ));
    output.headline.extend(
        context
            .is_wide()
            .then_some(("At a control value of", "{worst.control:s}")),
    );

    let type1_span = context.get_or_fit_span("type I", &|| {
        Span::from_zero_to_max(
            &[
                list_heights(&type1_curves),
                vec![2.0 * (1.0 - settings.certainty)],
            ]
            .concat(),
        )
    });
    let mut type1_plot = Plot::new(
        Axis::without_ticks(x),
        Axis {
            span: Span::new(-0.06 * type1_span.high, type1_span.high.min(1.06)),
            ..Axis::percent("Type I error")
        },
    );
    let mut power_plot = Plot::new(
        settings.create_axis(context, x, "True value on control"),
        Axis::percent("Power"),
    );
    for (index, ((method, error), power)) in methods
        .iter()
        .zip(type1_curves)
        .zip(power_curves)
        .enumerate()
    {
        let (style, at) = (
            method.get_style(settings.method),
            x.at(0.85 - 0.7 * index as f64 / methods.len() as f64),
        );
        let label_anchor = (at, interpolate_height(&power, at));
        let peak = error
            .iter()
            .copied()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|peak| peak.1 < type1_plot.y.span.high);
        let is_labelled =
            context.is_wide() && *method == settings.method && methods.len() == 2 && peak.is_some();
        type1_plot.add_labelled_line(
            style,
            error,
            if is_labelled { style.name } else { "" },
            peak.unwrap_or_default(),
            Side::Left,
        );
        power_plot.add_labelled_line(
            style,
            power,
            if context.is_wide() || methods.len() <= 2 {
                style.name
            } else {
                ""
            },
            label_anchor,
            Side::Below,
        );
    }
    type1_plot.add_horizontal_line(
        GUIDE.hairline(),
        1.0 - settings.certainty,
        if context.is_wide() { "nominal" } else { "" },
    );
    type1_plot.add_vertical_line(GUIDE, settings.control, "");
    power_plot.add_vertical_line(
        GUIDE,
        settings.control,
        if context.is_wide() { "true value" } else { "" },
    );
    power_plot.add_handle(
        PLAIN,
        Handle::new(Settings::control.name, (settings.control, 0.0)),
    );
    prior_plot.height = Height::Ems(if context.is_wide() { 2.2 } else { 1.4 });
    output.plots = vec![prior_plot, type1_plot, power_plot];
    Ok(output)
}

fn plot_against_effect(
    context: &Context,
    settings: &Settings,
    methods: &[MethodKind],
    tables: &[Arc<dyn SuccessRegion>],
    x: Span,
) -> Plot {
    let mut plot = Plot::new(
        settings.create_axis(context, x, settings.get_true_effect_title()),
        Axis::percent("Probability of success"),
    );
    for (method, table) in methods.iter().zip(tables) {
        let (style, curve) = (
            method.get_style(settings.method),
            sample_curve(x, &[settings.threshold, settings.effect], 7e-4, &|effect| {
                table.compute_probability([effect; 2])
            }),
        );
        let label_anchor = curve
            .iter()
            .copied()
            .min_by(|a, b| (a.1 - 0.6).abs().total_cmp(&(b.1 - 0.6).abs()))
            .unwrap_or_default();
        plot.add_labelled_line(
            style,
            curve,
            style.name,
            label_anchor,
            if *method == MethodKind::None {
                Side::Right
            } else {
                Side::Left
            },
        );
    }
    plot.add_vertical_line(GUIDE, settings.threshold, "type I error");
    plot.add_vertical_line(PLAIN.thin(), settings.effect, "power");
    plot.add_handle(
        PLAIN,
        Handle::new(Settings::effect.name, (settings.effect, 0.0)),
    );
    plot
}
