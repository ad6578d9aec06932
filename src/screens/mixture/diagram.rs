//! The diagram of this screen's model.

use crate::screens::Panel;
use crate::screens::diagram::{
    COMPONENT_LEVEL, DiagramLevel, ESTIMATE, MIXTURE_PRIOR_LEVEL, POSTERIOR_LEVEL, create_panel,
    draw_diagram,
};

pub const PANEL: Panel = create_panel(&["y", "w", "sd_weak"], |context| {
    let posterior = DiagramLevel {
        equation: "a mixture of the components’ posteriors",
        numbers: "{borrow.weight:s} × {borrow.mean:s} + {weak.weight:s} × {weak.mean:s} = {posterior.mean:s}",
        ..POSTERIOR_LEVEL
    };
    let multi_component = DiagramLevel {
        numbers: "several informative components; the vague SD is {sd_weak}",
        ..MIXTURE_PRIOR_LEVEL
    };
    let prior = if context.scenario.row_count() > 1 {
        multi_component
    } else {
        MIXTURE_PRIOR_LEVEL
    };
    draw_diagram(
        context,
        &super::SCREEN,
        "curves",
        &[COMPONENT_LEVEL, prior, ESTIMATE, posterior],
    )
});
