//! Chooses for each branch between the bulk path and the streamer path, and works out its layout.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::{DType, Layout, ListKind};

use super::basket_list::BasketList;
use super::decoder_builder::{DecoderBuilder, Decoding, Members};
use super::entries::EntryFormat;
use super::first_basket::FirstBasket;
use super::hierarchy::all_branches;
use super::item::{Count, Item, ObjectForm, TextForm};
use super::leaves;
use crate::columnar::{Counter, PartKind, Parts, Stored, StreamId};
use crate::record::Record;
use crate::streamer::{
    Class, Classes, Element, ElementKind, Member, NumberType, Object, ObjectId, Objects,
};
use crate::{Error, Fetch, Result};

/// The longest chain of branches that count each other's items.
const MAX_COUNTER_DEPTH: usize = 8;

/// Works out the layouts of a tree's branches, and collects their parts and streams.
pub(super) struct Layouts<'a> {
    pub objects: &'a Objects<'a>,
    pub classes: &'a Classes,
    record: &'a Arc<Record>,
    fetch: &'a dyn Fetch,
    /// The branch of each leaf, and the leaf's index in it.
    leaf_owners: HashMap<ObjectId, (ObjectId, usize)>,
    by_branch: HashMap<ObjectId, Result<Layout>>,
    /// How many counters are being resolved, one inside the other.
    depth: usize,
    pub parts: Parts,
    /// Indexed by [`StreamId`].
    pub branches: Vec<BasketList>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(
        objects: &'a Objects,
        classes: &'a Classes,
        record: &'a Arc<Record>,
        fetch: &'a dyn Fetch,
    ) -> Result<Self> {
        let leaf_owners = HashMap::new();
        let by_branch = HashMap::new();
        let parts = Parts::default();
        let mut layouts = Self {
            objects,
            classes,
            record,
            fetch,
            leaf_owners,
            by_branch,
            depth: 0,
            parts,
            branches: Vec::new(),
        };
        for branch in all_branches(objects)? {
            for (leaf_idx, leaf) in layouts.leaves(&objects[branch])?.into_iter().enumerate() {
                layouts.leaf_owners.insert(leaf, (branch, leaf_idx));
            }
        }
        Ok(layouts)
    }

    pub(super) fn leaves(&self, branch: &Object) -> Result<Vec<ObjectId>> {
        Ok(self.objects.items(branch, "fLeaves")?.iter().filter_map(Member::as_object).collect())
    }

    /// Returns the layout of what is in the branch's own baskets, leaving out its sub-branches.
    pub(super) fn of_branch(&mut self, id: ObjectId) -> Result<Layout> {
        if let Some(layout) = self.by_branch.get(&id) {
            return layout.clone();
        }
        if self.depth == MAX_COUNTER_DEPTH {
            return Err(Error::corrupt("counters depend on each other"));
        }
        self.depth += 1;
        let branch = &self.objects[id];
        let layout = match (branch.class, branch.text("fFileName").unwrap_or_default()) {
            (_, file) if !file.is_empty() => {
                Err(Error::unsupported(format_args!("baskets in another file, {file}")))
            }
            _ if self.was_switched_off(branch) => {
                Err(Error::unsupported("a branch that was never filled, unlike its tree"))
            }
            ("TBranch", _) => self.of_leaves(id),
            ("TBranchElement", _) => self.of_element(branch),
            ("TBranchObject", _) => self.of_object(branch),
            (class, _) => Err(Error::unsupported(format_args!("branches of class {class}"))),
        };
        self.depth -= 1;
        self.by_branch.insert(id, layout.clone());
        layout
    }

    /// Whether a branch has no entries although its tree has some.
    pub(super) fn was_switched_off(&self, branch: &Object) -> bool {
        let is_empty =
            |object: &Object| object.unsigned("fEntries").is_ok_and(|entries| entries == 0);
        is_empty(branch) && !is_empty(self.objects.top())
    }

    fn add_stream(&mut self, branch: &Object, format: EntryFormat) -> Result<StreamId> {
        self.branches.push(BasketList::new(self.objects, branch, format)?);
        Ok(StreamId(self.branches.len() - 1))
    }

    /// Adds a branch on the bulk path: blocks of numbers, one for each entry or as many as `counts`
    /// says.
    fn in_bulk(
        &mut self,
        branch: &Object,
        number: NumberType,
        shape: Vec<u32>,
        counts: Option<Stored>,
    ) -> Result<Layout> {
        let len: u32 = shape.iter().product();
        let (format, lists) = match counts.map(|counts| Counter { counts, items_per_count: len }) {
            Some(counter) => (
                EntryFormat::Counted { number, counter },
                Some((PartKind::CountedLists(counter), ListKind::Variable(shape))),
            ),
            None => {
                let lists = (!shape.is_empty())
                    .then_some((PartKind::FixedLists { len }, ListKind::Fixed(shape)));
                (EntryFormat::Fixed { number, len: len as usize }, lists)
            }
        };
        let stream = self.add_stream(branch, format)?;
        let stored = Stored { stream, array_idx: 0, dtype: number.dtype, is_by_entry: true };
        let Some((part, kind)) = lists else { return Ok(self.parts.numbers(None, stored)) };
        let offsets = self.parts.add(None, part);
        Ok(Layout::list(offsets, kind, self.parts.numbers(Some(offsets), stored)))
    }

    /// Adds a branch on the streamer path, with the decoder that `describe` builds.
    pub(super) fn streamed(
        &mut self,
        branch: &Object,
        describe: impl FnOnce(&mut DecoderBuilder) -> Result<Decoding>,
    ) -> Result<Layout> {
        let objects = self.objects;
        let classes = self.classes;
        let record = self.record;
        let fetch = self.fetch;
        let read = || BasketList::first_basket(objects, branch, record, fetch).unwrap_or_default();
        let stream = StreamId(self.branches.len());
        let mut builder =
            DecoderBuilder::new(classes, &mut self.parts, stream, FirstBasket::new(&read));
        let (entry, layout) = describe(&mut builder)?;
        let format = EntryFormat::Streamed(builder.finish(entry));
        self.add_stream(branch, format).map(|_| layout)
    }

    /// Returns where the numbers are stored of a branch, or of one of its leaves, that is a
    /// counter.
    pub(super) fn counts(&mut self, branch: ObjectId, leaf_idx: usize) -> Result<Stored> {
        let layout = match self.of_branch(branch)? {
            Layout::Record { fields, .. } => {
                fields.into_iter().nth(leaf_idx).map(|(_, layout)| layout)
            }
            layout => Some(layout),
        };
        match layout {
            Some(Layout::Numbers { part, .. }) => self.parts.get(part).kind.stored(),
            _ => None,
        }
        .ok_or_else(|| Error::unsupported("an array whose counter is not one number"))
    }

    /// Returns the branch and index of the leaf that counts the items of `leaf`. None if it has no
    /// counter.
    fn counter_of(&self, leaf: &Object) -> Result<Option<(ObjectId, usize)>> {
        match leaf.member("fLeafCount")? {
            Member::Null => Ok(None),
            counter => match counter.as_object().and_then(|id| self.leaf_owners.get(&id)) {
                Some(&owner) => Ok(Some(owner)),
                None => Err(Error::unsupported("an array whose counter is not in the tree")),
            },
        }
    }

    /// Returns the layout of a plain `TBranch`.
    fn of_leaves(&mut self, id: ObjectId) -> Result<Layout> {
        let objects = self.objects;
        let branch = &self.objects[id];
        let leaves: Vec<&Object> =
            self.leaves(branch)?.into_iter().map(|leaf| &objects[leaf]).collect();
        let mut outside_counts = Vec::new();
        for leaf in &leaves {
            let outside = self.counter_of(leaf)?.filter(|(owner, _)| *owner != id);
            outside_counts
                .push(outside.map(|(owner, leaf_idx)| self.counts(owner, leaf_idx)).transpose()?);
        }
        match leaves[..] {
            [] => Err(Error::unsupported("a branch without leaves")),
            [leaf] if leaf.class == "TLeafC" => {
                self.streamed(branch, |builder| Ok(builder.text(TextForm::Leaf, None)))
            }
            [leaf] => self.in_bulk(
                branch,
                leaves::number_type(leaf)?,
                leaves::shape(leaf)?,
                outside_counts[0],
            ),
            _ => self.streamed(branch, |builder| {
                let mut members = Members::default();
                for (leaf, counts) in leaves.iter().zip(outside_counts) {
                    add_leaf(builder, &mut members, objects, leaf, counts)?;
                }
                let layout = std::mem::take(&mut members.fields).finish("");
                let (object, _) = members.finish("leaf list", ObjectForm::Unframed, None);
                Ok((Item::Object(object), layout))
            }),
        }
    }

    /// Returns the layout of a `TBranchObject`: a whole object in each entry, often after its class
    /// name.
    fn of_object(&mut self, branch: &Object) -> Result<Layout> {
        let class = branch.text("fClassName")?;
        let is_named = self
            .leaves(branch)?
            .iter()
            .any(|&leaf| self.objects[leaf].integer("fVirtual").is_ok_and(|flag| flag != 0));
        self.streamed(branch, |builder| {
            let (object, layout) = builder.of_type(&class, None)?;
            let name = is_named.then(|| Item::ClassName(class.to_string()));
            let members =
                Members { items: name.into_iter().chain([object]).collect(), ..Members::default() };
            Ok((Item::Object(members.finish(&class, ObjectForm::Unframed, None).0), layout))
        })
    }

    /// Looks up the class that a `TBranchElement` holds, or holds a member of.
    fn class_of(&self, branch: &Object) -> Option<&'a Class> {
        let name = branch.text("fClassName").ok()?;
        let by_checksum =
            || self.classes.by_checksum(&name, branch.integer("fCheckSum").ok()? as u32);
        let by_version =
            || self.classes.by_version(&name, branch.integer("fClassVersion").ok()? as u16);
        by_checksum().or_else(by_version).or_else(|| self.classes.only(&name))
    }

    /// Looks up the member or base that a `TBranchElement` holds. None if it holds a whole object.
    pub(super) fn element_of(&self, branch: &Object) -> Option<&'a Element> {
        self.class_of(branch)?.elements.get(branch.unsigned("fID").ok()? as usize)
    }

    /// Returns the layout of a `TBranchElement`.
    fn of_element(&mut self, branch: &Object) -> Result<Layout> {
        let kind = branch.integer("fType")?;
        let class_name = branch.text("fClassName")?;
        // An `fType` of 3 or 4 counts the items of a split collection, and 31 or 41 holds their members.
        if matches!(kind, 3 | 4) {
            return self.in_bulk(branch, DType::I32.into(), Vec::new(), None);
        }
        if branch.integer("fID")? < 0 {
            // With its own streamer an object keeps its frame, and otherwise it is just its members.
            let class = self.class_of(branch).filter(|_| kind == 0);
            return self.streamed(branch, |builder| builder.of_entry(&class_name, class));
        }
        let counts = match (kind, branch.member("fBranchCount")?.as_object()) {
            (31 | 41, Some(counter)) => Some(self.counts(counter, 0)?),
            (31 | 41, None) => {
                return Err(Error::corrupt("a member of a collection has no counter"));
            }
            _ => None,
        };
        let Some(element) = self.element_of(branch) else {
            return self.of_undescribed_element(branch, counts);
        };
        match (&element.kind, counts) {
            (ElementKind::Number(number), _) => {
                self.in_bulk(branch, *number, element.shape.clone(), counts)
            }
            (ElementKind::CountedArray(number, _), None) if element.shape.is_empty() => self
                .streamed(branch, |builder| {
                    Ok(builder.counted(Count::RestOfEntry(number.width()), &[], *number, None))
                }),
            (_, None) => self.streamed(branch, |builder| builder.of_element(element, None)),
            (_, Some(counts)) => self.streamed(branch, |builder| {
                let counter = Counter { counts, items_per_count: 1 };
                let offsets = builder.parts.add(None, PartKind::CountedLists(counter));
                let (members, layout) = builder.of_element(element, Some(offsets))?;
                let item = Item::Split(builder.counter_in_branch(counter), Box::new(members));
                Ok((item, Layout::list(offsets, ListKind::PLAIN, layout)))
            }),
        }
    }

    /// Returns the layout of a member without a streamer record, as of a pair. For a plain number,
    /// the branch says enough.
    fn of_undescribed_element(
        &mut self,
        branch: &Object,
        counts: Option<Stored>,
    ) -> Result<Layout> {
        let code = branch.integer("fStreamerType")?;
        let class = branch.text("fClassName")?;
        match NumberType::from_code(code, "").filter(|_| !matches!(code, 9 | 15 | 19)) {
            Some(number) => self.in_bulk(branch, number, Vec::new(), counts),
            None => Err(Error::unsupported(format_args!(
                "a member of {class}, which the file does not describe"
            ))),
        }
    }

    /// Spells the C++ type of a branch.
    pub(super) fn type_name(&self, branch: &Object) -> String {
        let leaves: Vec<&Object> = self
            .leaves(branch)
            .unwrap_or_default()
            .into_iter()
            .map(|leaf| &self.objects[leaf])
            .collect();
        if branch.class == "TBranch" {
            let declare = |leaf: &&Object| {
                format!("{} {}; ", leaves::type_name(leaf), leaf.text("fName").unwrap_or_default())
            };
            return match leaves[..] {
                [leaf] => leaves::type_name(leaf),
                _ => format!("struct {{ {}}}", leaves.iter().map(declare).collect::<String>()),
            };
        }
        let Some(Element { name, type_name, kind, shape }) = self.element_of(branch) else {
            return branch.text("fClassName").unwrap_or(branch.class.into()).into();
        };
        let is_in_collection = matches!(branch.integer("fType"), Ok(31 | 41));
        let item_type = match kind {
            ElementKind::Base { .. } => name.clone(),
            ElementKind::CountedArray(_, counter) | ElementKind::CountedObjects(counter) => {
                format!("{type_name}[{counter}]")
            }
            ElementKind::Pointer | ElementKind::CString => format!("{type_name}*"),
            _ => type_name.clone(),
        };
        shape.iter().fold(item_type + if is_in_collection { "[]" } else { "" }, |name, size| {
            format!("{name}[{size}]")
        })
    }
}

/// Adds one leaf of a leaf list to `members`. `outside` is its counter, if that is in another
/// branch.
fn add_leaf(
    builder: &mut DecoderBuilder,
    members: &mut Members,
    objects: &Objects,
    leaf: &Object,
    outside: Option<Stored>,
) -> Result<()> {
    let name = leaf.text("fName")?;
    if leaf.class == "TLeafC" {
        members.push(&name, builder.text(TextForm::Leaf, None), None);
        return Ok(());
    }
    let number = leaves::number_type(leaf)?;
    let shape = leaves::shape(leaf)?;
    let count = match (outside, leaf.member("fLeafCount")?.as_object()) {
        (Some(counts), _) => {
            Some(Count::Branch(builder.counter_in_branch(Counter { counts, items_per_count: 1 })))
        }
        (None, Some(counter)) => {
            let count = members.counter(&objects[counter].text("fName")?, false);
            Some(count.ok_or_else(|| Error::unsupported("a leaf that comes before its counter"))?)
        }
        (None, None) => None,
    };
    let described = match count {
        Some(count) => builder.counted(count, &shape, number, None),
        None => {
            builder.shaped(&shape, None, |builder, parent| Ok(builder.number(number, parent)))?
        }
    };
    members.push(&name, described, Some(number));
    Ok(())
}
