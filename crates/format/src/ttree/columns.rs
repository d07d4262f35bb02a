//! Finds the columns of a tree in its branches, and names them.

use std::collections::HashSet;

use skirret_column::Layout;

use super::layouts::Layouts;
use super::split::split_object;
use super::verbatim;
use crate::error::ensure;
use crate::streamer::{Member, NumberType, Object, ObjectId, Objects};
use crate::table::Fields;
use crate::type_name::split_template;
use crate::{Column, Result, Role};

const MAX_DEPTH: usize = 64;

pub(super) fn children(objects: &Objects, parent: &Object) -> Result<Vec<ObjectId>> {
    Ok(objects.items(parent, "fBranches")?.iter().filter_map(Member::as_object).collect())
}

/// The tree's branches, each followed by its sub-branches.
pub(super) fn all_branches(objects: &Objects) -> Result<Vec<ObjectId>> {
    let mut pending: Vec<_> =
        children(objects, objects.top())?.into_iter().rev().map(|id| (id, 0)).collect();
    let (mut branches, mut visited) = (Vec::new(), HashSet::new());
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

/// Adds the column of a branch and those of its sub-branches. `ancestors` are the names above it.
pub(super) fn add(
    layouts: &mut Layouts,
    id: ObjectId,
    ancestors: &[&str],
    columns: &mut Vec<Column>,
) -> Result<()> {
    let (objects, own_idx) = (layouts.objects, columns.len());
    let (branch, name) = (&objects[id], objects[id].text("fName")?);
    let sub_branches = children(objects, branch)?;
    // As in uproot, a top-level `TClonesArray` gives its length, any other split branch its members.
    let is_group = !sub_branches.is_empty()
        && !branch.text("fClassName").is_ok_and(|class| class == "TClonesArray");
    let (role, layout) = match is_group {
        true => (Role::Group, Ok(Layout::EMPTY)),
        false => (Role::Data, layouts.of_branch(id).map_err(|why| why.to_string())),
    };
    let column = named(&name, ancestors, role, layouts.type_name(branch), layout);
    columns.push(Column { description: description(branch, &name), ..column });
    if branch.class == "TBranch" {
        add_leaves(layouts, branch, columns)?;
    }

    let (mut fields, mut obstacle) = (Fields::default(), None);
    let mut members = Vec::new();
    for child in sub_branches {
        let child_idx = columns.len();
        add(layouts, child, &[ancestors, &[&name]].concat(), columns)?;
        members.extend(columns[child_idx].object().map(|layout| (child, layout.clone())));
        match &columns[child_idx].layout {
            Ok(layout) => fields.push(&objects[child].text("fName")?, layout.clone()),
            Err(why) => obstacle = obstacle.or(Some(why.clone())),
        }
    }
    if !members.is_empty() {
        columns[own_idx].split_object = split_object(layouts, id, members);
    }
    if ancestors.is_empty() && branch.class != "TBranch" && is_worth_keeping(&columns[own_idx]) {
        columns[own_idx].verbatim = verbatim::layout(layouts, id);
    }
    if is_group {
        columns[own_idx].layout = obstacle.map_or(Ok(fields.finish("")), Err);
    }
    Ok(())
}

/// Whether a column's type would be lost if its values were written anew.
fn is_worth_keeping(column: &Column) -> bool {
    let mut name = &*column.type_name;
    while let Some(("vector" | "ROOT::VecOps::RVec", arguments)) = split_template(name) {
        name = arguments[0];
    }
    name != "string" && NumberType::from_name(name).is_none()
}

fn named(
    own: &str,
    ancestors: &[&str],
    role: Role,
    type_name: String,
    layout: std::result::Result<Layout, String>,
) -> Column {
    let without_brackets = |name: &str| name.split('[').next().unwrap_or_default().to_owned();
    let (path, mut aliases) = ([ancestors, &[own]].concat().join("/"), Vec::new());
    let mut name = own.to_owned();
    if let Some(top) = ancestors.first() {
        let prefix = format!("{}.", top.trim_end_matches('.'));
        name = without_brackets(&if own.starts_with(&prefix) { name } else { prefix + own });
        aliases.extend([own.to_owned(), without_brackets(own), format!("{top}/{own}")]);
    } else if own.contains('[') {
        aliases.push(without_brackets(own));
    }
    Column {
        path,
        name,
        aliases,
        role,
        type_name,
        description: String::new(),
        layout,
        split_object: None,
        verbatim: None,
    }
}

/// The title of a branch, unless it is what ROOT put there: a list of leaves, or a name.
fn description(branch: &Object, name: &str) -> String {
    let title = branch.text("fTitle").unwrap_or_default();
    let stem = title.split(['[', '/']).next().unwrap_or_default();
    let has_type = title.rsplit_once('/').is_some_and(|(_, letter)| letter.len() == 1);
    let is_technical = !title.contains(' ')
        && (has_type || stem == name || branch.class != "TBranch" || title.contains(':'));
    if is_technical { String::new() } else { title.into() }
}

/// RDataFrame also knows the last column, a plain branch, by `branch.leaf`.
fn add_leaves(layouts: &Layouts, branch: &Object, columns: &mut Vec<Column>) -> Result<()> {
    let (leaves, own_idx) = (layouts.leaves(branch)?, columns.len() - 1);
    for (leaf_idx, leaf) in leaves.iter().map(|&id| &layouts.objects[id]).enumerate() {
        let (leaf_name, whole) = (leaf.text("fName")?, &mut columns[own_idx]);
        if leaves.len() == 1 {
            whole
                .aliases
                .extend((leaf_name != whole.name).then(|| format!("{}.{leaf_name}", whole.name)));
        } else if let Ok(Layout::Record { fields, .. }) = &whole.layout {
            let (name, path) =
                (format!("{}.{leaf_name}", whole.name), format!("{}/{leaf_name}", whole.path));
            let (type_name, layout) =
                (super::leaves::type_name(leaf), Ok(fields[leaf_idx].1.clone()));
            columns.push(Column {
                path,
                name,
                aliases: vec![leaf_name.into()],
                role: Role::Leaf,
                type_name,
                description: String::new(),
                layout,
                split_object: None,
                verbatim: None,
            });
        }
    }
    Ok(())
}
