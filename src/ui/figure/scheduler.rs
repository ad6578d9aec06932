//! Decides where the figure is computed.
//!
//! The page's thread tries first, so that a quick panel is drawn in the frame of the change. If that
//! times out, or gives only a provisional result, a worker takes over. The worker also computes a
//! lesson's next step while the page is idle.

use std::cell::RefCell;

use leptos::prelude::*;

use super::painter;
use crate::chart::Surface;
use crate::jobs::{Job, Reply};
use crate::panel::{Axes, PanelOutput};
use crate::scenario::{Param, Scenario};
use crate::state::{AppState, RenderedFigure};
use crate::ui::tasks::{self, TaskKind};
use crate::ui::worker::{Worker, try_on_main_thread};
use crate::ui::{browser, store};

/// An outdated job may run for this long, so that a drag keeps updating the figure.
const MAX_OUTDATED_JOB_MS: f64 = 250.0;
/// During a drag, a provisional result is refined only after a pause of this length.
const REFINEMENT_DELAY_MS: f64 = 100.0;
/// If the worker answers within this time, the page's thread tries the next change again.
const QUICK_REPLY_MS: f64 = 25.0;
const PREFETCH_DELAY_MS: f64 = 1.2 * painter::TRANSITION_MS;

#[derive(Clone, Copy, PartialEq)]
pub enum RenderStatus {
    Final,
    /// The figure shows the current state, and the fit is still being refined.
    Provisional,
    /// The figure shows an earlier state while a fit runs.
    Stale,
}

/// Everything that a figure depends on.
#[derive(Clone, PartialEq)]
struct FigureKey {
    scenario: Scenario,
    /// The lesson's address in memory, and the index of its step.
    step: Option<(usize, usize)>,
    surface: Surface,
    active_control_key: &'static str,
}

impl FigureKey {
    fn new(state: &AppState, surface: Surface) -> Self {
        Self {
            scenario: state.scenario.clone(),
            step: state
                .player
                .position
                .as_ref()
                .map(|(lesson, index)| (std::rc::Rc::as_ptr(lesson).addr(), *index)),
            surface,
            active_control_key: if state.panel().key == "model" {
                state.active_control_key
            } else {
                ""
            },
        }
    }

    fn has_same_analysis(&self, other: &Self) -> bool {
        let is_analysed = |param: &Param| param.group.affects_fit();
        self.scenario.is_equal_on(&other.scenario, &is_analysed)
    }
}

#[derive(Clone)]
struct Request {
    id: u32,
    key: FigureKey,
    axes_version: u32,
}

struct RunningJob {
    request: Request,
    start_time: f64,
    is_prefetch: bool,
}

struct PrefetchedFigure {
    key: FigureKey,
    figure: Box<RenderedFigure>,
    axes: Axes,
}

#[derive(Default)]
struct Scheduler {
    latest: Option<Request>,
    /// The page's thread timed out during this drag, so its later moves go straight to the worker.
    is_drag_slow: bool,
    worker: Option<Worker>,
    running: Option<RunningJob>,
    /// The latest figure that was too slow for the page's thread.
    slow_key: Option<FigureKey>,
    prefetched: Option<PrefetchedFigure>,
}

thread_local! {
    static SCHEDULER: RefCell<Scheduler> = RefCell::default();
    pub static STATUS: ArcRwSignal<RenderStatus> = ArcRwSignal::new(RenderStatus::Final);
}

fn set_status(status: RenderStatus) {
    STATUS
        .with(|signal| signal.maybe_update(|current| std::mem::replace(current, status) != status));
    if status == RenderStatus::Final {
        tasks::clear_progress(TaskKind::Figure);
    }
}

/// Whether the page's thread computed the current figure, so that work on its fit is likely to be quick.
pub fn is_figure_quick() -> bool {
    SCHEDULER.with_borrow(|scheduler| scheduler.slow_key.is_none())
}

/// Brings the figure up to date with the state.
pub fn request_figure(surface: Surface) {
    SCHEDULER.with_borrow_mut(|scheduler| scheduler.handle_request(surface));
}

fn handle_reply(reply: Reply) {
    SCHEDULER.with_borrow_mut(|scheduler| scheduler.handle_reply(reply));
}

impl Scheduler {
    fn is_latest(&self, id: u32) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.id == id)
    }

    /// Calls `action` after `delay_ms`, unless there has been another request.
    fn schedule(id: u32, delay_ms: f64, action: fn(&mut Self)) {
        browser::set_timeout(delay_ms, move || {
            SCHEDULER.with_borrow_mut(|scheduler| {
                if scheduler.is_latest(id) {
                    action(scheduler);
                }
            })
        });
    }

    fn handle_request(&mut self, surface: Surface) {
        let (key, axes_version, is_dragging) = store::read_untracked(|state| {
            (
                FigureKey::new(state, surface),
                state.figure.axes_version,
                state.is_dragging(),
            )
        });
        let previous = self.latest.as_ref();
        if self.slow_key.is_some()
            && previous.is_some_and(|previous| {
                previous.key == key && previous.axes_version == axes_version
            })
        {
            return store::get_figure_signal().notify();
        }
        let is_new_screen = previous.is_none_or(|previous| {
            !std::ptr::eq(previous.key.scenario.schema, key.scenario.schema)
        });
        let request = Request {
            id: previous.map_or(1, |previous| previous.id + 1),
            key,
            axes_version,
        };
        self.latest = Some(request.clone());
        if let Some(PrefetchedFigure { figure, axes, .. }) = self
            .prefetched
            .take()
            .filter(|prefetched| prefetched.key == request.key)
        {
            self.cancel_job();
            self.slow_key = Some(request.key.clone());
            return self.display(&request, *figure, axes);
        }
        self.is_drag_slow &= is_dragging;
        let is_known_slow = self.is_drag_slow
            || self
                .slow_key
                .as_ref()
                .is_some_and(|slow| slow.has_same_analysis(&request.key));
        let job = Job::DrawFigure {
            surface,
            accepts_provisional: true,
        };
        match (!is_known_slow).then(|| try_on_main_thread(&job)).flatten() {
            Some(Reply::Figure(figure, axes)) => {
                self.cancel_job();
                self.slow_key = figure.is_provisional.then(|| request.key.clone());
                if figure.is_provisional {
                    Self::schedule(
                        request.id,
                        if is_dragging {
                            REFINEMENT_DELAY_MS
                        } else {
                            0.0
                        },
                        Self::start_job,
                    );
                }
                self.display(&request, *figure, axes);
            }
            _ => {
                (self.slow_key, self.is_drag_slow) = (Some(request.key.clone()), is_dragging);
                if is_new_screen {
                    store::get_figure_signal().set(RenderedFigure::default());
                }
                set_status(RenderStatus::Stale);
                self.queue_job(&request);
            }
        }
    }

    /// Starts the job now, or when the running one has finished or has run for too long.
    fn queue_job(&mut self, request: &Request) {
        let Some(running) = self.running.as_ref().filter(|running| !running.is_prefetch) else {
            return self.start_job();
        };
        let is_refining = running.request.key.has_same_analysis(&request.key)
            && store::get_figure_signal().read_untracked().is_provisional;
        let remaining_ms = running.start_time + MAX_OUTDATED_JOB_MS - browser::now();
        if !is_refining {
            Self::schedule(request.id, remaining_ms, |scheduler| {
                let is_outdated = |running: &RunningJob| !scheduler.is_latest(running.request.id);
                if scheduler.running.as_ref().is_some_and(is_outdated) {
                    scheduler.start_job();
                }
            });
        }
    }

    fn cancel_job(&mut self) {
        if self.running.take().is_some() {
            self.worker = None;
        }
    }

    fn post_job(&mut self, state: &AppState, request: Request, is_prefetch: bool) {
        self.cancel_job();
        let job = Job::DrawFigure {
            surface: request.key.surface,
            accepts_provisional: !is_prefetch,
        };
        self.worker
            .get_or_insert_with(|| Worker::new(handle_reply))
            .post(&job.encode(state));
        self.running = Some(RunningJob {
            request,
            start_time: browser::now(),
            is_prefetch,
        });
    }

    fn start_job(&mut self) {
        if let Some(request) = self.latest.clone() {
            tasks::set_progress(TaskKind::Figure, None);
            store::read_untracked(|state| self.post_job(state, request, false));
        }
    }

    fn prefetch_next_step(&mut self) {
        if let Some((state, request)) =
            store::read_untracked(AppState::create_next_step_state).zip(self.latest.clone())
        {
            self.post_job(
                &state,
                Request {
                    key: FigureKey::new(&state, request.key.surface),
                    ..request
                },
                true,
            );
        }
    }

    fn handle_reply(&mut self, reply: Reply) {
        if let Reply::Progress(fraction) = reply {
            if self
                .running
                .as_ref()
                .is_some_and(|running| !running.is_prefetch)
            {
                tasks::set_progress(TaskKind::Figure, Some(fraction));
            }
            return;
        }
        let Some(RunningJob {
            request,
            start_time,
            is_prefetch,
        }) = self.running.take()
        else {
            return;
        };
        match reply {
            Reply::Figure(figure, axes) if is_prefetch => {
                self.prefetched = Some(PrefetchedFigure {
                    key: request.key,
                    figure,
                    axes,
                })
            }
            Reply::Figure(figure, axes) => {
                let is_finished = self.is_latest(request.id) && !figure.is_provisional;
                self.is_drag_slow &= browser::now() - start_time > QUICK_REPLY_MS;
                // A figure on outdated axes is discarded, since those may be of another panel.
                if store::read_untracked(|state| state.figure.axes_version) == request.axes_version
                {
                    self.display(&request, *figure, axes);
                }
                if !is_finished {
                    self.start_job();
                }
            }
            reply => {
                self.worker = None;
                if let (Reply::Failure(message), false) = (reply, is_prefetch) {
                    let output = PanelOutput {
                        sentence: "The figure could not be computed",
                        ..PanelOutput::default()
                    };
                    self.latest.clone().inspect(|latest| {
                        painter::paint_figure(
                            RenderedFigure {
                                output,
                                ..RenderedFigure::default()
                            },
                            latest.key.surface,
                        )
                    });
                    set_status(RenderStatus::Final);
                    store::report_error(&message);
                }
            }
        }
    }

    fn display(&mut self, request: &Request, figure: RenderedFigure, axes: Axes) {
        let status = match figure.is_provisional || !self.is_latest(request.id) {
            true => RenderStatus::Provisional,
            false => RenderStatus::Final,
        };
        if self.slow_key.is_some() {
            store::update_untracked(|state| state.figure.set_axes(axes));
        }
        painter::paint_figure(figure, request.key.surface);
        set_status(status);
        if status == RenderStatus::Final && request.key.step.is_some() {
            Self::schedule(request.id, PREFETCH_DELAY_MS, Self::prefetch_next_step);
        }
    }
}
