//! Converts untrusted Markdown and formulas to safe HTML.

mod convert;

use std::rc::Rc;

pub use convert::is_placeholder_character;

/// HTML from the Markdown converter, which may contain placeholders. It has no other constructor.
#[derive(Clone, Debug, PartialEq)]
pub struct SafeHtml(Rc<str>);

impl SafeHtml {
    /// Renders Markdown, and returns each error with its byte offset.
    pub fn render(text: &str) -> (Self, Vec<(usize, String)>) {
        let (html, errors) = convert::to_html(text);
        (Self(html.into()), errors)
    }

    /// Renders one line of Markdown, such as a choice or a reply, without a paragraph around it.
    pub fn render_inline(text: &str) -> Self {
        // The prefix keeps a line such as "> 0.5" from starting a block.
        let html = convert::to_html(&["x ", text].concat()).0;
        Self(
            html.trim_end()
                .trim_end_matches("</p>")
                .strip_prefix("<p>x")
                .unwrap_or_default()
                .trim_start()
                .into(),
        )
    }

    pub fn html(&self) -> &str {
        &self.0
    }
}
