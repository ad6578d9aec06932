//! Slider stops. They are round numbers; the parameter's stored value is not rounded.

use super::param::{Domain, SliderScale};
use crate::text::{compute_decimal_exponent, round_to_power_of_ten};

/// Ascending values from about `low` to `high` in at most 250 round steps.
fn create_linear_stops(low: f64, high: f64, is_integer: bool) -> Vec<f64> {
    let min_step = ((high - low) / 250.0)
        .max(1e-14 * high.abs())
        .max(if is_integer { 1.0 } else { 1e-30 });
    let exponent = compute_decimal_exponent(min_step);
    let step = [1.0, 2.0, 5.0, 10.0]
        .map(|mantissa| mantissa * 10f64.powi(exponent))
        .into_iter()
        .find(|&step| step >= 0.999 * min_step)
        .unwrap_or(min_step);
    let (first, last) = (
        (low / step + 1e-6).floor() as i64,
        (high / step - 1e-6).ceil() as i64,
    );
    (first..=last)
        .map(|multiple| round_to_power_of_ten(multiple as f64 * step, exponent))
        .collect()
}

/// Ascending values from about `low` to `high`, each 2% to 5% above the previous one.
fn create_log_stops(low: f64, high: f64) -> Vec<f64> {
    let mantissas = || {
        (100..200)
            .step_by(5)
            .chain((200..500).step_by(10))
            .chain((500..1000).step_by(20))
    };
    let decades = compute_decimal_exponent(low)..=compute_decimal_exponent(high);
    let stops = decades.flat_map(|exponent| {
        mantissas().map(move |mantissa| {
            round_to_power_of_ten(f64::from(mantissa) * 10f64.powi(exponent - 2), exponent - 2)
        })
    });
    stops
        .filter(|&stop| 0.96 * low < stop && stop < 1.04 * high)
        .collect()
}

/// The stops for a parameter whose current value is `value`, given the data's (minimum, maximum).
pub fn create_stops(domain: Domain, value: f64, data_range: (f64, f64)) -> Vec<f64> {
    let width = data_range.1 - data_range.0;
    let log_stops_covering = |low: f64, high: f64, margin_factor: f64| {
        if value > 0.0 {
            create_log_stops(
                low.min(value / margin_factor),
                high.max(value * margin_factor),
            )
        } else {
            create_log_stops(low, high)
        }
    };
    let mut stops = match domain.slider_scale {
        SliderScale::None => return Vec::new(),
        SliderScale::Location => create_linear_stops(
            data_range.0.min(value) - 0.1 * width,
            data_range.1.max(value) + 0.1 * width,
            false,
        ),
        SliderScale::Linear(low, high) => {
            create_linear_stops(low.min(value), high.max(value), domain.is_integer)
        }
        SliderScale::Scale(width_multiple) => {
            log_stops_covering(width / 150.0, width * width_multiple, 3.0)
        }
        SliderScale::Precision => {
            log_stops_covering(0.2 / (width * width), 5e3 / (width * width), 3.0)
        }
        SliderScale::Log(low, high) => log_stops_covering(low, high, 1.0),
    };
    stops
        .iter_mut()
        .for_each(|stop| *stop = domain.clamp(*stop));
    if domain.or_zero {
        stops.insert(0, 0.0);
    }
    stops.dedup();
    stops
}

/// The index of the stop that is nearest to `value`.
pub fn find_stop_index(stops: &[f64], value: f64) -> usize {
    let upper_index = stops
        .partition_point(|&stop| stop < value)
        .min(stops.len().saturating_sub(1));
    if upper_index > 0 && value - stops[upper_index - 1] < stops[upper_index] - value {
        upper_index - 1
    } else {
        upper_index
    }
}
