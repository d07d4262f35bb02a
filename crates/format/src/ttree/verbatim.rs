//! Copies some entries of a branch of objects without decoding them, so that it keeps its class,
//! its splitting and whatever we could not read.
//!
//! Such a column is a record with a member for each branch that has baskets, depth first. Each member
//! has an entry's bytes, and its *origin*: where it lay in its basket, if it refers to places there.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use skirret_column::{Layout, Type};

use super::columns::children;
use super::description::{Branch, BranchKind, Leaf, Tree};
use super::layouts::Layouts;
use crate::streamer::{BYTE_COUNT_FLAG, CLASS_FLAG, Classes, NEW_CLASS, ObjectId, REFERENCE_BIAS};

/// The record's class starts so. The rest must be equal in all the files that feed one tree.
const CLASS_PREFIX: &str = "entries of ";
/// The values of `fType` for the branch that counts the items of a split collection.
const COLLECTIONS: [i32; 2] = [3, 4];
/// The value of `fStreamerType` for a member that counts the items of another.
const COUNTER: i32 = 6;

pub(crate) fn is_verbatim(ty: &Type) -> bool {
    ty.class().is_some_and(|class| class.starts_with(CLASS_PREFIX))
}

/// None if any of the branches is of a kind whose entries cannot be moved.
pub(super) fn layout(layouts: &mut Layouts, top: ObjectId) -> Option<Layout> {
    let objects = layouts.objects;
    let mut outline = String::new();
    let mut class_names = Vec::new();
    let mut fields = Vec::new();
    let mut pending = vec![top];
    while let Some(id) = pending.pop() {
        let branch = &objects[id];
        let inner = children(objects, branch).ok()?;
        let io_features = objects.child(branch, "fIOFeatures").and_then(|it| it.integer("fIOBits"));
        let is_movable = (branch.class == "TBranchElement"
            || (branch.class == "TBranchObject" && inner.is_empty()))
            && io_features.unwrap_or(0) == 0
            && branch.text("fFileName").unwrap_or_default().is_empty();
        let type_code = branch.integer("fType").unwrap_or(0) as i32;
        let has_baskets = inner.is_empty() || COLLECTIONS.contains(&type_code);
        if !is_movable || (has_baskets && layouts.was_switched_off(branch)) {
            return None;
        }
        if has_baskets {
            let entries = layouts.streamed(branch, |shaper| Ok(shaper.verbatim())).ok()?;
            fields.push((fields.len().to_string(), entries));
        }
        let numbers =
            ["fID", "fStreamerType", "fClassVersion"].map(|name| branch.integer(name).ok());
        _ = write!(outline, "{} {type_code} {numbers:?};", branch.text("fName").ok()?);
        class_names
            .extend(["fClassName", "fClonesName"].into_iter().flat_map(|name| branch.text(name)));
        pending.extend(inner.into_iter().rev());
    }
    _ = write!(
        outline,
        "{class_names:?} {:?}",
        versions(layouts.classes, class_names.iter().map(|name| &**name).collect())
    );
    let digest = skirret_codec::xxh3(outline.as_bytes());
    Some(Layout::Record { class: Some(format!("{CLASS_PREFIX}{digest:x}")), fields })
}

/// The version of each class that some types are made of, or else its checksum.
fn versions<'a>(classes: &'a Classes, mut types: Vec<&'a str>) -> BTreeSet<(&'a str, i64)> {
    let mut seen = HashSet::new();
    let mut versions = BTreeSet::new();
    while let Some(name) = types.pop().map(|name| name.trim_end_matches(['*', ' '])) {
        if !seen.insert(name) {
            continue;
        }
        match (crate::type_name::split_template(name), classes.latest(name)) {
            (_, Some(class)) if class.as_container().is_none() => {
                versions
                    .insert((name, if class.version > 1 { class.version } else { class.checksum }));
                let inner = class
                    .elements
                    .iter()
                    .map(|it| if it.type_name == "BASE" { &*it.name } else { &*it.type_name });
                types.extend(inner);
            }
            (template, _) => {
                types.extend(template.into_iter().flat_map(|(_, arguments)| arguments))
            }
        }
    }
    versions
}

/// Whether an entry that lay at `origin` names a class or an object by where that lay.
///
/// Each such place is that of a class's first mention in the entry, or of the length before that.
pub(super) fn refers_to_places(entry: &[u8], origin: usize) -> bool {
    let words =
        || entry.windows(4).map(|bytes| u32::from_be_bytes(bytes.try_into().expect("it has 4")));
    let is_framed =
        |tag_idx: usize| tag_idx >= 4 && u32::from(entry[tag_idx - 4]) << 24 == BYTE_COUNT_FLAG;
    let tags = (0..).zip(words()).filter(|&(idx, word)| word == NEW_CLASS && is_framed(idx));
    let places = tags.map(|(idx, _)| (origin + idx + REFERENCE_BIAS) as u32);
    let references: HashSet<_> = places.flat_map(|place| [place | CLASS_FLAG, place - 4]).collect();
    !references.is_empty() && words().any(|word| references.contains(&word))
}

impl Tree {
    /// Adds the top-level branch `name` of `original`, without its baskets. Gives the indices of the
    /// new branches that have any, in the order of the members of its [`layout`].
    pub(super) fn adopt(&mut self, original: &Self, name: &str) -> Option<Vec<usize>> {
        let mut tops = original.top_branches.iter().copied();
        let mut pending = vec![tops.find(|&idx| original.branches[idx].name == name)?];
        let mut adopted = Vec::new();
        while let Some(idx) = pending.pop() {
            adopted.push(idx);
            pending.extend(original.branches[idx].children.iter().rev());
        }
        let leaves: Vec<_> =
            adopted.iter().flat_map(|&idx| &original.branches[idx].leaves).copied().collect();
        let branch_idxs: HashMap<_, _> =
            adopted.iter().copied().zip(self.branches.len()..).collect();
        let leaf_idxs: HashMap<_, _> = leaves.iter().copied().zip(self.leaves.len()..).collect();
        let new_branch = |idx: usize| branch_idxs.get(&idx).copied();

        self.top_branches.push(self.branches.len());
        self.listed_leaves
            .extend(original.listed_leaves.iter().filter_map(|idx| leaf_idxs.get(idx)));
        for leaf in leaves.iter().map(|&idx| &original.leaves[idx]) {
            let counter = leaf.counter.and_then(|idx| leaf_idxs.get(&idx).copied());
            self.leaves.push(Leaf { counter, ..leaf.clone() });
        }
        let mut with_baskets = Vec::new();
        for mut branch in adopted.iter().map(|&idx| original.branches[idx].clone()) {
            branch.children.iter_mut().for_each(|idx| *idx = branch_idxs[idx]);
            branch.leaves.iter_mut().for_each(|idx| *idx = leaf_idxs[idx]);
            if let BranchKind::Element(element) = &mut branch.kind {
                element.counters = element.counters.map(|idx| idx.and_then(new_branch));
            }
            if branch.children.is_empty() || branch.is_collection() {
                with_baskets.push(self.branches.len());
            }
            self.branches.push(Branch { first_entry: 0, num_entries: 0, ..branch });
        }
        Some(with_baskets)
    }
}

impl Branch {
    fn is_collection(&self) -> bool {
        matches!(&self.kind, BranchKind::Element(it) if COLLECTIONS.contains(&it.type_code))
    }

    /// Whether its entries are numbers by which ROOT sizes the buffers of other branches.
    pub(super) fn is_counter(&self) -> bool {
        self.is_collection()
            || matches!(&self.kind, BranchKind::Element(it) if it.streamer_type == COUNTER)
    }
}
