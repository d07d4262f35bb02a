//! ROOT's file format: the container, streamer records, TTree and RNTuple.
//!
//! This crate turns bytes into columns and back. It does no I/O: the caller supplies a [`Fetch`] or
//! a [`Sink`].
//!
//! Its layers, from the bottom up, each import only from those before them:
//!
//! 1. `error`, `bytes`, `io` and `type_name`: errors, byte cursors, the I/O traits, C++ type names.
//! 2. `record`: keys and their payloads.
//! 3. `columnar`: the columns, parts and decompressed pages that both formats share.
//! 4. `streamer`: ROOT's serialisation of C++ objects.
//! 5. `container`: the file's header and directories.
//! 6. `ttree`, `rntuple` and `objects`: what a file holds. None of them imports another.
//! 7. `table`: one interface, which dispatches to `ttree` or `rntuple`.
//!
//! A layer may add methods to a type of a lower one: `objects` and `table` do so for [`Container`].

mod bytes;
mod columnar;
mod container;
mod error;
mod io;
mod objects;
mod record;
mod rntuple;
mod streamer;
mod table;
mod ttree;
mod type_name;

pub use columnar::{
    Column, Columns, Counter, Page, Part, PartKind, Recoding, Role, Serialized, Storage, Stored,
    StreamId, no_counter,
};
pub use container::{Container, ContainerWriter, Entry};
pub use error::{Error, ErrorKind, Result};
pub use io::{Fetch, Sink};
pub use objects::{Body, Deferred, Instance, Merging, Opaque, Spline, Value, merging_of};
pub use record::StoredRecord;
pub use streamer::Catalogue;
pub use table::{
    Format, PageInfo, RecodeGoal, Schema, StoredTable, Table, TableCopier, TableWriter,
};
pub use ttree::{
    Attachments, BasketTotals, BranchSummary, LeafSummary, Links, NewLeaf, StoredFriend,
    StoredIndex, TreeBuilder, TreeHeader, TreeIndex, ValidityBits,
};
