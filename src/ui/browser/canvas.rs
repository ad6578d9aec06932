//! Paints shapes on a canvas with plotters.

use plotters_canvas::CanvasBackend;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use crate::chart::paint::{UNITS_PER_PIXEL, paint, split_into_dashes};
use crate::chart::scene::Shape;
use crate::chart::{Point, Theme};

/// Clears and repaints `canvas`. `size` is in CSS pixels, and `pixel_ratio` is the number of device
/// pixels per CSS pixel.
pub fn paint_shapes(
    canvas: &HtmlCanvasElement,
    shapes: &[Shape],
    size: Point,
    pixel_ratio: f64,
    theme: Theme,
) -> Option<()> {
    let (width, height) = (
        (size.0 * pixel_ratio).round() as u32,
        (size.1 * pixel_ratio).round() as u32,
    );
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context.reset_transform().ok()?;
    context.clear_rect(0.0, 0.0, width.into(), height.into());
    context
        .scale(pixel_ratio / UNITS_PER_PIXEL, pixel_ratio / UNITS_PER_PIXEL)
        .ok()?;
    context.set_line_join("bevel");
    let mut backend = CanvasBackend::with_canvas_object(canvas.clone())?;
    for (pattern, run) in split_into_dashes(shapes, theme) {
        context
            .set_line_dash(
                &pattern
                    .into_iter()
                    .map(JsValue::from_f64)
                    .collect::<js_sys::Array>(),
            )
            .ok()?;
        paint(&mut backend, run, theme, 1.0);
    }
    Some(())
}

/// Encodes `shapes` as a PNG `data:` URL.
pub fn encode_png(shapes: &[Shape], size: Point, theme: Theme) -> Option<String> {
    let canvas: HtmlCanvasElement = super::document()
        .create_element("canvas")
        .ok()?
        .unchecked_into();
    paint_shapes(&canvas, shapes, size, 1.0, theme)?;
    canvas.to_data_url().ok()
}
