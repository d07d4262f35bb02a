//! The members of the [standard classes](super::layouts), and the streamer elements that describe them.

use std::collections::HashMap;
use std::sync::LazyLock;

use skirret_column::DType;

use super::ObjectWriter;
use super::layouts::LAYOUTS;
pub(super) use super::layouts::Layout;
use super::picture_layouts::PICTURE_LAYOUTS;
use crate::bytes::Put;

static BY_NAME: LazyLock<HashMap<&str, (&Layout, Vec<Declaration>)>> = LazyLock::new(|| {
    let layouts = LAYOUTS.iter().chain(PICTURE_LAYOUTS);
    layouts.map(|layout| (layout.name, (layout, layout.parse().collect()))).collect()
});

pub(super) fn layout(name: &str) -> Option<&'static Layout> {
    BY_NAME.get(name).map(|&(layout, _)| layout)
}

/// The bases and the members of a standard class, in the order in which they are written.
pub(crate) fn declarations_of(class: &str) -> impl Iterator<Item = Declaration> + use<> {
    BY_NAME.get(class).into_iter().flat_map(|(_, declarations)| declarations).copied()
}

/// Whether objects of this class are taken apart when they are read. A table and its parts are not.
pub(crate) fn is_standard_object(class: &str) -> bool {
    let is_of_table =
        ["TTree", "TNtuple", "TBranch", "TLeaf", "TFriendElement", "TVirtualIndex", "ROOT::"]
            .iter()
            .any(|it| class.starts_with(it));
    layout(class).is_some() && !is_of_table && !is_picture(class) && class != "TString"
}

/// Whether this is the class of a canvas, or of a shape that is drawn on one.
pub(crate) fn is_picture(class: &str) -> bool {
    PICTURE_LAYOUTS.iter().any(|layout| layout.name == class)
}

/// How a member of a standard class, or of one of its bases, is declared.
pub(crate) fn form_of(class: &str, member: &str) -> Option<Form> {
    declarations_of(class).find_map(|declaration| match declaration.form {
        Form::Base => form_of(declaration.name, member),
        form => (declaration.name == member).then_some(form),
    })
}

/// One base class or member.
#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub name: &'static str,
    pub type_name: &'static str,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Base,
    Number(DType),
    Counter(DType),
    /// An array, and the name of its counter.
    Counted(DType, &'static str),
    Text,
    /// With the type of its items.
    Vector(&'static str),
    /// A map from names to their numbers.
    Numbering,
    Object,
    /// A pointer that is written as the object itself.
    NeverNull,
    Pointer,
}

impl Layout {
    fn parse(&self) -> impl Iterator<Item = Declaration> {
        self.members.split_terminator(';').flat_map(|declaration| {
            // The commas of a template's arguments part no declarators.
            let first_end =
                declaration.rfind('>').filter(|_| declaration.contains('<')).unwrap_or(0);
            let first_end =
                declaration[first_end..].find(',').map_or(declaration.len(), |len| first_end + len);
            let (first, others) = declaration.split_at(first_end);
            let (type_name, first) =
                first.trim().rsplit_once(' ').expect("a declaration has a type and a name");
            let declarators = [first].into_iter().chain(others.split(',').skip(1));
            declarators.map(move |declarator| Declaration::new(type_name, declarator.trim()))
        })
    }

    /// The classes that it is made of or points to, as far as files describe them.
    pub(super) fn needs(&self) -> impl Iterator<Item = &'static str> {
        let names = declarations_of(self.name).map(|member| member.type_name);
        names.filter(|&name| layout(name).is_some() && !name.starts_with("TArray"))
    }

    /// The class and the bytes of the element for each base and member.
    pub(super) fn elements(&self) -> Vec<(String, Vec<u8>)> {
        let serialize = |declaration: Declaration| {
            let mut out = ObjectWriter::new(0);
            let class = declaration.describe(self, &mut out);
            (class.into(), out.finish())
        };
        declarations_of(self.name).map(serialize).collect()
    }

    /// The class that declares a member: this one, or one of its bases.
    fn declarer_of(&self, member: &str) -> Option<&Self> {
        declarations_of(self.name).find_map(|declaration| match declaration.form {
            Form::Base => layout(declaration.name)?.declarer_of(member),
            _ => (declaration.name == member).then_some(self),
        })
    }
}

/// What all of ROOT's streamer elements start with.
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
    fn new(type_name: &'static str, declarator: &'static str) -> Self {
        let unmarked = declarator.trim_start_matches(['*', '#', '-', '>']);
        let (name, counter) = unmarked.split_once('[').unwrap_or((unmarked, ""));
        let item_type = type_name.strip_prefix("vector<").and_then(|rest| rest.strip_suffix('>'));
        let form = match (dtype_of(type_name), &declarator[..1], item_type) {
            _ if type_name == ":" => return Self { name, type_name: name, form: Form::Base },
            _ if type_name.starts_with("map<TString,int") => Form::Numbering,
            (_, _, Some(item_type)) => Form::Vector(item_type.trim()),
            (Some(dtype), "*", _) => Form::Counted(dtype, counter.trim_end_matches(']')),
            (Some(dtype), "#", _) => Form::Counter(dtype),
            (Some(dtype), ..) => Form::Number(dtype),
            (None, "*", _) => Form::Pointer,
            (None, "-", _) => Form::NeverNull,
            _ if type_name == "TString" => Form::Text,
            _ => Form::Object,
        };
        Self { name, type_name, form }
    }

    /// Writes its streamer element, and gives the class of that.
    fn describe(&self, owner: &Layout, out: &mut ObjectWriter) -> &'static str {
        const POINTER_SIZE: usize = 8;
        let Self { name, type_name, form } = *self;
        let (code, size) = number_code(type_name).unwrap_or_default();
        let pointer_type = format!("{type_name}*");
        let plain = Element { name, type_name, size, ..Element::default() };
        let pointer =
            Element { name, type_name: &pointer_type, size: POINTER_SIZE, ..Element::default() };
        let is_tobject = layout(type_name).is_none_or(|own| own.declarer_of("fBits").is_some())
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

/// Enums count as `int`.
fn dtype_of(type_name: &str) -> Option<DType> {
    let is_enum = type_name.starts_with('E') || type_name.contains("::E");
    if is_enum { Some(DType::I32) } else { DType::from_cpp_name(type_name) }
}

/// ROOT's code for a number type, and its size.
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
