//! Buffers that return to a per-thread pool, because a page fault costs more than most kernels.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;
use std::{fmt, mem};

use bytemuck::Pod;

use crate::block::{Block, SMALLEST_MAPPED};

const SMALLEST_BLOCK: usize = 256;
/// The most bytes that one thread's pool keeps, and also that the pools of ended threads keep
/// together.
const POOL_BYTES: usize = 64 << 20;

thread_local! {
    static POOL: LocalPool = LocalPool::inherited();
}

/// The pools of threads that have ended, for new threads to inherit, since threads last for only
/// one run. It is only ever locked with `try_lock`, because a fork may leave it locked.
static ORPHANED_POOLS: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

/// Free blocks, kept for reuse.
#[derive(Default)]
struct Pool {
    /// A stack for each power of two, so that the block handed out is the one most likely to be in
    /// cache.
    free: Vec<Vec<Block>>,
    bytes: usize,
}

/// A thread's pool, which moves to [`ORPHANED_POOLS`] when the thread ends.
struct LocalPool(RefCell<Pool>);

impl LocalPool {
    fn inherited() -> Self {
        let pool = ORPHANED_POOLS.try_lock().ok().and_then(|mut pools| pools.pop());
        Self(RefCell::new(pool.unwrap_or_default()))
    }
}

impl Drop for LocalPool {
    fn drop(&mut self) {
        let orphan = self.0.take();
        if let Ok(mut pools) = ORPHANED_POOLS.try_lock()
            && orphan.bytes + pools.iter().map(|pool| pool.bytes).sum::<usize>() <= POOL_BYTES
            && orphan.bytes >= SMALLEST_MAPPED
        {
            pools.push(orphan);
        }
    }
}

impl Pool {
    fn take(&mut self, capacity: usize) -> Option<Block> {
        let class = capacity.ilog2() as usize;
        let mut block = self.free.get_mut(class).and_then(Vec::pop);
        // Pages come in all sizes, and if each size kept its own blocks, memory would creep up. So
        // take a block of the next size, or else free a smaller one.
        if block.is_none() && capacity >= SMALLEST_MAPPED {
            block = self.free.iter_mut().skip(class).take(2).find_map(Vec::pop);
            let smaller = self.free.iter_mut().take(class).skip(SMALLEST_MAPPED.ilog2() as usize);
            if let Some(outgrown) =
                smaller.rev().find_map(|stack| stack.pop_if(|_| block.is_none()))
            {
                self.bytes -= outgrown.capacity();
            }
        }
        block.inspect(|block| self.bytes -= block.capacity())
    }

    fn keep(&mut self, block: Block) {
        if self.bytes + block.capacity() > POOL_BYTES {
            return;
        }
        let class = block.capacity().ilog2() as usize;
        if self.free.len() <= class {
            self.free.resize_with(class + 1, Vec::new);
        }
        self.bytes += block.capacity();
        self.free[class].push(block);
    }
}

/// A slice of plain numbers that starts on a cache line.
pub struct Buffer<T: Pod> {
    block: Block,
    len_bytes: usize,
    numbers: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Allocates `len` numbers without clearing them, which saves a pass. They hold whatever the
    /// block's last user left, so the caller must write them all.
    pub fn scratch(len: usize) -> Self {
        let len_bytes = len * size_of::<T>();
        let capacity = len_bytes.max(SMALLEST_BLOCK).next_power_of_two();
        let reused = POOL.with(|pool| pool.0.borrow_mut().take(capacity));
        let mut block = reused.unwrap_or_else(|| Block::new(capacity));
        if cfg!(debug_assertions) {
            // Makes a kernel that skips an element fail its tests.
            block.bytes_mut()[..len_bytes.min(1 << 20)].fill(0xA5);
        }
        Self { block, len_bytes, numbers: PhantomData }
    }

    /// Allocates `len` copies of `value`.
    pub fn filled(len: usize, value: T) -> Self {
        let mut buffer = Self::scratch(len);
        buffer.fill(value);
        buffer
    }

    /// Collects `items` in a plain loop, which vectorises wherever the iterator allows.
    #[inline(always)]
    pub fn collect(items: impl ExactSizeIterator<Item = T>) -> Self {
        let mut buffer = Self::scratch(items.len());
        for (slot, item) in buffer.iter_mut().zip(items) {
            *slot = item;
        }
        buffer
    }

    /// Shortens the buffer to at most `len` numbers, and keeps its memory.
    pub fn truncate(&mut self, len: usize) {
        self.len_bytes = self.len_bytes.min(len * size_of::<T>());
    }

    /// Reinterprets the numbers as bytes, without copying them.
    pub fn into_bytes(mut self) -> Buffer<u8> {
        Buffer {
            block: mem::take(&mut self.block),
            len_bytes: self.len_bytes,
            numbers: PhantomData,
        }
    }
}

impl<T: Pod> From<&[T]> for Buffer<T> {
    fn from(numbers: &[T]) -> Self {
        let mut buffer = Self::scratch(numbers.len());
        buffer.copy_from_slice(numbers);
        buffer
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.block.bytes()[..self.len_bytes])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.block.bytes_mut()[..self.len_bytes])
    }
}

impl<T: Pod> Drop for Buffer<T> {
    fn drop(&mut self) {
        let block = mem::take(&mut self.block);
        if block.capacity() > 0 {
            // A thread that is ending has no pool any more, and the block is simply freed.
            let _ = POOL.try_with(|pool| pool.0.borrow_mut().keep(block));
        }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_are_aligned_at_every_size() {
        for len in [0, 1, 63, 64, 65, 4096, 100_000] {
            let buffer = Buffer::<f32>::filled(len, 1.5);
            assert_eq!((buffer.len(), buffer.as_ptr().addr() % 64), (len, 0));
        }
    }

    #[test]
    fn a_dropped_buffer_serves_the_next_of_its_size() {
        let address = Buffer::<u32>::scratch(1000).as_ptr().addr();
        assert_eq!(Buffer::<f64>::scratch(400).as_ptr().addr(), address);
    }

    #[test]
    fn the_pool_is_bounded() {
        let buffers: Vec<_> = (0..5).map(|_| Buffer::<u8>::scratch(POOL_BYTES / 4)).collect();
        drop(buffers);
        assert!((POOL_BYTES / 2..=POOL_BYTES).contains(&POOL.with(|pool| pool.0.borrow().bytes)));
    }
}
