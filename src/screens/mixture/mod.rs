//! The robust mixture prior, whose vague component allows for prior–data conflict.

mod conflict;
mod counting;
mod curves;
mod diagram;
mod weights;

use super::posterior::report_posterior;
use super::robust_prior::{Settings, VAGUE_NOT_WIDER_WARNING};
use super::sources::MEPOLIZUMAB_SOURCE;
use super::{Example, Screen};
use crate::Result;
use crate::content;
use crate::math::Distribution;
use crate::math::{Interval, Mixture, Normal};
use crate::model::{ComponentPosteriors, RobustMixture};
use crate::panel::page::{Page, create_axis_title_param};
use crate::panel::params::*;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::Schema;

pub static SCREEN: Screen = Screen {
    key: "mixture",
    title: "Mixture",
    schema: Schema {
        params: &[Settings::PARAMS, &[crate::figures::rejection_sampling::create_draw_count_param(20_000.0, "20000"), SEED.default("2"), curves::COMPONENTS_PARAM, THRESHOLD, create_axis_title_param("Log parameter θ")], Page::PARAMS],
        rows: Some(COMPONENTS),
        conflict: find_share_conflict,
    },
    panels: &[curves::PANEL, conflict::PANEL, weights::PANEL, counting::PANEL, diagram::PANEL],
    examples: &[
        Example::new("conflict", "A conflict", "", "The vague component predicted these data better, so it takes most of the weight."),
        Example::new("agree", "Agreement", "y=0.2", "When the data agree, the informative component gains weight and the posterior narrows."),
        Example::new("modes", "A bimodal posterior", "y=0.7&sd_borrow=0.1", "Both components keep some weight, so the posterior is far from normal."),
        Example::new("vague", "A very vague component", "sd_weak=100", "A vague component that predicts nothing loses even to a poor reference."),
        Example::new("misplaced", "Both components misplaced", "y=3&s=0.5&sd_weak=0.5", "Two components that are centred on the wrong value both mislead."),
        Example::new("noisy", "Too noisy to tell", "s=1", "Sparse data cannot tell a conflict from chance, so the weight hardly moves."),
        Example::new(
            "fitted",
            "A prior from another tool",
            "y=-70&s=14&ref=-52&ref=-48&ref=-50&sd_borrow=19&sd_borrow=8&sd_borrow=42&share=4&share=4&share=1&sd_weak=88&axis=Change+in+score",
            "A fitted prior goes in as one component per row.",
        ),
        Example::new(
            "mepolizumab",
            "Mepolizumab in adolescents",
            "w=0.7&y=-0.395&s=0.703&ref=-0.694&ref_se=0.1304&sd_borrow=0&weak_mean=0&sd_weak=3.521363372331802&exp=on&axis=Log+rate+ratio",
            "At this weight the interval for the rate ratio just stays below 1.",
        )
        .from(MEPOLIZUMAB_SOURCE),
    ],
    about: content::ABOUT_MIXTURE,
    report: &["curves", "weights"],

    r_script: |_| Some(include_str!("../../../content/r/mixture.R")),
    apply_warning_action: |_, scenario| super::robust_prior::widen_vague_component(scenario),
    ..Screen::DEFAULT
};

/// The analysis that all panels share.
struct Analysis {
    settings: Settings,
    data: Normal,
    model: RobustMixture,
    sides: ComponentPosteriors,
    posterior: Mixture,
    interval: Interval,
    borrow_weight: f64,
}

fn analyse(context: &Context) -> Result<(Analysis, PanelOutput)> {
    let settings = Settings::from(context.scenario);
    let (data, model) = (
        Normal::new(settings.y, settings.s),
        settings.create_model(settings.sd_weak)?,
    );
    let sides = model.compute_component_posteriors(data)?;
    let (posterior, borrow_weight) = (sides.posterior(model.w), sides.borrow_weight(model.w));
    let mut output = PanelOutput {
        working: content::WORKING_MIXTURE,
        ..PanelOutput::default()
    };
    let interval = report_posterior(
        &mut output,
        context,
        data,
        model.borrowing.mean(),
        &posterior,
    )
    .interval;
    output.add_number(
        "borrow.weight",
        "Posterior weight of the informative component",
        Quantity::probability(borrow_weight),
    );
    output.add_number(
        "predictive.ratio",
        "Bayes factor, informative to vague",
        Quantity::positive(sides.ln_predictive_ratio().exp()),
    );
    output.add_number(
        "borrow.mean",
        "Posterior mean of the informative component",
        Quantity::with_unit(sides.borrowing.mean(), data.sd),
    );
    output.add_number(
        "weak.mean",
        "Posterior mean of the vague component",
        Quantity::with_unit(sides.weak.mean(), data.sd),
    );
    let normal_interval =
        Mixture::from(Normal::new(posterior.mean(), posterior.sd())).interval(context.level);
    output.add_readout(
        "shortcut.lower",
        Quantity::with_unit(normal_interval.lower, data.sd),
    );
    output.add_readout(
        "shortcut.upper",
        Quantity::with_unit(normal_interval.upper, data.sd),
    );
    output.add_readout(
        "borrow.predictive.sd",
        Quantity::positive(model.borrowing.sd().hypot(data.sd)),
    );
    output.add_readout(
        "weak.predictive.sd",
        Quantity::positive(model.weak.sd.hypot(data.sd)),
    );
    output.add_readout(
        "reference.mean",
        Quantity::from_input(model.borrowing.mean()),
    );
    output.add_readout(
        "borrow.prior.sd",
        Quantity::from_input(model.borrowing.sd()),
    );
    output.add_readout("weak.weight", Quantity::probability(1.0 - borrow_weight));
    output.add_readout(
        "borrow.predictive",
        Quantity::positive(sides.ln_evidence[0].exp()),
    );
    output.add_readout(
        "weak.predictive",
        Quantity::positive(sides.ln_evidence[1].exp()),
    );
    output
        .headline
        .push(("Posterior weight", "{borrow.weight}"));
    output
        .warnings
        .extend((!model.is_vague_component_widest()).then_some(VAGUE_NOT_WIDER_WARNING));
    Ok((
        Analysis {
            settings,
            data,
            model,
            sides,
            posterior,
            interval,
            borrow_weight,
        },
        output,
    ))
}
