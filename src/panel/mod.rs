//! What a panel returns: plots, readouts and sentences, all as plain data.

mod context;
mod markup;
mod memo_cache;
pub mod page;
mod parameter_posterior;
pub mod params;
mod quantity;
mod scale;

use serde::{Deserialize, Serialize};

use crate::intern::{self, StaticStr};
use std::cmp::Ordering;

pub use context::{Axes, Context, PanelCache};
pub use markup::{Fragment, Markup, find_placeholders};
pub use memo_cache::{MemoCache, map_with_progress};
pub use parameter_posterior::{ParameterPosterior, sample_density_curve};
pub use quantity::Quantity;
pub use scale::Scale;

use crate::chart::Plot;
use crate::math::{Distribution, Interval, Summary};
use crate::scenario::{Cell, Scenario};
use crate::{Error, Result};

/// A diagnostic warning about the data or the priors.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Warning {
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub id: StaticStr,
    /// `title`, `evidence` and `action_label` are templates; see [`Markup::fill`].
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub title: StaticStr,
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub evidence: StaticStr,
    /// The key of the panel that shows the evidence.
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub panel: StaticStr,
    /// The label of the corrective action that the screen performs for `id`; empty if there is none.
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub action_label: StaticStr,
}

#[derive(Serialize, Deserialize)]
pub struct Table {
    #[serde(deserialize_with = "intern::deserialize_list")]
    pub head: Vec<&'static str>,
    /// Each row's label, and the range of its readouts.
    pub rows: Vec<(String, std::ops::Range<usize>)>,
}

/// The text fields are templates; see [`Markup::fill`].
#[derive(Default, Serialize, Deserialize)]
pub struct PanelOutput {
    #[serde(skip)]
    pub plots: Vec<Plot>,
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub sentence: StaticStr,
    /// The headline readouts under the figure, as (label, value).
    #[serde(deserialize_with = "intern::deserialize_pairs")]
    pub headline: Vec<(&'static str, &'static str)>,
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub working: StaticStr,
    pub readouts: Vec<(String, Quantity)>,
    pub tables: Vec<Table>,
    pub warnings: Vec<Warning>,
    /// The uncertain parameters of a structural model.
    pub parameters: Vec<ParameterPosterior>,
    /// The readouts are Monte Carlo estimates.
    pub is_sampled: bool,
    /// Template aliases for readout name prefixes, as (alias, prefix).
    #[serde(deserialize_with = "intern::deserialize_keyed")]
    pub aliases: Vec<(&'static str, String)>,
}

impl PanelOutput {
    /// The fallback output of a panel whose computation failed.
    pub fn from_error(error: Error) -> Self {
        let mut output = Self {
            sentence: "These settings have no answer: {failure}",
            ..Self::default()
        };
        let advice = match error {
            Error::NoConvergence("μ") => ". Narrow the prior on μ, or centre it on the data",
            Error::NoConvergence("the slope") => {
                ". Narrow the prior on the slope, switch the trend off, or set the probability of exchangeability to 1"
            }
            Error::NoConvergence("the volume") => {
                ". Reduce the between-subject SD of volume, or check the units of the volume"
            }
            Error::NoConvergence("θ" | "τ" | "the scale") => {
                ". Set the prior’s scale for τ, ω or κ nearer to the data’s own"
            }
            Error::NoConvergence("the population parameters") => {
                ". Check the units of the volume and the clearance"
            }
            _ => "",
        };
        output.add_readout("failure", Quantity::from_text(&format!("{error}{advice}")));
        output
    }

    /// Adds the summary of a distribution of θ, and its natural-scale summary if the scale is
    /// transformed. Returns the natural-scale interval, with `median` set to the point estimate
    /// that sentences quote.
    pub fn add_distribution(
        &mut self,
        context: &Context,
        name: &str,
        label: &str,
        theta: &dyn Distribution,
    ) -> Result<Interval> {
        let (summary, scale) = (theta.summary(context.level), context.scale);
        let natural_interval = summary.interval.map(|theta| scale.to_natural(theta));
        let centre = match scale {
            Scale::Plain => summary.mean.unwrap_or(natural_interval.median),
            Scale::LogOdds => {
                self.add_natural_moments(context, name, label, theta, natural_interval)?
            }
            // A rate has a finite mean only when it is conditioned on the cohort's own data.
            Scale::Rate if name.starts_with("cohort") || name == "posterior" => {
                self.add_natural_moments(context, name, label, theta, natural_interval)?;
                natural_interval.median
            }
            Scale::Rate | Scale::LogMultiple(_) => {
                let suffix = if scale == Scale::Rate {
                    ".rate"
                } else {
                    ".clearance"
                };
                self.add_interval(&[name, suffix].concat(), label, natural_interval);
                natural_interval.median
            }
        };
        self.add_summary(context, name, label, summary);
        Ok(Interval {
            median: centre,
            ..natural_interval
        })
    }

    /// Adds the full natural-scale summary as `name`.rate, and returns its mean.
    fn add_natural_moments(
        &mut self,
        context: &Context,
        name: &str,
        label: &str,
        theta: &dyn Distribution,
        interval: Interval,
    ) -> Result<f64> {
        let mean = theta.expect(&|theta| context.scale.to_natural(theta))?;
        let sd = theta
            .expect(&|theta| (context.scale.to_natural(theta) - mean).powi(2))?
            .sqrt();
        self.add_rate_summary(
            context.scale,
            &[name, ".rate"].concat(),
            label,
            Summary {
                mean: Some(mean),
                sd,
                interval,
            },
        );
        Ok(mean)
    }

    /// As [`Self::add_summary`], for a percentage or a rate.
    pub fn add_rate_summary(
        &mut self,
        scale: Scale,
        name: &str,
        label: &str,
        Summary { mean, sd, interval }: Summary,
    ) {
        let cells = [
            (".mean", mean.unwrap_or(interval.median)),
            (".sd", sd),
            (".median", interval.median),
            (".lower", interval.lower),
            (".upper", interval.upper),
        ];
        let head = &["Rate", "Mean", "SD", "Median", "Lower limit", "Upper limit"];
        self.add_row(
            head,
            label,
            name,
            &cells.map(|(suffix, value)| (suffix, scale.create_quantity(value, sd))),
        );
    }
    /// Adds a readout that templates can use but no table lists.
    pub fn add_readout(&mut self, name: &str, quantity: Quantity) {
        self.readouts.push((name.into(), quantity));
    }

    pub fn add_alias(&mut self, alias: &'static str, prefix: &str) {
        self.aliases.push((alias, prefix.into()));
    }

    /// Adds the readout `name` with the element of `labels` for a decrease, no change or an
    /// increase from `before` to `after`. Quantities that format identically count as equal, so
    /// that the label never contradicts the displayed numbers.
    pub fn add_comparison(
        &mut self,
        name: &str,
        [before, after]: [Quantity; 2],
        labels: [&str; 3],
    ) -> Ordering {
        let order = after
            .number()
            .partial_cmp(&before.number())
            .filter(|_| before.format() != after.format());
        let order = order.unwrap_or(Ordering::Equal);
        self.add_readout(
            name,
            Quantity::from_text(labels[(order as i8 + 1) as usize]),
        );
        order
    }

    /// Adds a row to the table with this `head`. Each readout is named `prefix` plus its suffix.
    pub fn add_row(
        &mut self,
        head: &[&'static str],
        label: &str,
        prefix: &str,
        cells: &[(&str, Quantity)],
    ) {
        let start = self.readouts.len();
        self.readouts.extend(
            cells
                .iter()
                .map(|(suffix, quantity)| ([prefix, suffix].concat(), quantity.clone())),
        );
        let row = (label.into(), start..self.readouts.len());
        match self.tables.iter_mut().find(|table| table.head == head) {
            Some(table) => table.rows.push(row),
            None => self.tables.push(Table {
                head: head.into(),
                rows: vec![row],
            }),
        }
    }

    /// Adds the rows of the tables of `other`.
    pub fn merge_tables(&mut self, other: &Self) {
        for table in &other.tables {
            for (label, readouts) in &table.rows {
                let cells: Vec<_> = other.readouts[readouts.clone()]
                    .iter()
                    .map(|(name, quantity)| (&**name, quantity.clone()))
                    .collect();
                self.add_row(&table.head, label, "", &cells);
            }
        }
    }

    /// One number, listed under `label`.
    pub fn add_number(&mut self, name: &str, label: &str, quantity: Quantity) {
        self.add_row(&["Quantity", "Value"], label, name, &[("", quantity)]);
    }

    /// `name`.median, .lower and .upper of a positive quantity.
    pub fn add_interval(&mut self, name: &str, label: &str, interval: Interval) {
        self.add_interval_row(
            &["Positive quantity", "Median", "Lower limit", "Upper limit"],
            name,
            label,
            interval,
        );
    }

    /// Rounds the displayed readouts to the digits that a Monte Carlo estimate supports.
    pub fn round_to_sampling_accuracy(&mut self) {
        self.is_sampled = true;
        for (_, range) in self.tables.iter().flat_map(|table| &table.rows) {
            if let [(_, median), (_, lower), (name, upper)] = &mut self.readouts[range.clone()]
                && name.ends_with(".upper")
            {
                let [median_value, lower_value, upper_value] =
                    [&median, &lower, &upper].map(|quantity| quantity.number().unwrap_or(0.0));
                let interval = Interval {
                    median: median_value,
                    lower: lower_value,
                    upper: upper_value,
                };
                [*median, *lower, *upper] = [median_value, lower_value, upper_value]
                    .map(|value| Quantity::sampled(value, interval));
            }
        }
        for (_, quantity) in &mut self.readouts {
            *quantity = quantity.clone().apply_modifier("s");
        }
    }

    /// As [`Self::add_interval`], in the table with this `head`.
    pub fn add_interval_row(
        &mut self,
        head: &'static [&'static str],
        name: &str,
        label: &str,
        interval: Interval,
    ) {
        let cells = [
            (".median", interval.median),
            (".lower", interval.lower),
            (".upper", interval.upper),
        ];
        self.add_row(
            head,
            label,
            name,
            &cells.map(|(suffix, value)| (suffix, Quantity::positive(value))),
        );
    }

    /// `name`.mean, .sd, .median, .lower and .upper, and their ratios if those are switched on.
    pub fn add_summary(&mut self, context: &Context, name: &str, label: &str, summary: Summary) {
        let Summary { mean, sd, interval } = summary;
        let to_quantity =
            |value| Quantity::with_unit(value, sd.min(interval.upper - interval.lower));
        let cells = [
            (
                ".mean",
                mean.map_or(
                    Quantity::Missing("none: the tails are too heavy"),
                    to_quantity,
                ),
            ),
            (".sd", to_quantity(sd)),
            (".median", to_quantity(interval.median)),
            (".lower", to_quantity(interval.lower)),
            (".upper", to_quantity(interval.upper)),
        ];
        let head = match context.scale {
            Scale::Plain => SUMMARY,
            Scale::LogOdds => &[
                "Log odds",
                "Mean",
                "SD",
                "Median",
                "Lower limit",
                "Upper limit",
            ],
            Scale::Rate | Scale::LogMultiple(_) => &[
                "Log scale",
                "Mean",
                "SD",
                "Median",
                "Lower limit",
                "Upper limit",
            ],
        };
        self.add_row(head, label, name, &cells);
        if context.ratios {
            self.add_interval(
                &[name, ".exp"].concat(),
                &[label, ", as a ratio"].concat(),
                interval.map(f64::exp),
            );
        }
    }

    /// The readouts of [`Self::add_summary`] for a distribution that does not exist.
    pub fn add_missing_summary(&mut self, name: &str, label: &str, reason: &'static str) {
        self.add_row(
            SUMMARY,
            label,
            name,
            &[".mean", ".sd", ".median", ".lower", ".upper"]
                .map(|suffix| (suffix, Quantity::Missing(reason))),
        );
    }

    /// The readout called `name`, which the panel must already have added.
    pub fn get_readout(&self, name: &str) -> Result<Quantity> {
        let readout = self.readouts.iter().find(|readout| readout.0 == name);
        readout
            .map(|readout| readout.1.clone())
            .ok_or(Error::Model("a readout is missing"))
    }

    /// For templates: the readout called `name`, or else the parameter; `est.2` is the second row of a column.
    pub fn lookup(&self, scenario: &Scenario, name: &str) -> Option<Quantity> {
        if let Ok(quantity) = self.get_readout(name) {
            return Some(quantity);
        }
        let (key, row) = name.split_once('.').unwrap_or((name, "1"));
        if let Some((_, prefix)) = self.aliases.iter().find(|alias| alias.0 == key) {
            return self.lookup(scenario, &[prefix, ".", row].concat());
        }
        Some(
            match scenario
                .cells(key)
                .get(row.parse::<usize>().ok()?.checked_sub(1)?)?
            {
                Cell::Number(value) => Quantity::from_input(*value),
                Cell::Text(text) => Quantity::Text(text.clone()),
            },
        )
    }
}

const SUMMARY: &[&str] = &[
    "Distribution",
    "Mean",
    "SD",
    "Median",
    "Lower limit",
    "Upper limit",
];
