//! Files for which each read costs a request.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Server, Traffic, spare};

/// Ranges with less than this between them are asked for as one.
const LARGEST_GAP: u64 = 64 << 10;
/// The gaps may add one part in so many to what is wanted.
const WANTED_PER_WASTED: u64 = 8;

/// What tells one state of a file from another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// As the server states it. `u64::MAX` if it does not.
    pub size: u64,
    /// An ETag or a time. Empty if the server gives neither.
    pub validator: String,
    /// For a mounted file, when its inode last changed. Unlike its other times, no tool sets that.
    pub changed: Option<String>,
    /// A hash of the whole file, after the name of its algorithm, if the server gives a strong one.
    pub digest: Option<String>,
    /// The data server that a redirector chose. The validator is then the time of its own copy,
    /// in seconds since 1970.
    pub replica: Option<String>,
}

/// An error of the kind `HostUnreachable` means that no answer came, and not that it was no.
pub trait Remote: Send + Sync {
    /// Gives the file's version and up to `len` of its first bytes, in one request. Reading any
    /// other version is an error from then on. Without `is_patient`, it gives up sooner.
    fn look(&self, len: u64, is_patient: bool) -> io::Result<(Version, Vec<u8>)>;

    /// The ranges are in order, and neither empty nor overlapping.
    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>>;

    /// If a look at the file has shown that its server speaks our version of the protocol.
    fn server(&self) -> Option<&dyn Server> {
        None
    }
}

pub(crate) fn replaced() -> io::Error {
    io::Error::other("the file changed while it was being read")
}

/// The bytes of any ranges, joined in their order. Those that lie close together are read as one.
pub fn read_merged(remote: &dyn Remote, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
    let merged = merged(ranges);
    let mut pieces = remote.read(&merged)?;
    if merged == ranges && pieces.len() == 1 {
        return Ok(pieces.remove(0));
    }
    let bytes_of = |range: &Range<u64>| {
        let idx = merged.partition_point(|piece| piece.end < range.end);
        let start = (range.start - merged[idx].start) as usize;
        &pieces[idx][start..start + (range.end - range.start) as usize]
    };
    let wanted: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).map(bytes_of).collect();
    let mut joined = spare::take(wanted.iter().map(|bytes| bytes.len()).sum());
    wanted.iter().for_each(|bytes| joined.extend_from_slice(bytes));
    pieces.into_iter().for_each(spare::give);
    Ok(joined)
}

fn merged(ranges: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut sorted: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).cloned().collect();
    sorted.sort_unstable_by_key(|range| range.start);
    let mut spare =
        sorted.iter().map(|range| range.end - range.start).sum::<u64>() / WANTED_PER_WASTED;
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in sorted {
        match merged.last_mut() {
            Some(last) if range.start.saturating_sub(last.end) <= spare.min(LARGEST_GAP) => {
                spare -= range.start.saturating_sub(last.end);
                last.end = last.end.max(range.end);
            }
            _ => merged.push(range),
        }
    }
    merged
}

/// Counts each call as a request.
pub(crate) struct Counted(pub Box<dyn Remote>, pub Arc<Traffic>);

impl Counted {
    fn count(&self, num_bytes: usize) {
        self.1.requests.fetch_add(1, Relaxed);
        self.1.bytes.fetch_add(num_bytes as u64, Relaxed);
    }
}

impl Remote for Counted {
    fn look(&self, len: u64, is_patient: bool) -> io::Result<(Version, Vec<u8>)> {
        self.0.look(len, is_patient).inspect(|(_, head)| self.count(head.len()))
    }

    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        self.0.read(ranges).inspect(|pieces| self.count(pieces.iter().map(Vec::len).sum()))
    }
}

#[cfg(test)]
mod tests {
    use super::merged;

    #[test]
    fn gaps_are_bridged_only_while_they_are_small_beside_what_is_wanted() {
        assert_eq!(merged(&[410..800, 0..400, 5..5, 790..795]), vec![0..800; 1]);
        assert_eq!(merged(&[0..400, 490..890, 910..950]), [0..890, 910..950]);
    }
}
