//! Exports the historical prior as RBesT's JSON, and the design as RBesT code.

use super::{MethodKind, OutcomeKind, Settings};
use crate::math::Mixture;
use crate::scenario::Scenario;
use crate::screens::ExportFormat;
use crate::text::format_exact;
use serde::Serialize;

/// RBesT needs a positive SD, so a point mass is written with this fraction of σ.
const MIN_RELATIVE_SD: f64 = 1e-6;

/// A mixture as RBesT's `write_mix_json` writes it. `comp` has a row of weights, then a row for
/// each parameter.
#[derive(Serialize)]
struct Json {
    meta: Meta,
    comp: [Vec<f64>; 3],
}

/// R has no scalars, so each value is a list.
#[derive(Serialize)]
struct Meta {
    dim: [usize; 2],
    dimnames: [Vec<String>; 2],
    link: Vec<String>,
    class: Vec<String>,
    likelihood: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sigma: Vec<f64>,
}

fn to_json(scenario: &Scenario) -> Option<String> {
    let settings = Settings::from(scenario);
    let to_strings = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let total: f64 = settings.share.iter().sum();
    let weights: Vec<f64> = settings.share.iter().map(|share| share / total).collect();
    let (names, class, likelihood, sigma, first, second) = match settings.outcome {
        OutcomeKind::Binomial => (
            ["w", "a", "b"],
            "betaMix",
            "binomial",
            Vec::new(),
            settings.a,
            settings.b,
        ),
        OutcomeKind::Poisson => (
            ["w", "a", "b"],
            "gammaMix",
            "poisson",
            Vec::new(),
            settings.a,
            settings.b,
        ),
        OutcomeKind::Normal | OutcomeKind::TimeToEvent => (
            ["w", "m", "s"],
            "normMix",
            "normal",
            vec![settings.sigma],
            settings.r#ref,
            settings.sd_borrow,
        ),
    };
    let dimnames = [
        to_strings(&names),
        (1..=weights.len())
            .map(|index| format!("comp{index}"))
            .collect(),
    ];
    let meta = Meta {
        dim: [3, weights.len()],
        dimnames,
        link: to_strings(&["identity"]),
        class: to_strings(&[class, "mix"]),
        likelihood: to_strings(&[likelihood]),
        sigma,
    };
    serde_json::to_string(&Json {
        meta,
        comp: [weights, first, second],
    })
    .ok()
}

/// Generates R code that reproduces the type I error and the power. Returns `None` for the SAM
/// prior and test-then-pool, because RBesT does not support data-dependent weights.
fn to_code(scenario: &Scenario) -> Option<String> {
    let settings = Settings::from(scenario);
    let trial = settings.create_design(settings.method).ok()?;
    let format_vector = |values: &[f64]| {
        format!(
            "c({})",
            values
                .iter()
                .copied()
                .map(format_exact)
                .collect::<Vec<_>>()
                .join(", ")
        )
    };
    let (historical, vague, treated) =
        super::trial::list_prior_parameters(&trial.endpoint, MIN_RELATIVE_SD);
    let (constructor, sigma_argument) = match settings.outcome {
        OutcomeKind::Binomial => ("mixbeta", String::new()),
        OutcomeKind::Poisson => ("mixgamma", String::new()),
        OutcomeKind::Normal | OutcomeKind::TimeToEvent => (
            "mixnorm",
            format!(", sigma = {}", format_exact(settings.sigma)),
        ),
    };
    let format_mixture = |components: &Mixture<[f64; 2]>| {
        let components: Vec<String> = components
            .components()
            .iter()
            .map(|&(weight, [first, second])| format_vector(&[weight, first, second]))
            .collect();
        format!(
            "{constructor}({}{sigma_argument})",
            components.join(",\n  ")
        )
    };
    let a0 = format_exact(settings.a0);
    let prior = match settings.method {
        MethodKind::None => "weak".into(),
        MethodKind::Full => "history".into(),
        MethodKind::Robust => format!(
            "mixcombine(history, weak, weight = {})",
            format_vector(&[
                settings.w,
                crate::text::round_conversion_error(1.0 - settings.w)
            ])
        ),
        MethodKind::Power if settings.is_binomial() => {
            format!("history\nprior[2:3, ] <- 1 + {a0} * (prior[2:3, ] - 1)")
        }
        MethodKind::Power if settings.is_poisson() => format!(
            "history\nprior[2, ] <- 1 + {a0} * (prior[2, ] - 1)\nprior[3, ] <- {a0} * prior[3, ]"
        ),
        MethodKind::Power => format!("history\nprior[3, ] <- prior[3, ] / sqrt({a0})"),
        MethodKind::Sam | MethodKind::Test => return None,
    };
    let [cutoffs, thresholds] = [
        |rule: &crate::model::SuccessRule| {
            crate::text::round_conversion_error(
                rule.certainty + crate::model::SuccessRule::TIE_TOLERANCE,
            )
        },
        |rule: &crate::model::SuccessRule| rule.threshold,
    ]
    .map(|get_value| format_vector(&trial.rules.iter().map(get_value).collect::<Vec<_>>()));
    let is_lower = if trial.rules[0].higher_is_better {
        "FALSE"
    } else {
        "TRUE"
    };
    // For event rates, RBesT takes each arm's total exposure, and a rate ratio on the log scale.
    let [n, n_control] = [settings.n, settings.n_control].map(|n| {
        format_exact(if settings.is_poisson() {
            n * settings.follow_up
        } else {
            n
        })
    });
    let thresholds = if settings.is_poisson() && settings.has_control() {
        format!("log({thresholds}), link = \"log\"")
    } else {
        thresholds
    };
    let (arms, design) = match settings.has_control() {
        true => (
            "2S",
            format!(
                "{}, prior, {n}, {}",
                format_mixture(&treated.into()),
                n_control
            ),
        ),
        false => ("1S", format!("prior, {n}")),
    };
    let format_true_values = |effect: f64| {
        let [control, treated] = settings
            .get_true_values(settings.control, effect)
            .map(format_exact);
        if settings.has_control() {
            format!("{treated}, {control}")
        } else {
            treated
        }
    };
    Some(format!(
        "# Borrowing Lab: Design.\nlibrary(RBesT)\nhistory <- {}\nweak <- {}\nprior <- {prior}\n\
         # The cut-offs are raised slightly, so that an exact tie is not a success.\n\
         success <- decision{arms}({cutoffs}, {thresholds}, lower.tail = {is_lower})\n\
         chance <- oc{arms}({design}, success)\ncat(\"type1\", chance({}), \"\\n\")\ncat(\"power\", chance({}), \"\\n\")\n",
        format_mixture(&historical),
        format_mixture(&vague.into()),
        format_true_values(settings.threshold),
        format_true_values(settings.effect),
    ))
}

pub const FILES: &[ExportFormat] = &[
    ExportFormat {
        label: "R code",
        extension: ".R",
        write: to_code,
        unavailable_message: "RBesT has no code for a weight that follows the data.",
    },
    ExportFormat {
        label: "Historical prior as JSON",
        extension: ".json",
        write: to_json,
        unavailable_message: "",
    },
];
