//! Units of measurement, and their recognition in headings.

use std::ops::Range;

use super::heading::{is_listed, tokenize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub name: &'static str,
    /// Other spellings, in lower case, without punctuation and separated by spaces.
    aliases: &'static str,
    /// Its size in the first unit of its list. An amount of substance counts mmol as mg.
    pub factor: f64,
}

impl Unit {
    const fn new(name: &'static str, aliases: &'static str, factor: f64) -> Self {
        Self {
            name,
            aliases,
            factor,
        }
    }

    pub fn is_per_kg(self) -> bool {
        self.name.ends_with("/kg")
    }

    pub fn is_molar(self) -> bool {
        self.name.contains("mol")
    }
}

pub const TIME: &[Unit] = &[
    Unit::new("h", "hr hrs hour hours", 1.0),
    Unit::new("min", "mins minute minutes", 1.0 / 60.0),
    Unit::new("s", "sec seconds", 1.0 / 3600.0),
    Unit::new("day", "d days", 24.0),
    Unit::new("week", "wk weeks", 168.0),
];
pub const AGE: &[Unit] = &[
    Unit::new("years", "y yr yrs year a", 1.0),
    Unit::new("months", "mo mon mos month", 1.0 / 12.0),
    Unit::new("weeks", "w wk wks week", 7.0 / 365.25),
    Unit::new("days", "d day", 1.0 / 365.25),
];
pub const WEIGHT: &[Unit] = &[
    Unit::new("kg", "", 1.0),
    Unit::new("g", "grams", 1e-3),
    Unit::new("lb", "lbs pounds", 0.453_592_37),
];
pub const AMOUNT: &[Unit] = &[
    Unit::new("mg", "", 1.0),
    Unit::new("mg/kg", "", 1.0),
    Unit::new("µg", "", 1e-3),
    Unit::new("µg/kg", "", 1e-3),
    Unit::new("ng", "", 1e-6),
    Unit::new("g", "", 1e3),
    Unit::new("mmol", "", 1.0),
    Unit::new("µmol", "", 1e-3),
    Unit::new("µmol/kg", "", 1e-3),
    Unit::new("nmol", "", 1e-6),
];
pub const CONCENTRATION: &[Unit] = &[
    Unit::new("mg/L", "", 1.0),
    Unit::new("µg/mL", "", 1.0),
    Unit::new("µg/L", "", 1e-3),
    Unit::new("ng/mL", "", 1e-3),
    Unit::new("ng/L", "", 1e-6),
    Unit::new("pg/mL", "", 1e-6),
    Unit::new("mg/dL", "", 10.0),
    Unit::new("µg/dL", "", 1e-2),
    Unit::new("g/L", "mgml", 1e3),
    Unit::new("mmol/L", "mm", 1.0),
    Unit::new("µmol/L", "um nmolml", 1e-3),
    Unit::new("nmol/L", "nm pmolml", 1e-6),
];
/// The units of a whole subject's clearance come first.
pub const CLEARANCE: &[Unit] = &[
    Unit::new("L/h", "lhr", 1.0),
    Unit::new("mL/min", "", 0.06),
    Unit::new("mL/h", "mlhr", 1e-3),
    Unit::new("L/min", "", 60.0),
    Unit::new("L/day", "ld", 1.0 / 24.0),
    Unit::new("L/h/kg", "lhrkg lkgh", 1.0),
    Unit::new("mL/min/kg", "mlkgmin", 0.06),
    Unit::new("mL/h/kg", "mlhrkg mlkgh", 1e-3),
    Unit::new("L/h/70kg", "lhr70kg", 1.0),
    Unit::new("mL/min/70kg", "", 0.06),
];
pub const UNSCALED_CLEARANCE: &[Unit] = CLEARANCE.split_at(5).0;

/// Returns the unit whose tokens concatenate to `spelling`.
pub fn find_unit(units: &[Unit], spelling: &str) -> Option<Unit> {
    units
        .iter()
        .copied()
        .find(|unit| tokenize(unit.name).concat() == spelling || is_listed(unit.aliases, spelling))
}

/// Finds the longest run of `tokens` that spells one of `units`.
pub fn find_unit_in_tokens(units: &[Unit], tokens: &[String]) -> Option<(Unit, Range<usize>)> {
    const MAX_UNIT_TOKENS: usize = 7;
    (1..=tokens.len().min(MAX_UNIT_TOKENS))
        .rev()
        .find_map(|length| {
            tokens.windows(length).enumerate().find_map(|(start, run)| {
                Some((find_unit(units, &run.concat())?, start..start + length))
            })
        })
}
