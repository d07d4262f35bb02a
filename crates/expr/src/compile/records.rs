//! The members of objects. Each member has its own arrays, so one that nothing uses is never read.

use std::sync::Arc;

use skirret_column::{Type, did_you_mean};

use super::term::{Shape, Term};
use super::vectors::Vector;
use super::{Compiler, Typed};
use crate::Flattened;
use crate::program::Reg;

impl Term {
    /// Makes an object of the record type `ty`, from a term for each of its members.
    pub(super) fn object(ty: &Type, members: Vec<Self>) -> Self {
        let shape = match (ty, ty.system(), members.first().map(|first| &first.shape)) {
            (_, Some(system), Some(Shape::Record(_, numbers))) => {
                let coordinates = std::array::from_fn(|idx| numbers[idx].number());
                Shape::Vector(Vector { system, coordinates })
            }
            (Type::Record(record), ..) => Shape::Record(Arc::clone(record), members),
            _ => unreachable!("{ty} is no record"),
        };
        Self { shape, faults: None }
    }

    /// Makes a term from the arrays that [`Flattened::arrays`] lists for `ty`.
    pub(super) fn of_arrays(ty: &Type, arrays: &mut impl Iterator<Item = Reg>) -> Self {
        let mut next = || arrays.next().expect("the type says how many there are");
        match ty {
            Type::List(items) => Self::list(next(), Self::of_arrays(items, arrays), None),
            Type::Text => {
                Self { shape: Shape::Text { offsets: next(), bytes: next() }, faults: None }
            }
            Type::Record(record) => {
                let members = record.fields.iter().map(|(_, ty)| Self::of_arrays(ty, arrays));
                Self::object(ty, members.collect())
            }
            _ => next().into(),
        }
    }
}

impl Compiler {
    /// Compiles `object.name`. For a list of objects the result is a list.
    pub(super) fn member(&mut self, object: &Term, name: &str) -> Typed<Term> {
        let ty = self.term_type(object);
        let fields =
            if let Type::Record(record) = ty.innermost() { &record.fields[..] } else { &[] };
        let Some(idx) = fields.iter().position(|(field, _)| field == name) else {
            let hint = did_you_mean(name, fields.iter().map(|(field, _)| &**field));
            return Err(format!("{ty} has no member \"{name}\" that a frame can take{hint}"));
        };
        Ok(self.zip(std::slice::from_ref(object), &mut |this, objects| {
            let member = match &objects[0].shape {
                Shape::Vector(vector) => {
                    Term::of_arrays(&fields[idx].1, &mut vector.coordinates.into_iter())
                }
                Shape::Record(_, members) => members[idx].clone(),
                _ => unreachable!("it has members"),
            };
            Term { faults: this.merge([objects[0].faults, member.faults]), ..member }
        }))
    }

    /// Makes objects whose members are all numbers, from a term for each member in order.
    pub(super) fn objects_of_numbers(&mut self, ty: &Type, args: &[Term]) -> Term {
        self.map_shapes(args, &mut |this, numbers| {
            let numbers: Vec<_> =
                numbers.iter().map(|term| this.asm.cast(term.number(), ty.dtype())).collect();
            Term::of_arrays(ty, &mut this.arrays(&numbers).into_iter()).shape
        })
    }
}
