//! Opens tables and decodes their pages into batches.
//!
//! A frame reads batches of a [`Source`], such as a [`Table`]. A table can also be read as whole
//! arrays, a page at a time, or event by event.

mod array_reader;
mod arrow;
mod bulk;
mod cached;
mod comparison;
mod error;
mod events;
mod file;
mod floor;
mod friends;
mod gather;
mod prefetch;
mod recoding;
mod scanner;
mod schemas;
mod skim;
mod source;
mod stream;
mod table;

pub use array_reader::ArrayReader;
pub use arrow::{ArrowStream, record_batch};
pub use bulk::{BulkReader, Destination};
pub use comparison::compare_with_origin;
pub use error::{Error, Result};
pub use events::Events;
pub use file::File;
pub use friends::{Friend, Friends};
use scanner::Scanner;
pub use skim::{Parts, Skim, SkimWriter};
pub use skirret_cache::{CachedItems, Fetcher, Fingerprint, Layer, Pushdown};
pub use skirret_format::{
    Body, Column, Deferred, Entry, Instance, Links, Merging, Opaque, Role, StoredFriend,
    StoredIndex, Value, merging_of,
};
pub use skirret_store::{Operation, Refusal, Server, Speed};
pub use source::{Pages, Reader, Source, Validity};
pub use table::{Table, VERBATIM};
