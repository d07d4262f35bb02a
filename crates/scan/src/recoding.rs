//! Decodes pages apart from their file, and recodes them for a cache.

use std::io;

use skirret_cache::{Recoded, Recoder};
use skirret_format::{Aim, Error, ErrorKind, Fetch, PageInfo};

/// A file of which only the bytes of one page can be read.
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

/// For the stream called `stream`, if `recoding` names an aim.
pub(crate) fn recoder(recoding: &str, stream: &str, pages: &[PageInfo]) -> Option<Recoder> {
    let (aim, pages) =
        ([Aim::Fast, Aim::Small].into_iter().find(|aim| aim.name() == recoding)?, pages.to_vec());
    let len =
        pages.iter().fold(0u64, |len, page| len.wrapping_add(page.span.end - page.span.start));
    let recode = move |stored: &[(usize, &[u8])]| {
        // A basket that cannot be read without its counter stays as it is.
        let no_counter = |_: &_, _| Err(Error::new(ErrorKind::Unsupported, "a counter"));
        let load = |&(page_idx, bytes): &(usize, &[u8])| {
            let info = &pages[page_idx];
            match info.load(&OnePage::new(info, bytes), &no_counter) {
                Err(error) if error.kind != ErrorKind::Unsupported => None,
                page => Some((info, page.ok())),
            }
        };
        let (shared, pages) = aim.recode(&stored.iter().map(load).collect::<Option<Vec<_>>>()?);
        Some(Recoded { shared, pages })
    };
    // Streams of different types may share the bytes of a page, even the two of one string.
    Some(Recoder { name: format!("{recoding} {stream} {len}"), recode: Box::new(recode) })
}
