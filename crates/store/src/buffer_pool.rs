//! A pool of large buffers for chunks, which one thread fills and another drops. Reuse is faster,
//! since the page faults of a fresh buffer cost more than filling it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Smaller buffers are left to the allocator.
const MIN_POOLED_BYTES: usize = 256 << 10;
const MAX_POOL_BYTES: usize = 24 << 20;
const BYTES_BETWEEN_TRIMS: usize = 32 << 20;

static BYTES_RECYCLED: AtomicUsize = AtomicUsize::new(0);

/// The free buffers. Only ever taken with `try_lock`, so a fork that inherits the lock cannot hang.
static POOL: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// Returns an empty buffer with a capacity of at least `len` bytes.
pub fn take(len: usize) -> Vec<u8> {
    if len < MIN_POOLED_BYTES {
        return Vec::with_capacity(len);
    }
    let reused = POOL.try_lock().ok().and_then(|mut pool| {
        let idx = pool.iter().rposition(|buffer| buffer.capacity() >= len);
        // If none is large enough, drop the oldest to make room for one that is.
        (!pool.is_empty()).then(|| pool.remove(idx.unwrap_or(0))).filter(|_| idx.is_some())
    });
    reused.unwrap_or_else(|| Vec::with_capacity(len.next_multiple_of(MIN_POOLED_BYTES)))
}

/// Returns a buffer to the pool, or frees it if it is small or the pool is full.
pub fn recycle(mut buffer: Vec<u8>) {
    let before = BYTES_RECYCLED.fetch_add(buffer.len(), Relaxed);
    if before % BYTES_BETWEEN_TRIMS + buffer.len() >= BYTES_BETWEEN_TRIMS {
        trim_heap();
    }
    if buffer.capacity() >= MIN_POOLED_BYTES
        && let Ok(mut pool) = POOL.try_lock()
        && pool.iter().chain([&buffer]).map(Vec::capacity).sum::<usize>() <= MAX_POOL_BYTES
    {
        buffer.clear();
        pool.push(buffer);
    }
}

/// Returns the heap's free pages to the system. glibc has an arena for each thread, and buffers
/// that pass between threads would leave more in holes than they use.
#[allow(unsafe_code)]
fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            /// Safe to call, since it touches only freed memory.
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
