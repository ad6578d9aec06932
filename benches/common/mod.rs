use std::hint::black_box;

use borrowing_lab::math::{Level, Summary};
use borrowing_lab::model::hierarchy::Hierarchy;

/// A fit with all its intervals: each cohort's summary, then μ's and a new cohort's. τ's interval
/// is computed too.
pub fn fit_and_summarise(model: &Hierarchy) -> Vec<Summary> {
    let fit = black_box(model).fit().unwrap();
    black_box(fit.tau(Level::USUAL));
    let posteriors = (0..model.cohort_count())
        .map(|row| fit.cohort(row))
        .chain([fit.mu(), fit.new_cohort()]);
    posteriors
        .map(|posterior| posterior.unwrap().summary(Level::USUAL))
        .collect()
}
