//! Plots of the prior, likelihood and posterior, with the interval and precision strips below them.

use super::density;
use crate::Result;
use crate::chart::curve_sampling::{CURVE_TOLERANCE, sample_curve};
use crate::chart::style::{
    GUIDE, INTERVALS, LIKELIHOOD, PLAIN, POSTERIOR, PRECISIONS, PRIOR, THRESHOLD,
};
use crate::chart::{Axis, Handle, Mark, MarkStyle, Plot, Side, Span};
use crate::math::{Distribution, Interval, Level, Normal};
use crate::model::Likelihood;
use crate::panel::{Context, Scale};
use crate::text::format_significant;

/// A normal density one SD from its mean, relative to its maximum.
const RELATIVE_DENSITY_AT_ONE_SD: f64 = 0.606_530_659_712_633_4;

/// The distributions are on the display scale, and the likelihood is a function of θ.
pub struct Curves<'a> {
    /// `None` for a flat prior.
    pub prior: Option<&'a dyn Distribution>,
    pub prior_name: &'a str,
    pub data: &'a dyn Likelihood,
    pub posterior: &'a dyn Distribution,
    pub interval: Interval,
    /// The keys of the estimate and the standard error that a normal likelihood's handles set, and
    /// their row index.
    pub data_keys: Option<(&'static str, &'static str, usize)>,
    pub threshold: Option<f64>,
}

/// Creates a handle one SD from the mean of `normal`. The parameter is that SD without `known_sd`, or the
/// corresponding precision.
pub fn create_sd_handle(
    key: &'static str,
    normal: Normal,
    peak: f64,
    side: Side,
    known_sd: f64,
    is_precision: bool,
) -> Handle {
    let sign = if side == Side::Left { -1.0 } else { 1.0 };
    Handle {
        is_minor: true,
        value_map: crate::chart::plot::ValueMap::Spread {
            origin: normal.mean,
            sign,
            known_sd,
            is_precision,
        },
        ..Handle::new(
            key,
            (
                normal.mean + sign * normal.sd,
                RELATIVE_DENSITY_AT_ONE_SD * peak,
            ),
        )
    }
}

impl Curves<'_> {
    fn fit_span(&self, scale: Scale) -> Span {
        let Interval { lower, upper, .. } = self.interval;
        let margin = 0.25 * (upper - lower);
        let mut bounds = vec![lower - margin, upper + margin];
        // A likelihood with a flat tail may be far wider than the other curves.
        let data = self.data.approximate_as_normal();
        if self.data.decays_in_both_tails() || scale != Scale::Plain {
            let half_width = if scale == Scale::Plain { 3.2 } else { 2.0 };
            bounds.extend(
                [-half_width, half_width].map(|z| scale.to_natural(data.mean + z * data.sd)),
            );
        }
        let max_half_width = 1.5 * Span::from_values(&bounds).width();
        if let Some(prior) = self.prior {
            let quartiles = prior.interval(Level::HALF);
            let half_width = (2.3 * (quartiles.upper - quartiles.lower))
                .max(0.1 * max_half_width)
                .min(max_half_width);
            bounds.extend([quartiles.median - half_width, quartiles.median + half_width]);
        }
        scale.fit_span(&bounds, 0.0)
    }

    /// Chooses the side of the prior's mode that is opposite the data.
    pub fn choose_prior_side(&self, context: &Context) -> Side {
        let data = context
            .scale
            .to_natural(self.data.approximate_as_normal().mean);
        if self
            .prior
            .is_none_or(|prior| density::find_peak(prior).0 <= data)
        {
            Side::Left
        } else {
            Side::Right
        }
    }

    /// Plots the prior and the posterior on one density scale. The likelihood is not a density, and
    /// is scaled to fit.
    pub fn plot(&self, context: &Context) -> Plot {
        let (scale, x) = (
            context.scale,
            context.get_or_fit_span("theta", &|| self.fit_span(context.scale)),
        );
        let data = scale.transform_normal(self.data.approximate_as_normal());
        let likelihood_peak = self
            .data
            .as_normal()
            .map_or(0.0, |data| data.density(data.mean));
        let y = context.get_or_fit_span("density", &|| {
            let max_density = density::find_peak(self.posterior).1.max(likelihood_peak);
            Span::from_zero_to_max(&[
                max_density,
                self.prior.map_or(0.0, |prior| {
                    density::find_peak(prior).1.min(3.0 * max_density)
                }),
            ])
        });
        let mut plot = Plot::new(context.create_theta_axis(x), Axis::without_ticks(y));
        let prior_side = self.choose_prior_side(context);
        let data_side = if prior_side == Side::Left {
            Side::Right
        } else {
            Side::Left
        };

        let posterior = density::sample_density(&plot, self.posterior, 1.0);
        if !context.is_hidden(INTERVALS) {
            density::shade_interval(
                &mut plot,
                POSTERIOR,
                &posterior,
                self.interval.lower,
                self.interval.upper,
            );
        }
        let height = if likelihood_peak > 0.0 {
            likelihood_peak.clamp(0.25 * y.high, 0.92 * y.high)
        } else {
            0.6 * y.high
        };
        let support = Span::new(
            x.low.max(scale.to_natural(f64::NEG_INFINITY)),
            x.high.min(scale.to_natural(f64::INFINITY)),
        );
        let scaled_likelihood =
            |x: f64| height * self.data.ln_at(scale.to_theta(x).clamp(-1e12, 1e12)).exp();
        let likelihood = density::trim_flat_tails(
            sample_curve(
                support,
                &density::list_sample_positions(data, x),
                CURVE_TOLERANCE * y.high,
                &scaled_likelihood,
            ),
            y.high,
        );
        density::draw_labelled_curve(
            &mut plot,
            LIKELIHOOD,
            likelihood,
            "Likelihood (scaled)",
            data_side,
        );
        if let Some(prior) = self.prior {
            density::draw_density(&mut plot, PRIOR, prior, 1.0, self.prior_name, prior_side);
        }
        if !density::list_point_masses(self.posterior).is_empty() {
            density::draw_density(
                &mut plot,
                POSTERIOR,
                self.posterior,
                1.0,
                "Posterior",
                data_side,
            );
        } else {
            density::draw_labelled_curve(&mut plot, POSTERIOR, posterior, "Posterior", data_side);
        }
        if let Some(threshold) = self.threshold {
            let top = (threshold, 0.13 * y.high);
            plot.add_labelled_line(
                THRESHOLD,
                vec![(threshold, 0.0), top],
                "threshold",
                top,
                Side::Above,
            );
        }
        if let Some((mean_key, sd_key, row)) = self.data_keys {
            plot.add_handle(
                LIKELIHOOD,
                Handle {
                    row,
                    ..Handle::new(mean_key, (data.mean, height))
                },
            );
            plot.add_handle(
                LIKELIHOOD,
                Handle {
                    row,
                    ..create_sd_handle(sd_key, data, height, data_side, 0.0, false)
                },
            );
        }
        plot
    }

    pub fn plot_intervals(&self, context: &Context, x: Span) -> Result<Plot> {
        let mut strip = Plot::strip(x, 2.4);
        if context.is_hidden(INTERVALS) {
            return Ok(Plot::strip(x, 0.0));
        }
        let mut add = |style: MarkStyle, y: f64, interval: Interval| {
            strip.add_interval(
                MarkStyle {
                    weight: 0.8,
                    ..style
                },
                y,
                [interval.lower, interval.median, interval.upper],
            );
        };
        if let Some(prior) = self.prior {
            add(PRIOR, 0.84, prior.interval(context.level));
        }
        if let Some(unpooled) = self.data.compute_unpooled_interval(context.level)? {
            add(
                LIKELIHOOD,
                0.5,
                unpooled.map(|theta| context.scale.to_natural(theta)),
            );
        }
        add(POSTERIOR, 0.16, self.interval);
        let heading = format_significant(100.0 * context.level.get(), 4)
            + if context.is_wide() {
                "% intervals"
            } else {
                "%"
            };
        // A rate's intervals cluster near 0.
        if context.scale != Scale::Plain && self.interval.median < x.at(0.5) {
            strip.add_label(GUIDE, (x.high, 0.16), Side::Left, &heading);
        } else {
            strip.add_heading(&heading);
        }
        Ok(strip)
    }
}

/// Plots the posterior mean as a precision-weighted average: squares with areas proportional to the
/// two precisions, on a beam whose fulcrum is the posterior mean.
pub fn plot_precision_balance(context: &Context, x: Span, prior: Normal, data: Normal) -> Plot {
    let max_side = if context.size_in_ems.1 > 26.0 {
        2.6
    } else {
        2.0
    };
    let mut strip = Plot::strip(x, max_side + 1.1);
    if context.is_hidden(PRECISIONS) {
        return Plot::strip(x, 0.0);
    }
    if context.is_hidden(PRIOR) || context.is_hidden(POSTERIOR) {
        return strip;
    }
    let beam_y = 0.85 / (max_side + 1.1);
    let overhang = 0.6 * max_side / context.size_in_ems.0 * x.width();
    strip.add_segment(
        PLAIN,
        (prior.mean.min(data.mean) - overhang, beam_y),
        (prior.mean.max(data.mean) + overhang, beam_y),
    );
    strip.add_dot(
        MarkStyle {
            weight: 1.3,
            ..POSTERIOR
        }
        .with_symbol(PLAIN.symbol),
        (prior.update(data).mean, 0.3 * beam_y),
    );
    let mut blocks = [(PRIOR, prior), (LIKELIHOOD, data)];
    if prior.sd > data.sd {
        blocks.reverse();
    }
    for (style, normal) in blocks {
        let side = if normal.sd > 0.0 {
            max_side * prior.sd.min(data.sd) / normal.sd
        } else {
            max_side
        };
        let text = if normal.sd > 0.0 {
            format_significant(1.0 / normal.variance(), 2)
        } else {
            "∞".into()
        };
        let is_separated = (prior.mean - data.mean).abs() > overhang;
        let fits = x.padded(-0.04).contains(normal.mean)
            && side > 0.3 + 0.52 * text.chars().count() as f64
            && side > 1.0
            && (is_separated || side < max_side);
        strip.add(
            style,
            Mark::Block(
                (normal.mean, beam_y),
                side,
                if fits { text.clone() } else { String::new() },
            ),
        );
        if !fits {
            let label_side = if normal.mean < 0.5 * (prior.mean + data.mean) {
                Side::Left
            } else {
                Side::Right
            };
            strip.add_label(style.thin(), (normal.mean, 0.55), label_side, &text);
        }
    }
    strip.add_heading(if context.is_wide() {
        "Precisions, 1/SD²"
    } else {
        "Precisions"
    });
    strip
}
