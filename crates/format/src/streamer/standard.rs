//! Looks up the [standard classes](super::layouts), and parses the declarations of their members.

use std::collections::HashMap;
use std::sync::LazyLock;

use skirret_column::DType;

use super::layouts::{LAYOUTS, Layout};
use super::picture_layouts::PICTURE_LAYOUTS;

static BY_NAME: LazyLock<HashMap<&str, (&Layout, Vec<Declaration>)>> = LazyLock::new(|| {
    let layouts = LAYOUTS.iter().chain(PICTURE_LAYOUTS);
    layouts.map(|layout| (layout.name, (layout, layout.parse().collect()))).collect()
});

pub(super) fn layout(name: &str) -> Option<&'static Layout> {
    BY_NAME.get(name).map(|&(layout, _)| layout)
}

/// Yields the bases and the members of a standard class, in the order in which they are written.
pub(crate) fn declarations_of(class: &str) -> impl Iterator<Item = Declaration> + use<> {
    BY_NAME.get(class).into_iter().flat_map(|(_, declarations)| declarations).copied()
}

/// Whether objects of this class are parsed into members when they are read. Tables and their parts
/// are not.
pub(crate) fn is_standard_object(class: &str) -> bool {
    let is_of_table =
        ["TTree", "TNtuple", "TBranch", "TLeaf", "TFriendElement", "TVirtualIndex", "ROOT::"]
            .iter()
            .any(|prefix| class.starts_with(prefix));
    layout(class).is_some() && !is_of_table && !is_picture(class) && class != "TString"
}

/// Whether this is the class of a canvas, or of a shape that is drawn on one.
pub(crate) fn is_picture(class: &str) -> bool {
    PICTURE_LAYOUTS.iter().any(|layout| layout.name == class)
}

/// Looks up how a member of a standard class, or of one of its bases, is declared.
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

/// How a base or a member of a standard class is serialised.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Base,
    Number(DType),
    Counter(DType),
    /// An array, and the name of its counter.
    Counted(DType, &'static str),
    Text,
    /// A `std::vector`, with the type of its items.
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
            // The commas between a template's arguments do not separate declarators.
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

    /// Yields the classes that it is made of or points to, as far as files describe them.
    pub(super) fn needs(&self) -> impl Iterator<Item = &'static str> {
        let names = declarations_of(self.name).map(|member| member.type_name);
        names.filter(|&name| layout(name).is_some() && !name.starts_with("TArray"))
    }

    /// Finds the class that declares a member: this one, or one of its bases.
    pub(super) fn declarer_of(&self, member: &str) -> Option<&Self> {
        declarations_of(self.name).find_map(|declaration| match declaration.form {
            Form::Base => layout(declaration.name)?.declarer_of(member),
            _ => (declaration.name == member).then_some(self),
        })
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
}
/// Returns the number type of this name. Enums count as `int`.
pub(super) fn dtype_of(type_name: &str) -> Option<DType> {
    let is_enum = type_name.starts_with('E') || type_name.contains("::E");
    if is_enum { Some(DType::I32) } else { DType::from_cpp_name(type_name) }
}
