//! The speaker view: a second window with the step's notes, its answer, the next step and a clock.
//!
//! The two windows exchange links by `postMessage`, which also works between files on disk. The speaker's
//! window keeps announcing itself, so that the two reconnect after either is reloaded.

use std::cell::RefCell;

use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};

use super::browser::storage::StorageArea;
use super::components::*;
use super::thumbnail::Thumbnail;
use super::{address, browser, presenter, store};
use crate::markdown::SafeHtml;
use crate::panel::Markup;
use crate::panel::page::Mode;
use crate::state::{AppState, RenderedFigure};

const MESSAGE_PREFIX: &str = "borrowing-lab ";
pub const BLANK_MESSAGE: &str = "blank";
pub const UNBLANK_MESSAGE: &str = "unblank";
/// The speaker's window has just loaded, and needs the current link.
const HELLO_MESSAGE: &str = "hello";
const PING_MESSAGE: &str = "ping";
const TICK_MS: f64 = 500.0;
const CLOCK_START_KEY: &str = "borrowing-lab lecture start";

thread_local! {
    static OTHER_WINDOW: RefCell<Option<web_sys::Window>> = RefCell::default();
    /// The link that both windows last agreed on.
    static SHARED_LINK: RefCell<String> = RefCell::default();
}

fn get_current_link() -> String {
    store::read_untracked(|state| state.create_link_in_mode(Mode::Full))
}

pub fn post_message(message: &str) {
    OTHER_WINDOW.with_borrow(|window| {
        window
            .as_ref()
            .inspect(|window| {
                _ = window.post_message(&[MESSAGE_PREFIX, message].concat().into(), "*")
            })
            .is_some()
    });
}

pub fn open_speaker_view() {
    let page_url = browser::window().location().href().unwrap_or_default();
    let url = [
        page_url.split('#').next().unwrap_or_default(),
        &store::read_untracked(|state| state.create_link_in_mode(Mode::Speaker)),
    ]
    .concat();
    match browser::window().open_with_url_and_target_and_features(
        &url,
        "borrowing-lab-speaker",
        "popup,width=1100,height=760",
    ) {
        Ok(Some(_)) => store::update(&|state| state.set_mode(Mode::Present)),
        _ => store::report_error(
            "The browser blocked the speaker view. Allow pop-ups for this page, and try again.",
        ),
    }
}

/// Accepts messages only from this window's opener, or from a window that this one opened.
fn handle_message(event: &web_sys::MessageEvent) -> Option<()> {
    let (text, source, own_window) = (
        event.data().as_string()?,
        JsValue::from(event.source()?),
        browser::window(),
    );
    let message = text.strip_prefix(MESSAGE_PREFIX)?;
    let is_speaker = store::read_untracked(AppState::mode) == Mode::Speaker;
    let (opener, opened) = if is_speaker {
        (&source, own_window.as_ref())
    } else {
        (own_window.as_ref(), &source)
    };
    (js_sys::Reflect::get(opened, &"opener".into()).ok()? == *opener).then_some(())?;
    let is_new_window = OTHER_WINDOW
        .replace(Some(source.unchecked_into()))
        .is_none();
    match message {
        HELLO_MESSAGE | PING_MESSAGE if is_new_window || message == HELLO_MESSAGE => {
            SHARED_LINK.set(get_current_link());
            post_message(&get_current_link());
            post_message(if untrack(presenter::is_screen_blank) {
                BLANK_MESSAGE
            } else {
                UNBLANK_MESSAGE
            });
        }
        BLANK_MESSAGE | UNBLANK_MESSAGE => presenter::set_screen_blank(message == BLANK_MESSAGE),
        link if link.starts_with("#/") => {
            address::navigate(&|state| state.mirror_link(link));
            SHARED_LINK.set(get_current_link());
        }
        _ => {}
    }
    Some(())
}

pub fn connect_windows() {
    browser::add_listener(&browser::window(), "message", |event| {
        _ = handle_message(event.unchecked_ref())
    });
    if store::read_untracked(AppState::mode) == Mode::Speaker {
        OTHER_WINDOW.set(
            browser::window()
                .opener()
                .ok()
                .filter(|opener| !opener.is_null())
                .map(JsCast::unchecked_into),
        );
        SHARED_LINK.set(get_current_link());
        post_message(HELLO_MESSAGE);
    }
    spawn_effect(|| {
        store::get_state_signal().track();
        if OTHER_WINDOW.with_borrow(Option::is_some) {
            let link = get_current_link();
            if SHARED_LINK.replace(link.clone()) != link {
                post_message(&link);
            }
        }
    });
}

fn restart_clock() {
    StorageArea::Tab.set(CLOCK_START_KEY, &js_sys::Date::now().to_string());
}

fn get_elapsed_minutes() -> f64 {
    StorageArea::Tab
        .get(CLOCK_START_KEY)
        .and_then(|start| start.parse().ok())
        .map_or(0.0, |start: f64| (js_sys::Date::now() - start) / 60_000.0)
}

fn format_clock(minutes: f64) -> String {
    format!("{}:{:02}", minutes as u32, (60.0 * minutes.fract()) as u32)
}

#[component]
fn Clock() -> AnyView {
    fn tick(elapsed_minutes: RwSignal<f64>) {
        post_message(PING_MESSAGE);
        if elapsed_minutes.try_set(get_elapsed_minutes()).is_none() {
            browser::set_timeout(TICK_MS, move || tick(elapsed_minutes));
        }
    }
    if StorageArea::Tab.get(CLOCK_START_KEY).is_none() {
        restart_clock();
    }
    let elapsed_minutes = RwSignal::new(0.0);
    tick(elapsed_minutes);
    let plan = store::select(|state| {
        state
            .player
            .position
            .as_ref()
            .map_or([0.0; 2], |(lesson, index)| {
                [index + 1, lesson.steps.len()].map(|count| lesson.sum_minutes(count))
            })
    });
    let status = store::create_memo(Box::new(move || match plan.get() {
        [_, 0.0] => "This lesson has no planned minutes.".into(),
        [due, total] => {
            let delay = elapsed_minutes.get() - due;
            format!(
                "This step should end at {}, of {}.{}",
                format_clock(due),
                format_clock(total),
                if delay >= 1.0 {
                    format!(" You are {} minutes behind.", delay as u32)
                } else {
                    String::new()
                }
            )
        }
    }));
    view! {
        <LiveParagraph class="clock" text=store::create_memo(Box::new(move || format_clock(elapsed_minutes.get()))) />
        <LiveParagraph class="note" text=status />
        <Block class="buttons"><Button text="Restart the clock" on_click=restart_clock /><Button text="Blank the screen" on_click=presenter::toggle_blank_screen /></Block>
    }
    .into_any()
}

fn write_notes(markup: &mut Markup, state: &AppState, figure: &RenderedFigure) {
    let Some(step) = state.step() else { return };
    markup.push_html("<p class=heading>Notes</p>").fill_prose(
        &step.notes,
        &figure.output,
        &state.scenario,
    );
    if let Some(solution) = step.describe_solution(&figure.output) {
        markup
            .push_html("<p class=heading>Correct answer</p><p class=right>")
            .fill_prose(
                &SafeHtml::render_inline(&solution),
                &figure.output,
                &state.scenario,
            )
            .push_html("</p>");
    }
}

#[component]
fn SpeakerPane() -> AnyView {
    let next_step = store::select(|state| {
        let (lesson, index) = state.player.position.as_ref()?;
        let step = lesson.steps.get(index + 1)?;
        let suffix = if matches!(step.role, crate::lessons::Role::Answer) {
            " (the answer)"
        } else {
            ""
        };
        Some((
            format!("Next: {}{suffix}", step.title),
            lesson.link(index + 1) + &lesson.get_link_suffix(),
        ))
    });
    let render_next = |next_step: Option<(String, String)>| {
        collect_views(
            next_step
                .map(|(text, link)| view! { <Paragraph class="heading" text /><Thumbnail link /> }),
        )
    };
    view! {
        <aside class="speaker" aria-label="Speaker’s notes">
            <LiveMarkup class="prose speaker-notes" write=write_notes />
            <Block class="next-step"><MemoView value=next_step render=render_next /></Block>
            <Block><Clock /></Block>
        </aside>
    }
    .into_any()
}

#[component]
pub fn SpeakerView() -> AnyView {
    let is_open = store::select(|state| state.mode() == Mode::Speaker);
    view! { <MemoView value=is_open render=|is_open: bool| collect_views(is_open.then(|| view! { <SpeakerPane /> })) /> }.into_any()
}
