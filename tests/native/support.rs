use borrowing_lab_page::chart::Surface;
use borrowing_lab_page::chart::Theme;
use borrowing_lab_page::chart::scene::Shape;
use borrowing_lab_page::export::{EXPORT_SIZE_IN_EMS, report, tables};
use borrowing_lab_page::panel::{Context, Markup, PanelCache, Quantity};
use borrowing_lab_page::scenario::{Scenario, Value};
use borrowing_lab_page::state::{AppState, Control, ImportAction, RenderedFigure};
use borrowing_lab_page::transfers::ScreenTransfer;

pub use crate::numeric::*;

/// The user's actions that the page may complete in a worker, completed on this thread.
pub trait UserActions {
    fn import(&mut self, text: &str);
    fn confirm_import(&mut self);
    fn set_answer(&mut self, key: &str, answer: &str);
    fn transfer_analysis(&mut self, transfer: &ScreenTransfer);
}

impl UserActions for AppState {
    fn import(&mut self, text: &str) {
        self.apply_import(ImportAction::OpenText(text.into()));
    }

    fn confirm_import(&mut self) {
        self.apply_import(ImportAction::Confirm);
    }

    fn set_answer(&mut self, key: &str, answer: &str) {
        self.apply_import(ImportAction::SetAnswer(key.into(), answer.into()));
    }

    fn transfer_analysis(&mut self, transfer: &ScreenTransfer) {
        match self.compute_transfer(transfer) {
            Ok(result) => self.finish_transfer(result),
            Err(error) => self.messages.report_errors(&[error]),
        }
    }
}

pub fn create_projector_surface() -> Surface {
    Surface::new(
        890.0,
        470.0,
        Theme {
            em: 16.0,
            dark: false,
        },
    )
}

pub fn create_phone_surface() -> Surface {
    Surface::new(
        344.0,
        335.0,
        Theme {
            em: 13.0,
            dark: true,
        },
    )
}

pub fn draw(state: &AppState) -> RenderedFigure {
    state.draw(create_projector_surface()).unwrap()
}

pub fn export_svg(state: &AppState) -> String {
    use borrowing_lab_page::export::picture;
    picture::render_svg(&state.draw_slide().unwrap())
}

pub fn export_csv(state: &AppState) -> String {
    tables::write_csv_export(
        &Context::new(&state.scenario, &PanelCache::default(), EXPORT_SIZE_IN_EMS),
        state.screen,
    )
    .unwrap()
}

pub fn export_report(state: &AppState, link: &str) -> String {
    report::render_html(
        &Context::new(&state.scenario, &PanelCache::default(), EXPORT_SIZE_IN_EMS),
        state.screen,
        link,
        "2027-01-09",
        &state.get_import_notes(),
    )
    .unwrap()
}

/// Opens `link` and asserts that it raises no alert.
#[track_caller]
pub fn open_link(link: &str) -> AppState {
    let state = AppState::from_link(link);
    assert_eq!(state.messages.alert, "", "{link}");
    state
}

#[track_caller]
pub fn get_readout(state: &AppState, name: &str) -> Quantity {
    draw(state)
        .output
        .lookup(&state.scenario, name)
        .unwrap_or_else(|| panic!("no readout {name}"))
}

#[track_caller]
pub fn get_number_at_link(link: &str, name: &str) -> f64 {
    get_readout(&open_link(link), name).number().unwrap()
}

pub fn get_control(state: &AppState, key: &str, row: usize) -> Control {
    Control {
        param: state.scenario.find_param(key).unwrap(),
        row,
    }
}

#[track_caller]
pub fn get_value<T: Value>(scenario: &Scenario, key: &str) -> T {
    T::from_cells(scenario.cells(scenario.find_param(key).unwrap().key))
}

/// Confirms the inferred route of administration if that is the only pending question. A few
/// samples cannot identify the route.
pub fn confirm_route(state: &mut AppState) {
    if state
        .messages
        .alert
        .starts_with("The file does not give the route")
        && state.messages.alert.matches('?').count() == 1
        && state.messages.alert.ends_with('?')
    {
        state.confirm_import();
    }
}

/// Opens `link` and imports `table`, asserting that nothing but the route needs confirmation.
#[track_caller]
pub fn import_table(link: &str, table: &str) -> AppState {
    let mut state = open_link(link);
    state.import(table);
    confirm_route(&mut state);
    assert_eq!(state.messages.alert, "", "{table}");
    state
}

pub fn transfer_to(mut state: AppState, to: &str) -> AppState {
    let transfers = borrowing_lab_page::transfers::list_transfers(state.screen);
    state.transfer_analysis(transfers.iter().find(|transfer| transfer.to == to).unwrap());
    assert_eq!((state.screen.key, state.messages.alert.as_str()), (to, ""));
    state
}

#[track_caller]
pub fn get_number(state: &AppState, name: &str) -> f64 {
    get_readout(state, name).number().unwrap()
}

#[track_caller]
pub fn enter_value(state: &mut AppState, key: &str, row: usize, text: &str) {
    assert!(
        state.enter_text(get_control(state, key, row), text),
        "{}",
        state.messages.alert
    );
}

pub fn get_sentence(state: &AppState) -> String {
    let output = draw(state).output;
    Markup::from_template(output.sentence, &output, &state.scenario).to_plain()
}

pub fn list_warning_ids(state: &AppState) -> Vec<&'static str> {
    draw(state)
        .output
        .warnings
        .iter()
        .map(|warning| warning.id)
        .collect()
}

/// Lists the text labels in `figure` with their pixel positions.
pub fn list_labels(figure: &RenderedFigure) -> Vec<(String, (f64, f64))> {
    let extract_label = |shape: &Shape| {
        if let Shape::Text { text, at, .. } = shape {
            Some((text.clone(), *at))
        } else {
            None
        }
    };
    figure
        .backdrop
        .iter()
        .chain(&figure.scene.shapes)
        .filter_map(extract_label)
        .collect()
}

/// Imports `table` on Clearance, asserts that the prompt contains `label`, then sets the question
/// `key` to `answer` and confirms the import.
#[track_caller]
pub fn import_with_answer(table: &str, label: &str, key: &'static str, answer: &str) -> AppState {
    let mut state = open_link("#/clearance");
    state.import(table);
    assert!(
        state.messages.alert.contains(label) && state.importer.is_dialog_open,
        "{}",
        state.messages.alert
    );
    state.set_answer(key, answer);
    state.confirm_import();
    assert_eq!(state.messages.alert, "");
    state
}
