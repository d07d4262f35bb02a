//! Filters narrow the entries, and what follows a filter is computed for its survivors alone.

use std::collections::HashMap;

use crate::program::{Assembler, Reg};

/// The entries of a batch that pass a chain of filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(usize);

impl Scope {
    /// Every entry.
    pub const ALL: Self = Self(0);
}

pub(super) struct Scopes {
    /// For each scope, its parent and the positions of its entries among the parent's.
    links: Vec<(Scope, Reg)>,
    /// The positions of an inner scope's entries among those of an outer one, and the reverse map.
    positions: HashMap<(Scope, Scope), Reg>,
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

    /// Equal filters give the same scope, and so share what follows them.
    pub(super) fn child(&mut self, parent: Scope, kept: Reg) -> Scope {
        if let Some(&(_, known)) = self.ends.get(&kept) {
            return known;
        }
        let child = Scope(self.links.len());
        self.links.push((parent, kept));
        self.remember(parent, child, kept);
        child
    }

    /// An array with one element for each entry of `scope`.
    pub(super) fn rows(&self, scope: Scope) -> Reg {
        self.links[scope.0].1
    }

    /// The positions of the entries of `inner` among those of `outer`, which must contain it.
    pub(super) fn positions(&mut self, asm: &mut Assembler, outer: Scope, inner: Scope) -> Reg {
        let (mut missing, mut known) = (Vec::new(), inner);
        while !self.positions.contains_key(&(outer, known)) {
            assert!(known != Scope::ALL, "{outer:?} does not contain {inner:?}");
            missing.push(known);
            known = self.links[known.0].0;
        }
        let mut positions = self.positions[&(outer, known)];
        for scope in missing.into_iter().rev() {
            positions = asm.gather(positions, self.rows(scope));
            self.remember(outer, scope, positions);
        }
        positions
    }

    /// The positions that narrow as `first` and then `second` do, if both lead between scopes.
    pub(super) fn chained(&mut self, asm: &mut Assembler, first: Reg, second: Reg) -> Option<Reg> {
        let (&(outer, _), &(_, inner)) = (self.ends.get(&first)?, self.ends.get(&second)?);
        Some(self.positions(asm, outer, inner))
    }
}
