//! The names of a cache's objects, and the seal on each.

use twox_hash::{XxHash3_64, XxHash3_128};

use crate::layer::Worth;
use crate::{Fingerprint, Layer};

/// All of a cache lies below this, which has the version of the format.
pub(crate) const ROOT: &str = "skirret-v1";
const MAGIC: &[u8; 4] = b"SKC1";
pub(crate) const SEAL_LEN: usize = 8 + MAGIC.len();
const HASH_LEN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Record,
    Metadata,
    /// One in the folder of a table's identity.
    OfTable(Layer),
    Uses,
    /// What a writer left when it was killed.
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

/// A schema belongs to no one table, so its own name stands where an identity would.
pub(crate) fn schema(name: Fingerprint) -> String {
    format!("{}/{name}", folder_of(Layer::Metadata, &name.to_string()))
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

/// The name of a skim's or a result's object starts with its worth, so that a listing shows that.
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

/// Nothing for a key that no cache writes.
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
