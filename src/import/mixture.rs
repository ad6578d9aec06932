//! Historical priors as RBesT writes them (JSON, printed output or a call), or as one study.

use serde_json::Value;

use super::heading::quote;
use super::{Result, Review};
use crate::math::{Beta, Gamma, Mixture, Normal};
use crate::scenario::{InputError, number};
use crate::text::format_significant;

/// The name that RBesT's `robustify` gives to the vague component.
const ROBUST_COMPONENT_NAME: &str = "robust";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MixtureFamily {
    Beta,
    Gamma,
    Normal,
}

/// A component's two parameters are a and b, or the mean and the SD.
#[derive(Clone, Debug)]
pub struct HistoricalPrior {
    pub family: MixtureFamily,
    pub components: Mixture<[f64; 2]>,
    /// The weight and the parameters of a vague component that the prior already had.
    pub vague_component: Option<(f64, [f64; 2])>,
    /// The SD of one patient's outcome. It is given for the normal family.
    pub sigma: Option<f64>,
}

impl HistoricalPrior {
    pub fn from_betas(mixture: &Mixture<Beta>) -> Self {
        Self {
            family: MixtureFamily::Beta,
            components: mixture.map(|beta| [beta.a, beta.b]),
            vague_component: None,
            sigma: None,
        }
    }

    pub fn from_gammas(mixture: &Mixture<Gamma>) -> Self {
        Self {
            family: MixtureFamily::Gamma,
            ..Self::from_betas(&mixture.map(|gamma| Beta::new(gamma.shape, gamma.rate)))
        }
    }

    pub fn from_normals(mixture: &Mixture<Normal>, sigma: f64) -> Self {
        Self {
            family: MixtureFamily::Normal,
            components: mixture.map(|normal| [normal.mean, normal.sd]),
            vague_component: None,
            sigma: Some(sigma),
        }
    }
}

/// A mixture before validation.
#[derive(Default)]
struct ParsedMixture {
    /// RBesT's name for the family, in lower case: "beta", "norm" or another.
    family: String,
    names: Vec<String>,
    /// The weights, the first parameters and the second parameters.
    rows: [Vec<f64>; 3],
    sigma: Option<f64>,
}

fn create_error(cause: &str) -> InputError {
    InputError::Other(format!(
        "That is not a mixture that Design can take: {cause}."
    ))
}

/// Returns the scalars in `value`, which R writes either bare or in nested arrays.
fn flatten_json(value: &Value) -> Vec<&Value> {
    value.as_array().map_or_else(
        || vec![value],
        |items| items.iter().flat_map(flatten_json).collect(),
    )
}

fn parse_json(text: &str) -> Result<ParsedMixture> {
    let json: Value = serde_json::from_str(text).map_err(|error| {
        create_error(&format!(
            "its JSON is incomplete or damaged at line {}, column {}",
            error.line(),
            error.column()
        ))
    })?;
    let list_strings = |value| flatten_json(value).into_iter().filter_map(Value::as_str);
    if let Some(link) = list_strings(&json["meta"]["link"]).find(|link| *link != "identity") {
        return Err(create_error(&format!(
            "its link is {}, not identity",
            quote(link)
        )));
    }
    if list_strings(&json["meta"]["likelihood"]).any(|likelihood| likelihood == "exp") {
        return Err(create_error("its likelihood is exponential, not Poisson"));
    }
    let parse_row = |index: usize| {
        flatten_json(&json["comp"][index])
            .into_iter()
            .map(Value::as_f64)
            .collect::<Option<Vec<f64>>>()
    };
    let [Some(weights), Some(first), Some(second), None] = [0, 1, 2, 3].map(parse_row) else {
        return Err(create_error(
            "“comp” must hold three rows of numbers, for the weights and the two parameters",
        ));
    };
    Ok(ParsedMixture {
        family: list_strings(&json["meta"]["class"])
            .find_map(|class| class.strip_suffix("Mix"))
            .unwrap_or_default()
            .into(),
        names: list_strings(&json["meta"]["dimnames"][1])
            .map(String::from)
            .collect(),
        rows: [weights, first, second],
        sigma: flatten_json(&json["meta"]["sigma"])
            .first()
            .and_then(|sigma| sigma.as_f64()),
    })
}

fn parse_numbers<'a>(label: impl Iterator<Item = &'a str>) -> Result<Vec<f64>> {
    label
        .map(|word| {
            number::parse_decimal(word)
                .map_err(|_| create_error(&format!("{} is not a number", quote(word.trim()))))
        })
        .collect()
}

/// Parses what R prints for a mixture. A wide one is wrapped into several blocks of columns.
fn parse_printed(text: &str) -> Result<ParsedMixture> {
    let mut mixture = ParsedMixture::default();
    let mut is_in_matrix = false;
    for line in text.lines() {
        // R Markdown prefixes output with ## or #>.
        let label: Vec<&str> = line
            .trim_start_matches(['#', '>', ' '])
            .split_whitespace()
            .collect();
        match label[..] {
            ["Univariate", family, ..] => {
                mixture.family = family.to_lowercase().replace("normal", "norm")
            }
            ["Reference", "scale:", sigma] => mixture.sigma = number::parse_decimal(sigma).ok(),
            ["Mixture", "Components:"] => is_in_matrix = true,
            ["Link:", link] if link != "identity" => {
                return Err(create_error(&format!(
                    "its link is {}, not identity",
                    quote(link)
                )));
            }
            [parameter @ ("w" | "a" | "m" | "b" | "s"), ref values @ ..] => {
                mixture.rows[["w", "am", "bs"]
                    .iter()
                    .position(|names| names.contains(parameter))
                    .unwrap_or(0)]
                .extend(parse_numbers(values.iter().copied())?);
            }
            _ if is_in_matrix => mixture.names.extend(label.into_iter().map(String::from)),
            _ => {}
        }
    }
    Ok(mixture)
}

fn find_call(text: &str) -> Option<(&str, &str)> {
    ["beta", "norm", "gamma"]
        .into_iter()
        .find_map(|family| Some((family, text.split_once(&format!("mix{family}("))?.1)))
}

/// Parses the arguments of a call such as `mixbeta(inf = c(0.8, 11, 32), robust = c(0.2, 1, 1))`.
fn parse_call(family: &str, arguments: &str) -> Result<ParsedMixture> {
    let mut mixture = ParsedMixture {
        family: family.into(),
        ..ParsedMixture::default()
    };
    let compact: String = arguments
        .chars()
        .filter(|character| !character.is_whitespace() && !"\"'".contains(*character))
        .collect();
    let mut rest = compact.as_str();
    while !rest.starts_with(')') {
        let name_length = rest
            .find(['=', '(', ',', ')'])
            .filter(|&index| rest[index..].starts_with('='));
        let (name, value) =
            name_length.map_or(("", rest), |length| (&rest[..length], &rest[length + 1..]));
        let unclosed_error = || create_error("a bracket is not closed");
        if let Some(vector) = value.strip_prefix("c(") {
            let (numbers, after) = vector.split_once(')').ok_or_else(unclosed_error)?;
            let parameters: [f64; 3] = parse_numbers(numbers.split(','))?
                .try_into()
                .map_err(|_| create_error("each component needs a weight and two parameters"))?;
            mixture
                .rows
                .iter_mut()
                .zip(parameters)
                .for_each(|(row, parameter)| row.push(parameter));
            mixture.names.push(name.into());
            rest = after;
        } else {
            let (scalar, after) =
                value.split_at(value.find([',', ')']).ok_or_else(unclosed_error)?);
            match (name, family, scalar) {
                ("sigma", ..) => mixture.sigma = parse_numbers(std::iter::once(scalar))?.pop(),
                ("param", "beta" | "gamma", "ab")
                | ("param", "norm", "ms")
                | ("likelihood", "gamma", "poisson") => {}
                _ => {
                    return Err(create_error(&format!(
                        "the argument {} is not supported, so paste the printed mixture instead",
                        quote(&rest[..rest.len() - after.len()])
                    )));
                }
            }
            rest = after;
        }
        rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    if rest[1..].starts_with([',', ')']) {
        return Err(create_error(
            "it is inside another call, so paste the printed result instead",
        ));
    }
    Ok(mixture)
}

/// Splits "23 of 107" or "23/107 (21.5%)" into the texts of its result and its sample size.
fn split_study(text: &str) -> Option<(&str, &str)> {
    let is_numeric = |part: &str| number::parse_decimal(part).is_ok();
    [" of ", " in ", "/"]
        .into_iter()
        .find_map(|separator| super::heading::strip_brackets(text).split_once(separator))
        .filter(|(result, size)| is_numeric(result) && is_numeric(size) && !text.contains('\n'))
}

fn parse_study(text: &str) -> Option<(f64, f64)> {
    let (result, size) = split_study(text)?;
    number::parse(result).ok().zip(
        number::parse(size)
            .ok()
            .filter(|size| *size >= 1.0 && size.fract() == 0.0),
    )
}

fn trim_text(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

/// Whether `text` is meant as a historical prior, and not as a table.
pub fn is_historical_prior(text: &str) -> bool {
    let text = trim_text(text);
    text.starts_with('{')
        || text.contains("Mixture Components:")
        || find_call(text).is_some()
        || split_study(text).is_some()
}

fn ask_sigma(review: &Review) -> Result<f64> {
    review.ask_number("sigma", "One patient’s SD, σ", "A design for means needs the SD of one patient’s outcome (sigma), which this prior does not give. What is σ?")
}

/// `expects_mean` says that the present design is for means, which makes "23 of 107" ambiguous.
fn read_study(
    result: f64,
    size: f64,
    expects_mean: bool,
    review: &Review,
) -> Result<HistoricalPrior> {
    let is_count = result >= 0.0 && result.fract() == 0.0;
    if is_count && result > size && !expects_mean {
        return Err(InputError::Other(format!(
            "{result} responders are more than the {size} patients."
        )));
    }
    let could_be_responders = is_count && result <= size;
    let doubt = expects_mean.then(|| {
        format!("Is {result} the number of responders among {size} patients, or their mean?")
    });
    if could_be_responders
        && review.choose(
            "study",
            format!("{result} is"),
            &["the number of responders", "the mean"],
            0,
            doubt,
        ) == 0
    {
        return Ok(HistoricalPrior::from_betas(
            &Beta::new(1.0 + result, 1.0 + size - result).into(),
        ));
    }
    let sigma = ask_sigma(review)?;
    Ok(HistoricalPrior::from_normals(
        &Normal::new(result, sigma / size.sqrt()).into(),
        sigma,
    ))
}

fn validate_mixture(parsed: ParsedMixture, review: &Review) -> Result<HistoricalPrior> {
    let ParsedMixture {
        family,
        names,
        rows: [weights, first, second],
        sigma,
    } = parsed;
    let family = match family.as_str() {
        "beta" => MixtureFamily::Beta,
        "gamma" => MixtureFamily::Gamma,
        "norm" => MixtureFamily::Normal,
        other => {
            return Err(create_error(&format!(
                "its family is {}, not beta, gamma or normal",
                quote(other)
            )));
        }
    };
    if weights.is_empty() || weights.len() != first.len() || first.len() != second.len() {
        return Err(create_error(
            "each component needs a weight and two parameters",
        ));
    }
    let total_weight: f64 = weights.iter().sum();
    if weights.iter().any(|&weight| weight < 0.0) || !total_weight.is_normal() {
        return Err(create_error("its weights must be 0 or more, and not all 0"));
    }
    let mut components: Vec<(f64, [f64; 2])> = (0..weights.len())
        .map(|index| (weights[index], [first[index], second[index]]))
        .collect();
    let vague_index = names
        .iter()
        .position(|name| name == ROBUST_COMPONENT_NAME)
        .filter(|&index| index < weights.len() && weights[index] < total_weight);
    let vague_component = vague_index
        .map(|index| components.remove(index))
        .map(|(weight, parameters)| (weight / total_weight, parameters));
    let sigma = (family == MixtureFamily::Normal)
        .then(|| {
            sigma
                .filter(|&sigma| sigma > 0.0)
                .map_or_else(|| ask_sigma(review), Ok)
        })
        .transpose()?;
    Ok(HistoricalPrior {
        family,
        components: Mixture::new(components)?,
        vague_component,
        sigma,
    })
}

pub fn read_historical_prior(
    text: &str,
    expects_mean: bool,
    review: &Review,
) -> Result<HistoricalPrior> {
    let text = trim_text(text);
    let prior = if text.starts_with('{') {
        validate_mixture(parse_json(text)?, review)
    } else if text.contains("Mixture Components:") {
        validate_mixture(parse_printed(text)?, review)
    } else if let Some((family, arguments)) = find_call(text) {
        validate_mixture(parse_call(family, arguments)?, review)
    } else if let Some((result, size)) = parse_study(text) {
        read_study(result, size, expects_mean, review)
    } else {
        let examples =
            "“23 of 107” for 23 responders, “−49 of 74” for a mean of −49, or a mixture from RBesT";
        Err(InputError::Other(format!(
            "{} is not a study or a mixture. Type {examples}, without thousands separators.",
            quote(text)
        )))
    }?;
    review.set_preview(
        prior
            .components
            .components()
            .iter()
            .map(|&(weight, parameters)| {
                let [first, second] = parameters.map(|parameter| format_significant(parameter, 4));
                match prior.family {
                    MixtureFamily::Beta => {
                        format!(
                            "Beta({first}, {second}), with weight {}",
                            format_significant(weight, 3)
                        )
                    }
                    MixtureFamily::Gamma => format!(
                        "Gamma with shape {first} and rate {second}, with weight {}",
                        format_significant(weight, 3)
                    ),
                    MixtureFamily::Normal => format!(
                        "Normal with mean {first} and SD {second}, with weight {}",
                        format_significant(weight, 3)
                    ),
                }
            }),
    );
    Ok(prior)
}
