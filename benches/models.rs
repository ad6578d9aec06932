//! Native benchmarks of the models. `docs/performance.md` has the figures.

mod common;

use borrowing_lab::math::Normal;
use borrowing_lab::math::SeededRng;
use borrowing_lab::model::design::{ASSURANCE_TOLERANCE, ErrorCriterion};
use borrowing_lab::model::hierarchy::Hierarchy;
use borrowing_lab::model::{Responders, ScalePrior};
use borrowing_lab_page::chart::Surface;
use borrowing_lab_page::chart::Theme;
use borrowing_lab_page::screens::{SCREENS, design};
use borrowing_lab_page::state::AppState;
use criterion::{Criterion, criterion_group, criterion_main};

fn simulate_estimates(count: usize) -> Hierarchy {
    let mut rng = SeededRng::new(7, count);
    let simulate_cohort = |_| {
        let se = 0.08 + 0.17 * rng.uniform();
        Normal::new(0.2 * rng.normal() + se * rng.normal(), se)
    };
    let estimates: Vec<Normal> = (0..count).map(simulate_cohort).collect();
    Hierarchy::new(
        &estimates,
        Some(Normal::new(0.0, 1.0)),
        ScalePrior::HalfNormal(0.5),
        None,
    )
    .unwrap()
}

fn simulate_responders(count: usize) -> Vec<Responders> {
    let mut rng = SeededRng::new(7, count);
    let simulate_cohort = |_| {
        let (n, rate) = (
            5 + (95.0 * rng.uniform()) as u32,
            borrowing_lab::math::logistic(-1.5 + 0.4 * rng.normal()),
        );
        Responders::new((0..n).filter(|_| rng.uniform() < rate).count() as u32, n)
    };
    (0..count).map(simulate_cohort).collect()
}

fn bench_cohorts(criterion: &mut Criterion) {
    for count in [8, 100, 1000] {
        let model = simulate_estimates(count);
        criterion.bench_function(&format!("fit/{count}"), |bencher| {
            bencher.iter(|| common::fit_and_summarise(&model))
        });
        let data = simulate_responders(count);
        let model = || {
            Hierarchy::new(
                &data,
                Some(Normal::new(0.0, 2.0)),
                ScalePrior::HalfNormal(1.0),
                None,
            )
            .unwrap()
        };
        criterion.bench_function(&format!("responders/{count}"), |bencher| {
            bencher.iter(|| common::fit_and_summarise(&model()))
        });
    }
}

/// Times a 100-point type I error curve, including the computation of the decision boundary.
fn bench_designs(criterion: &mut Criterion) {
    for (name, query, range) in [
        ("spondylitis", "", [0.0, 1.0]),
        ("spondylitis", "&n=200&n_control=100", [0.0, 1.0]),
        ("spondylitis", "&n=1000&n_control=1000", [0.0, 1.0]),
        ("crohn", "", [-138.0, 38.0]),
    ] {
        let settings = design::Settings::from(
            &AppState::from_link(&format!("#/design?example={name}{query}")).scenario,
        );
        let trial_design = settings.create_design(settings.method).unwrap();
        let compute_curve = || {
            let successes = trial_design.compute_success_region(range, range).unwrap();
            let truths =
                (0..100).map(|step| range[0] + (range[1] - range[0]) * f64::from(step) / 99.0);
            truths
                .map(|truth| successes.compute_probability([truth; 2]))
                .collect::<Vec<_>>()
        };
        criterion.bench_function(&format!("errors/{name}{query}"), |bencher| {
            bencher.iter(compute_curve)
        });
        let calibrate = || {
            trial_design
                .create_calibrator(ErrorCriterion::Point, settings.control, settings.effect)?
                .find_cutoff(0.025)
        };
        criterion.bench_function(&format!("calibration/{name}{query}"), |bencher| {
            bencher.iter(calibrate)
        });
        for effect_sd in [0.0, 0.4 * settings.effect.abs()] {
            let compute_assurance = || {
                let prior = trial_design.create_design_prior(1.0, settings.effect, effect_sd)?;
                trial_design
                    .compute_successes_under(&prior)?
                    .compute_assurance(&prior, ASSURANCE_TOLERANCE)
            };
            criterion.bench_function(
                &format!("assurance/{name}{query}&effect_sd={effect_sd:.2}"),
                |bencher| bencher.iter(compute_assurance),
            );
        }
    }
}

/// Times the first render of each panel, from a parsed link to the figure's shapes.
fn bench_panels(criterion: &mut Criterion) {
    let default_links = SCREENS.iter().flat_map(|screen| {
        screen
            .panels
            .iter()
            .map(|panel| format!("{}?panel={}", screen.key, panel.key))
    });
    let large_links = [
        "subjects?panel=estimates&count=1000",
        "clearance?panel=estimates&count=200&samples=10",
    ];
    let surface = Surface::new(
        890.0,
        470.0,
        Theme {
            em: 16.0,
            dark: false,
        },
    );
    for link in default_links.chain(large_links.map(String::from)) {
        criterion.bench_function(&link, |bencher| {
            bencher.iter_batched_ref(
                || AppState::from_link(&link),
                |state| state.draw(surface).unwrap(),
                criterion::BatchSize::SmallInput,
            )
        });
    }
}

fn configure_criterion() -> Criterion {
    let seconds = std::time::Duration::from_secs_f64;
    Criterion::default()
        .sample_size(20)
        .warm_up_time(seconds(0.3))
        .measurement_time(seconds(1.0))
}

criterion_group!(name = benches; config = configure_criterion(); targets = bench_cohorts, bench_designs, bench_panels);
criterion_main!(benches);
