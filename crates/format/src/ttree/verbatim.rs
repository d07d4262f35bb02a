//! Lays out a branch of objects as undecoded entries, so that a copy keeps its class, its splitting
//! and whatever we could not read.
//!
//! Such a column is a record with a member for each branch that has baskets, depth first. Each
//! member has an entry's bytes and its *displacement*: where it lay in its basket, if it refers to
//! positions there.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use skirret_column::{Layout, Type};

use super::description::COLLECTIONS;
use super::hierarchy::children;
use super::layouts::Layouts;
use crate::streamer::{Classes, ObjectId};
use crate::type_name::split_template;

/// The start of the record's class name. A hash follows, which must be equal in all the files that
/// go into one tree.
const CLASS_PREFIX: &str = "entries of ";
/// Whether `ty` is the type of a verbatim column.
pub(crate) fn is_verbatim(ty: &Type) -> bool {
    ty.class().is_some_and(|class| class.starts_with(CLASS_PREFIX))
}

/// Returns the verbatim layout of the branch `top`. None if it or a sub-branch has entries that
/// cannot be moved.
pub(super) fn layout(layouts: &mut Layouts, top: ObjectId) -> Option<Layout> {
    let objects = layouts.objects;
    let mut signature = String::new();
    let mut class_names = Vec::new();
    let mut fields = Vec::new();
    let mut pending = vec![top];
    while let Some(id) = pending.pop() {
        let branch = &objects[id];
        let inner = children(objects, branch).ok()?;
        let io_features =
            objects.child(branch, "fIOFeatures").and_then(|features| features.integer("fIOBits"));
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
            let entries = layouts.streamed(branch, |builder| Ok(builder.verbatim())).ok()?;
            fields.push((fields.len().to_string(), entries));
        }
        let numbers =
            ["fID", "fStreamerType", "fClassVersion"].map(|name| branch.integer(name).ok());
        _ = write!(signature, "{} {type_code} {numbers:?};", branch.text("fName").ok()?);
        class_names
            .extend(["fClassName", "fClonesName"].into_iter().flat_map(|name| branch.text(name)));
        pending.extend(inner.into_iter().rev());
    }
    _ = write!(
        signature,
        "{class_names:?} {:?}",
        versions(layouts.classes, class_names.iter().map(|name| &**name).collect())
    );
    let digest = skirret_codec::xxh3(signature.as_bytes());
    Some(Layout::Record { class: Some(format!("{CLASS_PREFIX}{digest:x}")), fields })
}

/// Lists the version, or else the checksum, of each class that `types` are made of.
fn versions<'a>(classes: &'a Classes, mut types: Vec<&'a str>) -> BTreeSet<(&'a str, i64)> {
    let mut seen = HashSet::new();
    let mut versions = BTreeSet::new();
    while let Some(name) = types.pop().map(|name| name.trim_end_matches(['*', ' '])) {
        if !seen.insert(name) {
            continue;
        }
        match (split_template(name), classes.latest(name)) {
            (_, Some(class)) if class.as_container().is_none() => {
                versions
                    .insert((name, if class.version > 1 { class.version } else { class.checksum }));
                let inner = class.elements.iter().map(|element| {
                    if element.type_name == "BASE" { &*element.name } else { &*element.type_name }
                });
                types.extend(inner);
            }
            (template, _) => {
                types.extend(template.into_iter().flat_map(|(_, arguments)| arguments))
            }
        }
    }
    versions
}
