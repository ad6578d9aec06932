//! The model diagram: one `DiagramLevel` for each level of this screen's model.

use crate::chart::style::{LIKELIHOOD, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{
    DiagramLevel, POPULATION_PRIOR, POSTERIOR_LEVEL, create_diagram_level, create_panel,
    draw_diagram, has_choice,
};

pub const PANEL: Panel = create_panel(&["s", "omega_scale", "s0"], |context| {
    let fixed = DiagramLevel {
        equation: "μ ~ Normal, and ω is taken as known",
        numbers: "μ: mean {m0}, SD {s0}; ω = {omega_scale}",
        ..POPULATION_PRIOR
    };
    let priors = if has_choice(context, "omega_prior", "fixed") {
        fixed
    } else if has_choice(context, "omega_prior", "half-normal") {
        POPULATION_PRIOR
    } else {
        DiagramLevel {
            equation: if has_choice(context, "omega_prior", "uniform") {
                "μ ~ Normal, ω ~ Uniform"
            } else {
                "μ ~ Normal, ω ~ Half-Cauchy"
            },
            ..POPULATION_PRIOR
        }
    };
    let subjects = create_diagram_level(
        "The subjects",
        PRIOR,
        if has_choice(context, "trend", "on") {
            "each η ~ Normal(μ + βx, ω²)"
        } else {
            "each η ~ Normal(μ, ω²)"
        },
        "{quantity.name} = {theta_ref}{quantity.unit} × exp(η)",
        "mu omega count split theta_ref trend slope_sd",
    );
    let data = create_diagram_level(
        "The data",
        LIKELIHOOD,
        "each measurement ~ Normal(its η, s²)",
        if context.scenario.has(super::Settings::se) {
            "each subject has its own s"
        } else {
            "s = {s}"
        },
        "s obs",
    );
    let posterior = DiagramLevel {
        equation: "all parameters are estimated jointly",
        numbers: "μ = {mu.median:s}, ω = {omega.median:s}, first η = {subject.1.mean:s}",
        ..POSTERIOR_LEVEL
    };
    draw_diagram(
        context,
        &super::SCREEN,
        "estimates",
        &[priors, subjects, data, posterior],
    )
});
