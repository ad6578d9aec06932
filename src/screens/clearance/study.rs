//! The doses and samples, given or simulated, by subject in order of first appearance.

use std::collections::HashMap;
use std::rc::Rc;

use super::settings::{MIN_POSITIVE_AMOUNT, Settings};
use crate::Result;
use crate::math::SeededRng;
use crate::model::Population;
use crate::model::kinetics::{Dose, DoseContext, Kinetics, Sample, Subject};
use crate::panel::Scale;
use crate::scenario::{Columns, Scenario, Value};
use crate::screens::population::{get_true_population, list_distinct_names};

pub struct StudySubject {
    pub name: Rc<str>,
    pub history: Subject,
    /// The table's row for each sample.
    pub rows: Vec<usize>,
    pub truth: Option<f64>,
}

pub struct Study {
    pub kinetics: Kinetics,
    /// The reference weight, if there are weights.
    pub weight_ref: Option<f64>,
    pub subjects: Vec<StudySubject>,
    /// Doses whose subject has no sample.
    pub unmatched_dose_count: usize,
    /// The first subject whose rows give different weights.
    pub subject_with_varying_weight: Option<Rc<str>>,
}

pub fn list_subject_names(scenario: &Scenario) -> Vec<Rc<str>> {
    if let Some((_, count)) = get_true_population(scenario) {
        return (1..=count)
            .map(|number| number.to_string().into())
            .collect();
    }
    list_distinct_names(scenario.get(Settings::id))
}

/// The offset of the RNG streams for volumes. Separate streams keep the other draws unchanged when
/// volumes vary.
const VOLUME_STREAMS: usize = 1 << 20;

fn simulate_subject(
    settings: &Settings,
    population: Population,
    index: usize,
) -> (f64, Vec<Sample>) {
    let ((eta, mut rng), sample_count) = (population.subject(index), settings.samples as usize);
    let volume_eta =
        settings.omega_v * SeededRng::new(population.seed, VOLUME_STREAMS + index).normal();
    let time = |sample_index: usize| {
        settings.first_time
            + (settings.last_time - settings.first_time) * sample_index as f64
                / (sample_count - 1).max(1) as f64
    };
    let time_points: Vec<_> = (0..sample_count)
        .map(|sample_index| (time(sample_index), false))
        .collect();
    let concentrations = settings
        .kinetics()
        .individual(1.0, eta, volume_eta)
        .concentrations(&[Dose::bolus(0.0, settings.dose)], &time_points);
    let measure = |(concentration, (time, _)): (f64, (f64, bool))| {
        Sample::new(
            time,
            (concentration * libm::exp(settings.sigma * rng.normal())).max(MIN_POSITIVE_AMOUNT),
        )
    };
    (
        eta,
        concentrations
            .into_iter()
            .zip(time_points)
            .map(measure)
            .collect(),
    )
}

impl Study {
    pub fn from_scenario(scenario: &Scenario) -> Result<Self> {
        let (settings, names) = (Settings::from(scenario), list_subject_names(scenario));
        let indices: HashMap<Rc<str>, usize> = names.iter().cloned().zip(0..).collect();
        let mut rows = vec![Vec::new(); names.len()];
        settings
            .id
            .iter()
            .enumerate()
            .for_each(|(row, name)| rows[indices[name]].push(row));
        let shared_dose = settings
            .given_id
            .is_empty()
            .then(|| Dose::bolus(0.0, settings.dose));
        let (mut doses, mut unmatched_dose_count) =
            (vec![Vec::from_iter(shared_dose); names.len()], 0);
        for (row, name) in settings.given_id.iter().enumerate() {
            let [duration, interval, washout] = [
                &settings.given_duration,
                &settings.given_every,
                &settings.given_washout,
            ]
            .map(|column| column.get(row).copied().unwrap_or(0.0));
            let dose_context = match (interval, washout) {
                (0.0, 0.0) => DoseContext::Doses,
                (0.0, _) => DoseContext::Washout,
                _ => DoseContext::SteadyState(interval),
            };
            match indices.get(name) {
                Some(&subject_index) => doses[subject_index].push(Dose {
                    time: settings.given_time[row],
                    amount: settings.given_amount[row],
                    duration,
                    past: dose_context,
                }),
                None => unmatched_dose_count += 1,
            }
        }
        let sample = |&row: &usize| Sample {
            is_below: settings.below.get(row) == Some(&1.0),
            is_trough: settings.before.get(row) == Some(&1.0),
            ..Sample::new(settings.time[row], settings.conc[row])
        };
        let population = get_true_population(scenario);
        let list_weights = |rows: &[usize]| {
            rows.iter()
                .filter_map(|&row| settings.weight.get(row).copied())
                .collect::<Vec<f64>>()
        };
        let has_varying_weight =
            |rows: &Vec<usize>| list_weights(rows).windows(2).any(|pair| pair[0] != pair[1]);
        let subject_with_varying_weight = rows
            .iter()
            .position(has_varying_weight)
            .map(|index| names[index].clone());
        let subject = |(subject_index, (name, mut rows)): (usize, (Rc<str>, Vec<usize>))| {
            let (truth, samples) = match population {
                Some((population, _)) => {
                    let (eta, samples) = simulate_subject(&settings, population, subject_index);
                    rows.extend(subject_index * samples.len()..(subject_index + 1) * samples.len());
                    (Some(eta), samples)
                }
                None => (None, rows.iter().map(sample).collect()),
            };
            let size = if settings.weight.is_empty() {
                1.0
            } else {
                crate::math::mean(&list_weights(&rows)) / settings.weight_ref
            };
            Ok(StudySubject {
                name,
                history: Subject::new(&doses[subject_index], &samples, size)?,
                rows,
                truth,
            })
        };
        Ok(Self {
            kinetics: settings.kinetics(),
            weight_ref: (!settings.weight.is_empty()).then_some(settings.weight_ref),
            subjects: names
                .into_iter()
                .zip(rows)
                .enumerate()
                .map(subject)
                .collect::<Result<_>>()?,
            unmatched_dose_count,
            subject_with_varying_weight,
        })
    }

    pub fn list_subjects(&self) -> Vec<Subject> {
        self.subjects
            .iter()
            .map(|subject| subject.history.clone())
            .collect()
    }

    pub fn list_names(&self) -> Vec<Rc<str>> {
        self.subjects
            .iter()
            .map(|subject| subject.name.clone())
            .collect()
    }

    /// Returns the scale that converts a subject's η to clearance at that subject's weight.
    pub fn scale(&self, index: usize) -> Scale {
        Scale::LogMultiple(
            self.kinetics
                .individual(self.subjects[index].history.size(), 0.0, 0.0)
                .clearance,
        )
    }

    /// Lists the table rows of pre-dose samples, at which no drug can be present.
    pub fn list_predose_rows(&self) -> Vec<usize> {
        let list_rows = |StudySubject { history, rows, .. }: &StudySubject| -> Vec<usize> {
            let is_oral = self.kinetics.ka.is_some();
            let predose_indices =
                (0..rows.len()).filter(|&index| !history.has_drug(index, is_oral));
            predose_indices.map(|index| rows[index]).collect()
        };
        self.subjects.iter().flat_map(list_rows).collect()
    }
}

pub fn simulate_sample_columns(scenario: &Scenario) -> Columns {
    let subjects = Study::from_scenario(scenario).map_or(Vec::new(), |study| study.subjects);
    let samples = || {
        subjects.iter().flat_map(|subject| {
            subject
                .history
                .samples()
                .iter()
                .map(move |sample| (subject, sample))
        })
    };
    vec![
        (
            Settings::id.name,
            samples()
                .map(|pair| pair.0.name.clone())
                .collect::<Vec<_>>()
                .into_cells(),
        ),
        (
            Settings::time.name,
            samples()
                .map(|pair| pair.1.time)
                .collect::<Vec<_>>()
                .into_cells(),
        ),
        (
            Settings::conc.name,
            samples()
                .map(|pair| pair.1.concentration)
                .collect::<Vec<_>>()
                .into_cells(),
        ),
    ]
}

/// Expands the shared dose into dose-table columns, with one row for each subject.
pub fn simulate_dose_columns(scenario: &Scenario) -> Columns {
    let names = list_subject_names(scenario);
    vec![
        (
            Settings::given_time.name,
            vec![0.0; names.len()].into_cells(),
        ),
        (
            Settings::given_amount.name,
            vec![scenario.get(Settings::dose); names.len()].into_cells(),
        ),
        (Settings::given_id.name, names.into_cells()),
    ]
}
