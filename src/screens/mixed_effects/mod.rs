//! What the screens with a joint population fit share: progressive refinement, and the table of
//! model parameters.

mod parameters;
mod refinement;

pub use parameters::{ModelParameter, ParameterTreatment, UNCERTAINTY, note_weakly_informed};
pub use refinement::{RefinedFit, is_model_input, refine_posterior, warn_if_inaccurate};
