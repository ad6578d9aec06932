//! Seeded pseudorandom numbers (PCG32) for teaching data. `libm` is used throughout, so results are
//! bit-identical on every platform.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// A seeded stream of random numbers.
#[derive(Clone, Debug)]
pub struct SeededRng(Pcg32);

impl SeededRng {
    /// Each `stream` is independent, so adding a subject leaves the others' draws as they were.
    pub fn new(seed: u32, stream: usize) -> Self {
        Self(Pcg32::seed_from_u64(u64::from(seed) << 32 | stream as u64))
    }

    /// Uniform on (0, 1), ends excluded.
    pub fn uniform(&mut self) -> f64 {
        (f64::from(self.0.next_u32()) + 0.5) / 4_294_967_296.0
    }

    /// Standard normal, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let radius_squared = x * x + y * y;
            if radius_squared < 1.0 {
                return x * (-2.0 * libm::log(radius_squared) / radius_squared).sqrt();
            }
        }
    }
}
