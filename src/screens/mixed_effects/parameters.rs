//! A structural model's parameters as the user sets them: known, shared, or varying by subject.

use crate::choices;
use crate::panel::{PanelOutput, Quantity};
use crate::scenario::param::{ParamGroup, SliderScale};
use crate::scenario::{Domain, Key, Param, Scenario};
use crate::text::{format_significant, join_list};

/// A prior SD of a log, or the scale of a prior on ω.
pub const UNCERTAINTY: Param = Param::number(
    "",
    "",
    Domain::between(1e-3, 3.0)
        .or_zero()
        .with_slider(SliderScale::Linear(0.0, 2.0)),
    "0",
)
.group(ParamGroup::ModelConstant);

/// The prior SD of a log, and the scale of ω's half-normal prior, when the user makes them uncertain.
const DEFAULT_LOG_SD: f64 = 1.0;
const DEFAULT_OMEGA_SCALE: f64 = 0.5;

choices! {
    pub enum ParameterTreatment {
        Known = "known" "Known",
        Shared = "shared" "Shared",
        Varying = "varies" "Varies by subject",
    }
}

/// One row of the parameter table.
pub struct ModelParameter {
    /// Its name in readouts, as in `mu.volume`.
    pub name: &'static str,
    pub label: &'static str,
    /// The known value, or the prior median.
    pub value: Key<f64>,
    /// The prior SD, on the scale on which the parameter is normal.
    pub prior_sd: Key<f64>,
    pub omega_scale: Option<Key<f64>>,
    /// A known between-subject SD, which applies if `omega_scale` is 0.
    pub known_omega: Option<Key<f64>>,
    /// The unit of the default prior SDs, which is 1 on the log scale.
    pub get_unit: fn(&Scenario) -> f64,
    /// The treatments that the user can choose.
    pub options: &'static [(&'static str, &'static str)],
}

/// Adds the readout `weakly_informed`, a sentence that names the parameters that the data hardly inform. It
/// is empty unless the fit `is_final`.
pub fn note_weakly_informed(output: &mut PanelOutput, rows: &[ModelParameter], is_final: bool) {
    let get_label = |name| {
        rows.iter()
            .find(|row| row.name == name)
            .map_or("the slope", |row| {
                row.label.split(',').next().unwrap_or(row.label)
            })
    };
    let parameters = output
        .parameters
        .iter()
        .filter(|parameter| is_final && parameter.is_weakly_informed());
    let labels: Vec<String> = parameters
        .map(|parameter| get_label(parameter.name).into())
        .collect();
    let note = if labels.is_empty() {
        String::new()
    } else {
        format!(" The data hardly inform: {}.", join_list(&labels))
    };
    output.add_readout("weakly_informed", Quantity::from_text(&note));
}

impl ModelParameter {
    pub fn is_in_use(&self, scenario: &Scenario) -> bool {
        scenario
            .find_param(self.value.name)
            .is_some_and(|param| (param.is_in_use)(scenario))
    }

    pub fn get_treatment(&self, scenario: &Scenario) -> ParameterTreatment {
        let mut omega_keys = self.omega_scale.iter().chain(&self.known_omega);
        if omega_keys.any(|&key| scenario.get(key) > 0.0) {
            ParameterTreatment::Varying
        } else if scenario.get(self.prior_sd) > 0.0 {
            ParameterTreatment::Shared
        } else {
            ParameterTreatment::Known
        }
    }

    /// Describes how subjects differ in this parameter.
    pub fn describe_variation(&self, scenario: &Scenario) -> String {
        let [scale, known] = [self.omega_scale, self.known_omega].map(|key| {
            key.map(|key| scenario.get(key))
                .filter(|&value| value > 0.0)
        });
        match (scale, known) {
            (Some(scale), _) => format!(
                "Varies, with ω half-normal of scale {}",
                format_significant(scale, 4)
            ),
            (_, Some(omega)) => {
                format!("Varies, with a known ω of {}", format_significant(omega, 4))
            }
            _ => "The same for all subjects".into(),
        }
    }

    /// Sets the keys that express `treatment`, and returns those that are now the user's.
    pub fn set_treatment(
        &self,
        scenario: &mut Scenario,
        treatment: ParameterTreatment,
    ) -> Vec<&'static str> {
        let settings = [
            (
                Some(self.prior_sd),
                treatment != ParameterTreatment::Known,
                DEFAULT_LOG_SD,
            ),
            (
                self.omega_scale,
                treatment == ParameterTreatment::Varying,
                DEFAULT_OMEGA_SCALE,
            ),
            (self.known_omega, false, 0.0),
        ];
        let mut keys =
            Vec::from_iter((treatment == ParameterTreatment::Known).then_some(self.value.name));
        for (key, is_positive, default) in settings {
            if let Some(key) = key.filter(|&key| (scenario.get(key) > 0.0) != is_positive) {
                scenario.set_value(
                    key,
                    if is_positive {
                        default * (self.get_unit)(scenario)
                    } else {
                        0.0
                    },
                );
                keys.push(key.name);
            }
        }
        keys
    }
}
