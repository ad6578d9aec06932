//! The diagram of this screen's model.

use crate::chart::style::PRIOR;
use crate::screens::Panel;
use crate::screens::diagram::{
    DiagramLevel, ESTIMATE, POSTERIOR_LEVEL, create_diagram_level, create_panel, draw_diagram,
};

pub const PANEL: Panel = create_panel(&["y", "s", "mu", "tau"], |context| {
    let prior = create_diagram_level(
        "The prior",
        PRIOR,
        "θ ~ Normal(μ, τ²)",
        "μ = {mu}, τ = {tau}",
        "mu tau",
    );
    let posterior = DiagramLevel {
        equation: "mean = a weighted average of y and μ",
        numbers: "{weight.data:s} × {y} + {weight.prior:s} × {mu} = {posterior.mean:s}",
        ..POSTERIOR_LEVEL
    };
    draw_diagram(
        context,
        &super::SCREEN,
        "curves",
        &[prior, ESTIMATE, posterior],
    )
});
