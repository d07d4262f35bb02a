//! Fills a cache from one streamed slim response of `skirret serve`.
//!
//! The response never waits for a reader, so neither can block the other. Chunks beyond the memory
//! budget go only to the cache, and any that fail to arrive are fetched by ranges.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use skirret_store::{Operation, buffer_pool};

use crate::chunks::Claim;
use crate::{Chunks, Layer, RemoteFile, keys};

/// A client's request for the pages of some columns of a table. Sent as JSON.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlimRequest {
    pub table: String,
    pub columns: Vec<String>,
    /// The chunks to send, by the offset of each one's first page. None for all.
    pub only: Option<HashSet<u64>>,
}

/// Encodes the header that precedes a chunk's bytes in a response. One without pages ends the
/// response.
pub fn slim_header(pages: &[Range<u64>]) -> Vec<u8> {
    let offsets_and_lens = pages.iter().flat_map(|page| [page.start, page.end - page.start]);
    [pages.len() as u64].into_iter().chain(offsets_and_lens).flat_map(u64::to_le_bytes).collect()
}

/// The claimed chunks by their headers. Several may share one, since an RNTuple's columns may have
/// the same pages.
type Claims = HashMap<Vec<u8>, Vec<Claim>>;

/// Starts a slim request for the chunks of these streams that the cache lacks, each from its first
/// page on. `names` are the columns that the streams belong to.
pub fn fetch_missing_by_slim(
    streams: &[(Arc<Chunks>, Option<usize>)],
    table: &str,
    names: &[String],
) {
    let Some((first, _)) = streams.first() else { return };
    let file = Arc::clone(&first.file);
    let identity = &first.identity.0;
    let cache = file.cache().filter(|cache| cache.can_write() && file.server().is_some());
    let Some(cache) = cache else { return };
    let Some(identity) = identity else { return };
    let listed =
        file.has_cached_metadata.then(|| cache.keys_in(&keys::folder_of(Layer::Pages, identity)));
    let Some(cached) = listed.unwrap_or(Some(HashSet::new())) else { return };
    let mut claims = Claims::new();
    let mut only = HashSet::new();
    for claim in streams.iter().flat_map(|(stream, page)| stream.claim(*page, &cached)) {
        let pages = claim.pages();
        only.insert(pages[0].start);
        claims.entry(slim_header(&pages)).or_default().push(claim);
    }
    if claims.is_empty() {
        return;
    }
    let request = SlimRequest { table: table.into(), columns: names.into(), only: Some(only) };
    let fetcher = Arc::clone(&file.fetcher);
    let generation = file.fetcher.slim_generation.load(Relaxed);
    fetcher.spawn(move || {
        let request = serde_json::to_vec(&request).expect("it is plain data");
        // Errors are swallowed so that a broken response is not retried: it would resend what has
        // arrived.
        let mut read =
            |response: &mut dyn Read| receive(&file, generation, &mut claims, response).or(Ok(()));
        _ = file
            .server()
            .map(|server| server.request(Operation::Slim, &request, &|| false, &mut read));
    });
}

fn receive(
    file: &RemoteFile,
    generation: u64,
    claims: &mut Claims,
    response: &mut dyn Read,
) -> io::Result<()> {
    let max_header_len = claims.keys().map(Vec::len).max().unwrap_or(0) as u64;
    let is_wanted = || {
        file.fetcher.slim_generation.load(Relaxed) == generation
            && file.cache().is_some_and(|cache| cache.can_write())
    };
    while is_wanted() {
        let mut header = vec![0; 8];
        response.read_exact(&mut header)?;
        let num_pages = u64::from_le_bytes(header[..].try_into().expect("it has eight bytes"));
        response.take(num_pages.saturating_mul(16).min(max_header_len)).read_to_end(&mut header)?;
        // Stop at the end marker, or at a chunk that was not requested.
        let Some(fulfilled) = claims.remove(&header) else { break };
        let len = fulfilled[0].pages().iter().map(|page| page.end - page.start).sum();
        let mut bytes = buffer_pool::take(len as usize);
        if response.take(len).read_to_end(&mut bytes)? as u64 != len {
            break;
        }
        file.fetcher.counts.slim_bytes.fetch_add(len, Relaxed);
        let copies = std::iter::repeat_n(bytes, fulfilled.len());
        fulfilled.into_iter().zip(copies).for_each(|(claim, bytes)| claim.fulfil(bytes));
    }
    // Reading to the very end keeps the connection for the next request.
    response.read(&mut [0]).map(drop)
}
