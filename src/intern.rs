//! Deserializes `&'static str` by interning.
//!
//! Keys, labels and templates are string literals, and they cross from the worker to the page. There is
//! a fixed number of them, so leaking one copy of each is bounded. Users' text is never interned.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer};

/// An alias, so that serde does not try to borrow the field from its input.
pub type StaticStr = &'static str;

thread_local! {
    static STRINGS: RefCell<BTreeSet<StaticStr>> = const { RefCell::new(BTreeSet::new()) };
}

fn intern(text: &str) -> StaticStr {
    STRINGS.with_borrow_mut(|strings| {
        let interned = strings
            .get(text)
            .copied()
            .unwrap_or_else(|| String::from(text).leak());
        strings.insert(interned);
        interned
    })
}

pub fn deserialize_str<'de, D: Deserializer<'de>>(deserializer: D) -> Result<StaticStr, D::Error> {
    Ok(intern(&String::deserialize(deserializer)?))
}

pub fn deserialize_list<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<StaticStr>, D::Error> {
    Ok(Vec::<String>::deserialize(deserializer)?
        .iter()
        .map(|text| intern(text))
        .collect())
}

pub fn deserialize_pairs<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(StaticStr, StaticStr)>, D::Error> {
    Ok(deserialize_keyed::<D, String>(deserializer)?
        .iter()
        .map(|(key, text)| (*key, intern(text)))
        .collect())
}

pub fn deserialize_keyed<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<(StaticStr, T)>, D::Error> {
    Ok(Vec::<(String, T)>::deserialize(deserializer)?
        .into_iter()
        .map(|(key, value)| (intern(&key), value))
        .collect())
}
