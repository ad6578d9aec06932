//! The prior, the likelihood and the posterior of two of one subject's parameters.

use super::analysis::{Analysis, analyse, create_span, get_axis_title, to_natural};
use super::response::POPULATION_STYLE;
use super::settings::MODEL_PARAMETERS;
use crate::Result;
use crate::chart::style::{LIKELIHOOD, POSTERIOR, TRUTH};
use crate::chart::{Axis, Mark, MarkStyle, Plot, Point, Side, Span};
use crate::figures::contours::{find_density_threshold, smooth_grid, trace_contours};
use crate::math::{Distribution, mean};
use crate::model::mixed_effects::Estimand;
use crate::model::pathway::{E0, EC50, EMAX, PlaneGrid, SubjectViews};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "joint",
    title: "Joint posterior",
    caption: "The {level:%} regions for subject {selected.name}. The likelihood holds the shared parameters at their medians, while the posterior includes their uncertainty.{joint.note}",
    controls: &["target", "top_exposure", "samples", "pair", "count"],
    compute_output: |context| analyse(context, complete_output),
};

/// The points along each axis of a final figure's grids. A provisional likelihood has half as many.
const GRID_SIZE: usize = 80;
/// The grids extend beyond the frame by this fraction, so that contours close outside it.
const GRID_MARGIN: f64 = 0.06;
/// The axes extend this many SDs of a new subject from its mean.
const AXIS_RADIUS_SDS: f64 = 4.0;
const ELLIPSE_SEGMENT_COUNT: i32 = 72;

/// The mean and the covariance of two parameters among new subjects.
struct PopulationMoments {
    means: [f64; 2],
    sds: [f64; 2],
    correlation: f64,
}

impl PopulationMoments {
    fn new(analysis: &Analysis, pair: [usize; 2]) -> Result<Self> {
        let subjects = analysis
            .create_virtual_population(analysis.study.compute_subject_x(analysis.selected))?
            .draw_new_subjects();
        let average = |select: &dyn Fn([f64; 2]) -> f64| {
            mean(
                &subjects
                    .iter()
                    .map(|subject| select(pair.map(|index| subject[index])))
                    .collect::<Vec<_>>(),
            )
        };
        let means = [0, 1].map(|axis| average(&|point| point[axis]));
        let compute_covariance =
            |a: usize, b: usize| average(&|point| (point[a] - means[a]) * (point[b] - means[b]));
        let sds = [0, 1].map(|axis| compute_covariance(axis, axis).sqrt());
        Ok(Self {
            means,
            sds,
            correlation: (compute_covariance(0, 1) / (sds[0] * sds[1]).max(f64::MIN_POSITIVE))
                .clamp(-1.0, 1.0),
        })
    }

    /// The ellipse at the Mahalanobis distance `radius`.
    fn trace_ellipse(&self, radius: f64) -> Vec<Point> {
        let phase = self.correlation.acos();
        let angles = (0..=ELLIPSE_SEGMENT_COUNT).map(|index| {
            std::f64::consts::TAU * f64::from(index) / f64::from(ELLIPSE_SEGMENT_COUNT)
        });
        angles
            .map(|angle| {
                (
                    self.means[0] + radius * self.sds[0] * angle.cos(),
                    self.means[1] + radius * self.sds[1] * (angle + phase).cos(),
                )
            })
            .collect()
    }
}

/// Fills the closed `rings`, outlines their parts inside the frame, and labels the longest part.
fn draw_region(
    plot: &mut Plot,
    style: MarkStyle,
    rings: Vec<Vec<Point>>,
    opacity: f64,
    side: Side,
) {
    let (x, y) = (plot.x.span, plot.y.span);
    let is_inside = |point: &Point| x.contains(point.0) && y.contains(point.1);
    let mut outlines: Vec<&[Point]> = rings
        .iter()
        .flat_map(|ring| ring.split(|point| !is_inside(point)))
        .filter(|run| run.len() > 1)
        .collect();
    rings
        .iter()
        .for_each(|ring| plot.add(style, Mark::Area(ring.clone(), opacity)));
    let longest_index = (0..outlines.len()).max_by_key(|&index| outlines[index].len());
    if let Some(outline) = longest_index.map(|index| outlines.swap_remove(index)) {
        let score = |point: &Point| match side {
            Side::Left => -x.fraction(point.0) + 0.5 * y.fraction(point.1),
            Side::Right | Side::Above => x.fraction(point.0) + y.fraction(point.1),
            Side::Below => x.fraction(point.0) - y.fraction(point.1),
        };
        let anchor = outline
            .iter()
            .copied()
            .max_by(|a, b| score(a).total_cmp(&score(b)))
            .unwrap_or_default();
        plot.add_labelled_line(style, outline.into(), style.name, anchor, side);
    }
    outlines
        .into_iter()
        .for_each(|outline| plot.add_line(style, outline.into()));
}

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let (selected, chosen_pair) = (analysis.selected, analysis.settings.pair.indices());
    let is_in_model = MODEL_PARAMETERS[chosen_pair[0]].is_in_use(context.scenario);
    let pair = if is_in_model {
        chosen_pair
    } else {
        [EC50, EMAX]
    };
    let population = PopulationMoments::new(analysis, pair)?;
    let mut spans = [Span::new(0.0, 1.0); 2];
    for (axis, parameter) in pair.into_iter().enumerate() {
        let posterior = analysis.get_marginal(Estimand::Subject {
            subject: selected,
            parameter,
        })?;
        spans[axis] =
            context.get_or_fit_span(["first parameter", "second parameter"][axis], &|| {
                let min_radius = if parameter == E0 {
                    0.1 * analysis.settings.emax
                } else {
                    0.6
                };
                let radius = (AXIS_RADIUS_SDS * population.sds[axis]).max(min_radius);
                let centre = population.means[axis];
                Span::from_values(&[
                    centre - radius,
                    centre + radius,
                    posterior.mean() - 3.5 * posterior.sd(),
                    posterior.mean() + 3.5 * posterior.sd(),
                ])
            });
    }
    let [x_axis, y_axis] = [0, 1].map(|axis| {
        Axis::new(
            create_span(pair[axis], spans[axis].low, spans[axis].high),
            get_axis_title(pair[axis]),
        )
    });
    let mut plot = Plot::new(x_axis, y_axis);
    let to_plot = |(x, y): Point| (to_natural(pair[0], x), to_natural(pair[1], y));
    let create_grid = |spans: [Span; 2], size: usize| PlaneGrid {
        parameters: pair,
        axes: spans.map(|span| (span.low, span.width() / (size - 1) as f64)),
        size,
    };
    let trace = |grid: PlaneGrid, values: &[f64], threshold: f64| -> Vec<Vec<Point>> {
        let locate = |(column, row): Point| {
            to_plot((
                grid.axes[0].0 + grid.axes[0].1 * column,
                grid.axes[1].0 + grid.axes[1].1 * row,
            ))
        };
        trace_contours(values, grid.size, threshold)
            .into_iter()
            .map(|ring| ring.into_iter().map(locate).collect())
            .collect()
    };
    // In two dimensions, a normal's region of probability p has the squared radius −2·ln(1 − p).
    let radius = (-2.0 * (-context.level.get()).ln_1p()).sqrt();
    draw_region(
        &mut plot,
        POPULATION_STYLE,
        vec![
            population
                .trace_ellipse(radius)
                .into_iter()
                .map(to_plot)
                .collect(),
        ],
        0.09,
        Side::Left,
    );

    let mut views = SubjectViews::new(&analysis.fit.posterior);
    let grid = create_grid(
        spans.map(|span| span.padded(GRID_MARGIN)),
        if analysis.fit.is_final {
            GRID_SIZE
        } else {
            GRID_SIZE / 2
        },
    );
    let ln_likelihoods = views.tabulate_ln_likelihood(selected, grid)?;
    let maximum = ln_likelihoods.iter().copied().fold(f64::MIN, f64::max);
    // The root deviance is nearly linear across a ridge, so that it interpolates well.
    let depths: Vec<f64> = ln_likelihoods
        .iter()
        .map(|value| -(2.0 * (maximum - value)).min(1e6).sqrt())
        .collect();
    let ridge = trace(grid, &depths, -radius);
    let is_open = ridge
        .iter()
        .flatten()
        .any(|point| !plot.x.span.contains(point.0) || !plot.y.span.contains(point.1));
    draw_region(&mut plot, LIKELIHOOD, ridge, 0.13, Side::Right);

    // The posterior has a grid of its own, since it can be far smaller than the frame.
    let mut posterior_spans = spans;
    for (span, parameter) in posterior_spans.iter_mut().zip(pair) {
        let posterior = analysis.get_marginal(Estimand::Subject {
            subject: selected,
            parameter,
        })?;
        *span = Span::new(
            posterior.quantile(0.001),
            posterior
                .quantile(0.999)
                .max(posterior.quantile(0.001) + 0.01 * span.width()),
        )
        .padded(0.2);
    }
    let grid = create_grid(
        posterior_spans,
        if analysis.fit.is_final {
            GRID_SIZE / 2
        } else {
            GRID_SIZE / 3
        },
    );
    let masses = smooth_grid(&views.tabulate_posterior(selected, grid)?, grid.size);
    let mut rings = trace(
        grid,
        &masses,
        find_density_threshold(&masses, context.level.get()),
    );
    // Monte Carlo noise leaves specks beside the region.
    let max_length = rings.iter().map(Vec::len).max().unwrap_or(0);
    rings.retain(|ring| 4 * ring.len() > max_length);
    draw_region(&mut plot, POSTERIOR, rings, 0.16, Side::Below);

    if let Some(truth) = analysis
        .study
        .truths
        .as_ref()
        .map(|truths| to_plot((truths[selected][pair[0]], truths[selected][pair[1]])))
    {
        plot.add_dot(TRUTH, truth);
        plot.add_label(TRUTH.thin(), truth, Side::Above, "Truth");
    }
    output.plots = vec![plot];
    for (name, index) in [("joint.first", pair[0]), ("joint.second", pair[1])] {
        output.add_readout(
            name,
            Quantity::from_text(["clearance", "EC50", "Emax", "E0"][index]),
        );
    }
    output.add_readout(
        "joint.note",
        Quantity::from_text(if is_in_model {
            ""
        } else {
            " Clearance is in the model only when the exposures are doses."
        }),
    );
    output.sentence = if is_open {
        "This subject’s data leave a ridge, and the population decides where on it the subject lies"
    } else {
        "Given the shared parameters, this subject’s data identify both {joint.first} and {joint.second}"
    };
    Ok(())
}
