//! What a TTree stores beside its branches: friends, an index, aliases and a weight.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::validity::ValidityBits;
use crate::record::Record;
use crate::streamer::{Member, Numbers, Object, Objects};
use crate::{Error, Result};

/// The bit that ROOT sets on a tree that several threads have written.
const IS_RESHUFFLED: u32 = 1 << 19;

/// A tree's friends, index, aliases and weight. For an RNTuple all are empty.
#[derive(Default, Serialize, Deserialize)]
pub struct Links {
    /// The index that matches its entries when it is a friend, or the error in reading that.
    #[serde(skip)]
    pub index: Option<Result<StoredIndex>>,
    /// Whether its entries are in another order than those of the data that it was made from.
    pub is_reshuffled: bool,
    pub friends: Vec<StoredFriend>,
    /// Each alias with its `TTreeFormula`.
    pub aliases: Vec<(String, String)>,
    pub validity: ValidityBits,
    /// What `TTree::Draw` multiplies its weights by.
    pub weight: Option<f64>,
}

/// A `TTreeIndex`, whose arrays stay in the tree's record.
pub struct StoredIndex {
    /// The `TTreeFormula` of the major key, and of the minor one.
    pub keys: [String; 2],
    record: Arc<Record>,
    /// The major keys, the minor ones, and the entry that has each pair.
    arrays: [Numbers; 3],
}

impl StoredIndex {
    fn new(index: &Object, record: &Arc<Record>) -> Result<Self> {
        let numbers = |name| index.numbers(name);
        Ok(Self {
            keys: [index.text("fMajorName")?.into(), index.text("fMinorName")?.into()],
            record: Arc::clone(record),
            arrays: [numbers("fIndexValues")?, numbers("fIndexValuesMinor")?, numbers("fIndex")?],
        })
    }

    /// Yields each pair of keys with its entry, in the stored order.
    pub fn rows(&self) -> impl Iterator<Item = ([i64; 2], u64)> {
        let [majors, minors, entries] = self.arrays.each_ref().map(|array| {
            let (words, _) = self.record.bytes()[array.bytes.clone()].as_chunks();
            words.iter().copied().map(i64::from_be_bytes)
        });
        majors.zip(minors).zip(entries).map(|(keys, entry)| (keys.into(), entry as u64))
    }
}

/// A `TFriendElement`: a friend that a tree names in its record.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredFriend {
    pub alias: String,
    pub table: String,
    /// The path as the writer spelt it. Empty for the tree's own file.
    pub file: String,
}

impl Links {
    /// The classes that [`Self::of_tree`] must find among the tree's objects.
    pub(crate) const CLASSES: [&str; 4] = ["TList", "TFriendElement", "TNamed", "TTreeIndex"];

    pub(crate) fn of_tree(objects: &Objects, record: &Arc<Record>) -> Self {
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
            index: match tree.get("fTreeIndex") {
                None | Some(Member::Null) => None,
                Some(&Member::Object(id)) => Some(StoredIndex::new(&objects[id], record)),
                Some(_) => Some(Err(Error::unsupported("an index that is no TTreeIndex"))),
            },
            validity: ValidityBits::new(),
            weight: tree.float("fWeight").ok(),
            is_reshuffled: tree.bits & IS_RESHUFFLED != 0,
            friends: listed("fFriends").map(friend).collect(),
            aliases: listed("fAliases").map(alias).collect(),
        }
    }

    /// Returns the formula that the alias `name` stands for.
    pub fn alias(&self, name: &str) -> Option<&str> {
        self.aliases.iter().find(|(alias, _)| alias == name).map(|(_, formula)| &**formula)
    }
}
