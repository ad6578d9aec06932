//! Studies are simulated, written as files and imported with no setting touched.

use std::fmt::Write;

use borrowing_lab::math::SeededRng;
use borrowing_lab::model::kinetics::{Dose, DoseContext, Kinetics};

use crate::support::*;

/// The file, whether it is oral, and each subject's true clearance in L/h.
fn simulate_dosing_file(seed: u32) -> (String, bool, Vec<f64>) {
    let mut draws = SeededRng::new(seed, 0);
    let mut within = |low: f64, high: f64| low * (high / low).powf(draws.uniform());
    let (clearance, life, omega) = (within(0.005, 200.0), within(1.0, 60.0), within(0.15, 0.5));
    let drug = Kinetics {
        clearance,
        volume: clearance * life,
        omega_v: within(0.05, 0.3),
        sigma: within(0.07, 0.25),
        ka: seed.is_multiple_of(3).then(|| within(3.0, 12.0) / life),
        exponent: 0.75,
    };
    let (duration, repeats) = (
        if seed % 3 == 1 { 0.4 * life } else { 0.0 },
        [0, 0, 2, 6][seed as usize % 4],
    );
    let (count, each) = (
        within(5.0, 25.0) as usize,
        within(1.0, 7.0) as usize + usize::from(drug.ka.is_some()),
    );
    let ((clock, per_hour), (level, per_mg)) = (
        [("h", 1.0), ("min", 60.0), ("day", 1.0 / 24.0)][seed as usize / 3 % 3],
        [("mg/L", 1.0), ("ng/mL", 1e3)][seed as usize / 2 % 2],
    );
    let (has_weights, is_steady) = (seed % 5 < 3, seed % 7 == 3);
    let mut file = format!(
        "ID,TIME ({clock}),AMT,DUR,ADDL,II,SS,DV ({level}),CENS,{}\n",
        if has_weights { "WT" } else { "year" }
    );
    let truths = (0..count).map(|id| {
        let weight = if has_weights {
            70.0 * 0.05f64.powf(draws.uniform())
        } else {
            70.0
        };
        let individual = drug.individual(
            weight / 70.0,
            omega * draws.normal(),
            drug.omega_v * draws.normal(),
        );
        let doses: Vec<_> = (if is_steady { -300 } else { 0 }..=repeats)
            .map(|index| Dose {
                time: f64::from(index) * life,
                amount: 2.0 * weight,
                duration,
                past: DoseContext::Doses,
            })
            .collect();
        writeln!(
            file,
            "{id},0,{},{},{repeats},{},{},.,0,{weight}",
            2.0 * weight,
            duration * per_hour,
            life * per_hour,
            u8::from(is_steady)
        )
        .unwrap();
        for index in 0..each {
            let wait = 0.08 * life * 35f64.powf((index as f64 + draws.uniform()) / each as f64);
            let time = wait
                + if index % 2 == 1 {
                    f64::from(repeats) * life
                } else {
                    0.0
                };
            let (seen, limit) = (
                individual.concentrations(&doses, &[(time, false)])[0]
                    * (drug.sigma * draws.normal()).exp(),
                7.0 / drug.volume,
            );
            writeln!(
                file,
                "{id},{},.,.,.,.,.,{:.4e},{},{weight}",
                time * per_hour,
                seen.max(limit) * per_mg,
                u8::from(seen < limit)
            )
            .unwrap();
        }
        individual.clearance
    });
    let truths = truths.collect();
    (file, drug.ka.is_some(), truths)
}

#[derive(Default)]
struct Coverage {
    covered_count: usize,
    subject_count: usize,
}

impl Coverage {
    fn get_fraction(&self) -> f64 {
        self.covered_count as f64 / self.subject_count as f64
    }
}

#[test]
fn intervals_cover_the_true_clearances_and_misfit_is_seldom_raised() {
    let study_count = create_seeded_config(60).cases;
    let (mut alarm_count, [mut all, mut sparse, mut wrong_route]) = (0, <[Coverage; 3]>::default());
    for seed in 0..study_count {
        let (file, is_oral, true_clearances) = simulate_dosing_file(seed);
        let mut state = open_link("#/clearance?panel=estimates");
        state.import(&file);
        if state.importer.is_dialog_open {
            assert!(
                state.messages.alert.contains("route")
                    || state.messages.alert.contains("implausible"),
                "{}",
                state.messages.alert
            );
            state.set_answer("route", if is_oral { "oral" } else { "intravenous" });
            state.set_answer("dose", "mg");
            state.confirm_import();
        }
        let output = draw(&state).output;
        let is_covered = |(index, clearance): &(usize, &f64)| {
            let read_end = |end| {
                output
                    .lookup(
                        &state.scenario,
                        &format!("subject.{}.clearance.{end}", index + 1),
                    )
                    .unwrap()
                    .number()
                    .unwrap()
            };
            (read_end("lower")..read_end("upper")).contains(*clearance)
        };
        let covered_count = true_clearances
            .iter()
            .enumerate()
            .filter(is_covered)
            .count();
        let is_sparse = state.scenario.row_count() < 3 * true_clearances.len();
        let has_wrong_route = is_oral != (&*state.scenario.cells("route")[0].text() == "oral");
        for (coverage, is_included) in [
            (&mut all, true),
            (&mut sparse, is_sparse),
            (&mut wrong_route, has_wrong_route),
        ] {
            coverage.covered_count += covered_count * usize::from(is_included);
            coverage.subject_count += true_clearances.len() * usize::from(is_included);
        }
        alarm_count += u32::from(
            output
                .warnings
                .iter()
                .any(|warning| ["misfit", "inaccurate-fit"].contains(&warning.id)),
        );
    }
    for (name, coverage) in [
        ("all", &all),
        ("sparse", &sparse),
        ("wrong route", &wrong_route),
    ] {
        println!(
            "{name}: {:.4} of {} subjects",
            coverage.get_fraction(),
            coverage.subject_count
        );
    }
    println!("{alarm_count} alarms in {study_count} studies");
    assert_close(all.get_fraction(), 0.95, 0.025);
    assert_close(sparse.get_fraction(), 0.95, 0.04);
    // The route is assumed without a question only where it hardly changes the clearances.
    assert!(wrong_route.subject_count == 0 || wrong_route.get_fraction() > 0.85);
    assert!(alarm_count <= study_count / 30);
}
