//! The streamer path: takes serialised objects apart into flat arrays, a basket at a time.
//!
//! Numbers are only sorted into their arrays here. They are unpacked later, in bulk.

use skirret_column::{Appender, Buffer, DType, Values};

use super::basket_contents::Contents;
use super::item::{Count, Decoder, Item, MEMBER_WISE, Object, ObjectForm, Pointee, TextForm};
use super::number_vectors;
use crate::bytes::Cursor;
use crate::columnar::{Array, Packing, Spacing};
use crate::error::ensure;
use crate::streamer::{Frame, Tag, read_bits, read_tobject, refers_to_positions};
use crate::{Error, Result};

/// Set in the bits of a `TClonesArray` whose items are written member-wise.
const BYPASS_STREAMER: u32 = 1 << 12;
/// The limit on a basket's entries times its arrays, which bounds the memory for entry offsets.
const MAX_STARTS: usize = 1 << 28;
/// Where a value is serialised, which decides whether it is framed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    InContainer,
    Member,
    /// The same member of several objects that are written member-wise.
    Column,
}

impl Decoder {
    /// Splits the entries of a basket into arrays. `counts` has the values of each of the counters.
    pub(super) fn decode(&self, basket: &Contents, counts: &[Values]) -> Result<Vec<Array>> {
        let data = &basket.buffer[basket.data.clone()];
        let table = basket.entry_starts()?;
        let num_entries = basket.num_entries;
        let num_arrays = self.packings.len();
        let may_be_empty = table.is_some() || !counts.is_empty();
        ensure!(may_be_empty || num_entries <= data.len(), "it is too short for its entries");
        if (num_entries + 1) * num_arrays > MAX_STARTS {
            return Err(Error::unsupported("a basket with so many entries of so large a class"));
        }

        let vectors = table.as_ref().and_then(|starts| number_vectors::decode(self, data, starts));
        if let Some(arrays) = vectors {
            return Ok(arrays);
        }

        let mut state = BasketDecoder {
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
        let table = table.as_deref();
        let mut slots = ends.iter_mut();
        for entry_idx in 0..num_entries {
            state.entry_idx = entry_idx;
            state.entry_end = match (table, &self.entry) {
                (Some(starts), _) => starts[entry_idx + 1] as usize,
                (None, Item::Verbatim { .. }) => data.len() / num_entries * (entry_idx + 1),
                (None, _) => data.len(),
            };
            if let Some(displacement) = basket.displacement_of(entry_idx) {
                state.key_len = displacement.wrapping_sub(state.cursor.position());
            }
            state.read(&self.entry, 1, Position::Member)?;
            let fits = table.is_none() || state.cursor.position() == state.entry_end;
            ensure!(fits, "an entry does not have the layout of its class");
            state.arrays.iter().zip(&mut slots).for_each(|(array, end)| *end = array.len() as u32);
        }
        ensure!(state.cursor.remaining() == 0, "it is longer than its entries");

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
        Ok(state.arrays.into_iter().zip(&self.packings).enumerate().map(finish).collect())
    }
}

/// The state of decoding one basket.
struct BasketDecoder<'a> {
    cursor: Cursor<'a>,
    /// What to add to a position in the data to get the one that pointers refer to. It wraps
    /// around.
    key_len: usize,
    arrays: Vec<Appender>,
    counts: &'a [Values],
    entry_idx: usize,
    entry_end: usize,
}

impl BasketDecoder<'_> {
    /// Reads `n` consecutive values. Plain numbers are contiguous, so they take a single copy.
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
                let _len = self.cursor.be::<u8>()?;
                let name = self.cursor.c_string()?;
                expect_class(name, class)
            }
            Item::Verbatim { lengths, bytes, displacements } => {
                let displacement = self.key_len.wrapping_add(self.cursor.position());
                let entry =
                    self.cursor.take(self.entry_end.wrapping_sub(self.cursor.position()))?;
                self.arrays[*lengths].push_u32(entry.len() as u32);
                self.arrays[*displacements].push_u32(if refers_to_positions(entry, displacement) {
                    displacement as u32
                } else {
                    0
                });
                self.arrays[*bytes].grow(entry.len()).copy_from_slice(entry);
                Ok(())
            }
            Item::Refused(error) => Err(error.clone()),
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

    /// Reads `n` items of a container. Lists of lists of numbers are common, so nested containers
    /// get a loop without the dispatch. Inside a container they have no frames.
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

    /// Reads `n` objects that are written member-wise.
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

    /// Checks that an object has the expected version. A class without one writes zero, and then
    /// its checksum.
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

    /// Returns the length of the next list, whose earlier lengths are in the array `lengths`.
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
                let idx = self.arrays[lengths].len() / 4;
                let packed = self.arrays[array].bytes();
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
        let matched_lengths = match Tag::read(&mut self.cursor, self.key_len)? {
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
            self.arrays[lengths].push_u32(u32::from(matched_lengths == Some(lengths)));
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
        let (_, bits) = read_tobject(&mut self.cursor)?;
        let _name = self.cursor.string_bytes()?;
        let class_and_version = self.cursor.string_bytes()?;
        expect_class(
            class_and_version.split(|&byte| byte == b';').next().unwrap_or_default(),
            &items.class,
        )?;
        let len = self.cursor.be::<i32>()?.unsigned_abs();
        let _lower_bound = self.cursor.be::<i32>()?;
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

fn expect_class(actual: &[u8], expected: &str) -> Result<()> {
    if actual == expected.as_bytes() { Ok(()) } else { Err(unexpected_class(actual, expected)) }
}

fn unexpected_class(actual: &[u8], declared: &str) -> Error {
    Error::unsupported(format_args!("a {} where a {declared} is declared", actual.escape_ascii()))
}
