//! HTML with embedded readouts. When only their values change, the page can patch them in place.

use std::borrow::Cow;

use super::{PanelOutput, Quantity};
use crate::markdown::{SafeHtml, is_placeholder_character};
use crate::scenario::Scenario;
use crate::text::{capitalise, escape_html, replace_control_characters};

#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    /// Trusted HTML: a `'static` string or a part of a [`SafeHtml`], which excludes raw user input.
    Html(Cow<'static, str>),
    Text(String),
    Readout(String, Quantity),
    /// A placeholder that matches no readout or parameter.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markup(pub Vec<Fragment>);

/// Each `{placeholder}` with the byte offset of its opening brace. Other braces are literal text.
pub fn find_placeholders(template: &str) -> impl Iterator<Item = (usize, &str)> {
    template.match_indices('{').filter_map(|(brace_offset, _)| {
        let rest = &template[brace_offset + 1..];
        let length = rest
            .find(|character| !is_placeholder_character(character))
            .filter(|&length| length > 0)?;
        rest[length..]
            .starts_with('}')
            .then(|| (brace_offset, &rest[..length]))
    })
}

impl Markup {
    pub fn push_html(&mut self, html: &'static str) -> &mut Self {
        self.0.push(Fragment::Html(html.into()));
        self
    }

    pub fn push_text(&mut self, text: &str) -> &mut Self {
        self.0
            .push(Fragment::Text(replace_control_characters(text)));
        self
    }

    pub fn push_readout(&mut self, name: &str, quantity: Quantity) -> &mut Self {
        self.0.push(match quantity {
            Quantity::Text(text) => Fragment::Text(replace_control_characters(&text)),
            number => Fragment::Readout(name.into(), number),
        });
        self
    }

    /// Appends HTML in which `{name}` stands for a readout or a parameter, `{name:s}` for a shorter
    /// form of it, `{name:%}` for a percentage, and `{^name}` for a word that opens a sentence.
    pub fn fill(
        &mut self,
        template: &'static str,
        output: &PanelOutput,
        scenario: &Scenario,
    ) -> &mut Self {
        self.fill_with(template, output, scenario, &|html| {
            Fragment::Html(html.into())
        })
    }

    /// As [`Self::fill`], for a lesson's rendered Markdown.
    pub fn fill_prose(
        &mut self,
        prose: &SafeHtml,
        output: &PanelOutput,
        scenario: &Scenario,
    ) -> &mut Self {
        self.fill_with(prose.html(), output, scenario, &|html| {
            Fragment::Html(html.to_string().into())
        })
    }

    /// As [`Self::fill`], for untrusted plain text.
    pub fn fill_text(
        &mut self,
        text: &str,
        output: &PanelOutput,
        scenario: &Scenario,
    ) -> &mut Self {
        self.fill_with(text, output, scenario, &|text| {
            Fragment::Text(replace_control_characters(text))
        })
    }

    fn fill_with<'a>(
        &mut self,
        template: &'a str,
        output: &PanelOutput,
        scenario: &Scenario,
        create_literal: &dyn Fn(&'a str) -> Fragment,
    ) -> &mut Self {
        let mut literal_start = 0;
        for (brace_offset, placeholder) in find_placeholders(template) {
            let (name, modifier) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            self.0
                .push(create_literal(&template[literal_start..brace_offset]));
            match output.lookup(scenario, name.trim_start_matches('^')) {
                Some(Quantity::Text(word)) if name.starts_with('^') => {
                    _ = self.push_text(&capitalise(&word))
                }
                Some(quantity) => _ = self.push_readout(name, quantity.apply_modifier(modifier)),
                None => self.0.push(Fragment::Unknown(placeholder.into())),
            }
            literal_start = brace_offset + placeholder.len() + 2;
        }
        self.0.push(create_literal(&template[literal_start..]));
        self
    }

    pub fn from_template(
        template: &'static str,
        output: &PanelOutput,
        scenario: &Scenario,
    ) -> Self {
        let mut markup = Self::default();
        markup.fill(template, output, scenario);
        markup
    }

    /// Appends the headline readouts, which are shown under the figure.
    pub fn push_headline(&mut self, output: &PanelOutput, scenario: &Scenario) -> &mut Self {
        for (label, value) in &output.headline {
            self.push_html("<div><dt>")
                .fill(label, output, scenario)
                .push_html("</dt><dd>")
                .fill(value, output, scenario)
                .push_html("</dd></div>");
        }
        self
    }

    pub fn push_tables(&mut self, output: &PanelOutput) -> &mut Self {
        for table in &output.tables {
            self.push_html("<table tabindex=0><tr>");
            table
                .head
                .iter()
                .for_each(|heading| _ = self.push_html("<th scope=col>").push_html(heading));
            for (label, readouts) in &table.rows {
                self.push_html("<tr><th scope=row>").push_text(label);
                output.readouts[readouts.clone()]
                    .iter()
                    .for_each(|(name, quantity)| {
                        _ = self.push_html("<td>").push_readout(name, quantity.clone())
                    });
            }
            self.push_html("</table>");
        }
        self
    }

    pub fn push_warnings(&mut self, output: &PanelOutput, scenario: &Scenario) -> &mut Self {
        for warning in &output.warnings {
            self.push_html("<p class=warning data-warning=")
                .push_html(warning.id)
                .push_html("><b>")
                .fill(warning.title, output, scenario)
                .push_html(".</b> ");
            self.fill(warning.evidence, output, scenario)
                .push_html(" <a href=# data-panel=")
                .push_html(warning.panel)
                .push_html(">See why</a>");
            if !warning.action_label.is_empty() {
                self.push_html(" <button type=button data-cure=")
                    .push_html(warning.id)
                    .push_html(">")
                    .fill(warning.action_label, output, scenario)
                    .push_html("</button>");
            }
            self.push_html("</p>");
        }
        self
    }

    /// Whether the two differ in their readouts' values at most.
    pub fn has_same_structure(&self, other: &Self) -> bool {
        let is_similar = |pair: (&Fragment, &Fragment)| match pair {
            (Fragment::Readout(a, _), Fragment::Readout(b, _)) => a == b,
            (Fragment::Html(a), Fragment::Html(b)) => std::ptr::eq(&**a, &**b) || a == b,
            (a, b) => a == b,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_similar)
    }

    pub fn quantities(&self) -> impl Iterator<Item = &Quantity> {
        self.0.iter().filter_map(|fragment| {
            if let Fragment::Readout(_, quantity) = fragment {
                Some(quantity)
            } else {
                None
            }
        })
    }

    pub fn to_html(&self) -> String {
        let mut html = String::new();
        for fragment in &self.0 {
            match fragment {
                Fragment::Html(trusted) => html += trusted,
                Fragment::Text(text) => html += &escape_html(text),
                Fragment::Readout(name, quantity) => {
                    html.extend([
                        "<data data-name=\"",
                        name,
                        "\" value=\"",
                        &quantity.format_exact(),
                        "\">",
                        &escape_html(&quantity.format()),
                        "</data>",
                    ]);
                }
                Fragment::Unknown(_) => html += "–",
            }
        }
        html
    }

    /// Renders plain text. The templates must contain no tags.
    pub fn to_plain(&self) -> String {
        let to_text = |fragment: &Fragment| match fragment {
            Fragment::Html(trusted) => trusted.to_string(),
            Fragment::Text(text) => text.clone(),
            Fragment::Readout(_, quantity) => quantity.format(),
            Fragment::Unknown(_) => "–".into(),
        };
        self.0.iter().map(to_text).collect()
    }
}
