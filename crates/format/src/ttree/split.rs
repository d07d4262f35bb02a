//! Puts a split object together again from its sub-branches.
//!
//! ROOT keeps a branch for only some of the inner objects and bases. The others show in dotted names
//! such as `jets.p4.fE`. The members of a collection's items are each a list of their own.

use skirret_column::{Layout, ListKind, PartId};

use super::layouts::Layouts;
use crate::columnar::{Counter, Fields, PartKind};
use crate::streamer::{Classes, ElementKind, Object, ObjectId};
use crate::type_name::{as_items_of, split_template};

/// The limit on nesting, which no real hierarchy of classes or members reaches.
const MAX_DEPTH: usize = 32;

/// The path from an object to one of its members, and that member's layout.
type MemberAtPath = (Vec<String>, Layout);

/// Returns the layout of a split branch's object, given those of its readable `children`.
pub(super) fn split_object(
    layouts: &mut Layouts,
    id: ObjectId,
    children: Vec<(ObjectId, Layout)>,
) -> Option<Layout> {
    let objects = layouts.objects;
    let branch = &objects[id];
    let name = branch.text("fName").ok()?;
    let class = match layouts.element_of(branch) {
        Some(element) if matches!(element.kind, ElementKind::Base { .. }) => element.name.clone(),
        Some(element) => element.type_name.clone(),
        None => branch.text("fClassName").ok()?.into(),
    };
    let collection = match branch.integer("fType") {
        Ok(3 | 4) => Some(Counter { counts: layouts.counts(id, 0).ok()?, items_per_count: 1 }),
        _ => None,
    };
    let offsets =
        collection.map(|counter| layouts.parts.add(None, PartKind::CountedLists(counter)));
    let mut members = Vec::new();
    for (child, layout) in children {
        let layout = match offsets {
            Some(offsets) => of_one_item(layouts, offsets, layout),
            None => Some(layout),
        };
        members.extend(
            layout
                .into_iter()
                .flat_map(|layout| members_of(layouts, &name, &objects[child], layout)),
        );
    }
    let Some(offsets) = offsets else { return Some(record(layouts.classes, &class, &members, 0)) };
    let items = record(layouts.classes, &branch.text("fClonesName").ok()?, &members, 0);
    Some(Layout::list(offsets, ListKind::PLAIN, as_items_of(&class, items)))
}

/// Turns the layout of a member of a collection's items from one list for each entry into one value
/// for each item. `offsets` is the collection's part.
fn of_one_item(layouts: &mut Layouts, offsets: PartId, member: Layout) -> Option<Layout> {
    let Layout::List { offsets: member_offsets, kind: ListKind::Variable(shape), items } = member
    else {
        return None;
    };
    if shape.is_empty() {
        return (member_offsets == offsets).then_some(*items);
    }
    // An array's numbers are counted for the whole entry.
    let stored = layouts.parts.get(items.part()?).kind.stored()?;
    let arrays =
        layouts.parts.add(Some(offsets), PartKind::FixedLists { len: shape.iter().product() });
    Some(Layout::list(arrays, ListKind::Fixed(shape), layouts.parts.numbers(Some(arrays), stored)))
}

/// Lists the members that a sub-branch of `parent` stands for: one, or all those of a base.
fn members_of(
    layouts: &Layouts,
    parent: &str,
    child: &Object,
    layout: Layout,
) -> Vec<MemberAtPath> {
    // An object that is not split has no members for its `TObject` either.
    if child.text("fClassName").is_ok_and(|class| class == "TObject") {
        return Vec::new();
    }
    let name = child.text("fName").unwrap_or_default();
    let inside =
        name.strip_prefix(parent.trim_end_matches('.')).and_then(|rest| rest.strip_prefix('.'));
    let dotted = inside.unwrap_or(&name).split('[').next().unwrap_or_default();
    let path: Vec<_> = dotted.splitn(MAX_DEPTH, '.').map(String::from).collect();
    match (layouts.element_of(child).map(|element| &element.kind), layout) {
        (Some(ElementKind::Base { .. }), Layout::Record { fields, .. }) => {
            let owner = &path[..path.len() - 1];
            fields.into_iter().map(|(name, field)| ([owner, &[name]].concat(), field)).collect()
        }
        (_, layout) => vec![(path, layout)],
    }
}

/// Builds the record of `class` from `members`, whose paths all start with the same `depth` names.
fn record(classes: &Classes, class: &str, members: &[MemberAtPath], depth: usize) -> Layout {
    let is_inner = |(path, _): &MemberAtPath| path.len() > depth + 1;
    let are_together =
        |a: &MemberAtPath, b: &MemberAtPath| is_inner(a) && is_inner(b) && a.0[depth] == b.0[depth];
    let mut fields = Fields::default();
    for group in members.chunk_by(are_together) {
        let name = &group[0].0[depth];
        let layout = match is_inner(&group[0]) {
            true => record(
                classes,
                member_type(classes, class, name).unwrap_or_default(),
                group,
                depth + 1,
            ),
            false => group[0].1.clone(),
        };
        fields.push(name, layout);
    }
    fields.finish(class)
}

/// Looks up the type of a member of a class, or of one of its bases.
fn member_type<'a>(classes: &'a Classes, class: &'a str, name: &str) -> Option<&'a str> {
    // Files leave out the streamer records of pairs.
    if let Some(("pair", types)) = split_template(class) {
        return types.get(usize::from(name == "second")).copied();
    }
    let mut pending = vec![class];
    for _ in 0..MAX_DEPTH {
        for element in classes.latest(pending.pop()?).into_iter().flat_map(|class| &class.elements)
        {
            match element.kind {
                ElementKind::Base { .. } => pending.push(&element.name),
                _ if element.name == name => return Some(&element.type_name),
                _ => {}
            }
        }
    }
    None
}
