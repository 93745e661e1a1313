//! Runs work on a thread pool, without the GIL, while the caller watches for Ctrl-C.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use ferrelm::{Observer, Progress};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

const SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// A pool, and the process that its threads live in: a forked child has none of them.
struct Pool {
    threads: Option<ThreadPool>,
    asked: usize,
    process: u32,
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            // Stopping it would take locks that the parent's threads may have held at the fork.
            std::mem::forget(self.threads.take());
        }
    }
}

// One for each calling thread, so that callers neither queue behind each other nor share a lock.
thread_local!(static POOL: Cell<Option<Pool>> = const { Cell::new(None) });

fn take_pool(asked: usize) -> PyResult<Pool> {
    let process = std::process::id();
    if let Some(pool) = POOL
        .take()
        .filter(|pool| (pool.asked, pool.process) == (asked, process))
    {
        return Ok(pool);
    }
    let threads = ThreadPoolBuilder::new()
        .num_threads(asked)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(Pool {
        threads: Some(threads),
        asked,
        process,
    })
}

/// Runs `work` on `threads` threads, or on all cores for 0. A signal cancels it through its observer.
///
/// Whatever may use rayon must go through here: its global pool would hang in a forked child.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&dyn Observer) -> Result<T> + Send,
) -> Result<T> {
    let (pool, cancelled) = (take_pool(threads)?, AtomicBool::new(false));
    let observer = |_: Progress| {
        if cancelled.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let outcome = py.detach(|| {
        pool.threads.as_ref()?.in_place_scope(|scope| {
            let ((sender, receiver), observer) = (channel(), &observer);
            scope.spawn(move |_| drop(sender.send(work(observer))));
            loop {
                match receiver.recv_timeout(SIGNAL_CHECKS) {
                    Err(RecvTimeoutError::Timeout) => {}
                    outcome => return outcome.ok(),
                }
                if let Err(signal) = Python::attach(|py| py.check_signals()) {
                    cancelled.store(true, Relaxed);
                    return Some(Err(signal.into()));
                }
            }
        })
    });
    POOL.set(Some(pool));
    outcome
        .unwrap_or_else(|| Err(PyRuntimeError::new_err("the work ended without a result").into()))
}
