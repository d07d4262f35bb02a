//! Reads a column event by event, at the speed of the bulk path.

use std::marker::PhantomData;
use std::sync::Arc;

use skirret_column::{Buffer, Layout, Number};
use skirret_format::{PartKind, Serialized, Stored};

use crate::stream::Stream;
use crate::{Result, Table};

/// The values of a column that holds one `T` in each entry.
///
/// A TTree's numbers stay as they are stored until `next` takes them, and that inlines into the
/// caller's loop: a comparison, a load and a byte swap. `Events::visit` is faster still, and
/// the `sum_floats` example shows its use.
pub struct Events<'a, T> {
    page: Serialized,
    is_big_endian: bool,
    pages: Box<Pages<'a>>,
    values: PhantomData<T>,
}

/// The state that is needed only between pages, boxed to keep it out of the hot loop.
struct Pages<'a> {
    table: &'a Table,
    stream: Arc<Stream>,
    stored: Stored,
    next_entry: u64,
}

impl Table {
    /// Iterates over a column's values. Fails unless it stores one `T` in each entry.
    pub fn events<T: Number>(&self, name: &str) -> Result<Events<'_, T>> {
        let column_idx = self.column_idx(name)?;
        let stored = match self.layout(column_idx)? {
            &Layout::Numbers { part, dtype } if dtype == T::DTYPE => {
                match self.format.part(part).kind {
                    PartKind::Numbers(stored) => Some(stored),
                    _ => None,
                }
            }
            _ => None,
        };
        let problem = || {
            self.misuse(
                column_idx,
                format_args!("it does not store one {} in each entry", T::DTYPE.cpp_name()),
            )
        };
        let stored = stored.ok_or_else(problem)?;
        let pages = Box::new(Pages {
            table: self,
            stream: self.stream(stored.stream)?,
            stored,
            next_entry: 0,
        });
        let page = Serialized { buffer: Buffer::scratch(0), range: 0..0 };
        Ok(Events { page, is_big_endian: false, pages, values: PhantomData })
    }
}

impl Pages<'_> {
    /// Loads the next numbers, and says whether they are big-endian. None at the end, and after an
    /// error.
    #[cold]
    fn next(&mut self) -> Option<Result<(Serialized, bool)>> {
        let end = self.table.num_entries();
        (self.next_entry < end).then(|| self.load().inspect_err(|_| self.next_entry = end))
    }

    fn load(&mut self) -> Result<(Serialized, bool)> {
        const MAX_ENTRIES_PER_LOAD: u64 = 1 << 24;
        let Self { table, stream, stored: Stored { dtype, array_idx, .. }, .. } = self;
        let (section_idx, section) = table.section_of(self.next_entry);
        let position = self.next_entry - section.start;
        let page_idx = stream.page_at(&table.origin, section_idx, position)?;
        let page_range = &stream.pages[page_idx].range;
        let len = (page_range.end - position)
            .min(section.end - self.next_entry)
            .min(MAX_ENTRIES_PER_LOAD) as usize;
        let first = (position - page_range.start) as usize;
        let width = dtype.width();
        self.next_entry += len as u64;

        match stream.load(table, page_idx)?.into_big_endian(*dtype) {
            Ok(Serialized { buffer, range }) => {
                let start = range.start + first * width;
                Ok((Serialized { buffer, range: start..start + len * width }, true))
            }
            Err(page) => {
                let mut buffer = Buffer::scratch(len * width);
                let unpacked = page.unpack(*array_idx, first..first + len, *dtype, &mut buffer);
                unpacked.map_err(|cause| stream.blame(&table.origin, page_idx, cause))?;
                Ok((Serialized { range: 0..buffer.len(), buffer }, false))
            }
        }
    }
}

impl<T: Number> Events<'_, T> {
    /// Calls `on_event` with each remaining value. Unlike a `for` loop, this loads pages outside
    /// the loop over events, so the caller's floats can stay in registers.
    #[inline]
    pub fn visit(mut self, mut on_event: impl FnMut(T)) -> Result<()> {
        loop {
            for stored in self.page.buffer[self.page.range.clone()].chunks_exact(size_of::<T>()) {
                on_event(decode(stored, self.is_big_endian));
            }
            let Some(loaded) = self.pages.next() else { return Ok(()) };
            (self.page, self.is_big_endian) = loaded?;
        }
    }
}

impl<T: Number> Iterator for Events<'_, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        if self.page.range.is_empty() {
            match self.pages.next()? {
                Ok(loaded) => (self.page, self.is_big_endian) = loaded,
                Err(error) => return Some(Err(error)),
            }
        }
        let start = self.page.range.start;
        self.page.range.start += size_of::<T>();
        Some(Ok(decode(&self.page.buffer[start..self.page.range.start], self.is_big_endian)))
    }
}

#[inline]
fn decode<T: Number>(stored: &[u8], is_big_endian: bool) -> T {
    let mut value: T = bytemuck::pod_read_unaligned(stored);
    if is_big_endian {
        bytemuck::bytes_of_mut(&mut value).reverse();
    }
    value
}
