//! Tables of subjects, exposures and responses: one response in each row, or NONMEM's layout, in which
//! DVID tells concentrations from responses.

use std::collections::HashMap;

use super::covariate::CovariateReader;
use super::heading::{is_listed, quote, tokenize};
use super::{Column, Record, Result, Role, Table, TableFormat, TableReader};
use crate::math::mean;
use crate::scenario::InputError;
use crate::text::{format_significant, truncate_text};

pub const SUBJECT: Role = Role::text(
    "Subject",
    "id | subject subjid usubjid subjectid patient patientid | animal rabbit rat mouse dog donor | run plate curve",
);
pub const DOSE: Role = Role::number("Dose rate", "dose doserate | amt").with_keywords("dose");
pub const CONCENTRATION: Role = Role::number(
    "Concentration",
    "conc concentration exposure | css cavg cav cp auc cmax ctrough",
)
.with_keywords("conc concentration exposure");
pub const RESPONSE: Role = Role::number(
    "Response",
    "response resp effect biomarker pd | y e density absorbance signal activity inhibition",
)
.with_keywords("response effect biomarker delta change");
pub const DEPENDENT_VARIABLE: Role = Role::number("Dependent variable (DV)", "dv");
const OBSERVATION_TYPE: Role = Role::text("Observation type (DVID)", "dvid ytype");
const TIME: Role = Role::text("Time", "time tafd");
const EVENT_ID: Role = Role::number("Event identifier (EVID)", "evid");
const MISSING_FLAG: Role = Role::number("Missing value flag (MDV)", "mdv");
pub const COVARIATE: Role = Role::number("Covariate", "x covariate");

pub static FORMAT: TableFormat = TableFormat {
    roles: &[
        SUBJECT,
        RESPONSE,
        CONCENTRATION,
        DOSE,
        DEPENDENT_VARIABLE,
        OBSERVATION_TYPE,
        TIME,
        EVENT_ID,
        MISSING_FLAG,
        COVARIATE,
    ],
    description: "the subject, the dose or the concentration, and the response, with an optional covariate; or NONMEM’s ID, TIME, DV and DVID",
    is_complete: |table| {
        let has_responses = table.has_any_role(&[&RESPONSE, &DEPENDENT_VARIABLE])
            && table.has_any_role(&[&CONCENTRATION, &DOSE])
            && !table.has_any_role(&[&EVENT_ID]);
        table.has_any_role(&[&SUBJECT]) && (has_responses || has_observation_types(table))
    },
    refine_roles,
};

/// A response at an exposure, or a concentration at a dose rate.
pub struct Measurement {
    pub row: u64,
    pub subject: String,
    pub exposure: f64,
    pub value: f64,
    pub x: Option<f64>,
}

pub struct ExposureResponseData {
    /// There is at least one.
    pub responses: Vec<Measurement>,
    pub samples: Vec<Measurement>,
    pub uses_doses: bool,
    pub is_falling: bool,
    pub exposure_name: String,
    pub response_name: String,
    pub covariate_name: Option<String>,
}

fn has_observation_types(table: &Table) -> bool {
    [&DEPENDENT_VARIABLE, &OBSERVATION_TYPE]
        .iter()
        .all(|role| table.has_any_role(&[role]))
}

fn refine_roles(table: &mut Table) {
    let has_named_covariate = table.has_any_role(&[&COVARIATE]);
    table.guess_group_covariate(&COVARIATE, usize::MAX);
    if let Some(column) = table.find_column(&COVARIATE).filter(|&column| {
        !has_named_covariate && !table.sheet.heading(column).has_token("x covariate")
    }) {
        table.assumptions.push(format!(
            "Is {} a covariate of EC50? If not, set it to “Not used”.",
            table.sheet.describe_column(column)
        ));
    }
    if !has_observation_types(table) {
        if !table.has_any_role(&[&CONCENTRATION, &DOSE]) {
            table.guess_role(&CONCENTRATION, |value| value >= 0.0);
        }
        if !table.has_any_role(&[&RESPONSE, &DEPENDENT_VARIABLE]) {
            table.guess_role(&RESPONSE, |_| true);
        }
    }
}

/// Whether the responses fall with exposure, from their covariance with its rank. The covariance is within
/// subjects if any has several exposures.
fn is_falling(responses: &[Measurement]) -> bool {
    let exposures = crate::math::sorted(
        &responses
            .iter()
            .map(|response| response.exposure)
            .collect::<Vec<_>>(),
    );
    let compute_covariance = |group: &[&Measurement]| {
        let ranks: Vec<f64> = group
            .iter()
            .map(|response| {
                exposures.partition_point(|&exposure| exposure < response.exposure) as f64
            })
            .collect();
        let mean_rank = mean(&ranks);
        group
            .iter()
            .zip(ranks)
            .map(|(response, rank)| response.value * (rank - mean_rank))
            .sum::<f64>()
    };
    let mut by_subject: Vec<&Measurement> = responses.iter().collect();
    by_subject.sort_by_key(|response| &response.subject);
    let within_subjects: f64 = by_subject
        .chunk_by(|a, b| a.subject == b.subject)
        .map(compute_covariance)
        .sum();
    (if within_subjects == 0.0 {
        compute_covariance(&by_subject)
    } else {
        within_subjects
    }) < 0.0
}

struct ResponseReader<'a> {
    reader: &'a TableReader<'a>,
    /// By row number.
    subject_names: HashMap<u64, &'a str>,
    covariate: Option<CovariateReader<'a>>,
}

impl ResponseReader<'_> {
    /// The data keep their own units, so any unit in the heading is only a label.
    fn use_column(&self, role: &Role) -> Option<Column> {
        self.reader.use_column(role).inspect(|&column| {
            self.reader.consume_tokens_if(column, &|token| {
                *role == RESPONSE || !is_listed("log ln", token)
            })
        })
    }

    fn parse_exposure(&self, record: &Record, column: Column) -> Result<f64> {
        let exposure = self.reader.sheet.parse_number(record, column)?;
        if exposure < 0.0 {
            return Err(self.reader.sheet.create_value_error(
                record,
                column,
                "is negative, but an exposure is 0 or more.",
            ));
        }
        Ok(exposure)
    }

    fn read_measurement(
        &self,
        record: &Record,
        exposure: Result<f64>,
        value: Result<f64>,
    ) -> Option<Measurement> {
        let review = self.reader.review;
        let x = self
            .covariate
            .as_ref()
            .and_then(|covariate| review.collect_error(covariate.parse(record)));
        let (exposure, value) = (review.collect_error(exposure), review.collect_error(value));
        Some(Measurement {
            row: record.row,
            subject: self.subject_names[&record.row].into(),
            exposure: exposure?,
            value: value?,
            x,
        })
    }

    fn read_plain_rows(&self, records: &[&Record]) -> Result<ExposureResponseData> {
        let (reader, sheet) = (self.reader, self.reader.sheet);
        let response = self
            .use_column(&RESPONSE)
            .or_else(|| self.use_column(&DEPENDENT_VARIABLE))
            .ok_or_else(|| reader.create_missing_column_error("the response"))?;
        let (exposure, sample_column, uses_doses) = match (
            self.use_column(&DOSE),
            self.use_column(&CONCENTRATION),
        ) {
            (Some(dose), Some(concentration)) => {
                let [dose_name, concentration_name] =
                    [dose, concentration].map(|column| sheet.describe_column(column));
                let doubt = format!(
                    "Does {dose_name} drive the response, with {concentration_name} as samples that give clearance? Or does {concentration_name} drive it directly?"
                );
                let has_gaps = records
                    .iter()
                    .any(|record| record.is_missing(concentration));
                let options = [
                    "the dose, with concentrations as samples",
                    "the concentration",
                ];
                match reader.review.choose(
                    "input",
                    "The exposure is".into(),
                    &options,
                    usize::from(!has_gaps),
                    (!has_gaps).then_some(doubt),
                ) {
                    0 => (dose, Some(concentration), true),
                    _ => (concentration, None, false),
                }
            }
            (Some(dose), None) => (dose, None, true),
            (None, Some(concentration)) => (concentration, None, false),
            (None, None) => {
                return Err(reader.create_missing_column_error("the dose or the concentration"));
            }
        };
        let (mut responses, mut samples) = (Vec::new(), Vec::new());
        for record in records {
            let is_dosed = self.parse_exposure(record, exposure) != Ok(0.0);
            let sample_column =
                sample_column.filter(|&column| !record.is_missing(column) && is_dosed);
            samples.extend(sample_column.and_then(|column| {
                self.read_measurement(
                    record,
                    self.parse_exposure(record, exposure),
                    sheet.parse_positive(record, column),
                )
            }));
            if sample_column.is_none() || !record.is_missing(response) {
                responses.extend(self.read_measurement(
                    record,
                    self.parse_exposure(record, exposure),
                    sheet.parse_number(record, response),
                ));
            }
        }
        if uses_doses && samples.is_empty() {
            reader.review.add_note("Without concentrations, clearance is fixed at 1, so EC50 is the dose that gives half of the maximum effect.".into());
        }
        let [exposure_name, response_name] =
            [exposure, response].map(|column| sheet.heading(column).text.clone());
        Ok(ExposureResponseData {
            responses,
            samples,
            uses_doses,
            is_falling: false,
            exposure_name,
            response_name,
            covariate_name: None,
        })
    }

    /// Pairs each response with the concentration of the same subject and time.
    fn read_nonmem_rows(&self, records: &[&Record]) -> Result<ExposureResponseData> {
        let (reader, sheet) = (self.reader, self.reader.sheet);
        let [value, kind, time] = reader
            .use_columns([&DEPENDENT_VARIABLE, &OBSERVATION_TYPE, &TIME])
            .ok_or_else(|| reader.create_missing_column_error("the time"))?;
        let flags = [&EVENT_ID, &MISSING_FLAG, &DOSE].map(|role| self.use_column(role));
        let is_set = |record: &Record, column: Option<Column>| {
            column.is_some_and(|column| {
                sheet
                    .parse_number(record, column)
                    .is_ok_and(|flag| flag != 0.0)
            })
        };
        let is_dose = |record: &Record| {
            is_set(record, flags[2])
                && !sheet
                    .parse_number(record, value)
                    .is_ok_and(|value| value != 0.0)
                && sheet.heading(flags[2].unwrap_or(value)).has_token("amt")
        };
        let observations: Vec<&Record> = records
            .iter()
            .copied()
            .filter(|record| {
                !is_set(record, flags[0]) && !is_set(record, flags[1]) && !is_dose(record)
            })
            .collect();
        let mut kinds: Vec<&str> = Vec::new();
        for record in &observations {
            if !kinds.contains(&record.text(kind)) && kinds.len() == 2 {
                return Err(sheet.create_value_error(record, kind, "is a third kind of observation. The model takes one concentration and one response."));
            }
            kinds.extend((!kinds.contains(&record.text(kind))).then(|| record.text(kind)));
        }
        kinds.sort_unstable();
        if kinds.len() != 2 {
            return Err(InputError::Other(format!(
                "{} needs two values: one for concentrations, and one for responses.",
                sheet.describe_column(kind)
            )));
        }
        let named_index = kinds.iter().position(|label| {
            tokenize(label)
                .iter()
                .any(|token| is_listed("cp pk conc concentration", token))
        });
        let doubt = format!(
            "Which value of {} marks the concentrations? {} is assumed.",
            sheet.describe_column(kind),
            quote(kinds[0])
        );
        let label = format!("Concentrations have {}", sheet.describe_column(kind));
        let concentration_kind = kinds[reader.review.choose(
            "concentration-kind",
            label,
            &kinds,
            named_index.unwrap_or(0),
            named_index.is_none().then_some(doubt),
        )];
        let get_key = |record: &Record| {
            (
                self.subject_names[&record.row].to_string(),
                sheet
                    .parse_number(record, time)
                    .map_or_else(|_| record.text(time).into(), |time| time.to_string()),
            )
        };
        let (concentrations, response_records): (Vec<&Record>, Vec<&Record>) = observations
            .into_iter()
            .partition(|record| record.text(kind) == concentration_kind);
        let mut exposures = HashMap::new();
        for record in concentrations {
            let exposure = reader
                .review
                .collect_error(self.parse_exposure(record, value))
                .unwrap_or(0.0);
            if exposures
                .insert(get_key(record), exposure)
                .is_some_and(|earlier| earlier != exposure)
            {
                reader.reject_cell(
                    record,
                    value,
                    "this subject already has another concentration at this time.",
                );
            }
        }
        let (mut responses, mut baseline_count, mut unpaired_rows) = (Vec::new(), 0, Vec::new());
        for record in response_records {
            let is_baseline = sheet
                .parse_number(record, time)
                .is_ok_and(|time| time <= 0.0);
            let paired_exposure = exposures.get(&get_key(record)).copied();
            baseline_count += usize::from(is_baseline && paired_exposure.is_none());
            match paired_exposure.or(is_baseline.then_some(0.0)) {
                Some(exposure) => responses.extend(self.read_measurement(
                    record,
                    Ok(exposure),
                    sheet.parse_number(record, value),
                )),
                None => unpaired_rows.push(record.row),
            }
        }
        if baseline_count > 0 {
            reader.review.add_assumption(format!("Responses at time 0 or before, without a concentration ({baseline_count}), are read as baselines at a concentration of 0."));
        }
        if let Some(row) = unpaired_rows.first() {
            reader.review.add_assumption(format!("Responses without a concentration at the same time are left out: {}, from row {row}.", unpaired_rows.len()));
        }
        reader.review.add_note("Each response is paired with the concentration at its time, so the model assumes that the effect has no delay.".into());
        let [exposure_name, response_name] = ["Concentration", "Response"].map(String::from);
        Ok(ExposureResponseData {
            responses,
            samples: Vec::new(),
            uses_doses: false,
            is_falling: false,
            exposure_name,
            response_name,
            covariate_name: None,
        })
    }
}

pub fn read_exposure_response<'a>(reader: &'a TableReader<'a>) -> Result<ExposureResponseData> {
    let (sheet, review) = (reader.sheet, reader.review);
    let subject = reader
        .use_column(&SUBJECT)
        .ok_or_else(|| reader.create_missing_column_error("the subject"))?;
    let records =
        reader.remove_summary_rows(sheet.records.iter().collect(), Some(subject), &|_| {
            Vec::new()
        });
    let response_reader = ResponseReader {
        reader,
        subject_names: reader.read_subject_names(&records, subject),
        covariate: CovariateReader::new(reader, &COVARIATE, &records),
    };
    let mut data = if has_observation_types(reader.table) {
        response_reader.read_nonmem_rows(&records)?
    } else {
        response_reader.read_plain_rows(&records)?
    };
    reader.finish(&|column| {
        sheet
            .heading(column)
            .has_token("note notes comment comments unit units cmt")
    })?;
    if data.responses.is_empty() {
        return Err(InputError::Other(
            "The table has no response with an exposure.".into(),
        ));
    }
    data.is_falling = is_falling(&data.responses);
    data.covariate_name = response_reader
        .covariate
        .map(|covariate| covariate.create_name().unwrap_or("Covariate x".into()));
    review.add_note(format!(
        "The response {} with exposure, so the direction is set to match.",
        if data.is_falling { "falls" } else { "rises" }
    ));
    review.add_note(
        data.covariate_name
            .as_ref()
            .map_or(String::new(), |_| "The covariate acts on EC50.".into()),
    );
    review.set_preview(data.responses.iter().map(|response| {
        let [value, exposure] =
            [response.value, response.exposure].map(|value| format_significant(value, 4));
        format!(
            "Subject {}: a response of {value} at a {} of {exposure}",
            truncate_text(&response.subject),
            if data.uses_doses {
                "dose"
            } else {
                "concentration"
            }
        )
    }));
    Ok(data)
}
