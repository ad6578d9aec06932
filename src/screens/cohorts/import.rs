//! Writes an imported table of cohorts into a scenario.

use super::{EstimandKind, OutcomeKind, Settings, priors};
use crate::import::TableReader;
use crate::import::cohorts::roles::*;
use crate::import::cohorts::{Cohort, CohortData, Estimand, FORMAT, Summary, read_cohorts};
use crate::panel::page::{AXIS, Page};
use crate::scenario::{InputError, Scenario};
use crate::screens::table_import::{ColumnBuilder, TableImport, discard_user_settings};
use crate::text::truncate_text;

pub const IMPORT: TableImport = TableImport {
    format: &FORMAT,
    table_specific_keys: &[
        Settings::outcome.name,
        Settings::estimand.name,
        Settings::threshold.name,
        Settings::sigma.name,
        Settings::x_name.name,
        Page::exp.name,
        AXIS.name,
    ],
    read: write_cohorts,
};

/// Computes the pooled SD of one patient's outcome, if every row has a sample size.
fn compute_patient_sd(cohorts: &[Cohort]) -> Option<f64> {
    let (mut sum_of_squares, mut patient_count) = (0.0, 0.0);
    for cohort in cohorts {
        let Summary::Estimate {
            standard_error,
            sample_size: Some(size),
            ..
        } = cohort.summary
        else {
            return None;
        };
        sum_of_squares += (size * standard_error).powi(2);
        patient_count += size;
    }
    Some((sum_of_squares / patient_count).sqrt())
}

fn write_cohorts<'a>(
    reader: &'a TableReader<'a>,
    previous: &Scenario,
    scenario: &mut Scenario,
) -> Result<(), InputError> {
    let CohortData {
        cohorts,
        axis_title,
        covariate_name,
        is_log_ratio,
        estimand,
    } = read_cohorts(reader)?;
    let outcome = match cohorts[0].summary {
        Summary::Estimate { .. } => OutcomeKind::Normal,
        Summary::Responders { .. } => OutcomeKind::Binomial,
        Summary::Events { .. } => OutcomeKind::Poisson,
    };
    // Priors for another kind of outcome are on another scale.
    if outcome != previous.get(Settings::outcome) {
        discard_user_settings(
            scenario,
            priors::ALL.iter().flat_map(|prior| prior.keys).copied(),
        );
    }
    scenario.set_value(Settings::outcome, outcome);
    scenario.set_value(Settings::sigma, compute_patient_sd(&cohorts));
    scenario.set_value(Page::exp, is_log_ratio);
    match estimand {
        Some(Estimand::SingleArm) => scenario.set_value(Settings::estimand, EstimandKind::Arm),
        Some(Estimand::TreatmentEffect) => {
            scenario.set_value(Settings::estimand, EstimandKind::Effect)
        }
        None => {}
    }
    for (key, text) in [(AXIS, axis_title), (Settings::x_name, covariate_name)] {
        text.inspect(|text| scenario.set_value(key, truncate_text(text)));
    }
    let source_roles: [&[_]; 2] = [
        &[&LOG_RATIO, &ESTIMATE, &RATIO, &EVENTS, &ARM_MEAN[0]],
        &[
            &STANDARD_ERROR,
            &VARIANCE,
            &UPPER_LIMIT,
            &PATIENT_SD,
            &EXPOSURE,
            &SAMPLE_SIZE,
            &ARM_SD[0],
        ],
    ];
    let mut columns = ColumnBuilder::new(reader, scenario);
    for (index, key) in outcome.get_definition().columns.into_iter().enumerate() {
        columns.add_numbers(
            key,
            source_roles[index],
            &mut cohorts
                .iter()
                .map(|cohort| (cohort.row, cohort.summary.to_pair()[index])),
        );
    }
    columns.add_texts(
        Settings::label.name,
        &[&LABEL],
        &mut cohorts
            .iter()
            .map(|cohort| (cohort.row, cohort.label.clone())),
    );
    columns.add_numbers(
        Settings::x,
        &[&COVARIATE],
        &mut cohorts
            .iter()
            .filter_map(|cohort| Some((cohort.row, cohort.covariate?))),
    );
    columns.finish()
}
