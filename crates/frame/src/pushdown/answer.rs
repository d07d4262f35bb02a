//! What a server sends back for a run, and the client's check of it.

use std::io::{self, Read, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use skirret_column::{Array, Type};
use skirret_scan::{Slice, Table};

use super::RunRequest;
use crate::{ActionKind, Counts, Partial};

/// No server is allowed to send this much.
const MOST_UNPACKED_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    /// How many it went through, which is fewer than were asked for if a Range ended.
    pub num_entries: u64,
    pub counts: Counts,
    pub partials: Vec<Partial>,
    /// For each action, the slices of any stored columns that it asks for.
    pub stored: Vec<Vec<PackedSlice>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PackedSlice {
    len: usize,
    buffers: Vec<Vec<u8>>,
}

impl PackedSlice {
    pub(super) fn of(Slice { len, arrays }: Slice) -> Self {
        let mut buffers = Vec::new();
        arrays.iter().for_each(|array| array.pack(&mut buffers));
        Self { len, buffers }
    }

    fn unpacked(&self, types: &[Type]) -> Option<Slice> {
        let buffers = &mut self.buffers.iter();
        let arrays = types.iter().map(|ty| Array::unpack(ty, self.len, buffers));
        Some(Slice { len: self.len, arrays: arrays.collect::<Option<_>>()? })
    }
}

/// An answer that fits its request.
pub(crate) struct Answered {
    pub num_entries: u64,
    pub counts: Counts,
    pub partials: Vec<Partial>,
    pub bytes_sent: u64,
}

impl Answer {
    pub(super) fn encode(&self) -> io::Result<Vec<u8>> {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
        encoder.include_checksum(true)?;
        encoder.write_all(&postcard::to_stdvec(self).map_err(io::Error::other)?)?;
        encoder.finish()
    }
}

impl Answered {
    pub(super) fn read(
        body: &mut dyn Read,
        request: &RunRequest,
        table: &Table,
    ) -> io::Result<Self> {
        let (mut sent, mut bytes) = (Vec::new(), Vec::new());
        body.take(MOST_UNPACKED_BYTES).read_to_end(&mut sent)?;
        zstd::Decoder::new(&sent[..])?.take(MOST_UNPACKED_BYTES).read_to_end(&mut bytes)?;
        let answer = postcard::from_bytes(&bytes).ok();
        answer
            .and_then(|answer| Self::checked(answer, request, table, sent.len() as u64))
            .ok_or_else(|| io::Error::other("the answer does not fit the request"))
    }

    fn checked(
        answer: Answer,
        request: &RunRequest,
        table: &Table,
        bytes_sent: u64,
    ) -> Option<Self> {
        let Answer { num_entries, counts, mut partials, stored } = answer;
        let (actions, entries) = (&request.plan.actions, &request.entries);
        if [partials.len(), stored.len()] != [actions.len(); 2]
            || num_entries > entries.end - entries.start
        {
            return None;
        }
        for ((partial, action), slices) in partials.iter_mut().zip(actions).zip(stored) {
            partial.is_of(action).then_some(())?;
            if let (Partial::Entries(own), ActionKind::Entries { stored: names }) =
                (partial, &action.kind)
            {
                let types: Vec<_> = table.layouts(names).map(Type::of_layout).collect();
                let slices: Vec<_> =
                    slices.iter().map(|slice| slice.unpacked(&types)).collect::<Option<_>>()?;
                let len =
                    slices.iter().try_fold(0usize, |len, slice| len.checked_add(slice.len))?;
                (len as u64 == num_within(&own.runs, entries)? && types.len() == names.len())
                    .then_some(())?;
                own.stored = Some(slices);
            }
        }
        Some(Self { num_entries, counts, partials, bytes_sent })
    }
}

/// Nothing unless the runs are in order.
fn num_within(runs: &[Range<u64>], whole: &Range<u64>) -> Option<u64> {
    let bounds = runs.iter().flat_map(|run| [run.start, run.end]);
    let are_in_order = [whole.start].into_iter().chain(bounds).chain([whole.end]).is_sorted();
    are_in_order.then(|| runs.iter().map(|run| run.end - run.start).sum())
}
