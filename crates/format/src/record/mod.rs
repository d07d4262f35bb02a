//! Records, the units of a file: a key, and then a payload that may be compressed.

mod basket_header;
mod key;
mod stored;

pub(crate) use basket_header::BasketHeader;
pub(crate) use key::{Extent, Key, LAST_SMALL_VERSION, Record};
pub use stored::StoredRecord;
pub(crate) use stored::{LARGE_FILE_START, Label, holds_branches, now};
