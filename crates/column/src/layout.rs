use crate::DType;

/// The most items that the lists of one entry may hold together: a gibibyte of doubles, which is
/// also where ROOT's own buffers end.
pub const MAX_ENTRY_ITEMS: usize = 1 << 27;

/// The most items that one array of a batch may hold. A batch that needs more is split.
pub fn max_items(num_entries: usize) -> usize {
    if num_entries > 1 { 1 << 22 } else { MAX_ENTRY_ITEMS }
}

/// Names one flat array of a table: the numbers of a column, or the offsets of its lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartId(pub usize);

/// How a column is put together from flat arrays.
///
/// Offsets are `u32`, start at zero and are one longer than the number of lists, as in Arrow.
/// Lists that share a counter share their offsets part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Numbers { part: PartId, dtype: DType },
    List { offsets: PartId, items: Box<Layout> },
}
