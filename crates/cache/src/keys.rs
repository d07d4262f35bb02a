//! The keys of a cache's objects, and the checksum trailer that ends each object.

use twox_hash::{XxHash3_64, XxHash3_128};

use crate::layer::Worth;
use crate::{Fingerprint, Layer};

/// The folder that holds all of a cache. Its name has the format's version.
pub(crate) const ROOT: &str = "skirret-v1";
const MAGIC: &[u8; 4] = b"SKC1";
pub(crate) const TRAILER_LEN: usize = 8 + MAGIC.len();
const HASH_LEN: usize = 32;

/// What an object holds, as told by its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Record,
    Metadata,
    /// An object in the folder of a table's identity.
    OfTable(Layer),
    Uses,
    /// A temporary file that a killed writer left behind.
    Unfinished,
}

impl Kind {
    pub(crate) fn layer(self) -> Option<Layer> {
        match self {
            Self::OfTable(layer) => Some(layer),
            Self::Metadata => Some(Layer::Metadata),
            Self::Record | Self::Uses | Self::Unfinished => None,
        }
    }
}

/// Hashes `parts` to 32 hex digits. Each is prefixed with its length, so that no two lists hash the
/// same bytes.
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

/// The key of a schema. It belongs to no one table, so its name stands where an identity would.
pub(crate) fn schema(name: Fingerprint) -> String {
    format!("{}/{name}", folder_of(Layer::Metadata, &name.to_string()))
}

fn is_schema(key: &str) -> bool {
    let mut names = key.rsplit('/');
    names.next() == names.next()
}

fn folder_name(layer: Layer) -> &'static str {
    match layer {
        Layer::Pages => "chunks",
        Layer::Metadata => "tables",
        Layer::Skims => "skims",
        Layer::Results => "results",
    }
}

/// The folder of a table's objects in one layer.
pub(crate) fn folder_of(layer: Layer, identity: &str) -> String {
    format!("{ROOT}/{}/{identity}", folder_name(layer))
}

/// Puts `worth` in the first byte of an object's name, so that pruning needs only a listing.
pub(crate) fn with_worth(mut name: Fingerprint, worth: Worth) -> Fingerprint {
    name.0[0] = worth.0;
    name
}

pub(crate) fn worth_of(kind: Kind, key: &str) -> Worth {
    match kind {
        Kind::OfTable(Layer::Pages) => Worth::OF_PAGES,
        Kind::OfTable(Layer::Skims | Layer::Results) => {
            Worth(u8::from_str_radix(&key[key.len() - HASH_LEN..][..2], 16).expect("it is a hash"))
        }
        // The tables that share a schema are useless without it, so it outlasts them.
        Kind::OfTable(Layer::Metadata) if is_schema(key) => Worth::OF_INDICES,
        Kind::Metadata | Kind::OfTable(Layer::Metadata) => Worth::OF_METADATA,
        Kind::Record | Kind::Uses | Kind::Unfinished => Worth::OF_INDICES,
    }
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

/// Parses a key. None for one that no cache writes.
pub(crate) fn kind_of(key: &str) -> Option<Kind> {
    let (kind, name) = match key.split('/').collect::<Vec<_>>()[..] {
        [ROOT, "files", name] => (Kind::Record, name),
        [ROOT, "metadata", name] => (Kind::Metadata, name),
        [ROOT, "uses", name] => (Kind::Uses, name),
        [ROOT, folder, identity, name] if is_hash(identity) => {
            let layer = Layer::ALL.into_iter().find(|&layer| folder_name(layer) == folder)?;
            (Kind::OfTable(layer), name)
        }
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

/// Appends the checksum and the magic number to a payload.
pub(crate) fn with_trailer(key: &str, mut payload: Vec<u8>) -> Vec<u8> {
    payload.extend(checksum(key, &payload).iter().chain(MAGIC));
    payload
}

/// Strips an object's trailer. None if the checksum or the magic number is wrong.
pub(crate) fn verified_payload(key: &str, mut object: Vec<u8>) -> Option<Vec<u8>> {
    let (payload, stored_checksum) = object.strip_suffix(MAGIC)?.split_last_chunk()?;
    let len = (*stored_checksum == checksum(key, payload)).then_some(payload.len())?;
    object.truncate(len);
    Some(object)
}
