//! The members of a column's objects: which of them a frame can take, and which it has to read.

use std::collections::HashSet;

use crate::{Layout, ListKind, PartId, Record};

/// In a path of members, it stands for the lists without anything in them.
pub const LISTS_ONLY: &str = "#";

impl Layout {
    /// One member of its records, inside the same lists.
    pub fn member(&self, name: &str) -> Option<Self> {
        match self {
            Self::List { offsets, kind, items } if kind.is_sequence() => {
                Some(Self::list(*offsets, kind.clone(), items.member(name)?))
            }
            _ if name == LISTS_ONLY => Some(Self::EMPTY),
            Self::Record { fields, .. } => {
                fields.iter().find(|(own, _)| own == name).map(|(_, field)| field.clone())
            }
            _ => None,
        }
    }

    /// The same without pointers, optional values and variants, which expressions cannot use. None if
    /// nothing is left.
    pub fn computable(&self) -> Option<Self> {
        match self {
            Self::Numbers { .. } | Self::List { kind: ListKind::Text, .. } => Some(self.clone()),
            Self::List { offsets, kind, items } if kind.is_sequence() => {
                // Lists of a class without members still have their lengths.
                let is_empty = matches!(&**items, Self::Record { fields, .. } if fields.is_empty());
                let items = if is_empty { (**items).clone() } else { items.computable()? };
                Some(Self::list(*offsets, kind.clone(), items))
            }
            Self::Record { class, fields: all } => {
                let usable =
                    |(name, field): &(String, Self)| Some((name.clone(), field.computable()?));
                let fields: Vec<_> = all.iter().filter_map(usable).collect();
                let must_be_whole = class.as_deref().is_some_and(Record::is_standard);
                let least = if must_be_whole { all.len().max(1) } else { 1 };
                (fields.len() >= least).then(|| Self::Record { class: class.clone(), fields })
            }
            _ => None,
        }
    }

    /// Adds the paths of the members that hold the `wanted` parts. `path` is its own.
    pub fn paths_to(&self, wanted: &HashSet<PartId>, path: &str, paths: &mut Vec<String>) {
        let mut is_all_wanted = true;
        self.walk(&mut |inner| {
            is_all_wanted &= inner.part().is_none_or(|part| wanted.contains(&part))
        });
        match self {
            _ if is_all_wanted => paths.push(path.into()),
            Self::List { offsets, items, .. } => {
                let num_before = paths.len();
                items.paths_to(wanted, path, paths);
                if paths.len() == num_before && wanted.contains(offsets) {
                    paths.push(format!("{path}.{LISTS_ONLY}"));
                }
            }
            Self::Record { fields, .. } => {
                for (name, field) in fields {
                    field.paths_to(wanted, &format!("{path}.{name}"), paths);
                }
            }
            Self::Numbers { .. } | Self::Union(_) => {}
        }
    }
}

impl ListKind {
    /// Whether it is a list to expressions too.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Fixed(_))
    }
}
