//! Converts doses and concentrations to mg and mg/L, and questions assumed units that imply an
//! impossible volume of distribution.

use std::collections::HashMap;

use super::doses::DoseLayout;
use super::roles::DOSE;
use super::{DosingData, DosingReader};
use crate::import::units::{self, Unit};
use crate::math::median;
use crate::model::kinetics::{Dose, DoseContext, Subject};
use crate::scenario::InputError;
use crate::text::{format_significant, round_conversion_error};

/// In L/kg. The lower end is half the volume of plasma.
const PLAUSIBLE_VOLUMES_PER_KG: std::ops::Range<f64> = 0.02..500.0;
/// In L, for subjects of unknown weight: from a newborn's plasma upwards.
const PLAUSIBLE_VOLUMES: std::ops::Range<f64> = 0.3..35_000.0;
/// The most that a concentration is assumed to accumulate at steady state.
const MAX_ACCUMULATION: f64 = 10.0;

impl DosingData {
    /// Creates each sampled subject, with its size relative to `reference_weight`. The samples keep
    /// their order. A subject whose values are out of range has no doses.
    pub fn create_subjects(&self, reference_weight: f64) -> Vec<Subject> {
        let mut doses: HashMap<&str, Vec<Dose>> = HashMap::new();
        self.doses
            .iter()
            .for_each(|dose| doses.entry(&dose.subject).or_default().push(dose.value));
        let create_subject = |events: &[super::Event<_>]| {
            let (name, samples) = (
                &events[0].subject,
                events.iter().map(|event| event.value).collect::<Vec<_>>(),
            );
            let size = self
                .weights
                .get(name)
                .map_or(1.0, |weight| weight / reference_weight);
            Subject::new(
                doses.get(&**name).map_or(&[], Vec::as_slice),
                &samples,
                size,
            )
            .ok()
        };
        self.samples
            .chunk_by(|a, b| a.subject == b.subject)
            .map(create_subject)
            .collect::<Option<_>>()
            .unwrap_or_default()
    }

    pub fn compute_median_weight(&self) -> Option<f64> {
        (!self.weights.is_empty()).then(|| {
            round_conversion_error(median(&self.weights.values().copied().collect::<Vec<_>>()))
        })
    }

    /// Returns the median over subjects of an upper bound on the volume: the amount given before a
    /// sample, over its concentration.
    fn compute_volume_bound(&self) -> Option<f64> {
        let compute_bound = |subject: &Subject| {
            let compute_amount = |dose: &Dose| {
                dose.amount
                    * if matches!(dose.past, DoseContext::SteadyState(_)) {
                        MAX_ACCUMULATION
                    } else {
                        1.0
                    }
            };
            let highest = subject
                .samples()
                .iter()
                .filter(|sample| !sample.is_below)
                .max_by(|a, b| a.concentration.total_cmp(&b.concentration))?;
            let amount: f64 = subject
                .doses()
                .iter()
                .filter(|dose| dose.time <= highest.time)
                .map(compute_amount)
                .sum();
            (amount > 0.0).then(|| amount / highest.concentration)
        };
        let bounds: Vec<f64> = self
            .create_subjects(1.0)
            .iter()
            .filter_map(compute_bound)
            .collect();
        (!bounds.is_empty()).then(|| median(&bounds))
    }
}

impl DosingReader<'_> {
    /// Returns the units of dose and concentration.
    fn choose_units(&self, data: &DosingData, layout: DoseLayout) -> [Unit; 2] {
        let (reader, weight) = (self.reader, data.compute_median_weight());
        let dose_column = reader
            .use_column(&DOSE)
            .filter(|_| layout != DoseLayout::Absent);
        let stated_dose = dose_column.map_or(Some(units::AMOUNT[0]), |column| {
            reader.consume_stated_unit(column)
        });
        let stated_level = reader.consume_stated_unit(self.concentration);
        let volume_bound = data.compute_volume_bound();
        let compute_volume = |[dose, level]: [Unit; 2]| {
            Some(
                volume_bound? * dose.factor * if dose.is_per_kg() { weight? } else { 1.0 }
                    / level.factor,
            )
        };
        let is_plausible = |units: &[Unit; 2]| {
            let is_in_range = |volume: f64| {
                weight.map_or(PLAUSIBLE_VOLUMES.contains(&volume), |weight| {
                    PLAUSIBLE_VOLUMES_PER_KG.contains(&(volume / weight))
                })
            };
            volume_bound.is_none()
                || units[0].is_molar() != units[1].is_molar()
                || compute_volume(*units).is_some_and(is_in_range)
        };
        // The usual units come first, then mg/kg, ng/mL and µg.
        let candidates = [(0, 0), (1, 0), (0, 3), (1, 3), (2, 0)].map(|(dose, level)| {
            [
                stated_dose.unwrap_or(units::AMOUNT[dose]),
                stated_level.unwrap_or(units::CONCENTRATION[level]),
            ]
        });
        let guess = candidates
            .into_iter()
            .find(is_plausible)
            .unwrap_or(candidates[0]);
        let mut volume_doubt = compute_volume(candidates[0]).filter(|_| !is_plausible(&candidates[0])).map(|volume| {
            let (at_weight, [dose, level]) = (weight.map_or(String::new(), |weight| format!(" at {} kg", format_significant(weight, 3))), candidates[0].map(|unit| unit.name));
            format!("With doses in {dose} and concentrations in {level}, the volume would be about {} L{at_weight}, which is implausible. Check the units: the dose may be per kg, or the concentration in ng/mL.", format_significant(volume, 2))
        });
        let dose_unit = dose_column.map_or(units::AMOUNT[0], |column| {
            let name = reader.sheet.describe_column(column);
            let per_kg_doubt =
                (layout == DoseLayout::RepeatedAmount && weight.is_some()).then(|| {
                    format!("Is {name} the whole dose, or the dose for each kg? Choose its unit.")
                });
            let unit = reader.choose_unit(
                "dose",
                column,
                stated_dose,
                guess[0],
                per_kg_doubt.or(volume_doubt.take_if(|_| stated_dose.is_none())),
            );
            if unit.is_per_kg() && weight.is_none() {
                reader.review.add_error(InputError::Other(format!(
                    "{name} is for each kg. Which column is the weight?"
                )));
            }
            unit
        });
        [
            dose_unit,
            reader.choose_unit(
                "conc",
                self.concentration,
                stated_level,
                guess[1],
                volume_doubt,
            ),
        ]
    }

    pub(super) fn convert_units(&self, data: &mut DosingData, layout: DoseLayout) {
        let (review, [dose_unit, level_unit]) =
            (self.reader.review, self.choose_units(data, layout));
        let reason = "One of dose and concentration is in moles and the other in grams. What is the drug’s molar mass?";
        let molar_mass = (dose_unit.is_molar() != level_unit.is_molar())
            .then(|| {
                review.collect_error(review.ask_number("molar", "Molar mass in g/mol", reason))
            })
            .flatten();
        if dose_unit.is_molar() && level_unit.is_molar() {
            review.add_note("Where the page says mg, read mmol.".into());
        }
        let [dose_factor, level_factor] = [dose_unit, level_unit]
            .map(|unit| unit.factor * molar_mass.filter(|_| unit.is_molar()).unwrap_or(1.0));
        for dose in &mut data.doses {
            let weight = data
                .row_weights
                .get(&dose.row)
                .filter(|_| dose_unit.is_per_kg())
                .unwrap_or(&1.0);
            dose.value.amount = round_conversion_error(dose.value.amount * dose_factor * weight);
        }
        data.samples.iter_mut().for_each(|sample| {
            sample.value.concentration =
                round_conversion_error(sample.value.concentration * level_factor)
        });
    }
}
