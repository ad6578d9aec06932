//! Runs a joint fit in stages, and lets the page draw its intermediate results.

use std::cell::RefCell;
use std::sync::Arc;

use crate::Result;
use crate::model::mixed_effects::{
    Estimand, JointPosterior, MixedEffectsModel, Sampler, StructuralModel,
};
use crate::panel::page::Page;
use crate::panel::params::SEED_KEY;
use crate::panel::{Context, MemoCache, PanelOutput, Quantity, Warning};
use crate::scenario::Param;
use crate::scenario::param::Kind;

/// The effective draws at which a variant of a sensitivity analysis stops.
const MIN_VARIANT_SAMPLE_SIZE: f64 = 300.0;

/// Whether `param` can change a joint fit: its data, its priors or the level that it is accurate at.
pub fn is_model_input(param: &Param) -> bool {
    let is_analysed = param.kind != Kind::State && param.group.affects_fit();
    is_analysed || [Page::level.name, SEED_KEY.name].contains(&param.key)
}

/// A posterior that may still be refined.
pub struct RefinedFit<M, const P: usize> {
    pub posterior: Arc<JointPosterior<M, P>>,
    pub is_final: bool,
}

impl<M: StructuralModel<P>, const P: usize> RefinedFit<M, P> {
    /// Whether the fit has ended without reaching its accuracy.
    pub fn has_failed(&self) -> bool {
        self.is_final && !self.posterior.get_numerical_error().is_within_tolerance()
    }
}

struct Refinement<M, const P: usize> {
    sampler: Sampler<M, P>,
    /// The latest result, and the number of completed drawings when it was produced.
    latest: Option<(Arc<JointPosterior<M, P>>, u32)>,
}

/// Fits the model that `create_model` gives, which is kept while the parameters that it `depends` on
/// are unchanged. If the context accepts provisional results, each is returned until it has been drawn.
/// `on_result` is called for each new result, to invalidate what was computed from the last.
pub fn refine_posterior<M: StructuralModel<P> + 'static, const P: usize>(
    context: &Context,
    name: &str,
    depends: fn(&Param) -> bool,
    create_model: &dyn Fn() -> Result<MixedEffectsModel<M, P>>,
    on_result: fn(&MemoCache),
) -> Result<RefinedFit<M, P>> {
    let refinement = context.memoize_on(name, depends, &|| {
        let sampler = Sampler::new(create_model()?, context.level);
        Ok(RefCell::new(Refinement {
            sampler,
            latest: None,
        }))
    })?;
    let (Refinement { sampler, latest }, memos) =
        (&mut *refinement.borrow_mut(), &context.cache.memos);
    loop {
        if let Some((posterior, drawing_count)) = latest {
            let is_final = sampler.is_finished()
                || context.is_variant
                    && posterior.get_effective_sample_size() >= MIN_VARIANT_SAMPLE_SIZE;
            if is_final
                || context.accepts_provisional && *drawing_count == memos.drawing_count.get()
            {
                memos
                    .is_provisional
                    .update(|is_provisional| is_provisional || !is_final);
                return Ok(RefinedFit {
                    posterior: posterior.clone(),
                    is_final,
                });
            }
        }
        *latest = Some((sampler.refine()?, memos.drawing_count.get()));
        on_result(memos);
    }
}

/// Reports the Monte Carlo error. If a final result misses its accuracy, the view says so in its
/// sentence and in a warning.
pub fn warn_if_inaccurate<M: StructuralModel<P>, const P: usize>(
    fit: &RefinedFit<M, P>,
    output: &mut PanelOutput,
) {
    let error = fit.posterior.get_numerical_error();
    if !fit.has_failed() {
        return;
    }
    let parameter = match error.estimand {
        Estimand::LnSigma(_) => "σ".into(),
        Estimand::Omega(parameter) => format!(
            "the between-subject SD of {}",
            M::PARAMETER_NAMES[parameter]
        ),
        Estimand::Mean(parameter)
        | Estimand::NewSubject(parameter)
        | Estimand::Subject { parameter, .. } => M::PARAMETER_NAMES[parameter].into(),
    };
    output.add_readout("evidence.parameter", Quantity::from_text(&parameter));
    output.add_readout("evidence.error", Quantity::positive(error.relative_error));
    output.sentence =
        "These numbers are approximate: the fit did not converge for {evidence.parameter}";
    let warning = Warning {
        id: "inaccurate-fit",
        title: "The fit did not reach its accuracy",
        evidence: "The Monte Carlo error for {evidence.parameter} is {evidence.error:s} times its tolerance. Check the units, narrow a prior, or set a parameter to known.",
        panel: "checks",
        action_label: "",
    };
    output.warnings.insert(0, warning);
}
