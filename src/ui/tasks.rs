//! Runs imports, transfers and exports, each in a worker of its own unless it is quick, and shows the
//! progress of background work.

use std::cell::RefCell;
use std::rc::Rc;

use leptos::prelude::*;

use super::store;
use super::worker::{Worker, try_on_main_thread};
use crate::jobs::{Job, Reply};

/// Starting a task cancels the running task of the same kind.
#[derive(Clone, Copy, PartialEq)]
pub enum TaskKind {
    Figure,
    /// An import or a transfer.
    Scenario,
    Report,
    Marking,
    /// A download, by its file's extension.
    Download(&'static str),
}

thread_local! {
    static WORKERS: RefCell<Vec<(TaskKind, Worker)>> = RefCell::default();
    /// Each running task, with its completed fraction if that is known.
    static PROGRESS: ArcRwSignal<Vec<(TaskKind, Option<f64>)>> = ArcRwSignal::default();
}

pub fn set_progress(kind: TaskKind, fraction: Option<f64>) {
    clear_progress(kind);
    PROGRESS.with(|progress| progress.write().push((kind, fraction)));
}

pub fn clear_progress(kind: TaskKind) {
    PROGRESS.with(|progress| {
        progress.maybe_update(|tasks| tasks.extract_if(.., |task| task.0 == kind).count() > 0)
    });
}

pub fn cancel_task(kind: TaskKind) {
    WORKERS.with_borrow_mut(|workers| workers.retain(|entry| entry.0 != kind));
    clear_progress(kind);
}

/// Runs `job` on the current state, and passes its result to `on_complete`. A failure goes to the alert.
/// If `may_be_quick`, the page's thread tries the job first.
pub fn run_task(
    kind: TaskKind,
    job: &Job,
    may_be_quick: bool,
    on_complete: impl Fn(Reply) + 'static,
) {
    start_task(kind, job, may_be_quick, Rc::new(on_complete));
}

fn start_task(kind: TaskKind, job: &Job, may_be_quick: bool, on_complete: Rc<dyn Fn(Reply)>) {
    cancel_task(kind);
    let handle_reply = move |reply| match reply {
        Reply::Progress(fraction) => set_progress(kind, Some(fraction)),
        reply => {
            cancel_task(kind);
            if let Reply::Failure(message) = &reply {
                store::report_error(message);
            }
            on_complete(reply);
        }
    };
    if let Some(reply) = may_be_quick.then(|| try_on_main_thread(job)).flatten() {
        return handle_reply(reply);
    }
    let worker = Worker::new(handle_reply);
    worker.post(&store::read_untracked(|state| job.encode(state)));
    WORKERS.with_borrow_mut(|workers| workers.push((kind, worker)));
    set_progress(kind, None);
}

#[component]
pub fn ProgressBar() -> AnyView {
    let get_latest = || PROGRESS.with(|progress| progress.read().last().map(|task| task.1));
    let get_busy_state = move || {
        if get_latest().is_some() {
            "true"
        } else {
            "false"
        }
    };
    view! { <progress hidden=move || get_latest().is_none() aria-busy=get_busy_state value=move || get_latest().flatten() aria-label="Computing"></progress> }
        .into_any()
}
