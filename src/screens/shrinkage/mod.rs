//! One cohort, with the shared mean and the between-cohort SD known.

mod counting;
mod curves;
mod diagram;
mod patients;

use super::{Example, Screen};
use crate::panel::page::{Page, create_axis_title_param};
use crate::panel::params::{ESTIMATE, SEED, STANDARD_ERROR, THRESHOLD};
use crate::scenario::{Domain, Param, Schema};
use crate::{content, parameters};

parameters! {
    pub struct Settings {
        y: f64 = ESTIMATE.default("0.40"),
        s: f64 = STANDARD_ERROR.default("0.25"),
        mu: f64 = Param::number("Shared mean", "μ", Domain::LOCATION, "0.05").help("The mean of all the cohorts’ true values."),
        tau: f64 = Param::number("Between-cohort SD", "τ", Domain::SD_OR_ZERO, "0.20").help("How much the cohorts’ true values differ."),
    }
}

pub static SCREEN: Screen = Screen {
    key: "shrinkage",
    title: "Shrinkage",
    schema: Schema::plain(&[
        Settings::PARAMS,
        &[
            patients::ENROLLED,
            patients::TRUE_VALUE,
            crate::figures::rejection_sampling::create_draw_count_param(3000.0, "3000"),
            SEED,
            THRESHOLD,
            create_axis_title_param("Log clearance ratio θ"),
        ],
        Page::PARAMS,
    ]),
    panels: &[
        curves::PANEL,
        patients::PANEL,
        counting::PANEL,
        diagram::PANEL,
    ],
    examples: &[
        Example::new(
            "infants",
            "Infant clearance",
            "",
            "A noisy cohort meets a tighter prior, so it moves more than halfway.",
        ),
        Example::new(
            "halfway",
            "Exactly halfway",
            "y=0.3&s=0.1&mu=0.2&tau=0.1",
            "Equal SDs give equal weights.",
        ),
        Example::new(
            "precise",
            "A precise cohort",
            "s=0.06",
            "Good data hardly move.",
        ),
        Example::new(
            "pooled",
            "Complete pooling",
            "tau=0",
            "If cohorts cannot differ, this one’s data count for nothing.",
        ),
        Example::new(
            "conflict",
            "A conflict",
            "y=1.6",
            "The weights ignore the gap, so the posterior sits where neither curve does.",
        ),
        Example::new(
            "scores",
            "Test scores",
            "y=28&s=15&mu=8&tau=5&axis=Points+gained",
            "The same rule holds in any units.",
        ),
    ],
    about: content::ABOUT_SHRINKAGE,
    report: &["curves"],

    r_script: |_| Some(include_str!("../../../content/r/shrinkage.R")),
    ..Screen::DEFAULT
};
