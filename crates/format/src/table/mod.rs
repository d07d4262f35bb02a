//! Tables of either format behind one interface, for reading, writing, copying and caching.

mod copier;
mod encoded;
mod memory;
mod metadata;
mod open;
mod page_info;
mod recoded;
mod stored;
mod tree_builder;
mod writer;

pub use copier::TableCopier;
pub use encoded::Schema;
pub use metadata::Table;
pub use page_info::PageInfo;
pub use recoded::RecodeGoal;
pub use stored::StoredTable;
pub use writer::{Format, TableWriter};
