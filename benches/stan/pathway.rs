//! Pathway's rabbits: nlme's `PBG`, with the priors of the page's example.

use borrowing_lab::math::Normal;
use borrowing_lab::model::ScalePrior::{Fixed, HalfNormal};
use borrowing_lab::model::mixed_effects::Priors;
use borrowing_lab::model::pathway::*;
use serde_json::json;

use crate::cmdstan::StanRun;
use crate::{Timing, time_joint_fit};

const RABBIT_COUNT: usize = 5;

fn load_rabbits() -> Vec<PathwayData> {
    let mut subjects = vec![PathwayData::default(); RABBIT_COUNT];
    for row in csv::Reader::from_reader(&include_bytes!("../../tests/fixtures/r-data/PBG.csv")[..])
        .records()
        .map(Result::unwrap)
    {
        subjects[row[5].parse::<usize>().unwrap() - 1]
            .responses
            .push(Response {
                exposure: row[2].parse().unwrap(),
                value: row[1].parse().unwrap(),
                x: f64::from(&row[4] != "Placebo"),
            });
    }
    subjects
}

pub fn compare_rabbit_fits() -> [Timing; 2] {
    let subjects = load_rabbits();
    let priors = Priors {
        means: [
            Normal::new(0.0, 0.0),
            Normal::new(60f64.ln(), 1.0),
            Normal::new(30f64.ln(), 0.7),
            Normal::new(0.0, 5.0),
            Normal::new(2f64.ln(), 0.7),
            Normal::new(0.0, 1.0),
        ],
        omegas: [
            Fixed(0.0),
            HalfNormal(0.7),
            HalfNormal(0.5),
            Fixed(0.0),
            Fixed(0.0),
            Fixed(0.0),
        ],
        ln_sigmas: vec![Normal::new(3f64.ln(), 0.7), Normal::new(0.0, 0.0)],
    };
    let (subject_numbers, responses): (Vec<usize>, Vec<Response>) = subjects
        .iter()
        .zip(1..)
        .flat_map(|(subject, number)| {
            subject
                .responses
                .iter()
                .map(move |&response| (number, response))
        })
        .unzip();
    let list_column =
        |get_value: fn(&Response) -> f64| responses.iter().map(get_value).collect::<Vec<_>>();
    let normal_priors = [&priors.means[EC50..], &priors.ln_sigmas[..1]].concat();
    let prior_means: Vec<f64> = normal_priors.iter().map(|prior| prior.mean).collect();
    let zeros = [0.0; RABBIT_COUNT];
    let stan_run = StanRun {
        model_name: "sigmoid_emax",
        initial_values: json!({ "mu": prior_means, "omega": [0.3, 0.3], "z_ec50": zeros, "z_emax": zeros }),
        data: json!({
            "subject_count": RABBIT_COUNT,
            "response_count": responses.len(),
            "subject": subject_numbers,
            "log_exposure": list_column(|response| response.exposure.ln()),
            "centred_x": list_column(|response| response.x - 0.5),
            "response": list_column(|response| response.value),
            "prior_mean": prior_means,
            "prior_sd": normal_priors.iter().map(|prior| prior.sd).collect::<Vec<_>>(),
            "omega_scale": [priors.omegas[EC50].size(), priors.omegas[EMAX].size()],
        }),
        target_acceptance: 0.99,
    };
    let structure = PathwayStructure {
        is_inhibitory: false,
        covariate_target: Some(EC50),
    };
    [
        stan_run.time_fit(),
        time_joint_fit(EC50, || {
            Pathway::create_model(&subjects, structure, priors.clone())
        }),
    ]
}
