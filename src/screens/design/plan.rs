//! The design in whole sentences, and its sensitivity analyses, for the report.

use super::settings::{Calibration, shows_analysis};
use super::{MethodKind, OutcomeKind, Settings};
use crate::Result;
use crate::model::design::{Endpoint, Method};
use crate::panel::page::Page;
use crate::scenario::Scenario;
use crate::text::{format_significant, join_list};

fn format_number(value: f64) -> String {
    format_significant(value, 4)
}

fn format_percent(probability: f64) -> String {
    format_significant(100.0 * probability, 7) + "%"
}

impl Settings {
    fn format_distribution(&self, [first, second]: [f64; 2]) -> String {
        let [first, second] = [first, second].map(format_number);
        match self.outcome {
            OutcomeKind::Binomial => format!("Beta({first}, {second})"),
            OutcomeKind::Poisson => format!("Gamma(shape {first}, rate {second})"),
            _ => format!("Normal(mean {first}, SD {second})"),
        }
    }

    fn describe_endpoint(&self) -> String {
        let Self { n, n_control, .. } = self;
        let [sigma, follow_up] = [self.sigma, self.follow_up].map(format_number);
        let endpoint = match self.outcome {
            OutcomeKind::Binomial => "The endpoint is binary response.".into(),
            OutcomeKind::Normal => format!(
                "The endpoint is a normal mean, with a known SD of {sigma} for one patient."
            ),
            OutcomeKind::Poisson => format!(
                "The endpoint is a Poisson count of events, and each patient has an exposure of {follow_up}."
            ),
            OutcomeKind::TimeToEvent => {
                return format!(
                    "The endpoint is the time to an event. After {n} events, the estimated log hazard ratio is normal with the standard error {sigma}/√{n}. Its prior borrows from the historical data."
                );
            }
        };
        if self.has_control() {
            let effect = if self.is_poisson() {
                "the ratio of the treated rate to the control rate"
            } else {
                "the treated arm’s value minus the control arm’s"
            };
            format!(
                "{endpoint} The trial has {n} treated patients and {n_control} controls. The effect is {effect}. Only the control arm borrows."
            )
        } else {
            format!(
                "{endpoint} The trial gives one estimate from {n} patients, and its prior borrows from the historical data."
            )
        }
    }

    fn describe_analysis_prior(&self) -> Result<String> {
        let trial = self.create_design(self.method)?;
        let (historical, vague, treated) =
            super::trial::list_prior_parameters(&trial.endpoint, 0.0);
        let components: Vec<String> = historical
            .components()
            .iter()
            .map(|&(weight, parameters)| {
                format!(
                    "{} × {}",
                    format_significant(weight, 3),
                    self.format_distribution(parameters)
                )
            })
            .collect();
        let (method, weight) = match trial.method {
            Method::None => (
                "The analysis uses the vague component alone, and does not borrow.".into(),
                Some(0.0),
            ),
            Method::Full => (
                "The analysis uses the historical prior in full.".into(),
                Some(1.0),
            ),
            Method::Robust { w } => (
                format!(
                    "The analysis uses a robust mixture, with the weight {} on the historical prior.",
                    format_number(w)
                ),
                Some(w),
            ),
            Method::Power { a0 } => (
                format!(
                    "The analysis uses a power prior, with the power {}.",
                    format_number(a0)
                ),
                Some(1.0),
            ),
            Method::Sam { delta } => (
                format!(
                    "The analysis uses a self-adapting mixture prior, with a clinically significant drift of {}.",
                    format_number(delta)
                ),
                None,
            ),
            Method::Test { alpha } => (
                format!(
                    "The analysis uses the historical prior in full, unless a test at the level {} finds a conflict.",
                    format_number(alpha)
                ),
                None,
            ),
        };
        let ess = trial.compute_prior_ess(weight.unwrap_or(1.0))?.map_or(
            "is undefined, because its integral diverges or is negative".into(),
            |ess| {
                format!(
                    "is {} {}",
                    if ess.is_finite() {
                        format_significant(ess, 3)
                    } else {
                        "an unlimited number of".into()
                    },
                    self.get_ess_unit()
                )
            },
        );
        Ok(format!(
            "The historical prior is {}. The vague component is {}. {method}{} The effective sample size of {} {ess}.",
            components.join(" + "),
            self.format_distribution(vague),
            if self.has_control() {
                format!(
                    " The treated arm’s prior is {}.",
                    self.format_distribution(treated)
                )
            } else {
                String::new()
            },
            if weight.is_some() {
                "the prior that borrows"
            } else {
                "the historical prior"
            }
        ))
    }

    fn format_effect(&self, effect: f64) -> String {
        format_number(if self.outcome == OutcomeKind::TimeToEvent {
            effect.exp()
        } else {
            effect
        })
    }

    fn describe_design_prior(&self) -> String {
        let (name, effect, sd) = (
            self.get_effect_name(),
            self.format_effect(self.effect),
            format_number(self.effect_sd),
        );
        let truth = if self.has_control() {
            format!(", and a control value of {}", format_number(self.control))
        } else {
            String::new()
        };
        let effect_prior = match self.outcome {
            _ if self.effect_sd == 0.0 => "the effect is known".into(),
            OutcomeKind::Poisson | OutcomeKind::TimeToEvent => {
                format!("the effect is log-normal with that median, and its log has the SD {sd}")
            }
            OutcomeKind::Binomial => format!(
                "the effect is normal with that mean and the SD {sd}, restricted to possible rates"
            ),
            OutcomeKind::Normal => format!("the effect is normal with that mean and the SD {sd}"),
        };
        let control_prior = match (self.has_control(), self.design_w) {
            (false, _) => String::new(),
            (true, 1.0) => " The control value follows the historical prior.".into(),
            (true, w) => format!(
                " The control value follows the historical prior with the weight {}, and otherwise the vague component.",
                format_number(w)
            ),
        };
        format!(
            "Power is computed at {name} of {effect}{truth}. For assurance, {effect_prior}.{control_prior}"
        )
    }

    fn describe_decision_rule(&self) -> Result<String> {
        let trial = self.create_design(self.method)?;
        let describe_rule = |rule: &crate::model::SuccessRule| {
            format!(
                "the posterior probability of {} {} {} exceeds {}",
                self.get_effect_name(),
                self.direction.key(),
                self.format_effect(rule.threshold),
                format_percent(rule.certainty)
            )
        };
        let criterion = match (self.has_control(), self.calibrate) {
            (false, _) => String::new(),
            (true, Calibration::Point) => {
                format!(" at a control value of {}", format_number(self.control))
            }
            (true, Calibration::Average) => " on average over the design prior".into(),
            (true, Calibration::Worst) => {
                let [low, high] = trial.get_control_range().map(format_number);
                format!(" in the worst case over control values from {low} to {high}")
            }
        };
        let type1 = self
            .create_calibrator(&trial)?
            .compute_error_rates(self.certainty)?[0];
        Ok(format!(
            "The trial succeeds if {}. The limit on the type I error is {}{criterion}. This rule gives {}%, so it {} the limit.",
            join_list(&trial.rules.iter().map(describe_rule).collect::<Vec<_>>()),
            format_percent(self.alpha),
            format_significant(100.0 * type1, 3),
            if type1 <= self.alpha {
                "meets"
            } else {
                "does not meet"
            }
        ))
    }
}

/// The headings and paragraphs that state the design.
pub fn describe_plan(scenario: &Scenario) -> Result<[(&'static str, String); 4]> {
    let settings = Settings::from(scenario);
    Ok([
        ("Endpoint and sample size", settings.describe_endpoint()),
        ("Analysis prior", settings.describe_analysis_prior()?),
        ("Design prior", settings.describe_design_prior()),
        ("Decision rule", settings.describe_decision_rule()?),
    ])
}

/// Whether the user is analysing a result, and not only planning the trial.
pub fn has_observed_result(scenario: &Scenario) -> bool {
    let settings = Settings::from(scenario);
    let key = if settings.is_binomial() || settings.is_poisson() {
        Settings::r
    } else {
        Settings::y
    };
    shows_analysis(scenario) && !scenario.get(Page::auto).contains(key.name)
}

/// Labelled variants of `scenario`, with other weights w and other vague components.
pub fn list_sensitivity_variants(scenario: &Scenario) -> Result<Vec<(String, Scenario)>> {
    let (settings, mut variants) = (Settings::from(scenario), Vec::new());
    for w in [0.2, 0.5, 0.8, 0.95]
        .into_iter()
        .filter(|&w| settings.method == MethodKind::Robust && w != settings.w)
    {
        let mut variant = scenario.clone();
        variant.set_value(Settings::w, w);
        variants.push((format!("Weight w of {w}"), variant));
    }
    let endpoint = settings.create_design(settings.method)?.endpoint;
    let (_, vague, treated) = super::trial::list_prior_parameters(&endpoint, 0.0);
    for factor in [0.25_f64, 4.0] {
        let mut variant = scenario.clone();
        let parameters = if let Endpoint::Means { .. } = endpoint {
            variant.set_value(Settings::sd_weak, Some(vague[1] / factor.sqrt()));
            [vague[0], vague[1] / factor.sqrt()]
        } else {
            variant.set_value(Settings::treated_a, Some(treated[0]));
            variant.set_value(Settings::treated_b, Some(treated[1]));
            variant.set_value(Settings::weak_a, factor * vague[0]);
            variant.set_value(Settings::weak_b, factor * vague[1]);
            vague.map(|parameter| factor * parameter)
        };
        variants.push((
            format!(
                "Vague component {}",
                settings.format_distribution(parameters)
            ),
            variant,
        ));
    }
    Ok(variants)
}
