//! A worker reproduces the page's results, and cancellation leaves no trace in later ones.

use std::cell::Cell;

use borrowing_lab::Error;
use borrowing_lab::monitor::run_monitored;
use borrowing_lab_page::jobs::{Job, Reply, run_encoded_job};
use borrowing_lab_page::screens::SCREENS;
use borrowing_lab_page::state::{AppState, ImportAction, RenderedFigure};

use crate::panels::list_texts;
use crate::support::*;

fn run_in_worker(worker_state: &mut AppState, state: &AppState, job: &Job) -> Reply {
    Reply::decode(&run_encoded_job(worker_state, &job.encode(state)).encode())
}

#[track_caller]
fn assert_same_figure(state: &AppState, actual: &RenderedFigure, expected: &RenderedFigure) {
    let list_drag_values = |figure: &RenderedFigure| -> Vec<_> {
        let targets = figure.scene.hit_targets.iter();
        targets
            .map(|target| (target.handle.key, target.value_at((300.0, 200.0))))
            .collect()
    };
    assert!(
        actual.scene.shapes == expected.scene.shapes && actual.backdrop == expected.backdrop,
        "{}",
        state.link()
    );
    assert_eq!(list_drag_values(actual), list_drag_values(expected));
    assert_eq!(
        list_texts(state, actual).to_html(),
        list_texts(state, expected).to_html()
    );
}

#[test]
fn one_worker_draws_every_panel_and_lesson_step_as_the_page_does() {
    let job = Job::DrawFigure {
        surface: create_projector_surface(),
        accepts_provisional: false,
    };
    let panels = SCREENS.iter().flat_map(|screen| {
        screen
            .panels
            .iter()
            .map(|panel| open_link(&format!("#/{}?panel={}", screen.key, panel.key)))
    });
    let steps = std::iter::successors(
        Some(open_link("#/lesson/subjects")),
        AppState::create_next_step_state,
    );
    let mut worker_state = AppState::default();
    for state in steps.chain(panels) {
        let Reply::Figure(figure, _) = run_in_worker(&mut worker_state, &state, &job) else {
            panic!("{}", state.link());
        };
        assert_same_figure(&state, &figure, &draw(&state));
    }
}

#[test]
fn a_worker_imports_with_the_settings_of_an_inactive_screen() {
    let mut state = open_link("#/cohorts");
    enter_value(&mut state, "tau_scale", 0, "0.123");
    state.open_link("#/mixture");
    assert!(state.begin_import(ImportAction::OpenText(
        "Study,Estimate,SE\nA,1,0.2\nB,2,0.3".into()
    )));
    let job = Job::EvaluateImport(state.importer.request.clone());
    let Reply::Import(evaluation) = run_in_worker(&mut AppState::default(), &state, &job) else {
        panic!("the reply is not an import");
    };
    state.finish_import(*evaluation);
    assert_eq!(
        (get_number(&state, "est.2"), get_number(&state, "tau_scale")),
        (2.0, 0.123)
    );
}

#[test]
fn a_damaged_message_is_a_failure() {
    assert!(matches!(
        run_encoded_job(&mut AppState::default(), &[255]),
        Reply::Failure(_)
    ));
    assert!(matches!(Reply::decode(&[255]), Reply::Failure(_)));
}

#[test]
fn cancellation_at_any_point_leaves_later_results_unchanged() {
    for link in [
        "cohorts?example=sarcoma",
        "cohorts?example=infections&tau_prior=half-cauchy",
        "clearance?count=30",
    ] {
        for panel in open_link(link).screen.panels {
            let [mut baseline, mut state] =
                [(); 2].map(|()| open_link(&format!("{link}&panel={}", panel.key)));
            baseline.toggle_pin();
            state.toggle_pin();
            for poll_limit in (0..).map(|exponent| 3_u32.pow(exponent) - 1) {
                let poll_count = Cell::new(0);
                let is_cancelled = move || poll_count.replace(poll_count.get() + 1) >= poll_limit;
                match run_monitored(is_cancelled, || state.draw(create_projector_surface())) {
                    Ok(figure) => {
                        assert!(poll_limit > 0);
                        assert_same_figure(&state, &figure, &draw(&baseline));
                        break;
                    }
                    Err(error) => assert_eq!(error, Error::Cancelled),
                }
            }
        }
    }
}
