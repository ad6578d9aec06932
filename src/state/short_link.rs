//! The shortest link to a scenario, as the lesson editor writes it.

use crate::panel::page::Page;
use crate::scenario::Scenario;
use crate::screens::Screen;

/// Returns a link that encodes only the differences between `scenario` and its base example.
pub fn create_short_link(screen: &'static Screen, scenario: &Scenario) -> String {
    let mut scenario = scenario.clone();
    [Page::view.name, Page::auto.name, Page::own.name]
        .iter()
        .for_each(|key| scenario.restore_default(key));
    let example = screen.example(&scenario);
    let base_query = if scenario.has(Page::from) {
        format!("example={}", example.key)
    } else {
        String::new()
    };
    let short_query = [
        base_query.clone(),
        scenario.encode_changes_from(&screen.open(&base_query).0),
    ]
    .into_iter()
    .filter(|part| !part.is_empty())
    .collect::<Vec<_>>()
    .join("&");
    // Some settings change the defaults of others, which requires the full query.
    let is_lossless = screen
        .open(&short_query)
        .0
        .is_equal_on(&scenario, &|param| {
            ![Page::auto.name, Page::own.name].contains(&param.key)
        });
    [
        screen.key,
        "?",
        &if is_lossless {
            short_query
        } else {
            screen.encode(&scenario)
        },
    ]
    .concat()
    .trim_end_matches('?')
    .into()
}
