//! Shows a [`Markup`], and patches only its numbers when nothing else in it has changed.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDataElement, Node};

use super::spawn_effect;
use crate::panel::Markup;
use crate::state::{AppState, RenderedFigure};
use crate::ui::store;

#[derive(Default)]
struct LiveRegion {
    markup: Markup,
    /// Each readout's element, text node and displayed text.
    readouts: Vec<(HtmlDataElement, Node, String)>,
}

impl LiveRegion {
    fn update(&mut self, element: &web_sys::Element, markup: Markup) -> Option<()> {
        let previous = std::mem::replace(&mut self.markup, markup);
        if self.markup.has_same_structure(&previous) {
            let changes = self
                .markup
                .quantities()
                .zip(previous.quantities())
                .zip(&mut self.readouts);
            for ((quantity, _), (element, node, displayed_text)) in
                changes.filter(|((new, old), _)| new != old)
            {
                element.set_value(&quantity.format_exact());
                let text = quantity.format();
                if text != *displayed_text {
                    node.set_node_value(Some(&text));
                    *displayed_text = text;
                }
            }
            return Some(());
        }
        element.set_inner_html(&self.markup.to_html());
        let elements = element.query_selector_all("data").ok()?;
        let get_readout = |index| {
            elements.item(index).and_then(|element| {
                Some((
                    element.clone().unchecked_into(),
                    element.first_child()?,
                    String::new(),
                ))
            })
        };
        self.readouts = (0..elements.length()).filter_map(get_readout).collect();
        Some(())
    }
}

pub struct MarkupWriter(Box<WriteMarkup>);
type WriteMarkup = dyn Fn(&mut Markup, &AppState, &RenderedFigure);

impl<F: Fn(&mut Markup, &AppState, &RenderedFigure) + 'static> From<F> for MarkupWriter {
    fn from(write: F) -> Self {
        Self(Box::new(write))
    }
}

/// A `div` whose markup is updated after each render of the figure.
#[component]
pub fn LiveMarkup(class: &'static str, #[prop(into)] write: MarkupWriter) -> AnyView {
    let node = NodeRef::<leptos::html::Div>::new();
    let mut region = LiveRegion::default();
    spawn_effect(move || {
        // Content in a collapsed section is not updated until the drag ends.
        let is_collapsed = || {
            node.get().is_some_and(|element| {
                matches!(element.closest("details:not([open])"), Ok(Some(_)))
            })
        };
        if store::read_figure(|state, _| state.is_dragging()) && is_collapsed() {
            return store::track_commits();
        }
        let mut markup = Markup::default();
        store::read_figure(|state, rendered| write.0(&mut markup, state, rendered));
        node.get()
            .and_then(|element| region.update(&element, markup));
    });
    view! { <div class=class node_ref=node></div> }.into_any()
}
