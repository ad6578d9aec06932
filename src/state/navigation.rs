//! Link parsing and creation, and navigation among screens, panels and steps.

use super::history::History;
use super::{AppState, ScenarioSnapshot};
use std::rc::Rc;

use crate::lessons::{BUILT_IN, Lesson, Role};
use crate::scenario::param::ParamGroup;
use crate::scenario::{InputError, Param, Scenario};
use crate::screens::{Screen, mark_as_derived};
use crate::transfers::ScreenTransfer;

use crate::migrations;
use crate::panel::Context;
use crate::panel::page::{AXIS, Mode, Page};

/// The saved state of a screen that is not displayed.
pub(super) struct InactiveScreen {
    pub screen: &'static Screen,
    pub scenario: Scenario,
    history: History,
}

pub struct Navigation {
    pub(super) inactive_screens: Vec<InactiveScreen>,
    /// The initial scenario in embed mode, which Reset restores.
    pub(super) embedded_start: Option<Scenario>,
    /// Nothing has been opened or changed yet.
    pub is_first_visit: bool,
    /// The link named no screen, so the first screen is shown as the start page.
    is_start_page: bool,
}

impl Default for Navigation {
    fn default() -> Self {
        Self {
            inactive_screens: Vec::new(),
            embedded_start: None,
            is_first_visit: true,
            is_start_page: false,
        }
    }
}

impl Navigation {
    pub(super) fn save_screen(
        &mut self,
        screen: &'static Screen,
        scenario: Scenario,
        history: History,
    ) {
        self.inactive_screens.push(InactiveScreen {
            screen,
            scenario,
            history,
        });
    }

    fn find_screen(&self, screen: &Screen) -> Option<&InactiveScreen> {
        self.inactive_screens
            .iter()
            .find(|inactive| inactive.screen.key == screen.key)
    }

    fn take_screen(&mut self, screen: &Screen) -> Option<InactiveScreen> {
        self.inactive_screens
            .extract_if(.., |inactive| inactive.screen.key == screen.key)
            .next()
    }
}

impl AppState {
    /// Opens `link`, a URL fragment. Its invalid parts are reported in the alert.
    pub fn open_link(&mut self, link: &str) {
        let link = link.trim_start_matches(['#', '/']);
        let (path, query) = link.split_once('?').unwrap_or((link, ""));
        let mut errors = Vec::new();
        match path.trim_end_matches('/') {
            "lesson" => self.open_lesson(BUILT_IN[0].0, query, &mut errors),
            path if path.starts_with("lesson/") => {
                self.open_lesson(&path["lesson/".len()..], query, &mut errors)
            }
            path => {
                let screen_result = if path.is_empty() {
                    Ok(crate::screens::SCREENS[0])
                } else {
                    Screen::find_by_key(path)
                };
                let screen = screen_result
                    .map_err(|error| errors.push(error))
                    .unwrap_or(self.screen);
                let (scenario, query_errors) = migrations::open_link(screen, query);
                errors.extend(query_errors);
                self.enter_screen(screen, scenario, None);
                self.navigation.is_start_page =
                    path.is_empty() && std::ptr::eq(self.panel(), &screen.panels[0]);
            }
        }
        self.navigation.embedded_start =
            (self.mode() == Mode::Embed).then(|| self.scenario.clone());
        self.navigation.is_first_visit &= link.is_empty();
        self.messages.report_errors(&errors);
    }

    pub fn shows_start_page(&self) -> bool {
        self.navigation.is_start_page && self.mode() == Mode::Full && self.editor.is_none()
    }

    /// Adopts another window's `link`, but keeps this window's mode. Within one step the axes stay fixed.
    pub fn mirror_link(&mut self, link: &str) {
        let (mode, step_link, axes) = (
            self.mode(),
            self.player.create_step_link(),
            self.figure.get_axes(),
        );
        self.open_link(link);
        self.set_mode(mode);
        if step_link.is_some() && step_link == self.player.create_step_link() {
            self.figure.set_axes(axes);
        }
    }

    /// Saves the current screen as inactive, unless it is displaying a lesson, and activates
    /// `screen`.
    pub(super) fn enter_screen(
        &mut self,
        screen: &'static Screen,
        scenario: Scenario,
        lesson: Option<(Rc<Lesson>, usize)>,
    ) {
        let history = std::mem::take(&mut self.history);
        if self.player.position.is_none() && !self.navigation.is_first_visit {
            self.navigation
                .save_screen(self.screen, self.scenario.clone(), history);
        }
        if lesson.is_none()
            && let Some(inactive) = self.navigation.take_screen(screen)
        {
            self.history = inactive.history;
            if inactive.scenario != scenario {
                self.history.record(inactive.scenario, None);
            }
        }
        if lesson.is_none() && crate::screens::is_imported(&scenario) {
            self.history
                .import_baseline
                .get_or_insert_with(|| scenario.clone());
        }
        // Consecutive steps on the same screen share cached results.
        if screen.key != self.screen.key {
            self.figure.clear_results();
        }
        (self.screen, self.scenario, self.player.position) = (screen, scenario, lesson);
        (
            self.player.feedback,
            self.table,
            self.importer.is_dialog_open,
        ) = Default::default();
        self.end_gesture();
        (self.active_control_key, self.navigation.is_start_page) = ("", false);
        self.messages.clear();
        self.reset_axes();
    }

    /// Returns the current scenario of `screen` if it is active, or else its saved or initial one.
    pub(super) fn get_scenario(&self, screen: &'static Screen) -> Scenario {
        if self.player.position.is_none() && self.screen.key == screen.key {
            return self.scenario.clone();
        }
        self.navigation.find_screen(screen).map_or_else(
            || screen.create_initial_scenario(),
            |inactive| inactive.scenario.clone(),
        )
    }

    /// Lists the links of the visited screens, to be persisted across a reload.
    pub fn list_visited_links(&self) -> Vec<String> {
        let current_link = (self.player.position.is_none() && !self.navigation.is_first_visit)
            .then(|| self.link());
        self.navigation
            .inactive_screens
            .iter()
            .map(|inactive| inactive.screen.create_link(&inactive.scenario))
            .chain(current_link)
            .collect()
    }

    /// Restores an inactive screen from a `link` that an earlier page load saved.
    pub fn restore_inactive_screen(&mut self, link: &str) {
        let AppState {
            screen, scenario, ..
        } = AppState::from_link(link);
        let is_active = self.player.position.is_none() && self.screen.key == screen.key;
        if !is_active && self.navigation.find_screen(screen).is_none() {
            self.navigation
                .save_screen(screen, scenario, History::default());
        }
    }

    /// Returns the link to the current state.
    pub fn link(&self) -> String {
        self.create_link_in_mode(self.mode())
    }

    /// Returns the link to the current state in the display mode `mode`.
    pub fn create_link_in_mode(&self, mode: Mode) -> String {
        let mut scenario = self.scenario.clone();
        scenario.set_value(Page::view, mode);
        let Some((lesson, index)) = &self.player.position else {
            let is_start_page = self.navigation.is_start_page && mode == Mode::Full;
            return if is_start_page {
                ["#/?", &scenario.to_query()].concat()
            } else {
                self.screen.create_link(&scenario)
            };
        };
        let changes = scenario.encode_changes_from(&lesson.steps[*index].start);
        [
            &*lesson.link(*index),
            if changes.is_empty() { "" } else { "&" },
            &changes,
            &lesson.get_link_suffix(),
        ]
        .concat()
    }

    /// Returns the link to the most recent scenario of `screen`.
    pub fn create_link_to_screen(&self, screen: &'static Screen) -> String {
        let mut scenario = self.get_scenario(screen);
        scenario.set_value(Page::view, Mode::Full);
        screen.create_link(&scenario)
    }

    /// Transfers the analysis to another screen, retaining that screen's decision rule and the
    /// parameters in `transfer.retained_keys`.
    pub fn compute_transfer(
        &self,
        transfer: &ScreenTransfer,
    ) -> Result<ScenarioSnapshot, InputError> {
        let screen = Screen::find_by_key(transfer.to)?;
        let previous = self.get_scenario(screen);
        let create_scenario = |discarded_keys: &[&str]| {
            let mut scenario = screen.create_import_base(&previous, &|param| {
                (param.group == ParamGroup::Decision || transfer.retained_keys.contains(&param.key))
                    && !discarded_keys.contains(&param.key)
            });
            scenario.copy(
                &self.scenario,
                &[Page::level.name, Page::exp.name, AXIS.name],
            );
            let context = Context::new(&self.scenario, &self.figure.panel, (0.0, 0.0));
            (transfer.fill)(&context, &previous, &mut scenario).map(|()| scenario)
        };
        let mut scenario = create_scenario(&[])?;
        if let keys @ [_, ..] = (transfer.list_keys_in_other_units)(&previous, &scenario) {
            scenario = create_scenario(keys)?;
        }
        Ok(ScenarioSnapshot::new(screen, &scenario))
    }

    /// Displays the result of [`Self::compute_transfer`], unless a field holds rejected text.
    pub fn finish_transfer(&mut self, result: ScenarioSnapshot) {
        if self.messages.rejected_entry.is_some() {
            return;
        }
        let (screen, mut scenario) = result.restore();
        if std::ptr::eq(screen, self.screen) {
            self.history
                .record(std::mem::replace(&mut self.scenario, scenario), None);
            self.messages.notice = "The calibrated cut-off is now the decision rule’s.".into();
            return;
        }
        let previous = self.get_scenario(screen);
        // A transferred value overwrites a user setting, which is then marked as derived.
        let user_keys = scenario.get(Page::own);
        let (unchanged, replaced): (Vec<&Param>, Vec<&Param>) = previous
            .params()
            .filter(|param| user_keys.contains(param.key))
            .partition(|param| scenario.cells(param.key) == previous.cells(param.key));
        mark_as_derived(&mut scenario, replaced.iter().map(|param| param.key));
        let reset_notice = match super::edits::resolve_dependent_conflicts(&mut scenario, "") {
            Ok(reset_notice) => reset_notice,
            Err(error) => return self.messages.report_errors(&[error]),
        };
        let retained_params = unchanged.iter().filter(|param| {
            param.group != ParamGroup::AdvancedPrior
                && scenario.cells(param.key) == previous.cells(param.key)
        });
        let retained_labels: Vec<String> = retained_params
            .map(|param| {
                format!(
                    "{} ({})",
                    param.get_inline_label(),
                    param.format_value(&scenario, 3)
                )
            })
            .collect();
        let notices = [
            Some(reset_notice).filter(|reset_notice| !reset_notice.is_empty()),
            Some(crate::screens::table_import::describe_discarded_settings(
                &previous, &scenario,
            ))
            .filter(|notice| !notice.is_empty()),
            screen
                .describe_scaled_priors(&scenario)
                .map(|priors| format!("Put in the data’s units: {priors}.")),
            (!retained_labels.is_empty()).then(|| {
                format!(
                    "What you set here stays: {}.",
                    crate::text::join_list(&retained_labels)
                )
            }),
        ];
        self.navigation.is_first_visit = false;
        self.enter_screen(screen, scenario, None);
        self.history.set_import_baseline(&self.scenario, "");
        self.messages.notice = notices.into_iter().flatten().collect::<Vec<_>>().join(" ");
    }

    pub fn show_panel(&mut self, key: &str) {
        (self.screen.reconcile_scenario)(&self.scenario.clone(), &mut self.scenario);
        self.scenario.set_value(Page::panel, key);
        (
            self.navigation.is_first_visit,
            self.navigation.is_start_page,
        ) = (false, false);
        self.reset_axes();
    }

    /// Moves to the next or previous lesson step, or panel outside a lesson, as for a presentation
    /// remote. Returns `false` if there is none.
    pub fn advance_step(&mut self, forwards: bool) -> bool {
        let get_adjacent_index =
            |index: usize| index.checked_add_signed(if forwards { 1 } else { -1 });
        let Some((lesson, _)) = self.player.position.clone() else {
            let panels = self.screen.panels;
            let next = panels
                .iter()
                .position(|panel| panel.key == self.panel().key)
                .and_then(get_adjacent_index)
                .and_then(|index| panels.get(index));
            return next.inspect(|panel| self.show_panel(panel.key)).is_some();
        };
        let Some(index) = self.find_adjacent_step(forwards) else {
            return false;
        };
        let guess = self
            .scenario
            .get(Page::guess)
            .filter(|_| forwards && matches!(lesson.steps[index].role, Role::Answer));
        self.show_step(lesson, index);
        if guess.is_some() {
            self.scenario.set_value(Page::guess, guess);
        }
        self.sync_editor_with_step();
        true
    }
}
