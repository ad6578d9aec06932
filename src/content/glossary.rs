//! Searches the glossary.

use super::GLOSSARY;

const STEM_LENGTH: usize = 8;

/// Each entry's term and definition, as HTML.
fn list_entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    GLOSSARY.split("<dt>").skip(1).filter_map(|entry| {
        Some((
            entry.split_once("</dt>")?.0,
            entry.split_once("<dd>")?.1.split_once("</dd>")?.0,
        ))
    })
}

fn normalise_term(text: &str) -> String {
    text.trim()
        .to_lowercase()
        .replace('\'', "’")
        .replace('–', "-")
}

/// Renders the entries that contain `query`, with matching terms before matching definitions.
pub fn search_glossary(query: &str) -> String {
    // A long word is cut to its stem, so that “exchangeability” finds “exchangeable”.
    let mut query = normalise_term(query);
    if !query.contains([' ', '-']) {
        query = query.chars().take(STEM_LENGTH).collect();
    }
    let (by_term, others): (Vec<_>, Vec<_>) =
        list_entries().partition(|entry| normalise_term(entry.0).contains(&query));
    let entries = by_term.into_iter().chain(
        others
            .into_iter()
            .filter(|entry| normalise_term(entry.1).contains(&query)),
    );
    let html: String = entries
        .map(|(term, definition)| format!("<dt>{term}</dt><dd>{definition}</dd>"))
        .collect();
    if html.is_empty() {
        "<p>No entry matches that search.</p>".into()
    } else {
        format!("<dl>{html}</dl>")
    }
}

/// The definition of the entry that has `term`, or its singular, as one of its names.
pub fn find_definition(term: &str) -> Option<&'static str> {
    let term = normalise_term(term);
    let is_match = |name: &str| [&term, term.trim_end_matches('s')].contains(&name.trim());
    list_entries()
        .find(|entry| normalise_term(entry.0).split([',', '(', ')']).any(is_match))
        .map(|entry| entry.1)
}
