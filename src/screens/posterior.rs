//! The readouts and the sentence of a screen with one posterior.

use crate::math::{Distribution, Normal, Summary};
use crate::panel::{Context, PanelOutput, Quantity, page};

/// Reports a posterior, its shrinkage from `data` towards `prior_mean`, and its change in width.
pub fn report_posterior(
    output: &mut PanelOutput,
    context: &Context,
    data: Normal,
    prior_mean: f64,
    posterior: &dyn Distribution,
) -> Summary {
    let summary = posterior.summary(context.level);
    output.add_summary(context, "posterior", "Posterior", summary);
    if let Some(threshold) = context.scenario.get(page::THRESHOLD) {
        output.add_number(
            "posterior.above",
            "Probability above the threshold",
            Quantity::probability(posterior.sf(threshold)),
        );
    }
    output.add_number(
        "precision.gain",
        "Precision gained by borrowing",
        Quantity::percent(data.variance() / summary.sd.powi(2) - 1.0),
    );
    let (shift, difference, relative_sd_change) = (
        posterior.mean() - data.mean,
        prior_mean - data.mean,
        summary.sd / data.sd - 1.0,
    );
    // The shrinkage fraction would mislead if `difference` is negligible against the standard
    // error, or if the fraction is outside [0, 1].
    let has_shrinkage_fraction =
        difference.abs() > 0.1 * data.sd && (-1e-9..=1.0 + 1e-9).contains(&(shift / difference));
    output.add_readout(
        "pull",
        if has_shrinkage_fraction {
            Quantity::percent((shift / difference).clamp(0.0, 1.0))
        } else {
            Quantity::Missing("too small a gap")
        },
    );
    let resolution = if has_shrinkage_fraction {
        data.sd.min(difference.abs())
    } else {
        data.sd
    };
    output.add_readout("from", Quantity::with_unit(data.mean, resolution));
    output.add_readout("towards", Quantity::with_unit(prior_mean, resolution));
    output.add_readout("shift", Quantity::with_unit(shift.abs(), data.sd));
    output.add_readout("width.change", Quantity::percent(relative_sd_change.abs()));
    let is_same_width = relative_sd_change.abs() < 5e-4;
    output.add_readout(
        "width.word",
        Quantity::from_text(if relative_sd_change > 0.0 {
            "wider"
        } else {
            "narrower"
        }),
    );
    output.sentence = match has_shrinkage_fraction {
        true if relative_sd_change < 0.0 || is_same_width => {
            "The estimate {from:s} is shrunk to {posterior.mean:s}, which is {pull} of the way to {towards:s}"
        }
        true => {
            "The estimate is shrunk {pull} of the way to {towards:s}, and the posterior is {width.change} {width.word}"
        }
        false if is_same_width => {
            "The estimate moves by {shift:s}, and the posterior is as wide as the likelihood"
        }
        false => {
            "The estimate moves by {shift:s}, and the posterior is {width.change} {width.word}"
        }
    };
    output.headline = vec![
        ("Posterior mean", "{posterior.mean}"),
        ("SD", "{posterior.sd}"),
        (
            "{level:%} interval",
            "{posterior.lower:s} to {posterior.upper:s}",
        ),
    ];
    summary
}

/// Reports the terms of a conjugate normal update, for the worked calculation.
pub fn report_update(output: &mut PanelOutput, prior: Normal, data: Normal) {
    let (prior_precision, data_precision) = (1.0 / prior.variance(), 1.0 / data.variance());
    output.add_number(
        "posterior.variance",
        "Posterior variance",
        Quantity::plain(prior.update(data).variance()),
    );
    output.add_number(
        "weight.data",
        "Weight on the data",
        Quantity::probability(prior.compute_data_weight(data)),
    );
    output.add_number(
        "weight.prior",
        "Weight on the prior",
        Quantity::probability(data.compute_data_weight(prior)),
    );
    output.add_readout("precision.data", Quantity::from_input(data_precision));
    output.add_readout("precision.prior", Quantity::from_input(prior_precision));
    output.add_readout(
        "precision.posterior",
        Quantity::from_input(data_precision + prior_precision),
    );
    output.headline.push(("Data’s weight", "{weight.data:%}"));
}
