use linalg_core::{Observer, Progress};

use crate::{Error, Result};

pub(super) fn report(
    observer: &dyn Observer,
    stage: &'static str,
    done: usize,
    total: usize,
) -> Result<()> {
    let progress = Progress::new(stage, done as u64, Some(total as u64));
    match observer.progress(progress).is_break() {
        true => Err(Error::Cancelled),
        false => Ok(()),
    }
}
