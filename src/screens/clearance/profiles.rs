use super::analysis::Method;
use super::{Analysis, Settings, analyse};
use crate::Result;
use crate::chart::style::{GUIDE, PLAIN, POSTERIOR, PRIOR, Symbol};
use crate::chart::{Axis, Handle, Mark, MarkStyle, Plot, Point, Side, Span};
use crate::figures::curves::Curves;
use crate::math::{median, sorted_by};
use crate::model::kinetics::{Dose, DoseContext, Individual};
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::screens::Panel;
use crate::screens::population::{MEASUREMENT, UNCERTAINTY};

pub const PANEL: Panel = Panel {
    key: "profiles",
    title: "Profiles",
    caption: "A steeper fall is a faster clearance. {legend} Drag a sample to refit every subject.",
    controls: &["target", "samples", "first_time", "by_weight", "sigma"],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let (
        Analysis {
            study,
            etas,
            mu,
            labels,
            ..
        },
        selected,
    ) = (analysis, analysis.target);
    let likelihood = &*analysis.likelihoods[selected];
    let prior =
        context.memoize_derived("others", &|| analysis.fit_target_without(context, selected))?;
    let eta_context = &Context::new(context.scenario, context.cache, context.size_in_ems)
        .with_scale(Scale::Plain, None);
    let (posterior, interval) = (&*etas[selected], etas[selected].interval(context.level));
    let curves = Curves {
        prior: prior.as_deref(),
        prior_name: "Prior",
        data: likelihood,
        posterior,
        interval,
        data_keys: None,
        threshold: None,
    };
    output.plots = vec![
        plot_concentrations(context, analysis, mu.quantile(0.5), output)?,
        Plot {
            column: Some(1.0),
            ..curves.plot(eta_context)
        },
    ];
    // The plot of η is omitted if both the prior and the posterior are hidden.
    output.plots.truncate(
        if context.is_hidden(POSTERIOR) && context.is_hidden(PRIOR) {
            1
        } else {
            2
        },
    );
    let subject_rows = etas
        .iter()
        .zip(labels)
        .enumerate()
        .map(|(row, (eta, label))| (format!("subject.{}", row + 1), &**label, eta));
    for (name, label, eta) in [("mu".into(), "Mean μ", mu)]
        .into_iter()
        .chain(subject_rows)
    {
        let cells = [(".mean", eta.mean()), (".sd", eta.sd())]
            .map(|(suffix, value)| (suffix, Quantity::with_unit(value, eta.sd())));
        output.add_row(
            &["Log ratio η", "Posterior mean", "SD"],
            label,
            &name,
            &cells,
        );
    }
    let clearance = |eta: f64| Quantity::positive(study.scale(selected).to_natural(eta));
    output.add_readout(
        "selected.name",
        Quantity::Text(study.subjects[selected].name.clone()),
    );
    output.add_readout("selected.shrunken", clearance(interval.median));
    output.sentence = "Subject {selected.name} has no individual estimate, and its posterior is {selected.shrunken:s} L/h";
    if let Some(individual_fit) = likelihood.find_best_fit() {
        output.add_readout("selected.own", clearance(individual_fit.mean));
        output.sentence = if clearance(individual_fit.mean)
            .has_same_text(clearance(interval.median))
        {
            "The individual estimate of subject {selected.name}, {selected.own:s} L/h, is hardly shrunk"
        } else {
            "The individual estimate of subject {selected.name}, {selected.own:s} L/h, is shrunk to {selected.shrunken:s}"
        };
    }
    Ok(())
}

/// With more doses than this, the individual peaks and troughs are too dense to resolve.
const MAX_DRAWN_DOSES: usize = 300;

/// Samples the pointwise median of the concentration–time curves of `individuals`. On a log axis it is truncated at the lower limit,
/// because an out-of-range arrow on every line would clutter the plot.
fn sample_concentration_curve(
    individuals: &[Individual],
    doses: &[Dose],
    x: Span,
    y: Span,
) -> Vec<Point> {
    if let (
        [
            Dose {
                time,
                amount,
                duration: 0.0,
                past: DoseContext::Doses | DoseContext::Washout,
            },
        ],
        [individual @ Individual { ka: None, .. }],
        true,
    ) = (doses, individuals, y.log)
    {
        let (start, rate) = (amount / individual.volume, individual.elimination());
        let elapsed_time = (x.high - time).min((start / y.low).ln().max(0.0) / rate.max(1e-300));
        return vec![
            (*time, start),
            (time + elapsed_time, start * (-rate * elapsed_time).exp()),
        ];
    }
    let mut time_points: Vec<_> = x
        .list_even_values(90)
        .into_iter()
        .map(|time| (time, false))
        .collect();
    for dose in doses.iter().filter(|_| doses.len() <= MAX_DRAWN_DOSES) {
        time_points.extend([
            (dose.time, true),
            (dose.time, false),
            (dose.time + dose.duration, false),
        ]);
        // Absorption or infusion is fast relative to the time axis, so it needs a finer grid.
        let rise_time = individuals[0].ka.map_or(dose.duration / 4.0, f64::recip);
        let steps = [
            0.01, 0.03, 0.06, 0.1, 0.16, 0.25, 0.4, 0.6, 0.85, 1.15, 1.5, 2.0, 2.6, 3.4,
        ];
        time_points.extend(
            steps
                .iter()
                .filter(|_| rise_time > 0.0 && doses.len() <= 30)
                .map(|step| (dose.time + step * rise_time, false)),
        );
    }
    let first = doses
        .iter()
        .fold(f64::INFINITY, |first, dose| first.min(dose.time));
    time_points.retain(|time_point| x.contains(time_point.0) && time_point.0 >= first);
    let troughs_first = sorted_by(&time_points, |time_point| f64::from(!time_point.1));
    let mut time_points = sorted_by(&troughs_first, |time_point| time_point.0);
    time_points.dedup();
    let curves: Vec<Vec<f64>> = individuals
        .iter()
        .map(|individual| individual.concentrations(doses, &time_points))
        .collect();
    let compute_median =
        |index: usize| median(&curves.iter().map(|curve| curve[index]).collect::<Vec<_>>());
    let points = time_points
        .iter()
        .enumerate()
        .map(|(index, time_point)| (time_point.0, compute_median(index)));
    points.filter(|point| point.1 >= y.low).collect()
}

/// Plots the selected subject's concentrations. If all subjects share one dose, the others are
/// drawn in grey behind it.
fn plot_concentrations(
    context: &Context,
    Analysis {
        study,
        target,
        likelihoods,
        likelihood_kinetics: kinetics,
        curves,
        method,
        ..
    }: &Analysis,
    mu: f64,
    output: &mut PanelOutput,
) -> Result<Plot> {
    let (selected, is_shared) = (*target, !context.scenario.has(Settings::given_id));
    let history = &study.subjects[selected].history;
    let (doses, typical) = (
        history.doses(),
        kinetics.individual(history.size(), mu, 0.0),
    );
    // The selected subject is last, so that it is drawn on top.
    let others = (selected + 1..study.subjects.len())
        .chain(0..selected)
        .filter(|_| is_shared);
    let plotted_subjects: Vec<usize> = others.chain([selected]).collect();
    let samples = || {
        plotted_subjects
            .iter()
            .flat_map(|&index| study.subjects[index].history.samples())
    };
    let x = context.get_or_fit_span("time", &|| {
        let start = doses
            .iter()
            .map(|dose| dose.time)
            .chain(samples().map(|sample| sample.time))
            .fold(f64::INFINITY, f64::min);
        let half_life = 2f64.ln() / kinetics.individual(history.size(), 0.0, 0.0).elimination();
        let extents = samples()
            .map(|sample| 1.1 * (sample.time - start))
            .chain(is_shared.then_some(2.0 * half_life));
        let width = Span::from_zero_to_max(&extents.collect::<Vec<_>>()).high;
        Span::new(
            start - if is_shared { 0.0 } else { 0.03 * width },
            start + width / if is_shared { 1.0 } else { 1.1 },
        )
    });
    let y = context.get_or_fit_span("conc", &|| {
        let lines = [typical, curves[selected]].map(|individual| {
            sample_concentration_curve(&[individual], doses, x, Span::new(0.0, 1.0))
        });
        let peak = lines
            .iter()
            .flatten()
            .fold(0.0, |peak: f64, point| peak.max(point.1));
        let (low, high) = samples().fold((peak / 5.0, peak), |(low, high), sample| {
            (
                sample.concentration.min(low),
                sample.concentration.max(high),
            )
        });
        if doses.len() == 1 {
            Span::log(low / 2.0, high * 1.5)
        } else {
            Span::from_zero_to_max(&[1.08 * high])
        }
    });
    let title = if y.log {
        "Concentration in mg/L (log scale)"
    } else {
        "Concentration in mg/L"
    };
    let mut plot = Plot::new(Axis::new(x, "Time in h"), Axis::new(y, title));
    plot.column = Some(if is_shared { 1.15 } else { 1.6 });
    for &index in &plotted_subjects {
        let (subject, is_selected) = (&study.subjects[index], index == selected);
        if !is_selected && plotted_subjects.len() <= 40 {
            let individual_fit = likelihoods[index]
                .find_best_fit()
                .filter(|_| context.is_hidden(POSTERIOR));
            match individual_fit {
                Some(individual_fit) => plot.add_line(
                    MEASUREMENT.faint(),
                    sample_concentration_curve(
                        &[kinetics.fitted(&subject.history, individual_fit.mean)?],
                        doses,
                        x,
                        y,
                    ),
                ),
                None => plot.add_line(
                    POSTERIOR.faint(),
                    sample_concentration_curve(&[curves[index]], doses, x, y),
                ),
            }
        }
        for (sample, &row) in subject.history.samples().iter().zip(&subject.rows) {
            let at = (sample.time, sample.concentration);
            if !is_selected {
                plot.add_dot(
                    MarkStyle {
                        weight: 0.2,
                        ..GUIDE
                    },
                    at,
                );
            } else if sample.is_below {
                plot.add(
                    MEASUREMENT.thin().solid(),
                    Mark::Arrow(at, (at.0, y.at((y.fraction(at.1) - 0.1).max(0.0)))),
                );
            }
            let handle = Handle {
                row,
                selects: Some(index),
                vertical: true,
                ..Handle::new(Settings::conc.name, at)
            };
            plot.add(MEASUREMENT, Mark::Handle(handle, is_selected));
        }
    }
    let dose_markers: Vec<Point> = doses
        .iter()
        .filter(|dose| !is_shared && x.contains(dose.time))
        .take(MAX_DRAWN_DOSES)
        .map(|dose| (dose.time, y.at(0.025)))
        .collect();
    dose_markers.iter().for_each(|&at| {
        plot.add_dot(
            MarkStyle {
                weight: 0.5,
                ..GUIDE
            }
            .with_symbol(Symbol::Triangle),
            at,
        )
    });
    dose_markers.last().inspect(|&&at| {
        plot.add_label(
            MarkStyle {
                weight: 0.5,
                ..PLAIN
            },
            at,
            Side::Above,
            if dose_markers.len() > 1 {
                "Doses"
            } else {
                "Dose"
            },
        )
    });
    // Three multiple-dose curves at full line width would obscure one another.
    let thin_if_multiple_doses = |style: MarkStyle| {
        if doses.len() > 1 {
            MarkStyle {
                weight: 0.6,
                ..style
            }
        } else {
            style
        }
    };
    // The means of correlated parameters can miss the samples, so a joint fit's curve comes from its draws.
    let individuals = match method {
        Method::Joint(fit) => context
            .memoize_derived(&format!("individuals of {selected}"), &|| {
                fit.draw_individuals(selected)
            })?,
        Method::Quadrature(_) => vec![curves[selected]].into(),
    };
    plot.add_curve(
        POSTERIOR,
        sample_concentration_curve(&individuals, doses, x, y),
        "Posterior",
    );
    if let Some(individual_fit) = likelihoods[selected].find_best_fit() {
        plot.add_curve(
            thin_if_multiple_doses(MEASUREMENT),
            sample_concentration_curve(
                &[kinetics.fitted(history, individual_fit.mean)?],
                doses,
                x,
                y,
            ),
            "Individual",
        );
    }
    plot.add_curve(
        thin_if_multiple_doses(UNCERTAINTY),
        sample_concentration_curve(&[typical], doses, x, y),
        "Population",
    );
    let legend = match (
        history.samples().iter().any(|sample| sample.is_below),
        is_shared,
    ) {
        (true, _) => "An arrow marks a sample below the limit of quantification.",
        (_, true) => "Grey is the other subjects.",
        _ if doses
            .iter()
            .any(|dose| matches!(dose.past, DoseContext::SteadyState(_))) =>
        {
            "At steady state, each dose starts from the same trough."
        }
        _ if doses.iter().any(|dose| dose.past == DoseContext::Washout) => {
            "After a washout nothing is left."
        }
        _ if doses.len() < 2 => "",
        _ => "Each dose adds to what is left.",
    };
    output.add_readout("legend", Quantity::from_text(legend));
    Ok(plot)
}
