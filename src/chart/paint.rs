//! Renders shapes to any plotters backend.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Point;
use super::scene::{FONT, Shape};
use super::style::{Dash, PaletteColor, Theme};

/// Backend units per pixel. plotters has integer coordinates only, which makes curves jagged, so it
/// draws at this resolution and the surface scales the result down.
pub const UNITS_PER_PIXEL: f64 = 8.0;

/// plotters divides the size of text in SVG by this.
const SVG_TEXT_SCALE: f64 = 1.24;

fn to_backend_units(length: f64) -> i32 {
    (length * UNITS_PER_PIXEL).round() as i32
}

fn get_dash_pattern(shape: &Shape) -> Dash {
    if let Shape::Stroke { dash, .. } = shape {
        *dash
    } else {
        Dash::Solid
    }
}

/// Groups consecutive shapes by dash pattern, given in backend units. Surfaces apply the pattern
/// natively, because plotters would draw each dash as a separate path.
pub fn split_into_dashes(
    shapes: &[Shape],
    theme: Theme,
) -> impl Iterator<Item = (Vec<f64>, &[Shape])> {
    let pattern = move |run: &[Shape]| {
        get_dash_pattern(&run[0])
            .pattern()
            .iter()
            .map(|length| f64::from(to_backend_units(length * theme.curve_width())))
            .collect()
    };
    shapes
        .chunk_by(|a, b| get_dash_pattern(a) == get_dash_pattern(b))
        .map(move |run| (pattern(run), run))
}

/// Draws `shapes` in backend units. Calls the backend directly, because a drawing area would clamp
/// the coordinates to the canvas's size in pixels.
pub fn paint(backend: &mut impl DrawingBackend, shapes: &[Shape], theme: Theme, text_scale: f64) {
    let to_rgb = |color: PaletteColor| {
        let (red, green, blue) = theme.get_color(color);
        RGBColor(red, green, blue)
    };
    let to_backend_point = |&(x, y): &Point| (to_backend_units(x), to_backend_units(y));
    for shape in shapes {
        // A failure to draw one shape is not recoverable, so it is ignored and the rest are drawn.
        let _ = match shape {
            Shape::Stroke {
                points,
                color,
                width,
                ..
            } => backend.draw_path(
                points.iter().map(to_backend_point),
                &to_rgb(*color).stroke_width(to_backend_units(*width) as u32),
            ),
            Shape::Fill {
                points,
                color,
                opacity,
            } => backend.fill_polygon(
                points.iter().map(to_backend_point),
                &to_rgb(*color).mix(*opacity).filled(),
            ),
            Shape::Disc { at, radius, color } => backend.draw_circle(
                to_backend_point(at),
                to_backend_units(*radius) as u32,
                &to_rgb(*color).filled(),
                true,
            ),
            Shape::Text {
                at,
                text,
                size,
                bold,
                color,
            } => {
                let weight = if *bold {
                    FontStyle::Bold
                } else {
                    FontStyle::Normal
                };
                let font = FontDesc::new(
                    FontFamily::Name(FONT),
                    size * UNITS_PER_PIXEL * text_scale,
                    weight,
                );
                backend.draw_text(
                    text,
                    &font
                        .color(&to_rgb(*color))
                        .pos(Pos::new(HPos::Center, VPos::Center)),
                    to_backend_point(at),
                )
            }
        };
    }
}

/// A self-contained SVG document of `size` pixels.
pub fn render_svg(shapes: &[Shape], size: Point, theme: Theme) -> String {
    let (width, height) = (
        to_backend_units(size.0) as u32,
        to_backend_units(size.1) as u32,
    );
    let mut document = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {width} {height}" stroke-linejoin="round">"#,
        size.0, size.1
    );
    for (pattern, run) in split_into_dashes(shapes, theme) {
        let lengths: Vec<String> = pattern.iter().map(f64::to_string).collect();
        document += &format!(
            r#"<g stroke-dasharray="{}">"#,
            if lengths.is_empty() {
                "none".into()
            } else {
                lengths.join(" ")
            }
        );
        let mut fragment = String::new();
        paint(
            &mut SVGBackend::with_string(&mut fragment, (width, height)),
            run,
            theme,
            SVG_TEXT_SCALE,
        );
        // plotters wraps each run in an `svg` element of its own.
        document += fragment
            .split_once('>')
            .map_or("", |(_, rest)| rest.trim_end().trim_end_matches("</svg>"));
        document += "</g>";
    }
    document + "</svg>\n"
}
