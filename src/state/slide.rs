//! Renders the current figure as a slide.

use super::AppState;
use crate::chart::scene::Shape;
use crate::export::picture::{SURFACE, lay_out_slide};
use crate::panel::Markup;

impl AppState {
    pub fn draw_slide(&self) -> crate::Result<Vec<Shape>> {
        let figure = self.draw(SURFACE)?;
        let [title, subtitle] = self.get_heading_templates(&figure.output);
        let subtitle = if self.player.position.is_some() {
            subtitle
        } else {
            self.panel().get_static_caption()
        };
        let headings = [title, subtitle].map(|template| {
            Markup::default()
                .fill_text(template, &figure.output, &self.scenario)
                .to_plain()
        });
        Ok(lay_out_slide(
            headings,
            &[figure.backdrop, figure.scene.shapes].concat(),
        ))
    }
}
