//! The sample size with and without borrowing, at calibrated cut-offs and at the scenario's own.

use super::settings::CutoffChoice;
use super::size_search::SampleSizeSearch;
use super::{MethodKind, Settings};
use crate::Result;
use crate::chart::style::{GUIDE, PLAIN};
use crate::chart::{Axis, Handle, Plot, Point, Side, Span};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "size",
    title: "Sample size",
    caption: "Power against the total size{cutoff.note}. With two arms, the borrowing design keeps their present ratio.{dip}",
    controls: &["method", "w", "effect", "power_goal"],
    compute_output,
};

struct SearchResult<'a> {
    search: SampleSizeSearch<'a>,
    prefix: String,
    curve: Vec<Point>,
    required_size: Option<u32>,
}

/// Searches and reports the chosen method, no borrowing, and with two arms no borrowing in equal arms.
fn report_searches<'a>(
    context: &Context,
    settings: &'a Settings,
    is_calibrated: bool,
    output: &mut PanelOutput,
) -> Result<Vec<SearchResult<'a>>> {
    let ratio = settings.get_allocation_ratio();
    let designs = [
        ("needed", settings.method.name(), settings.method, ratio),
        ("none", "No borrowing", MethodKind::None, ratio),
        ("even", "No borrowing, equal arms", MethodKind::None, [1, 1]),
    ];
    let mut results = Vec::new();
    for (name, label, method, ratio) in designs
        .into_iter()
        .take(2 + usize::from(settings.has_control()))
    {
        let search = SampleSizeSearch::new(context, settings, method, ratio, is_calibrated)?;
        let (curve, prefix) = (
            search.search()?,
            [
                if is_calibrated {
                    "size.calibrated."
                } else {
                    "size."
                },
                name,
            ]
            .concat(),
        );
        let required_size = curve
            .last()
            .filter(|point| point.1 >= settings.power_goal)
            .map(|point| point.0 as u32);
        let values = match required_size {
            Some(n) => {
                let [cutoff, type1, power] = search
                    .compute_operating_point(n)?
                    .map(Quantity::probability);
                [
                    Quantity::from_input(n.into()),
                    Quantity::from_input(search.count_total_patients(n)),
                    power,
                    type1,
                    cutoff,
                ]
            }
            None => std::array::from_fn(|column| {
                Quantity::Missing(if column == 0 {
                    "none: no permitted size reaches it"
                } else {
                    "none"
                })
            }),
        };
        let cells: Vec<_> = ["", ".total", ".power", ".type1", ".certainty"]
            .into_iter()
            .zip(values)
            .collect();
        let title = if is_calibrated {
            "Smallest trial, calibrated"
        } else {
            "Smallest trial at the present cut-off"
        };
        output.add_row(
            &[title, "n", "In all", "Power", "Type I error", "Cut-off"],
            label,
            &prefix,
            &cells,
        );
        results.push(SearchResult {
            search,
            prefix,
            curve,
            required_size,
        });
    }
    Ok(results)
}

/// The smaller trial without borrowing: at the present ratio, or with equal arms.
fn find_comparator<'a>(results: &'a [SearchResult<'a>]) -> &'a SearchResult<'a> {
    let get_total = |result: &SearchResult| {
        result
            .required_size
            .map_or(f64::MAX, |n| result.search.count_total_patients(n))
    };
    results[1..]
        .iter()
        .min_by(|a, b| get_total(a).total_cmp(&get_total(b)))
        .unwrap_or(&results[1])
}

/// Writes the sentence and the headline. `shown` is an alias of the chosen method's row, and `rival` of the
/// smaller trial without borrowing.
fn summarise_searches(settings: &Settings, results: &[SearchResult], output: &mut PanelOutput) {
    let comparator = Some(find_comparator(results))
        .filter(|result| result.required_size.is_some())
        .map(|result| &result.prefix);
    output.add_alias("shown", &results[0].prefix);
    output.add_alias("rival", comparator.unwrap_or(&results[1].prefix));
    output.add_readout(
        "size.limit",
        Quantity::from_input(results[0].search.get_max_size().into()),
    );
    let is_calibrated = settings.cutoff == CutoffChoice::Calibrated;
    output.add_readout(
        "cutoff.note",
        Quantity::from_text(if is_calibrated {
            ", with the cut-off calibrated at each size"
        } else {
            ""
        }),
    );
    output.sentence = match (results[0].required_size, comparator) {
        (None, None) if (settings.effect > settings.threshold) != settings.is_higher_better() => {
            "No size will do: the true effect, {true.effect}, is not past the threshold, {null}"
        }
        (None, None) => {
            "No size up to {size.limit} reaches {power_goal:%} power, because the true effect is too near the threshold"
        }
        (None, Some(_)) => {
            "No size reaches {power_goal:%} power with this method, though {rival.total} {size.unit} do without it"
        }
        (Some(_), Some(_)) if settings.method != MethodKind::None && is_calibrated => {
            "At {calibration.name} of {alpha:%}, the trial needs {shown.total} {size.unit} with borrowing and {rival.total} without"
        }
        (Some(_), _) if settings.method == MethodKind::None && is_calibrated => {
            "At {calibration.name} of {alpha:%}, the trial needs {shown.total} {size.unit}"
        }
        (Some(_), _) if settings.method == MethodKind::None => {
            "{shown.total} {size.unit} in all give {power_goal:%} power, at a type I error of {shown.type1:%}"
        }
        (Some(_), Some(_)) => {
            "{shown.total} {size.unit} at a type I error of {shown.type1:%}; without borrowing, {rival.total} at {rival.type1:%}"
        }
        (Some(_), None) => {
            "{shown.total} {size.unit}, at a type I error of {shown.type1:%}; no size does it without borrowing"
        }
    };
    let has_equal_arms = comparator.is_some_and(|prefix| prefix.ends_with("even"));
    output.headline = vec![
        ("{^size.unit} in all", "{shown.total}"),
        ("Type I error", "{shown.type1:%}"),
        (
            if has_equal_arms {
                "No borrowing, equal arms"
            } else {
                "No borrowing"
            },
            "{rival.total}",
        ),
    ];
}

/// The size up to which a power that falls short again is sought.
fn get_plotted_size(results: &[SearchResult]) -> f64 {
    (1.3 * f64::from(
        results[..2]
            .iter()
            .filter_map(|result| result.required_size)
            .max()
            .unwrap_or(0),
    ))
    .max(10.0)
}

/// Reports the last size above the required one at which the chosen method falls short again.
fn report_sawtooth(
    settings: &Settings,
    results: &[SearchResult],
    output: &mut PanelOutput,
) -> Result<()> {
    let SearchResult {
        search,
        curve,
        required_size,
        ..
    } = &results[0];
    let mut note = String::new();
    if let Some(n) = required_size.filter(|_| search.is_exhaustive()) {
        let curve = search.extend_curve(curve.clone(), get_plotted_size(results) as u32)?;
        if let Some(&(short_size, _)) = curve
            .iter()
            .rfind(|point| point.1 < settings.power_goal && point.0 > n.into())
        {
            output.add_number(
                "size.short",
                "A larger n that falls short at the present cut-off",
                Quantity::from_input(short_size),
            );
            note = format!(
                " It is saw-toothed: {n} treated reach the goal, yet {short_size} fall short again."
            );
        }
    }
    output.add_readout(
        "dip",
        Quantity::from_text(if settings.cutoff == CutoffChoice::Fixed {
            &note
        } else {
            ""
        }),
    );
    Ok(())
}

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = &Settings::from(context.scenario);
    let mut output = settings.create_output();
    let calibrated = report_searches(context, settings, true, &mut output)?;
    let fixed = report_searches(context, settings, false, &mut output)?;
    report_sawtooth(settings, &fixed, &mut output)?;
    let results = if settings.cutoff == CutoffChoice::Calibrated {
        calibrated
    } else {
        fixed
    };
    summarise_searches(settings, &results, &mut output);

    let (chosen, comparator) = (&results[0], find_comparator(&results));
    let max_total = chosen
        .search
        .count_total_patients(chosen.search.get_max_size());
    let totals = [chosen, comparator].map(|result| {
        result
            .required_size
            .map(|n| result.search.count_total_patients(n))
    });
    let plotted_total = totals
        .into_iter()
        .flatten()
        .reduce(f64::max)
        .map_or(max_total, |total| (1.4 * total).max(12.0));
    let x = context.get_or_fit_span("size", &|| Span::new(0.0, plotted_total));
    let mut plot = Plot::new(
        Axis::new(
            x,
            &crate::text::capitalise(&[settings.get_size_unit(), " in all"].concat()),
        ),
        Axis::percent("Power"),
    );
    plot.add_horizontal_line(GUIDE, settings.power_goal, "target");
    let comparator_name = if comparator.prefix.ends_with("even") {
        "No borrowing, equal arms"
    } else {
        "No borrowing"
    };
    let drawn_searches = [
        (settings.method, chosen, settings.method.name(), Side::Above),
        (MethodKind::None, comparator, comparator_name, Side::Below),
    ];
    for (method, result, name, side) in drawn_searches
        .into_iter()
        .take(settings.list_comparators().len())
    {
        let to_total = |(n, power): Point| (result.search.count_total_patients(n as u32), power);
        let max_size = x.high * 1000.0 / result.search.count_total_patients(1000) + 1.0;
        let curve: Vec<Point> = result
            .search
            .extend_curve(result.curve.clone(), max_size as u32)?
            .into_iter()
            .map(to_total)
            .collect();
        let style = method.get_style(settings.method);
        let label_x = x.high * if side == Side::Below { 0.5 } else { 0.33 };
        let anchor = curve
            .iter()
            .copied()
            .rfind(|point| point.0 <= label_x)
            .unwrap_or(curve[0]);
        plot.add_labelled_line(style, curve, name, anchor, side);
        result
            .curve
            .last()
            .filter(|_| result.required_size.is_some())
            .inspect(|&&point| plot.add_dot(style, to_total(point)));
    }
    plot.add_handle(
        PLAIN,
        Handle {
            vertical: true,
            ..Handle::new(Settings::power_goal.name, (x.at(0.04), settings.power_goal))
        },
    );
    output.plots = vec![plot];
    Ok(output)
}
