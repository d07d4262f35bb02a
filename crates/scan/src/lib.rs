//! Opens tables and decodes their pages into batches.
//!
//! A [`Table`] is shared between threads. Each thread reads it through a [`Scanner`] of its own,
//! or through what is built on that: whole arrays, a page at a time, or event by event.

mod ahead;
mod array_reader;
mod arrow;
mod bulk;
mod comparison;
mod error;
mod events;
mod file;
mod recoding;
mod row_reader;
mod scanner;
mod stream;
mod table;

pub use array_reader::ArrayReader;
pub use arrow::{ArrowStream, record_batch};
pub use bulk::{BulkReader, Destination};
pub use comparison::compare_with_origin;
pub use error::{Error, Result};
pub use events::Events;
pub use file::File;
pub use row_reader::{RowReader, Slice};
pub use scanner::Scanner;
pub use skirret_cache::{Fetcher, Pushdown};
pub use skirret_format::{
    Axis, Column, Entry, Histogram, HistogramOptions, Links, Profile, Role, StoredFriend,
    covering_limits,
};
pub use skirret_store::{Operation, Refusal, Server};
pub use table::Table;
