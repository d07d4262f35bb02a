//! Builds a tree as a script does. It may be read or saved at any time.

mod branches;
mod copying;
mod saving;
mod tree;

pub use branches::NewLeaf;
pub use saving::TreeHeader;
pub use tree::TreeBuilder;
