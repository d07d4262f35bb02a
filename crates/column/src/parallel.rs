//! A parallel map on threads that last for one call. A thread pool would not survive a fork.

use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

/// Applies `work` to every item on up to `threads` threads, this one among them, and returns the
/// results in order.
pub fn map<T: Send, R: Send>(
    threads: usize,
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let num_helpers = threads.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items.into_iter().enumerate());
    let drain = || -> Vec<(usize, R)> {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        std::iter::from_fn(next).map(|(idx, item)| (idx, work(item))).collect()
    };
    let mut outcomes = thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        let start = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (0..num_helpers).filter_map(start).collect();
        let mut outcomes = drain();
        for helper in helpers {
            outcomes.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        outcomes
    });
    outcomes.sort_unstable_by_key(|(idx, _)| *idx);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// Runs `work`, and turns a panic into its message, which the caller must report.
pub fn catching_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(panic::AssertUnwindSafe(work)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        literal.or(formatted).unwrap_or("a thread panicked").to_owned()
    })
}
