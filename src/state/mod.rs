//! Application state that persists between renders. Each field of [`AppState`] has one owner, and
//! `AppState`'s own methods are the user's actions, which involve several of them.

mod controls;
mod editor;
mod edits;
mod figure;
mod history;
mod import_evaluation;
mod importer;
mod lesson_export;
mod lessons;
mod messages;
mod navigation;
mod player;
mod rows;
mod short_link;
mod slide;
mod snapshot;
mod thumbnail;

use std::cell::RefCell;
use std::rc::Rc;

pub use controls::Control;
pub use editor::EditorState;
pub use figure::{FigureCache, FigureRenderer, RenderedFigure};
pub use import_evaluation::{
    ColumnPreview, ImportEvaluation, ImportRequest, Interpretation, list_table_screens,
};
pub use importer::{ImportAction, Importer};
pub use lesson_export::{MAX_VARIANT_COUNT, render_handout, write_moodle_quiz};
pub use snapshot::{ScenarioSnapshot, StateSnapshot};
pub use thumbnail::render_thumbnail;

use crate::Result;
use crate::chart::Surface;
use crate::lessons::Step;
use crate::scenario::Scenario;
use crate::screens::{Panel, SCREENS, Screen};

pub struct AppState {
    pub screen: &'static Screen,
    pub scenario: Scenario,
    /// The key of the most recently edited control.
    pub active_control_key: &'static str,
    pub navigation: navigation::Navigation,
    history: history::History,
    pub messages: messages::Messages,
    pub importer: Importer,
    pub table: rows::TableEditor,
    pub player: player::LessonPlayer,
    /// The lesson editor's state, if the editor is open.
    pub editor: Option<EditorState>,
    pub figure: FigureCache,
    slider_stops: RefCell<Vec<(Control, Rc<[f64]>)>>,
}

impl Default for AppState {
    fn default() -> Self {
        Self {
            screen: SCREENS[0],
            scenario: SCREENS[0].open("").0,
            active_control_key: "",
            navigation: Default::default(),
            history: Default::default(),
            messages: Default::default(),
            importer: Default::default(),
            table: Default::default(),
            player: Default::default(),
            editor: None,
            figure: Default::default(),
            slider_stops: Default::default(),
        }
    }
}

impl AppState {
    /// Creates the state for `link`, a URL fragment.
    pub fn from_link(link: &str) -> Self {
        let mut state = Self::default();
        state.open_link(link);
        state.clear_history();
        state
    }

    pub fn panel(&self) -> &'static Panel {
        self.screen.panel(&self.scenario)
    }

    pub fn step(&self) -> Option<&Step> {
        self.player.step()
    }

    pub fn create_renderer(&self) -> FigureRenderer<'_> {
        FigureRenderer {
            screen: self.screen,
            scenario: &self.scenario,
            lesson: self
                .player
                .position
                .as_ref()
                .map(|(lesson, index)| (&**lesson, *index)),
            is_start_page: self.shows_start_page(),
            active_control_key: self.active_control_key,
            cache: &self.figure,
        }
    }

    /// Renders the final result of the current panel.
    pub fn draw(&self, surface: Surface) -> Result<RenderedFigure> {
        self.create_renderer().draw(surface, false)
    }

    /// Clears the cached axes and slider ranges, so that they are refitted to the current values.
    pub fn reset_axes(&mut self) {
        self.figure.reset_axes();
        self.slider_stops.get_mut().clear();
    }
}
