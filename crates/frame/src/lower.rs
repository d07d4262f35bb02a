//! Compiles one column of a flow, both to check it when it is booked and to run it.

use std::collections::HashMap;

use skirret_column::PartId;
use skirret_expr::{Compiler, Expression, Scope, Type, Value};

use crate::Result;
use crate::flow::{Column, Flow, Recipe};
use crate::view::Source;

/// A column, as far as a file has it.
#[derive(Clone)]
pub(crate) struct Lowered {
    /// Nothing if not even its type is known. Its name may then be that of a constant.
    pub value: Option<Value>,
    pub is_there: bool,
}

impl From<Value> for Lowered {
    fn from(value: Value) -> Self {
        Self { value: Some(value), is_there: true }
    }
}

fn constant(compiler: &mut Compiler, text: &str, scope: Scope) -> Result<Lowered> {
    Ok(compiler.expression(&Expression::parse(text)?, scope, &|_| None)?.into())
}

/// `usual` is the type that it has in other files.
pub(crate) fn stored(
    compiler: &mut Compiler,
    (name, source, usual): (&str, &Source, Option<&Type>),
    scope: Scope,
    offsets_scope: &dyn Fn(PartId) -> Scope,
) -> Result<Lowered> {
    match source {
        Source::Read(layout) => Ok(compiler.column(layout, scope, offsets_scope).into()),
        Source::Constant(text) => constant(compiler, text, scope),
        Source::Absent => Ok(Lowered {
            value: usual.map(|&ty| compiler.missing(name, ty, scope)),
            is_there: false,
        }),
    }
}

pub(crate) fn derived(
    compiler: &mut Compiler,
    (flow, column): (&Flow, &Column),
    inputs: &[&Lowered],
    scope: Scope,
) -> Result<Lowered> {
    let value = |idx: usize| inputs[idx].value.as_ref();
    Ok(match &column.recipe {
        Recipe::Stored(_) => unreachable!("it is not derived"),
        Recipe::Computed(expression) => {
            let by_name: HashMap<_, _> =
                expression.names().map(|(name, _)| name).zip(inputs).collect();
            compiler
                .expression(expression, scope, &|name| by_name.get(name)?.value.as_ref())?
                .into()
        }
        Recipe::OrElse => match (value(0), value(1)) {
            (Some(usual), Some(default)) if !inputs[0].is_there => {
                let ty = compiler.type_of(usual);
                compiler.converted_value(default, ty).map_err(crate::Error::Invalid)?.into()
            }
            _ => inputs[usize::from(!inputs[0].is_there)].clone(),
        },
        Recipe::Availability { is_wanted } => {
            constant(compiler, &(inputs[0].is_there == *is_wanted).to_string(), scope)?
        }
        Recipe::Varied { .. } => inputs[0].clone(),
        &Recipe::Variant { vary_idx, column_idx, tag_idx } => {
            let (vary, mut path) = (&flow.varies[vary_idx], Vec::new());
            path.extend(
                vary.variation.is_nested.then_some((column_idx, vary.variation.columns.len())),
            );
            path.push((tag_idx, vary.variation.tags.len()));
            let (Some(options), Some(nominal)) = (value(0), value(1)) else {
                return Ok(inputs[1].clone());
            };
            let value = compiler.variation(
                (&vary.expression, options),
                &path,
                compiler.type_of(nominal),
                scope,
            )?;
            Lowered { value: Some(value), is_there: inputs[1].is_there }
        }
    })
}
