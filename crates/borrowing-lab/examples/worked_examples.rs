//! The worked examples of the page, with the library alone: `cargo run -p borrowing-lab --example
//! worked_examples`. The data are illustrative. The file also runs as the `main.rs` of any crate
//! that depends on this one.

use borrowing_lab::math::{Distribution, Level, Normal};
use borrowing_lab::model::commensurate::Link;
use borrowing_lab::model::hierarchy::Hierarchy;
use borrowing_lab::model::{Prior, ScalePrior};

fn print(name: &str, posterior: &dyn Distribution) {
    let (mean, sd, interval) = (
        posterior.mean(),
        posterior.sd(),
        posterior.interval(Level::USUAL),
    );
    println!(
        "{name:<13} mean {mean:.4}, SD {sd:.4}, 95% interval {:.3} to {:.3}",
        interval.lower, interval.upper
    );
}

fn main() -> borrowing_lab::Result<()> {
    let shared = Prior::from(Normal::new(0.05, 0.20));
    print(
        "Shrinkage",
        &shared.update(Normal::new(0.40, 0.25))?.distribution,
    );

    let linked = Link::Fixed(1.0 / 0.09).prior(Normal::new(0.10, 0.0))?;
    print(
        "Commensurate",
        &linked.update(Normal::new(0.55, 0.20))?.distribution,
    );

    let robust = Prior::from(Normal::new(0.10, 0.20)).robust(0.80, Normal::new(0.10, 1.0))?;
    let posterior = robust.update(Normal::new(1.00, 0.20))?;
    print("Mixture", &posterior.distribution);
    println!(
        "{:<13} weight on borrowing {:.4}",
        "", posterior.part_weights[0]
    );

    let cohorts = [(0.40, 0.25), (0.15, 0.15), (0.02, 0.10), (-0.05, 0.08)]
        .map(|(est, se)| Normal::new(est, se));
    let model = Hierarchy::new(
        &cohorts,
        Some(Normal::new(0.0, 1.0)),
        ScalePrior::HalfNormal(0.5),
        None,
    )?;
    print("Cohorts", &model.fit()?.cohort(0)?);
    Ok(())
}
