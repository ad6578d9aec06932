//! Export formats: images, tables, R code, a report and a QR code. Results come from panel outputs.

mod design_report;
pub mod moodle;
pub mod page;
pub mod picture;
pub mod qr;
pub mod r_code;
pub mod report;
mod sensitivity;
pub mod tables;

use crate::Result;
use crate::chart::Point;
use crate::panel::page::Page;
use crate::panel::{Context, PanelCache, PanelOutput};
use crate::scenario::Scenario;
use crate::screens::Screen;

/// The size of an exported figure, in ems.
pub const EXPORT_SIZE_IN_EMS: Point = (52.0, 27.0);

fn select_panel(scenario: &Scenario, panel: &str) -> Scenario {
    let mut scenario = scenario.clone();
    scenario.set_value(Page::panel, panel);
    scenario
}

/// Computes the output of `panel` for `scenario`, with a cache of its own.
fn compute_nested_output(
    context: &Context,
    screen: &Screen,
    scenario: &Scenario,
    panel: &str,
) -> Result<PanelOutput> {
    let scenario = select_panel(scenario, panel);
    context.run_isolated(&scenario, &screen.panel(&scenario).compute_output)
}

/// Computes the output of `panel` for `scenario`, at export size. An error becomes its sentence.
pub fn compute_output(screen: &Screen, scenario: &Scenario, panel: &str) -> PanelOutput {
    let scenario = select_panel(scenario, panel);
    (screen.panel(&scenario).compute_output)(&Context::new(
        &scenario,
        &PanelCache::default(),
        EXPORT_SIZE_IN_EMS,
    ))
    .unwrap_or_else(PanelOutput::from_error)
}
