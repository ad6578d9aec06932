//! Renders a link as a QR code.

use fast_qr::{ECL, QRBuilder};

/// The width of the blank border that a scanner requires, in modules.
const QUIET_ZONE_MODULES: usize = 4;

/// Returns the QR code as SVG, or `None` if `link` exceeds a QR code's capacity.
pub fn render_svg(link: &str) -> Option<String> {
    let code = QRBuilder::new(link).ecl(ECL::L).build().ok()?;
    let mut path = String::new();
    for (row, column) in
        (0..code.size).flat_map(|row| (0..code.size).map(move |column| (row, column)))
    {
        if code[row][column].value() {
            path += &format!(
                "M{} {}h1v1h-1z",
                column + QUIET_ZONE_MODULES,
                row + QUIET_ZONE_MODULES
            );
        }
    }
    let side = code.size + 2 * QUIET_ZONE_MODULES;
    Some(format!(
        r#"<svg viewBox="0 0 {side} {side}" role="img" aria-label="QR code of the link" shape-rendering="crispEdges"><path fill="white" d="M0 0h{side}v{side}H0z"/><path d="{path}"/></svg>"#
    ))
}
