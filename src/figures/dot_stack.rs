//! Stacked dot plots.

use crate::chart::{Mark, MarkStyle, Plot, Point};

/// Above this total count the dots would overlap, so the columns are drawn as bars.
const MAX_STACKED_DOTS: usize = 350;

/// Stacks each group's values on those of the preceding groups, in bins of size `width` centred on
/// multiples of `width`. Each value adds `dot_height` to its bin.
pub fn stack_dots(plot: &mut Plot, groups: &[(MarkStyle, Vec<f64>)], width: f64, dot_height: f64) {
    let (span, total) = (
        plot.x.span,
        groups.iter().map(|group| group.1.len()).sum::<usize>(),
    );
    let first_bin = (span.low / width).round();
    let mut heights = vec![0.0; ((span.width() / width) as usize + 2).min(1000)];
    let get_bin_centre = |column: usize| (first_bin + column as f64) * width;
    for (style, values) in groups {
        let baselines = heights.clone();
        let stack_value = |value: &f64| -> Option<Point> {
            let column = ((value / width).round() - first_bin) as usize;
            let height = heights.get_mut(column).filter(|_| span.contains(*value))?;
            *height += dot_height;
            Some((get_bin_centre(column), *height - 0.5 * dot_height))
        };
        let dots = values.iter().filter_map(stack_value).collect();
        if total <= MAX_STACKED_DOTS {
            plot.add(*style, Mark::Scatter(dots));
            continue;
        }
        for (column, (&baseline, &top)) in baselines
            .iter()
            .zip(&heights)
            .enumerate()
            .filter(|(_, (baseline, top))| top > baseline)
        {
            plot.add_rectangle(
                *style,
                (get_bin_centre(column) - 0.42 * width, baseline),
                (get_bin_centre(column) + 0.42 * width, top),
                0.55,
            );
            plot.add_dot(
                *style,
                (
                    get_bin_centre(column),
                    (0.5 * (baseline + top)).min(plot.y.span.high),
                ),
            );
        }
    }
}
