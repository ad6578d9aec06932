//! False-alarm rates of the diagnostics. `cargo test false_alarms -- --nocapture` prints the table
//! in `docs/models.md`.

use std::sync::Arc;

use borrowing_lab::math::{Normal, SeededRng, logistic};
use borrowing_lab::model::hierarchy::{Diagnostic, Hierarchy};
use borrowing_lab::model::{Likelihood, Responders, ScalePrior};

fn check_false_alarm_rates(
    name: &str,
    trial_count: usize,
    cases: &[(u32, f64)],
    simulate_cohort: fn(f64, &mut SeededRng) -> Arc<dyn Likelihood>,
) {
    for &(count, tau) in cases {
        let mut alarm_percentages = [0.0; 5];
        for trial in 0..trial_count {
            let mut rng = SeededRng::new(count, trial);
            let mu = rng.normal();
            let data = (0..count)
                .map(|_| simulate_cohort(mu + tau * rng.normal(), &mut rng))
                .collect();
            let x: Vec<f64> = (0..count).map(f64::from).collect();
            let model = Hierarchy::from_likelihoods(
                data,
                Some(Normal::new(0.0, 1.0)),
                ScalePrior::HalfNormal(0.5),
                None,
            );
            for diagnostic in model
                .unwrap()
                .fit()
                .unwrap()
                .compute_diagnostics(0, Some(&x))
                .unwrap()
            {
                let index = match diagnostic {
                    Diagnostic::TauSmall { .. } => 0,
                    Diagnostic::TauBoundary { .. } => 1,
                    Diagnostic::PriorSensitive { .. } => 2,
                    Diagnostic::AgeTrend { .. } => 3,
                    Diagnostic::MuConflict { .. } => 4,
                };
                alarm_percentages[index] += 100.0 / trial_count as f64;
            }
        }
        println!(
            "| {name} | {count} | {tau} |{}",
            alarm_percentages
                .map(|percent| format!(" {percent:.1}% |"))
                .concat()
        );
        // With four small cohorts the prior often does matter, so `PriorSensitive` has a higher
        // limit.
        assert!(
            alarm_percentages
                .iter()
                .zip([5.0, 5.0, 8.0, 5.0, 5.0])
                .all(|(&percent, max)| percent < max),
            "{alarm_percentages:?}"
        );
    }
}

#[test]
fn false_alarms_are_rare_for_estimates() {
    check_false_alarm_rates(
        "Estimates",
        1000,
        &[(4, 0.1), (4, 0.5), (8, 0.25), (8, 0.5), (20, 0.5)],
        |theta, rng| {
            let se = 0.08 + 0.17 * rng.uniform();
            Arc::new(Normal::new(theta + se * rng.normal(), se))
        },
    );
}

#[test]
fn false_alarms_are_rare_for_responders() {
    check_false_alarm_rates(
        "Responders",
        1000,
        &[(4, 0.1), (8, 0.25), (20, 0.5)],
        |theta, rng| {
            let n = 10 + (90.0 * rng.uniform()) as u32;
            Arc::new(Responders::new(
                (0..n).filter(|_| rng.uniform() < logistic(theta)).count() as u32,
                n,
            ))
        },
    );
}
