//! Assertions about how a pasted table is read.

use borrowing_lab_page::state::AppState;

use crate::support::*;

pub type ExpectedColumns<'a> = &'a [(&'a str, &'a [f64])];

/// In `table`, a bar separates the rows.
pub fn offer_table(screen: &str, table: &str) -> AppState {
    let mut state = open_link(&format!("#/{screen}"));
    state.import(&table.replace('|', "\n"));
    state
}

#[track_caller]
pub fn assert_columns(state: &AppState, expected: ExpectedColumns, table: &str) {
    assert_eq!(state.messages.alert, "", "{table}");
    for (key, expected) in expected {
        let actual: Vec<f64> = get_value(&state.scenario, key);
        let is_close = actual.len() == expected.len()
            && actual
                .iter()
                .zip(*expected)
                .all(|(a, b)| (a - b).abs() <= 1e-3 * b.abs());
        assert!(is_close, "{table}\n{key} is {actual:?}, not {expected:?}");
    }
}

#[track_caller]
pub fn assert_read_at_once(screen: &str, table: &str, expected: ExpectedColumns) {
    assert_columns(&offer_table(screen, table), expected, table);
}

/// Checks that `table` raises a question with `label` and changes nothing, and that confirming the guess gives `expected`.
#[track_caller]
pub fn assert_confirmed(
    screen: &str,
    table: &str,
    label: &str,
    expected: ExpectedColumns,
) -> AppState {
    let mut state = offer_table(screen, table);
    assert!(
        state.importer.is_dialog_open && state.messages.alert.contains(label),
        "{table}\n{}{}",
        state.messages.alert,
        state.messages.notice
    );
    assert_eq!(state.link(), open_link(&format!("#/{screen}")).link());
    state.confirm_import();
    assert_columns(&state, expected, table);
    state
}
