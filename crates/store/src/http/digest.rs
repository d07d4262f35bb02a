//! The hash of a whole file, which some servers send along with any part of it.

use ureq::http::HeaderMap;

/// The algorithms of 128 bits or more, best first. Adler-32 and the CRCs are too short to tell
/// files apart.
const ALGORITHMS: [&str; 4] = ["sha-256", "sha-512", "sha", "md5"];
/// The headers that list `algorithm=value`: those of RFC 9530 and RFC 3230, and Google's.
const HEADERS: [&str; 3] = ["repr-digest", "digest", "x-goog-hash"];
/// The length of 128 bits in base 64.
const MIN_DIGEST_LEN: usize = 22;

/// Returns the file's best digest as `algorithm=value`. An ETag counts only in S3, where it is
/// known to be a hash of the contents.
pub(super) fn digest(headers: &HeaderMap, is_s3: bool) -> Option<String> {
    let lists = HEADERS.iter().flat_map(|&name| headers.get_all(name));
    let items = lists.filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(','));
    let stated: Vec<_> = items.filter_map(|item| item.trim().split_once('=')).collect();
    let of_algorithm = |algorithm: &&str| {
        let (_, value) = stated.iter().find(|(name, _)| name.eq_ignore_ascii_case(algorithm))?;
        let value = value.trim_matches(':');
        (value.len() >= MIN_DIGEST_LEN).then(|| format!("{algorithm}={value}"))
    };
    ALGORITHMS.iter().find_map(of_algorithm).or_else(|| s3_etag(headers).filter(|_| is_s3))
}

/// Returns S3's ETag if it is an MD5 in hex. After a multipart upload it is the MD5 of the parts'
/// MD5s, followed by their number.
fn s3_etag(headers: &HeaderMap) -> Option<String> {
    let tag = headers.get("etag")?.to_str().ok()?.trim_matches('"');
    let hash = tag.split('-').next()?;
    // File system gateways send zeros for files that were not uploaded through them.
    let is_md5 = hash.len() == 32
        && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        && hash.bytes().any(|digit| digit != b'0');
    is_md5.then(|| format!("s3-etag={tag}"))
}
