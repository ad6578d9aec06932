//! Splits cells that hold several numbers, such as `0.62 (0.41, 0.94)`, `5.2 ± 1.1`, `12/50` and
//! `20 (25%)`, into one column for each number.

use super::delimited::is_number;
use super::heading::Arm;
use super::{Column, Heading, Record};

const MAX_CELL_LENGTH: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CellFormat {
    EstimateWithLimits,
    Limits,
    /// A number and a second one in brackets or after ±.
    Pair,
    Fraction,
}

fn split_limits(text: &str) -> Option<[&str; 2]> {
    let separators = [" to ", ";", ", ", "–", "—", " - ", "-", ","];
    separators
        .into_iter()
        .flat_map(|separator| text.match_indices(separator))
        .map(|(index, separator)| [text[..index].trim(), text[index + separator.len()..].trim()])
        .find(|limits| limits.iter().all(|limit| is_number(limit)))
}

pub(super) fn split_cell(cell: &str) -> Option<(CellFormat, Vec<&str>)> {
    let cell = cell.trim();
    if cell.len() > MAX_CELL_LENGTH || is_number(cell) {
        return None;
    }
    let (first, bracketed) = match cell
        .strip_suffix([')', ']'])
        .and_then(|rest| rest.split_once(['(', '[']))
    {
        Some((first, inside)) => (first.trim(), Some(inside.trim())),
        None => (cell, None),
    };
    let split_at = |separator: &str| {
        first
            .split_once(separator)
            .map(|(left, right)| vec![left.trim(), right.trim()])
    };
    let (form, parts) = match bracketed {
        Some(inside) if first.is_empty() => (CellFormat::Limits, split_limits(inside)?.into()),
        // A percentage after a fraction is redundant.
        _ if first.contains('/') && !first.contains('±') && !first.contains("+/-") => {
            (CellFormat::Fraction, split_at("/")?)
        }
        Some(inside) if is_number(inside) => (CellFormat::Pair, vec![first, inside]),
        Some(inside) => (
            CellFormat::EstimateWithLimits,
            [&[first][..], &split_limits(inside)?].concat(),
        ),
        None => match split_at("±").or_else(|| split_at("+/-")) {
            Some(pair) => (CellFormat::Pair, pair),
            None => (CellFormat::Limits, split_limits(first)?.into()),
        },
    };
    parts
        .iter()
        .all(|part| is_number(part))
        .then_some((form, parts))
}

/// Creates a heading for each of `parts`. Returns `None` if `text` does not announce the form,
/// since a cell such as "2003-2005" may be a label.
fn create_headings(form: CellFormat, parts: &[&str], text: &str) -> Option<Vec<String>> {
    let heading = Heading::new(text);
    let level = heading
        .parse_level()
        .map_or(String::new(), |level| format!(" ({level}%)"));
    let limits = ["Lower", "Upper"]
        .map(|end| format!("{end} limit{level}"))
        .to_vec();
    let first = text
        .split(['(', '[', '±'])
        .next()
        .unwrap_or_default()
        .trim();
    let arm = heading.arm.map_or("", Arm::label);
    let add_arm = |name: &str| format!("{arm} {name}").trim().to_string();
    match form {
        CellFormat::Limits => heading
            .has_token("ci cri interval limits")
            .then_some(limits),
        CellFormat::EstimateWithLimits if heading.has_token("iqr range") => None,
        CellFormat::EstimateWithLimits => Some([vec![text.into()], limits].concat()),
        CellFormat::Pair => Some(
            match ["SD", "SE", "SEM"]
                .into_iter()
                .find(|name| heading.has_token(&name.to_lowercase()))
            {
                Some(name) if heading.has_token("mean") && !arm.is_empty() => {
                    vec![add_arm("mean"), add_arm(name)]
                }
                Some(name) => vec![first.into(), add_arm(name)],
                None if !parts[0].ends_with('%')
                    && (parts[1].ends_with('%') || heading.has_percent_unit()) =>
                {
                    // In "n (%)", n counts responders and not patients.
                    let is_bare = Heading::new(first).stem == "n";
                    vec![
                        if is_bare {
                            add_arm("responders")
                        } else {
                            first.into()
                        },
                        "Percentage".into(),
                    ]
                }
                None => vec![first.into(), format!("Second number in {first}")],
            },
        ),
        CellFormat::Fraction => {
            (!arm.is_empty() || heading.has_token("n r events responders total")).then(|| {
                // The numerator keeps any word that qualifies it, such as "non".
                let qualifier = if heading.has_token("non no not without") {
                    "non-"
                } else {
                    ""
                };
                vec![add_arm(&format!("{qualifier}events")), add_arm("total")]
            })
        }
    }
}

pub(super) fn split_compound_columns(names: &mut Vec<String>, records: &mut [Record]) {
    for index in (0..names.len()).rev() {
        let cells = || records.iter().map(|record| record.text(Column(index)));
        if cells().any(is_number) {
            continue;
        }
        let Some((form, headings)) = cells()
            .find_map(split_cell)
            .and_then(|(form, parts)| Some((form, create_headings(form, &parts, &names[index])?)))
        else {
            continue;
        };
        for record in records.iter_mut() {
            record.cells.resize(names.len(), String::new());
            // A cell of another form is copied whole, so that parsing it reports an error.
            let cell = record.cells[index].clone();
            let parts = split_cell(&cell)
                .filter(|parts| parts.0 == form)
                .map_or(vec![&cell[..]; headings.len()], |parts| parts.1);
            record
                .cells
                .splice(index..=index, parts.into_iter().map(String::from));
        }
        names.splice(index..=index, headings);
    }
}
