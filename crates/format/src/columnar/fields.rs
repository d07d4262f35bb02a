//! Builds the layout of a record from its members and base classes.

use std::collections::HashSet;

use skirret_column::Layout;

use crate::type_name::record_name;

/// Collects the fields of a record, with those of its base classes flattened into it.
#[derive(Default)]
pub(crate) struct Fields {
    fields: Vec<(String, Layout)>,
    /// For each field, the name of the base that it is inherited from.
    bases: Vec<Option<String>>,
}

impl Fields {
    pub(crate) fn push(&mut self, name: &str, layout: Layout) {
        self.fields.push((name.into(), layout));
        self.bases.push(None);
    }

    pub(crate) fn inherit(&mut self, base: &str, layout: Layout) {
        let Layout::Record { fields, .. } = layout else { return self.push(base, layout) };
        self.fields.extend(fields);
        self.bases.resize(self.fields.len(), Some(base.into()));
    }

    /// Returns the record's layout. A field that a later one hides is renamed to `Base::name`.
    pub(crate) fn finish(mut self, class: &str) -> Layout {
        let mut taken = HashSet::new();
        for ((name, _), base) in self.fields.iter_mut().zip(&self.bases).rev() {
            while !taken.insert(name.clone()) {
                *name = format!("{}::{name}", base.as_deref().unwrap_or(""));
            }
        }
        Layout::Record { class: record_name(class), fields: self.fields }
    }
}
