//! Tipping-point analysis: the trial's decision as a function of the prior weight w.

use crate::math::Component;
use crate::model::{ComponentPosteriors, SuccessRule};
use crate::panel::{PanelOutput, Quantity};

pub const PRIOR_WEIGHT_TITLE: &str = "Prior weight on borrowing w";

/// Formats `tipping_point` with the fewest decimals that keep the weight `w` on the same side of it.
fn format_tipping_point(tipping_point: f64, w: f64) -> String {
    let min_decimals = (1 - crate::text::compute_decimal_exponent(
        tipping_point.min(1.0 - tipping_point).max(1e-5),
    ))
    .max(2);
    let keeps_side = |&decimals: &i32| {
        crate::text::round_to_power_of_ten(tipping_point, -decimals).partial_cmp(&w)
            == tipping_point.partial_cmp(&w)
    };
    crate::text::format_fixed(
        tipping_point,
        (min_decimals..12).find(keeps_side).unwrap_or(12) as usize,
    )
}

/// One trial's decision as a function of the prior weight.
pub struct TippingAnalysis<'a, D> {
    sides: &'a ComponentPosteriors<D>,
    /// Each rule, with its posterior probability under the informative and the vague component.
    rules: Vec<(SuccessRule, [f64; 2])>,
}

impl<'a, D: Component> TippingAnalysis<'a, D> {
    pub fn new(sides: &'a ComponentPosteriors<D>, rules: &[SuccessRule]) -> Self {
        let probabilities = |&rule: &SuccessRule| {
            (
                rule,
                [&sides.borrowing, &sides.weak].map(|side| rule.probability(side)),
            )
        };
        Self {
            sides,
            rules: rules.iter().map(probabilities).collect(),
        }
    }

    /// Computes the posterior probability for the rule at index `rule`, at the prior weight `w`.
    pub fn compute_probability(&self, rule: usize, w: f64) -> f64 {
        let [informative, vague] = self.rules[rule].1;
        vague + self.sides.borrow_weight(w) * (informative - vague)
    }

    /// Finds the prior weight at which the posterior probability for `rule` crosses `cutoff`.
    pub fn find_root(&self, rule: usize, cutoff: f64) -> Option<f64> {
        self.sides.tipping_point(cutoff, self.rules[rule].1)
    }

    pub fn succeeds(&self, w: f64) -> bool {
        self.rules
            .iter()
            .enumerate()
            .all(|(index, (rule, _))| rule.is_met_by(self.compute_probability(index, w)))
    }

    /// Finds the prior weights at which the decision changes, in ascending order. A second rule can
    /// reverse the change.
    pub fn find_tipping_points(&self) -> Vec<f64> {
        let meets_other_rules = |excluded: usize, w: f64| {
            (0..self.rules.len()).all(|other| {
                other == excluded
                    || self.rules[other]
                        .0
                        .is_met_by(self.compute_probability(other, w))
            })
        };
        let find_crossing = |index: usize| {
            self.find_root(index, self.rules[index].0.certainty)
                .filter(|&w| meets_other_rules(index, w))
        };
        crate::math::sorted(
            &(0..self.rules.len())
                .filter_map(find_crossing)
                .collect::<Vec<_>>(),
        )
    }

    /// Reports the tipping points, and the decision at the prior weight `w`.
    pub fn report_tipping_points(&self, output: &mut PanelOutput, w: f64) {
        let (tipping_points, succeeds_at_zero, succeeds, probability) = (
            self.find_tipping_points(),
            self.succeeds(0.0),
            self.succeeds(w),
            self.compute_probability(0, w),
        );
        let first_point = tipping_points.first().copied();
        let missing_reason = if succeeds_at_zero {
            "none: always a success"
        } else {
            "none: always a failure"
        };
        output.add_number(
            "tipping.w",
            "Tipping point of the prior weight",
            first_point.map_or(Quantity::Missing(missing_reason), Quantity::probability),
        );
        output.add_number(
            "success.probability",
            "Posterior probability of a benefit",
            Quantity::probability(probability),
        );
        for (name, point) in ["tipping.w.text", "tipping.back.text"]
            .into_iter()
            .zip(&tipping_points)
        {
            output.add_readout(name, Quantity::from_text(&format_tipping_point(*point, w)));
        }
        output.add_readout(
            "verdict",
            Quantity::from_text(if succeeds { "Success" } else { "Failure" }),
        );
        output.sentence = match (first_point, succeeds_at_zero) {
            (Some(w), false) if w > 0.9999 => {
                "The trial succeeds only if the prior weight w is all but 1"
            }
            (Some(w), false) if w < 0.0001 => {
                "The trial succeeds unless the prior weight w is all but 0"
            }
            (Some(w), true) if w > 0.9999 => {
                "The trial succeeds unless the prior weight w is all but 1"
            }
            (Some(w), true) if w < 0.0001 => {
                "The trial succeeds only if the prior weight w is all but 0"
            }
            (Some(_), false) => {
                "The trial succeeds once the prior weight w is above {tipping.w.text}"
            }
            (Some(_), true) => {
                "The trial succeeds only while the prior weight w is below {tipping.w.text}"
            }
            (None, true) => "There is no tipping point: the trial succeeds at every weight",
            (None, false) => "There is no tipping point: the trial fails at every weight",
        };
        if let Some(&second_point) = tipping_points.get(1) {
            output.add_number(
                "tipping.back",
                "Second tipping point",
                Quantity::probability(second_point),
            );
            output.sentence = "The trial succeeds only while the prior weight w is between {tipping.w.text} and {tipping.back.text}";
        }
        output.headline = vec![
            ("Tipping point", "{tipping.w}"),
            ("At w = {w}", "{verdict}"),
            ("Posterior probability", "{success.probability}"),
        ];
    }
}
