//! Infers the types of columns for one schema, compiling C++ where only that can tell them.

use std::collections::BTreeMap;
use std::sync::Arc;

use skirret_column::Type;
use skirret_expr::{Compiler, Scope};

use crate::code::{Callee, Linker, Refusal, Unit};
use crate::formula::Route;
use crate::lower::{self, Lowered};
use crate::resolved::{ColumnId, ResolvedPlan};
use crate::view::Origin;
use crate::{Error, Result};

/// The type checker, with the columns that it has typed so far.
pub(crate) struct Checker {
    /// Compiles everything for its type alone, and so ignores the filters.
    pub compiler: Compiler,
    pub checked: BTreeMap<ColumnId, Lowered>,
}

impl Checker {
    pub(crate) fn new() -> Self {
        Self { compiler: Compiler::new(false), checked: BTreeMap::new() }
    }

    pub(crate) fn type_of(&self, id: ColumnId) -> Option<Type> {
        self.checked.get(&id)?.value.as_ref().map(|value| self.compiler.type_of(value))
    }

    /// Whether a column has been checked, and no file has it.
    pub(crate) fn is_unknown(&self, id: ColumnId) -> bool {
        self.checked.get(&id).is_some_and(|lowered| lowered.value.is_none())
    }

    pub(crate) fn is_object(&self, id: ColumnId) -> bool {
        matches!(self.type_of(id), Some(Type::Opaque(_)))
    }

    /// Returns the user's function that computes a column. None for a built-in one.
    pub(crate) fn callee(&self, resolved: &ResolvedPlan, id: ColumnId) -> Option<&Arc<Callee>> {
        resolved.formula(id).and(self.checked.get(&id)?.callee.as_ref())
    }

    /// Whether only the C++ compiler can name a column's exact type.
    pub(crate) fn is_typed_by_cpp(&self, resolved: &ResolvedPlan, id: ColumnId) -> bool {
        let is_python =
            resolved.formula(id).is_some_and(|formula| matches!(formula.route, Route::Python(_)));
        self.checked.get(&id).is_none_or(|lowered| lowered.callee.is_some() && !is_python)
    }

    pub(crate) fn check_stored(
        &mut self,
        id: ColumnId,
        name: &str,
        origin: &Origin,
        usual_type: Option<&Type>,
    ) -> Result<()> {
        let lowered =
            lower::stored(&mut self.compiler, name, origin, usual_type, Scope::ALL, &|_| {
                Scope::ALL
            })?;
        self.checked.insert(id, lowered);
        Ok(())
    }

    /// Types a computed column.
    /// Returns false if an input is untyped, or C++ must be compiled first.
    pub(crate) fn check(
        &mut self,
        resolved: &ResolvedPlan,
        linker: &Linker,
        id: ColumnId,
    ) -> Result<bool> {
        let column = &resolved.columns[id.0];
        let inputs: Option<Vec<_>> =
            column.inputs.iter().map(|input| self.checked.get(input)).collect();
        let Some(inputs) = inputs else { return Ok(false) };
        let lowered = match lower::callee(&self.compiler, linker, column, &inputs)? {
            Some(callee) => {
                lower::called(&mut self.compiler, 0, callee, &inputs, Some((Scope::ALL, &mut None)))
            }
            None if resolved
                .formula(id)
                .is_some_and(|formula| matches!(formula.route, Route::Cpp)) =>
            {
                return Ok(false);
            }
            None if resolved
                .formula(id)
                .is_some_and(|formula| matches!(formula.route, Route::BuiltIn(_)))
                && column.inputs.iter().any(|&input| self.is_object(input)) =>
            {
                return Ok(false);
            }
            None => {
                lower::derived(&mut self.compiler, resolved, column, &inputs, Scope::ALL, &|_| {
                    Scope::ALL
                })?
            }
        };
        self.checked.insert(id, lowered);
        Ok(true)
    }

    /// Types the `required` columns, and in the same compilation the `others`, unless one of those
    /// fails. Both lists are sorted, and include all their untyped inputs.
    pub(crate) fn infer_types(
        &mut self,
        resolved: &ResolvedPlan,
        linker: &Linker,
        required: &[ColumnId],
        others: &[ColumnId],
    ) -> Result<()> {
        let mut all = [required, others].concat();
        all.sort();
        all.dedup();
        match self.in_rounds(resolved, linker, &all, true) {
            // The culprit may be one of the others, or a built-in expression that C++ rejects.
            Err(Error::Invalid(_) | Error::Expression(_)) => {
                self.in_rounds(resolved, linker, required, false)
            }
            outcome => outcome,
        }
    }

    /// Types `ids` in rounds. Each compiles the columns whose inputs are typed and, with
    /// `looks_ahead`, those that depend on them.
    fn in_rounds(
        &mut self,
        resolved: &ResolvedPlan,
        linker: &Linker,
        ids: &[ColumnId],
        looks_ahead: bool,
    ) -> Result<()> {
        loop {
            let mut ready = Vec::new();
            let mut later = Vec::new();
            let mut errors = BTreeMap::new();
            for &id in ids {
                let has_inputs = resolved.columns[id.0]
                    .inputs
                    .iter()
                    .all(|input| self.checked.contains_key(input));
                match (self.checked.contains_key(&id), has_inputs) {
                    (true, _) => {}
                    (_, false) => later.push(id),
                    _ => match (self.check(resolved, linker, id), resolved.formula(id)) {
                        (Ok(is_done), _) => ready.extend((!is_done).then_some(id)),
                        // It could not be checked when it was booked, and C++ may know more.
                        (Err(error @ Error::Expression(_)), Some(formula))
                            if resolved.columns[id.0].follows_call =>
                        {
                            errors.insert(formula.node, error);
                            ready.push(id);
                        }
                        (Err(error), _) => return Err(error),
                    },
                }
            }
            if ready.is_empty() {
                return Ok(());
            }
            let unit = Unit::new(resolved, self, &ready, if looks_ahead { &later } else { &[] });
            if let Err(Refusal { idx, message }) = linker.link(&unit)? {
                let built_in_error = errors.remove(&unit.origins[idx].0);
                return Err(built_in_error.unwrap_or(Error::Invalid(message)));
            }
        }
    }
}
