//! Reads a text or a workbook under the user's corrections. It changes no state, so a worker can run it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::edits::resolve_dependent_conflicts;
use super::{AppState, ScenarioSnapshot};
use crate::export::tables::restore_saved_table;
use crate::import::{Column, FORMATS, Question, Review, Sheet, Table, TableReader, Worksheet};
use crate::panel::page::Page;
use crate::scenario::{InputError, Scenario};
use crate::screens::table_import::{TableImport, describe_discarded_settings, find_saved_column};
use crate::screens::{SCREENS, Screen};
use crate::text::{join_list, truncate_text};

const PREVIEW_ROW_COUNT: usize = 4;
const MAX_PREVIEW_COLUMNS: usize = 60;

/// The condition under which a valid import replaces the current analysis.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Acceptance {
    #[default]
    IfCertain,
    Confirmed,
    Never,
}

/// What the user submitted, with their corrections to its interpretation.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ImportRequest {
    /// The worksheets of a workbook, or one unnamed worksheet for a text.
    pub worksheets: Vec<Worksheet>,
    pub worksheet_index: usize,
    /// The key of the target screen, unless the headings are to decide it.
    pub screen_key: Option<String>,
    /// Each column index with the label of the role that the user chose, in order.
    pub role_overrides: Vec<(usize, String)>,
    pub answers: Vec<(String, String)>,
    pub acceptance: Acceptance,
}

impl ImportRequest {
    pub fn text(&self) -> &str {
        self.worksheets
            .get(self.worksheet_index)
            .map_or("", |worksheet| &worksheet.text)
    }

    pub fn count_bytes(&self) -> usize {
        self.worksheets
            .iter()
            .map(|worksheet| worksheet.text.len())
            .sum()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ColumnPreview {
    pub index: usize,
    pub description: String,
    /// The heading, and then the first cells.
    pub texts: Vec<String>,
}

/// How a request was interpreted, as the dialog shows it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Interpretation {
    pub screen_key: String,
    /// Empty for a historical prior, and for text that is not a table.
    pub columns: Vec<ColumnPreview>,
    /// The label of each column's role, or an empty string.
    pub roles: Vec<String>,
    pub row_count: usize,
    /// The index and the name of each worksheet that holds a table, if there are several.
    pub worksheet_names: Vec<(usize, String)>,
    pub questions: Vec<Question>,
    /// The first rows as interpreted values, if there is no error.
    pub preview: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ImportEvaluation {
    pub interpretation: Interpretation,
    pub worksheet_index: usize,
    pub assumptions: Vec<String>,
    /// The scenario with its notes, or the error message.
    pub result: Result<(ScenarioSnapshot, String), String>,
}

pub fn list_table_screens() -> impl Iterator<Item = (&'static Screen, &'static TableImport)> {
    SCREENS
        .into_iter()
        .filter_map(|screen| Some((screen, screen.import.as_ref()?)))
}

/// Selects the screen for `sheet`, preferring `open_screen` if the headings match its format.
fn select_screen(
    sheet: &Rc<Sheet>,
    open_screen: &'static Screen,
) -> Option<(&'static Screen, Table)> {
    let find_screen =
        |format| list_table_screens().find(|(_, import)| std::ptr::eq(import.format, format));
    let candidates = FORMATS
        .into_iter()
        .filter_map(|format| Some((find_screen(format)?.0, Table::new(sheet.clone(), format))));
    let score = |(screen, table): &(&'static Screen, Table)| {
        let is_open = screen.key == open_screen.key;
        let is_fallback = is_open
            || open_screen.import.is_none() && screen.key == crate::screens::cohorts::SCREEN.key;
        if sheet.settings.is_some() {
            (
                true,
                screen
                    .schema
                    .params
                    .iter()
                    .copied()
                    .flatten()
                    .filter_map(|param| find_saved_column(sheet, param))
                    .count(),
                is_open,
            )
        } else if table.is_recognized {
            (true, 0, is_open)
        } else {
            // Another screen needs two more recognized columns than the open one.
            (
                false,
                table.recognized_column_count + usize::from(is_fallback),
                is_fallback,
            )
        }
    };
    // Of equal scores, max_by_key returns the last.
    candidates.rev().max_by_key(score)
}

fn has_table(worksheet: &Worksheet) -> bool {
    match Sheet::parse(&worksheet.text) {
        Ok(sheet) => {
            !sheet.records.is_empty() && sheet.columns().any(|column| sheet.has_numbers(column))
        }
        Err(error) => matches!(error, InputError::Limit(_)),
    }
}

fn preview_columns(table: &Table) -> Vec<ColumnPreview> {
    let sheet = &table.sheet;
    let preview_column = |column: Column| {
        let cells = sheet
            .records
            .iter()
            .take(PREVIEW_ROW_COUNT)
            .map(|record| record.text(column));
        ColumnPreview {
            index: column.0,
            description: sheet.describe_column(column),
            texts: [&*sheet.heading(column).text]
                .into_iter()
                .chain(cells)
                .map(truncate_text)
                .collect(),
        }
    };
    let is_shown =
        |column: &Column| column.0 < MAX_PREVIEW_COLUMNS || table.roles[column.0].is_some();
    sheet
        .columns()
        .filter(is_shown)
        .map(preview_column)
        .collect()
}

fn read_table(
    screen: &'static Screen,
    table: &Table,
    previous: &Scenario,
    review: &Review,
) -> Result<Scenario, InputError> {
    let (Some(import), Some(rows)) = (&screen.import, &screen.schema.rows) else {
        return Err(InputError::Other("That screen takes no table.".into()));
    };
    let is_saved = table.sheet.settings.is_some();
    let mut scenario = screen.create_import_base(previous, &|param| {
        !is_saved && !import.table_specific_keys.contains(&param.key)
    });
    scenario.copy(previous, &[Page::panel.name, Page::pin.name]);
    if is_saved {
        review.add_note(restore_saved_table(screen, &table.sheet, &mut scenario)?);
    } else {
        (import.read)(&TableReader::new(table, review)?, previous, &mut scenario)?;
        review.add_note(screen.scale_priors(&mut scenario));
        review.add_note(describe_discarded_settings(previous, &scenario));
    }
    let count = scenario.row_count();
    review.prepend_note(format!(
        "Read {count} {}{}.",
        rows.noun,
        if count == 1 { "" } else { "s" }
    ));
    Ok(scenario)
}

impl AppState {
    pub fn evaluate_import(&self, request: &ImportRequest) -> ImportEvaluation {
        let (review, mut interpretation) =
            (Review::new(&request.answers), Interpretation::default());
        let is_only_worksheet = request.worksheets.len() == 1;
        let worksheets = request
            .worksheets
            .iter()
            .enumerate()
            .filter(|(_, worksheet)| is_only_worksheet || has_table(worksheet));
        let names: Vec<_> = worksheets
            .map(|(index, worksheet)| (index, truncate_text(&worksheet.name)))
            .collect();
        let worksheet_index = names
            .iter()
            .find(|entry| entry.0 >= request.worksheet_index)
            .map(|entry| entry.0);
        let result = worksheet_index
            .ok_or(InputError::Other(
                "No sheet of that workbook holds a table of numbers.".into(),
            ))
            .and_then(|index| {
                self.read_text(
                    &request.worksheets[index].text,
                    request,
                    &review,
                    &mut interpretation,
                )
            })
            .and_then(|(screen, mut scenario)| {
                review.add_note(resolve_dependent_conflicts(&mut scenario, "")?);
                interpretation.preview = review.preview();
                Ok((ScenarioSnapshot::new(screen, &scenario), review.notes()))
            });
        let mut assumptions = review.assumptions();
        if names.len() > 1 {
            let quoted_names: Vec<String> =
                names.iter().map(|(_, name)| format!("“{name}”")).collect();
            assumptions.insert(
                0,
                format!(
                    "The sheets {} each hold a table. Which sheet should be used?",
                    join_list(&quoted_names)
                ),
            );
            interpretation.worksheet_names = names;
        }
        interpretation.questions = review.questions();
        ImportEvaluation {
            interpretation,
            worksheet_index: worksheet_index.unwrap_or(0),
            assumptions,
            result: result.map_err(|error| error.to_string()),
        }
    }

    fn read_text(
        &self,
        text: &str,
        request: &ImportRequest,
        review: &Review,
        interpretation: &mut Interpretation,
    ) -> Result<(&'static Screen, Scenario), InputError> {
        let requested_screen = request
            .screen_key
            .as_deref()
            .map(Screen::find_by_key)
            .transpose()?;
        if let Some((screen, import_prior)) =
            requested_screen.and_then(|screen| Some((screen, screen.import_prior?)))
        {
            interpretation.screen_key = screen.key.into();
            let previous = self.get_scenario(screen);
            let scenario = import_prior(text, &previous, review)?;
            review.add_note(describe_discarded_settings(&previous, &scenario));
            return Ok((screen, scenario));
        }
        let sheet = Rc::new(Sheet::parse(text)?);
        let (screen, mut table) = requested_screen
            .and_then(|screen| {
                Some((
                    screen,
                    Table::new(sheet.clone(), screen.import.as_ref()?.format),
                ))
            })
            .or_else(|| select_screen(&sheet, self.screen))
            .ok_or(InputError::Other("That text holds no table.".into()))?;
        for (index, label) in request
            .role_overrides
            .iter()
            .filter(|entry| entry.0 < sheet.columns().count())
        {
            table.override_role(
                Column(*index),
                table.format.roles.iter().find(|role| role.label == label),
            );
        }
        *interpretation = Interpretation {
            screen_key: screen.key.into(),
            columns: preview_columns(&table),
            roles: table
                .roles
                .iter()
                .map(|role| role.map_or("", |role| role.label).into())
                .collect(),
            row_count: sheet.records.len(),
            ..Interpretation::default()
        };
        Ok((
            screen,
            read_table(screen, &table, &self.get_scenario(screen), review)?,
        ))
    }
}
