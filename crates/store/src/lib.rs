//! Ranged reads from where the bytes are kept, and safe writes. This crate knows nothing of ROOT.

mod daos;
mod directory;
mod http;
pub mod interruption;
mod local;
mod naming;
mod network;
mod objects;
mod remote;
mod s3;
mod secrets;
mod server;
pub mod spare;
mod staged;

use std::io;

pub use http::{Payload, Request, cryptography};
pub use local::LocalFile;
pub use naming::{is_url, without_secrets};
pub use network::{Network, Options, Traffic};
pub use objects::{Listed, ObjectStore, Speed};
pub use remote::{Remote, Version, read_merged};
pub use s3::S3Options;
pub use secrets::{S3Keys, Secrets, Token};
pub use server::{Operation, PROTOCOL_HEADER, PROTOCOL_VERSION, Refusal, Server};
pub use staged::{Patch, StagedFile};

/// An open object of known size, which any number of threads read at once.
pub trait Source: Send + Sync {
    fn size(&self) -> u64;

    /// Fills all of `out` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// The same bytes from a source that holds no file open, if this one does.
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
