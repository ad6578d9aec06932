//! Persists drafts in local storage, each under its own key. A tab never overwrites another tab's
//! changes: it saves its version as a new draft.

use std::cell::RefCell;

use super::browser::storage::StorageArea;
use crate::state::AppState;

const DRAFT_KEY_PREFIX: &str = "borrowing-lab draft ";
/// The session storage keys of this tab's open draft: its key and its latest text.
const OPEN_DRAFT_KEY: &str = "borrowing-lab open draft";
const OPEN_TEXT_KEY: &str = "borrowing-lab open text";

thread_local! {
    /// The open draft's key, and the text that this tab last read or wrote under it.
    static OPEN_DRAFT: RefCell<(String, String)> = RefCell::default();
}

/// Each draft's key and text, the newest first.
pub fn list_drafts() -> Vec<(String, String)> {
    let mut keys = StorageArea::Device.keys();
    keys.retain(|key| key.starts_with(DRAFT_KEY_PREFIX));
    keys.sort();
    keys.into_iter()
        .rev()
        .filter_map(|key| StorageArea::Device.get(&key).map(|text| (key, text)))
        .collect()
}

/// Selects the saved draft `key`, or a new draft if `key` is empty.
pub fn select_draft(key: &str, text: &str) {
    OPEN_DRAFT.set((key.into(), text.into()));
}

/// Saves `text` as the open draft. Returns false if the write to local storage fails.
pub fn save_draft(text: &str) -> bool {
    OPEN_DRAFT.with_borrow_mut(|(key, last_seen_text)| {
        if StorageArea::Device
            .get(key)
            .is_none_or(|stored_text| stored_text != *last_seen_text && stored_text != text)
        {
            *key = format!(
                "{DRAFT_KEY_PREFIX}{} {}",
                js_sys::Date::now() as u64,
                (1e6 * js_sys::Math::random()) as u32
            );
        }
        StorageArea::Tab.set(OPEN_DRAFT_KEY, key);
        StorageArea::Tab.replace(OPEN_TEXT_KEY, text);
        let is_saved = StorageArea::Device.set(key, text);
        if is_saved {
            *last_seen_text = text.into();
        }
        is_saved
    })
}

pub fn close_draft() {
    StorageArea::Tab.take(OPEN_DRAFT_KEY);
    StorageArea::Tab.take(OPEN_TEXT_KEY);
}

/// Reopens the editor after a reload, and preserves the state loaded from the URL.
pub fn resume_draft(state: &mut AppState) {
    let Some(key) = StorageArea::Tab.get(OPEN_DRAFT_KEY) else {
        return;
    };
    let Some(text) = StorageArea::Tab
        .get(OPEN_TEXT_KEY)
        .or_else(|| StorageArea::Device.get(&key))
    else {
        return;
    };
    let link = state.link();
    select_draft(&key, &text);
    state.open_editor(&text);
    state.open_link(&link);
    state.sync_editor_with_step();
}
