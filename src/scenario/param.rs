//! A parameter's declaration, which determines its slider, input field, validation and link
//! encoding.

use std::rc::Rc;

pub use super::domain::{Domain, SliderScale};
use super::error::{Cause, InputError};
use super::key::{Cell, Key};
use super::values::Scenario;
use crate::text::{format_exact, truncate_text};

const MAX_TEXT_LENGTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number(Domain),
    /// (key, label) for each option.
    Choice(&'static [(&'static str, &'static str)]),
    Text,
    /// Internal page state, stored as text, without an input field.
    State,
}

/// A parameter's role, which sets its heading in the sidebar and in the report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamGroup {
    /// What is asked of a fit, such as the selected subject. It does not change the fit.
    Query,
    /// The true values of a simulation.
    Truth,
    /// The data.
    Observed,
    /// The main priors. This is the default group.
    Prior,
    /// Priors that are rarely changed. The group is collapsed by default.
    AdvancedPrior,
    /// Constants that the model treats as known. The group is collapsed by default.
    ModelConstant,
    /// The decision rule, which a transfer to another screen keeps.
    Decision,
    /// How the result is shown. It does not change the fit, and the report omits it.
    Display,
}

impl ParamGroup {
    pub fn affects_fit(self) -> bool {
        !matches!(self, Self::Query | Self::Display)
    }
}

#[derive(Clone, Copy)]
pub struct Param {
    pub key: &'static str,
    pub label: &'static str,
    pub symbol: &'static str,
    pub help: &'static str,
    /// The default in link syntax, with a column's rows joined by `|`. If it is empty, the
    /// parameter is optional.
    pub default: &'static str,
    pub kind: Kind,
    pub group: ParamGroup,
    pub column: Option<MissingColumnPolicy>,
    pub part: Part,
    pub is_in_use: fn(&Scenario) -> bool,
    /// Whether the input field shows a percentage, as the figure does. The domain must accept one.
    pub is_shown_as_percent: fn(&Scenario) -> bool,
    /// The slider scale of a row, if it depends on other values.
    pub get_slider_scale: fn(&Scenario, usize) -> Option<SliderScale>,
    /// For a selector, whose value is a 1-based index: the names of the items.
    pub names: Option<RowNames>,
    /// Whether the parameter selects what a panel shows, not what is analysed. A pinned scenario
    /// then uses its current value.
    pub selects_view: bool,
    /// For a simulation's draw count: the (label, increment) of each button.
    pub increment_buttons: &'static [(&'static str, f64)],
}

pub type RowNames = fn(&Scenario) -> Vec<Rc<str>>;

/// How to treat a link or table that has rows but omits this column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissingColumnPolicy {
    /// Rejected if the column is in use.
    Refused,
    /// Every row gets the default's first value.
    Default,
    /// Keeps the previous value if the table had one row and still has. Otherwise as `Default`.
    Retained,
    Numbered,
    Absent,
    /// Absent. If the user adds the column, every row is initialised to this value.
    Optional(&'static str),
    /// As `Optional`, except that a new row has no default, so the user must enter a value.
    OptionalMeasurement(&'static str),
}

/// Which of a screen's tables a column is in. The two may differ in length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Part {
    #[default]
    Main,
    Secondary,
}

impl Param {
    const fn new(
        label: &'static str,
        symbol: &'static str,
        kind: Kind,
        default: &'static str,
    ) -> Self {
        Self {
            key: "",
            label,
            symbol,
            help: "",
            default,
            kind,
            group: ParamGroup::Prior,
            column: None,
            part: Part::Main,
            is_in_use: |_| true,
            is_shown_as_percent: |_| false,
            get_slider_scale: |_, _| None,
            names: None,
            selects_view: false,
            increment_buttons: &[],
        }
    }

    pub const fn number(
        label: &'static str,
        symbol: &'static str,
        domain: Domain,
        default: &'static str,
    ) -> Self {
        Self::new(label, symbol, Kind::Number(domain), default)
    }

    /// The first option is the default.
    pub const fn choice(
        label: &'static str,
        options: &'static [(&'static str, &'static str)],
    ) -> Self {
        Self::new(label, "", Kind::Choice(options), options[0].0)
    }

    pub const fn text(label: &'static str, default: &'static str) -> Self {
        Self::new(label, "", Kind::Text, default)
    }

    pub const fn state() -> Self {
        Self::new("", "", Kind::State, "").group(ParamGroup::Display)
    }

    /// A 1-based index into the items that `names` lists.
    pub const fn selector(label: &'static str, names: RowNames) -> Self {
        let index = Domain::integer_range(1.0, 1000.0).with_slider(SliderScale::None);
        Self {
            names: Some(names),
            selects_view: true,
            ..Self::number(label, "", index, "1").group(ParamGroup::Query)
        }
    }

    /// The number of draws in a simulation, up to `max`.
    pub const fn draws(
        label: &'static str,
        max: f64,
        increment_buttons: &'static [(&'static str, f64)],
    ) -> Self {
        let domain = Domain::integer_range(1.0, max).with_slider(SliderScale::Log(1.0, max));
        Self {
            increment_buttons,
            ..Self::number(label, "", domain, "1").group(ParamGroup::Query)
        }
    }

    pub const fn switch(label: &'static str) -> Self {
        Self::choice(label, &[("off", "Off"), ("on", "On")])
    }

    pub const fn keyed<T>(self, key: Key<T>) -> Self {
        Self {
            key: key.name,
            ..self
        }
    }

    pub const fn with_label(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub const fn with_domain(self, domain: Domain) -> Self {
        Self {
            kind: Kind::Number(domain),
            ..self
        }
    }

    pub const fn default(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub const fn group(self, group: ParamGroup) -> Self {
        Self { group, ..self }
    }

    pub const fn selecting_view(self) -> Self {
        Self {
            selects_view: true,
            ..self.group(ParamGroup::Query)
        }
    }

    pub const fn observed(self) -> Self {
        self.group(ParamGroup::Observed)
    }

    pub const fn column(self, policy: MissingColumnPolicy) -> Self {
        Self {
            column: Some(policy),
            ..self
        }
    }

    pub const fn in_secondary_table(self) -> Self {
        Self {
            part: Part::Secondary,
            ..self
        }
    }

    pub const fn with_condition(self, in_use: fn(&Scenario) -> bool) -> Self {
        Self {
            is_in_use: in_use,
            ..self
        }
    }

    pub const fn with_percent_display(self, is_shown_as_percent: fn(&Scenario) -> bool) -> Self {
        Self {
            is_shown_as_percent,
            ..self
        }
    }

    pub const fn with_slider_scale(
        self,
        get_slider_scale: fn(&Scenario, usize) -> Option<SliderScale>,
    ) -> Self {
        Self {
            get_slider_scale,
            ..self
        }
    }

    /// The label with a lower-case initial, for use within a sentence.
    pub fn get_inline_label(&self) -> String {
        crate::text::uncapitalise(self.label)
    }

    /// Formats the value, or a column's values, for display.
    pub fn format_value(&self, scenario: &Scenario, digits: i32) -> String {
        scenario
            .cells(self.key)
            .iter()
            .map(|cell| self.format_cell(cell, digits))
            .collect::<Vec<_>>()
            .join("; ")
    }

    pub fn format_cell(&self, cell: &Cell, digits: i32) -> String {
        match (cell, self.kind) {
            (Cell::Number(value), _) => crate::text::format_significant(*value, digits),
            (Cell::Text(key), Kind::Choice(options)) => options
                .iter()
                .find(|option| *option.0 == **key)
                .map_or("", |option| option.1)
                .into(),
            (Cell::Text(text), _) => text.to_string(),
        }
    }

    pub fn domain(&self) -> Option<Domain> {
        if let Kind::Number(domain) = self.kind {
            Some(domain)
        } else {
            None
        }
    }

    pub fn is_optional(&self) -> bool {
        self.column.is_none() && (self.default.is_empty() || self.kind == Kind::Text)
    }

    pub fn default_cells(&self) -> Vec<Cell> {
        self.default
            .split('|')
            .filter(|text| !text.is_empty())
            .filter_map(|text| self.parse(text).ok())
            .collect()
    }

    /// Parses one value from an input field or a link.
    pub fn parse(&self, text: &str) -> Result<Cell, InputError> {
        let cell = match self.kind {
            Kind::Number(domain) => domain.parse(text).map(Cell::Number),
            Kind::Choice(options) if options.iter().all(|option| option.0 != text) => {
                Err(Cause::NotChoice)
            }
            Kind::Text if text.chars().count() > MAX_TEXT_LENGTH => Err(Cause::TooLong),
            _ => Ok(Cell::Text(text.into())),
        };
        cell.map_err(|cause| self.create_error(text, cause))
    }

    pub fn create_error(&self, text: &str, cause: Cause) -> InputError {
        let allowed = match self.kind {
            Kind::Number(Domain {
                min,
                max,
                or_zero,
                is_integer,
                ..
            }) => {
                let (zero, whole) = (
                    if or_zero { "0, or " } else { "" },
                    if is_integer { "whole " } else { "" },
                );
                format!(
                    "{zero}a {whole}number from {} to {}",
                    format_exact(min),
                    format_exact(max)
                )
            }
            Kind::Choice(options) => options
                .iter()
                .map(|option| option.0)
                .collect::<Vec<_>>()
                .join(" or "),
            Kind::Text | Kind::State => format!("at most {MAX_TEXT_LENGTH} characters"),
        };
        InputError::Value {
            name: format!("{} ({})", self.label, self.key),
            text: truncate_text(text),
            cause,
            allowed,
        }
    }
}
