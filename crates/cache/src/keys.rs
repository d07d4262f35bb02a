//! The names of a cache's objects, and the seal on each.

use twox_hash::{XxHash3_64, XxHash3_128};

/// All of a cache lies below this, which has the version of the format.
pub(crate) const ROOT: &str = "skirret-v1";
const MAGIC: &[u8; 4] = b"SKC1";
pub(crate) const SEAL_LEN: usize = 8 + MAGIC.len();
const HASH_LEN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Record,
    Metadata,
    Chunk,
    Uses,
    /// What a writer left when it was killed.
    Unfinished,
}

/// Each part counts with its length, so that no two lists of them give the same bytes.
pub(crate) fn hash<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend((part.as_ref().len() as u64).to_le_bytes());
        bytes.extend(part.as_ref());
    }
    format!("{:032x}", XxHash3_128::oneshot(&bytes))
}

pub(crate) fn records() -> String {
    format!("{ROOT}/files")
}

pub(crate) fn record(url_hash: &str) -> String {
    format!("{}/{url_hash}", records())
}

pub(crate) fn metadata(content_hash: &str) -> String {
    format!("{ROOT}/metadata/{content_hash}")
}

pub(crate) fn chunks_of(identity: &str) -> String {
    format!("{ROOT}/chunks/{identity}")
}

pub(crate) fn uses() -> String {
    format!("{ROOT}/uses")
}

pub(crate) fn new_uses() -> String {
    format!("{}/{}", uses(), uuid::Uuid::new_v4().simple())
}

pub(crate) fn is_hash(name: &str) -> bool {
    name.len() == HASH_LEN && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Nothing for a key that no cache writes.
pub(crate) fn kind_of(key: &str) -> Option<Kind> {
    let (kind, name) = match key.split('/').collect::<Vec<_>>()[..] {
        [ROOT, "files", name] => (Kind::Record, name),
        [ROOT, "metadata", name] => (Kind::Metadata, name),
        [ROOT, "uses", name] => (Kind::Uses, name),
        [ROOT, "chunks", identity, name] if is_hash(identity) => (Kind::Chunk, name),
        _ => return None,
    };
    match name.split('.').collect::<Vec<_>>()[..] {
        [hash] if is_hash(hash) => Some(kind),
        [hash, _, "part"] if is_hash(hash) => Some(Kind::Unfinished),
        _ => None,
    }
}

/// The checksum is seeded by the key, so an object under another's name fails it too.
fn checksum(key: &str, payload: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(key.as_bytes()), payload).to_le_bytes()
}

pub(crate) fn sealed(key: &str, mut payload: Vec<u8>) -> Vec<u8> {
    payload.extend(checksum(key, &payload).iter().chain(MAGIC));
    payload
}

pub(crate) fn unsealed(key: &str, mut object: Vec<u8>) -> Option<Vec<u8>> {
    let (payload, found) = object.strip_suffix(MAGIC)?.split_last_chunk()?;
    let len = (*found == checksum(key, payload)).then_some(payload.len())?;
    object.truncate(len);
    Some(object)
}
