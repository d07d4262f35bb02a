//! An object store in a DAOS container.

mod call;
mod container;
mod driver;
mod library;

use std::ffi::CString;
use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use twox_hash::XxHash3_64;

use self::call::{Call, Code, PoolInfo, Verb};
use self::container::{Address, NUM_BUCKETS, failure};
use self::driver::Driver;
use self::library::Library;
use crate::{ObjectInfo, ObjectStore, Speed, buffer_pool};

const MAX_LABEL_LEN: usize = 127;
/// A listing asks for this many sizes at a time, so that other callers are not starved.
const SIZES_AT_ONCE: usize = 1024;

/// An [`ObjectStore`] that hashes its keys into the key-value objects of a container.
pub(crate) struct DaosStore {
    library: &'static Library,
    address: Address,
    timeout: Duration,
    limit: OnceLock<Option<u64>>,
}

/// A folder's keys share a bucket, so that it can be listed without reading the others.
fn bucket_of_folder(folder: &str) -> usize {
    (XxHash3_64::oneshot(folder.as_bytes()) % NUM_BUCKETS as u64) as usize
}

fn bucket_of(key: &str) -> usize {
    bucket_of_folder(key.rsplit_once('/').map_or("", |(folder, _)| folder))
}

impl DaosStore {
    pub(crate) fn new(pool_and_container: &str, timeout: Duration) -> io::Result<Self> {
        let label = |text: &str| {
            let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b":._-".contains(&byte);
            let is_label =
                (1..=MAX_LABEL_LEN).contains(&text.len()) && text.bytes().all(is_allowed);
            CString::new(text).ok().filter(|_| is_label)
        };
        let names = pool_and_container.trim_end_matches('/').split_once('/');
        let address = names.and_then(|(pool, container)| {
            Some(Address { pool: label(pool)?, container: label(container)? })
        });
        let address = address.ok_or_else(|| {
            io::Error::other("a cache in DAOS is daos://POOL/CONTAINER, each a label or a UUID")
        })?;
        Ok(Self { library: Library::get()?, address, timeout, limit: OnceLock::new() })
    }

    /// Runs `calls`, and returns those whose key exists, even if the value did not fit. `doing`
    /// names the action in errors.
    fn run(&self, doing: &str, calls: Vec<Call>) -> io::Result<Vec<Call>> {
        let ended = Driver::of(self.library, &self.address)?.run(calls, self.timeout)?;
        let outcome = |call: Call| match (call.code, &call.verb) {
            (Code::SUCCESS, _) | (Code::VALUE_TOO_LONG, Verb::Get { .. }) => Some(Ok(call)),
            (Code::ABSENT, Verb::Get { .. } | Verb::Remove | Verb::List(_)) => None,
            (code, _) => Some(Err(failure(self.library, doing, code))),
        };
        ended.into_iter().filter_map(outcome).collect()
    }

    fn keys(&self, buckets: impl Iterator<Item = usize>, folder: &str) -> io::Result<Vec<String>> {
        let mut keys = Vec::new();
        let prefix = format!("{folder}/");
        let mut calls: Vec<_> = buckets.map(Call::list).collect();
        while !calls.is_empty() {
            calls = self.run("listing", calls)?;
            calls.retain(|call| {
                let Verb::List(page) = &call.verb else { return false };
                let below = page.keys(&call.bytes).filter(|key| key.starts_with(&prefix));
                keys.extend(below.map(String::from));
                !page.is_last()
            });
        }
        Ok(keys)
    }

    fn space(&self) -> Option<Box<PoolInfo>> {
        let call = Call::new(Verb::Space(PoolInfo::space_query()), 0, "", Vec::new());
        match self.run("asking for the pool's size", vec![call]).ok()?.pop()?.verb {
            Verb::Space(info) => Some(info),
            _ => None,
        }
    }
}

impl ObjectStore for DaosStore {
    fn get(&self, key: &str, likely_len: usize) -> io::Result<Option<Vec<u8>>> {
        let mut capacity = likely_len.max(1);
        loop {
            let ended = self.run("reading", vec![Call::get(bucket_of(key), key, capacity)])?.pop();
            match ended {
                Some(Call { verb: Verb::Get { size }, bytes, .. }) if size > bytes.capacity() => {
                    capacity = size;
                    buffer_pool::recycle(bytes);
                }
                ended => return Ok(ended.map(|call| call.bytes)),
            }
        }
    }

    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        let mut copy = buffer_pool::take(bytes.len());
        copy.extend_from_slice(bytes);
        let ended = self.run("writing", vec![Call::new(Verb::Put, bucket_of(key), key, copy)])?;
        ended.into_iter().for_each(|call| buffer_pool::recycle(call.bytes));
        Ok(())
    }

    fn speed(&self) -> Speed {
        Speed { seconds_per_object: 2e-4, bytes_per_second: 7e8 }
    }

    fn delete(&self, key: &str) -> io::Result<()> {
        self.run("deleting", vec![Call::new(Verb::Remove, bucket_of(key), key, Vec::new())])
            .map(drop)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<ObjectInfo>> {
        let mut listed = Vec::new();
        for keys in self.keys(0..NUM_BUCKETS, folder)?.chunks(SIZES_AT_ONCE) {
            let calls = keys.iter().map(|key| Call::get(bucket_of(key), key, 0)).collect();
            listed.extend(self.run("listing", calls)?.into_iter().filter_map(|call| {
                let Verb::Get { size } = call.verb else { return None };
                Some(ObjectInfo {
                    key: call.key.into_string().ok()?,
                    size: size as u64,
                    written: None,
                })
            }));
        }
        Ok(listed)
    }

    fn keys_in(&self, folder: &str) -> io::Result<Vec<String>> {
        self.keys([bucket_of_folder(folder)].into_iter(), folder)
    }

    /// A pool refuses writes at about two thirds of its size, and frees space only after a while.
    fn limit(&self) -> Option<u64> {
        *self.limit.get_or_init(|| self.space().map(|info| info.value_capacity() / 2))
    }

    fn surely_fits_in(&self, size: u64) -> bool {
        self.space().is_some_and(|info| info.used() <= size)
    }
}
