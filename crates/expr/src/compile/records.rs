//! The members of objects. Each member has its own arrays, so one that nothing uses is never read.

use skirret_column::{Type, did_you_mean};

use super::compiler::Compiler;
use super::term::{Shape, Term, Typed};
use crate::Flattened;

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
