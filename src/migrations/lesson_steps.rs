//! Steps that earlier releases linked to by number, or by a name that has since moved.

use crate::scenario::{InputError, Scenario};
use crate::screens::Screen;

/// One row per step: lesson, number, successor's lesson, successor's name, and scenario link.
const LEGACY_STEPS_TSV: &str = include_str!("../../content/lessons/released.tsv");

/// One row per step: lesson, name, successor's lesson and successor's name.
const MOVED_STEPS_TSV: &str = include_str!("../../content/lessons/moved.tsv");

/// Lists each moved step's lesson and name, and then those of its successor.
pub fn list_moved_steps() -> impl Iterator<Item = [&'static str; 4]> {
    MOVED_STEPS_TSV
        .lines()
        .filter_map(|row| row.split('\t').collect::<Vec<_>>().try_into().ok())
}

/// Returns the successor's lesson and name, and whether `step` was the answer to a question.
pub fn find_moved_step(lesson: &str, step: &str) -> Option<(&'static str, &'static str, bool)> {
    let question = step.trim_end_matches("-answer");
    list_moved_steps()
        .find(|row| row[..2] == [lesson, question])
        .map(|row| (row[2], row[3], question != step))
}

pub struct LegacyStep {
    pub lesson: &'static str,
    pub number: &'static str,
    /// The successor's lesson and name.
    pub now: (&'static str, &'static str),
    link: &'static str,
}

pub fn list_legacy_steps() -> impl Iterator<Item = LegacyStep> {
    LEGACY_STEPS_TSV.lines().filter_map(|row| {
        let [lesson, number, successor_lesson, successor_name, link] =
            row.split('\t').collect::<Vec<_>>().try_into().ok()?;
        Some(LegacyStep {
            lesson,
            number,
            now: (successor_lesson, successor_name),
            link,
        })
    })
}

impl LegacyStep {
    /// Returns the screen and the scenario that the step displayed.
    pub fn open_scenario(&self) -> Result<(&'static Screen, Scenario), InputError> {
        let (name, query) = self.link.split_once('?').unwrap_or((self.link, ""));
        Screen::find_by_key(name).map(|screen| (screen, super::open_link(screen, query).0))
    }
}
