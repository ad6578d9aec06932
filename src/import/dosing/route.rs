//! Decides between the intravenous and the oral route, from the file's columns or its concentrations.

use super::doses::DoseLayout;
use super::roles::{COMPARTMENT, ROUTE};
use super::samples::parse_code;
use super::{DosingData, DosingReader, EventRow, RowKind};
use crate::import::heading::is_listed;
use crate::import::{Column, Role};
use crate::model::kinetics::{PooledFit, Subject};

const ALLOMETRIC_EXPONENT: f64 = 0.75;
/// The oral model contains the intravenous one as a limit, so it must lower the deviance by this much.
const DECISIVE_DEVIANCE: f64 = 15.0;
/// An oral fit that lowers the deviance by this much is worth a question, whatever its clearance.
const SUGGESTIVE_DEVIANCE: f64 = 6.0;
/// The data do not exclude an oral fit whose deviance is within this of the intravenous fit's.
const COMPATIBLE_DEVIANCE: f64 = 4.0;
/// The route matters if it changes the log of the clearance by more than this.
const MATERIAL_LOG_DIFFERENCE: f64 = 0.1;

/// What the concentrations after bolus doses say about the route.
#[derive(Default)]
pub struct RouteEvidence {
    pub favours_oral: bool,
    /// An oral fit is somewhat better than the intravenous one, or as good with a different clearance.
    is_undecided: bool,
}

pub fn compare_routes(subjects: &[Subject]) -> RouteEvidence {
    let mut evidence = RouteEvidence::default();
    if let Some(intravenous) = PooledFit::fit_intravenous(subjects, ALLOMETRIC_EXPONENT) {
        for oral in PooledFit::profile_absorption(subjects, ALLOMETRIC_EXPONENT) {
            let (improvement, log_difference) = (
                intravenous.deviance - oral.deviance,
                (oral.clearance / intravenous.clearance).ln().abs(),
            );
            evidence.favours_oral |= improvement > DECISIVE_DEVIANCE;
            evidence.is_undecided |= improvement > SUGGESTIVE_DEVIANCE
                || improvement > -COMPATIBLE_DEVIANCE && log_difference > MATERIAL_LOG_DIFFERENCE;
        }
    }
    evidence
}

impl DosingReader<'_> {
    /// Returns the one code that the dose rows have in the column with `role`.
    fn read_dose_code(&self, rows: &[EventRow], role: &Role) -> Option<(Column, String)> {
        let column = self.reader.use_column(role)?;
        let mut codes = rows
            .iter()
            .filter(|row| row.is_dose())
            .filter_map(|row| Some((row.record, parse_code(row.record, column)?)));
        let (_, first) = codes.next()?;
        if let Some((record, _)) = codes.find(|(_, code)| *code != first) {
            self.reader.reject_cell(record, column, "doses go in by more than one route, and the model has one. Fit each route’s subjects separately.");
        }
        Some((column, first))
    }

    /// Whether the file states the oral route: in words, by an infusion, or by its compartments.
    fn read_stated_route(
        &self,
        rows: &[EventRow],
        layout: DoseLayout,
        data: &DosingData,
    ) -> Option<bool> {
        let in_words = self.read_dose_code(rows, &ROUTE).and_then(|(_, code)| {
            match code.replace(['.', ' '], "") {
                word if is_listed("po oral sc im ev extravascular", &word) => Some(true),
                word => is_listed("iv bolus ivbolus infusion intravenous", &word).then_some(false),
            }
        });
        // Where every row is a sample, its compartment is that of the sample.
        let by_compartment = (layout == DoseLayout::DoseRows)
            .then(|| self.read_dose_code(rows, &COMPARTMENT))
            .flatten()
            .and_then(|(column, dose_code)| {
                let is_sample = |row: &&EventRow| {
                    row.kind == RowKind::Observation
                        && Some(row.record.row) == data.samples.first().map(|sample| sample.row)
                };
                Some(parse_code(rows.iter().find(is_sample)?.record, column)? != dose_code)
            });
        in_words
            .or(data
                .doses
                .iter()
                .any(|dose| dose.value.duration > 0.0)
                .then_some(false))
            .or(by_compartment)
    }

    /// Whether the doses are oral. The user is asked if the file does not say and the
    /// concentrations cannot decide, or if they contradict what it says.
    pub(super) fn read_route(
        &self,
        rows: &[EventRow],
        layout: DoseLayout,
        data: &DosingData,
    ) -> bool {
        let (stated, subjects) = (
            self.read_stated_route(rows, layout, data),
            data.create_subjects(data.compute_median_weight().unwrap_or(1.0)),
        );
        let is_bolus =
            stated != Some(true) && data.doses.iter().all(|dose| dose.value.duration == 0.0);
        let RouteEvidence {
            favours_oral,
            is_undecided,
        } = if is_bolus {
            compare_routes(&subjects)
        } else {
            RouteEvidence::default()
        };
        let doubt = match stated {
            Some(false) if favours_oral => Some(
                "The file implies an intravenous bolus, but the concentrations rise after it. Is the route intravenous or oral?",
            ),
            None if is_undecided && !favours_oral => Some(
                "The file does not give the route, and its samples fit both an intravenous bolus and an oral dose. Is the route intravenous or oral?",
            ),
            _ => None,
        };
        self.reader.review.choose(
            "route",
            "Route".into(),
            &["intravenous", "oral"],
            stated.unwrap_or(favours_oral).into(),
            doubt.map(String::from),
        ) == 1
    }
}
