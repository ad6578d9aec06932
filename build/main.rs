//! Turns `content/` into Rust constants.

#[path = "../src/markdown/convert.rs"]
mod markdown;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The stem and contents of each Markdown file in `content/<directory>`, sorted by path.
fn read_pages(directory: &str) -> Vec<(String, String)> {
    let entries = fs::read_dir(Path::new("content").join(directory)).expect("content folder");
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.expect("content file").path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    let read_page = |path: &PathBuf| {
        (
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            fs::read_to_string(path).expect("UTF-8 text"),
        )
    };
    paths.iter().map(read_page).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=content");
    let output_directory = PathBuf::from(env::var("OUT_DIR")?);
    let mut content = String::new();
    for (directory, prefix) in [("", ""), ("about", "about-"), ("working", "working-")] {
        for (name, text) in read_pages(directory) {
            let constant = [prefix, &name].concat().to_uppercase().replace('-', "_");
            let (html, error_messages) = markdown::to_html(&text);
            if let Some((_, error_message)) = error_messages.first() {
                return Err(format!("{name}.md: {error_message}").into());
            }
            writeln!(content, "pub const {constant}: &str = {html:?};")?;
        }
    }
    fs::write(output_directory.join("content.rs"), content)?;

    let mut lessons = String::from("[");
    for (name, text) in read_pages("lessons") {
        // A file name's numeric prefix only sets the lesson's order in the menu.
        let key = name
            .trim_start_matches(|character: char| character.is_ascii_digit() || character == '-');
        writeln!(lessons, "({key:?}, {text:?}),")?;
    }
    Ok(fs::write(
        output_directory.join("lessons.rs"),
        lessons + "]",
    )?)
}
