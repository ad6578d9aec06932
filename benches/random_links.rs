//! Times the final figure of seeded random links, which combine examples, choices and slider positions.
//!
//! `LINK_COUNT` and `SEED` set the sample, and `LINK` repeats one link instead, for a profiler.
//! Each link that is slow or has no answer is printed.

use std::time::{Duration, Instant};

use borrowing_lab::math::SeededRng;
use borrowing_lab::monitor::run_monitored;
use borrowing_lab_page::chart::{Surface, Theme};
use borrowing_lab_page::scenario::param::Kind;
use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::AppState;

const MAX_CHANGE_COUNT: usize = 6;
const SLOW_DURATION: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(5);

fn read_variable(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn choose<'a, T>(rng: &mut SeededRng, items: &'a [T]) -> Option<&'a T> {
    items.get((rng.uniform() * items.len() as f64) as usize)
}

fn generate_link(rng: &mut SeededRng) -> String {
    let screen = choose(rng, &SCREENS[..]).unwrap();
    let mut state = AppState::from_link(&format!("#/{}", screen.key));
    if let Some(example) = choose(rng, screen.examples) {
        state.load_example(example.key);
    }
    state.show_panel(choose(rng, screen.panels).unwrap().key);
    for _ in 0..MAX_CHANGE_COUNT {
        let control = *choose(rng, &state.list_controls()).unwrap();
        if let Kind::Choice(options) = control.param.kind {
            state.enter_text(control, choose(rng, options).unwrap().0);
        } else if let Some(&stop) = choose(rng, &state.get_slider_stops(control)) {
            state.move_slider(control, stop);
        }
    }
    state.link()
}

/// Returns the time to the final figure, which is at least `TIMEOUT` if it was cancelled.
fn time_link(link: &str) -> Duration {
    let theme = Theme {
        em: 16.0,
        dark: false,
    };
    let start = Instant::now();
    let draw = || AppState::from_link(link).draw(Surface::new(890.0, 470.0, theme));
    let figure = run_monitored(move || start.elapsed() > TIMEOUT, draw);
    let duration = start.elapsed();
    let sentence = figure.map_or("", |figure| figure.output.sentence);
    let has_no_answer = sentence.contains("no answer");
    if duration > SLOW_DURATION || has_no_answer {
        let status = if has_no_answer { "no answer" } else { "slow" };
        println!("{status}, {duration:.1?}: {link}");
    }
    duration
}

fn main() {
    if let Ok(link) = std::env::var("LINK") {
        let repeat_count = read_variable("LINK_COUNT", 1);
        let total: Duration = (0..repeat_count).map(|_| time_link(&link)).sum();
        return println!("{:.2?}", total / repeat_count);
    }
    let seed = read_variable("SEED", 1);
    let time_sample = |index| {
        let link = generate_link(&mut SeededRng::new(seed, index as usize));
        (time_link(&link), link)
    };
    let mut timings: Vec<_> = (0..read_variable("LINK_COUNT", 1000))
        .map(time_sample)
        .collect();
    timings.sort();
    for screen in SCREENS {
        let durations: Vec<Duration> = timings
            .iter()
            .filter(|(_, link)| link.starts_with(&format!("#/{}", screen.key)))
            .map(|timing| timing.0)
            .collect();
        let count = durations.len();
        if let Some(longest) = durations.last() {
            println!(
                "{}: {count} links, median {:.1?}, 95th percentile {:.1?}, longest {longest:.1?}, {} timeouts",
                screen.key,
                durations[count / 2],
                durations[count * 95 / 100],
                count - durations.partition_point(|&duration| duration < TIMEOUT),
            );
        }
    }
}
