//! Writes an imported dosing file into a scenario.

use super::settings::{Route, Settings};
use crate::import::TableReader;
use crate::import::dosing::roles::*;
use crate::import::dosing::{FORMAT, read_dosing_data};
use crate::model::kinetics::{Dose, DoseContext, Sample};
use crate::panel::page::{AXIS, Page};
use crate::scenario::{InputError, Scenario};
use crate::screens::table_import::{ColumnBuilder, TableImport};

pub const IMPORT: TableImport = TableImport {
    format: &FORMAT,
    table_specific_keys: &[
        Settings::route.name,
        Settings::plug_in.name,
        Settings::dose.name,
        AXIS.name,
    ],
    read: write_dosing_data,
};

fn write_dosing_data<'a>(
    reader: &'a TableReader<'a>,
    previous: &Scenario,
    scenario: &mut Scenario,
) -> Result<(), InputError> {
    let data = read_dosing_data(reader)?;
    scenario.set_value(
        Settings::route,
        if data.is_oral {
            Route::Oral
        } else {
            Route::Intravenous
        },
    );
    if let Some(weight) = data
        .compute_median_weight()
        .filter(|_| !scenario.get(Page::own).contains(Settings::weight_ref.name))
    {
        scenario.set_value(Settings::weight_ref, weight);
    }
    // A value that the user typed stays what it was: known, or the median of a prior.
    for (value_key, sd_key, _) in super::priors::CONSTANTS {
        if scenario.get(Page::own).contains(value_key.name) {
            scenario.copy(previous, &[sd_key.name]);
        }
    }

    let mut columns = ColumnBuilder::new(reader, scenario);
    columns.add_texts(
        Settings::id.name,
        &[&SUBJECT],
        &mut data
            .samples
            .iter()
            .map(|sample| (sample.row, sample.subject.to_string())),
    );
    columns.add_texts(
        Settings::given_id.name,
        &[&SUBJECT],
        &mut data
            .doses
            .iter()
            .map(|dose| (dose.row, dose.subject.to_string())),
    );
    columns.add_numbers(
        Settings::weight,
        &[&WEIGHT],
        &mut data
            .samples
            .iter()
            .filter_map(|sample| Some((sample.row, *data.weights.get(&sample.subject)?))),
    );
    let list_samples = |get_value: fn(Sample) -> f64| {
        data.samples
            .iter()
            .map(move |sample| (sample.row, get_value(sample.value)))
    };
    let list_doses = |get_value: fn(Dose) -> f64| {
        data.doses
            .iter()
            .map(move |dose| (dose.row, get_value(dose.value)))
    };
    columns.add_numbers(
        Settings::time,
        &[&TIME],
        &mut list_samples(|sample| sample.time),
    );
    columns.add_numbers(
        Settings::conc,
        &[&CONCENTRATION],
        &mut list_samples(|sample| sample.concentration),
    );
    columns.add_numbers(
        Settings::given_time,
        &[&TIME],
        &mut list_doses(|dose| dose.time),
    );
    columns.add_numbers(
        Settings::given_amount,
        &[&DOSE],
        &mut list_doses(|dose| dose.amount),
    );
    let optional_columns: [(_, &[_], &mut dyn Iterator<Item = _>); 5] = [
        (
            Settings::before,
            &[&TIME],
            &mut list_samples(|sample| sample.is_trough.into()),
        ),
        (
            Settings::below,
            &[&TIME],
            &mut list_samples(|sample| sample.is_below.into()),
        ),
        (
            Settings::given_duration,
            &[&INFUSION_RATE, &INFUSION_DURATION],
            &mut list_doses(|dose| dose.duration),
        ),
        (
            Settings::given_every,
            &[&DOSING_INTERVAL],
            &mut list_doses(|dose| {
                if let DoseContext::SteadyState(interval) = dose.past {
                    interval
                } else {
                    0.0
                }
            }),
        ),
        (
            Settings::given_washout,
            &[&TIME],
            &mut list_doses(|dose| (dose.past == DoseContext::Washout).into()),
        ),
    ];
    for (key, source_roles, values) in optional_columns {
        columns.add_numbers(key, source_roles, values);
        columns.discard_if_zero();
    }
    columns.finish()
}
