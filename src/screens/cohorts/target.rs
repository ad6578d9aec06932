use std::sync::Arc;

use super::{Analysis, Settings, analyse};
use crate::Result;
use crate::figures::curves::Curves;
use crate::math::{Marginal, Mixture, Normal, logistic, logit};
use crate::model::{Prior, update_by};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::screens::Panel;
use crate::screens::posterior::report_posterior;

pub const PANEL: Panel = Panel {
    key: "target",
    title: "Target",
    caption: "The prior for {target.label} comes from the other cohorts alone, so no data count twice; {status}.",
    controls: &[
        "est",
        "se",
        "r",
        "n",
        "events",
        "exposure",
        "tau_scale",
        "w",
    ],
    compute_output: |context| analyse(context, complete_output),
};

fn compute_robust_posterior(
    weight: f64,
    informative: Marginal,
    vague: Marginal,
) -> Result<Marginal> {
    Ok(if weight == 1.0 {
        informative
    } else {
        Arc::new(Mixture::new(vec![
            (weight, informative),
            (1.0 - weight, vague),
        ])?)
    })
}

fn complete_output(
    context: &Context,
    Analysis {
        settings, fitted, ..
    }: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let (target, fit, scale) = (fitted.target, &fitted.fit, context.scale);
    let data = &*fitted.model().likelihoods()[target];
    let (mut prior, mut posterior, mut centre) =
        (None, fit.cohort(target)?, data.approximate_as_normal().mean);
    let mut weight = Quantity::Missing(FLAT_PRIOR_MESSAGE);
    if let Some(leave_one_out_fit) =
        &*context.memoize_derived("others", &|| fitted.fit_without(target))?
    {
        let predictive_prior = leave_one_out_fit.cohort(target)?;
        centre = predictive_prior.quantile(0.5);
        let vague_prior = Normal::new(centre, settings.sd_weak);
        let (vague_posterior, ln_vague_evidence) = update_by(vague_prior, data)?;
        // The ratio of the marginal likelihoods with and without the target is the predictive
        // density of its data given the other cohorts.
        let posterior_weight = logistic(
            logit(settings.w)
                + (fit.ln_evidence() - leave_one_out_fit.ln_evidence() - ln_vague_evidence),
        );
        prior = Some(compute_robust_posterior(
            settings.w,
            predictive_prior,
            Arc::new(vague_prior),
        )?);
        (posterior, weight) = (
            compute_robust_posterior(posterior_weight, posterior, vague_posterior)?,
            Quantity::probability(posterior_weight),
        );
    }
    let interval = match data.as_normal() {
        Some(data) => report_posterior(output, context, data, centre, &*posterior).interval,
        None => {
            let interval =
                output.add_distribution(context, "posterior", "Posterior", &*posterior)?;
            let unpooled = data
                .compute_unpooled_interval(context.level)?
                .map_or(0.0, |unpooled| scale.to_natural(unpooled.median));
            for (name, value) in [
                ("from", unpooled),
                ("towards", scale.to_natural(centre)),
                ("to", interval.median),
            ] {
                output.add_readout(name, scale.create_quantity(value, 1.0));
            }
            output.sentence = if context.scenario.row_count() == 1 {
                "The only cohort’s estimate is {from:s}, the priors alone predict {towards:s}, and the posterior is {to:s}"
            } else {
                "The cohort’s own estimate is {from:s}, the others predict {towards:s}, and the posterior is {to:s}"
            };
            output.headline = vec![
                ("Posterior {centre.word}", "{to}"),
                (
                    "{level:%} interval",
                    "{posterior.rate.lower:s} to {posterior.rate.upper:s}",
                ),
            ];
            interval
        }
    };
    match &prior {
        Some(prior) => _ = output.add_distribution(context, "prior", "Prior", prior)?,
        None => {
            output.add_missing_summary("prior", "Prior", FLAT_PRIOR_MESSAGE);
            output.sentence =
                "There is no other cohort to learn from, so the posterior is the likelihood";
        }
    }
    output.add_number(
        "borrow.weight",
        "Posterior weight on the other cohorts",
        weight,
    );
    if let Some((data, all_cohorts_prior)) = data
        .as_normal()
        .zip(fit.predict_new_cohort_at_row(target)?.as_normals())
    {
        let double_counted_mean = crate::math::Distribution::mean(
            &Prior::from(all_cohorts_prior).update(data)?.distribution,
        );
        output.add_readout(
            "twice.mean",
            Quantity::with_unit(double_counted_mean, posterior.sd()),
        );
    }
    if settings.w < 1.0 {
        output
            .headline
            .push(("Posterior weight", "{borrow.weight}"));
    }
    let (prior, posterior) = (
        prior.map(|prior| scale.transform_distribution(prior)),
        scale.transform_distribution(posterior),
    );
    let curves = Curves {
        prior: prior.as_deref(),
        prior_name: "MAP prior",
        data,
        posterior: &*posterior,
        interval,
        data_keys: data
            .as_normal()
            .map(|_| (Settings::est.name, Settings::se.name, target)),
        threshold: settings.threshold,
    };
    let plot = curves.plot(context);
    let intervals = curves.plot_intervals(context, plot.x.span)?;
    output.plots = vec![plot, intervals];
    Ok(())
}

const FLAT_PRIOR_MESSAGE: &str = "none: the prior is flat";
