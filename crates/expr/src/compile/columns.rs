//! Reads columns, and derives others from them without an expression.

use skirret_column::{DType, Layout, ListKind, PartId, Type};

use super::compiler::Compiler;
use super::scope::Scope;
use super::term::{Shape, Term};
use super::value::Value;
use crate::fault::Cause;
use crate::program::{Comparison, Constant, Op, Reg};
use crate::{Error, type_in_expressions};

impl Compiler {
    /// Reads a [computable](Layout::computable) column, for the entries of `scope`. `offsets_scope`
    /// returns, for an offsets part, a scope that contains those of all the columns that share it.
    pub fn column(
        &mut self,
        layout: &Layout,
        scope: Scope,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Value {
        let entries = self.scopes.positions(&mut self.asm, Scope::ALL, scope);
        Value::new(self.read(layout, entries, offsets_scope), scope)
    }

    fn read(
        &mut self,
        layout: &Layout,
        positions: Reg,
        offsets_scope: &dyn Fn(PartId) -> Scope,
    ) -> Term {
        match layout {
            Layout::Numbers { part, dtype } => {
                self.asm.emit(Op::ReadNumbers(*part), &[positions], *dtype).into()
            }
            Layout::Record { fields, .. } => {
                let members =
                    fields.iter().map(|(_, field)| self.read(field, positions, offsets_scope));
                let members = members.collect();
                Term::object(&type_in_expressions(layout), members)
            }
            Layout::Union(_) => unreachable!("it is not computable"),
            Layout::List { offsets, items, kind } => {
                let rows = self.scopes.rows(offsets_scope(*offsets));
                let whole = self.asm.emit(Op::ReadOffsets(*offsets), &[rows], DType::U32);
                let (offsets, positions) = self.take_lists(whole, positions);
                let items = self.read(items, positions, offsets_scope);
                if *kind != ListKind::Text {
                    return Term::list(offsets, items, None);
                }
                let bytes = self.asm.cast(items.number(), DType::U8);
                Term { shape: Shape::Text { offsets, bytes }, faults: None }
            }
        }
    }

    /// Stands in for a column that the file lacks. It is an error only for an entry that needs it.
    pub fn missing(&mut self, name: &str, ty: &Type, scope: Scope) -> Value {
        self.start(scope, name);
        let zero = self.zero(ty);
        let never = self.asm.constant(Constant::truth(false));
        let faults = self.require(never, Cause::MissingColumn);
        self.finished(Term { faults, ..zero })
    }

    /// Picks one variation from the `options` that a `Vary` expression gave, in the type `nominal`.
    /// Each step of the `path` to it is an index, and the length that its list must have.
    pub fn variation(
        &mut self,
        (text, options): (&str, &Value),
        path: &[(usize, usize)],
        nominal: &Type,
        scope: Scope,
    ) -> Result<Value, Error> {
        let error = |message| Error::about(text, message);
        if options.object.is_some() {
            return Err(error("objects cannot be variations".into()));
        }
        self.start(scope, text);
        let options = self.narrowed(options);
        let pick = |term: Term, &(idx, len): &(usize, usize)| {
            let [idx, len] = [idx, len].map(|number| self.asm.number(number as i64, DType::U32));
            let lengths = match &term.shape {
                Shape::Tuple(members) => self.asm.number(members.len() as i64, DType::U32),
                _ => self.need_list(&term, "Vary").map(|list| self.lengths(list.offsets))?,
            };
            let fits = self.asm.compare(Comparison::Equal, lengths, len);
            let misfit = self.require(fits, Cause::WrongNumberOfVariations);
            let member = self.index(&term, &idx.into())?;
            Ok(Term { faults: self.merge([misfit, member.faults]), ..member })
        };
        let member =
            path.iter().try_fold(options, pick).and_then(|member| self.convert(&member, nominal));
        Ok(self.finished(member.map_err(error)?))
    }

    /// Takes the member at a `path` such as `p4.fE` from a value's objects. The error is a message.
    pub fn member_value(&mut self, value: &Value, path: &str) -> Result<Value, String> {
        self.scope = value.scope;
        let member =
            path.split('.').try_fold(value.term.clone(), |term, name| self.member(&term, name));
        member.map(|term| Value::new(term, value.scope))
    }

    /// Returns the lengths of a value's lists, or a message if it is no list.
    pub fn size_value(&mut self, value: &Value) -> Result<Value, String> {
        self.scope = value.scope;
        self.method("size", &value.term, &[]).map(|term| Value::new(term, value.scope))
    }

    /// Converts a value as C++ does implicitly. The error is a message.
    pub fn converted_value(&mut self, value: &Value, to: &Type) -> Result<Value, String> {
        self.scope = value.scope;
        self.convert(&value.term, to).map(|term| Value::new(term, value.scope))
    }
}
