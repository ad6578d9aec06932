//! The sarcoma EXNEX fit with all its intervals, here and in JAGS, in one run. Each error is the
//! maximum absolute difference of a cohort's mean response rate from the fixture's reference value.

mod common;

use std::process::Command;
use std::time::Instant;

use borrowing_lab::math::{Normal, logistic};
use borrowing_lab::model::hierarchy::{Exnex, Hierarchy};
use borrowing_lab::model::{Responders, ScalePrior};
use serde_json::Value;

const R: [u32; 10] = [2, 0, 1, 6, 7, 3, 5, 1, 0, 3];
const N: [u32; 10] = [15, 13, 12, 28, 29, 29, 26, 5, 2, 20];

const SCRIPT: &str = r#"
suppressMessages(library(rjags))
model <- "model {
  mu ~ dnorm(-1.735, 1 / 2.617^2)
  tau ~ dnorm(0, 1) T(0, )
  for (j in 1:10) {
    exchangeable[j] ~ dbern(0.5)
    theta_ex[j] ~ dnorm(mu, 1 / tau^2)
    theta_nex[j] ~ dnorm(-1.734, 1 / 2.795^2)
    logit(p[j]) <- exchangeable[j] * theta_ex[j] + (1 - exchangeable[j]) * theta_nex[j]
    r[j] ~ dbin(p[j], n[j])
  }
}"
for (run in 1:9) {
  seeds <- lapply(1:4, function(chain) list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 4 * run + chain))
  seconds <- system.time({
    chains <- jags.model(textConnection(model), list(r = r, n = n), seeds, n.chains = 4, n.adapt = 1000, quiet = TRUE)
    draws <- as.matrix(coda.samples(chains, c("p", "mu", "tau"), 1000, progress.bar = "none"))
    apply(draws, 2, quantile, c(0.025, 0.5, 0.975))
  })[["elapsed"]]
  cat(seconds, colMeans(draws)[paste0("p[", 1:10, "]")], "\n")
}"#;

fn median(values: impl Iterator<Item = f64>) -> f64 {
    borrowing_lab::math::median(&values.collect::<Vec<_>>())
}

fn main() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../tests/fixtures/reference.json")).unwrap();
    let exact = &cases
        .iter()
        .find(|case| case["name"] == "sarcoma, EXNEX")
        .unwrap()["expect"];
    let compute_max_error = |means: &[f64]| {
        let absolute_error = |(row, mean): (usize, &f64)| {
            Some((mean - exact[format!("cohort.{}.rate.mean", row + 1)].as_f64()?).abs())
        };
        means
            .iter()
            .enumerate()
            .filter_map(absolute_error)
            .reduce(f64::max)
            .unwrap()
    };
    let model = || {
        let data: Vec<_> = R
            .into_iter()
            .zip(N)
            .map(|(r, n)| Responders::new(r, n))
            .collect();
        let model = Hierarchy::new(
            &data,
            Some(Normal::new(-1.735, 2.617)),
            ScalePrior::HalfNormal(1.0),
            None,
        );
        model
            .unwrap()
            .with_exnex(Some(Exnex {
                p_ex: 0.5,
                nex_prior: Normal::new(-1.734, 2.795),
            }))
            .unwrap()
    };
    let library_seconds = median((0..201).map(|_| {
        let start = Instant::now();
        std::hint::black_box(common::fit_and_summarise(&model()));
        start.elapsed().as_secs_f64()
    }));
    let fit = model().fit().unwrap();
    let means: Vec<f64> = (0..10)
        .map(|row| fit.cohort(row).unwrap().expect(&logistic).unwrap())
        .collect();

    let data = format!("r <- c{R:?}; n <- c{N:?}")
        .replace('[', "(")
        .replace(']', ")");
    let script_path = std::env::temp_dir().join("borrowing-lab-jags.R");
    std::fs::write(&script_path, data + SCRIPT).unwrap();
    let output = Command::new("Rscript").arg(script_path).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let runs: Vec<Vec<f64>> = String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| {
            line.split_whitespace()
                .map(|number| number.parse().unwrap())
                .collect()
        })
        .collect();
    let jags_seconds = median(runs.iter().map(|run| run[0]));
    println!(
        "Borrowing Lab: {:.2} ms, error {:.1e}",
        1e3 * library_seconds,
        compute_max_error(&means)
    );
    println!(
        "JAGS: {:.0} ms, error {:.1e}",
        1e3 * jags_seconds,
        median(runs.iter().map(|run| compute_max_error(&run[1..])))
    );
    println!("exnex speedup {:.1}", jags_seconds / library_seconds);
}
