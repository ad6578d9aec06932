//! The model diagram: one `DiagramLevel` for each level of this screen's model.

use crate::chart::style::{CENTRE, LIKELIHOOD, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{
    DiagramLevel, POSTERIOR_LEVEL, create_diagram_level, create_panel, draw_diagram, has_choice,
};

pub const PANEL: Panel = create_panel(&["est", "r", "events", "tau_scale", "mu_sd"], |context| {
    let numbers = match () {
        _ if has_choice(context, "mu_prior", "flat") => "μ: flat; τ: {tau_prior}, {tau_scale}",
        _ if has_choice(context, "mu_prior", "fixed") => {
            "μ = {mu_mean}; τ: {tau_prior}, {tau_scale}"
        }
        _ => "μ: mean {mu_mean}, SD {mu_sd}; τ: {tau_prior}, {tau_scale}",
    };
    let priors = create_diagram_level(
        "Priors for μ and τ",
        CENTRE,
        "the mean μ and the heterogeneity τ",
        numbers,
        "mu_prior mu_mean mu_sd tau_prior tau_scale slope_sd",
    );
    let equation = match (
        has_choice(context, "trend", "on"),
        has_choice(context, "p_ex", "1"),
    ) {
        (false, true) => "each θ ~ Normal(μ, τ²)",
        (true, true) => "each θ ~ Normal(μ + βx, τ²)",
        (false, false) => "each θ ~ Normal(μ, τ²), or not exchangeable",
        (true, false) => "each θ ~ Normal(μ + βx, τ²), or not exchangeable",
    };
    let cohorts = create_diagram_level(
        "The cohorts",
        PRIOR,
        equation,
        "posterior mean of μ: {mu.mean:s}; median of τ: {tau.median:s}",
        "trend p_ex nex_mean nex_sd",
    );
    let equation = match () {
        _ if has_choice(context, "outcome", "binomial") => "responders ~ Binomial(n, odds exp θ)",
        _ if has_choice(context, "outcome", "poisson") => "events ~ Poisson(exposure × exp θ)",
        _ => "each estimate ~ Normal(its θ, s²)",
    };
    let data = create_diagram_level(
        "The data",
        LIKELIHOOD,
        equation,
        "{target.label} alone: {target.estimate:s}",
        "est se r n events exposure outcome",
    );
    let posterior = DiagramLevel {
        equation: "all parameters are estimated jointly",
        numbers: "{target.label}: {target.mean:s}",
        keys: "target",
        ..POSTERIOR_LEVEL
    };
    draw_diagram(
        context,
        &super::SCREEN,
        "estimates",
        &[priors, cohorts, data, posterior],
    )
});
