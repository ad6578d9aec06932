//! Paints a rendered figure: a canvas over SVG axes. The axes are SVG because a second canvas would be
//! copied on every frame.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlCanvasElement};

use crate::chart::scene::Shape;
use crate::chart::transition::SceneTransition;
use crate::chart::{Surface, paint};
use crate::state::{AppState, RenderedFigure};
use crate::ui::browser::canvas;
use crate::ui::{animation, store};

pub const TRANSITION_MS: f64 = 300.0;

/// The keys of a screen and its panel, and the index of a lesson step.
type StepPosition = ((&'static str, &'static str), usize);

thread_local! {
    /// The figure's element, and the number of device pixels in a CSS pixel.
    pub static TARGET: RefCell<Option<(Element, f64)>> = const { RefCell::new(None) };
    static LAST_SURFACE: Cell<Option<Surface>> = const { Cell::new(None) };
    static HAS_CANVAS_AXES: Cell<bool> = const { Cell::new(false) };
    static LAST_STEP: Cell<Option<StepPosition>> = const { Cell::new(None) };
    /// The number of paintings so far. A change cancels any running transition.
    static PAINT_COUNT: Cell<u32> = const { Cell::new(0) };
}

/// Paints `figure`, and stores it for the components that show its readouts.
pub fn paint_figure(figure: RenderedFigure, surface: Surface) {
    let signal = store::get_figure_signal();
    if let Some((container, pixel_ratio)) = TARGET.with_borrow(Clone::clone)
        && let Some((backdrop, canvas)) = container
            .first_element_child()
            .zip(container.last_element_child())
    {
        let has_new_axes = LAST_SURFACE.replace(Some(surface)) != Some(surface)
            || signal.read_untracked().backdrop != figure.backdrop;
        // Laying out new SVG on every frame is slow, so axes that change during a drag go on the canvas.
        let had_canvas_axes = HAS_CANVAS_AXES.get();
        let has_canvas_axes =
            (has_new_axes || had_canvas_axes) && store::read_untracked(AppState::is_dragging);
        HAS_CANVAS_AXES.set(has_canvas_axes);
        let shapes: Cow<[Shape]> = if has_canvas_axes {
            [&figure.backdrop[..], &figure.scene.shapes].concat().into()
        } else {
            figure.scene.shapes[..].into()
        };
        // The canvas is first: setting its font would force an early style recalculation of the new axes.
        paint_with_transition(canvas.unchecked_into(), &shapes, surface, pixel_ratio);
        if has_canvas_axes != had_canvas_axes || has_new_axes && !has_canvas_axes {
            backdrop.set_inner_html(&paint::render_svg(
                if has_canvas_axes {
                    &[]
                } else {
                    &figure.backdrop
                },
                (surface.rect.right, surface.rect.bottom),
                surface.theme,
            ));
        }
    }
    signal.set(figure);
}

/// Paints `shapes`, with an animated transition between lesson steps on the same panel.
fn paint_with_transition(
    canvas: HtmlCanvasElement,
    shapes: &[Shape],
    surface: Surface,
    pixel_ratio: f64,
) {
    let paint_id = PAINT_COUNT.get().wrapping_add(1);
    PAINT_COUNT.set(paint_id);
    let paint_shapes = move |shapes: &[Shape]| {
        canvas::paint_shapes(
            &canvas,
            shapes,
            (surface.rect.right, surface.rect.bottom),
            pixel_ratio,
            surface.theme,
        )
        .is_some()
    };
    let step = store::read_untracked(|state| {
        state
            .player
            .position
            .as_ref()
            .map(|(_, index)| ((state.screen.key, state.panel().key), *index))
    });
    let is_step_change = LAST_STEP
        .replace(step)
        .zip(step)
        .is_some_and(|(previous, current)| previous.0 == current.0 && previous.1 != current.1);
    if !is_step_change || animation::prefers_reduced_motion() {
        paint_shapes(shapes);
        return;
    }
    let transition = SceneTransition::new(
        &store::get_figure_signal().read_untracked().scene.shapes,
        shapes,
    );
    let final_shapes = shapes.to_vec();
    let paint_frame = move |progress: f64| {
        PAINT_COUNT.get() == paint_id
            && if progress < 1.0 {
                paint_shapes(&transition.interpolate_shapes(progress))
            } else {
                paint_shapes(&final_shapes)
            }
    };
    animation::animate(TRANSITION_MS, Box::new(paint_frame));
}
