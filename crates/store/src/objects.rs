//! Places that keep whole objects by name.

use std::io;

#[derive(Clone, Debug)]
pub struct Listed {
    pub key: String,
    pub size: u64,
    /// In seconds since 1970.
    pub written: u64,
}

/// Keys are names joined by `/`. An object appears whole or not at all.
pub trait ObjectStore: Send + Sync {
    fn get(&self, key: &str) -> io::Result<Option<Vec<u8>>>;

    fn put(&self, key: &str, bytes: &[u8]) -> io::Result<()>;

    /// One that is not there is no error.
    fn delete(&self, key: &str) -> io::Result<()>;

    /// All that lie below `folder`.
    fn list(&self, folder: &str) -> io::Result<Vec<Listed>>;
}
