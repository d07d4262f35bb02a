//! ROOT's fill buffer.

use serde::{Deserialize, Serialize};

/// ROOT's fill buffer: the first entries of a histogram, kept until its limits are fitted to them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    /// How many entries it has room for.
    pub capacity: usize,
    /// For each entry, its weight and then its values.
    pub values: Vec<f64>,
    /// Whether the buffered entries are in the cells too. The next fill then clears the cells
    /// again.
    pub is_flushed: bool,
}
