//! The built-in lessons: their links, placeholders, terminology and grading.

use std::rc::Rc;

use borrowing_lab_page::chart::Mark;
use borrowing_lab_page::chart::style::{Dash, PaletteColor, Symbol};
use borrowing_lab_page::chart::transition::SceneTransition;
use borrowing_lab_page::lessons::{Lesson, ProgressRecord, Step, evaluate_condition};
use borrowing_lab_page::migrations::lesson_steps;
use borrowing_lab_page::panel::page::Page;
use borrowing_lab_page::panel::{Fragment, Markup};
use borrowing_lab_page::state::AppState;

use crate::panels::assert_valid_drawing;
use crate::support::*;

pub fn list_steps() -> impl Iterator<Item = (Rc<Lesson>, usize, Step)> {
    Lesson::list_built_in().flat_map(|lesson| {
        (0..lesson.steps.len())
            .map(move |index| (lesson.clone(), index, lesson.steps[index].clone()))
    })
}

fn list_lecture_steps() -> impl Iterator<Item = (Rc<Lesson>, usize, Step)> {
    list_steps().filter(|step| !["exercises", "assignment"].contains(&step.0.key))
}

#[test]
fn every_step_opens_with_its_controls_and_numbers() {
    for (lesson, index, step) in list_steps() {
        assert_eq!(lesson.errors, []);
        assert!(lesson.source.contains(&format!(
            "name: {}\n",
            step.name.trim_end_matches("-answer")
        )));
        let (link, mut markup) = (lesson.link(index), Markup::default());
        let state = open_link(&link);
        assert_eq!(
            state.list_controls().len(),
            step.controls.iter().filter(|key| *key != "panel").count(),
            "{link}"
        );
        assert_eq!(
            assert_valid_drawing(&state, create_phone_surface())
                .scene
                .unplaced_labels,
            [""; 0],
            "{link}"
        );
        let output = assert_valid_drawing(&open_link(&link), create_projector_surface()).output;
        markup
            .fill_prose(&step.body, &output, &state.scenario)
            .fill_text(
                step.say
                    .as_deref()
                    .filter(|_| step.question().is_none())
                    .unwrap_or(""),
                &output,
                &state.scenario,
            );
        assert!(
            step.marks
                .iter()
                .all(|mark| output.lookup(&state.scenario, &mark.0).is_some()),
            "{link}"
        );
        assert!(
            !state.shows_warnings()
                || output.warnings.is_empty()
                || step.body.html().contains("warning"),
            "{link} has a warning that it does not speak of"
        );
        if let Some(question) = step.question() {
            assert!(
                question
                    .choices
                    .iter()
                    .filter(|choice| choice.is_right)
                    .count()
                    <= 1
            );
            assert!(
                question.hints.iter().all(|hint| evaluate_condition(
                    &hint.0,
                    &output,
                    &state.scenario
                )
                .is_some()),
                "{link}"
            );
            for reply in question
                .choices
                .iter()
                .map(|choice| &choice.reply)
                .chain(question.hints.iter().map(|hint| &hint.1))
            {
                assert!(!reply.is_empty());
                markup.fill_text(reply, &output, &state.scenario);
            }
        }
        assert_eq!(
            markup
                .0
                .iter()
                .find(|fragment| matches!(fragment, Fragment::Unknown(_))),
            None,
            "{link}"
        );
    }
}

#[test]
fn a_glossary_term_is_explained_before_it_is_used() {
    // These terms are also ordinary English, or are defined inline without bold.
    const EXEMPT_TERMS: &str = "reference target";
    let glossary = include_str!("../../content/glossary.md")
        .split("\n\n")
        .filter_map(|entry| entry.lines().next());
    let mut undefined_terms: Vec<String> = glossary
        .flat_map(|heading| heading.split(", "))
        .map(|term| term.to_lowercase().replace('\'', "’"))
        .collect();
    undefined_terms.retain(|term| !EXEMPT_TERMS.split(' ').any(|exempt| exempt == term));
    let mut early_uses = Vec::new();
    // A title slide announces terms before they are explained.
    for (lesson, index, step) in list_lecture_steps().filter(|step| step.1 > 0) {
        let (state, body) = (
            open_link(&lesson.link(index)),
            step.body.html().to_lowercase(),
        );
        // A term is defined in bold, and a Greek letter by its name in brackets.
        undefined_terms.retain(|term| {
            !(body.contains(&format!(
                "<strong>{}",
                term.split(" (").next().unwrap().trim_end_matches('y')
            )) || term.ends_with(')') && body.contains(term))
        });
        let (figure, controls) = (
            draw(&state),
            state
                .list_controls()
                .into_iter()
                .map(|control| [control.param.label, " ", control.param.symbol].concat()),
        );
        let sentence = step
            .say
            .as_deref()
            .map_or_else(|| get_sentence(&state), String::from);
        let texts = list_labels(&figure)
            .into_iter()
            .map(|label| label.0)
            .chain(controls)
            .chain(
                [body.replace(['{', '}'], "_"), sentence]
                    .into_iter()
                    .take(2 - usize::from(state.is_answer_hidden() && step.say.is_none())),
            );
        let joined_text = texts.collect::<Vec<_>>().join(" ").to_lowercase();
        let text = format!(
            " {} ",
            joined_text
                .replace(
                    |character: char| !character.is_alphanumeric() && !"-’_.".contains(character),
                    " "
                )
                .replace(". ", " ")
        );
        for term in undefined_terms
            .iter()
            .map(|term| term.split(" (").next().unwrap())
        {
            if [" ", "s "]
                .iter()
                .any(|suffix| text.contains(&format!(" {term}{suffix}")))
            {
                early_uses.push(format!("“{term}” in {}", lesson.link(index)));
            }
        }
    }
    assert_eq!(early_uses, [""; 0]);
    assert!(undefined_terms.len() < 20, "{undefined_terms:?}");
}

/// Lists the words of `text` that name a mark which `state` does not draw.
fn list_undrawn_names(text: &str, state: &AppState) -> Vec<&'static str> {
    let figure = draw(state);
    let hidden = state.scenario.get(Page::hide);
    let marks: Vec<_> = figure
        .output
        .plots
        .iter()
        .flat_map(|plot| &plot.marks)
        .filter(|mark| !hidden.contains(mark.0.key))
        .collect();
    let has_symbol = |symbol| {
        marks.iter().any(|mark| {
            matches!(mark.1, Mark::Dot(_) | Mark::Scatter(_)) && mark.0.symbol == symbol
                || matches!(mark.1, Mark::Handle(_, true)) && symbol == Symbol::Ring
        })
    };
    let has_color = |color| marks.iter().any(|mark| mark.0.color == color);
    let has_line = |dash| {
        marks
            .iter()
            .any(|mark| matches!(mark.1, Mark::Line(_)) && mark.0.dash == dash)
    };
    let has_area = marks.iter().any(|mark| matches!(mark.1, Mark::Area(..)));
    // A curve that the panel has may be named only if it is visible.
    let is_visible =
        |key| !hidden.contains(key) || !figure.toggles.iter().any(|style| style.key == key);
    let names = [
        (" ring", has_symbol(Symbol::Ring)),
        ("diamond", has_symbol(Symbol::Diamond)),
        (" cross", has_symbol(Symbol::Cross)),
        ("squares", has_symbol(Symbol::Square)),
        ("triangle", has_symbol(Symbol::Triangle)),
        ("dotted", has_line(Dash::Dotted)),
        ("solid", has_line(Dash::Solid)),
        ("shaded", has_area),
        (" band", has_area),
        (
            "blocks",
            marks.iter().any(|mark| matches!(mark.1, Mark::Block(..))),
        ),
        ("green", has_color(PaletteColor::Green)),
        ("blue", has_color(PaletteColor::Blue)),
        ("purple", has_color(PaletteColor::Purple)),
        ("pinned", state.is_pinned()),
        ("second plot", figure.output.plots.len() > 1),
        ("the likelihood", is_visible("likelihood")),
        ("the prior ", is_visible("prior")),
        ("map prior", is_visible("prior")),
        (
            "equal arms",
            list_labels(&figure)
                .iter()
                .any(|label| label.0.contains("equal arms")),
        ),
    ];
    let text = text.to_lowercase();
    names
        .into_iter()
        .filter(|(name, is_drawn)| text.contains(name) && !is_drawn)
        .map(|name| name.0)
        .collect()
}

#[test]
fn a_step_names_only_marks_that_it_draws() {
    let text = "The likelihood is dotted, and the crosses are not.";
    assert_eq!(
        list_undrawn_names(text, &open_link("#/shrinkage?hide=likelihood")),
        [" cross", "dotted", "the likelihood"]
    );
    let mut faults = Vec::new();
    // Objectives and summaries speak of the whole lecture.
    for (lesson, index, step) in
        list_steps().filter(|step| !["objectives", "summary", "recap"].contains(&&*step.2.name))
    {
        let state = open_link(&lesson.link(index));
        let text = [
            step.body.html(),
            step.say
                .as_deref()
                .filter(|_| !state.is_answer_hidden())
                .unwrap_or(""),
        ]
        .join(" ");
        faults.extend(
            list_undrawn_names(&text, &state)
                .into_iter()
                .map(|name| format!("“{name}” in {}", lesson.link(index))),
        );
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn each_lecture_has_objectives_notes_and_a_plan_that_fits_fifty_minutes() {
    for (lesson, index, step) in list_lecture_steps() {
        assert!(lesson.steps.len() <= 28 && &*lesson.steps[0].name == "objectives");
        assert!(
            (45.0..=50.0).contains(&lesson.sum_minutes(lesson.steps.len())),
            "{}",
            lesson.key
        );
        assert!(!step.notes.html().is_empty(), "{}", lesson.link(index));
    }
}

#[test]
fn the_first_lecture_concludes_correctly_with_and_without_the_trend() {
    let [without, with] = ["off", "on"]
        .map(|trend| open_link(&format!("#/lesson/cohorts?step=decision&trend={trend}")));
    assert!(get_number(&with, "cohort.1.mean") > get_number(&without, "cohort.1.mean") + 0.1);
    assert!(get_number(&with, "cohort.1.lower").max(get_number(&without, "cohort.1.lower")) < 0.0);
}

#[test]
fn a_moved_step_opens_its_successor_and_keeps_its_answers() {
    for [old_lesson, old_name, lesson, name] in lesson_steps::list_moved_steps() {
        let state = open_link(&format!("#/lesson/{old_lesson}?step={old_name}"));
        assert_eq!(
            (
                state.player.position.as_ref().unwrap().0.key,
                &*state.step().unwrap().name
            ),
            (lesson, name)
        );
    }
    assert_eq!(
        &*open_link("#/lesson/cohorts?step=vaguer-answer")
            .step()
            .unwrap()
            .name,
        "vaguer-answer"
    );
    let stored = r#"{"place":"vaguer","answers":[{"step":"vaguer","question":"Q","first":"It rises","was_right":true,"tries":1,"solution":"It rises","was_revealed":false}],"revealed":[]}"#;
    let robust = Lesson::list_built_in()
        .find(|lesson| lesson.key == "robust")
        .unwrap();
    let record = ProgressRecord::from_moved_steps(&robust, &|key| {
        (key == "borrowing-lab answers cohorts ").then(|| stored.into())
    });
    assert_eq!(
        record.find_solution(
            &robust,
            &robust.steps[robust.find_step_index("vaguer").unwrap()]
        ),
        Some("It rises")
    );
}

#[test]
fn a_question_does_not_show_its_own_answer() {
    for link in [
        "#/lesson/exercises?step=posterior-mean",
        "#/lesson/cohorts?step=guess",
        "#/lesson/cohorts?step=who-moves",
        "#/cohorts?hide=posterior",
    ] {
        let state = open_link(link);
        assert!(state.is_answer_hidden(), "{link}");
        assert!(
            !draw(&state)
                .output
                .plots
                .iter()
                .flat_map(|plot| &plot.marks)
                .any(|mark| matches!(mark.1, Mark::Arrow(..) | Mark::Block(..)))
        );
    }
}

#[test]
fn lesson_prose_has_no_hard_coded_numbers() {
    for (_, _, step) in list_steps() {
        let without_formulas: String = step
            .body
            .html()
            .split("<math")
            .map(|part| part.rsplit("</math>").next().unwrap())
            .collect();
        let prose: String = without_formulas
            .split('{')
            .map(|part| part.rsplit('}').next().unwrap())
            .collect();
        assert!(
            !prose
                .replace("EC50", "")
                .replace("E0", "")
                .contains(|character: char| character.is_ascii_digit()),
            "{prose}"
        );
    }
}

#[test]
fn axes_are_fixed_and_shapes_interpolate_from_a_question_to_its_answer() {
    let mut compared_count = 0;
    for (lesson, index, _) in list_steps().filter(|step| step.2.question().is_some()) {
        let [question_state, answer_state] =
            [index, index + 1].map(|index| open_link(&lesson.link(index)));
        let [before, after] = [&question_state, &answer_state].map(draw);
        if question_state.panel().key == answer_state.panel().key {
            for (a, b) in before.output.plots.iter().zip(&after.output.plots) {
                assert_eq!(
                    (a.x.span, a.y.span),
                    (b.x.span, b.y.span),
                    "{}",
                    lesson.link(index)
                );
                compared_count += 1;
            }
        }
        let transition = SceneTransition::new(&before.scene.shapes, &after.scene.shapes);
        assert!(
            transition.interpolate_shapes(0.5).len() == after.scene.shapes.len()
                && !format!("{:?}", transition.interpolate_shapes(0.5)).contains("NaN")
        );
    }
    assert!(compared_count > 40);
}

#[test]
fn legacy_step_numbers_open_their_successors_or_the_saved_state() {
    assert_eq!(lesson_steps::list_legacy_steps().count(), 45 + 24 + 28);
    for legacy_step in lesson_steps::list_legacy_steps() {
        let link = format!(
            "#/lesson/{}?step={}",
            legacy_step.lesson, legacy_step.number
        );
        let state = open_link(&format!("{link}&view=present"));
        assert_eq!(
            (
                state.player.position.as_ref().unwrap().0.key,
                &*state.step().unwrap().name
            ),
            legacy_step.now
        );
        let (screen, mut saved) = legacy_step.open_scenario().unwrap();
        saved.apply_query("level=0.8");
        let changed = open_link(&format!("{link}&level=0.8"));
        assert!(
            changed.screen.key == screen.key
                && changed
                    .scenario
                    .is_equal_on(&saved, &|param| !["hide", "pin", "axis", "x_name"]
                        .contains(&param.key)),
            "{link}"
        );
    }
    assert_eq!(
        open_link("#/lesson/cohorts?step=9").step().unwrap().name,
        "precisions"
    );
    assert_eq!(
        get_number(&open_link("#/lesson/subjects?step=10&s=0.9"), "y"),
        0.7
    );
}

#[test]
fn going_back_restores_a_step_and_a_guess_persists_to_the_answer_step() {
    let mut state = open_link("#/lesson/cohorts?step=guess&view=present");
    let initial_link = state.link();
    state.move_slider(get_control(&state, "guess", 0), 0.225);
    assert_eq!(
        get_value::<f64>(&open_link(&state.link()).scenario, "guess"),
        0.225
    );
    assert!(state.advance_step(true));
    assert_eq!(get_value::<f64>(&state.scenario, "guess"), 0.225);
    assert!(state.advance_step(false));
    assert_eq!(state.link(), initial_link);
}

#[test]
fn cleared_settings_round_trip_through_a_step_link() {
    let mut state = open_link("#/lesson/exercises?step=twice-the-error-answer&from=");
    state.toggle_pin();
    assert!(!state.is_pinned() && open_link(&state.link()).scenario == state.scenario);
    let state = open_link("#/lesson/exercises?from=&hide=&guess=");
    assert!(open_link(&state.link()).scenario == state.scenario);
}

#[test]
fn an_unknown_lesson_or_step_opens_the_nearest_page() {
    for (link, expected_message, key, name) in [
        ("#/lesson/subject", "subject", "subjects", "objectives"),
        ("#/lesson/cohorts?step=999", "999", "cohorts", "summary"),
        ("#/lesson/cohorts?step=x", "“x”", "cohorts", "objectives"),
    ] {
        let state = AppState::from_link(link);
        assert!(
            state.messages.alert.contains(expected_message),
            "{}",
            state.messages.alert
        );
        assert_eq!(
            (
                state.player.position.as_ref().unwrap().0.key,
                &*state.step().unwrap().name
            ),
            (key, name)
        );
    }
}

#[test]
fn changed_fixed_inputs_and_rejected_text_are_not_graded_correct() {
    let mut state = open_link("#/lesson/exercises?step=1&y=0.5&guess=0.25");
    state.check_answer();
    assert!(
        state
            .player
            .feedback
            .is_some_and(|feedback| !feedback.is_right && feedback.reply.contains("Reset"))
    );
    let mut state = open_link("#/lesson/exercises?step=1&guess=0.25");
    state.enter_text(get_control(&state, "guess", 0), "abc");
    state.check_answer();
    assert!(state.player.feedback.is_none() && state.messages.alert.contains("abc"));
}

#[test]
fn step_readouts_resolve_on_another_panel_and_reset_restores_the_step() {
    let mut state = open_link("#/lesson/cohorts?step=who-moves-answer");
    let initial_link = state.link();
    state.show_panel("sensitivity");
    assert!(
        assert_valid_drawing(&state, create_projector_surface())
            .output
            .lookup(&state.scenario, "cohort.1.mean")
            .is_some()
    );
    state.reset();
    assert_eq!(state.link(), initial_link);
}
