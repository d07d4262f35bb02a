//! The hash of a whole file, which some servers send along with any part of it.

use ureq::http::HeaderMap;

/// Those of 128 bits or more, best first. Adler-32 and the CRCs are too short to tell files apart.
const ALGORITHMS: [&str; 4] = ["sha-256", "sha-512", "sha", "md5"];
/// Each lists `algorithm=value`: those of RFC 9530 and RFC 3230, and Google's.
const HEADERS: [&str; 3] = ["repr-digest", "digest", "x-goog-hash"];
/// The characters that 128 bits take in base 64.
const SHORTEST_VALUE: usize = 22;

/// Gives `algorithm=value`. Only in S3 is an ETag known to be computed from the contents.
pub(super) fn digest(headers: &HeaderMap, is_s3: bool) -> Option<String> {
    let lists = HEADERS.iter().flat_map(|&name| headers.get_all(name));
    let items = lists.filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(','));
    let stated: Vec<_> = items.filter_map(|item| item.trim().split_once('=')).collect();
    let of_algorithm = |algorithm: &&str| {
        let (_, value) = stated.iter().find(|(name, _)| name.eq_ignore_ascii_case(algorithm))?;
        let value = value.trim_matches(':');
        (value.len() >= SHORTEST_VALUE).then(|| format!("{algorithm}={value}"))
    };
    ALGORITHMS.iter().find_map(of_algorithm).or_else(|| s3_etag(headers).filter(|_| is_s3))
}

/// An MD5 in hex. For an upload in parts it is that of their MD5s, and their number follows.
fn s3_etag(headers: &HeaderMap) -> Option<String> {
    let tag = headers.get("etag")?.to_str().ok()?.trim_matches('"');
    let hash = tag.split('-').next()?;
    // Gateways to file systems give zeros for files that did not come through them.
    let is_md5 = hash.len() == 32
        && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        && hash.bytes().any(|digit| digit != b'0');
    is_md5.then(|| format!("s3-etag={tag}"))
}
