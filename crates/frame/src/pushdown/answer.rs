//! What a server sends back for a task, and the client's check of it.

use std::io::{self, Read, Write};
use std::ops::Range;

use skirret_column::{Array, Type};
use skirret_scan::Table;

use super::RunRequest;
use crate::actions::snapshot::{RowBatch, Snapshot};
use crate::encoding::{append_to, take_from};
use crate::{Action, Counts, Partial};

/// The limit on an answer's size, which is more than any server may send.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// The wire tags of the actions: a kind's index here. Any other kind has the list's length.
const TAGS: [&str; 10] = [
    "count",
    "entries",
    "total",
    "exact_total",
    "extent",
    "moments",
    "histogram",
    "keep",
    "take",
    "exact_extent",
];

/// A [`RowBatch`] on the wire: its number of rows, and the buffers of its arrays.
type PackedBatch = (usize, Vec<Vec<u8>>);

/// A server's answer to a [`RunRequest`]. Sent as postcard, compressed with ZSTD.
pub(crate) struct Answer {
    /// The entries that were run: fewer than were asked for if a Range ended.
    pub num_entries: u64,
    pub counts: Counts,
    pub partials: Vec<Partial>,
}

fn tag_of(action: &Action) -> usize {
    TAGS.iter().position(|&kind| kind == action.kind.name()).unwrap_or(TAGS.len())
}

impl Answer {
    pub(super) fn encode(mut self, actions: &[Action]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        append_to(&mut bytes, &(self.num_entries, &self.counts, actions.len()));
        for (action, partial) in actions.iter().zip(&self.partials) {
            append_to(&mut bytes, &tag_of(action));
            partial.encode(&mut bytes);
        }
        append_to(&mut bytes, &actions.len());
        for partial in &mut self.partials {
            let batches = partial.get::<Snapshot>().map(|rows| std::mem::take(&mut rows.batches));
            let packed = batches.into_iter().flatten().map(|RowBatch { len, arrays }| {
                let mut buffers = Vec::new();
                arrays.iter().for_each(|array| array.pack(&mut buffers));
                (len, buffers)
            });
            append_to(&mut bytes, &packed.collect::<Vec<PackedBatch>>());
        }
        let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
        encoder.include_checksum(true)?;
        encoder.write_all(&bytes)?;
        encoder.finish()
    }

    /// Reads an answer, and validates it against the request. Also returns its size on the wire.
    pub(super) fn read(
        body: &mut dyn Read,
        request: &RunRequest,
        table: &Table,
    ) -> io::Result<(Self, u64)> {
        let mut sent = Vec::new();
        let mut bytes = Vec::new();
        body.take(MAX_UNPACKED_BYTES).read_to_end(&mut sent)?;
        zstd::Decoder::new(&sent[..])?.take(MAX_UNPACKED_BYTES).read_to_end(&mut bytes)?;
        let answer = Self::decode(&mut &bytes[..], request, table);
        let answer =
            answer.ok_or_else(|| io::Error::other("the answer does not fit the request"))?;
        Ok((answer, sent.len() as u64))
    }

    fn decode(bytes: &mut &[u8], request: &RunRequest, table: &Table) -> Option<Self> {
        let RunRequest { plan, entries, .. } = request;
        let expect =
            |bytes: &mut &[u8], number: usize| (take_from(bytes) == Some(number)).then_some(());
        let (num_entries, counts) = take_from(bytes)?;
        expect(bytes, plan.actions.len())?;
        let mut partials = Vec::new();
        for action in &plan.actions {
            expect(bytes, tag_of(action))?;
            partials.push(action.kind.decode(&action.columns, bytes)?);
        }
        expect(bytes, plan.actions.len())?;
        for (action, partial) in plan.actions.iter().zip(&mut partials) {
            let packed: Vec<PackedBatch> = take_from(bytes)?;
            if let Some((snapshot, rows)) =
                action.kind.get::<Snapshot>().zip(partial.get::<Snapshot>())
            {
                let types: Vec<_> = snapshot
                    .stored
                    .iter()
                    .filter_map(|name| table.copied_layout(name).ok())
                    .map(Type::of_layout)
                    .collect();
                rows.batches =
                    packed.iter().map(|batch| unpacked(batch, &types)).collect::<Option<_>>()?;
                let len = packed.iter().try_fold(0usize, |sum, (len, _)| sum.checked_add(*len))?;
                let is_whole = types.len() == snapshot.stored.len();
                (is_whole && len as u64 == count_entries(&rows.ranges, entries)?).then_some(())?;
            }
        }
        (num_entries <= entries.end - entries.start).then_some(Self {
            num_entries,
            counts,
            partials,
        })
    }
}

fn unpacked((len, buffers): &PackedBatch, types: &[Type]) -> Option<RowBatch> {
    let buffers = &mut buffers.iter();
    let arrays = types.iter().map(|ty| Array::unpack(ty, *len, buffers));
    Some(RowBatch { len: *len, arrays: arrays.collect::<Option<_>>()? })
}

/// Counts the entries in `ranges`. None if they overlap, are unsorted or leave `whole`.
fn count_entries(ranges: &[Range<u64>], whole: &Range<u64>) -> Option<u64> {
    let bounds = ranges.iter().flat_map(|range| [range.start, range.end]);
    let are_in_order = [whole.start].into_iter().chain(bounds).chain([whole.end]).is_sorted();
    are_in_order.then(|| ranges.iter().map(|range| range.end - range.start).sum())
}
