//! ROOT's file format: the container, streamer records, TTree and RNTuple.
//!
//! This crate turns bytes into columns and back. It does no I/O: the caller supplies a [`Fetch`] or
//! a [`Sink`].

mod bytes;
mod columns;
mod container;
mod container_writer;
mod directory;
mod error;
mod fetch;
mod key;
mod links;
mod memory;
mod objects;
mod packing;
mod page;
mod parsed;
mod recoded;
mod record;
mod recovery;
mod rntuple;
mod spline;
mod streamer;
mod table;
mod table_copier;
mod table_writer;
mod ttree;
mod type_name;
mod validity;

pub use columns::Columns;
pub use container::Container;
pub use container_writer::{ContainerWriter, Sink};
pub use directory::Entry;
pub use error::{Error, ErrorKind, Result};
pub use fetch::Fetch;
pub use links::{Links, StoredFriend, StoredIndex};
pub use objects::{Body, Deferred, Instance, Merging, Opaque, Value, merging_of};
pub use page::{Page, PageInfo, Serialized, no_counter};
pub use parsed::Schema;
pub use recoded::Aim;
pub use record::StoredRecord;
pub use spline::Spline;
pub use streamer::Catalogue;
pub use table::{Column, Counter, Part, PartKind, Role, Stored, StreamId, Table};
pub use table_copier::{Recoding, StoredTable, TableCopier};
pub use table_writer::{Format, Storage, TableWriter};
pub use ttree::{
    Attachments, BasketTotals, BranchSummary, DraftTree, LeafSummary, NewLeaf, TreeHeader,
    TreeIndex,
};
pub use validity::ValidityBits;
