//! Exposure–response studies that are simulated from their own priors.

use borrowing_lab::math::{Normal, SeededRng};
use borrowing_lab::model::ScalePrior::{Fixed, HalfNormal};
use borrowing_lab::model::mixed_effects::{Estimand, MixedEffectsModel, Priors};
use borrowing_lab::model::pathway::*;

#[derive(Clone, Copy)]
pub struct PathwayDesign {
    subject_count: usize,
    exposures: &'static [f64],
    /// Whether clearance varies, with one concentration sample for each subject.
    has_samples: bool,
    /// Whether E0 varies and the Hill coefficient is uncertain.
    has_uncertain_shape: bool,
    structure: PathwayStructure,
}

const FULL_CURVE: PathwayDesign = PathwayDesign {
    subject_count: 8,
    exposures: &[3.0, 10.0, 30.0, 100.0],
    has_samples: false,
    has_uncertain_shape: false,
    structure: PathwayStructure {
        is_inhibitory: false,
        covariate_target: None,
    },
};

pub const PATHWAY_DESIGNS: [(&str, PathwayDesign); 5] = [
    ("full curve", FULL_CURVE),
    (
        "no plateau",
        PathwayDesign {
            exposures: &[0.5, 1.5, 4.0],
            ..FULL_CURVE
        },
    ),
    (
        "doses with samples",
        PathwayDesign {
            exposures: &[20.0, 80.0, 400.0],
            has_samples: true,
            ..FULL_CURVE
        },
    ),
    (
        "inhibition from a varying baseline",
        PathwayDesign {
            exposures: &[0.0, 5.0, 20.0, 100.0],
            has_uncertain_shape: true,
            structure: PathwayStructure {
                is_inhibitory: true,
                covariate_target: None,
            },
            ..FULL_CURVE
        },
    ),
    (
        "covariate",
        PathwayDesign {
            structure: PathwayStructure {
                is_inhibitory: false,
                covariate_target: Some(EC50),
            },
            ..FULL_CURVE
        },
    ),
];

impl PathwayDesign {
    fn create_priors(&self) -> Priors<PARAMETER_COUNT> {
        let [clearance, shape, slope] = [
            self.has_samples,
            self.has_uncertain_shape,
            self.structure.covariate_target.is_some(),
        ]
        .map(f64::from);
        Priors {
            means: [
                Normal::new(1.5 * clearance, 0.5 * clearance),
                Normal::new(2.3, 0.7),
                Normal::new(4.4, 0.4),
                Normal::new(100.0 * shape, 20.0 * shape),
                Normal::new(0.0, 0.3 * shape),
                Normal::new(0.0, 0.5 * slope),
            ],
            omegas: [0.4 * clearance, 0.5, 0.3, 10.0 * shape, 0.0, 0.0].map(|scale| {
                if scale > 0.0 {
                    HalfNormal(scale)
                } else {
                    Fixed(0.0)
                }
            }),
            ln_sigmas: vec![Normal::new(1.4, 0.5), Normal::new(-1.6, 0.0)],
        }
    }

    /// Returns the model of a simulated study, and the true values of its uncertain quantities.
    pub fn simulate_study(
        &self,
        seed: u32,
    ) -> (
        MixedEffectsModel<Pathway, PARAMETER_COUNT>,
        Vec<(Estimand, f64)>,
    ) {
        let (priors, mut rng) = (self.create_priors(), SeededRng::new(seed, 78));
        let means = priors
            .means
            .map(|prior| prior.mean + prior.sd * rng.normal());
        let omegas = priors.omegas.map(|prior| prior.size() * rng.normal().abs());
        let ln_sigmas = [0, 1]
            .map(|group| priors.ln_sigmas[group].mean + priors.ln_sigmas[group].sd * rng.normal());
        let mut true_values = vec![(Estimand::LnSigma(0), ln_sigmas[0])];
        true_values.extend(
            (0..PARAMETER_COUNT)
                .filter(|&index| priors.means[index].sd > 0.0)
                .map(|index| (Estimand::Mean(index), means[index])),
        );

        let simulate_subject = |subject: usize| {
            // The covariate alternates between 0 and 1, so its mean is 0.5.
            let x = (subject % 2) as f64;
            let parameters = self.structure.shift_covariate(
                std::array::from_fn(|index| means[index] + omegas[index] * rng.normal()),
                x - 0.5,
            );
            for parameter in
                (0..PARAMETER_COUNT).filter(|&index| subject == 0 && omegas[index] > 0.0)
            {
                true_values.extend([
                    (Estimand::Omega(parameter), omegas[parameter]),
                    (
                        Estimand::Subject { subject, parameter },
                        parameters[parameter],
                    ),
                ]);
            }
            let simulate_response = |&exposure: &f64| Response {
                exposure,
                value: self.structure.predict_response(&parameters, exposure)
                    + ln_sigmas[0].exp() * rng.normal(),
                x,
            };
            let responses = self.exposures.iter().map(simulate_response).collect();
            let dose = self.exposures[1];
            let sample = ConcentrationSample {
                dose,
                concentration: dose * (ln_sigmas[1].exp() * rng.normal() - parameters[CL]).exp(),
            };
            PathwayData {
                responses,
                samples: Vec::from_iter(self.has_samples.then_some(sample)),
            }
        };
        let subjects: Vec<PathwayData> = (0..self.subject_count).map(simulate_subject).collect();
        (
            Pathway::create_model(&subjects, self.structure, priors).unwrap(),
            true_values,
        )
    }
}
