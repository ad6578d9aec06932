//! Places a subject's occasions end to end: after a reset (EVID 3 or 4), or where time restarts.

use std::collections::HashSet;
use std::rc::Rc;

use super::clock::HOURS_PER_DAY;
use super::doses::DoseLayout;
use super::roles::OCCASION;
use super::subject_ids::create_unique_name;
use super::{DosingReader, EventRow, RowKind, group_by_subject};
use crate::import::Column;
use crate::import::heading::quote;
use crate::math::sorted_by;
use crate::text::round_conversion_error;

#[derive(Clone, Copy, PartialEq)]
enum RestartMeaning {
    NewOccasion,
    NewSubject,
    UnsortedRows,
}

/// Sorts one subject's rows by the first appearance of their occasion.
fn sort_by_occasion<'a>(rows: &[EventRow<'a>], column: Option<Column>) -> Vec<EventRow<'a>> {
    let (mut labels, mut rank) = (Vec::new(), 0);
    let find_rank = |row: &EventRow<'a>| {
        if let Some(label) = column
            .filter(|&column| !row.record.is_missing(column))
            .map(|column| row.record.text(column))
        {
            rank = labels
                .iter()
                .position(|known| *known == label)
                .unwrap_or(labels.len());
            labels.extend((rank == labels.len()).then_some(label));
        }
        rank as f64
    };
    let ranks: Vec<f64> = rows.iter().map(find_rank).collect();
    sorted_by(&(0..rows.len()).collect::<Vec<_>>(), |&index| ranks[index])
        .into_iter()
        .map(|index| rows[index].clone())
        .collect()
}

impl<'a> DosingReader<'a> {
    /// Whether `run`, at whose start time goes back, repeats the dosing of the `earlier` rows.
    fn is_restart(
        &self,
        earlier: &[EventRow],
        run: &[EventRow],
        layout: DoseLayout,
        occasion: Option<Column>,
    ) -> bool {
        let Some(previous) = earlier
            .last()
            .filter(|_| !run.iter().any(EventRow::is_reset))
        else {
            return false;
        };
        let is_new_occasion = occasion.is_some_and(|column| {
            ![previous, &run[0]]
                .iter()
                .any(|row| row.record.is_missing(column))
                && previous.record.text(column) != run[0].record.text(column)
        });
        if layout != DoseLayout::DoseRows {
            let earliest = earlier
                .iter()
                .map(|row| row.time)
                .fold(f64::INFINITY, f64::min);
            return is_new_occasion
                || run
                    .iter()
                    .any(|row| earlier.iter().any(|other| other.time == row.time))
                || run.len() > 1
                    && earlier.len() > 1
                    && run[0].time <= earliest.midpoint(previous.time);
        }
        let first_dose = run.iter().find(|row| row.is_dose());
        if is_new_occasion && first_dose.is_none() {
            self.reader.reject_cell(run[0].record, occasion.unwrap_or(self.time), "time starts again on this occasion, which has no dose. Count it from the subject’s first dose.");
        }
        first_dose.is_some_and(|dose| {
            is_new_occasion
                || earlier
                    .iter()
                    .any(|other| other.is_dose() && other.time >= dose.time)
        })
    }

    fn ask_restart_meaning(
        &self,
        earlier: &[EventRow],
        run: &[EventRow],
        occasion: Option<Column>,
    ) -> RestartMeaning {
        let under = occasion.map_or(String::new(), |column| {
            format!(" under {}", self.reader.sheet.describe_column(column))
        });
        let doubt = format!(
            "Time starts again{under} in row {}, for subject {}. Is that a new occasion after a washout, another subject, or are the rows only out of order?",
            run[0].record.row,
            quote(&run[0].subject)
        );
        let is_likely_unsorted = occasion.is_none() && (run.len() == 1 || earlier.len() == 1);
        let options = [
            "a new occasion, after a washout",
            "another subject",
            "the rows are out of order",
        ];
        let choice = self.reader.review.choose(
            "restart",
            "Where time starts again".into(),
            &options,
            2 * usize::from(is_likely_unsorted),
            Some(doubt),
        );
        [
            RestartMeaning::NewOccasion,
            RestartMeaning::NewSubject,
            RestartMeaning::UnsortedRows,
        ][choice]
    }

    /// Returns the rows on one clock for each subject. If the file has no dose rows, one is inserted
    /// at the start of each occasion.
    pub(super) fn separate_occasions(
        &self,
        rows: Vec<EventRow<'a>>,
        layout: DoseLayout,
    ) -> Vec<EventRow<'a>> {
        let occasion = self.reader.use_column(&OCCASION);
        let mut names: HashSet<Rc<str>> = rows.iter().map(|row| row.subject.clone()).collect();
        let (mut output, mut meaning) = (Vec::new(), None);
        for rows in group_by_subject(&rows).map(|rows| sort_by_occasion(rows, occasion)) {
            let (mut subject, mut occasion_start, mut run_start) = (rows[0].subject.clone(), 0, 0);
            for run in rows.chunk_by(|a, b| a.time <= b.time) {
                let earlier = &rows[occasion_start..run_start];
                let restart = self.is_restart(earlier, run, layout, occasion).then(|| {
                    *meaning.get_or_insert_with(|| self.ask_restart_meaning(earlier, run, occasion))
                });
                if restart == Some(RestartMeaning::NewSubject) {
                    subject = create_unique_name(&rows[0].subject, &mut names);
                }
                let create_row = |kind, time| EventRow {
                    kind,
                    time,
                    subject: subject.clone(),
                    ..run[0].clone()
                };
                if restart == Some(RestartMeaning::NewOccasion) {
                    output.push(create_row(
                        RowKind::Reset,
                        if layout == DoseLayout::DoseRows {
                            run[0].time
                        } else {
                            run[0].time.min(0.0)
                        },
                    ));
                }
                if run_start == 0
                    || restart.is_some_and(|meaning| meaning != RestartMeaning::UnsortedRows)
                {
                    occasion_start = run_start;
                    output.extend(
                        (layout != DoseLayout::DoseRows).then(|| create_row(RowKind::Dose, 0.0)),
                    );
                }
                output.extend(run.iter().map(|row| EventRow {
                    subject: subject.clone(),
                    ..row.clone()
                }));
                run_start += run.len();
            }
        }
        let has_shifted = output
            .chunk_by_mut(|a, b| a.subject == b.subject)
            .filter_map(|rows| self.apply_resets(rows, layout).then_some(()))
            .count()
            > 0;
        if has_shifted {
            self.reader.review.add_note("Where time starts again after a washout, the occasion is shown on the day after the one before.".into());
        }
        output
    }

    /// Shifts the occasions of one subject so that they do not overlap, and returns whether any
    /// moved. No concentration changes, because the compartment is empty after a reset.
    fn apply_resets(&self, rows: &mut [EventRow], layout: DoseLayout) -> bool {
        let (mut offset, mut previous_time, mut latest_time) =
            (0.0, f64::NEG_INFINITY, f64::NEG_INFINITY);
        let (mut is_dosed, mut is_after_reset, mut has_reset, mut first_unsorted) =
            (false, false, false, None);
        for row in rows {
            // A reset before the first dose has no effect.
            if is_dosed && row.is_reset() {
                (has_reset, is_after_reset) = (true, true);
                if row.time + offset < latest_time {
                    offset =
                        HOURS_PER_DAY * (((latest_time - row.time) / HOURS_PER_DAY).floor() + 1.0);
                }
            } else if row.time + offset < previous_time && layout == DoseLayout::DoseRows {
                first_unsorted.get_or_insert(row.record);
            }
            (row.time, row.is_after_reset) =
                (round_conversion_error(row.time + offset), is_after_reset);
            (previous_time, latest_time) = (row.time, row.time.max(latest_time));
            if row.is_dose() {
                (is_dosed, is_after_reset) = (true, false);
            }
        }
        if let Some(record) = first_unsorted.filter(|_| has_reset) {
            self.reader.reject_cell(record, self.time, "time goes back here without a reset, so this row’s occasion is unclear. Put the subject’s rows in order.");
        }
        offset != 0.0
    }
}
