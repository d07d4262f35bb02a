//! Walks the branches in a tree's record.

use std::collections::HashSet;

use crate::Result;
use crate::error::ensure;
use crate::streamer::{Member, Object, ObjectId, Objects};

const MAX_DEPTH: usize = 64;

/// Lists the branches directly under a tree or a branch.
pub(super) fn children(objects: &Objects, parent: &Object) -> Result<Vec<ObjectId>> {
    Ok(objects.items(parent, "fBranches")?.iter().filter_map(Member::as_object).collect())
}

/// Lists the tree's branches, each followed by its sub-branches.
pub(super) fn all_branches(objects: &Objects) -> Result<Vec<ObjectId>> {
    let mut pending: Vec<_> =
        children(objects, objects.top())?.into_iter().rev().map(|id| (id, 0)).collect();
    let mut branches = Vec::new();
    let mut visited = HashSet::new();
    while let Some((id, depth)) = pending.pop() {
        ensure!(
            visited.insert(id) && depth < MAX_DEPTH,
            "a branch contains itself or lies too deep"
        );
        branches.push(id);
        pending.extend(
            children(objects, &objects[id])?.into_iter().rev().map(|child| (child, depth + 1)),
        );
    }
    Ok(branches)
}
