use super::Settings;

use super::{Analysis, analyse};
use crate::Result;
use crate::chart::style::PRIOR;
use crate::chart::{Handle, Plot, Side};
use crate::figures::curves::{Curves, create_sd_handle, plot_precision_balance};
use crate::figures::density::find_peak;
use crate::math::Precision;
use crate::model::commensurate::{Link, convert_precision_to_sd};
use crate::panel::page::THRESHOLD;
use crate::panel::{Context, PanelOutput};
use crate::screens::Panel;
use crate::text::format_significant;

pub const PANEL: Panel = Panel {
    key: "curves",
    title: "Curves",
    caption: "The prior for the target’s true value θ is centred on a reference. A higher commensurability κ gives more borrowing.",
    controls: &["y", "s", "link", "kappa", "shape", "rate", "p_spike"],
    compute_output,
};

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let Analysis {
        data,
        reference,
        link,
        interval,
        ..
    } = analysis;
    let prior = analysis.prior.distribution(
        30.0 * (data.sd + (data.mean - reference.mean).abs()),
        Precision::DRAWING,
    )?;
    let posterior = &analysis.posterior.distribution;
    let curves = Curves {
        prior: prior.as_ref().map(|prior| prior as _),
        prior_name: "Prior",
        data: &data,
        posterior,
        interval,
        data_keys: Some((Settings::y.name, Settings::s.name, 0)),
        threshold: context.scenario.get(THRESHOLD),
    };
    let mut plot = curves.plot(context);
    let (x, height) = (
        plot.x.span,
        prior.as_ref().map_or(0.0, |prior| find_peak(prior).1),
    );
    plot.add_handle(
        PRIOR,
        Handle::new(
            Settings::r#ref.name,
            (reference.mean, height.min(plot.y.span.high)),
        ),
    );

    let sd = convert_precision_to_sd(analysis.kappa);
    let mut bracket = Plot::strip(x, 1.3);
    let (left, right) = (reference.mean - sd, reference.mean + sd);
    bracket.add_line(
        PRIOR.solid().thin(),
        vec![(left, 0.1), (left, 0.55), (right, 0.55), (right, 0.1)],
    );
    bracket.add_segment(
        PRIOR.solid().thin(),
        (reference.mean, 0.55),
        (reference.mean, 0.1),
    );
    let name = match link {
        Link::Fixed(_) => "1/√κ = ",
        Link::Gamma { .. } => "Posterior 1/√κ = ",
        Link::SpikeSlab { .. } => "Spike’s 1/√κ = ",
    };
    bracket.add_label(
        PRIOR.thin(),
        (right, 0.5),
        Side::Right,
        &[name, &format_significant(sd, 2)].concat(),
    );

    let mut precision_plot = None;
    if let Link::Fixed(_) = link {
        let prior = reference.convolve_with_noise(sd);

        plot.add_handle(
            PRIOR,
            create_sd_handle(
                Settings::kappa.name,
                prior,
                height,
                curves.choose_prior_side(context),
                reference.sd,
                true,
            ),
        );
        precision_plot = Some(plot_precision_balance(context, x, prior, data));
    }
    output.plots = [bracket, plot, curves.plot_intervals(context, x)?]
        .into_iter()
        .chain(precision_plot)
        .collect();
    Ok(output)
}
