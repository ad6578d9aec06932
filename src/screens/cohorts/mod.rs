//! The full hierarchical model on a table of cohorts.

mod checks;
mod diagram;
mod estimates;
mod examples;
mod import;
mod outcome;
pub mod prior;
mod priors;
mod sensitivity;
mod spread;
mod target;

use std::rc::Rc;

use outcome::Outcome;

use super::heterogeneity::PriorFamily;
use super::{Panel, Screen};
use crate::figures::hierarchy::{FittedHierarchy, leave_one_out, warnings};
use crate::math::Normal;
use crate::model::hierarchy::{Exnex, Hierarchy, Trend};
use crate::panel::page::{AXIS, Page, create_axis_title_param, shows_panel};
use crate::panel::params::*;
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::scenario::param::{MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Conflict, Domain, InputError, Param, Scenario, Schema};
use crate::{Result, choices, content, parameters};

choices! {
    pub enum OutcomeKind {
        Normal = "normal" "Estimates",
        Binomial = "binomial" "Responders",
        Poisson = "poisson" "Events",
    }
}

choices! {
    pub enum EstimandKind {
        Unstated = "unstated" "Not stated",
        Arm = "arm" "One arm’s mean",
        Effect = "effect" "A treatment effect",
    }
}

choices! {
    pub enum MuPrior {
        Normal = "normal" "Normal",
        Flat = "flat" "Flat",
        Fixed = "fixed" "Fixed",
    }
}

const DEFAULT_AXIS_TITLE: &str = "Cohort’s value θ";
const COUNT_DOMAIN: Domain = Domain::integer_range(0.0, MAX_COUNT);
const MAX_COUNT: f64 = 1e9;
const CELL: Param = Param::number("", "", COUNT_DOMAIN, "")
    .observed()
    .column(MissingColumnPolicy::Refused);

pub fn has_outcome(scenario: &Scenario, outcome: OutcomeKind) -> bool {
    scenario.get(Settings::outcome) == outcome
}

fn get_cell_value(scenario: &Scenario, key: &str, row: usize) -> f64 {
    scenario
        .cells(key)
        .get(row)
        .map_or(1.0, crate::scenario::Cell::number)
}

/// Returns `slider` for count outcomes only: log odds and log rates have the same range in any
/// table.
fn restrict_slider_to_counts(scenario: &Scenario, slider: SliderScale) -> Option<SliderScale> {
    (!has_outcome(scenario, OutcomeKind::Normal)).then_some(slider)
}

const PRIOR_MEAN: Param =
    Param::number("", "", Domain::LOCATION, "0").with_slider_scale(|scenario, _| {
        restrict_slider_to_counts(scenario, SliderScale::Linear(-8.0, 5.0))
    });
const PRIOR_SD: Param = Param::number("", "", Domain::SD, "1").with_slider_scale(|scenario, _| {
    restrict_slider_to_counts(scenario, SliderScale::Log(0.05, 10.0))
});

parameters! {
    pub struct Settings {
        target: f64 = Param::selector("Target cohort", |scenario| scenario.get(Settings::label)),
        label: Vec<Rc<str>> = Param::text("Cohort", "Infants|Toddlers|Children|Adolescents")
            .observed()
            .column(MissingColumnPolicy::Numbered),
        est: Vec<f64> = Param::number("Estimate", "", Domain::LOCATION, "0.40|0.15|0.02|-0.05")
            .observed()
            .column(MissingColumnPolicy::Refused)
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Normal)),
        se: Vec<f64> = Param::number("Standard error", "", Domain::SD, "0.25|0.15|0.10|0.08")
            .observed()
            .column(MissingColumnPolicy::Refused)
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Normal)),
        r: Vec<f64> = CELL.with_label("Responders")
            .with_slider_scale(|scenario, row| Some(SliderScale::Linear(0.0, get_cell_value(scenario, Settings::n.name, row))))
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Binomial)),
        n: Vec<f64> = CELL.with_label("Patients")
            .with_domain(Domain::integer_range(1.0, MAX_COUNT))
            .with_slider_scale(|scenario, row| create_count_slider(1.0, get_cell_value(scenario, Settings::n.name, row)))
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Binomial)),
        events: Vec<f64> = CELL.with_label("Events")
            .with_slider_scale(|scenario, row| create_count_slider(0.0, get_cell_value(scenario, Settings::events.name, row)))
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Poisson)),
        exposure: Vec<f64> = CELL.with_label("Exposure")
            .with_domain(Domain::between(1e-6, 1e12).with_slider(SliderScale::Log(1.0, 100.0)))
            .with_slider_scale(|scenario, row| {
                let exposure = get_cell_value(scenario, Settings::exposure.name, row);
                Some(SliderScale::Log(0.1 * exposure, 10.0 * exposure))
            })
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Poisson)),
        x: Vec<f64> = Param::number("Covariate", "x", Domain::LOCATION.with_slider(SliderScale::None), "")
            .default("0.5|1.5|7|15")
            .observed()
            .column(MissingColumnPolicy::Absent),
        outcome: OutcomeKind = Param::choice("Outcome type", OutcomeKind::OPTIONS).observed(),
        estimand: EstimandKind = Param::choice("Each estimate is", EstimandKind::OPTIONS)
            .help("A design borrows one arm’s mean for its control arm, and a treatment effect for its effect.")
            .group(ParamGroup::Query)
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Normal) && shows_panel(scenario, &["prior"])),
        sigma: Option<f64> = Param::number("One patient’s SD", "σ", Domain::SD, "")
            .help("An estimate from n patients has the standard error σ/√n. The effective sample size and a design both need it.")
            .group(ParamGroup::Query)
            .with_domain(Domain::SD.with_slider(SliderScale::None))
            .with_condition(|scenario| has_outcome(scenario, OutcomeKind::Normal) && shows_panel(scenario, &["prior"])),
        tau_prior: PriorFamily = Param::choice("Prior for τ", PriorFamily::OPTIONS),
        tau_scale: f64 = Param::number("Scale of τ’s prior", "", Domain::SD_OR_ZERO, "0.5")
            .help("The prior’s scale, its upper end if uniform, or τ itself if fixed.")
            .with_slider_scale(|scenario, _| restrict_slider_to_counts(scenario, SliderScale::Log(0.02, 4.0))),
        w: f64 = W.default("1")
            .help("The prior weight on the other cohorts’ prediction. It acts on this panel alone.")
            .with_condition(|scenario| shows_panel(scenario, &["target"])),
        sd_weak: f64 = VAGUE_SD_PARAM.with_slider_scale(PRIOR_SD.get_slider_scale).with_condition(|scenario| shows_panel(scenario, &["target"])),
        mu_prior: MuPrior = Param::choice("Prior for the mean μ", MuPrior::OPTIONS),
        mu_mean: f64 = PRIOR_MEAN.with_label("Prior mean of μ")
            .help("For responders this is in log odds, and for events it is a log rate.")
            .with_condition(|scenario| scenario.get(Settings::mu_prior) != MuPrior::Flat),
        mu_sd: f64 = PRIOR_SD.with_label("Prior SD of μ")
            .with_condition(|scenario| scenario.get(Settings::mu_prior) == MuPrior::Normal),
        trend: bool = Param::switch("Adjust for the covariate")
            .with_condition(|scenario| scenario.has(Settings::x)),
        slope_sd: f64 = Param::number("Prior SD of the slope", "β", Domain::SD, "1")
            .with_domain(Domain::positive(0.001, 100.0))
            .with_condition(|scenario| scenario.get(Settings::trend)),
        p_ex: f64 = Param::number("Prior probability of exchangeability", "", Domain::PROBABILITY, "1")
            .help("Below 1, each cohort may have a prior of its own (the EXNEX model).")
            .with_condition(|scenario| scenario.get(Settings::mu_prior) != MuPrior::Flat),
        nex_mean: f64 = PRIOR_MEAN.with_label("Non-exchangeable component’s mean")
            .with_condition(|scenario| scenario.get(Settings::p_ex) < 1.0),
        nex_sd: f64 = PRIOR_SD.with_label("Non-exchangeable component’s SD")
            .default("2")
            .with_condition(|scenario| scenario.get(Settings::p_ex) < 1.0),
        threshold: Option<f64> = THRESHOLD.with_label("Effect threshold, optional").group(ParamGroup::Decision)
            .default("")
            .with_percent_display(|scenario| scenario.get(Settings::outcome) == OutcomeKind::Binomial)
            .with_domain(Domain::LOCATION.or_percent().with_slider(SliderScale::None)),
        x_name: Rc<str> = Param::text("Covariate’s name", "Covariate x")
            .group(ParamGroup::Display)
            .with_condition(|scenario| scenario.has(Settings::x)),
    }
}

const LEAVE_ONE_OUT: Panel = Panel {
    key: "leave-one-out",
    title: "Leave one out",
    caption: "The {centre.word} for {target.label} with each cohort left out. A small p says the rest did not predict that cohort.",
    controls: &["est", "se", "r", "events", "tau_scale"],
    compute_output: |context| {
        analyse(context, |context, analysis, output| {
            leave_one_out::plot_leave_one_out(context, &analysis.fitted, output)
        })
    },
};

pub static SCREEN: Screen = Screen {
    key: "cohorts",
    title: "Cohorts",
    schema: Schema {
        params: &[
            Settings::PARAMS,
            &[create_axis_title_param(DEFAULT_AXIS_TITLE)],
            Page::PARAMS,
        ],
        rows: Some(COHORTS),
        conflict: find_conflict,
    },
    panels: &[
        estimates::PANEL,
        target::PANEL,
        spread::PANEL,
        LEAVE_ONE_OUT,
        sensitivity::PANEL,
        checks::PANEL,
        prior::PANEL,
        diagram::PANEL,
    ],
    examples: examples::EXAMPLES,
    about: content::ABOUT_COHORTS,
    report: &["estimates", "spread", "sensitivity"],
    row_results: Some("cohort"),
    r_script: |scenario| {
        let Settings {
            tau_prior,
            outcome,
            p_ex,
            ..
        } = scenario.into();
        (tau_prior == PriorFamily::Fixed && outcome == OutcomeKind::Normal && p_ex == 1.0)
            .then_some(include_str!("../../../content/r/cohorts.R"))
    },
    import: Some(import::IMPORT),
    priors: priors::ALL,
    reconcile_scenario: |previous, scenario| {
        if previous.get(Settings::outcome) == scenario.get(Settings::outcome) {
            return String::new();
        }
        SCREEN.replace_with_example(scenario, Outcome::from_scenario(scenario).example)
    },
    get_default_query: |pairs| {
        String::from(
            match pairs
                .iter()
                .find(|pair| pair.0 == Settings::outcome.name)
                .map(|pair| pair.1.as_str())
            {
                Some("binomial") => "outcome=binomial&r=2&r=0&r=7&r=9&n=15&n=13&n=29&n=40",
                Some("poisson") => {
                    "outcome=poisson&events=14&events=0&events=31&exposure=22.5&exposure=4&exposure=61"
                }
                _ => "",
            },
        )
    },
    apply_warning_action: |id, scenario| priors::WARNING_ACTIONS.apply(id, scenario),
    ..Screen::DEFAULT
};

fn find_conflict(scenario: &Scenario) -> Option<Conflict> {
    let (settings, outcome) = (Settings::from(scenario), Outcome::from_scenario(scenario));
    let [first, second] = outcome.columns.map(|key| key.name);
    let create_conflict = |keys, message: &str| Some(Conflict::new(keys, message.into()));
    if !scenario.has(outcome.columns[0]) {
        return create_conflict(
            &[Settings::outcome.name],
            &format!("This kind of data needs the columns {first} and {second}."),
        );
    }
    if let Some(row) = settings.r.iter().zip(&settings.n).position(|(r, n)| r > n) {
        let cause = describe_excess_responders(settings.r[row], settings.n[row]);
        let error = InputError::Cell {
            row: row as u64 + 1,
            column: Settings::r.name.into(),
            cause,
        };
        return Some(Conflict {
            keys: &[Settings::r.name, Settings::n.name],
            error,
        });
    }
    if settings.trend && settings.x.is_empty() {
        return create_conflict(
            &[Settings::trend.name],
            "A trend needs a covariate. Give a column x, or use trend=off.",
        );
    }
    if settings.mu_prior == MuPrior::Flat
        && (settings.outcome != OutcomeKind::Normal || settings.p_ex < 1.0)
    {
        return create_conflict(
            &[Settings::mu_prior.name],
            "With counts or EXNEX, a flat prior for μ may give an improper posterior. Use a normal prior.",
        );
    }
    if let Some(threshold) = settings
        .threshold
        .filter(|&threshold| !outcome.scale.to_theta(threshold).is_finite())
    {
        let valid_range = if outcome.scale == Scale::LogOdds {
            "between 0 and 1, such as 0.3 or 30%"
        } else {
            "above 0"
        };
        return create_conflict(
            &[Settings::threshold.name],
            &format!("The threshold is {threshold}, but must be {valid_range}."),
        );
    }
    if settings.tau_scale == 0.0 && settings.tau_prior != PriorFamily::Fixed {
        return Some(find_zero_scale_conflict(
            &[Settings::tau_scale.name],
            Settings::tau_prior.name,
        ));
    }
    find_target_conflict(
        &[Settings::target.name],
        settings.target,
        scenario.row_count(),
    )
}

impl Settings {
    fn create_mu_prior(&self) -> Option<Normal> {
        match self.mu_prior {
            MuPrior::Normal => Some(Normal::new(self.mu_mean, self.mu_sd)),
            MuPrior::Flat => None,
            MuPrior::Fixed => Some(Normal::new(self.mu_mean, 0.0)),
        }
    }
}

fn create_model(scenario: &Scenario) -> Result<Hierarchy> {
    let settings = Settings::from(scenario);
    let trend = settings.trend.then_some(Trend {
        x: &settings.x,
        slope_sd: settings.slope_sd,
    });
    let (likelihoods, tau_prior) = (
        Outcome::from_scenario(scenario).create_likelihoods(scenario),
        settings.tau_prior.with_scale(settings.tau_scale),
    );
    let exnex = Exnex {
        p_ex: settings.p_ex,
        nex_prior: Normal::new(settings.nex_mean, settings.nex_sd),
    };
    Hierarchy::from_likelihoods(likelihoods, settings.create_mu_prior(), tau_prior, trend)?
        .with_exnex(Some(exnex))
}

/// The settings and the fitted model that all panels share.
pub struct Analysis {
    pub settings: Settings,
    pub outcome: Outcome,
    pub fitted: FittedHierarchy,
}

impl Analysis {
    pub fn new(context: &Context) -> Result<Self> {
        let settings = Settings::from(context.scenario);
        let fitted = FittedHierarchy::new(
            context,
            &|| create_model(context.scenario),
            "cohort",
            settings.label.clone(),
            settings.target as usize - 1,
        )?;
        Ok(Self {
            settings,
            outcome: Outcome::from_scenario(context.scenario),
            fitted,
        })
    }
}

/// Fits the model, raises its warnings, and calls `complete_output` to add the panel's own output.
fn analyse(
    context: &Context,
    complete_output: fn(&Context, &Analysis, &mut PanelOutput) -> Result<()>,
) -> Result<PanelOutput> {
    let analysis = Analysis::new(context)?;
    let Analysis {
        settings,
        outcome,
        fitted,
    } = &analysis;
    let context = &context.with_scale(
        outcome.scale,
        outcome
            .title
            .filter(|_| &*context.scenario.get(AXIS) == DEFAULT_AXIS_TITLE),
    );
    let mut output = PanelOutput::default();
    let status = match (
        settings.mu_prior == MuPrior::Fixed,
        settings.tau_prior == PriorFamily::Fixed,
    ) {
        (true, true) => "μ and τ are taken as known",
        (true, false) => "μ is taken as known and τ is estimated",
        (false, true) => "μ is estimated and τ is taken as known",
        (false, false) => "μ and τ are estimated",
    };
    output.add_readout("status", Quantity::from_text(status));
    let unused_x = (!settings.trend && !settings.x.is_empty()).then_some(&settings.x[..]);
    warnings::raise_warnings(
        context,
        fitted,
        unused_x,
        &priors::WARNING_ACTIONS,
        &mut output,
    )?;
    complete_output(context, &analysis, &mut output)?;
    output.add_interval("tau", "Between-cohort SD τ", fitted.tau);
    Ok(output)
}

const TAU_HEADLINE: (&str, &str) = (
    "Between-cohort SD τ",
    "{tau.median:s} ({tau.lower:s} to {tau.upper:s})",
);
