//! The figure, which is redrawn on every change of the state or of its size.

mod painter;
mod pointer;
mod scheduler;

use leptos::prelude::*;
use web_sys::{Element, Event};

pub use scheduler::is_figure_quick;

use super::components::spawn_effect;
use super::{browser, store};
use crate::chart::{Point, Surface, Theme};
use crate::panel::page::Mode;
use scheduler::{RenderStatus, STATUS};

/// Cached measurements of the figure's element, since reading them from the DOM forces a layout.
#[derive(Clone, Copy, PartialEq)]
struct FigureMetrics {
    size: Point,
    pixel_ratio: f64,
    is_dark: bool,
}

fn measure_figure(container: &Element) -> FigureMetrics {
    FigureMetrics {
        size: (
            container.client_width().into(),
            container.client_height().into(),
        ),
        pixel_ratio: browser::window().device_pixel_ratio(),
        is_dark: browser::match_media(browser::DARK_SCHEME_QUERY)
            .is_some_and(|media| media.matches()),
    }
}

fn create_surface(mode: Mode, FigureMetrics { size, is_dark, .. }: FigureMetrics) -> Surface {
    let em = if mode == Mode::Present && size.0 >= 700.0 {
        (size.0 / 38.0).max(24.0)
    } else {
        (size.0 / 54.0).min(size.1 / 22.0).clamp(13.0, 24.0)
    };
    Surface::new(
        size.0,
        size.1,
        Theme {
            em: em.round(),
            dark: is_dark,
        },
    )
}

fn observe_metrics(container: &Element, metrics: RwSignal<Option<FigureMetrics>>) {
    let create_handler = || -> Box<dyn Fn(Event)> {
        let container = container.clone();
        Box::new(move |_| {
            let measured = Some(measure_figure(&container));
            if metrics.get_untracked() != measured {
                store::update_untracked(|state| state.figure.invalidate_overlay());
                metrics.set(measured);
            }
        })
    };
    browser::observe_resize(container, create_handler());
    browser::add_listener(&browser::window(), "resize", create_handler());
    browser::match_media(browser::DARK_SCHEME_QUERY)
        .inspect(|media| browser::add_listener(media, "change", create_handler()));
}

#[component]
pub fn Figure() -> AnyView {
    let (node, metrics) = (NodeRef::<leptos::html::Div>::new(), RwSignal::new(None));
    spawn_effect(move || {
        let (mode, Some(container)) = (store::get_state_signal().read().mode(), node.get()) else {
            return;
        };
        let current_metrics = metrics.get().unwrap_or_else(|| {
            pointer::attach_listeners(&container);
            observe_metrics(&container, metrics);
            *metrics.write_untracked().insert(measure_figure(&container))
        });
        painter::TARGET.set(Some((container.into(), current_metrics.pixel_ratio)));
        untrack(|| scheduler::request_figure(create_surface(mode, current_metrics)));
    });
    let get_status = || STATUS.with(|status| status.get());
    let get_busy_state = move || {
        if get_status() == RenderStatus::Final {
            "false"
        } else {
            "true"
        }
    };
    view! {
        <div class="figure" node_ref=node role="img" aria-labelledby="summary" aria-busy=get_busy_state
            data-stale=move || get_status() == RenderStatus::Stale inner_html="<div></div><canvas></canvas>"></div>
    }
    .into_any()
}
