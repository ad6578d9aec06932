//! Prior–data conflict: posterior summaries as functions of the estimate y.

use crate::Result;
use crate::chart::curve_sampling::{list_heights, try_sample_curves};
use crate::chart::plot::Height;
use crate::chart::{Axis, Handle, MarkStyle, Plot, Point, Span};
use crate::math::Distribution;
use crate::math::{Normal, Precision};
use crate::model::Prior;
use crate::panel::Context;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Mean,
    Sd,
    /// The posterior weight of all components but the last. Drawn only for the last prior.
    BorrowWeight,
}

/// Creates one plot per measure, with a line per prior. The last of `priors` is the one in use.
/// `reference` is the distribution that borrowing shrinks towards.
pub fn plot_conflict(
    context: &Context,
    data: Normal,
    reference: Normal,
    priors: &[(MarkStyle, &Prior)],
    measures: &[Measure],
) -> Result<Vec<Plot>> {
    let x = context.get_or_fit_span("y", &|| {
        let difference = data.mean - reference.mean;
        let extent = (1.25 * difference.abs())
            .max(6.0 * reference.convolve_with_noise(data.sd).sd.min(4.0 * data.sd))
            .copysign(difference);
        Span::from_values(&[reference.mean - 0.5 * extent, reference.mean + extent])
    });
    let measure = |prior: &Prior, y: f64, values: &mut [f64]| {
        let posterior = prior.update_to(Normal::new(y, data.sd), Precision::DRAWING)?;
        for (value, measure) in values.iter_mut().zip(measures) {
            *value = match measure {
                Measure::Mean => posterior.distribution.mean(),
                Measure::Sd => posterior.distribution.sd(),
                Measure::BorrowWeight => 1.0 - posterior.part_weights.last().unwrap_or(&1.0),
            };
        }
        Ok(())
    };
    let tolerances: Vec<f64> = measures
        .iter()
        .map(|measure| 2e-3 * [0.3 * x.width(), 0.7 * data.sd, 1.0][*measure as usize])
        .collect();
    let breakpoints = [
        reference.mean - 3.0 * data.sd,
        reference.mean,
        reference.mean + 3.0 * data.sd,
        data.mean,
    ];
    let curves_by_prior: Vec<Vec<Vec<Point>>> = priors
        .iter()
        .map(|(_, prior)| {
            try_sample_curves(x, &breakpoints, &tolerances, &mut |y, values| {
                measure(prior, y, values)
            })
        })
        .collect::<Result<_>>()?;
    let mut current_values = vec![0.0; measures.len()];
    let (main_style, main_prior) = priors[priors.len() - 1];
    measure(main_prior, data.mean, &mut current_values)?;

    let plot = |(index, &plotted_measure): (usize, &Measure)| {
        let curves: Vec<_> = curves_by_prior
            .iter()
            .map(|curves| curves[index].clone())
            .collect();
        let y = match plotted_measure {
            Measure::Mean => Axis::new(
                context.get_or_fit_span("mean", &|| {
                    Span::from_values(&list_heights(&curves)).padded(0.06)
                }),
                "Posterior mean",
            ),
            Measure::Sd => Axis::new(
                context.get_or_fit_span("sd", &|| {
                    Span::from_values(&list_heights(&curves)).padded(0.3)
                }),
                "Posterior SD",
            ),
            Measure::BorrowWeight => Axis::percent("Posterior weight of the informative component"),
        };
        let is_last = index + 1 == measures.len();
        let mut plot = Plot::new(
            if is_last {
                Axis::new(x, "Cohort estimate y")
            } else {
                Axis::without_ticks(x)
            },
            y,
        );
        plot.height = Height::Share(if plotted_measure == Measure::Mean {
            2.0
        } else {
            1.0
        });
        for (&(style, _), curve) in
            priors
                .iter()
                .zip(curves)
                .skip(if plotted_measure == Measure::BorrowWeight {
                    priors.len() - 1
                } else {
                    0
                })
        {
            plot.add_curve(style, curve, if index == 0 { style.name } else { "" });
        }
        plot.add_handle(
            main_style,
            Handle::new("y", (data.mean, current_values[index])),
        );
        plot
    };
    Ok(measures.iter().enumerate().map(plot).collect())
}
