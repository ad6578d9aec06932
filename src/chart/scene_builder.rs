//! Turns one plot's marks into shapes.

use super::labels::{Occupancy, list_anchors};
use super::scene::{Frame, HitTarget, Rect, Scene, Shape, measure_text, truncate_to_width};
use super::style::{Dash, MarkStyle, PaletteColor, Symbol, Theme};
use super::{Mark, Point, TextColumn, clip, symbols};

pub struct SceneBuilder<'a> {
    scene: &'a mut Scene,
    frame: Frame,
    theme: Theme,
    occupancy: Occupancy,
}

impl<'a> SceneBuilder<'a> {
    pub fn new(scene: &'a mut Scene, frame: Frame, theme: Theme) -> Self {
        Self {
            scene,
            frame,
            theme,
            occupancy: Occupancy::new(frame.rect, theme.em),
        }
    }

    /// Draws areas, then lines, then symbols, then labels in the remaining free space.
    pub fn draw(&mut self, marks: &[(MarkStyle, Mark)], is_hidden: &dyn Fn(&MarkStyle) -> bool) {
        let mut visible_segments = vec![Vec::new(); marks.len()];
        for layer in 0..4 {
            for (index, (style, mark)) in marks
                .iter()
                .enumerate()
                .filter(|(_, (style, _))| !is_hidden(style))
            {
                match (layer, mark) {
                    (0, Mark::Area(points, opacity)) => self.draw_area(style, points, *opacity),
                    (1, Mark::Line(points)) => {
                        visible_segments[index] = self.draw_line(style, points)
                    }
                    (1, Mark::Arrow(from, to)) => self.draw_arrow(style, *from, *to),
                    (2, Mark::Dot(at)) => self.draw_dot(style, style.symbol, *at),
                    (0, Mark::Scatter(points)) => self.draw_scatter(style, points),
                    (2, Mark::Block(at, side, text)) => self.draw_block(style, *at, *side, text),
                    (2, Mark::Text(at, text)) => self.draw_text(style, *at, text),
                    (2, Mark::Handle(handle, has_ring)) => {
                        let at = self.frame.to_pixel(handle.at);
                        if *has_ring && (self.frame.rect.contains(at) || !handle.is_minor) {
                            self.draw_dot(
                                &MarkStyle {
                                    weight: if handle.is_minor { 0.5 } else { 1.3 },
                                    ..*style
                                },
                                Symbol::Ring,
                                handle.at,
                            );
                        }
                        self.scene.hit_targets.push(HitTarget {
                            at: self.frame.rect.clamp_point(at),
                            handle: handle.clone(),
                            frame: self.frame,
                        });
                    }
                    (
                        3,
                        Mark::Label {
                            at,
                            side,
                            text,
                            follows,
                            small,
                        },
                    ) if !text.is_empty() => {
                        let near = self.frame.rect.clamp_point(self.frame.to_pixel(*at));
                        // If the line is entirely outside the frame, an edge arrow keeps its label
                        // from appearing to belong to a visible mark.
                        if follows.is_some_and(|line_index| visible_segments[line_index].is_empty())
                            && near != self.frame.to_pixel(*at)
                        {
                            self.draw_dot(style, style.symbol, *at);
                        }
                        let anchors = follows.map(|line_index| {
                            list_anchors(&visible_segments[line_index], near, self.theme.em)
                        });
                        self.draw_label(
                            style,
                            &anchors
                                .filter(|anchors| !anchors.is_empty())
                                .unwrap_or(vec![near]),
                            *side,
                            text,
                            *small,
                        );
                    }
                    _ => {}
                }
            }
        }
    }

    /// Draws each column right-aligned. A text wider than its column gets a smaller font.
    pub fn draw_columns(
        &mut self,
        columns: &[TextColumn],
        size: f64,
        is_hidden: &dyn Fn(&MarkStyle) -> bool,
    ) {
        let mut right = self.frame.rect.right;
        for column in columns {
            right += column.ems * self.theme.em;
            for (style, y, text) in column.cells.iter().filter(|cell| !is_hidden(&cell.0)) {
                let size =
                    size.min((column.ems - 0.6) * self.theme.em / measure_text(text, 1.0, false));
                let at = (
                    right - 0.5 * measure_text(text, size, false),
                    self.frame.to_pixel((0.0, *y)).1,
                );
                self.scene.shapes.push(Shape::Text {
                    at,
                    text: text.clone(),
                    size,
                    bold: false,
                    color: style.color,
                });
            }
        }
    }

    fn draw_text(&mut self, style: &MarkStyle, at: Point, text: &str) {
        let (rect, bold) = (self.frame.rect, style.weight >= 1.0);
        let size = if bold {
            self.theme.em
        } else {
            self.theme.tick_size()
        };
        let size = size.min((rect.right - rect.left) / measure_text(text, 1.0, bold));
        let (at, width) = (
            rect.clamp_point(self.frame.to_pixel(at)),
            measure_text(text, size, bold),
        );
        let at = (
            at.0.min(rect.right - 0.5 * width)
                .max(rect.left + 0.5 * width),
            at.1,
        );
        let bounds = Rect::from_centre(at, width, 1.1 * size);
        if !bold && !style.key.is_empty() {
            // An opaque background keeps small text legible over a line.
            self.draw_fill(bounds.corners(), PaletteColor::Paper);
        }
        self.occupancy.mark_rect(bounds, style.color);
        self.scene.shapes.push(Shape::Text {
            at,
            text: text.into(),
            size,
            bold,
            color: style.color,
        });
    }

    fn to_pixels(&self, points: &[Point]) -> Vec<Point> {
        points
            .iter()
            .map(|&point| self.frame.to_pixel(point))
            .collect()
    }

    fn width(&self, style: &MarkStyle) -> f64 {
        (self.theme.curve_width() * f64::from(style.weight)).max(1.0)
    }

    fn draw_fill(&mut self, points: Vec<Point>, color: PaletteColor) {
        self.scene.shapes.push(Shape::Fill {
            points,
            color,
            opacity: 1.0,
        });
    }

    fn draw_stroke(&mut self, points: Vec<Point>, color: PaletteColor, width: f64, dash: Dash) {
        self.occupancy.mark_line(&points, color);
        self.scene.shapes.push(Shape::Stroke {
            points,
            color,
            width,
            dash,
        });
    }

    fn draw_area(&mut self, style: &MarkStyle, points: &[Point], opacity: f64) {
        let points = clip::clip_polygon(self.to_pixels(points), self.frame.rect);
        if opacity > 0.5 && points.len() > 2 {
            self.occupancy.mark_line(&points, style.color);
        }
        if points.len() > 2 {
            self.scene.shapes.push(Shape::Fill {
                points,
                color: style.color,
                opacity,
            });
        }
    }

    fn draw_line(&mut self, style: &MarkStyle, points: &[Point]) -> Vec<Vec<Point>> {
        let mut visible_segments = Vec::new();
        for segment in clip::clip_line(&self.to_pixels(points), self.frame.rect.expand(0.5)) {
            let last = segment.points.len() - 1;
            for (cut, tip, from) in [(segment.cut[0], 0, 1), (segment.cut[1], last, last - 1)] {
                if cut && style.weight > 0.4 {
                    self.draw_arrowhead(segment.points[from], segment.points[tip], style);
                }
            }
            visible_segments.push(segment.points.clone());
            self.draw_stroke(segment.points, style.color, self.width(style), style.dash);
        }
        visible_segments
    }

    fn draw_arrowhead(&mut self, from: Point, tip: Point, style: &MarkStyle) {
        let size = self.theme.em * (0.25 + 0.35 * f64::from(style.weight.min(1.0)));
        let scale = size / (tip.0 - from.0).hypot(tip.1 - from.1).max(1e-9);
        let (dx, dy) = ((tip.0 - from.0) * scale, (tip.1 - from.1) * scale);
        let (x, y) = (tip.0 - 0.7 * dx, tip.1 - 0.7 * dy);
        self.occupancy
            .mark_rect(Rect::from_centre((x, y), size, size), style.color);
        self.draw_fill(
            vec![
                (x + dx, y + dy),
                (x - 0.5 * dy, y + 0.5 * dx),
                (x + 0.5 * dy, y - 0.5 * dx),
            ],
            style.color,
        );
    }

    /// Draws an arrow whose tip ends before the symbol at `to`.
    fn draw_arrow(&mut self, style: &MarkStyle, from: Point, to: Point) {
        let (from, to) = (self.frame.to_pixel(from), self.frame.to_pixel(to));
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        let point_at = |distance: f64| {
            (
                from.0 + (to.0 - from.0) * distance / length,
                from.1 + (to.1 - from.1) * distance / length,
            )
        };
        if length > self.theme.em && self.frame.rect.contains(from) && self.frame.rect.contains(to)
        {
            let tip = point_at(length - 0.6 * self.theme.em);
            self.draw_stroke(vec![from, tip], style.color, self.width(style), style.dash);
            self.draw_arrowhead(from, tip, style);
        }
    }

    /// Draws a symbol, or an arrow at the frame's edge if `at` is outside the frame.
    fn draw_dot(&mut self, style: &MarkStyle, symbol: Symbol, at: Point) {
        let pixel = self.frame.to_pixel(at);
        let (x, y) = self.frame.rect.clamp_point(pixel);
        if !self.frame.rect.expand(1.0).contains(pixel) {
            let shaft_scale = self.theme.em / (pixel.0 - x).hypot(pixel.1 - y);
            let tail = (
                x + shaft_scale * (x - pixel.0),
                y + shaft_scale * (y - pixel.1),
            );
            self.draw_stroke(
                vec![tail, (x, y)],
                style.color,
                self.width(&style.hairline()),
                Dash::Solid,
            );
            return self.draw_arrowhead(tail, (x, y), style);
        }
        let radius = symbols::get_radius(style, self.theme);
        self.occupancy.mark_rect(
            Rect::from_centre((x, y), 2.6 * radius, 2.0 * radius),
            style.color,
        );
        symbols::draw_symbol(
            &mut self.scene.shapes,
            &style.with_symbol(symbol),
            (x, y),
            self.theme,
        );
    }

    fn draw_scatter(&mut self, style: &MarkStyle, points: &[Point]) {
        let side = 2.0 * symbols::get_radius(style, self.theme);
        for at in self
            .to_pixels(points)
            .into_iter()
            .filter(|&at| self.frame.rect.contains(at))
        {
            // Labels may overlap background points (weight 0), but no larger symbols.
            if style.weight > 0.0 {
                self.occupancy
                    .mark_rect(Rect::from_centre(at, side, side), style.color);
            }
            symbols::draw_symbol(&mut self.scene.shapes, style, at, self.theme);
        }
    }

    fn draw_block(&mut self, style: &MarkStyle, at: Point, ems: f64, text: &str) {
        let ((x, y), side) = (self.frame.to_pixel(at), (ems * self.theme.em).max(2.0));
        if !self.frame.rect.contains((x, y)) {
            return self.draw_dot(style, style.symbol, at);
        }
        let rect = Rect::from_centre(
            (x, y - side / 2.0 - self.theme.curve_width() / 2.0),
            side,
            side,
        );
        self.scene.shapes.push(Shape::Fill {
            points: rect.corners(),
            color: style.color,
            opacity: 0.9,
        });
        self.occupancy.mark_rect(rect, style.color);
        if !text.is_empty() {
            let (at, size) = ((x, rect.top + side / 2.0), self.theme.tick_size());
            self.scene.shapes.push(Shape::Text {
                at,
                text: text.into(),
                size,
                bold: true,
                color: PaletteColor::Paper,
            });
        }
    }

    fn draw_label(
        &mut self,
        style: &MarkStyle,
        anchors: &[Point],
        side: super::Side,
        text: &str,
        is_small: bool,
    ) {
        let size = if is_small {
            self.theme.tick_size()
        } else {
            self.theme.em
        };
        let text = truncate_to_width(
            text,
            size,
            !is_small,
            self.frame.rect.right - self.frame.rect.left - 4.0,
        );
        let extent = (measure_text(&text, size, !is_small), size);
        let Some((at, leader)) = self
            .occupancy
            .place_label(anchors, side, extent, style.color)
        else {
            return self.scene.unplaced_labels.push(text);
        };
        if let Some(anchor) = leader {
            let edge = Rect::from_centre(at, extent.0, extent.1)
                .expand(2.0)
                .clamp_point(anchor);
            self.draw_stroke(vec![edge, anchor], PaletteColor::Faint, 1.0, Dash::Solid);
        }
        self.scene.shapes.push(Shape::Text {
            at,
            text,
            size,
            bold: !is_small,
            color: style.color,
        });
    }
}
