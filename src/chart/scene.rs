//! A figure in pixels, ready for any backend.

use serde::{Deserialize, Serialize};

use super::style::{Dash, PaletteColor};
use super::{Handle, Point, Span};

pub const FONT: &str = "Arial,Helvetica,sans-serif";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Stroke {
        points: Vec<Point>,
        color: PaletteColor,
        width: f64,
        dash: Dash,
    },
    Fill {
        points: Vec<Point>,
        color: PaletteColor,
        opacity: f64,
    },
    Disc {
        at: Point,
        radius: f64,
        color: PaletteColor,
    },
    /// `at` is the centre of the text.
    Text {
        at: Point,
        text: String,
        size: f64,
        bold: bool,
        color: PaletteColor,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn from_centre((x, y): Point, width: f64, height: f64) -> Self {
        Self {
            left: x - width / 2.0,
            top: y - height / 2.0,
            right: x + width / 2.0,
            bottom: y + height / 2.0,
        }
    }

    pub fn corners(self) -> Vec<Point> {
        vec![
            (self.left, self.top),
            (self.right, self.top),
            (self.right, self.bottom),
            (self.left, self.bottom),
        ]
    }

    pub fn expand(self, margin: f64) -> Self {
        Self {
            left: self.left - margin,
            top: self.top - margin,
            right: self.right + margin,
            bottom: self.bottom + margin,
        }
    }

    pub fn contains(self, (x, y): Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    /// The point of the rectangle that is nearest to the given one.
    pub fn clamp_point(self, (x, y): Point) -> Point {
        (
            x.max(self.left).min(self.right),
            y.max(self.top).min(self.bottom),
        )
    }
}

/// The mapping between a plot's data coordinates and pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub rect: Rect,
    pub x: Span,
    pub y: Span,
}

impl Frame {
    pub fn to_pixel(&self, (x, y): Point) -> Point {
        let Rect {
            left,
            top,
            right,
            bottom,
        } = self.rect;
        (
            left + self.x.fraction(x) * (right - left),
            bottom - self.y.fraction(y) * (bottom - top),
        )
    }

    pub fn to_data(&self, (x, y): Point) -> Point {
        let Rect {
            left,
            top,
            right,
            bottom,
        } = self.rect;
        (
            self.x.at((x - left) / (right - left)),
            self.y.at((bottom - y) / (bottom - top)),
        )
    }
}

/// A handle with its position in pixels.
#[derive(Clone, Serialize, Deserialize)]
pub struct HitTarget {
    pub at: Point,
    pub handle: Handle,
    pub frame: Frame,
}

impl HitTarget {
    /// The parameter's value with the handle at `pointer`, rounded to the resolution of a pixel.
    pub fn value_at(&self, pointer: Point) -> f64 {
        let value = |pixel: Point| {
            let (x, y) = self.frame.to_data(pixel);
            self.handle
                .value_map
                .apply(if self.handle.vertical { y } else { x })
        };
        let (x, y) = self.frame.rect.clamp_point(pointer);
        let resolution = (value((x + 1.0, y + 1.0)) - value((x, y))).abs();
        if resolution.is_normal() {
            crate::text::round_to_power_of_ten(
                value((x, y)),
                crate::text::compute_decimal_exponent(3.0 * resolution),
            )
        } else {
            value((x, y))
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scene {
    pub shapes: Vec<Shape>,
    pub hit_targets: Vec<HitTarget>,
    /// Labels that were omitted because every candidate position overlapped something.
    pub unplaced_labels: Vec<String>,
}

impl Scene {
    /// The nearest hit target within the hit radius of a pointer at `at`.
    pub fn find_hit_target(&self, at: Point, is_mouse: bool) -> Option<&HitTarget> {
        let distance =
            |hit_target: &HitTarget| (hit_target.at.0 - at.0).hypot(hit_target.at.1 - at.1);
        let hit_radius = if is_mouse { 16.0 } else { 26.0 };
        let candidates = self
            .hit_targets
            .iter()
            .filter(|hit_target| distance(hit_target) < hit_radius);
        candidates.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

/// Estimates the width of `text` in [`FONT`]. Measuring in the browser would force a layout, and is
/// not possible for SVG output.
pub fn measure_text(text: &str, size: f64, bold: bool) -> f64 {
    let width_in_ems = |character: char| match character {
        'i' | 'j' | 'l' | '\'' | '’' => 0.24,
        ' ' | '.' | ',' | ':' | ';' | 'f' | 't' | 'I' | '/' | '!' => 0.28,
        'r' | '(' | ')' | '-' => 0.34,
        'm' | 'w' | 'M' | 'W' | '%' | 'ω' | '@' => 0.86,
        'A'..='Z' | '&' | 'Α'..='Ω' | 'А'..='я' => 0.71,
        '\u{300}'..='\u{36f}' | '\u{2068}' | '\u{2069}' => 0.0,
        '\u{0}'..='\u{8ff}' | '−' | '–' => 0.56,
        _ => 1.05,
    };
    text.chars().map(width_in_ems).sum::<f64>() * size * if bold { 1.09 } else { 1.0 }
}

/// `text` on one line, with an ellipsis in the middle if it is wider than `max_width` pixels: long
/// names tend to differ at their ends.
pub fn truncate_to_width(text: &str, size: f64, bold: bool, max_width: f64) -> String {
    let characters: Vec<char> = crate::text::replace_control_characters(text)
        .chars()
        .collect();
    let mut line: String = characters.iter().collect();
    let mut retained_count = characters.len().min((3.0 * max_width / size) as usize);
    while retained_count > 1 && measure_text(&line, size, bold) > max_width {
        retained_count -= 1;
        line = characters[..retained_count - retained_count / 3]
            .iter()
            .chain(&['…'])
            .chain(&characters[characters.len() - retained_count / 3..])
            .collect();
    }
    line
}
