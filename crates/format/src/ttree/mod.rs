//! TTree: each branch is a stream of baskets.

mod attachments;
mod basket;
mod basket_buffer;
mod basket_queue;
mod branch;
mod columns;
mod copier;
mod decoder;
mod description;
mod draft;
mod encoder;
mod entries;
mod first_basket;
mod layouts;
mod leaves;
mod number_vectors;
mod shapes;
mod split;
mod stored;
mod stored_parser;
mod summary;
mod verbatim;
mod writer;

use std::sync::Arc;

pub use attachments::{Attachments, TreeIndex};
pub(crate) use basket::{Basket, BasketHeader};
pub(crate) use copier::TreeCopier;
pub use draft::{DraftTree, NewLeaf, TreeHeader};
pub(crate) use stored::StoredTree;
pub use summary::{BasketTotals, BranchSummary, LeafSummary};
pub(crate) use writer::TreeWriter;

use self::branch::Branches;
use self::layouts::Layouts;
use crate::key::Record;
use crate::streamer::{Classes, read_objects};
use crate::{Fetch, Links, Result, Table};

pub(crate) fn open(
    fetch: &dyn Fetch,
    record: Record,
    class: &str,
    classes: &Classes,
) -> Result<Table> {
    let record = Arc::new(record);
    let is_wanted = |class: &str| {
        let is_of_branch =
            ["TBranch", "TLeaf", "TBasket"].iter().any(|kind| class.starts_with(kind));
        (is_of_branch && class != "TBranchRef") || Links::CLASSES.contains(&class)
    };
    let objects = read_objects(&record, class, classes, &is_wanted)?;
    let (mut layouts, mut columns) = (Layouts::new(&objects, classes, &record, fetch)?, Vec::new());
    for branch in columns::children(&objects, objects.top())? {
        columns::add(&mut layouts, branch, &[], &mut columns)?;
    }
    let Layouts { parts, branches, .. } = layouts;
    let streams = Box::new(Branches { record: Arc::clone(&record), branches });
    Ok(Table {
        title: objects.top().text("fTitle")?.into(),
        columns: Arc::new(columns.into()),
        cluster_starts: streams.cluster_starts(),
        is_rntuple: false,
        section_starts: vec![0, objects.top().unsigned("fEntries")?],
        links: Links::of_tree(&objects, &record),
        parts: parts.finish(),
        streams,
    })
}
