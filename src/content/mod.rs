//! The Markdown files of `content/`, as HTML.

pub mod glossary;

include!(concat!(env!("OUT_DIR"), "/content.rs"));
