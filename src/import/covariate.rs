//! Reads a covariate: a column of numbers, or of two labels that are coded as 0 and 1.

use super::heading::{Arm, is_listed, quote, tokenize};
use super::{Column, Record, Result, Role, Table, TableReader};

/// Headings of columns that divide subjects or studies into two groups.
const GROUP_NAMES: &str = "x covariate group grp arm treatment trt sex gender population agegroup child children paediatric pediatric genotype";
/// Words that mark the reference group, besides those for a control arm.
const REFERENCE_WORDS: &str = "adult adults no n false none vehicle baseline reference";

pub struct CovariateReader<'a> {
    reader: &'a TableReader<'a>,
    column: Column,
    /// The labels that are coded as 0 and as 1, unless the column is numeric.
    labels: Option<[String; 2]>,
}

impl Table {
    /// If no column has `role`, gives it to a free column of labels whose heading names groups. It may have
    /// up to `max_label_count` labels.
    pub(super) fn guess_group_covariate(&mut self, role: &'static Role, max_label_count: usize) {
        let sheet = self.sheet.clone();
        let is_candidate = |column: &Column| {
            self.roles[column.0].is_none()
                && sheet.values(*column).count() == sheet.records.len()
                && sheet.records.len() > 2
                && is_listed(GROUP_NAMES, &sheet.heading(*column).name)
                && (2..=max_label_count).contains(&sheet.count_distinct(*column))
        };
        if let Some(column) = sheet
            .columns()
            .find(is_candidate)
            .filter(|_| !self.has_any_role(&[role]))
        {
            self.assign_role(column, Some(role));
        }
    }
}

impl<'a> CovariateReader<'a> {
    pub(super) fn new(
        reader: &'a TableReader<'a>,
        role: &Role,
        records: &[&Record],
    ) -> Option<Self> {
        let column = reader.use_column(role)?;
        reader.consume_tokens_if(column, &|_| true);
        let mut labels: Vec<String> = Vec::new();
        for text in records
            .iter()
            .filter(|record| !record.is_missing(column))
            .map(|record| record.text(column))
        {
            if labels.len() < 2 && labels.iter().all(|label| !label.eq_ignore_ascii_case(text)) {
                labels.push(text.into());
            }
        }
        if reader.sheet.has_numbers(column) {
            return Some(Self {
                reader,
                column,
                labels: None,
            });
        }
        labels.resize(2, String::new());
        let is_reference = |label: &str| {
            tokenize(label).iter().any(|token| {
                is_listed(REFERENCE_WORDS, token)
                    || token.len() > 2 && Arm::from_word(token) == Some(Arm::Control)
            })
        };
        labels.sort_by_key(|label| (label.is_empty(), !is_reference(label), label.to_lowercase()));
        let [first, second] = [quote(&labels[0]), quote(&labels[1])];
        reader.review.add_note(format!(
            "{} is coded as 0 for {first} and 1 for {second}.",
            reader.sheet.describe_column(column)
        ));
        Some(Self {
            reader,
            column,
            labels: labels.try_into().ok(),
        })
    }

    pub fn parse(&self, record: &Record) -> Result<f64> {
        let (sheet, column) = (self.reader.sheet, self.column);
        let Some(labels) = &self.labels else {
            return sheet.parse_number(record, column);
        };
        if record.is_missing(column) {
            return Err(sheet.create_error(record.row, column, "the covariate is missing."));
        }
        let cause = format!(
            "is a third label, after {} and {}. A covariate has numbers or two labels: recode the column, or set it to “Not used”.",
            quote(&labels[0]),
            quote(&labels[1])
        );
        let index = labels
            .iter()
            .position(|label| label.eq_ignore_ascii_case(record.text(column)));
        index
            .map(|index| index as f64)
            .ok_or_else(|| sheet.create_value_error(record, column, &cause))
    }

    /// The heading, with the label that is coded as 1. It is `None` for a plain “x”.
    pub fn create_name(&self) -> Option<String> {
        let heading = &self.reader.sheet.heading(self.column).text;
        match &self.labels {
            Some([_, label]) => Some(format!("{heading} (1 = {label})")),
            None => (heading != "x").then(|| heading.clone()),
        }
    }
}
