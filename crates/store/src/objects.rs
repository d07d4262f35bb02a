//! The interface to the stores that a cache can live in.

use std::io;

/// One object in a listing.
#[derive(Clone, Debug)]
pub struct ObjectInfo {
    pub key: String,
    pub size: u64,
    /// The modification time in seconds since 1970. None if the store does not keep it.
    pub written: Option<u64>,
}

/// The typical latency and bandwidth of reading from a store.
#[derive(Clone, Copy)]
pub struct Speed {
    pub seconds_per_object: f64,
    pub bytes_per_second: f64,
}

impl Speed {
    /// Whether the latency is so low that few concurrent requests are needed.
    pub fn is_disk_like(self) -> bool {
        self.seconds_per_object < 1e-4
    }
}

/// A store of whole objects by key: a directory, an S3 prefix or a DAOS container.
///
/// An object is created or replaced atomically by [`put`](Self::put), read whole by
/// [`get`](Self::get), and lasts until it is [deleted](Self::delete). Other processes may do any of
/// these at any time, so a listed object may be gone when it is read. Keys are names joined by `/`.
pub trait ObjectStore: Send + Sync {
    /// Reads an object. None if it does not exist. `likely_len` saves some stores a round trip.
    fn get(&self, key: &str, likely_len: usize) -> io::Result<Option<Vec<u8>>>;

    /// Creates or replaces an object.
    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()>;

    /// Deletes an object. A missing one is no error.
    fn delete(&self, key: &str) -> io::Result<()>;

    /// Lists all objects below `folder`, at any depth.
    fn list(&self, folder: &str) -> io::Result<Vec<ObjectInfo>>;

    /// Lists the keys in a folder without subfolders. Some stores do this much faster than `list`.
    fn keys_in(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(self.list(folder)?.into_iter().map(|object| object.key).collect())
    }

    /// The rough read speed, which decides what is worth keeping in the store.
    fn speed(&self) -> Speed;

    /// The most bytes that it should hold, for a store that suffers when full.
    fn limit(&self) -> Option<u64> {
        None
    }

    /// Whether the contents are known to fit in `size` bytes without a listing. False if in doubt.
    fn surely_fits_in(&self, _size: u64) -> bool {
        false
    }
}
