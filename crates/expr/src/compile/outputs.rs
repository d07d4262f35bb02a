//! The consumers of values: filters, and the outputs that a program delivers.

use skirret_column::DType;

use super::compiler::Compiler;
use super::scope::Scope;
use super::term::{Shape, Term};
use super::value::Value;
use crate::OutputId;
use crate::program::{Constant, Op, Reg};

impl Compiler {
    /// Returns the scope of the entries of `scope` for which `condition` is true. None unless the
    /// condition is a number.
    pub fn filter(&mut self, condition: &Value, scope: Scope) -> Option<Scope> {
        self.scope = scope;
        let term = self.narrowed(condition);
        let (Shape::Number(number), None) = (&term.shape, condition.object) else { return None };
        self.check(&term, "a filter".into());
        let mask = self.asm.cast(*number, DType::Bool);
        let mask = self.for_each_row(mask);
        let kept = self.asm.emit(Op::Nonzero, &[mask], DType::U32);
        Some(self.scopes.child(scope, kept))
    }

    /// Returns the scope of every `stride`th entry of `scope` from `begin` to `end`, as `counter`
    /// numbers them.
    pub fn range(&mut self, scope: Scope, counter: usize, [begin, end, stride]: [u64; 3]) -> Scope {
        self.scope = scope;
        let rank = self.asm.emit(Op::Ranks(counter), &[self.scopes.rows(scope)], DType::U64);
        let [begin, end, stride] =
            [begin, end, stride].map(|number| self.asm.constant(Constant::of(number)));
        let args = [("rank", rank), ("begin", begin), ("end", end), ("stride", stride)];
        let is_kept =
            self.formula_on("rank >= begin && rank < end && (rank - begin) % stride == 0", &args);
        let kept = self.asm.emit(Op::Nonzero, &[is_kept], DType::U32);
        self.scopes.child(scope, kept)
    }

    /// Adds an output with one flat array for each of `values`. The arrays are equally long: a
    /// number is repeated for each item of the lists beside it. With no values, the output only
    /// counts rows.
    pub fn output_flat(&mut self, values: &[&Value], scope: Scope, label: &str) -> OutputId {
        self.start(scope, label);
        let terms: Vec<Term> = values.iter().map(|value| self.narrowed(value)).collect();
        let mut arrays = Vec::new();
        let paired = self.map(&terms, &mut |this, numbers| {
            arrays = this.arrays(numbers);
            arrays.first().copied().unwrap_or(this.scopes.rows(scope))
        });
        self.check(&paired, format!("the result for {label}"));
        self.output(arrays)
    }

    /// Adds an output with the arrays that [`Flattened::arrays`](crate::Flattened::arrays) lists.
    pub fn output_nested(&mut self, value: &Value, scope: Scope, label: &str) -> OutputId {
        self.scope = scope;
        let term = self.narrowed(value);
        self.check(&term, format!("the result for {label}"));
        let arrays = self.flattened(term);
        self.output(arrays)
    }

    /// Returns a term's flat arrays, in the order of
    /// [`Flattened::arrays`](crate::Flattened::arrays).
    pub(super) fn flattened(&mut self, term: Term) -> Vec<Reg> {
        if let Some(list) = term.bytes().or_else(|| self.as_list(&term)) {
            return [vec![list.offsets], self.flattened(list.items)].concat();
        }
        match term.shape {
            Shape::Vector(vector) => vector.coordinates.into(),
            Shape::Record(_, members) => {
                members.into_iter().flat_map(|member| self.flattened(member)).collect()
            }
            _ => vec![self.for_each_row(term.number())],
        }
    }

    /// Returns a column of each entry's position in the batch.
    pub fn entries_value(&mut self, scope: Scope) -> Value {
        Value::new(self.scopes.positions(&mut self.asm, Scope::ALL, scope).into(), scope)
    }

    /// Adds an output with the positions in the batch of the entries of `scope`.
    pub fn output_entries(&mut self, scope: Scope) -> OutputId {
        self.scope = scope;
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, scope);
        self.output(vec![entries])
    }

    fn output(&mut self, mut args: Vec<Reg>) -> OutputId {
        let id = OutputId(self.num_outputs);
        self.num_outputs += 1;
        args.insert(0, self.scopes.rows(self.scope));
        self.roots.push(self.asm.emit(Op::Output(id), &args, DType::U32));
        id
    }

    /// Makes any fault in `term` stop the run, with a message that names `consumer`.
    pub(super) fn check(&mut self, term: &Term, consumer: String) {
        let Some(faults) = self.all_faults(term) else { return };
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, self.scope);
        let check = self.asm.emit(Op::Check(self.consumers.len()), &[faults, entries], DType::U32);
        self.roots.push(check);
        self.consumers.push(consumer);
    }
}
