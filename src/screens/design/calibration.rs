//! The cut-off that controls the type I error, and the power that is then left.

use super::settings::Calibration;
use super::{MethodKind, Settings};
use crate::Result;
use crate::chart::style::{GUIDE, PLAIN};
use crate::chart::{Axis, Handle, Plot, Point, Side, Span};
use crate::math::{compute_normal_cdf, probit};
use crate::model::design::{CUTOFF_RANGE, Calibrator, Design, ErrorCriterion};
use crate::panel::{Context, PanelOutput, Quantity};
use crate::scenario::Scenario;
use crate::screens::Panel;

pub const PANEL: Panel = Panel {
    key: "calibration",
    title: "Calibration",
    caption: "Each curve shows what a method achieves as its cut-off varies. The dots mark the smallest cut-offs that meet the limit.",
    controls: &["calibrate", "alpha", "design_w", "w", "certainty"],
    compute_output,
};

/// The curves' cut-offs, as probits relative to the calibrated one's.
const CURVE_OFFSETS: [f64; 9] = [2.0, 0.9, 0.45, 0.2, 0.0, -0.2, -0.4, -0.65, -1.1];
/// Rounding a cut-off upwards may cost this much power.
const MAX_ROUNDING_POWER_LOSS: f64 = 1e-3;

impl Settings {
    pub(super) fn create_calibrator<'a>(&self, trial: &'a Design) -> Result<Calibrator<'a>> {
        let criterion = match self.calibrate {
            Calibration::Point => ErrorCriterion::Point,
            Calibration::Average => ErrorCriterion::Average { w: self.design_w },
            Calibration::Worst => ErrorCriterion::Worst,
        };
        trial.create_calibrator(criterion, self.control, self.effect)
    }

    /// The name of the type I error that is controlled, for use within a sentence.
    pub(super) fn get_calibration_name(&self) -> &'static str {
        match self.calibrate {
            Calibration::Average if self.has_control() => "an average type I error",
            Calibration::Worst if self.has_control() => "a worst-case type I error",
            _ => "a type I error",
        }
    }
}

/// The chosen method's calibrated cut-off, rounded up to the fewest decimals that keep its power.
pub fn find_rounded_cutoff(scenario: &Scenario) -> Result<Option<f64>> {
    let settings = Settings::from(scenario);
    let trial = settings.create_design(settings.method)?;
    let calibrator = settings.create_calibrator(&trial)?;
    let Some(cutoff) = calibrator.find_cutoff(settings.alpha)? else {
        return Ok(None);
    };
    let min_power = calibrator.compute_error_rates(cutoff)?[1] - MAX_ROUNDING_POWER_LOSS;
    for scale in [1e4, 1e5, 1e6, 1e7] {
        let rounded = ((cutoff * scale).ceil() / scale).min(CUTOFF_RANGE[1]);
        let [type1, power] = calibrator.compute_error_rates(rounded)?;
        if type1 <= settings.alpha && power >= min_power {
            return Ok(Some(rounded));
        }
    }
    Ok(Some(cutoff))
}

struct CalibrationResult {
    /// The cut-off, the type I error and the power.
    calibrated: Option<[f64; 3]>,
    /// Power against type I error.
    curve: Vec<Point>,
    /// The same at the scenario's own cut-off.
    current: Point,
}

fn calibrate_method(settings: &Settings, method: MethodKind) -> Result<CalibrationResult> {
    let trial = settings.create_design(method)?;
    let calibrator = settings.create_calibrator(&trial)?;
    let compute_point = |cutoff: f64| calibrator.compute_error_rates(cutoff).map(Point::from);
    let cutoff = calibrator.find_cutoff(settings.alpha)?;
    let centre = cutoff.unwrap_or(CUTOFF_RANGE[1]);
    let cutoffs = CURVE_OFFSETS.map(|offset| {
        if offset == 0.0 {
            centre
        } else {
            compute_normal_cdf(probit(centre) + offset).min(CUTOFF_RANGE[1])
        }
    });
    Ok(CalibrationResult {
        calibrated: cutoff
            .map(|cutoff| compute_point(cutoff).map(|(type1, power)| [cutoff, type1, power]))
            .transpose()?,
        curve: cutoffs
            .into_iter()
            .map(compute_point)
            .collect::<Result<_>>()?,
        current: compute_point(settings.certainty)?,
    })
}

fn compute_output(context: &Context) -> Result<PanelOutput> {
    let settings = Settings::from(context.scenario);
    let mut output = settings.create_output();
    let [none, chosen] = settings.memoize_comparators(context, "calibration", &|method| {
        calibrate_method(&settings, method)
    })?;
    for (result, label, prefix) in [
        (&chosen, settings.method.name(), "chosen.calibrated"),
        (&none, MethodKind::None.name(), "none.calibrated"),
    ] {
        let [cutoff, type1, power] = result.calibrated.map_or(
            [const { Quantity::Missing("none: no cut-off up to 0.9999 meets the limit") }; 3],
            |values| values.map(Quantity::probability),
        );
        output.add_row(
            &["Calibrated", "Cut-off", "Type I error", "Power"],
            label,
            prefix,
            &[(".certainty", cutoff), (".type1", type1), (".power", power)],
        );
    }
    output.add_readout("strictest.type1", Quantity::probability(chosen.curve[0].0));
    output.sentence = match (chosen.calibrated, none.calibrated) {
        (None, _) => {
            "No cut-off meets the limit of {alpha:%}: even 0.9999 gives {calibration.name} of {strictest.type1:%}"
        }
        (Some(_), Some(_)) if settings.method != MethodKind::None => {
            "At {calibration.name} of at most {alpha:%}, power is {chosen.calibrated.power:%} with borrowing and {none.calibrated.power:%} without"
        }
        (Some(_), _) => {
            "A cut-off of {chosen.calibrated.certainty} gives {calibration.name} of at most {alpha:%}, and a power of {chosen.calibrated.power:%}"
        }
    };
    if chosen.calibrated.is_some() {
        output.headline = vec![
            ("Calibrated cut-off", "{chosen.calibrated.certainty}"),
            ("Type I error", "{chosen.calibrated.type1:%}"),
            ("Power", "{chosen.calibrated.power:%}"),
        ];
    }

    let x = context.get_or_fit_span("type I", &|| {
        Span::new(
            0.0,
            (4.0 * settings.alpha).max(1.2 * chosen.current.0).min(1.0),
        )
    });
    let mut plot = Plot::new(
        Axis {
            span: x,
            ..Axis::percent(&crate::text::capitalise(
                settings
                    .get_calibration_name()
                    .split_once(' ')
                    .unwrap_or_default()
                    .1,
            ))
        },
        Axis::percent("Power"),
    );
    plot.add_vertical_line(GUIDE, settings.alpha, "limit");
    for (style, result, side) in settings.list_compared_results(&none, &chosen) {
        let label_x = x.at(if side == Side::Below { 0.6 } else { 0.45 });
        let anchor = (
            label_x,
            crate::chart::curve_sampling::interpolate_height(&result.curve, label_x),
        );
        plot.add_labelled_line(style, result.curve.clone(), style.name, anchor, side);
        result
            .calibrated
            .inspect(|&[_, type1, power]| plot.add_dot(style, (type1, power)));
    }
    plot.add_handle(
        PLAIN,
        Handle::new(Settings::alpha.name, (settings.alpha, 0.0)),
    );
    output.add_number(
        "current.type1",
        "That type I error at the present cut-off",
        Quantity::probability(chosen.current.0),
    );
    output.add_number(
        "current.power",
        "The power at the present cut-off",
        Quantity::probability(chosen.current.1),
    );
    output.plots = vec![plot];
    Ok(output)
}
