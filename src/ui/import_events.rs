//! Imports a file or a text that is dropped, pasted or chosen anywhere on the page.

use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, DragEvent, Event, File, HtmlTextAreaElement};

use super::tasks::{self, TaskKind};
use super::{address, browser, store};
use crate::import::mixture::is_historical_prior;
use crate::import::{FILE_TOO_LARGE, MAX_FILE_BYTES, Worksheet};
use crate::jobs::{Job, Reply};
use crate::scenario::InputError;
use crate::state::ImportAction;

/// The first bytes of a ZIP archive and of an .xls file, after they are decoded as UTF-8.
const WORKBOOK_SIGNATURES: [&str; 2] = ["PK\u{3}\u{4}", "\u{fffd}\u{fffd}\u{11}"];

/// A longer text is read in a worker.
const MAX_MAIN_THREAD_BYTES: usize = 8000;

pub fn apply_import(action: ImportAction) {
    let needs_evaluation = std::cell::Cell::new(false);
    address::navigate(&|state| needs_evaluation.set(state.begin_import(action.clone())));
    if needs_evaluation.get() {
        let request = store::read_untracked(|state| state.importer.request.clone());
        let may_be_quick = request.count_bytes() <= MAX_MAIN_THREAD_BYTES;
        tasks::run_task(
            TaskKind::Scenario,
            &Job::EvaluateImport(request),
            may_be_quick,
            |reply| {
                if let Reply::Import(evaluation) = reply {
                    address::navigate(&|state| state.finish_import((*evaluation).clone()));
                }
            },
        );
    }
}

fn import_text(text: &str) {
    apply_import(ImportAction::OpenText(text.into()));
}

fn report_error(error: InputError) {
    store::report_error(&error.to_string());
}

fn import_workbook(json: Option<String>) {
    tasks::clear_progress(TaskKind::Scenario);
    let out_of_memory = "That workbook needs more than the limit of 192 MB to open. Copy the table into a new workbook, or save it as CSV.";
    let result: Option<Result<Vec<Worksheet>, String>> =
        json.and_then(|json| serde_json::from_str(&json).ok());
    match result.unwrap_or(Err(out_of_memory.into())) {
        Ok(worksheets) => apply_import(ImportAction::OpenWorkbook(worksheets)),
        Err(message) => report_error(InputError::Other(message)),
    }
}

pub fn import_file(file: File) {
    if file.size() > MAX_FILE_BYTES as f64 {
        return report_error(FILE_TOO_LARGE);
    }
    browser::files::read_text(&file.clone(), move |text| match text {
        Some(text)
            if WORKBOOK_SIGNATURES
                .iter()
                .any(|signature| text.starts_with(signature)) =>
        {
            tasks::set_progress(TaskKind::Scenario, None);
            browser::files::convert_workbook(&file, import_workbook)
        }
        Some(text) if crate::lessons::Submission::has_marker(&text) => {
            super::class_marks::add_submissions(vec![file].into_iter())
        }
        Some(text) => import_text(&text),
        None => report_error(InputError::Other("The file could not be read.".into())),
    });
}

fn handle_paste(event: &Event) -> Option<()> {
    let text =
        browser::get_pasted_text(&event.unchecked_ref::<ClipboardEvent>().clipboard_data()?)?;
    // The length is checked before the text is copied out of JavaScript's memory.
    if text.length() as usize > MAX_FILE_BYTES {
        event.prevent_default();
        report_error(FILE_TOO_LARGE);
        return None;
    }
    if browser::closest(event, ".editor textarea").is_some() {
        return None;
    }
    let area =
        browser::closest(event, "textarea").map(JsCast::unchecked_into::<HtmlTextAreaElement>);
    let is_partial_edit = area.and_then(|area| {
        Some(area.selection_end().ok()?? - area.selection_start().ok()?? < area.text_length())
    }) == Some(true);
    let text = String::from(text);
    // In a field, a single line is that field's value.
    let is_in_field =
        browser::closest(event, "input[type=text]").is_some() && !text.trim().starts_with('{');
    if !is_partial_edit
        && (text.trim().contains(['\n', '\r']) || !is_in_field && is_historical_prior(&text))
    {
        event.prevent_default();
        import_text(&text);
    }
    Some(())
}

pub fn register_listeners() {
    let window = browser::window();
    browser::add_listener(&window, "dragover", |event| event.prevent_default());
    browser::add_listener(&window, "drop", |event| {
        let mut files = browser::files::list_files(
            event
                .unchecked_ref::<DragEvent>()
                .data_transfer()
                .and_then(|data| data.files()),
        );
        if !files.is_empty() {
            event.prevent_default();
        }
        if files.len() > 1 && files.iter().any(|file| file.name().ends_with(".json")) {
            super::class_marks::add_submissions(files.into_iter());
        } else {
            files.drain(..).take(1).for_each(import_file);
        }
    });
    browser::add_listener(&window, "paste", |event| _ = handle_paste(&event));
}
