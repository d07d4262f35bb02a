//! A cache's record of one URL, and the identities that its tables are cached under.

use std::collections::{BTreeMap, BTreeSet};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use skirret_store::Version;

use crate::keys;

const RECORD_VERSION: u32 = 2;

/// What a cache knows of the file at one URL. Stored as JSON.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    replicas: Option<Replicas>,
    /// The hash of the file's first bytes.
    pub head: String,
    /// The hash that names the object with its metadata.
    pub metadata: String,
    /// The identities of its tables.
    pub identities: BTreeSet<String>,
}

/// The copies of a file behind a redirector, each with its own modification time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Replicas {
    /// When the file was first seen, in seconds since 1970.
    known_since: u64,
    validator_by_server: BTreeMap<String, String>,
}

impl Replicas {
    /// Whether a server's copy is of the recorded version. One written after `known_since` may be
    /// newer.
    fn include(&self, server: &str, validator: &str) -> bool {
        match self.validator_by_server.get(server) {
            Some(recorded) => recorded == validator,
            None => validator.parse().is_ok_and(|time: u64| time <= self.known_since),
        }
    }
}

/// The bytes of a file that describe one of its tables.
pub struct TableBytes<'a> {
    pub header: &'a [u8],
    pub record: &'a [u8],
    /// False if the UUID in the header is zeros.
    pub has_own_uuid: bool,
}

impl Record {
    pub(crate) fn parse(payload: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(payload).ok()?;
        // The hashes become parts of paths, so anything else is rejected.
        let are_hashes = record.identities.iter().all(|name| keys::is_hash(name));
        (are_hashes && keys::is_hash(&record.metadata)).then_some(record)
    }

    /// Updates the record with what the origin says of the file.
    pub(crate) fn describe(&mut self, url: String, size: u64, version: &Version, head: &[u8]) {
        let Version { size: stated_size, validator, changed, digest, .. } = version.clone();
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
            replicas: None,
            head,
            ..kept
        };
        self.note_replica(version);
    }

    /// Remembers which replica served `version`, which the record must describe.
    pub(crate) fn note_replica(&mut self, version: &Version) {
        let Some(server) = &version.replica else { return };
        let known_since = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let new = Replicas { known_since, validator_by_server: BTreeMap::new() };
        let validators = &mut self.replicas.get_or_insert(new).validator_by_server;
        validators.insert(server.clone(), version.validator.clone());
    }

    /// Whether the origin's `version` and first bytes are those that were recorded.
    pub(crate) fn describes(&self, version: &Version, head: &[u8]) -> bool {
        let agree = |recorded: &Option<String>, seen: &Option<String>| {
            recorded.as_ref().zip(seen.as_ref()).is_none_or(|(recorded, seen)| recorded == seen)
        };
        let is_a_replica =
            |(replicas, server): (&Replicas, &String)| replicas.include(server, &version.validator);
        self.stated_size == version.size
            && (self.validator == version.validator
                || self.replicas.as_ref().zip(version.replica.as_ref()).is_some_and(is_a_replica))
            && self.head == keys::hash([head])
            && agree(&self.changed, &version.changed)
            && agree(&self.digest, &version.digest)
    }

    pub(crate) fn is_of_version_1(&self) -> bool {
        self.version < RECORD_VERSION
    }

    /// Upgrades a record of version 1, and removes and returns the identities that it cannot keep.
    ///
    /// In version 1, copies of one file shared their identities, whatever had been added to each.
    /// So the chunks under an identity that another record has too may be the other file's.
    pub(crate) fn upgrade(
        &mut self,
        seen: Option<&Version>,
        has_one_owner: impl Fn(&String) -> bool,
    ) -> BTreeSet<String> {
        let (kept, doubtful) =
            std::mem::take(&mut self.identities).into_iter().partition(has_one_owner);
        self.version = RECORD_VERSION;
        self.identities = kept;
        self.changed = seen.and_then(|version| version.changed.clone());
        doubtful
    }

    /// Computes a table's identity. Two files share one only if their digests are equal. `key` is
    /// this record's key.
    pub(crate) fn identity(&self, key: &str, table: &TableBytes) -> String {
        let size = self.size.to_le_bytes();
        let described = [table.header, &size, table.record];
        let location = [key.as_bytes(), self.validator.as_bytes()];
        let location_of_version_1 = location.into_iter().filter(|_| !table.has_own_uuid);
        let inherited = keys::hash(described.into_iter().chain(location_of_version_1));
        if self.identities.contains(&inherited) {
            return inherited;
        }
        let changed = self.changed.as_deref().unwrap_or_default().as_bytes();
        match &self.digest {
            Some(digest) => keys::hash(described.into_iter().chain([digest.as_bytes()])),
            None => keys::hash(described.into_iter().chain(location).chain([changed])),
        }
    }
}
