//! Citations for data that more than one screen uses.

pub const MEPOLIZUMAB_SOURCE: &str = "Best et al. 2021, Pharmaceutical Statistics 20:551; figures read second-hand, in a replication study.";
pub const SPONDYLITIS_SOURCE: &str =
    "Baeten et al. 2013, Lancet 382:1705; figures read in RBesT’s introductory vignette.";
pub const CROHN_SOURCE: &str =
    "Hueber et al. 2012, Gut 61:1693; figures read in RBesT’s vignette for normal endpoints.";
pub const TIPMAP_SOURCE: &str = "Hypothetical data, read in the tipmap vignette.";

/// Explains why published results differ from the computed ones.
pub const MCMC_NOTE: &str =
    "The published figures come from sampling and carry its error, most of all in the tails.";
