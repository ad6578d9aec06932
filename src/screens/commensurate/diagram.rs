//! The diagram of this screen's model.

use crate::chart::style::{CENTRE, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{
    ESTIMATE, POSTERIOR_LEVEL, create_diagram_level, create_panel, draw_diagram, has_choice,
};

pub const PANEL: Panel = create_panel(&["y", "link", "kappa"], |context| {
    let (equation, numbers) = match () {
        _ if has_choice(context, "link", "gamma") => {
            ("κ ~ Gamma(shape, rate)", "shape {shape}, rate {rate}")
        }
        _ if has_choice(context, "link", "spike-slab") => (
            "κ is the spike, or else in the slab",
            "{spike} with probability {p_spike}; else {slab_lo} to {slab_hi}",
        ),
        _ => ("κ is taken as known", "κ = {kappa}"),
    };
    let link = create_diagram_level(
        "Commensurability",
        CENTRE,
        equation,
        numbers,
        "link kappa shape rate spike p_spike slab_lo slab_hi",
    );
    let prior = create_diagram_level(
        "The prior",
        PRIOR,
        "θ ~ Normal(reference, 1/κ + its SE²)",
        "reference {ref}, with an SE of {ref_se}",
        "ref ref_se",
    );
    draw_diagram(
        context,
        &super::SCREEN,
        "curves",
        &[link, prior, ESTIMATE, POSTERIOR_LEVEL],
    )
});
