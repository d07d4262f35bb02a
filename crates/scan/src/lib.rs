//! Opens tables and decodes their pages into batches.
//!
//! A [`Table`] is shared between threads. Each thread reads it through a [`Scanner`] of its own.

mod error;
mod file;
mod scanner;
mod stream;
mod table;

pub use error::{Error, Result};
pub use file::File;
pub use scanner::Scanner;
pub use skirret_format::{Column, Entry};
pub use table::Table;
