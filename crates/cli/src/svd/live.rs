//! The model and the plot, which are kept up to date while a stream runs.

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ferrelm::{OutputFile, svd::SvdModel};

use super::figure::{self, Scores};
use crate::{
    failure::{Failure, Result},
    files,
    lock::Lock,
};

/// The least time between two refreshes.
const PAUSE: Duration = Duration::from_millis(100);

/// What the files are made from.
pub(super) struct Snapshot {
    pub(super) model: SvdModel,
    pub(super) scores: Option<Scores>,
    pub(super) patterns: bool,
}

impl Snapshot {
    pub(super) fn svg(&self) -> String {
        figure::modes(&self.model, self.scores.as_ref(), self.patterns).to_svg()
    }
}

/// An endless pipe ends only by a signal, so the files follow the reports. A report that comes too
/// soon after another waits here, and is written by a timer if no later one comes.
pub(super) struct LiveFiles<'a>(Mutex<Inner<'a>>);

struct Inner<'a> {
    model: Option<&'a Path>,
    plot: Option<&'a Path>,
    lock: Option<Lock>,
    due: Instant,
    waiting: Option<Snapshot>,
    failure: Option<Failure>,
}

impl Inner<'_> {
    fn write_if_due(&mut self) -> Result {
        let start = Instant::now();
        let Some(snapshot) = self.waiting.take_if(|_| start >= self.due) else {
            return Ok(());
        };
        let can_be_saved =
            snapshot.model.triplets().n_rows() >= ferrelm::linalg_core::LEAST_AVERAGED as u64;
        if let Some(path) = self.model.filter(|_| can_be_saved) {
            snapshot.model.save(path)?;
            // The lock was on the file that has just been replaced.
            if self.lock.is_some() && path.is_file() {
                self.lock = Some(files::lock(path)?);
            }
        }
        if let Some(path) = self.plot {
            OutputFile::write(path, snapshot.svg())?;
        }
        // Writing takes at most a tenth of the time.
        self.due = start + PAUSE.max(10 * start.elapsed());
        Ok(())
    }
}

impl<'a> LiveFiles<'a> {
    pub(super) fn new(model: Option<&'a Path>, plot: Option<&'a Path>, lock: Option<Lock>) -> Self {
        let due = Instant::now();
        Self(Mutex::new(Inner {
            model,
            plot,
            lock,
            due,
            waiting: None,
            failure: None,
        }))
    }

    fn inner(&self) -> MutexGuard<'_, Inner<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn offer(&self, snapshot: Snapshot) -> Result {
        let mut inner = self.inner();
        inner.waiting = Some(snapshot);
        inner
            .failure
            .take()
            .map_or_else(|| inner.write_if_due(), Err)
    }

    /// Runs `work` beside the timer.
    pub(super) fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let (running, stopped) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while stopped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                    let mut inner = self.inner();
                    if let Err(failure) = inner.write_if_due() {
                        inner.failure = Some(failure);
                    }
                }
            });
            let _running = running;
            work()
        })
    }
}
