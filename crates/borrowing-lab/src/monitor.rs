//! Cancellation and progress for long computations.
//!
//! Fits are ordinary functions. A caller that needs to stop one, or to show its progress, runs it
//! inside [`run_monitored`].

use std::cell::RefCell;
use std::rc::Rc;

use crate::error::{Error, Result};

/// Observes the computations on the current thread.
pub trait Monitor {
    /// Whether the computation should stop with [`Error::Cancelled`]. It is polled often.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Receives the completed fraction of the current stage.
    fn report_progress(&self, _fraction: f64) {}
}

/// A closure is a monitor that cancels when it returns `true`.
impl<F: Fn() -> bool> Monitor for F {
    fn is_cancelled(&self) -> bool {
        self()
    }
}

thread_local! {
    static MONITOR: RefCell<Option<Rc<dyn Monitor>>> = const { RefCell::new(None) };
}

/// Calls `compute` with `monitor` installed on this thread.
///
/// ```
/// use borrowing_lab::math::Normal;
/// use borrowing_lab::model::{Responders, update_by};
/// use borrowing_lab::{Error, monitor::run_monitored};
///
/// let update = || update_by(Normal::new(0.0, 2.0), &Responders::new(3, 13));
/// assert_eq!(run_monitored(|| true, update).err(), Some(Error::Cancelled));
/// ```
pub fn run_monitored<T>(monitor: impl Monitor + 'static, compute: impl FnOnce() -> T) -> T {
    struct Guard(Option<Rc<dyn Monitor>>);
    impl Drop for Guard {
        fn drop(&mut self) {
            MONITOR.set(self.0.take());
        }
    }
    let _guard = Guard(MONITOR.replace(Some(Rc::new(monitor))));
    compute()
}

/// Returns [`Error::Cancelled`] if the installed monitor asks for that.
pub fn check_cancellation() -> Result<()> {
    match MONITOR.with_borrow(Clone::clone) {
        Some(monitor) if monitor.is_cancelled() => Err(Error::Cancelled),
        _ => Ok(()),
    }
}

/// Passes `fraction` to the installed monitor, and then checks for cancellation.
pub fn report_progress(fraction: f64) -> Result<()> {
    if let Some(monitor) = MONITOR.with_borrow(Clone::clone) {
        monitor.report_progress(fraction);
    }
    check_cancellation()
}
