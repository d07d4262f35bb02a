//! Writes what a tree may have beside its branches: aliases, an index and friends.

use super::links::StoredFriend;
use crate::bytes::Put;
use crate::streamer::ObjectWriter;

/// The aliases, index and friends to write with a tree.
#[derive(Clone, Default)]
pub struct Attachments {
    /// Each alias with its formula.
    pub aliases: Vec<(String, String)>,
    pub index: Option<TreeIndex>,
    pub friends: Vec<StoredFriend>,
}

/// A `TTreeIndex` to be written.
#[derive(Clone)]
pub struct TreeIndex {
    /// The formulas of the major and the minor key.
    pub keys: [String; 2],
    /// The major keys in order, their minor keys, and the entries that have them.
    pub arrays: [Vec<i64>; 3],
}

impl Attachments {
    /// Writes the last members of a `TTree`.
    pub(super) fn write(&self, out: &mut ObjectWriter) {
        list_or_null(out, &self.aliases, "TNamed", |out, (name, formula)| {
            out.named(name, formula, 0);
        });
        // The two arrays in which old versions kept the index.
        out.numbers([0u32; 2]);
        match &self.index {
            Some(index) => out.pointer("TTreeIndex", |out| index.write(out)),
            None => out.null(),
        }
        list_or_null(out, &self.friends, "TFriendElement", |out, friend| {
            out.members("TFriendElement", |out| {
                out.named(&friend.alias, &friend.file, 0);
                out.string(&friend.table);
                out.push(u8::from(!friend.file.is_empty()));
            });
        });
        // No user info, and no table of references.
        out.numbers([0u32; 2]);
    }
}

impl TreeIndex {
    fn write(&self, out: &mut ObjectWriter) {
        out.members("TTreeIndex", |out| {
            out.members("TVirtualIndex", |out| out.named("", "", 0));
            self.keys.iter().for_each(|formula| out.string(formula));
            out.be(self.arrays[0].len() as u64);
            out.numbers(self.arrays.iter().flatten().copied());
        });
    }
}

fn list_or_null<T>(
    out: &mut ObjectWriter,
    items: &[T],
    class: &str,
    write: impl Fn(&mut ObjectWriter, &T),
) {
    if items.is_empty() {
        return out.null();
    }
    out.pointer("TList", |out| {
        out.list("", items.iter(), |out, item| out.pointer(class, |out| write(out, item)));
    });
}
