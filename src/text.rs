//! Number formatting, and text sanitisation for markup.

/// `value` with a fixed number of decimals, a true minus sign, and no "−0".
pub fn format_fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    if value < 0.0 && digits.bytes().any(|digit| digit > b'0') {
        ["−", &digits].concat()
    } else {
        digits
    }
}

/// The power of ten of the leading digit.
pub fn compute_decimal_exponent(value: f64) -> i32 {
    if value == 0.0 {
        0
    } else {
        (value.abs().log10() + 1e-12).floor() as i32
    }
}

/// `value` to the precision of the `digits`-th significant digit of `unit`.
pub fn format_to_digits(value: f64, unit: f64, digits: i32) -> String {
    if value.is_infinite() {
        return if value > 0.0 { "∞" } else { "−∞" }.into();
    }
    let decimals = digits - 1 - compute_decimal_exponent(unit);
    let significant_digits = (compute_decimal_exponent(value) + 1 + decimals).min(15);
    if value.abs() >= 1e9
        || (value.abs() < 1e-4 && decimals > 6 && significant_digits > 0 && value != 0.0)
    {
        format!(
            "{:.*e}",
            (significant_digits - 1).clamp(0, 5) as usize,
            value
        )
        .replace('-', "−")
    } else {
        format_fixed(
            value,
            decimals.clamp(0, (14 - compute_decimal_exponent(value)).clamp(0, 12)) as usize,
        )
    }
}

/// `value` to `digits` significant digits, without trailing zeros.
pub fn format_significant(value: f64, digits: i32) -> String {
    let text = format_to_digits(value, value, digits);
    let (number, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    [
        if number.contains('.') {
            number.trim_end_matches('0').trim_end_matches('.')
        } else {
            number
        },
        exponent,
    ]
    .concat()
}

/// The shortest text that parses back to exactly `value`.
pub fn format_exact(value: f64) -> String {
    if value == 0.0 || (1e-5..1e15).contains(&value.abs()) {
        (value + 0.0).to_string()
    } else {
        format!("{value:e}")
    }
}

/// `value` rounded to a multiple of 10^`power`, as the float nearest to that decimal.
pub fn round_to_power_of_ten(value: f64, power: i32) -> f64 {
    let unit = 10f64.powi(power.abs());
    if power < 0 {
        (value * unit).round() / unit
    } else {
        (value / unit).round() * unit
    }
}

/// Rounds to 12 significant digits, which removes the floating-point error of a unit conversion.
pub fn round_conversion_error(value: f64) -> f64 {
    if value.abs() < 1e-200 || !value.is_finite() {
        value
    } else {
        round_to_power_of_ten(value, compute_decimal_exponent(value) - 11)
    }
}

/// Escapes `text` for HTML content or a double-quoted attribute.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// Sanitises user text for a label or a sentence. Removes bidirectional controls and characters
/// that XML forbids, replaces other control characters with spaces, and wraps text that contains
/// right-to-left script in a bidirectional isolate.
pub fn replace_control_characters(text: &str) -> String {
    let is_removed = |character: &char| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{fffe}' | '\u{ffff}');
    let characters = text.chars().filter(|character| !is_removed(character));
    let sanitised: String = characters
        .map(|character| {
            if character.is_control() {
                ' '
            } else {
                character
            }
        })
        .collect();
    let is_right_to_left = |character| matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    if sanitised.contains(is_right_to_left) {
        format!("\u{2068}{sanitised}\u{2069}")
    } else {
        sanitised
    }
}

/// Truncates user text to 40 characters and sanitises it, for quotation in a message.
pub fn truncate_text(text: &str) -> String {
    replace_control_characters(
        &text
            .char_indices()
            .nth(40)
            .map_or(text.into(), |(end, _)| [&text[..end], "…"].concat()),
    )
}

/// Joins `items` as "a, b and c". A long list is truncated, with a count of the omitted items.
pub fn join_list(items: &[String]) -> String {
    const MAX_LISTED_ITEMS: usize = 8;
    match items {
        [] => String::new(),
        [only] => only.clone(),
        _ if items.len() > MAX_LISTED_ITEMS => format!(
            "{} and {} more",
            items[..MAX_LISTED_ITEMS - 1].join(", "),
            items.len() + 1 - MAX_LISTED_ITEMS
        ),
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// Lower-cases the initial of `name` unless it starts with an acronym: "Prior SD" becomes "prior
/// SD", and "SD of patients" is unchanged.
pub fn uncapitalise(name: &str) -> String {
    match name.as_bytes() {
        [first, second, ..] if first.is_ascii_uppercase() && !second.is_ascii_uppercase() => {
            name[..1].to_ascii_lowercase() + &name[1..]
        }
        _ => name.into(),
    }
}

pub fn capitalise(label: &str) -> String {
    let mut characters = label.chars();
    characters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(characters)
        .collect()
}
