//! Handles tables with several rows for each study: one for each arm, or one for each analysis.

use super::refine::{find_arm, is_arm_column};
use super::roles::{LABEL, STRATUM};
use crate::import::heading::{Arm, quote};
use crate::import::{Record, TableReader};

const MAX_LISTED_LEVELS: usize = 100;

/// Groups `records` into cohorts. A group of two is a treated arm and its control.
pub(super) fn group_records<'a>(
    reader: &TableReader,
    records: Vec<&'a Record>,
    allows_pairs: bool,
) -> Vec<Vec<&'a Record>> {
    let keep_separate =
        |records: Vec<&'a Record>| records.into_iter().map(|record| vec![record]).collect();
    let Some(column) = reader.use_column(&STRATUM) else {
        return keep_separate(records);
    };
    let mut levels: Vec<&str> = Vec::new();
    for record in &records {
        if !levels.contains(&record.text(column)) && levels.len() < MAX_LISTED_LEVELS {
            levels.push(record.text(column));
        }
    }
    let select_level = |level: &str| {
        records
            .iter()
            .copied()
            .filter(|record| record.text(column) == level)
            .collect::<Vec<_>>()
    };
    let pair_levels = |treated: &str, control: &str| {
        let (label, treated, controls) = (
            reader.table.find_column(&LABEL)?,
            select_level(treated),
            select_level(control),
        );
        let find_control = |record: &'a Record| {
            Some(vec![
                record,
                controls
                    .iter()
                    .copied()
                    .find(|control| control.text(label) == record.text(label))?,
            ])
        };
        (treated.len() == controls.len()).then(|| {
            treated
                .into_iter()
                .map(find_control)
                .collect::<Option<Vec<_>>>()
        })?
    };
    let mut choices: Vec<(String, Vec<Vec<&Record>>)> = Vec::new();
    if let [first, second] = levels[..]
        && allows_pairs
    {
        let is_reversed =
            find_arm(first) == Some(Arm::Control) || find_arm(second) == Some(Arm::Treated);
        let [treated, control] = if is_reversed {
            [second, first]
        } else {
            [first, second]
        };
        for (treated, control) in [(treated, control), (control, treated)] {
            choices.extend(pair_levels(treated, control).map(|pairs| {
                (
                    format!("{} against {}", quote(treated), quote(control)),
                    pairs,
                )
            }));
        }
    }
    let guess = if is_arm_column(reader.sheet, column) {
        0
    } else {
        choices.len()
    };
    choices.extend(levels.iter().map(|level| {
        (
            format!("only {}", quote(level)),
            keep_separate(select_level(level)),
        )
    }));
    choices.push((
        "every row as a cohort".into(),
        keep_separate(records.clone()),
    ));
    let name = reader.sheet.describe_column(column);
    let doubt = format!(
        "{name} divides the rows into arms or analyses. Should they be compared within each study, should one be used alone, or is every row a cohort?"
    );
    let options: Vec<&str> = choices.iter().map(|choice| choice.0.as_str()).collect();
    let index = reader.review.choose(
        "stratum",
        format!("From {name}, use"),
        &options,
        guess,
        Some(doubt),
    );
    choices.swap_remove(index).1
}
