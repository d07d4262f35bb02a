//! Scopes: filters narrow the entries, and what follows a filter is computed for its survivors
//! alone.

use std::collections::HashMap;

use crate::program::{Assembler, Reg};

/// The entries of a batch that pass a chain of filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(usize);

impl Scope {
    /// Every entry.
    pub const ALL: Self = Self(0);
}

/// The tree of a program's scopes, and the registers that map between them.
pub(super) struct Scopes {
    /// For each scope, its parent and the positions of its entries among the parent's.
    links: Vec<(Scope, Reg)>,
    /// For an outer and an inner scope, the positions of the inner one's entries among the outer
    /// one's.
    positions: HashMap<(Scope, Scope), Reg>,
    /// The inverse of `positions`.
    ends: HashMap<Reg, (Scope, Scope)>,
}

impl Scopes {
    pub(super) fn new(entries: Reg) -> Self {
        let links = vec![(Scope::ALL, entries)];
        let mut scopes = Self { links, positions: HashMap::new(), ends: HashMap::new() };
        scopes.remember(Scope::ALL, Scope::ALL, entries);
        scopes
    }

    fn remember(&mut self, outer: Scope, inner: Scope, positions: Reg) {
        self.positions.insert((outer, inner), positions);
        self.ends.insert(positions, (outer, inner));
    }

    /// Returns the scope of the entries of `parent` at `kept`. Equal filters get the same scope,
    /// and so share what follows them.
    pub(super) fn child(&mut self, parent: Scope, kept: Reg) -> Scope {
        if let Some(&(_, existing)) = self.ends.get(&kept) {
            return existing;
        }
        let child = Scope(self.links.len());
        self.links.push((parent, kept));
        self.remember(parent, child, kept);
        child
    }

    /// Returns an array with one element for each entry of `scope`.
    pub(super) fn rows(&self, scope: Scope) -> Reg {
        self.links[scope.0].1
    }

    /// Returns the positions of the entries of `inner` among those of `outer`, which must contain
    /// it.
    pub(super) fn positions(&mut self, asm: &mut Assembler, outer: Scope, inner: Scope) -> Reg {
        let mut missing = Vec::new();
        let mut ancestor = inner;
        while !self.positions.contains_key(&(outer, ancestor)) {
            assert!(ancestor != Scope::ALL, "{outer:?} does not contain {inner:?}");
            missing.push(ancestor);
            ancestor = self.links[ancestor.0].0;
        }
        let mut positions = self.positions[&(outer, ancestor)];
        for scope in missing.into_iter().rev() {
            positions = asm.gather(positions, self.rows(scope));
            self.remember(outer, scope, positions);
        }
        positions
    }

    /// Composes two narrowings, `first` and then `second`. None unless both map between scopes.
    pub(super) fn chained(&mut self, asm: &mut Assembler, first: Reg, second: Reg) -> Option<Reg> {
        let &(outer, _) = self.ends.get(&first)?;
        let &(_, inner) = self.ends.get(&second)?;
        Some(self.positions(asm, outer, inner))
    }
}
