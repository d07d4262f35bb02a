//! Places that keep whole objects by name.

use std::io;

#[derive(Clone, Debug)]
pub struct Listed {
    pub key: String,
    pub size: u64,
    /// In seconds since 1970, if the store keeps it.
    pub written: Option<u64>,
}

/// What a store usually takes to give an object.
#[derive(Clone, Copy)]
pub struct Speed {
    pub seconds_per_object: f64,
    pub bytes_per_second: f64,
}

impl Speed {
    /// Whether the store answers so soon that few requests need be under way.
    pub fn is_of_a_disk(self) -> bool {
        self.seconds_per_object < 1e-4
    }
}

/// Keys are names joined by `/`. An object appears whole or not at all.
pub trait ObjectStore: Send + Sync {
    /// `likely_len` spares some stores a round trip.
    fn get(&self, key: &str, likely_len: usize) -> io::Result<Option<Vec<u8>>>;

    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()>;

    /// One that is not there is no error.
    fn delete(&self, key: &str) -> io::Result<()>;

    /// All that lie below `folder`.
    fn list(&self, folder: &str) -> io::Result<Vec<Listed>>;

    /// The keys in a folder that has no folders.
    fn keys_in(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(self.list(folder)?.into_iter().map(|object| object.key).collect())
    }

    /// About how fast it gives objects, which decides what is worth keeping in it.
    fn speed(&self) -> Speed;

    /// The most that it should be given, where filling it would do harm.
    fn limit(&self) -> Option<u64> {
        None
    }

    /// Whether that is so can sometimes be told without a listing.
    fn surely_fits_in(&self, _size: u64) -> bool {
        false
    }
}
