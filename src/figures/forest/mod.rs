//! The forest plot: each unit's no-pooling and posterior intervals, above the population-level
//! rows.

mod units;

use super::interval_formatter::IntervalFormatter;
use std::rc::Rc;
use std::sync::Arc;

use super::rows::{self, Row, to_array};
use crate::Result;
use crate::chart::plot::{Height, Ticks};
use crate::chart::style::{CENTRE, GUIDE, LIKELIHOOD, POOLED, POSTERIOR, PRIOR, TRUTH};
use crate::chart::{Mark, MarkStyle, Plot, Span, TextColumn};
use crate::figures::hierarchy::{FittedHierarchy, RowLabels};
use crate::math::{Interval, Marginal};
use crate::model::{Likelihood, ScalePrior};
use crate::panel::page::THRESHOLD;
use crate::panel::{Context, PanelOutput, Quantity, Scale};
use crate::text::format_significant;

pub const UNPOOLED_STYLE: MarkStyle = LIKELIHOOD.named("No pooling");
pub const POSTERIOR_STYLE: MarkStyle = POSTERIOR.named("Posterior");

pub struct ForestRow {
    pub name: String,
    pub own: Option<Interval>,
    pub shrunken: Interval,
    pub truth: Option<f64>,
    /// Under EXNEX, the posterior probability of exchangeability.
    pub exchangeable: Option<f64>,
    /// The factor that converts a displayed value to a value of the dragged column.
    pub per_unit: f64,
}

pub struct Forest {
    pub units: Vec<ForestRow>,
    pub selected: Option<usize>,
    pub population: Vec<Row>,
    /// The column that dragging a no-pooling estimate sets.
    pub drag: Option<&'static str>,
    /// The intervals are Monte Carlo estimates of a positive quantity.
    pub is_sampled: bool,
}

/// The distributions that a forest summarizes.
pub struct ForestData<'a> {
    pub rows: RowLabels<'a>,
    pub likelihoods: &'a [Arc<dyn Likelihood>],
    /// Each row's posterior of θ and, under EXNEX, its posterior probability of exchangeability.
    pub posteriors: Vec<(Marginal, Option<f64>)>,
    pub mu: Marginal,
    pub new: Marginal,
    pub pooled: Option<Marginal>,
}

impl<'a> ForestData<'a> {
    pub fn from_hierarchy(context: &Context, fitted: &'a FittedHierarchy) -> Result<Self> {
        let model = fitted.model();
        let posteriors = fitted.compute_posteriors(context)?.into_iter();
        let fit_pooled = || model.with_tau_prior(ScalePrior::Fixed(0.0))?.fit()?.mu();
        Ok(Self {
            rows: fitted.get_row_labels(),
            likelihoods: model.likelihoods(),
            posteriors: posteriors
                .map(|(theta, probability)| (theta, model.exnex().map(|_| probability)))
                .collect(),
            mu: fitted.mu(context)?,
            new: Marginal::clone(
                &*context.memoize_derived("new row", &|| fitted.fit.new_cohort())?,
            ),
            // Under EXNEX, τ = 0 does not give complete pooling.
            pooled: Option::clone(&*context.memoize_derived("pooled", &|| {
                model.exnex().is_none().then(fit_pooled).transpose()
            })?),
        })
    }
}

/// The minimum height of a labelled row.
const MIN_ROW_HEIGHT_EMS: f64 = 0.6;
/// The combined height of the legend and the axis.
const LEGEND_AND_AXIS_EMS: f64 = 5.0;
/// The minimum figure width for separate no-pooling and posterior text columns.
const MIN_TWO_COLUMN_WIDTH_EMS: f64 = 37.0;

impl Forest {
    /// Creates the forest of a hierarchy, and adds its readouts: `mu`, `new`, and `<noun>.1`,
    /// `<noun>.2`… for the rows.
    pub fn from_hierarchy(
        context: &Context,
        output: &mut PanelOutput,
        fitted: &FittedHierarchy,
    ) -> Result<Self> {
        Self::from_scaled_rows(
            context,
            output,
            ForestData::from_hierarchy(context, fitted)?,
            &|_| context.scale,
        )
    }

    /// As [`Self::from_hierarchy`], with each row displayed on the scale that `scale_of` returns.
    pub fn from_scaled_rows(
        context: &Context,
        output: &mut PanelOutput,
        data: ForestData,
        scale_of: &dyn Fn(usize) -> Scale,
    ) -> Result<Self> {
        let (RowLabels { noun, labels, .. }, posteriors) = (data.rows, data.posteriors);
        let rows = context.memoize_each("forest", labels.len(), &|row| {
            let (theta, exchangeable) = posteriors[row].clone();
            let (mut row_output, name, label) = (
                PanelOutput::default(),
                format!("{noun}.{}", row + 1),
                &labels[row],
            );
            let scale = scale_of(row);
            let shrunken = row_output.add_distribution(
                &context.with_scale(scale, None),
                &name,
                label,
                &*theta,
            )?;
            if let Some(threshold) = context.scenario.get(THRESHOLD) {
                let above = Quantity::probability(theta.sf(scale.to_theta(threshold)));
                row_output.add_row(
                    &["Cohort", "Probability above the threshold"],
                    label,
                    &name,
                    &[(".above", above)],
                );
            }

            if let Some(probability) = exchangeable {
                row_output.add_row(
                    &["Cohort", "Posterior probability of exchangeability"],
                    label,
                    &name,
                    &[(".ex", Quantity::probability(probability))],
                );
            }
            let unpooled = data.likelihoods[row]
                .compute_unpooled_interval(context.level)?
                .map(|own| own.map(|theta| scale.to_natural(theta)));
            Ok((Rc::new(row_output), unpooled, shrunken, exchangeable))
        })?;
        let create_unit = |((readouts, own, shrunken, exchangeable), label): (
            (Rc<PanelOutput>, Option<Interval>, _, _),
            &Rc<str>,
        )| {
            output.merge_tables(&readouts);
            let name = [&**label, if own.is_some() { "" } else { " (no estimate)" }].concat();
            ForestRow {
                name,
                own,
                shrunken,
                truth: None,
                exchangeable,
                per_unit: 1.0,
            }
        };
        let units = rows.into_iter().zip(labels).map(create_unit).collect();

        // In L/h the displayed centre is a transform of μ, not μ itself.
        let centre = if matches!(context.scale, Scale::LogMultiple(_)) {
            CENTRE.named("Typical")
        } else {
            CENTRE
        };
        let mut population = vec![
            ("mu", centre.name.into(), centre, data.mu),
            ("new", format!("New {noun}"), PRIOR.named("New"), data.new),
        ];
        population.extend(data.pooled.map(|pooled| {
            (
                "pooled",
                "Complete pooling".into(),
                POOLED.named("Complete pooling"),
                pooled,
            )
        }));
        let row = |(name, label, style, theta): (&str, String, MarkStyle, Marginal)| {
            Ok(Row::new(
                &label,
                style,
                output.add_distribution(context, name, &label, &*theta)?,
            ))
        };
        Ok(Self {
            units,
            selected: None,
            population: population.into_iter().map(row).collect::<Result<_>>()?,
            drag: None,
            is_sampled: false,
        })
    }

    /// Fits the axis span. A very wide no-pooling interval is clipped.
    fn fit_span(&self, scale: Scale) -> Span {
        let mut values: Vec<f64> = self
            .units
            .iter()
            .flat_map(|unit| {
                to_array(unit.shrunken)
                    .into_iter()
                    .chain(unit.own.map(|own| own.median))
            })
            .collect();
        if matches!(scale, Scale::LogMultiple(_)) {
            // A subject's no-pooling estimate can be off by a factor of 1000, with a similarly wide
            // interval.
            let posterior_values: Vec<f64> = self
                .units
                .iter()
                .flat_map(|unit| to_array(unit.shrunken))
                .collect();
            let posterior_span = scale.fit_span(&posterior_values, 0.0);
            values.iter_mut().for_each(|x| {
                *x = x
                    .max(posterior_span.low / 2.5)
                    .min(posterior_span.high * 2.5)
            });
        }
        let limits = scale.fit_span(
            &values,
            if matches!(scale, Scale::LogMultiple(_)) {
                0.15
            } else {
                0.6
            },
        );
        let clipped_intervals = self
            .units
            .iter()
            .filter_map(|unit| unit.own)
            .chain(self.population.iter().map(|row| row.interval));
        values.extend(
            clipped_intervals
                .flat_map(to_array)
                .map(|x| x.max(limits.low).min(limits.high)),
        );
        scale.fit_span(&values, 0.08)
    }

    pub fn create_plots(&self, context: &Context) -> Vec<Plot> {
        let x = context
            .create_theta_axis(context.get_or_fit_span("theta", &|| self.fit_span(context.scale)));
        let count = self.units.len() as f64;
        let available_height = context.size_in_ems.1
            - LEGEND_AND_AXIS_EMS
            - if x.ticks == Ticks::Ratios { 1.3 } else { 0.0 };
        // The first row keeps its height when hidden, so that a lesson's question and answer have
        // the same layout.
        let last_visible = self
            .population
            .iter()
            .rposition(|row| !context.is_hidden(row.style));
        let population_rows = &self.population[..=last_visible.unwrap_or(0)];
        let population_row_height = (0.75 * available_height
            / (count + 0.75 * population_rows.len() as f64))
            .clamp(0.9, 2.2);
        let row_height =
            (available_height - population_row_height * population_rows.len() as f64) / count;
        let has_two_columns = context.size_in_ems.0 >= MIN_TWO_COLUMN_WIDTH_EMS;
        let is_labelled = row_height >= MIN_ROW_HEIGHT_EMS
            || count <= 25.0 && row_height >= 0.9 * MIN_ROW_HEIGHT_EMS;
        let mut units = if is_labelled {
            // While a lesson hides the posteriors, highlighting a row would reveal the answer.
            self.plot_named_rows(
                x.span,
                row_height,
                self.selected
                    .filter(|_| !context.is_hidden(POSTERIOR_STYLE)),
            )
        } else {
            self.plot_caterpillar(x.span)
        };
        if let Some(threshold) = context.scenario.get(THRESHOLD) {
            units.add_vertical_line(GUIDE, threshold, "");
        }
        if context.is_hidden(POSTERIOR_STYLE) {
            units
                .marks
                .retain(|(_, mark)| !matches!(mark, Mark::Arrow(..)));
        }
        let mut population = rows::plot_rows_on(x.clone(), population_rows);
        if let Ticks::Rows(names) = &mut population.y.ticks {
            names
                .iter_mut()
                .zip(population_rows)
                .filter(|(_, row)| context.is_hidden(row.style))
                .for_each(|(name, _)| name.clear());
        }
        population.height = Height::Ems(population_row_height * population_rows.len() as f64);

        let widths: Vec<f64> = self
            .units
            .iter()
            .map(|unit| unit.shrunken.upper - unit.shrunken.lower)
            .collect();
        let narrowest = widths
            .into_iter()
            .fold(x.span.width(), f64::min)
            .max(1e-3 * x.span.width());
        let formatter = IntervalFormatter {
            unit: context
                .get_or_fit_span("digits", &|| Span::new(0.0, narrowest))
                .high,
            axis: x,
            is_sampled: self.is_sampled,
        };
        let [
            mut unpooled_column,
            mut posterior_column,
            mut population_column,
        ] = [(); 3].map(|()| formatter.create_column(context));
        // A narrow figure has one column, with each row's two intervals on two lines if they fit.
        let is_stacked = !has_two_columns && row_height >= 1.9;
        let offset = if is_stacked { 0.48 / row_height } else { 0.0 };
        for (row, unit) in self.units.iter().enumerate().filter(|_| is_labelled) {
            let y = -(row as f64);
            posterior_column.add(
                POSTERIOR_STYLE,
                y - offset,
                formatter.format_interval(unit.shrunken),
            );
            let column = if is_stacked {
                &mut posterior_column
            } else {
                &mut unpooled_column
            };
            unit.own.into_iter().for_each(|interval| {
                column.add(
                    UNPOOLED_STYLE,
                    y + offset,
                    formatter.format_interval(interval),
                )
            });
        }
        for (index, row) in population_rows.iter().enumerate() {
            population_column.add(
                row.style,
                -(index as f64),
                formatter.format_interval(row.interval),
            );
        }
        let level = format_significant(100.0 * context.level.get(), 4);
        let headings =
            [UNPOOLED_STYLE, POSTERIOR_STYLE].map(|style| format!("{} ({level}%)", style.name));
        let mut headings = vec![
            (UNPOOLED_STYLE, &*headings[0]),
            (POSTERIOR_STYLE, &*headings[1]),
        ];
        if has_two_columns && is_labelled {
            population.columns = vec![TextColumn::new(unpooled_column.ems), population_column];
            units.columns = vec![unpooled_column, posterior_column];
        } else {
            (units.columns, population.columns) = (vec![posterior_column], vec![population_column]);
            headings.clear();
        }
        if is_labelled && self.units[0].exchangeable.is_some() {
            let mut column = TextColumn::new(3.0);
            for (row, probability) in self
                .units
                .iter()
                .filter_map(|unit| unit.exchangeable)
                .enumerate()
            {
                column.add(
                    POSTERIOR_STYLE,
                    -(row as f64),
                    format!("{:.0}%", 100.0 * probability),
                );
            }
            units.columns.push(column);
            population.columns.push(TextColumn::new(3.0));
            headings.resize(units.columns.len() - 1, (POSTERIOR_STYLE, ""));
            headings.push((POSTERIOR_STYLE, "P(EX)"));
        }
        let mut header = rows::plot_column_headings(&units, &headings);
        header
            .columns
            .iter_mut()
            .for_each(|column| column.cells.retain(|cell| !cell.2.is_empty()));
        let styles = &[UNPOOLED_STYLE, POSTERIOR_STYLE, TRUTH]
            [..2 + usize::from(self.units[0].truth.is_some() && is_labelled)];

        header.overflows = header.columns.is_empty();
        let columns_width: f64 = header.columns.iter().map(|column| column.ems).sum();
        rows::draw_legend(
            &mut header,
            0.75 * context.size_in_ems.0 - columns_width,
            styles,
        );
        vec![header, units, population]
    }
}
