//! The parameters that every screen has. The page reads them, not the models.

use std::rc::Rc;

use crate::scenario::param::ParamGroup;
use crate::scenario::{Domain, Key, Names, Param, Scenario};
use crate::{choices, parameters};

choices! {
    pub enum Mode {
        Full = "full" "",
        Present = "present" "",
        Embed = "embed" "",
        Report = "report" "",
        Speaker = "speaker" "",
    }
}

parameters! {
    /// `example` requests an example to load, and `from` records which one was loaded. `auto` lists
    /// the parameters that the page derived from the data, and `own` those that the user has since
    /// overridden.
    pub struct Page {
        level: f64 = Param::number("Credible interval level", "", Domain::between(0.5, 0.999), "0.95")
            .group(ParamGroup::Display),
        exp: bool = Param::switch("Ratio scale")
            .help("For log ratios: also show exp of each value.")
            .group(ParamGroup::Display),
        guess: Option<f64> = Param::number("Your guess", "", Domain::LOCATION, "")
            .group(ParamGroup::Query)
            .with_condition(|scenario| scenario.has(Page::guess)),
        panel: Rc<str> = Param::state(),
        example: Rc<str> = Param::state(),
        from: Rc<str> = Param::state(),
        auto: Names = Param::state(),
        own: Names = Param::state(),

        hide: Names = Param::state(),
        pin: Rc<str> = Param::state(),
        view: Mode = Param::choice("View", Mode::OPTIONS).group(ParamGroup::Display).with_condition(|_| false),
    }
}

/// A screen declares each of these with its own default, or omits it.
pub const AXIS: Key<Rc<str>> = Key::new("axis");
pub const THRESHOLD: Key<Option<f64>> = Key::new("threshold");

pub const fn create_axis_title_param(default: &'static str) -> Param {
    Param::text("Axis title", default)
        .group(ParamGroup::Display)
        .keyed(AXIS)
}

/// Whether the active panel is one of `panels`.
pub fn shows_panel(scenario: &Scenario, panels: &[&str]) -> bool {
    panels.contains(&&*scenario.get(Page::panel))
}
