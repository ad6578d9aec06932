//! Tables of cohorts' clearances with their weights and ages.

use super::precision::{LOWER_LIMIT, PATIENT_SD, SAMPLE_SIZE, UPPER_LIMIT};
use super::units::{self, Unit};
use super::{Column, Record, Result, Role, TableFormat, TableReader};
use crate::math::sample_sd;
use crate::model::WEEKS_PER_YEAR;
use crate::text::{format_significant, round_conversion_error, truncate_text};

pub const LABEL: Role = Role::text("Name", "label cohort group name agegroup study");
pub const CLEARANCE: Role = Role::number("Clearance", "cl clf clearance")
    .with_keywords("cl clearance")
    .with_units(units::CLEARANCE);
pub const STANDARD_ERROR: Role = Role::number(
    "Standard error",
    "se selog logse selogcl selncl sei stderror standarderror | rse",
)
.with_keywords("se rse");
pub const WEIGHT: Role = Role::number("Weight", "weight wt wgt bw bodyweight")
    .with_keywords("weight wt")
    .with_units(units::WEIGHT);
pub const AGE: Role =
    Role::number("Postnatal age", "age pna postnatalage meanage medianage").with_units(units::AGE);
pub const POSTMENSTRUAL_AGE: Role =
    Role::number("Postmenstrual age", "pma postmenstrualage").with_units(units::AGE);
pub const GESTATIONAL_AGE: Role =
    Role::number("Gestational age", "gestation ga gestationalage").with_units(units::AGE);

/// The gestational age, in weeks, of a cohort for which none is given.
pub const TERM_WEEKS: f64 = 40.0;
const WEEKS: Unit = units::AGE[2];
const STANDARD_WEIGHT_KG: f64 = 70.0;
const ALLOMETRIC_EXPONENT: f64 = 0.75;

pub static FORMAT: TableFormat = TableFormat {
    roles: &[
        LABEL,
        STANDARD_ERROR,
        LOWER_LIMIT,
        UPPER_LIMIT,
        PATIENT_SD,
        SAMPLE_SIZE,
        CLEARANCE,
        WEIGHT,
        AGE,
        POSTMENSTRUAL_AGE,
        GESTATIONAL_AGE,
    ],
    description: "each cohort’s clearance (cl), its weight and its age, with the standard error of the log clearance (se), confidence limits, or an SD and n",
    is_complete: |table| {
        let required: [&[&Role]; 4] = [
            &[&CLEARANCE],
            &[&WEIGHT],
            &[&AGE, &POSTMENSTRUAL_AGE],
            &[&STANDARD_ERROR, &LOWER_LIMIT, &PATIENT_SD],
        ];
        required.iter().all(|roles| table.has_any_role(roles))
    },
    refine_roles: |table| table.assign_label_role(&LABEL),
};

pub struct GrowthCohort {
    pub row: u64,
    pub label: String,
    /// In L/h.
    pub clearance: f64,
    pub log_standard_error: f64,
    pub weight_kg: f64,
    pub age_years: f64,
    /// `None` if the table has neither a gestational nor a postmenstrual age.
    pub gestation_weeks: Option<f64>,
}

type FieldReader<'a> = Box<dyn Fn(&Record) -> Result<f64> + 'a>;

/// Whether the standard errors are nearly proportional to the clearances, as those of a log are not.
fn scales_with_clearance(reader: &TableReader, error: Column, clearance: Column) -> bool {
    let (Ok(errors), Ok(clearances)) = (
        reader.sheet.parse_column(error),
        reader.sheet.parse_column(clearance),
    ) else {
        return false;
    };
    let (ln_errors, ln_ratios): (Vec<f64>, Vec<f64>) = errors
        .iter()
        .zip(clearances)
        .map(|(error, clearance)| (error.ln(), (error / clearance).ln()))
        .unzip();
    sample_sd(&ln_ratios) < sample_sd(&ln_errors).map(|sd| 0.5 * sd)
}

/// Creates a reader of the standard error of the log clearance.
fn create_error_reader<'a>(
    reader: &'a TableReader<'a>,
    clearance: Column,
) -> Result<FieldReader<'a>> {
    let sheet = reader.sheet;
    let Some(column) = reader.use_column(&STANDARD_ERROR) else {
        if let Some(([lower, upper], z_score)) = reader.use_limits()? {
            [lower, upper]
                .into_iter()
                .for_each(|limit| reader.consume_shared_tokens(limit, clearance));
            return Ok(Box::new(move |record| {
                Ok(
                    (sheet.parse_positive(record, upper)? / sheet.parse_positive(record, lower)?)
                        .ln()
                        / (2.0 * z_score),
                )
            }));
        }
        let [sd, size] = reader
            .use_columns([&PATIENT_SD, &SAMPLE_SIZE])
            .ok_or_else(|| {
                reader.create_missing_column_error(
                    "the standard error, each of the two limits, or the SD and n",
                )
            })?;
        reader.consume_shared_tokens(sd, clearance);
        // The delta method: the standard error of a log is the relative standard error.
        return Ok(Box::new(move |record| {
            Ok(sheet.parse_positive(record, sd)?
                / sheet.parse_positive(record, size)?.sqrt()
                / sheet.parse_positive(record, clearance)?)
        }));
    };
    let (heading, name) = (sheet.heading(column), sheet.describe_column(column));
    let is_large = sheet.records.iter().any(|record| {
        sheet
            .parse_number(record, column)
            .is_ok_and(|error| error > 1.0)
    });
    let is_in_own_unit = is_large || scales_with_clearance(reader, column, clearance);
    let has_signs = sheet.values(column).any(|cell| cell.ends_with('%'));
    let stated = if heading.has_token("log ln")
        || heading.name.contains("log")
        || heading.name.contains("ln")
    {
        Some(0)
    } else if has_signs || is_large && (heading.has_percent_unit() || heading.has_token("rse")) {
        Some(1)
    } else if units::find_unit_in_tokens(units::CLEARANCE, &heading.tokens).is_some() {
        Some(2)
    } else {
        // The page's own headings, cl and se, mean the standard error of the log.
        (!is_large && heading.tokens == ["rse"]
            || !is_in_own_unit
                && heading.tokens == ["se"]
                && sheet.heading(clearance).tokens == ["cl"])
        .then_some(0)
    };
    let doubt = stated.is_none().then(|| {
        format!(
            "Is {name} of the log of the clearance, in percent, or in the clearance’s own unit?"
        )
    });
    let options = ["of its log", "in percent", "in its unit"];
    let scale = reader.review.choose(
        "error",
        "The clearance’s standard error is".into(),
        &options,
        stated.unwrap_or(if is_in_own_unit && !heading.has_percent_unit() {
            2
        } else {
            0
        }),
        doubt,
    );
    reader.review.add_note(format!(
        "The clearance’s standard error is taken to be {}.",
        options[scale]
    ));
    reader.consume_tokens(column, "% log ln");
    reader.consume_shared_tokens(column, clearance);
    Ok(Box::new(move |record| {
        Ok(sheet.parse_positive(record, column)?
            / [1.0, 100.0, sheet.parse_positive(record, clearance)?][scale])
    }))
}

/// Reads the unit of a column of postnatal ages. Unstated, it is the largest one under which every
/// weight is plausible, and anything but years is an assumption.
fn read_age_unit(
    reader: &TableReader,
    column: Column,
    parse_weight: &dyn Fn(&Record) -> Result<f64>,
) -> Unit {
    let sheet = reader.sheet;
    // A bound well below the third centile of weight for age, from one year on.
    let is_plausible =
        |years: f64, weight_kg: f64| years < 1.0 || weight_kg >= 3.0 + 1.2 * years.min(18.0);
    let fits = |unit: &Unit| {
        sheet.records.iter().all(|record| {
            sheet
                .parse_number(record, column)
                .ok()
                .zip(parse_weight(record).ok())
                .is_none_or(|(age, weight)| is_plausible(age * unit.factor, weight))
        })
    };
    let (name, years, days) = (sheet.describe_column(column), units::AGE[0], units::AGE[3]);
    let (guess, doubt) = match units::AGE.iter().copied().find(fits).unwrap_or(days) {
        _ if sheet.heading(column).name == "pna" => (
            days,
            Some(format!("Is {name} in days, weeks, months or years?")),
        ),
        unit if unit == years => (years, None),
        unit => (
            unit,
            Some(format!(
                "In years, {name} is too old for the weights. Is it in months, weeks or days?"
            )),
        ),
    };
    reader.read_unit("age", column, guess, doubt)
}

pub fn read_growth_cohorts<'a>(reader: &'a TableReader<'a>) -> Result<Vec<GrowthCohort>> {
    let (sheet, review) = (reader.sheet, reader.review);
    let missing_error =
        || reader.create_missing_column_error("the clearance, which the weight and which the age");
    let [clearance, weight] = reader
        .use_columns([&CLEARANCE, &WEIGHT])
        .ok_or_else(missing_error)?;
    [clearance, weight]
        .into_iter()
        .for_each(|column| reader.consume_tokens(column, "mean median typical body f"));
    let convert = |record: &Record, column, factor: f64| {
        sheet.parse_number(record, column).map(|value| {
            if factor == 1.0 {
                value
            } else {
                round_conversion_error(value * factor)
            }
        })
    };
    let (clearance_unit, weight_unit) = (
        reader.read_unit("cl", clearance, units::CLEARANCE[0], None),
        reader.read_weight_unit(weight),
    );
    let parse_weight = |record: &Record| convert(record, weight, weight_unit.factor);
    let (reference_weight, exponent) = if clearance_unit.name.ends_with("70kg") {
        let doubt = format!(
            "Was {} standardised to 70 kg allometrically, or in proportion to weight?",
            sheet.describe_column(clearance)
        );
        let choice = review.choose(
            "standardisation",
            "Standardised by".into(),
            &["weight to the power 0.75", "weight"],
            0,
            Some(doubt),
        );
        (STANDARD_WEIGHT_KG, [ALLOMETRIC_EXPONENT, 1.0][choice])
    } else {
        (1.0, f64::from(clearance_unit.is_per_kg()))
    };
    let parse_error = create_error_reader(reader, clearance)?;

    let age = reader
        .use_column(&AGE)
        .map(|column| (column, read_age_unit(reader, column, &parse_weight).factor));
    let read_weeks = |key, role| {
        reader.use_column(role).map(|column| {
            (
                column,
                reader.read_unit(key, column, WEEKS, None).factor / WEEKS.factor,
            )
        })
    };
    let gestation = read_weeks("gestation", &GESTATIONAL_AGE);
    let postmenstrual = if age.is_some() && gestation.is_some() {
        None
    } else {
        read_weeks("pma", &POSTMENSTRUAL_AGE)
    };
    let parse_ages = |record: &Record| -> Result<(f64, f64)> {
        let parse = |field: Option<(Column, f64)>| {
            field
                .map(|(column, factor)| convert(record, column, factor))
                .transpose()
        };
        let gestation = parse(gestation.filter(|field| !record.is_missing(field.0)))?;
        match (parse(age)?, parse(postmenstrual)?) {
            (Some(years), Some(weeks)) => Ok((
                years,
                round_conversion_error(weeks - years * WEEKS_PER_YEAR),
            )),
            (Some(years), None) => Ok((years, gestation.unwrap_or(TERM_WEEKS))),
            (None, Some(weeks)) => {
                let gestation = gestation.unwrap_or(weeks.min(TERM_WEEKS));
                Ok((
                    round_conversion_error((weeks - gestation) / WEEKS_PER_YEAR),
                    gestation,
                ))
            }
            (None, None) => Err(missing_error()),
        }
    };
    let read_cohort = |(index, record): (usize, &Record)| {
        let weight_kg = review.collect_error(
            sheet
                .parse_positive(record, weight)
                .and_then(|_| parse_weight(record)),
        );
        let size_factor = (weight_kg.unwrap_or(1.0) / reference_weight).powf(exponent);
        let (clearance, error, ages) = (
            convert(record, clearance, clearance_unit.factor * size_factor),
            parse_error(record),
            parse_ages(record),
        );
        let (clearance, error, ages) = (
            review.collect_error(clearance),
            review.collect_error(error),
            review.collect_error(ages),
        );
        Some(GrowthCohort {
            row: record.row,
            label: reader.read_label(&LABEL, record, index),
            clearance: clearance?,
            log_standard_error: round_conversion_error(error?),
            weight_kg: weight_kg?,
            age_years: ages?.0,
            gestation_weeks: gestation.or(postmenstrual).and(ages).map(|ages| ages.1),
        })
    };
    let cohorts: Vec<GrowthCohort> = reader
        .remove_summary_rows(sheet.records.iter().collect(), None, &|_| Vec::new())
        .into_iter()
        .enumerate()
        .filter_map(read_cohort)
        .collect();
    review.set_preview(cohorts.iter().map(|cohort| {
        let [clearance, error, weight, age] = [cohort.clearance, cohort.log_standard_error, cohort.weight_kg, cohort.age_years].map(|value| format_significant(value, 3));
        format!("{}: {clearance} L/h with a log standard error of {error}, at {weight} kg and age {age} y", truncate_text(&cohort.label))
    }));
    reader.finish(&|column| !sheet.heading(column).has_token("unit units"))?;
    if cohorts.is_empty() {
        Err(crate::scenario::InputError::Other(
            "The table has only summary rows.".into(),
        ))
    } else {
        Ok(cohorts)
    }
}
