//! The design of a trial that borrows: decision rule, operating characteristics and sample size.

mod assurance;
mod calibration;
mod consistency;
mod diagram;
mod error_rates;
mod errors;
mod examples;
mod history;
mod labels;
mod outcomes;
pub mod plan;
mod rbest;
mod result;
mod settings;
mod size;
mod size_search;
mod tipping;
mod trial;

pub use calibration::find_rounded_cutoff;
pub use history::{PriorTarget, create_design};
pub use settings::Settings;

use settings::{Arms, MethodKind, OutcomeKind};

use super::Screen;
use crate::chart::Side;
use crate::chart::style::{BORROWING, HIERARCHICAL, NO_BORROWING, POSTERIOR, PRIOR, VAGUE};
use crate::chart::{Axis, MarkStyle, Span};
use crate::content;
use crate::panel::page::Page;
use crate::panel::params::COMPONENTS;
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::scenario::Schema;

pub static SCREEN: Screen = Screen {
    key: "design",
    title: "Design",
    schema: Schema {
        params: &[Settings::PARAMS, Page::PARAMS],
        rows: Some(COMPONENTS),
        conflict: consistency::find_conflict,
    },
    panels: &[
        result::PANEL,
        tipping::PANEL,
        outcomes::PANEL,
        errors::PANEL,
        calibration::PANEL,
        assurance::PANEL,
        size::PANEL,
        diagram::PANEL,
    ],
    panel_groups: &[("result", "Analyse"), ("outcomes", "Plan")],
    find_label: labels::find_endpoint_label,
    examples: examples::EXAMPLES,
    about: content::ABOUT_DESIGN,
    report: &["errors", "calibration", "assurance", "size"],
    initial_example: Some("spondylitis"),
    get_default_query: consistency::get_presets,
    reconcile_scenario: consistency::adapt_to_choice,
    files: rbest::FILES,
    import_prior: Some(history::import_prior),
    has_multiple_posteriors: true,
    ..Screen::DEFAULT
};

impl MethodKind {
    fn name(self) -> &'static str {
        Self::OPTIONS[self as usize].1
    }

    /// Returns this method's style. The `selected` method uses the posterior's style, unless it is
    /// no borrowing.
    fn get_style(self, selected: Self) -> MarkStyle {
        let style = match self {
            Self::None => NO_BORROWING,
            _ if self == selected => POSTERIOR,
            Self::Full => BORROWING,
            Self::Robust => PRIOR,
            Self::Power => VAGUE,
            Self::Sam => MarkStyle {
                key: HIERARCHICAL.key,
                ..PRIOR.solid().thin()
            },
            Self::Test => MarkStyle {
                key: crate::chart::style::POOLED.key,
                ..BORROWING.solid().thin()
            },
        };
        style.named(self.name()).as_result()
    }
}

impl Settings {
    fn is_binomial(&self) -> bool {
        self.outcome == OutcomeKind::Binomial
    }

    fn is_poisson(&self) -> bool {
        self.outcome == OutcomeKind::Poisson
    }

    fn is_time_to_event(&self) -> bool {
        self.outcome == OutcomeKind::TimeToEvent
    }

    fn has_control(&self) -> bool {
        self.arms == Arms::Two && !self.is_time_to_event()
    }

    fn scale(&self) -> Scale {
        match self.outcome {
            OutcomeKind::Binomial => Scale::LogOdds,
            OutcomeKind::Poisson => Scale::Rate,
            OutcomeKind::Normal | OutcomeKind::TimeToEvent => Scale::Plain,
        }
    }

    /// Creates an axis of rates, of means or of their differences.
    fn create_axis(&self, context: &Context, span: Span, title: &'static str) -> Axis {
        Context {
            ratios: self.is_time_to_event(),
            ..context.with_scale(self.scale(), Some(title))
        }
        .create_theta_axis(span)
    }

    fn create_quantity(&self, value: f64) -> Quantity {
        if self.is_time_to_event() {
            return Quantity::positive(value.exp());
        }
        self.scale()
            .create_quantity(value, self.sigma / self.n.sqrt())
    }

    /// Lists no borrowing and the selected method, without duplicates.
    fn list_comparators(&self) -> Vec<MethodKind> {
        let mut methods = vec![MethodKind::None, self.method];
        methods.dedup();
        methods
    }

    /// Pairs the result of each of [`Self::list_comparators`] with its style and the side of its label.
    fn list_compared_results<T>(
        &self,
        none: T,
        chosen: T,
    ) -> impl Iterator<Item = (MarkStyle, T, Side)> {
        let results = [(none, Side::Below), (chosen, Side::Above)];
        self.list_comparators()
            .into_iter()
            .zip(results)
            .map(|(method, (result, side))| (method.get_style(self.method), result, side))
    }

    /// Creates a panel output with `chosen` as an alias of the selected method, and readouts of the
    /// true values in their units.
    fn create_output(&self) -> PanelOutput {
        let mut output = PanelOutput::default();
        output.add_alias("chosen", self.method.key());
        output.add_readout("method.name", Quantity::from_text(self.method.name()));
        for (name, value) in [
            ("true.control", self.control),
            ("true.effect", self.effect),
            (
                "true.treated",
                self.get_true_values(self.control, self.effect)[1],
            ),
            ("null", self.threshold),
        ] {
            output.add_readout(
                name,
                if self.is_binomial() {
                    Quantity::from_input(value).apply_modifier("%")
                } else if self.is_time_to_event() {
                    Quantity::from_input(value.exp()).apply_modifier("s")
                } else {
                    Quantity::from_input(value)
                },
            );
        }
        for (name, text) in [
            ("side", self.direction.key()),
            ("effect.name", self.get_effect_name()),
            ("size.unit", self.get_size_unit()),
            ("ess.unit", self.get_ess_unit()),
            ("calibration.name", self.get_calibration_name()),
        ] {
            output.add_readout(name, Quantity::from_text(text));
        }
        output
    }
}
