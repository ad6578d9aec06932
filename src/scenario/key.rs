//! Typed names for parameters, and the types that their values can be read as.

use serde::{Deserialize, Serialize};

use std::marker::PhantomData;
use std::rc::Rc;

use crate::text::format_exact;

/// A parameter's name in links, with the type of its value. [`parameters!`](crate::parameters)
/// makes one for each field.
pub struct Key<T> {
    pub name: &'static str,
    value: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// `field` may be a raw identifier; its `r#` prefix is removed.
    pub const fn new(field: &'static str) -> Self {
        let name = if let [b'r', b'#', ..] = field.as_bytes() {
            field.split_at(2).1
        } else {
            field
        };
        Self {
            name,
            value: PhantomData,
        }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    Number(f64),
    Text(Rc<str>),
}

impl Cell {
    pub fn number(&self) -> f64 {
        if let Self::Number(number) = self {
            *number
        } else {
            0.0
        }
    }

    /// The value as it is serialised in a link.
    pub fn text(&self) -> Rc<str> {
        match self {
            Self::Number(number) => format_exact(*number).into(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// The type of a parameter's value.
pub trait Value {
    /// Whether the type can express that a screen has no such parameter.
    const IS_OPTIONAL: bool = true;
    fn from_cells(cells: &[Cell]) -> Self;
    fn into_cells(self) -> Vec<Cell>;
}

impl Value for f64 {
    const IS_OPTIONAL: bool = false;
    fn from_cells(cells: &[Cell]) -> Self {
        cells.first().map_or(0.0, Cell::number)
    }

    fn into_cells(self) -> Vec<Cell> {
        vec![Cell::Number(self)]
    }
}

/// An empty string leaves the parameter unset.
impl Value for Rc<str> {
    fn from_cells(cells: &[Cell]) -> Self {
        cells.first().map_or_else(Rc::default, Cell::text)
    }

    fn into_cells(self) -> Vec<Cell> {
        if self.is_empty() {
            Vec::new()
        } else {
            vec![Cell::Text(self)]
        }
    }
}

impl Value for bool {
    const IS_OPTIONAL: bool = false;
    fn from_cells(cells: &[Cell]) -> Self {
        matches!(cells, [Cell::Text(text)] if &**text == "on")
    }

    fn into_cells(self) -> Vec<Cell> {
        vec![Cell::Text(if self { "on" } else { "off" }.into())]
    }
}

impl Value for Option<f64> {
    fn from_cells(cells: &[Cell]) -> Self {
        cells.first().map(Cell::number)
    }

    fn into_cells(self) -> Vec<Cell> {
        self.into_iter().map(Cell::Number).collect()
    }
}

impl Value for Vec<f64> {
    fn from_cells(cells: &[Cell]) -> Self {
        cells.iter().map(Cell::number).collect()
    }

    fn into_cells(self) -> Vec<Cell> {
        self.into_iter().map(Cell::Number).collect()
    }
}

impl Value for Vec<Rc<str>> {
    fn from_cells(cells: &[Cell]) -> Self {
        cells.iter().map(Cell::text).collect()
    }

    fn into_cells(self) -> Vec<Cell> {
        self.into_iter().map(Cell::Text).collect()
    }
}

/// A list of names, comma-separated in a link.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names(Rc<str>);

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split(',').filter(|name| !name.is_empty())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.iter().any(|listed| listed == name)
    }

    /// A copy that includes `name` if `is_listed`, and excludes it otherwise.
    pub fn with(&self, name: &str, is_listed: bool) -> Self {
        self.iter()
            .filter(|listed| *listed != name)
            .chain(is_listed.then_some(name))
            .collect()
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().collect::<Vec<_>>().join(",").into())
    }
}

impl Value for Names {
    fn from_cells(cells: &[Cell]) -> Self {
        Self(Value::from_cells(cells))
    }

    fn into_cells(self) -> Vec<Cell> {
        self.0.into_cells()
    }
}

/// Declares the options of a choice as an enum whose `OPTIONS` are passed to
/// [`Param::choice`](super::Param::choice).
#[macro_export]
macro_rules! choices {
    ($visibility:vis enum $name:ident { $($variant:ident = $key:literal $label:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        $visibility enum $name { $($variant,)* }

        impl $name {
            pub const OPTIONS: &[(&str, &str)] = &[$(($key, $label),)*];
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn key(self) -> &'static str {
                Self::OPTIONS[self as usize].0
            }
        }

        impl $crate::scenario::Value for $name {
            const IS_OPTIONAL: bool = false;

            fn from_cells(cells: &[$crate::scenario::Cell]) -> Self {
                let selected_key = <std::rc::Rc<str>>::from_cells(cells);
                let selected = Self::ALL.iter().find(|option| *option.key() == *selected_key);
                *selected.unwrap_or(&Self::ALL[0])
            }

            fn into_cells(self) -> Vec<$crate::scenario::Cell> {
                vec![$crate::scenario::Cell::Text(self.key().into())]
            }
        }
    };
}

/// Declares parameters. Generates a struct with a typed field and a [`Key`] for each, `PARAMS` for
/// a [`Schema`](super::Schema), and a conversion from a scenario. A field's name is the parameter's
/// key in links.
#[macro_export]
macro_rules! parameters {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident { $($field:ident: $type:ty = $param:expr,)* }
    ) => {
        $(#[$attribute])*
        $visibility struct $name { $(pub $field: $type,)* }

        // Each key constant has the name of its field.
        #[allow(non_upper_case_globals)]
        impl $name {
            $(pub const $field: $crate::scenario::Key<$type> =
                $crate::scenario::Key::new(stringify!($field));)*
            pub const PARAMS: &[$crate::scenario::Param] = &[$($param.keyed(Self::$field),)*];
        }

        impl From<&$crate::scenario::Scenario> for $name {
            fn from(scenario: &$crate::scenario::Scenario) -> Self {
                Self { $($field: scenario.get(Self::$field),)* }
            }
        }
    };
}
