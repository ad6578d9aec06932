use super::Settings;
use crate::Result;
use crate::chart::plot::Height;
use crate::chart::style::{LIKELIHOOD, POSTERIOR, PRIOR, Symbol, TRUTH};
use crate::chart::{Axis, MarkStyle, Plot, Side, Span};
use crate::figures::curves::Curves;
use crate::figures::dot_stack;
use crate::math::{Distribution, Normal, SeededRng, mean};
use crate::panel::page::shows_panel;
use crate::panel::params::SEED_KEY;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::param::SliderScale;
use crate::scenario::{Domain, Key, Param};
use crate::screens::Panel;
use crate::screens::posterior::{report_posterior, report_update};

pub const PANEL: Panel = Panel {
    key: "patients",
    title: "Patients",
    caption: "A simulation. Each dot is one patient; the first four give the y and s that you set. Enrol more.",
    controls: &["enrolled", "tau"],
    compute_output,
};

const ENROLLED_KEY: Key<f64> = Key::new("enrolled");
pub const ENROLLED: Param = Param::draws("Patients enrolled", 100.0, &[("Enrol another", 1.0)])
    .with_domain(Domain::integer_range(1.0, 100.0).with_slider(SliderScale::Linear(1.0, 100.0)))
    .default("4")
    .keyed(ENROLLED_KEY)
    .with_condition(|scenario| shows_panel(scenario, &["patients"]));

const TRUE_VALUE_KEY: Key<Option<f64>> = Key::new("truth");
pub const TRUE_VALUE: Param = Param::number("True value, optional", "θ", Domain::LOCATION, "")
    .help("Patients after the first four are drawn around it. If it is empty, it is y.")
    .group(crate::scenario::param::ParamGroup::Truth)
    .keyed(TRUE_VALUE_KEY)
    .with_condition(|scenario| shows_panel(scenario, &["patients"]));

/// The first patients' standardized deviations from their mean. Their sample SD is 1.
const INITIAL_Z_SCORES: [f64; 4] = [0.32, -1.21, 1.16, -0.27];
const PATIENT: MarkStyle = MarkStyle {
    key: "",
    name: "",
    ..LIKELIHOOD.with_symbol(Symbol::Disc)
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let Settings { y, s, mu, tau } = context.scenario.into();
    let (prior, count, sd) = (
        Normal::new(mu, tau),
        context.scenario.get(ENROLLED_KEY),
        s * (INITIAL_Z_SCORES.len() as f64).sqrt(),
    );
    let (truth, mut rng) = (
        context.scenario.get(TRUE_VALUE_KEY).unwrap_or(y),
        SeededRng::new(context.scenario.get(SEED_KEY) as u32, 0),
    );
    let simulated = std::iter::repeat_with(|| truth + sd * rng.normal());
    let values: Vec<f64> = INITIAL_Z_SCORES
        .map(|z| y + sd * z)
        .into_iter()
        .chain(simulated)
        .take(count as usize)
        .collect();
    let data = Normal::new(mean(&values), sd / count.sqrt());
    let (posterior, mut output) = (prior.update(data), PanelOutput::default());
    let interval = report_posterior(&mut output, context, data, mu, &posterior).interval;
    report_update(&mut output, prior, data);
    output.add_number(
        "patients.mean",
        "Mean of the patients so far, y",
        Quantity::with_unit(data.mean, s),
    );
    output.add_number(
        "patients.se",
        "Its standard error, s",
        Quantity::with_unit(data.sd, data.sd),
    );
    output.add_readout(
        "patients.excess",
        Quantity::percent(data.mean.min(20.0).exp_m1()),
    );

    let x = context.get_or_fit_span("theta", &|| {
        Span::from_values(&[
            truth - 2.7 * sd,
            truth + 2.7 * sd,
            y - 1.5 * sd,
            y + 1.5 * sd,
            mu,
        ])
    });
    context.get_or_fit_span("density", &|| {
        let peak = posterior
            .density(posterior.mean)
            .max(data.density(data.mean));
        Span::from_zero_to_max(&[2.0 * peak.min(1e3 / s)])
    });
    let curves = Curves {
        prior: Some(&prior),
        prior_name: "Prior",
        data: &data,
        posterior: &posterior,
        interval,
        data_keys: None,
        threshold: None,
    };
    let mut dot_plot = Plot::new(
        Axis::without_ticks(x),
        Axis::without_ticks(Span::new(0.0, 1.0)),
    );
    dot_plot.height = Height::Share(0.6);
    let shrink_factor = (count / 25.0).max(1.0).sqrt();
    let style = MarkStyle {
        weight: (1.3 / shrink_factor.powi(2)) as f32,
        ..PATIENT
    };
    let dot_height = (0.055 * context.size_in_ems.1).recip().min(1.0) * 0.17 / shrink_factor;
    dot_stack::stack_dots(
        &mut dot_plot,
        &[(style, values.clone())],
        x.width() / 60.0,
        dot_height,
    );
    dot_plot.add_vertical_line(PATIENT.thin().solid(), data.mean, "Their mean y");
    dot_plot.add_label(PATIENT.thin(), (x.low, 0.1), Side::Right, "Patients");
    let mut plot = curves.plot(context);
    if count > INITIAL_Z_SCORES.len() as f64 {
        plot.add_dot(TRUTH, (truth, 0.04 * plot.y.span.high));
        plot.add_label(
            TRUTH.thin(),
            (truth, 0.04 * plot.y.span.high),
            Side::Above,
            "Simulated truth",
        );
    }
    output.plots = if [PRIOR, LIKELIHOOD, POSTERIOR]
        .into_iter()
        .all(|style| context.is_hidden(style))
    {
        vec![Plot {
            x: plot.x,
            ..dot_plot
        }]
    } else {
        vec![dot_plot, plot]
    };
    output.sentence = "With {enrolled} enrolled, the mean y is {patients.mean:s} and its standard error s is {patients.se:s}";
    Ok(output)
}
