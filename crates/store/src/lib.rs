//! Ranged reads, object stores and atomic writes, on disks, HTTP, S3 and DAOS. This crate knows
//! nothing of ROOT.

pub mod buffer_pool;
mod daos;
mod directory;
mod http;
pub mod interruption;
mod local;
mod network;
mod objects;
mod remote;
mod s3;
mod secrets;
mod server;
mod staged;
mod urls;

use std::io;

pub use http::{Payload, Request, crypto_provider};
pub use local::LocalFile;
pub use network::{Network, Options, Traffic};
pub use objects::{ObjectInfo, ObjectStore, Speed};
pub use remote::{Remote, Version, read_merged};
pub use s3::S3Options;
pub use secrets::{S3Keys, Secrets, Token};
pub use server::{Operation, PROTOCOL_HEADER, PROTOCOL_VERSION, Refusal, Server};
pub use staged::{Patch, StagedFile};
pub use urls::{is_url, without_secrets};

/// The bytes of an open file of known size.
///
/// A source is opened once, read at any offsets by any number of threads at once, and closed by
/// dropping it. A holder of many can swap each for one [without a
/// descriptor](Self::without_descriptor).
pub trait Source: Send + Sync {
    /// The length in bytes.
    fn size(&self) -> u64;

    /// Fills all of `out` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// Returns a source of the same bytes that holds no file open. None if this one holds none.
    fn without_descriptor(&self) -> Option<Box<dyn Source>> {
        None
    }
}

impl Source for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let bytes = self.get(offset as usize..).and_then(|rest| rest.get(..out.len()));
        out.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}
