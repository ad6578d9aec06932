//! The pinned scenario, drawn in grey under the current one.

use super::FigureRenderer;
use crate::chart::plot::{Height, Ticks};
use crate::chart::style::{PINNED, POSTERIOR};
use crate::chart::{Mark, MarkStyle, Plot, Point, Side, Span};
use crate::panel::page::Page;
use crate::panel::{Axes, Context};
use crate::scenario::param::Kind;
use crate::scenario::{Param, Scenario};
use crate::{Error, Result};

/// The downward offset, in rows, of a pinned mark, so that the current interval does not cover it.
const ROW_OFFSET: f64 = 0.24;

/// The cached plots of the pinned scenario, on the cached axes.
pub struct PinnedOverlay {
    /// The scenario that was current when `plots` were computed.
    base_scenario: Scenario,
    plots: Vec<Plot>,
}

impl FigureRenderer<'_> {
    /// Returns the pinned scenario with the current scenario's panel, measure and selected row.
    pub(super) fn get_pinned_scenario(&self) -> Scenario {
        let original = crate::migrations::open_link(self.screen, &self.scenario.get(Page::pin)).0;
        let mut pinned = original.clone();
        pinned.copy(self.scenario, &[Page::panel.name]);
        for param in original.params().filter(|param| param.selects_view) {
            pinned.copy(self.scenario, &[param.key]);
            if (pinned.schema.conflict)(&pinned).is_some() {
                pinned.copy(&original, &[param.key]);
            }
        }
        pinned
    }

    /// Computes the plots of `other`, using the `spans` where given. Returns no plots if
    /// the computation fails, and an error only if it is cancelled.
    pub(super) fn compute_other_plots(
        &self,
        context: &Context,
        other: &Scenario,
        spans: Vec<(&'static str, Span)>,
    ) -> Result<Vec<Plot>> {
        self.cache.pinned.axes.replace(Axes {
            spans,
            ..Axes::default()
        });
        match (self.panel().compute_output)(&Context::new(
            other,
            &self.cache.pinned,
            context.size_in_ems,
        )) {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            output => Ok(output.unwrap_or_default().plots),
        }
    }

    pub(super) fn underlay_pinned_plots(
        &self,
        plots: &mut [Plot],
        context: &Context,
    ) -> Result<()> {
        // A lesson pins the question's figure, and its audience has seen no Pin button.
        let label = if self.lesson.is_some() {
            "Before"
        } else {
            PINNED.name
        };
        let mut overlay = self.cache.overlay.borrow_mut();
        let is_view_setting = |param: &Param| param.selects_view || param.kind == Kind::State;
        overlay.take_if(|overlay| {
            !overlay
                .base_scenario
                .is_equal_on(self.scenario, &is_view_setting)
        });
        let overlay = match &mut *overlay {
            Some(overlay) => overlay,
            none => {
                let plots = convert_to_overlay(
                    self.compute_other_plots(
                        context,
                        &self.get_pinned_scenario(),
                        self.cache.get_axes().spans,
                    )?,
                    label,
                );
                none.insert(PinnedOverlay {
                    base_scenario: self.scenario.clone(),
                    plots,
                })
            }
        };
        for (plot, pinned) in plots
            .iter_mut()
            .zip(&overlay.plots)
            .filter(|(plot, pinned)| plot.x.span == pinned.x.span)
        {
            match (&plot.y.ticks, &pinned.y.ticks) {
                (Ticks::Rows(names), Ticks::Rows(pinned_names)) => {
                    plot.underlay(align_to_rows(pinned, pinned_names, names, label))
                }
                _ if plot.y.span == pinned.y.span => plot.underlay(pinned.clone()),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Restyles `plots` as an overlay that retains only the result marks, or the keyed marks if no line
/// is a result.
fn convert_to_overlay(mut plots: Vec<Plot>, mut label: &str) -> Vec<Plot> {
    let has_results = plots
        .iter()
        .flat_map(|plot| &plot.marks)
        .any(|(style, mark)| style.is_result && matches!(mark, Mark::Line(_)));
    let is_included = |style: &MarkStyle| {
        if has_results {
            style.is_result && style.weight > 0.4
        } else {
            !style.key.is_empty()
        }
    };
    // Among several curves, label the posterior, which belongs to the selected method.
    let has_posterior = plots
        .iter()
        .flat_map(|plot| &plot.marks)
        .any(|(style, mark)| {
            style.key == POSTERIOR.key && is_included(style) && matches!(mark, Mark::Line(_))
        });
    for plot in &mut plots {
        let is_main = matches!(plot.height, Height::Share(_));
        for (style, mark) in std::mem::take(&mut plot.marks)
            .into_iter()
            .filter(|(style, _)| is_included(style))
        {
            let overlay_style = MarkStyle {
                weight: 0.6,
                ..PINNED
            };
            match mark {
                Mark::Line(points) => {
                    let peak = points
                        .iter()
                        .copied()
                        .max_by(|a, b| a.1.total_cmp(&b.1))
                        .unwrap_or_default();
                    plot.add_labelled_line(
                        overlay_style,
                        points,
                        if is_main && (style.key == POSTERIOR.key || !has_posterior) {
                            std::mem::take(&mut label)
                        } else {
                            ""
                        },
                        peak,
                        Side::Above,
                    );
                }
                Mark::Dot(position) if style.weight <= 1.0 => plot.add_dot(overlay_style, position),
                Mark::Handle(handle, true) => plot.add_dot(
                    MarkStyle {
                        weight: 1.8,
                        ..overlay_style
                    },
                    handle.at,
                ),
                _ => {}
            }
        }
    }
    plots
}

/// Moves the marks of `pinned` from their rows in `pinned_names` to the rows of the same name in
/// `names`. Marks without a matching row are dropped.
fn align_to_rows(
    pinned: &Plot,
    pinned_names: &[String],
    names: &[String],
    mut label: &str,
) -> Plot {
    let map_point = |(x, y): Point| {
        let index = (-y).round().max(0.0) as usize;
        let name = pinned_names.get(index)?;
        let row = if names.get(index) == Some(name) {
            index
        } else {
            names.iter().position(|other| other == name)?
        };
        Some((x, (y + index as f64 - ROW_OFFSET).max(-0.44) - row as f64))
    };
    let mut plot = Plot::new(pinned.x.clone(), pinned.y.clone());
    for (style, mark) in &pinned.marks {
        match mark {
            Mark::Dot(position) => map_point(*position)
                .into_iter()
                .for_each(|position| plot.add_dot(*style, position)),
            Mark::Line(points) => {
                if let Some(points) = points
                    .iter()
                    .copied()
                    .map(map_point)
                    .collect::<Option<Vec<Point>>>()
                {
                    plot.add_curve(*style, points, std::mem::take(&mut label));
                }
            }
            _ => {}
        }
    }
    plot
}
