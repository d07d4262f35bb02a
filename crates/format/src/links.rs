//! What a TTree says of other trees, and of other names for its branches.

use crate::streamer::{Member, Object, Objects};

/// The bit that ROOT sets on a tree that several threads have written.
const IS_RESHUFFLED: u32 = 1 << 19;

/// An RNTuple has none of these.
#[derive(Default)]
pub struct Links {
    /// Whether it has a `TTreeIndex`, by which ROOT matches its entries when it is a friend.
    pub has_index: bool,
    /// Whether its entries are in another order than those that it was made from.
    pub is_reshuffled: bool,
    pub friends: Vec<StoredFriend>,
    /// Each name with its `TTreeFormula`.
    pub aliases: Vec<(String, String)>,
}

pub struct StoredFriend {
    pub alias: String,
    pub table: String,
    /// As its writer named it. Empty for the tree's own file.
    pub file: String,
}

impl Links {
    /// The classes that [`Self::of_tree`] must find among the tree's objects.
    pub(crate) const CLASSES: [&str; 3] = ["TList", "TFriendElement", "TNamed"];

    pub(crate) fn of_tree(objects: &Objects) -> Self {
        let tree = objects.top();
        let listed = |member| {
            let items = objects.items(tree, member).unwrap_or_default();
            items.iter().filter_map(Member::as_object).map(|id| &objects[id])
        };
        let text = |object: &Object, member| object.text(member).unwrap_or_default().into_owned();
        let friend = |element| StoredFriend {
            alias: text(element, "fName"),
            table: text(element, "fTreeName"),
            file: text(element, "fTitle"),
        };
        let alias = |named| (text(named, "fName"), text(named, "fTitle"));
        Self {
            has_index: !matches!(tree.get("fTreeIndex"), None | Some(Member::Null)),
            is_reshuffled: tree.bits & IS_RESHUFFLED != 0,
            friends: listed("fFriends").map(friend).collect(),
            aliases: listed("fAliases").map(alias).collect(),
        }
    }

    pub fn alias(&self, name: &str) -> Option<&str> {
        self.aliases.iter().find(|(alias, _)| alias == name).map(|(_, formula)| &**formula)
    }
}
