//! The table of a structural model's parameters, with each one's treatment, prior and posterior.

use std::fmt::Write;

use leptos::prelude::*;

use super::components::*;
use super::store;
use crate::chart::Span;
use crate::panel::{Fragment, Markup, ParameterPosterior, Quantity, sample_density_curve};
use crate::screens::mixed_effects::ModelParameter;
use crate::state::{AppState, RenderedFigure};

#[component]
pub fn ParameterTable() -> AnyView {
    let names = store::select(|state| {
        let parameters = state
            .screen
            .model_parameters
            .iter()
            .filter(|parameter| parameter.is_in_use(&state.scenario));
        parameters
            .map(|parameter| [state.screen.key, parameter.name].concat())
            .collect::<Vec<_>>()
    });
    let render = |names: Vec<String>| {
        let screen = store::read_untracked(|state| state.screen);
        let parameters = screen
            .model_parameters
            .iter()
            .filter(|parameter| names.contains(&[screen.key, parameter.name].concat()));
        let legend = (!names.is_empty()).then(|| view! { <Paragraph class="note" text="The dashed curve is the prior, and the filled one is the posterior." /> });
        collect_views(
            parameters
                .map(|parameter| view! { <ParameterRow parameter /> })
                .chain(legend),
        )
    };
    view! { <MemoView value=names render /> }.into_any()
}

/// A row's memos may be recomputed after a change of screen, before the row is removed.
fn is_on_screen(state: &AppState, parameter: &ModelParameter) -> bool {
    state
        .screen
        .model_parameters
        .element_offset(parameter)
        .is_some()
}

#[component]
fn ParameterRow(parameter: &'static ModelParameter) -> AnyView {
    let value = store::select(move |state| {
        String::from(if is_on_screen(state, parameter) {
            parameter.get_treatment(&state.scenario).key()
        } else {
            ""
        })
    });
    let on_select =
        move |treatment: &str| store::update(&|state| state.set_treatment(parameter, treatment));
    let write = move |markup: &mut Markup, state: &AppState, figure: &RenderedFigure| {
        write_result(markup, state, figure, parameter)
    };
    let (id, label) = (
        ["treatment-", parameter.name].concat(),
        ["Treatment of ", parameter.label].concat(),
    );
    view! {
        <Block class="parameter">
            <Paragraph class="name" text=parameter.label />
            <Select id name="treatment" label options=list_options(parameter.options.iter().copied()) value on_select />
            <LiveMarkup class="result" write />
        </Block>
    }
    .into_any()
}

fn write_result(
    markup: &mut Markup,
    state: &AppState,
    figure: &RenderedFigure,
    parameter: &ModelParameter,
) {
    let fitted = figure
        .output
        .parameters
        .iter()
        .find(|fitted| fitted.name == parameter.name);
    let Some(fitted) = fitted.filter(|_| state.shows_details()) else {
        if is_on_screen(state, parameter) && state.scenario.get(parameter.prior_sd) == 0.0 {
            markup
                .push_html("<p>")
                .push_text(&Quantity::from_input(state.scenario.get(parameter.value)).format())
                .push_html("</p>");
        }
        return;
    };
    markup
        .push_html("<p>")
        .push_text(&fitted.describe_posterior());
    if fitted.is_weakly_informed() {
        markup
            .push_html("<br><mark data-weakly-informed=")
            .push_html(parameter.name)
            .push_html(">The data hardly inform it</mark>");
    }
    markup
        .push_html("</p>")
        .0
        .push(Fragment::Html(draw_curves(fitted).into()));
}

/// Draws the prior and the posterior, each scaled to the same height.
fn draw_curves(fitted: &ParameterPosterior) -> String {
    let curves = [
        ("posterior", &fitted.density_curve),
        ("prior", &sample_density_curve(&fitted.prior)),
    ];
    let span = Span::from_values(
        &curves
            .iter()
            .flat_map(|curve| curve.1)
            .map(|point| point.0)
            .collect::<Vec<_>>(),
    );
    let mut svg =
        String::from("<svg viewBox='0 -1 100 22' preserveAspectRatio=none aria-hidden=true>");
    for (class, points) in curves {
        let peak = points
            .iter()
            .fold(f64::MIN_POSITIVE, |peak, point| peak.max(point.1));
        let _ = write!(svg, "<polyline class={class} points='");
        for &(x, density) in points {
            let _ = write!(
                svg,
                "{:.1},{:.1} ",
                100.0 * span.fraction(x),
                20.0 * (1.0 - density / peak)
            );
        }
        svg += "'/>";
    }
    svg + "</svg>"
}
