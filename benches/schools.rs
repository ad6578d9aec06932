//! This crate's side of `against_numpyro.py`: the median time and the results of the eight schools,
//! as JSON.

mod common;

use std::hint::black_box;
use std::time::Instant;

use borrowing_lab::math::{Interval, Normal, Summary, sorted};
use borrowing_lab::model::ScalePrior;
use borrowing_lab::model::hierarchy::Hierarchy;
use borrowing_lab_page::screens::cohorts::Settings;
use borrowing_lab_page::state::AppState;

fn main() {
    let mut state = AppState::from_link("#/cohorts");
    state.load_example("schools");
    let [est, se] = [Settings::est, Settings::se].map(|key| state.scenario.get(key));
    let schools: Vec<Normal> = est
        .into_iter()
        .zip(se)
        .map(|(est, se)| Normal::new(est, se))
        .collect();
    let (mu_prior, tau_prior) = (Some(Normal::new(0.0, 50.0)), ScalePrior::HalfCauchy(25.0));
    let fit =
        || common::fit_and_summarise(&Hierarchy::new(&schools, mu_prior, tau_prior, None).unwrap());
    let time_fit = |_| {
        let start = Instant::now();
        black_box(fit());
        start.elapsed().as_secs_f64()
    };
    let times = sorted(&(0..5001).map(time_fit).collect::<Vec<_>>());
    let to_json = |&Summary {
                       mean,
                       sd,
                       interval:
                           Interval {
                               median,
                               lower,
                               upper,
                           },
                   }| { serde_json::json!([mean, sd, median, lower, upper]) };
    let summaries: Vec<_> = fit()[..=schools.len()].iter().map(to_json).collect();
    println!(
        "{}",
        serde_json::json!({ "seconds": times[times.len() / 2], "summaries": summaries })
    );
}
