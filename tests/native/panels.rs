//! Every panel, on its examples and on anything within the limits.

use borrowing_lab_page::chart::Surface;
use borrowing_lab_page::chart::scene::{Rect, Shape, measure_text};
use borrowing_lab_page::panel::{Fragment, Markup};
use borrowing_lab_page::scenario::Cell;
use borrowing_lab_page::scenario::param::{Kind, MissingColumnPolicy};
use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::{AppState, RenderedFigure};
use proptest::prelude::*;

use crate::support::*;

/// Every text that the page would show for this drawing.
pub fn list_texts(state: &AppState, drawn: &RenderedFigure) -> Markup {
    let (output, scenario, mut markup) = (&drawn.output, &state.scenario, Markup::default());
    for template in [output.sentence, output.working, state.panel().caption] {
        markup.fill(template, output, scenario);
    }
    markup
        .push_headline(output, scenario)
        .push_warnings(output, scenario)
        .push_tables(output);
    markup
}

/// Draws the lab, and checks what must hold of any drawing.
pub fn assert_valid_drawing(state: &AppState, surface: Surface) -> RenderedFigure {
    let (drawn, link) = (state.draw(surface).unwrap(), state.link());
    assert!(
        !drawn.output.sentence.is_empty() && drawn.scene.shapes.len() > 1,
        "{:?}: {link}",
        drawn.output.lookup(&state.scenario, "failure")
    );
    for (name, quantity) in &drawn.output.readouts {
        assert!(
            !quantity.number().is_some_and(f64::is_nan),
            "{link}: {name} is NaN"
        );
    }
    let markup = list_texts(state, &drawn);
    assert!(
        markup
            .0
            .iter()
            .all(|piece| !matches!(piece, Fragment::Unknown(_))),
        "{link}: {:?}",
        markup
            .0
            .iter()
            .find(|piece| matches!(piece, Fragment::Unknown(_)))
    );
    assert!(!markup.to_html().contains("NaN"), "{link}");
    let mut labels: Vec<(Rect, &str)> = Vec::new();
    for shape in drawn.backdrop.iter().chain(&drawn.scene.shapes) {
        let points = match shape {
            Shape::Stroke { points, .. } | Shape::Fill { points, .. } => points.clone(),
            Shape::Disc { at, .. } => vec![*at],
            Shape::Text {
                at,
                text,
                size,
                bold,
                ..
            } => {
                assert!(
                    !text.contains("NaN")
                        && !text
                            .split(|character: char| !character.is_alphabetic())
                            .any(|word| word == "inf"),
                    "{link}: {text}"
                );
                let rect = Rect::from_centre(*at, measure_text(text, *size, *bold), 0.8 * size);
                assert!(
                    surface.rect.expand(1.0).contains((rect.left, rect.top))
                        && surface.rect.expand(1.0).contains((rect.right, rect.bottom)),
                    "{link}: “{text}” is clipped"
                );
                let overlap = labels.iter().find(|(other, _)| {
                    rect.left < other.right
                        && other.left < rect.right
                        && rect.top < other.bottom
                        && other.top < rect.bottom
                });
                assert!(overlap.is_none(), "{link}: “{text}” overlaps {overlap:?}");
                labels.push((rect, text));
                Vec::new()
            }
        };
        assert!(
            points
                .iter()
                .all(|&point| surface.rect.expand(2.0 * surface.theme.em).contains(point)),
            "{link}: {shape:?}"
        );
    }
    drawn
}

#[test]
fn every_example_draws_on_every_panel_with_all_its_labels() {
    let mut unplaced = Vec::new();
    for screen in SCREENS {
        for example in screen.examples {
            assert_eq!(screen.open(example.query).1, [], "{}", example.key);
            for (panel, surface) in screen.panels.iter().flat_map(|panel| {
                [
                    (panel, create_projector_surface()),
                    (panel, create_phone_surface()),
                ]
            }) {
                let mut state = open_link(&format!("#/{}", screen.key));
                state.load_example(example.key);
                state.show_panel(panel.key);
                let drawn = assert_valid_drawing(&state, surface);
                unplaced.extend(drawn.scene.unplaced_labels.iter().map(|text| {
                    format!(
                        "{} {} {} {}: {text}",
                        screen.key, example.key, panel.key, surface.theme.em
                    )
                }));
                assert!(
                    drawn.scene.hit_targets.iter().all(|hit_target| state
                        .scenario
                        .find_param(hit_target.handle.key)
                        .is_some())
                );
                assert!(
                    panel
                        .controls
                        .iter()
                        .all(|key| state.scenario.find_param(key).is_some())
                );
                assert!(
                    drawn.output.warnings.iter().all(|warning| screen
                        .panels
                        .iter()
                        .any(|panel| panel.key == warning.panel))
                );
            }
        }
    }
    assert!(unplaced.is_empty(), "{unplaced:#?}");
}

#[test]
fn sliders_run_to_their_ends_on_still_axes() {
    for (screen, panel) in SCREENS
        .iter()
        .flat_map(|screen| screen.panels.iter().map(move |panel| (screen, panel)))
    {
        let link = format!("#/{}?panel={}", screen.key, panel.key);
        // Design's searches and Pathway's fits are slow, so their collapsed controls are tried on the first panel only.
        let tries_all_controls =
            !["design", "pathway"].contains(&screen.key) || panel.key == screen.panels[0].key;
        for control in open_link(&link).list_controls() {
            let mut state = open_link(&link);
            if !tries_all_controls && !state.is_primary_control(control) {
                continue;
            }
            let axes = |drawn: RenderedFigure| {
                drawn
                    .output
                    .plots
                    .iter()
                    .map(|plot| plot.x.span)
                    .collect::<Vec<_>>()
            };
            let (before, stops) = (axes(draw(&state)), state.get_slider_stops(control));
            for &end in stops.first().into_iter().chain(stops.last()) {
                state.move_slider(control, end);
                let drawn = assert_valid_drawing(&state, create_projector_surface());
                assert_eq!(
                    drawn.output.readouts,
                    draw(&open_link(&state.link())).output.readouts,
                    "numbers depend on the axes"
                );
                assert_eq!(axes(drawn), before, "{link} {}", control.param.key);
                assert_eq!(state.get_slider_stops(control), stops);
            }
        }
    }
}

/// Any allowed value, with the ends and the default far likelier than chance would make them.
fn generate_value(kind: Kind, (dice, fraction): (u8, f64)) -> Option<Cell> {
    match kind {
        Kind::Choice(options) => Some(Cell::Text(
            options[(fraction * options.len() as f64) as usize].0.into(),
        )),
        Kind::Number(domain) => {
            let (min, max) = (if domain.min > 0.0 { domain.min } else { 1e-6 }, domain.max);
            let size = min * (max / min).powf(fraction);
            let value = [
                domain.min,
                domain.max,
                0.0,
                size,
                size,
                -size,
                fraction,
                1.0 - size,
            ][usize::from(dice)];
            Some(Cell::Number(domain.clamp(value)))
        }
        _ => None,
    }
}

/// Draws every panel for values up to the limits, and returns whether all of them had an answer.
fn check_random_scenario(screen: &str, rows: usize, picks: Vec<Option<(u8, f64)>>) -> bool {
    let mut is_answered = true;
    let mut state = open_link(&format!("#/{screen}"));
    let mut picks = picks.into_iter().cycle();
    let (mut scenario, mut columns) = (state.scenario.clone(), Vec::new());
    for param in state
        .scenario
        .params()
        .filter(|param| !["view", "guess", "target"].contains(&param.key))
    {
        if param.column.is_none() {
            picks
                .next()
                .unwrap()
                .and_then(|pick| generate_value(param.kind, pick))
                .into_iter()
                .for_each(|cell| scenario.set(param.key, vec![cell]));
        } else if param.column != Some(MissingColumnPolicy::Numbered) {
            let cell = |row: usize| {
                generate_value(param.kind, picks.next().unwrap().unwrap_or((6, 0.37)))
                    .unwrap_or(Cell::Text((row % 3).to_string().into()))
            };
            columns.push((param.key, (0..rows).map(cell).collect()));
        }
    }
    if rows > 0 {
        scenario.set_rows(columns).unwrap();
    }
    if state.screen.key == "clearance" {
        // A joint fit of absurd values runs to its work limit, so most cases do without it.
        for key in ["volume_sd", "volume_omega_scale", "sigma_sd", "ka_sd"]
            .into_iter()
            .filter(|_| rows != 2 && rows != 3)
        {
            scenario.restore_default(key);
        }
    }
    if ["clearance", "pathway"].contains(&screen) {
        scenario.set(
            "count",
            vec![Cell::Number(get_value::<f64>(&scenario, "count").min(5.0))],
        );
    }
    state.open_link(&format!("#/{}?{}", state.screen.key, scenario.to_query()));
    for panel in state.screen.panels {
        state.show_panel(panel.key);
        // At the limits, such as log odds of a million, a nested quadrature may give up. It must
        // then say so.
        let is_nested = ["clearance", "pathway"].contains(&screen)
            || state.screen.key == "cohorts"
                && (!state.link().contains("outcome=normal")
                    || get_value::<f64>(&state.scenario, "p_ex") < 1.0);
        // At the limits a search for a size takes many seconds, and finds nothing that a smaller
        // one would not.
        if panel.key == "size" && rows > 1 {
            continue;
        }
        let has_no_density = panel.key == "prior" && state.screen.key == "cohorts";
        let message = get_sentence(&state);
        // Design refuses true values that are impossible, or that span millions of standard errors.
        if ["impossible response rates", "too wide for the arm"]
            .iter()
            .any(|reason| message.contains(reason))
        {
            continue;
        }
        if (is_nested || has_no_density) && message.starts_with("These settings have no answer: ") {
            let is_unconverged = message.contains("did not converge");
            // A point mass has no density to fit, and an argument error names the value to change.
            assert!(
                is_unconverged || has_no_density || message.contains("but must be"),
                "{message}: {}",
                state.link()
            );
            is_answered &= !is_unconverged;
            continue;
        }
        assert_valid_drawing(
            &state,
            if rows.is_multiple_of(2) {
                create_projector_surface()
            } else {
                create_phone_surface()
            },
        );
    }
    is_answered
}

/// The index in `generate_value` of a number between 0 and 1.
const ORDINARY_VALUE: u8 = 6;

/// Every panel must have an answer for ordinary values. For values up to the limits of their ranges,
/// `max_unanswered_fraction` bounds the cases in which a quadrature reports that it did not converge.
fn check_random_scenarios(screen: &str, case_count: u32, max_unanswered_fraction: f64) {
    let (config, unanswered_count) = (create_seeded_config(case_count), std::cell::Cell::new(0));
    let max_unanswered_count = max_unanswered_fraction * f64::from(config.cases);
    let inputs = (
        0..7_usize,
        prop::collection::vec(prop::option::weighted(0.6, (0..8_u8, 0.0..1.0)), 53),
    );
    let check = |(rows, picks): (usize, Vec<Option<(u8, f64)>>)| {
        if max_unanswered_fraction > 0.0 && rows.is_multiple_of(2) {
            let ordinary = picks
                .iter()
                .map(|pick| pick.map(|(_, fraction)| (ORDINARY_VALUE, 0.1 + 0.9 * fraction)));
            assert!(check_random_scenario(screen, rows, ordinary.collect()));
        }
        unanswered_count
            .update(|count| count + u32::from(!check_random_scenario(screen, rows, picks)));
        Ok(())
    };
    proptest::test_runner::TestRunner::new(config)
        .run(&inputs, check)
        .unwrap();
    assert!(
        f64::from(unanswered_count.get()) <= max_unanswered_count,
        "{} had no answer",
        unanswered_count.get()
    );
}

macro_rules! anything_within_the_limits {
    ($($name:ident: $screen:literal, $cases:literal, $max_unanswered:literal;)*) => {$(
        #[test]
        fn $name() {
            check_random_scenarios($screen, $cases, $max_unanswered);
        }
    )*};
}

anything_within_the_limits! {
    shrinkage_takes_anything: "shrinkage", 400, 0.0;
    commensurate_takes_anything: "commensurate", 150, 0.0;
    mixture_takes_anything: "mixture", 300, 0.0;
    compare_takes_anything: "compare", 100, 0.0;
    cohorts_takes_anything: "cohorts", 120, 0.25;
    design_takes_anything: "design", 30, 0.0;
    subjects_takes_anything: "subjects", 80, 0.0;
    clearance_takes_anything: "clearance", 40, 0.25;
        pathway_takes_anything: "pathway", 10, 0.5;
    growth_takes_anything: "growth", 80, 0.0;
}

#[test]
fn the_forest_is_readable_at_any_length_and_in_any_script() {
    for count in [1, 2, 12, 20, 100, 1000] {
        let rows = (0..count).map(|row| {
            format!(
                "小児の集団 {row} مجموعة Übergröße with a very long name,{},0.2\n",
                f64::from(row).sin()
            )
        });
        let mut state = open_link("#/cohorts");
        state.import(&format!("label,est,se\n{}", rows.collect::<String>()));
        assert_eq!(state.scenario.row_count(), count as usize);
        for panel in state.screen.panels {
            state.show_panel(panel.key);
            assert_valid_drawing(&state, create_projector_surface());
            assert_valid_drawing(&state, create_phone_surface());
        }
    }
}
