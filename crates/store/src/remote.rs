//! Files for which each read costs a request.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Server, Traffic, buffer_pool};

/// Ranges with a gap of up to this many bytes may be read as one.
const MAX_GAP: u64 = 64 << 10;
/// The gaps that are read may add one byte for this many wanted ones.
const WANTED_PER_WASTED: u64 = 8;

/// Identifies one version of a file, to detect changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// The size that the server states. `u64::MAX` if it states none.
    pub size: u64,
    /// An ETag or a modification time. Empty if the server sends neither.
    pub validator: String,
    /// A mounted file's `ctime`. Unlike its other times, no tool can set that.
    pub changed: Option<String>,
    /// A hash of the whole file as `algorithm=value`, if the server sends a strong one.
    pub digest: Option<String>,
    /// The data server that a redirector chose. The validator is then the time of its own copy,
    /// in seconds since 1970.
    pub replica: Option<String>,
}

/// A file that is read by requests: over HTTP, S3 or XRootD, or from a mounted file system.
///
/// Creating one sends nothing. The first call is [`look`](Self::probe), which pins the file's
/// version. Then any threads [`read`](Self::read) ranges, which fails if the file has changed, or
/// send operations to its [`server`](Self::server).
///
/// An error of the kind `HostUnreachable` means that no response came, as opposed to a refusal.
pub trait Remote: Send + Sync {
    /// Returns the file's version and up to `len` of its first bytes, in one request. Without
    /// `retries_fully`, it gives up sooner.
    fn probe(&self, len: u64, retries_fully: bool) -> io::Result<(Version, Vec<u8>)>;

    /// Returns the bytes of each range. The ranges must be sorted, non-empty and disjoint.
    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>>;

    /// The file's server, if `look` has shown that it speaks our version of the protocol.
    fn server(&self) -> Option<&dyn Server> {
        None
    }
}

pub(crate) fn replaced() -> io::Error {
    io::Error::other("the file changed while it was being read")
}

/// Reads any ranges, and concatenates their bytes in the given order. Nearby ranges are read as
/// one.
pub fn read_merged(remote: &dyn Remote, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
    let merged = merged(ranges);
    let mut buffers = remote.read(&merged)?;
    if merged == ranges && buffers.len() == 1 {
        return Ok(buffers.remove(0));
    }
    let bytes_of = |range: &Range<u64>| {
        let idx = merged.partition_point(|merged_range| merged_range.end < range.end);
        let start = (range.start - merged[idx].start) as usize;
        &buffers[idx][start..start + (range.end - range.start) as usize]
    };
    let slices: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).map(bytes_of).collect();
    let mut joined = buffer_pool::take(slices.iter().map(|bytes| bytes.len()).sum());
    slices.iter().for_each(|bytes| joined.extend_from_slice(bytes));
    buffers.into_iter().for_each(buffer_pool::recycle);
    Ok(joined)
}

fn merged(ranges: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut sorted: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).cloned().collect();
    sorted.sort_unstable_by_key(|range| range.start);
    let mut gap_budget =
        sorted.iter().map(|range| range.end - range.start).sum::<u64>() / WANTED_PER_WASTED;
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in sorted {
        match merged.last_mut() {
            Some(last) if range.start.saturating_sub(last.end) <= gap_budget.min(MAX_GAP) => {
                gap_budget -= range.start.saturating_sub(last.end);
                last.end = last.end.max(range.end);
            }
            _ => merged.push(range),
        }
    }
    merged
}

/// Wraps a file to count its traffic, with each call as one request.
pub(crate) struct Counted(pub Box<dyn Remote>, pub Arc<Traffic>);

impl Counted {
    fn count(&self, num_bytes: usize) {
        self.1.requests.fetch_add(1, Relaxed);
        self.1.bytes.fetch_add(num_bytes as u64, Relaxed);
    }
}

impl Remote for Counted {
    fn probe(&self, len: u64, retries_fully: bool) -> io::Result<(Version, Vec<u8>)> {
        self.0.probe(len, retries_fully).inspect(|(_, head)| self.count(head.len()))
    }

    fn read(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        self.0.read(ranges).inspect(|buffers| self.count(buffers.iter().map(Vec::len).sum()))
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
