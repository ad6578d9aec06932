//! Between-subject variation: the Cohorts model under the names that pharmacometrics uses.

mod checks;
mod diagram;
mod estimates;
mod import;
mod learning;
mod prior;
mod scale;
mod spread;
mod tiers;

use std::rc::Rc;

use super::heterogeneity::PriorFamily;
use super::population::*;
use super::{Example, Screen};
use crate::Result;
use crate::figures::hierarchy::FittedHierarchy;
use crate::math::Distribution;
use crate::math::Normal;
use crate::model::Population;
use crate::model::ScalePrior;
use crate::model::hierarchy::{Hierarchy, Trend};
use crate::panel::page::{Page, create_axis_title_param, shows_panel};
use crate::panel::params::*;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::param::{MissingColumnPolicy, ParamGroup};
use crate::scenario::{Conflict, Value};
use crate::scenario::{Domain, Param, Rows, Scenario, Schema};
use crate::{content, parameters};

/// The `tiers` and `scale` panels plot the true population of simulated data, and then use no
/// priors.
fn uses_priors(scenario: &Scenario) -> bool {
    !(is_simulated(scenario) && shows_panel(scenario, &["tiers", "scale"]))
}

const PLAUSIBLE_LIMIT_PARAM: Param = Param::number("", "", Domain::positive(0.1, 1000.0), "")
    .group(ParamGroup::Query)
    .with_condition(|scenario| shows_panel(scenario, &["prior"]));

parameters! {
    pub struct Settings {
        label: Vec<Rc<str>> = Param::text("Subject", "").observed().column(MissingColumnPolicy::Numbered),
        obs: Vec<f64> = Param::number("Measured log ratio", "", Domain::LOCATION, "").observed().column(MissingColumnPolicy::Refused),
        se: Vec<f64> = Param::number("Standard error", "", Domain::SD, "").observed().column(MissingColumnPolicy::OptionalMeasurement("0.3")),
        x: Vec<f64> = Param::number("Covariate", "x", Domain::LOCATION, "").observed().column(MissingColumnPolicy::OptionalMeasurement("0")),
        s: f64 = Param::number("Measurement SD", "s", Domain::SD, "0.30").help("The noise in one subject’s value. Some texts call this τ.").observed().with_condition(|scenario| !scenario.has(Settings::se) && !shows_panel(scenario, &["prior"]) && (uses_priors(scenario) || shows_panel(scenario, &["tiers"]))),
        omega_prior: PriorFamily = Param::choice("Prior for ω", PriorFamily::OPTIONS).with_condition(uses_priors),
        omega_scale: f64 = Param::number("Scale of ω’s prior", "", Domain::SD_OR_ZERO, "0.5").help("The prior’s scale, its upper end if uniform, or ω itself if fixed.").with_condition(uses_priors),
        m0: f64 = Param::number("Prior mean of μ", "", Domain::LOCATION, "0").with_condition(uses_priors),
        s0: f64 = Param::number("Prior SD of μ", "", Domain::SD, "0.5").with_condition(uses_priors),
        trend: bool = Param::switch("Adjust for the covariate")
            .help("For simulated subjects, x is 1 in the upper subgroup and 0 in the lower.")
            .with_condition(|scenario| uses_priors(scenario) && (scenario.has(Settings::x) || is_simulated(scenario) && (scenario.get(SUBGROUP_DIFFERENCE_KEY) != 0.0 || scenario.get(Settings::trend)))),
        slope_sd: f64 = Param::number("Prior SD of the slope", "β", Domain::positive(0.001, 100.0), "1")
            .with_condition(|scenario| uses_priors(scenario) && scenario.get(Settings::trend)),
        theta_ref: f64 = THETA_REF.with_label("Reference value").help("A subject’s value is this times exp(η)."),
        quantity: Rc<str> = Param::text("Quantity’s name", "clearance").group(ParamGroup::Display),
        unit: Rc<str> = Param::text("Quantity’s unit", "L/h").group(ParamGroup::Display),
        x_name: Rc<str> = Param::text("Covariate’s name", "Covariate x").group(ParamGroup::Display).with_condition(|scenario| scenario.has(Settings::x)),
        plausible_lo: f64 = Param { label: "Lowest plausible value", ..PLAUSIBLE_LIMIT_PARAM }.default("2"),
        plausible_hi: f64 = Param { label: "Highest plausible value", ..PLAUSIBLE_LIMIT_PARAM }.default("50"),
    }
}

pub static SCREEN: Screen = Screen {
    key: "subjects",
    title: "Subjects",
    schema: Schema {
        params: &[
            &create_simulation_params(Domain::LOCATION, Domain::SD_OR_ZERO, 1000.0),
            Settings::PARAMS,
            &[create_axis_title_param("Log clearance ratio η")],
            Page::PARAMS,
        ],
        rows: Some(Rows {
            beside: None,
            noun: "subject",
            max: 1000,
            limit: "1,000 subjects",
            simulate: Some(|scenario| {
                let Study { obs, x, .. } = Study::from_scenario(scenario);
                vec![
                    (Settings::obs.name, obs.into_cells()),
                    (Settings::x.name, x.into_cells()),
                ]
            }),
        }),
        conflict: |scenario| {
            let (low, high) = (
                scenario.get(Settings::plausible_lo),
                scenario.get(Settings::plausible_hi),
            );
            if scenario.get(Settings::trend)
                && !scenario.has(Settings::x)
                && !is_simulated(scenario)
            {
                return Some(Conflict::new(
                    &[Settings::trend.name],
                    "A trend needs a covariate. Give a column x, or use trend=off.".into(),
                ));
            }
            if low >= high {
                return Some(Conflict::new(
                    &[Settings::plausible_lo.name, Settings::plausible_hi.name],
                    format!(
                        "The lowest plausible value, {low}, must be below the highest, {high}."
                    ),
                ));
            }
            (scenario.get(Settings::omega_scale) == 0.0
                && scenario.get(Settings::omega_prior) != PriorFamily::Fixed)
                .then(|| {
                    find_zero_scale_conflict(
                        &[Settings::omega_scale.name],
                        Settings::omega_prior.name,
                    )
                })
        },
    },
    panels: &[
        tiers::PANEL,
        estimates::PANEL,
        scale::PANEL,
        prior::PANEL,
        learning::PANEL,
        spread::PANEL,
        checks::PANEL,
        diagram::PANEL,
    ],
    examples: &[
        Example::new(
            "eight",
            "Eight subjects",
            "",
            "Measurements spread more widely than the subjects do.",
        ),
        Example::new(
            "skewed",
            "Median against mean",
            "panel=scale&omega=0.8",
            "A wide lognormal population has its mean well above its median.",
        ),
        Example::new(
            "vague",
            "Vague priors",
            "panel=prior&s0=3&omega_scale=3",
            "Priors that look harmless imply impossible subjects.",
        ),
        Example::new(
            "structure",
            "A hidden subgroup",
            "panel=checks&omega=0.1&s=0.1&split=1.2&count=30",
            "An unmodelled covariate: one normal describes nobody. Switch the trend on to reveal the subgroups.",
        ),
        Example::new(
            "confounded",
            "Biology or noise?",
            "panel=spread&s=0.6&omega=0.3",
            "With noisy measurements, ω cannot be told from zero or from large.",
        ),
        Example::new(
            "mismatch",
            "The wrong shape",
            "panel=checks&s=0.1&obs=-1.9&obs=-1.6&obs=-0.3&obs=-0.2&obs=-0.15&obs=-0.1&obs=-0.05&obs=0&obs=0.02&obs=0.05&obs=0.1&obs=0.12&obs=0.15&obs=0.2&obs=0.25&obs=0.3",
            "Two poor metabolisers give a tail that no lognormal has.",
        ),
        Example::new(
            "hyperprior",
            "The prior decides",
            "panel=spread&obs=-0.3&obs=0.05&obs=0.45",
            "Three subjects leave ω close to its prior.",
        ),
    ],
    about: content::ABOUT_SUBJECTS,
    report: &["estimates", "spread", "checks"],
    row_results: Some("subject"),
    r_script: |scenario| {
        (scenario.get(Settings::omega_prior) == PriorFamily::Fixed)
            .then_some(include_str!("../../../content/r/subjects.R"))
    },
    import: Some(import::IMPORT),
    priors: import::PRIORS,
    apply_warning_action: |id, scenario| estimates::WARNING_ACTIONS.apply(id, scenario),
    ..Screen::DEFAULT
};

/// The measurements, given or simulated.
struct Study {
    settings: Settings,
    obs: Vec<f64>,
    standard_errors: Vec<f64>,
    /// The covariate, if there is one. The subgroup of simulated subjects is one only under a trend.
    x: Vec<f64>,
    /// The true population and each subject's true η, if simulated.
    truth: Option<(Population, Vec<f64>)>,
}

impl Study {
    fn from_scenario(scenario: &Scenario) -> Self {
        let settings = Settings::from(scenario);
        let Some((population, count)) = get_true_population(scenario) else {
            return Self {
                obs: settings.obs.clone(),
                standard_errors: if settings.se.is_empty() {
                    vec![settings.s; settings.obs.len()]
                } else {
                    settings.se.clone()
                },
                x: settings.x.clone(),
                settings,
                truth: None,
            };
        };
        let measure =
            |(eta, mut rng): (f64, crate::math::SeededRng)| (eta, eta + settings.s * rng.normal());
        let (etas, obs) = (0..count)
            .map(|index| measure(population.subject(index)))
            .unzip();
        Self {
            standard_errors: vec![settings.s; count],
            x: (0..count)
                .filter(|_| settings.trend)
                .map(Population::get_subgroup)
                .collect(),
            settings,
            obs,
            truth: Some((population, etas)),
        }
    }

    fn mu_prior(&self) -> Normal {
        Normal::new(self.settings.m0, self.settings.s0)
    }

    fn omega_prior(&self) -> ScalePrior {
        self.settings
            .omega_prior
            .with_scale(self.settings.omega_scale)
    }

    /// The measurement SD or, if subjects have their own, the root mean square of those.
    fn compute_typical_sd(&self) -> f64 {
        if self.settings.se.is_empty() {
            self.settings.s
        } else {
            crate::math::mean(
                &self
                    .settings
                    .se
                    .iter()
                    .map(|se| se * se)
                    .collect::<Vec<_>>(),
            )
            .sqrt()
        }
    }

    /// Adds `quantity.name` and `quantity.unit`, which may be empty.
    fn add_quantity_readouts(&self, output: &mut PanelOutput) {
        output.add_readout(
            "quantity.name",
            Quantity::Text(self.settings.quantity.clone()),
        );
        output.add_readout(
            "quantity.unit",
            Quantity::from_text([" ", &self.settings.unit].concat().trim_end()),
        );
    }

    /// The quantity's name and unit, for an axis.
    fn create_quantity_title(&self) -> String {
        let Settings { quantity, unit, .. } = &self.settings;
        crate::text::capitalise(
            &[
                &**quantity,
                if unit.is_empty() { "" } else { " in " },
                &**unit,
            ]
            .concat(),
        )
    }

    fn fit_hierarchy(&self, context: &Context) -> Result<FittedHierarchy> {
        let create_numbered_labels = || {
            (1..=self.obs.len())
                .map(|row| Rc::from(row.to_string()))
                .collect()
        };
        let labels = if self.truth.is_some() {
            create_numbered_labels()
        } else {
            self.settings.label.clone()
        };
        FittedHierarchy::new(context, &|| self.create_model(), "subject", labels, 0)
    }

    fn create_model(&self) -> Result<Hierarchy> {
        let estimates: Vec<Normal> = self
            .obs
            .iter()
            .zip(&self.standard_errors)
            .map(|(&obs, &se)| Normal::new(obs, se))
            .collect();
        let trend = self.settings.trend.then_some(Trend {
            x: &self.x,
            slope_sd: self.settings.slope_sd,
        });
        Hierarchy::new(&estimates, Some(self.mu_prior()), self.omega_prior(), trend)
    }

    /// Returns the true population if the data are simulated, else the population at the posterior
    /// medians. The readout `basis` states which.
    fn population(&self, context: &Context, output: &mut PanelOutput) -> Result<Population> {
        let (population, basis) = match &self.truth {
            Some((population, _)) => (*population, "The true population"),
            None => {
                let FittedHierarchy { fit, tau, .. } = self.fit_hierarchy(context)?;
                let eta = Normal::new(fit.mu()?.quantile(0.5), tau.median);
                (
                    Population {
                        eta,
                        split: 0.0,
                        seed: 0,
                    },
                    "The population at the posterior medians of μ and ω",
                )
            }
        };
        output.add_readout("basis", Quantity::Text(basis.into()));
        output.add_number(
            "population.omega",
            "Between-subject SD drawn",
            Quantity::plain(population.distribution().sd()),
        );
        Ok(population)
    }
}

const OMEGA_HEADLINE: (&str, &str) = (
    "Between-subject SD ω",
    "{omega.median:s} ({omega.lower:s} to {omega.upper:s})",
);
