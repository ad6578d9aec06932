//! Renders a link's figure as a small picture without text.

use super::AppState;
use crate::chart::scene::Shape;
use crate::chart::{Surface, Theme, paint};

const SIZE: (f64, f64) = (460.0, 230.0);

pub fn render_thumbnail(link: &str, is_dark: bool) -> crate::Result<String> {
    let theme = Theme {
        em: 12.0,
        dark: is_dark,
    };
    let figure = AppState::from_link(link)
        .create_renderer()
        .draw(Surface::new(SIZE.0, SIZE.1, theme), true)?;
    let shapes: Vec<Shape> = figure
        .scene
        .shapes
        .into_iter()
        .filter(|shape| !matches!(shape, Shape::Text { .. }))
        .collect();
    Ok(paint::render_svg(&shapes, SIZE, theme))
}
