//! What the names of stored columns mean for some entries: in their file, its friends and its sample.

use std::collections::BTreeMap;
use std::sync::Arc;

use skirret_column::{DType, Layout, PartId};
use skirret_expr::{SampleQuery, is_constant_name};
use skirret_scan::Table;

use crate::{Error, Result, Sample, tree_alias};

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
    /// The main one, those of the friends that were given, and those of the stored ones.
    pub tables: Vec<Arc<Table>>,
    pub friend_names: Vec<String>,
    pub num_given_friends: usize,
    /// A friend that is stored with the main table and is not among these, with the cause.
    pub unusable_friend: Option<(String, String)>,
    /// The file's name as the user gave it.
    pub given_name: String,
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

    /// The index of the table that has a column, and its name there. As in ROOT, the main table
    /// wins, and then its stored friends.
    pub(crate) fn find<'a>(&self, name: &'a str) -> Option<(usize, &'a str)> {
        let in_friend = |(idx, friend): (usize, &String)| {
            Some((idx, name.strip_prefix(friend)?.strip_prefix('.')?))
        };
        let qualified = (1..).zip(&*self.friend_names).filter_map(in_friend);
        let first_stored = 1 + self.num_given_friends;
        let friends = (first_stored..self.tables.len()).chain(1..first_stored);
        let mut places =
            [(0, name)].into_iter().chain(qualified).chain(friends.map(|idx| (idx, name)));
        places.find(|&(idx, name)| self.tables[idx].column(name).is_some())
    }

    pub(crate) fn source(&self, name: &str) -> Result<Source> {
        let numbers = |part: Part, dtype| Source::Read(Layout::Numbers { part: part.id(), dtype });
        let sample = self.sample.as_deref();
        let id = || match &*self.table_name {
            "" => self.given_name.clone(),
            table_name => format!("{}/{table_name}", self.given_name),
        };
        Ok(match (name, SampleQuery::parse(name), self.find(name)) {
            (ENTRY_COLUMN, ..) => numbers(Part::Entry, DType::U64),
            (SLOT_COLUMN, ..) => numbers(Part::Slot, DType::U32),
            (SAMPLE_COLUMN, ..) => Source::Constant(Sample::described(sample, &id())),
            (_, Some(query), _) => Source::Constant(Sample::answer(sample, &id(), &query)?),
            (.., Some((idx, name))) => {
                Source::Read(in_table(idx, self.tables[idx].computable_layout(name)?))
            }
            _ if is_constant_name(name) => Source::Absent,
            _ => self.check_absent(name).map(|()| Source::Absent)?,
        })
    }

    /// Refuses a name that no table has, but that may stand for stored values all the same.
    pub(crate) fn check_absent(&self, name: &str) -> Result<()> {
        let alias = self.tables.iter().find_map(|table| table.links().alias(name));
        let has_friends = |table: &&Arc<Table>| !table.links().friends.is_empty();
        let problem = if let Some(formula) = alias {
            format!("it is the tree's alias for `{formula}`; Define it")
        } else if let Some((friend, cause)) = &self.unusable_friend {
            format!(
                "the tree's stored friend \"{friend}\" may have it, but cannot be used: {cause}"
            )
        } else if let Some(table) = self.tables[1..].iter().find(has_friends) {
            format!(
                "a stored friend of the friend in {} may have it; give that to AddFriend",
                table.file_name()
            )
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("unknown column \"{name}\": {problem}")))
    }

    /// The expression for an alias of the main table, if it has one that can be translated.
    pub(crate) fn translated_alias(&self, name: &str) -> Option<String> {
        let formula = self.tables[0].links().alias(name)?.trim();
        let is_number =
            |word: &str| matches!(self.source(word), Ok(Source::Read(Layout::Numbers { .. })));
        if self.has(formula) {
            Some(formula.into())
        } else {
            tree_alias::translated(formula, is_number)
        }
    }

    /// Refuses a table in which one of these aliases has another formula, or is a column.
    pub(crate) fn check_aliases(&self, aliases: &BTreeMap<String, String>) -> Result<()> {
        let differs = |(name, formula): &(&String, &String)| {
            self.has(name) || self.tables[0].links().alias(name) != Some(formula)
        };
        aliases.iter().find(differs).map_or(Ok(()), |(name, formula)| {
            Err(Error::Invalid(format!(
                "\"{name}\" is an alias for `{formula}` in the first file, but not here"
            )))
        })
    }

    /// As in ROOT, a friend's columns are listed with its name in front.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let prefixes = [String::new()]
            .into_iter()
            .chain(self.friend_names.iter().map(|name| format!("{name}.")));
        let mut names = Vec::new();
        for (prefix, table) in prefixes.zip(&self.tables) {
            let listed = table.columns().iter().filter(|column| !column.is_only_its_members());
            names.extend(listed.map(|column| format!("{prefix}{}", column.name)));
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
