//! The model diagram: one `DiagramLevel` for each level of this screen's model.

use crate::chart::style::{LIKELIHOOD, POSTERIOR, PRIOR};
use crate::screens::Panel;
use crate::screens::diagram::{create_diagram_level, create_panel, draw_diagram, has_choice};

pub const PANEL: Panel = create_panel(&["method", "w", "r", "y"], |context| {
    let has_two_arms = super::settings::has_two_arms(context.scenario);
    let equation = match () {
        _ if has_choice(context, "method", "none") => "the vague component alone",
        _ if has_choice(context, "method", "full") => "the historical prior in full",
        _ if has_choice(context, "method", "power") => "the historical prior, widened",
        _ if has_choice(context, "method", "test") => {
            "historical if a test passes, and otherwise vague"
        }
        _ => "a mixture of the historical and the vague prior",
    };
    let prior_scope = if has_two_arms {
        "for control; the treated arm’s prior is vague"
    } else {
        "for the effect"
    };
    let keys = "method w a0 delta alpha_pool a b ref sd_borrow share weak_a weak_b weak_mean sd_weak treated_a treated_b";
    let prior = create_diagram_level("The prior", PRIOR, equation, prior_scope, keys);
    let (equation, numbers) = match (has_choice(context, "outcome", "binomial"), has_two_arms) {
        (_, true) if has_choice(context, "outcome", "poisson") => (
            "events ~ Poisson(exposure × that arm’s rate)",
            "{r} in {n} treated, {r_control} in {n_control} on control",
        ),
        _ if has_choice(context, "outcome", "poisson") => (
            "events ~ Poisson(exposure × the rate)",
            "{r} in {n} patients",
        ),
        _ if has_choice(context, "outcome", "time-to-event") => (
            "log hazard ratio ~ Normal(its truth, σ²/events)",
            "{y} after {n} events",
        ),
        (true, true) => (
            "responders ~ Binomial(n, that arm’s rate)",
            "{r} of {n} treated, {r_control} of {n_control} on control",
        ),
        (true, false) => ("responders ~ Binomial(n, the rate)", "{r} of {n}"),
        (false, true) => (
            "each arm’s mean ~ Normal(its truth, σ²/n)",
            "{y} in {n} treated, {y_control} in {n_control} on control",
        ),
        (false, false) => ("the mean ~ Normal(the effect, σ²/n)", "{y} in {n} patients"),
    };
    let data = create_diagram_level(
        "The trial",
        LIKELIHOOD,
        equation,
        numbers,
        "r r_control y y_control n n_control sigma follow_up",
    );
    let decision = create_diagram_level(
        "The decision rule",
        POSTERIOR,
        "P(effect past the threshold) > cut-off",
        "the probability is {effect.beyond:%}, and the cut-off {certainty:%}",
        "direction threshold certainty threshold2 certainty2",
    );
    draw_diagram(context, &super::SCREEN, "result", &[prior, data, decision])
});
