//! The file as a container of records: its header, its directories, and appending to it.

mod directory;
mod header;
mod open_directory;
mod reader;
mod recovery;
mod writer;

pub use directory::Entry;
pub(crate) use directory::split_path;
pub use reader::Container;
pub use writer::ContainerWriter;
