//! The diagram of this screen's model.

use crate::chart::style::{CENTRE, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{
    DiagramLevel, ESTIMATE, POSTERIOR_LEVEL, create_diagram_level, create_panel, draw_diagram,
};

pub const PANEL: Panel = create_panel(&["y", "ref", "kappa", "w"], |context| {
    let reference = create_diagram_level(
        "The reference",
        CENTRE,
        "reference ~ Normal(its θ, SE²)",
        "{reference.mean}, with an SE of {ref_se}",
        "ref ref_se",
    );
    let keys = "tau_scale kappa w sd_borrow sd_weak weak_mean share";
    let approach = create_diagram_level(
        "The approach",
        PRIOR,
        "θ = the reference’s θ + a gap",
        "free; zero; learned; fixed; or a mixture",
        keys,
    );
    let numbers = "θ = {none.mean:s}; {pooled.mean:s}; {hierarchical.mean:s}; {commensurate.mean:s}; {mixture.mean:s}";
    draw_diagram(
        context,
        &super::SCREEN,
        "estimates",
        &[
            reference,
            approach,
            ESTIMATE,
            DiagramLevel {
                equation: "one for each approach, in that order",
                numbers,
                ..POSTERIOR_LEVEL
            },
        ],
    )
});
