//! Fills a cache from one streamed answer of `skirret serve`.
//!
//! The stream never waits for a reader. What the budget of memory does not cover goes only to the
//! cache, and whatever the stream fails to bring is fetched by ranges.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use skirret_store::{Operation, spare};

use crate::chunks::Promise;
use crate::{Chunks, Layer, RemoteFile, keys};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlimRequest {
    pub table: String,
    pub columns: Vec<String>,
    /// The offsets of the first pages of the chunks that are wanted, unless all are.
    pub only: Option<HashSet<u64>>,
}

/// What goes before a chunk's bytes. One without pages ends the answer.
pub fn slim_header(pages: &[Range<u64>]) -> Vec<u8> {
    let places = pages.iter().flat_map(|page| [page.start, page.end - page.start]);
    [pages.len() as u64].into_iter().chain(places).flat_map(u64::to_le_bytes).collect()
}

/// By their headers. An RNTuple's columns may have the same pages.
type Promises = HashMap<Vec<u8>, Vec<Promise>>;

/// Starts to stream those chunks of these columns that the cache lacks, each from a page on.
pub fn stream_missing(columns: &[(Arc<Chunks>, Option<usize>)], table: &str, names: &[String]) {
    let Some((first, _)) = columns.first() else { return };
    let (file, identity) = (Arc::clone(&first.file), &first.identity.0);
    let cache = file.cache().filter(|cache| cache.can_write() && file.server().is_some());
    let (Some(cache), Some(identity)) = (cache, identity) else { return };
    let listed = file.is_known.then(|| cache.keys_in(&keys::folder_of(Layer::Pages, identity)));
    let Some(cached) = listed.unwrap_or(Some(HashSet::new())) else { return };
    let (mut promises, mut only) = (Promises::new(), HashSet::new());
    for promise in columns.iter().flat_map(|(column, page)| column.promise(*page, &cached)) {
        let pages = promise.pages();
        only.insert(pages[0].start);
        promises.entry(slim_header(&pages)).or_default().push(promise);
    }
    if promises.is_empty() {
        return;
    }
    let request = SlimRequest { table: table.into(), columns: names.into(), only: Some(only) };
    let (fetcher, era) = (Arc::clone(&file.fetcher), file.fetcher.era_of_streams.load(Relaxed));
    fetcher.spawn(move || {
        let request = serde_json::to_vec(&request).expect("it is plain data");
        // What has come need not come again, so a stream that breaks off is not started anew.
        let mut read =
            |answer: &mut dyn Read| receive(&file, era, &mut promises, answer).or(Ok(()));
        _ = file.server().map(|server| server.ask(Operation::Slim, &request, &|| false, &mut read));
    });
}

fn receive(
    file: &RemoteFile,
    era: u64,
    promises: &mut Promises,
    answer: &mut dyn Read,
) -> io::Result<()> {
    let longest_header = promises.keys().map(Vec::len).max().unwrap_or(0) as u64;
    let is_wanted = || {
        file.fetcher.era_of_streams.load(Relaxed) == era
            && file.cache().is_some_and(|cache| cache.can_write())
    };
    while is_wanted() {
        let mut header = vec![0; 8];
        answer.read_exact(&mut header)?;
        let num_pages = u64::from_le_bytes(header[..].try_into().expect("it has eight bytes"));
        answer.take(num_pages.saturating_mul(16).min(longest_header)).read_to_end(&mut header)?;
        // At the end, or at a chunk that was not asked for.
        let Some(kept) = promises.remove(&header) else { break };
        let len = kept[0].pages().iter().map(|page| page.end - page.start).sum();
        let mut bytes = spare::take(len as usize);
        if answer.take(len).read_to_end(&mut bytes)? as u64 != len {
            break;
        }
        file.fetcher.counts.slim_bytes.fetch_add(len, Relaxed);
        let copies = std::iter::repeat_n(bytes, kept.len());
        kept.into_iter().zip(copies).for_each(|(promise, bytes)| promise.keep(bytes));
    }
    // Reading to the very end keeps the connection for the next request.
    answer.read(&mut [0]).map(drop)
}
