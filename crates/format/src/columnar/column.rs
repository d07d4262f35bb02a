//! One column of a table.

use serde::{Deserialize, Serialize};
use skirret_column::Layout;

/// A branch, a leaf or a field, with its names and the way to read it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Column {
    /// Its name as uproot spells it: `event/p4/p4.x`.
    pub path: String,
    /// Its name as RDataFrame spells it: `event.p4.x`.
    pub name: String,
    /// Other names that uproot or RDataFrame accepts.
    pub aliases: Vec<String>,
    pub role: Role,
    /// Its C++ type, as the file has it.
    pub type_name: String,
    /// The description that its writer gave it. Often empty.
    pub description: String,
    /// How it is put together from parts, or why it cannot be read.
    pub layout: std::result::Result<Layout, String>,
    /// The object that a split branch holds, as C++ has it. Its `layout` is as uproot has it.
    pub split_object: Option<Layout>,
    /// For a tree's branch of objects, the layout of the undecoded entries of it and its
    /// sub-branches. A new tree can take those as they are, whatever the class.
    pub verbatim: Option<Layout>,
}

impl Column {
    pub(crate) const UNTYPED: &str = "(untyped)";

    /// Returns its layout as C++ sees it. None if it cannot be read.
    pub fn object(&self) -> Option<&Layout> {
        self.split_object.as_ref().or(self.layout.as_ref().ok())
    }

    /// Whether it is a tree's branch of a class, and so has no list of leaves.
    pub fn holds_objects(&self) -> bool {
        self.verbatim.is_some() || self.role == Role::Group || self.type_name.contains('<')
    }

    /// Returns the name of its leaf. None unless it is one leaf of a leaf list, or a branch with
    /// one leaf.
    pub fn leaf_name(&self) -> Option<&str> {
        if self.role == Role::Leaf {
            return self.aliases.first().map(String::as_str);
        }
        let is_record = matches!(self.layout, Ok(Layout::Record { .. }));
        if is_record || self.path != self.name || self.holds_objects() {
            return None;
        }
        let mut aliases = self.aliases.iter();
        aliases
            .find_map(|alias| alias.strip_prefix(&self.name)?.strip_prefix('.'))
            .or(Some(&self.name))
    }

    /// Whether it is only a name for a group of columns, and no C++ object.
    pub fn is_only_its_members(&self) -> bool {
        (self.role == Role::Group && self.split_object.is_none()) || self.type_name == Self::UNTYPED
    }

    /// Whether it is among the columns that together hold each of the table's values once.
    ///
    /// ROOT's importer keeps a tree's arrays in collections, and shows each under its old name too.
    pub fn is_distinct(&self) -> bool {
        let number = self.name.strip_prefix("_collection");
        self.role == Role::Data && number.is_none_or(|number| number.parse::<u32>().is_err())
    }
}

/// How a column relates to the others of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A column that is neither part of another nor made of others.
    Data,
    /// A record of other columns: a branch that was split.
    Group,
    /// A field inside another column.
    Member,
    /// One leaf of a leaf list.
    Leaf,
}
