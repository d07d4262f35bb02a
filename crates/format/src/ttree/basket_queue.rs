//! Baskets on their way into a file, which are compressed a wave at a time.

use std::mem;

use skirret_codec::Compression;
use skirret_column::parallel;

use super::description::{Branch, WrittenBasket};
use crate::table_writer::wave_bytes;
use crate::{ContainerWriter, Result, Sink, StoredRecord};

pub(super) struct QueuedBasket {
    pub branch_idx: usize,
    pub record: StoredRecord,
    pub num_entries: u64,
    /// Nothing to write it as it is.
    pub compression: Option<Compression>,
}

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
        self.num_bytes >= wave_bytes(self.threads)
    }

    /// Writes the baskets in order, and adds each to its branch.
    pub(super) fn flush(
        &mut self,
        container: &mut ContainerWriter<impl Sink>,
        branches: &mut [Branch],
    ) -> Result<()> {
        self.num_bytes = 0;
        let compress = |mut basket: QueuedBasket| {
            if let Some(compression) = basket.compression {
                let place = |error: crate::Error| {
                    error.within(format_args!("branch \"{}\"", branches[basket.branch_idx].name))
                };
                basket.record = basket.record.compressed(compression).map_err(place)?;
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
