//! Marginalises over τ: sums the weighted conditional posteriors into one distribution.

use std::sync::Arc;

use super::conditional::LocationPosterior;
use crate::error::{Error, Result};
use crate::math::log_density_table::LogDensityTable;
use crate::math::sinh_grid::SinhGrid;
use crate::math::tabulated::Tabulated;
use crate::math::uniform_convolution::{Support, UniformGridConvolution};
use crate::math::{Marginal, Mixture, Normal, QuadratureOptions, QuickExp, Tail};
use crate::model::Likelihood;
use crate::model::likelihood::create_grid_about;

/// Terms with less than this probability in total may be omitted.
const NEGLIGIBLE_MASS: f64 = 1e-7;

/// The term for one value of τ: `source` convolved with N(0, `sd`²), times the likelihood if there
/// is one.
pub struct MixtureTerm {
    pub source: LocationPosterior,
    pub sd: f64,
    /// The log of the factor that scales the term to its contribution to the marginal density.
    pub ln_factor: f64,
    /// The term's total probability. `approximation` is a normal approximation to its main mode.
    pub mass: f64,
    pub approximation: Normal,
}

impl MixtureTerm {
    fn is_point(&self) -> bool {
        self.sd == 0.0 && matches!(self.source, LocationPosterior::Known(..))
    }
}

/// The sum of `terms`, as a distribution.
pub fn sum_terms(
    terms: &[MixtureTerm],
    likelihood: Option<&dyn Likelihood>,
    tail: Tail,
) -> Result<Marginal> {
    let (points, continuous): (Vec<&MixtureTerm>, Vec<&MixtureTerm>) = terms
        .iter()
        .filter(|term| term.mass > 0.0)
        .partition(|term| term.is_point());
    let point = |term: &&MixtureTerm| {
        (
            term.mass,
            Arc::new(Normal::new(term.source.nodes()[0].0, 0.0)) as Marginal,
        )
    };
    let mut components: Vec<(f64, Marginal)> = points.iter().map(point).collect();
    components.dedup_by(|next, first| {
        first.0 += next.0;
        true
    });
    if !continuous.is_empty() {
        add_tables(&continuous, likelihood, tail, &mut components)?;
    }
    match &components[..] {
        [(_, only)] => Ok(only.clone()),
        _ => Ok(Arc::new(Mixture::new(components)?)),
    }
}

/// Appends one table for all `terms` to `components`, or recurses on each half if their modes
/// differ too much to share a grid.
fn add_tables(
    terms: &[&MixtureTerm],
    likelihood: Option<&dyn Likelihood>,
    tail: Tail,
    components: &mut Vec<(f64, Marginal)>,
) -> Result<()> {
    let mass = terms.iter().map(|term| term.mass).sum();
    match tabulate(terms, likelihood, tail) {
        Ok(table) => components.push((mass, Arc::new(table))),
        Err(Error::NoConvergence(_)) if mass < NEGLIGIBLE_MASS => {}
        Err(Error::NoConvergence(_)) if terms.len() > 1 => terms
            .chunks(terms.len().div_ceil(2))
            .try_for_each(|half| add_tables(half, likelihood, tail, components))?,
        Err(error) => return Err(error),
    }
    Ok(())
}

fn tabulate(
    terms: &[&MixtureTerm],
    likelihood: Option<&dyn Likelihood>,
    tail: Tail,
) -> Result<Tabulated> {
    let mass: f64 = terms.iter().map(|term| term.mass).sum();
    let sharpness = |term: &&MixtureTerm| term.mass / term.approximation.sd.powi(2);
    let sharpest = terms
        .iter()
        .copied()
        .filter(|term| term.mass > 1e-6 * mass)
        .max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)));
    let main_mode = sharpest.ok_or(Error::NoConvergence("θ"))?.approximation;
    let grid = create_grid_about(
        main_mode,
        likelihood.is_none_or(|likelihood| likelihood.as_normal().is_some()),
    );
    let centres = terms
        .iter()
        .filter(|term| term.mass > 1e-7 * mass)
        .map(|term| term.approximation.mean);
    let mode_range = centres.fold((main_mode.mean, main_mode.mean), |(low, high), position| {
        (low.min(position), high.max(position))
    });
    let mut convolutions: Vec<Option<UniformGridConvolution>> =
        terms.iter().map(|_| None).collect();
    let mut density = |theta: f64| {
        let ln_likelihood = likelihood.map_or(0.0, |likelihood| likelihood.ln_at(theta));
        let (mut max_ln_term, mut sum) = (f64::MIN, 0.0);
        for (term, convolution) in terms.iter().zip(&mut convolutions) {
            let convolved = match &term.source {
                LocationPosterior::Known(position, ln_mass) => {
                    ln_mass + Normal::new(*position, term.sd).ln_density(theta)
                }
                LocationPosterior::Spread(source_table) => {
                    let (xs, radius) = (
                        &source_table.nodes.xs,
                        if likelihood.is_some() {
                            f64::INFINITY
                        } else {
                            7.0 * term.sd
                        },
                    );
                    if theta < xs[0] - radius || theta > xs[xs.len() - 1] + radius {
                        continue;
                    }
                    convolution
                        .get_or_insert_with(|| {
                            UniformGridConvolution::new(
                                &source_table.nodes,
                                Support::from_nodes(&source_table.nodes),
                                term.sd,
                            )
                        })
                        .evaluate(
                            &source_table.nodes,
                            |position| source_table.evaluate(position),
                            theta,
                        )
                }
            };
            let ln_term = term.ln_factor + convolved;
            (max_ln_term, sum) = if ln_term > max_ln_term {
                (ln_term, sum * (max_ln_term - ln_term).quick_exp() + 1.0)
            } else {
                (max_ln_term, sum + (ln_term - max_ln_term).quick_exp())
            };
        }
        Ok(ln_likelihood + max_ln_term + (sum / mass).ln())
    };
    tabulate_with_mass_check(
        grid,
        mode_range,
        QuadratureOptions::THETA,
        (mass, tail),
        &mut density,
    )
}

/// Tabulates a normalised density, which is a component of a posterior with probability `mass`. A mode
/// that falls between the nodes is detected as missing mass, and the step is then halved.
pub fn tabulate_with_mass_check(
    mut grid: SinhGrid,
    mode_range: (f64, f64),
    options: QuadratureOptions,
    (mass, tail): (f64, Tail),
    density: &mut dyn FnMut(f64) -> Result<f64>,
) -> Result<Tabulated> {
    let mut ln_mass_error = f64::INFINITY;
    for _ in 0..6 {
        let options = QuadratureOptions {
            has_variance: tail == Tail::Light,
            ..options
        };
        let table = Tabulated::new(
            LogDensityTable::tabulate(grid, mode_range, options, density)?,
            tail,
        );
        // Under severe conflict the masses are themselves less accurate, and a smaller step does
        // not reduce the error.
        let previous_error = std::mem::replace(&mut ln_mass_error, table.ln_total_mass);
        if ln_mass_error.abs() < 4e-4 + 1e-5 / mass
            || ln_mass_error.abs() < 0.05 && (ln_mass_error - previous_error).abs() < 2e-5
        {
            return Ok(table);
        }
        grid.step *= 0.5;
    }
    Err(Error::NoConvergence("θ"))
}

/// A normal with the location and density of the highest mode of the weighted `nodes`.
pub fn approximate_main_mode(nodes: &[(f64, f64)]) -> Normal {
    let density =
        |window: &[(f64, f64)]| (window[1].0, 2.0 * window[1].1 / (window[2].0 - window[0].0));
    let highest_mode = nodes
        .windows(3)
        .map(density)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    highest_mode.map_or(Normal::new(nodes[0].0, 0.0), |(position, density)| {
        Normal::new(position, 0.4 / density)
    })
}
