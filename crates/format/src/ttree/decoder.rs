//! The streamer path: takes serialised objects apart into flat arrays, a basket at a time.
//!
//! Numbers are only sorted into their arrays here. They are unpacked later, in bulk.

use serde::{Deserialize, Serialize};
use skirret_column::{Appender, Buffer, DType, Values};

use super::basket::Contents;
use super::number_vectors;
use super::verbatim::refers_to_places;
use crate::bytes::Cursor;
use crate::error::ensure;
use crate::packing::Packing;
use crate::page::{Array, Spacing};
use crate::streamer::{Frame, NumberType, Tag, read_bits, read_tobject};
use crate::{Counter, Error, Result};

/// Set in the version of a container whose items are written one member after another.
pub(super) const MEMBER_WISE: u16 = 0x4000;
/// Set in the bits of a `TClonesArray` that is written in that way.
const BYPASS_STREAMER: u32 = 1 << 12;
/// The most entries of a basket, times the number of its arrays.
const MAX_STARTS: usize = 1 << 28;

#[derive(Serialize, Deserialize)]
pub(super) struct Decoder {
    pub entry: Item,
    /// How the numbers of each array are packed.
    pub packings: Vec<Packing>,
    /// The counters in other branches that entries depend on.
    pub counters: Vec<Counter>,
}

/// How a value is serialised. The numbers in it say which array each of its parts goes to.
#[derive(Serialize, Deserialize)]
pub(super) enum Item {
    Number {
        array: usize,
        width: usize,
    },
    Bits {
        array: usize,
    },
    Text {
        form: TextForm,
        lengths: usize,
        bytes: usize,
    },
    /// So many of an item.
    Repeated(usize, Box<Item>),
    /// A list whose length is somewhere else.
    Counted {
        count: Count,
        per_count: usize,
        lengths: usize,
        items: Box<Item>,
    },
    /// The members of a split collection, as many as the counter of this number says.
    Split(usize, Box<Item>),
    /// A length and the items, as in `std::vector` or `TArrayF`.
    Container {
        is_framed_as_member: bool,
        lengths: usize,
        items: Box<Item>,
    },
    Clones {
        lengths: usize,
        items: Object,
    },
    Object(Object),
    Pointer {
        declared: String,
        pointees: Vec<Pointee>,
    },
    /// The id and bits of a `TObject`. A `TRef` keeps the id, in this array.
    TObject {
        reference: Option<usize>,
    },
    /// The name of its class, which starts each entry of a `TBranchObject`.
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
    /// A whole entry. See [`verbatim`](super::verbatim).
    Verbatim {
        lengths: usize,
        bytes: usize,
        origins: usize,
    },
    /// What we cannot read, for this reason. It is no obstacle in an empty list or a null pointer.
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

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum TextForm {
    Bare,
    /// As a member, it has a frame: `std::string`, and arrays of `TString`.
    Standard,
    /// A `char *`, with four bytes of length.
    Pointer,
    /// Nothing at all is written for an empty one.
    Leaf,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Count {
    /// An earlier member of the same object, in this array. After a pointer's flag, if it has one.
    Member { array: usize, number: NumberType, has_flag: bool },
    /// The counter of this number.
    Branch(usize),
    /// A flag, and then as many items of this size as the entry has room for.
    RestOfEntry(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Object {
    pub class: String,
    pub members: Vec<Item>,
    pub form: ObjectForm,
    /// The version and the checksum of the layout that the members follow, if the file gives one.
    pub identity: Option<(i64, i64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ObjectForm {
    Framed,
    /// It loses its frame where members are written column by column.
    Base,
    /// The members alone, as at the top of an entry.
    Unframed,
    /// A key and a value, each written as the item of a container is.
    MapEntry,
}

/// Where a value stands decides what surrounds it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    InContainer,
    Member,
    /// The same member of several objects.
    Column,
}

impl Decoder {
    pub(super) fn decode(&self, basket: &Contents, counts: &[Values]) -> Result<Vec<Array>> {
        let (data, table) = (&basket.buffer[basket.data.clone()], basket.entry_starts()?);
        let (num_entries, num_arrays) = (basket.num_entries, self.packings.len());
        let may_be_empty = table.is_some() || !counts.is_empty();
        ensure!(may_be_empty || num_entries <= data.len(), "it is too short for its entries");
        if (num_entries + 1) * num_arrays > MAX_STARTS {
            return Err(Error::unsupported("a basket with so many entries of so large a class"));
        }

        let vectors = table.as_ref().and_then(|starts| number_vectors::decode(self, data, starts));
        if let Some(arrays) = vectors {
            return Ok(arrays);
        }

        let mut run = Run {
            cursor: Cursor::new(data),
            key_len: basket.key_len,
            arrays: self
                .packings
                .iter()
                .map(|_| Appender::with_capacity(data.len() / num_arrays))
                .collect(),
            counts,
            entry_idx: 0,
            entry_end: data.len(),
        };
        // One row for each entry's end, with a column for each array.
        let mut ends = Buffer::<u32>::scratch(num_entries * num_arrays);
        let (table, mut slots) = (table.as_deref(), ends.iter_mut());
        for entry_idx in 0..num_entries {
            run.entry_idx = entry_idx;
            run.entry_end = match (table, &self.entry) {
                (Some(starts), _) => starts[entry_idx + 1] as usize,
                (None, Item::Verbatim { .. }) => data.len() / num_entries * (entry_idx + 1),
                (None, _) => data.len(),
            };
            if let Some(origin) = basket.origin_of(entry_idx) {
                run.key_len = origin.wrapping_sub(run.cursor.position());
            }
            run.read(&self.entry, 1, Position::Member)?;
            let fits = table.is_none() || run.cursor.position() == run.entry_end;
            ensure!(fits, "an entry does not have the layout of its class");
            run.arrays.iter().zip(&mut slots).for_each(|(array, end)| *end = array.len() as u32);
        }
        ensure!(run.cursor.remaining() == 0, "it is longer than its entries");

        let finish = |(array_idx, (array, &packing)): (usize, (Appender, &Packing))| {
            let mut starts = Buffer::filled(num_entries + 1, 0);
            for (start, row) in starts[1..].iter_mut().zip(ends.chunks_exact(num_arrays)) {
                *start = row[array_idx];
            }
            Array {
                packed: 0..array.len(),
                buffer: array.finish(),
                packing,
                spacing: Spacing::Starts(starts),
            }
        };
        Ok(run.arrays.into_iter().zip(&self.packings).enumerate().map(finish).collect())
    }
}

/// The state of decoding one basket.
struct Run<'a> {
    cursor: Cursor<'a>,
    /// What the places that pointers name are beyond the positions in the data. It wraps around.
    key_len: usize,
    arrays: Vec<Appender>,
    counts: &'a [Values],
    entry_idx: usize,
    entry_end: usize,
}

impl Run<'_> {
    /// Reads `n` values, one after the other.
    #[inline(always)]
    fn read(&mut self, item: &Item, n: usize, position: Position) -> Result<()> {
        match item {
            Item::Number { array, width } => self.copy(*array, n.saturating_mul(*width)),
            _ => self.read_composite(item, n, position),
        }
    }

    fn read_composite(&mut self, item: &Item, n: usize, position: Position) -> Result<()> {
        let is_member = position != Position::InContainer;
        match item {
            Item::Repeated(len, items) => self.read(items, n.saturating_mul(*len), position),
            Item::Text { form, lengths, bytes } => {
                let frame = self.frame_if(is_member && *form == TextForm::Standard)?;
                (0..n).try_for_each(|_| self.text(*form, *lengths, *bytes))?;
                frame.check_end(&self.cursor, "string")
            }
            Item::Container { is_framed_as_member, lengths, items } => {
                let frame = self.frame_if(is_member && *is_framed_as_member)?;
                self.containers(n, *lengths, items, frame.version)?;
                frame.check_end(&self.cursor, "container")
            }
            Item::CountedObjects { count, lengths, items } => {
                let frame = Frame::read(&mut self.cursor)?;
                (0..n).try_for_each(|_| self.counted_objects(&frame, *count, *lengths, items))?;
                frame.check_end(&self.cursor, "counted array")
            }
            Item::Split(counter_idx, members) => match self.branch_count(*counter_idx)? {
                // Whether the members of no objects get a frame depends on the version of ROOT.
                0 if self.cursor.position() == self.entry_end => Ok(()),
                count => self.read(members, count, Position::Column),
            },
            Item::Object(base) if base.form == ObjectForm::Base && position == Position::Column => {
                self.columns(base, n)
            }
            _ => {
                // An object in a leaf list may take no bytes, but any other takes some.
                let is_bounded =
                    n <= self.cursor.remaining().max(1) || matches!(item, Item::Refused(_));
                ensure!(is_bounded, "a list is longer than its basket");
                (0..n).try_for_each(|_| self.read_one(item))
            }
        }
    }

    fn read_one(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Object(object) => self.object(object),
            Item::Bits { array } => {
                read_bits(&mut self.cursor).map(|bits| self.arrays[*array].push_u32(bits))
            }
            Item::Counted { count, per_count, lengths, items } => {
                let len = self.count(*count, *lengths)?.saturating_mul(*per_count);
                self.read(items, len, Position::Member)?;
                self.arrays[*lengths].push_u32(len as u32);
                Ok(())
            }
            Item::Clones { lengths, items } => self.clones(*lengths, items),
            Item::Pointer { declared, pointees } => self.pointer(declared, pointees),
            Item::TObject { reference } => {
                let (id, _) = read_tobject(&mut self.cursor)?;
                let Some(array) = reference else { return Ok(()) };
                self.arrays[*array].push_u32(id);
                self.cursor.be::<u16>().map(drop)
            }
            Item::ClassName(class) => {
                let (_len, name) = (self.cursor.be::<u8>()?, self.cursor.c_string()?);
                expect_class(name, class)
            }
            Item::Verbatim { lengths, bytes, origins } => {
                let origin = self.key_len.wrapping_add(self.cursor.position());
                let entry =
                    self.cursor.take(self.entry_end.wrapping_sub(self.cursor.position()))?;
                self.arrays[*lengths].push_u32(entry.len() as u32);
                self.arrays[*origins].push_u32(if refers_to_places(entry, origin) {
                    origin as u32
                } else {
                    0
                });
                self.arrays[*bytes].grow(entry.len()).copy_from_slice(entry);
                Ok(())
            }
            Item::Refused(obstacle) => Err(obstacle.clone()),
            Item::Collection { is_array, lengths, items } => {
                self.collection(*is_array, *lengths, items)
            }
            _ => unreachable!("the others are read many at a time"),
        }
    }

    #[inline(always)]
    fn copy(&mut self, array: usize, len: usize) -> Result<()> {
        let source = self.cursor.rest();
        self.cursor.skip(len)?;
        self.arrays[array].push_start_of(source, len);
        Ok(())
    }

    #[inline(always)]
    fn frame_if(&mut self, is_framed: bool) -> Result<Frame> {
        if is_framed { Frame::read(&mut self.cursor) } else { Ok(Frame { version: 0, end: None }) }
    }

    #[inline(always)]
    fn text(&mut self, form: TextForm, lengths: usize, bytes: usize) -> Result<()> {
        let len = match form {
            TextForm::Leaf if self.cursor.position() == self.entry_end => 0,
            TextForm::Pointer => self.cursor.be()?,
            _ => self.cursor.string_len()?,
        };
        self.arrays[lengths].push_u32(len);
        self.copy(bytes, len as usize)
    }

    fn containers(&mut self, n: usize, lengths: usize, items: &Item, version: u16) -> Result<()> {
        let by_member = match items {
            _ if version & MEMBER_WISE == 0 => None,
            Item::Object(object) => Some(object),
            _ => return Err(Error::unsupported("this container in its member-wise form")),
        };
        let version = version & !MEMBER_WISE;
        if let Some(object) = by_member.filter(|_| version >= 8) {
            let item_version = self.cursor.be()?;
            self.check_identity(object, item_version)?;
        }
        for _ in 0..n {
            let len = self.cursor.be::<u32>()?;
            self.arrays[lengths].push_u32(len);
            match by_member {
                None => self.items(items, len as usize)?,
                Some(object) if len > 0 || version < 7 => self.columns(object, len as usize)?,
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// The items of a container. Lists of lists of numbers are common enough for a loop of their own.
    #[inline(always)]
    fn items(&mut self, items: &Item, n: usize) -> Result<()> {
        let Item::Container { lengths, items: inner, .. } = items else {
            return self.read(items, n, Position::InContainer);
        };
        (0..n).try_for_each(|_| {
            let len = self.cursor.be::<u32>()?;
            self.arrays[*lengths].push_u32(len);
            self.read(inner, len as usize, Position::InContainer)
        })
    }

    fn columns(&mut self, object: &Object, n: usize) -> Result<()> {
        object.members.iter().try_for_each(|member| self.read(member, n, Position::Column))
    }

    fn object(&mut self, object: &Object) -> Result<()> {
        let is_framed = matches!(object.form, ObjectForm::Framed | ObjectForm::Base);
        let frame = self.frame_if(is_framed)?;
        if is_framed && frame.end != Some(self.cursor.position()) {
            self.check_identity(object, frame.version)?;
        }
        let position = if object.form == ObjectForm::MapEntry {
            Position::InContainer
        } else {
            Position::Member
        };
        object.members.iter().try_for_each(|member| self.read(member, 1, position))?;
        frame.check_end(&self.cursor, &object.class)
    }

    /// A class without a version of its own writes zero, and then its checksum.
    fn check_identity(&mut self, object: &Object, version: u16) -> Result<()> {
        let is_expected = match (object.identity, version) {
            (Some((expected, _)), _) if expected == version.into() => true,
            (identity, 0) => {
                let checksum = self.cursor.be::<u32>()?;
                identity.is_none_or(|(_, expected)| expected == checksum.into())
            }
            (identity, _) => identity.is_none(),
        };
        if is_expected {
            Ok(())
        } else {
            Err(Error::unsupported(format_args!("another version of {}", object.class)))
        }
    }

    fn branch_count(&self, counter_idx: usize) -> Result<usize> {
        let count = self.counts[counter_idx].as_slice::<u64>()[self.entry_idx];
        ensure!(count <= u32::MAX.into(), "its counter is negative");
        Ok(count as usize)
    }

    fn count(&mut self, count: Count, lengths: usize) -> Result<usize> {
        let has_flag =
            matches!(count, Count::Member { has_flag: true, .. } | Count::RestOfEntry(_));
        if has_flag && self.cursor.be::<u8>()? == 0 {
            return Ok(0);
        }
        match count {
            Count::Branch(counter_idx) => self.branch_count(counter_idx),
            Count::RestOfEntry(width) => {
                Ok(self.entry_end.saturating_sub(self.cursor.position()) / width)
            }
            Count::Member { array, number, .. } => {
                // Both members belong to one class, so they have been read equally often.
                let (idx, packed) = (self.arrays[lengths].len() / 4, self.arrays[array].bytes());
                ensure!(
                    (idx + 1) * number.width() <= packed.len(),
                    "an array comes before its counter"
                );
                let mut count = [0u64];
                number.packing.unpack(
                    packed,
                    idx..idx + 1,
                    DType::U64,
                    bytemuck::cast_slice_mut(&mut count),
                );
                Ok(count[0] as usize)
            }
        }
    }

    fn pointer(&mut self, declared: &str, pointees: &[Pointee]) -> Result<()> {
        let found = match Tag::read(&mut self.cursor, self.key_len)? {
            Tag::Null => None,
            Tag::Earlier(_) => {
                return Err(Error::unsupported(format_args!("two pointers to one {declared}")));
            }
            Tag::New { class, frame, .. } => {
                let pointee = pointees.iter().find(|pointee| pointee.class.as_bytes() == class);
                let pointee = pointee.ok_or_else(|| unexpected_class(class, declared))?;
                self.read(&pointee.object, 1, Position::InContainer)?;
                frame.check_end(&self.cursor, &pointee.class)?;
                Some(pointee.lengths)
            }
        };
        for &Pointee { lengths, .. } in pointees {
            self.arrays[lengths].push_u32(u32::from(found == Some(lengths)));
        }
        Ok(())
    }

    fn collection(&mut self, is_array: bool, lengths: usize, items: &Item) -> Result<()> {
        let frame = Frame::read(&mut self.cursor)?;
        let _object_and_name = (read_tobject(&mut self.cursor)?, self.cursor.string_bytes()?);
        let len = self.cursor.be::<u32>()?;
        if is_array {
            let _lower_bound: i32 = self.cursor.be()?;
        }
        self.arrays[lengths].push_u32(len);
        for _ in 0..len {
            self.read_one(items)?;
            if !is_array {
                let _drawing_option = self.cursor.string_bytes()?;
            }
        }
        frame.check_end(&self.cursor, "list of objects")
    }

    fn counted_objects(
        &mut self,
        frame: &Frame,
        count: Option<Count>,
        lengths: usize,
        items: &Item,
    ) -> Result<()> {
        let count = count.map(|count| self.count(count, lengths)).transpose()?;
        let mut len = 0;
        // A null pointer has no objects, whatever its counter says.
        while count != Some(len) && frame.end.is_some_and(|end| self.cursor.position() < end) {
            self.read(items, 1, Position::InContainer)?;
            len += 1;
        }
        self.arrays[lengths].push_u32(len as u32);
        Ok(())
    }

    fn clones(&mut self, lengths: usize, items: &Object) -> Result<()> {
        let frame = Frame::read(&mut self.cursor)?;
        let ((_, bits), _name) = (read_tobject(&mut self.cursor)?, self.cursor.string_bytes()?);
        let class_and_version = self.cursor.string_bytes()?;
        expect_class(
            class_and_version.split(|&byte| byte == b';').next().unwrap_or_default(),
            &items.class,
        )?;
        let (len, _lower_bound) =
            (self.cursor.be::<i32>()?.unsigned_abs(), self.cursor.be::<i32>()?);
        self.arrays[lengths].push_u32(len);
        // Version 3 kept the flag in another bit.
        if bits & BYPASS_STREAMER << if frame.version == 3 { 2 } else { 0 } != 0 {
            self.columns(items, len as usize)?;
        } else {
            for _ in 0..len {
                if self.cursor.be::<u8>()? == 0 {
                    return Err(Error::unsupported("a TClonesArray with gaps"));
                }
                self.object(items)?;
            }
        }
        frame.check_end(&self.cursor, "TClonesArray")
    }
}

fn expect_class(found: &[u8], expected: &str) -> Result<()> {
    if found == expected.as_bytes() { Ok(()) } else { Err(unexpected_class(found, expected)) }
}

fn unexpected_class(found: &[u8], declared: &str) -> Error {
    Error::unsupported(format_args!("a {} where a {declared} is declared", found.escape_ascii()))
}
