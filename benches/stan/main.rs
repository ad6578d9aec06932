//! The joint population fit beside CmdStan, on the same data and priors, on one core.
//!
//! CmdStan's time is its warm-up, plus its sampling time scaled to 4,000 effective draws of the worst
//! parameter. It excludes compilation. `STAN_DIRECTORY` holds the compiled models, and `CMDSTAN` CmdStan.
//! An argument selects the benchmarks whose names contain it.

mod clearance;
mod cmdstan;
mod pathway;

use std::hint::black_box;
use std::time::Instant;

use borrowing_lab::math::{Distribution, Level, median};
use borrowing_lab::model::mixed_effects::{Estimand, MixedEffectsModel, StructuralModel};

const REPETITION_COUNT: usize = 5;

/// A fit's time, and as a check its posterior medians of μ and ω for the first parameter that varies.
struct Timing {
    seconds: f64,
    medians: [f64; 2],
}

/// Returns the median time of the library's fit.
fn time_joint_fit<M: StructuralModel<N>, const N: usize>(
    parameter: usize,
    create_model: impl Fn() -> borrowing_lab::Result<MixedEffectsModel<M, N>>,
) -> Timing {
    let mut medians = [0.0; 2];
    let time_once = |_| {
        let start = Instant::now();
        let posterior = black_box(create_model().unwrap())
            .fit(Level::USUAL)
            .unwrap();
        assert!(posterior.get_numerical_error().is_within_tolerance());
        medians = [Estimand::Mean(parameter), Estimand::Omega(parameter)]
            .map(|estimand| posterior.get_marginal(estimand).unwrap().quantile(0.5));
        start.elapsed().as_secs_f64()
    };
    let seconds = median(&(0..REPETITION_COUNT).map(time_once).collect::<Vec<_>>());
    Timing { seconds, medians }
}

/// Returns CmdStan's timing and then the library's.
type Comparison = fn() -> [Timing; 2];

fn main() {
    let benchmarks: [(&str, Comparison); 5] = [
        ("two-samples", || {
            clearance::simulate_benchmark("two samples").compare_fits()
        }),
        ("troughs", || {
            clearance::simulate_benchmark("troughs").compare_fits()
        }),
        ("100-subjects", || {
            clearance::simulate_benchmark("100 subjects").compare_fits()
        }),
        ("phenobarbital", || {
            clearance::load_phenobarbital().compare_fits()
        }),
        ("rabbits", pathway::compare_rabbit_fits),
    ];
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();
    let mut summary = Vec::new();
    for (name, compare_fits) in benchmarks
        .into_iter()
        .filter(|benchmark| benchmark.0.contains(&filter))
    {
        println!("{name}");
        let [stan, joint] = compare_fits();
        for (name, Timing { seconds, medians }) in [("CmdStan", &stan), ("Borrowing Lab", &joint)] {
            println!("  {name}: {seconds:.3} s; the medians of μ and ω are {medians:.3?}");
        }
        summary.push(format!(
            "{name} speedup {:.1}",
            stan.seconds / joint.seconds
        ));
    }
    println!("{}", summary.join("\n"));
}
