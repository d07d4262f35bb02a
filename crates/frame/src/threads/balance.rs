//! Shares a pass between a storage server and the client's threads, by how fast each proves to be.
//!
//! The server gets all the work at first. If tasks are still waiting for it after a moment, the link
//! is measured. The threads help only if that brings pages faster than the server gets through them.

use std::time::{Duration, Instant};

use super::queue::Role;

/// A server that answers within this time is not waited for noticeably.
const PATIENCE: Duration = Duration::from_millis(300);
/// With two requests at a time, a server does not wait for the next.
const LEAST_REQUESTS: usize = 2;

pub(super) struct Balance {
    num_requests: usize,
    /// It grows with each answer, up to the connections, unless the threads could do the work sooner.
    allowed_requests: usize,
    num_connections: usize,
    first_request: Option<Instant>,
    /// Those of the pages that the server has been asked to go through.
    asked_bytes: u64,
    /// In bytes a second. It is zero while it is being measured.
    link_rate: Option<f64>,
    /// What a thread took for the last task in which it helped.
    time_here: Duration,
}

impl Balance {
    pub(super) fn new(num_connections: usize) -> Self {
        Self {
            num_requests: 0,
            allowed_requests: LEAST_REQUESTS.min(num_connections),
            num_connections,
            first_request: None,
            asked_bytes: 0,
            link_rate: None,
            time_here: Duration::ZERO,
        }
    }

    fn elapsed(&self) -> Duration {
        self.first_request.map_or(Duration::ZERO, |first| first.elapsed())
    }

    pub(super) fn server_has_room(&self) -> bool {
        self.num_requests < self.allowed_requests
    }

    pub(super) fn asked(&mut self, bytes: u64) {
        self.first_request.get_or_insert_with(Instant::now);
        self.num_requests += 1;
        self.asked_bytes += bytes;
    }

    pub(super) fn note(&mut self, role: Role, time: Duration) {
        if role != Role::Server {
            self.time_here = time;
            return;
        }
        self.num_requests -= 1;
        self.allowed_requests = match time > PATIENCE && self.is_link_faster() {
            true => LEAST_REQUESTS.max(self.allowed_requests / 2),
            false => self.num_connections.min(self.allowed_requests + 1),
        };
    }

    /// Whether the link is to be measured now. That is so at most once.
    pub(super) fn starts_probe(&mut self) -> bool {
        let is_due =
            self.link_rate.is_none() && self.elapsed() > PATIENCE && !self.server_has_room();
        self.link_rate = self.link_rate.or(is_due.then_some(0.0));
        is_due
    }

    pub(super) fn probed(&mut self, bytes_per_second: f64) {
        self.link_rate = Some(bytes_per_second);
    }

    fn is_link_faster(&self) -> bool {
        let link_bytes = |rate| rate * self.elapsed().as_secs_f64();
        self.link_rate.is_some_and(|rate| link_bytes(rate) > self.asked_bytes as f64)
    }

    /// Whether a thread should take a task. Near the end, all the rest would be waiting for it.
    pub(super) fn wants_help(&self, fraction_done: f64) -> bool {
        self.is_link_faster()
            && self.elapsed().as_secs_f64() * (1.0 - fraction_done)
                >= self.time_here.as_secs_f64() * fraction_done
    }
}
