//! Converts a mark style's symbol to shapes.

use super::Point;
use super::scene::Shape;
use super::style::{Dash, MarkStyle, PaletteColor, Symbol, Theme};

pub fn get_radius(style: &MarkStyle, theme: Theme) -> f64 {
    theme.em * (0.14 + 0.18 * f64::from(style.weight))
}

pub fn draw_symbol(shapes: &mut Vec<Shape>, style: &MarkStyle, at: Point, theme: Theme) {
    let (radius, color) = (get_radius(style, theme), style.color);
    let corners = |offsets: &[Point]| {
        offsets
            .iter()
            .map(|(dx, dy)| (at.0 + dx * radius, at.1 + dy * radius))
            .collect()
    };
    let filled = |offsets| Shape::Fill {
        points: corners(offsets),
        color,
        opacity: 1.0,
    };
    shapes.push(match style.symbol {
        Symbol::Disc | Symbol::Ring => Shape::Disc { at, radius, color },
        Symbol::Diamond => filled(&[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)]),
        Symbol::Square => filled(&[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)]),
        Symbol::Triangle => filled(&[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)]),
        Symbol::Cross => Shape::Stroke {
            points: corners(&[
                (-1.0, -1.0),
                (1.0, 1.0),
                (0.0, 0.0),
                (1.0, -1.0),
                (-1.0, 1.0),
            ]),
            color,
            width: 0.7 * theme.curve_width(),
            dash: Dash::Solid,
        },
    });
    if style.symbol == Symbol::Ring {
        shapes.push(Shape::Disc {
            at,
            radius: 0.62 * radius,
            color: PaletteColor::Paper,
        });
    }
}
