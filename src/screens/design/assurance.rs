//! Assurance: the probability of success averaged over the design prior.

use super::settings::MAX_PATIENTS;
use super::{MethodKind, Settings};
use crate::chart::curve_sampling::{interpolate_height, sample_curve};
use crate::chart::style::{CENTRE, GUIDE, PLAIN};
use crate::chart::{Axis, Handle, MarkStyle, Plot, Point, Side, Span};
use crate::model::design::{ASSURANCE_TOLERANCE, Design, DesignPrior};
use crate::panel::{Context, PanelOutput, Quantity, Warning};
use crate::screens::Panel;
use crate::{Error, Result};

pub const PANEL: Panel = Panel {
    key: "assurance",
    title: "Assurance",
    caption: "Assurance is the power curve averaged over the design prior, which describes the truth and is not used in the analysis.",
    controls: &["effect", "effect_sd", "design_w", "w", "n"],
    compute_output,
};

const DESIGN_PRIOR_STYLE: MarkStyle = CENTRE.named("Design prior");
/// The quadrature's tolerance for a curve.
const PLOT_TOLERANCE: f64 = 2e-2;
const POWER_CURVE_SEGMENT_COUNT: usize = 16;
/// The sample sizes at which assurance is drawn, as fractions of the axis.
const SIZE_FRACTIONS: [f64; 6] = [0.03, 0.1, 0.22, 0.4, 0.65, 1.0];
/// A warning is raised if less of the design prior than this is on possible rates.
const WARNING_VALID_PROBABILITY: f64 = 0.5;

impl Settings {
    pub(super) fn create_design_prior(&self, trial: &Design) -> Result<DesignPrior> {
        trial.create_design_prior(self.design_w, self.effect, self.effect_sd)
    }

    /// The effects that meet every success criterion in a trial of unlimited size.
    fn get_beneficial_effects(&self) -> [f64; 2] {
        let second = self.threshold2.unwrap_or(self.threshold);
        if self.is_higher_better() {
            [self.threshold.max(second), f64::INFINITY]
        } else {
            [f64::NEG_INFINITY, self.threshold.min(second)]
        }
    }

    fn fit_effect_span(&self) -> Span {
        let (radius, standard_error) = (3.0 * self.effect_sd, self.sigma / self.n.sqrt());
        let [low, high] = [-radius, radius].map(|offset| {
            if self.is_poisson() {
                self.effect * offset.min(1.5).exp()
            } else {
                self.effect + offset
            }
        });
        let span = Span::from_values(&[low, high, self.threshold])
            .padded(if self.effect_sd > 0.0 { 0.1 } else { 0.5 });
        match (self.is_binomial(), self.is_poisson()) {
            (true, _) => Span::new(
                span.low
                    .min(self.threshold - 0.05)
                    .max(if self.has_control() { -1.0 } else { 0.0 }),
                span.high.max(self.threshold + 0.05).min(1.0),
            ),
            (_, true) => Span::new(
                span.low.clamp(0.0, 0.8 * self.threshold),
                span.high.max(1.2 * self.threshold),
            ),
            _ => Span::new(
                span.low.min(self.threshold - standard_error),
                span.high.max(self.threshold + standard_error),
            ),
        }
    }
}

struct AssuranceResult {
    assurance: f64,
    /// `None` with one arm, or if the threshold makes almost every treated rate impossible.
    average_type1: Option<f64>,
    /// The probability of success against the true effect, averaged over the control value.
    power_curve: Vec<Point>,
    size_curve: Vec<Point>,
}

fn compute_method_assurance(
    settings: &Settings,
    method: MethodKind,
    [effects, sizes]: [Span; 2],
) -> Result<AssuranceResult> {
    let trial = settings.create_design(method)?;
    let prior = settings.create_design_prior(&trial)?;
    let successes = trial.compute_successes_under(&prior)?;
    let assurance = successes.compute_assurance(&prior, ASSURANCE_TOLERANCE)?;
    let curve_successes = if settings.has_control() {
        successes.clone()
    } else {
        trial.compute_success_region([effects.low, effects.high], [0.0, 1.0])?
    };
    let mut power_curve = Vec::new();
    for effect in effects.list_even_values(if settings.has_control() {
        POWER_CURVE_SEGMENT_COUNT
    } else {
        4 * POWER_CURVE_SEGMENT_COUNT
    }) {
        match curve_successes.compute_assurance(&prior.with_known_effect(effect), PLOT_TOLERANCE) {
            // No likely control rate allows this effect.
            Err(Error::Model(_)) => {}
            power => power_curve.push((effect, power?)),
        }
    }
    let compute_at_size = |fraction: f64| {
        let n = (fraction * sizes.high).ceil().min(MAX_PATIENTS);
        let resized =
            super::trial::resize_design(&trial, n as u32, settings.get_allocation_ratio());
        let prior = settings.create_design_prior(&resized)?;
        Ok((
            n,
            resized
                .compute_successes_under(&prior)?
                .compute_assurance(&prior, PLOT_TOLERANCE)?,
        ))
    };
    let mut size_curve: Vec<Point> = SIZE_FRACTIONS
        .into_iter()
        .map(compute_at_size)
        .collect::<Result<_>>()?;
    size_curve.push((settings.n, assurance));
    let null_prior = prior.with_known_effect(settings.threshold);
    let average_type1 = match settings
        .has_control()
        .then(|| successes.compute_assurance(&null_prior, ASSURANCE_TOLERANCE))
    {
        Some(Err(crate::Error::Model(_))) => None,
        result => result.transpose()?,
    };
    Ok(AssuranceResult {
        assurance,
        average_type1,
        power_curve,
        size_curve: crate::math::sorted_by(&size_curve, |point| point.0),
    })
}

fn draw_design_prior(plot: &mut Plot, settings: &Settings, prior: &DesignPrior) {
    const HEIGHT: f64 = 0.3;
    let (x, style) = (plot.x.span, DESIGN_PRIOR_STYLE);
    if settings.effect_sd
        > 1e-3 * x.width()
            / if settings.is_poisson() {
                settings.effect
            } else {
                1.0
            }
    {
        let reference_density = prior.compute_effect_density(settings.effect).max(1e-30);
        let curve = sample_curve(x, &[settings.effect], 4e-3, &|effect| {
            prior.compute_effect_density(effect) / reference_density
        });
        let peak = curve
            .iter()
            .fold(1e-30, |peak: f64, point| peak.max(point.1));
        let curve: Vec<Point> = curve
            .into_iter()
            .map(|(effect, density)| (effect, HEIGHT * density / peak))
            .collect();
        plot.add_shading(style, &curve, 0.0);
        crate::figures::density::draw_labelled_curve(
            plot,
            style,
            curve,
            style.name,
            if settings.is_higher_better() {
                Side::Right
            } else {
                Side::Left
            },
        );
    } else {
        plot.add_labelled_line(
            style,
            vec![(settings.effect, 0.0), (settings.effect, HEIGHT)],
            style.name,
            (settings.effect, HEIGHT),
            Side::Above,
        );
    }
    plot.add_handle(
        PLAIN,
        Handle::new(Settings::effect.name, (settings.effect, 0.0)),
    );
}

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = Settings::from(context.scenario);
    let (mut output, prior) = (
        settings.create_output(),
        settings.create_design_prior(&settings.create_design(settings.method)?)?,
    );
    let effects = context.get_or_fit_span("effect", &|| settings.fit_effect_span());
    let sizes = context.get_or_fit_span("size", &|| {
        Span::new(
            0.0,
            (4.0 * settings.n)
                .max(20.0)
                .min(settings.get_max_size(settings.get_allocation_ratio()) as f64)
                .max(settings.n),
        )
    });
    let cache_key = format!("assurance {:?}", [effects.low, effects.high, sizes.high]);
    let [none, chosen] = settings.memoize_comparators(context, &cache_key, &|method| {
        compute_method_assurance(&settings, method, [effects, sizes])
    })?;
    for (result, label, prefix) in [
        (&chosen, settings.method.name(), "chosen"),
        (&none, MethodKind::None.name(), "none"),
    ] {
        let cells = [
            (".assurance", Quantity::probability(result.assurance)),
            (
                ".average.type1",
                result
                    .average_type1
                    .map_or(Quantity::Missing("none"), Quantity::probability),
            ),
        ];
        let column_count = 1 + usize::from(settings.has_control());
        output.add_row(
            &[
                "Under the design prior",
                "Assurance",
                "Average type I error",
            ][..=column_count],
            label,
            prefix,
            &cells[..column_count],
        );
    }
    let ceiling = prior.compute_effect_probability(settings.get_beneficial_effects())?;
    output.add_number(
        "assurance.ceiling",
        "The design prior’s probability of a benefit",
        Quantity::probability(ceiling),
    );
    output.sentence = if settings.method == MethodKind::None {
        "The trial succeeds with a probability of {chosen.assurance:%}"
    } else {
        "The trial succeeds with a probability of {chosen.assurance:%} with borrowing, and {none.assurance:%} without"
    };
    output.headline = vec![
        ("Assurance", "{chosen.assurance:%}"),
        ("Its ceiling", "{assurance.ceiling:%}"),
    ];
    output.headline.extend(
        settings
            .has_control()
            .then_some(("Average type I error", "{chosen.average.type1:%}")),
    );
    let valid_probability = prior.compute_valid_probability()?;
    output.add_readout(
        "impossible.probability",
        Quantity::probability(1.0 - valid_probability),
    );
    output.warnings.extend((valid_probability < WARNING_VALID_PROBABILITY).then_some(Warning {
        id: "impossible-rates",
        title: "Most of the design prior is on impossible rates",
        evidence: "{impossible.probability:%} of it gives a response rate outside 0 to 1, and is left out. Reduce the true effect or its SD.",
        panel: "assurance",
        action_label: "",
    }));

    let mut power_plot = Plot::new(
        settings.create_axis(context, effects, settings.get_true_effect_title()),
        Axis::percent("Power"),
    );
    let mut size_plot = Plot::new(
        Axis::new(sizes, settings.get_size_title()),
        Axis::percent("Assurance"),
    );
    draw_design_prior(&mut power_plot, &settings, &prior);
    size_plot.add_horizontal_line(GUIDE, ceiling, "ceiling");
    for (style, result, side) in settings.list_compared_results(&none, &chosen) {
        let label_x = sizes.at(if side == Side::Below { 0.55 } else { 0.4 });
        power_plot.add_line(style, result.power_curve.clone());
        size_plot.add_labelled_line(
            style,
            result.size_curve.clone(),
            style.name,
            (label_x, interpolate_height(&result.size_curve, label_x)),
            side,
        );
        size_plot.add_dot(style, (settings.n, result.assurance));
    }
    output.plots = vec![
        Plot {
            column: Some(1.15),
            ..power_plot
        },
        Plot {
            column: Some(1.0),
            ..size_plot
        },
    ];
    Ok(output)
}
