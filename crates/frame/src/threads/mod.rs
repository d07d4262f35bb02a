//! Executes the tasks of any number of passes on one thread pool.
//!
//! The threads last for one call: a longer-lived pool would be broken in a forked process.

mod balance;
mod cached_ranges;
mod offload;
mod opening;
mod output;
mod pass;
mod queue;
mod running;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use skirret_column::parallel::catching_panic;

pub(crate) use self::pass::Pass;
use self::pass::Thread;
use self::queue::{Queue, Role};
use crate::{Error, JobOutput, Progress, Result, lock};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// Each thread's stack size: what users' code would have on the main thread.
const STACK_BYTES: usize = 8 << 20;

/// Counts the cores that this process may use, within its affinity mask and its cgroup's quota.
pub fn available_threads() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Runs the passes, and returns the outputs of each one's analyses. No task outlives this call.
///
/// The calling thread only reports progress to `monitor`, which may cancel by returning false.
pub(crate) fn run_passes(
    passes: &[Pass],
    monitor: &mut dyn FnMut(Progress) -> bool,
) -> Vec<Result<Vec<JobOutput>>> {
    let pool = Pool { passes, queue: Queue::new(passes).into(), changed: Condvar::new() };
    let num_threads = passes.iter().map(Pass::num_threads).max().unwrap_or(0);
    let num_connections = passes.iter().map(Pass::num_connections).max().unwrap_or(0);
    let roles =
        (0..num_threads).map(Role::Thread).chain((0..num_connections).map(|_| Role::Server));
    thread::scope(|scope| {
        let (is_working, all_ended) = mpsc::channel::<()>();
        for role in roles {
            let pool = &pool;
            let is_working = is_working.clone();
            let work = move || {
                let _is_working = is_working;
                if let Err(message) = catching_panic(|| pool.work(role)) {
                    pool.stop(Error::Panic(message));
                }
            };
            if let Err(cause) =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
            {
                pool.stop(Error::Threads(cause));
                break;
            }
        }
        drop(is_working);
        while all_ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if !monitor(passes.iter().map(Pass::progress).sum()) {
                pool.stop(Error::Cancelled);
            }
            // Whether threads help a server depends on the time too.
            pool.changed.notify_all();
        }
    });
    pool.queue.into_inner().unwrap_or_else(PoisonError::into_inner).outcomes()
}

/// The state that the threads share.
struct Pool<'a> {
    passes: &'a [Pass<'a>],
    queue: Mutex<Queue<'a>>,
    changed: Condvar,
}

impl Pool<'_> {
    /// A thread's main loop: takes work from the queue, and executes it outside the lock.
    fn work(&self, role: Role) {
        let mut thread = Thread::new(role);
        let mut queue = lock(&self.queue);
        let mut has_news = false;
        loop {
            let next = queue.take(&mut thread);
            if queue.num_idle > 0 && (has_news || next.is_some() || queue.is_over()) {
                self.changed.notify_all();
            }
            has_news = next.is_some();
            if let Some((pass_idx, item)) = next {
                drop(queue);
                thread.unused_files.clear();
                let outcome = self.passes[pass_idx].execute(item, &mut thread);
                queue = lock(&self.queue);
                queue.report(pass_idx, outcome, &mut thread);
            } else if queue.is_over() {
                return;
            } else {
                queue.num_idle += 1;
                queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.num_idle -= 1;
            }
        }
    }

    fn stop(&self, error: Error) {
        lock(&self.queue).stop(error);
        self.changed.notify_all();
    }
}
