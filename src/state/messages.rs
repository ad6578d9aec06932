//! The alert and the notice.

use super::Control;
use crate::scenario::InputError;

const MAX_SHOWN_ERRORS: usize = 6;

#[derive(Default)]
pub struct Messages {
    pub alert: String,
    pub notice: String,
    /// A field and its invalid text. The scenario then does not match the user's input.
    pub(super) rejected_entry: Option<(Control, String)>,
}

impl Messages {
    pub fn dismiss_alert(&mut self) {
        self.alert.clear();
        self.rejected_entry = None;
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Replaces the alert with `errors`, which may be empty.
    pub fn report_errors(&mut self, errors: &[InputError]) {
        let mut sentences: Vec<String> = errors
            .iter()
            .take(MAX_SHOWN_ERRORS)
            .map(InputError::to_string)
            .collect();
        if errors.len() > MAX_SHOWN_ERRORS {
            sentences.push(format!(
                "There are {} more.",
                errors.len() - MAX_SHOWN_ERRORS
            ));
        }
        self.alert = sentences.join(" ");
    }
}
