//! Where the baskets of a branch are.

use std::sync::Arc;

use skirret_column::DType;

use super::basket::{Basket, EmbeddedBasket, Place};
use super::decoder::{Decoder, Item};
use super::entries::EntryFormat;
use crate::error::ensure;
use crate::key::Record;
use crate::page::PageSource;
use crate::streamer::{Numbers, Object, Objects};
use crate::table::Streams;
use crate::{Error, Fetch, PageInfo, Result, Serialized, StreamId};

pub(super) struct Branches {
    /// The tree's record, which the branches' arrays and embedded baskets point into.
    pub record: Arc<Record>,
    pub branches: Vec<Branch>,
}

pub(super) struct Branch {
    name: String,
    format: Arc<EntryFormat>,
    num_written: usize,
    unpacked_bytes: u64,
    first_entries: Numbers,
    offsets: Numbers,
    stored_lens: Numbers,
    /// Baskets inside the tree's record, each with its place among all the baskets.
    embedded: Vec<(usize, EmbeddedBasket)>,
}

impl Branch {
    pub(super) fn new(objects: &Objects, branch: &Object, format: EntryFormat) -> Result<Self> {
        let mut embedded = Vec::new();
        for (basket_idx, basket) in objects.items(branch, "fBaskets")?.iter().enumerate() {
            if let Some(id) = basket.as_object() {
                embedded.extend(EmbeddedBasket::new(&objects[id])?.map(|kept| (basket_idx, kept)));
            }
        }
        Ok(Self {
            name: branch.text("fName")?.into_owned(),
            format: Arc::new(format),
            num_written: branch.unsigned("fWriteBasket")? as usize,
            unpacked_bytes: branch.unsigned("fTotBytes").unwrap_or(0),
            first_entries: branch.numbers("fBasketEntry")?,
            offsets: branch.numbers("fBasketSeek")?,
            stored_lens: branch.numbers("fBasketBytes")?,
            embedded,
        })
    }

    /// The baskets of a branch, for those who do not decode them.
    pub(super) fn undecoded(
        objects: &Objects,
        branch: &Object,
        record: &Arc<Record>,
    ) -> Result<Vec<PageInfo>> {
        let as_bytes = EntryFormat::Fixed { number: DType::U8.into(), len: 1 };
        Self::new(objects, branch, as_bytes)?.pages(record)
    }

    /// The entries in a branch's first basket, before it is known how to decode them.
    pub(super) fn first_basket(
        objects: &Objects,
        branch: &Object,
        record: &Arc<Record>,
        fetch: &dyn Fetch,
    ) -> Option<Vec<u8>> {
        let pages = Self::undecoded(objects, branch, record).ok()?;
        let Serialized { buffer, range } = pages.first()?.serialized(fetch).ok()?;
        Some(buffer[range].to_vec())
    }

    fn pages(&self, record: &Arc<Record>) -> Result<Vec<PageInfo>> {
        let bytes = record.bytes();
        ensure!(self.num_written <= self.offsets.len(), "it lists fewer baskets than it has");
        let mut pages = Vec::with_capacity(self.num_written + 1);
        for basket_idx in 0..=self.num_written {
            let is_written = basket_idx < self.num_written;
            let offset = if is_written { self.offsets.unsigned(bytes, basket_idx)? } else { 0 };
            let embedded = self.embedded.binary_search_by_key(&basket_idx, |(idx, _)| *idx);
            let start = || self.first_entries.unsigned(bytes, basket_idx);
            let (place, span) = if offset != 0 {
                let stored_len = self.stored_lens.unsigned(bytes, basket_idx)? as u32;
                let end = self.first_entries.unsigned(bytes, basket_idx + 1)?;
                (Place::Stored { offset, stored_len }, start()?..end)
            } else if let Ok(idx) = embedded {
                let basket = self.embedded[idx].1.clone();
                let end = start()? + u64::from(basket.num_entries);
                (Place::Embedded(Arc::clone(record), basket), start()?..end)
            } else if is_written {
                return Err(Error::corrupt(format_args!("basket {basket_idx} was never written")));
            } else {
                break;
            };
            let follows = pages.last().is_none_or(|last: &PageInfo| last.span.end == span.start);
            ensure!(follows && span.start <= span.end, "its baskets are out of order");
            let basket = Basket { place, format: Arc::clone(&self.format) };
            pages.push(PageInfo { section_idx: 0, span, source: PageSource::Basket(basket) });
        }
        Ok(pages)
    }
}

impl Branches {
    /// Where the baskets start in the branch that has the fewest. All branches end a basket with
    /// each cluster, also in trees that do not list their clusters.
    pub(super) fn cluster_starts(&self) -> Vec<u64> {
        let written = self.branches.iter().filter(|branch| branch.num_written > 0);
        let pages =
            written.min_by_key(|branch| branch.num_written).map(|it| it.pages(&self.record));
        pages.into_iter().flatten().flatten().map(|page| page.span.start).collect()
    }
}

impl Streams for Branches {
    fn unpacked_bytes(&self, stream: StreamId) -> Option<u64> {
        Some(self.branches[stream.0].unpacked_bytes).filter(|&bytes| bytes > 0)
    }

    fn is_verbatim(&self, stream: StreamId) -> bool {
        matches!(
            &*self.branches[stream.0].format,
            EntryFormat::Streamed(Decoder { entry: Item::Verbatim { .. }, .. })
        )
    }

    fn pages(&self, stream: StreamId) -> Result<Vec<PageInfo>> {
        self.branches[stream.0].pages(&self.record)
    }

    fn name(&self, stream: StreamId) -> String {
        format!("branch \"{}\"", self.branches[stream.0].name)
    }
}
