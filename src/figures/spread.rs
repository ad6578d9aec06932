//! The prior and the posterior of a between-unit SD.

use super::density;
use crate::chart::curve_sampling::{CURVE_TOLERANCE, sample_curve};
use crate::chart::style::{POSTERIOR, PRIOR};
use crate::chart::{Axis, Plot, Side, Span};
use crate::math::Interval;
use crate::model::hierarchy::Fit;
use crate::panel::Context;

/// Fits a span from 0 that covers the posterior `interval` and most of the prior's mass.
pub fn fit_span(context: &Context, fit: &Fit, interval: Interval) -> Span {
    context.get_or_fit_span("spread", &|| {
        let prior = fit.model().tau_prior();
        let typical_se = fit.model().likelihoods()[0].approximate_as_normal().sd;
        let fixed_upper = if prior.is_fixed() {
            (2.0 * interval.upper).max(3.0 * typical_se)
        } else {
            0.0
        };
        Span::from_zero_to_max(&[
            1.15 * interval.upper,
            prior.sd_quantile(0.95).min(3.0 * interval.upper),
            fixed_upper,
        ])
    })
}

/// Plots the full posterior density of τ with its prior, since a mode at 0 alone would suggest no
/// heterogeneity.
pub fn plot_tau_posterior(context: &Context, fit: &Fit, interval: Interval, title: &str) -> Plot {
    let (x, prior) = (fit_span(context, fit, interval), fit.model().tau_prior());
    let breakpoints = [
        interval.lower,
        interval.median,
        interval.upper,
        prior.size(),
        prior.size() * (1.0 + 1e-5),
    ];
    let y = context.get_or_fit_span("spread density", &|| {
        let positions = Span::new(interval.lower, interval.upper).list_even_values(16);
        Span::from_zero_to_max(
            &positions
                .into_iter()
                .map(|tau| fit.tau_density(tau))
                .chain([prior.density(0.0)])
                .collect::<Vec<_>>(),
        )
    });
    let mut plot = Plot::new(Axis::new(x, title), Axis::without_ticks(y));
    if prior.is_fixed() {
        plot.add_vertical_line(POSTERIOR, prior.size(), "Taken as known");
        return plot;
    }
    let curve = |density: &dyn Fn(f64) -> f64| {
        sample_curve(x, &breakpoints, 2.0 * CURVE_TOLERANCE * y.high, &|tau| {
            density(tau).min(4.0 * y.high)
        })
    };
    let posterior = curve(&|tau| fit.tau_density(tau));
    density::shade_interval(
        &mut plot,
        POSTERIOR,
        &posterior,
        interval.lower,
        interval.upper,
    );
    density::draw_labelled_curve(&mut plot, POSTERIOR, posterior, "Posterior", Side::Right);
    let label_x = x.at(0.7).min(prior.sd_quantile(0.85));
    plot.add_labelled_line(
        PRIOR,
        curve(&|tau| prior.density(tau)),
        "Prior",
        (label_x, prior.density(label_x)),
        Side::Above,
    );
    plot
}
