//! Lists, checks and prunes a cache. Objects with names that no cache writes are never touched.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use serde::Serialize;
use skirret_column::parallel;
use skirret_store::ObjectInfo;

use crate::keys::{self, Kind};
use crate::record::Record;
use crate::uses::{self, Uses, now};
use crate::{Cache, Layer, lock};

const THREADS: usize = 8;
/// A run that finds this many logs of uses merges them.
const MAX_LOGS: usize = 32;
const SHORT_OBJECT_LEN: usize = 16 << 10;
const MAX_LISTINGS: usize = 3;
/// An unfinished object that is older than this has lost its writer.
const MAX_WRITE_SECONDS: u64 = 3600;

/// A summary of a cache's contents. Reaches Python as JSON.
#[derive(Serialize)]
pub struct Inventory {
    pub objects: u64,
    pub bytes: u64,
    pub chunks: u64,
    pub layers: Layers,
    pub files: Vec<CachedFile>,
}

type Layers = BTreeMap<Layer, Amount>;

/// A number of objects, and their total size.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Amount {
    pub objects: u64,
    pub bytes: u64,
}

/// Adds up objects by layer, given each one's layer and size.
fn by_layer(objects: impl Iterator<Item = (Layer, u64)>) -> Layers {
    let mut layers = Layers::from(Layer::ALL.map(|layer| (layer, Amount::default())));
    for (layer, size) in objects {
        let amount = layers.entry(layer).or_default();
        amount.objects += 1;
        amount.bytes += size;
    }
    layers
}

/// What a cache holds of one file.
#[derive(Serialize)]
pub struct CachedFile {
    pub url: String,
    /// The size of the whole file at its origin.
    pub size: u64,
    pub chunks: u64,
    /// The total size of its cached chunks.
    pub cached_bytes: u64,
    pub layers: Layers,
}

/// How much a pruning or a check has removed.
#[derive(Default, Serialize)]
pub struct Removed {
    pub objects: u64,
    pub bytes: u64,
    /// How many objects were examined.
    pub of_objects: u64,
}

impl Cache {
    fn own_objects(&self) -> io::Result<Vec<(Kind, ObjectInfo)>> {
        let listed = self.store.list(keys::ROOT)?.into_iter();
        Ok(listed.filter_map(|object| Some((keys::kind_of(&object.key)?, object))).collect())
    }

    /// Reads the payloads at `keys`, skipping objects that are missing or damaged.
    fn payloads(&self, keys: Vec<&str>) -> io::Result<Vec<Vec<u8>>> {
        let read = |key: &str| {
            Ok(self
                .store
                .get(key, SHORT_OBJECT_LEN)?
                .and_then(|object| keys::verified_payload(key, object)))
        };
        parallel::map(THREADS, keys, read).into_iter().filter_map(Result::transpose).collect()
    }

    fn remove(&self, objects: Vec<&ObjectInfo>, of_objects: usize) -> io::Result<Removed> {
        let count = objects.len() as u64;
        let bytes = objects.iter().map(|object| object.size).sum();
        self.delete_all(objects.iter().map(|object| &*object.key).collect())?;
        Ok(Removed { objects: count, bytes, of_objects: of_objects as u64 })
    }

    fn delete_all(&self, keys: Vec<&str>) -> io::Result<()> {
        parallel::map(THREADS, keys, |key| self.store.delete(key)).into_iter().collect()
    }

    /// Lists the store, and sums its objects by layer and by file.
    pub fn inventory(&self) -> io::Result<Inventory> {
        let objects = self.own_objects()?;
        // Group the sizes by the key of a file's metadata, or by the folder of a table's objects.
        let mut groups = HashMap::<&str, Vec<(Layer, u64)>>::new();
        for (kind, ObjectInfo { key, size, .. }) in &objects {
            let folder = key.rsplit_once('/').unwrap_or_default().0;
            let group = groups.entry(if *kind == Kind::Metadata { key } else { folder });
            group.or_default().extend(kind.layer().map(|layer| (layer, *size)));
        }
        let file = |record: Record| {
            let folders = record
                .identities
                .iter()
                .flat_map(|identity| Layer::ALL.map(|layer| keys::folder_of(layer, identity)));
            let names = folders.chain([keys::metadata(&record.metadata)]);
            let layers = by_layer(names.filter_map(|name| groups.get(&*name)).flatten().copied());
            let Amount { objects: chunks, bytes: cached_bytes } = layers[&Layer::Pages];
            CachedFile { url: record.url, size: record.size, chunks, cached_bytes, layers }
        };
        let layers = by_layer(groups.values().flatten().copied());
        let records = self.payloads(keys_of(&objects, Kind::Record))?;
        let mut files: Vec<_> =
            records.iter().filter_map(|payload| Record::parse(payload)).map(file).collect();
        files.sort_by(|a, b| a.url.cmp(&b.url));
        Ok(Inventory {
            objects: objects.len() as u64,
            bytes: objects.iter().map(|(_, object)| object.size).sum(),
            chunks: layers[&Layer::Pages].objects,
            layers,
            files,
        })
    }

    /// Whether just one record lists an identity. False if the records cannot be read.
    pub(crate) fn has_one_owner(&self, identity: &str) -> bool {
        let count_owners = || {
            let keys = self.store.keys_in(&keys::records())?;
            let is_record = |key: &&str| keys::kind_of(key) == Some(Kind::Record);
            let payloads =
                self.payloads(keys.iter().map(String::as_str).filter(is_record).collect())?;
            let mut owners = HashMap::new();
            for record in payloads.iter().filter_map(|payload| Record::parse(payload)) {
                record
                    .identities
                    .into_iter()
                    .for_each(|identity| *owners.entry(identity).or_default() += 1);
            }
            io::Result::Ok(owners)
        };
        self.owners.get_or_init(|| count_owners().unwrap_or_default()).get(identity) == Some(&1)
    }

    /// Runs `work`, and counts the objects that it has removed.
    pub fn removed_by(&self, work: impl FnOnce()) -> io::Result<Removed> {
        let before = self.own_objects()?;
        work();
        let after: HashSet<_> =
            self.own_objects()?.into_iter().map(|(_, object)| object.key).collect();
        let is_gone = |(kind, object): &&(Kind, ObjectInfo)| {
            *kind != Kind::Uses && !after.contains(&object.key)
        };
        let sizes: Vec<_> = before.iter().filter(is_gone).map(|(_, object)| object.size).collect();
        Ok(Removed {
            objects: sizes.len() as u64,
            bytes: sizes.iter().sum(),
            of_objects: before.len() as u64,
        })
    }

    /// Removes the objects that fail their checksums.
    pub fn verify(&self) -> io::Result<Removed> {
        let objects = self.own_objects()?;
        let finished =
            objects.iter().filter(|(kind, _)| *kind != Kind::Unfinished).map(|(_, object)| object);
        let finished: Vec<_> = finished.collect();
        let check = |object: &'_ ObjectInfo| {
            let bytes = self.store.get(&object.key, object.size as usize)?;
            Ok(bytes.is_some_and(|bytes| keys::verified_payload(&object.key, bytes).is_none()))
        };
        let are_damaged = parallel::map(THREADS, finished.clone(), check)
            .into_iter()
            .collect::<io::Result<Vec<_>>>()?;
        let damaged = finished
            .iter()
            .zip(are_damaged)
            .filter_map(|(object, is_damaged)| is_damaged.then_some(*object));
        self.remove(damaged.collect(), finished.len())
    }

    /// Lists the objects, and merges all logs of their uses.
    fn objects_and_uses(&self) -> io::Result<(Vec<(Kind, ObjectInfo)>, Uses)> {
        let mut objects = Vec::new();
        let mut last_uses = Uses::default();
        // A log that has vanished was merged into one that this listing lacks, so list again.
        for _ in 0..MAX_LISTINGS {
            objects = self.own_objects()?;
            let logs = self.payloads(keys_of(&objects, Kind::Uses))?;
            logs.iter().for_each(|log| last_uses.merge(log));
            if logs.len() == keys_of(&objects, Kind::Uses).len() {
                break;
            }
        }
        // Add our own uses last, since more may have been written during the listing.
        last_uses.merge(&lock(&self.uses).log());
        Ok((objects, last_uses))
    }

    /// Evicts the objects that are likely to save least, until the rest fit in `max_size` bytes.
    /// With a `layer`, only its objects count, and only those are evicted.
    pub fn prune(&self, max_size: u64, layer: Option<Layer>) -> io::Result<Removed> {
        let _guard = lock(&self.pruning);
        let (objects, last_uses) = self.objects_and_uses()?;
        let started = now();
        // An object in no log yet counts as used at the very end of the second of its writing, or
        // else now.
        let last_use = |object: &ObjectInfo| {
            let written = object.written.map(|seconds| seconds.saturating_mul(1000));
            match last_uses.last(&object.key) {
                Some(used) => used.max(written.unwrap_or(0)),
                None => written.map_or(started, |written| written.saturating_add(999)),
            }
        };
        let is_lasting =
            |(kind, _): &&(Kind, ObjectInfo)| !matches!(kind, Kind::Uses | Kind::Unfinished);
        let is_in_scope =
            |(kind, _): &&(Kind, ObjectInfo)| layer.is_none() || kind.layer() == layer;
        let (mut kept, untouched): (Vec<_>, Vec<_>) =
            objects.iter().filter(is_lasting).partition(is_in_scope);
        // Records are worth most, and so are evicted after all that they vouch for. Positive
        // doubles are ordered like their bits.
        kept.sort_by_cached_key(|(kind, object)| {
            let unused = started.saturating_sub(last_use(object));
            Reverse((keys::worth_of(*kind, &object.key).after(unused).to_bits(), &object.key))
        });
        let mut size = keys::TRAILER_LEN as u64;
        let num_fitting = kept.iter().take_while(|(_, object)| {
            size += object.size + uses::MAX_BYTES_PER_OBJECT;
            size <= max_size
        });
        let evicted = kept.split_off(num_fitting.count());
        let abandoned = objects.iter().filter(|(kind, object)| {
            *kind == Kind::Unfinished
                && object.written.is_some_and(|time| time + MAX_WRITE_SECONDS < started / 1000)
        });
        let removed = self.remove(
            evicted.into_iter().chain(abandoned).map(|(_, object)| object).collect(),
            objects.len(),
        )?;

        let mut kept_uses = Uses::default();
        for (_, object) in kept.into_iter().chain(untouched) {
            kept_uses.note(&object.key, last_use(object));
        }
        self.replace_logs(keys_of(&objects, Kind::Uses), &kept_uses).map(|()| removed)
    }

    /// Writes a log of `uses`, merging the existing logs into it if there are many.
    pub(crate) fn add_log(&self, mut uses: Uses) -> io::Result<()> {
        let listed = self.store.keys_in(&keys::uses()).unwrap_or_default();
        let is_log = |key: &&str| keys::kind_of(key) == Some(Kind::Uses);
        let logs: Vec<_> = listed.iter().map(String::as_str).filter(is_log).collect();
        let joined = if logs.len() < MAX_LOGS { Vec::new() } else { logs };
        self.payloads(joined.clone())?.iter().for_each(|log| uses.merge(log));
        self.replace_logs(joined, &uses)
    }

    fn replace_logs(&self, logs: Vec<&str>, uses: &Uses) -> io::Result<()> {
        if !uses.is_empty() {
            let key = keys::new_uses();
            self.store.put(&key, &keys::with_trailer(&key, uses.log()))?;
        }
        self.delete_all(logs)
    }
}

fn keys_of(objects: &[(Kind, ObjectInfo)], kind: Kind) -> Vec<&str> {
    objects.iter().filter(|(other, _)| *other == kind).map(|(_, object)| &*object.key).collect()
}
