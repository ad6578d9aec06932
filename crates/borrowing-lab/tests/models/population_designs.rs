//! Population pharmacokinetic studies that are simulated from their own priors.

use borrowing_lab::math::{Normal, SeededRng};
use borrowing_lab::model::ScalePrior;
use borrowing_lab::model::kinetics::{
    Dose, DoseContext, Individual, OneCompartment, Sample, Subject,
};
use borrowing_lab::model::mixed_effects::{Estimand, MixedEffectsModel, Priors};

const EXPONENT: f64 = 0.75;

#[derive(Clone, Copy, Debug)]
pub struct Design {
    pub subject_count: usize,
    pub dose_times: &'static [f64],
    /// Subject i takes schedule i, cyclically.
    pub sample_schedules: &'static [&'static [f64]],
    pub is_oral: bool,
    pub infusion_duration: f64,
    pub first_dose_past: DoseContext,
    pub quantification_limit: f64,
}

pub const TWO_SAMPLES: Design = Design {
    subject_count: 8,
    dose_times: &[0.0],
    sample_schedules: &[&[1.0, 6.0]],
    is_oral: false,
    infusion_duration: 0.0,
    first_dose_past: DoseContext::Doses,
    quantification_limit: 0.0,
};

pub struct SimulatedStudy {
    pub subjects: Vec<Subject>,
    pub model: MixedEffectsModel<OneCompartment, 3>,
    pub true_values: Vec<(Estimand, f64)>,
}

pub fn create_model(
    subjects: &[Subject],
    is_oral: bool,
    priors: Priors<3>,
) -> MixedEffectsModel<OneCompartment, 3> {
    OneCompartment::create_model(subjects, is_oral, EXPONENT, priors).unwrap()
}

impl Design {
    pub fn simulate_study(&self, seed: u32) -> SimulatedStudy {
        let priors = Priors {
            means: [
                Normal::new(1.4, 0.6),
                Normal::new(3.7, 0.7),
                Normal::new(0.3, if self.is_oral { 0.4 } else { 0.0 }),
            ],
            omegas: [
                ScalePrior::HalfNormal(0.4),
                ScalePrior::HalfNormal(0.3),
                ScalePrior::Fixed(0.0),
            ],
            ln_sigmas: vec![Normal::new(-1.7, 0.6)],
        };
        let mut draws = SeededRng::new(seed, 77);
        let means = priors
            .means
            .map(|prior| prior.mean + prior.sd * draws.normal());
        let omegas = priors
            .omegas
            .map(|prior| prior.size() * draws.normal().abs());
        let ln_sigma = priors.ln_sigmas[0].mean + priors.ln_sigmas[0].sd * draws.normal();
        let mut true_values = vec![(Estimand::LnSigma(0), ln_sigma)];
        for parameter in 0..2 {
            true_values.extend([
                (Estimand::Mean(parameter), means[parameter]),
                (Estimand::Omega(parameter), omegas[parameter]),
                (
                    Estimand::NewSubject(parameter),
                    means[parameter] + omegas[parameter] * draws.normal(),
                ),
            ]);
        }
        true_values.extend(self.is_oral.then_some((Estimand::Mean(2), means[2])));

        let create_dose = |&time: &f64| Dose {
            duration: self.infusion_duration,
            past: if time == 0.0 {
                self.first_dose_past
            } else {
                DoseContext::Doses
            },
            ..Dose::bolus(time, 100.0)
        };
        let doses: Vec<Dose> = self.dose_times.iter().map(create_dose).collect();
        let simulate_subject = |index: usize| {
            let ln_size = 0.3 * draws.normal();
            let ln_clearance = means[0] + EXPONENT * ln_size + omegas[0] * draws.normal();
            let ln_volume = means[1] + ln_size + omegas[1] * draws.normal();
            if index == 0 {
                let values = [ln_clearance, ln_volume].into_iter().enumerate();
                true_values.extend(values.map(|(parameter, value)| {
                    (
                        Estimand::Subject {
                            subject: 0,
                            parameter,
                        },
                        value,
                    )
                }));
            }
            let individual = Individual {
                clearance: ln_clearance.exp(),
                volume: ln_volume.exp(),
                ka: self.is_oral.then(|| means[2].exp()),
            };
            let simulate_sample = |&time: &f64| {
                let level = individual.concentrations(&doses, &[(time, true)])[0]
                    * (ln_sigma.exp() * draws.normal()).exp();
                Sample {
                    is_below: level < self.quantification_limit,
                    is_trough: true,
                    ..Sample::new(time, level.max(self.quantification_limit))
                }
            };
            let times = self.sample_schedules[index % self.sample_schedules.len()];
            let samples: Vec<Sample> = times.iter().map(simulate_sample).collect();
            Subject::new(&doses, &samples, ln_size.exp()).unwrap()
        };
        let subjects: Vec<Subject> = (0..self.subject_count).map(simulate_subject).collect();
        SimulatedStudy {
            model: create_model(&subjects, self.is_oral, priors),
            subjects,
            true_values,
        }
    }
}

pub const DESIGNS: [(&str, Design); 9] = [
    (
        "one sample",
        Design {
            subject_count: 12,
            sample_schedules: &[&[1.0], &[4.0], &[10.0]],
            ..TWO_SAMPLES
        },
    ),
    ("two samples", TWO_SAMPLES),
    (
        "four subjects",
        Design {
            subject_count: 4,
            ..TWO_SAMPLES
        },
    ),
    (
        "many samples",
        Design {
            subject_count: 6,
            sample_schedules: &[&[0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0]],
            ..TWO_SAMPLES
        },
    ),
    (
        "troughs",
        Design {
            subject_count: 12,
            dose_times: &[0.0, 8.0, 16.0, 24.0],
            sample_schedules: &[&[24.0, 32.0]],
            ..TWO_SAMPLES
        },
    ),
    (
        "oral",
        Design {
            subject_count: 12,
            is_oral: true,
            sample_schedules: &[&[1.0, 8.0]],
            ..TWO_SAMPLES
        },
    ),
    (
        "censored",
        Design {
            subject_count: 6,
            sample_schedules: &[&[1.0, 12.0, 24.0]],
            quantification_limit: 0.4,
            ..TWO_SAMPLES
        },
    ),
    (
        "steady-state infusions",
        Design {
            infusion_duration: 2.0,
            first_dose_past: DoseContext::SteadyState(12.0),
            sample_schedules: &[&[2.0, 12.0]],
            ..TWO_SAMPLES
        },
    ),
    (
        "100 subjects",
        Design {
            subject_count: 100,
            ..TWO_SAMPLES
        },
    ),
];
