//! Reads the parts of a table, one batch of entries at a time.

use std::collections::{HashMap, VecDeque, hash_map};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use skirret_column::{
    Array, Buffer, Layout, MAX_ENTRY_ITEMS, PartId, Selection, Values, max_items, offsets,
    vectorized,
};
use skirret_format::{Counter, Error as FormatError, Part, PartKind, Stored, StreamId};

use crate::gather::Gathered;
use crate::stream::{Cursor, Request};
use crate::{Error, Fingerprint, Pages, Reader, Result, Source, Table, Validity};

/// New offsets are compared with this many others of their batch, to find parallel lists.
const MAX_COMPARED: usize = 16;

/// The [`Reader`] of a table: one thread's cursors, and the lists of its current batch.
pub(crate) struct Scanner {
    table: Arc<Table>,
    cursors: HashMap<StreamId, Cursor>,
    section_idx: usize,
    /// The batch, counted from the start of its section.
    entries: Range<u64>,
    lists: HashMap<PartId, Lists>,
    /// The last few distinct offsets in `lists`.
    distinct_offsets: VecDeque<Values>,
    /// Whether the caller can try again with a smaller batch.
    may_split: bool,
    keeps_pages: bool,
    /// The column that `arrays` starts at, as a fraction of 256. A bit-reversed counter keeps it
    /// far from those of the scanners created just before.
    rotation: u8,
}

/// The lists of one part in the current batch.
#[derive(Clone)]
struct Lists {
    offsets: Values,
    /// Where the first item lies among those of the section, if the format counts them so.
    first_item: u64,
}

/// The entries or list items of a batch that a part has one number or list for.
struct Items {
    range: Range<u64>,
    /// The offsets that lead from the entries to the items, outermost first.
    offsets: Vec<Values>,
}

impl Items {
    fn len(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }
}

impl Source for Table {
    fn name(&self) -> &str {
        self.file_name()
    }

    fn has(&self, column: &str) -> bool {
        self.column(column).is_some() || self.object(column).is_some()
    }

    fn layout_of(&self, column: &str) -> Result<Layout> {
        self.computable_layout(column)
    }

    fn validity_of(&self, column: &str) -> Result<Option<Validity>> {
        let branch = column.split('.').next().unwrap_or(column);
        let Some((masks, bit)) = self.links().validity.get(branch) else { return Ok(None) };
        match self.layout_of(masks)? {
            masks @ Layout::Numbers { .. } => Ok(Some(Validity { masks, bit: *bit })),
            _ => Err(self.misuse(self.column_idx(masks)?, "it should hold a mask for each entry")),
        }
    }

    fn fingerprint_of(&self, column: &str) -> Option<Fingerprint> {
        Some(Fingerprint::of((self.fingerprint()?, column)))
    }

    fn fingerprint_of_part(&self, part: PartId) -> Option<Fingerprint> {
        Some(Fingerprint::of((self.fingerprint()?, part)))
    }

    fn reader(self: Arc<Self>, keeps_pages: bool) -> Box<dyn Reader> {
        Box::new(Scanner { keeps_pages, ..Scanner::new(self) })
    }
}

/// A batch ends early where a section of the table does.
impl Reader for Scanner {
    fn start_batch(&mut self, entries: Range<u64>) -> usize {
        let (section_idx, section) = self.table.section_of(entries.start);
        self.section_idx = section_idx;
        self.entries = entries.start - section.start..entries.end.min(section.end) - section.start;
        self.lists.clear();
        self.distinct_offsets.clear();
        self.num_entries()
    }

    fn numbers(&mut self, part: PartId, selection: &Selection) -> Result<Values> {
        let part = *self.table.format.part(part);
        match part.kind {
            PartKind::Numbers(Stored { dtype, .. }) | PartKind::Lengths { dtype, .. }
                if selection.is_empty() =>
            {
                Ok(Values::new(dtype, Buffer::<u8>::scratch(0)))
            }
            PartKind::Numbers(stored) => {
                let items = self.items(part.parent)?;
                self.read(stored, &items, selection.clone())
            }
            PartKind::Lengths { lists, dtype } => {
                let lengths = offsets::to_lengths(self.offsets(lists)?.as_slice());
                Ok(selection.gather(&lengths.into()).cast(dtype))
            }
            _ => unreachable!("a layout takes numbers from a part that holds lists"),
        }
    }

    fn offsets(&mut self, part: PartId) -> Result<Values> {
        Ok(self.lists(part)?.offsets)
    }

    fn arrays(&mut self, columns: &[String], selection: &Selection) -> Result<Vec<Array>> {
        let table = Arc::clone(&self.table);
        let mut gathered = Gathered::default();
        // Threads whose tasks lie in the same pages start at different columns. So they share out
        // the decompression, where one would wait for the other at every page.
        let first = (self.rotation as usize * columns.len()) >> u8::BITS;
        let read = |name: &String| gathered.array(self, table.copied_layout(name)?, selection);
        let mut arrays: Vec<_> =
            columns[first..].iter().chain(&columns[..first]).map(read).collect::<Result<_>>()?;
        arrays.rotate_right(first);
        Ok(arrays)
    }

    fn take_pages(&mut self) -> Pages {
        self.cursors.values_mut().flat_map(Cursor::take_pages).map(|page| page as _).collect()
    }
}

impl Scanner {
    pub(crate) fn new(table: Arc<Table>) -> Self {
        static NUM_CREATED: AtomicU8 = AtomicU8::new(0);
        Self {
            table,
            cursors: HashMap::new(),
            section_idx: 0,
            entries: 0..0,
            lists: HashMap::new(),
            distinct_offsets: VecDeque::new(),
            may_split: true,
            keeps_pages: false,
            rotation: NUM_CREATED.fetch_add(1, Relaxed).reverse_bits(),
        }
    }

    /// Creates a scanner for batches of a fixed size, which never returns [`Error::BatchTooLarge`].
    pub(crate) fn without_splitting(table: Arc<Table>) -> Self {
        Self { may_split: false, ..Self::new(table) }
    }

    fn max_items(&self) -> usize {
        if self.may_split { max_items(self.num_entries()) } else { MAX_ENTRY_ITEMS }
    }

    pub(crate) fn table(&self) -> &Arc<Table> {
        &self.table
    }

    fn num_entries(&self) -> usize {
        (self.entries.end - self.entries.start) as usize
    }

    /// How many numbers or lists `part` has in the batch.
    pub(crate) fn len_of(&mut self, part: PartId) -> Result<usize> {
        Ok(self.items(self.table.format.part(part).parent)?.len())
    }

    /// Fills `out`, which must be aligned, with all the batch's numbers of `part`.
    pub(crate) fn fill(&mut self, part: PartId, out: &mut [u8]) -> Result<()> {
        let Part { parent, kind } = *self.table.format.part(part);
        let items = self.items(parent)?;
        let all = Selection::All(items.len());
        let PartKind::Numbers(stored) = kind else {
            return self.numbers(part, &all).map(|numbers| out.copy_from_slice(numbers.bytes()));
        };
        let request = self.request(stored, &items, all);
        let (cursor, table) = self.cursor(stored.stream)?;
        cursor.fill(table, &request, out)
    }

    fn lists(&mut self, id: PartId) -> Result<Lists> {
        if let Some(lists) = self.lists.get(&id) {
            return Ok(lists.clone());
        }
        let part = *self.table.format.part(id);
        let owners = self.items(part.parent)?;
        let mut lists = match part.kind {
            PartKind::IndexedLists(ends) => self.indexed_lists(ends, &owners)?,
            PartKind::CountedLists(Counter { counts, items_per_count }) => {
                let counts = self.read(counts, &owners, Selection::All(owners.len()))?;
                Lists { offsets: self.offsets_of(&counts, items_per_count)?, first_item: 0 }
            }
            PartKind::VariantLists { switch, tag } => self.variant_lists(switch, tag, &owners)?,
            PartKind::FixedLists { len } => Lists {
                offsets: self.offsets_of(&Buffer::filled(owners.len(), len).into(), 1)?,
                first_item: owners.range.start.saturating_mul(len.into()),
            },
            _ => unreachable!("a layout takes offsets from a part that holds numbers"),
        };
        // Parallel lists share one array of offsets, by which a program can tell that they are
        // parallel.
        match self.distinct_offsets.iter().find(|offsets| **offsets == lists.offsets) {
            Some(equal) => lists.offsets = equal.clone(),
            None => self.distinct_offsets.push_front(lists.offsets.clone()),
        }
        self.distinct_offsets.truncate(MAX_COMPARED);
        self.lists.insert(id, lists.clone());
        Ok(lists)
    }

    fn items(&mut self, parent: Option<PartId>) -> Result<Items> {
        let Some(parent) = parent else {
            return Ok(Items { range: self.entries.clone(), offsets: Vec::new() });
        };
        let mut chain = self.items(self.table.format.part(parent).parent)?.offsets;
        let Lists { offsets, first_item } = self.lists(parent)?;
        let Some(end) = first_item.checked_add(offsets::num_items(offsets.as_slice()) as u64)
        else {
            return Err(self.too_many_items());
        };
        chain.push(offsets);
        Ok(Items { range: first_item..end, offsets: chain })
    }

    fn request<'a>(&self, stored: Stored, items: &'a Items, selection: Selection) -> Request<'a> {
        let (range, offsets) = match stored.is_by_entry {
            true => (self.entries.clone(), &items.offsets[..]),
            false => (items.range.clone(), &[][..]),
        };
        Request {
            stored,
            section_idx: self.section_idx,
            range,
            offsets,
            len: items.len(),
            selection,
        }
    }

    fn cursor(&mut self, stream: StreamId) -> Result<(&mut Cursor, &Table)> {
        let cursor = match self.cursors.entry(stream) {
            hash_map::Entry::Occupied(slot) => slot.into_mut(),
            hash_map::Entry::Vacant(slot) => {
                slot.insert(Cursor::new(self.table.stream(stream)?, self.keeps_pages))
            }
        };
        Ok((cursor, &self.table))
    }

    fn read(&mut self, stored: Stored, items: &Items, selection: Selection) -> Result<Values> {
        let request = self.request(stored, items, selection);
        let (cursor, table) = self.cursor(stored.stream)?;
        cursor.read(table, &request)
    }

    /// Reads the values of one type in a variant as lists of length 0 or 1. They are stored
    /// consecutively, as list items are.
    fn variant_lists(&mut self, switch: Stored, tag: u8, owners: &Items) -> Result<Lists> {
        const TAG_SHIFT: u32 = 56;
        let switches = self.read(switch, owners, Selection::All(owners.len()))?;
        let switches = switches.as_slice::<u64>();
        let holds = |switch: &u64| switch >> TAG_SHIFT == u64::from(tag);
        let mut positions = switches
            .iter()
            .copied()
            .filter(holds)
            .map(|switch| switch % (1 << TAG_SHIFT))
            .peekable();
        let first_item = positions.peek().copied().unwrap_or(0);
        if !positions.zip(first_item..).all(|(position, expected)| position == expected) {
            return Err(self.corrupt("the values of a variant are out of order"));
        }
        let lengths = Buffer::collect(switches.iter().map(|switch| u32::from(holds(switch))));
        Ok(Lists { offsets: self.offsets_of(&lengths.into(), 1)?, first_item })
    }

    fn indexed_lists(&mut self, ends: Stored, owners: &Items) -> Result<Lists> {
        // The first list starts where the one before it ends.
        let range = owners.range.start.saturating_sub(1)..owners.range.end;
        let with_previous = Items { range, offsets: Vec::new() };
        let bounds = self.read(ends, &with_previous, Selection::All(with_previous.len()))?;
        let (previous, ends) = bounds.as_slice::<u64>().split_at(bounds.len() - owners.len());
        let first_item = previous.first().copied().unwrap_or(0);
        if !offsets::ascend(bounds.as_slice::<u64>()) {
            return Err(self.corrupt("its lists are out of order"));
        }
        if ends.last().is_some_and(|last| last - first_item > self.max_items() as u64) {
            return Err(self.too_many_items());
        }
        let mut offsets = Buffer::<u32>::scratch(ends.len() + 1);
        offsets[0] = 0;
        vectorized! {
            for (offset, end) in offsets[1..].iter_mut().zip(ends) {
                *offset = (end - first_item) as u32;
            }
        }
        Ok(Lists { offsets: offsets.into(), first_item })
    }

    fn offsets_of(&self, counts: &Values, items_per_count: u32) -> Result<Values> {
        let offsets = offsets::from_counts(counts, items_per_count, self.max_items());
        offsets.map(Values::from).ok_or_else(|| self.too_many_items())
    }

    fn too_many_items(&self) -> Error {
        match self.max_items() {
            MAX_ENTRY_ITEMS => {
                self.corrupt(&format!("a list's length is negative or above {MAX_ENTRY_ITEMS}"))
            }
            _ => Error::BatchTooLarge,
        }
    }

    fn corrupt(&self, detail: &str) -> Error {
        let entry = self.table.format.section_starts[self.section_idx] + self.entries.start;
        self.table
            .origin
            .blame(FormatError::corrupt(format_args!("from entry {entry} on: {detail}")))
    }
}
