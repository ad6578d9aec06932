//! Draws a screen's model as a stack of levels, each with its equation and current values.

use super::{Panel, Screen};
use crate::Result;
use crate::chart::style::{BORROWING, CENTRE, GUIDE, LIKELIHOOD, POSTERIOR, PRIOR, PaletteColor};
use crate::chart::{Mark, MarkStyle, Plot, Span};
use crate::panel::{Context, Markup, PanelOutput};

#[derive(Clone, Copy)]
pub struct DiagramLevel {
    pub name: &'static str,
    pub style: MarkStyle,
    pub equation: &'static str,
    /// A readout template for the current values.
    pub numbers: &'static str,
    /// The space-separated keys of the controls that affect this level.
    pub keys: &'static str,
}

pub const fn create_diagram_level(
    name: &'static str,
    style: MarkStyle,
    equation: &'static str,
    numbers: &'static str,
    keys: &'static str,
) -> DiagramLevel {
    DiagramLevel {
        name,
        style,
        equation,
        numbers,
        keys,
    }
}

pub const fn create_panel(
    controls: &'static [&'static str],
    compute_output: fn(&Context) -> Result<PanelOutput>,
) -> Panel {
    let caption = "Each level generates the one below it, and “~” means “is drawn from”.";
    Panel {
        key: "model",
        title: "Model",
        caption,
        controls,
        compute_output,
    }
}

/// Draws `tiers`, the last of which is the posterior. The readouts and the sentence come from the
/// panel of `screen` whose key is `source`.
pub fn draw_diagram(
    context: &Context,
    screen: &Screen,
    source: &str,
    tiers: &[DiagramLevel],
) -> Result<PanelOutput> {
    let source = screen
        .panels
        .iter()
        .find(|panel| panel.key == source)
        .unwrap_or(&screen.panels[0]);
    let mut output = (source.compute_output)(context)?;
    let (width, height) = (context.size_in_ems.0, context.size_in_ems.1 - 0.6);
    let mut plot = Plot::strip(Span::new(0.0, width), height);
    plot.y.span = Span::new(-height, 0.0);
    let (pitch, is_wide) = ((height / tiers.len() as f64).min(7.5), context.is_wide());
    let gap = (pitch - if is_wide { 3.1 } else { 3.7 }).clamp(0.2, 2.0);
    let (left, right, middle) = (
        0.1,
        width - 0.1,
        if is_wide { 0.62 * width } else { 0.5 * width },
    );
    for (index, tier) in tiers.iter().enumerate() {
        let top = -0.15 - index as f64 * pitch;
        let (bottom, centre) = (top - pitch + gap, top - 0.5 * (pitch - gap));
        let is_highlighted = tier
            .keys
            .split(' ')
            .any(|key| key == context.active_control_key && !key.is_empty());
        let style = MarkStyle {
            key: "",
            is_result: false,
            ..tier.style
        };
        let thin_style = style.thin();
        plot.add_rectangle(
            style,
            (left, top),
            (right, bottom),
            if is_highlighted { 0.16 } else { 0.06 },
        );
        plot.add_rectangle(
            style,
            (left, top),
            (left + if is_highlighted { 0.7 } else { 0.25 }, bottom),
            1.0,
        );
        let numbers = if context.is_hidden(tier.style) {
            "?".into()
        } else {
            Markup::from_template(tier.numbers, &output, context.scenario).to_plain()
        };
        let (name_position, line_offsets) = if is_wide {
            ((0.14 * width, centre), [0.65, -0.7])
        } else {
            ((middle, centre + 1.2), [0.0, -1.2])
        };
        plot.add(thin_style, Mark::Text(name_position, tier.name.into()));
        plot.add(
            style,
            Mark::Text((middle, centre + line_offsets[0]), tier.equation.into()),
        );
        plot.add(
            MarkStyle {
                color: PaletteColor::Ink,
                ..thin_style
            },
            Mark::Text((middle, centre + line_offsets[1]), numbers),
        );
        if index + 2 < tiers.len() {
            let arrow = [
                (middle - 0.45, bottom),
                (middle + 0.45, bottom),
                (middle, bottom - gap),
            ];
            plot.add(GUIDE, Mark::Area(arrow.into(), 1.0));
        }
    }
    output.plots = vec![plot];
    Ok(output)
}

pub const ESTIMATE: DiagramLevel = create_diagram_level(
    "The data",
    LIKELIHOOD,
    "y ~ Normal(θ, s²)",
    "y = {y}, s = {s}",
    "y s",
);
pub const SUMMARY: &str = "θ has the mean {posterior.mean:s} and the SD {posterior.sd:s}";
pub const POSTERIOR_LEVEL: DiagramLevel = create_diagram_level(
    "The posterior",
    POSTERIOR,
    "prior × likelihood, rescaled",
    SUMMARY,
    "",
);
pub const COMPONENT_LEVEL: DiagramLevel = create_diagram_level(
    "The component",
    BORROWING,
    "informative with probability w, else vague",
    "w = {w}",
    "w share",
);
pub const MIXTURE_PRIOR_LEVEL: DiagramLevel = create_diagram_level(
    "The prior",
    PRIOR,
    "θ ~ Normal(reference, that component’s SD²)",
    "reference {reference.mean}; SDs {borrow.prior.sd} and {sd_weak}",
    "ref ref_se sd_borrow sd_weak weak_mean",
);
pub const POPULATION_PRIOR: DiagramLevel = create_diagram_level(
    "The hyperpriors",
    CENTRE,
    "μ ~ Normal, ω ~ Half-normal",
    "μ: mean {m0}, SD {s0}; ω: scale {omega_scale}",
    "m0 s0 omega_scale omega_prior",
);

/// Whether the choice parameter `key` equals `value`.
pub fn has_choice(context: &Context, key: &str, value: &str) -> bool {
    context
        .scenario
        .cells(key)
        .first()
        .is_some_and(|cell| &*cell.text() == value)
}
