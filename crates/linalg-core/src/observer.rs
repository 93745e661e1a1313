use std::ops::ControlFlow;

/// How far a long computation has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, in a few words for people to read.
    pub stage: &'static str,
    /// Units of this stage that are finished.
    pub done: u64,
    /// Units in this stage, if that is known.
    pub total: Option<u64>,
}

impl Progress {
    /// `done` of `total` units of `stage`.
    pub fn new(stage: &'static str, done: u64, total: Option<u64>) -> Self {
        Self { stage, done, total }
    }
}

/// Watches a long computation, and may cancel it. It can be called from any worker thread.
///
/// Any `Fn(Progress) -> ControlFlow<()>` is an observer.
pub trait Observer: Sync {
    /// Returns `Break` to cancel.
    fn progress(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()> + Sync> Observer for F {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The observer that shows nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Observer for Silent {
    fn progress(&self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
