//! Synchronizes the URL with the application state, and preserves state whose write is still
//! pending or that is too long for a URL.

use std::cell::{Cell, RefCell};

use super::browser::{self, storage::StorageArea};
use super::components::text_field;
use super::store;
use crate::panel::page::Mode;
use crate::scenario::InputError;
use crate::screens::SCREENS;
use crate::state::AppState;

/// Browsers rate-limit writes to the session history.
const MIN_WRITE_INTERVAL_MS: f64 = 410.0;
/// Browsers drop longer URLs. A longer link is stored in the history entry's state, and the URL
/// ends in `OVERSIZED_URL_MARKER`.
const MAX_URL_LENGTH: usize = 500_000;
const OVERSIZED_URL_MARKER: &str = "?too-long-for-an-address";
/// The storage key of the latest link. A reload opens the URL as it was when the reload was
/// requested, even if it has been rewritten since.
const RELOAD_LINK_KEY: &str = "borrowing-lab before a reload";

/// The storage key of the state that Undo would restore, which persists across a reload.
const RELOAD_UNDO_KEY: &str = "borrowing-lab undo before a reload";
const WRITE_RETRY_MS: f64 = 1000.0;

thread_local! {
    static HAS_WRITTEN: Cell<bool> = const { Cell::new(false) };
    /// The time of the next write, if the URL is out of date.
    static WRITE_DEADLINE: Cell<Option<f64>> = const { Cell::new(None) };
    static LAST_WRITE: Cell<f64> = const { Cell::new(f64::NEG_INFINITY) };
    /// Identifies the current history entry. Several entries may have the same URL.
    static ENTRY_ID: RefCell<String> = RefCell::default();
    /// The fragment of that entry's URL. It differs from the browser's while a `hashchange` event is queued.
    static ENTRY_HASH: RefCell<String> = RefCell::default();
    /// The browser rejected a new history entry, so the next write must push it.
    static IS_PUSH_PENDING: Cell<bool> = const { Cell::new(false) };
}

fn create_entry_id() -> String {
    (js_sys::Math::random() * 1e15).round().to_string()
}

/// Returns the storage key of a state that is newer than the current entry's URL.
fn get_newer_state_key() -> String {
    ENTRY_ID.with_borrow(|id| ["borrowing-lab newer than ", id].concat())
}

/// In a lesson's saved HTML file, a link to that lesson may omit its text, so that it fits in a QR code.
fn add_embedded_text(link: String) -> String {
    let embedded_text = || {
        Some(
            browser::get_embedded_link()?
                .split_once("&text=")?
                .1
                .to_string(),
        )
    };
    let lacks_text = link.starts_with("#/lesson/own?") && !link.contains("text=");
    lacks_text
        .then(embedded_text)
        .flatten()
        .map_or(link.clone(), |text| format!("{link}&text={text}"))
}

/// Restores the latest state of the current history entry.
fn open_history_entry(app_state: &mut AppState, reload_link: Option<String>) {
    let (hash, entry_state) = (
        browser::get_hash(),
        browser::get_entry_state().unwrap_or_default(),
    );
    // An entry's state is its id, a space, and the link if that is too long for the URL.
    let (id, stored_link) = entry_state
        .split_once(' ')
        .map(|(id, link)| (id.to_string(), link.to_string()))
        .unzip();
    let is_revisited = id.is_some();
    ENTRY_ID.set(id.unwrap_or_else(create_entry_id));
    ENTRY_HASH.set(hash.clone());
    if !is_revisited {
        ENTRY_ID.with_borrow(|id| {
            browser::write_entry(
                &browser::window().location().href().unwrap_or_default(),
                &[id, " "].concat(),
                false,
            )
        });
    }
    let newer_link = StorageArea::Tab
        .take(&get_newer_state_key())
        .or(reload_link);
    WRITE_DEADLINE.set(None);
    HAS_WRITTEN.set(false);
    IS_PUSH_PENDING.set(false);
    if newer_link.is_some() {
        schedule_write(0.0);
    }
    match (
        newer_link.or(stored_link.filter(|link| !link.is_empty())),
        hash.strip_suffix(OVERSIZED_URL_MARKER),
    ) {
        (Some(link), _) => app_state.open_link(&link),
        (None, None) if hash.len() < 3 => {
            app_state.open_link(&browser::get_embedded_link().unwrap_or_default())
        }
        (None, None) => app_state.open_link(&add_embedded_text(hash.clone())),
        (None, Some(screen)) => {
            app_state.open_link(screen);
            app_state.messages.report_errors(&[InputError::Other(
                "That was too long for an address. Ask for its file, and drop it here.".into(),
            )]);
        }
    }
    if is_revisited && app_state.preview_current_draft() {
        schedule_write(0.0);
    }
}

fn has_changed_since_opening() -> bool {
    HAS_WRITTEN.get() || WRITE_DEADLINE.get().is_some()
}

/// Saves a changed state in session storage, to be restored on a return to this entry. An entry cannot
/// be written once the browser has left it, and a write made during a traversal may be dropped.
fn save_unwritten_state() {
    text_field::commit_typing();
    store::read_untracked(|state| {
        if has_changed_since_opening() {
            StorageArea::Tab.replace(&get_newer_state_key(), &state.link());
        }
    });
}

/// Creates the state at page load, from the URL and this tab's stored inactive screens.
pub fn create_initial_state() -> AppState {
    let mut state = AppState::default();
    open_history_entry(
        &mut state,
        StorageArea::Tab
            .take(RELOAD_LINK_KEY)
            .filter(|_| browser::is_reloaded_tab()),
    );
    state.clear_history();
    if let Some(link) = StorageArea::Tab
        .take(RELOAD_UNDO_KEY)
        .filter(|_| browser::is_reloaded_tab())
    {
        state.restore_undo_step(&link);
    }
    if state.mode() != Mode::Embed {
        SCREENS
            .iter()
            .filter_map(|screen| StorageArea::Tab.get(&["borrowing-lab #/", screen.key].concat()))
            .for_each(|link| state.restore_inactive_screen(&link));
        super::drafts::resume_draft(&mut state);
    }
    state
}

pub fn listen_to_history() {
    let window = browser::window();
    browser::add_listener(&window, "hashchange", |_| {
        save_unwritten_state();
        store::update_without_url(&|state| open_history_entry(state, None));
    });
    browser::add_listener(&window, "pagehide", |_| {
        save_unwritten_state();
        if has_changed_since_opening() {
            StorageArea::Tab.replace(RELOAD_LINK_KEY, &store::read_untracked(AppState::link));
        }
        StorageArea::Tab.replace(
            RELOAD_UNDO_KEY,
            &store::read_untracked(AppState::get_undo_link).unwrap_or_default(),
        );
        for link in store::read_untracked(|state| {
            if state.mode() == Mode::Embed {
                Vec::new()
            } else {
                state.list_visited_links()
            }
        }) {
            StorageArea::Tab.replace(
                &["borrowing-lab ", link.split('?').next().unwrap_or_default()].concat(),
                &link,
            );
        }
    });
    browser::add_listener(&window, "click", |event| {
        if browser::closest(&event, "a[href^='#/']").is_some() {
            flush_write();
        }
    });
}

/// Writes the URL once `delay_ms` have passed without a change, and at least
/// `MIN_WRITE_INTERVAL_MS` after the previous write.
pub fn schedule_write(delay_ms: f64) {
    if WRITE_DEADLINE
        .replace(Some(browser::now() + delay_ms))
        .is_none()
    {
        browser::set_timeout(delay_ms, write_when_due);
    }
}

fn write_when_due() {
    let Some(deadline) = WRITE_DEADLINE.get() else {
        return;
    };
    let remaining_ms = deadline.max(LAST_WRITE.get() + MIN_WRITE_INTERVAL_MS) - browser::now();
    if remaining_ms > 0.0 {
        browser::set_timeout(remaining_ms + 1.0, write_when_due)
    } else {
        flush_write()
    }
}

fn write_entry(link: &str, is_new_entry: bool) {
    WRITE_DEADLINE.set(None);
    HAS_WRITTEN.set(true);
    LAST_WRITE.set(browser::now());
    let (url, entry_state) = match link.split('?').next() {
        Some(path) if link.len() > MAX_URL_LENGTH => ([path, OVERSIZED_URL_MARKER].concat(), link),
        _ => (link.into(), ""),
    };
    let is_new_entry = IS_PUSH_PENDING.take() || is_new_entry;
    let id = if is_new_entry {
        create_entry_id()
    } else {
        ENTRY_ID.with_borrow(String::clone)
    };
    if browser::write_entry(&url, &[&id, " ", entry_state].concat(), is_new_entry) {
        ENTRY_ID.set(id);
        ENTRY_HASH.set(browser::get_hash());
    } else {
        IS_PUSH_PENDING.set(is_new_entry);
        schedule_write(WRITE_RETRY_MS);
    }
}

fn flush_write() {
    // After a traversal, the write would overwrite another entry.
    let is_same_entry = ENTRY_HASH.with_borrow(|hash| *hash == browser::get_hash());
    if WRITE_DEADLINE.get().is_some() && is_same_entry {
        write_entry(&store::read_untracked(AppState::link), false);
    }
}

/// Applies `change`, and pushes a history entry if it changes the screen or the lesson step, or
/// enters or leaves the report.
pub fn navigate(change: &dyn Fn(&mut AppState)) {
    let get_route = |state: &AppState| {
        (
            state.screen.key,
            state
                .player
                .position
                .as_ref()
                .map(|(lesson, step)| (lesson.key, *step)),
            state.mode() == Mode::Report,
            state.shows_start_page(),
        )
    };
    text_field::commit_typing();
    let (previous_route, link) = store::read_untracked(|state| {
        (get_route(state), WRITE_DEADLINE.get().map(|_| state.link()))
    });
    store::update(change);
    // An iframe shares its session history with the parent slide deck.
    if store::read_untracked(|state| {
        get_route(state) != previous_route && state.mode() != Mode::Embed
    }) {
        link.inspect(|link| write_entry(link, false));
        write_entry(&store::read_untracked(AppState::link), true);
    }
}
