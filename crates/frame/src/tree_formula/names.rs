//! What the names in formulas stand for.

use std::collections::HashMap;
use std::ptr;

use skirret_column::{Layout, did_you_mean};
use skirret_scan::Source;

use crate::view::View;

/// The symbol table in which the parser looks up branches and aliases.
pub(crate) trait Names {
    /// The column that has this name, and its layout.
    fn column(&self, name: &str) -> Option<(String, Layout)>;

    fn is_clones_array(&self, _column: &str) -> bool {
        false
    }

    fn alias(&self, _name: &str) -> Option<&str> {
        None
    }

    /// Says why `name` is neither a column nor an alias.
    fn explain(&self, name: &str) -> String {
        format!("unknown branch \"{name}\"")
    }
}

/// A source's scalar numeric columns, on which a formula has no loop and cannot fail.
pub(crate) struct NumberColumns<'a>(pub &'a dyn Source);

impl Names for NumberColumns<'_> {
    fn column(&self, name: &str) -> Option<(String, Layout)> {
        let layout = self.0.layout_of(name).ok()?;
        matches!(layout, Layout::Numbers { .. }).then(|| (name.into(), layout))
    }
}

/// All the branches and aliases of a tree and its friends.
pub(crate) struct TreeNames<'a> {
    pub view: &'a View,
    /// The tree's name, which may stand before that of a branch, with a dot.
    pub tree_name: &'a str,
    /// The aliases that the script has set. They hide the stored ones.
    pub aliases: &'a HashMap<String, String>,
}

impl TreeNames<'_> {
    /// The column of the leaf that `name` or `friend.name` means, if a frame would not find it.
    fn column_of_leaf(&self, name: &str) -> Option<String> {
        let (prefix, leaf_name) = name.split_at(name.rfind('.').map_or(0, |idx| idx + 1));
        let holder = self.view.stored(name).map(|(table, _)| table);
        let tables = self.view.tables();
        tables.filter(|table| holder.is_none_or(|holder| ptr::eq(holder, &***table))).find_map(
            |table| {
                let column = table.column_of_leaf(leaf_name)?;
                let spelled = format!("{prefix}{}", column.name);
                ptr::eq(self.view.stored(&spelled)?.1, column).then_some(spelled)
            },
        )
    }
}

impl Names for TreeNames<'_> {
    fn column(&self, name: &str) -> Option<(String, Layout)> {
        let unqualified = name.strip_prefix(self.tree_name).and_then(|rest| rest.strip_prefix('.'));
        let with_layout = |name: &str| {
            let column = self.column_of_leaf(name).unwrap_or_else(|| name.into());
            self.view.source.layout_of(&column).ok().map(|layout| (column, layout))
        };
        with_layout(name).or_else(|| with_layout(unqualified?))
    }

    fn is_clones_array(&self, column: &str) -> bool {
        let type_name = self.view.stored(column).map(|(_, column)| column.type_name.as_str());
        matches!(type_name, Some("TClonesArray" | "TObjArray"))
    }

    fn alias(&self, name: &str) -> Option<&str> {
        let stored = || self.view.tables().find_map(|table| table.links().alias(name));
        self.aliases.get(name).map(String::as_str).or_else(stored)
    }

    fn explain(&self, name: &str) -> String {
        if let Err(obstacle) = self.view.origin(name) {
            return obstacle.to_string();
        }
        let names = self.view.column_names();
        let hint = did_you_mean(name, names.iter().chain(self.aliases.keys()).map(String::as_str));
        format!("unknown branch \"{name}\"{hint}")
    }
}
