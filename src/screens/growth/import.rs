//! Writes an imported table of clearances, weights and ages into a scenario.

use super::Settings;
use crate::import::growth::*;
use crate::panel::page::AXIS;
use crate::screens::table_import::{ColumnBuilder, TableImport};

pub const IMPORT: TableImport = TableImport {
    format: &FORMAT,
    table_specific_keys: &[AXIS.name],
    read: |reader, _, scenario| {
        let (cohorts, mut columns) = (
            read_growth_cohorts(reader)?,
            ColumnBuilder::new(reader, scenario),
        );
        let mut add = |key, source_roles: &[_], get_value: fn(&GrowthCohort) -> Option<f64>| {
            columns.add_numbers(
                key,
                source_roles,
                &mut cohorts
                    .iter()
                    .filter_map(|cohort| Some((cohort.row, get_value(cohort)?))),
            );
        };
        add(Settings::cl, &[&CLEARANCE], |cohort| Some(cohort.clearance));
        add(Settings::se, &[&STANDARD_ERROR, &CLEARANCE], |cohort| {
            Some(cohort.log_standard_error)
        });
        add(Settings::weight, &[&WEIGHT], |cohort| {
            Some(cohort.weight_kg)
        });
        add(Settings::age, &[&AGE, &POSTMENSTRUAL_AGE], |cohort| {
            Some(cohort.age_years)
        });
        add(
            Settings::gestation,
            &[&GESTATIONAL_AGE, &POSTMENSTRUAL_AGE],
            |cohort| cohort.gestation_weeks,
        );
        columns.add_texts(
            Settings::label.name,
            &[&LABEL],
            &mut cohorts
                .iter()
                .map(|cohort| (cohort.row, cohort.label.clone())),
        );
        columns.finish()
    },
};
