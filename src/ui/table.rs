//! The editable table.

use leptos::prelude::*;

use super::components::*;
use super::controls::ValueField;
use super::{browser, downloads, store};
use crate::scenario::param::MissingColumnPolicy;
use crate::scenario::{Param, Part};
use crate::screens::Screen;
use crate::state::{AppState, Control};
use crate::text::capitalise;

const ROWS_PER_PAGE: usize = 12;
const ADD_BUTTON_SELECTOR: &str = ".data .add";

/// After the table is rebuilt, focuses the element that matches `selector`, or else the add button.
fn restore_focus(selector: String) {
    browser::request_animation_frame(move || {
        _ = browser::focus(&selector).or_else(|| browser::focus(ADD_BUTTON_SELECTOR))
    });
}

/// A screen's row editor: a table, or buttons that add and remove sliders.
#[component]
pub fn RowEditor() -> AnyView {
    let render = |screen_key: String| {
        let screen = Screen::find_by_key(&screen_key).ok();
        collect_views(screen.and_then(|screen| Some((screen.import.is_some(), screen.schema.rows.as_ref()?))).map(|(has_table, rows)| {
            if !has_table {
                let has_one_row = store::select(|state| state.scenario.row_count() == 1);
                let remove_last = || store::update(&|state| state.remove_row(state.scenario.row_count() - 1));
                return view! {
                    <Block class="buttons">
                        <Button text=["Add a ", rows.noun].concat() on_click=|| store::update(&AppState::add_row) />
                        <Button text="Remove the last" disabled=has_one_row on_click=remove_last />
                    </Block>
                };
            }
            let tabs = collect_views(rows.beside.map(|secondary_rows| {
                view! { <Block class="buttons"><PartTab part=Part::Main noun=rows.noun /><PartTab part=Part::Secondary noun=secondary_rows.noun /></Block> }
            }));
            view! { <Disclosure class="data" title="Edit the table">{tabs}<DataTable /></Disclosure> }
        }))
    };
    view! { <MemoView value=store::select(|state| state.screen.key.to_string()) render /> }
        .into_any()
}

#[component]
fn PartTab(part: Part, noun: &'static str) -> AnyView {
    let on_click = move || store::update_without_url(&|state| state.table.show_part(part));
    view! { <Button text=capitalise(noun) + "s" pressed=store::select(move |state| state.table.part == part) on_click /> }.into_any()
}

/// What the table's elements depend on.
#[derive(Clone, PartialEq)]
struct TableLayout {
    part: Part,
    noun: &'static str,
    /// It includes a new row that is being entered.
    row_count: usize,
    /// The controls of the first row.
    columns: Vec<Control>,
    page_index: usize,
}

#[component]
fn DataTable() -> AnyView {
    let page = RwSignal::new(0_usize);
    let layout = store::select(
        move |AppState {
                  scenario, table, ..
              }| {
            let row_count = scenario.count_rows(table.part) + usize::from(table.new_row.is_some());
            TableLayout {
                part: table.part,
                noun: scenario.rows(table.part).map_or("", |rows| rows.noun),
                row_count,
                columns: scenario
                    .editable_columns(table.part)
                    .map(|param| Control { param, row: 0 })
                    .collect(),
                page_index: page.get().min(row_count.saturating_sub(1) / ROWS_PER_PAGE),
            }
        },
    );
    let render = move |layout: TableLayout| {
        let TableLayout {
            part,
            noun,
            row_count,
            ref columns,
            page_index,
        } = layout;
        if row_count == 0 {
            let text = if part == Part::Main {
                "Edit the simulated data".into()
            } else {
                format!("List each {noun}")
            };
            return view! { <Block class="buttons"><Button text on_click=|| store::update(&AppState::add_row) /></Block> }.into_any();
        }
        let rows = page_index * ROWS_PER_PAGE..row_count.min((page_index + 1) * ROWS_PER_PAGE);
        let headings = collect_views(
            columns
                .iter()
                .map(|column| view! { <Paragraph text=column.param.label /> }),
        );
        let cells = collect_views(
            rows.clone()
                .map(|row| view! { <TableRow row columns=columns.clone() /> }),
        );
        let page_count = row_count.div_ceil(ROWS_PER_PAGE);
        let pager = collect_views((page_count > 1).then(|| {
            view! {
                <Block class="buttons">
                    <Button class="symbol" text="‹" label="Earlier rows" on_click=move || page.set((page_index + page_count - 1) % page_count) />
                    <Paragraph class="note" text=format!("Rows {} to {} of {row_count}", rows.start + 1, rows.end) />
                    <Button class="symbol" text="›" label="Later rows" on_click=move || page.set((page_index + 1) % page_count) />
                </Block>
            }
        }));
        view! {
            <Block class="grid"><Block class="row head">{headings}</Block>{cells}</Block>
            <Block role="status"><LiveParagraph class="note" text=store::select(AppState::describe_incomplete_row) /></Block>
            {pager}
            <TableButtons layout page />
        }
        .into_any()
    };
    view! { <MemoView value=layout render /> }.into_any()
}

#[component]
fn TableRow(row: usize, columns: Vec<Control>) -> AnyView {
    let render_cell = |Control { param, .. }| view! { <ValueField control={Control { param, row }} id_prefix="cell" label=format!("{}, row {}", param.label, row + 1) /> };
    let cells = collect_views(columns.into_iter().map(render_cell));
    let remove = move || {
        store::update(&|state| state.remove_row(row));
        restore_focus(format!("[aria-label='Remove row {}']", row + 1));
    };
    view! { <Block class="row">{cells}<Button class="symbol remove" text="×" label=format!("Remove row {}", row + 1) on_click=remove /></Block> }.into_any()
}

#[component]
fn TableButtons(layout: TableLayout, page: RwSignal<usize>) -> AnyView {
    let TableLayout {
        part,
        noun,
        columns,
        ..
    } = layout;
    let first_key = columns[0].param.key;
    let add_row = move || {
        store::update(&AppState::add_row);
        let row = store::read_untracked(|state| state.scenario.count_rows(part));
        page.set(row / ROWS_PER_PAGE);
        restore_focus(format!("#cell-{first_key}-{row}"));
    };
    let mut buttons = vec![
        view! { <Button class="add" text=["Add a ", noun].concat() on_click=add_row /> },
        view! { <Button text="Save as CSV" on_click=downloads::save_csv /> },
    ];
    let is_optional = |param: &&Param| {
        matches!(
            param.column,
            Some(
                MissingColumnPolicy::Absent
                    | MissingColumnPolicy::Optional(_)
                    | MissingColumnPolicy::OptionalMeasurement(_)
            )
        )
    };
    store::read_untracked(|state| {
        for param in state.scenario.columns(part).filter(is_optional) {
            let verb = if columns.iter().any(|column| column.param.key == param.key) {
                "Remove"
            } else {
                "Add"
            };
            buttons.push(view! { <Button text=format!("{verb} “{}”", param.label) on_click=|| store::update(&|state| state.toggle_column(param)) /> });
        }
        if state.scenario.can_simulate() {
            buttons.push(view! { <Button text="Simulate instead" on_click=|| store::update(&AppState::simulate_rows) /> });
        }
    });
    view! { <Block class="buttons">{collect_views(buttons)}</Block> }.into_any()
}
