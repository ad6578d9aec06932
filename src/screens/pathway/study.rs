//! The responses and concentration samples, given or simulated, by subject in order of first appearance.

use std::collections::HashMap;
use std::rc::Rc;

use super::settings::{Input, Settings, Simulation};
use crate::math::{SeededRng, mean, sorted};
use crate::model::pathway::{CL, ConcentrationSample, E0, Parameters, PathwayData, Response};
use crate::scenario::{Columns, Key, Scenario, Value};
use crate::screens::population::{is_simulated, list_distinct_names};

/// The ratio of successive simulated exposures.
const EXPOSURE_RATIO: f64 = 3.0;

pub struct Study {
    pub names: Vec<Rc<str>>,
    pub subjects: Vec<PathwayData>,
    /// For each subject, the table's row of each response.
    pub rows: Vec<Vec<usize>>,
    /// Each subject's true parameters, if the data are simulated.
    pub truths: Option<Vec<Parameters>>,
    /// The mean of the covariate over all responses.
    pub mean_x: f64,
}

pub fn list_subject_names(scenario: &Scenario) -> Vec<Rc<str>> {
    if is_simulated(scenario) {
        return (1..=scenario.get(Simulation::count) as usize)
            .map(|number| number.to_string().into())
            .collect();
    }
    list_distinct_names(
        [
            scenario.get(Settings::id),
            scenario.get(Settings::sample_id),
        ]
        .concat(),
    )
}

/// The baseline, the Hill coefficient and the assay error are those that the priors are centred on.
fn simulate_subject(
    simulation: &Simulation,
    settings: &Settings,
    index: usize,
) -> (Parameters, PathwayData) {
    let (mut rng, structure) = (
        SeededRng::new(simulation.seed as u32, index),
        settings.create_structure(),
    );
    let is_child =
        structure.covariate_target.is_some() && 4 * index >= 3 * simulation.count as usize;
    let mut vary = |median: f64, omega: f64| libm::log(median) + omega * rng.normal();
    let mut adult = [
        vary(simulation.true_cl, simulation.true_omega),
        vary(simulation.true_ec50, simulation.true_omega),
        vary(simulation.true_emax, 0.5 * simulation.true_omega),
        settings.e0,
        libm::log(settings.hill),
        libm::log(simulation.true_ratio)
            * if structure.covariate_target == Some(E0) {
                simulation.true_emax
            } else {
                1.0
            },
    ];
    let uses_doses = settings.input == Input::Dose;
    if !uses_doses {
        adult[CL] = 0.0;
    }
    let (x, level_count) = (f64::from(is_child), simulation.levels as i32);
    let truth = structure.shift_covariate(adult, x);
    let measure_response = |level: i32| {
        let exposure = simulation.top_exposure / EXPOSURE_RATIO.powi(level_count - level);
        Response {
            exposure,
            value: structure.predict_response(&truth, exposure)
                + simulation.true_sigma * rng.normal(),
            x,
        }
    };
    let responses = (1..=level_count).map(measure_response).collect();
    let dose = simulation.top_exposure;
    let measure_sample = |_| ConcentrationSample {
        dose,
        concentration: dose * libm::exp(settings.sigma_conc * rng.normal() - truth[CL]),
    };
    let samples = (0..if uses_doses {
        simulation.samples as usize
    } else {
        0
    })
        .map(measure_sample)
        .collect();
    (truth, PathwayData { responses, samples })
}

impl Study {
    pub fn from_scenario(scenario: &Scenario) -> Self {
        let (settings, names) = (Settings::from(scenario), list_subject_names(scenario));
        let (mut subjects, mut rows, mut truths) = (
            vec![PathwayData::default(); names.len()],
            vec![Vec::new(); names.len()],
            None,
        );
        if is_simulated(scenario) {
            let simulation = Simulation::from(scenario);
            let (parameters, data) = (0..names.len())
                .map(|index| simulate_subject(&simulation, &settings, index))
                .unzip();
            let level_count = simulation.levels as usize;
            rows = (0..names.len())
                .map(|index| (index * level_count..(index + 1) * level_count).collect())
                .collect();
            (truths, subjects) = (Some(parameters), data);
        }
        let indices: HashMap<Rc<str>, usize> = names.iter().cloned().zip(0..).collect();
        for (row, name) in settings.id.iter().enumerate() {
            let x = settings.x.get(row).copied().unwrap_or(0.0);
            subjects[indices[name]].responses.push(Response {
                exposure: settings.exposure[row],
                value: settings.response[row],
                x,
            });
            rows[indices[name]].push(row);
        }
        for (row, name) in settings
            .sample_id
            .iter()
            .enumerate()
            .filter(|_| settings.input == Input::Dose)
        {
            subjects[indices[name]].samples.push(ConcentrationSample {
                dose: settings.sample_dose[row],
                concentration: settings.sample_conc[row],
            });
        }
        let study = Self {
            names,
            subjects,
            rows,
            truths,
            mean_x: 0.0,
        };
        Self {
            mean_x: mean(&study.list_values(|response| response.x)),
            ..study
        }
    }

    pub fn list_values(&self, select: fn(&Response) -> f64) -> Vec<f64> {
        self.subjects
            .iter()
            .flat_map(|subject| &subject.responses)
            .map(select)
            .collect()
    }

    pub fn list_positive_exposures(&self) -> Vec<f64> {
        let mut exposures = self.list_values(|response| response.exposure);
        exposures.retain(|&exposure| exposure > 0.0);
        exposures
    }

    /// The distinct values of the covariate, in ascending order.
    pub fn list_x_levels(&self) -> Vec<f64> {
        let mut levels = sorted(&self.list_values(|response| response.x));
        levels.dedup();
        levels
    }

    /// The covariate at which a subject's parameters are reported.
    pub fn compute_subject_x(&self, index: usize) -> f64 {
        let xs: Vec<f64> = self.subjects[index]
            .responses
            .iter()
            .map(|response| response.x)
            .collect();
        if xs.is_empty() {
            self.mean_x
        } else {
            mean(&xs)
        }
    }
}

pub fn simulate_columns(scenario: &Scenario) -> Columns {
    let study = Study::from_scenario(scenario);
    let list_names = |count: fn(&PathwayData) -> usize| {
        let names = study
            .names
            .iter()
            .zip(&study.subjects)
            .flat_map(|(name, subject)| vec![name.clone(); count(subject)]);
        names.collect::<Vec<_>>().into_cells()
    };
    let samples = || study.subjects.iter().flat_map(|subject| &subject.samples);
    let has_x = Settings::from(scenario)
        .create_structure()
        .covariate_target
        .is_some();
    let numbers: [(Key<Vec<f64>>, Vec<f64>); 5] = [
        (
            Settings::exposure,
            study.list_values(|response| response.exposure),
        ),
        (
            Settings::response,
            study.list_values(|response| response.value),
        ),
        (
            Settings::x,
            if has_x {
                study.list_values(|response| response.x)
            } else {
                Vec::new()
            },
        ),
        (
            Settings::sample_dose,
            samples().map(|sample| sample.dose).collect(),
        ),
        (
            Settings::sample_conc,
            samples().map(|sample| sample.concentration).collect(),
        ),
    ];
    let names = [
        (
            Settings::id.name,
            list_names(|subject| subject.responses.len()),
        ),
        (
            Settings::sample_id.name,
            list_names(|subject| subject.samples.len()),
        ),
    ];
    numbers
        .into_iter()
        .map(|(key, values)| (key.name, values.into_cells()))
        .chain(names)
        .collect()
}
