//! Leave-one-out analysis: the target's estimate without each row, and that row's predictive tail
//! probability.

use std::sync::Arc;

use super::{FittedHierarchy, RowLabels};
use crate::Result;
use crate::chart::style::{GUIDE, LIKELIHOOD, POSTERIOR};
use crate::chart::{Axis, Plot, Side};
use crate::math::{Marginal, argsort};
use crate::model::Likelihood;
use crate::panel::{Context, PanelOutput, Quantity};

#[derive(Clone, Copy, Default)]
pub struct Refit {
    pub target: Option<f64>,
    pub tail_probability: Option<f64>,
}

pub struct LeaveOneOut<'a> {
    pub rows: RowLabels<'a>,
    pub likelihoods: &'a [Arc<dyn Likelihood>],
    /// The target's posterior given all rows.
    pub full_posterior: Marginal,
    pub refits: Vec<Refit>,
}

pub fn plot_leave_one_out(
    context: &Context,
    fitted: &FittedHierarchy,
    output: &mut PanelOutput,
) -> Result<()> {
    let (
        FittedHierarchy {
            fit,
            labels,
            target,
            ..
        },
        scale,
    ) = (fitted, context.scale);
    let likelihoods = fitted.model().likelihoods();
    let refits = context.memoize_each("left out", labels.len(), &|row| {
        let Some(reduced_fit) = fitted.fit_without(row)? else {
            return Ok(Refit::default());
        };
        let tail = likelihoods[row]
            .observable()
            .map(|data| data.tail_probability(&reduced_fit.cohort(row)?));
        Ok(Refit {
            target: scale.compute_centre(&*reduced_fit.cohort(*target)?)?,
            tail_probability: tail.transpose()?,
        })
    })?;
    LeaveOneOut {
        rows: fitted.get_row_labels(),
        likelihoods,
        full_posterior: fit.cohort(*target)?,
        refits,
    }
    .draw(context, output)
}

impl LeaveOneOut<'_> {
    pub fn draw(self, context: &Context, output: &mut PanelOutput) -> Result<()> {
        let Self {
            rows: row_labels,
            likelihoods,
            full_posterior,
            refits,
        } = self;
        let (RowLabels { labels, target, .. }, scale) = (&row_labels, context.scale);
        let unit = full_posterior
            .sd()
            .clamp(1e-3 * likelihoods[*target].approximate_as_normal().sd, 1e6);
        let centre = scale
            .compute_centre(&*full_posterior)?
            .unwrap_or(full_posterior.mean());
        let create_quantity = |value: f64| scale.create_quantity(value, unit);
        let get_tail_probability = |row: usize| {
            refits[row].tail_probability.map_or(
                Quantity::Missing("none: nothing predicts it"),
                Quantity::probability,
            )
        };
        for (row, refit) in refits.iter().enumerate() {
            let cells = [
                (
                    ".target",
                    refit.target.map_or(
                        Quantity::Missing("none: what is left gives no mean"),
                        create_quantity,
                    ),
                ),
                (".p", get_tail_probability(row)),
            ];
            let (headings, name) = (
                &["Without", "Target’s estimate", "Tail probability p"],
                format!("without.{}", row + 1),
            );
            let columns = 1 + usize::from(likelihoods[row].observable().is_some());
            output.add_row(
                &headings[..=columns],
                &labels[row],
                &name,
                &cells[..columns],
            );
        }
        let negated_shifts: Vec<f64> = refits
            .iter()
            .map(|refit| {
                refit
                    .target
                    .map_or(0.0, |estimate| -(estimate - centre).abs())
            })
            .collect();
        let by_influence = argsort(&negated_shifts);
        let max_rows = ((context.size_in_ems.1 - 5.0) / 1.5).max(3.0) as usize;
        let is_truncated = refits.len() > max_rows;
        let rows: Vec<usize> = if is_truncated {
            by_influence[..max_rows].into()
        } else {
            (0..refits.len()).collect()
        };

        let x = context.get_or_fit_span("theta", &|| {
            let minimum_range = [-0.5, 0.5].map(|side| {
                scale.to_natural(
                    scale.to_theta(centre)
                        + side
                            * unit.min(full_posterior.quantile(0.9) - full_posterior.quantile(0.1)),
                )
            });
            scale.fit_span(
                &refits
                    .iter()
                    .filter_map(|refit| refit.target)
                    .chain(minimum_range)
                    .collect::<Vec<_>>(),
                0.45,
            )
        });
        let mut y = Axis::rows(rows.iter().map(|&row| labels[row].to_string()).collect());
        y.title = if is_truncated {
            "Left out (those that matter most)"
        } else {
            "Left out"
        }
        .into();
        let mut plot = Plot::new(context.create_theta_axis(x), y);
        for (index, &row) in rows.iter().enumerate() {
            let (y, estimate) = (-(index as f64), refits[row].target.unwrap_or(centre));
            plot.add_segment(POSTERIOR.thin(), (centre, y), (estimate, y));
            if refits[row].target.is_some() {
                plot.add_dot(POSTERIOR, (estimate, y));
            }
            if refits[row].tail_probability.is_some() {
                let (side, text) = (
                    if estimate < centre {
                        Side::Left
                    } else {
                        Side::Right
                    },
                    get_tail_probability(row).apply_modifier("s").format(),
                );
                let text = [
                    if text.starts_with(['<', '>']) {
                        "p "
                    } else {
                        "p = "
                    },
                    &text,
                ]
                .concat();
                plot.add_label(LIKELIHOOD.named("p").thin(), (estimate, y), side, &text);
            }
        }
        plot.add_vertical_line(GUIDE, centre, "with all");
        output.plots = vec![plot];
        output.add_readout("target.mean", create_quantity(centre));
        output.headline = vec![("Target’s {centre.word} with all", "{target.mean}")];
        output.sentence = "There is no other {noun} to leave out";
        if let Some((row, estimate)) = by_influence
            .iter()
            .filter(|row| *row != target)
            .find_map(|&row| Some((row, refits[row].target?)))
        {
            output.add_readout("influence.label", row_labels.format_name(row));
            output.add_readout("influence.mean", create_quantity(estimate));
            output.sentence = if create_quantity(centre).has_same_text(create_quantity(estimate)) {
                "No other {noun} influences the target: it stays at {target.mean:s} whichever is left out"
            } else {
                "Leaving out {influence.label} moves the target most, from {target.mean:s} to {influence.mean:s}"
            };
        }
        Ok(())
    }
}
