//! What the names of stored columns mean for some entries: in their file, its friends and its sample.

use std::sync::Arc;

use skirret_column::{DType, Layout, PartId};
use skirret_expr::SampleQuery;
use skirret_scan::Table;

use crate::{Result, Sample};

pub(crate) const ENTRY_COLUMN: &str = "rdfentry_";
const SLOT_COLUMN: &str = "rdfslot_";
const SAMPLE_COLUMN: &str = "rdfsampleinfo_";

/// What a part of a [`Source`] stands for.
pub(crate) enum Part {
    Entry,
    Slot,
    /// That of one of the view's tables.
    Stored(usize, PartId),
}

impl Part {
    const TABLE_SHIFT: u32 = 32;

    fn id(self) -> PartId {
        PartId(match self {
            Self::Entry => 0,
            Self::Slot => 1,
            Self::Stored(table_idx, part) => ((table_idx + 1) << Self::TABLE_SHIFT) + part.0,
        })
    }

    pub(crate) fn of(PartId(id): PartId) -> Self {
        match id {
            0 => Self::Entry,
            1 => Self::Slot,
            _ => Self::Stored((id >> Self::TABLE_SHIFT) - 1, PartId(id % (1 << Self::TABLE_SHIFT))),
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Source {
    Read(Layout),
    /// An expression.
    Constant(String),
    Absent,
}

#[derive(Clone)]
pub(crate) struct View {
    pub file_idx: usize,
    /// The main one, and then those of the friends.
    pub tables: Vec<Arc<Table>>,
    pub friend_names: Arc<[String]>,
    pub table_name: String,
    pub sample: Option<Arc<Sample>>,
}

impl View {
    pub(crate) fn file_name(&self) -> &str {
        self.tables[0].file_name()
    }

    pub(crate) fn is_built_in(name: &str) -> bool {
        [ENTRY_COLUMN, SLOT_COLUMN, SAMPLE_COLUMN].contains(&name)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        Self::is_built_in(name) || self.find(name).is_some()
    }

    /// The index of the table that has a column, and its name there. The main table wins.
    pub(crate) fn find<'a>(&self, name: &'a str) -> Option<(usize, &'a str)> {
        let in_friend = |(idx, friend): (usize, &String)| {
            Some((idx, name.strip_prefix(friend)?.strip_prefix('.')?))
        };
        let qualified = (1..).zip(&*self.friend_names).filter_map(in_friend);
        let mut places = [(0, name)]
            .into_iter()
            .chain(qualified)
            .chain((1..self.tables.len()).map(|idx| (idx, name)));
        places.find(|&(idx, name)| self.tables[idx].column(name).is_some())
    }

    pub(crate) fn source(&self, name: &str) -> Result<Source> {
        let numbers = |part: Part, dtype| Source::Read(Layout::Numbers { part: part.id(), dtype });
        let (sample, id) =
            (self.sample.as_deref(), || format!("{}/{}", self.file_name(), self.table_name));
        Ok(match (name, SampleQuery::parse(name), self.find(name)) {
            (ENTRY_COLUMN, ..) => numbers(Part::Entry, DType::U64),
            (SLOT_COLUMN, ..) => numbers(Part::Slot, DType::U32),
            (SAMPLE_COLUMN, ..) => Source::Constant(Sample::described(sample, &id())),
            (_, Some(query), _) => Source::Constant(Sample::answer(sample, &id(), &query)?),
            (.., Some((idx, name))) => {
                Source::Read(in_table(idx, self.tables[idx].computable_layout(name)?))
            }
            _ => Source::Absent,
        })
    }

    /// A friend's columns also go by its name and theirs.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (idx, table) in self.tables.iter().enumerate() {
            for column in table.columns().iter().filter(|column| !column.is_only_its_members()) {
                names.push(column.name.clone());
                names.extend(
                    idx.checked_sub(1)
                        .map(|idx| format!("{}.{}", self.friend_names[idx], column.name)),
                );
            }
        }
        names
    }
}

fn in_table(table_idx: usize, layout: &Layout) -> Layout {
    let id = |part: &PartId| Part::Stored(table_idx, *part).id();
    match layout {
        Layout::Numbers { part, dtype } => Layout::Numbers { part: id(part), dtype: *dtype },
        Layout::List { offsets, kind, items } => {
            Layout::list(id(offsets), kind.clone(), in_table(table_idx, items))
        }
        _ => unreachable!("expressions take no records or unions"),
    }
}
