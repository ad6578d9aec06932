//! The dependency rules of `docs/architecture.md`, checked on the source.

use std::path::{Path, PathBuf};

use borrowing_lab_page::screens::SCREENS;
use syn::visit::Visit;

/// Each module may use only those before it.
const LAYERS: [&str; 17] = [
    "content",
    "text",
    "intern",
    "scenario",
    "import",
    "markdown",
    "chart",
    "panel",
    "figures",
    "screens",
    "migrations",
    "transfers",
    "lessons",
    "export",
    "state",
    "jobs",
    "ui",
];

/// Collects the paths in a file's `use` items, types and expressions, as lists of segments.
#[derive(Default)]
struct PathCollector {
    paths: Vec<Vec<String>>,
    prefix: Vec<String>,
}

impl Visit<'_> for PathCollector {
    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        syn::visit::visit_path(self, path);
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        self.paths.push(self.prefix.clone());
        self.visit_use_tree(&path.tree);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.paths
            .push([&self.prefix[..], &[name.ident.to_string()]].concat());
    }
}

fn list_source_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                list_source_files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Resolves `path` from the crate's root, if it starts with `crate` or `super`.
fn resolve_path(module: &[String], path: &[String]) -> Option<Vec<String>> {
    let depth = path
        .iter()
        .take_while(|segment| *segment == "super")
        .count();
    match path.first()?.as_str() {
        "crate" => Some(path[1..].into()),
        "super" => Some([&module[..module.len().checked_sub(depth)?], &path[depth..]].concat()),
        _ => None,
    }
}

/// Lists the paths in `source` that the module at `module` may not use.
fn find_violations(module: &[String], source: &str) -> Vec<String> {
    let find_layer = |path: &[String]| {
        LAYERS
            .iter()
            .position(|layer| path.first().is_some_and(|name| name == layer))
    };
    let find_screen = |path: &[String]| {
        SCREENS
            .iter()
            .position(|screen| path.len() > 1 && path[0] == "screens" && path[1] == screen.key)
    };
    let is_violation = |path: &Vec<String>| {
        let is_another_screen = module.len() > 1
            && module[1] != "catalogue"
            && module[0] == "screens"
            && find_screen(path).is_some()
            && find_screen(path) != find_screen(module);
        find_layer(path) > find_layer(module) || is_another_screen
    };
    let mut collector = PathCollector::default();
    collector.visit_file(&syn::parse_file(source).unwrap());
    let paths = collector
        .paths
        .iter()
        .filter_map(|path| resolve_path(module, path));
    paths
        .filter(is_violation)
        .map(|path| path.join("::"))
        .collect()
}

#[test]
fn no_layer_uses_a_later_one_and_no_screen_uses_another() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in list_source_files(&root) {
        let relative_path = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<String> = relative_path
            .iter()
            .map(|name| name.to_string_lossy().into())
            .filter(|name| name != "mod")
            .collect();
        if !["lib", "main", "unpack"].contains(&module[0].as_str()) {
            assert!(
                LAYERS.contains(&module[0].as_str()),
                "{} is in no layer",
                file.display()
            );
            assert_eq!(
                find_violations(&module, &std::fs::read_to_string(&file).unwrap()),
                [""; 0],
                "{}",
                file.display()
            );
        }
    }
}

#[test]
fn violations_are_detected() {
    let module = ["screens", "design"].map(String::from);
    let source =
        "use crate::{chart::Plot, state}; fn f() { super::compare::g(); super::scaling::h(); }";
    assert_eq!(
        find_violations(&module, source),
        ["state", "screens::compare::g"]
    );
}
