//! The lecturer's pen and blank screen.

use leptos::prelude::*;

use super::components::*;
use super::{speaker, store};

thread_local! {
    static IS_PEN_ACTIVE: ArcRwSignal<bool> = ArcRwSignal::new(false);
    static IS_SCREEN_BLANK: ArcRwSignal<bool> = ArcRwSignal::new(false);
}

pub fn toggle_pen() {
    IS_PEN_ACTIVE.with(|is_active| is_active.update(|is_active| *is_active ^= true));
}

pub fn is_screen_blank() -> bool {
    IS_SCREEN_BLANK.with(|is_blank| is_blank.get())
}

pub fn set_screen_blank(is_blank: bool) {
    IS_SCREEN_BLANK.with(|signal| signal.set(is_blank));
}

pub fn toggle_blank_screen() {
    let is_blank = !untrack(is_screen_blank);
    set_screen_blank(is_blank);
    speaker::post_message(if is_blank {
        speaker::BLANK_MESSAGE
    } else {
        speaker::UNBLANK_MESSAGE
    });
}

#[component]
pub fn PenButton() -> AnyView {
    let pressed = store::create_memo(Box::new(|| IS_PEN_ACTIVE.with(|is_active| is_active.get())));
    view! { <Button text="Pen" class="present-only" pressed on_click=toggle_pen /> }.into_any()
}

/// Draws strokes over the figure. They are cleared when the step, the panel or the mode changes.
#[component]
pub fn PenOverlay() -> AnyView {
    let path = RwSignal::new(String::new());
    let position = store::select(|state| {
        (
            state.player.position.as_ref().map(|position| position.1),
            state.screen.key,
            state.panel().key,
            state.mode().key(),
        )
    });
    spawn_effect(move || {
        drop(position.read());
        path.set(String::new());
    });
    let extend_path = move |command: char, event: web_sys::PointerEvent| {
        if event.buttons() == 1 {
            path.write().push_str(&format!(
                "{command}{} {}l0 0",
                event.offset_x(),
                event.offset_y()
            ));
        }
    };
    view! {
        <div class="pen" class:active=|| IS_PEN_ACTIVE.with(|is_active| is_active.get()) aria-hidden="true"
            inner_html=move || format!("<svg><path d=\"{}\"/></svg>", path.read())
            on:pointerdown=move |event| extend_path('M', event) on:pointermove=move |event| extend_path('L', event)></div>
    }
    .into_any()
}

#[component]
pub fn BlankScreen() -> AnyView {
    view! { <div class="blank-screen" hidden=|| !is_screen_blank() on:click=|_| toggle_blank_screen()>"The screen is blank. Press B to show it again."</div> }.into_any()
}
