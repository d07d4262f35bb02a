//! Strings and four-vectors: which operations take them, and how strings compare.
//!
//! Every other operation may count on its operands being numbers, or lists of them.

use skirret_column::{DType, Type, Values};

use super::functions::{check_arity, unqualified};
use super::term::{Shape, Term};
use super::{Compiler, Typed};
use crate::Flattened;
use crate::program::{Arithmetic, Comparison, Reg};
use crate::syntax::{Binary, NodeKind, Unary};

impl Compiler {
    /// For operands that are not all numbers. It gives nothing for an operation that only moves
    /// them about, and so needs no other treatment.
    pub(super) fn on_objects(&mut self, node: &NodeKind, operands: &[Term]) -> Typed<Option<Term>> {
        let types: Vec<_> = operands.iter().map(|operand| self.term_type(operand)).collect();
        let is_vector = types[0].system().is_some();
        let may_be_objects: &[usize] = match node {
            NodeKind::Binary(operator @ (Binary::Equal | Binary::NotEqual))
                if types.iter().all(|ty| *ty.innermost() == Type::Text) =>
            {
                return Ok(Some(self.compare_texts(operands, *operator == Binary::Equal)));
            }
            NodeKind::Binary(operator) => {
                let problem =
                    || format!("this operator does not take {} and {}", types[0], types[1]);
                return self.vector_operator(*operator, operands).ok_or_else(problem).map(Some);
            }
            NodeKind::Unary(Unary::Minus) if is_vector => {
                return self.formula("vector * -1.", &[("vector", operands[0].clone())]).map(Some);
            }
            NodeKind::Method(name) => match (&operands[0].shape, &**name) {
                (&Shape::Text { offsets, bytes }, "size" | "length" | "empty") => {
                    check_arity(name, 0..=0, &operands[1..])?;
                    let list = Term::list(offsets, bytes.into(), operands[0].faults);
                    return self
                        .method(if name == "empty" { name } else { "size" }, &list, &[])
                        .map(Some);
                }
                (_, "size" | "empty" | "at" | "front" | "back") => &[0, 2],
                _ if is_vector => return self.vector_method(name, operands).map(Some),
                _ => return Err(format!("{} has no method \"{name}\"", types[0])),
            },
            NodeKind::Call(name) => match unqualified(name) {
                "Sum" => return self.sum_of_vectors(operands).map(Some),
                "Reverse" | "Drop" | "Enumerate" => &[0],
                "Concatenate" | "Combinations" => &[0, 1],
                "Take" => &[0, 2],
                "Where" => &[1, 2],
                name if name.starts_with("VectorUtil::") => &[0, 1],
                _ => &[],
            },
            NodeKind::Conditional => &[1, 2],
            NodeKind::Index => &[0],
            NodeKind::Unary(_) | NodeKind::Cast(_) | NodeKind::ConstructEach(_) => &[],
            _ => return Ok(None),
        };
        let mut others = (0..).zip(types).filter(|(idx, _)| !may_be_objects.contains(idx));
        match others.find(|(_, ty)| !ty.holds_numbers()) {
            Some((_, ty)) => Err(format!("this needs numbers, not {ty}")),
            None => Ok(None),
        }
    }

    pub(super) fn text(&mut self, bytes: &[u8]) -> Term {
        let (offsets, bytes) = self.constant_list(Values::from(bytes));
        Term { shape: Shape::Text { offsets, bytes }, faults: None }
    }

    fn compare_texts(&mut self, operands: &[Term], wants_equal: bool) -> Term {
        let truths = self.map_shapes(operands, &mut |this, texts| {
            let are_equal = this.are_equal(&texts[0], &texts[1]);
            Shape::Number(if wants_equal { are_equal } else { this.asm.not(are_equal) })
        });
        if truths.is_list() { self.cast(&truths, DType::I32) } else { truths }
    }

    fn are_equal(&mut self, left: &Term, right: &Term) -> Reg {
        let [left, right] = [left, right].map(|text| text.bytes().expect("it is a string"));
        let aligned = self.laid_out(&right, left.offsets, None).number();
        let differ = self.compare(Comparison::NotEqual, left.items.number(), aligned);
        let (num_different, zero) =
            (self.count_true(left.offsets, differ), self.asm.number(0, DType::U32));
        let (length, other) = (self.lengths(left.offsets), self.lengths(right.offsets));
        let tests = [(length, other), (num_different, zero)]
            .map(|(a, b)| self.asm.compare(Comparison::Equal, a, b));
        self.asm.arithmetic(Arithmetic::And, tests[0], tests[1])
    }
}
