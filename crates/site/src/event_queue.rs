//! The simulation's pending events: when each block leaves the resource that it is at.
//!
//! Blocks leave a resource in the order in which they came, so only the first of each resource
//! needs to be in the heap. At a bottleneck that is one of thousands.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};

/// A block's arrival at a hop of its job's stage, or past the last hop.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub time: f64,
    pub job_idx: u32,
    pub hop_idx: u8,
}

/// A priority queue of events, made of FIFO queues and a heap of their first events.
pub(crate) struct EventQueue {
    queues: Vec<VecDeque<Event>>,
    /// The first event's time and the index of each non-empty queue. Times are not negative, so
    /// their bits sort as they do.
    firsts: BinaryHeap<Reverse<(u64, u32)>>,
}

impl EventQueue {
    pub(crate) fn new(num_queues: usize) -> Self {
        Self { queues: vec![VecDeque::new(); num_queues], firsts: BinaryHeap::new() }
    }

    /// Appends an event, which must be no earlier than any other in its queue.
    pub(crate) fn push(&mut self, queue_idx: usize, event: Event) {
        if self.queues[queue_idx].is_empty() {
            self.firsts.push(Reverse((event.time.to_bits(), queue_idx as u32)));
        }
        self.queues[queue_idx].push_back(event);
    }

    /// Removes and returns the earliest event.
    pub(crate) fn pop(&mut self) -> Option<Event> {
        let mut first = self.firsts.peek_mut()?;
        let queue = &mut self.queues[first.0.1 as usize];
        let event = queue.pop_front();
        match queue.front() {
            Some(next) => first.0.0 = next.time.to_bits(),
            None => _ = PeekMut::pop(first),
        }
        event
    }
}
