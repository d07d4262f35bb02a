//! Finds the columns of a tree in its branches and leaves.

use std::collections::{HashMap, HashSet};

use skirret_column::{DType, Layout};

use super::branch::Branch;
use super::entries::EntryFormat;
use crate::error::ensure;
use crate::streamer::{Member, Object, ObjectId, Objects};
use crate::table::{Parts, nest};
use crate::type_name::split_template;
use crate::{Column, Counter, Error, PartKind, Result, Stored, StreamId};

#[derive(Default)]
pub(super) struct Described {
    pub columns: Vec<Column>,
    pub parts: Parts,
    /// Indexed by [`StreamId`].
    pub branches: Vec<Branch>,
}

pub(super) fn describe(objects: &Objects) -> Result<Described> {
    let branches = all_branches(objects)?;
    let mut describer = Describer {
        objects,
        branch_of_leaf: HashMap::new(),
        scalars: HashMap::new(),
        described: Described::default(),
    };
    for &branch in &branches {
        if let [leaf] = leaves(objects, branch)?[..] {
            describer.branch_of_leaf.insert(leaf, branch);
        }
    }
    for branch in branches {
        describer.add_column(branch)?;
    }
    Ok(describer.described)
}

/// The tree's branches, each followed by its sub-branches.
fn all_branches<'a>(objects: &'a Objects) -> Result<Vec<&'a Object<'a>>> {
    let children = |parent| {
        objects.items(parent, "fBranches").map(|all| all.iter().rev().filter_map(Member::as_object))
    };
    let mut pending: Vec<ObjectId> = children(objects.top())?.collect();
    let (mut branches, mut visited) = (Vec::new(), HashSet::new());
    while let Some(id) = pending.pop() {
        ensure!(visited.insert(id), "a branch contains itself");
        branches.push(&objects[id]);
        pending.extend(children(&objects[id])?);
    }
    Ok(branches)
}

fn leaves(objects: &Objects, branch: &Object) -> Result<Vec<ObjectId>> {
    Ok(objects.items(branch, "fLeaves")?.iter().filter_map(Member::as_object).collect())
}

struct Describer<'a> {
    objects: &'a Objects<'a>,
    branch_of_leaf: HashMap<ObjectId, &'a Object<'a>>,
    /// The leaves of one number, which may also serve as counters.
    scalars: HashMap<ObjectId, Stored>,
    described: Described,
}

impl Describer<'_> {
    fn add_column(&mut self, branch: &Object) -> Result<()> {
        let (type_name, layout) = match (branch.class, &leaves(self.objects, branch)?[..]) {
            ("TBranch", &[leaf]) => (leaf_type_name(&self.objects[leaf])?, self.leaf(branch, leaf)),
            ("TBranch", _) => {
                (branch.text("fTitle")?.into(), Err(Error::unsupported("a leaf list")))
            }
            _ => (branch.text("fClassName").unwrap_or_default().into(), self.object(branch)),
        };
        let (name, layout) = (branch.text("fName")?.into(), layout.map_err(|why| why.to_string()));
        self.described.columns.push(Column { name, type_name, layout });
        Ok(())
    }

    fn stream(&mut self, branch: &Object, format: EntryFormat, dtype: DType) -> Result<Stored> {
        if let Ok(other_file) = branch.text("fFileName")
            && !other_file.is_empty()
        {
            return Err(Error::unsupported(format_args!("baskets in another file, {other_file}")));
        }
        let stream = StreamId(self.described.branches.len());
        self.described.branches.push(Branch::new(self.objects, branch, format)?);
        Ok(Stored { stream, array_idx: 0, dtype, spans_entries: true })
    }

    /// As in RDataFrame, `x[2][3]` is one list of six numbers, and `x[1]` is a number.
    fn leaf(&mut self, branch: &Object, id: ObjectId) -> Result<Layout> {
        let leaf = &self.objects[id];
        let (dtype, len) = (leaf_dtype(leaf)?, leaf.unsigned("fLen")?);
        ensure!((1..=i32::MAX as u64).contains(&len), "a leaf has the length {len}");
        let (format, lists) = match (leaf.member("fLeafCount")?, len as u32) {
            (Member::Null, 1) => {
                let stored = self.scalar(branch, id)?;
                return Ok(self.described.parts.numbers(None, stored));
            }
            (Member::Null, len) => {
                (EntryFormat::Fixed { dtype, numbers: len as usize }, PartKind::FixedLists { len })
            }
            (counter, items_per_count) => {
                let counter = Counter { counts: self.counter(counter)?, items_per_count };
                (EntryFormat::Counted { dtype, counter }, PartKind::CountedLists(counter))
            }
        };
        let stored = self.stream(branch, format, dtype)?;
        Ok(self.list_of(lists, stored))
    }

    fn list_of(&mut self, lists: PartKind, items: Stored) -> Layout {
        let offsets = self.described.parts.add(None, lists);
        nest(&[offsets], self.described.parts.numbers(Some(offsets), items))
    }

    fn scalar(&mut self, branch: &Object, leaf: ObjectId) -> Result<Stored> {
        if let Some(&stored) = self.scalars.get(&leaf) {
            return Ok(stored);
        }
        let dtype = leaf_dtype(&self.objects[leaf])?;
        let stored = self.stream(branch, EntryFormat::Fixed { dtype, numbers: 1 }, dtype)?;
        self.scalars.insert(leaf, stored);
        Ok(stored)
    }

    fn counter(&mut self, counter: &Member) -> Result<Stored> {
        let leaf = counter.as_object();
        match leaf.and_then(|leaf| Some((leaf, *self.branch_of_leaf.get(&leaf)?))) {
            Some((leaf, branch)) if branch.class == "TBranch" => self.scalar(branch, leaf),
            _ => Err(Error::unsupported("an array whose counter is not a branch of its own")),
        }
    }

    fn object(&mut self, branch: &Object) -> Result<Layout> {
        let class = branch.text("fClassName").unwrap_or(branch.class.into());
        let is_whole_object = branch.integer("fID").is_ok_and(|id| id < 0);
        let dtype = match split_template(&class) {
            Some(("vector" | "ROOT::VecOps::RVec", arguments)) if is_whole_object => {
                DType::from_cpp_name(arguments[0])
            }
            _ => None,
        };
        let dtype =
            dtype.ok_or_else(|| Error::unsupported(format_args!("objects of type {class}")))?;
        let stored = self.stream(branch, EntryFormat::Vector { dtype }, dtype)?;
        let counter =
            Counter { counts: Stored { dtype: DType::U32, ..stored }, items_per_count: 1 };
        Ok(self.list_of(PartKind::CountedLists(counter), Stored { array_idx: 1, ..stored }))
    }
}

fn leaf_dtype(leaf: &Object) -> Result<DType> {
    let (signed, unsigned) = match leaf.class {
        "TLeafO" => return Ok(DType::Bool),
        "TLeafF" => return Ok(DType::F32),
        "TLeafD" => return Ok(DType::F64),
        "TLeafB" => (DType::I8, DType::U8),
        "TLeafS" => (DType::I16, DType::U16),
        "TLeafI" => (DType::I32, DType::U32),
        "TLeafL" | "TLeafG" => (DType::I64, DType::U64),
        other => return Err(Error::unsupported(format_args!("leaves of class {other}"))),
    };
    Ok(if leaf.integer("fIsUnsigned")? == 0 { signed } else { unsigned })
}

fn leaf_type_name(leaf: &Object) -> Result<String> {
    let title = leaf.text("fTitle")?;
    let dimensions = title.find('[').map_or("", |first| &title[first..]);
    Ok(leaf_dtype(leaf)
        .map_or(leaf.class.into(), |dtype| format!("{}{dimensions}", dtype.cpp_name())))
}
