//! Writes an imported exposure–response table into a scenario.

use super::settings::{Covariate, Direction, Input, Settings};
use crate::import::TableReader;
use crate::import::exposure_response::*;
use crate::panel::page::AXIS;
use crate::scenario::{InputError, Scenario};
use crate::screens::table_import::{ColumnBuilder, TableImport};
use crate::text::truncate_text;

pub const IMPORT: TableImport = TableImport {
    format: &FORMAT,
    table_specific_keys: &[
        Settings::input.name,
        Settings::direction.name,
        Settings::covariate.name,
        Settings::exposure_name.name,
        Settings::x_name.name,
        Settings::target_response.name,
        AXIS.name,
    ],
    read: write_responses,
};

fn write_responses<'a>(
    reader: &'a TableReader<'a>,
    _: &Scenario,
    scenario: &mut Scenario,
) -> Result<(), InputError> {
    let data = read_exposure_response(reader)?;
    scenario.set_value(
        Settings::input,
        if data.uses_doses {
            Input::Dose
        } else {
            Input::Concentration
        },
    );
    scenario.set_value(
        Settings::direction,
        if data.is_falling {
            Direction::Down
        } else {
            Direction::Up
        },
    );
    scenario.set_value(AXIS, truncate_text(&data.response_name));
    scenario.set_value(Settings::exposure_name, truncate_text(&data.exposure_name));
    if let Some(name) = &data.covariate_name {
        scenario.set_value(Settings::covariate, Covariate::Ec50);
        scenario.set_value(Settings::x_name, truncate_text(name));
    }
    let (responses, samples, mut columns) = (
        &data.responses,
        &data.samples,
        ColumnBuilder::new(reader, scenario),
    );
    columns.add_texts(
        Settings::id.name,
        &[&SUBJECT],
        &mut responses.iter().map(|row| (row.row, row.subject.clone())),
    );
    columns.add_numbers(
        Settings::exposure,
        &[&CONCENTRATION, &DOSE, &DEPENDENT_VARIABLE],
        &mut responses.iter().map(|row| (row.row, row.exposure)),
    );
    columns.add_numbers(
        Settings::response,
        &[&RESPONSE, &DEPENDENT_VARIABLE],
        &mut responses.iter().map(|row| (row.row, row.value)),
    );
    columns.add_numbers(
        Settings::x,
        &[&COVARIATE],
        &mut responses.iter().filter_map(|row| Some((row.row, row.x?))),
    );
    columns.add_texts(
        Settings::sample_id.name,
        &[&SUBJECT],
        &mut samples.iter().map(|row| (row.row, row.subject.clone())),
    );
    columns.add_numbers(
        Settings::sample_dose,
        &[&DOSE],
        &mut samples.iter().map(|row| (row.row, row.exposure)),
    );
    columns.add_numbers(
        Settings::sample_conc,
        &[&CONCENTRATION],
        &mut samples.iter().map(|row| (row.row, row.value)),
    );
    columns.finish()
}
