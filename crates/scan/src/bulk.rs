//! Reads a page at a time into the caller's buffer, after "Speeding HEP Analysis with ROOT Bulk
//! I/O".

use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Buffer, DType, Layout, ListKind, PartId, Values, offsets};
use skirret_format::{PartKind, Serialized, Stored};

use crate::{Reader, Result, Scanner, Table};

/// Reads one column page by page.
pub struct BulkReader {
    scanner: Scanner,
    column_idx: usize,
    /// The stream whose pages are handed out.
    paged: Stored,
    /// How many positions of that stream one entry takes.
    stride: u64,
    /// The offsets of the outermost lists, if there are any.
    lists: Option<PartId>,
    /// The part and the type of the numbers. None unless the column is numbers, in at most one
    /// level of variable lists.
    numbers: Option<(PartId, DType)>,
}

/// The caller's buffers for one page.
pub struct Destination<'a> {
    pub out: &'a mut [u8],
    /// Receives the length of each entry's list, as integers of this type.
    pub counts: Option<(&'a mut [u8], DType)>,
    /// Whether to return the entries' bytes as a TTree stores them.
    pub serialized: bool,
}

impl BulkReader {
    /// Creates a reader of a column. Fails if the column has no pages of its own.
    pub fn new(table: Arc<Table>, column_idx: usize) -> Result<Self> {
        let layout = table.layout(column_idx)?;
        let mut inside = Vec::new();
        layout.walk(&mut |layout| inside.push(layout));
        let lists = if let Layout::List { offsets, .. } = layout { Some(*offsets) } else { None };
        let is_plain = |(depth, layout): (usize, &&Layout)| match layout {
            Layout::Numbers { .. } | Layout::List { kind: ListKind::Fixed(_), .. } => true,
            Layout::List { .. } => depth == 0,
            _ => false,
        };
        let numbers = match inside[inside.len() - 1] {
            Layout::Numbers { part, dtype } if inside.iter().enumerate().all(is_plain) => {
                Some((*part, *dtype))
            }
            _ => None,
        };
        let parts: Vec<PartId> = inside.iter().filter_map(|layout| layout.part()).collect();
        let is_group = table.columns()[column_idx].role == crate::Role::Group;
        let paged = paged_stream(&table, &parts).filter(|_| !is_group);
        let (paged, stride) =
            paged.ok_or_else(|| table.misuse(column_idx, "it has no pages of its own"))?;
        Ok(Self {
            scanner: Scanner::without_splitting(table),
            column_idx,
            paged,
            stride,
            lists,
            numbers,
        })
    }

    /// The type of the numbers that [`Self::read`] returns. None if it can only return serialised
    /// bytes.
    pub fn dtype(&self) -> Option<DType> {
        self.numbers.map(|(_, dtype)| dtype)
    }

    /// Fills the start of `destination` with the page that holds `entry`, and returns that page's
    /// entries.
    pub fn read(&mut self, entry: u64, destination: Destination) -> Result<Range<u64>> {
        let table = Arc::clone(self.scanner.table());
        let Destination { out, counts, serialized } = destination;
        let misuse = |problem: String| table.misuse(self.column_idx, problem);
        if entry >= table.num_entries() {
            return Err(misuse(format!(
                "entry {entry} is out of range: there are {}",
                table.num_entries()
            )));
        }
        let (section_idx, section) = table.section_of(entry);
        let first = section.start;
        let stream = table.stream(self.paged.stream)?;
        let page_idx = stream.page_at(
            &table.origin,
            section_idx,
            (entry - first).saturating_mul(self.stride),
        )?;
        // An entry belongs to the page in which it starts.
        let page_range = &stream.pages[page_idx].range;
        let end = first.saturating_add(page_range.end.div_ceil(self.stride)).min(section.end);
        let entries = first + page_range.start.div_ceil(self.stride)..end;
        let num_entries = self.scanner.start_batch(entries.clone());

        let fitted = |buffer: &[u8], needed: usize, name: &str| match buffer.len() {
            size if size < needed => {
                Err(misuse(format!("{name} has {size} bytes, and this page needs {needed} bytes")))
            }
            _ => Ok(..needed),
        };
        if let Some((counts, dtype)) = &counts {
            fitted(counts, num_entries.saturating_mul(dtype.width()), "counts")?;
        }
        if serialized {
            let Serialized { buffer, range } = stream.decode(
                &table.origin,
                page_idx,
                |page, fetch| page.serialized(fetch),
                |_, _| None,
                |_, _| {},
            )?;
            let filled = fitted(out, range.len(), "out")?;
            out[filled].copy_from_slice(&buffer[range]);
        } else {
            let problem = || misuse("only numbers and lists of numbers can be read in bulk".into());
            let (part, dtype) = self.numbers.ok_or_else(problem)?;
            let filled =
                fitted(out, self.scanner.len_of(part)?.saturating_mul(dtype.width()), "out")?;
            fill_unaligned(&mut self.scanner, part, dtype, &mut out[filled])?;
        }
        if let Some((counts, dtype)) = counts {
            let lengths = match self.lists {
                Some(lists) => offsets::to_lengths(self.scanner.offsets(lists)?.as_slice()),
                None => Buffer::filled(num_entries, 1),
            };
            counts[..num_entries * dtype.width()]
                .copy_from_slice(Values::from(lengths).cast(dtype).bytes());
        }
        Ok(entries)
    }
}

/// Picks the stream whose pages are handed out, and its stride: in a TTree the branch's own
/// baskets, and in an RNTuple the outermost stored part.
fn paged_stream(table: &Table, parts: &[PartId]) -> Option<(Stored, u64)> {
    let innermost = table.stored(*parts.last()?)?;
    if innermost.is_by_entry {
        return Some((innermost, 1));
    }
    let mut stride = 1u64;
    for &part in parts {
        match table.format.part(part).kind {
            PartKind::FixedLists { len } => {
                stride = stride.checked_mul(len.into()).filter(|&stride| stride > 0)?
            }
            _ => return Some((table.stored(part)?, stride)),
        }
    }
    None
}

fn fill_unaligned(scanner: &mut Scanner, part: PartId, dtype: DType, out: &mut [u8]) -> Result<()> {
    if out.as_ptr().addr().is_multiple_of(dtype.width()) {
        return scanner.fill(part, out);
    }
    let mut aligned = Buffer::scratch(out.len());
    scanner.fill(part, &mut aligned).map(|()| out.copy_from_slice(&aligned))
}
