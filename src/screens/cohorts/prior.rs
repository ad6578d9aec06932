//! The meta-analytic predictive (MAP) prior, approximated by a mixture for export to other screens
//! and tools.

use std::rc::Rc;

use super::{Analysis, analyse};
use crate::Result;
use crate::chart::style::{BORROWING, PRIOR};
use crate::chart::{Axis, Plot, Side, Span};
use crate::figures::density;
use crate::math::{
    Beta, Distribution, Family, FittedMixture, Gamma, Level, Marginal, Mixture, Normal, condense,
};
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::screens::Panel;
use crate::screens::prior_ess::report_prior_ess;

pub const PANEL: Panel = Panel {
    key: "prior",
    title: "MAP prior",
    caption: "The meta-analytic predictive (MAP) prior for a new cohort, and a mixture that approximates it ({fitted.parts}, within {fitted.gap:s}).",
    controls: &["sigma", "tau_prior", "tau_scale"],
    compute_output: |context| analyse(context, complete_output),
};

pub fn fit_map_prior<D: Family>(
    context: &Context,
    analysis: &Analysis,
) -> Result<Rc<(Marginal, FittedMixture<D>)>> {
    context.memoize_derived(std::any::type_name::<D>(), &|| {
        let exact = analysis.fitted.fit.new_cohort()?;
        condense(&*exact).map(|fitted| (exact, fitted))
    })
}

fn complete_output(context: &Context, analysis: &Analysis, output: &mut PanelOutput) -> Result<()> {
    output.sentence = "The MAP prior has an effective sample size of {fitted.ess:s} patients";
    let (exact, approximation, gap, component_count): (_, Marginal, _, _) = if context.scale
        == Scale::LogOdds
    {
        let (exact, FittedMixture { mixture, gap }) = &*fit_map_prior::<Beta>(context, analysis)?;
        output.add_rate_summary(
            Scale::LogOdds,
            "fitted",
            "Fitted mixture",
            mixture.summary(context.level),
        );
        report_components(
            output,
            "fitted",
            &["Beta", "Share", "a", "b"],
            &mixture.map(|beta| [(".a", beta.a), (".b", beta.b)]),
        );
        let prior_ess = mixture.effective_sample_size()?;
        report_prior_ess(output, "fitted.ess", prior_ess, Some(mixture));
        if prior_ess.is_none() {
            output.sentence = "A beta with this prior’s mean and SD has an effective sample size of {fitted.ess.moment:s}";
        }
        (
            exact.clone(),
            std::sync::Arc::new(mixture.clone()),
            *gap,
            mixture.components().len(),
        )
    } else {
        let (exact, FittedMixture { mixture, gap }) = &*fit_map_prior::<Normal>(context, analysis)?;
        output.add_summary(
            context,
            "fitted",
            "Fitted mixture",
            mixture.summary(context.level),
        );
        report_components(
            output,
            "fitted",
            &["Normal", "Share", "Mean", "SD"],
            &mixture.map(|normal| [(".ref", normal.mean), (".sd", normal.sd)]),
        );
        let prior_ess = match (context.scale, analysis.settings.sigma) {
            (Scale::Rate, _) => {
                output.sentence = "The MAP prior is equivalent to an exposure of {fitted.ess:s}";
                Some(mixture.effective_sample_size(&|theta| theta.max(-600.0).exp())?)
            }
            (_, Some(sigma)) => Some(mixture.effective_sample_size(&|_| sigma.powi(-2))?),
            (_, None) => None,
        };
        let valid_ess = prior_ess.filter(|prior_ess| prior_ess.is_finite() && *prior_ess >= 0.0);
        if valid_ess.is_none() {
            output.sentence = "A new cohort should lie between {new.from:s} and {new.to:s}";
        }
        match prior_ess {
            Some(_) => report_prior_ess(output, "fitted.ess", valid_ess, None),
            None => output.add_number(
                "fitted.ess",
                "Effective sample size (ESS)",
                Quantity::Missing("none: give one patient’s SD"),
            ),
        }
        (
            exact.clone(),
            context
                .scale
                .transform_distribution(std::sync::Arc::new(mixture.clone())),
            *gap,
            mixture.components().len(),
        )
    };
    let (approximation, gap, component_count) = if context.scale == Scale::Rate {
        report_gamma_mixture(context, analysis, output)?
    } else {
        (approximation, gap, component_count)
    };
    let interval = output.add_distribution(context, "new", "New cohort", &*exact)?;
    let interquartile_range = exact.quantile(0.75) - exact.quantile(0.25);
    output.add_readout(
        "new.from",
        context
            .scale
            .create_quantity(interval.lower, interquartile_range),
    );
    output.add_readout(
        "new.to",
        context
            .scale
            .create_quantity(interval.upper, interquartile_range),
    );
    output.add_readout("fitted.gap", Quantity::probability(gap));
    output.add_readout(
        "fitted.parts",
        Quantity::from_text(
            [
                "one component",
                "two components",
                "three components",
                "four components",
            ][component_count - 1],
        ),
    );
    output.headline = vec![
        ("{level:%} of new cohorts", "{new.from:s} to {new.to:s}"),
        (
            "Effective sample size",
            if output.sentence == GAMMA_SENTENCE {
                "{fitted.rate.ess:s}"
            } else {
                "{fitted.ess:s}"
            },
        ),
    ];

    let exact = context.scale.transform_distribution(exact);
    let x = context.get_or_fit_span("theta", &|| {
        let (quartiles, outer_interval) =
            (exact.interval(Level::HALF), exact.interval(Level::USUAL));
        let max_distance = 6.0 * (quartiles.upper - quartiles.lower);
        context.scale.fit_span(
            &[
                outer_interval.lower.max(quartiles.median - max_distance),
                outer_interval.upper.min(quartiles.median + max_distance),
            ],
            0.35,
        )
    });
    let y = context.get_or_fit_span("density", &|| {
        Span::from_zero_to_max(&[1.05 * density::find_peak(&*exact).1])
    });
    let mut plot = Plot::new(context.create_theta_axis(x), Axis::without_ticks(y));
    let curve = density::sample_density(&plot, &*exact, 1.0);
    density::shade_interval(&mut plot, PRIOR, &curve, interval.lower, interval.upper);
    density::draw_labelled_curve(
        &mut plot,
        PRIOR.solid().as_result(),
        curve,
        "MAP prior",
        Side::Right,
    );
    density::draw_density(
        &mut plot,
        BORROWING.named("Fitted mixture").thin(),
        &*approximation,
        1.0,
        "Fitted mixture",
        Side::Left,
    );
    output.plots = vec![plot];
    Ok(())
}

const GAMMA_SENTENCE: &str = "The MAP prior is equivalent to an exposure of {fitted.rate.ess:s}";

/// Reports the gamma mixture for an event rate. Returns it, its largest error in probability, and its number of components.
fn report_gamma_mixture(
    context: &Context,
    analysis: &Analysis,
    output: &mut PanelOutput,
) -> Result<(Marginal, f64, usize)> {
    let FittedMixture { mixture, gap } = &fit_map_prior::<Gamma>(context, analysis)?.1;
    output.add_rate_summary(
        Scale::Rate,
        "fitted.rate",
        "Fitted gamma mixture",
        mixture.summary(context.level),
    );
    report_components(
        output,
        "fitted.rate",
        &["Gamma", "Share", "Shape", "Rate"],
        &mixture.map(|gamma| [(".a", gamma.shape), (".b", gamma.rate)]),
    );
    let prior_ess = mixture.effective_sample_size()?;
    output.add_number(
        "fitted.rate.ess",
        "The gamma mixture’s ESS, in exposure",
        prior_ess.map_or(
            Quantity::Missing("none: its integral diverges or is negative"),
            Quantity::plain,
        ),
    );
    if prior_ess.is_some() {
        output.sentence = GAMMA_SENTENCE;
    }
    Ok((
        std::sync::Arc::new(mixture.clone()),
        *gap,
        mixture.components().len(),
    ))
}

fn report_components(
    output: &mut PanelOutput,
    prefix: &str,
    headers: &'static [&'static str],
    mixture: &Mixture<[(&str, f64); 2]>,
) {
    for (index, &(weight, [first, second])) in mixture.components().iter().enumerate() {
        let cells = [(".share", weight), first, second]
            .map(|(suffix, value)| (suffix, Quantity::plain(value)));
        output.add_row(
            headers,
            &format!("Component {}", index + 1),
            &format!("{prefix}.{}", index + 1),
            &cells,
        );
    }
}
