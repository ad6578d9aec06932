//! What every panel starts from: the joint fit, and the readouts of the population.

use std::rc::Rc;

use super::settings::{MODEL_PARAMETERS, Settings, Simulation};
use super::study::Study;
use crate::Result;
use crate::chart::Span;
use crate::math::{Distribution, Histogram, Interval, Normal};
use crate::model::ScalePrior;
use crate::model::mixed_effects::{Estimand, PopulationDraw, Priors};
use crate::model::pathway::*;
use crate::panel::{Context, MemoCache, PanelOutput, ParameterPosterior, Quantity};
use crate::scenario::Scenario;
use crate::screens::mixed_effects::{
    RefinedFit, is_model_input, note_weakly_informed, refine_posterior, warn_if_inaccurate,
};

/// The number of populations that are drawn for bands and for virtual subjects.
pub const POPULATION_DRAW_COUNT: usize = 256;
/// The number of rows of the parameter table that are structural parameters.
const STRUCTURAL_COUNT: usize = HILL + 1;

pub struct Analysis {
    pub settings: Settings,
    pub study: Rc<Study>,
    pub fit: RefinedFit<Pathway, PARAMETER_COUNT>,
    pub structure: PathwayStructure,
    pub selected: usize,
    /// Each subject's posterior medians, at its own mean x.
    pub medians: Vec<Parameters>,
    pub draws: Vec<PopulationDraw<PARAMETER_COUNT>>,
}

/// Converts a value of the parameter at `index` from the scale on which it is normal.
pub fn to_natural(index: usize, value: f64) -> f64 {
    if index == E0 {
        value
    } else {
        value.clamp(-200.0, 200.0).exp()
    }
}

/// The axis span for values of the parameter at `index` between `low` and `high`, on its normal scale.
pub fn create_span(index: usize, low: f64, high: f64) -> Span {
    if index == E0 {
        Span::new(low, high)
    } else {
        Span::log(to_natural(index, low), to_natural(index, high))
    }
}

pub fn get_axis_title(index: usize) -> &'static str {
    [
        "Clearance (log scale)",
        "EC50 (log scale)",
        "Emax (log scale)",
        "Baseline E0",
    ][index]
}

fn create_priors(scenario: &Scenario) -> Priors<PARAMETER_COUNT> {
    let get_prior = |index: usize| match &MODEL_PARAMETERS[index] {
        row if !row.is_in_use(scenario) => Normal::new(0.0, 0.0),
        row => Normal::new(
            if index == E0 {
                scenario.get(row.value)
            } else {
                scenario.get(row.value).ln()
            },
            scenario.get(row.prior_sd),
        ),
    };
    let get_omega_prior = |index: usize| {
        let key = MODEL_PARAMETERS[index]
            .omega_scale
            .filter(|_| MODEL_PARAMETERS[index].is_in_use(scenario));
        key.map(|key| scenario.get(key))
            .filter(|&scale| scale > 0.0)
            .map_or(ScalePrior::Fixed(0.0), ScalePrior::HalfNormal)
    };
    let settings = Settings::from(scenario);
    let slope_prior = Normal::new(
        0.0,
        settings
            .create_structure()
            .covariate_target
            .map_or(0.0, |_| settings.slope_sd),
    );
    Priors {
        means: std::array::from_fn(|index| {
            if index == SLOPE {
                slope_prior
            } else {
                get_prior(index)
            }
        }),
        omegas: std::array::from_fn(get_omega_prior),
        ln_sigmas: (STRUCTURAL_COUNT..MODEL_PARAMETERS.len())
            .map(get_prior)
            .collect(),
    }
}

impl Analysis {
    fn new(context: &Context) -> Result<Self> {
        let settings = Settings::from(context.scenario);
        let study = context.memoize_on("study", is_model_input, &|| {
            Ok(Study::from_scenario(context.scenario))
        })?;
        let structure = settings.create_structure();
        let create_model =
            || Pathway::create_model(&study.subjects, structure, create_priors(context.scenario));
        let fit = refine_posterior(
            context,
            "joint fit",
            is_model_input,
            &create_model,
            MemoCache::discard_derived_entries,
        )?;
        let find_medians = |subject| {
            let mut medians = [0.0; PARAMETER_COUNT];
            for (parameter, median) in medians.iter_mut().enumerate() {
                *median = fit
                    .posterior
                    .get_marginal(Estimand::Subject { subject, parameter })?
                    .quantile(0.5);
            }
            Ok(medians)
        };
        Ok(Self {
            medians: (0..study.subjects.len())
                .map(find_medians)
                .collect::<Result<_>>()?,
            draws: fit.posterior.draw_populations(POPULATION_DRAW_COUNT),
            selected: settings.target as usize - 1,
            settings,
            study,
            fit,
            structure,
        })
    }

    pub fn get_marginal(&self, estimand: Estimand) -> Result<&Histogram> {
        self.fit.posterior.get_marginal(estimand)
    }

    /// The median and the interval of a value of the parameter at `index`, on its natural scale.
    pub fn compute_interval(
        &self,
        context: &Context,
        estimand: Estimand,
        index: usize,
    ) -> Result<Interval> {
        Ok(self
            .get_marginal(estimand)?
            .interval(context.level)
            .map(|value| to_natural(index, value)))
    }

    pub fn priors(&self) -> &Priors<PARAMETER_COUNT> {
        self.fit.posterior.get_model().get_priors()
    }

    pub fn is_varying(&self, index: usize) -> bool {
        self.priors().omegas[index].size() > 0.0
    }

    /// The parameter that the user chose, or EC50 in place of a clearance that is not in the model.
    pub fn get_shown_parameter(&self, context: &Context) -> usize {
        Some(self.settings.parameter.index())
            .filter(|&index| MODEL_PARAMETERS[index].is_in_use(context.scenario))
            .unwrap_or(EC50)
    }

    pub fn create_virtual_population(&self, x: f64) -> Result<VirtualPopulation> {
        VirtualPopulation::new(self.structure, &self.draws, x - self.study.mean_x)
    }

    /// The axis of exposures. An exposure of 0 is drawn near its left end, at the returned position.
    pub fn fit_exposure_span(&self, context: &Context) -> (Span, f64) {
        let span = context.get_or_fit_span("exposure", &|| {
            let exposures = self.study.list_positive_exposures();
            let Span { low, high, .. } = Span::from_values(
                &exposures
                    .iter()
                    .map(|exposure| exposure.ln())
                    .collect::<Vec<_>>(),
            );
            let has_zero =
                exposures.len() < self.study.list_values(|response| response.exposure).len();
            let margin = (0.15 * (high - low)).max(0.8);
            Span::log(
                (low - margin * if has_zero { 2.0 } else { 1.0 }).exp(),
                (high + margin).exp(),
            )
        });
        (span, span.at(0.02))
    }

    fn report_population(&self, context: &Context, output: &mut PanelOutput) -> Result<()> {
        for (index, row) in MODEL_PARAMETERS
            .iter()
            .enumerate()
            .filter(|(_, row)| row.is_in_use(context.scenario))
        {
            let (estimand, prior) = match index.checked_sub(STRUCTURAL_COUNT) {
                None => (Estimand::Mean(index), self.priors().means[index]),
                Some(group) => (Estimand::LnSigma(group), self.priors().ln_sigmas[group]),
            };
            let interval = self.compute_interval(context, estimand, index)?;
            output.add_interval_row(
                &["Population value", "Median", "Lower limit", "Upper limit"],
                &["mu.", row.name].concat(),
                row.label,
                interval,
            );
            if prior.sd > 0.0 {
                output.parameters.push(ParameterPosterior::new(
                    row.name,
                    prior,
                    self.get_marginal(estimand)?,
                    (index != E0).then_some(1.0),
                    context.level,
                ));
            }
            if index < HILL && self.is_varying(index) {
                let omega = self
                    .get_marginal(Estimand::Omega(index))?
                    .interval(context.level);
                output.add_interval_row(
                    &[
                        "Between-subject SD ω",
                        "Median",
                        "Lower limit",
                        "Upper limit",
                    ],
                    &["omega.", row.name].concat(),
                    row.label,
                    omega,
                );
            }
        }
        let is_simulated = self.study.truths.is_some();
        output.headline = vec![
            (
                if is_simulated {
                    "Typical EC50 (truth {true.ec50:s})"
                } else {
                    "Typical EC50"
                },
                "{mu.ec50.median} ({mu.ec50.lower} to {mu.ec50.upper})",
            ),
            (
                if is_simulated {
                    "Typical Emax (truth {true.emax:s})"
                } else {
                    "Typical Emax"
                },
                "{mu.emax.median} ({mu.emax.lower} to {mu.emax.upper})",
            ),
        ];
        if is_simulated {
            let simulation = Simulation::from(context.scenario);
            for (index, name, value) in [
                (EC50, "true.ec50", simulation.true_ec50),
                (EMAX, "true.emax", simulation.true_emax),
            ] {
                let exponent = if self.structure.covariate_target == Some(index) {
                    self.study.mean_x
                } else {
                    0.0
                };
                output.add_readout(
                    name,
                    Quantity::from_input(value * simulation.true_ratio.powf(exponent)),
                );
            }
        }
        self.report_covariate(context, output)
    }

    fn report_covariate(&self, context: &Context, output: &mut PanelOutput) -> Result<()> {
        let Some(target) = self.structure.covariate_target else {
            return Ok(());
        };
        const TABLE_HEADER: &[&str] = &["Covariate effect", "Median", "Lower limit", "Upper limit"];
        let posterior = self.get_marginal(Estimand::Mean(SLOPE))?;
        let slope = posterior.interval(context.level);
        output.add_interval_row(TABLE_HEADER, "slope", "Slope β", slope);
        output.parameters.push(ParameterPosterior::new(
            "slope",
            self.priors().means[SLOPE],
            posterior,
            None,
            context.level,
        ));
        output.add_readout(
            "covariate.parameter",
            Quantity::from_text(MODEL_PARAMETERS[target].label),
        );
        let headline = if target == E0 {
            (
                "Change in E0 per unit of x",
                "{slope.median} ({slope.lower} to {slope.upper})",
            )
        } else {
            output.add_interval_row(
                TABLE_HEADER,
                "slope.ratio",
                "Ratio per unit of x",
                slope.map(|slope| to_natural(target, slope)),
            );
            let label = match () {
                _ if self.study.truths.is_some() => {
                    "{covariate.parameter} ratio, children to adults (truth {true_ratio})"
                }
                _ if self.study.list_x_levels() == [0.0, 1.0] => {
                    "{covariate.parameter} ratio, x = 1 to x = 0"
                }
                _ => "{covariate.parameter} ratio per unit of x",
            };
            (
                label,
                "{slope.ratio.median} ({slope.ratio.lower} to {slope.ratio.upper})",
            )
        };
        output.headline = vec![headline, output.headline[0]];
        Ok(())
    }
}

/// Fits the model, reports it, and lets a panel complete the output.
pub fn analyse(
    context: &Context,
    complete_output: fn(&Context, &Analysis, &mut PanelOutput) -> Result<()>,
) -> Result<PanelOutput> {
    let (analysis, mut output) = (Analysis::new(context)?, PanelOutput::default());
    analysis.report_population(context, &mut output)?;
    output.add_readout(
        "selected.name",
        Quantity::from_text(&crate::text::truncate_text(
            &analysis.study.names[analysis.selected],
        )),
    );
    note_weakly_informed(&mut output, MODEL_PARAMETERS, analysis.fit.is_final);
    super::warnings::raise_warnings(context, &analysis, &mut output)?;
    complete_output(context, &analysis, &mut output)?;
    warn_if_inaccurate(&analysis.fit, &mut output);
    output.round_to_sampling_accuracy();
    Ok(output)
}
