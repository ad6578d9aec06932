//! Places labels without overlap, using a coarse occupancy grid of the drawn shapes.

use super::scene::Rect;
use super::style::PaletteColor;
use super::{Point, Side};

const EMPTY: u8 = 0;
const SHARED: u8 = u8::MAX;

/// The placements to try in turn, as (gap to the anchor, clearance from other colours), in cells.
const POINT_ATTEMPTS: &[(f64, f64)] = &[
    (1.8, 0.0),
    (3.0, 0.0),
    (7.0, 0.0),
    (12.0, 0.0),
    (20.0, 0.0),
    (32.0, 0.0),
];
/// With a clearance, a leader line may not cross another colour either, so that the label
/// identifies its line unambiguously.
const LINE_ATTEMPTS: &[(f64, f64)] = &[
    (1.8, 3.0),
    (3.0, 4.0),
    (6.0, 1.0),
    (10.0, 1.0),
    (16.0, 1.0),
    (6.0, 0.0),
    (10.0, 0.0),
    (16.0, 0.0),
    (1.8, 0.0),
    (26.0, 0.0),
    (40.0, 0.0),
];

/// The palette colour drawn in each grid cell of a plot.
pub struct Occupancy {
    rect: Rect,
    cell_size: f64,
    columns: usize,
    cells: Vec<u8>,
}

impl Occupancy {
    pub fn new(rect: Rect, em: f64) -> Self {
        let cell_size = em / 4.0;
        let count_cells = |length: f64| (length.max(0.0) / cell_size) as usize + 1;
        let columns = count_cells(rect.right - rect.left);
        Self {
            rect,
            cell_size,
            columns,
            cells: vec![EMPTY; columns * count_cells(rect.bottom - rect.top)],
        }
    }

    fn find_cell(&self, point: Point) -> (usize, usize) {
        let (x, y) = self.rect.clamp_point(point);
        (
            ((x - self.rect.left) / self.cell_size) as usize,
            ((y - self.rect.top) / self.cell_size) as usize,
        )
    }

    fn rows(&self, rect: Rect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let ((left, top), (right, bottom)) = (
            self.find_cell((rect.left, rect.top)),
            self.find_cell((rect.right, rect.bottom)),
        );
        let columns = self.columns;
        (top..bottom + 1).map(move |row| row * columns + left..row * columns + right + 1)
    }

    fn mark_occupied(cell: &mut u8, color: PaletteColor) {
        *cell = if *cell == EMPTY || *cell == color as u8 + 1 {
            color as u8 + 1
        } else {
            SHARED
        };
    }

    pub fn mark_rect(&mut self, rect: Rect, color: PaletteColor) {
        for row in self.rows(rect) {
            self.cells[row]
                .iter_mut()
                .for_each(|cell| Self::mark_occupied(cell, color));
        }
    }

    pub fn mark_line(&mut self, points: &[Point], color: PaletteColor) {
        traverse_cells(points, self.cell_size, &mut |point| {
            let (column, row) = self.find_cell(point);
            Self::mark_occupied(&mut self.cells[row * self.columns + column], color);
        });
    }

    fn is_clear(&self, rect: Rect, allowed: u8) -> bool {
        self.rows(rect).all(|row| {
            self.cells[row]
                .iter()
                .all(|&cell| cell == EMPTY || cell == allowed)
        })
    }

    /// Whether the straight line from `from` to `to` meets no colour but `color`.
    fn is_path_clear(&self, from: Point, to: Point, color: PaletteColor) -> bool {
        let mut is_clear = true;
        traverse_cells(&[from, to], self.cell_size / 2.0, &mut |point| {
            let (column, row) = self.find_cell(point);
            is_clear &= [EMPTY, color as u8 + 1].contains(&self.cells[row * self.columns + column]);
        });
        is_clear
    }

    /// Reserves a free rectangle of `size` next to one of `anchors`, which are in order of
    /// preference. Returns the label's centre, and the anchor if the gap requires a leader line.
    pub fn place_label(
        &mut self,
        anchors: &[Point],
        side: Side,
        size: Point,
        color: PaletteColor,
    ) -> Option<(Point, Option<Point>)> {
        let is_point_label = anchors.len() == 1;
        // A line's label keeps clear of the axes.
        let margin = if is_point_label { 0.0 } else { self.cell_size };
        let centre_bounds = Rect {
            left: self.rect.left + size.0 / 2.0 + margin,
            right: self.rect.right - size.0 / 2.0,
            top: self.rect.top + size.1 / 2.0,
            bottom: self.rect.bottom - size.1 / 2.0 - margin,
        };
        let attempts = if is_point_label {
            POINT_ATTEMPTS
        } else {
            LINE_ATTEMPTS
        };
        for &(gap, clearance) in attempts {
            let has_leader = gap > 4.0;
            let anchor_count = if has_leader || clearance == 0.0 {
                30
            } else {
                14
            };
            // For a point, a larger gap on the preferred side takes priority over another side.
            let direction_count = if is_point_label && gap < 2.0 { 1 } else { 8 };
            for &anchor in anchors
                .iter()
                .step_by(if has_leader { 2 } else { 1 })
                .take(anchor_count)
            {
                for &(dx, dy) in &list_directions(side)[..direction_count] {
                    let offset = |sign: i8, extent: f64| {
                        f64::from(sign) * (extent / 2.0 + gap * self.cell_size)
                    };
                    let centre = centre_bounds.clamp_point((
                        anchor.0 + offset(dx, size.0),
                        anchor.1 + offset(dy, size.1),
                    ));
                    let rect = Rect::from_centre(centre, size.0, size.1);
                    let is_unambiguous = || {
                        self.is_clear(rect.expand(clearance * self.cell_size), color as u8 + 1)
                            && (!has_leader
                                || self.is_path_clear(rect.clamp_point(anchor), anchor, color))
                    };
                    if centre_bounds.contains(centre)
                        && self.is_clear(rect.expand(0.3 * self.cell_size), EMPTY)
                        && (clearance == 0.0 || is_unambiguous())
                    {
                        self.mark_rect(rect.expand(0.5 * self.cell_size), color);
                        if has_leader {
                            self.mark_line(&[rect.clamp_point(anchor), anchor], color);
                        }
                        return Some((centre, has_leader.then_some(anchor)));
                    }
                }
            }
        }
        None
    }
}

/// The directions from an anchor to its label, in order of preference.
fn list_directions(side: Side) -> [(i8, i8); 8] {
    match side {
        Side::Left => [
            (-1, 0),
            (-1, -1),
            (-1, 1),
            (0, -1),
            (1, 0),
            (1, -1),
            (0, 1),
            (1, 1),
        ],
        Side::Right => [
            (1, 0),
            (1, -1),
            (1, 1),
            (0, -1),
            (-1, 0),
            (-1, -1),
            (0, 1),
            (-1, 1),
        ],
        Side::Above => [
            (0, -1),
            (-1, -1),
            (1, -1),
            (0, 1),
            (-1, 1),
            (1, 1),
            (-1, 0),
            (1, 0),
        ],
        Side::Below => [
            (0, 1),
            (1, 1),
            (-1, 1),
            (0, -1),
            (1, -1),
            (-1, -1),
            (1, 0),
            (-1, 0),
        ],
    }
}

/// Calls `visit` at intervals of `spacing` along a polyline, and at its last point.
fn traverse_cells(points: &[Point], spacing: f64, visit: &mut dyn FnMut(Point)) {
    let mut offset = 0.0;
    for pair in points.windows(2) {
        let (dx, dy) = (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
        let length = dx.abs().max(dy.abs());
        while offset < length {
            visit((
                pair[0].0 + dx * offset / length,
                pair[0].1 + dy * offset / length,
            ));
            offset += spacing;
        }
        offset -= length;
    }
    points.last().copied().into_iter().for_each(visit);
}

/// Candidate anchors along the visible `segments` of a line, in order of distance from `near`.
pub fn list_anchors(segments: &[Vec<Point>], near: Point, spacing: f64) -> Vec<Point> {
    let mut positions = Vec::new();
    segments
        .iter()
        .for_each(|segment| traverse_cells(segment, spacing, &mut |point| positions.push(point)));
    let distances: Vec<f64> = positions
        .iter()
        .map(|position| (position.0 - near.0).powi(2) + (position.1 - near.1).powi(2))
        .collect();
    crate::math::argsort(&distances)
        .into_iter()
        .map(|index| positions[index])
        .collect()
}
