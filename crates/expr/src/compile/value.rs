//! The compiler's handle on a column, which its callers hold.

use super::scope::Scope;
use super::term::Term;

/// A compiled column: one value for each entry of a scope.
#[derive(Clone, Debug)]
pub struct Value {
    pub(super) term: Term,
    pub(super) scope: Scope,
    /// If the numbers are the addresses of C++ objects, the number of their [opaque
    /// type](skirret_column::Type::Opaque).
    pub(super) object: Option<usize>,
}

impl Value {
    pub(super) fn new(term: Term, scope: Scope) -> Self {
        Self { term, scope, object: None }
    }
}
