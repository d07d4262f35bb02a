//! What a cache knows of the file at one URL, and the identities that its tables are kept under.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skirret_store::Version;

use crate::keys;

const RECORD_VERSION: u32 = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Records of version 1 have no such field.
    #[serde(default)]
    version: u32,
    pub url: String,
    pub size: u64,
    /// The size that the server stated, which may be wrong.
    stated_size: u64,
    validator: String,
    changed: Option<String>,
    digest: Option<String>,
    /// The hashes of the file's first bytes, and of the object with its metadata.
    head: String,
    pub metadata: String,
    /// Those of its tables.
    pub identities: BTreeSet<String>,
}

/// The bytes of a file that describe one of its tables.
pub struct TableFingerprint<'a> {
    pub header: &'a [u8],
    pub record: &'a [u8],
    /// False if the UUID in the header is zeros.
    pub has_own_uuid: bool,
}

impl Record {
    pub(crate) fn parse(payload: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(payload).ok()?;
        // They become parts of paths.
        let are_hashes = record.identities.iter().all(|name| keys::is_hash(name));
        (are_hashes && keys::is_hash(&record.metadata)).then_some(record)
    }

    /// Takes in what the origin says of the file.
    pub(crate) fn describe(&mut self, url: String, size: u64, version: &Version, head: &[u8]) {
        let Version { size: stated_size, validator, changed, digest } = version.clone();
        let head = keys::hash([head]);
        let kept = std::mem::take(self);
        *self = Self {
            version: RECORD_VERSION,
            url,
            size,
            stated_size,
            validator,
            changed,
            digest,
            head,
            ..kept
        };
    }

    pub(crate) fn describes(&self, version: &Version, head: &[u8]) -> bool {
        let agree = |own: &Option<String>, seen: &Option<String>| {
            own.as_ref().zip(seen.as_ref()).is_none_or(|(own, seen)| own == seen)
        };
        self.stated_size == version.size
            && self.validator == version.validator
            && self.head == keys::hash([head])
            && agree(&self.changed, &version.changed)
            && agree(&self.digest, &version.digest)
    }

    pub(crate) fn is_of_version_1(&self) -> bool {
        self.version < RECORD_VERSION
    }

    /// Makes a record of version 1 current, and takes out the identities that it cannot keep.
    ///
    /// Copies of one file shared those, whatever had been added to each. So the chunks under an
    /// identity that another record has too may be the other file's.
    pub(crate) fn upgrade(
        &mut self,
        seen: Option<&Version>,
        is_its_alone: impl Fn(&String) -> bool,
    ) -> BTreeSet<String> {
        let (kept, doubtful) =
            std::mem::take(&mut self.identities).into_iter().partition(is_its_alone);
        self.version = RECORD_VERSION;
        self.identities = kept;
        self.changed = seen.and_then(|version| version.changed.clone());
        doubtful
    }

    /// The name of a table's contents. Two files share it only if their digests are the same.
    /// `key` is this record's own.
    pub(crate) fn identity(&self, key: &str, table: &TableFingerprint) -> String {
        let size = self.size.to_le_bytes();
        let described = [table.header, &size, table.record];
        let place = [key.as_bytes(), self.validator.as_bytes()];
        let place_of_version_1 = place.into_iter().filter(|_| !table.has_own_uuid);
        let inherited = keys::hash(described.into_iter().chain(place_of_version_1));
        if self.identities.contains(&inherited) {
            return inherited;
        }
        let changed = self.changed.as_deref().unwrap_or_default().as_bytes();
        match &self.digest {
            Some(digest) => keys::hash(described.into_iter().chain([digest.as_bytes()])),
            None => keys::hash(described.into_iter().chain(place).chain([changed])),
        }
    }
}
