//! Draws a step's values from their ranges, seeded by a student's identifier.
//!
//! The mapping is a stored format: every release must give each identifier the same values.

use std::hash::Hasher;

use crate::scenario::number;

const MAX_VALUE_COUNT: f64 = 100_000.0;

/// Identifiers that differ only in case or surrounding spaces belong to one student.
pub fn normalise_identifier(text: &str) -> String {
    text.trim().to_lowercase()
}

/// The equally spaced values of one `vary` setting.
pub(super) struct ValueRange<'a> {
    pub key: &'a str,
    first: f64,
    spacing: f64,
    count: u64,
}

impl<'a> ValueRange<'a> {
    /// Parses `y = 0.2 to 0.6 by 0.05`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let [key, "=", first, "to", last, "by", spacing] =
            text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [first, last, spacing] = [first, last, spacing].map(|text| number::parse(text).ok());
        let (first, spacing) = (first?, spacing?);
        let step_count = (last? - first) / spacing + 1e-9;
        (spacing > 0.0 && (1.0..MAX_VALUE_COUNT).contains(&step_count)).then_some(Self {
            key,
            first,
            spacing,
            count: step_count as u64 + 1,
        })
    }

    fn get_value(&self, index: u64) -> f64 {
        crate::text::round_conversion_error(self.first + self.spacing * index as f64)
    }

    /// The first two values and the last. A parameter's domain is an interval, perhaps with 0 added, so
    /// these decide whether it holds every value. Conflicts with other parameters are not covered.
    pub fn list_boundary_values(&self) -> [f64; 3] {
        [0, 1, self.count - 1].map(|index| self.get_value(index))
    }

    /// Selects a value by the upper half of the 64-bit FNV-1a hash of the identifier, the step's name and the key.
    pub fn select_value(&self, identifier: &str, step_name: &str) -> f64 {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(
            [identifier, step_name, self.key, "variant"]
                .join("\n")
                .as_bytes(),
        );
        self.get_value((hasher.finish() >> 32) % self.count)
    }
}
