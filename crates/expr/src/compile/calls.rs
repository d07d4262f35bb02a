//! Calls of users' own functions. Each happens once for each entry that needs it, and for no other.

use skirret_column::{Buffer, DType, Type};

use super::compiler::Compiler;
use super::scope::Scope;
use super::term::Term;
use super::value::Value;
use crate::Flattened;
use crate::fault::{Cause, THROWS};
use crate::program::{Arithmetic, Comparison, Constant, FaultOp, Op, Reg};

/// A call of users' code that computes one column, through [`Inputs::call`](crate::Inputs::call).
pub struct Call<'a> {
    /// Identifies the function. Calls with different numbers are never merged.
    pub number: usize,
    /// The source text, for messages.
    pub text: &'a str,
    pub arguments: &'a [&'a Value],
    pub result: &'a Type,
}

/// A call of users' code that computes many columns entry by entry, and propagates faults itself.
///
/// It is given each argument's arrays and fault codes, and then for each of the `texts` the code of
/// an index out of range there. It returns each result's arrays and fault codes.
pub struct LoopCall<'a> {
    pub number: usize,
    pub arguments: &'a [&'a Value],
    pub texts: &'a [String],
    pub results: &'a [Type],
}

/// The results of the calls for one column so far, which other branches of the graph have made.
pub struct CallResults {
    value: Value,
    /// A mask of the batch's entries that have a value. None if they are those of the value's
    /// scope.
    is_known: Option<Reg>,
}

impl Compiler {
    /// Computes a column for the entries of `scope`. Calls the function only for those that
    /// `earlier` lacks, and adds them to it.
    pub fn call_user_code(
        &mut self,
        call: &Call,
        scope: Scope,
        earlier: &mut Option<CallResults>,
    ) -> Value {
        let called = match earlier.take() {
            None => CallResults { value: self.call_for(call, scope), is_known: None },
            Some(earlier) => {
                let (was_known, old) = self.widened_to_batch(earlier);
                let lacks = Value::new(self.asm.not(was_known).into(), Scope::ALL);
                let rest = self.filter(&lacks, scope).expect("it is a truth value");
                let fresh = CallResults { value: self.call_for(call, rest), is_known: None };
                let (is_fresh, new) = self.widened_to_batch(fresh);
                let value = Value::new(self.select(was_known, &old, &new), Scope::ALL);
                let is_known = self.asm.arithmetic(Arithmetic::Or, was_known, is_fresh);
                CallResults { value, is_known: Some(is_known) }
            }
        };
        let object = if let Type::Opaque(id) = *call.result { Some(id) } else { None };
        Value { object, ..earlier.insert(called).value.clone() }
    }

    /// Makes a call for the batch's first entry alone, and gives every entry that value.
    pub fn call_once(&mut self, call: &Call) -> Value {
        let entries = self.scopes.rows(Scope::ALL);
        let zero = self.asm.constant(Constant::of(0u32));
        let is_first = self.asm.compare(Comparison::Equal, entries, zero);
        let first = self.filter(&Value::new(is_first.into(), Scope::ALL), Scope::ALL);
        let value = self.call_for(call, first.expect("it is a truth value"));
        self.scope = Scope::ALL;
        let zeros = self.for_each_row(zero);
        let object = if let Type::Opaque(id) = *call.result { Some(id) } else { None };
        Value { object, ..Value::new(self.take(&value.term, zeros), Scope::ALL) }
    }

    /// Emits a [`LoopCall`] over the entries of `scope`, and returns its results.
    pub fn call_loop(&mut self, call: &LoopCall, scope: Scope) -> Vec<Value> {
        self.scope = scope;
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, scope);
        let mut args = vec![entries];
        for argument in call.arguments {
            let term = self.narrowed(argument);
            let codes = match self.all_faults(&term) {
                Some(faults) => self.fault_op(FaultOp::Materialize, &[faults, entries]),
                None => self.asm.constant(Constant::of(0u32)),
            };
            args.extend(self.flattened(term));
            args.push(self.for_each_row(codes));
        }
        let code_of = |text: &String| {
            self.start(scope, text);
            self.fault_code(Cause::IndexOutOfRange)
        };
        let codes = Buffer::collect(call.texts.iter().map(code_of));
        args.push(self.asm.table(codes.into()));

        let results = self.asm.emit(Op::Call(call.number), &args, DType::U32);
        self.roots.push(results);
        let mut idxs = 0..;
        let result = |ty: &Type| {
            let dtypes = ty.arrays().into_iter().map(|array| array.dtype).chain([DType::U32]);
            let returned = |(dtype, idx)| self.asm.emit(Op::Returned(idx), &[results], dtype);
            let mut arrays = dtypes.zip(&mut idxs).map(returned).collect::<Vec<_>>().into_iter();
            let term = Term::of_arrays(ty, &mut arrays);
            let faults = arrays.next().map(|codes| self.fault_op(FaultOp::FromCodes, &[codes]));
            self.finished(Term { faults, ..term })
        };
        call.results.iter().map(result).collect()
    }

    /// Widens a result to the whole batch. Returns a mask of the entries that have it, and the
    /// values, with zeros for the others.
    fn widened_to_batch(&mut self, CallResults { value, is_known }: CallResults) -> (Reg, Term) {
        if let Some(is_known) = is_known {
            return (is_known, value.term);
        }
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, value.scope);
        let rows = self.asm.emit(Op::Invert, &[entries, self.scopes.rows(Scope::ALL)], DType::U32);
        let nowhere = self.asm.constant(Constant::of(u32::MAX));
        (self.asm.compare(Comparison::Less, rows, nowhere), self.take(&value.term, rows))
    }

    /// Emits a call for all the entries of `scope`.
    fn call_for(&mut self, call: &Call, scope: Scope) -> Value {
        self.start(scope, call.text);
        let mut args = vec![self.scopes.positions(&mut self.asm, Scope::ALL, scope)];
        let mut faults = Vec::new();
        for argument in call.arguments {
            let term = self.narrowed(argument);
            faults.push(self.all_faults(&term));
            args.extend(self.flattened(term));
        }
        // There is no telling whether the function uses an argument, so its faults always count.
        let inherited = self.merge(faults);
        let thrown = Term::numbers(args[0], self.faults_with(inherited, THROWS));
        self.check(&thrown, format!("`{}`", self.expression));

        let results = self.asm.emit(Op::Call(call.number), &args, DType::U32);
        let dtypes = call.result.arrays().into_iter().map(|array| array.dtype).chain([DType::Bool]);
        let returned = |(idx, dtype)| self.asm.emit(Op::Returned(idx), &[results], dtype);
        let mut arrays = (0..).zip(dtypes).map(returned).collect::<Vec<_>>().into_iter();
        let term = Term::of_arrays(call.result, &mut arrays);
        let is_in_bounds = arrays.next().expect("it comes last");
        let out_of_bounds = self.require(is_in_bounds, Cause::IndexOutOfRange);
        Value::new(Term { faults: self.merge([inherited, out_of_bounds]), ..term }, scope)
    }
}
