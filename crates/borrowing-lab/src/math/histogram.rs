//! The distribution of a weighted Monte Carlo sample, in memory that does not grow with the sample.
//!
//! The bins are equally spaced in x/(1 + |x|), where x is the standardized value, so they cover the
//! whole real line and are narrowest at the centre.

use std::sync::Arc;

use super::{Distribution, Marginal, Normal, sorted};

const BIN_COUNT: usize = 256;
/// The number of values from which the bins' location and scale are chosen.
const PILOT_SIZE: usize = 128;

#[derive(Clone, Copy, Debug, Default)]
struct Bin {
    weight: f64,
    squared_weight: f64,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    value: f64,
    draw_weight: f64,
    fraction: f64,
}

/// Accumulates weighted draws. One draw may be spread over several values.
#[derive(Clone, Debug, Default)]
pub(crate) struct HistogramBuilder {
    pilot: Vec<Entry>,
    bins: Vec<Bin>,
    location: f64,
    scale: f64,
    /// The weighted sums of the first and second powers of the value less `location`.
    moments: [f64; 2],
    range: (f64, f64),
}

impl HistogramBuilder {
    /// Adds `fraction` of a draw whose importance weight is `draw_weight`, at `value`.
    #[inline]
    pub fn add(&mut self, value: f64, draw_weight: f64, fraction: f64) {
        if self.bins.is_empty() {
            self.pilot.push(Entry {
                value,
                draw_weight,
                fraction,
            });
            if self.pilot.len() == PILOT_SIZE {
                self.allocate_bins();
            }
            return;
        }
        let (deviation, weight) = (value - self.location, draw_weight * fraction);
        let index = (get_bin_position(deviation, self.scale) as usize).min(BIN_COUNT - 1);
        self.bins[index].weight += weight;
        self.bins[index].squared_weight += weight * draw_weight;
        self.moments[0] += weight * deviation;
        self.moments[1] += weight * deviation * deviation;
        self.range = (self.range.0.min(value), self.range.1.max(value));
    }

    fn allocate_bins(&mut self) {
        let pilot = std::mem::take(&mut self.pilot);
        let values = sorted(&pilot.iter().map(|entry| entry.value).collect::<Vec<_>>());
        let get_decile = |decile: usize| values.get(values.len() * decile / 10).map_or(0.0, |x| *x);
        self.location = get_decile(5);
        self.scale = (get_decile(9) - get_decile(1)).max(1e-100);
        self.range = (self.location, self.location);
        self.bins = vec![Bin::default(); BIN_COUNT];
        for entry in pilot {
            self.add(entry.value, entry.draw_weight, entry.fraction);
        }
    }

    /// The normalized distribution of the draws so far.
    pub fn build(&self) -> Histogram {
        let mut builder = self.clone();
        if builder.bins.is_empty() {
            builder.allocate_bins();
        }
        let total_weight = builder.bins.iter().map(|bin| bin.weight).sum::<f64>();
        let total_weight = total_weight.max(f64::MIN_POSITIVE);
        let mut cumulative = vec![Bin::default()];
        for (index, bin) in builder.bins.iter().enumerate() {
            cumulative.push(Bin {
                weight: cumulative[index].weight + bin.weight / total_weight,
                squared_weight: cumulative[index].squared_weight
                    + bin.squared_weight / total_weight / total_weight,
            });
        }
        let [mean, mean_square] = builder.moments.map(|moment| moment / total_weight);
        Histogram {
            cumulative: cumulative.into(),
            location: builder.location,
            scale: builder.scale,
            mean: builder.location + mean,
            sd: (mean_square - mean * mean).max(0.0).sqrt(),
            range: builder.range,
        }
    }
}

/// Maps a deviation from the location to the interval from 0 to `BIN_COUNT`.
fn get_bin_position(deviation: f64, scale: f64) -> f64 {
    0.5 * BIN_COUNT as f64 * (1.0 + deviation / (scale + deviation.abs()))
}

/// A marginal distribution that was estimated by importance sampling.
#[derive(Clone, Debug)]
pub struct Histogram {
    /// The normalized sums below each bin edge.
    cumulative: Arc<[Bin]>,
    location: f64,
    scale: f64,
    mean: f64,
    sd: f64,
    range: (f64, f64),
}

impl Histogram {
    /// The distribution of the value plus `offset`. A constant becomes a point mass.
    pub fn to_marginal(&self, offset: f64) -> Marginal {
        if self.is_constant() {
            return Arc::new(Normal::new(self.location + offset, 0.0));
        }
        Arc::new(Self {
            location: self.location + offset,
            mean: self.mean + offset,
            range: (self.range.0 + offset, self.range.1 + offset),
            ..self.clone()
        })
    }

    fn is_constant(&self) -> bool {
        self.range.0 == self.range.1
    }

    /// Kish's effective sample size of the importance weights.
    pub fn get_effective_sample_size(&self) -> f64 {
        self.cumulative[BIN_COUNT].squared_weight.max(1e-12).recip()
    }

    /// The Monte Carlo standard error of the true probability below the estimated quantile.
    ///
    /// This is the delta-method error of a self-normalized importance sampler with independent
    /// draws (Owen 2013, *Monte Carlo theory, methods and examples*, section 9.2). It overstates the
    /// error of quasi-random draws, and of draws that are spread over several values.
    pub fn estimate_probability_error(&self, probability: f64) -> f64 {
        if self.is_constant() {
            return 0.0;
        }
        let below = self
            .interpolate(self.find_bin_position(probability))
            .squared_weight;
        let above = (self.cumulative[BIN_COUNT].squared_weight - below).max(0.0);
        (below * (1.0 - probability).powi(2) + above * probability.powi(2)).sqrt()
    }

    fn interpolate(&self, position: f64) -> Bin {
        let index = (position as usize).min(BIN_COUNT - 1);
        let (lower, upper) = (self.cumulative[index], self.cumulative[index + 1]);
        let mix = |lower: f64, upper: f64| lower + (position - index as f64) * (upper - lower);
        Bin {
            weight: mix(lower.weight, upper.weight),
            squared_weight: mix(lower.squared_weight, upper.squared_weight),
        }
    }

    fn find_bin_position(&self, probability: f64) -> f64 {
        let index = self.cumulative[1..BIN_COUNT].partition_point(|bin| bin.weight < probability);
        let (lower, upper) = (self.cumulative[index], self.cumulative[index + 1]);
        let mass = (upper.weight - lower.weight).max(f64::MIN_POSITIVE);
        index as f64 + ((probability - lower.weight) / mass).clamp(0.0, 1.0)
    }

    fn get_value_at(&self, position: f64) -> f64 {
        let bounded = 2.0 * position / BIN_COUNT as f64 - 1.0;
        (self.location + self.scale * bounded / (1.0 - bounded.abs()))
            .clamp(self.range.0, self.range.1)
    }
}

impl Distribution for Histogram {
    /// A Gaussian kernel estimate with Silverman's bandwidth. The bins are shrunk towards the mean,
    /// so that smoothing does not inflate the variance.
    fn density(&self, x: f64) -> f64 {
        let relative_bandwidth = (1.06 * self.get_effective_sample_size().powf(-0.2)).min(0.9);
        let shrinkage = (1.0 - relative_bandwidth.powi(2)).sqrt();
        let kernel = Normal::new(x, (relative_bandwidth * self.sd).max(1e-150));
        let evaluate_bin = |index: usize| {
            let centre =
                self.mean + shrinkage * (self.get_value_at(index as f64 + 0.5) - self.mean);
            if (centre - x).abs() > 6.0 * kernel.sd {
                return 0.0;
            }
            (self.cumulative[index + 1].weight - self.cumulative[index].weight)
                * kernel.density(centre)
        };
        (0..BIN_COUNT).map(evaluate_bin).sum()
    }

    fn cdf(&self, x: f64) -> f64 {
        match x {
            _ if x <= self.range.0 => 0.0,
            _ if x >= self.range.1 => 1.0,
            _ => {
                self.interpolate(get_bin_position(x - self.location, self.scale))
                    .weight
            }
        }
    }

    fn quantile(&self, probability: f64) -> f64 {
        self.get_value_at(self.find_bin_position(probability))
    }

    fn mean(&self) -> f64 {
        self.mean
    }

    fn sd(&self) -> f64 {
        self.sd
    }

    fn expect(&self, f: &dyn Fn(f64) -> f64) -> crate::Result<f64> {
        let bins = self.cumulative.array_windows().enumerate();
        Ok(bins
            .map(|(index, [lower, upper])| {
                (upper.weight - lower.weight) * f(self.get_value_at(index as f64 + 0.5))
            })
            .sum())
    }
}
