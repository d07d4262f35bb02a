//! Writes the streamer elements that describe the standard classes.

use skirret_column::DType;

use super::layouts::Layout;
use super::standard::{Declaration, Form, declarations_of, dtype_of, layout};
use super::writer::ObjectWriter;
use crate::bytes::Put;

impl Layout {
    /// Serialises the streamer element of each base and member. Each comes with its class name.
    pub(super) fn elements(&self) -> Vec<(String, Vec<u8>)> {
        let serialize = |declaration: Declaration| {
            let mut out = ObjectWriter::new(0);
            let class = declaration.describe(self, &mut out);
            (class.into(), out.finish())
        };
        declarations_of(self.name).map(serialize).collect()
    }
}

/// The members of `TStreamerElement`, the base of all streamer elements.
#[derive(Default)]
pub(super) struct Element<'a> {
    pub name: &'a str,
    pub comment: &'a str,
    pub code: i32,
    pub size: usize,
    pub type_name: &'a str,
    pub base_checksum: u32,
}

impl Element<'_> {
    pub(super) fn write(
        &self,
        out: &mut ObjectWriter,
        version: u16,
        rest: impl FnOnce(&mut ObjectWriter),
    ) {
        out.framed(version, |out| {
            out.framed(4, |out| {
                out.named(self.name, self.comment, 0);
                out.numbers([self.code, self.size as i32, 0, 0]);
                out.numbers([0, self.base_checksum, 0, 0, 0]);
                out.string(self.type_name);
            });
            rest(out);
        });
    }
}

impl Declaration {
    /// Writes its streamer element, and returns that element's class name.
    fn describe(&self, owner: &Layout, out: &mut ObjectWriter) -> &'static str {
        const POINTER_SIZE: usize = 8;
        let Self { name, type_name, form } = *self;
        let (code, size) = number_code(type_name).unwrap_or_default();
        let pointer_type = format!("{type_name}*");
        let plain = Element { name, type_name, size, ..Element::default() };
        let pointer =
            Element { name, type_name: &pointer_type, size: POINTER_SIZE, ..Element::default() };
        let is_tobject = layout(type_name).is_none_or(|class| class.declarer_of("fBits").is_some())
            && !type_name.starts_with("TArray");
        let (class, element) = match form {
            Form::Base => return write_base(name, out),
            Form::Counted(_, counter) => {
                let declarer = owner.declarer_of(counter).unwrap_or(owner);
                let comment = &format!("[{counter}]");
                Element { code: code + 40, comment, ..pointer }.write(out, 2, |out| {
                    out.be(i32::from(declarer.version));
                    out.string(counter);
                    out.string(declarer.name);
                });
                return "TStreamerBasicPointer";
            }
            Form::Vector(item_type) => {
                const VECTOR: i32 = 1;
                let object_code = if item_type.ends_with('*') { 63 } else { 61 };
                let item_code = number_code(item_type).map_or(object_code, |(code, _)| code);
                Element { code: 500, ..plain }
                    .write(out, 3, |out| out.numbers([VECTOR, item_code]));
                return "TStreamerSTL";
            }
            Form::Numbering => {
                const MAP: i32 = 4;
                // Without this mark, a ROOT that has read the file writes the map member by member.
                Element { code: 500, comment: "||", ..plain }
                    .write(out, 3, |out| out.numbers([MAP, 61]));
                return "TStreamerSTL";
            }
            Form::Counter(_) => ("TStreamerBasicType", Element { code: 6, ..plain }),
            Form::Number(_) if name == "fBits" => {
                ("TStreamerBasicType", Element { code: 15, ..plain })
            }
            Form::Number(_) => ("TStreamerBasicType", Element { code, ..plain }),
            Form::Text => ("TStreamerString", Element { code: 65, ..plain }),
            Form::Object if is_tobject => ("TStreamerObject", Element { code: 61, ..plain }),
            Form::Object => ("TStreamerObjectAny", Element { code: 62, ..plain }),
            Form::NeverNull => {
                ("TStreamerObjectPointer", Element { code: 63, comment: "->", ..pointer })
            }
            Form::Pointer if is_tobject => {
                ("TStreamerObjectPointer", Element { code: 64, ..pointer })
            }
            Form::Pointer => {
                Element { code: 69, ..pointer }.write(out, 1, |_| {});
                return "TStreamerObjectAnyPointer";
            }
        };
        element.write(out, 2, |_| {});
        class
    }
}

/// Writes the streamer element for a standard base class, and returns that element's class name.
pub(super) fn write_base(name: &str, out: &mut ObjectWriter) -> &'static str {
    let base = layout(name).expect("the base of a standard class is one");
    let code = match name {
        "TObject" => 66,
        "TNamed" => 67,
        _ => 0,
    };
    let base_checksum = base.checksum;
    let element = Element { name, code, type_name: "BASE", base_checksum, ..Element::default() };
    element.write(out, 3, |out| out.be(i32::from(base.version)));
    "TStreamerBase"
}

/// Returns ROOT's code for a number type, and its size.
pub(super) fn number_code(type_name: &str) -> Option<(i32, usize)> {
    let dtype = dtype_of(type_name)?;
    let code = match dtype {
        DType::I8 => 1,
        DType::I16 => 2,
        DType::I32 => 3,
        DType::F32 => 5,
        DType::F64 => 8,
        DType::U8 => 11,
        DType::U16 => 12,
        DType::U32 => 13,
        DType::U64 => 14,
        DType::I64 if type_name == "long" => 4,
        DType::I64 => 16,
        DType::Bool => 18,
    };
    Some((code, dtype.width()))
}
