//! Converts a fit's diagnostics to warnings, each with a corrective action.

use super::{FittedHierarchy, RowLabels};
use crate::Result;
use crate::math::Normal;
use crate::model::hierarchy::Diagnostic;
use crate::panel::page::Page;
use crate::panel::{Context, PanelOutput, Quantity, Warning};
use crate::scenario::Scenario;

/// A screen's symbol for the heterogeneity SD, and its corrective action for each diagnostic.
pub struct WarningActions {
    pub symbol: &'static str,
    /// The keys of the panels that show the estimates' scatter, the heterogeneity and the
    /// sensitivity analysis.
    pub panels: [&'static str; 3],
    /// Opens the sensitivity analysis for the heterogeneity prior, if the screen has one.
    pub open_sensitivity: Option<fn(&mut Scenario)>,
    pub centre: fn(&mut Scenario),
    pub fit_trend: fn(&mut Scenario),
}

impl WarningActions {
    pub fn apply(&self, warning_id: &str, scenario: &mut Scenario) {
        match warning_id {
            "mu-conflict" => (self.centre)(scenario),
            "age-trend" => (self.fit_trend)(scenario),
            _ => self
                .open_sensitivity
                .into_iter()
                .for_each(|open| open(scenario)),
        }
    }
}

/// Adds the fit's warnings to `output`, with the readouts that their templates use.
pub fn raise_warnings(
    context: &Context,
    fitted: &FittedHierarchy,
    unused_x: Option<&[f64]>,
    actions: &WarningActions,
    output: &mut PanelOutput,
) -> Result<()> {
    let diagnostics = context.memoize_derived("signs", &|| {
        fitted.fit.compute_diagnostics(fitted.target, unused_x)
    })?;
    let report = DiagnosticReport {
        rows: fitted.get_row_labels(),
        signs: &diagnostics,
        tau_median: fitted.tau.median,
        mu_prior: fitted.model().mu_prior(),
    };
    report.add_warnings(context, actions, output);
    Ok(())
}

/// A fit's diagnostics, with the values that their `evidence` templates quote.
pub struct DiagnosticReport<'a> {
    pub rows: RowLabels<'a>,
    pub signs: &'a [Diagnostic],
    pub tau_median: f64,
    pub mu_prior: Option<Normal>,
}

impl DiagnosticReport<'_> {
    pub fn add_warnings(
        &self,
        context: &Context,
        actions: &WarningActions,
        output: &mut PanelOutput,
    ) {
        output.add_readout("noun", Quantity::from_text(self.rows.noun));
        output.add_readout("spread", Quantity::from_text(actions.symbol));
        output.add_readout("target.label", self.rows.format_name(self.rows.target));
        output.add_readout(
            "centre.word",
            Quantity::from_text(context.scale.get_centre_name()),
        );
        let create_warning = |id, title, evidence, panel: usize| Warning {
            id,
            title,
            evidence,
            panel: actions.panels[panel],
            action_label: if actions.open_sensitivity.is_some()
                && *context.scenario.get(Page::panel) != *actions.panels[2]
            {
                "Open the sensitivity analysis"
            } else {
                ""
            },
        };
        for diagnostic in self.signs {
            output.add_readout("evidence.median", Quantity::positive(self.tau_median));
            let warning = match *diagnostic {
                Diagnostic::TauSmall { scatter } => {
                    output.add_readout("evidence.scatter", Quantity::positive(scatter));
                    let evidence = "{spread} is about {evidence.median:s}, but their scatter implies {evidence.scatter:s}.";
                    create_warning(
                        "tau-small",
                        "{spread} is small, yet the {noun}s differ",
                        evidence,
                        0,
                    )
                }
                Diagnostic::TauBoundary { prior_end } => {
                    output.add_readout("evidence.prior_end", Quantity::positive(prior_end));
                    let evidence = "Its median, {evidence.median:s}, is at or past the prior’s 90th percentile, {evidence.prior_end:s}.";
                    create_warning(
                        "tau-boundary",
                        "{spread} is at the upper end of its prior",
                        evidence,
                        1,
                    )
                }
                Diagnostic::PriorSensitive { factor, moved } => {
                    output.add_readout("evidence.moved", Quantity::positive(moved));
                    output.add_readout(
                        "evidence.change",
                        Quantity::from_text(if factor < 1.0 { "Halving" } else { "Doubling" }),
                    );
                    let evidence = "{evidence.change} {spread}’s scale shifts the result for {target.label} by up to {evidence.moved:s} posterior SDs.";
                    create_warning(
                        "prior-sensitive",
                        "The result is sensitive to the prior",
                        evidence,
                        2,
                    )
                }
                Diagnostic::AgeTrend { slope, probability } => {
                    output.add_readout("evidence.slope", Quantity::plain(slope));
                    output.add_readout("evidence.chance", Quantity::probability(probability));
                    let evidence = "They change by {evidence.slope:s} per unit (tail probability {evidence.chance}).";
                    Warning {
                        action_label: "Fit the trend",

                        ..create_warning(
                            "age-trend",
                            "The residuals follow the covariate",
                            evidence,
                            0,
                        )
                    }
                }
                Diagnostic::MuConflict { centre } => {
                    let create_quantity = |theta: f64| {
                        context
                            .scale
                            .create_quantity(context.scale.to_natural(theta), centre.sd)
                    };
                    output.add_readout(
                        "evidence.expected",
                        create_quantity(self.mu_prior.map_or(0.0, |prior| prior.mean)),
                    );
                    output.add_readout("evidence.centre", create_quantity(centre.mean));
                    Warning {
                        id: "mu-conflict",
                        title: "The prior for μ conflicts with the data",
                        evidence: "The prior is centred at {evidence.expected:s}, but the data alone give {evidence.centre:s}.",
                        panel: "estimates",
                        action_label: "Set μ’s prior from the data",
                    }
                }
            };
            output.warnings.push(warning);
        }
    }
}
