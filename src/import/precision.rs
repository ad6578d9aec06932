//! The columns that give an estimate's precision, which several formats share.

use super::{Column, Result, Role, Sheet, TableReader};
use crate::math::probit;
use crate::scenario::InputError;

pub const LOWER_LIMIT: Role = Role::number("Lower limit", "lower cilower lowerci cilb conflow lcl lowerlimit lci ll lb low lo cilow cil cistart metacil l 25 5 05").with_keywords("lower lcl lci");
pub const UPPER_LIMIT: Role = Role::number("Upper limit", "upper ciupper upperci ciub confhigh ucl upperlimit uci ul ub high hi cihigh ciu ciend metaciu u 975 95 995").with_keywords("upper ucl uci");
pub const PATIENT_SD: Role =
    Role::number("SD of patients", "sd sdi stddev stdev standarddeviation")
        .with_keywords("sd deviation");
pub const SAMPLE_SIZE: Role = Role::number("Number of patients", "n ni total size samplesize patients subjects npatients participants totaln ntotal totalpatients randomised randomized nrandomised nrandomized analysed analyzed nanalysed nanalyzed enrolled nenrolled evaluable nevaluable").with_keywords("patients subjects participants");
/// Words that only spell out the name of a measure of precision.
pub(super) const PRECISION_WORDS: &str =
    "std standard err error ci cri confidence credible interval limit bound";

/// Returns the number of standard errors between the estimate and each of `limits`, from the
/// confidence level in their headings. The default level is 95%.
pub(super) fn compute_limit_z_score(sheet: &Sheet, limits: [Column; 2]) -> Result<f64> {
    let level = match limits.map(|column| sheet.heading(column).parse_level()) {
        [Some(lower), Some(upper)] if (lower + upper - 100.0).abs() < 1e-9 => upper - lower,
        [Some(lower), Some(upper)] if lower != upper => f64::NAN,
        [lower, upper] => lower.or(upper).unwrap_or(95.0),
    };
    let [lower, upper] = limits.map(|column| sheet.describe_column(column));
    (50.0..=99.99)
        .contains(&level)
        .then(|| probit(0.5 + level / 200.0))
        .ok_or_else(|| {
            InputError::Other(format!(
                "{lower} and {upper} do not give one level from 50% to 99.99%."
            ))
        })
}

/// Whether `token` is part of a confidence level, as in "97.5% CI".
pub(super) fn is_level_token(token: &str) -> bool {
    token.len() <= 2 && token.parse::<u8>().is_ok()
        || super::heading::is_listed(PRECISION_WORDS, token)
}

impl TableReader<'_> {
    /// Marks the two limits as used, and returns them with their distance in standard errors.
    pub(super) fn use_limits(&self) -> Result<Option<([Column; 2], f64)>> {
        let Some(limits) = self.use_columns([&LOWER_LIMIT, &UPPER_LIMIT]) else {
            return Ok(None);
        };
        limits
            .into_iter()
            .for_each(|column| self.consume_tokens_if(column, &is_level_token));
        Ok(Some((limits, compute_limit_z_score(self.sheet, limits)?)))
    }

    /// Consumes the tokens of `column` that repeat the heading of `estimate`, such as its unit.
    pub(super) fn consume_shared_tokens(&self, column: Column, estimate: Column) {
        let (heading, is_percentage) = (
            self.sheet.heading(estimate),
            self.sheet.is_percentage(estimate),
        );
        self.consume_tokens(column, PRECISION_WORDS);
        self.consume_tokens_if(column, &|token| {
            heading.tokens.iter().any(|shared| shared == token) || token == "%" && is_percentage
        });
    }
}
