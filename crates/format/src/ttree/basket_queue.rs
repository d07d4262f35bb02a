//! Queues baskets until there are enough to compress in parallel, and writes them in order.

use std::mem;

use skirret_codec::Compression;
use skirret_column::parallel;

use super::description::{Branch, WrittenBasket};
use crate::columnar::flush_bytes;
use crate::container::ContainerWriter;
use crate::record::StoredRecord;
use crate::{Error, Result, Sink};

/// A basket that waits to be compressed and written.
pub(super) struct QueuedBasket {
    pub branch_idx: usize,
    pub record: StoredRecord,
    pub num_entries: u64,
    /// None writes the record as it is.
    pub compression: Option<Compression>,
}

/// The baskets that wait to be written, in their order.
pub(super) struct BasketQueue {
    baskets: Vec<QueuedBasket>,
    num_bytes: usize,
    threads: usize,
}

impl BasketQueue {
    pub(super) fn new(threads: usize) -> Self {
        Self { baskets: Vec::new(), num_bytes: 0, threads }
    }

    pub(super) fn push(&mut self, basket: QueuedBasket) {
        self.num_bytes += basket.record.unpacked_len();
        self.baskets.push(basket);
    }

    pub(super) fn is_full(&self) -> bool {
        self.num_bytes >= flush_bytes(self.threads)
    }

    /// Compresses the baskets, writes them in order, and adds each to its branch.
    pub(super) fn flush(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        branches: &mut [Branch],
    ) -> Result<()> {
        self.num_bytes = 0;
        let compress = |mut basket: QueuedBasket| {
            if let Some(compression) = basket.compression {
                let name_branch = |error: Error| {
                    error.within(format_args!("branch \"{}\"", branches[basket.branch_idx].name))
                };
                basket.record = basket.record.compressed(compression).map_err(name_branch)?;
            }
            Ok(basket)
        };
        let compressed: Vec<Result<_>> =
            parallel::map(self.threads, mem::take(&mut self.baskets), compress);
        for basket in compressed {
            let QueuedBasket { branch_idx, mut record, num_entries, .. } = basket?;
            branches[branch_idx].baskets.push(WrittenBasket {
                offset: container.append(&mut record)?,
                stored_len: record.len() as u32,
                unpacked_len: record.unpacked_len() as u32,
                num_entries,
            });
        }
        Ok(())
    }
}
