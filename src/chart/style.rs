//! Mark styles and themes. Styles that appear together differ in dash pattern and symbol as well as
//! in colour.

use serde::{Deserialize, Serialize};

use crate::intern::{self, StaticStr};
pub type Rgb = (u8, u8, u8);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PaletteColor {
    Ink,
    Blue,
    Orange,
    Green,
    Purple,
    Grey,
    Faint,
    Paper,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dash {
    Solid,
    Dashed,
    Dotted,
    Long,
    DashDot,
}

impl Dash {
    /// Alternating dash and gap lengths, in multiples of the curve width.
    pub fn pattern(self) -> &'static [f64] {
        match self {
            Self::Solid => &[],
            Self::Dashed => &[3.6, 2.2],
            Self::Dotted => &[1.1, 1.5],
            Self::Long => &[8.0, 2.2],
            Self::DashDot => &[5.0, 1.6, 1.1, 1.6],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Symbol {
    Disc,
    Ring,
    Diamond,
    Square,
    Triangle,
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkStyle {
    /// The style's key in a link's `hide`; empty if it cannot be hidden.
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub key: StaticStr,
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub name: StaticStr,
    pub color: PaletteColor,
    pub dash: Dash,
    pub symbol: Symbol,
    /// The line width and symbol size, relative to a main curve.
    pub weight: f32,
    /// Whether the mark shows a result, and so appears in the overlay of a pinned scenario.
    pub is_result: bool,
}

const fn create_style(
    key: &'static str,
    name: &'static str,
    color: PaletteColor,
    dash: Dash,
    symbol: Symbol,
) -> MarkStyle {
    MarkStyle {
        key,
        name,
        color,
        dash,
        symbol,
        weight: 1.0,
        is_result: false,
    }
}

impl MarkStyle {
    pub const fn thin(self) -> Self {
        Self {
            weight: 0.5,
            ..self
        }
    }

    /// One pixel wide at the default size, which is also much faster to draw.
    pub const fn hairline(self) -> Self {
        Self {
            weight: 0.35,
            ..self
        }
    }

    /// A faint solid hairline, for one of many overlaid curves.
    pub const fn faint(self) -> Self {
        Self {
            color: PaletteColor::Faint,
            ..self.hairline().solid()
        }
    }

    pub const fn as_result(self) -> Self {
        Self {
            is_result: true,
            ..self
        }
    }

    pub const fn solid(self) -> Self {
        Self {
            dash: Dash::Solid,
            ..self
        }
    }

    pub const fn with_symbol(self, symbol: Symbol) -> Self {
        Self { symbol, ..self }
    }

    /// The same style with a screen-specific display name.
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

pub const PRIOR: MarkStyle = create_style(
    "prior",
    "Prior",
    PaletteColor::Blue,
    Dash::Dashed,
    Symbol::Square,
);
pub const LIKELIHOOD: MarkStyle = create_style(
    "likelihood",
    "Likelihood",
    PaletteColor::Orange,
    Dash::Dotted,
    Symbol::Ring,
);
pub const POSTERIOR: MarkStyle = create_style(
    "posterior",
    "Posterior",
    PaletteColor::Ink,
    Dash::Solid,
    Symbol::Diamond,
)
.as_result();
pub const NO_BORROWING: MarkStyle = LIKELIHOOD.named("No borrowing");
pub const BORROWING: MarkStyle = create_style(
    "borrowing",
    "Informative component",
    PaletteColor::Green,
    Dash::Long,
    Symbol::Square,
);
pub const VAGUE: MarkStyle = create_style(
    "weak",
    "Vague component",
    PaletteColor::Purple,
    Dash::DashDot,
    Symbol::Triangle,
);
pub const POOLED: MarkStyle = create_style(
    "pooled",
    "Complete pooling",
    PaletteColor::Green,
    Dash::Long,
    Symbol::Disc,
);
pub const HIERARCHICAL: MarkStyle = create_style(
    "hierarchical",
    "Hierarchical",
    PaletteColor::Purple,
    Dash::DashDot,
    Symbol::Triangle,
);
pub const CENTRE: MarkStyle = create_style(
    "centre",
    "Mean μ",
    PaletteColor::Purple,
    Dash::DashDot,
    Symbol::Triangle,
);
pub const TRUTH: MarkStyle = create_style(
    "truth",
    "Truth",
    PaletteColor::Ink,
    Dash::Solid,
    Symbol::Cross,
);
pub const THRESHOLD: MarkStyle = create_style(
    "threshold",
    "Threshold",
    PaletteColor::Grey,
    Dash::Solid,
    Symbol::Disc,
)
.thin();
pub const PINNED: MarkStyle =
    create_style("", "Pinned", PaletteColor::Grey, Dash::Solid, Symbol::Ring);
pub const GUIDE: MarkStyle =
    create_style("", "", PaletteColor::Grey, Dash::Solid, Symbol::Disc).thin();
pub const PLAIN: MarkStyle = create_style("", "", PaletteColor::Ink, Dash::Solid, Symbol::Triangle);

/// The elements beneath the prior, likelihood and posterior curves: their intervals with the
/// posterior's shading, and the precision-weighting diagram.
pub const INTERVALS: MarkStyle = MarkStyle {
    key: "intervals",
    ..GUIDE
};
pub const PRECISIONS: MarkStyle = MarkStyle {
    key: "precisions",
    ..GUIDE
};

/// Every style that a link may hide.
pub const HIDEABLE_STYLES: [MarkStyle; 12] = [
    INTERVALS,
    PRECISIONS,
    PRIOR,
    LIKELIHOOD,
    POSTERIOR,
    BORROWING,
    VAGUE,
    POOLED,
    HIERARCHICAL,
    CENTRE,
    TRUTH,
    THRESHOLD,
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Theme {
    /// The size of a label, in pixels. Everything else scales with it.
    pub em: f64,
    pub dark: bool,
}

impl Theme {
    pub fn tick_size(self) -> f64 {
        (self.em * 5.0 / 6.0).max(11.0).round()
    }

    pub fn curve_width(self) -> f64 {
        self.em / 6.0
    }

    pub fn get_color(self, color: PaletteColor) -> Rgb {
        let (light, dark): (u32, u32) = match color {
            PaletteColor::Ink => (0x111418, 0xf2f4f7),
            PaletteColor::Blue => (0x0072b2, 0x62b8f0),
            PaletteColor::Orange => (0xb34700, 0xffa05c),
            PaletteColor::Green => (0x00795a, 0x4fd1a5),
            PaletteColor::Purple => (0x8e3b96, 0xdf9be6),
            PaletteColor::Grey => (0x5d6571, 0xa3abb8),
            PaletteColor::Faint => (0xb9bfc8, 0x4d5561),
            PaletteColor::Paper => (0xffffff, 0x14171c),
        };
        let [_, red, green, blue] = if self.dark { dark } else { light }.to_be_bytes();
        (red, green, blue)
    }
}
