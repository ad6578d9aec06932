//! Corrects the roles of a table of cohorts from the values in its columns.

use std::collections::HashSet;

use super::roles::*;
use super::{estimates::find_estimate_column, ratio_scale};
use crate::import::heading::{Arm, is_listed, tokenize};
use crate::import::{Column, Sheet, Table};

const MAX_STRATUM_LEVELS: usize = 12;

pub(super) fn is_complete(table: &Table) -> bool {
    find_estimate_column(table).is_some()
        || table.has_any_role(&[&ARM_EVENTS[1], &ARM_MEAN[1]])
        || has_counts(table)
}

fn has_counts(table: &Table) -> bool {
    let has_both_counts = table.has_any_role(&[&EVENTS]) && table.has_any_role(&[&NON_EVENTS]);
    has_both_counts
        || table.has_any_role(&[&EVENTS, &NON_EVENTS])
            && table.has_any_role(&[&SAMPLE_SIZE, &EXPOSURE])
}

pub(super) fn refine_roles(table: &mut Table) {
    let sheet = table.sheet.clone();
    // Ranges of age such as "2-5" are labels.
    if let Some(column) = table
        .find_column(&COVARIATE)
        .filter(|&column| !sheet.has_numbers(column))
    {
        table.assign_role(column, None);
    }
    // In a table of the cells a, b, c and d, b is not a coefficient.
    if let Some(column) = table.find_column(&ESTIMATE).filter(|&column| {
        sheet.heading(column).text == "b" && table.has_any_role(&[&ARM_NON_EVENTS[1]])
    }) {
        table.assign_role(column, Some(&ARM_NON_EVENTS[0]));
    }
    assign_arms_by_suffix(table);
    unassign_placeholder_columns(table);
    table.assign_label_role(&LABEL);
    assign_stratum(table);
    table.guess_group_covariate(&COVARIATE, 2);
    if let (Some(column), Some(size)) = (
        table.find_column(&STANDARD_ERROR),
        table.find_column(&SAMPLE_SIZE),
    ) && is_listed("s sigma", &sheet.heading(column).name)
    {
        table.assign_role(column, Some(&PATIENT_SD));
        let [name, size] = [column, size].map(|column| sheet.describe_column(column));
        table.assumptions.push(format!(
            "Beside {size}, {name} could be the SD of patients or the standard error. Which is it?"
        ));
    }
    assign_exposure_by_unit(table);
    if !is_complete(table) && table.has_any_role(&[&EVENTS, &NON_EVENTS]) {
        table.guess_role(&SAMPLE_SIZE, |size| size >= 1.0 && size.fract() == 0.0);
    }
    if !is_complete(table) {
        if !table.has_any_role(&[&ESTIMATE, &RATIO, &LOG_RATIO]) {
            table.guess_role(&ESTIMATE, |_| true);
        }
        if !table.has_any_role(&[
            &STANDARD_ERROR,
            &VARIANCE,
            &LOWER_LIMIT,
            &UPPER_LIMIT,
            &PATIENT_SD,
        ]) {
            table.guess_role(&STANDARD_ERROR, |error| error > 0.0);
        }
    }
    ratio_scale::detect_scale(table);
}

/// A count's exposure may be named by its unit alone, as in "Follow-up (patient-months)".
fn assign_exposure_by_unit(table: &mut Table) {
    if !table.has_any_role(&[&EVENTS]) || table.has_any_role(&[&EXPOSURE]) {
        return;
    }
    let sheet = table.sheet.clone();
    let is_person_time = |&column: &Column| {
        let heading = sheet.heading(column);
        let has_unit = heading.tokens.array_windows().any(|[first, second]| {
            is_listed("person patient subject", first)
                && is_listed("years yrs months weeks days", second)
        });
        let is_rate = heading.has_token("per rate incidence") || heading.text.contains('/');
        has_unit && !is_rate && table.roles[column.0].is_none() && sheet.has_numbers(column)
    };
    if let Some(column) = sheet.columns().find(is_person_time) {
        table.assign_role(column, Some(&EXPOSURE));
        table.is_recognized = true;
        table.recognized_column_count += 1;
    }
}

/// Reads arms whose suffixes are not known words, as in `mean.psyc` beside `mean.cont`. If neither
/// suffix names an arm, the first is assumed to be the treated one.
fn assign_arms_by_suffix(table: &mut Table) {
    let sheet = table.sheet.clone();
    let families = [
        (EVENT_STEMS, &ARM_EVENTS),
        (SIZE_STEMS, &ARM_SIZE),
        (MEAN_STEMS, &ARM_MEAN),
        ("sd", &ARM_SD),
    ];
    let mut matches = Vec::new();
    for column in sheet.columns().filter(|&column| sheet.has_numbers(column)) {
        let [first, second] = &sheet.heading(column).outer_tokens[..] else {
            continue;
        };
        for (stem, suffix) in [(first, second), (second, first)] {
            matches.extend(
                families
                    .iter()
                    .find(|family| is_listed(family.0, stem))
                    .map(|family| (column, suffix.as_str(), family.1)),
            );
        }
    }
    let mut suffixes: Vec<&str> = Vec::new();
    for &(_, suffix, _) in &matches {
        if !suffixes.contains(&suffix)
            && matches.iter().filter(|other| other.1 == suffix).count() >= 2
        {
            suffixes.push(suffix);
        }
    }
    let [first, second] = suffixes[..] else {
        return;
    };
    let is_reversed = match [first, second].map(Arm::from_word) {
        [Some(_), Some(_)] => return,
        [None, None] => {
            table.assumptions.push(format!("Which arm is the control? “{first}” is read as the treated arm, and “{second}” as the control."));
            false
        }
        [first, second] => first == Some(Arm::Control) || second == Some(Arm::Treated),
    };
    table
        .assumptions
        .retain(|assumption| !assumption.contains("could both be"));
    for (column, suffix, roles) in matches
        .into_iter()
        .filter(|entry| suffixes.contains(&entry.1))
    {
        table.assign_role(
            column,
            Some(&roles[usize::from((suffix == second) != is_reversed)]),
        );
    }
}

/// RevMan writes the columns of every kind of outcome, and leaves the unused ones blank or 0.
fn unassign_placeholder_columns(table: &mut Table) {
    let sheet = table.sheet.clone();
    let is_filled = |role| {
        table
            .find_column(role)
            .is_some_and(|column| !sheet.is_blank_or_zero(column))
    };
    let (has_means, has_estimates) = (
        is_filled(&ARM_SD[0]),
        [&STANDARD_ERROR, &VARIANCE, &LOWER_LIMIT]
            .into_iter()
            .any(is_filled),
    );
    if !is_filled(&ARM_SIZE[0]) && !has_estimates {
        return;
    }
    // Without a generic inverse-variance estimate, RevMan Web's "Mean" is derived from the arms.
    let has_unused_giv = sheet
        .columns()
        .any(|column| sheet.heading(column).name == "givse" && sheet.is_blank_or_zero(column))
        && is_filled(&ARM_SIZE[0]);
    for column in sheet.columns() {
        let Some(role) = table.roles[column.0] else {
            continue;
        };
        let is_placeholder = match role {
            role if [&ESTIMATE, &LOWER_LIMIT, &UPPER_LIMIT].contains(&role) => has_unused_giv,
            role if [&STANDARD_ERROR, &VARIANCE].contains(&role) => sheet.is_blank_or_zero(column),
            role if ARM_MEAN.contains(role) || ARM_SD.contains(role) => !has_means,
            role => ARM_EVENTS.contains(role) && has_means && sheet.is_blank_or_zero(column),
        };
        table.roles[column.0].take_if(|_| is_placeholder);
    }
    if has_unused_giv {
        table.assumptions.clear();
    }
}

/// Whether the heading or the values of `column` name trial arms.
pub(super) fn is_arm_column(sheet: &Sheet, column: Column) -> bool {
    sheet
        .heading(column)
        .has_token("arm treatment trt treat tx intervention")
        || 3 * sheet
            .values(column)
            .filter(|value| value.len() > 2 && find_arm(value).is_some())
            .count()
            >= sheet.records.len()
}

pub(super) fn find_arm(value: &str) -> Option<Arm> {
    tokenize(value)
        .iter()
        .find_map(|token| Arm::from_word(token).filter(|_| token.len() > 2 || value == "0"))
}

/// Finds a column that divides the rows of each study, or that numbers RevMan's analyses.
fn assign_stratum(table: &mut Table) {
    let sheet = table.sheet.clone();
    let is_free = |column: &Column| table.roles[column.0].is_none_or(|role| *role == LABEL);
    let varies = |column: Column| (2..=MAX_STRATUM_LEVELS).contains(&sheet.count_distinct(column));
    if let Some(column) = sheet.columns().find(|&column| {
        sheet.heading(column).name == "analysisnumber" && sheet.count_distinct(column) > 1
    }) {
        return table.assign_role(column, Some(&STRATUM));
    }
    let is_study = |&column: &Column| {
        let is_label =
            table.roles[column.0].is_some() || LABEL.rank_heading(sheet.heading(column)).is_some();
        is_label
            && !is_arm_column(&sheet, column)
            && sheet.count_distinct(column) < sheet.values(column).count()
    };
    let identifies_rows = |study: Column, stratum: Column| {
        let mut seen = HashSet::new();
        study != stratum
            && varies(stratum)
            && sheet.count_distinct(stratum) < sheet.records.len()
            && sheet
                .records
                .iter()
                .all(|record| seen.insert((record.text(study), record.text(stratum))))
    };
    let has_unique_labels = table
        .find_column(&LABEL)
        .is_some_and(|label| sheet.count_distinct(label) == sheet.records.len());
    let pairs = sheet
        .columns()
        .filter(is_free)
        .filter(is_study)
        .flat_map(|study| {
            sheet
                .columns()
                .filter(is_free)
                .map(move |stratum| (study, stratum))
        });
    let best = pairs
        .filter(|&(study, stratum)| {
            identifies_rows(study, stratum)
                && (!has_unique_labels || is_arm_column(&sheet, stratum))
        })
        .min_by_key(|&(_, stratum)| {
            (
                !is_arm_column(&sheet, stratum),
                sheet.count_distinct(stratum),
            )
        });
    if let Some((study, stratum)) = best {
        table.assign_role(study, Some(&LABEL));
        table.assign_role(stratum, Some(&STRATUM));
    }
}
