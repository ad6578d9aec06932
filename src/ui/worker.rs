//! Runs a [`Job`] in a Web Worker. `web/worker.js` starts the worker with this same module.
//!
//! A page that is opened from disk cannot share memory with a worker, so it cannot signal a running job.
//! Dropping the [`Worker`] terminates it instead.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::{browser, store};
use crate::jobs::{Job, Reply, run_encoded_job};
use crate::monitor::{Monitor, run_monitored};
use crate::state::AppState;

/// A computation on the page's thread is abandoned after this time, and goes to a worker.
const MAIN_THREAD_TIMEOUT_MS: f64 = 42.0;
const PROGRESS_INTERVAL_MS: f64 = 100.0;

#[wasm_bindgen]
extern "C" {
    /// `on_message` receives each reply, or no bytes if the worker fails.
    #[wasm_bindgen(js_name = borrowingLabCreateWorker, catch)]
    fn create_worker(on_message: &JsValue) -> Result<web_sys::Worker, JsValue>;

    #[wasm_bindgen(js_name = borrowingLabPostReply)]
    fn post_reply(bytes: Vec<u8>);
}

/// Runs `job` on the page's thread. Returns `None` if it takes too long.
pub fn try_on_main_thread(job: &Job) -> Option<Reply> {
    let (deadline, has_timed_out) = (
        browser::now() + MAIN_THREAD_TIMEOUT_MS,
        Rc::new(Cell::new(false)),
    );
    let timeout_flag = has_timed_out.clone();
    let is_cancelled = move || {
        timeout_flag.set(browser::now() > deadline);
        timeout_flag.get()
    };
    let reply = run_monitored(is_cancelled, || {
        store::read_untracked(|state| job.run(state))
    });
    (!has_timed_out.get()).then_some(reply)
}

pub struct Worker {
    /// `None` if the browser refused to create it.
    handle: Option<web_sys::Worker>,
    on_reply: Rc<dyn Fn(Reply)>,
}

impl Worker {
    pub fn new(on_reply: impl Fn(Reply) + 'static) -> Self {
        let on_reply: Rc<dyn Fn(Reply)> = Rc::new(on_reply);
        let handle_reply = on_reply.clone();
        let on_message: Box<dyn Fn(Vec<u8>)> =
            Box::new(move |bytes| handle_reply(Reply::decode(&bytes)));
        Self {
            handle: create_worker(&Closure::wrap(on_message).into_js_value()).ok(),
            on_reply,
        }
    }

    /// Posts a message from [`Job::encode`].
    pub fn post(&self, message: &[u8]) {
        let bytes = js_sys::Uint8Array::from(message);
        if self
            .handle
            .as_ref()
            .is_none_or(|handle| handle.post_message(&bytes).is_err())
        {
            let on_reply = self.on_reply.clone();
            browser::set_timeout(0.0, move || on_reply(Reply::create_worker_failure()));
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(handle) = &self.handle {
            handle.set_onmessage(None);
            handle.set_onerror(None);
            handle.terminate();
        }
    }
}

struct ProgressReporter {
    last_report_time: Cell<f64>,
}

impl Monitor for ProgressReporter {
    fn report_progress(&self, fraction: f64) {
        let now = js_sys::Date::now();
        if now > self.last_report_time.get() + PROGRESS_INTERVAL_MS {
            self.last_report_time.set(now);
            post_reply(Reply::Progress(fraction).encode());
        }
    }
}

/// The worker's entry point.
#[wasm_bindgen]
pub fn run_job(message: &[u8]) {
    thread_local! {
        static WORKER_STATE: RefCell<AppState> = RefCell::default();
    }
    let reporter = ProgressReporter {
        last_report_time: js_sys::Date::now().into(),
    };
    post_reply(
        run_monitored(reporter, || {
            WORKER_STATE.with_borrow_mut(|state| run_encoded_job(state, message))
        })
        .encode(),
    );
}
