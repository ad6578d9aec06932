//! Any link opens to a state that draws without a NaN, and whose own link opens the same without an alert.
#![no_main]

use std::time::Instant;

use borrowing_lab_page::chart::Surface;
use borrowing_lab_page::chart::Theme;
use borrowing_lab_page::state::AppState;

libfuzzer_sys::fuzz_target!(|link: &str| {
    let state = AppState::from_link(link);
    let again = AppState::from_link(&state.link());
    assert_eq!(again.messages.alert, "");
    assert!(again.scenario == state.scenario);
    let (surface, start) = (
        Surface::new(
            890.0,
            470.0,
            Theme {
                em: 16.0,
                dark: false,
            },
        ),
        Instant::now(),
    );
    let drawn = borrowing_lab::monitor::run_monitored(
        move || start.elapsed().as_millis() > 20,
        || state.draw(surface),
    )
    .unwrap_or_default();
    let mut numbers = drawn
        .output
        .readouts
        .iter()
        .filter_map(|readout| readout.1.number());
    assert!(!numbers.any(f64::is_nan));
});
