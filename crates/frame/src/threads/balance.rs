//! Shares a pass between a storage server and the client's threads, by how fast each proves to be.
//!
//! The server gets all the work at first. If tasks are still waiting for it after a moment, the link
//! is measured. The threads help only if that brings pages faster than the server gets through them.

use std::time::{Duration, Instant};

use super::queue::Role;

/// How long a server may take before the link is measured, or its requests are reduced.
const NOTICEABLE_WAIT: Duration = Duration::from_millis(300);
/// The fewest concurrent requests. With two, a server does not wait for the next.
const MIN_REQUESTS: usize = 2;

/// The load balancer between a server and the client's threads, for one pass.
pub(super) struct Balance {
    num_requests: usize,
    /// The limit on concurrent requests.
    /// It grows with each answer, unless the threads would be faster.
    allowed_requests: usize,
    num_connections: usize,
    first_request: Option<Instant>,
    /// The bytes of the pages that the server has been asked to process.
    asked_bytes: u64,
    /// The link's speed in bytes a second. None before the probe, and zero during it.
    link_rate: Option<f64>,
    /// The duration of the last server task that a thread ran.
    time_here: Duration,
}

impl Balance {
    pub(super) fn new(num_connections: usize) -> Self {
        Self {
            num_requests: 0,
            allowed_requests: MIN_REQUESTS.min(num_connections),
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

    /// Records that a server task has ended after `time`, and adjusts the limit on requests.
    pub(super) fn note(&mut self, role: Role, time: Duration) {
        if role != Role::Server {
            self.time_here = time;
            return;
        }
        self.num_requests -= 1;
        self.allowed_requests = match time > NOTICEABLE_WAIT && self.is_link_faster() {
            true => MIN_REQUESTS.max(self.allowed_requests / 2),
            false => self.num_connections.min(self.allowed_requests + 1),
        };
    }

    /// Whether the caller should measure the link now. True at most once.
    pub(super) fn starts_probe(&mut self) -> bool {
        let is_due =
            self.link_rate.is_none() && self.elapsed() > NOTICEABLE_WAIT && !self.server_has_room();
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

    /// Whether a thread should take a server task.
    /// Not near the end, where all else would wait for it.
    pub(super) fn wants_help(&self, fraction_done: f64) -> bool {
        self.is_link_faster()
            && self.elapsed().as_secs_f64() * (1.0 - fraction_done)
                >= self.time_here.as_secs_f64() * fraction_done
    }
}
