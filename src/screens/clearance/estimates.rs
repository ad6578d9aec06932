use super::analysis::Method;
use super::{Analysis, analyse};
use crate::Result;
use crate::figures::forest::{Forest, ForestData};
use crate::math::{Marginal, median};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "estimates",
    title: "Estimates",
    caption: "Each subject’s clearance with no pooling, and its posterior.{caption.ending}",
    controls: &[
        "samples",
        "first_time",
        "last_time",
        "by_weight",
        "sigma",
        "plug_in",
    ],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let study = &analysis.study;
    let data = match &analysis.method {
        Method::Quadrature(fitted) => ForestData::from_hierarchy(context, fitted)?,
        Method::Joint(fit) => ForestData {
            rows: analysis.get_row_labels(),
            likelihoods: &analysis.likelihoods,
            posteriors: analysis
                .etas
                .iter()
                .map(|eta| (eta.clone(), None))
                .collect(),
            mu: analysis.mu.clone(),
            new: fit.get_new_subject_eta()?,
            pooled: fit.fit_pooled_eta(context)?,
        },
    };
    let mut forest = Forest::from_scaled_rows(context, output, data, &|index| study.scale(index))?;
    if let Some(weight) = study.weight_ref {
        let at_weight = format!(", {} kg", crate::text::format_significant(weight, 3));
        forest
            .population
            .iter_mut()
            .for_each(|row| row.name += &at_weight);
    }
    forest.selected = Some(analysis.target);
    forest.is_sampled = analysis.joint_fit.is_some();
    for (index, unit) in forest.units.iter_mut().enumerate() {
        unit.truth = study.subjects[index]
            .truth
            .map(|eta| study.scale(index).to_natural(eta));
    }
    output.plots = forest.create_plots(context);
    output.sentence = match analysis.compute_shrinkage() {
        Some(shrinkage) if shrinkage > 0.0 => {
            "η-shrinkage is {eta.shrinkage}: the SD of the posterior means is that far below ω"
        }
        Some(_) => "η-shrinkage is {eta.shrinkage}: the SD of the posterior means is above ω",
        None => "One subject cannot show how subjects vary",
    };
    let ending = match output.get_readout("weakly_informed")? {
        Quantity::Text(note) if !note.is_empty() => note,
        _ => " Sparse or early sampling shrinks them together.".into(),
    };
    output.add_readout("caption.ending", Quantity::Text(ending));
    match (&analysis.method, &analysis.joint_fit) {
        (Method::Joint(fit), _) => fit.report_volumes(context, output),
        (_, Some(fit)) => {
            let get_width = |eta: &Marginal| {
                let interval = eta.interval(context.level);
                interval.upper - interval.lower
            };
            let compute_ratio = |(index, eta)| Ok(get_width(eta) / get_width(&fit.get_eta(index)?));
            let ratios: Vec<f64> = analysis
                .etas
                .iter()
                .enumerate()
                .map(compute_ratio)
                .collect::<Result<_>>()?;
            output.add_number(
                "plug_in.width",
                "Median interval width, as a share of the joint fit’s",
                Quantity::percent(median(&ratios)),
            );
            output.sentence = "With the estimates treated as known, intervals have {plug_in.width} of their proper width";
            Ok(())
        }
        (_, None) => Ok(()),
    }
}
