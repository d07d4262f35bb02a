//! Threads that last only while there is work, so that none is missed after a fork.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::{process, thread};

use crate::lock;

type Job = Box<dyn FnOnce() + Send>;

pub(crate) struct Workers {
    max_threads: usize,
    shared: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
struct State {
    process: u32,
    jobs: VecDeque<Job>,
    num_threads: usize,
}

impl Workers {
    pub(crate) fn new(max_threads: usize) -> Self {
        Self { max_threads, shared: Arc::default() }
    }

    pub(crate) fn run(&self, job: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.shared.0);
        if state.process != process::id() {
            (state.process, state.num_threads) = (process::id(), 0);
        }
        state.jobs.push_back(Box::new(job));
        if state.num_threads < self.max_threads {
            state.num_threads += 1;
            drop(state);
            let shared = Arc::clone(&self.shared);
            if thread::Builder::new().spawn(move || work(&shared)).is_err() {
                work(&self.shared);
            }
        }
    }

    /// Until at most `num_jobs` have yet to start.
    pub(crate) fn wait_for_room(&self, num_jobs: usize) {
        self.wait_while(|state| state.jobs.len() > num_jobs);
    }

    pub(crate) fn wait_for_all(&self) {
        self.wait_while(|state| state.num_threads > 0);
    }

    fn wait_while(&self, condition: impl Fn(&State) -> bool) {
        let (state, changed) = &*self.shared;
        let is_on = |state: &mut State| state.process == process::id() && condition(state);
        drop(changed.wait_while(lock(state), is_on).unwrap_or_else(PoisonError::into_inner));
    }
}

fn work((state, changed): &(Mutex<State>, Condvar)) {
    loop {
        let mut state = lock(state);
        let job = state.jobs.pop_front();
        state.num_threads -= usize::from(job.is_none());
        drop(state);
        changed.notify_all();
        let Some(job) = job else { return };
        job();
    }
}
