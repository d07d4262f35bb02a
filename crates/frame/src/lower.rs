//! Lowers one column of a resolved plan to instructions, both for type checking and for running.

use std::collections::HashMap;
use std::sync::Arc;

use skirret_column::{PartId, Type};
use skirret_expr::{Call, CallResults, Compiler, Expression, Flattened, Scope, Value};

use crate::Result;
use crate::code::{Callee, Linker};
use crate::formula::Route;
use crate::resolved::{Access, Column, CutId, Operation, ResolvedPlan};
use crate::view::Origin;

/// A compiled column, and whether the file has it.
#[derive(Clone)]
pub(crate) struct Lowered {
    /// The column's value. None if not even its type is known; its name may then be a constant's.
    pub value: Option<Value>,
    /// False for a column that this file lacks.
    pub is_there: bool,
    /// For each entry, whether it has a value. None if all have.
    pub is_valid: Option<Value>,
    /// Whether it is read from inside the objects of a stored column.
    pub is_member: bool,
    /// The user's function that computes it, if any.
    pub callee: Option<Arc<Callee>>,
}

impl Lowered {
    /// Whether it exists as a column of its own.
    /// As in ROOT, that hides a member of a redefined column.
    pub(crate) fn is_column(&self) -> bool {
        self.is_there && !self.is_member
    }
}

impl From<Value> for Lowered {
    fn from(value: Value) -> Self {
        Self { value: Some(value), is_there: true, is_valid: None, is_member: false, callee: None }
    }
}

fn constant(compiler: &mut Compiler, text: &str, scope: Scope) -> Result<Lowered> {
    Ok(compiler.expression(&Expression::parse(text)?, scope, &|_| None)?.into())
}

/// Lowers a name that no step defines. `usual` is its type in other files.
pub(crate) fn stored(
    compiler: &mut Compiler,
    name: &str,
    source: &Origin,
    usual: Option<&Type>,
    scope: Scope,
    offsets_scope: &dyn Fn(PartId) -> Scope,
) -> Result<Lowered> {
    match source {
        Origin::Read(layout) => Ok(compiler.column(layout, scope, offsets_scope).into()),
        Origin::Member(layout) => {
            Ok(Lowered { is_member: true, ..compiler.column(layout, scope, offsets_scope).into() })
        }
        Origin::Sparse(values, validity) => {
            let values = stored(compiler, name, values, usual, scope, offsets_scope)?;
            let masks = compiler.column(&validity.masks, scope, offsets_scope);
            let is_valid = compiler.has_bit(&masks, validity.bit);
            let value =
                values.value.as_ref().map(|value| compiler.only_where(name, value, &is_valid));
            Ok(Lowered { value, is_valid: Some(is_valid), ..values })
        }
        Origin::Constant(text) => constant(compiler, text, scope),
        Origin::Absent => Ok(Lowered {
            value: usual.map(|ty| compiler.missing(name, ty, scope)),
            is_there: false,
            is_valid: None,
            is_member: false,
            callee: None,
        }),
    }
}

fn arguments<'a>(inputs: &[&'a Lowered]) -> Vec<&'a Value> {
    inputs.iter().filter_map(|input| input.value.as_ref()).collect()
}

/// Maps each flat array of a call's arguments to the index of its input.
pub(crate) fn input_idx_by_array(compiler: &Compiler, inputs: &[&Lowered]) -> Vec<usize> {
    let values = (0..).zip(inputs).filter_map(|(idx, input)| Some((idx, input.value.as_ref()?)));
    values
        .flat_map(|(idx, value)| compiler.type_of(value).arrays().into_iter().map(move |_| idx))
        .collect()
}

/// Returns the function that is linked for a column with inputs of these types, if there is one.
pub(crate) fn callee(
    compiler: &Compiler,
    linker: &Linker,
    column: &Column,
    inputs: &[&Lowered],
) -> Result<Option<Arc<Callee>>> {
    let (Operation::Computed(formula), true) = (&column.operation, column.follows_call) else {
        return Ok(None);
    };
    linker
        .find(formula, arguments(inputs).into_iter().map(|value| compiler.type_of(value)).collect())
}

/// Lowers a call to users' code. `place` is its scope, and the calls made in earlier branches.
/// Without a `place`, one call serves all entries.
pub(crate) fn called(
    compiler: &mut Compiler,
    number: usize,
    callee: Arc<Callee>,
    inputs: &[&Lowered],
    place: Option<(Scope, &mut Option<CallResults>)>,
) -> Lowered {
    let call =
        Call { number, text: &callee.text, arguments: &arguments(inputs), result: &callee.result };
    let value = match place {
        Some((scope, earlier)) => compiler.call_user_code(&call, scope, earlier),
        None => compiler.call_once(&call),
    };
    Lowered { callee: Some(callee), ..value.into() }
}

/// Lowers a column that is computed from others without users' code.
pub(crate) fn derived(
    compiler: &mut Compiler,
    resolved: &ResolvedPlan,
    column: &Column,
    inputs: &[&Lowered],
    scope: Scope,
    scope_of: &dyn Fn(CutId) -> Scope,
) -> Result<Lowered> {
    let value = |idx: usize| inputs[idx].value.as_ref();
    Ok(match &column.operation {
        Operation::Stored(_) => unreachable!("it is not derived"),
        Operation::Computed(formula) => {
            let expression = match &formula.route {
                Route::BuiltIn(expression) => expression,
                Route::Lookup(lookup) => {
                    return Ok(lookup.compile(compiler, &arguments(inputs), scope)?.into());
                }
                Route::Cpp | Route::Python(_) => unreachable!("it has a callee"),
            };
            let by_name: HashMap<_, _> =
                formula.names.iter().map(String::as_str).zip(inputs).collect();
            compiler
                .expression(expression, scope, &|name| by_name.get(name)?.value.as_ref())?
                .into()
        }
        Operation::Coalesce => match (value(0), value(1)) {
            (Some(usual), Some(default)) if !inputs[0].is_there || inputs[0].is_valid.is_some() => {
                let ty = compiler.type_of(usual);
                let default =
                    compiler.converted_value(default, &ty).map_err(crate::Error::Invalid)?;
                match &inputs[0].is_valid {
                    Some(is_valid) => compiler.or_else(is_valid, [usual, &default], scope).into(),
                    None => default.into(),
                }
            }
            _ => inputs[usize::from(!inputs[0].is_there)].clone(),
        },
        Operation::Access(access) => match value(1).filter(|_| !inputs[0].is_column()) {
            None => inputs[0].clone(),
            Some(whole) => {
                let part = match access {
                    Access::Member(path) => compiler.member_value(whole, path),
                    Access::Size => compiler.size_value(whole),
                };
                Lowered {
                    is_there: inputs[1].is_there,
                    is_valid: inputs[1].is_valid.clone(),
                    ..part.map_err(crate::Error::Invalid)?.into()
                }
            }
        },
        &Operation::Availability { is_wanted } => match &inputs[0].is_valid {
            Some(is_valid) if is_wanted => is_valid.clone().into(),
            Some(is_valid) => compiler.negation(is_valid).into(),
            None => {
                let answer =
                    constant(compiler, &(inputs[0].is_there == is_wanted).to_string(), scope)?;
                match (value(0).filter(|_| inputs[0].is_there), &answer.value) {
                    (Some(column), Some(answer)) => compiler.with_throws_of(answer, column).into(),
                    _ => answer,
                }
            }
        },
        Operation::Mask(cuts) => {
            compiler.mask(&cuts.iter().copied().map(scope_of).collect::<Vec<_>>(), scope).into()
        }
        &Operation::Widened(cut) => match value(0) {
            Some(value) => compiler.widened(value, scope_of(cut), scope).into(),
            None => inputs[0].clone(),
        },
        &Operation::UncheckedOutside(cut) => match value(0) {
            Some(value) => compiler.unchecked_outside(value, scope_of(cut), scope).into(),
            None => inputs[0].clone(),
        },
        Operation::Varied { .. } => inputs[0].clone(),
        &Operation::Variant { vary_idx, .. } => {
            let vary = &resolved.varies[vary_idx];
            let path = resolved.path_to_variant(&column.operation);
            let (Some(options), Some(nominal)) = (value(0), value(1)) else {
                return Ok(inputs[1].clone());
            };
            let value = compiler.variation(
                (&resolved.formula(vary.options).expect("it is computed").text, options),
                &path,
                &compiler.type_of(nominal),
                scope,
            )?;
            Lowered {
                is_there: inputs[1].is_there,
                is_valid: inputs[1].is_valid.clone(),
                ..value.into()
            }
        }
    })
}
