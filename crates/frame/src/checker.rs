//! Works out the types of columns for one schema, and has C++ compiled where that takes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use skirret_column::Type;
use skirret_expr::{Compiler, Scope};

use crate::code::{Callee, Linker, Refusal, Unit};
use crate::flow::{ColumnId, Flow};
use crate::formula::Route;
use crate::lower::{self, Lowered};
use crate::view::Origin;
use crate::{Error, Result};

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

    /// Whether it is a name that no file has.
    pub(crate) fn is_unknown(&self, id: ColumnId) -> bool {
        self.checked.get(&id).is_some_and(|lowered| lowered.value.is_none())
    }

    pub(crate) fn is_object(&self, id: ColumnId) -> bool {
        matches!(self.type_of(id), Some(Type::Opaque(_)))
    }

    /// The function of the user's that computes a column.
    pub(crate) fn callee(&self, flow: &Flow, id: ColumnId) -> Option<&Arc<Callee>> {
        flow.formula(id).and(self.checked.get(&id)?.callee.as_ref())
    }

    /// Whether only the C++ compiler can name its exact type.
    pub(crate) fn is_typed_by_cpp(&self, flow: &Flow, id: ColumnId) -> bool {
        let is_python = flow.formula(id).is_some_and(|own| matches!(own.route, Route::Python(_)));
        self.checked.get(&id).is_none_or(|lowered| lowered.callee.is_some() && !is_python)
    }

    pub(crate) fn check_stored(
        &mut self,
        id: ColumnId,
        stored: (&str, &Origin, Option<&Type>),
    ) -> Result<()> {
        let lowered = lower::stored(&mut self.compiler, stored, Scope::ALL, &|_| Scope::ALL)?;
        self.checked.insert(id, lowered);
        Ok(())
    }

    /// Says whether it could be done without compiling.
    pub(crate) fn check(&mut self, flow: &Flow, linker: &Linker, id: ColumnId) -> Result<bool> {
        let column = &flow.columns[id.0];
        let inputs: Option<Vec<_>> =
            column.inputs.iter().map(|input| self.checked.get(input)).collect();
        let Some(inputs) = inputs else { return Ok(false) };
        let lowered = match lower::callee(&self.compiler, linker, column, &inputs)? {
            Some(callee) => lower::called(
                &mut self.compiler,
                (0, callee),
                &inputs,
                Some((Scope::ALL, &mut None)),
            ),
            None if flow.formula(id).is_some_and(|own| matches!(own.route, Route::Cpp)) => {
                return Ok(false);
            }
            None if flow.formula(id).is_some_and(|own| matches!(own.route, Route::BuiltIn(_)))
                && column.inputs.iter().any(|&input| self.is_object(input)) =>
            {
                return Ok(false);
            }
            None => {
                lower::derived(&mut self.compiler, (flow, column), &inputs, Scope::ALL, &|_| {
                    Scope::ALL
                })?
            }
        };
        self.checked.insert(id, lowered);
        Ok(true)
    }

    /// Types the `wanted` columns, and in the same compilation the `others`, unless one of those
    /// is bad. Both ascend, and have all their inputs that are not checked yet.
    pub(crate) fn settle(
        &mut self,
        flow: &Flow,
        linker: &Linker,
        wanted: &[ColumnId],
        others: &[ColumnId],
    ) -> Result<()> {
        let mut all = [wanted, others].concat();
        all.sort();
        all.dedup();
        match self.in_rounds(flow, linker, &all, true) {
            // That may also be a built-in expression that C++ does not take.
            Err(Error::Invalid(_) | Error::Expression(_)) => {
                self.in_rounds(flow, linker, wanted, false)
            }
            outcome => outcome,
        }
    }

    /// A round compiles what has typed inputs and, if it `looks_ahead`, what follows from that.
    fn in_rounds(
        &mut self,
        flow: &Flow,
        linker: &Linker,
        ids: &[ColumnId],
        looks_ahead: bool,
    ) -> Result<()> {
        loop {
            let (mut ready, mut later, mut objections) = (Vec::new(), Vec::new(), BTreeMap::new());
            for &id in ids {
                let has_inputs =
                    flow.columns[id.0].inputs.iter().all(|input| self.checked.contains_key(input));
                match (self.checked.contains_key(&id), has_inputs) {
                    (true, _) => {}
                    (_, false) => later.push(id),
                    _ => match (self.check(flow, linker, id), flow.formula(id)) {
                        (Ok(is_done), _) => ready.extend((!is_done).then_some(id)),
                        // It could not be checked when it was booked, and C++ may know more.
                        (Err(error @ Error::Expression(_)), Some(formula))
                            if flow.columns[id.0].follows_call =>
                        {
                            objections.insert(formula.node, error);
                            ready.push(id);
                        }
                        (Err(error), _) => return Err(error),
                    },
                }
            }
            if ready.is_empty() {
                return Ok(());
            }
            let unit = Unit::new((flow, self), &ready, if looks_ahead { &later } else { &[] });
            if let Err(Refusal { idx, message }) = linker.link(&unit)? {
                let objection = objections.remove(&unit.origins[idx].0);
                return Err(objection.unwrap_or(Error::Invalid(message)));
            }
        }
    }
}
