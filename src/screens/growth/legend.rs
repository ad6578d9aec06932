//! A legend that numbers the cohorts by age, for figures too small to label them directly.

use super::Settings;
use crate::chart::scene::measure_text;
use crate::chart::style::GUIDE;
use crate::chart::{Mark, Plot, Span};
use crate::panel::Context;
use crate::text::truncate_text;

const MAX_LINES: usize = 3;
const LINE_HEIGHT_EMS: f64 = 1.15;

/// Creates the legend from numbers to names for the rows in `order`, or `None` if it is too long.
pub fn create_name_legend(context: &Context, settings: &Settings, order: &[usize]) -> Option<Plot> {
    let mut lines: Vec<String> = Vec::new();
    for (rank, &row) in order.iter().enumerate() {
        let entry = format!("{} {}", rank + 1, truncate_text(&settings.label[row]));
        match lines.last_mut().filter(|line| {
            measure_text(&format!("{line} · {entry}"), 0.86, false) < context.size_in_ems.0 - 6.0
        }) {
            Some(line) => *line += &format!(" · {entry}"),
            None => lines.push(entry),
        }
        if lines.len() > MAX_LINES || rank as f64 > 0.3 * context.size_in_ems.0 {
            return None;
        }
    }
    let line_count = lines.len() as f64;
    let mut legend = Plot::strip(Span::new(0.0, 1.0), LINE_HEIGHT_EMS * line_count);
    for (index, line) in lines.into_iter().enumerate() {
        legend.add(
            GUIDE,
            Mark::Text((0.5, 1.0 - (index as f64 + 0.5) / line_count), line),
        );
    }
    Some(legend)
}
