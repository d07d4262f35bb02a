//! Lists, checks and prunes a cache. Objects with names that no cache writes are never touched.

use std::collections::{HashMap, HashSet};
use std::io;

use serde::Serialize;
use skirret_column::parallel;
use skirret_store::Listed;

use crate::keys::{self, Kind};
use crate::record::Record;
use crate::uses::{self, Uses, now};
use crate::{Cache, lock};

const THREADS: usize = 8;
/// Whoever finds so many logs of uses joins them.
const MOST_LOGS: usize = 32;
const SHORT_OBJECT_LEN: usize = 16 << 10;
const MOST_LISTINGS: usize = 3;
/// An unfinished object that is older than this has lost its writer.
const LONGEST_WRITE_SECONDS: u64 = 3600;

#[derive(Serialize)]
pub struct Inventory {
    pub objects: u64,
    pub bytes: u64,
    pub chunks: u64,
    pub files: Vec<CachedFile>,
}

#[derive(Serialize)]
pub struct CachedFile {
    pub url: String,
    /// That of the whole file.
    pub size: u64,
    pub chunks: u64,
    pub cached_bytes: u64,
}

#[derive(Default, Serialize)]
pub struct Removed {
    pub objects: u64,
    pub bytes: u64,
    /// How many were looked at.
    pub of_objects: u64,
}

impl Cache {
    fn own_objects(&self) -> io::Result<Vec<(Kind, Listed)>> {
        let listed = self.store.list(keys::ROOT)?.into_iter();
        Ok(listed.filter_map(|object| Some((keys::kind_of(&object.key)?, object))).collect())
    }

    /// Those of the objects that are sound.
    fn payloads(&self, wanted: Vec<&str>) -> io::Result<Vec<Vec<u8>>> {
        let read = |key: &str| {
            Ok(self
                .store
                .get(key, SHORT_OBJECT_LEN)?
                .and_then(|object| keys::unsealed(key, object)))
        };
        parallel::map(THREADS, wanted, read).into_iter().filter_map(Result::transpose).collect()
    }

    fn remove(&self, objects: Vec<&Listed>, of_objects: usize) -> io::Result<Removed> {
        let (count, bytes) = (objects.len() as u64, objects.iter().map(|object| object.size).sum());
        self.delete_all(objects.iter().map(|object| &*object.key).collect())?;
        Ok(Removed { objects: count, bytes, of_objects: of_objects as u64 })
    }

    fn delete_all(&self, keys: Vec<&str>) -> io::Result<()> {
        parallel::map(THREADS, keys, |key| self.store.delete(key)).into_iter().collect()
    }

    pub fn inventory(&self) -> io::Result<Inventory> {
        let (objects, mut by_folder) = (self.own_objects()?, HashMap::<_, (u64, u64)>::new());
        for (_, chunk) in objects.iter().filter(|(kind, _)| *kind == Kind::Chunk) {
            let (count, bytes) =
                by_folder.entry(chunk.key.rsplit_once('/').unwrap_or_default().0).or_default();
            (*count, *bytes) = (*count + 1, *bytes + chunk.size);
        }
        let file = |record: Record| {
            let sums = record
                .identities
                .iter()
                .filter_map(|identity| by_folder.get(&*keys::chunks_of(identity)));
            let (chunks, cached_bytes) =
                sums.fold((0, 0), |(count, bytes), sums| (count + sums.0, bytes + sums.1));
            CachedFile { url: record.url, size: record.size, chunks, cached_bytes }
        };
        let records = self.payloads(keys_of(&objects, Kind::Record))?;
        let mut files: Vec<_> =
            records.iter().filter_map(|payload| Record::parse(payload)).map(file).collect();
        files.sort_by(|a, b| a.url.cmp(&b.url));
        Ok(Inventory {
            objects: objects.len() as u64,
            bytes: objects.iter().map(|(_, object)| object.size).sum(),
            chunks: by_folder.values().map(|(count, _)| count).sum(),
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
                record.identities.into_iter().for_each(|own| *owners.entry(own).or_default() += 1);
            }
            io::Result::Ok(owners)
        };
        self.owners.get_or_init(|| count_owners().unwrap_or_default()).get(identity) == Some(&1)
    }

    /// Counts the objects that are gone once `work` has run.
    pub fn removed_by(&self, work: impl FnOnce()) -> io::Result<Removed> {
        let before = self.own_objects()?;
        work();
        let after: HashSet<_> =
            self.own_objects()?.into_iter().map(|(_, object)| object.key).collect();
        let is_gone =
            |(kind, object): &&(Kind, Listed)| *kind != Kind::Uses && !after.contains(&object.key);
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
        let if_damaged = |object: &'_ Listed| {
            let found = self.store.get(&object.key, object.size as usize)?;
            Ok(found.is_some_and(|found| keys::unsealed(&object.key, found).is_none()))
        };
        let are_damaged = parallel::map(THREADS, finished.clone(), if_damaged)
            .into_iter()
            .collect::<io::Result<Vec<_>>>()?;
        let damaged = finished
            .iter()
            .zip(are_damaged)
            .filter_map(|(object, is_damaged)| is_damaged.then_some(*object));
        self.remove(damaged.collect(), finished.len())
    }

    fn objects_and_uses(&self) -> io::Result<(Vec<(Kind, Listed)>, Uses)> {
        let (mut objects, mut known) = (Vec::new(), Uses::default());
        // A log that is gone by now was joined into one that the listing does not have.
        for _ in 0..MOST_LISTINGS {
            objects = self.own_objects()?;
            let logs = self.payloads(keys_of(&objects, Kind::Uses))?;
            logs.iter().for_each(|log| known.absorb(log));
            if logs.len() == keys_of(&objects, Kind::Uses).len() {
                break;
            }
        }
        // Only now, since more may have been written during the listing.
        known.absorb(&lock(&self.uses).log());
        Ok((objects, known))
    }

    /// Removes what was used longest ago, until the rest fits in `max_size`.
    pub fn prune(&self, max_size: u64) -> io::Result<Removed> {
        let _one_at_a_time = lock(&self.pruning);
        let ((objects, known), started) = (self.objects_and_uses()?, now());
        // One that is in no log yet may have been written at the very end of its second, or just now.
        let last_use = |object: &Listed| {
            let written = object.written.map(|seconds| seconds.saturating_mul(1000));
            match known.last(&object.key) {
                Some(used) => used.max(written.unwrap_or(0)),
                None => written.map_or(started, |written| written.saturating_add(999)),
            }
        };
        let of_kinds =
            |kinds: &'static [Kind]| objects.iter().filter(|(kind, _)| kinds.contains(kind));

        // Chunks go before the records that were used with them, which are what vouches for them.
        let mut kept: Vec<_> = of_kinds(&[Kind::Record, Kind::Metadata, Kind::Chunk]).collect();
        kept.sort_by_key(|(kind, object)| {
            std::cmp::Reverse((
                last_use(object) + 1000 * u64::from(*kind != Kind::Chunk),
                &object.key,
            ))
        });
        let mut size = keys::SEAL_LEN as u64;
        let num_fitting = kept.iter().take_while(|(_, object)| {
            size += object.size + uses::MOST_BYTES_EACH;
            size <= max_size
        });
        let evicted = kept.split_off(num_fitting.count());
        let abandoned = of_kinds(&[Kind::Unfinished]).filter(|(_, object)| {
            object.written.is_some_and(|time| time + LONGEST_WRITE_SECONDS < started / 1000)
        });
        let removed = self.remove(
            evicted.into_iter().chain(abandoned).map(|(_, object)| object).collect(),
            objects.len(),
        )?;

        let mut of_kept = Uses::default();
        kept.iter().for_each(|(_, object)| of_kept.note(&object.key, last_use(object)));
        self.replace_logs(keys_of(&objects, Kind::Uses), &of_kept).map(|()| removed)
    }

    pub(crate) fn add_log(&self, mut uses: Uses) -> io::Result<()> {
        let found = self.store.keys_in(&keys::uses()).unwrap_or_default();
        let is_log = |key: &&str| keys::kind_of(key) == Some(Kind::Uses);
        let logs: Vec<_> = found.iter().map(String::as_str).filter(is_log).collect();
        let joined = if logs.len() < MOST_LOGS { Vec::new() } else { logs };
        self.payloads(joined.clone())?.iter().for_each(|log| uses.absorb(log));
        self.replace_logs(joined, &uses)
    }

    fn replace_logs(&self, logs: Vec<&str>, uses: &Uses) -> io::Result<()> {
        if !uses.is_empty() {
            let key = keys::new_uses();
            self.store.put(&key, &keys::sealed(&key, uses.log()))?;
        }
        self.delete_all(logs)
    }
}

fn keys_of(objects: &[(Kind, Listed)], kind: Kind) -> Vec<&str> {
    objects.iter().filter(|(found, _)| *found == kind).map(|(_, object)| &*object.key).collect()
}
