//! Removes rows that summarize other rows, such as totals and pooled estimates.

use super::delimited::is_number;
use super::heading::{is_listed, quote, strip_brackets, tokenize};
use super::{Column, Record, TableReader};
use crate::text::join_list;

/// A label made of these words and `QUALIFIERS` is certainly a summary.
const SUMMARY_WORDS: &str = "total totals subtotal subtotals overall pooled gesamt";
/// Alone, each of these could also name a group. With a qualifier it is a summary.
const AMBIGUOUS_WORDS: &str =
    "combined summary model effect effects prediction average theta mean all sum";
/// A row whose first cell is made of these words may hold a descriptive statistic.
const STATISTIC_WORDS: &str = "n sd std stdev dev standard deviation se sem error cv rsd rse geometric geo geomean gmean \
    median min minimum max maximum range iqr q 1 3 variance count";
const QUALIFIERS: &str = "geometric geo arithmetic sub grand estimate result random fixed common equal re fe ee dl d l i v m h iv mh reml ci interval \
    for of subgroup studies weighted size events meta analysis 95";
/// Further doubtful rows share the last question.
const MAX_ROW_QUESTIONS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum LabelKind {
    Ordinary,
    Ambiguous,
    Summary,
}

/// Whether `label` has a word such as "overall", whatever else it says.
pub(super) fn has_summary_word(label: &str) -> bool {
    tokenize(label)
        .iter()
        .any(|token| is_listed(SUMMARY_WORDS, token))
}

fn names_statistic(label: &str) -> bool {
    let tokens = tokenize(strip_brackets(label));
    let is_known = |token: &String| token == "%" || is_listed(STATISTIC_WORDS, token);
    // Apart from the quartiles, a word with a number is an identifier.
    let is_numbered =
        label.contains(|character: char| character.is_ascii_digit()) && !label.starts_with('Q');
    !tokens.is_empty() && tokens.iter().all(is_known) && !is_numbered
}

fn classify_label(label: &str) -> LabelKind {
    let tokens = tokenize(strip_brackets(label));
    let has_token = |list: &str| tokens.iter().any(|token| is_listed(list, token));
    let is_all_known = tokens.iter().all(|token| {
        [SUMMARY_WORDS, AMBIGUOUS_WORDS, QUALIFIERS]
            .iter()
            .any(|list| is_listed(list, token))
    });
    let is_numbered = tokens.len() > 1
        && tokens.iter().any(|token| token.len() == 1)
        && !has_token(SUMMARY_WORDS);
    if is_all_known
        && !is_numbered
        && (has_token(SUMMARY_WORDS) || tokens.len() > 1 && has_token(AMBIGUOUS_WORDS))
    {
        LabelKind::Summary
    } else if is_all_known && has_token(AMBIGUOUS_WORDS)
        || tokens.len() == 2
            && is_listed("all total overall", &tokens[0])
            && is_listed(
                "patients subjects participants population trials sites",
                &tokens[1],
            )
    {
        LabelKind::Ambiguous
    } else {
        LabelKind::Ordinary
    }
}

/// Whether the counts of row `index` are the sums of all other rows. The sums of the rows that directly
/// follow or precede it also count if it `is_named_as_total`, or has four or more counts, as under RevMan's subgroup rows.
pub(super) fn is_sum_of_other_rows(
    counts: &[Vec<f64>],
    index: usize,
    is_named_as_total: bool,
) -> bool {
    let is_sum_of = |rows: &mut dyn Iterator<Item = &Vec<f64>>, allows_prefix: bool| {
        let (mut remainder, mut row_count) = (counts[index].clone(), 0);
        for row in rows {
            remainder
                .iter_mut()
                .zip(row)
                .for_each(|(total, count)| *total -= count);
            row_count += 1;
            if remainder.iter().any(|&total| total < -1e-6) {
                return false;
            }
            if allows_prefix && remainder.iter().all(|&total| total < 1e-6) {
                break;
            }
        }
        row_count >= 2 && remainder.iter().all(|&total| total < 1e-6)
    };
    let (before, after) = (&counts[..index], &counts[index + 1..]);
    counts[index].len() >= 2 && is_sum_of(&mut before.iter().chain(after), false)
        || counts[index].len() >= 4 && is_sum_of(&mut after.iter(), true)
        || is_named_as_total
            && !counts[index].is_empty()
            && (is_sum_of(&mut after.iter(), true) || is_sum_of(&mut before.iter().rev(), true))
}

impl<'a> TableReader<'a> {
    /// Returns the records that are not summaries. `is_aggregate` says whether the values of the
    /// record at an index combine those of the others. Doubtful records become questions. In a table with
    /// several rows for each subject, `subject` is the only column whose text is examined.
    pub(super) fn remove_summary_rows(
        &self,
        records: Vec<&'a Record>,
        subject: Option<Column>,
        is_aggregate: &dyn Fn(&[&Record]) -> Vec<bool>,
    ) -> Vec<&'a Record> {
        let find_label = |record: &'a Record| {
            let first_text = || {
                record
                    .list_nonempty_cells()
                    .find(|cell| !is_number(cell))
                    .unwrap_or_default()
            };
            subject.map_or_else(first_text, |column| record.text(column))
        };
        let is_doubtful = |record: &'a Record| {
            classify_label(find_label(record)) != LabelKind::Ordinary
                || names_statistic(record.text(subject.unwrap_or(Column(0))))
        };
        let (mut omitted, mut records): (Vec<_>, Vec<_>) = records
            .into_iter()
            .partition(|record| classify_label(find_label(record)) == LabelKind::Summary);
        let aggregate_flags = is_aggregate(&records);
        let last_ordinary_index = records.iter().rposition(|record| !is_doubtful(record));
        let mut previous_label = None;
        let (mut index, mut question_count, mut is_omitted) = (0, 0, false);
        omitted.extend(records.extract_if(.., |record| {
            let (label, is_aggregate, is_trailing) = (
                find_label(record),
                aggregate_flags.get(index) == Some(&true),
                last_ordinary_index.is_some_and(|last| index > last),
            );
            index += 1;
            if !is_aggregate && !is_doubtful(record) {
                return false;
            }
            if subject.is_some() && previous_label.replace(label) == Some(label) {
                return is_omitted;
            }
            question_count += 1;
            if question_count <= MAX_ROW_QUESTIONS {
                let name = if label.is_empty() {
                    format!("Row {}", record.row)
                } else {
                    format!("Row {}, {},", record.row, quote(label))
                };
                let evidence = if is_aggregate {
                    "equals the other rows combined"
                } else {
                    "is named like a summary"
                };
                let doubt = format!(
                    "{name} {evidence}. Is it a summary of other rows, or data of its own?"
                );
                let is_likely = is_aggregate || is_trailing || tokenize(label).len() > 1;
                let options = ["is data", "is a summary: leave it out"];
                is_omitted = self.review.choose(
                    &format!("row-{}", record.row),
                    name.trim_end_matches(',').into(),
                    &options,
                    is_likely.into(),
                    Some(doubt),
                ) == 1;
            }
            is_omitted
        }));
        if !omitted.is_empty() {
            let mut names: Vec<String> = omitted
                .into_iter()
                .map(|record| quote(find_label(record)))
                .collect();
            names.dedup();
            self.review
                .add_note(format!("Summary rows left out: {}.", join_list(&names)));
        }
        records
    }
}
