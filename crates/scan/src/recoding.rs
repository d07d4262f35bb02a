//! Decodes pages apart from their file, and recodes them for a cache.

use std::io;
use std::sync::Arc;

use skirret_cache::{Recoded, Recoder};
use skirret_format::{Error, ErrorKind, Fetch, PageInfo, RecodeGoal};

/// A [`Fetch`] that serves only the bytes of one page, at their offset in the file.
pub(crate) struct OnePage<'a> {
    offset: u64,
    bytes: &'a [u8],
}

impl<'a> OnePage<'a> {
    pub(crate) fn new(page: &PageInfo, bytes: &'a [u8]) -> Self {
        Self { offset: page.offset().unwrap_or(0), bytes }
    }
}

impl Fetch for OnePage<'_> {
    fn size(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }

    fn view(&self, offset: u64, len: u64) -> Option<&[u8]> {
        self.bytes.get(offset.checked_sub(self.offset)? as usize..)?.get(..len as usize)
    }

    fn fill(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        out.copy_from_slice(
            self.view(offset, out.len() as u64).ok_or(io::ErrorKind::InvalidInput)?,
        );
        Ok(())
    }
}

/// Recodes the pages of one stream.
pub(crate) struct StreamRecoder {
    name: String,
    pages: Arc<[PageInfo]>,
}

impl StreamRecoder {
    pub(crate) fn new(stream: &str, pages: Arc<[PageInfo]>) -> Self {
        let len = pages
            .iter()
            .fold(0u64, |len, page| len.wrapping_add(page.range.end - page.range.start));
        // Streams of different types may share the bytes of a page, even the two of one string.
        Self { name: format!("{stream} {len}"), pages }
    }
}

impl Recoder for StreamRecoder {
    fn name(&self) -> &str {
        &self.name
    }

    fn seconds_per_byte(&self, page_idx: usize, stored: &[u8]) -> f64 {
        self.pages[page_idx].seconds_per_byte(stored)
    }

    fn recode(&self, is_small: bool, stored: &[(usize, &[u8])]) -> Option<Recoded> {
        // A basket that cannot be read without its counter stays as it is.
        let no_counter = |_: &_, _| Err(Error::new(ErrorKind::Unsupported, "a counter"));
        let load = |&(page_idx, bytes): &(usize, &[u8])| {
            let info = &self.pages[page_idx];
            match info.load(&OnePage::new(info, bytes), &no_counter) {
                Err(error) if error.kind != ErrorKind::Unsupported => None,
                page => Some((info, page.ok())),
            }
        };
        let loaded: Vec<_> = stored.iter().map(load).collect::<Option<_>>()?;
        let loaded: Vec<_> = loaded.iter().map(|(info, page)| (*info, page.as_ref())).collect();
        let (shared, pages) =
            if is_small { RecodeGoal::Small } else { RecodeGoal::Fast }.recode(&loaded);
        Some(Recoded { shared, pages })
    }
}
