//! Buffers for chunks, which one thread fills and another drops. Page faults would cost a fresh one
//! more than filling it does.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Shorter ones are left to the allocator.
const SHORTEST: usize = 256 << 10;
const MOST_KEPT_BYTES: usize = 24 << 20;
const BYTES_BETWEEN_TRIMS: usize = 32 << 20;

static BYTES_GIVEN: AtomicUsize = AtomicUsize::new(0);

/// It is never waited for, so a fork cannot leave anyone stuck.
static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// An empty buffer with room for `len` bytes.
pub fn take(len: usize) -> Vec<u8> {
    if len < SHORTEST {
        return Vec::with_capacity(len);
    }
    let reused = SPARE.try_lock().ok().and_then(|mut spare| {
        let idx = spare.iter().rposition(|buffer| buffer.capacity() >= len);
        // If none will do, the oldest makes way for one that does.
        (!spare.is_empty()).then(|| spare.remove(idx.unwrap_or(0))).filter(|_| idx.is_some())
    });
    reused.unwrap_or_else(|| Vec::with_capacity(len.next_multiple_of(SHORTEST)))
}

pub fn give(mut buffer: Vec<u8>) {
    let before = BYTES_GIVEN.fetch_add(buffer.len(), Relaxed);
    if before % BYTES_BETWEEN_TRIMS + buffer.len() >= BYTES_BETWEEN_TRIMS {
        trim_heap();
    }
    if buffer.capacity() >= SHORTEST
        && let Ok(mut spare) = SPARE.try_lock()
        && spare.iter().chain([&buffer]).map(Vec::capacity).sum::<usize>() <= MOST_KEPT_BYTES
    {
        buffer.clear();
        spare.push(buffer);
    }
}

/// Returns the holes in the heap to the system. glibc has an arena for each thread, and buffers
/// that pass between threads would leave more in holes than they use.
#[allow(unsafe_code)]
fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            /// It touches only memory that has been freed.
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
