//! A serializable copy of the state, from which a worker reproduces the page's computations.

use serde::{Deserialize, Serialize};

use super::AppState;
use crate::intern::{self, StaticStr};
use crate::panel::Axes;
use crate::scenario::{Scenario, ScenarioValues};
use crate::screens::{SCREENS, Screen};

#[derive(Clone, Serialize, Deserialize)]
pub struct ScenarioSnapshot {
    screen_index: usize,
    values: ScenarioValues,
}

impl ScenarioSnapshot {
    pub fn new(screen: &Screen, scenario: &Scenario) -> Self {
        Self {
            screen_index: SCREENS
                .iter()
                .position(|other| other.key == screen.key)
                .unwrap_or(0),
            values: scenario.list_values(),
        }
    }

    pub fn restore(self) -> (&'static Screen, Scenario) {
        let screen = SCREENS[self.screen_index];
        (screen, Scenario::from_values(&screen.schema, self.values))
    }
}

#[derive(Serialize, Deserialize)]
pub struct StateSnapshot {
    current: ScenarioSnapshot,
    inactive_screens: Vec<ScenarioSnapshot>,
    step_link: Option<String>,
    #[serde(deserialize_with = "intern::deserialize_str")]
    active_control_key: StaticStr,
    axes: Axes,
}

impl AppState {
    /// Only imports and transfers need the inactive screens.
    pub fn create_snapshot(&self, includes_inactive_screens: bool) -> StateSnapshot {
        let inactive_screens = self
            .navigation
            .inactive_screens
            .iter()
            .filter(|_| includes_inactive_screens);
        StateSnapshot {
            current: ScenarioSnapshot::new(self.screen, &self.scenario),
            inactive_screens: inactive_screens
                .map(|inactive| ScenarioSnapshot::new(inactive.screen, &inactive.scenario))
                .collect(),
            step_link: self.player.create_step_link(),
            active_control_key: self.active_control_key,
            axes: self.figure.get_axes(),
        }
    }

    /// Adopts `snapshot`, and keeps the cached results that still apply.
    pub fn restore_snapshot(&mut self, snapshot: StateSnapshot) {
        self.player.unlocks_all_solutions = true;
        if let Some(link) = snapshot
            .step_link
            .as_ref()
            .filter(|&link| self.player.create_step_link().as_ref() != Some(link))
        {
            self.open_link(link);
        }
        let (screen, scenario) = snapshot.current.restore();
        let position = self
            .player
            .position
            .take()
            .filter(|_| snapshot.step_link.is_some());
        self.enter_screen(screen, scenario, position);
        self.history = Default::default();
        self.navigation.inactive_screens.clear();
        for (screen, scenario) in snapshot
            .inactive_screens
            .into_iter()
            .map(ScenarioSnapshot::restore)
        {
            self.navigation
                .save_screen(screen, scenario, Default::default());
        }
        self.active_control_key = snapshot.active_control_key;
        self.figure.set_axes(snapshot.axes);
    }

    /// Creates the state of the lesson's next step. Drafts change too often to be computed in advance.
    pub fn create_next_step_state(&self) -> Option<Self> {
        let (lesson, index) =
            self.player.position.as_ref().filter(|(lesson, index)| {
                self.editor.is_none() && index + 1 < lesson.steps.len()
            })?;
        let mut state = Self::default();
        state.set_mode(self.mode());
        let index = &(self.find_adjacent_step(true)? - 1).max(*index);
        state.show_step(lesson.clone(), index + 1);
        Some(state)
    }
}
