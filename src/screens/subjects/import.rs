//! Writes an imported table of subjects into a scenario, and derives priors in its units.

use super::{Settings, Study};
use crate::import::TableReader;
use crate::import::subjects::*;
use crate::panel::page::{AXIS, Page};
use crate::scenario::{InputError, Scenario};
use crate::screens::mark_as_derived;
use crate::screens::scaling::{DataPrior, DataScale};
use crate::screens::table_import::{ColumnBuilder, TableImport};
use crate::text::format_significant;

pub const IMPORT: TableImport = TableImport {
    format: &FORMAT,
    table_specific_keys: &[
        AXIS.name,
        Settings::quantity.name,
        Settings::unit.name,
        Settings::x_name.name,
    ],
    read: write_subjects,
};

fn write_subjects<'a>(
    reader: &'a TableReader<'a>,
    _: &Scenario,
    scenario: &mut Scenario,
) -> Result<(), InputError> {
    let SubjectData {
        subjects,
        reference,
        quantity,
        measurement_sds,
        covariates,
        covariate_name,
    } = read_subjects(reader)?;
    if let Some([name, unit]) = quantity {
        scenario.set_value(AXIS, format!("Log ratio η of {name}"));
        scenario.set_value(Settings::quantity, name);
        scenario.set_value(Settings::unit, unit);
    }
    if let Some(name) = covariate_name {
        scenario.set_value(Settings::x_name, crate::text::truncate_text(&name));
    }
    let mut log_shift = 0.0;
    if let Some(geometric_mean) = reference {
        if !scenario.get(Page::own).contains(Settings::theta_ref.name) {
            scenario.set_value(Settings::theta_ref, geometric_mean);
        }
        let reference = scenario.get(Settings::theta_ref);
        log_shift = (geometric_mean / reference).ln();
        reader.review.add_note(format!(
            "The values are fitted as logs of their ratios to {}.",
            [
                &format_significant(reference, 4),
                " ",
                &*scenario.get(Settings::unit)
            ]
            .concat()
            .trim()
        ));
    }
    let has_own_sds = measurement_sds.iter().any(|&sd| sd != measurement_sds[0]);
    if let Some(&sd) = measurement_sds.first() {
        scenario.set_value(Settings::s, sd);
        mark_as_derived(scenario, [Settings::s.name]);
    } else {
        reader.review.add_note(format!(
            "The table gives no measurement SD, so s is {} on the log scale: set it to yours.",
            format_significant(scenario.get(Settings::s), 4)
        ));
    }
    let mut columns = ColumnBuilder::new(reader, scenario);
    columns.add_numbers(
        Settings::obs,
        &[&LOG_RATIO, &CLEARANCE, &LOG_CLEARANCE, &QUANTITY],
        &mut subjects
            .iter()
            .map(|(row, _, value)| (*row, value + log_shift)),
    );
    columns.add_texts(
        Settings::label.name,
        &[&LABEL],
        &mut subjects.iter().map(|(row, label, _)| (*row, label.clone())),
    );
    let rows = || subjects.iter().map(|subject| subject.0);
    columns.add_numbers(
        Settings::se,
        &[&MEASUREMENT_SD],
        &mut rows().zip(measurement_sds).filter(|_| has_own_sds),
    );
    columns.add_numbers(Settings::x, &[&COVARIATE], &mut rows().zip(covariates));
    columns.finish()
}

fn compute_data_scale(scenario: &Scenario) -> DataScale {
    let study = Study::from_scenario(scenario);
    DataScale::from_estimates(&study.obs, &study.standard_errors)
}

pub const MU_PRIOR: DataPrior = DataPrior {
    keys: &[Settings::m0.name, Settings::s0.name],
    set: |scenario| {
        let data_scale = compute_data_scale(scenario);
        scenario.set_value(Settings::m0, data_scale.centre);
        scenario.set_value(Settings::s0, data_scale.get_vague_sd());
    },
};

pub const SLOPE_PRIOR: DataPrior = DataPrior {
    keys: &[Settings::slope_sd.name],
    set: |scenario| {
        let covariate_sd = crate::math::sample_sd(&Study::from_scenario(scenario).x)
            .filter(|&sd| sd > 0.0)
            .unwrap_or(1.0);
        scenario.set_value(
            Settings::slope_sd,
            compute_data_scale(scenario).get_vague_sd() / covariate_sd,
        );
    },
};

pub const PRIORS: &[DataPrior] = &[
    MU_PRIOR,
    SLOPE_PRIOR,
    DataPrior {
        keys: &[Settings::plausible_lo.name, Settings::plausible_hi.name],
        set: |scenario| {
            let reference = scenario.get(Settings::theta_ref).clamp(1e-5, 1e5);
            scenario.set_value(Settings::plausible_lo, reference / 5.0);
            scenario.set_value(Settings::plausible_hi, reference * 5.0);
        },
    },
    DataPrior {
        keys: &[Settings::omega_scale.name],
        set: |scenario| {
            if let Some(scale) = scenario
                .get(Settings::omega_prior)
                .derive_scale(compute_data_scale(scenario).spread)
            {
                scenario.set_value(Settings::omega_scale, scale);
            }
        },
    },
];
