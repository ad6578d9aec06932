//! Lays out a figure as a slide, with its summary sentence as the title.

use crate::chart::Surface;
use crate::chart::scene::{Rect, Shape, measure_text};
use crate::chart::style::PaletteColor;
use crate::chart::{Point, Theme, paint};

pub const SIZE: Point = (1920.0, 1080.0);
pub const THEME: Theme = Theme {
    em: 33.0,
    dark: false,
};
const MARGIN: f64 = 56.0;

/// The part of the slide that the figure fills.
pub const SURFACE: Surface = Surface {
    rect: Rect {
        left: MARGIN,
        top: 170.0,
        right: SIZE.0 - MARGIN,
        bottom: SIZE.1 - 30.0,
    },
    theme: THEME,
};

/// Lays out the shapes of a `figure` that was drawn for [`SURFACE`], under a title and a subtitle.
pub fn lay_out_slide([title, subtitle]: [String; 2], figure: &[Shape]) -> Vec<Shape> {
    let rect = SURFACE.rect;
    let background = vec![(0.0, 0.0), (SIZE.0, 0.0), SIZE, (0.0, SIZE.1)];
    let create_heading = |text: String, y: f64, max_size: f64, bold: bool, color: PaletteColor| {
        let size = max_size.min((rect.right - rect.left) / measure_text(&text, 1.0, bold));
        Shape::Text {
            at: (SIZE.0 / 2.0, y),
            text,
            size,
            bold,
            color,
        }
    };
    let headings = [
        create_heading(title, 66.0, 44.0, true, PaletteColor::Ink),
        create_heading(subtitle, 124.0, 28.0, false, PaletteColor::Grey),
    ];
    [
        &[Shape::Fill {
            points: background,
            color: PaletteColor::Paper,
            opacity: 1.0,
        }],
        &headings[..],
        figure,
    ]
    .concat()
}

pub fn render_svg(shapes: &[Shape]) -> String {
    paint::render_svg(shapes, SIZE, THEME)
}
