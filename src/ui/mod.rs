//! The user interface: Leptos components that render any screen. They contain no statistics.

mod address;
mod animation;
mod answers;
mod assignment;
mod browser;
mod cards;
mod class_marks;
mod components;
mod controls;
mod dialogs;
mod downloads;
mod drafts;
mod editor;
mod figure;
mod glossary;
mod header;
mod import_dialog;
mod import_events;
mod keys;
mod lesson;
mod lesson_tools;
mod menu;
mod messages;
mod page;
mod parameter_table;
mod presenter;
mod report;
mod share;
mod sidebar;
mod speaker;
mod stage;
mod start;
mod store;
mod table;
mod tasks;
mod thumbnail;
mod worker;

/// Mounts the page. In a worker, which has no window, it does nothing.
pub fn start() {
    if web_sys::window().is_some() {
        leptos::mount::mount_to_body(page::App);
    }
}
