//! Sorting and sample statistics.

/// The indices that sort `values` in ascending order.
pub fn argsort(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]).then(a.cmp(&b)));
    order
}

/// `items` stably sorted by ascending `key`. Unlike `sort_by`, it does not monomorphise a sort for
/// each item type, which keeps the binary small.
pub fn sorted_by<T: Copy>(items: &[T], key: impl Fn(&T) -> f64) -> Vec<T> {
    let order = argsort(&items.iter().map(key).collect::<Vec<_>>());
    order.into_iter().map(|index| items[index]).collect()
}

/// `values` in ascending order.
pub fn sorted(values: &[f64]) -> Vec<f64> {
    sorted_by(values, |&value| value)
}

/// The arithmetic mean, which is NaN for no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The middle value, or the mean of the two in the middle. NaN if there are none.
pub fn median(values: &[f64]) -> f64 {
    let ordered = sorted(values);
    mean(&ordered[values.len().saturating_sub(1) / 2..(values.len() / 2 + 1).min(values.len())])
}

/// The sample standard deviation, which needs two values.
pub fn sample_sd(values: &[f64]) -> Option<f64> {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt())
}
