//! Borrowing after covariate adjustment: cohorts' clearances relative to those predicted by
//! allometric scaling and maturation.

mod curve;
mod diagram;
mod import;
mod legend;
mod ratios;

use std::rc::Rc;

use super::scaling::{DataPrior, set_from_data};
use super::{Example, Screen};
use crate::chart::MarkStyle;
use crate::chart::style::{POOLED, PRIOR, VAGUE};
use crate::figures::hierarchy::FittedHierarchy;
use crate::figures::hierarchy::warnings::{self, WarningActions};
use crate::math::{Normal, mean};
use crate::model::WEEKS_PER_YEAR;
use crate::model::hierarchy::Hierarchy;
use crate::model::{Growth, Maturation, ScalePrior};
use crate::panel::page::{Page, create_axis_title_param};
use crate::panel::params::{COHORTS, EXPONENT};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::param::{MissingColumnPolicy, SliderScale};
use crate::scenario::{Domain, Param, Scenario, Schema};
use crate::{Result, choices, content, parameters};

choices! {
    pub enum Rule {
        PerKg = "per-kg" "Per kg",
        Size = "size" "Size",
        Maturation = "maturation" "Size and age",
    }
}

impl Rule {
    fn get_style(self) -> MarkStyle {
        [VAGUE, POOLED, PRIOR][self as usize].named(Self::OPTIONS[self as usize].1)
    }
}

const fn create_column_param(
    label: &'static str,
    min: f64,
    max: f64,
    default: &'static str,
) -> Param {
    Param::number(
        label,
        "",
        Domain::between(min, max).with_slider(SliderScale::None),
        default,
    )
    .observed()
    .column(MissingColumnPolicy::Refused)
}

fn uses_maturation(scenario: &Scenario) -> bool {
    scenario.get(Settings::rule) == Rule::Maturation
}

parameters! {
    pub struct Settings {

        label: Vec<Rc<str>> = Param::text("Cohort", "Preterm|Infants|Toddlers|Children|Preteens|Adolescents")
            .observed()
            .column(MissingColumnPolicy::Numbered),
        cl: Vec<f64> = create_column_param("Clearance, L/h", 1e-6, 1e6, "0.4|1.55|2.85|4|6.1|8.6"),
        se: Vec<f64> = create_column_param("SE of its log", 1e-6, 1e3, "0.3|0.09|0.06|0.05|0.05|0.04"),
        weight: Vec<f64> = create_column_param("Weight, kg", 1e-3, 1e3, "2.6|7.5|12|20|36|62"),
        age: Vec<f64> = create_column_param("Age, years", 0.0, 130.0, "0.1|0.5|2|6|11|16"),
        gestation: Vec<f64> = create_column_param("Gestational age, weeks", 15.0, 50.0, "35|40|40|40|40|40").column(MissingColumnPolicy::Optional("40")),
        adult: f64 = Param::number("Adult’s clearance in L/h", "", Domain::positive(2.0, 50.0), "10")
            .help("At 70 kg.")
            .with_slider_scale(|scenario, _| {
                let adult = scenario.get(Settings::adult);
                Some(SliderScale::Log(adult / 4.0, adult * 4.0))
            }),
        rule: Rule = Param::choice("Expect clearance by", Rule::OPTIONS).default("maturation"),
        exponent: f64 = EXPONENT,
        tm50: f64 = Param::number("TM50, in weeks", "", Domain::between(1.0, 1000.0).with_slider(SliderScale::Linear(20.0, 120.0)), "47.7")
            .help("The postmenstrual age at which maturation is half complete. The default is for glomerular filtration (Rhodin et al. 2009).")
            .with_condition(uses_maturation),
        hill: f64 = Param::number("Hill coefficient", "", Domain::between(0.1, 20.0).with_slider(SliderScale::Linear(0.5, 8.0)), "3.4")
            .with_condition(uses_maturation),
        tau_scale: f64 = Param::number("Scale of τ’s prior", "", Domain::positive(0.02, 4.0), "0.5")
            .help("The scale of the half-normal prior on the between-cohort SD."),
    }
}

pub const MU_PRIOR: Normal = Normal::new(0.0, 1.0);

impl Settings {
    fn get_gestational_age(&self, row: usize) -> f64 {
        self.gestation
            .get(row)
            .copied()
            .unwrap_or(crate::import::growth::TERM_WEEKS)
    }

    fn compute_references(&self, rule: Rule) -> Vec<f64> {
        let growth = Growth {
            adult: self.adult,
            exponent: if rule == Rule::PerKg {
                1.0
            } else {
                self.exponent
            },
            maturation: (rule == Rule::Maturation).then_some(Maturation {
                tm50: self.tm50,
                hill: self.hill,
            }),
        };
        (0..self.cl.len())
            .map(|row| {
                growth.clearance(
                    self.weight[row],
                    self.age[row],
                    self.get_gestational_age(row),
                )
            })
            .collect()
    }

    pub fn compute_log_ratios(&self, rule: Rule) -> Vec<f64> {
        self.cl
            .iter()
            .zip(self.compute_references(rule))
            .map(|(observed, expected)| (observed / expected).ln())
            .collect()
    }

    fn create_model(&self, rule: Rule) -> Result<Hierarchy> {
        let data: Vec<Normal> = self
            .compute_log_ratios(rule)
            .into_iter()
            .zip(&self.se)
            .map(|(ratio, &se)| Normal::new(ratio, se))
            .collect();
        Hierarchy::new(
            &data,
            Some(MU_PRIOR),
            ScalePrior::HalfNormal(self.tau_scale),
            None,
        )
    }

    /// Returns the postmenstrual ages in years. They are positive at birth, so they suit a log
    /// axis.
    fn postmenstrual_ages(&self) -> Vec<f64> {
        self.age
            .iter()
            .enumerate()
            .map(|(row, age)| age + self.get_gestational_age(row) / WEEKS_PER_YEAR)
            .collect()
    }
}

const ADULT: DataPrior = DataPrior {
    keys: &[Settings::adult.name],
    set: |scenario| {
        let settings = Settings::from(&*scenario);
        let adult = settings.adult * mean(&settings.compute_log_ratios(settings.rule)).exp();
        scenario.set_value(
            Settings::adult,
            crate::text::round_to_power_of_ten(
                adult,
                crate::text::compute_decimal_exponent(adult) - 2,
            ),
        );
    },
};

const WARNING_ACTIONS: WarningActions = WarningActions {
    symbol: "τ",
    panels: ["ratios"; 3],
    open_sensitivity: None,
    centre: |scenario| set_from_data(scenario, &[&ADULT]),
    fit_trend: |_| {},
};

pub fn find_youngest_index(settings: &Settings) -> usize {
    crate::math::argsort(&settings.postmenstrual_ages())[0]
}

pub static SCREEN: Screen = Screen {
    key: "growth",
    title: "Growth",
    schema: Schema {
        params: &[
            Settings::PARAMS,
            &[create_axis_title_param(
                "Log ratio of clearance to its reference",
            )],
            Page::PARAMS,
        ],
        rows: Some(COHORTS),
        conflict: |_| None,
    },
    panels: &[curve::PANEL, ratios::PANEL, diagram::PANEL],
    examples: &[
        Example::new(
            "children",
            "Birth to sixteen",
            "",
            "Each rule explains more than the last, and leaves less to borrow across.",
        ),
        Example::new(
            "newborns",
            "Very preterm newborns",
            "rule=size&label=Born+at+26+weeks&label=Born+at+32+weeks&label=Born+on+time&label=Toddlers&label=Children\
             &cl=0.04&cl=0.13&cl=0.44&cl=2.65&cl=4.1&se=0.15&se=0.12&se=0.1&se=0.08&se=0.05\
             &weight=0.9&weight=1.7&weight=3.5&weight=12&weight=21&age=0.02&age=0.02&age=0.03&age=2&age=6\
             &gestation=26&gestation=32&gestation=40&gestation=40&gestation=40",
            "In the smallest, allometric scaling alone does worse than per kg. Maturation corrects it.",
        ),
    ],
    about: content::ABOUT_GROWTH,
    report: &["ratios", "curve"],
    row_results: Some("cohort"),
    import: Some(import::IMPORT),
    priors: &[ADULT],
    has_multiple_posteriors: true,
    apply_warning_action: |id, scenario| WARNING_ACTIONS.apply(id, scenario),
    ..Screen::DEFAULT
};

/// Fits the model under the selected rule, reports it, and calls `complete_output` to add the
/// panel's own output.
fn analyse(
    context: &Context,
    complete_output: fn(&Context, &Settings, &FittedHierarchy, &mut PanelOutput) -> Result<()>,
) -> Result<PanelOutput> {
    let (settings, mut output) = (Settings::from(context.scenario), PanelOutput::default());
    let fitted = FittedHierarchy::new(
        context,
        &|| settings.create_model(settings.rule),
        "cohort",
        settings.label.clone(),
        find_youngest_index(&settings),
    )?;
    warnings::raise_warnings(context, &fitted, None, &WARNING_ACTIONS, &mut output)?;
    for warning in output
        .warnings
        .iter_mut()
        .filter(|warning| warning.id == "mu-conflict")
    {
        (warning.action_label, warning.panel) =
            ("Set the adult’s clearance from the data", "curve");
    }
    let (references, ratios) = (
        settings.compute_references(settings.rule),
        settings.compute_log_ratios(settings.rule),
    );
    for (row, label) in settings.label.iter().enumerate() {
        let (reference, ratio) = (
            format!("reference.{}", row + 1),
            format!("ratio.{}", row + 1),
        );
        let cells = [
            (&*reference, Quantity::positive(references[row])),
            (&*ratio, Quantity::with_unit(ratios[row], settings.se[row])),
        ];
        output.add_row(
            &["Cohort", "Reference in L/h", "Log ratio to it"],
            label,
            "",
            &cells,
        );
    }
    let posteriors = fitted.compute_posteriors(context)?;
    let summaries = context.memoize_each("summaries", posteriors.len(), &|row| {
        Ok(posteriors[row].0.summary(context.level))
    })?;
    for (row, summary) in summaries.into_iter().enumerate() {
        let clearance = summary.interval.map(|log_ratio| {
            crate::panel::Scale::LogMultiple(references[row]).to_natural(log_ratio)
        });
        let cells = [
            (".median", clearance.median),
            (".lower", clearance.lower),
            (".upper", clearance.upper),
        ];
        let headers = &[
            "Posterior clearance in L/h",
            "Median",
            "Lower limit",
            "Upper limit",
        ];
        output.add_row(
            headers,
            &settings.label[row],
            &format!("cohort.{}.clearance", row + 1),
            &cells.map(|(suffix, value)| (suffix, Quantity::positive(value))),
        );
        output.add_summary(
            context,
            &format!("cohort.{}", row + 1),
            &settings.label[row],
            summary,
        );
    }
    output.add_interval("tau", "Between-cohort SD τ", fitted.tau);
    output.add_readout(
        "rule.words",
        Quantity::from_text(["plain weight", "size", "size and age"][settings.rule as usize]),
    );
    output.add_readout(
        "youngest.times",
        Quantity::positive(ratios[fitted.target].exp()),
    );
    output.add_alias("youngest_cohort", &format!("cohort.{}", fitted.target + 1));
    output.headline = vec![
        (
            "Youngest, posterior L/h",
            "{youngest_cohort.clearance.median:s} ({youngest_cohort.clearance.lower:s} to {youngest_cohort.clearance.upper:s})",
        ),
        (
            "Remaining heterogeneity τ",
            "{tau.median:s} ({tau.lower:s} to {tau.upper:s})",
        ),
    ];
    complete_output(context, &settings, &fitted, &mut output)?;
    Ok(output)
}
