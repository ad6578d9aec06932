//! Divides a figure's area among its plots, and draws their axes.

use super::plot::{Height, Ticks};
use super::scene::{Frame, Rect, Scene, Shape, measure_text, truncate_to_width};
use super::scene_builder::SceneBuilder;
use super::style::{Dash, MarkStyle, PaletteColor, Theme};
use super::{Plot, Point, ticks};

/// The minimum figure width, in ems, at which plots are laid out side by side.
pub const MIN_WIDE_LAYOUT_EMS: f64 = 33.0;
/// In pixels.
const MIN_TEXT_SIZE: f64 = 8.0;

/// The plots' frames and axes. They are independent of the marks, so a drag does not change them.
#[derive(Clone, Default)]
pub struct Layout {
    frames: Vec<Frame>,
    pub backdrop: Vec<Shape>,
}

/// Lays `plots` out within `rect`.
pub fn arrange(plots: &[Plot], rect: Rect, theme: Theme) -> Layout {
    let mut layout = Layout::default();
    let is_wide = rect.right - rect.left >= MIN_WIDE_LAYOUT_EMS * theme.em;
    let columns: Vec<&[Plot]> = plots
        .chunk_by(|_, next| !is_wide || next.column.is_none())
        .collect();
    let column_weight = |column: &[Plot]| column[0].column.unwrap_or(1.0);
    let unit_width = (rect.right - rect.left)
        / columns
            .iter()
            .map(|column| column_weight(column))
            .sum::<f64>();
    let mut left = rect.left;
    for column in columns {
        let right = left + unit_width * column_weight(column);
        layout.stack_frames(
            column,
            Rect {
                left: if left > rect.left {
                    left + theme.em
                } else {
                    left
                },
                right,
                ..rect
            },
            theme,
        );
        left = right;
    }
    layout
}

/// The font size of row labels, which shrinks with the row pitch down to `MIN_TEXT_SIZE`.
fn compute_row_text_size(plot: &Plot, rect: Rect, theme: Theme) -> f64 {
    let pitch = (rect.bottom - rect.top) / plot.y.span.width();
    let is_rows = matches!(plot.y.ticks, Ticks::Rows(_));
    if is_rows {
        pitch.floor().max(MIN_TEXT_SIZE).min(theme.tick_size())
    } else {
        theme.tick_size()
    }
}

impl Layout {
    /// Builds the scene for the `plots` that were arranged, or for others with the same axes.
    pub fn build_scene(
        &self,
        plots: &[Plot],
        theme: Theme,
        is_hidden: &dyn Fn(&MarkStyle) -> bool,
    ) -> Scene {
        let mut scene = Scene::default();
        for (plot, &frame) in plots.iter().zip(&self.frames) {
            let mut builder = SceneBuilder::new(&mut scene, frame, theme);
            builder.draw(&plot.marks, is_hidden);
            builder.draw_columns(
                &plot.columns,
                compute_row_text_size(plot, frame.rect, theme),
                is_hidden,
            );
        }
        scene
    }

    fn stack_frames(&mut self, plots: &[Plot], rect: Rect, theme: Theme) {
        let line_height = 1.3 * theme.tick_size();
        let top_margin = |plot: &Plot| {
            if plot.y.title.is_empty() {
                0.25 * line_height
            } else {
                1.55 * line_height
            }
        };
        let bottom_margin = |plot: &Plot| match plot.x.ticks {
            Ticks::None => 0.0,
            Ticks::Ratios => 3.5 * line_height,
            _ => {
                if plot.x.title.is_empty() {
                    1.3 * line_height
                } else {
                    2.3 * line_height
                }
            }
        };
        let (mut fixed_height, mut total_weight) = (4.0, 0.0);
        for plot in plots {
            fixed_height += top_margin(plot) + bottom_margin(plot);
            match plot.height {
                Height::Ems(ems) => fixed_height += ems * theme.em,
                Height::Share(weight) => total_weight += weight,
            }
        }
        let height = |plot: &Plot| match plot.height {
            Height::Ems(ems) => ems * theme.em,
            Height::Share(weight) => {
                ((rect.bottom - rect.top - fixed_height) * weight / total_weight).max(theme.em)
            }
        };
        let y_ticks: Vec<_> = plots
            .iter()
            .map(|plot| {
                ticks::create_main_ticks(
                    &plot.y,
                    (height(plot) / line_height / 1.5).clamp(3.0, 7.0) as usize,
                )
            })
            .collect();
        let max_label_width = y_ticks
            .iter()
            .flatten()
            .map(|tick| measure_text(&tick.1, theme.tick_size(), false))
            .fold(0.0, f64::max);
        let margin = max_label_width.min(0.36 * (rect.right - rect.left));
        let left = rect.left + margin + 0.6 * theme.em;
        let text_column_ems =
            |plot: &Plot| plot.columns.iter().map(|column| column.ems).sum::<f64>();
        let right = rect.right - plots.iter().map(text_column_ems).fold(0.6, f64::max) * theme.em;

        let mut top = rect.top;
        for (plot, y_ticks) in plots.iter().zip(y_ticks) {
            top += top_margin(plot);
            let inner = Rect {
                left,
                top,
                right: if plot.overflows { rect.right } else { right }.max(left + 1.0),
                bottom: top + height(plot),
            };
            let mut axes = AxisBuilder {
                shapes: &mut self.backdrop,
                frame: Frame {
                    rect: inner,
                    x: plot.x.span,
                    y: plot.y.span,
                },
                outer: rect,
                theme,
            };
            axes.draw_vertical_axis(plot, &y_ticks, margin);
            axes.draw_horizontal_axis(plot);
            self.frames.push(axes.frame);
            top = inner.bottom + bottom_margin(plot);
        }
    }
}

struct AxisBuilder<'a> {
    shapes: &'a mut Vec<Shape>,
    frame: Frame,
    outer: Rect,
    theme: Theme,
}

impl AxisBuilder<'_> {
    fn draw_rule(&mut self, from: Point, to: Point) {
        self.shapes.push(Shape::Stroke {
            points: vec![from, to],
            color: PaletteColor::Faint,
            width: (self.theme.em / 14.0).max(1.0),
            dash: Dash::Solid,
        });
    }

    /// Draws `text` with the fraction `align` of its width to the left of `x`. Returns the x of its
    /// right edge.
    fn draw_text(
        &mut self,
        text: &str,
        (x, y): Point,
        align: f64,
        max_width: f64,
        color: PaletteColor,
    ) -> f64 {
        self.draw_sized_text(
            text,
            (x, y),
            align,
            max_width,
            (color, self.theme.tick_size()),
        )
    }

    fn draw_sized_text(
        &mut self,
        text: &str,
        (x, y): Point,
        align: f64,
        max_width: f64,
        (color, size): (PaletteColor, f64),
    ) -> f64 {
        let text = truncate_to_width(text, size, false, max_width + 0.01);
        let width = measure_text(&text, size, false);
        let left = (x - align * width)
            .min(self.outer.right - width)
            .max(self.outer.left);
        if !text.is_empty() {
            self.shapes.push(Shape::Text {
                at: (left + width / 2.0, y),
                text,
                size,
                bold: false,
                color,
            });
        }
        left + width
    }

    fn draw_vertical_axis(&mut self, plot: &Plot, ticks: &[(f64, String)], margin: f64) {
        let (rect, em) = (self.frame.rect, self.theme.em);
        let is_rows = matches!(plot.y.ticks, Ticks::Rows(_));
        let (mut previous_y, size) = (f64::INFINITY, compute_row_text_size(plot, rect, self.theme));
        for (value, text) in ticks {
            let y = self.frame.to_pixel((0.0, *value)).1;
            if (y - previous_y).abs() >= 0.9 * size {
                self.draw_sized_text(
                    text,
                    (rect.left - 0.5 * em, y),
                    1.0,
                    margin,
                    (
                        if is_rows {
                            PaletteColor::Ink
                        } else {
                            PaletteColor::Grey
                        },
                        size,
                    ),
                );
                previous_y = y;
            }
            if !is_rows {
                self.draw_rule((rect.left - 0.25 * em, y), (rect.left, y));
            }
        }
        if !is_rows && !ticks.is_empty() {
            self.draw_rule((rect.left, rect.top), (rect.left, rect.bottom));
        }
        let title_position = (self.outer.left, rect.top - 1.05 * self.theme.tick_size());
        self.draw_text(
            &plot.y.title,
            title_position,
            0.0,
            self.outer.right - self.outer.left,
            PaletteColor::Ink,
        );
    }

    fn draw_horizontal_axis(&mut self, plot: &Plot) {
        if plot.x.ticks == Ticks::None {
            return;
        }
        let (rect, size) = (self.frame.rect, self.theme.tick_size());
        let max_ticks = ((rect.right - rect.left) / size / 3.6).clamp(3.0, 10.0) as usize;
        let max_width = self.outer.right - self.outer.left;
        self.draw_rule((rect.left, rect.bottom), (rect.right, rect.bottom));
        let mut y = rect.bottom + 1.05 * size;
        self.draw_tick_row(
            &ticks::create_main_ticks(&plot.x, max_ticks),
            rect.bottom,
            f64::NEG_INFINITY,
        );
        y += 1.25 * size;
        self.draw_text(
            &plot.x.title,
            (rect.right, y),
            1.0,
            max_width,
            PaletteColor::Ink,
        );
        if plot.x.ticks == Ticks::Ratios {
            let ratio_axis_y = y + 0.7 * size;
            let mut title_words = plot
                .x
                .title
                .split(|character: char| !character.is_alphabetic());
            let is_log_ratio = title_words.any(|word| word.eq_ignore_ascii_case("ratio"));
            let title_right = self.draw_text(
                if is_log_ratio { "Ratio" } else { "exp θ" },
                (self.outer.left, ratio_axis_y + 0.9 * size),
                0.0,
                max_width,
                PaletteColor::Ink,
            );
            self.draw_rule((rect.left, ratio_axis_y), (rect.right, ratio_axis_y));
            self.draw_tick_row(
                &ticks::create_ratio_ticks(plot.x.span, max_ticks),
                ratio_axis_y - 0.15 * size,
                title_right,
            );
        }
    }

    /// Draws ticks below `axis_y`. A label that would touch the previous one is omitted.
    fn draw_tick_row(&mut self, ticks: &[(f64, String)], axis_y: f64, mut previous_right: f64) {
        let size = self.theme.tick_size();
        for (value, text) in ticks {
            let (x, width) = (
                self.frame.to_pixel((*value, 0.0)).0,
                measure_text(text, size, false),
            );
            self.draw_rule((x, axis_y), (x, axis_y + 0.35 * size));
            if (x - width / 2.0).min(self.outer.right - width) > previous_right + 0.4 * size {
                previous_right = self.draw_text(
                    text,
                    (x, axis_y + 1.05 * size),
                    0.5,
                    width,
                    PaletteColor::Grey,
                );
            }
        }
    }
}
