//! A plot: two axes and a list of marks, all in data units.

use serde::{Deserialize, Serialize};

use crate::intern::{self, StaticStr};

use super::style::{GUIDE, MarkStyle};
use super::{Point, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Ticks {
    None,
    Numbers,
    Integers,
    /// Numbers, with a second row that shows exp(value).
    Ratios,
    Percent,
    /// Labels for the rows 0, 1, 2…
    Rows(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub span: Span,
    pub title: String,
    pub ticks: Ticks,
}

impl Axis {
    pub fn new(span: Span, title: &str) -> Self {
        Self {
            span,
            title: title.into(),
            ticks: Ticks::Numbers,
        }
    }

    pub fn percent(title: &str) -> Self {
        Self {
            ticks: Ticks::Percent,
            ..Self::new(Span::new(-0.03, 1.06), title)
        }
    }

    /// An axis without a line, ticks or title.
    pub fn without_ticks(span: Span) -> Self {
        Self {
            span,
            title: String::new(),
            ticks: Ticks::None,
        }
    }

    /// Named rows; row `index` lies at −`index`, so that the first is on top.
    pub fn rows(names: Vec<String>) -> Self {
        Self {
            span: Span::new(0.45 - names.len() as f64, 0.55),
            title: String::new(),
            ticks: Ticks::Rows(names),
        }
    }
}

/// The preferred position of a label relative to its anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Right,
    Above,
    Below,
}

/// A point that can be dragged to set a parameter.
#[derive(Clone, Serialize, Deserialize)]
pub struct Handle {
    pub at: Point,
    #[serde(deserialize_with = "intern::deserialize_str")]
    pub key: StaticStr,
    pub row: usize,
    /// The row that is selected when a drag starts.
    pub selects: Option<usize>,
    pub vertical: bool,
    /// Drawn small, and only within the frame.
    pub is_minor: bool,
    /// Maps the dragged coordinate to the parameter's value.
    pub value_map: ValueMap,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ValueMap {
    Multiple(f64),
    /// The distance from `origin`, on the side that `sign` gives, is a total SD. The parameter is the
    /// rest of it after `known_sd`, as an SD or as a precision.
    Spread {
        origin: f64,
        sign: f64,
        known_sd: f64,
        is_precision: bool,
    },
}

impl ValueMap {
    pub fn apply(self, coordinate: f64) -> f64 {
        match self {
            Self::Multiple(factor) => factor * coordinate,
            Self::Spread {
                origin,
                sign,
                known_sd,
                is_precision,
            } => {
                let variance = ((sign * (coordinate - origin)).max(0.0).powi(2)
                    - known_sd * known_sd)
                    .max(0.0);
                if is_precision {
                    variance.max(1e-12).recip()
                } else {
                    variance.sqrt()
                }
            }
        }
    }
}

impl Handle {
    /// A handle whose x is the parameter.
    pub fn new(key: &'static str, at: Point) -> Self {
        Self {
            at,
            key,
            row: 0,
            selects: None,
            vertical: false,
            is_minor: false,
            value_map: ValueMap::Multiple(1.0),
        }
    }
}

#[derive(Clone)]
pub enum Mark {
    Line(Vec<Point>),
    /// A polygon, with its opacity.
    Area(Vec<Point>, f64),
    Dot(Point),
    /// Many small symbols. Those outside the frame are omitted, and labels may overlap those of
    /// weight 0.
    Scatter(Vec<Point>),
    Arrow(Point, Point),
    /// A square whose bottom edge is centred on a point, with its side length in ems and a text.
    Block(Point, f64, String),
    /// A label near `at`, or in free space along the line whose index in the marks is `follows`.
    Label {
        at: Point,
        side: Side,
        text: String,
        follows: Option<usize>,
        small: bool,
    },
    /// A text centred on a point. Its position is meaningful, so label placement does not move it.
    Text(Point, String),
    /// With `true`, a ring is drawn at the handle; with `false`, another mark shows its position.
    Handle(Handle, bool),
}

/// The height of a plot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Height {
    /// A relative weight in the division of the remaining height.
    Share(f64),
    Ems(f64),
}

#[derive(Clone)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub height: Height,
    /// Starts a new column, with this relative width, if the figure is wide enough.
    pub column: Option<f64>,
    pub marks: Vec<(MarkStyle, Mark)>,
    /// To the right of the frame.
    pub columns: Vec<TextColumn>,
    /// Whether the frame extends across other plots' text columns, since it shares no axis with
    /// them.
    pub overflows: bool,
}

/// Texts beside a plot, each at a height on its vertical axis.
#[derive(Clone)]
pub struct TextColumn {
    pub ems: f64,
    pub cells: Vec<(MarkStyle, f64, String)>,
}

impl TextColumn {
    pub fn new(ems: f64) -> Self {
        Self {
            ems,
            cells: Vec::new(),
        }
    }

    pub fn add(&mut self, style: MarkStyle, y: f64, text: String) {
        self.cells.push((style, y, text));
    }
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self {
            x,
            y,
            height: Height::Share(1.0),
            column: None,
            marks: Vec::new(),
            columns: Vec::new(),
            overflows: false,
        }
    }

    /// A strip without axes, `ems` tall, whose y runs from 0 to 1.
    pub fn strip(x: Span, ems: f64) -> Self {
        Self {
            height: Height::Ems(ems),
            ..Self::new(
                Axis::without_ticks(x),
                Axis::without_ticks(Span::new(0.0, 1.0)),
            )
        }
    }

    pub fn add(&mut self, style: MarkStyle, mark: Mark) {
        self.marks.push((style, mark));
    }

    /// Puts another plot's marks beneath this one's.
    pub fn underlay(&mut self, other: Self) {
        for (_, mark) in &mut self.marks {
            if let Mark::Label {
                follows: Some(line_index),
                ..
            } = mark
            {
                *line_index += other.marks.len();
            }
        }
        self.marks.splice(..0, other.marks);
    }

    pub fn add_line(&mut self, style: MarkStyle, points: Vec<Point>) {
        self.add(style, Mark::Line(points));
    }

    pub fn add_segment(&mut self, style: MarkStyle, from: Point, to: Point) {
        self.add_line(style, vec![from, to]);
    }

    /// Adds a line labelled `name`, at the free position closest to `near`.
    pub fn add_labelled_line(
        &mut self,
        style: MarkStyle,
        points: Vec<Point>,
        name: &str,
        near: Point,
        side: Side,
    ) {
        let follows = Some(self.marks.len());
        self.add_line(style, points);
        self.add(
            style,
            Mark::Label {
                at: near,
                side,
                text: name.into(),
                follows,
                small: style.weight < 1.0,
            },
        );
    }

    /// Adds a line labelled at its right end.
    pub fn add_curve(&mut self, style: MarkStyle, points: Vec<Point>, name: &str) {
        let end = points.last().copied().unwrap_or_default();
        self.add_labelled_line(style, points, name, end, Side::Above);
    }

    /// Adds a vertical line at `x`, labelled at the top.
    pub fn add_vertical_line(&mut self, style: MarkStyle, x: f64, name: &str) {
        let top = (x, self.y.span.high);
        self.add_labelled_line(
            style,
            vec![(x, self.y.span.low), top],
            name,
            top,
            Side::Right,
        );
    }

    pub fn add_horizontal_line(&mut self, style: MarkStyle, y: f64, name: &str) {
        self.add_curve(
            style,
            vec![(self.x.span.low, y), (self.x.span.high, y)],
            name,
        );
    }

    pub fn add_dot(&mut self, style: MarkStyle, at: Point) {
        self.add(style, Mark::Dot(at));
    }

    /// Adds a horizontal interval with a symbol at `middle`.
    pub fn add_interval(&mut self, style: MarkStyle, y: f64, [lower, middle, upper]: [f64; 3]) {
        self.add_segment(style.solid(), (lower, y), (upper, y));
        self.add_dot(style, (middle, y));
    }

    /// Shades between `curve` and the horizontal line y = `baseline`.
    pub fn add_shading(&mut self, style: MarkStyle, curve: &[Point], baseline: f64) {
        if let [first, .., last] = curve {
            self.add(
                style,
                Mark::Area(
                    [curve, &[(last.0, baseline), (first.0, baseline)]].concat(),
                    0.11,
                ),
            );
        }
    }

    /// Shades between two curves.
    pub fn add_band(&mut self, style: MarkStyle, lower: &[Point], upper: &[Point]) {
        self.add(
            style,
            Mark::Area(
                lower.iter().chain(upper.iter().rev()).copied().collect(),
                0.13,
            ),
        );
    }

    pub fn add_rectangle(
        &mut self,
        style: MarkStyle,
        (x0, y0): Point,
        (x1, y1): Point,
        opacity: f64,
    ) {
        self.add(
            style,
            Mark::Area(vec![(x0, y0), (x1, y0), (x1, y1), (x0, y1)], opacity),
        );
    }

    pub fn add_label(&mut self, style: MarkStyle, at: Point, side: Side, text: &str) {
        self.add(
            style,
            Mark::Label {
                at,
                side,
                text: text.into(),
                follows: None,
                small: style.weight < 1.0,
            },
        );
    }

    /// Adds a heading in the [`GUIDE`] style at the left of a strip.
    pub fn add_heading(&mut self, text: &str) {
        self.add_label(
            GUIDE,
            (self.x.span.low, self.y.span.at(0.5)),
            Side::Right,
            text,
        );
    }

    pub fn add_handle(&mut self, style: MarkStyle, handle: Handle) {
        self.add(style, Mark::Handle(handle, true));
    }
}
