//! The members of a column's objects: which of them a frame can take, and which it has to read.

use std::collections::HashSet;

use crate::{Layout, ListKind, PartId, Record};

/// The pseudo-member that stands for a column's lists alone, without their items.
pub const LISTS_ONLY: &str = "#";

impl Layout {
    /// Returns the layout of one member of the records, inside the same lists. None if they lack
    /// it.
    pub fn member(&self, name: &str) -> Option<Self> {
        match self {
            Self::List { offsets, kind, items } if kind.is_sequence() => {
                Some(Self::list(*offsets, kind.clone(), items.member(name)?))
            }
            _ if name == LISTS_ONLY => Some(Self::EMPTY),
            Self::Record { fields, .. } => {
                fields.iter().find(|(member, _)| member == name).map(|(_, field)| field.clone())
            }
            _ => None,
        }
    }

    /// Returns the layout without pointers, optional values and variants, which expressions cannot
    /// use. None if nothing is left.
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

    /// Appends to `paths` the members that hold `parts`. `path` names this layout itself.
    pub fn paths_to(&self, parts: &HashSet<PartId>, path: &str, paths: &mut Vec<String>) {
        let mut is_all_needed = true;
        self.walk(&mut |inner| {
            is_all_needed &= inner.part().is_none_or(|part| parts.contains(&part))
        });
        match self {
            _ if is_all_needed => paths.push(path.into()),
            Self::List { offsets, items, .. } => {
                let num_before = paths.len();
                items.paths_to(parts, path, paths);
                if paths.len() == num_before && parts.contains(offsets) {
                    paths.push(format!("{path}.{LISTS_ONLY}"));
                }
            }
            Self::Record { fields, .. } => {
                for (name, field) in fields {
                    field.paths_to(parts, &format!("{path}.{name}"), paths);
                }
            }
            Self::Numbers { .. } | Self::Union(_) => {}
        }
    }
}

impl ListKind {
    /// Whether expressions see this kind as a list. A string or an optional value is none.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Variable(_) | Self::Fixed(_))
    }
}
