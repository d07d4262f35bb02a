//! RNTuple, after version 1 of its binary format specification.

mod anchor;
mod column_type;
mod columns;
mod copier;
mod envelope;
mod field_copier;
mod fields;
mod metadata;
mod node;
mod open;
mod output;
mod page_buffers;
mod page_list;
mod schema;
mod sealing;
mod stored;
mod stored_page;
mod writer;

pub(crate) use copier::NTupleCopier;
pub(crate) use open::{OpenedNTuple, open};
pub(crate) use page_list::{ListedPage, NTupleStreams};
pub(crate) use stored::StoredNTuple;
pub(crate) use stored_page::StoredPage;
pub(crate) use writer::NTupleWriter;
