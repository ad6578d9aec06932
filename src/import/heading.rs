//! Tokenizes a column heading, so that case, punctuation and word order do not matter.

use crate::text::truncate_text;

const MAX_HEADING_LENGTH: usize = 200;
const TREATED_WORDS: &str =
    "1 e t exp experimental treatment treated treat trt tx intervention int active drug test";
const CONTROL_WORDS: &str =
    "2 0 c ctl ctrl con cont contr control controls placebo plac pbo comparator";

/// Whether `word` is in the space-separated `list`.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arm {
    Treated,
    Control,
}

impl Arm {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Treated => "Treated",
            Self::Control => "Control",
        }
    }

    pub(super) fn from_word(word: &str) -> Option<Self> {
        is_listed(TREATED_WORDS, word)
            .then_some(Self::Treated)
            .or(is_listed(CONTROL_WORDS, word).then_some(Self::Control))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub text: String,
    /// The concatenated `outer_tokens`: "95% CI lower (log)" gives "cilower".
    pub(super) name: String,
    /// `name` without the token that identifies the arm.
    pub(super) stem: String,
    pub(super) arm: Option<Arm>,
    /// The tokens before any bracket, without a confidence level.
    pub(super) outer_tokens: Vec<String>,
    pub(super) tokens: Vec<String>,
}

/// Splits `text` into lower-case tokens at punctuation, at digits and at camel-case boundaries.
/// Every spelling of the prefix micro becomes "u".
pub(super) fn tokenize(text: &str) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in text
        .replace(['µ', 'μ'], "u")
        .replace("mcg", "ug")
        .chars()
        .take(MAX_HEADING_LENGTH)
    {
        let continues_token = previous.is_alphanumeric()
            && previous.is_numeric() == character.is_numeric()
            && !(previous.is_lowercase() && character.is_uppercase());
        match tokens.last_mut() {
            _ if !character.is_alphanumeric() => {}
            Some(token) if continues_token => token.extend(character.to_lowercase()),
            _ => tokens.push(character.to_lowercase().collect()),
        }
        previous = character;
    }
    tokens
}

/// Returns the text before the first bracket, or all of it if it starts with one.
pub(super) fn strip_brackets(text: &str) -> &str {
    text.split(['(', '['])
        .next()
        .filter(|name| !name.trim().is_empty())
        .unwrap_or(text)
}

impl Heading {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let (tokens, mut outer_tokens) = (tokenize(text), tokenize(strip_brackets(text)));
        if outer_tokens
            .iter()
            .any(|token| token.parse::<u32>().is_err())
        {
            outer_tokens.retain(|token| {
                !token
                    .parse()
                    .is_ok_and(|level: u32| (50..100).contains(&level))
            });
        }
        // Inside brackets a single letter or digit is a unit, as in (°C), and not an arm.
        let arm = outer_tokens
            .iter()
            .chain(tokens.iter().filter(|token| token.len() > 2))
            .find_map(|token| Arm::from_word(token));
        let stem = outer_tokens
            .iter()
            .filter(|token| Arm::from_word(token).is_none())
            .map(String::as_str)
            .collect();
        Self {
            text: text.into(),
            name: outer_tokens.concat(),
            stem,
            arm,
            outer_tokens,
            tokens,
        }
    }

    /// Whether any token is in the space-separated `list`.
    pub(super) fn has_token(&self, list: &str) -> bool {
        self.tokens.iter().any(|token| is_listed(list, token))
    }

    /// Parses a percentage in the heading, or a bare confidence level as in `lower90`.
    pub(super) fn parse_level(&self) -> Option<f64> {
        let before_sign = self.text.split_once('%').and_then(|(before, _)| {
            let digits = before
                .trim_end()
                .rsplit(|character: char| !character.is_ascii_digit() && !".,".contains(character))
                .next()?;
            digits
                .trim_matches(['.', ','])
                .replace(',', ".")
                .parse()
                .ok()
        });
        before_sign.or_else(|| {
            self.tokens
                .iter()
                .filter_map(|token| token.parse().ok())
                .find(|level| (50.0..100.0).contains(level))
        })
    }

    /// Whether the heading gives percent as the unit, as opposed to a level such as "95% CI".
    pub(super) fn has_percent_unit(&self) -> bool {
        let is_unit = |(index, _): (usize, &str)| {
            !self.text[..index]
                .trim_end()
                .ends_with(|character: char| character.is_ascii_digit())
        };
        self.text.match_indices('%').any(is_unit) || self.has_token("percent percentage pct")
    }

    /// Returns the text without a bracket that only gives a confidence level.
    pub(super) fn strip_level(&self) -> &str {
        if self.has_token("ci cri") {
            strip_brackets(&self.text).trim()
        } else {
            &self.text
        }
    }

    pub(super) fn quote(&self) -> String {
        quote(&self.text)
    }
}

/// Returns an excerpt of users' `text` in quotation marks, for a message.
pub(super) fn quote(text: &str) -> String {
    format!("“{}”", truncate_text(text))
}
