//! Five approaches on the same data.

mod conflict;
mod diagram;
mod estimates;
mod priors;
mod repeated;
mod tipping;
mod trials;

use super::robust_prior::{self, VAGUE_NOT_WIDER_WARNING};
use super::sources::MEPOLIZUMAB_SOURCE;
use super::{Example, Screen};
use crate::Result;
use crate::chart::MarkStyle;
use crate::chart::style::{HIERARCHICAL, NO_BORROWING, POOLED, POSTERIOR, PRIOR};
use crate::math::Distribution;
use crate::math::Normal;
use crate::model::Prior;
use crate::model::SuccessRule;
use crate::model::{Approach, Comparison};
use crate::panel::page::{Page, create_axis_title_param, shows_panel};
use crate::panel::params::*;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::param::{MissingColumnPolicy, ParamGroup, SliderScale};
use crate::scenario::{Domain, Param, Schema};
use crate::{choices, content, parameters};

choices! {
    pub enum Measure {
        Power = "power" "Probability of success",
        Bias = "bias" "Bias",
        Rmse = "rmse" "RMSE",
        Coverage = "coverage" "Coverage",
    }
}

parameters! {
    pub struct Settings {
        runs: f64 = Param::draws("Trials run", 10_000.0, &[("Run 1", 1.0), ("Run 100", 100.0), ("Run 1,000", 1000.0)])
            .with_domain(Domain::integer_range(1.0, 10_000.0).with_slider(SliderScale::Log(1.0, 1000.0)))
            .default("100")
            .with_condition(|scenario| shows_panel(scenario, &["trials"])),
        measure: Measure = Param::choice("Measure", Measure::OPTIONS).selecting_view().with_condition(|scenario| shows_panel(scenario, &["repeated", "trials"])),
        truth: f64 = Param::number("True value", "θ", Domain::LOCATION, "0.40").group(ParamGroup::Query).with_condition(|scenario| shows_panel(scenario, &["repeated", "trials"])),
        y: f64 = ESTIMATE.with_condition(|scenario| !shows_panel(scenario, &["repeated", "trials"])),
        s: f64 = STANDARD_ERROR,
        n: f64 = Param::number("Patients in the cohort", "n", Domain::integer_range(1.0, 1e6).with_slider(SliderScale::Linear(1.0, 200.0)), "12")
            .help("It is used only for each prior’s effective sample size.")
            .observed()
            .with_condition(|scenario| shows_panel(scenario, &["estimates"])),
        r#ref: Vec<f64> = REFERENCE.column(MissingColumnPolicy::Retained),
        ref_se: f64 = REFERENCE_SE.default("0.08"),
        tau_scale: f64 = Param::number("Scale of τ’s prior", "", Domain::SD, "0.25")
            .help("The scale of the half-normal prior on the between-cohort SD.")
            .with_condition(|scenario| !shows_panel(scenario, &["tipping"])),
        kappa: f64 = KAPPA.with_condition(|scenario| !shows_panel(scenario, &["tipping"])),
        w: f64 = W,
        sd_borrow: Vec<f64> = SD_BORROW.column(MissingColumnPolicy::Retained),
        share: Vec<f64> = SHARE,
        sd_weak: f64 = VAGUE_SD_PARAM,
        weak_mean: Option<f64> = VAGUE_MEAN_PARAM,
        threshold: f64 = THRESHOLD.group(ParamGroup::Decision),
        direction: Direction = Param::choice("Success means", Direction::OPTIONS).group(ParamGroup::Decision).with_condition(|scenario| shows_panel(scenario, &["tipping", "repeated", "trials"])),
        certainty: f64 = Param::number("Posterior probability cut-off", "", Domain::between(0.5, 0.9999).with_slider(SliderScale::Linear(0.75, 0.999)), "0.975")
            .help("A trial succeeds when the posterior probability exceeds this.")
            .group(ParamGroup::Decision)
            .with_condition(|scenario| shows_panel(scenario, &["tipping", "repeated", "trials"])),
    }
}

pub static SCREEN: Screen = Screen {
    key: "compare",
    title: "Compare",
    schema: Schema { params: &[Settings::PARAMS, &[SEED, create_axis_title_param("Effect θ")], Page::PARAMS], rows: Some(COMPONENTS), conflict: find_share_conflict },
    panels: &[estimates::PANEL, conflict::PANEL, tipping::PANEL, trials::PANEL, repeated::PANEL, diagram::PANEL],
    examples: &[
        Example::new("infants", "Infants and a reference", "", "Three ways of partial borrowing land between the two extremes."),
        Example::new(
            "borderline",
            "A borderline trial",
            "y=0.25&ref=0.55&sd_borrow=0.12&truth=0.3",
            "Without borrowing the trial fails. A favourable reference makes it succeed, at a higher type I error.",
        ),
        Example::new("conflict", "A conflict", "y=1.6", "Only the priors that adapt to the data stop borrowing."),
        Example::new("optimistic", "An optimistic reference", "panel=repeated&ref=0.5&truth=0.3", "Borrowing raises the power, and also the type I error."),
        Example::new(
            "mepolizumab",
            "Mepolizumab in adolescents",
            "panel=tipping&direction=below&y=-0.395&s=0.703&n=25&ref=-0.694&ref_se=0.1304&sd_borrow=0&weak_mean=0&sd_weak=3.521363372331802&w=0.7&truth=-0.694&exp=on&axis=Log+rate+ratio",
            "The published tipping point is a weight of 0.7 on the adults.",
        )
        .from(MEPOLIZUMAB_SOURCE),
        Example::new(
            "belimumab",
            "Belimumab in childhood lupus",
            "panel=tipping&y=0.3712&s=0.4243&n=92&ref=0.481&ref_se=0.1208&sd_borrow=0&weak_mean=0&sd_weak=2.87&w=0.55&truth=0.481&exp=on&axis=Log+odds+ratio",
            "An approximation: the published tipping point, 0.55, used covariates and a coarser grid.",
        )
        .from("Pottackal et al. 2025, Lupus, doi 10.1177/09612033251349930; derived from counts read second-hand."),
    ],
    about: content::ABOUT_COMPARE,
    report: &["estimates", "tipping", "repeated"],
    initial_example: Some("borderline"),
    r_script: |_| Some(include_str!("../../../content/r/compare.R")),
    priors: priors::PRIORS,
    has_multiple_posteriors: true,
    apply_warning_action: |_, scenario| super::robust_prior::widen_vague_component(scenario),
    ..Screen::DEFAULT
};

/// An approach's key, style and description, shared by all panels.
struct ApproachDescription {
    approach: Approach,
    key: &'static str,
    style: MarkStyle,
    strength: &'static str,
    limitation: &'static str,
}

const fn describe_approach(
    approach: Approach,
    key: &'static str,
    style: MarkStyle,
    strength: &'static str,
    limitation: &'static str,
) -> ApproachDescription {
    ApproachDescription {
        approach,
        key,
        style: style.as_result(),
        strength,
        limitation,
    }
}

impl ApproachDescription {
    fn get_inline_label(&self) -> &'static str {
        match self.approach {
            Approach::None => "no borrowing",
            Approach::Pooled => "pooling",
            Approach::Hierarchical => "the hierarchical model",
            Approach::Commensurate => "the commensurate prior",
            Approach::Mixture => "the mixture",
        }
    }
    fn get_name(&self, context: &Context) -> &'static str {
        if context.is_wide() {
            self.style.name
        } else {
            [
                "None",
                "Pooled",
                self.style.name,
                self.style.name,
                "Mixture",
            ][self.approach as usize]
        }
    }
}

const APPROACHES: [ApproachDescription; 5] = [
    describe_approach(
        Approach::None,
        "none",
        NO_BORROWING,
        "It assumes nothing",
        "it is imprecise",
    ),
    describe_approach(
        Approach::Pooled,
        "pooled",
        POOLED,
        "It is the most precise",
        "it hides real differences",
    ),
    describe_approach(
        Approach::Hierarchical,
        "hierarchical",
        HIERARCHICAL,
        "It estimates τ",
        "it leans on the hyperprior",
    ),
    describe_approach(
        Approach::Commensurate,
        "commensurate",
        PRIOR.named("Commensurate"),
        "It is explicit",
        "a fixed κ ignores a conflict",
    ),
    describe_approach(
        Approach::Mixture,
        "mixture",
        POSTERIOR.named("Robust mixture"),
        "It reacts to conflict",
        "its components matter",
    ),
];

/// Lists the approaches that are not hidden.
fn list_visible_approaches<'a>(
    context: &'a Context,
) -> impl DoubleEndedIterator<Item = &'static ApproachDescription> + 'a {
    APPROACHES
        .iter()
        .filter(|entry| !context.is_hidden(entry.style))
}

/// Returns the last visible approach, which the summary sentence describes, and adds its `focus`
/// readouts.
fn get_focused_approach(
    context: &Context,
    output: &mut PanelOutput,
) -> &'static ApproachDescription {
    let entry = list_visible_approaches(context)
        .next_back()
        .unwrap_or(&APPROACHES[0]);
    output.add_readout("focus.name", Quantity::from_text(entry.get_inline_label()));
    output.add_alias("focus", entry.key);
    entry
}

/// Creates a headline with one value per visible approach. `values` are in the order of
/// [`APPROACHES`].
fn create_headline(
    context: &Context,
    values: [&'static str; 5],
) -> Vec<(&'static str, &'static str)> {
    list_visible_approaches(context)
        .map(|entry| (entry.get_name(context), values[entry.approach as usize]))
        .collect()
}

/// The same template for each approach, in the order of [`APPROACHES`].
macro_rules! for_each_approach {
    ($readout:literal) => {
        for_each_approach!($readout, "none" "pooled" "hierarchical" "commensurate" "mixture")
    };
    ($readout:literal, $($key:literal)*) => {
        [$(concat!("{", $key, ".", $readout, "}")),*]
    };
}
use for_each_approach;

/// The analysis that all panels share.
struct Analysis {
    settings: Settings,
    data: Normal,
    comparison: Comparison,
    rule: SuccessRule,
    /// In the order of [`APPROACHES`].
    priors: Vec<Prior>,
}

fn analyse(context: &Context) -> Result<(Analysis, PanelOutput)> {
    let settings = Settings::from(context.scenario);
    let Settings {
        y,
        s,
        ref_se,
        tau_scale,
        kappa,
        sd_weak,
        threshold,
        certainty,
        ..
    } = settings;
    let mixture = robust_prior::Settings::from(context.scenario).create_model(sd_weak)?;
    let comparison = Comparison {
        reference: Normal::new(mixture.borrowing.mean(), ref_se),
        tau_scale,
        kappa,
        mixture,
    };
    let rule = SuccessRule {
        threshold,
        higher_is_better: settings.direction == Direction::Above,
        certainty,
    };
    let priors = APPROACHES
        .iter()
        .map(|entry| comparison.prior(entry.approach))
        .collect::<Result<_>>()?;
    let reference = Quantity::from_input(comparison.reference.mean);
    let warnings = (!comparison.mixture.is_vague_component_widest())
        .then_some(VAGUE_NOT_WIDER_WARNING)
        .into_iter()
        .collect();
    Ok((
        Analysis {
            settings,
            data: Normal::new(y, s),
            comparison,
            rule,
            priors,
        },
        PanelOutput {
            readouts: vec![("reference.mean".into(), reference)],
            warnings,
            ..PanelOutput::default()
        },
    ))
}
