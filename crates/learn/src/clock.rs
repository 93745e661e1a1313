//! The caller's observer, with the time that a fit may take.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use linalg_core::{Observer, Progress};

use crate::{Error, Result};

/// As an observer it also cancels whatever is still running at the deadline.
#[derive(Clone, Copy)]
pub(crate) struct Clock<'a> {
    pub observer: &'a dyn Observer,
    pub deadline: Option<Instant>,
}

impl<'a> Clock<'a> {
    pub(crate) fn unlimited(observer: &'a dyn Observer) -> Self {
        Self {
            observer,
            deadline: None,
        }
    }

    pub(crate) fn time_left(self) -> Option<Duration> {
        Some(self.deadline?.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn is_late(self) -> bool {
        self.time_left().is_some_and(|left| left.is_zero())
    }

    /// The clock of a step that may take this share of the time that is left.
    pub(crate) fn share(self, share: f64) -> Self {
        let deadline = self
            .time_left()
            .map(|left| Instant::now() + left.mul_f64(share));
        Self { deadline, ..self }
    }

    /// Cancels a step before it starts.
    pub(crate) fn check(self, stage: &'static str) -> Result<()> {
        Ok(elm::Error::check_progress(&self, stage, 0, 1)?)
    }

    /// `None` if the deadline cancelled the work.
    pub(crate) fn in_time<T>(self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Fit(elm::Error::Cancelled)) if self.is_late() => Ok(None),
            other => other.map(Some),
        }
    }
}

impl Observer for Clock<'_> {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        self.observer.progress(progress)?;
        if self.is_late() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
