//! Adds branches to a tree that is being built: new ones, or those of another tree.

use skirret_column::{DType, Field, Type};

use super::tree::{TreeBuilder, misfit, open_basket};
use crate::streamer::Catalogue;
use crate::ttree::description::{Branch, DEFAULT_TABLE_LEN, Leaf};
use crate::ttree::new_branch::{DEFAULT_BASKET_BYTES, NEEDS_NO_MAP, describe_object};
use crate::ttree::stored::StoredTree;
use crate::{Result, Sink};

/// One item of a leaf list, such as `x[n][3]/F`.
pub struct NewLeaf {
    pub name: String,
    /// Its name with its dimensions.
    pub title: String,
    /// Its class, such as `TLeafF`.
    pub class: String,
    pub dtype: DType,
    /// The product of its fixed dimensions.
    pub len: i32,
    /// The name of the earlier leaf that counts its items.
    pub counter: Option<String>,
}

impl<S: Sink> TreeBuilder<S> {
    /// Replaces the branches with those of `original`, whose file describes `classes`, and drops
    /// all entries.
    pub(crate) fn adopt_tree(&mut self, original: &StoredTree, classes: &Catalogue) {
        self.tree = original.tree.clone();
        self.tree.branches.iter_mut().for_each(|branch| branch.first_entry = 0);
        self.paths = original.sources.iter().map(|source| source.path.clone()).collect();
        self.open_baskets =
            self.tree.branches.iter().map(|branch| open_basket(branch.table_len)).collect();
        self.classes.merge(classes);
        self.clear();
    }

    /// Adds a branch whose `title` is its leaf list.
    pub fn add_leaves(&mut self, name: &str, title: &str, new_leaves: Vec<NewLeaf>) -> Result<()> {
        let first_idx = self.tree.leaves.len();
        let mut leaves: Vec<Leaf> = Vec::new();
        let mut offset = 0i32;
        for NewLeaf { name, title, class, dtype, len, counter } in new_leaves {
            let find = |counter: String| {
                let in_branch = leaves.iter().position(|leaf| leaf.name == counter);
                let is_counter = |&idx: &usize| self.tree.leaves[idx].name == counter;
                let earlier = self.tree.listed_leaves.iter().copied().find(is_counter);
                let counter_idx = in_branch.map(|idx| first_idx + idx).or(earlier);
                counter_idx
                    .ok_or_else(|| misfit(format!("there is no leaf {counter} to count {name}")))
            };
            let counter = counter.map(find).transpose()?;
            let width = dtype.width() as i32;
            let is_unsigned = dtype.is_unsigned() && dtype != DType::Bool;
            let leaf = Leaf { class, name, title, len, width, offset, ..Leaf::default() };
            leaves.push(Leaf { version: 1, is_unsigned, counter, ..leaf });
            offset = offset.saturating_add(len.saturating_mul(width));
        }
        let varies = leaves.iter().any(|leaf| leaf.counter.is_some() || leaf.class == "TLeafC");
        let table_len = if varies { DEFAULT_TABLE_LEN } else { 0 };
        let branch = Branch { title: title.into(), bits: NEEDS_NO_MAP, ..Branch::default() };
        self.add(name, Branch { table_len, ..branch }, leaves);
        Ok(())
    }

    /// Adds a branch of strings, `std::vector`s or ROOT's vectors, which C++ calls `class`.
    pub fn add_objects(&mut self, name: &str, class: String, ty: Type) {
        self.classes.add_vectors(&ty);
        let (branch, leaf, _) = describe_object(&Field::new(name, ty), class);
        let leaf = Leaf { name: name.into(), version: 1, ..leaf };
        self.add(name, Branch { table_len: DEFAULT_TABLE_LEN, ..branch }, vec![leaf]);
    }

    fn add(&mut self, name: &str, branch: Branch, leaves: Vec<Leaf>) {
        let tree = &mut self.tree;
        let leaf_idxs = tree.leaves.len()..tree.leaves.len() + leaves.len();
        let counters: Vec<_> = leaves.iter().filter_map(|leaf| leaf.counter).collect();
        tree.leaves.extend(leaves);
        counters.into_iter().for_each(|idx| tree.leaves[idx].is_counter = true);
        tree.listed_leaves.extend(leaf_idxs.clone());
        tree.top_branches.push(tree.branches.len());
        self.open_baskets.push(open_basket(branch.table_len));
        self.paths.push(Some(name.into()));
        tree.branches.push(Branch {
            name: name.into(),
            basket_size: DEFAULT_BASKET_BYTES as i32,
            leaves: leaf_idxs.collect(),
            ..branch
        });
    }
}
