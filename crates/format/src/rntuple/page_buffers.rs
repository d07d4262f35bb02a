//! Spreads arrays over the open pages of their columns.

use std::mem;
use std::ops::Range;

use skirret_column::{Array, Values};

use super::node::Node;
use crate::bytes::Put;

/// A full page, with its elements still as they are in memory.
pub(super) struct PlainPage {
    pub column_id: usize,
    pub bytes: Vec<u8>,
}

/// The page of one column that is being filled.
#[derive(Clone)]
struct OpenPage {
    bytes: Vec<u8>,
    capacity: usize,
    /// How many items the column's lists, or each of its variants, have in this cluster.
    num_items: Vec<u64>,
}

/// The open page of each column, and the full pages that wait to be compressed.
pub(super) struct PageBuffers {
    open: Vec<OpenPage>,
    open_bytes: usize,
    full: Vec<PlainPage>,
    full_bytes: usize,
    /// The buffers of written pages, for reuse. Fresh memory would cost a page fault for every four
    /// kilobytes.
    spare: Vec<Vec<u8>>,
}

impl PageBuffers {
    /// Makes an empty page for each column, given the widths of their elements.
    pub(super) fn new(widths: impl Iterator<Item = usize>, page_bytes: usize) -> Self {
        let open = |width: usize| {
            let capacity = (page_bytes / width).max(1) * width;
            OpenPage { bytes: Vec::new(), capacity, num_items: vec![0] }
        };
        Self {
            open: widths.map(open).collect(),
            open_bytes: 0,
            full: Vec::new(),
            full_bytes: 0,
            spare: Vec::new(),
        }
    }

    pub(super) fn open_bytes(&self) -> usize {
        self.open_bytes
    }

    pub(super) fn full_bytes(&self) -> usize {
        self.full_bytes
    }

    /// Appends a `range` of `array`, which must have the type that `node` was made for.
    pub(super) fn append(&mut self, node: &Node, array: &Array, range: Range<usize>) {
        match (node, array) {
            (Node::Numbers(id), Array::Numbers(values)) => self.numbers(*id, values, range),
            (Node::Text { ends, bytes: id }, Array::Text { offsets, bytes }) => {
                self.ends(*ends, offsets, range.clone());
                self.numbers(*id, bytes, items_of(offsets, range));
            }
            (Node::List { ends, .. }, Array::List { offsets, .. }) => {
                self.ends(*ends, offsets, range.clone());
                self.append_items(node, array, range);
            }
            (Node::List { ends, items: node }, Array::Optional { index, items }) => {
                let index = &index.as_slice::<i64>()[range];
                let count = &mut self.open[*ends].num_items[0];
                let end_of = |&position: &i64| {
                    *count += u64::from(position >= 0);
                    *count
                };
                let numbers: Vec<u64> = index.iter().map(end_of).collect();
                self.bytes(*ends, bytemuck::cast_slice(&numbers));
                self.append(node, items, present(index));
            }
            (Node::Regular(node), Array::Regular { size, items, .. }) => {
                self.append(node, items, range.start * size..range.end * size);
            }
            (Node::Record(nodes), Array::Record { fields, .. }) => {
                for (node, (_, field)) in nodes.iter().zip(fields) {
                    self.append(node, field, range.clone());
                }
            }
            (Node::Union { switch, variants: nodes }, Array::Union { tags, variants }) => {
                self.union(*switch, nodes, tags, variants, range);
            }
            (Node::Lengths, _) => {}
            _ => unreachable!("the array was conformed to the field"),
        }
    }

    /// Appends the items of lists, and not their ends.
    pub(super) fn append_items(&mut self, node: &Node, array: &Array, range: Range<usize>) {
        if let (Node::List { items: node, .. }, Array::List { offsets, items }) = (node, array) {
            self.append(node, items, items_of(offsets, range));
        }
    }

    fn union(
        &mut self,
        id: usize,
        nodes: &[Node],
        tags: &Values,
        variants: &[Array],
        range: Range<usize>,
    ) {
        let parts = variants.iter().map(|variant| match variant {
            Array::Optional { index, items } => (&index.as_slice::<i64>()[range.clone()], &**items),
            _ => unreachable!("variants are optional"),
        });
        let parts = parts.collect::<Vec<_>>();
        let counts = &mut self.open[id].num_items;
        let mut switches = Vec::new();
        counts.resize(nodes.len(), 0);
        for (entry, &tag) in tags.as_slice::<u8>()[range].iter().enumerate() {
            let tag = usize::from(tag);
            let is_held = parts[tag].0[entry] >= 0;
            switches.little(if is_held { counts[tag] } else { 0 });
            switches.little(if is_held { tag as u32 + 1 } else { 0 });
            counts[tag] += u64::from(is_held);
        }
        self.bytes(id, &switches);
        for (node, (index, items)) in nodes.iter().zip(parts) {
            self.append(node, items, present(index));
        }
    }

    fn numbers(&mut self, id: usize, values: &Values, range: Range<usize>) {
        let width = values.dtype().width();
        self.bytes(id, &values.bytes()[range.start * width..range.end * width]);
    }

    fn ends(&mut self, id: usize, offsets: &Values, range: Range<usize>) {
        let offsets = &offsets.as_slice::<i64>()[range.start..=range.end];
        let count = &mut self.open[id].num_items[0];
        let shift = *count as i64 - offsets[0];
        let ends: Vec<i64> = offsets[1..].iter().map(|end| end + shift).collect();
        *count = (offsets[range.len()] + shift) as u64;
        self.bytes(id, bytemuck::cast_slice(&ends));
    }

    fn bytes(&mut self, id: usize, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let OpenPage { bytes: page, capacity, .. } = &mut self.open[id];
            let fitting;
            (fitting, bytes) = bytes.split_at(bytes.len().min(*capacity - page.len()));
            if page.capacity() < page.len() + fitting.len() {
                // Doubling would leave much of a wide table's memory unused.
                page.reserve_exact((fitting.len() + page.len() / 4).min(*capacity - page.len()));
            }
            page.extend_from_slice(fitting);
            self.open_bytes += fitting.len();
            if page.len() == *capacity {
                self.close(id);
                self.open[id].bytes = self.spare.pop().unwrap_or_default();
            }
        }
    }

    fn close(&mut self, column_id: usize) {
        let bytes = mem::take(&mut self.open[column_id].bytes);
        self.open_bytes -= bytes.len();
        self.full_bytes += bytes.len();
        self.full.extend((!bytes.is_empty()).then_some(PlainPage { column_id, bytes }));
    }

    /// Closes the longest pages, until the others hold at most `max_bytes`.
    pub(super) fn close_longest(&mut self, max_bytes: usize) {
        let mut ids: Vec<_> = (0..self.open.len()).collect();
        ids.sort_by_key(|&id| self.open[id].bytes.len());
        while let Some(id) = ids.pop_if(|_| self.open_bytes > max_bytes) {
            self.close(id);
        }
    }

    pub(super) fn end_cluster(&mut self) {
        for id in 0..self.open.len() {
            self.close(id);
            self.open[id].num_items.fill(0);
        }
    }

    /// Starts an empty column with a copy of another's open page.
    pub(super) fn copy_column(&mut self, from_id: usize, to_id: usize) {
        self.open[to_id] = self.open[from_id].clone();
        self.open_bytes += self.open[to_id].bytes.len();
    }

    /// Keeps the buffers of written pages for reuse.
    pub(super) fn recycle(&mut self, pages: Vec<PlainPage>) {
        self.spare = pages.into_iter().map(|page| page.bytes).collect();
        self.spare.iter_mut().for_each(Vec::clear);
    }

    pub(super) fn take_full(&mut self) -> Vec<PlainPage> {
        self.full_bytes = 0;
        mem::take(&mut self.full)
    }
}

fn items_of(offsets: &Values, range: Range<usize>) -> Range<usize> {
    let offsets = offsets.as_slice::<i64>();
    offsets[range.start] as usize..offsets[range.end] as usize
}

/// Returns the range of items that an index of optional values refers to.
fn present(index: &[i64]) -> Range<usize> {
    let mut positions = index.iter().filter_map(|&position| usize::try_from(position).ok());
    let Some(first) = positions.next() else { return 0..0 };
    first..positions.next_back().unwrap_or(first) + 1
}
