use super::{Rule, Settings, analyse};
use crate::Result;
use crate::chart::style::{GUIDE, LIKELIHOOD};
use crate::chart::{Axis, Handle, Mark, MarkStyle, Plot, Side, Span};
use crate::figures::hierarchy::FittedHierarchy;
use crate::math::{Distribution, Normal, argsort};
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "curve",
    title: "Curve",
    caption: "Rings are the cohorts’ clearances. Each line joins what a rule expects at their weights and ages. Drag a ring.",
    controls: &["rule", "exponent", "tm50"],
    compute_output: |context| analyse(context, complete_output),
};

const MEASURED: MarkStyle = LIKELIHOOD.named("Measured");
const MAX_LABELLED_COHORTS: usize = 8;

fn complete_output(
    context: &Context,
    settings: &Settings,
    _: &FittedHierarchy,
    output: &mut PanelOutput,
) -> Result<()> {
    let ages = settings.postmenstrual_ages();
    let (order, range) = (argsort(&ages), Span::from_values(&ages));
    let x = context.get_or_fit_span("age", &|| Span::log(ages[order[0]], range.high).padded(0.1));
    let y = context.get_or_fit_span("clearance", &|| {
        let clearances: Vec<f64> = Rule::ALL
            .iter()
            .flat_map(|&rule| settings.compute_references(rule))
            .chain(settings.cl.iter().copied())
            .collect();
        Span::log(
            clearances.iter().copied().fold(f64::INFINITY, f64::min),
            Span::from_values(&clearances).high,
        )
        .padded(0.16)
    });
    let mut plot = Plot::new(
        Axis::new(x, "Postmenstrual age, in years (log scale)"),
        Axis::new(y, "Clearance in L/h (log scale)"),
    );
    for &rule in Rule::ALL {
        let (references, style) = (
            settings.compute_references(rule),
            if rule == settings.rule {
                rule.get_style()
            } else {
                rule.get_style().thin()
            },
        );
        let points: Vec<_> = order
            .iter()
            .map(|&row| (ages[row], references[row]))
            .collect();
        // The rules diverge most at the youngest age, so their labels are anchored there.
        plot.add_dot(
            MarkStyle {
                weight: 0.6,
                ..style
            },
            points[0],
        );
        plot.add_labelled_line(style, points.clone(), style.name, points[0], Side::Left);
    }
    let has_direct_names = ages.len() <= MAX_LABELLED_COHORTS && context.is_wide();
    let legend = (!has_direct_names)
        .then(|| super::legend::create_name_legend(context, settings, &order))
        .flatten();
    for (rank, &row) in order.iter().enumerate() {
        let age = ages[row];
        let (at, interval) = (
            (age, settings.cl[row]),
            Normal::new(settings.cl[row].ln(), settings.se[row]).interval(context.level),
        );
        let limits =
            [interval.lower, interval.upper].map(|limit| (age, limit.exp().max(y.low).min(y.high)));
        plot.add_segment(MEASURED.thin().solid(), limits[0], limits[1]);
        if ages.len() > 60 {
            plot.add_dot(
                MarkStyle {
                    weight: 0.2,
                    ..MEASURED
                },
                at,
            );
        }
        plot.add(
            MEASURED,
            Mark::Handle(
                Handle {
                    row,
                    vertical: true,
                    ..Handle::new(Settings::cl.name, at)
                },
                ages.len() <= 60,
            ),
        );
        if has_direct_names || legend.is_some() {
            plot.add_label(
                MarkStyle {
                    key: MEASURED.key,
                    ..GUIDE
                },
                limits[0],
                Side::Below,
                &if has_direct_names {
                    settings.label[row].to_string()
                } else {
                    (rank + 1).to_string()
                },
            );
        }
    }
    output.plots = [plot].into_iter().chain(legend).collect();
    output.sentence = "The youngest clear the drug at {youngest.times:s} times the rate expected from {rule.words}";
    Ok(())
}
