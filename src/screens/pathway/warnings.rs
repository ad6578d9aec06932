//! The signs that the data are not what the pathway describes.

use super::analysis::Analysis;
use super::settings::{Input, Settings};
use crate::Result;
use crate::math::{Distribution, mean, sorted_by};
use crate::model::mixed_effects::Estimand;
use crate::model::pathway::Response;
use crate::model::{Misfit, Residual, Residuals};
use crate::panel::{Context, PanelOutput, Quantity, Warning};

/// The pure error needs this many degrees of freedom.
const MIN_PURE_ERROR_DEGREES: usize = 4;
/// An uncertain σ absorbs any misfit, so the residuals are standardized by at most this multiple of the
/// pure error.
const MAX_PURE_ERROR_RATIO: f64 = 1.25;

/// The SD among responses at the same exposure. It includes the differences between subjects, so it bounds
/// σ without assuming any curve.
fn estimate_pure_error(responses: &[Response]) -> Option<f64> {
    let (mut sum_of_squares, mut degrees_of_freedom) = (0.0, 0);
    for replicates in
        sorted_by(responses, |response| response.exposure).chunk_by(|a, b| a.exposure == b.exposure)
    {
        let values: Vec<f64> = replicates.iter().map(|response| response.value).collect();
        let centre = mean(&values);
        sum_of_squares += values
            .iter()
            .map(|value| (value - centre).powi(2))
            .sum::<f64>();
        degrees_of_freedom += values.len() - 1;
    }
    (degrees_of_freedom >= MIN_PURE_ERROR_DEGREES && sum_of_squares > 0.0)
        .then(|| (sum_of_squares / degrees_of_freedom as f64).sqrt())
}

pub fn compute_residuals(analysis: &Analysis) -> Result<Residuals> {
    let Analysis {
        study,
        structure,
        medians,
        ..
    } = analysis;
    let responses: Vec<Response> = study
        .subjects
        .iter()
        .flat_map(|subject| subject.responses.clone())
        .collect();
    let sigma = analysis
        .get_marginal(Estimand::LnSigma(0))?
        .quantile(0.5)
        .exp();
    let is_uncertain = analysis.priors().ln_sigmas[0].sd > 0.0;
    let sigma = estimate_pure_error(&responses)
        .filter(|_| is_uncertain)
        .map_or(sigma, |pure_error| {
            sigma.min(MAX_PURE_ERROR_RATIO * pure_error)
        });
    let mut residuals = Vec::with_capacity(responses.len());
    for (index, subject) in study.subjects.iter().enumerate() {
        let subject_x = study.compute_subject_x(index);
        residuals.extend(subject.responses.iter().map(|response| {
            let expected = structure.predict_response(
                &structure.shift_covariate(medians[index], response.x - subject_x),
                response.exposure,
            );
            Residual {
                predictor: response.exposure,
                value: (response.value - expected) / sigma,
                is_below: false,
            }
        }));
    }
    let range =
        crate::chart::Span::from_values(&study.list_values(|response| response.value)).width();
    Ok(Residuals::new(residuals, 2.0 * sigma / range))
}

pub fn raise_warnings(
    context: &Context,
    analysis: &Analysis,
    output: &mut PanelOutput,
) -> Result<()> {
    let residuals = compute_residuals(analysis)?;
    output.add_number(
        "residuals.width",
        "Residuals’ root mean square, in SDs",
        Quantity::positive(residuals.width()),
    );
    let evidence = residuals.misfit().filter(|_| analysis.fit.is_final).map(|misfit| match misfit {
        Misfit::Trend => "The residuals change with exposure, as when a response rises and then falls, or the direction or the Hill coefficient is wrong. Do not rely on these estimates.",
        Misfit::Wide => "The residuals are {residuals.width:s} times as wide as the noise allows. Check the direction, and do not rely on these estimates.",
    });
    output.warnings.extend(evidence.map(|evidence| Warning {
        id: "misfit",
        title: "The model does not fit the responses",
        evidence,
        panel: "checks",
        action_label: "",
    }));
    if analysis.settings.input == Input::Concentration && context.scenario.has(Settings::sample_id)
    {
        output.warnings.push(Warning {
            id: "unused-rows",
            title: "The concentration samples are not used",
            evidence: "They inform clearance, which is in the model only when the exposures are dose rates.",
            panel: "model",
            action_label: "",
        });
    }
    Ok(())
}
