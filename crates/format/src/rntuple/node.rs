//! The map from an array's buffers to physical columns.

/// Where the buffers of an array go. The numbers are the ids of columns.
pub(super) enum Node {
    Numbers(usize),
    Text {
        ends: usize,
        bytes: usize,
    },
    /// A list, or an optional value as a list of one item or none.
    List {
        ends: usize,
        items: Box<Node>,
    },
    Regular(Box<Node>),
    Record(Vec<Node>),
    Union {
        switch: usize,
        variants: Vec<Node>,
    },
    /// The lengths of another field's lists, which take no room.
    Lengths,
}
