//! Lists the baskets of each branch, from the arrays in the tree's record.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::DType;

use super::basket::{Basket, Place};
use super::basket_contents::EmbeddedBasket;
use super::entries::EntryFormat;
use super::item::{Decoder, Item};
use crate::columnar::{Serialized, StreamId, no_counter};
use crate::error::ensure;
use crate::record::Record;
use crate::streamer::{Numbers, Object, Objects};
use crate::{Error, Fetch, Result};

/// The streams of a tree: the baskets of each branch that some column reads.
pub(crate) struct TreeStreams {
    /// The tree's record, which the branches' arrays and embedded baskets point into.
    pub(super) record: Arc<Record>,
    /// Indexed by [`StreamId`].
    pub(super) branches: Vec<BasketList>,
}

/// The baskets of one branch. Its arrays are parsed only when the baskets are asked for.
pub(super) struct BasketList {
    name: String,
    format: Arc<EntryFormat>,
    num_written: usize,
    unpacked_bytes: u64,
    first_entries: Numbers,
    offsets: Numbers,
    stored_lens: Numbers,
    /// Baskets inside the tree's record, each with its index among all the baskets.
    embedded: Vec<(usize, EmbeddedBasket)>,
}

impl BasketList {
    pub(super) fn new(objects: &Objects, branch: &Object, format: EntryFormat) -> Result<Self> {
        let mut embedded = Vec::new();
        for (basket_idx, basket) in objects.items(branch, "fBaskets")?.iter().enumerate() {
            if let Some(id) = basket.as_object() {
                embedded
                    .extend(EmbeddedBasket::new(&objects[id])?.map(|basket| (basket_idx, basket)));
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

    /// Lists the baskets of a branch, for callers that do not decode them.
    pub(super) fn undecoded(
        objects: &Objects,
        branch: &Object,
        record: &Arc<Record>,
    ) -> Result<Vec<(Range<u64>, Basket)>> {
        let as_bytes = EntryFormat::Fixed { number: DType::U8.into(), len: 1 };
        Self::new(objects, branch, as_bytes)?.baskets(record)
    }

    /// Reads the serialised entries of a branch's first basket. None if it has none, or that fails.
    pub(super) fn first_basket(
        objects: &Objects,
        branch: &Object,
        record: &Arc<Record>,
        fetch: &dyn Fetch,
    ) -> Option<Vec<u8>> {
        let baskets = Self::undecoded(objects, branch, record).ok()?;
        let (entries, basket) = baskets.first()?;
        let Serialized { buffer, range } =
            basket.read(fetch, entries, &no_counter).ok()?.into_serialized();
        Some(buffer[range].to_vec())
    }

    /// Lists the baskets in order, each with its range of entries.
    fn baskets(&self, record: &Arc<Record>) -> Result<Vec<(Range<u64>, Basket)>> {
        let bytes = record.bytes();
        ensure!(self.num_written <= self.offsets.len(), "it lists fewer baskets than it has");
        let mut baskets: Vec<(Range<u64>, Basket)> = Vec::with_capacity(self.num_written + 1);
        for basket_idx in 0..=self.num_written {
            let is_written = basket_idx < self.num_written;
            let offset = if is_written { self.offsets.unsigned(bytes, basket_idx)? } else { 0 };
            let embedded = self.embedded.binary_search_by_key(&basket_idx, |(idx, _)| *idx);
            let start = || self.first_entries.unsigned(bytes, basket_idx);
            let (place, entries) = if offset != 0 {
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
            let follows = baskets.last().is_none_or(|(last, _)| last.end == entries.start);
            ensure!(follows && entries.start <= entries.end, "its baskets are out of order");
            baskets.push((entries, Basket { place, format: Arc::clone(&self.format) }));
        }
        Ok(baskets)
    }
}

impl TreeStreams {
    /// Returns where the baskets start in the branch that has the fewest. All branches end a basket
    /// with each cluster, also in trees that do not list their clusters.
    pub(crate) fn cluster_starts(&self) -> Vec<u64> {
        let written = self.branches.iter().filter(|branch| branch.num_written > 0);
        let sparsest = written.min_by_key(|branch| branch.num_written);
        let baskets = sparsest.and_then(|branch| branch.baskets(&self.record).ok());
        baskets.into_iter().flatten().map(|(entries, _)| entries.start).collect()
    }

    /// Returns the branch's `fTotBytes`. None if that is zero or missing.
    pub(crate) fn total_bytes(&self, stream: StreamId) -> Option<u64> {
        Some(self.branches[stream.0].unpacked_bytes).filter(|&bytes| bytes > 0)
    }

    pub(crate) fn has_verbatim_entries(&self, stream: StreamId) -> bool {
        matches!(
            &*self.branches[stream.0].format,
            EntryFormat::Streamed(Decoder { entry: Item::Verbatim { .. }, .. })
        )
    }

    /// Lists the baskets of a stream in order, each with its range of entries.
    pub(crate) fn baskets(&self, stream: StreamId) -> Result<Vec<(Range<u64>, Basket)>> {
        self.branches[stream.0].baskets(&self.record)
    }

    pub(crate) fn branch_name(&self, stream: StreamId) -> &str {
        &self.branches[stream.0].name
    }
}
