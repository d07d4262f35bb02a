//! Applies a variation to a resolved plan, by copying the columns and cuts that it changes.

use std::collections::{BTreeSet, HashMap};

use super::{Column, ColumnId, Cut, CutId, Operation, ResolvedPlan, Varies, Vary};

/// Makes and memoises the copies for one variation, which is a name and a tag.
pub(crate) struct VariationCopier {
    /// The tag's index in each Vary step that has this name and tag.
    tag_idxs: HashMap<usize, usize>,
    columns: HashMap<ColumnId, ColumnId>,
    cuts: HashMap<CutId, CutId>,
}

impl VariationCopier {
    pub(crate) fn new(resolved: &ResolvedPlan, (name, tag): &(String, String)) -> Self {
        let tag_idx = |(idx, Vary { variation, .. }): (usize, &Vary)| {
            Some((
                idx,
                variation
                    .tags
                    .iter()
                    .position(|candidate| variation.name == *name && candidate == tag)?,
            ))
        };
        let tag_idxs = resolved.varies.iter().enumerate().filter_map(tag_idx).collect();
        Self { tag_idxs, columns: HashMap::new(), cuts: HashMap::new() }
    }

    fn applies_to(&self, varies: &Varies) -> bool {
        self.tag_idxs.keys().any(|idx| varies.contains(idx))
    }

    /// Returns the varied copy of a column, or the column itself if the variation leaves it alone.
    pub(crate) fn column(&mut self, resolved: &mut ResolvedPlan, nominal: ColumnId) -> ColumnId {
        let mut to_copy = BTreeSet::new();
        let mut pending = vec![nominal];
        while let Some(id) = pending.pop() {
            let column = &resolved.columns[id.0];
            if self.applies_to(&column.varied_by)
                && !self.columns.contains_key(&id)
                && to_copy.insert(id)
            {
                pending.extend(&column.inputs);
            }
        }
        for id in to_copy {
            let Column { mut operation, mut inputs, .. } = resolved.columns[id.0].clone();
            inputs.iter_mut().for_each(|input| *input = *self.columns.get(input).unwrap_or(input));
            if let Operation::Varied { vary_idx, column_idx } = operation
                && let Some(&tag_idx) = self.tag_idxs.get(&vary_idx)
                // As in ROOT, the first of two steps that vary a column under one name and tag counts.
                && !resolved.is_variant(inputs[0])
            {
                operation = Operation::Variant { vary_idx, column_idx, tag_idx };
                inputs.insert(0, resolved.varies[vary_idx].options);
            }
            self.columns.insert(id, resolved.add_column(operation, inputs));
        }
        *self.columns.get(&nominal).unwrap_or(&nominal)
    }

    /// Returns the varied copy of a cut, or the cut itself if the variation leaves it alone.
    pub(crate) fn cut(&mut self, resolved: &mut ResolvedPlan, mut id: CutId) -> CutId {
        let mut to_copy = Vec::new();
        while self.applies_to(&resolved.cuts[id].1) && !self.cuts.contains_key(&id) {
            to_copy.push(id);
            id = resolved.cut_tree.parent(id);
        }
        let start = *self.cuts.get(&id).unwrap_or(&id);
        to_copy.into_iter().rfold(start, |parent, id| {
            let cut = match resolved.cut(id) {
                Cut::Where(condition) => Cut::Where(self.column(resolved, condition)),
                other => other,
            };
            *self.cuts.entry(id).or_insert(resolved.add_cut(parent, cut))
        })
    }
}
