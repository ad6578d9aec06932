//! The pathway as a diagram, with each parameter at its step.

use super::settings::{Direction, Settings, uses_doses};
use crate::chart::style::{BORROWING, CENTRE, LIKELIHOOD, POSTERIOR, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{create_diagram_level, create_panel, draw_diagram};

pub const PANEL: Panel = Panel {
    caption: "Read down: each step drives the next. The numbers are posterior medians, and “~” means “is drawn from”.",
    ..create_panel(
        &["top_exposure", "count", "slope_sd", "samples"],
        |context| {
            let exposure_keys = "top_exposure samples input cl cl_sd cl_omega_scale true_cl sigma_conc sigma_conc_sd";
            let exposure = if uses_doses(context.scenario) {
                create_diagram_level(
                    "Exposure",
                    CENTRE,
                    "C = dose rate / CL",
                    "clearance CL = {mu.cl.median}",
                    exposure_keys,
                )
            } else {
                create_diagram_level(
                    "Exposure",
                    CENTRE,
                    "the concentration C is measured",
                    "clearance is not needed",
                    exposure_keys,
                )
            };
            let occupancy = create_diagram_level(
                "Receptor occupancy",
                PRIOR,
                "f = Cʰ / (EC50ʰ + Cʰ)",
                "potency EC50 = {mu.ec50.median}; Hill h = {mu.hill.median}",
                "ec50 ec50_sd ec50_omega_scale true_ec50 hill hill_sd",
            );
            let effect = create_diagram_level(
                "Effect",
                BORROWING,
                if context.scenario.get(Settings::direction) == Direction::Up {
                    "E = E0 + Emax × f"
                } else {
                    "E = E0 − Emax × f"
                },
                "E0 = {mu.e0.median}; Emax = {mu.emax.median} (∝ receptors)",
                "emax emax_sd emax_omega_scale true_emax e0 e0_sd e0_omega_scale direction",
            );
            let measurement = create_diagram_level(
                "Measurement",
                LIKELIHOOD,
                "response ~ Normal(E, σ²)",
                "σ = {mu.sigma.median}",
                "sigma sigma_sd true_sigma response",
            );
            let population = create_diagram_level(
                "Between subjects",
                POSTERIOR,
                "log of each parameter ~ Normal(μ, ω²)",
                "a new subject’s EC50: {new.ec50.lower} to {new.ec50.upper}",
                "count true_omega true_ratio covariate slope_sd",
            );
            draw_diagram(
                context,
                &super::SCREEN,
                "estimates",
                &[exposure, occupancy, effect, measurement, population],
            )
        },
    )
};
