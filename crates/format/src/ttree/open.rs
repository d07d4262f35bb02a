//! Parses a tree's record for reading its entries.

use std::sync::Arc;

use super::basket_list::TreeStreams;
use super::columns;
use super::hierarchy::children;
use super::layouts::Layouts;
use super::links::Links;
use crate::columnar::{Columns, Part};
use crate::record::Record;
use crate::streamer::{Classes, read_objects};
use crate::{Fetch, Result};

/// The parts of a tree's record that are needed to read its entries.
pub(crate) struct OpenedTree {
    pub title: String,
    pub num_entries: u64,
    pub columns: Columns,
    pub parts: Arc<[Part]>,
    pub links: Links,
    pub streams: TreeStreams,
}

/// Parses the `record` of a tree, whose key names `class`.
pub(crate) fn open(
    fetch: &dyn Fetch,
    record: Record,
    class: &str,
    classes: &Classes,
) -> Result<OpenedTree> {
    let record = Arc::new(record);
    let is_wanted = |class: &str| {
        let is_of_branch =
            ["TBranch", "TLeaf", "TBasket"].iter().any(|kind| class.starts_with(kind));
        (is_of_branch && class != "TBranchRef") || Links::CLASSES.contains(&class)
    };
    let objects = read_objects(&record, class, classes, &is_wanted)?;
    let mut layouts = Layouts::new(&objects, classes, &record, fetch)?;
    let mut columns = Vec::new();
    for branch in children(&objects, objects.top())? {
        columns::add(&mut layouts, branch, &[], &mut columns)?;
    }
    let Layouts { parts, branches, .. } = layouts;
    Ok(OpenedTree {
        title: objects.top().text("fTitle")?.into(),
        num_entries: objects.top().unsigned("fEntries")?,
        columns: columns.into(),
        parts: parts.finish(),
        links: Links::of_tree(&objects, &record),
        streams: TreeStreams { record: Arc::clone(&record), branches },
    })
}
