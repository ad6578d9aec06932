//! The undo history.

use super::{AppState, Control};
use crate::panel::page::Page;
use crate::scenario::Scenario;

const MAX_UNDO_STEPS: usize = 100;

/// The earlier states of one screen, oldest first.
#[derive(Default)]
pub struct History {
    undo_stack: Vec<Scenario>,
    /// The control being dragged. Its gesture already has an entry in `undo_stack`.
    gesture: Option<Control>,
    /// The scenario as it was imported or transferred, which Reset restores.
    pub import_baseline: Option<Scenario>,
    /// How the baseline's table was read.
    import_notes: String,
}

impl History {
    pub fn set_import_baseline(&mut self, scenario: &Scenario, notes: &str) {
        (self.import_baseline, self.import_notes) = (Some(scenario.clone()), notes.into());
    }

    /// Returns how the table was read, if `scenario` still has the imported table.
    pub fn get_import_notes(&self, scenario: &Scenario) -> &str {
        let has_same_table =
            |baseline: &Scenario| baseline.is_equal_on(scenario, &|param| param.column.is_some());
        if self.import_baseline.as_ref().is_some_and(has_same_table) {
            &self.import_notes
        } else {
            ""
        }
    }

    /// Pushes `previous` onto the undo stack, unless the change continues the current `gesture`.
    pub fn record(&mut self, previous: Scenario, gesture: Option<Control>) {
        if gesture.is_none() || gesture != self.gesture {
            self.undo_stack
                .drain(..(self.undo_stack.len() + 1).saturating_sub(MAX_UNDO_STEPS));
            self.undo_stack.push(previous);
        }
        self.gesture = gesture;
    }
}

/// The keys of the display mode and the panel, which edits and Undo preserve.
pub const NAVIGATION_KEYS: [&str; 2] = [Page::view.name, Page::panel.name];

impl AppState {
    pub fn clear_history(&mut self) {
        self.history.undo_stack.clear();
        self.end_gesture();
    }

    pub fn end_gesture(&mut self) {
        self.history.gesture = None;
    }

    pub fn is_dragging(&self) -> bool {
        self.history.gesture.is_some()
    }

    pub fn can_undo(&self) -> bool {
        let is_edit = |previous: &Scenario| {
            !previous.is_equal_on(&self.scenario, &|param| {
                !NAVIGATION_KEYS.contains(&param.key)
            })
        };
        self.history.undo_stack.iter().rev().any(is_edit)
    }

    /// Returns the link to the state that Undo would restore, outside a lesson.
    pub fn get_undo_link(&self) -> Option<String> {
        self.history
            .undo_stack
            .last()
            .filter(|_| self.player.position.is_none())
            .map(|previous| self.screen.create_link(previous))
    }

    /// Makes a link from [`Self::get_undo_link`] the state that Undo restores.
    pub fn restore_undo_step(&mut self, link: &str) {
        if let Some(query) = link
            .strip_prefix(&["#/", self.screen.key, "?"].concat())
            .filter(|_| self.player.position.is_none())
        {
            self.history.record(self.screen.open(query).0, None);
        }
    }

    pub fn undo(&mut self) {
        self.end_gesture();
        while let Some(mut previous) = self.history.undo_stack.pop() {
            previous.copy(&self.scenario, &NAVIGATION_KEYS);
            if previous != self.scenario {
                self.scenario = previous;
                break;
            }
        }
        self.messages.clear();
        self.table.new_row = None;
        self.clear_feedback();
        self.reset_axes();
    }
}
