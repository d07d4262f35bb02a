//! Looks up the names that no step defines: in a file, its friends and its sample.

use std::collections::BTreeMap;
use std::sync::Arc;

use skirret_column::{DType, Layout, PartId};
use skirret_expr::{SampleQuery, is_constant_name};
use skirret_scan::{Column, Friends, Source, Table, Validity};

use crate::tree_formula::{self, NumberColumns};
use crate::{Error, FriendTable, Result, Sample};

pub(crate) const ENTRY_COLUMN: &str = "rdfentry_";
const SLOT_COLUMN: &str = "rdfslot_";
pub(crate) const SAMPLE_COLUMN: &str = "rdfsampleinfo_";

/// What a part in an [`Origin`]'s layout refers to: a built-in column, or the source.
pub(crate) enum Part {
    Entry,
    Slot,
    /// A part of the source, by its id there.
    Stored(PartId),
}

impl Part {
    fn id(self) -> PartId {
        PartId(match self {
            Self::Entry => 0,
            Self::Slot => 1,
            Self::Stored(part) => part.0 + 2,
        })
    }

    pub(crate) fn of(PartId(id): PartId) -> Self {
        match id {
            0 => Self::Entry,
            1 => Self::Slot,
            _ => Self::Stored(PartId(id - 2)),
        }
    }
}

/// Where the values of a name come from, if no step defines it.
#[derive(Clone, PartialEq)]
pub(crate) enum Origin {
    Read(Layout),
    /// A member inside the objects of a stored column.
    Member(Layout),
    /// A column of which only some entries have a value.
    Sparse(Box<Origin>, Validity),
    /// A constant, as the text of an expression.
    Constant(String),
    Absent,
}

impl Origin {
    pub(crate) fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Read(layout) | Self::Member(layout) => Some(layout),
            Self::Sparse(values, _) => values.layout(),
            Self::Constant(_) | Self::Absent => None,
        }
    }
}

/// One file's table together with its friends and its sample.
#[derive(Clone)]
pub(crate) struct View {
    pub file_idx: usize,
    /// All the tables as one source.
    /// As in ROOT, a name in the main table wins, then its stored friends.
    pub source: Arc<Friends>,
    pub main: Arc<Table>,
    /// The friends, in the order of their sources.
    pub friends: Vec<FriendTable>,
    /// The alias of a stored friend that cannot be used, and the cause.
    pub unusable_friend: Option<(String, String)>,
    /// The file's name as the user gave it.
    pub given_name: String,
    pub table_name: String,
    pub sample: Option<Arc<Sample>>,
}

impl View {
    pub(crate) fn file_name(&self) -> &str {
        self.main.file_name()
    }

    /// Yields the main table, and then those of the friends.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        [&self.main].into_iter().chain(self.friends.iter().map(|friend| &friend.table))
    }

    /// Whether only some entries have a value of a stored column.
    pub(crate) fn is_sparse(&self, name: &str) -> bool {
        !matches!(self.source.validity_of(name), Ok(None))
    }

    pub(crate) fn is_built_in(name: &str) -> bool {
        [ENTRY_COLUMN, SLOT_COLUMN, SAMPLE_COLUMN].contains(&name)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        Self::is_built_in(name) || self.source.has(name)
    }

    /// The table that has a stored column or a member of one, and the name there.
    fn holder<'a>(&self, name: &'a str) -> Option<(&Table, &'a str)> {
        let (source_idx, name) = self.source.find(name)?;
        Some((self.tables().nth(source_idx)?, name))
    }

    /// A stored column, and the table that has it.
    pub(crate) fn stored(&self, name: &str) -> Option<(&Table, &Column)> {
        let (table, name) = self.holder(name)?;
        Some((table, table.column(name)?))
    }

    pub(crate) fn origin(&self, name: &str) -> Result<Origin> {
        let numbers = |part: Part, dtype| Origin::Read(Layout::Numbers { part: part.id(), dtype });
        let sample = self.sample.as_deref();
        let id = || match &*self.table_name {
            "" => self.given_name.clone(),
            table_name => format!("{}/{table_name}", self.given_name),
        };
        Ok(match (name, SampleQuery::parse(name), self.source.has(name)) {
            (ENTRY_COLUMN, ..) => numbers(Part::Entry, DType::U64),
            (SLOT_COLUMN, ..) => numbers(Part::Slot, DType::U32),
            (SAMPLE_COLUMN, ..) => Origin::Constant(Sample::described(sample, &id())),
            (_, Some(query), _) => Origin::Constant(Sample::answer(sample, &id(), &query)?),
            (.., true) => {
                let renamed = |part| Part::Stored(part).id();
                let layout = self.source.layout_of(name)?.with_parts(&renamed);
                let values = match self.stored(name) {
                    Some(_) => Origin::Read(layout),
                    None => Origin::Member(layout),
                };
                match self.source.validity_of(name)? {
                    Some(validity) => Origin::Sparse(values.into(), validity.with_parts(&renamed)),
                    None => values,
                }
            }
            _ if is_constant_name(name) => Origin::Absent,
            _ => self.check_absent(name).map(|()| Origin::Absent)?,
        })
    }

    /// Fails for a name that no table has, but that an alias or an unusable friend may stand for.
    pub(crate) fn check_absent(&self, name: &str) -> Result<()> {
        let alias = self.tables().find_map(|table| table.links().alias(name));
        let problem = if let Some(formula) = alias {
            format!("it is the tree's alias for `{formula}`; Define it")
        } else if let Some((friend, cause)) = &self.unusable_friend {
            format!(
                "the tree's stored friend \"{friend}\" may have it, but cannot be used: {cause}"
            )
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("unknown column \"{name}\": {problem}")))
    }

    /// The expression for an alias of the main table, if it has one that can be translated.
    pub(crate) fn translated_alias(&self, name: &str) -> Option<String> {
        let formula = self.main.links().alias(name)?.trim();
        if self.has(formula) {
            Some(formula.into())
        } else {
            tree_formula::as_expression(formula, &NumberColumns(&*self.source))
        }
    }

    /// Fails if one of the plan's `aliases` has another formula in this table, or is a column.
    pub(crate) fn check_aliases(&self, aliases: &BTreeMap<String, String>) -> Result<()> {
        let differs = |(name, formula): &(&String, &String)| {
            self.has(name) || self.main.links().alias(name) != Some(formula)
        };
        aliases.iter().find(differs).map_or(Ok(()), |(name, formula)| {
            Err(Error::Invalid(format!(
                "\"{name}\" is an alias for `{formula}` in the first file, but not here"
            )))
        })
    }

    /// Lists the stored columns. As in ROOT, a friend's have its alias in front.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let prefixes = [String::new()]
            .into_iter()
            .chain(self.friends.iter().map(|friend| format!("{}.", friend.alias)));
        let mut names = Vec::new();
        for (prefix, table) in prefixes.zip(self.tables()) {
            let listed = table.columns().iter().filter(|column| !column.is_only_its_members());
            names.extend(listed.map(|column| format!("{prefix}{}", column.name)));
        }
        names
    }
}
