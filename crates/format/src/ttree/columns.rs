//! Finds the columns of a tree in its branches, and names them.

use skirret_column::Layout;

use super::hierarchy::children;
use super::layouts::Layouts;
use super::split::split_object;
use super::{leaves, verbatim};
use crate::Result;
use crate::columnar::{Column, Fields, Role};
use crate::streamer::{NumberType, Object, ObjectId};
use crate::type_name::split_template;

/// Adds the column of a branch and those of its sub-branches. `ancestors` are the names above it.
pub(super) fn add(
    layouts: &mut Layouts,
    id: ObjectId,
    ancestors: &[&str],
    columns: &mut Vec<Column>,
) -> Result<()> {
    let objects = layouts.objects;
    let column_idx = columns.len();
    let branch = &objects[id];
    let name = objects[id].text("fName")?;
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

    let mut fields = Fields::default();
    let mut first_error = None;
    let mut members = Vec::new();
    for child in sub_branches {
        let child_idx = columns.len();
        add(layouts, child, &[ancestors, &[&name]].concat(), columns)?;
        members.extend(columns[child_idx].object().map(|layout| (child, layout.clone())));
        match &columns[child_idx].layout {
            Ok(layout) => fields.push(&objects[child].text("fName")?, layout.clone()),
            Err(why) => first_error = first_error.or(Some(why.clone())),
        }
    }
    if !members.is_empty() {
        columns[column_idx].split_object = split_object(layouts, id, members);
    }
    if ancestors.is_empty() && branch.class != "TBranch" && is_worth_keeping(&columns[column_idx]) {
        columns[column_idx].verbatim = verbatim::layout(layouts, id);
    }
    if is_group {
        columns[column_idx].layout = first_error.map_or(Ok(fields.finish("")), Err);
    }
    Ok(())
}

/// Whether a column needs a verbatim layout, because rewriting its values would lose its type.
fn is_worth_keeping(column: &Column) -> bool {
    let mut name = &*column.type_name;
    while let Some(("vector" | "ROOT::VecOps::RVec", arguments)) = split_template(name) {
        name = arguments[0];
    }
    name != "string" && NumberType::from_name(name).is_none()
}

/// Makes the column of a branch, with the names that uproot and RDataFrame give it.
fn named(
    branch_name: &str,
    ancestors: &[&str],
    role: Role,
    type_name: String,
    layout: std::result::Result<Layout, String>,
) -> Column {
    let without_brackets = |name: &str| name.split('[').next().unwrap_or_default().to_owned();
    let path = [ancestors, &[branch_name]].concat().join("/");
    let mut aliases = Vec::new();
    let mut name = branch_name.to_owned();
    if let Some(top) = ancestors.first() {
        let prefix = format!("{}.", top.trim_end_matches('.'));
        name = without_brackets(&if branch_name.starts_with(&prefix) {
            name
        } else {
            prefix + branch_name
        });
        aliases.extend([
            branch_name.to_owned(),
            without_brackets(branch_name),
            format!("{top}/{branch_name}"),
        ]);
    } else if branch_name.contains('[') {
        aliases.push(without_brackets(branch_name));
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

/// Returns the title of a branch, or an empty string if ROOT generated it from the leaves or the
/// name.
fn description(branch: &Object, name: &str) -> String {
    let title = branch.text("fTitle").unwrap_or_default();
    let stem = title.split(['[', '/']).next().unwrap_or_default();
    let has_type = title.rsplit_once('/').is_some_and(|(_, letter)| letter.len() == 1);
    let is_technical = !title.contains(' ')
        && (has_type || stem == name || branch.class != "TBranch" || title.contains(':'));
    if is_technical { String::new() } else { title.into() }
}

/// Adds the `branch.leaf` names that RDataFrame has for the last column, a plain branch: an alias
/// if it has one leaf, and else a column for each.
fn add_leaves(layouts: &Layouts, branch: &Object, columns: &mut Vec<Column>) -> Result<()> {
    let leaves = layouts.leaves(branch)?;
    let column_idx = columns.len() - 1;
    for (leaf_idx, leaf) in leaves.iter().map(|&id| &layouts.objects[id]).enumerate() {
        let leaf_name = leaf.text("fName")?;
        let whole = &mut columns[column_idx];
        if leaves.len() == 1 {
            whole
                .aliases
                .extend((leaf_name != whole.name).then(|| format!("{}.{leaf_name}", whole.name)));
        } else if let Ok(Layout::Record { fields, .. }) = &whole.layout {
            let name = format!("{}.{leaf_name}", whole.name);
            let path = format!("{}/{leaf_name}", whole.path);
            let type_name = leaves::type_name(leaf);
            let layout = Ok(fields[leaf_idx].1.clone());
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
