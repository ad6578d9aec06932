use super::Settings;

use super::{Analysis, analyse};
use crate::Result;
use crate::chart::plot::Height;
use crate::chart::style::{BORROWING, POSTERIOR, PRIOR, VAGUE};
use crate::chart::{Axis, Handle, Plot, Side, Span};
use crate::figures::curves::{Curves, create_sd_handle};
use crate::figures::density;
use crate::math::Distribution;
use crate::math::Mixture;
use crate::panel::page::THRESHOLD;
use crate::panel::page::shows_panel;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::{Key, Param};
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "curves",
    title: "Curves",
    caption: "The prior mixes an informative and a vague component, and the data update their weights.",
    controls: &["y", "s", "w", "sd_weak"],
    compute_output,
};

const SHOWS_COMPONENTS: Key<bool> = Key::new("components");
pub const COMPONENTS_PARAM: Param = Param::switch("Draw the components")
    .selecting_view()
    .with_condition(|scenario| shows_panel(scenario, &["curves"]))
    .keyed(SHOWS_COMPONENTS);

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let (analysis, mut output) = analyse(context)?;
    let Analysis {
        data,
        ref model,
        ref sides,
        ref posterior,
        interval,
        borrow_weight,
        ..
    } = analysis;
    let prior = model.prior()?;
    let curves = Curves {
        prior: Some(&prior),
        prior_name: "Prior",
        data: &data,
        posterior,
        interval,
        data_keys: Some((Settings::y.name, Settings::s.name, 0)),
        threshold: context.scenario.get(THRESHOLD),
    };
    let mut plot = curves.plot(context);
    let mut component_plot = Plot::new(plot.x.clone(), plot.y.clone());
    let vague = Mixture::from(model.weak);
    for (style, component, weight, mixture_style) in [
        (BORROWING, &model.borrowing, model.w, PRIOR),
        (VAGUE, &vague, 1.0 - model.w, PRIOR),
        (BORROWING, &sides.borrowing, borrow_weight, POSTERIOR),
        (VAGUE, &sides.weak, 1.0 - borrow_weight, POSTERIOR),
    ] {
        // A component would reveal its mixture's curve, so both are hidden together.
        if context.scenario.get(SHOWS_COMPONENTS)
            && weight > 1e-3
            && weight < 1.0
            && !context.is_hidden(mixture_style)
        {
            density::draw_density(
                &mut component_plot,
                style.hairline(),
                component,
                weight,
                "",
                Side::Left,
            );
        }
    }
    plot.underlay(component_plot);
    for (row, &(_, normal)) in model.borrowing.components().iter().enumerate() {
        let height = |x: f64| prior.density(x);
        plot.add_handle(
            PRIOR,
            Handle {
                row,
                ..Handle::new(
                    Settings::r#ref.name,
                    (normal.mean, height(normal.mean).min(plot.y.span.high)),
                )
            },
        );
        if model.borrowing.components().len() == 1 {
            let ref_se = analysis.settings.ref_se;
            let mut handle = create_sd_handle(
                Settings::sd_borrow.name,
                normal,
                0.0,
                curves.choose_prior_side(context),
                ref_se,
                false,
            );
            handle.at.1 = height(handle.at.0);
            plot.add_handle(PRIOR, handle);
        }
    }
    let intervals = curves.plot_intervals(context, plot.x.span)?;
    output.plots = vec![
        plot,
        intervals,
        plot_weight_bar("Prior", model.w, true),
        plot_weight_bar("Posterior", borrow_weight, !context.is_hidden(POSTERIOR)),
    ];
    Ok(output)
}

/// Plots a stacked bar of the two components' weights, labelled at its ends.
fn plot_weight_bar(stage: &str, weight: f64, is_visible: bool) -> Plot {
    let mut bar = Plot::new(
        Axis::without_ticks(Span::new(0.0, 1.0)),
        Axis::without_ticks(Span::new(0.0, 1.0)),
    );
    bar.height = Height::Ems(1.9);
    if is_visible {
        bar.add_rectangle(BORROWING, (0.0, 0.0), (weight, 0.2), 1.0);
        bar.add_rectangle(VAGUE, (weight, 0.0), (1.0, 0.2), 0.45);
        bar.add_label(
            BORROWING.thin(),
            (0.0, 0.6),
            Side::Right,
            &format!(
                "{stage}: informative {}",
                Quantity::percent(weight).format()
            ),
        );
        bar.add_label(
            VAGUE.thin(),
            (1.0, 0.6),
            Side::Left,
            &format!("vague {}", Quantity::percent(1.0 - weight).format()),
        );
    }
    bar
}
