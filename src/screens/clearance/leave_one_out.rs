use super::analysis::Method;
use super::{Analysis, analyse};
use crate::Result;
use crate::figures::hierarchy::leave_one_out::{self, LeaveOneOut, Refit};
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "leave-one-out",
    title: "Leave one out",
    caption: "The median clearance of {target.label} with each subject left out.",
    controls: &["target", "samples", "first_time", "sigma", "omega_scale"],
    compute_output: |context| analyse(context, complete_output),
};

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    let context = &context.with_scale(analysis.study.scale(analysis.target), context.title);
    if let Method::Quadrature(fitted) = &analysis.method {
        return leave_one_out::plot_leave_one_out(context, fitted, output);
    }
    let refits = context.memoize_each("left out", analysis.labels.len(), &|index| {
        let eta = analysis.fit_target_without(context, index)?;
        Ok(Refit {
            target: eta.map(|eta| context.scale.to_natural(eta.quantile(0.5))),
            tail_probability: None,
        })
    })?;
    let results = LeaveOneOut {
        rows: analysis.get_row_labels(),
        likelihoods: &analysis.likelihoods,
        full_posterior: analysis.etas[analysis.target].clone(),
        refits,
    };
    results.draw(context, output)
}
