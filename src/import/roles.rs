//! Assigns a role to each column from its heading.

use std::rc::Rc;

use super::calendar::split_clock_time;
use super::heading::{Arm, is_listed};
use super::units::{Unit, find_unit};
use super::{Column, Heading, Sheet};
use crate::text::{join_list, uncapitalise};

/// The rank of a heading that contains one of a role's keywords but is not one of its names.
pub(super) const KEYWORD_RANK: usize = 9;
/// By-products of an analysis, which no model here uses.
pub(super) const STATISTIC_WORDS: &str = "p pval pvalue z t df weight year statistic";

/// A meaning that a column can have. Lists of words are separated by spaces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Role {
    pub label: &'static str,
    /// Whole headings in lower case without punctuation, in tiers of falling priority split by `|`.
    names: &'static str,
    /// Tokens that suggest the role within a longer heading.
    pub(super) keywords: &'static str,
    /// A heading that names this arm has the role if the rest of it is one of these stems.
    arm: Option<(Arm, &'static str)>,
    /// A name may be followed by one of these, as in `AGEMONTHS`.
    pub(super) units: &'static [Unit],
    pub(super) is_text: bool,
}

impl Role {
    pub(super) const fn number(label: &'static str, names: &'static str) -> Self {
        Self {
            label,
            names,
            keywords: "",
            arm: None,
            units: &[],
            is_text: false,
        }
    }

    pub(super) const fn text(label: &'static str, names: &'static str) -> Self {
        Self {
            is_text: true,
            ..Self::number(label, names)
        }
    }

    pub(super) const fn with_keywords(self, keywords: &'static str) -> Self {
        Self { keywords, ..self }
    }

    pub(super) const fn with_arm(self, arm: Arm, stems: &'static str) -> Self {
        Self {
            arm: Some((arm, stems)),
            ..self
        }
    }

    pub(super) const fn with_units(self, units: &'static [Unit]) -> Self {
        Self { units, ..self }
    }

    /// Finds the tier of the name that `heading` consists of, and any unit that is appended to it.
    pub(super) fn match_name(&self, heading: &Heading) -> Option<(usize, Option<Unit>)> {
        let is_in_arm = self.arm.is_some_and(|(arm, stems)| {
            heading.arm == Some(arm) && is_listed(stems, &heading.stem)
        });
        let tiers = || self.names.split('|').enumerate();
        if let Some((tier, _)) =
            tiers().find(|(_, names)| is_in_arm || is_listed(names, &heading.name))
        {
            return Some((tier, None));
        }
        // A joined s or d is a plural or a participle, as in "times" and "aged".
        let is_inflection =
            |suffix: &str| is_listed("s d", suffix) && heading.outer_tokens.len() == 1;
        tiers().find_map(|(tier, names)| {
            let suffixes = names
                .split_whitespace()
                .filter_map(|name| heading.name.strip_prefix(name));
            suffixes
                .filter(|suffix| !is_inflection(suffix))
                .find_map(|suffix| Some((tier, Some(find_unit(self.units, suffix)?))))
        })
    }

    /// Ranks how clearly `heading` names this role. A lower rank is clearer.
    pub(super) fn rank_heading(&self, heading: &Heading) -> Option<usize> {
        let has_keyword = || {
            heading
                .outer_tokens
                .iter()
                .any(|token| is_listed(self.keywords, token))
        };
        self.match_name(heading)
            .map(|(tier, _)| tier)
            .or_else(|| has_keyword().then_some(KEYWORD_RANK))
    }
}

/// One kind of table.
pub struct TableFormat {
    /// In the order in which they are tried against a heading.
    pub roles: &'static [Role],
    /// The columns that the format needs, as a phrase.
    pub description: &'static str,
    /// Whether the headings alone give every role that the format needs.
    pub(super) is_complete: fn(&Table) -> bool,
    /// Corrects the roles from the values in the columns.
    pub(super) refine_roles: fn(&mut Table),
}

/// A sheet with a role, or none, for each column.
#[derive(Clone)]
pub struct Table {
    pub sheet: Rc<Sheet>,
    pub format: &'static TableFormat,
    pub roles: Vec<Option<&'static Role>>,
    /// Whether the headings alone identified the format.
    pub is_recognized: bool,
    /// The number of numeric columns that were identified by their headings.
    pub recognized_column_count: usize,
    /// The guesses behind `roles`.
    pub(super) assumptions: Vec<String>,
}

impl Table {
    /// Guesses the role of each column of `sheet`.
    pub fn new(sheet: Rc<Sheet>, format: &'static TableFormat) -> Self {
        let find_best_role = |column: Column| {
            let has_letters = sheet
                .values(column)
                .any(|text| text.contains(char::is_alphabetic) && split_clock_time(text).is_none());
            let allows_numbers = !has_letters || sheet.has_numbers(column);
            let candidates = format
                .roles
                .iter()
                .filter(|role| role.is_text || allows_numbers);
            candidates
                .filter_map(|role| Some((role, role.rank_heading(sheet.heading(column))?)))
                .min_by_key(|(role, rank)| (*rank == KEYWORD_RANK, role.arm.is_none()))
        };
        let best_roles: Vec<_> = sheet.columns().map(find_best_role).collect();
        let mut table = Self {
            sheet: sheet.clone(),
            format,
            roles: vec![None; sheet.header.len()],
            is_recognized: false,
            recognized_column_count: 0,
            assumptions: Vec::new(),
        };
        for role in format.roles {
            // An empty column loses to a filled one, and a percentage to the count beside it.
            let score = |column: Column| {
                let (_, rank) = best_roles[column.0].filter(|best| best.0 == role)?;
                Some((
                    sheet.values(column).next().is_none(),
                    sheet.is_percentage(column),
                    rank,
                ))
            };
            let Some(best) = sheet
                .columns()
                .filter(|&column| score(column).is_some())
                .min_by_key(|&column| score(column))
            else {
                continue;
            };
            table.roles[best.0] = Some(role);
            if let Some(rival) = sheet
                .columns()
                .find(|&column| !role.is_text && column != best && score(column) == score(best))
            {
                let [best, rival] = [best, rival].map(|column| sheet.describe_column(column));
                table.assumptions.push(format!(
                    "The columns {best} and {rival} could both be the {}. The first is used.",
                    uncapitalise(role.label)
                ));
            }
        }
        table.is_recognized = (format.is_complete)(&table);
        table.recognized_column_count = table
            .roles
            .iter()
            .flatten()
            .filter(|role| !role.is_text)
            .count();
        (format.refine_roles)(&mut table);
        table
    }

    pub(super) fn find_column(&self, role: &Role) -> Option<Column> {
        self.roles
            .iter()
            .position(|assigned| *assigned == Some(role))
            .map(Column)
    }

    /// Returns the column of the first of `roles` that the table has.
    pub fn find_first_column(&self, roles: &[&Role]) -> Option<Column> {
        roles.iter().find_map(|role| self.find_column(role))
    }

    pub(super) fn has_any_role(&self, roles: &[&Role]) -> bool {
        self.find_first_column(roles).is_some()
    }

    /// Gives `role` to `column`, and removes it from any other column.
    pub(super) fn assign_role(&mut self, column: Column, role: Option<&'static Role>) {
        self.roles
            .iter_mut()
            .filter(|assigned| **assigned == role)
            .for_each(|assigned| *assigned = None);
        self.roles[column.0] = role;
    }

    /// Applies the user's choice of a role, which supersedes the guesses behind the roles.
    pub fn override_role(&mut self, column: Column, role: Option<&'static Role>) {
        self.assign_role(column, role);
        self.assumptions.clear();
    }

    pub(super) fn list_headings(&self) -> String {
        join_list(
            &self
                .sheet
                .columns()
                .map(|column| self.sheet.describe_column(column))
                .collect::<Vec<_>>(),
        )
    }

    /// Gives `role` to the first unassigned column whose numbers all satisfy `is_allowed`, as an
    /// assumption.
    pub(super) fn guess_role(&mut self, role: &'static Role, is_allowed: fn(f64) -> bool) {
        let sheet = self.sheet.clone();
        let is_candidate = |column: &Column| {
            self.roles[column.0].is_none()
                && !sheet.heading(*column).has_token(STATISTIC_WORDS)
                && !(column.0 == 0 && sheet.is_row_index(*column))
                && sheet
                    .parse_column(*column)
                    .is_ok_and(|values| values.into_iter().all(is_allowed))
        };
        if let Some(column) = sheet.columns().find(is_candidate) {
            self.assign_role(column, Some(role));
            self.assumptions.push(format!(
                "No heading names the {}, so {} is assumed to hold it.",
                uncapitalise(role.label),
                sheet.describe_column(column)
            ));
        }
    }

    /// Gives `role` to the column that best distinguishes the rows. Text is preferred to numbers.
    pub(super) fn assign_label_role(&mut self, role: &'static Role) {
        let sheet = self.sheet.clone();
        let has_label_heading = |column: Column| role.rank_heading(sheet.heading(column)).is_some();
        let is_candidate = |&column: &Column| {
            let distinguishes_rows = sheet.has_text(column)
                && (column.0 == 0 || 2 * sheet.count_distinct(column) > sheet.records.len());
            let is_annotation = sheet
                .heading(column)
                .has_token("note notes comment comments footnotes weight");
            self.roles[column.0].is_none_or(|assigned| assigned == role)
                && (has_label_heading(column) || distinguishes_rows && !is_annotation)
        };
        let score = |&column: &Column| {
            let (is_text, distinct_count) = (sheet.has_text(column), sheet.count_distinct(column));
            (
                is_text,
                is_text && has_label_heading(column) && distinct_count == sheet.records.len(),
                distinct_count,
                usize::MAX - column.0,
            )
        };
        if let Some(column) = sheet.columns().filter(is_candidate).max_by_key(score) {
            self.assign_role(column, Some(role));
        }
    }
}
