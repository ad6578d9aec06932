//! The model diagram: one `DiagramLevel` for each level of this screen's model.

use crate::chart::style::{CENTRE, LIKELIHOOD, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{
    DiagramLevel, POSTERIOR_LEVEL, create_diagram_level, create_panel, draw_diagram, has_choice,
};

pub const PANEL: Panel = create_panel(&["rule", "exponent", "tau_scale"], |context| {
    let (equation, numbers) = match () {
        _ if has_choice(context, "rule", "per-kg") => {
            ("reference = adult × weight/70", "adult {adult} L/h")
        }
        _ if has_choice(context, "rule", "size") => (
            "reference = adult × (weight/70)ᵖ",
            "adult {adult} L/h, p = {exponent}",
        ),
        _ => (
            "reference = adult × (weight/70)ᵖ × maturity",
            "adult {adult} L/h, p = {exponent}, TM50 = {tm50} weeks",
        ),
    };
    let reference = create_diagram_level(
        "The covariate model",
        CENTRE,
        equation,
        numbers,
        "rule adult exponent tm50 hill",
    );
    let cohorts = create_diagram_level(
        "The cohorts",
        PRIOR,
        "each θ ~ Normal(μ, τ²)",
        "τ’s scale is {tau_scale}",
        "tau_scale",
    );
    let data = create_diagram_level(
        "The data",
        LIKELIHOOD,
        "log(clearance/reference) ~ Normal(θ, s²)",
        "youngest: {youngest.times:s} times its reference",
        "cl",
    );
    let posterior = DiagramLevel {
        equation: "all parameters are estimated jointly",
        numbers: "τ = {tau.median:s}",
        ..POSTERIOR_LEVEL
    };
    draw_diagram(
        context,
        &super::SCREEN,
        "curve",
        &[reference, cohorts, data, posterior],
    )
});
