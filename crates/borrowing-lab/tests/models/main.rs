//! The models against known answers, brute force and their own identities.

mod arguments;
mod assurance;
mod design;
mod diagnostics;
mod exnex;
mod kinetics;
mod mixed_effects;
mod normal;
mod pathway_designs;
mod population_calibration;
mod population_designs;
mod quadrature;
mod single_estimate;
mod support;
