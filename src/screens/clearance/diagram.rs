//! The model diagram: one `DiagramLevel` for each level of this screen's model.

use super::Settings;
use crate::chart::style::{LIKELIHOOD, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{
    DiagramLevel, POPULATION_PRIOR, POSTERIOR_LEVEL, create_diagram_level, create_panel,
    draw_diagram, has_choice,
};

pub const PANEL: Panel = create_panel(&["sigma", "omega_scale", "volume"], |context| {
    let keys = "mu omega count split theta_ref by_weight exponent weight_ref";
    let subjects = create_diagram_level(
        "The subjects",
        PRIOR,
        "each η ~ Normal(μ, ω²)",
        "clearance = {theta_ref} L/h × exp(η)",
        keys,
    );
    let has_weights =
        has_choice(context, "by_weight", "on") && !context.scenario.cells("weight").is_empty();
    let subjects = if has_weights {
        DiagramLevel {
            numbers: "clearance = {theta_ref} L/h × exp(η), at {weight_ref} kg",
            ..subjects
        }
    } else {
        subjects
    };
    let is_joint = super::has_uncertain_constants(context.scenario);
    let is_oral = has_choice(context, "route", "oral");
    let has_varying_volume = [Settings::volume_omega_scale, Settings::omega_v]
        .iter()
        .any(|&key| context.scenario.get(key) > 0.0);
    let subjects = DiagramLevel {
        equation: if has_varying_volume {
            "η ~ Normal(μ, ω²), and log V likewise"
        } else {
            subjects.equation
        },
        ..subjects
    };
    let joint_priors = DiagramLevel {
        equation: "Normal μ and logs; Half-normal ωs",
        numbers: if is_oral {
            "SDs: μ {s0}, log V {volume_sd}, log σ {sigma_sd}, log ka {ka_sd}"
        } else {
            "SDs: μ {s0}, log V {volume_sd}, log σ {sigma_sd}"
        },
        keys: "m0 s0 omega_scale volume_sd volume_omega_scale sigma_sd ka_sd",
        ..POPULATION_PRIOR
    };
    let keys = "sigma volume omega_v dose route ka samples first_time last_time conc";
    let data = create_diagram_level(
        "The samples",
        LIKELIHOOD,
        "log concentration ~ Normal(log curve, σ²)",
        if is_joint && is_oral {
            "medians: V {mu.volume.median} L, σ {mu.sigma.median}, ka {mu.ka.median}/h"
        } else if is_joint {
            "medians: V {mu.volume.median} L, σ {mu.sigma.median}"
        } else {
            "volume {volume} L, σ = {sigma}"
        },
        keys,
    );
    let posterior = DiagramLevel {
        equation: "all parameters are estimated jointly",
        numbers: "typical clearance {typical.median:s} L/h, ω = {omega.mean:s}",
        ..POSTERIOR_LEVEL
    };
    draw_diagram(
        context,
        &super::SCREEN,
        "estimates",
        &[
            if is_joint {
                joint_priors
            } else {
                POPULATION_PRIOR
            },
            subjects,
            data,
            posterior,
        ],
    )
});
