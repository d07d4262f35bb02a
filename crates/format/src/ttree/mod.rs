//! TTree: each branch is a stream of baskets.

mod basket;
mod branch;
mod columns;
mod entries;

use std::sync::Arc;

pub(crate) use basket::{Basket, BasketHeader};

use self::branch::Branches;
use crate::key::Record;
use crate::streamer::{Classes, read_objects};
use crate::{Result, Table};

pub(crate) fn open(record: Record, class: &str, classes: &Classes) -> Result<Table> {
    let record = Arc::new(record);
    let is_wanted = |class: &str| {
        ["TBranch", "TLeaf", "TBasket"].iter().any(|kind| class.starts_with(kind))
            && class != "TBranchRef"
    };
    let objects = read_objects(&record, class, classes, &is_wanted)?;
    let columns::Described { columns, parts, branches } = columns::describe(&objects)?;
    Ok(Table {
        columns,
        section_starts: vec![0, objects.top().unsigned("fEntries")?],
        parts: parts.finish(),
        streams: Box::new(Branches { record: Arc::clone(&record), branches }),
    })
}
