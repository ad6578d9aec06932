//! The state of an import until the user confirms it.
//!
//! An action updates the request. The request is then evaluated, on the page or in a worker, and the
//! evaluation either replaces the analysis or opens the confirmation dialog.

use super::AppState;
use super::import_evaluation::{Acceptance, ImportEvaluation, ImportRequest, Interpretation};
use crate::import::mixture::is_historical_prior;
use crate::import::saved::is_results_list;
use crate::import::{FILE_TOO_LARGE, MAX_FILE_BYTES, Worksheet};
use crate::panel::page::Page;
use crate::scenario::{InputError, Scenario};
use crate::screens::{SCREENS, Screen};

#[derive(Clone)]
pub enum ImportAction {
    /// A table, a historical prior or a lesson.
    OpenText(String),
    OpenPrior(String),
    OpenWorkbook(Vec<Worksheet>),
    SelectWorksheet(usize),
    /// A column's index, and the label of its role. An unknown label leaves the column unused.
    SetRole(usize, String),
    /// A question's key, and its answer.
    SetAnswer(String, String),
    SetScreen(String),
    /// Accepts the assumptions, which the user has seen.
    Confirm,
}

#[derive(Default)]
pub struct Importer {
    /// The latest request. It is retained even on failure, to be corrected or reimported.
    pub request: ImportRequest,
    pub interpretation: Interpretation,
    pub is_dialog_open: bool,
    /// The request's text has already replaced a scenario.
    is_applied: bool,
    /// A table has been edited manually since it was imported.
    pub(super) has_edited_table: bool,
}

impl Importer {
    fn start_request(&mut self, worksheets: Vec<Worksheet>, screen: Option<&Screen>) {
        let request = ImportRequest {
            worksheets,
            screen_key: screen.map(|screen| screen.key.into()),
            ..ImportRequest::default()
        };
        self.is_applied &= request.text() == self.request.text();
        self.request = request;
    }

    fn update_request(&mut self, action: ImportAction) {
        let create_worksheets = |text| {
            vec![Worksheet {
                name: String::new(),
                text,
            }]
        };
        let request = &mut self.request;
        request.acceptance = Acceptance::Never;
        match action {
            ImportAction::OpenText(text) if !is_historical_prior(&text) => {
                self.start_request(create_worksheets(text), None)
            }
            ImportAction::OpenText(text) | ImportAction::OpenPrior(text) => self.start_request(
                create_worksheets(text),
                SCREENS
                    .into_iter()
                    .find(|screen| screen.import_prior.is_some()),
            ),
            ImportAction::OpenWorkbook(worksheets) => self.start_request(worksheets, None),
            ImportAction::SelectWorksheet(index) => {
                (
                    request.worksheet_index,
                    request.screen_key,
                    request.role_overrides,
                    request.answers,
                ) = (index, None, Vec::new(), Vec::new());
            }
            ImportAction::SetRole(column, label) => request.role_overrides.push((column, label)),
            ImportAction::SetAnswer(key, answer) => request.answers.insert(0, (key, answer)),
            ImportAction::SetScreen(key) => {
                (request.screen_key, request.role_overrides, request.answers) =
                    (Some(key), Vec::new(), Vec::new())
            }
            ImportAction::Confirm => request.acceptance = Acceptance::Confirmed,
        }
    }
}

impl AppState {
    /// Applies `action`, and evaluates the request on this thread.
    pub fn apply_import(&mut self, action: ImportAction) {
        if self.begin_import(action) {
            self.finish_import(self.evaluate_import(&self.importer.request));
        }
    }

    /// Applies `action`, and returns whether the request must now be evaluated.
    pub fn begin_import(&mut self, action: ImportAction) -> bool {
        match &action {
            ImportAction::OpenText(text) if crate::lessons::is_lesson(text) => self.import_lesson(text),
            ImportAction::OpenText(text) if text.len() > MAX_FILE_BYTES => self.messages.report_errors(&[FILE_TOO_LARGE]),
            ImportAction::OpenText(text) if is_results_list(text) => self.messages.report_errors(&[InputError::Other(
                "That file lists a screen’s results, and holds no table to read. Its link brings the screen back.".into(),
            )]),
            _ => {
                self.importer.update_request(action);
                return true;
            }
        }
        false
    }

    /// Displays the result, or else opens the confirmation dialog.
    pub fn finish_import(&mut self, evaluation: ImportEvaluation) {
        let ImportEvaluation {
            interpretation,
            worksheet_index,
            assumptions,
            result,
        } = evaluation;
        let importer = &mut self.importer;
        importer.request.worksheet_index = worksheet_index;
        importer.request.screen_key =
            Some(interpretation.screen_key.clone()).filter(|key| !key.is_empty());
        importer.interpretation = interpretation;
        let is_accepted = match importer.request.acceptance {
            Acceptance::IfCertain => assumptions.is_empty(),
            acceptance => acceptance == Acceptance::Confirmed,
        };
        match result {
            Ok((snapshot, notes)) if is_accepted => {
                let discards_edits = importer.is_applied && importer.has_edited_table;
                let warning = if discards_edits {
                    "This is the table as it was pasted. Undo brings back your edits to it. "
                } else {
                    ""
                };
                (importer.is_applied, importer.has_edited_table) = (true, false);
                let (screen, scenario) = snapshot.restore();
                self.show_imported(screen, &scenario, &[warning, notes.trim()].concat());
                self.history
                    .set_import_baseline(&self.scenario, notes.trim());
            }
            result => {
                importer.is_dialog_open = true;
                // A wrong assumption often explains an error, so both are reported.
                let errors: Vec<InputError> = result
                    .err()
                    .into_iter()
                    .chain(assumptions)
                    .map(InputError::Other)
                    .collect();
                self.messages.report_errors(&errors);
            }
        }
    }

    /// Displays `screen` with imported data, as one undo step.
    fn show_imported(&mut self, screen: &'static Screen, scenario: &Scenario, notice: &str) {
        if screen.key != self.screen.key || self.player.position.is_some() {
            let mut previous = self.get_scenario(screen);
            previous.copy(&self.scenario, &[Page::view.name]);
            self.enter_screen(screen, previous, None);
        }
        self.importer.is_dialog_open = false;
        self.replace_with(scenario, &super::history::NAVIGATION_KEYS, notice);
    }

    /// Returns how the present table was read, for the report. It is empty if the table has changed since.
    pub fn get_import_notes(&self) -> String {
        self.history.get_import_notes(&self.scenario).into()
    }

    /// Opens or closes the confirmation dialog.
    pub fn show_import_dialog(&mut self, is_shown: bool) {
        self.importer.is_dialog_open = is_shown;
        self.messages.dismiss_alert();
    }
}
