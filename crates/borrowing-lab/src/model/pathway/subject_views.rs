//! One subject's unpooled estimates, likelihood and posterior, in one and in two dimensions.

use super::{PARAMETER_COUNT, Parameters, Pathway};
use crate::error::{Result, require, require_index};
use crate::math::roots::{find_root, find_root_clamped};
use crate::math::{Interval, Level, probit};
use crate::model::mixed_effects::{Estimand, JointPosterior, MedianPopulation};

/// The number of points at which a likelihood is first scanned for its mode.
const SCAN_POINT_COUNT: usize = 17;
/// A mode must exceed both ends of the scan by this much in log likelihood.
const MIN_MODE_PROMINENCE: f64 = 0.02;

/// A square grid over two of the parameters. Values on it are listed row by row, with the first parameter
/// varying fastest.
#[derive(Clone, Copy, Debug)]
pub struct PlaneGrid {
    /// The indices of the two parameters.
    pub parameters: [usize; 2],
    /// For each, its first value and its step.
    pub axes: [(f64, f64); 2],
    /// The number of points along each axis.
    pub size: usize,
}

/// The views of a posterior's subjects. A likelihood takes the shared parameters at their posterior
/// medians, and integrates the subject's other parameters over the population.
pub struct SubjectViews<'a> {
    posterior: &'a JointPosterior<Pathway, PARAMETER_COUNT>,
    population: MedianPopulation<'a, Pathway, PARAMETER_COUNT>,
}

impl<'a> SubjectViews<'a> {
    /// Prepares the views.
    #[inline(never)]
    pub fn new(posterior: &'a JointPosterior<Pathway, PARAMETER_COUNT>) -> Self {
        Self {
            posterior,
            population: posterior.condition_on_medians(),
        }
    }

    fn check_indices(&self, subject: usize, parameter: usize) -> Result<()> {
        self.posterior
            .get_marginal(Estimand::Subject { subject, parameter })
            .map(drop)
    }

    fn check_grid(&self, subject: usize, grid: PlaneGrid) -> Result<()> {
        require(
            "the grid's size",
            grid.size as f64,
            "from 2 to 1,000",
            (2..=1000).contains(&grid.size),
        )?;
        require_index(grid.parameters[1], PARAMETER_COUNT)?;
        self.check_indices(subject, grid.parameters[0])
    }

    /// The least-squares fit of the subject's varying parameters to its own data.
    pub fn find_unpooled_estimate(&self, subject: usize) -> Result<Parameters> {
        self.check_indices(subject, 0)
            .map(|()| self.population.find_unpooled_estimate(subject))
    }

    /// The mode of one parameter's likelihood between `low` and `high`, with its likelihood-ratio interval.
    /// A limit outside that range is infinite. Returns `None` if the likelihood has no mode there.
    pub fn compute_likelihood_interval(
        &mut self,
        subject: usize,
        parameter: usize,
        (low, high): (f64, f64),
        level: Level,
    ) -> Result<Option<Interval>> {
        self.check_indices(subject, parameter)?;
        let mut evaluate = |value: f64| {
            self.population
                .compute_ln_likelihood(subject, &[(parameter, value)])
        };
        let step = (high - low) / (SCAN_POINT_COUNT - 1) as f64;
        let scan: [(f64, f64); SCAN_POINT_COUNT] =
            std::array::from_fn(|index| low + step * index as f64)
                .map(|value| (value, evaluate(value)));
        let best = scan
            .into_iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or(scan[0]);
        let (tolerance, difference_step) = (2e-3 * step, 0.02 * step);
        let mode = find_root_clamped((best.0 - step, best.0 + step), tolerance, &mut |value| {
            evaluate(value - difference_step) - evaluate(value + difference_step)
        });
        let maximum = evaluate(mode);
        if !(low < mode && mode < high)
            || maximum < scan[0].1.max(scan[SCAN_POINT_COUNT - 1].1) + MIN_MODE_PROMINENCE
        {
            return Ok(None);
        }
        let [lower, upper] = [low, high].map(|end| {
            let direction = (end - mode).signum();
            let mut compute_excess = |distance: f64| {
                (2.0 * (maximum - evaluate(mode + direction * distance)))
                    .max(0.0)
                    .sqrt()
                    + probit(level.tail())
            };
            mode + direction
                * find_root((0.0, (end - mode).abs()), tolerance, &mut compute_excess).max(0.0)
        });
        Ok(Some(Interval {
            median: mode,
            lower,
            upper,
        }))
    }

    /// The subject's log likelihood on `grid`, up to a constant.
    pub fn tabulate_ln_likelihood(&mut self, subject: usize, grid: PlaneGrid) -> Result<Vec<f64>> {
        self.check_grid(subject, grid)?;
        let mut values = Vec::with_capacity(grid.size * grid.size);
        for row in 0..grid.size {
            crate::monitor::check_cancellation()?;
            for column in 0..grid.size {
                let fixed = [(0, column), (1, row)].map(|(axis, index)| {
                    (
                        grid.parameters[axis],
                        grid.axes[axis].0 + grid.axes[axis].1 * index as f64,
                    )
                });
                values.push(self.population.compute_ln_likelihood(subject, &fixed));
            }
        }
        Ok(values)
    }

    /// The subject's posterior probability at each point of `grid`, by linear binning. Every other
    /// unknown is integrated out.
    pub fn tabulate_posterior(&self, subject: usize, grid: PlaneGrid) -> Result<Vec<f64>> {
        self.check_grid(subject, grid)?;
        let mut masses = vec![0.0; grid.size * grid.size];
        self.posterior
            .visit_subject_posterior(subject, &mut |weight, parameters| {
                let position = [0, 1].map(|axis| {
                    (parameters[grid.parameters[axis]] - grid.axes[axis].0) / grid.axes[axis].1
                });
                if position
                    .iter()
                    .all(|position| (0.0..(grid.size - 1) as f64).contains(position))
                {
                    let (index, [x, y]) = (
                        position[1] as usize * grid.size + position[0] as usize,
                        position.map(f64::fract),
                    );
                    for (offset, fraction) in [
                        (0, (1.0 - x) * (1.0 - y)),
                        (1, x * (1.0 - y)),
                        (grid.size, (1.0 - x) * y),
                        (grid.size + 1, x * y),
                    ] {
                        masses[index + offset] += weight * fraction;
                    }
                }
            });
        Ok(masses)
    }
}
