//! The one-compartment benchmarks.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../crates/borrowing-lab/tests/models/population_designs.rs"]
mod population_designs;

use borrowing_lab::math::Normal;
use borrowing_lab::model::ScalePrior;
use borrowing_lab::model::kinetics::{Dose, OneCompartment, Sample, Subject};
use borrowing_lab::model::mixed_effects::Priors;
use serde_json::json;

use crate::cmdstan::StanRun;
use crate::{Timing, time_joint_fit};

pub struct Benchmark {
    subjects: Vec<Subject>,
    exponent: f64,
    target_acceptance: f64,
    priors: Priors<3>,
}

pub fn load_phenobarbital() -> Benchmark {
    let mut reader =
        csv::Reader::from_reader(&include_bytes!("../../tests/fixtures/r-data/Phenobarb.csv")[..]);
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let create_subject = |rows: &[csv::StringRecord]| {
        let list_events = |column: usize| {
            rows.iter()
                .filter_map(move |row| Some((row[5].parse().ok()?, row[column].parse().ok()?)))
        };
        let doses: Vec<_> = list_events(6)
            .map(|(time, amount)| Dose::bolus(time, amount))
            .collect();
        let samples: Vec<_> = list_events(7)
            .map(|(time, level)| Sample::new(time, level))
            .collect();
        Subject::new(&doses, &samples, rows[0][2].parse::<f64>().unwrap() / 1.3).unwrap()
    };
    Benchmark {
        subjects: rows
            .chunk_by(|a, b| a[1] == b[1])
            .map(create_subject)
            .collect(),
        exponent: 1.0,
        target_acceptance: 0.8,
        priors: Priors {
            means: [
                Normal::new(0.006f64.ln(), 1.0),
                Normal::new(1.3f64.ln(), 1.0),
                Normal::new(0.0, 0.0),
            ],
            omegas: [
                ScalePrior::HalfNormal(0.5),
                ScalePrior::HalfNormal(0.5),
                ScalePrior::Fixed(0.0),
            ],
            ln_sigmas: vec![Normal::new(0.2f64.ln(), 0.7)],
        },
    }
}

pub fn simulate_benchmark(design_name: &str) -> Benchmark {
    let (_, design) = population_designs::DESIGNS
        .into_iter()
        .find(|design| design.0 == design_name)
        .unwrap();
    let study = design.simulate_study(0);
    Benchmark {
        priors: study.model.get_priors().clone(),
        subjects: study.subjects,
        exponent: 0.75,
        target_acceptance: if design.subject_count < 10 { 0.99 } else { 0.8 },
    }
}

impl Benchmark {
    fn create_stan_data(&self) -> serde_json::Value {
        let (mut subject_numbers, mut intervals, mut amounts, mut log_concentrations) =
            (vec![], vec![], vec![], vec![]);
        for (index, subject) in self.subjects.iter().enumerate() {
            let doses = subject
                .doses()
                .iter()
                .map(|dose| (dose.time, 0, dose.amount, None));
            let samples = subject.samples().iter().map(|sample| {
                (
                    sample.time,
                    if sample.is_trough { -1 } else { 1 },
                    0.0,
                    Some(sample.concentration.ln()),
                )
            });
            let mut events: Vec<_> = doses.chain(samples).collect();
            events.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            events.truncate(events.iter().rposition(|event| event.3.is_some()).unwrap() + 1);
            let mut previous_time = events[0].0;
            for (time, _, amount, log_concentration) in events {
                subject_numbers.push(index + 1);
                intervals.push(time - std::mem::replace(&mut previous_time, time));
                amounts.push(amount);
                log_concentrations.extend(log_concentration);
            }
        }
        let normal_priors = [
            self.priors.means[0],
            self.priors.means[1],
            self.priors.ln_sigmas[0],
        ];
        json!({
            "subject_count": self.subjects.len(),
            "event_count": amounts.len(),
            "sample_count": log_concentrations.len(),
            "subject": subject_numbers,
            "interval": intervals,
            "amount": amounts,
            "log_concentration": log_concentrations,
            "log_size": self.subjects.iter().map(|subject| subject.size().ln()).collect::<Vec<_>>(),
            "exponent": self.exponent,
            "prior_mean": normal_priors.map(|prior| prior.mean),
            "prior_sd": normal_priors.map(|prior| prior.sd),
            "omega_scale": [self.priors.omegas[0].size(), self.priors.omegas[1].size()],
        })
    }

    pub fn compare_fits(&self) -> [Timing; 2] {
        let (data, zeros) = (self.create_stan_data(), vec![0.0; self.subjects.len()]);
        let initial_values = json!({ "mu": data["prior_mean"], "omega": [0.3, 0.3], "z_clearance": zeros, "z_volume": zeros });
        let stan_run = StanRun {
            model_name: "one_compartment",
            data,
            initial_values,
            target_acceptance: self.target_acceptance,
        };
        [
            stan_run.time_fit(),
            time_joint_fit(0, || {
                OneCompartment::create_model(
                    &self.subjects,
                    false,
                    self.exponent,
                    self.priors.clone(),
                )
            }),
        ]
    }
}
