//! Work on the current rayon pool, with results in order. Without the `rayon` feature it is done in turn.
//!
//! Rayon's own iterators compile its scheduler anew for each closure. These hand it trait objects,
//! so it is compiled once. Each item is a task, and should be worth a few microseconds.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local!(static IS_ALONE: Cell<bool> = const { Cell::new(false) });

/// Does `work` on this thread, and wakes no pool.
pub fn alone<R>(work: impl FnOnce() -> R) -> R {
    let before = IS_ALONE.replace(true);
    let result = work();
    IS_ALONE.set(before);
    result
}

/// Runs the two at once if a thread is free.
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (mut tasks, mut results) = ((Some(a), Some(b)), (None, None));
    both(
        &mut || results.0 = tasks.0.take().map(|task| task()),
        &mut || results.1 = tasks.1.take().map(|task| task()),
    );
    results.0.zip(results.1).expect("both have run")
}

#[inline(never)]
fn both(a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    #[cfg(feature = "rayon")]
    if !IS_ALONE.get() {
        rayon::join(a, b);
        return;
    }
    a();
    b();
}

/// The threads that may share work. No result may depend on it.
pub fn threads() -> usize {
    #[cfg(feature = "rayon")]
    if !IS_ALONE.get() {
        return rayon::current_num_threads();
    }
    1
}

#[inline(never)]
fn each(range: Range<usize>, task: &(dyn Fn(usize) + Sync)) {
    if range.len() <= 1 {
        return range.for_each(task);
    }
    let middle = range.start + range.len() / 2;
    both(&mut || each(range.start..middle, task), &mut || {
        each(middle..range.end, task)
    });
}

/// Any iterator's items as tasks.
pub trait Parallel: Iterator<Item: Send> + Sized {
    /// Does `work` on every item now, and gives the results in order.
    fn par_map<R: Send>(self, work: impl Fn(Self::Item) -> R + Sync) -> std::vec::IntoIter<R> {
        // A slot is locked once, by its own task.
        let mut slots = Vec::new();
        for item in self {
            slots.push(Mutex::new((Some(item), None)));
        }
        each(0..slots.len(), &|at| {
            if let Ok(mut slot) = slots[at].lock() {
                slot.1 = slot.0.take().map(&work);
            }
        });
        let mut results = Vec::with_capacity(slots.len());
        for slot in &mut slots {
            if let Ok((_, result)) = slot.get_mut()
                && let Some(result) = result.take()
            {
                results.push(result);
            }
        }
        results.into_iter()
    }

    /// Does `work` on every item.
    fn par_each(self, work: impl Fn(Self::Item) + Sync) {
        self.par_map(work);
    }

    /// The same, but each free thread takes the next item, so that long tasks which come first start first.
    fn par_each_in_order(self, work: impl Fn(Self::Item) + Sync)
    where
        Self: Send,
    {
        let items = Mutex::new(self);
        each(0..threads(), &|_| {
            while let Some(item) = items.lock().ok().and_then(|mut items| items.next()) {
                work(item);
            }
        });
    }

    /// The results of `work` in order, or the first error. Items after a failed one may be skipped.
    fn par_try<R: Send, E: Send>(
        self,
        work: impl Fn(Self::Item) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        let (mut results, failed) = (Vec::new(), AtomicUsize::new(usize::MAX));
        let attempt = |(at, item)| {
            let result = (at < failed.load(Relaxed)).then(|| work(item));
            if let Some(Err(_)) = result {
                failed.fetch_min(at, Relaxed);
            }
            result
        };
        for result in self.enumerate().par_map(attempt).flatten() {
            results.push(result?);
        }
        Ok(results)
    }
}

impl<I: Iterator<Item: Send>> Parallel for I {}
