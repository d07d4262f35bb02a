//! Constructors, brace lists and conversions.

use skirret_column::{DType, Type};

use super::compiler::Compiler;
use super::promotion::common_type;
use super::term::{Shape, Term, Typed};
use crate::Flattened;
use crate::program::Reg;

impl Compiler {
    /// Converts implicitly, as `T value = term` does in C++.
    pub(super) fn convert(&mut self, term: &Term, to: &Type) -> Typed<Term> {
        let from = self.term_type(term);
        match (from.system(), to.system()) {
            _ if from == *to => Ok(term.clone()),
            _ if from.is_like(to) => Ok(self.cast(term, to.dtype())),
            (Some(_), Some(system)) if from.depth() == to.depth() => {
                Ok(self.convert_vectors(term, system, to.dtype()))
            }
            _ => Err(format!("{from} does not convert to {to}")),
        }
    }

    /// Compiles the constructor call `T(args)`.
    pub(super) fn construct(&mut self, ty: &Type, args: &[Term]) -> Typed<Term> {
        let are_numbers =
            |count| args.iter().take(count).all(|arg| self.term_type(arg).is_number());
        match (ty.items(), ty.system(), args) {
            (_, _, []) => Ok(self.zero(ty)),
            (Some(items), _, [count] | [count, _]) if are_numbers(1) => {
                let value = args
                    .get(1)
                    .map_or_else(|| Ok(None), |value| self.convert(value, items).map(Some))?;
                let value = value.unwrap_or_else(|| self.zero(items));
                let lengths = self.saturated(count.number());
                Ok(Term { faults: count.faults, ..self.repeated(&value, lengths) })
            }
            (_, _, [value]) => self.convert(value, ty),
            (None, Some(system), [_, _, _, _]) if are_numbers(4) => {
                Ok(self.vectors(system, ty.dtype(), args))
            }
            _ if ty.is_vector() && are_numbers(args.len()) && args.len() == ty.arrays().len() => {
                Ok(self.objects_of_numbers(ty, args))
            }
            _ => Err(format!("{ty} cannot be made of these {} arguments", args.len())),
        }
    }

    /// Compiles `Construct<T>(lists)`, which makes an object of each item.
    pub(super) fn construct_each(&mut self, ty: &Type, args: &[Term]) -> Typed<Term> {
        for arg in args {
            self.need_list_of_numbers(arg, "Construct")?;
        }
        match (ty, ty.system(), args) {
            (Type::Record(_), Some(system), [_, _, _, _]) => {
                Ok(self.vectors(system, ty.dtype(), args))
            }
            _ if ty.is_vector() && args.len() == ty.arrays().len() => {
                Ok(self.objects_of_numbers(ty, args))
            }
            (Type::Number(dtype), _, [list]) => Ok(self.cast(list, *dtype)),
            _ => Err("Construct makes vectors, of a list for each coordinate".into()),
        }
    }

    /// Compiles `T{members}`. Without a type, it is a list of the members' common type.
    pub(super) fn brace_list(&mut self, ty: Option<&Type>, members: &[Term]) -> Typed<Term> {
        let types = members.iter().map(|member| self.term_type(member));
        let common = types.reduce(|a, b| a.with_dtype(common_type(a.dtype(), b.dtype())));
        let deduced = common.clone().unwrap_or(Type::Number(DType::I32)).list();
        let ty = ty.unwrap_or(&deduced);
        let is_copy = members.len() == 1 && common.is_some_and(|only| only.depth() == ty.depth());
        let Some(items) = ty.items().filter(|_| !members.is_empty() && !is_copy) else {
            return self.construct(ty, members);
        };
        let members = members.iter().map(|member| self.convert(member, items));
        Ok(Term { shape: Shape::Tuple(members.collect::<Typed<_>>()?), faults: None })
    }

    /// Returns the default value of a type: zero, an empty list or string, or an object of those.
    pub(super) fn zero(&mut self, ty: &Type) -> Term {
        let zero = self.asm.number(0, ty.dtype());
        match ty {
            Type::List(items) => {
                let item = self.zero(items);
                let length = self.asm.number(0, DType::U32);
                self.repeated(&item, length)
            }
            Type::Text => self.text(&[]),
            Type::Record(record) => {
                let member = |(_, ty): &(String, Type)| match ty {
                    Type::Number(dtype) => {
                        let zero = self.asm.number(0, *dtype);
                        self.for_each_row(zero).into()
                    }
                    _ => self.zero(ty),
                };
                Term::object(ty, record.fields.iter().map(member).collect())
            }
            _ => zero.into(),
        }
    }

    /// Makes a list for each entry, which repeats its `value` `lengths` times.
    fn repeated(&mut self, value: &Term, lengths: Reg) -> Term {
        let offsets = self.offsets_for(lengths);
        Term::list(offsets, self.for_each_item(value, offsets), None)
    }
}
