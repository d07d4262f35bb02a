//! ROOT's file format: the container, streamer records, TTree and RNTuple.
//!
//! This crate turns bytes into columns. It does no I/O: the caller supplies a [`Fetch`].

mod bytes;
mod container;
mod error;
mod fetch;
mod key;
mod packing;
mod page;
mod rntuple;
mod streamer;
mod table;
mod ttree;
mod type_name;

pub use container::{Container, Entry};
pub use error::{Error, ErrorKind, Result};
pub use fetch::Fetch;
pub use page::{Page, PageInfo};
pub use table::{Column, Counter, Part, PartKind, Stored, StreamId, Table};
