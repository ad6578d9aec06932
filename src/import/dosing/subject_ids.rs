//! Removes comments, and groups the rows by subject.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::roles::COMMENT_FLAG;
use super::{DosingReader, EventRow, RowKind};
use crate::import::delimited::is_number;
use crate::import::heading::quote;
use crate::import::{Column, Record};
use crate::math::sorted_by;

/// Returns `name` with the lowest suffix, as in "1 (2)", that is not yet in `taken`.
pub(super) fn create_unique_name(name: &str, taken: &mut HashSet<Rc<str>>) -> Rc<str> {
    (2..)
        .map(|suffix| Rc::<str>::from(format!("{name} ({suffix})")))
        .find(|candidate| taken.insert(candidate.clone()))
        .unwrap_or_default()
}

impl<'a> DosingReader<'a> {
    /// NONMEM's IGNORE=C drops a row that starts with C. In a first column of numbers, that is a guess.
    fn remove_comments(&self) -> Vec<&'a Record> {
        let (sheet, flag_column) = (self.reader.sheet, self.reader.use_column(&COMMENT_FLAG));
        let starts_with_c = |record: &Record, column| record.text(column).starts_with(['C', 'c']);
        let is_comment = |record: &&Record| {
            record.text(Column(0)).starts_with('#')
                || flag_column.is_some_and(|column| starts_with_c(record, column))
        };
        let mut records: Vec<&Record> = sheet
            .records
            .iter()
            .filter(|record| !self.omit_if(is_comment(record), "comments"))
            .collect();
        let is_numeric = records
            .iter()
            .any(|record| is_number(record.text(Column(0))));
        if let Some(first) = records
            .iter()
            .find(|record| is_numeric && starts_with_c(record, Column(0)))
        {
            let doubt = format!(
                "Row {} starts with {}. Is it a comment, as under NONMEM’s IGNORE=C, or is that part of its ID?",
                first.row,
                quote(first.text(Column(0)))
            );
            if self.reader.review.choose(
                "comments",
                "Rows that start with C".into(),
                &["are comments: leave them out", "are data"],
                0,
                Some(doubt),
            ) == 0
            {
                records
                    .retain(|record| !self.omit_if(starts_with_c(record, Column(0)), "comments"));
            }
        }
        records
    }

    /// Returns the rows with each subject's together, in order of first appearance.
    pub(super) fn read_subject_rows(&self) -> Vec<EventRow<'a>> {
        let (reader, records) = (self.reader, self.remove_comments());
        let records = reader.remove_summary_rows(records, Some(self.subject), &|_| Vec::new());
        let names = reader.read_subject_names(&records, self.subject);
        let runs: Vec<&[&Record]> = records
            .chunk_by(|a, b| names[&a.row] == names[&b.row])
            .collect();
        let get_name = |run: &[&'a Record]| names[&run[0].row];
        let mut first_runs: HashMap<&str, usize> = HashMap::new();
        let first_indices: Vec<usize> = runs
            .iter()
            .enumerate()
            .map(|(index, run)| *first_runs.entry(get_name(run)).or_insert(index))
            .collect();
        let is_new_subject = (0..runs.len()).find(|&index| first_indices[index] != index).is_some_and(|index| {
            let (earlier, later) = (runs[first_indices[index]], runs[index]);
            let doubt = format!("The ID {} appears again in row {}, after another subject. Is that the same subject, or another one, as NONMEM would read it?", quote(get_name(later)), later[0].row);
            let starts_again = earlier.len() > 1 && later.len() > 1 && earlier[0].text(self.time) == later[0].text(self.time);
            reader.review.choose("repeated-id", "An ID that appears again is".into(), &["the same subject", "another subject"], starts_again.into(), Some(doubt)) == 1
        });
        let mut taken: HashSet<Rc<str>> = first_runs.keys().map(|&name| name.into()).collect();
        let order = sorted_by(&(0..runs.len()).collect::<Vec<_>>(), |&index| if is_new_subject { index } else { first_indices[index] } as f64);
        let create_rows = |index: usize| {
            let name = get_name(runs[index]);
            let subject = if is_new_subject && first_indices[index] != index {
                create_unique_name(name, &mut taken)
            } else {
                name.into()
            };
            runs[index].iter().map(move |&record| EventRow {
                record,
                subject: subject.clone(),
                time: 0.0,
                kind: RowKind::Observation,
                is_after_reset: false,
            })
        };
        order.into_iter().flat_map(create_rows).collect()
    }
}
