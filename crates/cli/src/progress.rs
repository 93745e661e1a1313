//! One progress bar on standard error, drawn only on a terminal and only for work that lasts.

use std::{
    io::IsTerminal,
    ops::ControlFlow,
    sync::{LazyLock, Mutex, PoisonError},
    time::{Duration, Instant},
};

use ferrelm::{Observer, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use std::sync::atomic::{AtomicBool, Ordering};

const DELAY: Duration = Duration::from_millis(300);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
/// When work began, if a bar may be drawn.
static STARTED: LazyLock<Option<Instant>> =
    LazyLock::new(|| (std::io::stderr().is_terminal() && !is_quiet()).then(Instant::now));

/// The observer that draws the bar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bar;

impl Observer for Bar {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        if STARTED.is_some_and(|started| started.elapsed() > DELAY) {
            let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
            let bar = bar.get_or_insert_with(ProgressBar::no_length);
            if bar.message() != progress.stage || bar.length() != progress.total {
                let template = if progress.total.is_some() {
                    "{msg:24} [{bar:30}] {percent:>3}%  {elapsed}"
                } else {
                    "{msg:24} {human_pos}  {elapsed}"
                };
                bar.set_style(
                    ProgressStyle::with_template(template)
                        .unwrap_or_else(|_| ProgressStyle::default_bar())
                        .progress_chars("=> "),
                );
                match progress.total {
                    Some(total) => bar.set_length(total),
                    None => bar.unset_length(),
                }
                bar.set_message(progress.stage);
            }
            bar.set_position(progress.done);
        }
        ControlFlow::Continue(())
    }
}

/// Removes the bar, so that text can be printed. Further progress draws it again.
pub(crate) fn clear() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

static QUIET: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}
