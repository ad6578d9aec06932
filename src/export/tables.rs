//! CSV export of an analysis. An exported table can be reimported as the same analysis.

use std::collections::HashSet;

use super::compute_nested_output;
use crate::import::Sheet;
use crate::import::saved::{RESULT_HEADING, RESULTS_LIST_HEADER, SETTINGS_HEADING, write_csv};
use crate::panel::page::Page;
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::param::Kind;
use crate::scenario::{Cell, InputError, Param, Part, Scenario, decode, encode};
use crate::screens::Screen;
use crate::screens::table_import::read_saved_rows;
use crate::text::truncate_text;

/// Saved settings identify the selected row by name, and by its first numeric value in case the
/// name is duplicated.
const SELECTED_NAME: &str = "selected_name";
const SELECTED_VALUE: &str = "selected_value";

pub fn write_csv_export(context: &Context, screen: &Screen) -> crate::Result<String> {
    let scenario = context.scenario;
    let compute_panel_output =
        |panel: &str| compute_nested_output(context, screen, scenario, panel);
    let output = compute_panel_output(screen.panel(scenario).key)?;
    let forest = screen
        .row_results
        .filter(|_| screen.panel(scenario).key != "estimates")
        .map(|_| compute_panel_output("estimates"))
        .transpose()?;
    Ok(write_csv(&if screen.import.is_some() {
        create_table_rows(screen, scenario, &output, forest.as_ref())
    } else {
        create_result_rows(scenario, &output)
    }))
}

/// Lists every numeric readout of `output`, as (name, label, value).
fn list_results(output: &PanelOutput) -> Vec<[String; 3]> {
    let mut labels = vec![""; output.readouts.len()];
    for (label, readouts) in output.tables.iter().flat_map(|table| &table.rows) {
        labels[readouts.clone()].fill(label);
    }
    let numbers = output
        .readouts
        .iter()
        .zip(labels)
        .filter(|((_, quantity), _)| !matches!(quantity, Quantity::Text(_)));
    numbers
        .map(|((name, quantity), label)| [name.clone(), label.into(), quantity.format_exact()])
        .collect()
}

/// Creates one row for each input in use and for each result.
fn create_result_rows(scenario: &Scenario, output: &PanelOutput) -> Vec<Vec<String>> {
    let mut rows = vec![RESULTS_LIST_HEADER.map(String::from).to_vec()];
    for param in scenario
        .params()
        .filter(|param| param.kind != Kind::State && (param.is_in_use)(scenario))
    {
        for (row, cell) in scenario.cells(param.key).iter().enumerate() {
            let name = if param.column.is_some() {
                format!("{}.{}", param.key, row + 1)
            } else {
                param.key.into()
            };
            rows.push(vec![
                "input".into(),
                name,
                param.label.into(),
                cell.text().to_string(),
            ]);
        }
    }
    rows.extend(
        list_results(output)
            .into_iter()
            .map(|result| [&["result".into()], &result[..]].concat()),
    );
    rows
}

/// Creates the data rows with their per-row results, followed by the overall results. The last
/// column's heading encodes the settings.
fn create_table_rows(
    screen: &Screen,
    source_scenario: &Scenario,
    output: &PanelOutput,
    forest: Option<&PanelOutput>,
) -> Vec<Vec<String>> {
    let mut scenario = source_scenario.clone();
    scenario.adopt_simulated_rows();
    let (main_row_count, first_rows) = (scenario.row_count(), scenario.list_first_rows());
    // The secondary table's rows follow the main table's, so that sorting or deleting rows cannot
    // mix the two.
    let total_row_count = main_row_count + scenario.count_rows(Part::Secondary);
    let create_column = |param: &Param| {
        let mut texts = vec![
            String::new();
            if param.part == Part::Main {
                0
            } else {
                main_row_count
            }
        ];
        texts.extend(
            scenario
                .cells(param.key)
                .iter()
                .map(|cell| cell.text().to_string()),
        );
        texts.resize(total_row_count, String::new());
        (param.key.into(), texts)
    };
    let filled = scenario
        .list_nonempty_columns(Part::Main)
        .chain(scenario.list_nonempty_columns(Part::Secondary));
    let mut columns: Vec<(String, Vec<String>)> = filled.map(create_column).collect();
    let forest = forest.map(list_results);
    let (mut seen, mut overall_results) = (HashSet::new(), Vec::new());
    for [name, _, value] in list_results(output)
        .into_iter()
        .chain(forest.into_iter().flatten())
        .filter(|result| seen.insert(result[0].clone()))
    {
        let mut parts = name.splitn(3, '.');
        let (family, row, measure) = (
            parts.next(),
            parts.next().and_then(|row| row.parse::<usize>().ok()),
            parts.next(),
        );
        let heading = match (family, measure) {
            (family, Some(measure)) if family == screen.row_results => {
                format!("posterior_{}", measure.replace('.', "_"))
            }
            (Some(family @ ("without" | "check")), Some(measure)) => format!("{family}_{measure}"),
            _ => String::new(),
        };
        let Some(&row) = row
            .and_then(|row| first_rows.get(row.checked_sub(1)?))
            .filter(|_| !heading.is_empty())
        else {
            overall_results.push([name, value]);
            continue;
        };
        let index = columns
            .iter()
            .position(|column| column.0 == heading)
            .unwrap_or_else(|| {
                columns.push((heading, vec![String::new(); total_row_count]));
                columns.len() - 1
            });
        columns[index].1[row] = value;
    }
    let trailing_headings = [
        RESULT_HEADING.into(),
        [RESULT_HEADING, "_value"].concat(),
        format!("{SETTINGS_HEADING}?{}", encode_settings(&scenario)),
    ];
    let header = columns
        .iter()
        .map(|column| column.0.clone())
        .chain(trailing_headings)
        .collect();
    let data_rows = (0..total_row_count).map(|row| {
        columns
            .iter()
            .map(|column| column.1[row].clone())
            .chain(vec![String::new(); 3])
            .collect()
    });
    let result_rows = overall_results.into_iter().map(|result| {
        [
            &vec![String::new(); columns.len()],
            &result[..],
            &[String::new()],
        ]
        .concat()
    });
    [header]
        .into_iter()
        .chain(data_rows)
        .chain(result_rows)
        .collect()
}

/// Returns the first numeric column if it has `choice_count` cells, one per selector option, or
/// else an empty slice.
fn get_tie_breaker_column(scenario: &Scenario, choice_count: usize) -> &[Cell] {
    let numeric_param = scenario
        .list_nonempty_columns(Part::Main)
        .find(|param| param.domain().is_some());
    numeric_param
        .map(|param| scenario.cells(param.key))
        .filter(|cells| cells.len() == choice_count)
        .unwrap_or_default()
}

fn encode_settings(scenario: &Scenario) -> String {
    let is_saved = |param: &Param| {
        let is_setting =
            param.kind != Kind::State || [Page::auto.name, Page::own.name].contains(&param.key);
        param.column.is_none()
            && param.names.is_none()
            && is_setting
            && param.key != Page::view.name
    };
    let query = scenario.encode_selected(&is_saved);
    let Some((selector, names)) = scenario.selector() else {
        return query;
    };
    let index = scenario.cells(selector.key)[0].number() as usize - 1;
    let value = get_tie_breaker_column(scenario, names.len())
        .get(index)
        .map(|cell| (SELECTED_VALUE, cell.text()));
    let pairs: Vec<_> = [(SELECTED_NAME, names[index].clone())]
        .into_iter()
        .chain(value)
        .collect();
    format!("{query}&{}", encode(&pairs))
}

/// Restores the rows and the settings of an exported table, and returns a notice.
pub fn restore_saved_table(
    screen: &Screen,
    sheet: &Sheet,
    scenario: &mut Scenario,
) -> Result<String, InputError> {
    let pairs = decode(sheet.settings.as_deref().unwrap_or_default());
    // The choices come first, because they decide which columns are required.
    for (key, text) in &pairs {
        if let Some(param) = scenario
            .find_param(key)
            .filter(|param| matches!(param.kind, Kind::Choice(_)))
        {
            scenario.set(key, vec![param.parse(text)?]);
        }
    }
    read_saved_rows(sheet, scenario)?;
    let notice = restore_settings(scenario, &pairs)?;
    crate::migrations::migrate_scenario(screen, scenario, &pairs);
    Ok(["Its saved settings came with it. ", &notice].concat())
}

/// Applies saved settings, and returns a notice if the selected row has since been deleted.
fn restore_settings(
    scenario: &mut Scenario,
    pairs: &[(String, String)],
) -> Result<String, InputError> {
    let get_setting = |key: &str| {
        pairs
            .iter()
            .find(|pair| pair.0 == key)
            .map(|pair| pair.1.as_str())
    };
    let others = pairs
        .iter()
        .filter(|pair| ![SELECTED_NAME, SELECTED_VALUE].contains(&pair.0.as_str()));
    let others: Vec<_> = others
        .map(|(key, value)| (key.as_str(), value.as_str().into()))
        .collect();
    scenario
        .apply_query(&encode(&others))
        .into_iter()
        .next()
        .map_or(Ok(()), Err)?;
    let (Some(name), Some((selector, names))) = (get_setting(SELECTED_NAME), scenario.selector())
    else {
        return Ok(String::new());
    };
    let values = get_tie_breaker_column(scenario, names.len());
    let has_value = |index: &usize| {
        values
            .get(*index)
            .is_some_and(|cell| Some(&*cell.text()) == get_setting(SELECTED_VALUE))
    };
    let Some(index) = (0..names.len())
        .rev()
        .filter(|&index| &*names[index] == name)
        .max_by_key(has_value)
    else {
        return Ok(format!(
            "“{}” is no longer in it, so the {} is “{}”.",
            truncate_text(name),
            selector.get_inline_label(),
            truncate_text(&names[0])
        ));
    };
    scenario.set(selector.key, vec![Cell::Number(index as f64 + 1.0)]);
    Ok(String::new())
}
