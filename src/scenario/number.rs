//! Parses user-entered numbers, with either decimal separator.

use super::error::Cause;

/// Whether `separator` could be a thousands separator, as in `1,000`.
pub fn could_be_thousands(text: &str, separator: char) -> bool {
    let is_all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.trim()
        .trim_start_matches(['-', '−', '–', '+'])
        .split_once(separator)
        .is_some_and(|(integer_part, rest)| {
            (1..=3).contains(&integer_part.len())
                && !integer_part.starts_with('0')
                && rest.len() == 3
                && is_all_digits(integer_part)
                && is_all_digits(rest)
        })
}

/// Parses a number in which a comma is known to be the decimal separator.
pub fn parse_decimal(text: &str) -> Result<f64, Cause> {
    let normalise = |character| match character {
        '−' | '–' | '‐' | '‑' => '-',
        ',' => '.',
        other => other,
    };
    let text: String = text.trim().chars().map(normalise).collect();
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number + 0.0),
        _ => Err(Cause::NotNumber),
    }
}

/// Parses a number with unambiguous thousands separators: `1,250.5`, `1.250,5` or `1 250`.
pub fn parse_grouped(text: &str) -> Option<f64> {
    let separator = text
        .chars()
        .find(|character| [',', '.', '\''].contains(character) || character.is_whitespace())?;
    let (integer_part, decimals) = text.split_at(
        text.find(|character| ",.".contains(character) && character != separator)
            .unwrap_or(text.len()),
    );
    let groups: Vec<&str> = integer_part.split(separator).collect();
    let is_unambiguous = !decimals.is_empty() || groups.len() > 2 || !",.".contains(separator);
    let has_valid_groups = groups.len() > 1
        && could_be_thousands(&groups[..2].join(","), ',')
        && groups[1..].iter().all(|group| group.len() == 3);
    parse_decimal(&(groups.concat() + decimals))
        .ok()
        .filter(|_| is_unambiguous && has_valid_groups)
}

/// Parses `0.25`, `0,25`, `.25`, `2.5e-1` or `−0.25`, and rejects the ambiguous `1,000`.
pub fn parse(text: &str) -> Result<f64, Cause> {
    if could_be_thousands(text, ',') {
        Err(Cause::Ambiguous)
    } else {
        parse_decimal(text)
    }
}
