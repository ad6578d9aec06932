use super::{MethodKind, Settings, error_rates};
use crate::Result;
use crate::chart::plot::{Height, Ticks};
use crate::chart::style::{GUIDE, PRIOR};
use crate::chart::{Axis, Mark, MarkStyle, Plot, Point, Side, Span};
use crate::math::{Normal, logit};
use crate::model::{Events, Likelihood, Responders};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "outcomes",
    title: "Decision boundary",
    caption: "Every result that the trial could have. {key}; blue shows which are likely at the true effect.",
    controls: &["w", "control", "effect", "n", "n_control"],
    compute_output,
};

const LIKELY_RESULTS: MarkStyle = PRIOR
    .named("Likely results")
    .solid()
    .with_symbol(GUIDE.symbol);

const PROPORTION_LIMITS: (f64, f64) = (-0.05, 1.05);

/// Divides counts by the arms' `sizes`, so that the axes show rates and stay fixed while a sample size is dragged.
fn rescale_to_rates(
    plot: &mut Plot,
    sizes: [Option<f64>; 2],
    rate_spans: [Span; 2],
    is_binomial: bool,
) {
    for ((axis, size), span) in [&mut plot.x, &mut plot.y]
        .into_iter()
        .zip(sizes)
        .zip(rate_spans)
    {
        if size.is_some() {
            axis.span = span;
            if is_binomial && axis.ticks == Ticks::Numbers {
                axis.ticks = Ticks::Percent;
            }
        }
    }
    let [x_size, y_size] = sizes.map(|size| size.unwrap_or(1.0));
    for (_, mark) in &mut plot.marks {
        let points = match mark {
            Mark::Line(points) | Mark::Area(points, _) => &mut points[..],
            Mark::Dot(at) | Mark::Label { at, .. } => std::slice::from_mut(at),
            _ => &mut [],
        };
        points
            .iter_mut()
            .for_each(|point| *point = (point.0 / x_size, point.1 / y_size));
    }
}

/// The sampling distribution of one arm's result.
struct Arm {
    /// The number of patients, or the total exposure. It is `None` for means.
    count_size: Option<f64>,
    truth: f64,
    is_binomial: bool,
    sampling_distribution: Normal,
}

impl Arm {
    fn new(settings: &Settings, n: f64, truth: f64) -> Self {
        let is_binomial = settings.is_binomial();
        let count_size = if settings.is_poisson() {
            Some(n * settings.follow_up)
        } else {
            is_binomial.then_some(n)
        };
        let sampling_distribution = if let Some(size) = count_size {
            Normal::new(
                size * truth,
                (size * truth * if is_binomial { 1.0 - truth } else { 1.0 }).sqrt(),
            )
        } else {
            Normal::new(truth, settings.sigma / n.sqrt())
        };
        Self {
            count_size,
            truth,
            is_binomial,
            sampling_distribution,
        }
    }

    /// Converts a span of rates to one of counts.
    fn to_result_span(&self, span: Span) -> Span {
        let size = self.count_size.unwrap_or(1.0);
        Span::new(size * span.low, size * span.high)
    }

    /// The span of the arm's observed rate or mean.
    fn fit_span(&self, null_value: f64) -> Span {
        let Normal { mean, sd } = self.sampling_distribution;
        if self.is_binomial {
            Span::new(PROPORTION_LIMITS.0, PROPORTION_LIMITS.1)
        } else if let Some(exposure) = self.count_size {
            let high = 1.3 * self.truth.max(null_value) + (4.5 * sd + 2.0) / exposure;
            Span::new(-0.04 * high, high)
        } else {
            Span::from_values(&[
                mean - 4.5 * sd,
                mean + 4.5 * sd,
                null_value - 1.5 * sd,
                null_value + 1.5 * sd,
            ])
        }
    }

    /// Lists up to `max_count` results that span the bulk of the sampling distribution, each with
    /// its probability (or density) relative to the mode's.
    fn list_likely_results(&self, max_count: usize) -> Vec<Point> {
        let Normal { mean, sd } = self.sampling_distribution;
        let Some(size) = self.count_size else {
            return Span::new(-3.2, 3.2)
                .list_even_values(max_count - 1)
                .into_iter()
                .map(|z| (mean + z * sd, (-0.5 * z * z).exp()))
                .collect();
        };
        let (first, last) = (
            (mean - 3.5 * sd - 1.0).max(0.0) as u32,
            (mean + 3.5 * sd + 1.0).min(if self.is_binomial { size } else { f64::MAX }) as u32,
        );
        let ln_probability = |r: u32| {
            let ln_factorial = libm::lgamma(f64::from(r) + 1.0);
            if !self.is_binomial {
                let data = Events::new(r, size);
                return data.ln_at(self.truth.ln()) - data.ln_at(-size.ln()) - ln_factorial;
            }
            let ln_coefficient = -ln_factorial - libm::lgamma(size - f64::from(r) + 1.0);
            let data = Responders::new(r, size as u32);
            ln_coefficient + data.ln_at(logit(self.truth).clamp(-40.0, 40.0)) - data.ln_at(0.0)
        };
        let max_ln_probability = (first..=last).map(ln_probability).fold(f64::MIN, f64::max);
        (first..=last)
            .step_by(((last - first) as usize / max_count) + 1)
            .map(|r| (r.into(), (ln_probability(r) - max_ln_probability).exp()))
            .collect()
    }
}

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = Settings::from(context.scenario);
    let (mut output, methods) = (settings.create_output(), settings.list_comparators());
    error_rates::report_error_rates(context, &settings, &methods, &mut output)?;
    let true_values = settings.get_true_values(settings.control, settings.effect);
    let (treated, noun) = (
        Arm::new(&settings, settings.n, true_values[1]),
        if settings.is_binomial() {
            "Responders"
        } else if settings.is_poisson() {
            "Observed event rate"
        } else if settings.is_time_to_event() {
            "Estimated log hazard ratio"
        } else {
            "Mean"
        },
    );
    let borrowing = Arm::new(
        &settings,
        if settings.has_control() {
            settings.n_control
        } else {
            settings.n
        },
        true_values[0],
    );
    let null = settings.get_true_values(settings.control, settings.threshold);
    let get_span = |name, arm: &Arm, null_value: f64| {
        context.get_or_fit_span(name, &|| arm.fit_span(null_value))
    };
    let x_rates = get_span("result", &borrowing, null[0]);
    let x = borrowing.to_result_span(x_rates);
    let range = match borrowing.count_size {
        Some(_) if settings.is_binomial() => [0.0, 1.0],
        Some(_) => [0.0, x_rates.high],
        None => [x.low, x.high],
    };
    let tables = context.memoize_each(&format!("results {range:?}"), methods.len(), &|index| {
        settings
            .create_design(methods[index])?
            .compute_success_region(range, range)
    })?;

    if !settings.has_control() {
        let mut plot = Plot::new(Axis::new(x, noun), Axis::without_ticks(Span::new(0.0, 1.1)));
        let results = borrowing.list_likely_results(60);
        if borrowing.count_size.is_some() {
            results.iter().for_each(|&(r, probability)| {
                plot.add_rectangle(LIKELY_RESULTS, (r - 0.4, 0.0), (r + 0.4, probability), 0.6)
            });
        } else {
            plot.add_shading(LIKELY_RESULTS, &results, 0.0);
            plot.add_line(LIKELY_RESULTS, results);
        }
        let mut region_plot = Plot::new(
            Axis::without_ticks(x),
            Axis::rows(methods.iter().map(|method| method.name().into()).collect()),
        );
        region_plot.height = Height::Ems(4.0);
        for (row, (method, table)) in methods.iter().zip(tables).enumerate() {
            let (y, style) = (-(row as f64), method.get_style(settings.method));
            region_plot.add_segment(GUIDE.faint(), (x.low, y), (x.high, y));
            let success_intervals = table
                .list_success_intervals()
                .into_iter()
                .filter(|[low, high]| *high > x.low && *low < x.high);
            success_intervals.for_each(|[low, high]| {
                region_plot.add_rectangle(
                    style,
                    (low.max(x.low), y - 0.25),
                    (high.min(x.high), y + 0.25),
                    0.8,
                )
            });
        }
        output.add_readout(
            "key",
            Quantity::from_text("The bars mark those that succeed"),
        );
        output.plots = vec![region_plot, plot];

        output.plots.iter_mut().for_each(|plot| {
            rescale_to_rates(
                plot,
                [borrowing.count_size, None],
                [x_rates; 2],
                settings.is_binomial(),
            )
        });
        return Ok(output);
    }

    let y_rates = get_span("treated", &treated, null[1]);
    let y = treated.to_result_span(y_rates);
    let mut plot = Plot::new(
        Axis::new(x, &[noun, " on control"].concat()),
        Axis::new(y, &[noun, " on treatment"].concat()),
    );
    let is_higher_better = settings.is_higher_better();
    for (method, table) in methods.iter().zip(tables) {
        let half_step = if borrowing.count_size.is_some() && x.width() <= 66.0 + 1e-9 {
            0.5
        } else {
            0.0
        };
        let boundary = table
            .boundary()
            .into_iter()
            .filter(|critical| x.padded(0.1).contains(critical.0));
        let line: Vec<Point> = boundary
            .flat_map(|(at, critical)| {
                [at - half_step, at + half_step].map(|at| {
                    (
                        at.clamp(x.low + 1e-9, x.high - 1e-9),
                        critical.clamp(y.low + 1e-9, y.high - 1e-9),
                    )
                })
            })
            .collect();
        let (style, is_no_borrowing) = (
            method.get_style(settings.method),
            *method == MethodKind::None,
        );
        if *method == settings.method {
            plot.add_shading(style, &line, if is_higher_better { y.high } else { y.low });
        }
        let at = x.at(if is_no_borrowing { 0.25 } else { 0.7 });
        let label_anchor = line
            .iter()
            .copied()
            .find(|point| point.0 >= at)
            .unwrap_or_default();
        plot.add_labelled_line(
            style,
            line,
            style.name,
            label_anchor,
            if is_no_borrowing == is_higher_better {
                Side::Above
            } else {
                Side::Below
            },
        );
    }
    let max_count = if context.is_wide() { 15 } else { 11 };
    for (control, control_weight) in borrowing.list_likely_results(max_count) {
        let likely_results = treated
            .list_likely_results(max_count + 10)
            .into_iter()
            .filter(|result| control_weight * result.1 > 0.03);
        likely_results.for_each(|(result, treated_weight)| {
            plot.add(
                MarkStyle {
                    weight: (1.1 * (control_weight * treated_weight).sqrt()) as f32,
                    ..LIKELY_RESULTS
                },
                Mark::Dot((control, result)),
            )
        });
    }
    output.add_readout(
        "key",
        Quantity::from_text(if is_higher_better {
            "Those above a line succeed"
        } else {
            "Those below a line succeed"
        }),
    );
    rescale_to_rates(
        &mut plot,
        [borrowing.count_size, treated.count_size],
        [x_rates, y_rates],
        settings.is_binomial(),
    );
    output.plots = vec![plot];
    Ok(output)
}
