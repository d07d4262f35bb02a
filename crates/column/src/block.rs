//! Raw memory that starts on a cache line.

use memmap2::MmapMut;

const CACHE_LINE: usize = 64;
/// The smallest block that is mapped straight from the system. Then the pages that are never
/// written cost nothing, and a freed block leaves no hole in the heap.
pub(crate) const SMALLEST_MAPPED: usize = 256 << 10;

/// An allocation, on the heap or mapped. The default is empty, and allocates nothing.
#[derive(Default)]
pub(crate) enum Block {
    #[default]
    Empty,
    /// One cache line longer than its capacity, so that an aligned start can be found in it.
    Heap(Vec<u64>),
    Mapped(MmapMut),
}

impl Block {
    pub(crate) fn new(capacity: usize) -> Self {
        match (capacity >= SMALLEST_MAPPED).then(|| MmapMut::map_anon(capacity)) {
            Some(Ok(mapped)) => {
                // Huge pages take one fault for two mebibytes, where the system allows them.
                #[cfg(target_os = "linux")]
                let _ = mapped.advise(memmap2::Advice::HugePage);
                Self::Mapped(mapped)
            }
            _ => Self::Heap(vec![0; (capacity + CACHE_LINE) / 8]),
        }
    }

    pub(crate) fn capacity(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Heap(words) => words.len() * 8 - CACHE_LINE,
            Self::Mapped(mapped) => mapped.len(),
        }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Empty => &[],
            Self::Heap(words) => bytemuck::cast_slice(&words[first_aligned(words)..]),
            Self::Mapped(mapped) => mapped,
        }
    }

    #[inline]
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Empty => &mut [],
            Self::Heap(words) => {
                let first = first_aligned(words);
                bytemuck::cast_slice_mut(&mut words[first..])
            }
            Self::Mapped(mapped) => mapped,
        }
    }
}

#[inline]
fn first_aligned(words: &[u64]) -> usize {
    words.as_ptr().addr().wrapping_neg() % CACHE_LINE / 8
}
