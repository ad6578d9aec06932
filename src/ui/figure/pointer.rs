//! Drags the figure's handles with a mouse, a pen or a finger.

use std::cell::RefCell;

use leptos::prelude::ReadUntracked;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, PointerEvent};

use crate::chart::Point;
use crate::chart::scene::HitTarget;
use crate::ui::components::text_field::commit_typing;
use crate::ui::{browser, store};

thread_local! {
    /// The dragged hit target, its offset from the pointer, and the pointer's id.
    static ACTIVE_DRAG: RefCell<Option<(HitTarget, Point, i32)>> = const { RefCell::new(None) };
}

fn read_pointer(event: &Event) -> (Point, bool) {
    let event: &PointerEvent = event.unchecked_ref();
    (
        (event.offset_x().into(), event.offset_y().into()),
        event.pointer_type() == "mouse",
    )
}

fn get_pointer_id(event: &Event) -> i32 {
    event.unchecked_ref::<PointerEvent>().pointer_id()
}

/// Whether a pointer other than that of `event` is dragging a handle.
fn is_second_pointer(event: &Event) -> bool {
    ACTIVE_DRAG.with_borrow(|drag| {
        drag.as_ref()
            .is_some_and(|(_, _, id)| *id != get_pointer_id(event))
    })
}

fn find_hit_target(position: Point, is_mouse: bool) -> Option<HitTarget> {
    store::get_figure_signal()
        .read_untracked()
        .scene
        .find_hit_target(position, is_mouse)
        .cloned()
}

pub fn attach_listeners(container: &Element) {
    let listen = |name: &str, handler: fn(&Element, &Event)| {
        let element = container.clone();
        browser::add_listener(container, name, move |event| handler(&element, &event));
    };
    listen("pointerdown", |container, event| {
        let (position, is_mouse) = read_pointer(event);
        if let Some(hit_target) =
            find_hit_target(position, is_mouse).filter(|_| !is_second_pointer(event))
        {
            let _ = container.set_pointer_capture(get_pointer_id(event));
            event.prevent_default();
            commit_typing();
            store::update(&|state| state.drag_handle(&hit_target.handle, None));
            let offset = (hit_target.at.0 - position.0, hit_target.at.1 - position.1);
            ACTIVE_DRAG.set(Some((hit_target, offset, get_pointer_id(event))));
        }
    });
    listen("pointermove", |container, event| {
        let (position, is_mouse) = read_pointer(event);
        match ACTIVE_DRAG.with_borrow(Clone::clone) {
            Some(_) if is_second_pointer(event) => {}
            Some((hit_target, offset, _)) => {
                store::update_during_drag(hit_target.handle.key, hit_target.handle.row, &|state| {
                    state.drag_handle(
                        &hit_target.handle,
                        Some(hit_target.value_at((position.0 + offset.0, position.1 + offset.1))),
                    )
                })
            }
            None => container.set_class_name(find_hit_target(position, is_mouse).map_or(
                "figure",
                |hit_target| {
                    if hit_target.handle.vertical {
                        "figure up-down"
                    } else {
                        "figure sideways"
                    }
                },
            )),
        }
    });
    listen("lostpointercapture", |_, event| {
        if !is_second_pointer(event) {
            ACTIVE_DRAG.set(None);
            store::end_drag();
        }
    });
    // A touch that starts a drag must not scroll the page; any other touch may.
    listen("touchstart", |_, event| {
        if ACTIVE_DRAG.with_borrow(Option::is_some) {
            event.prevent_default();
        }
    });
}
