//! How the entries of a branch of objects are serialised, in the form that the decoder follows.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::columnar::{Counter, Packing};
use crate::streamer::NumberType;

/// Set in the version of a container whose items are written one member after another.
pub(super) const MEMBER_WISE: u16 = 0x4000;

/// Describes how to split the entries of one branch into flat arrays.
#[derive(Serialize, Deserialize)]
pub(super) struct Decoder {
    /// How each entry is serialised.
    pub entry: Item,
    /// How the numbers of each array are packed.
    pub packings: Vec<Packing>,
    /// The counters in other branches that entries depend on.
    pub counters: Vec<Counter>,
}

/// How a value is serialised. Fields such as `array`, `lengths` and `bytes` are the indices of the
/// arrays that it is decoded into.
#[derive(Serialize, Deserialize)]
pub(super) enum Item {
    Number {
        array: usize,
        width: usize,
    },
    /// The `fBits` of a `TObject`.
    Bits {
        array: usize,
    },
    Text {
        form: TextForm,
        lengths: usize,
        bytes: usize,
    },
    /// A fixed number of an item.
    Repeated(usize, Box<Item>),
    /// A list whose length is stored elsewhere.
    Counted {
        count: Count,
        per_count: usize,
        lengths: usize,
        items: Box<Item>,
    },
    /// One member of each item of a split collection. The number is an index into
    /// [`Decoder::counters`].
    Split(usize, Box<Item>),
    /// A length and the items, as in `std::vector` or `TArrayF`.
    Container {
        is_framed_as_member: bool,
        lengths: usize,
        items: Box<Item>,
    },
    /// A `TClonesArray`.
    Clones {
        lengths: usize,
        items: Object,
    },
    Object(Object),
    Pointer {
        declared: String,
        pointees: Vec<Pointee>,
    },
    /// The id and bits of a `TObject`. For a `TRef`, the id goes to the array `reference`.
    TObject {
        reference: Option<usize>,
    },
    /// The class name that starts each entry of a `TBranchObject`.
    ClassName(String),
    /// A `TList`, or a `TObjArray`.
    Collection {
        is_array: bool,
        lengths: usize,
        items: Box<Item>,
    },
    /// Objects in a frame. Without a count, there are as many as fill that.
    CountedObjects {
        count: Option<Count>,
        lengths: usize,
        items: Box<Item>,
    },
    /// A whole entry, undecoded. See [`verbatim`](super::verbatim).
    Verbatim {
        lengths: usize,
        bytes: usize,
        displacements: usize,
    },
    /// A value that we cannot read, with the reason. It does no harm in an empty list or behind a
    /// null pointer.
    #[serde(skip)]
    Refused(Error),
}

/// One of the classes that a pointer may point to.
#[derive(Serialize, Deserialize)]
pub(super) struct Pointee {
    pub class: String,
    /// The array that gets a one for each object of this class, and a zero for any other pointer.
    pub lengths: usize,
    pub object: Item,
}

/// How a string is serialised.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum TextForm {
    /// A length of one or five bytes and the characters, as in a `TString`.
    Bare,
    /// Like `Bare`, but framed when it is a member: `std::string`, and arrays of `TString`.
    Standard,
    /// A `char *`, with four bytes of length.
    Pointer,
    /// The string of a `TLeafC`. Like `Bare`, but an empty one takes no bytes at all.
    Leaf,
}

/// Where the length of a list comes from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Count {
    /// An earlier member of the same object, decoded into `array`. With `has_flag`, a byte before
    /// the list says whether its pointer is null.
    Member { array: usize, number: NumberType, has_flag: bool },
    /// Another branch, as an index into [`Decoder::counters`].
    Branch(usize),
    /// A flag, and then as many items of this size as the entry has room for.
    RestOfEntry(usize),
}

/// How the objects of one class are serialised.
#[derive(Serialize, Deserialize)]
pub(super) struct Object {
    pub class: String,
    pub members: Vec<Item>,
    pub form: ObjectForm,
    /// The version and the checksum of the layout that the members follow, if the file gives one.
    pub identity: Option<(i64, i64)>,
}

/// What surrounds the members of an object.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ObjectForm {
    /// A byte count and a version come first.
    Framed,
    /// A base class, which is framed except where objects are written member-wise.
    Base,
    /// The members alone, as at the top of an entry.
    Unframed,
    /// A key and a value, each written as the item of a container is.
    MapEntry,
}
