//! A thread pool whose threads live only while there is work, so that a fork loses none.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, process, thread};

use skirret_column::parallel::catching_panic;

use crate::lock;

/// Transfers share a link, so the more run at once, the later the first ends. This many bytes in
/// flight keep a link busy. The window grows only while much is waiting, to fill a long link too.
const MIN_WINDOW: u64 = 8 << 20;
const WAITING_PER_RUNNING: u64 = 3;

/// The bytes that a job will transfer, and the job.
type Job = (u64, Box<dyn FnOnce() + Send>);

/// The priority of a job.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Urgency {
    Soon,
    Later,
}

/// Runs jobs by urgency, limiting both the threads and the bytes in flight.
pub(crate) struct ThreadPool(Arc<Shared>);

/// What a pool shares with its threads.
struct Shared {
    max_threads: usize,
    /// How long a thread waits for another job, unless someone waits for all to end.
    idle_time: Duration,
    has_job: Condvar,
    state: Mutex<State>,
    changed: Condvar,
}

/// A pool's queues and counters, under its mutex.
#[derive(Default)]
struct State {
    process: u32,
    /// A queue for each urgency.
    jobs: [VecDeque<Job>; 2],
    waiting_bytes: u64,
    running_bytes: u64,
    num_threads: usize,
    /// The threads that wait for a job, and have not been handed one.
    num_idle: usize,
    /// The idle threads that have been handed a job, and have yet to wake.
    num_woken: usize,
    /// How many callers wait for all threads to end.
    num_joining: usize,
    /// The message of the first job that panicked.
    panic: Option<String>,
}

impl State {
    /// The most urgent non-empty queue, if the window has room for its first job.
    fn next_queue(&mut self) -> Option<&mut VecDeque<Job>> {
        let window = MIN_WINDOW.max(self.waiting_bytes / WAITING_PER_RUNNING);
        let has_room = self.running_bytes < window;
        let queue = self.jobs.iter_mut().find(|queue| !queue.is_empty())?;
        (has_room || queue[0].0 == 0).then_some(queue)
    }
}

impl ThreadPool {
    pub(crate) fn new(max_threads: usize, idle_time: Duration) -> Self {
        Self(Arc::new(Shared {
            max_threads,
            idle_time,
            has_job: Condvar::new(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }))
    }

    pub(crate) fn run(&self, job: impl FnOnce() + Send + 'static) {
        self.transfer(0, Urgency::Soon, job);
    }

    /// Queues a job that will transfer `bytes`.
    pub(crate) fn transfer(
        &self,
        bytes: u64,
        urgency: Urgency,
        job: impl FnOnce() + Send + 'static,
    ) {
        let mut state = lock(&self.0.state);
        if state.process != process::id() {
            // A forked process has the jobs of its parent, but none of the threads.
            let jobs = mem::take(&mut state.jobs);
            let waiting_bytes = state.waiting_bytes;
            *state = State { process: process::id(), jobs, waiting_bytes, ..State::default() };
        }
        state.jobs[urgency as usize].push_back((bytes, Box::new(job)));
        state.waiting_bytes += bytes;
        self.0.add_thread(state);
    }

    /// Blocks until at most `num_jobs` are queued.
    pub(crate) fn wait_for_room(&self, num_jobs: usize) {
        self.wait_while(|state| state.jobs.iter().map(VecDeque::len).sum::<usize>() > num_jobs);
    }

    pub(crate) fn wait_for_all(&self) {
        let mut state = lock(&self.0.state);
        if state.process == process::id() {
            state.num_joining += 1;
            self.0.has_job.notify_all();
            let ended = self.0.changed.wait_while(state, |state| state.num_threads > 0);
            ended.unwrap_or_else(PoisonError::into_inner).num_joining -= 1;
        }
    }

    pub(crate) fn take_panic(&self) -> Option<String> {
        lock(&self.0.state).panic.take()
    }

    fn wait_while(&self, condition: impl Fn(&State) -> bool) {
        let Shared { state, changed, .. } = &*self.0;
        let must_wait = |state: &mut State| state.process == process::id() && condition(state);
        drop(changed.wait_while(lock(state), must_wait).unwrap_or_else(PoisonError::into_inner));
    }
}

impl Shared {
    /// Wakes or starts a thread, if there is a job that it could start.
    fn add_thread(self: &Arc<Self>, mut state: MutexGuard<State>) {
        if state.next_queue().is_none() {
            return;
        }
        if state.num_idle > 0 {
            state.num_idle -= 1;
            state.num_woken += 1;
            self.has_job.notify_one();
        } else if state.num_threads < self.max_threads {
            state.num_threads += 1;
            drop(state);
            let shared = Arc::clone(self);
            if thread::Builder::new().spawn(move || shared.work()).is_err() {
                self.work();
            }
        }
    }

    fn work(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        loop {
            let Some((bytes, job)) = state.next_queue().and_then(VecDeque::pop_front) else {
                state = self.idle(state);
                if state.next_queue().is_none() {
                    break;
                }
                continue;
            };
            state.waiting_bytes -= bytes;
            state.running_bytes += bytes;
            self.changed.notify_all();
            self.add_thread(state);
            // Catch panics: a thread that died here would still be counted, and waited for.
            let outcome = catching_panic(job);
            state = lock(&self.state);
            state.panic = state.panic.take().or(outcome.err());
            state.running_bytes -= bytes;
        }
        state.num_threads -= 1;
        self.changed.notify_all();
    }

    fn idle<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.num_idle += 1;
        let is_unneeded = |state: &mut State| state.num_woken == 0 && state.num_joining == 0;
        let waited = self.has_job.wait_timeout_while(state, self.idle_time, is_unneeded);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        match state.num_woken {
            0 => state.num_idle -= 1,
            _ => state.num_woken -= 1,
        }
        state
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use super::ThreadPool;

    #[test]
    fn an_idle_thread_takes_the_next_job_and_ends_when_it_is_waited_for() {
        let workers = ThreadPool::new(1, Duration::from_secs(3600));
        let thread_of_a_job = || {
            let (sender, receiver) = mpsc::channel();
            workers.run(move || sender.send(thread::current().id()).unwrap());
            receiver.recv().unwrap()
        };
        let first = thread_of_a_job();
        assert!((0..100).all(|_| thread_of_a_job() == first));
        workers.wait_for_all();
        assert_ne!(thread_of_a_job(), first);
        workers.wait_for_all();
    }

    #[test]
    fn a_job_that_panics_is_reported_and_holds_up_no_other() {
        let workers = ThreadPool::new(1, Duration::ZERO);
        let (sender, receiver) = mpsc::channel();
        workers.run(|| panic!("job {} fails", 1));
        workers.run(move || sender.send("done").unwrap());
        workers.wait_for_all();
        assert_eq!(receiver.try_recv(), Ok("done"));
        assert_eq!(workers.take_panic().as_deref(), Some("job 1 fails"));
        assert_eq!(workers.take_panic(), None);
    }
}
