//! What the names in formulas stand for.

use std::collections::HashMap;

use skirret_column::{Layout, did_you_mean};
use skirret_scan::Source;

use crate::view::View;

pub(crate) trait Names {
    /// The column that has this name, and its layout.
    fn column<'a>(&self, name: &'a str) -> Option<(&'a str, Layout)>;

    fn alias(&self, _name: &str) -> Option<&str> {
        None
    }

    /// Says why `name` is neither a column nor an alias.
    fn explain(&self, name: &str) -> String {
        format!("unknown branch \"{name}\"")
    }
}

/// Only the columns of single numbers, on which a formula has no loop and cannot fail.
pub(crate) struct NumberColumns<'a>(pub &'a dyn Source);

impl Names for NumberColumns<'_> {
    fn column<'a>(&self, name: &'a str) -> Option<(&'a str, Layout)> {
        let layout = self.0.layout_of(name).ok()?;
        matches!(layout, Layout::Numbers { .. }).then_some((name, layout))
    }
}

/// All that a tree and its friends have.
pub(crate) struct TreeNames<'a> {
    pub view: &'a View,
    /// It may stand before the name of a branch, with a dot.
    pub tree_name: &'a str,
    /// They come before the stored ones.
    pub aliases: &'a HashMap<String, String>,
}

impl Names for TreeNames<'_> {
    fn column<'a>(&self, name: &'a str) -> Option<(&'a str, Layout)> {
        let unqualified = name.strip_prefix(self.tree_name).and_then(|it| it.strip_prefix('.'));
        let with_layout = |name| Some((name, self.view.source.layout_of(name).ok()?));
        with_layout(name).or_else(|| with_layout(unqualified?))
    }

    fn alias(&self, name: &str) -> Option<&str> {
        let stored = || self.view.tables().find_map(|table| table.links().alias(name));
        self.aliases.get(name).map(String::as_str).or_else(stored)
    }

    fn explain(&self, name: &str) -> String {
        if let Err(obstacle) = self.view.origin(name) {
            return obstacle.to_string();
        }
        let known = self.view.column_names();
        let hint = did_you_mean(name, known.iter().chain(self.aliases.keys()).map(String::as_str));
        format!("unknown branch \"{name}\"{hint}")
    }
}
