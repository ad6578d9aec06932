//! The posterior of the linear predictor at any covariate value, from the joint posterior of the
//! intercept and the slope.

use super::conditional::{Conditional, LocationPosterior};
use crate::error::Result;
use crate::math::log_density_table::{LogDensityNodes, LogDensityTable};
use crate::math::{Normal, QuadratureOptions};
use crate::model::likelihood::create_grid_about;
use std::sync::Arc;

impl Conditional {
    fn columns(&self, slope: &LogDensityTable) -> Result<&[(f64, f64, LogDensityTable)]> {
        if let Some(columns) = self.columns.get() {
            return Ok(columns);
        }
        let columns = match self.compute_regression_posterior(self.pivot)? {
            LocationPosterior::Known(intercept, _) => vec![(intercept, 0.0, slope.clone())],
            LocationPosterior::Spread(intercepts) => {
                let column = |(&intercept, &ln_width): (&f64, &f64)| {
                    let ln_density = |row: &LocationPosterior| {
                        if let LocationPosterior::Spread(row) = row {
                            row.evaluate(intercept)
                        } else {
                            f64::NEG_INFINITY
                        }
                    };
                    let ln_densities: Vec<f64> = self.rows.iter().map(ln_density).collect();
                    let first = ln_densities
                        .iter()
                        .position(|ln_density| ln_density.is_finite())?;
                    let finite_range = first
                        ..first
                            + ln_densities[first..]
                                .iter()
                                .take_while(|ln_density| ln_density.is_finite())
                                .count();
                    let (xs, ln_widths) = (
                        slope.nodes.xs[finite_range.clone()].into(),
                        slope.nodes.ln_widths[finite_range.clone()].into(),
                    );
                    Some((
                        intercept,
                        ln_width,
                        LogDensityTable::new(LogDensityNodes {
                            xs,
                            ln_widths,
                            ys: ln_densities[finite_range].into(),
                            ..slope.nodes
                        }),
                    ))
                };
                intercepts
                    .nodes
                    .xs
                    .iter()
                    .zip(&intercepts.nodes.ln_widths)
                    .filter_map(column)
                    .collect()
            }
        };
        Ok(self.columns.get_or_init(|| columns))
    }

    /// The posterior of the linear predictor at `x`.
    pub fn compute_regression_posterior(&self, x: f64) -> Result<LocationPosterior> {
        let (x_offset, [intercept, slope_approximation]) = (x - self.pivot, self.approximations);
        let (Some(slope), first) = (&self.slope, &self.rows[0]) else {
            return Ok(self.rows[0].clone());
        };
        if let LocationPosterior::Known(intercept, _) = first
            && (x_offset * slope_approximation.sd).abs() <= 1e-12 * intercept.abs()
        {
            return Ok(LocationPosterior::Known(*intercept, self.ln_evidence));
        }
        // Sums over whichever coefficient contributes less variance to the linear predictor, and
        // interpolates in the other.
        let terms: Vec<(f64, f64, f64, &LogDensityTable)> =
            if (x_offset * slope_approximation.sd).abs() <= intercept.sd {
                let nodes = slope
                    .nodes
                    .xs
                    .iter()
                    .zip(&slope.nodes.ln_widths)
                    .zip(&self.rows);
                nodes
                    .filter_map(|((slope, &ln_width), row)| {
                        if let LocationPosterior::Spread(row) = row {
                            Some((slope * x_offset, 1.0, ln_width, &**row))
                        } else {
                            None
                        }
                    })
                    .collect()
            } else {
                self.columns(slope)?
                    .iter()
                    .map(|(intercept, ln_width, column)| {
                        (
                            *intercept,
                            1.0 / x_offset,
                            ln_width - x_offset.abs().ln(),
                            column,
                        )
                    })
                    .collect()
            };
        let approximation = Normal::new(
            intercept.mean + x_offset * slope_approximation.mean,
            intercept.sd.hypot(x_offset * slope_approximation.sd),
        );
        let ends = terms.iter().flat_map(|(shift, scale, _, table)| {
            [0, table.nodes.xs.len() - 1].map(|end| shift + table.nodes.xs[end] / scale)
        });
        let mode_range = ends.fold(
            (approximation.mean, approximation.mean),
            |(low, high), end| (low.min(end), high.max(end)),
        );

        let mut density = |predictor: f64| {
            let ln_terms = terms.iter().map(|(shift, scale, ln_width, table)| {
                table.evaluate((predictor - shift) * scale) + ln_width - self.ln_evidence
            });
            Ok(self.ln_evidence
                + ln_terms
                    .filter(|&ln_term| ln_term > -100.0 - approximation.sd.ln())
                    .map(f64::exp)
                    .sum::<f64>()
                    .ln())
        };
        let grid = create_grid_about(approximation, true);
        let table = LogDensityTable::tabulate(
            grid,
            mode_range,
            QuadratureOptions::LINEAR_PREDICTOR,
            &mut density,
        )?;
        Ok(LocationPosterior::Spread(Arc::new(table)))
    }
}
