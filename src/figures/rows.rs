//! Plots of labelled intervals, one per row.

use crate::chart::style::{PINNED, POSTERIOR, THRESHOLD};
use crate::chart::{Axis, MarkStyle, Plot, Side, Span, TextColumn};
use crate::math::Interval;
use crate::panel::page;
use crate::panel::{Context, PanelOutput};

/// The style of an alternative analysis.
pub const ALTERNATIVE: MarkStyle = PINNED.with_symbol(POSTERIOR.symbol).thin();

pub struct Row {
    pub name: String,
    pub style: MarkStyle,
    pub interval: Interval,
}

impl Row {
    pub fn new(name: &str, style: MarkStyle, interval: Interval) -> Self {
        Self {
            name: name.into(),
            style,
            interval,
        }
    }
}

pub fn to_array(interval: Interval) -> [f64; 3] {
    [interval.lower, interval.median, interval.upper]
}

/// Plots `rows` on the axis `x`.
pub fn plot_rows_on(x: Axis, rows: &[Row]) -> Plot {
    let mut plot = Plot::new(
        x,
        Axis::rows(rows.iter().map(|row| row.name.clone()).collect()),
    );
    for (index, row) in rows.iter().enumerate() {
        plot.add_interval(row.style, -(index as f64), to_array(row.interval));
    }
    plot
}

/// Plots `rows` on the θ axis, with the effect threshold if the screen has one.
pub fn plot_rows(context: &Context, rows: &[Row]) -> Plot {
    let x = context.get_or_fit_span("theta", &|| {
        context.scale.fit_span(
            &rows
                .iter()
                .flat_map(|row| to_array(row.interval))
                .collect::<Vec<_>>(),
            0.15,
        )
    });
    let mut plot = plot_rows_on(context.create_theta_axis(x), rows);
    if let Some(threshold) = context.scenario.get(page::THRESHOLD) {
        plot.add_vertical_line(THRESHOLD, threshold, "threshold");
    }
    plot
}

/// Lists the rows of a sensitivity analysis, and the range of their medians as `sensitivity.lowest`
/// and `.highest`.
pub fn report_sensitivity(context: &Context, output: &mut PanelOutput, rows: &[Row], unit: f64) {
    for (index, row) in rows.iter().enumerate() {
        let cells = [
            (".median", row.interval.median),
            (".lower", row.interval.lower),
            (".upper", row.interval.upper),
        ];
        let cells =
            cells.map(|(suffix, value)| (suffix, context.scale.create_quantity(value, unit)));
        output.add_row(
            &["Under this prior", "Median", "Lower limit", "Upper limit"],
            &row.name,
            &format!("sensitivity.{}", index + 1),
            &cells,
        );
    }
    let medians = || rows.iter().skip(1).map(|row| row.interval.median);
    output.add_readout(
        "sensitivity.lowest",
        context
            .scale
            .create_quantity(medians().fold(f64::INFINITY, f64::min), unit),
    );
    output.add_readout(
        "sensitivity.highest",
        context
            .scale
            .create_quantity(medians().fold(f64::NEG_INFINITY, f64::max), unit),
    );
}

/// Creates a strip with a heading for each text column of `plot`.
pub fn plot_column_headings(plot: &Plot, headings: &[(MarkStyle, &str)]) -> Plot {
    let heading = |(column, &(style, text)): (&TextColumn, &(MarkStyle, &str))| TextColumn {
        ems: column.ems,
        cells: vec![(style, 0.5, text.into())],
    };
    Plot {
        columns: plot.columns.iter().zip(headings).map(heading).collect(),
        ..Plot::strip(Span::new(0.0, 1.0), 1.1)
    }
}

/// Draws a one-line legend, for a figure too dense to label directly.
pub fn draw_legend(strip: &mut Plot, ems: f64, styles: &[MarkStyle]) {
    strip.height = crate::chart::plot::Height::Ems(1.3);
    let widths: Vec<f64> = styles
        .iter()
        .map(|style| 2.2 + crate::chart::scene::measure_text(style.name, 0.86, false))
        .collect();
    let total = widths.iter().sum::<f64>().max(ems);
    let mut x = 0.015;
    for (style, width) in styles.iter().zip(widths) {
        strip.add_dot(*style, (x, 0.5));
        strip.add_label(style.thin(), (x, 0.5), Side::Right, style.name);
        x += width / total;
    }
}
