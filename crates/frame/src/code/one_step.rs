//! Computes one step by itself, for an entry loop that cannot do so in C++.

use std::ops::Range;
use std::sync::Arc;

use skirret_column::{Buffer, DType, PartId, Selection, Values};
use skirret_expr::{Call, Compiler, Flattened, Inputs, Output, Program, Scope, Stop};

use super::calls::conform;
use super::{Callee, Failure, Function, Returned};
use crate::Result;
use crate::checker::Checker;
use crate::lower::{self, Lowered};
use crate::physical::PhysicalPlan;
use crate::resolved::ColumnId;

/// One step as a function of its own.
pub(super) enum OneStep {
    Python(Arc<Callee>),
    /// A program, and the range of arrays that holds each input.
    /// It gets input `n` by making call `n`.
    BuiltIn(Program, Vec<Range<usize>>),
}

impl OneStep {
    /// Compiles the column `id` into a function of those of its inputs that `input_idxs` lists.
    pub(super) fn new(
        physical: &PhysicalPlan,
        checker: &Checker,
        id: ColumnId,
        input_idxs: &[usize],
    ) -> Result<Self> {
        if let Some(callee) = checker.callee(&physical.resolved, id) {
            return Ok(Self::Python(Arc::clone(callee)));
        }
        let column = &physical.resolved.columns[id.0];
        let mut compiler = Compiler::new(physical.plan.ignore_bounds);
        let without_value =
            |input| Lowered { value: None, is_valid: None, ..checker.checked[input].clone() };
        let mut inputs: Vec<_> = column.inputs.iter().map(without_value).collect();
        let mut ranges = Vec::<Range<usize>>::new();
        for &idx in input_idxs {
            let ty = checker.type_of(column.inputs[idx]).expect("it is used");
            let call = Call { number: ranges.len(), text: "", arguments: &[], result: &ty };
            inputs[idx].value = Some(compiler.call_user_code(&call, Scope::ALL, &mut None));
            let start = ranges.last().map_or(0, |last| last.end);
            ranges.push(start..start + ty.arrays().len());
        }
        let inputs: Vec<_> = inputs.iter().collect();
        let lowered = lower::derived(
            &mut compiler,
            &physical.resolved,
            column,
            &inputs,
            Scope::ALL,
            &|_| Scope::ALL,
        )?;
        compiler.output_nested(&lowered.value.expect("it is used"), Scope::ALL, "a later step");
        Ok(Self::BuiltIn(compiler.finish(), ranges))
    }
}

impl Function for OneStep {
    fn call(&self, num_rows: usize, arrays: &[Values]) -> std::result::Result<Returned, Failure> {
        let failure = |cause| Failure::At { row: 0, cell_idx: 0, cause };
        match self {
            Self::Python(callee) => {
                let mut returned = callee.function.call(num_rows, arrays)?;
                conform(&mut returned.arrays, &callee.result, num_rows).map_err(failure)?;
                Ok(returned)
            }
            Self::BuiltIn(program, ranges) => {
                let mut arguments =
                    Arguments { num_rows, arrays, ranges, returned: Returned::default() };
                match program.run(&mut arguments) {
                    Ok(_) => {}
                    Err(Stop::Fault(fault)) if fault.is_out_of_bounds() => {
                        arguments.returned.out_of_bounds.push(fault.row);
                    }
                    Err(Stop::Fault(fault)) => return Err(failure(format!("{fault},"))),
                    Err(Stop::TooManyItems) => {
                        return Err(failure("the lists are too long".into()));
                    }
                }
                Ok(arguments.returned)
            }
        }
    }
}

/// Supplies a [`OneStep`]'s program with its arguments, and collects its output.
struct Arguments<'a> {
    num_rows: usize,
    arrays: &'a [Values],
    ranges: &'a [Range<usize>],
    returned: Returned,
}

type NeverFails<T> = std::result::Result<T, std::convert::Infallible>;

impl Inputs for Arguments<'_> {
    type Error = std::convert::Infallible;

    fn num_entries(&self) -> usize {
        self.num_rows
    }

    fn check_cancelled(&self) -> NeverFails<()> {
        Ok(())
    }

    fn numbers(&mut self, _: PartId, _: &Selection) -> NeverFails<Values> {
        unreachable!("the step reads no file")
    }

    fn offsets(&mut self, _: PartId) -> NeverFails<Values> {
        unreachable!("the step reads no file")
    }

    fn count(&mut self, _: usize, _: usize) -> u64 {
        unreachable!("the step has no Range")
    }

    fn call(&mut self, number: usize, _: &Selection, _: &[Values]) -> NeverFails<Vec<Values>> {
        let is_in_bounds = Values::new(DType::Bool, Buffer::filled(self.num_rows, 1u8));
        Ok([&self.arrays[self.ranges[number].clone()], &[is_in_bounds]].concat())
    }

    fn deliver(&mut self, output: Output) -> NeverFails<()> {
        self.returned.arrays = output.arrays.into();
        Ok(())
    }
}
