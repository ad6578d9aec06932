//! The forest's units, as labelled rows or as a caterpillar plot.

use super::{Forest, ForestRow, POSTERIOR_STYLE, UNPOOLED_STYLE};
use crate::chart::plot::ValueMap;
use crate::chart::style::{GUIDE, TRUTH};
use crate::chart::{Axis, Handle, Mark, MarkStyle, Plot, Side, Span};
use crate::figures::rows::to_array;
use crate::math::argsort;

impl Forest {
    /// Draws the unit at index `row`, with its two intervals at `y` ± `offset`.
    fn draw_row(&self, plot: &mut Plot, row: usize, y: f64, offset: f64, weight: f32) {
        let unit = &self.units[row];
        if let Some(unpooled) = unit.own {
            plot.add_interval(
                MarkStyle {
                    weight: 0.8 * weight,
                    ..UNPOOLED_STYLE
                },
                y + offset,
                to_array(unpooled),
            );
            plot.add(
                MarkStyle {
                    key: UNPOOLED_STYLE.key,
                    ..GUIDE.hairline()
                },
                Mark::Arrow(
                    (unpooled.median, y + offset),
                    (unit.shrunken.median, y - offset),
                ),
            );
            if let Some(key) = self.drag {
                let handle = Handle {
                    row,
                    selects: Some(row),
                    value_map: ValueMap::Multiple(unit.per_unit),
                    ..Handle::new(key, (unpooled.median, y + offset))
                };
                plot.add(UNPOOLED_STYLE, Mark::Handle(handle, false));
            }
        }
        plot.add_interval(
            MarkStyle {
                weight,
                ..POSTERIOR_STYLE
            },
            y - offset,
            to_array(unit.shrunken),
        );
        if let Some(truth) = unit.truth {
            plot.add_dot(
                MarkStyle {
                    weight: 0.6,
                    ..TRUTH
                },
                (truth, y + offset),
            );
        }
    }

    pub(super) fn plot_named_rows(
        &self,
        x: Span,
        row_height: f64,
        highlighted_row: Option<usize>,
    ) -> Plot {
        let mut plot = Plot::new(
            Axis::without_ticks(x),
            Axis::rows(self.units.iter().map(|unit| unit.name.clone()).collect()),
        );
        if let Some(row) = highlighted_row.filter(|_| self.units.len() > 1) {
            plot.add_rectangle(
                GUIDE,
                (x.low, 0.48 - row as f64),
                (x.high, -0.48 - row as f64),
                0.08,
            );
        }
        for row in 0..self.units.len() {
            self.draw_row(
                &mut plot,
                row,
                -(row as f64),
                (0.6 / row_height).min(if row_height < 1.3 { 0.22 } else { 0.18 }),
                (0.45 * row_height as f32).clamp(0.42, 1.0),
            );
        }
        plot
    }

    /// Plots units that are too many to label: sorted by posterior median, with a line through the
    /// medians and the selected unit highlighted.
    pub(super) fn plot_caterpillar(&self, x: Span) -> Plot {
        let count = self.units.len() as f64;
        let mut plot = Plot::new(
            Axis::without_ticks(x),
            Axis::without_ticks(Span::new(0.0, count - 1.0).padded(0.05)),
        );
        let order = argsort(
            &self
                .units
                .iter()
                .map(|unit| unit.shrunken.median)
                .collect::<Vec<_>>(),
        );
        let weight = if count > 150.0 { 0.0 } else { 0.3 };
        let mut medians = Vec::new();
        for (rank, &row) in order.iter().enumerate() {
            let (ForestRow { own, shrunken, .. }, y) = (&self.units[row], rank as f64);
            plot.add_segment(
                POSTERIOR_STYLE.faint(),
                (shrunken.lower, y),
                (shrunken.upper, y),
            );
            medians.push((shrunken.median, y));
            if let Some(own) = own {
                plot.add_dot(
                    MarkStyle {
                        weight,
                        ..UNPOOLED_STYLE
                    }
                    .with_symbol(GUIDE.symbol),
                    (own.median, y),
                );
            }
        }
        plot.add_line(POSTERIOR_STYLE, medians);
        if let Some((rank, &row)) = order
            .iter()
            .enumerate()
            .find(|(_, row)| Some(**row) == self.selected)
        {
            self.draw_row(&mut plot, row, rank as f64, 0.015 * count, 1.0);
            plot.add_label(
                POSTERIOR_STYLE,
                (self.units[row].shrunken.lower, rank as f64),
                Side::Left,
                &self.units[row].name,
            );
        }
        plot.add_label(
            GUIDE,
            (x.low, count - 1.0),
            Side::Right,
            &format!("All {count}"),
        );
        plot
    }
}
