//! Links and tables that released versions wrote, with their recorded readouts. Each release
//! adds a file to `tests/fixtures/stored` (`cargo test record_this_release -- --ignored`), and none
//! is ever edited.

use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::AppState;
use serde_json::{Value, json};

use crate::support::*;

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stored");

#[test]
fn released_links_and_tables_reproduce_their_readouts() {
    let mut checked_count = 0;
    for file in std::fs::read_dir(FIXTURE_DIRECTORY).unwrap() {
        let path = file.unwrap().path();
        let is_release = |version: &str| path.file_stem().unwrap() == version;
        for line in std::fs::read_to_string(&path).unwrap().lines() {
            let entry: Value = serde_json::from_str(line).unwrap();
            let mut state = open_link(entry["link"].as_str().unwrap());
            entry["table"].as_str().inspect(|table| state.import(table));
            assert_eq!(state.messages.alert, "");
            let output = draw(&state).output;
            assert_eq!(
                output.lookup(&state.scenario, "failure"),
                None,
                "{}",
                entry["link"]
            );
            // Estimates that 0.2.0 treated as known are now uncertain, so only the data must match.
            if is_release("0.2.0")
                && state.screen.key == "clearance"
                && line.contains("auto=theta_ref")
            {
                let example = open_link("#/clearance?example=phenobarbital").scenario;
                assert!(
                    state
                        .scenario
                        .is_equal_on(&example, &|param| param.column.is_some())
                );
                assert_close(get_number(&state, "typical.per_kg"), 0.0047, 0.0002);
                assert!(
                    get_number(&state, "mu.sigma.lower") < get_number(&state, "mu.sigma.upper")
                );
                continue;
            }
            let is_sampled = state.screen.key == "pathway"
                || output.lookup(&state.scenario, "mu.sigma.median").is_some();
            for (name, expected) in entry["numbers"].as_object().unwrap() {
                let expected = expected.as_f64().unwrap();
                // The accuracies are those that docs/models.md states.
                let tolerance = match state.screen.key {
                    // An error of 0.04 in probability is a tenth of a posterior SD.
                    _ if is_sampled => 0.1 * (expected.abs() + 0.1),
                    "clearance" => 1e-3 * (expected.abs() + 0.1),
                    "cohorts" if !line.contains("est=") => 1e-4 * (expected.abs() + 1.0),
                    _ => 1e-6 * (expected.abs() + 0.1),
                };
                let actual = output
                    .lookup(&state.scenario, name)
                    .and_then(|actual| actual.number());
                let is_close = actual.is_some_and(|actual| (actual - expected).abs() <= tolerance);
                // The checks now compare each cohort with its leave-one-out predictive
                // distribution, as the changelog records.
                let has_new_meaning = is_release("0.1.0")
                    && state.screen.key == "cohorts"
                    && (name.starts_with("check.") || name == "outside");
                assert!(
                    is_close || has_new_meaning,
                    "{name} is {actual:?}, not {expected}: {}",
                    entry["link"]
                );
                checked_count += 1;
            }
        }
    }
    assert!(checked_count > 300);
}

fn collect_readouts(state: &AppState) -> Value {
    let output = draw(state).output;
    let table_readouts = output
        .tables
        .iter()
        .flat_map(|table| &table.rows)
        .flat_map(|row| &output.readouts[row.1.clone()]);
    table_readouts
        .filter_map(|(name, quantity)| {
            Some((
                name.clone(),
                quantity.number().filter(|value| value.is_finite())?,
            ))
        })
        .take(8)
        .collect()
}

#[test]
#[ignore = "writes a fixture"]
fn record_this_release() {
    let mut lines = String::new();
    for screen in SCREENS {
        for index in 0..screen.examples.len().max(screen.panels.len()) {
            let mut state = open_link(&format!("#/{}", screen.key));
            state.load_example(screen.examples[index % screen.examples.len()].key);
            state.show_panel(screen.panels[index % screen.panels.len()].key);
            if index == 1 {
                state.toggle_pin();
                state.toggle_hidden("prior");
            }
            lines += &format!(
                "{}\n",
                json!({ "link": state.link(), "numbers": collect_readouts(&state) })
            );
            if screen.import.is_some() {
                state.show_panel(screen.panels[0].key);
                let link = format!("#/{}?panel={}", screen.key, screen.panels[0].key);
                // Simulated rows come back as data, without their truth.
                let (table, mut reimported) = (export_csv(&state), open_link(&link));
                reimported.import(&table);
                lines += &format!(
                    "{}\n",
                    json!({ "link": link, "table": table, "numbers": collect_readouts(&reimported) })
                );
            }
        }
    }
    let path = format!("{FIXTURE_DIRECTORY}/{}.jsonl", env!("CARGO_PKG_VERSION"));
    std::io::Write::write_all(
        &mut std::fs::File::create_new(path).expect("a new version"),
        lines.as_bytes(),
    )
    .unwrap();
}
