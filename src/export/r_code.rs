//! Base R that reproduces a closed-form analysis.

use crate::scenario::param::{Kind, ParamGroup};
use crate::scenario::{Cell, Scenario};
use crate::screens::Screen;

/// Formats `cell` as an R literal. Text is escaped to ASCII, so it is locale-independent and cannot
/// break out of its quotes.
fn format_literal(cell: &Cell) -> String {
    let Cell::Text(text) = cell else {
        return cell.text().to_string();
    };
    let escape_char = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' => character.into(),
        // R strings cannot contain NUL, so it becomes U+0001.
        _ => format!("\\U{{{:x}}}", u32::from(character).max(1)),
    };
    [
        "\"",
        &text.chars().map(escape_char).collect::<String>(),
        "\"",
    ]
    .concat()
}

/// Returns the R script, or `None` if the analysis requires quadrature.
pub fn generate_script(screen: &Screen, scenario: &Scenario) -> Option<String> {
    let body = (screen.r_script)(scenario)?;
    let mut scenario = scenario.clone();
    scenario.adopt_simulated_rows();
    let mut script = format!("# Borrowing Lab: {}. Base R only.\n", screen.title);
    let helper = include_str!("../../content/r/report.R");
    let is_used = |key: &str| {
        [body, helper].iter().any(|code| {
            code.split(|character: char| !character.is_alphanumeric() && character != '_')
                .any(|identifier| identifier == key)
        })
    };
    for param in scenario.params().filter(|param| {
        is_used(param.key)
            && param.kind != Kind::State
            && param.group != ParamGroup::Truth
            && param.key != "exp"
    }) {
        let values: Vec<String> = scenario
            .cells(param.key)
            .iter()
            .map(format_literal)
            .collect();
        let value = if let [scalar] = &values[..] {
            scalar.clone()
        } else {
            ["c(", &values.join(",\n  "), ")"].concat()
        };
        script += &format!("{} <- {value}  # {}\n", param.key, param.label);
    }
    Some([&script, "\n", helper, "\n", body].concat())
}
