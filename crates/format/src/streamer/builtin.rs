//! Reads the classes that ROOT streams by hand, so that their streamer records are absent or wrong.

use skirret_column::DType;

use super::frame::read_tobject;
use super::object::{Member, Object};
use super::reader::Reader;
use crate::Result;
use crate::record::{BasketHeader, Key};
use crate::type_name::array_class_dtype;

impl<'a> Reader<'a, '_> {
    /// Reads the members of `class` if it has a hand-written streamer that we know. Returns whether
    /// it has.
    pub(super) fn builtin(&mut self, class: &'a str, object: &mut Object<'a>) -> Result<bool> {
        match class {
            "TObject" => self.tobject(object)?,
            "TNamed" => self.named(object)?,
            "TObjArray" => self.object_array(object)?,
            "TList" | "THashList" => self.list(object)?,
            "TBasket" => self.basket(object)?,
            "TTreeIndex" => self.tree_index(object)?,
            "TStreamerInfo" => self.streamer_info(object)?,
            "TStreamerElement" => self.streamer_element(object)?,
            _ if class.starts_with("TStreamer") => self.derived_streamer_element(class, object)?,
            _ => match array_class_dtype(class) {
                Some(dtype) => object.members.push(("fArray", self.counted_numbers(dtype)?)),
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn integer(&mut self, name: &'a str, dtype: DType, object: &mut Object<'a>) -> Result<()> {
        object.members.push((name, Member::number(&mut self.cursor, dtype)?));
        Ok(())
    }

    fn text(&mut self, name: &'a str, object: &mut Object<'a>) -> Result<()> {
        object.members.push((name, Member::Text(self.cursor.string_bytes()?)));
        Ok(())
    }

    fn tobject(&mut self, object: &mut Object<'a>) -> Result<()> {
        (object.unique_id, object.bits) = read_tobject(&mut self.cursor)?;
        Ok(())
    }

    fn named(&mut self, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        self.tobject(object)?;
        self.text("fName", object)?;
        self.text("fTitle", object)?;
        frame.check_end(&self.cursor, "TNamed")
    }

    fn object_array(&mut self, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        self.tobject(object)?;
        self.text("fName", object)?;
        let len: u32 = self.cursor.be()?;
        let _lower_bound: i32 = self.cursor.be()?;
        for _ in 0..len {
            object.items.push(self.pointer()?);
        }
        frame.check_end(&self.cursor, "TObjArray")
    }

    fn list(&mut self, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        self.tobject(object)?;
        self.text("fName", object)?;
        for _ in 0..self.cursor.be::<u32>()? {
            object.items.push(self.pointer()?);
            object.options.push(self.cursor.string_bytes()?);
        }
        frame.check_end(&self.cursor, "TList")
    }

    /// Reads a `TTreeIndex`. Version 1 packs both keys into one number, and is left without its
    /// arrays.
    fn tree_index(&mut self, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        if frame.version > 1 {
            self.frame()?.skip_rest(&mut self.cursor)?;
            self.text("fMajorName", object)?;
            self.text("fMinorName", object)?;
            let len = self.cursor.be::<u64>()? as usize;
            for name in ["fIndexValues", "fIndexValuesMinor", "fIndex"] {
                object.members.push((name, self.numbers(DType::I64, len)?));
            }
        }
        frame.skip_rest(&mut self.cursor)
    }

    fn counted_numbers(&mut self, dtype: DType) -> Result<Member<'a>> {
        let len = self.cursor.be::<u32>()?;
        self.numbers(dtype, len as usize)
    }

    /// Reads the `TLeaf` part of a leaf without a streamer record. Some writers leave those out,
    /// and that part has not changed since ROOT 3.
    pub(super) fn undescribed_leaf(&mut self, class: &str, object: &mut Object<'a>) -> Result<()> {
        if class != "TLeaf" {
            return self.members("TLeaf", object);
        }
        self.named(object)?;
        for name in ["fLen", "fLenType", "fOffset"] {
            self.integer(name, DType::I32, object)?;
        }
        for name in ["fIsRange", "fIsUnsigned"] {
            self.integer(name, DType::Bool, object)?;
        }
        object.members.push(("fLeafCount", self.pointer()?));
        Ok(())
    }

    /// Reads a basket inside the tree's record. The digits of its flag say which arrays follow.
    fn basket(&mut self, object: &mut Object<'a>) -> Result<()> {
        let key_len = Key::parse(&mut self.cursor)?.extent.key_len;
        let header = BasketHeader::parse(&mut self.cursor)?;
        object.members.push(("fKeylen", Member::Integer(key_len.into())));
        object.members.push(("fNevBuf", Member::Integer(header.num_entries.into())));
        let offsets_are_implied = header.flag >= 80;
        let flag = header.flag % 80;
        if !offsets_are_implied && flag != 0 && flag % 10 != 2 {
            if header.num_entries > 0 {
                object.members.push(("fEntryOffset", self.counted_numbers(DType::I32)?));
            }
            if flag > 40 {
                let _displacements = self.counted_numbers(DType::I32)?;
            }
        }
        if flag == 1 || flag > 10 {
            object.members.push(("fBuffer", self.numbers(DType::U8, header.data_end as usize)?));
        }
        Ok(())
    }

    fn streamer_info(&mut self, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        self.named(object)?;
        self.integer("fCheckSum", DType::U32, object)?;
        self.integer("fClassVersion", DType::I32, object)?;
        object.members.push(("fElements", self.pointer()?));
        frame.check_end(&self.cursor, "TStreamerInfo")
    }

    fn streamer_element(&mut self, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        self.named(object)?;
        for name in ["fType", "fSize", "fArrayLength", "fArrayDim"] {
            self.integer(name, DType::I32, object)?;
        }
        let dimensions = match frame.version {
            1 => self.counted_numbers(DType::I32)?,
            _ => self.numbers(DType::I32, 5)?,
        };
        object.members.push(("fMaxIndex", dimensions));
        self.text("fTypeName", object)?;
        frame.skip_rest(&mut self.cursor)
    }

    fn derived_streamer_element(&mut self, class: &str, object: &mut Object<'a>) -> Result<()> {
        let frame = self.frame()?;
        let base = if class == "TStreamerSTLstring" { "TStreamerSTL" } else { "TStreamerElement" };
        self.members(base, object)?;
        if matches!(class, "TStreamerBasicPointer" | "TStreamerLoop") {
            self.integer("fCountVersion", DType::I32, object)?;
            self.text("fCountName", object)?;
        } else if class == "TStreamerBase" && frame.version > 2 {
            self.integer("fBaseVersion", DType::I32, object)?;
        }
        frame.skip_rest(&mut self.cursor)
    }
}
